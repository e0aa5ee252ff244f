//! A job's `container` and `services`, which Crosscheck cannot start.
//!
//! On GitHub an empty image means none, and matrices use that to run some cells on the host. So
//! an image that is computed counts only once it is evaluated.

use crosscheck_expr::{Scope, Value};

use crate::Diagnostic;
use crate::diagnostic::{Report, shorten};
use crate::read::findings::Findings;
use crate::setting::Setting;
use crate::yaml::{Entry, Node};

const MAX_QUOTED_CHARS: usize = 100;

/// Those that are computed.
#[derive(Clone, Debug, Default)]
pub struct Containers {
    /// Each gives an image, or a container that has one.
    single: Vec<Setting>,
    /// Gives a mapping of those.
    services: Option<Setting>,
}

impl Containers {
    pub(crate) fn read(job: &Node, findings: &mut Findings, report: &Report) -> Self {
        let mut containers = Self::default();
        if let Some(entry) = job.entry("container") {
            containers.add(entry, entry.value, findings, report);
        }
        match job.entry("services") {
            Some(entry) if entry.value.has_computed_keys() => {
                findings.if_evaluated("`services`", entry.position);
                containers.services = Some(Setting::new(entry.key, entry.value, report));
            }
            Some(entry) => (entry.value.entries())
                .for_each(|service| containers.add(entry, service.value, findings, report)),
            None => {}
        }
        containers
    }

    fn add(&mut self, under: Entry<'_>, node: &Node, findings: &mut Findings, report: &Report) {
        // Its other keys may read contexts that only a machine has.
        let image = node.get("image").unwrap_or(node);
        let feature = format!("`{}`", under.key);
        match image.literal() {
            Some("") => {}
            None if image.items().is_empty() => {}
            Some(_) => findings.unsupported(feature, under.position),
            None => {
                findings.if_evaluated(feature, under.position);
                self.single.push(Setting::new(under.key, image, report));
            }
        }
    }

    /// Fails if any has an image in this scope.
    pub fn refuse(&self, scope: &Scope) -> Result<(), Diagnostic> {
        (self.single.iter()).try_for_each(|setting| setting.get(scope, refuse_image))?;
        self.services.iter().try_for_each(|setting| {
            setting.get(scope, |services| {
                let mut services = services.as_object().into_iter().flat_map(|it| it.iter());
                services.try_for_each(|(_, service)| refuse_image(service))
            })
        })
    }
}

fn refuse_image(container: &Value) -> Result<(), String> {
    let image = match container {
        Value::Object(keys) => keys.get("image").map(Value::to_string).unwrap_or_default(),
        image => image.to_string(),
    };
    if image.is_empty() {
        return Ok(());
    }
    let image = shorten(image, MAX_QUOTED_CHARS);
    Err(format!(
        "Crosscheck does not support containers yet, such as the image `{image}`"
    ))
}
