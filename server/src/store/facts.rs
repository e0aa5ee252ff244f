//! Each pull request's ledger.

use crosscheck_policy::{Fact, Ledger};
use sqlx::{PgConnection, PgExecutor};

use super::{Result, json};
use crate::ids::Pull;

/// Adding a fact again changes nothing.
pub async fn add(db: &mut PgConnection, pull: Pull, facts: &[Fact]) -> Result<()> {
    for fact in facts {
        let edit = match fact {
            Fact::CommentEdited { comment, at, .. } => Some((comment.id, *at)),
            _ => None,
        };
        let (edited_comment, edited_at) = edit.unzip();
        sqlx::query!(
            "with outdated as (
                 delete from pull_facts
                 where repository_id = $1 and pull_request = $2
                   and edited_comment = $4 and edited_at < $5)
             insert into pull_facts (repository_id, pull_request, fact, edited_comment, edited_at)
             values ($1, $2, $3::text::json, $4, $5)
             on conflict do nothing",
            pull.repository.0,
            pull.number,
            json(fact)?,
            edited_comment,
            edited_at,
        )
        .execute(&mut *db)
        .await?;
    }
    Ok(())
}

#[derive(Default)]
pub struct Known {
    pub ledger: Ledger,
    /// It changes with each fact, in whatever order they are committed.
    pub mark: i64,
}

pub async fn load(db: impl PgExecutor<'_>, pull: Pull) -> Result<Known> {
    let rows = sqlx::query!(
        "select id, fact from pull_facts where repository_id = $1 and pull_request = $2 order by id",
        pull.repository.0,
        pull.number,
    )
    .fetch_all(db)
    .await?;
    Ok(Known {
        mark: rows.iter().map(|row| row.id).sum(),
        ledger: rows.into_iter().map(|row| row.fact.0).collect(),
    })
}
