//! `check`: validates workflows and the config, and warns of what a move would break. Offline.

mod jobs;
mod report;
mod repository;
mod target;

use crate::settings::ModeSetting;
use std::collections::btree_map::{BTreeMap, Entry};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

pub(super) use self::report::Report;
pub(super) use self::repository::Repository;
pub(super) use self::target::Target;

#[derive(clap::Args)]
pub struct Check {
    /// Workflow files, a config, an action.yml, folders or repositories [default: this repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object instead
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    modes: ModeSetting,
}

impl Check {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut report = Report::default();
        for target in self.targets(&mut report) {
            match Repository::load(&target) {
                Ok(repository) => repository.check(&target, self.modes.default_mode, &mut report),
                Err(error) => report.unreadable(&target.root, &error),
            }
        }
        // A reader such as `head` may have had enough.
        if self.json {
            let _ = writeln!(std::io::stdout(), "{:#}", report.json());
        } else {
            let _ = write!(anstream::stderr(), "{}", report.snippets());
            let _ = writeln!(std::io::stdout(), "{}", report.summary());
        }
        Ok(ExitCode::from(if report.is_valid() { 0 } else { 2 }))
    }

    /// One for each repository, so that none is read twice.
    fn targets(&self, report: &mut Report) -> Vec<Target> {
        let mut found: Vec<_> = (self.paths.iter())
            .map(|path| (path.clone(), Target::at(path)))
            .collect();
        if found.is_empty() {
            found.push((".".into(), Target::current()));
        }
        let mut targets = BTreeMap::new();
        for (path, target) in found {
            match target.map(|target| (targets.entry(target.root.clone()), target)) {
                Ok((Entry::Vacant(entry), target)) => _ = entry.insert(target),
                Ok((Entry::Occupied(entry), target)) => entry.into_mut().files.extend(target.files),
                Err(error) => report.unreadable(&path, &error),
            }
        }
        targets.into_values().collect()
    }
}
