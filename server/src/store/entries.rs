//! What jobs upload: artifacts and caches alike.

use std::collections::HashMap;
use std::fmt;

use chrono::Utc;
use crosscheck_protocol::{AttemptId, id_type};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Result, json};
use crate::ids::{RepositoryId, RunId};
use crate::resource::Time;

id_type! {
    #[derive(sqlx::Type, ToSchema)]
    #[sqlx(transparent)]
    EntryId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "entry_kind", rename_all = "snake_case")]
pub enum Kind {
    Artifact,
    Cache,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Artifact => "artifact",
            Self::Cache => "cache",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "entry_state", rename_all = "snake_case")]
pub enum State {
    Uploading,
    Ready,
    Discarded,
}

/// One repository's artifacts, or its caches. Each has a quota.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shelf {
    pub repository: RepositoryId,
    pub kind: Kind,
}

/// No two entries have the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub shelf: Shelf,
    /// An artifact's run, or a cache's ref.
    pub scope: String,
    /// The attempt of an artifact's run, or the hash of a cache's paths.
    pub version: String,
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reservation {
    pub key: Key,
    pub owner: AttemptId,
    pub zipped: bool,
    pub expires_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    pub key: Key,
    pub owner: AttemptId,
    pub state: State,
    pub size: i64,
    pub zipped: bool,
    pub digest: Option<String>,
    pub created_at: Time,
    pub expires_at: Time,
}

impl Entry {
    pub fn is_available(&self) -> bool {
        self.state == State::Ready && self.expires_at > Utc::now()
    }
}

/// One blob. It is written once, under a name that nothing else has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Part {
    pub id: Uuid,
    pub size: u64,
}

pub type Blocks = HashMap<String, Vec<Part>>;

/// The name of the block that is an entry's whole content.
pub const WHOLE: &str = "";

/// What an upload came to.
pub struct Content {
    pub parts: Vec<Part>,
    pub size: i64,
    pub digest: Option<String>,
}

/// Selects entries that are not discarded.
macro_rules! select {
    ($clauses:literal, $($argument:expr),* $(,)?) => {
        sqlx::query!(
            r#"select id, repository_id, kind as "kind: Kind", scope, version, name, attempt_id,
                      state as "state: State", size, zipped, digest, created_at, expires_at
               from entries where state <> 'discarded' and "# + $clauses,
            $($argument),*
        )
        .map(|row| Entry {
            id: EntryId(row.id),
            key: Key {
                shelf: Shelf { repository: RepositoryId(row.repository_id), kind: row.kind },
                scope: row.scope,
                version: row.version,
                name: row.name,
            },
            owner: AttemptId(row.attempt_id),
            state: row.state,
            size: row.size,
            zipped: row.zipped,
            digest: row.digest,
            created_at: row.created_at,
            expires_at: row.expires_at,
        })
    };
}

pub async fn find(db: impl PgExecutor<'_>, id: EntryId) -> Result<Option<Entry>> {
    select!("id = $1", id.0).fetch_optional(db).await
}

pub async fn at(db: impl PgExecutor<'_>, key: &Key) -> Result<Option<Entry>> {
    select!(
        "repository_id = $1 and kind = $2 and md5(scope) = md5($3) and scope = $3
         and version = $4 and name = $5",
        key.shelf.repository.0,
        key.shelf.kind as Kind,
        key.scope,
        key.version,
        key.name,
    )
    .fetch_optional(db)
    .await
}

pub async fn best_match(db: impl PgExecutor<'_>, prefix: &Key) -> Result<Option<Entry>> {
    select!(
        "repository_id = $1 and kind = $2 and md5(scope) = md5($3) and scope = $3
         and version = $4 and name between $5 and $6 and state = 'ready' and expires_at > now()
         order by name = $5 desc, id desc
         limit 1",
        prefix.shelf.repository.0,
        prefix.shelf.kind as Kind,
        prefix.scope,
        prefix.version,
        prefix.name,
        format!("{}{}", prefix.name, char::MAX),
    )
    .fetch_optional(db)
    .await
}

pub async fn in_scope(db: impl PgExecutor<'_>, shelf: Shelf, scope: &str) -> Result<Vec<Entry>> {
    select!(
        "repository_id = $1 and kind = $2 and md5(scope) = md5($3) and scope = $3
         and state = 'ready' and expires_at > now()
         order by id desc",
        shelf.repository.0,
        shelf.kind as Kind,
        scope,
    )
    .fetch_all(db)
    .await
}

pub async fn least_used(db: impl PgExecutor<'_>, shelf: Shelf) -> Result<Option<Entry>> {
    select!(
        "repository_id = $1 and kind = $2 and state = 'ready' order by used_at limit 1",
        shelf.repository.0,
        shelf.kind as Kind,
    )
    .fetch_optional(db)
    .await
}

pub async fn bytes(db: impl PgExecutor<'_>, shelf: Shelf, state: State) -> Result<i64> {
    sqlx::query_scalar!(
        r#"select coalesce(sum(size), 0)::bigint as "bytes!" from entries
           where repository_id = $1 and kind = $2 and state = $3"#,
        shelf.repository.0,
        shelf.kind as Kind,
        state as State,
    )
    .fetch_one(db)
    .await
}

pub async fn count(db: impl PgExecutor<'_>, owner: AttemptId, kind: Kind) -> Result<i64> {
    sqlx::query_scalar!(
        r#"select count(*) as "count!" from entries
           where attempt_id = $1 and kind = $2 and state <> 'discarded'"#,
        owner.0,
        kind as Kind,
    )
    .fetch_one(db)
    .await
}

