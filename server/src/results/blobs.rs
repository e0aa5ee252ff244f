//! Entries' bytes.
//!
//! An entry is a list of small blobs, which are never joined. So no step of an upload copies
//! anything, any replica can take any block, and a late write cannot change what others read.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Context;
use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::io::{AsyncRead, AsyncReadExt};
use uuid::Uuid;

use super::refusal::{Refusal, Result};
use crate::store::entries::{EntryId, Part};

/// The most of one request's body that is in memory.
const MAX_PART: u64 = 4 << 20;

pub struct Blobs(Arc<dyn ObjectStore>);

impl Blobs {
    pub fn new(store: Arc<dyn ObjectStore>) -> Self {
        Self(store)
    }

    /// Stores the next `length` bytes of `body`.
    pub async fn write(
        &self,
        entry: EntryId,
        mut body: impl AsyncRead + Unpin,
        length: u64,
    ) -> Result<Vec<Part>> {
        let (mut parts, mut left) = (Vec::new(), length);
        while left > 0 {
            let (id, size) = (Uuid::new_v4(), left.min(MAX_PART));
            let mut data = vec![0; size as usize];
            let read = body.read_exact(&mut data).await;
            read.map_err(|error| Refusal::Invalid(format!("cannot read the block: {error}")))?;
            let stored = self.0.put(&location(entry, id), data.into()).await;
            stored.with_context(|| format!("cannot store a part of entry {entry}"))?;
            parts.push(Part { id, size });
            left -= size;
        }
        Ok(parts)
    }

    /// Streams these bytes of an entry, a part at a time.
    pub fn read(
        &self,
        entry: EntryId,
        parts: &[Part],
        range: Range<u64>,
    ) -> impl Stream<Item = object_store::Result<Bytes>> + use<> {
        let store = self.0.clone();
        stream::iter(slices(parts, range)).then(move |(part, within)| {
            let store = store.clone();
            async move { store.get_range(&location(entry, part), within).await }
        })
    }

    /// Removes an entry's blobs but for `kept`, also those that a crash left unrecorded.
    pub async fn prune(&self, entry: EntryId, kept: &[Part]) -> anyhow::Result<()> {
        let kept: HashSet<Path> = kept.iter().map(|part| location(entry, part.id)).collect();
        let all = self.0.list(Some(&folder(entry))).map_ok(|it| it.location);
        let unwanted = all.try_filter(move |location| future::ready(!kept.contains(location)));
        let mut removals = self.0.delete_stream(unwanted.boxed());
        while let Some(removal) = removals.next().await {
            match removal {
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(error).context(format!("cannot prune entry {entry}")),
            }
        }
        Ok(())
    }
}

/// The parts that hold `range`, each with the bytes of it that are wanted.
fn slices(parts: &[Part], range: Range<u64>) -> Vec<(Uuid, Range<u64>)> {
    let mut start = 0;
    let slice = |part: &Part| {
        let within = |offset: u64| offset.saturating_sub(start).min(part.size);
        let wanted = within(range.start)..within(range.end);
        start += part.size;
        (!wanted.is_empty()).then_some((part.id, wanted))
    };
    parts.iter().filter_map(slice).collect()
}

fn folder(entry: EntryId) -> Path {
    format!("results/{entry}").into()
}

fn location(entry: EntryId, part: Uuid) -> Path {
    format!("{}/{}", folder(entry), part.simple()).into()
}
