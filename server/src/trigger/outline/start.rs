//! Whether a workflow starts for a commit that is up for merging, by any of the events that the
//! commit causes.

use crosscheck_expr::{Object, Value};
use crosscheck_policy::gate::Start;
use crosscheck_workflow::{Changes, Event, Invalid, Mismatch, Workflow};

use crate::trigger::candidates::{Candidate, Candidates};
use crate::trigger::cause::{Cause, TARGET};

pub struct Occasions<'a> {
    cause: &'a Cause,
    /// As much of the payload of the commit's push as filters read. A fork's is not ours to hear.
    push: Option<Value>,
    marker: Option<&'static str>,
    pub changes: Changes<'a>,
}

impl<'a> Occasions<'a> {
    pub fn new(cause: &'a Cause, marker: Option<&'static str>) -> Self {
        let own_branch = cause.event.pull_request().filter(|_| !cause.is_from_fork());
        let push =
            own_branch.map(|it| Object::from_iter([("ref", it.head.branch.0.as_str())]).into());
        Self {
            cause,
            push,
            marker,
            changes: Changes::Unknown,
        }
    }

    fn event<'b>(&'b self, name: &'b str) -> Option<Event<'b>> {
        let payload = if name == "push" {
            self.push.as_ref()?
        } else {
            &self.cause.payload
        };
        Event::new(name, payload).ok()
    }

    pub fn need_changes(&self, files: &Candidates) -> bool {
        let events = [&self.cause.name, TARGET, "push"].map(|name| self.event(name));
        events
            .iter()
            .flatten()
            .any(|event| files.need_changes(event))
    }

    pub fn start(&self, candidate: &Candidate) -> Start {
        let workflow = match &candidate.workflow {
            Ok(workflow) => workflow,
            Err(mistakes) => return invalid(mistakes),
        };
        match (
            self.by(workflow, &self.cause.name),
            self.by(workflow, "push"),
        ) {
            (Start::Filtered(_) | Start::NotNow(_), Start::Now) => Start::OnPush,
            (Start::Filtered(_) | Start::NotNow(_), marked @ Start::Marked(_)) => marked,
            (Start::NotNow(_), filtered @ Start::Filtered(_))
                if self.filters_paths_of_push(workflow) =>
            {
                filtered
            }
            (start, _) => start,
        }
    }

    pub fn start_as_target(&self, candidate: &Candidate) -> Start {
        candidate
            .workflow
            .as_ref()
            .map_or_else(invalid, |it| self.by(it, TARGET))
    }

    /// A workflow that is only for pushes to other branches is none of this commit's.
    fn filters_paths_of_push(&self, workflow: &Workflow) -> bool {
        self.event("push")
            .is_some_and(|it| workflow.on.needs_changes(&it))
    }

    fn by(&self, workflow: &Workflow, name: &str) -> Start {
        let unlisted = || Start::NotNow(format!("`on` does not list `{name}`"));
        let Some(event) = self.event(name) else {
            return unlisted();
        };
        match workflow.on.matches(&event, self.changes) {
            Ok(()) => match self.marker.filter(|_| event.heeds_skip_markers()) {
                Some(marker) => Start::Marked(marker.to_owned()),
                None => Start::Now,
            },
            Err(Mismatch::Event) => unlisted(),
            Err(Mismatch::Flawed(flaw)) => Start::Invalid(flaw.to_string()),
            Err(
                it
                @ (Mismatch::Branch { .. } | Mismatch::Paths { .. } | Mismatch::NoChanges { .. }),
            ) => Start::Filtered(it.to_string()),
            Err(other) => Start::NotNow(other.to_string()),
        }
    }
}

pub fn invalid(mistakes: &Invalid) -> Start {
    Start::Invalid(
        mistakes
            .diagnostics
            .iter()
            .take(1)
            .map(ToString::to_string)
            .collect(),
    )
}
