//! Which events start a workflow.

use crate::diagnostic::Report;
use crate::filter::Filter;
use crate::yaml::Node;

const DEFAULT_ACTIVITIES: [&str; 3] = ["opened", "synchronize", "reopened"];

/// Something that happened in a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    Push {
        /// `refs/heads/…` or `refs/tags/…`.
        git_ref: &'a str,
    },
    PullRequest {
        action: &'a str,
        base_branch: &'a str,
    },
}

/// The files that an event changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes<'a> {
    Paths(&'a [String]),
    /// Path filters pass, as on GitHub when it cannot make the diff.
    Unknown,
}

/// Why an event does not start a workflow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("`on` does not list this event")]
    Event,
    #[error("`types` does not include `{action}`")]
    Type { action: String },
    #[error("`{filter}` leaves out the branch `{branch}`")]
    Branch { filter: String, branch: String },
    #[error("`{filter}` leaves out the tag `{tag}`")]
    Tag { filter: String, tag: String },
    #[error("`{filter}` leaves out every changed file")]
    Paths { filter: String },
    #[error("no file changed, and `{filter}` needs one")]
    NoChanges { filter: String },
}

/// A workflow's `on`. Events other than `push` and `pull_request` never match.
#[derive(Clone, Debug)]
pub struct Triggers {
    events: Vec<String>,
    push: Option<Push>,
    pull_request: Option<PullRequest>,
}

#[derive(Clone, Debug)]
struct Push {
    branches: Option<Filter>,
    tags: Option<Filter>,
    paths: Option<Filter>,
}

#[derive(Clone, Debug)]
struct PullRequest {
    types: Vec<String>,
    branches: Option<Filter>,
    paths: Option<Filter>,
}

impl Triggers {
    pub(crate) fn read(on: &Node, report: &mut Report) -> Self {
        // An event named alone has no settings, and neither has the string that names it.
        let named = on
            .items()
            .iter()
            .filter_map(|item| Some((item.literal()?, item)));
        let events: Vec<_> = named
            .chain(on.entries().map(|entry| (entry.key, entry.value)))
            .collect();
        check_schedule(on, report);
        if events.is_empty() {
            report.error(on.position, "`on` names no event");
        }
        let settings = |event: &str| {
            events
                .iter()
                .find(|(name, _)| *name == event)
                .map(|(_, node)| *node)
        };
        Self {
            push: settings("push").map(|node| Push::read(node, report)),
            pull_request: settings("pull_request").map(|node| PullRequest::read(node, report)),
            events: events.iter().map(|(name, _)| (*name).to_owned()).collect(),
        }
    }

    /// The names of all events listed, whether or not they can match.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.events.iter().map(String::as_str)
    }

    /// Whether the outcome of [`Self::matches`] depends on the changed files.
    pub fn needs_changes(&self, event: &Event<'_>) -> bool {
        matches!(self.path_filter(event), Ok(Some(_)))
    }

    pub fn matches(&self, event: &Event<'_>, changes: Changes<'_>) -> Result<(), Mismatch> {
        let (Some(filter), Changes::Paths(paths)) = (self.path_filter(event)?, changes) else {
            return Ok(());
        };
        if paths.is_empty() {
            Err(Mismatch::NoChanges {
                filter: filter.key.clone(),
            })
        } else if paths.iter().any(|path| filter.admits(path)) {
            Ok(())
        } else {
            Err(Mismatch::Paths {
                filter: filter.key.clone(),
            })
        }
    }

    /// Applies all other filters, and gives the path filter that is still to pass.
    fn path_filter(&self, event: &Event<'_>) -> Result<Option<&Filter>, Mismatch> {
        match *event {
            Event::Push { git_ref } => self
                .push
                .as_ref()
                .ok_or(Mismatch::Event)?
                .path_filter(git_ref),
            Event::PullRequest {
                action,
                base_branch,
            } => self
                .pull_request
                .as_ref()
                .ok_or(Mismatch::Event)?
                .path_filter(action, base_branch),
        }
    }
}

impl Push {
    fn read(node: &Node, report: &mut Report) -> Self {
        Self {
            branches: Filter::read(node, "branches", report),
            tags: Filter::read(node, "tags", report),
            paths: Filter::read(node, "paths", report),
        }
    }

    fn path_filter(&self, git_ref: &str) -> Result<Option<&Filter>, Mismatch> {
        if let Some(tag) = git_ref.strip_prefix("refs/tags/") {
            return match refusal(tag, self.tags.as_ref(), self.branches.as_ref()) {
                Some(filter) => Err(Mismatch::Tag {
                    filter,
                    tag: tag.to_owned(),
                }),
                None => Ok(None),
            };
        }
        let branch = git_ref.strip_prefix("refs/heads/").ok_or(Mismatch::Event)?;
        match refusal(branch, self.branches.as_ref(), self.tags.as_ref()) {
            Some(filter) => Err(Mismatch::Branch {
                filter,
                branch: branch.to_owned(),
            }),
            None => Ok(self.paths.as_ref()),
        }
    }
}

impl PullRequest {
    fn read(node: &Node, report: &mut Report) -> Self {
        let listed = node.get("types").into_iter().flat_map(Node::literals);
        let mut types: Vec<_> = listed.map(|(action, _)| action.to_owned()).collect();
        if types.is_empty() {
            types.extend(DEFAULT_ACTIVITIES.map(String::from));
        }
        Self {
            types,
            branches: Filter::read(node, "branches", report),
            paths: Filter::read(node, "paths", report),
        }
    }

    fn path_filter(&self, action: &str, branch: &str) -> Result<Option<&Filter>, Mismatch> {
        if !self.types.iter().any(|listed| listed == action) {
            return Err(Mismatch::Type {
                action: action.to_owned(),
            });
        }
        match refusal(branch, self.branches.as_ref(), None) {
            Some(filter) => Err(Mismatch::Branch {
                filter,
                branch: branch.to_owned(),
            }),
            None => Ok(self.paths.as_ref()),
        }
    }
}

/// The key of the filter that stops a ref. Filtering only the other kind of ref stops all of this.
fn refusal(name: &str, this_kind: Option<&Filter>, other_kind: Option<&Filter>) -> Option<String> {
    match this_kind {
        Some(filter) if filter.admits(name) => None,
        _ => this_kind.or(other_kind).map(|filter| filter.key.clone()),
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

fn check_schedule(on: &Node, report: &mut Report) {
    let schedules = on.get("schedule").into_iter().flat_map(Node::items);
    for (cron, position) in schedules
        .filter_map(|schedule| schedule.get("cron"))
        .flat_map(Node::literals)
    {
        if cron.split_whitespace().count() != 5 {
            report.error(
                position,
                format!("`{cron}` is not five fields: minute, hour, day, month, weekday"),
            );
        }
    }
}
