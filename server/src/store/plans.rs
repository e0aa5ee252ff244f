//! What a run was started with.

use std::collections::BTreeMap;

use crosscheck_expr::Object;
use crosscheck_policy::gate::Promise;
use sqlx::{PgConnection, PgExecutor};

use super::{Result, json};
use crate::ids::RunId;

/// Workflow files by path, and those of other repositories by `owner/repository/path@ref`.
pub type Sources = BTreeMap<String, String>;
/// The commit of each `owner/repository@ref`.
pub type Commits = BTreeMap<String, String>;

pub struct NewPlan<'a> {
    pub sources: &'a Sources,
    pub base_sources: Option<&'a Sources>,
    pub commits: &'a Commits,
    pub github: &'a Object,
    pub inputs: &'a Object,
    pub vars: &'a Object,
    /// For a run that a gate may count.
    pub roster: Option<&'a [Promise]>,
}

pub async fn insert(tx: &mut PgConnection, run: RunId, plan: &NewPlan<'_>) -> Result<()> {
    sqlx::query!(
        "insert into run_plans (run_id, sources, commits, github, inputs, vars, base_sources, roster)
         values ($1, $2::text::json, $3::text::json, $4::text::json, $5::text::json,
                 $6::text::json, $7::text::json, $8::text::json)",
        run.0,
        json(plan.sources)?,
        json(plan.commits)?,
        json(plan.github)?,
        json(plan.inputs)?,
        json(plan.vars)?,
        plan.base_sources.map(json).transpose()?,
        plan.roster.as_ref().map(json).transpose()?,
    )
    .execute(tx)
    .await?;
    Ok(())
}

pub struct StoredPlan {
    pub workflow_path: String,
    pub commits: Commits,
    pub inputs: Object,
    pub vars: Object,
    pub sources: Sources,
    pub base_sources: Option<Sources>,
    pub github: Object,
    pub payload: Vec<u8>,
}

pub async fn find(db: impl PgExecutor<'_>, run: RunId) -> Result<Option<StoredPlan>> {
    sqlx::query!(
        "select workflow_path, sources, base_sources, commits, github, inputs, vars, payload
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
        base_sources: row.base_sources.map(|it| it.0),
        github: row.github.0,
        payload: row.payload,
    })
    .fetch_optional(db)
    .await
}
