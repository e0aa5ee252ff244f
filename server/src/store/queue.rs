//! Attempts that wait for an agent, and the offers made of them.

use std::time::Duration;

use crosscheck_engine::Work;
use crosscheck_protocol::{AgentId, AttemptId, LeaseToken};
use crosscheck_scheduler::{Placement, Trust, Waiting};
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor};

use super::{Result, json, text};
use crate::ids::RunId;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "trust", rename_all = "snake_case")]
pub enum StoredTrust {
    Plain,
    Fork,
    Secrets,
}

impl From<StoredTrust> for Trust {
    fn from(trust: StoredTrust) -> Self {
        match trust {
            StoredTrust::Plain => Self::Plain,
            StoredTrust::Fork => Self::Fork,
            StoredTrust::Secrets => Self::Secrets,
        }
    }
}

pub async fn push(
    tx: &mut PgConnection,
    run: RunId,
    attempt: AttemptId,
    Work { job, access }: &Work,
    trust: StoredTrust,
) -> Result<()> {
    sqlx::query!(
        "insert into queue (attempt_id, run_id, labels, job, access, trust)
         values ($1, $2, $3, $4::text::json, $5::text::json, $6)",
        attempt.0,
        run.0,
        &job.labels.iter().map(text).collect::<Vec<_>>(),
        json(job)?,
        json(access)?,
        trust as _,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Takes the attempt out of the queue, unless an agent has accepted it.
pub async fn withdraw_if_unaccepted(tx: &mut PgConnection, attempt: AttemptId) -> Result<bool> {
    let deleted = sqlx::query!(
        "delete from queue where attempt_id = $1 and not accepted",
        attempt.0
    )
    .execute(tx)
    .await?;
    Ok(deleted.rows_affected() == 1)
}

/// Oldest first.
pub async fn waiting(db: impl PgExecutor<'_>) -> Result<Vec<Waiting>> {
    sqlx::query!(
        "select attempt_id, labels, trust from queue
         where agent_id is null
         order by queued_at, attempt_id"
    )
    .map(|row| Waiting {
        attempt: row.attempt_id,
        labels: row.labels.into(),
        trust: row.trust.into(),
    })
    .fetch_all(db)
    .await
}

/// Makes each offer whose attempt still waits, and returns the agents that got one.
pub async fn offer_if_waiting(
    db: impl PgExecutor<'_>,
    placements: &[Placement],
    term: Duration,
) -> Result<Vec<AgentId>> {
    let (attempts, agents): (Vec<i64>, Vec<i64>) =
        (placements.iter().map(|p| (p.attempt.0, p.agent.0))).unzip();
    sqlx::query_scalar!(
        r#"update queue
           set agent_id = placement.agent, token = gen_random_uuid(),
               expires_at = now() + make_interval(secs => $3)
           from unnest($1::bigint[], $2::bigint[]) as placement (attempt, agent)
           where attempt_id = placement.attempt and attempt_id in (
               select attempt_id from queue
               where attempt_id = any($1) and agent_id is null
               for no key update skip locked)
           returning agent_id as "agent_id!""#,
        &attempts,
        &agents,
        term.as_secs_f64(),
    )
    .fetch_all(db)
    .await
}

/// Puts unanswered offers back in the queue, in their old places, and returns their agents.
pub async fn take_back_lapsed_offers(db: impl PgExecutor<'_>) -> Result<Vec<AgentId>> {
    sqlx::query_scalar!(
        r#"update queue set agent_id = null, token = null, expires_at = null
           from (select attempt_id, agent_id from queue
                 where not accepted and expires_at < now()
                 for no key update skip locked) as lapsed
           where queue.attempt_id = lapsed.attempt_id
           returning lapsed.agent_id as "agent_id!""#
    )
    .fetch_all(db)
    .await
}

pub async fn take_back_offers_to(db: impl PgExecutor<'_>, agent: AgentId) -> Result<()> {
    sqlx::query!(
        "update queue set agent_id = null, token = null, expires_at = null
         where agent_id = $1 and not accepted",
        agent.0
    )
    .execute(db)
    .await?;
    Ok(())
}

/// An attempt that is offered or leased to an agent.
pub struct Entry {
    pub attempt: AttemptId,
    pub token: LeaseToken,
    pub accepted: bool,
    pub stop_requested: bool,
}

pub async fn of_agent(db: impl PgExecutor<'_>, agent: AgentId) -> Result<Vec<Entry>> {
    sqlx::query_as!(
        Entry,
        r#"select attempt_id as attempt, token as "token!", accepted, stop_requested
           from queue where agent_id = $1
           order by queued_at, attempt_id"#,
        agent.0
    )
    .fetch_all(db)
    .await
}
