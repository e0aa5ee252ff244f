//! The deliveries that Crosscheck adds to a pull request's lane.

use std::collections::BTreeSet;

use crosscheck_policy::Question;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::{PgConnection, PgExecutor};

use super::deliveries::{self, Chain, Internal, lane, pull_subject};
use super::{Result, repositories};
use crate::ids::{Pull, RunId, Sha};

/// The event that has a pull request's terms drawn again.
pub const REASSESS: &str = "crosscheck_reassess";

/// The serialised form is stored.
#[derive(Serialize, Deserialize)]
pub struct Reassessment {
    pub number: i32,
    /// What a run must know of people, and that run.
    pub questions: BTreeSet<Question>,
    pub asked_by: Option<RunId>,
}

pub async fn reassess(
    tx: &mut PgConnection,
    pull: Pull,
    asking: Option<(RunId, BTreeSet<Question>)>,
) -> Result<()> {
    let (asked_by, questions) = asking.unzip();
    let mut payload = json!(Reassessment {
        number: pull.number,
        questions: questions.unwrap_or_default(),
        asked_by,
    });
    let repository = repositories::get(&mut *tx, pull.repository).await?;
    payload["repository"] = json!({ "id": repository.id, "full_name": repository.full_name });
    insert(tx, pull, REASSESS, &payload).await
}

/// Has a `pull_request` payload processed again, unless such a replay is waiting already.
pub async fn replay(tx: &mut PgConnection, pull: Pull, payload: &Value) -> Result<()> {
    let is_waiting = sqlx::query_scalar!(
        r#"select exists (
               select from deliveries
               where lane = $1 and head_sha = $2 and event = 'pull_request' and internal
                 and outcome is null
           ) as "exists!""#,
        lane(pull.repository, pull_subject(pull.number)),
        payload["pull_request"]["head"]["sha"].as_str(),
    );
    if !is_waiting.fetch_one(&mut *tx).await? {
        insert(tx, pull, "pull_request", payload).await?;
    }
    Ok(())
}

async fn insert(tx: &mut PgConnection, pull: Pull, event: &str, payload: &Value) -> Result<()> {
    let event = Internal {
        event,
        subject: &pull_subject(pull.number),
        payload,
        chain: Chain::default(),
    };
    deliveries::insert_internal(tx, &event).await.map(drop)
}

/// Some of GitHub's `pull_request` payloads with this head: first those that brought it, then the
/// newest.
pub async fn payloads(db: impl PgExecutor<'_>, pull: Pull, head: &Sha) -> Result<Vec<Vec<u8>>> {
    sqlx::query_scalar!(
        "select payload from deliveries
         where head_sha = $2 and event = 'pull_request' and lane = $1 and not internal
         order by action in ('opened', 'synchronize', 'reopened') desc, id desc
         limit 20",
        lane(pull.repository, pull_subject(pull.number)),
        head.as_str(),
    )
    .fetch_all(db)
    .await
}
