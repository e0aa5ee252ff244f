//! The writing half of a delivery's processing: one transaction, fenced by the lease.

use std::time::Duration;

use crosscheck_expr::{Object, Scope, Value};
use crosscheck_policy::{CONFIG_PATH, Mode};
use crosscheck_workflow::Resolved;
use sqlx::PgConnection;

use super::decide::{Judged, Judgement, Verdict};
use super::pin::{Obstacle, Pinned};
use super::process::{Cause, Finding};
use super::{context, retry};
use crate::app::App;
use crate::ids::RunId;
use crate::resource::{self, Decision, DecisionKind, DeliveryOutcome};
use crate::store::check_parts::{Notice, Subject, Wanted};
use crate::store::runs::{Created, NewRun};
use crate::store::{self, deliveries::Leased, events::Event, plans::Sources};
use crate::wake::Topic;

/// The check for trouble that is no one workflow's. `crosscheck` is reserved for the gate.
const SET_UP_CHECK: &str = "Crosscheck / set-up";
const MAX_NAME_CHARS: usize = 255;

/// Returns the wait before the next try, if there is to be one.
pub async fn finding(
    app: &App,
    delivery: &Leased,
    finding: Finding,
) -> anyhow::Result<Option<Duration>> {
    let (outcome, detail) = summary(&finding);
    if let Finding::Setback(_, setback) = &finding
        && let Some(delay) = retry::delay_after(setback, delivery, app.config.fetch_patience)
    {
        tracing::info!(tries = delivery.tries, "will try again: {setback}");
        store::deliveries::defer_if_leased(&app.db, delivery, delay, Some(&detail)).await?;
        return Ok(Some(delay));
    }

    let mut tx = app.db.begin().await?;
    if !store::deliveries::finish_if_leased(&mut *tx, delivery, outcome, &detail).await? {
        return Ok(None);
    }
    match &finding {
        Finding::Judged(judged) => {
            let (cause, pinned, judgement) = &**judged;
            let mut recorder = Recorder {
                tx: &mut tx,
                app,
                delivery,
                cause,
                pinned,
            };
            recorder.judgement(judgement).await?;
        }
        Finding::Setback(Some(cause), _) => unreadable(&mut tx, delivery, cause, &detail).await?,
        Finding::Setback(None, _) | Finding::Ignored(_) | Finding::Malformed(_) => {}
    }
    tx.commit().await?;

    match outcome {
        DeliveryOutcome::Failed => tracing::warn!(event = delivery.event, "failed: {detail}"),
        _ => tracing::info!(event = delivery.event, "{detail}"),
    }
    if outcome != DeliveryOutcome::Ignored {
        app.wakeups.wake(Topic::Runs);
        app.wakeups.wake(Topic::Checks);
    }
    Ok(None)
}

fn summary(finding: &Finding) -> (DeliveryOutcome, String) {
    match finding {
        Finding::Ignored(reason) => (DeliveryOutcome::Ignored, reason.clone()),
        Finding::Malformed(reason) => (DeliveryOutcome::Failed, reason.clone()),
        Finding::Setback(_, setback) => (DeliveryOutcome::Failed, setback.to_string()),
        Finding::Judged(judged) => {
            let Judgement {
                workflows,
                inactive_keys,
            } = &judged.2;
            let started = workflows
                .iter()
                .filter(|it| matches!(it.verdict, Verdict::Start(..)));
            let mut text = format!(
                "Started {} of {} workflows.",
                started.count(),
                workflows.len()
            );
            if !inactive_keys.is_empty() {
                let keys = inactive_keys.join("`, `");
                text +=
                    &format!(" Not supported yet, and without effect: `{keys}` in {CONFIG_PATH}.");
            }
            (DeliveryOutcome::Processed, text)
        }
    }
}

/// Always a failure: without the config, nobody knows whether the workflows are only shadowed.
async fn unreadable(
    tx: &mut PgConnection,
    delivery: &Leased,
    cause: &Cause,
    error: &str,
) -> sqlx::Result<()> {
    let wanted = Wanted::Notice {
        mode: resource::Mode::Own,
        notice: Notice::Unreadable {
            delivery: delivery.guid.clone(),
            error: error.to_owned(),
        },
    };
    let commit = (cause.repository.id, cause.event.head());
    store::check_parts::put(
        tx,
        commit,
        &Subject::Delivery(delivery.id),
        SET_UP_CHECK,
        &wanted,
    )
    .await
}

struct Recorder<'a> {
    tx: &'a mut PgConnection,
    app: &'a App,
    delivery: &'a Leased,
    cause: &'a Cause,
    pinned: &'a Pinned,
}

