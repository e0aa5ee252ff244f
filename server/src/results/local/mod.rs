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

#[cfg(test)]
mod tests {
    use crosscheck_workflow::{Body, Workflow};
    use serde_json::{Value, json};

    use super::*;

    /// One job's view of the service.
    struct Client<'a>(&'a Local, Runtime);

    impl<'a> Client<'a> {
        fn new(local: &'a Local) -> Self {
            let workflow = "on: push\njobs: {a: {runs-on: any, steps: [run: x]}}";
            let workflow = Workflow::parse("ci.yml", workflow.as_bytes()).unwrap();
            let Body::Steps(job) = &workflow.jobs[0].body else {
                panic!("the job has no steps");
            };
            let job = json!({
                "name": "a", "labels": [], "timeout_seconds": 60, "procedure": job.procedure,
                "contexts": {"github": {"event_name": "push", "ref": "refs/heads/main"}},
            });
            let mut job = serde_json::from_value(job).unwrap();
            Self(local, local.admit(RunId(1), &mut job).unwrap())
        }

        async fn call(&self, method: &str, body: &Value) -> Value {
            let route = format!("twirp/github.actions.results.api.v1.{method}");
            let request = http().post(format!("{}/{route}", self.0.url()));
            let request = request.bearer_auth(self.1.token.expose()).json(body);
            request.send().await.unwrap().json().await.unwrap()
        }

        async fn upload(&self, create: &str, finalize: &str, body: Value) {
            let created = self.call(create, &body).await;
            let put = http().put(created["signed_upload_url"].as_str().unwrap());
            assert_eq!(put.body("data").send().await.unwrap().status(), 201);
            assert_eq!(self.call(finalize, &body).await["ok"], true);
        }
    }

    fn http() -> reqwest::Client {
        reqwest::Client::builder().no_proxy().build().unwrap()
    }

    #[tokio::test]
    async fn caches_outlive_a_command_and_artifacts_become_files() {
        let folder = tempfile::tempdir().unwrap();
        let first = serve(folder.path()).await.unwrap();
        let job = Client::new(&first);
        let cache = json!({"key": "deps-1", "version": "1", "size_bytes": 4});
        job.upload(
            "CacheService/CreateCacheEntry",
            "CacheService/FinalizeCacheEntryUpload",
            cache,
        )
        .await;
        let artifact = json!({"name": "logs", "size": 4});
        job.upload(
            "ArtifactService/CreateArtifact",
            "ArtifactService/FinalizeArtifact",
            artifact,
        )
        .await;

        let second = serve(folder.path()).await.unwrap();
        let file = folder.path().join("artifacts/1/logs.zip");
        assert_eq!(first.close().await.unwrap(), [file.as_path()]);
        let stored = std::fs::read_dir(folder.path().join("results")).unwrap();
        assert_eq!(stored.count(), 1);

        let (job, search) = (Client::new(&second), json!({"key": "deps", "version": "1"}));
        let listed = job.call("ArtifactService/ListArtifacts", &json!({})).await;
        assert_eq!(listed, json!({"artifacts": []}));
        let found = job
            .call("CacheService/GetCacheEntryDownloadURL", &search)
            .await;
        let restored = http().get(found["signed_download_url"].as_str().unwrap());
        assert_eq!(restored.send().await.unwrap().text().await.unwrap(), "data");
        second.close().await.unwrap();
        assert_eq!(std::fs::read(file).unwrap(), b"data");
    }
}
