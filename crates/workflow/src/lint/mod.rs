//! What would break, or has to be set up, when a valid workflow moves from GitHub to Crosscheck.
//!
//! The rules read a file's tree rather than its model, since only the tree knows where each word
//! is. A warning must be true whenever its job runs: what merely might go wrong is left out.

mod actions_api;
mod features;
mod jobs;
mod links;
mod local_actions;
mod settings;
mod stored;

use std::collections::BTreeMap;
use std::fmt::Display;

use indexmap::IndexSet;
use serde::Serialize;

pub use jobs::{Jobs, MAX_LISTED_JOBS};
pub use links::split_links;
pub use stored::{Names, Stored};

use crate::yaml::{self, Node};
use crate::{Body, CallTarget, Diagnostic, Invalid, Job, Position, Workflow, read, schema};

const MAX_WARNINGS: usize = 100;

/// What a warning is about. The names are part of `crosscheck check --json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Unsupported,
    UnreadCall,
    BrokenAction,
    BrokenJob,
    Permission,
    ActionsApi,
    RunLink,
    RunLabel,
    DeadTrigger,
    SplitWorkflowRun,
    SplitConcurrency,
    UnmatchedName,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub rule: Rule,
    pub diagnostic: Diagnostic,
}

impl Warning {
    pub fn new(rule: Rule, path: &str, position: Position, message: impl Display) -> Self {
        Self {
            rule,
            diagnostic: Diagnostic::new(path, position, message),
        }
    }
}

/// A valid workflow together with its tree.
pub struct Document {
    pub workflow: Workflow,
    tree: Node,
}

/// A repository's valid workflows, by path.
pub type Documents = BTreeMap<String, Document>;

impl Document {
    pub fn parse(path: &str, source: &[u8]) -> Result<Self, Invalid> {
        let mut tree = yaml::load(path, source)?;
        schema::check(path, &mut tree)?;
        let workflow = read::workflow(path, &tree)?;
        Ok(Self { workflow, tree })
    }

    /// The first hundred warnings of this file and of the local actions that it uses. `read` gives
    /// the content of the file at a path from the repository's root.
    pub fn warnings(&self, read: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<Warning> {
        let mut found = Found::new(&self.workflow.path);
        features::check(self, &mut found);
        settings::check(self, &mut found);
        actions_api::check(&self.tree, &mut found);
        local_actions::check(self, read, &mut found);
        found.warnings
    }

    /// Whether no event starts it, so that it has no mode of its own.
    pub fn is_only_called(&self) -> bool {
        self.workflow.on.is_only_called()
    }

    /// The path of each local workflow that it calls, with the place of the call.
    pub fn local_calls(&self) -> impl Iterator<Item = (&str, Position)> {
        self.workflow.jobs.iter().filter_map(local_call)
    }

    /// This file, then each of `all` that it calls, directly or not.
    pub fn with_callees<'a>(&'a self, all: &'a Documents) -> Vec<&'a Self> {
        let mut seen = IndexSet::from([self.workflow.path.as_str()]);
        let (mut found, mut next) = (vec![self], 0);
        while let Some(caller) = found.get(next).copied() {
            let new = caller.local_calls().filter(|(path, _)| seen.insert(path));
            found.extend(new.filter_map(|(path, _)| all.get(path)));
            next += 1;
        }
        found
    }

    /// Each job with its part of the tree.
    fn jobs(&self) -> impl Iterator<Item = (&Job, &Node)> {
        let entries = self.tree.get("jobs").into_iter().flat_map(Node::entries);
        entries.filter_map(|entry| Some((self.workflow.job(entry.key)?, entry.value)))
    }

    /// The values of a key that both the workflow and its jobs can have.
    fn at_both_levels<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Node> {
        let owners = std::iter::once(&self.tree).chain(self.jobs().map(|(_, node)| node));
        owners.filter_map(move |owner| owner.get(key))
    }
}

fn local_call(job: &Job) -> Option<(&str, Position)> {
    match &job.body {
        Body::Call(call) => match &call.target {
            CallTarget::Local(path) => Some((path, call.site.position)),
            _ => None,
        },
        Body::Steps(_) => None,
    }
}

/// Collects warnings, each once.
struct Found {
    /// The file that is being looked at.
    path: String,
    warnings: Vec<Warning>,
}

impl Found {
    fn new(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            warnings: Vec::new(),
        }
    }

    fn warn(&mut self, rule: Rule, position: Position, message: impl Display) {
        if self.warnings.len() < MAX_WARNINGS {
            let warning = Warning::new(rule, &self.path, position, message);
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}
