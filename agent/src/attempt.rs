//! One attempt, from its offer until the server has acknowledged its completion.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use crosscheck_executor::Cancellation;
use crosscheck_executor::toolbox::Toolbox;
use crosscheck_protocol::{Assignment, Completion, Conclusion, JobResult};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use crate::client::{CallError, Lease};
use crate::host::AgentHost;
use crate::slots::{Slots, Taken};
use crate::spool::Spool;
use crate::upload::Upload;
use crate::work_dir::WorkDir;

/// How long `always()` steps may go on once the agent itself is stopping.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(6);

/// What all of an agent's attempts share.
pub struct Shared {
    pub work_dir: WorkDir,
    pub slots: Slots,
    pub toolbox: Arc<Toolbox>,
    pub ephemeral: bool,
    /// The agent was told to stop, and cancels its jobs.
    pub shutdown: CancellationToken,
    /// The agent takes no more work. It follows from `shutdown`.
    pub draining: CancellationToken,
}

#[derive(PartialEq)]
pub enum Ending {
    /// There is no more to say about it.
    Settled,
    /// It was never accepted, since the agent is leaving.
    Declined,
}

pub async fn run(shared: Arc<Shared>, lease: Lease, cancellation: Cancellation) -> Ending {
    let Some(Some(slot)) = shared
        .draining
        .run_until_cancelled(shared.slots.take())
        .await
    else {
        return Ending::Declined;
    };
    if shared.draining.is_cancelled() {
        return Ending::Declined;
    }
    let reported = match lease.accept().await {
        Ok(assignment) => {
            if shared.ephemeral {
                shared.draining.cancel();
            }
            work(&shared, &lease, &assignment, slot, &cancellation).await
        }
        Err(CallError::Refused(problem)) => {
            fail(&lease, format!("The agent cannot take the job: {problem}")).await
        }
        Err(error) => Err(error),
    };
    if let Err(error) = reported {
        warn!(attempt = %lease.offer.attempt, %error, "job dropped");
    }
    Ending::Settled
}

async fn work(
    shared: &Shared,
    lease: &Lease,
    assignment: &Assignment,
    slot: Taken,
    cancellation: &Cancellation,
) -> Result<(), CallError> {
    let spool = match Spool::create(shared.work_dir.path()) {
        Ok(spool) => spool,
        Err(error) => {
            return fail(
                lease,
                format!("The agent cannot create a file for the log: {error}"),
            )
            .await;
        }
    };
    let mut upload = Upload::new(lease, &spool);
    let ended = CancellationToken::new();
    let job = async {
        let _ended = ended.drop_guard_ref();
        execute(shared, lease, assignment, slot, cancellation, &spool).await
    };
    // A job that the server no longer wants, or cannot be told about, goes no further.
    let progress = async {
        upload
            .follow(&ended)
            .await
            .inspect_err(|_| cancellation.abort())
    };
    let (completion, followed) = tokio::join!(job, progress);

    let reported = match followed {
        Ok(()) => upload.complete(&completion).await,
        failed => failed,
    };
    match reported {
        Err(CallError::Refused(problem)) => {
            warn!(attempt = %lease.offer.attempt, %problem, "cannot report on the job, so it fails");
            upload.give_up(&completion, &problem).await
        }
        other => other,
    }
}

/// Frees the slot when the job ends, however long its report then takes.
async fn execute(
    shared: &Shared,
    lease: &Lease,
    assignment: &Assignment,
    taken: Taken,
    cancellation: &Cancellation,
    mut spool: &Spool,
) -> Completion {
    let job = &assignment.job;
    let host = Arc::new(AgentHost::new(shared, lease, assignment));
    let attempt = lease.offer.attempt;
    info!(%attempt, job = ?job.name, runner = %taken.slot.runner_name, "job started");
    let stop_with_agent = async {
        shared.shutdown.cancelled().await;
        cancellation.cancel();
        tokio::time::sleep(SHUTDOWN_GRACE).await;
        cancellation.abort();
        pending().await
    };
    let mut completion = tokio::select! {
        completion = crosscheck_executor::run(assignment, host, &taken.slot, cancellation, &mut spool) => completion,
        never = stop_with_agent => never,
    };
    if completion.result.conclusion == Conclusion::Cancelled && shared.shutdown.is_cancelled() {
        completion.result = JobResult::because(
            Conclusion::Failure,
            "The agent was stopped while the job ran.",
        );
    }
    let conclusion = completion.result.conclusion.as_str();
    info!(%attempt, job = ?job.name, %conclusion, duration_ms = completion.completed_ms, "job finished");
    completion
}

/// Reports an attempt that never got as far as running.
async fn fail(lease: &Lease, reason: String) -> Result<(), CallError> {
    warn!(attempt = %lease.offer.attempt, %reason, "job failed before it started");
    let result = JobResult::because(Conclusion::Failure, reason);
    lease.complete(&Completion::bare(result)).await
}
