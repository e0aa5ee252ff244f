//! `require`: the checks of other Apps that count, and what has yet to appear.

use crosscheck_protocol::Conclusion;

use super::rows::{seconds, standing};
use super::{Case, Fate, Outline, OutsideCheck, Promise, Row, Sketch, Standing, Start};
use crate::JobName;
use crate::job_patterns::{JobPattern, lies_within};

/// It names a check after its job alone.
const ACTIONS_APP: &str = "github-actions";

impl Case<'_> {
    /// `own` are the rows of Crosscheck's runs.
    pub(super) fn required_rows(&self, outline: &Outline, own: &[Row]) -> Vec<Row> {
        let reported = self.outside.iter();
        let mut rows: Vec<_> = reported
            .filter_map(|it| self.outside_row(outline, it))
            .collect();
        rows.extend(self.unreported(outline));
        for pattern in &self.terms.gate.require.0 {
            let is_seen = own
                .iter()
                .chain(&rows)
                .any(|it| pattern.reaches(it.full_name()));
            if !is_seen && !self.is_excused(outline, pattern) {
                let name = JobName {
                    workflow: "",
                    job: pattern.written(),
                };
                rows.push(Row::new(name, Standing::Expected));
            }
        }
        rows.iter_mut().for_each(|row| self.waive(row));
        rows
    }

    /// `None` unless the check is required.
    fn outside_row(&self, outline: &Outline, check: &OutsideCheck) -> Option<Row> {
        let has_it = |it: &&Sketch| {
            check.app == ACTIONS_APP && it.jobs.iter().any(|job| reports(check, job))
        };
        let homes: Vec<_> = outline.workflows.iter().filter(has_it).collect();
        let workflows: Vec<&str> = match homes.is_empty() {
            true => vec![""],
            // GitHub's copy of a workflow that Crosscheck owns has no say.
            false => (homes
                .iter()
                .filter(|it| !it.is_own)
                .map(|it| it.name.as_str()))
            .collect(),
        };
        let mut names = (workflows.into_iter()).map(|workflow| JobName {
            workflow,
            job: &check.name,
        });
        let name = names.find(|it| self.terms.gate.require.reach(*it))?;

        let is_bad = |it: Conclusion| it.is_failure() || it == Conclusion::Cancelled;
        let mut suite =
            (self.outside.iter()).filter(|it| it.app == check.app && it.suite == check.suite);
        let standing = match standing(check.status, check.conclusion) {
            // Another App does not say why it skipped.
            Standing::Skipped if suite.any(|it| it.conclusion.is_some_and(is_bad)) => {
                Standing::Blocked
            }
            standing => standing,
        };
        Some(Row {
            seconds: seconds(check.started_at, check.completed_at),
            ..Row::new(name, standing)
        })
    }

    /// GitHub Actions reports a job only once it is reached, so the files must say what is to come.
    fn unreported(&self, outline: &Outline) -> Vec<Row> {
        let is_due = |it: &&Sketch| !it.is_own && matches!(it.start, Start::Now | Start::OnPush);
        let mut rows = Vec::new();
        for workflow in outline.workflows.iter().filter(is_due) {
            let awaited = workflow.jobs.iter().filter(|job| {
                job.fate != Fate::Skipped
                    && self.terms.gate.require.reach(workflow.name_of(job))
                    && !(self.outside.iter()).any(|it| it.app == ACTIONS_APP && reports(it, job))
            });
            rows.extend(awaited.map(|job| Row::new(workflow.name_of(job), Standing::Expected)));
        }
        rows
    }

    /// Whether the files explain why nothing matches the pattern.
    fn is_excused(&self, outline: &Outline, pattern: &JobPattern) -> bool {
        let has_it = |it: &&Sketch| it.names().any(|name| pattern.reaches(name));
        let mut on_base = outline.on_base.iter().flatten();
        let is_explained = |it: &Sketch| match it.start {
            Start::Now | Start::Filtered(_) | Start::Marked(_) => true,
            Start::OnPush => !it.is_own || self.was_pushed,
            Start::NotNow(_) | Start::Invalid(_) => false,
        };
        // What the base branch runs and the commit does not is a breach, and is reported as one.
        on_base.any(|it| has_it(&it) && (it.start.is_due() || is_explained(it)))
            || outline.workflows.iter().filter(has_it).any(is_explained)
    }
}

/// Whether a check is that of the job, of one in it, or of the call or matrix around it.
fn reports(check: &OutsideCheck, job: &Promise) -> bool {
    let is_skipped = check.conclusion == Some(Conclusion::Skipped);
    let known_part = job.name.split("${{").next().unwrap_or_default();
    check.name == job.name
        || (is_skipped && lies_within(&job.name, &check.name))
        || (!job.is_exact && lies_within(&check.name, &job.name))
        || (!job.is_exact && known_part != job.name && check.name.starts_with(known_part))
}