pub async fn insert_if_free(db: impl PgExecutor<'_>, new: &Reservation) -> Result<Option<EntryId>> {
    sqlx::query_scalar!(
        r#"insert into entries
               (repository_id, kind, scope, version, name, attempt_id, zipped, expires_at)
           values ($1, $2, $3, $4, $5, $6, $7, $8)
           on conflict do nothing
           returning id as "id: EntryId""#,
        new.key.shelf.repository.0,
        new.key.shelf.kind as Kind,
        new.key.scope,
        new.key.version,
        new.key.name,
        new.owner.0,
        new.zipped,
        new.expires_at,
    )
    .fetch_optional(db)
    .await
}

pub async fn charge(db: impl PgExecutor<'_>, id: EntryId, bytes: i64) -> Result<Option<i32>> {
    sqlx::query_scalar!(
        "update entries set size = size + $2, writes = writes + 1
         where id = $1 and state = 'uploading'
         returning writes",
        id.0,
        bytes,
    )
    .fetch_optional(db)
    .await
}

/// The lock makes it wait for a [`finish`] that is under way, and then do nothing.
pub async fn put_block(
    db: impl PgExecutor<'_>,
    id: EntryId,
    name: &str,
    parts: &[Part],
) -> Result<bool> {
    let put = sqlx::query!(
        "insert into entry_blocks (entry_id, name, parts)
         select id, $2, $3::text::json from entries where id = $1 and state = 'uploading' for share
         on conflict (entry_id, name) do update set parts = excluded.parts",
        id.0,
        name,
        json(&parts)?,
    );
    Ok(put.execute(db).await?.rows_affected() == 1)
}

pub async fn blocks(db: impl PgExecutor<'_>, id: EntryId) -> Result<Blocks> {
    let rows = sqlx::query!(
        r#"select name, parts as "parts: Json<Vec<Part>>" from entry_blocks where entry_id = $1"#,
        id.0
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    Ok(rows.map(|row| (row.name, row.parts.0)).collect())
}

pub async fn finish(tx: &mut PgConnection, id: EntryId, content: &Content) -> Result<bool> {
    let finished = sqlx::query!(
        "update entries set state = 'ready', size = $2, digest = $3, used_at = now()
         where id = $1 and state = 'uploading'",
        id.0,
        content.size,
        content.digest,
    );
    if finished.execute(&mut *tx).await?.rows_affected() == 0 {
        return Ok(false);
    }
    sqlx::query!("delete from entry_blocks where entry_id = $1", id.0)
        .execute(&mut *tx)
        .await?;
    sqlx::query!(
        "insert into entry_blocks (entry_id, name, parts) values ($1, $2, $3::text::json)",
        id.0,
        WHOLE,
        json(&content.parts)?,
    )
    .execute(tx)
    .await?;
    Ok(true)
}

pub async fn touch(db: impl PgExecutor<'_>, id: EntryId, expires_at: Time) -> Result<()> {
    sqlx::query!(
        "update entries set used_at = now(), expires_at = $2 where id = $1",
        id.0,
        expires_at
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn discard(db: impl PgExecutor<'_>, id: EntryId) -> Result<()> {
    sqlx::query!("update entries set state = 'discarded' where id = $1", id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Discards what has expired, and the uploads of attempts that have ended.
pub async fn discard_stale(db: impl PgExecutor<'_>) -> Result<()> {
    sqlx::query!(
        "update entries set state = 'discarded'
         where (state = 'ready' and expires_at <= now())
            or (state = 'uploading' and attempt_id not in (select attempt_id from queue))"
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn discarded(db: impl PgExecutor<'_>) -> Result<Vec<EntryId>> {
    sqlx::query_scalar!(r#"select id as "id: EntryId" from entries where state = 'discarded'"#)
        .fetch_all(db)
        .await
}

pub async fn delete(db: impl PgExecutor<'_>, id: EntryId) -> Result<()> {
    sqlx::query!("delete from entries where id = $1", id.0)
        .execute(db)
        .await?;
    Ok(())
}

/// Where an attempt belongs.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub repository: RepositoryId,
    pub run: RunId,
    pub run_attempt: i32,
    pub attempt: AttemptId,
}

pub async fn origin(db: impl PgExecutor<'_>, attempt: AttemptId) -> Result<Origin> {
    sqlx::query_as!(
        Origin,
        "select repository_id as repository, runs.id as run, run_attempt, attempts.id as attempt
         from attempts join jobs on jobs.id = job_id join runs on runs.id = run_id
         where attempts.id = $1",
        attempt.0
    )
    .fetch_one(db)
    .await
}

pub async fn is_running(db: impl PgExecutor<'_>, attempt: AttemptId) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select exists (select from queue where attempt_id = $1 and accepted) as "running!""#,
        attempt.0
    )
    .fetch_one(db)
    .await
}

pub async fn repository_of(db: impl PgExecutor<'_>, run: RunId) -> Result<Option<RepositoryId>> {
    sqlx::query_scalar!("select repository_id from runs where id = $1", run.0)
        .fetch_optional(db)
        .await
}

/// The key that replicas share. The first to ask sets it.
pub async fn signing_key(db: impl PgExecutor<'_>, candidate: &str) -> Result<String> {
    sqlx::query_scalar!(
        "insert into signing_key (secret) values ($1)
         on conflict (singleton) do update set singleton = true
         returning secret",
        candidate
    )
    .fetch_one(db)
    .await
}
