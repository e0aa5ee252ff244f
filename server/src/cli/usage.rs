//! `usage`: the machine time of a run.

use comfy_table::CellAlignment;

use super::client::Server;
use super::runs::state;
use super::table;
use crate::duration;
use crate::ids::RunId;
use crate::resource::{Job, RunWithJobs};

pub async fn of(server: &Server, id: RunId) -> anyhow::Result<String> {
    let RunWithJobs { run, jobs, .. } = server.get(&format!("/runs/{id}")).await?;
    let heading = format!("{} #{} in {}", run.workflow, run.number, run.repository);
    let heading = heading.replace(char::is_control, " ");
    let body = match run.reason {
        Some(reason) => reason.replace(|c: char| c.is_control() && c != '\n', " "),
        None => report(&jobs),
    };
    let result = state(run.status, run.conclusion);
    Ok(format!("{heading}: {result}\n\n{body}"))
}

/// Each job's latest attempt. One that has not finished on a machine has no run time.
fn report(jobs: &[Job]) -> String {
    let run_time = |job: &Job| duration::seconds_between(job.started_at, job.completed_at);
    let shown = |seconds: Option<i64>| seconds.map_or("-".to_owned(), duration::format);
    let row = |job: &Job| {
        let result = state(job.status, job.conclusion).to_owned();
        [job.name.clone(), result, shown(run_time(job))]
    };
    let total = jobs.iter().filter_map(run_time).sum();
    let total = ["Total".to_owned(), String::new(), shown(Some(total))];
    let mut table = table(
        ["JOB", "RESULT", "RUN TIME"],
        jobs.iter().map(row).chain([total]),
    );
    if let Some(times) = table.column_mut(2) {
        times.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}
