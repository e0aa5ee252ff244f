//! The check runs and commit statuses of other Apps.

use crosscheck_policy::gate::OutsideCheck;
use sqlx::PgExecutor;

use super::{Result, json, text};
use crate::ids::{RepositoryId, Sha};

/// Keeps the one with the highest id, in its furthest state. Says whether that is this one.
pub async fn put(
    db: impl PgExecutor<'_>,
    (repository, head): (RepositoryId, &Sha),
    github_id: i64,
    check: &OutsideCheck,
) -> Result<bool> {
    let written = sqlx::query!(
        "insert into outside_checks as c (repository_id, head_sha, app, name, github_id, status, state,
                                          suite)
         values ($1, $2, $3, $4, $5, $6, $7::text::json, $8)
         on conflict (repository_id, head_sha, app, suite, md5(name)) do update
         set github_id = $5, status = $6, state = excluded.state
         where (c.github_id, c.status) <= ($5, $6)",
        repository.0,
        head.as_str(),
        text(&check.app),
        text(&check.name),
        github_id,
        check.status as _,
        json(check)?,
        check.suite.unwrap_or_default(),
    );
    Ok(written.execute(db).await?.rows_affected() == 1)
}

pub async fn of_commit(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    head: &Sha,
) -> Result<Vec<OutsideCheck>> {
    sqlx::query!(
        "select state from outside_checks where repository_id = $1 and head_sha = $2 order by github_id",
        repository.0,
        head.as_str(),
    )
    .map(|row| row.state.0)
    .fetch_all(db)
    .await
}
