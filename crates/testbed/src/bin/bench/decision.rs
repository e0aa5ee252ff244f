//! The time from a webhook to the skip of a job that waits on a nested `ci-bypass` call.
//!
//! Each sample is a new pull request. It is labelled while its job is queued, and then gets a new
//! commit. There is no agent.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use github_sim::{Delivery, Repository, Visibility};
use sqlx::PgConnection;
use testbed::{Run, Testbed, eventually};

use crate::baseline::Baseline;
use crate::{WARM_UP, table};

const TARGET_MS: f64 = 100.0;
const PATIENCE: Duration = Duration::from_secs(60);
const JOB: &str = "Windows-GPU / Test";

const WORKFLOWS: [(&str, &str); 3] = [
    (
        ".github/workflows/ci.yml",
        include_str!("../../../demo/ci-bypass/ci.yml"),
    ),
    (
        ".github/workflows/windows-gpu.yml",
        include_str!("../../../demo/ci-bypass/windows-gpu.yml"),
    ),
    (
        ".github/workflows/check-bypass.yml",
        include_str!("../../../demo/ci-bypass/check-bypass.yml"),
    ),
];

const IS_SPARED: &str = "
    select exists (
        select from runs
        join jobs on jobs.run_id = runs.id
        join attempts on attempts.job_id = jobs.id
        where runs.head_sha = $1 and jobs.name = $2 and attempts.bypass is not null
            and attempts.conclusion in ('skipped', 'bypassed')
    )";

struct Bench {
    database: PgConnection,
    repository: Repository,
    testbed: Testbed,
}

/// Returns whether the target is met.
pub async fn measure(testbed: Testbed, samples: usize) -> Result<bool> {
    let github = &testbed.github;
    let repository = github
        .create_repository("acme/bench", Visibility::Public)
        .await?;
    repository.commit("main", "Add CI", &WORKFLOWS).await?;
    let baseline = Baseline::new(testbed.folder(), &repository).await?;
    let mut bench = Bench {
        database: testbed.database().await?,
        repository: repository.clone(),
        testbed,
    };

    let (mut labels, mut commits, mut fetches) = (Vec::new(), Vec::new(), Vec::new());
    for sample in 0..WARM_UP + samples {
        let branch = format!("topic-{sample}");
        repository
            .commit(&branch, "Begin", &[("topic.txt", &branch)])
            .await?;
        let (pull, opened) = repository
            .open_pull_request(&branch, "main", "Topic")
            .await?;
        bench.testbed.deliver(&opened).await?;
        bench.settle(&opened, "queued").await?;

        let labelled = pull.by("maintainer").label("skip-ci: windows-gpu").await?;
        labels.push(bench.time(&labelled, "bypassed").await?);

        let pushed = pull.commit("Revise", &[("revision.txt", &branch)]).await?;
        let merge = format!("refs/pull/{}/merge", pull.number());
        // Each goes first in turn, so that neither always finds the commit in a warm cache.
        if sample % 2 == 0 {
            fetches.push(baseline.fetch(&merge).await?);
        }
        commits.push(bench.time(&pushed, "skipped").await?);
        if sample % 2 == 1 {
            fetches.push(baseline.fetch(&merge).await?);
        }

        let closed = pull.close().await?;
        bench.testbed.deliver(&closed).await?;
        bench.settle(&closed, "skipped").await?;
    }

    table::heading(samples);
    let label = table::row("label to queued job bypassed", labels);
    let commit = table::row("new commit to job skipped", commits);
    table::row("bare git fetch", fetches);
    let verdict = |median| if median < TARGET_MS { "met" } else { "missed" };
    println!(
        "target, a median under {TARGET_MS} ms: {} for a label, {} for a new commit",
        verdict(label),
        verdict(commit)
    );
    Ok(label.max(commit) < TARGET_MS)
}

impl Bench {
    /// Polls the database, since the job's own `completed_at` is read before its transaction commits.
    async fn time(&mut self, delivery: &Delivery, conclusion: &str) -> Result<Duration> {
        let sha = delivery.head_sha();
        ensure!(!self.is_spared(sha).await?, "the job is spared too early");
        let began = Instant::now();
        self.testbed.deliver(delivery).await?;
        while !self.is_spared(sha).await? {
            ensure!(began.elapsed() < PATIENCE, "the job was never spared");
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let time = began.elapsed();
        self.settle(delivery, conclusion).await?;
        Ok(time)
    }

    async fn is_spared(&mut self, sha: &str) -> Result<bool> {
        let query = sqlx::query_scalar(IS_SPARED).bind(sha).bind(JOB);
        Ok(query.fetch_one(&mut self.database).await?)
    }

    /// Waits for the job's state and for the checks, so that no work runs into the next sample.
    async fn settle(&self, delivery: &Delivery, state: &str) -> Result<()> {
        let (api, sha) = (&self.testbed.api, delivery.head_sha());
        api.outcome(&delivery.id).await?;
        let has_state = |run: &Run| run.job(JOB).is_ok_and(|it| it.state() == state);
        api.run_when(sha, has_state).await?;
        eventually("the gate's check", async || {
            let checks = self.testbed.checks(&self.repository, sha).await.ok()?;
            let gate = checks.iter().rfind(|it| it.name == "crosscheck")?;
            (gate.conclusion.is_none() == (state == "queued")).then_some(())
        })
        .await
    }
}
