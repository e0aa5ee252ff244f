//! Whether the event starts each workflow, and with what plan.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use chrono::Utc;
use crosscheck_engine::Plan;
use crosscheck_expr::{Object, Value};
use crosscheck_workflow::on::{Event, InputError, Inputs, Occasion};
use crosscheck_workflow::{Changes, Invalid, Job, Mismatch, Resolved, Workflow};
use serde_json::json;
use tokio::sync::OnceCell;

use super::event::Happening;
use super::files::Files;
use super::snapshot::Snapshot;
use super::{Options, Supplies, payload};
use crate::{remote, settings};

pub struct Judged {
    pub path: String,
    pub name: String,
    pub verdict: Verdict,
}

pub enum Verdict {
    Starts {
        plan: Box<Plan>,
        /// What would have left it out, had it not been asked for by name.
        despite: Option<Mismatch>,
    },
    LeftOut(Mismatch),
    /// It lists these other events.
    Deaf(Vec<String>),
    Invalid(Invalid),
}

impl Verdict {
    /// Why it does not start, or would not on the service.
    pub fn reason(&self) -> Option<String> {
        Some(match self {
            Self::Starts { despite, .. } => {
                format!("started by -W, though {}", despite.as_ref()?)
            }
            Self::LeftOut(mismatch) => mismatch.to_string(),
            Self::Deaf(events) => format!("`on` lists only {}", events.join(", ")),
            Self::Invalid(invalid) => invalid.diagnostics.first()?.to_string(),
        })
    }
}

struct Judge<'a> {
    options: &'a Options,
    files: &'a Files,
    event: &'a Happening,
    snapshot: &'a Snapshot,
    supplies: Option<&'a Supplies>,
    changes: OnceCell<Option<Vec<String>>>,
    /// Those of the payload and the command line.
    inputs: Object,
    /// Each workflow that `--input` could be meant for.
    dispatched: Vec<&'a Workflow>,
}

pub(super) async fn all(
    options: &Options,
    files: &Files,
    event: &Happening,
    snapshot: &Snapshot,
    supplies: Option<&Supplies>,
) -> anyhow::Result<Vec<Judged>> {
    let parse = |path: &String| Workflow::parse(path, files.get(path).unwrap_or_default());
    let mut parsed: Vec<_> = files.chosen.iter().map(|it| (it, parse(it))).collect();
    choose_jobs(&mut parsed, &options.jobs)?;
    let valid = parsed.iter().flat_map(|(_, workflow)| workflow);
    let judge = Judge {
        options,
        files,
        event,
        snapshot,
        supplies,
        changes: OnceCell::new(),
        inputs: given_inputs(options, event)?,
        dispatched: valid.filter(|it| it.on.dispatch().is_some()).collect(),
    };
    // Scripts name things after it, so it differs between commands too.
    let first_run_id = Utc::now().timestamp_millis();
    let mut judged = Vec::new();
    for ((path, workflow), run_id) in parsed.iter().zip(first_run_id..) {
        let (name, verdict) = match workflow {
            Ok(it) => (it.display_name(), judge.verdict(it, run_id).await?),
            Err(invalid) => (path.as_str(), Verdict::Invalid(invalid.clone())),
        };
        judged.push(Judged {
            path: (*path).clone(),
            name: name.to_owned(),
            verdict,
        });
    }
    Ok(judged)
}

/// Drops what `-j` does not ask for. An invalid file stays, since it may hold the job.
fn choose_jobs(
    parsed: &mut Vec<(&String, Result<Workflow, Invalid>)>,
    wanted: &[String],
) -> anyhow::Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let answers_to = |job: &Job, word: &str| {
        let name = job.name.as_ref().map(|name| name.source());
        job.id.eq_ignore_ascii_case(word) || name.is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let jobs = || parsed.iter().flat_map(|(_, it)| it).flat_map(|it| &it.jobs);
    let unknown = (wanted.iter()).find(|word| !jobs().any(|job| answers_to(job, word)));
    if let Some(word) = unknown.filter(|_| parsed.iter().all(|(_, it)| it.is_ok())) {
        let ids: std::collections::BTreeSet<_> = jobs().map(|job| job.id.as_str()).collect();
        bail!(
            "there is no job {word:?}; there are: {}",
            Vec::from_iter(ids).join(", ")
        );
    }
    parsed.retain_mut(|(_, workflow)| {
        let Ok(workflow) = workflow else { return true };
        let jobs = workflow.jobs.iter();
        let chosen = jobs.filter(|job| wanted.iter().any(|word| answers_to(job, word)));
        workflow.keep_jobs(chosen.map(|job| job.id.clone()).collect());
        !workflow.jobs.is_empty()
    });
    Ok(())
}

fn given_inputs(options: &Options, event: &Happening) -> anyhow::Result<Object> {
    ensure!(
        options.inputs.is_empty() || event.name == "workflow_dispatch",
        "--input is for the event workflow_dispatch, not {}",
        event.name
    );
    let in_payload = Value::from(event.payload["inputs"].clone());
    let mut inputs = in_payload.as_object().cloned().unwrap_or_default();
    inputs.extend(options.inputs.iter().cloned());
    Ok(inputs)
}

