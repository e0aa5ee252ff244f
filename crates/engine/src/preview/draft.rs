//! A job as it takes shape within its workflow and its callers.

use crosscheck_expr::Scope;
use crosscheck_workflow::{self as workflow, Diagnostic, Permissions, Workflow};

use super::unknown::{Causes, Partial};
use super::{Fate, Job, Unresolved};
use crate::{Venue, rules};

const MAX_NAME_CHARS: usize = 255;

/// The run's own workflow, or one call of another.
pub(super) struct Frame<'a> {
    pub workflow: &'a Workflow,
    pub caller: Option<&'a Job>,
    pub partial: Partial,
    /// Those that its callers set.
    pub permissions: Option<Permissions>,
}

impl Frame<'_> {
    fn id(&self, id: &str) -> String {
        (self.caller).map_or_else(|| id.to_owned(), |caller| format!("{}/{id}", caller.id))
    }

    pub fn name(&self, own: String) -> String {
        match self.caller {
            Some(caller) => format!("{} / {own}", caller.name),
            None => own,
        }
    }

    /// A job that starts out with all that is in doubt about its caller.
    pub fn draft(&self, job: &workflow::Job, partial: &Partial) -> Job {
        let name = partial.evaluate(|scope| job.unexpanded_name(scope));
        let mut draft = Job {
            id: self.id(&job.id),
            name: self.name(name.unwrap_or_else(|_| written_name(job))),
            fate: Fate::Runs,
            needs: job.needs.iter().map(|id| self.id(id)).collect(),
            ..Job::default()
        };
        if let Some(caller) = self.caller {
            draft.fate = caller.fate;
            draft.unresolved = caller.unresolved.clone();
            if draft.needs.is_empty() {
                draft.needs = caller.needs.clone();
            }
        }
        draft
    }

    pub fn permissions_of(
        &self,
        venue: Venue,
        job: &workflow::Job,
    ) -> Result<Option<Permissions>, Diagnostic> {
        rules::permissions(
            venue,
            self.workflow,
            job,
            self.caller.is_some(),
            self.permissions,
        )
    }

    pub fn error(&self, job: &workflow::Job, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(&self.workflow.path, job.position, message)
    }
}

impl Job {
    pub(super) fn leave_open(&mut self, key: &'static str, causes: Causes) {
        let depends_on = causes.into_iter().collect();
        let unresolved = Unresolved { key, depends_on };
        if !self.unresolved.contains(&unresolved) {
            self.unresolved.push(unresolved);
        }
    }

    /// The value of the job's `key`, or `None` and a note that it is unresolved.
    pub(super) fn settle<T>(
        &mut self,
        key: &'static str,
        partial: &Partial,
        evaluate: impl FnOnce(&Scope) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let known = partial.evaluate(evaluate);
        let known = known.map_err(|causes| self.leave_open(key, causes));
        known.ok().transpose()
    }
}

pub(super) fn written_name(job: &workflow::Job) -> String {
    let written = job.name.as_ref().map_or(&*job.id, |name| name.source());
    written.chars().take(MAX_NAME_CHARS).collect()
}
