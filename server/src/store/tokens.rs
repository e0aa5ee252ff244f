//! Job tokens that are to be revoked when their job ends.

use std::time::Duration;

use crosscheck_protocol::AttemptId;
use sqlx::PgExecutor;

use super::Result;

pub async fn insert(
    db: impl PgExecutor<'_>,
    attempt: AttemptId,
    sealed: &[u8],
    lasts: Duration,
) -> Result<()> {
    sqlx::query!(
        "insert into job_tokens (attempt_id, token, expires_at)
         values ($1, $2, now() + make_interval(secs => $3))",
        attempt.0,
        sealed,
        lasts.as_secs_f64(),
    )
    .execute(db)
    .await?;
    Ok(())
}

pub struct Spent {
    pub id: i64,
    pub sealed: Vec<u8>,
    pub has_expired: bool,
}

/// Some of those whose job has ended.
pub async fn spent(db: impl PgExecutor<'_>) -> Result<Vec<Spent>> {
    sqlx::query_as!(
        Spent,
        r#"select id, token as sealed, expires_at < now() as "has_expired!" from job_tokens
           where not exists (select from queue where attempt_id = job_tokens.attempt_id)
           order by id
           limit 100"#
    )
    .fetch_all(db)
    .await
}

pub async fn delete(db: impl PgExecutor<'_>, id: i64) -> Result<()> {
    sqlx::query!("delete from job_tokens where id = $1", id)
        .execute(db)
        .await?;
    Ok(())
}
