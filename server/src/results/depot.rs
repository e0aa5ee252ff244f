//! An entry's life, which is the same for artifacts and caches.

use std::sync::Arc;

use crosscheck_protocol::AttemptId;
use tokio::io::AsyncRead;

use super::blobs::Blobs;
use super::catalogue::Catalogue;
use super::refusal::{Refusal, Result};
use super::settings::{Settings, Size};
use super::signer::Signer;
use crate::store::entries::{Content, Entry, EntryId, Key, Kind, Part, Reservation, State, WHOLE};

/// Twice the largest that the stock actions send.
pub const MAX_BLOCK: Size = Size(256 << 20);
/// Azure's limit.
const MAX_WRITES: i32 = 50_000;
/// GitHub's limit.
const MAX_ARTIFACTS_OF_JOB: i64 = 500;
/// Compiler caches save one for each object file.
const MAX_CACHES_OF_JOB: i64 = 100_000;

pub struct Depot {
    pub catalogue: Arc<dyn Catalogue>,
    pub blobs: Blobs,
    pub signer: Signer,
    pub settings: Settings,
}

impl Depot {
    /// Starts an upload, unless the key is taken. Its owner may ask again, as after a lost reply.
    pub async fn reserve(&self, new: &Reservation) -> Result<Option<EntryId>> {
        if let Some(holder) = self.catalogue.at(&new.key).await? {
            let is_uploading = holder.state == State::Uploading;
            if is_uploading && holder.owner == new.owner {
                return Ok(Some(holder.id));
            }
            // In this order: an upload may finish, and its job end, between two looks.
            let is_held = is_uploading && self.catalogue.is_running(holder.owner).await?;
            let latest = self.catalogue.find(holder.id).await?;
            if is_held || latest.is_some_and(|it| it.is_available()) {
                return Ok(None);
            }
            self.catalogue.discard(holder.id).await?;
        }
        self.check_count(new.owner, new.key.shelf.kind).await?;
        Ok(self.catalogue.insert_if_free(new).await?)
    }

    /// An upload whose job still runs.
    pub async fn upload(&self, id: EntryId) -> Result<Entry> {
        match self.catalogue.find(id).await? {
            Some(entry)
                if entry.state == State::Uploading
                    && self.catalogue.is_running(entry.owner).await? =>
            {
                Ok(entry)
            }
            _ => Err(closed()),
        }
    }

    /// What `owner` has reserved under this key, finished or not.
    pub async fn reserved(&self, key: &Key, owner: AttemptId) -> Result<Entry> {
        let entry = self.catalogue.at(key).await?;
        let (kind, name) = (key.shelf.kind, &key.name);
        (entry.filter(|entry| entry.owner == owner))
            .ok_or_else(|| Refusal::NotFound(format!("upload of the {kind} `{name}` by this job")))
    }

    /// Stores a block. It counts against the quota before any of it is written.
    pub async fn write_block(
        &self,
        upload: &Entry,
        name: &str,
        body: impl AsyncRead + Unpin,
        length: u64,
    ) -> Result<()> {
        let bytes = i64::try_from(length).ok().filter(|n| *n <= MAX_BLOCK.0);
        let too_long = || Refusal::OverLimit(format!("a block can hold at most {MAX_BLOCK}"));
        let charged = self
            .catalogue
            .charge(upload.id, bytes.ok_or_else(too_long)?);
        if let Some(reason) = self
            .excess(upload, charged.await?.ok_or_else(closed)?)
            .await?
        {
            self.catalogue.discard(upload.id).await?;
            return Err(Refusal::OverLimit(reason));
        }
        let written = match self.blobs.write(upload.id, body, length).await {
            Ok(parts) => self.put_block(upload, name, &parts).await,
            Err(refusal) => Err(refusal),
        };
        if written.is_err() {
            self.tidy(upload.id).await;
        }
        written
    }

    /// Makes these blocks, in this order, the upload's content.
    pub async fn assemble(&self, upload: &Entry, names: &[String]) -> Result<()> {
        let mut blocks = self.catalogue.blocks(upload.id).await?;
        let mut parts = Vec::new();
        for name in names {
            let unknown = || format!("block `{name}` was not uploaded, or is listed twice");
            parts.extend(
                blocks
                    .remove(name)
                    .ok_or_else(|| Refusal::Invalid(unknown()))?,
            );
        }
        self.put_block(upload, WHOLE, &parts).await
    }

