//! The `workflow_run` events that Crosscheck's own runs cause.

use crosscheck_engine::Progress;
use sqlx::PgConnection;

use super::Result;
use crate::ids::RunId;

/// Call it once the run is saved, before the commit. Says whether it stored a delivery.
pub async fn announce(
    _tx: &mut PgConnection,
    _run: RunId,
    _before: &Progress,
    _now: &Progress,
) -> Result<bool> {
    Ok(false)
}
