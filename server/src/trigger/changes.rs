//! The paths that an event changed, for path filters.

use super::payload::{Event, Push};
use super::pin::Pinned;
use crate::git::{Error, Mirror};
use crate::ids::Sha;

/// `None` when there is nothing to compare with. Filters then pass, so that no test is lost.
pub async fn of(
    mirror: &Mirror,
    event: &Event,
    pinned: &Pinned,
) -> Result<Option<Vec<String>>, Error> {
    let head = &pinned.head.sha;
    let from = match (event, &pinned.base) {
        (Event::Push(push), _) => start_of(mirror, push).await?,
        (_, Some(base)) => mirror.merge_base(base, head).await?,
        (_, None) => None,
    };
    match from {
        Some(from) => mirror.changed_paths(&from, head).await.map(Some),
        None => Ok(None),
    }
}

async fn start_of(mirror: &Mirror, push: &Push) -> Result<Option<Sha>, Error> {
    let Some(before) = push.before.as_ref().filter(|before| !before.is_zero()) else {
        // A new branch is compared with the parent of its oldest new commit.
        let Some(oldest) = push.commits.first() else {
            return Ok(None);
        };
        let oldest = mirror.commit(oldest.id.as_str()).await?;
        return Ok(oldest.and_then(|commit| commit.parents.into_iter().next()));
    };
    // After a forced push, the old tip is no ancestor of the new one, and may be gone for good.
    if mirror.commit(before.as_str()).await?.is_none() {
        match mirror.fetch(&[before.to_string()]).await {
            Err(error) if error.is_missing_object() => return Ok(None),
            fetched => fetched?,
        }
    }
    Ok(Some(before.clone()))
}
