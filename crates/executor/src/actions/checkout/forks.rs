//! Keeps a fork's code out of a job that has the base repository's token and secrets.

use crosscheck_expr::{Object, Value};

use super::inputs::Inputs;
use super::target::{Ref, Target, Wanted};

pub const OPT_IN: &str = "allow-unsafe-pr-checkout";

/// The fork behind an event that runs the base repository's workflows.
struct Fork {
    repository: String,
    commits: Vec<String>,
}

/// Refuses what the stock action refuses.
pub fn check(inputs: &Inputs, github: &Object) -> Result<(), String> {
    let Some(fork) = Fork::behind(github) else {
        return Ok(());
    };
    let is_its_code = match &inputs.wanted {
        _ if inputs.repository.eq_ignore_ascii_case(&fork.repository) => true,
        Wanted::Known(Target::Tip(Ref::Pull(_))) => true,
        Wanted::Known(Target::Commit(commit)) => fork.commits.contains(&commit.to_lowercase()),
        _ => false,
    };
    match is_its_code {
        true => Err(format!(
            "This would check out a fork's code in a job that has this repository's token and secrets. If no step runs that code, set `{OPT_IN}: true`."
        )),
        false => Ok(()),
    }
}

impl Fork {
    fn behind(github: &Object) -> Option<Self> {
        let text = |path: &str| {
            let mut names = path.split('.');
            let start = github.get(names.next()?)?;
            let found = names.try_fold(start, |value, name| value.get(name))?;
            (!matches!(found, Value::Null)).then(|| found.to_string())
        };
        let event = |path: &str| text(&format!("event.{path}"));
        let started_by = event("workflow_run.event").unwrap_or_default();
        let (head, commits): (_, &[_]) = match text("event_name")?.as_str() {
            "pull_request_target" => (
                "pull_request.head.repo",
                &["pull_request.head.sha", "pull_request.merge_commit_sha"],
            ),
            // There, `head_sha` is the base branch's.
            "workflow_run" if started_by == "pull_request_target" => (
                "workflow_run.head_repository",
                &["workflow_run.head_commit.id"],
            ),
            "workflow_run" if started_by.starts_with("pull_request") => (
                "workflow_run.head_repository",
                &["workflow_run.head_commit.id", "workflow_run.head_sha"],
            ),
            _ => return None,
        };
        (event(&format!("{head}.id"))? != event("repository.id")?).then(|| Self {
            repository: event(&format!("{head}.full_name")).unwrap_or_default(),
            commits: commits.iter().filter_map(|path| event(path)).collect(),
        })
    }
}