impl Judge<'_> {
    async fn verdict(&self, workflow: &Workflow, run_id: i64) -> anyhow::Result<Verdict> {
        let mut payload = self.payload_for(workflow);
        let despite = match self.mismatch(workflow, &payload.clone().into()).await? {
            None => None,
            Some(Mismatch::Event) => {
                return Ok(Verdict::Deaf(
                    workflow.on.events().map(Into::into).collect(),
                ));
            }
            Some(Mismatch::Flawed(mistake)) => return Ok(Verdict::Invalid(mistake.into())),
            // Filters judge an event that the user described, not one that was made up.
            Some(it) if self.options.payload.is_none() && self.is_named(workflow) => Some(it),
            Some(mismatch) => return Ok(Verdict::LeftOut(mismatch)),
        };
        let inputs = self.inputs_for(workflow);
        let inputs = inputs.with_context(|| format!("cannot start {}", workflow.path))?;
        if let Some(inputs) = &inputs {
            payload["workflow"] = json!(workflow.path);
            payload["inputs"] = json!(inputs.text);
        }
        let (resolved, commits) = match self.resolve(workflow).await? {
            Ok(resolved) => resolved,
            Err(invalid) => return Ok(Verdict::Invalid(invalid)),
        };
        let plan = Box::new(Plan {
            github: self.github(workflow, payload.into(), run_id),
            workflow: resolved,
            commits,
            inputs: inputs.unwrap_or_default().typed,
            vars: self.options.vars.iter().cloned().collect(),
        });
        Ok(Verdict::Starts { plan, despite })
    }

    fn is_named(&self, workflow: &Workflow) -> bool {
        self.files.named.contains(&workflow.path)
    }

    /// Some events are of the workflow's own making.
    fn payload_for(&self, workflow: &Workflow) -> serde_json::Value {
        let (on, given) = (&workflow.on, &self.event.payload);
        let mut payload = match self.event.name.as_str() {
            "schedule" => json!({ "schedule": on.schedules().first().map(|it| it.cron()) }),
            "workflow_run" => {
                let name = given["workflow_run"]["name"].as_str();
                let named = json!({ "name": name.or(on.followed_workflows().next()) });
                json!({ "workflow": named, "workflow_run": named })
            }
            _ => json!({}),
        };
        payload::overlay(&mut payload, given.clone());
        payload
    }

    async fn mismatch(
        &self,
        workflow: &Workflow,
        payload: &Value,
    ) -> anyhow::Result<Option<Mismatch>> {
        let event = Event::new(&self.event.name, payload)?;
        let mut changes = Changes::Unknown;
        if workflow.on.needs_changes(&event) {
            let found = (self.changes).get_or_try_init(|| self.event.changes(self.snapshot));
            changes = found.await?.as_deref().map_or(changes, Changes::Paths);
        }
        Ok(workflow.on.matches(&event, changes).err())
    }

    /// An input that only other workflows declare is left to them.
    fn inputs_for(&self, workflow: &Workflow) -> Result<Option<Inputs>, InputError> {
        let dispatch = workflow.on.dispatch();
        let Some(dispatch) = dispatch.filter(|_| self.event.name == "workflow_dispatch") else {
            return Ok(None);
        };
        let declares = |workflow: &Workflow, name: &str| {
            (workflow.on.dispatch()).is_some_and(|dispatch| dispatch.declares(name))
        };
        let own = self.inputs.iter().filter(|(name, _)| {
            declares(workflow, name) || !self.dispatched.iter().any(|it| declares(it, name))
        });
        let own = own.map(|(name, value)| (name, value.clone())).collect();
        dispatch.resolve(&own).map(Some)
    }

    async fn resolve(
        &self,
        workflow: &Workflow,
    ) -> anyhow::Result<Result<(Resolved, BTreeMap<String, String>), Invalid>> {
        let read = |path: &str| self.files.get(path);
        let offline = match Resolved::new(workflow.clone(), read) {
            Ok(resolved) => resolved,
            Err(invalid) => return Ok(Err(invalid)),
        };
        let (Some(supplies), [call, ..]) = (self.supplies, offline.unread()) else {
            return Ok(Ok((offline, BTreeMap::new())));
        };
        Ok(
            match supplies
                .direct()
                .await?
                .resolve(workflow.clone(), read)
                .await
            {
                Ok(found) => Ok((found.workflow, found.commits)),
                Err(remote::Error::Invalid(invalid)) => Err(invalid),
                // The other workflows can still run.
                Err(remote::Error::Outage(cause)) => Err(call.at_call(cause).into()),
            },
        )
    }

    fn github(&self, workflow: &Workflow, payload: Value, run_id: i64) -> Object {
        let (event, options) = (self.event, self.options);
        let occasion = Occasion {
            event_name: &event.name,
            sha: event.sha.as_str(),
            git_ref: event.git_ref.as_str(),
            repository: event.repository.as_str(),
            actor: event.payload["sender"]["login"]
                .as_str()
                .unwrap_or_default(),
            run_id,
            run_number: 1,
            workflow_name: workflow.display_name(),
            workflow_path: &workflow.path,
            server_url: &settings::base(&options.github_url),
            api_url: &settings::api_url(&options.github_url, options.github_api_url.as_ref()),
            has_secrets: true,
        };
        let mut github = occasion.context(&payload);
        github.insert("event", payload);
        github
    }
}
