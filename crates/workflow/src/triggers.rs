//! Which events start a workflow.

use crate::Diagnostic;
use crate::diagnostic::Report;
use crate::filter::{Filter, Names};
use crate::on::{Dispatch, Schedule, Subject};
pub use crate::on::{Event, skip_marker};
use crate::yaml::Node;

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
    #[error("{0}")]
    Inert(&'static str),
    #[error("`types` does not include `{action}`")]
    Type { action: String },
    #[error("`{filter}` leaves out the branch `{branch}`")]
    Branch { filter: String, branch: String },
    #[error("`{filter}` leaves out the tag `{tag}`")]
    Tag { filter: String, tag: String },
    #[error("`workflows` leaves out `{workflow}`")]
    Workflow { workflow: String },
    #[error("`{filter}` leaves out every changed file")]
    Paths { filter: String },
    #[error("no file changed, and `{filter}` needs one")]
    NoChanges { filter: String },
    /// The event's settings have one of [`Triggers::flaws`].
    #[error("{0}")]
    Flawed(Diagnostic),
}

/// A workflow's `on`.
#[derive(Clone, Debug)]
pub struct Triggers {
    listeners: Vec<Listener>,
    schedules: Vec<Schedule>,
    dispatch: Option<Dispatch>,
    call: Option<Dispatch>,
}

/// One event under `on`, with those of its filters that apply to it.
#[derive(Clone, Debug, Default)]
struct Listener {
    event: String,
    /// Empty for all.
    types: Vec<String>,
    branches: Option<Filter>,
    tags: Option<Filter>,
    paths: Option<Filter>,
    workflows: Names,
    flaws: Vec<Diagnostic>,
}

impl Triggers {
    pub(crate) fn read(on: &Node, report: &mut Report) -> Self {
        // An event named alone has no settings, and neither has the string that names it.
        let named = (on.items().iter()).filter_map(|item| Some((item.literal()?, item)));
        let events = named.chain(on.entries().map(|entry| (entry.key, entry.value)));
        let mut triggers = Self {
            listeners: Vec::new(),
            schedules: Vec::new(),
            dispatch: None,
            call: None,
        };
        for (event, settings) in events {
            let mut listener = Listener::read(event, settings, report);
            match event {
                "schedule" => {
                    triggers.schedules = Schedule::read(settings, report, &mut listener.flaws);
                }
                "workflow_dispatch" => triggers.dispatch = Some(Dispatch::read(settings)),
                "workflow_call" => triggers.call = Some(Dispatch::read_for_call(settings)),
                _ => {}
            }
            triggers.listeners.push(listener);
        }
        if triggers.listeners.is_empty() {
            report.error(on.position, "`on` names no event");
        }
        triggers
    }

    /// The names of all events listed.
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.listeners.iter().map(|it| it.event.as_str())
    }

    /// Whether no event starts the workflow, but only another's call.
    pub fn is_only_called(&self) -> bool {
        self.events().all(|event| event == "workflow_call")
    }

    /// The activity types of `event` that can match. Empty for all.
    pub fn types(&self, event: &str) -> &[String] {
        let listener = self.listeners.iter().find(|it| it.event == event);
        listener.map_or(&[], |it| &it.types)
    }

    pub fn schedules(&self) -> &[Schedule] {
        &self.schedules
    }

    /// `None` unless `workflow_dispatch` is listed.
    pub fn dispatch(&self) -> Option<&Dispatch> {
        self.dispatch.as_ref()
    }

    /// What a person must give to start the workflow by `event`, if that is listed and has inputs.
    pub fn inputs_of(&self, event: &str) -> Option<&Dispatch> {
        match event {
            "workflow_dispatch" => self.dispatch.as_ref(),
            "workflow_call" => self.call.as_ref(),
            _ => None,
        }
    }

    /// The names or patterns under `workflow_run.workflows`.
    pub fn followed_workflows(&self) -> impl Iterator<Item = &str> {
        self.listeners.iter().flat_map(|it| it.workflows.written())
    }

    /// What GitHub's parser accepts but nobody can run, such as `paths` beside `paths-ignore`.
    pub fn flaws(&self) -> impl Iterator<Item = &Diagnostic> {
        self.listeners.iter().flat_map(|it| &it.flaws)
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
        let listener = self.listeners.iter().find(|it| it.event == event.name);
        listener.ok_or(Mismatch::Event)?.path_filter(event)
    }
}

impl Listener {
    fn read(event: &str, settings: &Node, report: &mut Report) -> Self {
        let (default_types, filters): (&[&str], &[&str]) = match event {
            "push" => (&[], &["branches", "tags", "paths"]),
            "pull_request" | "pull_request_target" => (
                &["opened", "synchronize", "reopened"],
                &["branches", "paths"],
            ),
            "merge_group" | "workflow_run" => (&[], &["branches"]),
            _ => (&[], &[]),
        };
        let listed = settings.get("types").into_iter().flat_map(Node::literals);
        let mut types: Vec<_> = listed.map(|(action, _)| action.to_owned()).collect();
        if types.is_empty() {
            types.extend(default_types.iter().copied().map(String::from));
        }
        let mut flaws = Vec::new();
        let mut filter = |name| {
            let applies = filters.contains(&name);
            applies.then(|| Filter::read(settings, name, report, &mut flaws))?
        };
        let mut listener = Self {
            event: event.to_owned(),
            types,
            branches: filter("branches"),
            tags: filter("tags"),
            paths: filter("paths"),
            workflows: Names::default(),
            flaws,
        };
        if event == "workflow_run" {
            listener.workflows = Names::read(settings.get("workflows"));
            if listener.workflows.written().next().is_none() {
                let site = report.site(settings.position);
                (listener.flaws).push(site.error("`workflow_run` names no `workflows`"));
            }
        }
        listener
    }

    fn path_filter(&self, event: &Event<'_>) -> Result<Option<&Filter>, Mismatch> {
        if let Some(reason) = event.inert {
            return Err(Mismatch::Inert(reason));
        }
        if let Some(action) = event.action
            && !self.types.is_empty()
            && !self.types.iter().any(|listed| listed == action)
        {
            let action = action.to_owned();
            return Err(Mismatch::Type { action });
        }
        if let Some(workflow) = event.workflow.filter(|it| !self.workflows.include(it)) {
            let workflow = workflow.to_owned();
            return Err(Mismatch::Workflow { workflow });
        }
        // A schedule with a flaw is left out, and the others still count.
        if let Some(flaw) = self.flaws.first().filter(|_| event.name != "schedule") {
            return Err(Mismatch::Flawed(flaw.clone()));
        }
        let (branches, tags) = (self.branches.as_ref(), self.tags.as_ref());
        match event.subject {
            Some(Subject::Tag(tag)) => refusal(tag, tags, branches).map_or(Ok(None), |filter| {
                let tag = tag.to_owned();
                Err(Mismatch::Tag { filter, tag })
            }),
            Some(Subject::Branch(branch)) => match refusal(branch, branches, tags) {
                Some(filter) => {
                    let branch = branch.to_owned();
                    Err(Mismatch::Branch { filter, branch })
                }
                None => Ok(self.paths.as_ref()),
            },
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
