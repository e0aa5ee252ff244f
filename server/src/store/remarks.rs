//! The annotations and step summaries of attempts.

use crosscheck_protocol::AttemptId;
use sqlx::PgExecutor;

use super::{Result, json};
use crate::resource::Remarks;

pub async fn insert(db: impl PgExecutor<'_>, attempt: AttemptId, remarks: &Remarks) -> Result<()> {
    sqlx::query!(
        "insert into remarks (attempt_id, annotations, summaries)
         values ($1, $2::text::json, $3::text::json)",
        attempt.0,
        json(&remarks.annotations)?,
        json(&remarks.summaries)?,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn of_attempt(db: impl PgExecutor<'_>, attempt: AttemptId) -> Result<Remarks> {
    let found = sqlx::query!(
        "select annotations, summaries from remarks where attempt_id = $1",
        attempt.0
    )
    .map(|row| Remarks {
        annotations: row.annotations.0,
        summaries: row.summaries.0,
    });
    Ok(found.fetch_optional(db).await?.unwrap_or_default())
}
