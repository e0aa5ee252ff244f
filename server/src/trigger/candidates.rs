//! The workflows of a commit, parsed, each with its mode.

use std::collections::BTreeMap;

use crosscheck_policy::{CONFIG_PATH, Config, Mode, is_always_own};
use crosscheck_workflow::{Diagnostic, Event, Invalid, MAX_FILE_BYTES, Position, Workflow};

use super::snapshot::{Content, Snapshot, TooLarge};

pub struct Candidates {
    pub workflows: Vec<Candidate>,
    files: BTreeMap<String, Content>,
    config: Result<Config, Diagnostic>,
    default_mode: Mode,
}

pub struct Candidate {
    pub path: String,
    pub workflow: Result<Workflow, Invalid>,
}

impl Candidates {
    pub fn parse(snapshot: Snapshot, default_mode: Mode) -> Self {
        let config = match (&snapshot.config, &snapshot.misnamed_config) {
            (Some(content), _) => bytes(CONFIG_PATH, content).and_then(Config::parse),
            (None, Some(path)) => {
                let message = format!("rename this file to `{CONFIG_PATH}`");
                Err(Diagnostic::new(path, Position::START, message))
            }
            (None, None) => Ok(Config::default()),
        };
        let candidate = |(path, content): (&String, &Content)| Candidate {
            path: path.clone(),
            workflow: (bytes(path, content).map_err(Invalid::from))
                .and_then(|bytes| Workflow::parse(path, bytes)),
        };
        Self {
            workflows: snapshot.workflows.iter().map(candidate).collect(),
            files: snapshot.workflows,
            config,
            default_mode,
        }
    }

    /// The error is the config's.
    pub fn mode(&self, path: &str) -> Result<Mode, &Diagnostic> {
        match &self.config {
            Ok(config) => Ok(config.mode(path, self.default_mode)),
            Err(_) if is_always_own(path) => Ok(Mode::Own),
            Err(error) => Err(error),
        }
    }

    /// Keys of the config that have no effect.
    pub fn inactive_keys(&self) -> &[&'static str] {
        self.config.as_ref().map_or(&[], Config::inactive_keys)
    }

    pub fn file(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path)?.as_deref().ok()
    }

    pub fn valid(&self) -> impl Iterator<Item = &Workflow> {
        self.workflows.iter().flat_map(|it| &it.workflow)
    }

    pub fn need_changes(&self, event: &Event<'_>) -> bool {
        self.valid()
            .any(|workflow| workflow.on.needs_changes(event))
    }
}

impl Candidate {
    pub fn name(&self) -> &str {
        self.workflow
            .as_ref()
            .map_or(&self.path, Workflow::display_name)
    }

    pub fn lists(&self, event: &str) -> bool {
        (self.workflow.iter()).any(|workflow| workflow.on.events().any(|it| it == event))
    }
}

fn bytes<'a>(path: &str, content: &'a Content) -> Result<&'a [u8], Diagnostic> {
    content.as_deref().map_err(|TooLarge(size)| {
        let message = format!("the file has {size} bytes, and the limit is {MAX_FILE_BYTES}");
        Diagnostic::new(path, Position::new(1, 1), message)
    })
}
