//! One pass over a workflow: from `needs` and `if` here, through the matrix in [`cells`], to a
//! queued job or a called workflow in [`body`].
//!
//! Each function returns the outcome of its part, or `None` while that part is unfinished.

mod body;
mod cells;
mod turns;

use std::collections::{BTreeSet, HashMap};

use crosscheck_expr::{Object, Scope};
use crosscheck_protocol::{Conclusion, JobResult, Status};
use crosscheck_workflow::{
    self as workflow, CacheMode, Diagnostic, Passing, Permissions, Workflow,
};

use crate::concurrency::{Seat, Turn};
use crate::outcome::{Outcome, Verdict};
use crate::{JobKey, Plan, Run, Time, rules};

/// The most jobs that a run expands to. Calls under matrices multiply, so each level's limit of
/// 256 does not bound it.
pub const MAX_JOBS: usize = 10_000;

const CANCELLED: &str = "The run was cancelled.";

pub(crate) fn run(run: &mut Run, plan: &Plan, now: Time) -> Option<Verdict> {
    let workflow = plan.workflow.root();
    let scope = plan.scope(run.progress.attempt);
    let wish = workflow.concurrency(&scope).map_err(|it| it.to_string());
    let halt = match &wish {
        Err(mistake) => Some(Halt::Fail(mistake)),
        _ if run.progress.cancel_forced => Some(Halt::Force(CANCELLED)),
        _ => (run.progress.cancel_requested).then_some(Halt::Cancel(CANCELLED)),
    };
    let wish = wish.as_ref().ok().and_then(Option::as_ref);
    let seat = Seat::Workflow(JobKey::default());
    let mut walk = Walk {
        run,
        plan,
        now,
        seated: BTreeSet::new(),
    };
    let verdict = walk.in_turn(seat.clone(), wish, halt, |walk, halt| {
        let finished = walk.workflow(&Frame {
            workflow,
            key: JobKey::default(),
            name_prefix: String::new(),
            scope,
            permissions: None,
            cache_mode: None,
            passings: Vec::new(),
            groups: Vec::from_iter(wish.map(|wish| wish.group.clone())),
            halt,
        })?;
        Some(verdict_of(&finished))
    });
    walk.leave_other_seats();
    run.progress.status = match (run.turns.get(&seat), run.progress.status) {
        (Some(Turn::Waiting), _) => Status::Pending,
        (_, Status::Pending) => Status::Queued,
        (_, status) => status,
    };
    verdict
}

struct Walk<'a> {
    run: &'a mut Run,
    plan: &'a Plan,
    now: Time,
    /// The seats that are still wanted.
    seated: BTreeSet<Seat>,
}

/// The run's own workflow, or one call of another.
struct Frame<'a> {
    workflow: &'a Workflow,
    key: JobKey,
    name_prefix: String,
    scope: Scope,
    /// Those that its callers set.
    permissions: Option<Permissions>,
    /// `None` in the run's own workflow.
    cache_mode: Option<CacheMode>,
    passings: Vec<Passing>,
    /// The concurrency groups that it and its callers hold.
    groups: Vec<String>,
    halt: Option<Halt<'a>>,
}

/// Why jobs should stop.
#[derive(Clone, Copy)]
enum Halt<'a> {
    /// Unless their conditions say otherwise.
    Cancel(&'a str),
    Force(&'a str),
    /// A mistake in the workflow, which each job then reports.
    Fail(&'a str),
}

impl<'a> Halt<'a> {
    fn reason(self) -> &'a str {
        let (Self::Cancel(reason) | Self::Force(reason) | Self::Fail(reason)) = self;
        reason
    }
}

impl Frame<'_> {
    fn error(&self, job: &workflow::Job, message: impl ToString) -> Diagnostic {
        Diagnostic {
            path: self.workflow.path.clone(),
            position: job.position,
            message: message.to_string(),
        }
    }
}

/// A finished job, with what the status functions see of it and of all that it needs.
struct Finished {
    outcome: Outcome,
    all_succeeded: bool,
    any_failed: bool,
}

type FinishedJobs<'w> = HashMap<&'w str, Finished>;

fn verdict_of(jobs: &FinishedJobs<'_>) -> Verdict {
    let verdicts = jobs.values().map(|job| job.outcome.verdict);
    verdicts.max().unwrap_or_default()
}

