//! What runs take from other repositories and hosts: called workflows, actions and Node.js.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;

use crate::app::App;

#[derive(clap::Args)]
#[group(id = "remote")]
pub struct Settings {}

pub struct Remotes {}

impl Remotes {
    pub fn new(_settings: &Settings, _folder: PathBuf) -> anyhow::Result<Self> {
        Ok(Self {})
    }
}

/// Those that agents call, under the protocol's prefix.
pub fn routes() -> Router<Arc<App>> {
    Router::new()
}
