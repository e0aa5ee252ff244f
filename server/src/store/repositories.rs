//! Repositories, as their latest delivery described them.

use sqlx::PgExecutor;

use super::Result;
use super::leases::Claim;
use crate::ids::{InstallationId, RepositoryId, RepositoryName};

#[derive(Clone, Debug)]
pub struct Repository {
    pub id: RepositoryId,
    pub full_name: RepositoryName,
    pub private: bool,
    pub installation_id: Option<InstallationId>,
}

/// A delivery from a plain webhook names no installation, and leaves the known one in place.
pub async fn remember(db: impl PgExecutor<'_> + Copy, seen: &Repository) -> Result<Repository> {
    sqlx::query!(
        "insert into repositories as r (id, full_name, private, installation_id)
         select $1, $2, $3, $4
         where not exists (
             select from repositories
             where id = $1 and full_name = $2 and private = $3
               and ($4::bigint is null or installation_id = $4))
         on conflict (id) do update
         set full_name = $2, private = $3, installation_id = coalesce($4, r.installation_id)",
        seen.id.0,
        seen.full_name.as_str(),
        seen.private,
        seen.installation_id.map(|id| id.0),
    )
    .execute(db)
    .await?;
    sqlx::query_as!(
        Repository,
        "select id, full_name, private, installation_id from repositories where id = $1",
        seen.id.0
    )
    .fetch_one(db)
    .await
}

/// The repository of an attempt, if the agent holds it.
pub async fn of_claim(db: impl PgExecutor<'_>, claim: Claim) -> Result<Option<Repository>> {
    sqlx::query_as!(
        Repository,
        "select repositories.id, full_name, private, installation_id
         from queue
         join runs on runs.id = run_id
         join repositories on repositories.id = repository_id
         where attempt_id = $1 and agent_id = $2 and token = $3 and accepted",
        claim.attempt.0,
        claim.agent.0,
        claim.token.0,
    )
    .fetch_optional(db)
    .await
}

/// In any letter case. A name that was freed and taken again means the newer repository.
pub async fn named(db: impl PgExecutor<'_>, name: &RepositoryName) -> Result<Option<Repository>> {
    sqlx::query_as!(
        Repository,
        "select id, full_name, private, installation_id from repositories
         where lower(full_name) = lower($1)
         order by id desc
         limit 1",
        name.as_str()
    )
    .fetch_optional(db)
    .await
}