impl Walk<'_> {
    fn workflow<'w>(&mut self, frame: &Frame<'w>) -> Option<FinishedJobs<'w>> {
        let mut finished = FinishedJobs::new();
        let mut waiting: Vec<_> = frame.workflow.jobs.iter().collect();
        loop {
            let before = finished.len();
            waiting.retain(|job| {
                let needs = job
                    .needs
                    .iter()
                    .map(|id| finished.get_key_value(id.as_str()));
                let Some(needs) = needs.collect::<Option<Vec<_>>>() else {
                    return true;
                };
                if let Some(done) = self.job_after(frame, job, &needs) {
                    finished.insert(&job.id, done);
                }
                false
            });
            if finished.len() == before {
                return (finished.len() == frame.workflow.jobs.len()).then_some(finished);
            }
        }
    }

    fn job_after(
        &mut self,
        frame: &Frame<'_>,
        job: &workflow::Job,
        needs: &[(&&str, &Finished)],
    ) -> Option<Finished> {
        let all_succeeded = needs.iter().all(|(_, need)| need.all_succeeded);
        let any_failed = needs.iter().any(|(_, need)| need.any_failed);
        let context = needs
            .iter()
            .map(|(id, need)| (**id, need.outcome.to_context()));
        let scope = (frame.scope.clone())
            .with("needs", context.collect::<Object>())
            .with_status(crosscheck_expr::Status {
                success: all_succeeded && frame.halt.is_none(),
                failure: any_failed,
                cancelled: frame.halt.is_some(),
            });

        let key = frame.key.child(&job.id);
        let outcome = match self.run.live(&key).and_then(Outcome::of) {
            Some(outcome) => outcome,
            None => match self.job(frame, job, &key, &scope, all_succeeded) {
                Ok(outcome) => outcome?,
                Err(NotRun(result)) => {
                    let name = format!("{}{}", frame.name_prefix, job.unexpanded_name(&scope));
                    self.settle(&key, name, result)?
                }
            },
        };
        Some(Finished {
            all_succeeded: all_succeeded && outcome.verdict == Verdict::Success,
            any_failed: any_failed || outcome.verdict == Verdict::Failure,
            outcome,
        })
    }

    fn job(
        &mut self,
        frame: &Frame<'_>,
        job: &workflow::Job,
        key: &JobKey,
        scope: &Scope,
        needs_succeeded: bool,
    ) -> Result<Option<Outcome>, NotRun> {
        let holds = matches!(frame.halt, None | Some(Halt::Cancel(_)))
            && (job.condition.holds(scope)).map_err(|error| frame.error(job, error))?;
        let has_begun = self.run.has_begun(key);
        if !holds && !has_begun {
            return Err(match frame.halt {
                Some(halt) => halt.into(),
                None if needs_succeeded => NotRun::skipped(rules::CONDITION_IS_FALSE),
                None => NotRun::skipped("A job that it needs did not succeed."),
            });
        }
        let expansion = job.expand(scope)?;
        if !has_begun && self.run.jobs().len() + expansion.cells.len() > MAX_JOBS {
            let message = format!("the run would have more than {MAX_JOBS} jobs");
            return Err(frame.error(job, message).into());
        }
        // As on GitHub, a job whose condition survives a cancel, such as `always()`, goes on.
        let halt = frame.halt.filter(|_| !holds);
        Ok(self.matrix(frame, job, key, scope, &expansion, halt))
    }

    /// Ends what `key` covers without running it.
    fn settle(&mut self, key: &JobKey, name: String, result: JobResult) -> Option<Outcome> {
        self.run
            .retire(key, |other| other == key, &result, self.now);
        self.end(key, name, result)
    }

    fn end(&mut self, key: &JobKey, name: String, result: JobResult) -> Option<Outcome> {
        self.run.stop(key, "The job can no longer be evaluated.");
        let job = self.run.reach(key, name);
        job.complete(result, self.now);
        Outcome::of(job)
    }
}

/// The result of a job that gets no machine.
struct NotRun(JobResult);

impl NotRun {
    fn skipped(reason: &str) -> Self {
        Self(JobResult::because(Conclusion::Skipped, reason))
    }

    fn failed(reason: String) -> Self {
        Self(JobResult::because(Conclusion::Failure, reason))
    }
}

impl From<Diagnostic> for NotRun {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::failed(diagnostic.to_string())
    }
}

impl From<Halt<'_>> for NotRun {
    fn from(halt: Halt<'_>) -> Self {
        match halt {
            Halt::Cancel(reason) | Halt::Force(reason) => {
                Self(JobResult::because(Conclusion::Cancelled, reason))
            }
            Halt::Fail(reason) => Self::failed(reason.to_owned()),
        }
    }
}
