//! The newest commit that has been processed for each ref and pull request.

use sqlx::PgExecutor;

use crate::ids::{RefName, RepositoryId, Sha};
use crate::store::Result;

#[derive(Clone, Debug)]
pub struct Head {
    pub sha: Sha,
    /// Where the ref was before, if its event said so.
    pub previous: Option<Sha>,
}

pub async fn find(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    git_ref: &RefName,
) -> Result<Option<Head>> {
    sqlx::query_as!(
        Head,
        r#"select sha as "sha: Sha", previous_sha as "previous: Sha" from heads
           where repository_id = $1 and git_ref = $2"#,
        repository.0,
        git_ref.as_str(),
    )
    .fetch_optional(db)
    .await
}

pub async fn put(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    git_ref: &RefName,
    head: &Head,
) -> Result<()> {
    sqlx::query!(
        "insert into heads (repository_id, git_ref, sha, previous_sha) values ($1, $2, $3, $4)
         on conflict (repository_id, git_ref) do update set sha = $3, previous_sha = $4
         where heads.sha <> $3 or $4 is not null",
        repository.0,
        git_ref.as_str(),
        head.sha.as_str(),
        head.previous.as_ref().map(Sha::as_str),
    )
    .execute(db)
    .await?;
    Ok(())
}
