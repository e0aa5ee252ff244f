//! What the steps of one list share: those of the job, or those of one use of a composite action.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crosscheck_expr::Object;
use crosscheck_protocol::Conclusion;
use tokio::time::Instant;

use super::{Origin, Stage};
use crate::actions::Defaults;
use crate::files::Pairs;
use crate::watch::{LONGEST_TIMEOUT, minutes};

pub struct Frame {
    pub stage: Stage,
    /// The `steps` context.
    pub steps: Arc<Object>,
    pub defaults: Defaults,
    pub composite: Option<Composite>,
}

/// What a composite action's steps get from the step that uses it.
pub struct Composite {
    pub folder: PathBuf,
    pub origin: Option<Origin>,
    pub inputs: Pairs,
    /// The `env` of the steps around, which wins over `GITHUB_ENV`.
    pub env: Pairs,
    pub limit: Option<TimeLimit>,
    /// How many composite actions are around its steps.
    pub depth: usize,
    /// `github.action_status`.
    pub status: Conclusion,
    /// As on GitHub, an `if` that cannot be evaluated ends the action, `always()` or not.
    pub is_broken: bool,
}

impl Frame {
    pub fn of_job() -> Self {
        Self {
            stage: Stage::Pre,
            steps: Arc::default(),
            defaults: Defaults::default(),
            composite: None,
        }
    }

    /// Only the job's own steps appear in its timeline.
    pub fn is_job(&self) -> bool {
        self.composite.is_none()
    }

    pub fn depth(&self) -> usize {
        self.composite.as_ref().map_or(0, |action| action.depth)
    }

    /// Adds a step to the `steps` context.
    pub fn record(
        &mut self,
        id: &str,
        outcome: Conclusion,
        conclusion: Conclusion,
        outputs: Pairs,
    ) {
        // Such an id was generated, for a step that has none.
        if id.starts_with("__") || self.stage != Stage::Main {
            return;
        }
        let mut step = Object::new();
        step.insert("outputs", Object::from_iter(outputs));
        step.insert("outcome", outcome.as_str());
        step.insert("conclusion", conclusion.as_str());
        Arc::make_mut(&mut self.steps).insert(id, step);
    }
}

/// A step's `timeout-minutes`, which covers all the steps within it.
#[derive(Clone, Copy)]
pub struct TimeLimit {
    length: Duration,
    pub deadline: Instant,
}

impl TimeLimit {
    pub fn start(length: Duration) -> Self {
        Self {
            length,
            deadline: Instant::now() + length.min(LONGEST_TIMEOUT),
        }
    }

    pub fn explanation(self) -> String {
        format!("The step timed out after {}.", minutes(self.length))
    }
}