impl Recorder<'_> {
    async fn judgement(&mut self, judgement: &Judgement) -> anyhow::Result<()> {
        let (repository, head) = (self.cause.repository.id, &self.pinned.head.sha);
        let git_ref = &self.pinned.git_ref;
        let mut overcome = vec![Subject::Delivery(self.delivery.id)];
        for workflow in &judgement.workflows {
            let decision = self.workflow(workflow).await?;
            if decision.kind == DecisionKind::Started {
                overcome.push(Subject::Workflow(git_ref, &workflow.path));
            }
            store::decisions::insert(&mut *self.tx, self.delivery.id, repository, head, &decision)
                .await?;
        }
        Ok(store::check_parts::resolve(self.tx, (repository, head), &overcome).await?)
    }

    async fn workflow(&mut self, workflow: &Judged) -> anyhow::Result<Decision> {
        let (kind, detail, run_id) = match &workflow.verdict {
            Verdict::Start(mode, resolved, sources) => {
                let run = self.start(workflow, *mode, resolved, sources).await?;
                (DecisionKind::Started, None, Some(run))
            }
            Verdict::Invalid(mode, invalid) => {
                let errors = invalid.to_string();
                let run = self.create_run(workflow, *mode).await?.id;
                store::runs::fail_at_start(&mut *self.tx, run, &errors).await?;
                let notice = Notice::InvalidWorkflow {
                    run,
                    errors: errors.clone(),
                };
                self.notify(workflow, *mode, notice).await?;
                (DecisionKind::Invalid, Some(errors), Some(run))
            }
            Verdict::Blocked(mode, obstacle) => {
                let (kind, notice) = match obstacle {
                    Obstacle::Fork => (DecisionKind::Fork, Notice::Fork),
                    Obstacle::Conflict => (DecisionKind::Conflict, Notice::Conflict),
                    Obstacle::NoMergeCommit => (DecisionKind::NoMergeCommit, Notice::NoMergeCommit),
                };
                self.notify(workflow, *mode, notice).await?;
                (kind, None, None)
            }
            Verdict::InvalidConfig(error) => {
                let notice = Notice::InvalidConfig {
                    error: error.to_string(),
                };
                self.notify(workflow, Mode::Own, notice).await?;
                (DecisionKind::InvalidConfig, Some(error.to_string()), None)
            }
            Verdict::NotTriggered(why) => (DecisionKind::NotTriggered, Some(why.to_string()), None),
            Verdict::SkipMarker(marker) => (DecisionKind::SkipMarker, Some((*marker).into()), None),
            Verdict::Observed => (DecisionKind::Observed, None, None),
        };
        Ok(Decision {
            workflow_path: workflow.path.clone(),
            kind,
            detail,
            run_id,
        })
    }

    async fn start(
        &mut self,
        workflow: &Judged,
        mode: Mode,
        resolved: &Resolved,
        sources: &Sources,
    ) -> anyhow::Result<RunId> {
        let run = self.create_run(workflow, mode).await?;
        let github = context::github(&self.app.config, self.cause, self.pinned, workflow, &run);
        let plan = store::plans::NewPlan {
            sources,
            commits: &Default::default(),
            github: &github,
            inputs: &Object::new(),
        };
        store::plans::insert(self.tx, run.id, &plan).await?;
        if let Some(title) = self.run_name(resolved, github)? {
            store::runs::retitle(&mut *self.tx, run.id, &shortened(&title)).await?;
        }
        store::events::send(&mut *self.tx, run.id, &Event::Created, None).await?;
        Ok(run.id)
    }

    /// A `run-name` that is blank or cannot be evaluated leaves the default title.
    fn run_name(&self, resolved: &Resolved, mut github: Object) -> anyhow::Result<Option<String>> {
        let Some(run_name) = &resolved.root().run_name else {
            return Ok(None);
        };
        github.insert(
            "event",
            serde_json::from_slice::<Value>(&self.delivery.payload)?,
        );
        let title = run_name.render(&Scope::default().with("github", github));
        Ok(title.ok().filter(|title| !title.trim().is_empty()))
    }

    async fn create_run(&mut self, workflow: &Judged, mode: Mode) -> sqlx::Result<Created> {
        let pull = self.cause.event.pull_request();
        let subject = self.pinned.head.message.lines().next().unwrap_or_default();
        let run = NewRun {
            repository: self.cause.repository.id,
            delivery: self.delivery.id,
            workflow_path: &workflow.path,
            workflow_name: &shortened(&workflow.name),
            title: &shortened(pull.map_or(subject, |pull| &pull.title)),
            mode: mode.into(),
            event: self.cause.event.name(),
            git_ref: &self.pinned.git_ref,
            head_sha: &self.pinned.head.sha,
            tested_sha: &self.pinned.source,
            pull_request: pull.map(|pull| pull.number),
            actor: context::actor(self.cause),
        };
        store::runs::insert(&mut *self.tx, &run).await
    }

    async fn notify(&mut self, workflow: &Judged, mode: Mode, notice: Notice) -> sqlx::Result<()> {
        let commit = (self.cause.repository.id, &self.pinned.head.sha);
        let subject = Subject::Workflow(&self.pinned.git_ref, &workflow.path);
        let mode = mode.into();
        let wanted = Wanted::Notice { mode, notice };
        store::check_parts::put(
            self.tx,
            commit,
            &subject,
            &shortened(&workflow.name),
            &wanted,
        )
        .await
    }
}

fn shortened(name: &str) -> String {
    name.chars().take(MAX_NAME_CHARS).collect()
}
