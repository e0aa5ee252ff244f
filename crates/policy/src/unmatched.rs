//! Names in the config that decide nothing.

use crosscheck_workflow::lint::{Rule, Warning};
use crosscheck_workflow::{Position, closest, decode, did_you_mean};

use crate::CONFIG_PATH;
use crate::layout::Part;
use crate::patterns::{Patterns, file_name};

/// A warning for each glob of a valid config that matches none of the repository's workflows. The
/// file that was meant then has the default mode.
pub fn unmatched_names(source: &[u8], workflow_paths: &[&str]) -> Vec<Warning> {
    let text = decode(CONFIG_PATH, source).unwrap_or_default();
    let root = Part::root(text);
    let modes = root.iter().filter_map(|root| root.entry("workflows"));
    let lists = modes.flat_map(|(_, modes)| modes.entries());
    let unmatched = |item: &Part| {
        let glob = item.text()?;
        let pattern = Patterns::one(glob)?;
        if workflow_paths.iter().any(|it| pattern.find(it).is_some()) {
            return None;
        }
        let names = workflow_paths.iter().map(|path| file_name(path));
        let hint = did_you_mean(closest(file_name(glob), names));
        let message = format!("`{glob}` matches no workflow file{hint}");
        let at = Position::START.after(&text[..item.span.start]);
        Some(Warning::new(Rule::UnmatchedName, CONFIG_PATH, at, message))
    };
    let items = lists.flat_map(|(_, list)| list.items());
    items.filter_map(unmatched).collect()
}
