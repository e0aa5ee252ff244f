//! The kinds of step, each in a module of its own.

mod checkout;
mod download_artifact;
mod script;
mod shell;

use std::path::{Path, PathBuf};
use std::process::Command;

use crosscheck_expr::{Object, Scope};
use crosscheck_workflow::{Action, Procedure};
use tokio_util::sync::CancellationToken;

use crate::error::StepResult;
use crate::files::Pairs;
use crate::job::JobState;
use crate::log::Log;

/// What one step has to work with.
pub struct Invocation<'a, 'sink> {
    pub procedure: &'a Procedure,
    pub state: &'a mut JobState,
    pub log: &'a mut Log<'sink>,
    pub scope: &'a Scope,
    /// The `env` context, with the step's own variables.
    pub env: &'a Object,
    /// Asks the step to end its processes and return.
    pub stop: &'a CancellationToken,
    pub outputs: &'a mut Pairs,
}

pub async fn perform(action: &Action, step: Invocation<'_, '_>) -> StepResult {
    match action {
        Action::Run {
            script,
            shell,
            working_directory,
        } => script::run(script, shell.as_ref(), working_directory.as_ref(), step).await,
        Action::Uses { action, with } if download_artifact::serves(action, with) => {
            download_artifact::run(action, with, step).await
        }
        Action::Uses { action, with } if checkout::serves(action, with) => {
            checkout::run(action, with, step).await
        }
        Action::Uses { action, .. } => {
            Err(format!("Crosscheck does not support the action `{action}` yet.").into())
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

    /// Ends the group with which a step's log opens.
    fn end_header(&mut self) {
        if !self.env.is_empty() {
            self.log.line("env:");
            for (name, value) in self.env.iter() {
                self.log.line(format_args!("  {name}: {value}"));
            }
        }
        self.log.line("##[endgroup]");
        self.log.flush();
    }
}
