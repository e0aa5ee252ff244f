//! The same things for `crosscheck run`, which has no server: straight from their hosts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crosscheck_executor::ActionFiles;
use crosscheck_executor::toolbox::{NodeChoice, Supplier, Toolbox};
use crosscheck_protocol::supply::{ActionQuery, NodeQuery};
use crosscheck_workflow::Workflow;
use parking_lot::Mutex;
use secrecy::SecretString;

use super::reader::{Access, Reader};
use super::{Error, Remotes, Resolution, Settings, workflows};

pub struct Direct {
    remotes: Remotes,
    toolbox: Toolbox,
    github_url: String,
    token: Option<SecretString>,
    /// By repository and version, so that a run asks GitHub once for all of its jobs.
    actions: Mutex<HashMap<(String, String), ActionFiles>>,
}

impl Direct {
    /// Several processes can share `cache`. `token` opens private repositories.
    pub fn new(
        settings: &Settings,
        cache: &Path,
        github_url: &str,
        token: Option<SecretString>,
    ) -> anyhow::Result<Self> {
        let cache = std::path::absolute(cache)?;
        Ok(Self {
            remotes: Remotes::new(settings, cache.join("remote"))?,
            toolbox: Toolbox::new(&cache, Vec::new()),
            github_url: github_url.trim_end_matches('/').to_owned(),
            token,
            actions: Mutex::default(),
        })
    }

    /// Resolves the calls of a workflow, whose repository's files `read` gives by path.
    pub async fn resolve<'a>(
        &self,
        root: Workflow,
        read: impl Fn(&str) -> Option<&'a [u8]>,
    ) -> Result<Resolution, Error> {
        workflows::resolve(&self.reader(), root, read).await
    }

    pub async fn action(&self, repository: &str, version: &str) -> Result<ActionFiles, String> {
        let key = (repository.to_owned(), version.to_owned());
        if let Some(known) = self.actions.lock().get(&key) {
            return Ok(known.clone());
        }
        let files = self.toolbox.action(self, repository, version).await?;
        Ok(self.actions.lock().entry(key).or_insert(files).clone())
    }

    pub async fn node(&self, major: u32) -> Result<NodeChoice, String> {
        self.toolbox.node(self, major).await
    }

    fn reader(&self) -> Reader<'_> {
        Reader {
            cache: &self.remotes.files,
            github_url: &self.github_url,
            access: Access::User(self.token.as_ref()),
        }
    }
}

#[async_trait::async_trait]
impl Supplier for Direct {
    async fn action_commit(&self, action: &ActionQuery) -> Result<String, String> {
        let found = self.reader().action(action).await;
        Ok(found.map_err(|cause| cause.to_string())?.0.to_string())
    }

    async fn action_archive(&self, action: &ActionQuery, to: &Path) -> Result<(), String> {
        let found = self.reader().action(action).await;
        copy(found.map_err(|cause| cause.to_string())?.1, to).await
    }

    async fn node_archive(&self, node: &NodeQuery, to: &Path) -> Result<(), String> {
        let found = self.remotes.node.archive(*node).await;
        copy(found.map_err(|cause| cause.to_string())?, to).await
    }
}

async fn copy(archive: PathBuf, to: &Path) -> Result<(), String> {
    let copied = tokio::fs::copy(&archive, to).await.map(drop);
    copied.map_err(|error| format!("cannot copy {}: {error}", archive.display()))
}
