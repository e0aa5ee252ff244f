//! Why a workflow did not run, why a bypass was refused, and what to do about a wait.

use crosscheck_workflow::{closest, did_you_mean};

use super::{Case, NotRun, Outline, Row, RunState, Sketch, Standing, Start};
use crate::{JobName, JobPatterns};

impl Case<'_> {
    pub(super) fn not_run(&self, outline: &Outline, rows: &[Row]) -> Vec<NotRun> {
        let reason = |workflow: &Sketch| {
            let runs: Vec<_> = self
                .runs
                .iter()
                .filter(|it| it.path == workflow.path)
                .collect();
            let mut own = rows
                .iter()
                .filter(|row| runs.iter().any(|it| row.run_id == Some(it.id)));
            Some(match (runs.last(), &workflow.start) {
                (
                    Some(RunState {
                        mistake: Some(mistake),
                        ..
                    }),
                    _,
                )
                | (None, Start::Invalid(mistake)) => {
                    format!("invalid at {mistake}")
                }
                (Some(_), _) => {
                    return own
                        .all(|it| it.standing == Standing::Skipped)
                        .then(|| "every job was skipped by its condition".to_owned());
                }
                (None, Start::Filtered(why) | Start::NotNow(why)) => why.clone(),
                (None, Start::Marked(marker)) => format!("the commit's message has {marker}"),
                _ if outline.lacked_modes => "the config is invalid".to_owned(),
                _ if !workflow.is_own
                    && rows
                        .iter()
                        .any(|it| it.run_id.is_none() && it.workflow == workflow.name) =>
                {
                    return None;
                }
                _ if !workflow.is_own => "it is left to GitHub Actions".to_owned(),
                _ if outline.obstacle.is_some() => outline.obstacle.clone()?,
                _ if outline.is_held => "awaiting approval".to_owned(),
                (None, Start::Now) => return None,
                _ => "it is for pushes, and this commit's push has not come or was filtered out"
                    .to_owned(),
            })
        };
        let entry = |it: &Sketch| {
            Some(NotRun {
                workflow: it.path.clone(),
                reason: reason(it)?,
            })
        };
        outline.workflows.iter().filter_map(entry).collect()
    }

    pub(super) fn refusals(&self, rows: &[Row]) -> Vec<String> {
        let mut refusals: Vec<_> = self
            .runs
            .iter()
            .flat_map(|it| it.refusals.clone())
            .collect();
        let protected = rows.iter().map(Row::full_name).filter(|name| {
            self.terms.never_bypass.may_match(*name)
                && self.terms.grants.iter().any(|it| it.jobs.matches(*name))
        });
        refusals.extend(
            protected.map(|name| format!("\"{name}\" is not bypassed: it is under never-bypass.")),
        );
        refusals.sort();
        refusals.dedup();
        refusals
    }
}

pub(super) fn advice(outline: &Outline, rows: &[Row]) -> Vec<String> {
    let counted = || rows.iter().filter(|it| !it.advisory);
    let mut advice: Vec<_> = counted()
        .filter(|it| it.is_unaccounted_for())
        .map(|it| unreported(outline, &it.name))
        .collect();
    if counted().any(|it| {
        it.standing == Standing::Expected && it.run_id.is_none() && !it.workflow.is_empty()
    }) {
        advice.push(
            "Required jobs that Crosscheck does not own are awaited from GitHub Actions."
                .to_owned(),
        );
    }
    if counted().any(|it| it.standing == Standing::Cancelled && it.run_id.is_some()) {
        advice.push("A cancelled job is no pass. A re-run starts it again.".to_owned());
    }
    advice
}

fn unreported(outline: &Outline, written: &str) -> String {
    let pattern = JobPatterns::parse(&[written]).unwrap_or_default();
    let has_it = |it: &&Sketch| {
        pattern.reach(JobName {
            workflow: "",
            job: &it.name,
        }) || it.names().any(|name| pattern.reach(name))
    };
    let names: Vec<_> = outline.jobs().map(|it| it.to_string()).collect();
    let why = match outline
        .workflows
        .iter()
        .find(has_it)
        .map(|it| (&it.path, &it.start))
    {
        Some((path, Start::NotNow(why))) => format!("{path} has not started, since {why}"),
        Some((path, Start::OnPush)) => format!("{path} waits for the commit's push"),
        _ => {
            let hint = did_you_mean(closest(written, names.iter().map(String::as_str)));
            format!(
                "another App may yet report it or, if the base branch has gained it, /re-run finds it{hint}"
            )
        }
    };
    format!("Nothing has reported \"{written}\": {why}")
}
