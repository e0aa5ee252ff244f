//! The rules that say, for each workflow, whether an event starts it.

use std::collections::BTreeMap;

use crosscheck_policy::{CONFIG_PATH, Config, Mode, is_always_own};
use crosscheck_workflow::{
    Changes, Diagnostic, Event, Invalid, MAX_FILE_BYTES, Mismatch, Position, Resolved, Workflow,
    skip_marker,
};

use super::pin::{Obstacle, Pinned};
use super::snapshot::{Content, Snapshot, TooLarge};
use crate::store::plans::Sources;

pub struct Judgement {
    pub workflows: Vec<Judged>,
    /// Keys of the config that have no effect.
    pub inactive_keys: Vec<&'static str>,
}

pub struct Judged {
    pub path: String,
    pub name: String,
    pub verdict: Verdict,
}

pub enum Verdict {
    Start(Mode, Box<Resolved>, Sources),
    Invalid(Mode, Invalid),
    Blocked(Mode, Obstacle),
    /// It would start, but its mode is unknown. Any guess could publish twice, or hide a failure.
    InvalidConfig(Diagnostic),
    NotTriggered(Mismatch),
    SkipMarker(&'static str),
    Observed,
}

/// The workflows of a commit, parsed.
pub struct Candidates {
    files: BTreeMap<String, Content>,
    workflows: Vec<Candidate>,
    inactive_keys: Vec<&'static str>,
}

struct Candidate {
    path: String,
    mode: Result<Mode, Diagnostic>,
    workflow: Result<Workflow, Invalid>,
}

pub fn candidates(snapshot: Snapshot, default_mode: Mode) -> Candidates {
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
        mode: match &config {
            Ok(config) => Ok(config.mode(path, default_mode)),
            Err(_) if is_always_own(path) => Ok(Mode::Own),
            Err(error) => Err(error.clone()),
        },
        workflow: (bytes(path, content).map_err(Invalid::from))
            .and_then(|bytes| Workflow::parse(path, bytes)),
    };
    Candidates {
        workflows: snapshot.workflows.iter().map(candidate).collect(),
        inactive_keys: config.map_or(Vec::new(), |config| config.inactive_keys().to_vec()),
        files: snapshot.workflows,
    }
}

fn bytes<'a>(path: &str, content: &'a Content) -> Result<&'a [u8], Diagnostic> {
    content.as_deref().map_err(|TooLarge(size)| {
        let message = format!("the file has {size} bytes, and the limit is {MAX_FILE_BYTES}");
        Diagnostic::new(path, Position::new(1, 1), message)
    })
}

impl Candidates {
    pub fn need_changes(&self, event: &Event<'_>) -> bool {
        let mut valid = self.workflows.iter().flat_map(|it| &it.workflow);
        valid.any(|workflow| workflow.on.needs_changes(event))
    }

    pub fn judge(
        self,
        event: &Event<'_>,
        changed: Option<&[String]>,
        pinned: &Pinned,
    ) -> Judgement {
        let judge = |candidate: Candidate| Judged {
            name: match &candidate.workflow {
                Ok(workflow) => workflow.display_name().to_owned(),
                Err(_) => candidate.path.clone(),
            },
            path: candidate.path.clone(),
            verdict: verdict(candidate, &self.files, event, changed, pinned),
        };
        Judgement {
            workflows: self.workflows.into_iter().map(judge).collect(),
            inactive_keys: self.inactive_keys,
        }
    }
}

fn verdict(
    candidate: Candidate,
    files: &BTreeMap<String, Content>,
    event: &Event<'_>,
    changed: Option<&[String]>,
    pinned: &Pinned,
) -> Verdict {
    if candidate.mode == Ok(Mode::Observe) {
        return Verdict::Observed;
    }
    let changes = changed.map_or(Changes::Unknown, Changes::Paths);
    let triggered = match &candidate.workflow {
        Ok(workflow) => workflow.on.matches(event, changes),
        // Its filters are unknown, so it is reported for new code, but not for each label.
        Err(_) if brings_code(event) => Ok(()),
        Err(_) => Err(Mismatch::Event),
    };
    if let Err(mismatch) = triggered {
        return Verdict::NotTriggered(mismatch);
    }
    if let Some(marker) = skip_marker(&pinned.head.message) {
        return Verdict::SkipMarker(marker);
    }
    let mode = match candidate.mode {
        Ok(mode) => mode,
        Err(error) => return Verdict::InvalidConfig(error),
    };
    if let Some(obstacle) = pinned.obstacle {
        return Verdict::Blocked(mode, obstacle);
    }
    let read = |path: &str| files.get(path)?.as_deref().ok();
    match (candidate.workflow).and_then(|workflow| Resolved::new(workflow, read)) {
        Ok(resolved) => {
            let text =
                |path: &str| Some((path.into(), String::from_utf8_lossy(read(path)?).into()));
            let sources = resolved.paths().filter_map(text).collect();
            Verdict::Start(mode, Box::new(resolved), sources)
        }
        Err(invalid) => Verdict::Invalid(mode, invalid),
    }
}

fn brings_code(event: &Event<'_>) -> bool {
    event
        .action
        .is_none_or(|action| matches!(action, "opened" | "synchronize" | "reopened"))
}
