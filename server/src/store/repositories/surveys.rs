//! What the workflows of a default branch or a pull request listen for, so that other events need
//! no fetch.

use serde::{Deserialize, Serialize};
use sqlx::PgExecutor;
use sqlx::types::Json;

use crate::ids::{RepositoryId, Sha};
use crate::resource::{Mode, Time};
use crate::store::{Result, json, text};

#[derive(Clone, Copy)]
pub enum Scope {
    DefaultBranch,
    PullRequest(i32),
}

pub struct Survey {
    pub git_ref: String,
    pub head_sha: Option<Sha>,
    /// The server's setting at the time.
    pub default_mode: Mode,
    pub listeners: Listeners,
    /// A time before the fetch.
    pub read_at: Time,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Listeners(pub Vec<Listener>);

/// One event of one workflow. It may admit more than the workflow does, but never less.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Listener {
    pub event: String,
    /// Empty for all.
    pub types: Vec<String>,
    /// The names that a `workflow_run` follows. Empty for all.
    pub workflows: Vec<String>,
    pub is_own: bool,
}

impl Scope {
    fn number(self) -> i32 {
        match self {
            Self::DefaultBranch => 0,
            Self::PullRequest(number) => number,
        }
    }
}

impl Listeners {
    pub fn of<'a>(
        &'a self,
        event: &'a str,
        action: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Listener> {
        let admits = move |types: &[String]| {
            types.is_empty() || action.is_none_or(|action| types.iter().any(|it| it == action))
        };
        (self.0.iter()).filter(move |it| it.event == event && admits(&it.types))
    }

    pub fn hear(&self, event: &str, action: Option<&str>) -> bool {
        self.of(event, action).next().is_some()
    }
}

impl Listener {
    pub fn follows(&self, workflow: &str) -> bool {
        let mut names = self.workflows.iter();
        self.workflows.is_empty() || names.any(|name| name.eq_ignore_ascii_case(workflow))
    }
}

pub async fn find(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    scope: Scope,
) -> Result<Option<Survey>> {
    sqlx::query!(
        r#"select git_ref, head_sha as "head_sha: Sha", listeners as "listeners: Json<Listeners>",
                  default_mode, read_at
           from surveys
           where repository_id = $1 and pull_request = $2 and (is_gated is not null or $2 > 0)"#,
        repository.0,
        scope.number(),
    )
    .map(|row| Survey {
        git_ref: row.git_ref,
        head_sha: row.head_sha,
        default_mode: row.default_mode,
        listeners: row.listeners.0,
        read_at: row.read_at,
    })
    .fetch_optional(db)
    .await
}

/// Returns false, and changes nothing, if a later one is stored.
pub async fn put(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    scope: Scope,
    survey: &Survey,
) -> Result<bool> {
    let written = sqlx::query!(
        "insert into surveys as s (repository_id, pull_request, git_ref, head_sha, listeners, read_at,
                                   default_mode)
         values ($1, $2, $3, $4, $5::text::json, $6, $7)
         on conflict (repository_id, pull_request) do update
         set git_ref = $3, head_sha = $4, listeners = excluded.listeners, read_at = $6,
             default_mode = $7
         where s.read_at <= $6",
        repository.0,
        scope.number(),
        survey.git_ref,
        survey.head_sha.as_ref().map(Sha::as_str),
        json(&survey.listeners)?,
        survey.read_at,
        survey.default_mode as _,
    );
    Ok(written.execute(db).await?.rows_affected() == 1)
}

/// What the default branch says of pull requests.
#[derive(Clone)]
pub struct Stance {
    pub is_gated: bool,
    /// Empty if there is no file. The error is why it cannot be read.
    pub config: std::result::Result<Vec<u8>, String>,
}

pub async fn set_stance(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    stance: &Stance,
) -> Result<()> {
    sqlx::query!(
        "update surveys set is_gated = $2, config = $3, config_error = $4
         where repository_id = $1 and pull_request = 0",
        repository.0,
        stance.is_gated,
        stance.config.as_deref().ok(),
        stance.config.as_ref().err().map(|it| text(it)),
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn stance(db: impl PgExecutor<'_>, repository: RepositoryId) -> Result<Option<Stance>> {
    sqlx::query!(
        r#"select is_gated as "is_gated!", config, config_error from surveys
           where repository_id = $1 and pull_request = 0 and is_gated is not null"#,
        repository.0,
    )
    .map(|row| Stance {
        is_gated: row.is_gated,
        config: row
            .config_error
            .map_or(Ok(row.config.unwrap_or_default()), Err),
    })
    .fetch_optional(db)
    .await
}

/// Notes that the default branch was still at `head_sha`.
pub async fn confirm(
    db: impl PgExecutor<'_>,
    repository: RepositoryId,
    head_sha: Option<&Sha>,
    read_at: Time,
) -> Result<()> {
    sqlx::query!(
        "update surveys set read_at = $3
         where repository_id = $1 and pull_request = 0
           and head_sha is not distinct from $2 and read_at < $3",
        repository.0,
        head_sha.map(Sha::as_str),
        read_at,
    )
    .execute(db)
    .await?;
    Ok(())
}

pub async fn forget(db: impl PgExecutor<'_>, repository: RepositoryId) -> Result<()> {
    sqlx::query!("delete from surveys where repository_id = $1", repository.0)
        .execute(db)
        .await?;
    Ok(())
}
