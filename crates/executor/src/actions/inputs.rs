//! An action's inputs.

use crosscheck_expr::{Object, Scope};
use crosscheck_workflow::Template;
use crosscheck_workflow::metadata::{Input, Metadata};

use crate::error::Explain;
use crate::files::Pairs;
use crate::log::Log;

/// A step's `with`, then the defaults of what it leaves out. As on GitHub, an input that the
/// action does not declare is passed on with a warning, and an empty one does not get the default.
pub fn inputs(
    action: &Metadata,
    with: &Template,
    scope: &Scope,
    log: &mut Log,
) -> Result<Pairs, String> {
    let mut inputs = with.variables(scope).explain("Cannot evaluate `with`")?;
    let mut unclaimed = Object::from_iter(inputs.clone());
    for input in &action.inputs {
        let name = &input.name;
        match (unclaimed.remove(name), &input.deprecation) {
            (None, _) => inputs.push((name.clone(), default(input, scope)?)),
            (Some(_), Some(message)) => {
                log.warning(format_args!("The input '{name}' is deprecated: {message}"));
            }
            (Some(_), None) => {}
        }
    }
    if !unclaimed.is_empty() {
        log.warning(format_args!(
            "Unexpected inputs: {}. The action takes {}.",
            list(unclaimed.iter().map(|(name, _)| name)),
            list(action.inputs.iter().map(|input| input.name.as_str())),
        ));
    }
    Ok(inputs)
}

fn default(input: &Input, scope: &Scope) -> Result<String, String> {
    let Some(default) = &input.default else {
        return Ok(String::new());
    };
    default.render(scope).explain(format_args!(
        "Cannot evaluate the default of the input '{}'",
        input.name
    ))
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("'{name}'")).collect();
    if names.is_empty() {
        "none".to_owned()
    } else {
        names.join(", ")
    }
}
