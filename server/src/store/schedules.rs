//! When each schedule of each default branch is next due.

use serde_json::Value;
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use super::Result;
use crate::ids::RepositoryId;
use crate::resource::Time;

pub struct Entry {
    pub workflow_path: String,
    pub cron: String,
    pub timezone: String,
    pub due_at: Time,
}

/// An entry that is there already keeps its time, so that a push cannot make it miss a run.
pub async fn replace(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    entries: &[Entry],
) -> Result<()> {
    let column =
        |field: fn(&Entry) -> &String| entries.iter().map(field).cloned().collect::<Vec<_>>();
    sqlx::query!(
        "with wanted as (
             select * from unnest($2::text[], $3::text[], $4::text[], $5::timestamptz[])
                 as wanted (workflow_path, cron, timezone, due_at)),
         dropped as (
             delete from schedules
             where repository_id = $1 and (workflow_path, cron, timezone) not in (
                 select workflow_path, cron, timezone from wanted))
         insert into schedules (repository_id, workflow_path, cron, timezone, due_at)
         select $1, workflow_path, cron, timezone, due_at from wanted
         on conflict do nothing",
        repository.0,
        &column(|it| &it.workflow_path),
        &column(|it| &it.cron),
        &column(|it| &it.timezone),
        &entries.iter().map(|it| it.due_at).collect::<Vec<_>>(),
    )
    .execute(db)
    .await?;
    Ok(())
}

pub struct Due {
    pub id: i64,
    pub workflow_path: String,
    pub cron: String,
    pub timezone: String,
    pub due_at: Time,
    pub now: Time,
    pub envelope: Json<Value>,
}

/// No other server sees it until the transaction ends.
pub async fn lock_next_due(tx: &mut PgConnection) -> Result<Option<Due>> {
    sqlx::query_as!(
        Due,
        r#"select schedules.id, workflow_path, cron, timezone, due_at, now() as "now!",
                  envelope as "envelope!: Json<Value>"
           from schedules join repositories on repositories.id = repository_id
           where due_at <= now() and envelope is not null
           order by due_at
           limit 1
           for update of schedules skip locked"#
    )
    .fetch_optional(tx)
    .await
}

/// Without a time, the entry is removed.
pub async fn postpone(tx: &mut PgConnection, id: i64, until: Option<Time>) -> Result<()> {
    let query = match until {
        Some(until) => sqlx::query!("update schedules set due_at = $2 where id = $1", id, until),
        None => sqlx::query!("delete from schedules where id = $1", id),
    };
    query.execute(tx).await.map(drop)
}
