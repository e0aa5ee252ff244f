//! The gate's verdict on one commit: a pull request's head, or a merge group.

mod breaches;
mod case;
mod outline;
mod required;
mod rows;
mod verdict;

pub use self::case::{Case, JobState, OutsideCheck, RunState};
pub use self::outline::{Fate, Outline, Promise, Sketch, Start, are_related};
pub use self::verdict::{NotRun, Row, Standing, State, Verdict};
use crate::{JobName, WhenEmpty};

/// Of its check.
pub const NAME: &str = "crosscheck";

const UNHEARD: &str = "The webhook that brings this commit has not been processed. If that \
                       lasts, comment /re-run.";

impl Case<'_> {
    pub fn verdict(&self) -> Verdict {
        let mut verdict = Verdict {
            state: State::Pending,
            title: "Waiting to hear of this commit".to_owned(),
            problems: Vec::new(),
            wants_approval: false,
            jobs: Vec::new(),
            not_run: Vec::new(),
            notes: self
                .terms
                .refusals
                .iter()
                .map(ToString::to_string)
                .collect(),
        };
        let Some(outline) = self.outline else {
            verdict.notes.push(UNHEARD.to_owned());
            return verdict;
        };
        verdict.jobs = self.rows(outline);
        verdict.not_run = self.not_run(outline, &verdict.jobs);
        verdict.notes.extend(self.refusals(&verdict.jobs));
        self.find_problems(outline, &mut verdict);
        (verdict.state, verdict.title) = self.conclude(outline, &verdict);
        verdict
    }

    fn is_advisory(&self, name: JobName<'_>) -> bool {
        self.terms.gate.advisory.reach(name) && !self.terms.never_bypass.reach(name)
    }

    fn rows(&self, outline: &Outline) -> Vec<Row> {
        let mut rows = self.own_rows();
        if outline.obstacle.is_none() && !outline.is_held {
            rows.extend(self.required_rows(outline, &rows));
            if !outline.lacked_modes {
                rows.extend(self.unstarted(outline));
            }
        }
        for row in &mut rows {
            let name = row.full_name();
            // A call or matrix that ended as a whole is advisory only if nothing else is in it.
            let is_whole =
                self.terms.gate.advisory.matches(name) || self.holds_only_advisory(outline, row);
            row.advisory = self.is_advisory(name) && is_whole;
        }
        rows.sort_by_key(|it| (it.advisory, it.standing));
        rows
    }

    fn holds_only_advisory(&self, outline: &Outline, row: &Row) -> bool {
        let is_inside = |it: &JobName<'_>| {
            it.workflow == row.workflow && crate::job_patterns::lies_within(it.job, &row.name)
        };
        outline
            .jobs()
            .filter(is_inside)
            .all(|it| self.is_advisory(it))
    }

    fn not_run(&self, outline: &Outline, rows: &[Row]) -> Vec<NotRun> {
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
                _ if !workflow.is_own => "it is left to GitHub Actions".to_owned(),
                _ if outline.obstacle.is_some() => outline.obstacle.clone()?,
                _ if outline.is_held => "awaiting approval".to_owned(),
                (None, Start::Now) => return None,
                _ => "it is for pushes, and none has started it for this commit".to_owned(),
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

    fn refusals(&self, rows: &[Row]) -> Vec<String> {
        let mut refusals: Vec<_> = self
            .runs
            .iter()
            .flat_map(|it| it.refusals.clone())
            .collect();
        let protected = rows.iter().map(Row::full_name).filter(|name| {
            self.terms.never_bypass.matches(*name)
                && self.terms.grants.iter().any(|it| it.jobs.matches(*name))
        });
        refusals.extend(
            protected.map(|name| format!("\"{name}\" is not bypassed: it is under never-bypass.")),
        );
        refusals.sort();
        refusals.dedup();
        refusals
    }

    fn find_problems(&self, outline: &Outline, verdict: &mut Verdict) {
        let (problems, mut breaches) = (&mut verdict.problems, Vec::new());
        match &outline.obstacle {
            Some(obstacle) => problems.push(format!("Nothing could run: {obstacle}.")),
            None => breaches = self.breaches(outline, &verdict.jobs),
        }
        if let Some(Err(mistake)) = &outline.config {
            problems.push(format!("This change makes the config invalid: {mistake}"));
        }
        match (&self.terms.config_mistake, &outline.config) {
            // Otherwise the change that mends it could never be merged.
            (Some(mistake), Some(Ok(()))) => {
                breaches.push(format!(
                    "This change replaces a config that cannot be used: {mistake}"
                ));
            }
            (Some(mistake), _) => problems.push(format!("The config cannot be used: {mistake}")),
            (None, _) if outline.lacked_modes => {
                problems.push(
                    "The config was invalid when this commit came; comment /re-run.".to_owned(),
                );
            }
            (None, _) => {}
        }
        match &self.terms.approved_by {
            Some(who) => {
                (verdict.notes).extend(breaches.iter().map(|it| format!("Accepted by {who}. {it}")))
            }
            None => {
                verdict.wants_approval = !breaches.is_empty() || self.awaits_approval(outline);
                problems.extend(breaches);
                let doubt = self
                    .terms
                    .approval_doubt
                    .iter()
                    .filter(|_| verdict.wants_approval);
                verdict
                    .notes
                    .extend(doubt.map(|it| format!("An approval does not count: {it}.")));
            }
        }
    }

    fn awaits_approval(&self, outline: &Outline) -> bool {
        outline.is_held && self.terms.awaits_approval
    }

    fn conclude(&self, outline: &Outline, verdict: &Verdict) -> (State, String) {
        let counted: Vec<_> = verdict.jobs.iter().filter(|it| !it.advisory).collect();
        let count =
            |is_it: fn(Standing) -> bool| counted.iter().filter(|it| is_it(it.standing)).count();
        let (failed, open) = (count(Standing::is_failure), count(Standing::is_open));
        if self.awaits_approval(outline) {
            (
                State::ActionRequired,
                "Awaiting a maintainer's approval".to_owned(),
            )
        } else if let Some(problem) = verdict.problems.first() {
            let rest = if open > 0 {
                " Jobs are still running."
            } else {
                ""
            };
            (
                State::Failure,
                format!("{problem:.150}{rest}").replace('\n', " "),
            )
        } else if let Some(first) = counted.iter().find(|it| it.standing.is_failure()) {
            let more = if failed > 1 {
                format!(", and {} more did not pass", failed - 1)
            } else {
                String::new()
            };
            let rest = if open > 0 {
                "; others are still running"
            } else {
                ""
            };
            (
                State::Failure,
                format!(
                    "{:.150} {}{more}{rest}",
                    first.full_name().to_string(),
                    first.standing
                ),
            )
        } else if open > 0 {
            (
                State::Pending,
                format!("{} of {} jobs done", counted.len() - open, counted.len()),
            )
        } else if !self.is_settled || outline.is_held {
            (State::Pending, "Taking in the latest events".to_owned())
        } else if count(|it| it != Standing::Skipped) > 0 {
            (State::Success, tally(&verdict.jobs))
        } else {
            match self.terms.gate.when_empty {
                WhenEmpty::Pass => (
                    State::Success,
                    "Nothing to run, which passes (when-empty: pass)".to_owned(),
                ),
                WhenEmpty::Fail => (
                    State::Failure,
                    "Nothing to run, which fails (when-empty: fail)".to_owned(),
                ),
            }
        }
    }
}

/// Such as `3 passed, 1 bypassed`.
fn tally(rows: &[Row]) -> String {
    let kind = |row: &Row| match row.standing {
        standing if row.advisory && standing.is_open() => "advisory still running",
        standing if standing.is_failure() => "advisory failed",
        Standing::Bypassed => "bypassed",
        Standing::Excused => "allowed to fail",
        Standing::Skipped => "skipped",
        _ => "passed",
    };
    let kinds = [
        "passed",
        "bypassed",
        "skipped",
        "allowed to fail",
        "advisory failed",
        "advisory still running",
    ];
    let counts = kinds.map(|name| (rows.iter().filter(|it| kind(it) == name).count(), name));
    let present = counts.iter().filter(|(count, _)| *count > 0);
    present
        .map(|(count, name)| format!("{count} {name}"))
        .collect::<Vec<_>>()
        .join(", ")
}
