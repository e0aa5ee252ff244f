//! A job from start to end: set up, each step in turn, complete.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use crosscheck_expr::{Scope, Value};
use crosscheck_protocol::{
    Assignment, Completion, Conclusion, JobResult, MAX_OUTPUT_BYTES, Runtime, Secret,
};
use crosscheck_workflow::Procedure;

use crate::contexts::{self, Contexts};
use crate::environment::Environment;
use crate::error::Explain;
use crate::files::StepFiles;
use crate::log::{Log, MAX_LOG_BYTES};
use crate::process::Processes;
use crate::slot::{Folders, Slot, blocking};
use crate::step::StepRunner;
use crate::timeline::Timeline;
use crate::watch::{Cancellation, Cause, Watch};
use crate::{Host, Sink, hosted, os};

/// Keeps step numbers within their type.
const MAX_STEPS: usize = 10_000;

/// What the steps of a job share.
pub struct JobState {
    pub host: Arc<dyn Host>,
    pub runtime: Option<Runtime>,
    pub folders: Folders,
    pub files: StepFiles,
    pub contexts: Contexts,
    pub environment: Environment,
    pub processes: Processes,
}

/// Runs a job, and leaves none of its processes running, even if the future is dropped.
///
/// Times in the result count from the first poll of the future.
pub async fn run(
    assignment: &Assignment,
    host: Arc<dyn Host>,
    slot: &Slot,
    cancellation: &Cancellation,
    sink: &mut dyn Sink,
) -> Completion {
    let (job, token) = (&assignment.job, assignment.github_token.as_ref());
    let mut timeline = Timeline::start();
    let mut watch = Watch::start(
        cancellation.clone(),
        Duration::from_secs(job.timeout_seconds),
    );
    let mut log = Log::new(sink, MAX_LOG_BYTES);
    log.add_secret(token.map_or("", Secret::expose));

    timeline.begin_step("Set up job", &mut log);
    let mut state = match set_up(assignment, host, slot, &mut log).await {
        Ok(state) => state,
        Err(problem) => {
            log.error(&problem);
            timeline.end_step(Conclusion::Failure, &mut log);
            return timeline.complete(JobResult::because(Conclusion::Failure, problem), &mut log);
        }
    };
    timeline.end_step(Conclusion::Success, &mut log);

    let mut steps = StepRunner {
        procedure: &job.procedure,
        state: &mut state,
        watch: &mut watch,
        timeline: &mut timeline,
        log: &mut log,
        failed: false,
    };
    for step in &job.procedure.steps {
        steps.run(step).await;
    }
    let status = steps.job_status();

    timeline.begin_step("Complete job", &mut log);
    let outputs = outputs(&job.procedure, &state.contexts.scope(status), &mut log);
    clean_up(state.processes, slot.clone(), &mut log).await;
    let mut result = match watch.cause() {
        Some(Cause::TimedOut) => JobResult::because(Conclusion::TimedOut, watch.explanation()),
        _ => JobResult::new(status),
    };
    match outputs {
        Ok(outputs) => {
            result.outputs = outputs;
            timeline.end_step(Conclusion::Success, &mut log);
        }
        Err(problem) => {
            log.error(&problem);
            timeline.end_step(Conclusion::Failure, &mut log);
            if status == Conclusion::Success {
                result = JobResult::because(Conclusion::Failure, problem);
            }
        }
    }
    timeline.complete(result, &mut log)
}

async fn set_up(
    assignment: &Assignment,
    host: Arc<dyn Host>,
    slot: &Slot,
    log: &mut Log<'_>,
) -> Result<JobState, String> {
    let (job, token) = (&assignment.job, assignment.github_token.as_ref());
    log.line(format_args!(
        "Runner: {} ({} {})",
        slot.runner_name,
        os::NAME,
        os::arch()
    ));
    if job.procedure.steps.len() > MAX_STEPS {
        return Err(format!("A job has at most {MAX_STEPS} steps."));
    }
    let github = job.contexts.get("github");
    let (repository, id) = (
        contexts::text(github, "repository"),
        contexts::text(github, "repository_id"),
    );
    let as_new = hosted::expects_new_machine(&job.labels);
    let own_slot = slot.clone();
    let folders = blocking(move || own_slot.prepare(&repository, &id, as_new)).await?;
    log.line(format_args!("Workspace: {}", folders.workspace.display()));
    if as_new {
        log.line(
            "The job asked for a hosted runner, so its workspace and home folder start empty.",
        );
    }

    let event_path = folders.temp.join("event.json");
    let event = github.and_then(|github| github.get("event"));
    fs::write(
        &event_path,
        event.map_or_else(|| "{}".to_owned(), Value::to_json),
    )
    .explain(format_args!("Cannot write {}", event_path.display()))?;

    let files = StepFiles::new(&folders.temp);
    let mut contexts = Contexts::new(job, token, slot, &folders, &files, &event_path);
    for (owner, env) in [
        ("workflow", &job.procedure.workflow_env),
        ("job", &job.procedure.env),
    ] {
        let variables = env.variables(&contexts.scope(Conclusion::Success));
        contexts
            .env
            .extend(variables.explain(format_args!("Cannot evaluate the {owner}'s `env`"))?);
    }
    Ok(JobState {
        host,
        runtime: assignment.runtime.clone(),
        environment: Environment::new(slot, &folders),
        processes: Processes::new(slot.running_marker())?,
        folders,
        files,
        contexts,
    })
}

fn outputs(
    procedure: &Procedure,
    scope: &Scope,
    log: &mut Log,
) -> Result<BTreeMap<String, String>, String> {
    let mut outputs = BTreeMap::new();
    for (name, value) in procedure
        .outputs
        .variables(scope)
        .explain("Cannot evaluate the job's `outputs`")?
    {
        if log.holds_secret(&value) {
            log.warning(format_args!(
                "The output '{name}' is dropped, since it may hold a secret."
            ));
        } else if !value.is_empty() {
            outputs.insert(name, value);
        }
    }
    let bytes: usize = outputs
        .iter()
        .map(|(name, value)| name.len() + value.len())
        .sum();
    if bytes > MAX_OUTPUT_BYTES {
        return Err(format!(
            "The job's outputs hold {bytes} bytes, which is over the limit of {MAX_OUTPUT_BYTES}."
        ));
    }
    Ok(outputs)
}

async fn clean_up(mut processes: Processes, slot: Slot, log: &mut Log<'_>) {
    let cleaned = blocking(move || {
        let killed = processes.end();
        slot.remove_scratch()
            .explain("Cannot clean up after the job")?;
        Ok(killed)
    });
    match cleaned.await {
        Ok(0) => {}
        Ok(killed) => log.line(format_args!("Processes left running, now killed: {killed}")),
        Err(problem) => log.warning(problem),
    }
}
