//! The `workflow_run` events that Crosscheck's own runs cause.

use chrono::SecondsFormat;
use crosscheck_engine::Progress;
use crosscheck_protocol::Conclusion;
use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{PgConnection, PgExecutor};

use super::Result;
use super::deliveries::{self, Chain, Internal};
use super::repositories::surveys::Listeners;
use crate::ids::RunId;
use crate::resource::Time;

/// Only a run with a payload is ever announced.
pub async fn allow(db: impl PgExecutor<'_>, run: RunId, payload: &Value) -> Result<()> {
    sqlx::query!(
        "insert into follow_ons (run_id, payload) values ($1, $2::text::json)",
        run.0,
        payload.to_string(),
    )
    .execute(db)
    .await?;
    Ok(())
}

/// As [`announce`], for a run that was just created.
pub async fn announce_request(tx: &mut PgConnection, run: RunId, now: Time) -> Result<bool> {
    tell(tx, run, &["requested"], &Progress::queued(1, now)).await
}

/// Call it once the run is saved, before the commit. Says whether it stored a delivery.
pub async fn announce(
    tx: &mut PgConnection,
    run: RunId,
    before: &Progress,
    now: &Progress,
) -> Result<bool> {
    let is_new = |was: bool, is: bool| is && (!was || before.attempt != now.attempt);
    let mut actions = Vec::new();
    if is_new(before.started_at.is_some(), now.started_at.is_some()) {
        actions.push("in_progress");
    }
    if is_new(before.conclusion.is_some(), now.conclusion.is_some()) {
        actions.push("completed");
    }
    Ok(!actions.is_empty() && tell(tx, run, &actions, now).await?)
}

async fn tell(
    tx: &mut PgConnection,
    run: RunId,
    actions: &[&str],
    progress: &Progress,
) -> Result<bool> {
    // The test of the text spares most repositories the rest of the query.
    let found = sqlx::query!(
        r#"select follow_ons.payload as "payload: Json<Value>", envelope as "envelope!: Json<Value>",
                  listeners as "listeners: Json<Listeners>", workflow_name, runs.created_at,
                  follows, dispatches, runs.root_run
           from runs
           join surveys on surveys.repository_id = runs.repository_id and surveys.pull_request = 0
           join follow_ons on run_id = runs.id
           join repositories on repositories.id = runs.repository_id
           join deliveries on deliveries.id = delivery_id
           where runs.id = $1 and listeners::text like '%"workflow_run"%' and envelope is not null"#,
        run.0
    );
    let Some(row) = found.fetch_optional(&mut *tx).await? else {
        return Ok(false);
    };
    let mut payload = row.envelope.0;
    extend(&mut payload, row.payload.0);
    payload["workflow_run"]["repository"] = payload["repository"].clone();
    let chain = Chain {
        follows: row.follows + 1,
        dispatches: row.dispatches,
        root_run: Some(row.root_run.map_or(run, RunId)),
    };
    let mut has_told = false;
    for action in actions {
        let mut listeners = row.listeners.of("workflow_run", Some(action));
        if listeners.any(|it| it.is_own && it.follows(&row.workflow_name)) {
            payload["action"] = json!(action);
            extend(
                &mut payload["workflow_run"],
                state(action, progress, row.created_at),
            );
            let event = Internal {
                event: "workflow_run",
                subject: &format!("run {run}"),
                payload: &payload,
                chain,
            };
            deliveries::insert_internal(&mut *tx, &event).await?;
            has_told = true;
        }
    }
    Ok(has_told)
}

fn state(action: &str, progress: &Progress, created_at: Time) -> Value {
    let time = |time: Time| time.to_rfc3339_opts(SecondsFormat::Secs, true);
    let updated_at = progress.completed_at.or(progress.started_at);
    // Workflows know only GitHub's words.
    let conclusion = progress.conclusion.map(|it| match it {
        Conclusion::Bypassed => Conclusion::Skipped,
        known => known,
    });
    json!({
        "status": if action == "requested" { "queued" } else { action },
        "conclusion": conclusion.filter(|_| action == "completed"),
        "run_attempt": progress.attempt,
        "created_at": time(created_at),
        "run_started_at": time(progress.queued_at),
        "updated_at": time(updated_at.unwrap_or(progress.queued_at)),
    })
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}
