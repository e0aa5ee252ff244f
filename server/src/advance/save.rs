//! Writes the engine's effects: only the rows that changed.

use std::collections::{HashMap, HashSet};

use crosscheck_engine::{Effects, Job, JobKey, Run, Work};
use crosscheck_protocol::{AttemptId, Conclusion, JobResult, Labels};
use sqlx::PgConnection;

use crate::ids::{JobId, RunId};
use crate::store::check_parts::{JobState, Subject, Wanted};
use crate::store::{self, Result, events::Event, runs::Locked};
use crate::wake::Topic;

pub struct Saving<'a> {
    pub id: RunId,
    pub before: &'a Locked,
    pub run: &'a Run,
}

impl Saving<'_> {
    /// Returns whom to wake after the commit.
    pub async fn apply(&self, tx: &mut PgConnection, effects: Effects) -> Result<HashSet<Topic>> {
        let mut topics = HashSet::new();
        let mut to_queue: HashMap<JobKey, Work> = effects.queue.into_iter().collect();
        let to_stop: HashSet<JobKey> = effects.stop.into_iter().collect();
        let mut stopping = Vec::new();
        for key in &effects.changed {
            let job = &self.run.jobs()[key];
            let work = to_queue.remove(key);
            let labels = work.as_ref().map(|work| &work.job.labels);
            let (job_id, attempt) = store::jobs::save(tx, self.id, key, job, labels).await?;
            self.want_check(tx, job_id, attempt, job, labels).await?;
            topics.insert(Topic::Checks);
            if let Some(work) = work {
                store::queue::push(tx, self.id, attempt, &without_event(work)).await?;
                topics.insert(Topic::Queue);
            }
            stopping.extend(to_stop.contains(key).then_some(attempt));
        }
        // The order in which rows of the queue are locked.
        stopping.sort();
        for attempt in stopping {
            topics.extend(self.stop(tx, attempt).await?);
        }
        if *self.run.progress() != self.before.progress {
            store::runs::save(tx, self.id, self.run.progress()).await?;
            let (before, now) = (&self.before.progress, self.run.progress());
            if store::follow_ons::announce(tx, self.id, before, now).await? {
                topics.insert(Topic::Deliveries);
            }
        }
        Ok(topics)
    }

    async fn stop(&self, tx: &mut PgConnection, attempt: AttemptId) -> Result<Vec<Topic>> {
        if store::queue::withdraw_if_unaccepted(tx, attempt).await? {
            let result = JobResult::new(Conclusion::Cancelled);
            store::events::send(tx, self.id, &Event::Finished { attempt, result }, None).await?;
            // If it was on offer, its agent has a slot free again.
            return Ok(vec![Topic::Runs, Topic::Queue]);
        }
        let agent = store::leases::request_stop(tx, attempt).await?;
        Ok(agent.map(Topic::Agent).into_iter().collect())
    }

    async fn want_check(
        &self,
        tx: &mut PgConnection,
        id: JobId,
        attempt: AttemptId,
        job: &Job,
        labels: Option<&Labels>,
    ) -> Result<()> {
        if !self.before.has_checks {
            return Ok(());
        }
        let wanted = Wanted::Job(JobState {
            mode: self.before.mode,
            run: self.id,
            job: id,
            attempt,
            attempt_number: job.attempt,
            status: job.status,
            conclusion: job.conclusion(),
            reason: job.result.as_ref().and_then(|result| result.reason.clone()),
            labels: labels.cloned(),
            started_at: job.started_at,
            completed_at: job.completed_at,
        });
        let commit = (self.before.repository, &self.before.head_sha);
        let name = format!("{} / {}", self.before.workflow_name, job.name);
        store::check_parts::put(tx, commit, &Subject::Job(id), &name, &wanted).await
    }
}

/// The payload is stored once, with its delivery, and joins the job again when an agent takes it.
fn without_event(mut work: Work) -> Work {
    (work.job.contexts).edit("github", |github| drop(github.remove("event")));
    work
}
