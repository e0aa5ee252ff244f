//! What each delivery meant for each workflow.

use sqlx::PgExecutor;

use super::{Result, text};
use crate::ids::{DeliveryId, RepositoryId, Sha};
use crate::resource::Decision;

pub async fn insert(
    db: impl PgExecutor<'_>,
    delivery: DeliveryId,
    (repository, head): (RepositoryId, &Sha),
    decision: &Decision,
) -> Result<()> {
    sqlx::query!(
        "insert into decisions
             (delivery_id, repository_id, head_sha, workflow_path, kind, detail, run_id, event)
         values ($1, $2, $3, $4, $5, $6, $7, $8)",
        delivery.0,
        repository.0,
        head.as_str(),
        decision.workflow_path,
        decision.kind as _,
        decision.detail.as_deref().map(text),
        decision.run_id.map(|id| id.0),
        decision.event,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn of_delivery(db: impl PgExecutor<'_>, delivery: DeliveryId) -> Result<Vec<Decision>> {
    sqlx::query_as!(
        Decision,
        "select workflow_path, event, kind, detail, run_id from decisions
         where delivery_id = $1
         order by workflow_path, event",
        delivery.0
    )
    .fetch_all(db)
    .await
}
