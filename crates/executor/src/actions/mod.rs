//! The kinds of step, each in a module of its own.

pub mod checkout;
mod download_artifact;
mod inputs;
mod javascript;
mod script;
mod shell;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crosscheck_expr::{Object, Scope, Value};
use crosscheck_workflow::metadata::Runs;
use crosscheck_workflow::{Action, ActionRef, Step};
use tokio_util::sync::CancellationToken;

use crate::GitSource;
use crate::contexts::is_true;
use crate::error::StepResult;
use crate::files::{Pairs, Written};
use crate::job::JobState;
use crate::log::{Log, Rules, StepOutput};
use crate::process::Streams;
use crate::step::{Stage, Task};
pub use inputs::inputs;
pub use script::Defaults;

/// What one step has to work with.
pub struct Invocation<'a, 'sink> {
    pub defaults: &'a Defaults,
    pub state: &'a mut JobState,
    pub log: &'a mut Log<'sink>,
    pub scope: &'a Scope,
    /// The `env` context, with the step's own variables.
    pub env: &'a Object,
    /// Asks the step to end its processes and return.
    pub stop: &'a CancellationToken,
    pub outputs: &'a mut Pairs,
    /// What the step's workflow commands have asked for.
    pub written: &'a mut Written,
}

/// Whether the executor stands in for the step's action, which then need not be fetched.
pub fn is_built_in(step: &Step, own: &GitSource) -> bool {
    matches!(&step.action, Action::Uses { action, with }
        if download_artifact::serves(action, with) || checkout::serves(action, with, own))
}

pub async fn perform(task: &Task, stage: Stage, step: Invocation<'_, '_>) -> StepResult {
    let (action, with) = match &task.step.action {
        Action::Run {
            script,
            shell,
            working_directory,
        } => return script::run(script, shell.as_ref(), working_directory.as_ref(), step).await,
        Action::Uses { action, with } => (action, with),
    };
    match task.action.as_ref().map(|it| (it, &it.metadata.runs)) {
        Some((loaded, Runs::JavaScript(scripts))) => {
            let inputs = inputs(&loaded.metadata, with, step.scope, step.log)?;
            let script = loaded.hook(stage).map_or(&scripts.main, |it| &it.script);
            let call = javascript::Call {
                action,
                script: loaded.folder.join(script),
                node: scripts.node,
                inputs,
                saved: step.state.contexts.renewed(&task.saved),
            };
            javascript::run(call, step).await
        }
        None if download_artifact::serves(action, with) => {
            download_artifact::run(action, with, step).await
        }
        None if action.is_checkout() => checkout::run(action, with, step).await,
        _ => {
            Err(format!("Crosscheck does not support the container action `{action}` yet.").into())
        }
    }
}

pub fn default_name(action: &Action, scope: &Scope) -> String {
    match action {
        Action::Run { script, .. } => script::title(
            &script
                .render(scope)
                .unwrap_or_else(|_| script.source().to_owned()),
        ),
        Action::Uses { action, .. } => format!("Run {action}"),
    }
}

/// Begins the group with which the log of a step that uses an action opens.
pub fn begin_header(action: &ActionRef, inputs: &[(String, String)], log: &mut Log) {
    log.line(format_args!("##[group]Run {action}"));
    let mut set = inputs.iter().filter(|(_, it)| !it.is_empty()).peekable();
    if set.peek().is_some() {
        log.line("with:");
    }
    for (name, value) in set {
        log.line(format_args!("  {name}: {value}"));
    }
}

/// Ends the group with which a step's log opens.
pub fn end_header(env: &Object, log: &mut Log) {
    if !env.is_empty() {
        log.line("env:");
        for (name, value) in env.iter() {
            log.line(format_args!("  {name}: {value}"));
        }
    }
    log.line("##[endgroup]");
    log.flush();
}

impl Invocation<'_, '_> {
    fn find_program(&self, name: &str, folder: &Path) -> Option<PathBuf> {
        self.state.environment.find_program(name, self.env, folder)
    }

    fn command(&self, program: &Path, folder: &Path) -> Result<Command, String> {
        let mut command =
            self.state
                .environment
                .command(program, self.env, &self.state.contexts)?;
        command.current_dir(folder);
        Ok(command)
    }

    fn end_header(&mut self) {
        end_header(self.env, self.log);
    }

    /// Whether the step's `env` or the machine turns a setting on.
    fn is_set(&self, variable: &str) -> bool {
        let inherited = || env::var(variable).is_ok_and(|value| is_true(&value.into()));
        self.env.get(variable).is_some_and(is_true) || inherited()
    }

    /// Runs the step's own process, and obeys the workflow commands that it prints.
    async fn execute(&mut self, command: Command) -> StepResult {
        let contexts = &self.state.contexts;
        let repository = contexts.github.get("repository").and_then(Value::as_str);
        let rules = Rules {
            debug: contexts.runner.get("debug").is_some(),
            unsecure_commands: self.is_set("ACTIONS_ALLOW_UNSECURE_COMMANDS"),
            unsecure_stop_tokens: self.is_set("ACTIONS_ALLOW_UNSECURE_STOPCOMMAND_TOKENS"),
            workspace: &self.state.folders.workspace,
            repository: repository.unwrap_or_default(),
        };
        let mut output = StepOutput::new(self.log, rules, self.written);
        let exit = self
            .state
            .processes
            .run(command, Streams::Both, self.stop, |bytes| {
                output.write(bytes)
            })
            .await;
        let refusal = output.finish();
        match (exit?, refusal) {
            (0, None) => Ok(()),
            (0, Some(refusal)) => Err(refusal.into()),
            (code, refusal) => {
                refusal
                    .into_iter()
                    .for_each(|refusal| self.log.error(refusal));
                Err(format!("Process completed with exit code {code}.").into())
            }
        }
    }
}
