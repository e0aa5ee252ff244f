//! The jobs that `-j` asks for.

use std::collections::BTreeSet;

use anyhow::bail;
use crosscheck_workflow::{Invalid, Job, Workflow};

/// Drops all the rest. An invalid file stays, since it may hold the job.
pub fn choose_jobs(
    parsed: &mut Vec<(&String, Result<Workflow, Invalid>)>,
    wanted: &[String],
) -> anyhow::Result<()> {
    if wanted.is_empty() {
        return Ok(());
    }
    let answers_to = |job: &Job, word: &str| {
        let name = job.name.as_ref().map(|name| name.source());
        job.id.eq_ignore_ascii_case(word) || name.is_some_and(|it| it.eq_ignore_ascii_case(word))
    };
    let jobs = || parsed.iter().flat_map(|(_, it)| it).flat_map(|it| &it.jobs);
    let unknown = (wanted.iter()).find(|word| !jobs().any(|job| answers_to(job, word)));
    if let Some(word) = unknown.filter(|_| parsed.iter().all(|(_, it)| it.is_ok())) {
        let ids: BTreeSet<_> = jobs().map(|job| job.id.as_str()).collect();
        bail!(
            "there is no job {word:?}; there are: {}",
            Vec::from_iter(ids).join(", ")
        );
    }
    parsed.retain_mut(|(_, workflow)| {
        let Ok(workflow) = workflow else { return true };
        let jobs = workflow.jobs.iter();
        let chosen = jobs.filter(|job| wanted.iter().any(|word| answers_to(job, word)));
        workflow.keep_jobs(chosen.map(|job| job.id.clone()).collect());
        !workflow.jobs.is_empty()
    });
    Ok(())
}
