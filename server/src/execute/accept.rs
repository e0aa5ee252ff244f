//! Turns an offer into a lease, and hands over the job.

use std::sync::Arc;

use anyhow::Context;
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use crosscheck_expr::Value;
use crosscheck_protocol::{Assignment, Conclusion, JobResult, Secret};

use super::auth::not_held;
use crate::app::App;
use crate::github;
use crate::http::{Problem, Result};
use crate::store::leases::{Claim, Work};
use crate::store::{self, events::Event};
use crate::wake::Topic;

/// How long a job holds its slot while GitHub cannot issue its token.
const TOKEN_PATIENCE_SECONDS: f64 = 300.0;

pub async fn accept(State(app): State<Arc<App>>, claim: Claim) -> Result<Json<Assignment>> {
    let attempt = claim.attempt;
    let mut tx = app.db.begin().await?;
    let accepted = store::leases::accept_if_offered(&mut tx, claim, app.config.lease).await?;
    if let Some((run, at)) = accepted {
        store::events::send(&mut *tx, run, &Event::Started { attempt }, Some(at)).await?;
    }
    let work = store::leases::work_if_held(&mut *tx, claim).await?;
    tx.commit().await?;
    app.wakeups.wake(Topic::Runs);

    let mut work = work.ok_or_else(|| not_held(claim))?;
    let github_token = match job_token(&app, &work).await {
        Ok(token) => token,
        Err(error) => return Err(without_token(&app, claim, &work, &error).await?),
    };
    let event: Value = serde_json::from_slice(&work.payload).context("unreadable payload")?;
    (work.job.contexts).edit("github", |github| github.insert("event", event));
    let runtime = crate::results::admit(&app, attempt, &mut work.job).await?;
    Ok(Json(Assignment {
        github_token,
        runtime,
        ..work.job.into()
    }))
}

async fn job_token(app: &App, work: &Work) -> Result<Option<Secret>, github::Error> {
    let (Some(github), Some(installation)) = (&app.github, work.installation) else {
        return Ok(None);
    };
    Ok(Some(
        github
            .job_token(installation, work.repository)
            .await?
            .into(),
    ))
}

/// Has the agent ask again or, when that would be in vain, ends the attempt.
async fn without_token(
    app: &App,
    claim: Claim,
    work: &Work,
    error: &github::Error,
) -> Result<Problem> {
    let reason = format!("No token could be made for the job. {error}.");
    let result = if work.stop_requested {
        JobResult::new(Conclusion::Cancelled)
    } else if matches!(error, github::Error::Refused(..))
        || work.held_seconds > TOKEN_PATIENCE_SECONDS
    {
        JobResult::because(Conclusion::Failure, reason)
    } else {
        return Ok(Problem::new(StatusCode::SERVICE_UNAVAILABLE, reason));
    };
    let mut tx = app.db.begin().await?;
    if store::leases::execution_if_held(&mut *tx, claim)
        .await?
        .is_some()
    {
        store::leases::finish(&mut tx, claim.attempt, result, None).await?;
    }
    tx.commit().await?;
    app.wakeups.wake(Topic::Runs);
    app.wakeups.wake(Topic::Queue);
    Ok(not_held(claim))
}
