//! What a run was started with.

use std::collections::BTreeMap;

use crosscheck_expr::Object;
use sqlx::{PgConnection, PgExecutor};

use super::{Result, json};
use crate::ids::RunId;
use crate::vault::{self, Kind};

/// Workflow files by path, and those of other repositories by `owner/repository/path@ref`.
pub type Sources = BTreeMap<String, String>;
/// The commit of each `owner/repository@ref`.
pub type Commits = BTreeMap<String, String>;

pub struct NewPlan<'a> {
    pub sources: &'a Sources,
    pub commits: &'a Commits,
    pub github: &'a Object,
    pub inputs: &'a Object,
}

/// Returns the run's `vars`, which are fixed here.
pub async fn insert(tx: &mut PgConnection, run: RunId, plan: &NewPlan<'_>) -> Result<Object> {
    let vars = vault::variables(super::values::of_run(&mut *tx, Kind::Variable, run, None).await?);
    sqlx::query!(
        "insert into run_plans (run_id, sources, commits, github, inputs, vars)
         values ($1, $2::text::json, $3::text::json, $4::text::json, $5::text::json,
                 $6::text::json)",
        run.0,
        json(plan.sources)?,
        json(plan.commits)?,
        json(plan.github)?,
        json(plan.inputs)?,
        json(&vars)?,
    )
    .execute(tx)
    .await?;
    Ok(vars)
}

pub struct StoredPlan {
    pub workflow_path: String,
    pub commits: Commits,
    pub inputs: Object,
    pub vars: Object,
    pub sources: Sources,
    pub github: Object,
    pub payload: Vec<u8>,
}

pub async fn find(db: impl PgExecutor<'_>, run: RunId) -> Result<Option<StoredPlan>> {
    sqlx::query!(
        "select workflow_path, sources, commits, github, inputs, vars, payload
         from run_plans
         join runs on runs.id = run_id
         join deliveries on deliveries.id = delivery_id
         where run_id = $1",
        run.0
    )
    .map(|row| StoredPlan {
        workflow_path: row.workflow_path,
        commits: row.commits.0,
        inputs: row.inputs.0,
        vars: row.vars.0,
        sources: row.sources.0,
        github: row.github.0,
        payload: row.payload,
    })
    .fetch_optional(db)
    .await
}
