//! The `concurrency` of a workflow or job.

use crosscheck_expr::{Scope, Value};

use crate::Diagnostic;
use crate::setting::{Setting, optional_boolean, string};

/// GitHub's limit.
const MAX_GROUP_CHARS: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Concurrency {
    /// In lower case, since groups match without regard to case.
    pub group: String,
    pub on_arrival: OnArrival,
}

/// What a newcomer does to those who are in the group already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnArrival {
    /// `queue: max`.
    Queue,
    CancelWaiting,
    /// `cancel-in-progress`.
    CancelAll,
}

impl Concurrency {
    pub(crate) fn of(setting: Option<&Setting>, scope: &Scope) -> Result<Option<Self>, Diagnostic> {
        setting.map(|it| it.get(scope, Self::new)).transpose()
    }

    fn new(value: &Value) -> Result<Self, String> {
        let field = |key| value.get(key).unwrap_or(&Value::Null);
        let group = match value {
            Value::Object(_) => string(field("group"))?,
            _ => string(value)?,
        };
        if group.is_empty() {
            return Err("the group's name is empty".into());
        }
        if group.chars().count() > MAX_GROUP_CHARS {
            return Err(format!(
                "the group's name is longer than {MAX_GROUP_CHARS} characters"
            ));
        }
        let cancels = optional_boolean(field("cancel-in-progress"))?.unwrap_or(false);
        let on_arrival = match (string(field("queue"))?.as_str(), cancels) {
            ("" | "single", true) => OnArrival::CancelAll,
            ("" | "single", false) => OnArrival::CancelWaiting,
            ("max", false) => OnArrival::Queue,
            ("max", true) => return Err("`queue: max` cannot go with `cancel-in-progress`".into()),
            (other, _) => return Err(format!("`queue` is `single` or `max`, not `{other:.40}`")),
        };
        Ok(Self {
            group: group.to_lowercase(),
            on_arrival,
        })
    }
}
