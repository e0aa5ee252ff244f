//! Artifacts and caches, by the protocols that the stock actions speak.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use crosscheck_protocol::{AttemptId, Job, Runtime};
use object_store::ObjectStore;
use sqlx::PgPool;

use crate::app::App;

#[derive(clap::Args)]
#[group(id = "results")]
pub struct Settings {}

pub struct Results {}

impl Results {
    pub async fn new(
        _settings: &Settings,
        _db: PgPool,
        _blobs: Arc<dyn ObjectStore>,
    ) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

pub fn routes(_app: &Arc<App>) -> Router<Arc<App>> {
    Router::new()
}

/// Lets an accepted attempt in, and adds `retention_days` to its `github` context.
pub async fn admit(
    _app: &App,
    _attempt: AttemptId,
    _job: &mut Job,
) -> anyhow::Result<Option<Runtime>> {
    Ok(None)
}

/// The leader's duty: removes what has expired or is over its quota.
pub async fn expire(_app: &App) -> Infallible {
    std::future::pending().await
}
