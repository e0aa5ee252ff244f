//! The last known config of each owner's central repository.

use sqlx::PgExecutor;

use super::Result;
use crate::resource::Time;

pub struct Copy {
    /// `None` if there is no such file.
    pub config: Option<Vec<u8>>,
    /// A time before the request.
    pub read_at: Time,
}

pub async fn find(db: impl PgExecutor<'_>, owner: &str) -> Result<Option<Copy>> {
    sqlx::query_as!(
        Copy,
        "select config, read_at from central_configs where owner = lower($1)",
        owner
    )
    .fetch_optional(db)
    .await
}

pub async fn put(db: impl PgExecutor<'_>, owner: &str, copy: &Copy) -> Result<()> {
    sqlx::query!(
        "insert into central_configs as c (owner, config, read_at) values (lower($1), $2, $3)
         on conflict (owner) do update set config = $2, read_at = $3 where c.read_at <= $3",
        owner,
        copy.config,
        copy.read_at,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// The copy stays, for when GitHub cannot be asked.
pub async fn outdate(db: impl PgExecutor<'_>, owner: &str) -> Result<()> {
    sqlx::query!(
        "update central_configs set read_at = 'epoch' where owner = lower($1)",
        owner
    )
    .execute(db)
    .await?;
    Ok(())
}