    /// Makes an upload available, if all of it has arrived. A repeat changes nothing.
    pub async fn finish(&self, entry: &Entry, size: i64, digest: Option<String>) -> Result<()> {
        if entry.state == State::Ready && (entry.size, &entry.digest) == (size, &digest) {
            return Ok(());
        }
        let parts = self.content(entry.id).await?;
        let arrived: u64 = parts.iter().map(|part| part.size).sum();
        if u64::try_from(size) != Ok(arrived) {
            let reason = format!("the upload holds {arrived} bytes, not {size}");
            return Err(Refusal::Invalid(reason));
        }
        let content = Content {
            parts,
            size,
            digest,
        };
        if !self.catalogue.finish(entry.id, &content).await? {
            return Err(closed());
        }
        if entry.size > size {
            self.tidy(entry.id).await;
        }
        Ok(())
    }

    pub async fn content(&self, id: EntryId) -> anyhow::Result<Vec<Part>> {
        let mut blocks = self.catalogue.blocks(id).await?;
        Ok(blocks.remove(WHOLE).unwrap_or_default())
    }

    /// Removes what is discarded: the blobs first, so that a crash leaks none.
    pub async fn sweep(&self) -> anyhow::Result<()> {
        let mut outcome = Ok(());
        for id in self.catalogue.garbage().await? {
            match self.blobs.prune(id, &[]).await {
                Ok(()) => self.catalogue.forget(id).await?,
                Err(error) => outcome = Err(error),
            }
        }
        outcome
    }

    async fn put_block(&self, upload: &Entry, name: &str, parts: &[Part]) -> Result<()> {
        let is_open = self.catalogue.put_block(upload.id, name, parts).await?;
        is_open.then_some(()).ok_or_else(closed)
    }

    /// Removes the blobs of repeated and late writes, once an entry's content is settled.
    async fn tidy(&self, id: EntryId) {
        let tidied = async {
            match self.catalogue.find(id).await?.map(|entry| entry.state) {
                Some(State::Uploading) => Ok(()),
                _ => self.blobs.prune(id, &self.content(id).await?).await,
            }
        };
        if let Err(error) = tidied.await {
            tracing::warn!("{error:#}");
        }
    }

    async fn check_count(&self, owner: AttemptId, kind: Kind) -> Result<()> {
        let most = match kind {
            Kind::Artifact => MAX_ARTIFACTS_OF_JOB,
            Kind::Cache => MAX_CACHES_OF_JOB,
        };
        if self.catalogue.count(owner, kind).await? >= most {
            let reason = format!("a job can upload at most {most} {kind}s");
            return Err(Refusal::OverLimit(reason));
        }
        Ok(())
    }

    /// The limit that an upload has passed, if any.
    async fn excess(&self, upload: &Entry, writes: i32) -> anyhow::Result<Option<String>> {
        if writes > MAX_WRITES {
            let reason = format!("an upload can have at most {MAX_WRITES} blocks");
            return Ok(Some(reason));
        }
        let shelf = upload.key.shelf;
        let quota = self.settings.quota(shelf.kind);
        let uploading = self.catalogue.bytes(shelf, State::Uploading).await?;
        Ok(match shelf.kind {
            // Ready caches make room once it has finished.
            Kind::Cache => (uploading > quota.0).then(|| {
                format!("the caches being saved are larger than this repository's quota of {quota} (CROSSCHECK_CACHE_QUOTA)")
            }),
            Kind::Artifact => {
                let ready = self.catalogue.bytes(shelf, State::Ready).await?;
                (uploading + ready > quota.0).then(|| {
                    format!("this repository's artifacts would pass their quota of {quota}: delete some, shorten retention-days, or raise CROSSCHECK_ARTIFACT_QUOTA")
                })
            }
        })
    }
}

fn closed() -> Refusal {
    Refusal::Denied(
        "this upload is closed: it has finished or passed a quota, or its job has ended".to_owned(),
    )
}
