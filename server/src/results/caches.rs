//! The rules for caches. `grant` decides which refs a job reads and writes.

use chrono::{TimeDelta, Utc};

use super::depot::Depot;
use super::grant::Grant;
use super::refusal::{Refusal, Result, check_text};
use crate::resource::Time;
use crate::store::entries::{Entry, EntryId, Key, Kind, Reservation, Shelf, State};

/// GitHub's limits.
const MAX_KEY: usize = 512;
const MAX_KEYS: usize = 10;
/// The stock action's is a SHA-256.
const MAX_VERSION: usize = 256;

impl Depot {
    pub async fn create_cache(&self, grant: &Grant, name: &str, version: &str) -> Result<EntryId> {
        let reservation = Reservation {
            key: own_key(grant, name, version)?,
            owner: grant.origin.attempt,
            zipped: false,
            expires_at: self.cache_expiry(),
        };
        self.reserve(&reservation).await?.ok_or_else(|| {
            let reason = format!("the cache `{name}` exists, or another job is saving it");
            Refusal::Taken(reason)
        })
    }

    pub async fn reserved_cache(&self, grant: &Grant, name: &str, version: &str) -> Result<Entry> {
        let key = own_key(grant, name, version)?;
        self.reserved(&key, grant.origin.attempt).await
    }

    pub async fn finish_cache(&self, cache: &Entry, size: i64) -> Result<()> {
        self.finish(cache, size, None).await?;
        Ok(self.evict(cache.key.shelf).await?)
    }

    /// Tries every key in one ref before it tries the next ref, as GitHub does.
    pub async fn restore_cache(
        &self,
        grant: &Grant,
        names: &[String],
        version: &str,
    ) -> Result<Option<Entry>> {
        if names.len() > MAX_KEYS {
            let reason = format!("a search can have at most {MAX_KEYS} keys");
            return Err(Refusal::Invalid(reason));
        }
        for scope in &grant.caches.reads {
            for name in names.iter().filter(|name| !name.is_empty()) {
                let prefix = key(grant, scope, name, version)?;
                if let Some(cache) = self.catalogue.best_match(&prefix).await? {
                    self.catalogue.touch(cache.id, self.cache_expiry()).await?;
                    return Ok(Some(cache));
                }
            }
        }
        Ok(None)
    }

    async fn evict(&self, shelf: Shelf) -> anyhow::Result<()> {
        let held = self.catalogue.bytes(shelf, State::Ready).await?;
        let mut excess = held - self.settings.cache_quota.0;
        while excess > 0
            && let Some(cache) = self.catalogue.least_used(shelf).await?
        {
            self.catalogue.discard(cache.id).await?;
            excess -= cache.size;
        }
        Ok(())
    }

    fn cache_expiry(&self) -> Time {
        Utc::now() + TimeDelta::days(self.settings.cache_retention.into())
    }
}

fn own_key(grant: &Grant, name: &str, version: &str) -> Result<Key> {
    // The stock action knows a refusal by its first three words.
    let reason = "cache write denied: runs of this event can only restore caches";
    let scope = grant.caches.writes.as_ref();
    let scope = scope.ok_or_else(|| Refusal::Denied(reason.to_owned()))?;
    key(grant, scope, name, version)
}

fn key(grant: &Grant, scope: &str, name: &str, version: &str) -> Result<Key> {
    check_text("a cache's key", name, MAX_KEY)?;
    check_text("a cache's version", version, MAX_VERSION)?;
    Ok(Key {
        shelf: grant.shelf(Kind::Cache),
        scope: scope.to_owned(),
        version: version.to_owned(),
        name: name.to_owned(),
    })
}
