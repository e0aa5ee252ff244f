//! The record of entries. It holds no rules, and each call takes effect whole or not at all.

use anyhow::Result;
use async_trait::async_trait;
use crosscheck_protocol::AttemptId;
use sqlx::PgPool;

use crate::ids::{RepositoryId, RunId};
use crate::resource::Time;
use crate::store::entries::{
    self, Blocks, Content, Entry, EntryId, Key, Kind, Part, Reservation, Shelf, State,
};

/// Nothing but [`Self::garbage`] returns a discarded entry.
#[async_trait]
pub trait Catalogue: Send + Sync {
    async fn is_running(&self, attempt: AttemptId) -> Result<bool>;
    async fn repository_of(&self, run: RunId) -> Result<Option<RepositoryId>>;

    async fn find(&self, id: EntryId) -> Result<Option<Entry>>;
    async fn at(&self, key: &Key) -> Result<Option<Entry>>;
    /// The available entry of this name, or else the newest whose name starts so.
    async fn best_match(&self, prefix: &Key) -> Result<Option<Entry>>;
    /// Those that are available, newest first.
    async fn in_scope(&self, shelf: Shelf, scope: &str) -> Result<Vec<Entry>>;
    /// The ready entry that has gone unused for longest.
    async fn least_used(&self, shelf: Shelf) -> Result<Option<Entry>>;
    async fn bytes(&self, shelf: Shelf, state: State) -> Result<i64>;
    async fn count(&self, owner: AttemptId, kind: Kind) -> Result<i64>;
    async fn blocks(&self, id: EntryId) -> Result<Blocks>;

    async fn insert_if_free(&self, new: &Reservation) -> Result<Option<EntryId>>;
    /// Adds a write to an upload's size, and returns how many it has had.
    async fn charge(&self, id: EntryId, bytes: i64) -> Result<Option<i32>>;
    /// False unless the entry is uploading.
    async fn put_block(&self, id: EntryId, name: &str, parts: &[Part]) -> Result<bool>;
    /// False unless the entry was uploading.
    async fn finish(&self, id: EntryId, content: &Content) -> Result<bool>;
    /// Notes a use.
    async fn touch(&self, id: EntryId, expires_at: Time) -> Result<()>;
    async fn discard(&self, id: EntryId) -> Result<()>;

    /// Discards what has expired or was abandoned, and returns all that is discarded.
    async fn garbage(&self) -> Result<Vec<EntryId>>;
    async fn forget(&self, id: EntryId) -> Result<()>;
}

#[async_trait]
impl Catalogue for PgPool {
    async fn is_running(&self, attempt: AttemptId) -> Result<bool> {
        Ok(entries::is_running(self, attempt).await?)
    }

    async fn repository_of(&self, run: RunId) -> Result<Option<RepositoryId>> {
        Ok(entries::repository_of(self, run).await?)
    }

    async fn find(&self, id: EntryId) -> Result<Option<Entry>> {
        Ok(entries::find(self, id).await?)
    }

    async fn at(&self, key: &Key) -> Result<Option<Entry>> {
        Ok(entries::at(self, key).await?)
    }

    async fn best_match(&self, prefix: &Key) -> Result<Option<Entry>> {
        Ok(entries::best_match(self, prefix).await?)
    }

    async fn in_scope(&self, shelf: Shelf, scope: &str) -> Result<Vec<Entry>> {
        Ok(entries::in_scope(self, shelf, scope).await?)
    }

    async fn least_used(&self, shelf: Shelf) -> Result<Option<Entry>> {
        Ok(entries::least_used(self, shelf).await?)
    }

    async fn bytes(&self, shelf: Shelf, state: State) -> Result<i64> {
        Ok(entries::bytes(self, shelf, state).await?)
    }

    async fn count(&self, owner: AttemptId, kind: Kind) -> Result<i64> {
        Ok(entries::count(self, owner, kind).await?)
    }

    async fn blocks(&self, id: EntryId) -> Result<Blocks> {
        Ok(entries::blocks(self, id).await?)
    }

    async fn insert_if_free(&self, new: &Reservation) -> Result<Option<EntryId>> {
        Ok(entries::insert_if_free(self, new).await?)
    }

    async fn charge(&self, id: EntryId, bytes: i64) -> Result<Option<i32>> {
        Ok(entries::charge(self, id, bytes).await?)
    }

    async fn put_block(&self, id: EntryId, name: &str, parts: &[Part]) -> Result<bool> {
        Ok(entries::put_block(self, id, name, parts).await?)
    }

    async fn finish(&self, id: EntryId, content: &Content) -> Result<bool> {
        let mut tx = self.begin().await?;
        let finished = entries::finish(&mut tx, id, content).await?;
        tx.commit().await?;
        Ok(finished)
    }

    async fn touch(&self, id: EntryId, expires_at: Time) -> Result<()> {
        Ok(entries::touch(self, id, expires_at).await?)
    }

    async fn discard(&self, id: EntryId) -> Result<()> {
        Ok(entries::discard(self, id).await?)
    }

    async fn garbage(&self) -> Result<Vec<EntryId>> {
        entries::discard_stale(self).await?;
        Ok(entries::discarded(self).await?)
    }

    async fn forget(&self, id: EntryId) -> Result<()> {
        Ok(entries::delete(self, id).await?)
    }
}
