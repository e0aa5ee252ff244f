//! The ways in which a pull request could pass its own gate by changing the files.

use std::collections::HashMap;

use super::{Case, Fate, Outline, Promise, Row, Sketch, Standing, Start};
use crate::job_patterns::lies_within;
use crate::{Grant, JobName};

impl Case<'_> {
    /// Whether the base branch's files have a say in the job.
    pub(super) fn guards(&self, name: JobName<'_>) -> bool {
        self.terms.gate.require.cover(name) || self.terms.never_bypass.may_match(name)
    }

    /// Each can be accepted by an approval of the commit.
    pub(super) fn breaches(&self, outline: &Outline, rows: &[Row]) -> Vec<String> {
        let mut breaches = self.broken_files();
        breaches.extend(self.skip_marker(outline));

        let mut now = HashMap::<_, Vec<_>>::new();
        for workflow in &outline.workflows {
            for job in &workflow.jobs {
                now.entry((&workflow.name, &job.name))
                    .or_default()
                    .push((workflow, job));
            }
        }
        for workflow in outline
            .on_base
            .iter()
            .flatten()
            .filter(|it| it.start.is_due())
        {
            let due = workflow.jobs.iter().filter(|it| it.fate != Fate::Skipped);
            for job in due.filter(|job| self.guards(workflow.name_of(job))) {
                let heirs = now
                    .get(&(&workflow.name, &job.name))
                    .map_or(&[][..], Vec::as_slice);
                // A namesake elsewhere stands in only for a file that has moved.
                let heir = heirs.iter().find(|(it, _)| it.path == workflow.path);
                let change = match heir.or(heirs.first()) {
                    Some(heir) => weakening((workflow, job), *heir, rows, &self.terms.grants),
                    None => Some(loss(workflow, outline)),
                };
                let name = workflow.name_of(job);
                breaches.extend(change.map(|it| format!("The required job \"{name}\" {it}.")));
            }
        }
        breaches
    }

    fn broken_files(&self) -> Vec<String> {
        let newest = (self.runs.iter()).filter(|run| {
            !self
                .runs
                .iter()
                .any(|it| it.lane == run.lane && it.id > run.id)
        });
        let mistakes = newest.filter_map(|run| run.mistake.as_ref());
        let mut broken: Vec<_> = mistakes
            .map(|it| format!("A workflow is invalid: {it}"))
            .collect();
        broken.sort();
        broken.dedup();
        broken
    }

    fn skip_marker(&self, outline: &Outline) -> Option<String> {
        outline.workflows.iter().find_map(|workflow| {
            let Start::Marked(marker) = &workflow.start else {
                return None;
            };
            let counts = |name| self.guards(name) || (workflow.is_own && !self.is_advisory(name));
            (workflow.names().any(counts)).then(|| {
                format!("The commit's message has {marker}, so jobs that count did not run.")
            })
        })
    }
}

fn loss(workflow: &Sketch, outline: &Outline) -> String {
    let now = outline.workflows.iter().find(|it| it.path == workflow.path);
    match now.map(|it| &it.start) {
        Some(Start::Invalid(mistake)) => format!("is in a file that is now invalid: {mistake}"),
        _ => "was deleted or renamed".to_owned(),
    }
}

fn weakening(
    (workflow, job): (&Sketch, &Promise),
    (new_workflow, new_job): (&Sketch, &Promise),
    rows: &[Row],
    grants: &[Grant],
) -> Option<String> {
    let is_about_it = |row: &&Row| {
        let is_cell = !job.is_exact && lies_within(&row.name, &job.name);
        row.workflow == workflow.name
            && (row.name == job.name || is_cell || lies_within(&job.name, &row.name))
    };
    // A bypass that no grant gives the job itself came through its `needs` or its condition.
    let did_not_run = |row: &Row| match row.standing {
        Standing::Bypassed => Grant::covering(grants, row.full_name()).is_none(),
        standing => standing == Standing::Skipped,
    };
    let was_skipped = || rows.iter().filter(is_about_it).any(did_not_run);
    Some(match &new_workflow.start {
        Start::Filtered(why) | Start::NotNow(why) => format!("no longer runs: {why}"),
        Start::OnPush if workflow.start != Start::OnPush => "now runs only for pushes".to_owned(),
        _ if workflow.is_own && !new_workflow.is_own => {
            "is now in a workflow that Crosscheck does not own".to_owned()
        }
        _ if new_job.fate == Fate::Skipped => "is now skipped by a condition".to_owned(),
        _ if new_job.basis != job.basis && was_skipped() => {
            "was skipped, and what decides that has been changed".to_owned()
        }
        _ => return None,
    })
}
