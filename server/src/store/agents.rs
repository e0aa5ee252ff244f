//! The fleet.

use std::time::Duration;

use crosscheck_protocol::{AgentId, Profile};
use crosscheck_scheduler::Capacity;
use sqlx::PgExecutor;

use super::{Result, Window};
use crate::resource::{Agent, Time};

pub async fn insert(
    db: impl PgExecutor<'_>,
    credential_hash: &[u8],
    profile: &Profile,
) -> Result<AgentId> {
    sqlx::query_scalar!(
        "insert into agents (credential_hash, name, version, labels, slots, accepts_forks, ephemeral)
         values ($1, $2, $3, $4, $5, $6, $7)
         returning id",
        credential_hash,
        profile.name,
        profile.version,
        &profile.labels.to_vec(),
        i32::from(profile.slots),
        profile.accepts_forks,
        profile.ephemeral,
    )
    .fetch_one(db)
    .await
}

pub async fn by_credential(db: impl PgExecutor<'_>, hash: &[u8]) -> Result<Option<AgentId>> {
    sqlx::query_scalar!("select id from agents where credential_hash = $1", hash)
        .fetch_optional(db)
        .await
}

/// Records a poll, after which the agent gets offers for `term`. Returns the time of the poll.
pub async fn mark_present(
    db: impl PgExecutor<'_>,
    id: AgentId,
    profile: &Profile,
    term: Duration,
) -> Result<Time> {
    sqlx::query_scalar!(
        "update agents
         set name = $2, version = $3, labels = $4, slots = $5, accepts_forks = $6, ephemeral = $7,
             seen_at = now(), available_until = now() + make_interval(secs => $8)
         where id = $1
         returning seen_at",
        id.0,
        profile.name,
        profile.version,
        &profile.labels.to_vec(),
        i32::from(profile.slots),
        profile.accepts_forks,
        profile.ephemeral,
        term.as_secs_f64(),
    )
    .fetch_one(db)
    .await
}

/// Stops offers to the agent until its next poll, unless it has polled since `last_poll`.
pub async fn mark_absent(
    db: impl PgExecutor<'_>,
    id: AgentId,
    last_poll: Option<Time>,
) -> Result<()> {
    sqlx::query!(
        "update agents set available_until = now()
         where id = $1 and seen_at = coalesce($2, seen_at)",
        id.0,
        last_poll,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn with_free_slots(
    db: impl PgExecutor<'_>,
    secrets_beside_forks: bool,
) -> Result<Vec<Capacity>> {
    sqlx::query!(
        r#"select id, agents.labels, slots - count(attempt_id) as "free_slots!", accepts_forks,
                  accepts_forks and not ephemeral as "keeps_traces_of_forks!"
           from agents left join queue on agent_id = id
           where available_until > now()
           group by id
           having count(attempt_id) < slots
           order by id"#
    )
    .map(|row| Capacity {
        agent: row.id,
        labels: row.labels.into(),
        accepts_forks: row.accepts_forks,
        gets_secrets: secrets_beside_forks || !row.keeps_traces_of_forks,
        free_slots: row.free_slots.try_into().unwrap_or_default(),
    })
    .fetch_all(db)
    .await
}

pub async fn list(db: impl PgExecutor<'_>, window: Window) -> Result<Vec<Agent>> {
    sqlx::query_as!(
        Agent,
        r#"select id, name, version, labels, slots, seen_at, available_until > now() as "online!",
                  (select count(*) from queue where agent_id = id) as "busy_slots!"
           from agents
           where id < $1
           order by id desc
           limit $2"#,
        window.before,
        window.limit,
    )
    .fetch_all(db)
    .await
}
