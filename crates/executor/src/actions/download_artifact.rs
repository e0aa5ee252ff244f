//! `actions/download-artifact` for another run's artifacts, for which the stock one asks GitHub.

use crosscheck_workflow::{ActionRef, Template};

use super::Invocation;
use crate::error::StepResult;

/// Whether this module stands in for the action.
pub fn serves(_action: &ActionRef, _with: &Template) -> bool {
    false
}

pub async fn run(action: &ActionRef, _with: &Template, _step: Invocation<'_, '_>) -> StepResult {
    Err(format!("Crosscheck does not support the action `{action}` yet.").into())
}
