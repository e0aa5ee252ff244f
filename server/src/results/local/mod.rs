//! Artifacts and caches for `crosscheck run`, in a folder.
//!
//! ```text
//! artifacts/<run>/<name>.zip   those of the last command that made any
//! entries/<id>.json            the catalogue
//! results/<id>/                the blobs
//! ```

mod ledger;

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use crosscheck_protocol::{Job, Runtime};
use futures::TryStreamExt;
use object_store::local::LocalFileSystem;
use tokio::fs;
use tokio::net::TcpListener;
use tokio_util::io::StreamReader;
use tokio_util::task::AbortOnDropHandle;

use self::ledger::Ledger;
use super::artifacts::file_name;
use super::blobs::Blobs;
use super::depot::Depot;
use super::signer::Signer;
use super::{Settings, wire};
use crate::http::new_token;
use crate::ids::RunId;
use crate::store::entries::Entry;

/// It serves until it is closed or dropped.
pub struct Local {
    url: String,
    folder: PathBuf,
    depot: Arc<Depot>,
    ledger: Arc<Ledger>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

/// Serves one repository on a loopback port. Several commands may share the folder at once.
pub async fn serve(folder: &Path) -> Result<Local> {
    let unusable = || format!("cannot keep artifacts and caches in {}", folder.display());
    let ledger = Arc::new(Ledger::open(folder.join("entries")).with_context(unusable)?);
    let blobs = LocalFileSystem::new_with_prefix(folder).with_context(unusable)?;
    let depot = Arc::new(Depot {
        catalogue: ledger.clone(),
        blobs: Blobs::new(Arc::new(blobs.with_automatic_cleanup(true))),
        signer: Signer::new(&new_token("ccsign")),
        settings: Settings::DEFAULT,
    });
    depot.sweep().await.with_context(unusable)?;

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let url = format!("http://{}", listener.local_addr()?);
    let server = axum::serve(listener, wire::routes::<()>(depot.clone(), &url));
    Ok(Local {
        url,
        folder: folder.to_owned(),
        depot,
        ledger,
        _server: AbortOnDropHandle::new(tokio::spawn(server.into_future())),
    })
}

impl Local {
    /// What `Host::results_url` answers.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Lets a job in, and adds `retention_days` to its `github` context. That context decides
    /// which caches it reaches, so `github.event` must be there already. `run` is `github.run_id`.
    pub fn admit(&self, run: RunId, job: &mut Job) -> Result<Runtime> {
        self.depot.admit(self.ledger.start_attempt(run), job)
    }

    /// Writes the artifacts out as files, and returns those. Call it once all jobs have ended.
    pub async fn close(self) -> Result<Vec<PathBuf>> {
        let folder = self.folder.join("artifacts");
        let path = |it: &Entry| folder.join(&it.key.scope).join(file_name(it));
        let artifacts = self.ledger.artifacts().into_iter();
        let artifacts: BTreeMap<_, _> = artifacts.map(|it| (path(&it), it)).collect();
        if !artifacts.is_empty() && folder.exists() {
            let removed = fs::remove_dir_all(&folder).await;
            removed.with_context(|| format!("cannot empty {}", folder.display()))?;
        }
        for (path, artifact) in &artifacts {
            let written = self.write_out(artifact, path).await;
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.ledger.discard_all_but_caches();
        self.depot.sweep().await?;
        Ok(artifacts.into_keys().collect())
    }

    async fn write_out(&self, artifact: &Entry, path: &Path) -> Result<()> {
        let parts = self.depot.content(artifact.id).await?;
        let bytes = self.depot.blobs.read(artifact.id, &parts, 0..u64::MAX);
        let mut bytes = std::pin::pin!(StreamReader::new(bytes.map_err(std::io::Error::from)));
        fs::create_dir_all(path.parent().unwrap_or(path)).await?;
        tokio::io::copy_buf(&mut bytes, &mut fs::File::create(path).await?).await?;
        Ok(())
    }
}
