//! One job and its latest attempt.

use crosscheck_protocol::{Conclusion, JobResult, Status};

use crate::Time;

/// One matrix cell, or a whole job or call that was decided before it could be expanded.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub name: String,
    /// A re-run took a way that does not lead here. The job stays only as history.
    pub retired: bool,
    /// Counts from 1. The other fields below describe this attempt.
    pub attempt: i32,
    /// The attempt of the whole run in which this attempt was made.
    pub run_attempt: i32,
    pub status: Status,
    /// Present once the status is `Completed`.
    pub result: Option<JobResult>,
    /// `continue-on-error`: a failure reads as a success to the rest of the run.
    pub may_fail: bool,
    /// Why it has been asked to stop.
    pub stopping: Option<String>,
    pub queued_at: Option<Time>,
    pub started_at: Option<Time>,
    pub completed_at: Option<Time>,
}

impl Job {
    pub(crate) fn pending(name: String, attempt: i32, run_attempt: i32) -> Self {
        Self {
            name,
            retired: false,
            attempt,
            run_attempt,
            status: Status::Pending,
            result: None,
            may_fail: false,
            stopping: None,
            queued_at: None,
            started_at: None,
            completed_at: None,
        }
    }

    pub(crate) fn begin_next_attempt(&mut self, run_attempt: i32) {
        let name = std::mem::take(&mut self.name);
        *self = Self::pending(name, self.attempt + 1, run_attempt);
    }

    pub(crate) fn complete(&mut self, mut result: JobResult, at: Time) {
        if result.conclusion == Conclusion::Cancelled {
            result.reason = self.stopping.clone().or(result.reason);
        }
        self.status = Status::Completed;
        self.result = Some(result);
        self.completed_at = Some(at);
    }

    pub fn conclusion(&self) -> Option<Conclusion> {
        self.result.as_ref().map(|result| result.conclusion)
    }

    /// Whether it is in the queue or on a machine.
    pub(crate) fn is_active(&self) -> bool {
        matches!(self.status, Status::Queued | Status::InProgress)
    }

    /// `continue-on-error` excuses a failed step, and not a job that ran out of time.
    pub fn is_excused(&self) -> bool {
        self.may_fail && self.conclusion() == Some(Conclusion::Failure)
    }

    pub(crate) fn fails_the_run(&self) -> bool {
        !self.is_excused() && self.conclusion().is_some_and(Conclusion::is_failure)
    }
}
