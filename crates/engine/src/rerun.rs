//! Which jobs a re-run repeats.

use std::collections::BTreeSet;

use crosscheck_protocol::{Conclusion, Status};
use crosscheck_workflow::{Body, Resolved, Workflow};

use crate::{Job, JobKey, Plan, Progress, Refusal, Run, Time};

#[derive(Clone, Debug)]
pub enum Rerun {
    All,
    /// Those that failed, timed out or were cancelled.
    Failed,
    Job(JobKey),
}

impl Rerun {
    fn picks(&self, key: &JobKey, job: &Job) -> bool {
        match self {
            Self::All => true,
            Self::Failed => !matches!(
                job.conclusion(),
                Some(Conclusion::Success | Conclusion::Skipped)
            ),
            Self::Job(wanted) => key == wanted,
        }
    }
}

impl Run {
    /// Gives the chosen jobs, and all that need them, a new attempt.
    pub fn rerun(&mut self, plan: &Plan, which: &Rerun, now: Time) -> Result<(), Refusal> {
        if self.progress.status != Status::Completed {
            return Err(Refusal::Unfinished);
        }
        let everything = JobKey::default();
        let chosen = self
            .within(&everything)
            .filter(|(key, job)| which.picks(key, job));
        let mut again = BTreeSet::new();
        let mut downstream = BTreeSet::new();
        for (key, _) in chosen {
            again.insert(key.clone());
            // A call has a job of its own only if it failed, which its jobs' new results may mend.
            again.extend(key.levels().map(|(call, _)| call));
            downstream.extend(dependants(&plan.workflow, key));
        }
        if again.is_empty() {
            return Err(match which {
                Rerun::Failed => Refusal::NothingFailed,
                Rerun::All | Rerun::Job(_) => Refusal::NoSuchJob,
            });
        }
        for group in &downstream {
            again.extend(self.within(group).map(|(key, _)| key.clone()));
        }

        let attempt = self.progress.attempt + 1;
        self.progress = Progress::queued(attempt, now);
        for key in &again {
            if let Some(job) = self.edit_if(key, |job| !job.retired) {
                job.begin_next_attempt(attempt);
            }
        }
        Ok(())
    }
}

impl Plan {
    /// Whether `job` needs `earlier`, directly or through other jobs and calls.
    pub fn follows(&self, job: &JobKey, earlier: &JobKey) -> bool {
        let later = dependants(&self.workflow, earlier);
        later.iter().any(|key| key.covers(job))
    }
}

/// The jobs that need the one at `key`, or any of the calls that lead to it.
fn dependants(resolved: &Resolved, key: &JobKey) -> Vec<JobKey> {
    let mut found = Vec::new();
    let mut workflow = Some(resolved.root());
    for (caller, id) in key.levels() {
        let Some(current) = workflow else { break };
        found.extend(needing(current, id).into_iter().map(|id| caller.child(id)));
        workflow = match current.job(id).map(|job| &job.body) {
            Some(Body::Call(call)) => resolved.callee(call),
            _ => None,
        };
    }
    found
}

/// The ids of the jobs that need `id`, directly or not.
fn needing<'a>(workflow: &'a Workflow, id: &'a str) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut frontier = vec![id];
    while let Some(needed) = frontier.pop() {
        for job in &workflow.jobs {
            if job.needs.iter().any(|need| need == needed) && found.insert(job.id.as_str()) {
                frontier.push(&job.id);
            }
        }
    }
    found
}
