//! Artifacts and caches, served from the first job that could ask for them.

use std::path::{Path, PathBuf};

use anyhow::Context;
use crosscheck_protocol::{Job, Runtime};
use crosscheck_workflow::{Action, Step};
use sha2::{Digest, Sha256};

use crate::ids::RunId;
use crate::results::local::{Local, serve};

const ADVICE: &str = "Set CROSSCHECK_CACHE_DIR to a folder that you can write to";

pub struct Results {
    folder: PathBuf,
    server: Option<Local>,
}

impl Results {
    /// Each working tree has its own, since two that have no remote can share a name.
    pub fn new(cache: &Path, working_tree: &Path) -> Self {
        let digest = hex::encode(Sha256::digest(working_tree.as_os_str().as_encoded_bytes()));
        let name = working_tree.file_name().unwrap_or_default().display();
        Self {
            folder: cache.join(format!("results/{name}-{digest:.12}")),
            server: None,
        }
    }

    pub async fn admit(&mut self, job: &mut Job) -> anyhow::Result<Option<Runtime>> {
        let may_ask = |step: &Step| matches!(&step.action, Action::Uses { action, .. } if !action.is_checkout());
        if !job.procedure.steps.iter().any(may_ask) {
            return Ok(None);
        }
        let server = match &mut self.server {
            Some(server) => server,
            none => none.insert(serve(&self.folder).await.context(ADVICE)?),
        };
        let run = job.contexts.get("github").and_then(|it| it.get("run_id"));
        let run: RunId = run.context("the job has no run")?.to_string().parse()?;
        server.admit(run, job).map(Some)
    }

    pub fn url(&self) -> Option<String> {
        Some(self.server.as_ref()?.url().to_owned())
    }

    /// Returns the artifacts, as files.
    pub async fn close(self) -> anyhow::Result<Vec<PathBuf>> {
        match self.server {
            Some(server) => server.close().await,
            None => Ok(Vec::new()),
        }
    }
}
