//! What a job takes from beyond its slot, on a machine with no server.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use crosscheck_executor::{ActionFiles, GitSource, Host};
use crosscheck_protocol::Secret;
use parking_lot::Mutex;

use super::own::Own;
use crate::local::Supplies;
use crate::local::console::Console;
use crate::remote::Direct;

#[derive(Clone)]
pub struct LocalHost {
    pub own: Arc<Own>,
    /// Of other repositories.
    pub mirrors: PathBuf,
    pub results_url: Option<String>,
    pub supplies: Arc<Supplies>,
    pub console: Console,
    /// What has been said of Node.js already.
    pub caveats: Arc<Mutex<HashSet<String>>>,
}

impl LocalHost {
    async fn direct(&self) -> Result<&Direct, String> {
        (self.supplies.direct().await).map_err(|error| format!("{error:#}"))
    }
}

#[async_trait]
impl Host for LocalHost {
    async fn action(&self, repository: &str, version: &str) -> Result<ActionFiles, String> {
        if self.own.is_at(repository, version) {
            return self.own.files().await.map_err(|error| format!("{error:#}"));
        }
        self.direct().await?.action(repository, version).await
    }

    async fn node(&self, major: u32) -> Result<PathBuf, String> {
        let choice = self.direct().await?.node(major).await?;
        if let Some(caveat) = &choice.caveat
            && self.caveats.lock().insert(caveat.clone())
        {
            self.console.say("warning", caveat);
        }
        Ok(choice.program)
    }

    async fn renewed_token(&self) -> Result<Option<Secret>, String> {
        Ok(None)
    }

    fn results_url(&self) -> Option<String> {
        self.results_url.clone()
    }

    fn git_source(&self, repository: &str) -> GitSource {
        if self.own.is(repository) {
            GitSource::Local(self.own.folder.clone())
        } else {
            GitSource::Mirrored(self.mirrors.clone())
        }
    }
}
