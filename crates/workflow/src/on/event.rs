//! An event, as far as the filters under `on` look at it.

use crosscheck_expr::Value;

use crate::diagnostic::{closest, did_you_mean};

/// All that `on` may list.
#[rustfmt::skip]
pub(crate) const EVENTS: &[&str] = &[
    "branch_protection_rule", "check_run", "check_suite", "create", "delete", "deployment",
    "deployment_status", "discussion", "discussion_comment", "fork", "gollum", "image_version",
    "issue_comment", "issues", "label", "member", "merge_group", "milestone", "page_build",
    "project", "project_card", "project_column", "public", "pull_request", "pull_request_comment",
    "pull_request_review", "pull_request_review_comment", "pull_request_target", "push",
    "registry_package", "release", "repository_dispatch", "schedule", "status", "watch",
    "workflow_call", "workflow_dispatch", "workflow_run",
];

/// Something that happened in a repository. A filter passes where the payload is silent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event<'a> {
    pub name: &'a str,
    /// What `types` chooses from.
    pub action: Option<&'a str>,
    pub(crate) subject: Option<Subject<'a>>,
    /// The name of the workflow that a `workflow_run` tells of.
    pub(crate) workflow: Option<&'a str>,
    pub(crate) inert: Option<&'static str>,
}

/// What `branches` and `tags` are matched against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject<'a> {
    Branch(&'a str),
    Tag(&'a str),
}

/// A name under which no workflow starts.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` is not an event that starts workflows{}", did_you_mean(*.meant))]
pub struct UnknownEvent {
    name: String,
    meant: Option<&'static str>,
}

impl<'a> Event<'a> {
    /// `name` is as under `on`, and `payload` is what `github.event` will hold.
    pub fn new(name: &'a str, payload: &'a Value) -> Result<Self, UnknownEvent> {
        Self::check_name(name)?;
        let text = |path: &[&str]| at(payload, path)?.as_str();
        let subject = match name {
            "push" => text(&["ref"]).map(Subject::of_ref),
            "pull_request" | "pull_request_target" => {
                text(&["pull_request", "base", "ref"]).map(Subject::Branch)
            }
            "merge_group" => text(&["merge_group", "base_ref"]).map(Subject::of_ref),
            "workflow_run" => text(&["workflow_run", "head_branch"]).map(Subject::Branch),
            _ => None,
        };
        // The run's own `name` may be its `run-name`.
        let workflow = text(&["workflow", "name"]).or_else(|| text(&["workflow_run", "name"]));
        let action = text(&["action"]);
        Ok(Self {
            name,
            action,
            subject,
            workflow: workflow.filter(|_| name == "workflow_run"),
            inert: why_inert(name, action, payload),
        })
    }

    pub fn check_name(name: &str) -> Result<(), UnknownEvent> {
        let starts_none = ["workflow_call", "pull_request_comment"];
        let mut known = EVENTS
            .iter()
            .copied()
            .filter(|it| !starts_none.contains(it));
        if known.clone().any(|it| it == name) {
            return Ok(());
        }
        Err(UnknownEvent {
            name: name.to_owned(),
            meant: closest(name, &mut known),
        })
    }

    /// Why GitHub starts nothing for this, whatever a workflow says.
    pub fn why_inert(&self) -> Option<&'static str> {
        self.inert
    }

    /// Whether [`skip_marker`] counts.
    pub fn heeds_skip_markers(&self) -> bool {
        matches!(self.name, "push" | "pull_request")
    }
}

impl<'a> Subject<'a> {
    fn of_ref(git_ref: &'a str) -> Self {
        match git_ref.strip_prefix("refs/tags/") {
            Some(tag) => Self::Tag(tag),
            None => Self::Branch(git_ref.strip_prefix("refs/heads/").unwrap_or(git_ref)),
        }
    }
}

fn at<'a>(payload: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().try_fold(payload, |value, key| value.get(key))
}

fn why_inert(name: &str, action: Option<&str>, payload: &Value) -> Option<&'static str> {
    let is = |path: &[&str], value: Value| at(payload, path) == Some(&value);
    match (name, action) {
        ("merge_group", Some(action)) if action != "checks_requested" => {
            Some("only `checks_requested` of a merge group starts workflows")
        }
        ("check_suite", Some(action)) if action != "completed" => {
            Some("only a completed check suite starts workflows")
        }
        ("check_suite", _) if is(&[name, "app", "slug"], "github-actions".into()) => {
            Some("the check suites of GitHub Actions start no workflows")
        }
        ("check_run", _) if is(&[name, "app", "slug"], "github-actions".into()) => {
            Some("the check runs of GitHub Actions start no workflows")
        }
        ("release", Some("created" | "edited" | "deleted"))
            if is(&[name, "draft"], true.into()) =>
        {
            Some("a draft of a release starts no workflows")
        }
        ("deployment_status", _) if is(&[name, "state"], "inactive".into()) => {
            Some("an inactive deployment starts no workflows")
        }
        _ => None,
    }
}

/// The marker, if any, by which a commit message asks for no `push` or `pull_request` runs.
pub fn skip_marker(commit_message: &str) -> Option<&'static str> {
    const MARKERS: [&str; 5] = [
        "[skip ci]",
        "[ci skip]",
        "[no ci]",
        "[skip actions]",
        "[actions skip]",
    ];
    let message = commit_message.to_ascii_lowercase();
    let trailer = || {
        let (_, last_line) = message.trim_end().rsplit_once('\n')?;
        matches!(last_line, "skip-checks: true" | "skip-checks:true").then_some("skip-checks: true")
    };
    MARKERS
        .into_iter()
        .find(|marker| message.contains(marker))
        .or_else(trailer)
}
