//! Artifacts, as the API lists them.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgExecutor;
use utoipa::ToSchema;

use super::entries::EntryId;
use super::{Result, Window};
use crate::ids::{JobId, RepositoryId, RunId};

#[derive(Serialize, ToSchema)]
pub struct Artifact {
    pub id: EntryId,
    /// A re-run may upload a name again. Jobs then get the newest.
    pub name: String,
    pub job_id: JobId,
    pub run_attempt: i32,
    /// In bytes.
    pub size: i64,
    /// `sha256:` and the hash that the uploader stated.
    pub digest: Option<String>,
    /// False for a single file that was uploaded as it is.
    pub zipped: bool,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

pub async fn of_run(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    run: RunId,
    window: Window,
) -> Result<Vec<Artifact>> {
    sqlx::query_as!(
        Artifact,
        r#"select entries.id as "id: EntryId", name, job_id as "job_id: JobId", run_attempt, size,
                  digest, zipped, created_at, expires_at
           from entries join attempts on attempts.id = attempt_id
           where repository_id = $1 and kind = 'artifact' and md5(scope) = md5($2)
             and state = 'ready' and expires_at > now() and entries.id < $3
           order by entries.id desc
           limit $4"#,
        repository.0,
        run.to_string(),
        window.before,
        window.limit,
    )
    .fetch_all(db)
    .await
}
