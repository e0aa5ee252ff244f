//! When a job has to stop.
//!
//! A job that is cancelled or out of time first winds down: only steps whose `if` still holds,
//! such as `always()`, go on. When the grace period ends, or on an abort, nothing does.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

/// How long a job may wind down. It is GitHub's period.
const GRACE: Duration = Duration::from_secs(5 * 60);

/// Keeps the arithmetic on instants from overflowing.
pub const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Stops a job from outside. Clones stop the same job.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    cancel: CancellationToken,
    abort: CancellationToken,
}

impl Cancellation {
    /// Stops the job, but lets its `always()` and `cancelled()` steps run for up to five minutes.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Stops whichever step is running, and starts no other.
    pub fn abort(&self) {
        self.abort.cancel();
        self.cancel.cancel();
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Cancelled,
    TimedOut,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Running,
    WindingDown,
    Over,
}

pub struct Watch {
    cancellation: Cancellation,
    timeout: Duration,
    /// When the present phase ends by itself.
    deadline: Instant,
    cause: Option<Cause>,
}

impl Watch {
    pub fn start(cancellation: Cancellation, timeout: Duration) -> Self {
        Self {
            cancellation,
            timeout,
            deadline: Instant::now() + timeout.min(LONGEST_TIMEOUT),
            cause: None,
        }
    }

    /// Why the job stopped, as of the last look at its phase.
    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }

    pub fn explanation(&self) -> String {
        if self.cause == Some(Cause::TimedOut) {
            let limit = minutes(self.timeout);
            format!("The job ran longer than its time limit of {limit}.")
        } else {
            "The job was cancelled.".to_owned()
        }
    }

    pub fn phase(&mut self) -> Phase {
        let now = Instant::now();
        if self.cause.is_none() {
            self.cause = if self.cancellation.cancel.is_cancelled() {
                Some(Cause::Cancelled)
            } else if now >= self.deadline {
                Some(Cause::TimedOut)
            } else {
                return Phase::Running;
            };
            self.deadline = now + GRACE;
        }
        if now >= self.deadline || self.cancellation.abort.is_cancelled() {
            Phase::Over
        } else {
            Phase::WindingDown
        }
    }

    /// Waits until the running step has to stop.
    pub async fn interruption(&mut self, outlasts_cancellation: impl FnOnce() -> bool) {
        if self.cause.is_none() {
            self.end_of_phase(self.cancellation.cancel.clone()).await;
            if !outlasts_cancellation() {
                return;
            }
        }
        self.end_of_phase(self.cancellation.abort.clone()).await;
    }

    async fn end_of_phase(&mut self, signal: CancellationToken) {
        signal.run_until_cancelled(sleep_until(self.deadline)).await;
        self.phase();
    }
}

pub fn minutes(duration: Duration) -> String {
    match duration.as_secs() {
        60 => "1 minute".to_owned(),
        seconds if seconds > 0 && seconds % 60 == 0 => format!("{} minutes", seconds / 60),
        _ => format!("{duration:?}"),
    }
}
