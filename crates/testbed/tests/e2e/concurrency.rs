//! Concurrency groups, across runs and files.

use serde_json::Value;

use crate::story::{CI, Story, WAIT, one_step};

fn grouped(concurrency: &str) -> String {
    let script = format!("echo ready\n{WAIT}\necho \"$GITHUB_SHA\" >> \"$TRACE\"");
    one_step("push", &script) + "concurrency: " + concurrency
}

const NEWEST_ONLY: &str = "{group: 'ci-${{ github.ref }}', cancel-in-progress: true}";

async fn conclusion(story: &Story, sha: &str) -> String {
    story.finished(sha).await.conclusion.unwrap()
}

async fn pending(story: &Story, sha: &str) -> Value {
    let run = story
        .api
        .run_when(sha, |run| run.status == "pending")
        .await
        .unwrap();
    story.api.get(&format!("/runs/{}", run.id)).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn one_runs_and_one_waits_also_across_a_crash() {
    let mut story = Story::new().await;
    let first = story.push(&[(CI, &grouped("Deploy"))]).await;
    story.logged(&first, "build", "ready").await;
    let second = story.push(&[("a", "")]).await;
    assert_eq!(pending(&story, &second).await["waits_in"][0], "deploy");
    let third = story.push(&[("b", "")]).await;
    assert_eq!(conclusion(&story, &second).await, "cancelled");
    pending(&story, &third).await;

    story.kill_server().unwrap();
    story.release();
    story.restart_server().await.unwrap();
    assert_eq!(conclusion(&story, &third).await, "success");
    let trace = std::fs::read_to_string(story.folder().join("trace")).unwrap();
    assert_eq!(trace, format!("{first}\n{third}\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_newer_commit_cancels_an_older_one_and_a_late_one_cancels_nothing() {
    let story = Story::new().await;
    let oldest = story.push(&[(CI, &grouped(NEWEST_ONLY))]).await;
    story.logged(&oldest, "build", "ready").await;
    let delayed = story.commit("main", &[("a", "")]).await;
    let newest = story.push(&[("b", "")]).await;
    let reason = story.finished(&oldest).await.jobs.remove(0).reason.unwrap();
    assert!(reason.contains("`ci-refs/heads/main`"), "{reason}");
    story.logged(&newest, "build", "ready").await;

    story.deliver(&delayed).await.unwrap();
    assert_eq!(conclusion(&story, delayed.head_sha()).await, "cancelled");
    story.release();
    assert_eq!(conclusion(&story, &newest).await, "success");
    assert_eq!(story.trace(), [newest]);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_a_burst_of_pushes_the_newest_survives() {
    let story = Story::without_agents().await;
    let mut pushes = vec![story.commit("main", &[(CI, &grouped(NEWEST_ONLY))]).await];
    for n in 0..5 {
        pushes.push(story.commit("main", &[("n", &n.to_string())]).await);
    }
    let deliveries = pushes.iter().map(|push| story.deliver(push));
    futures::future::try_join_all(deliveries).await.unwrap();
    let newest = pushes.pop().unwrap();
    for push in &pushes {
        assert_eq!(conclusion(&story, push.head_sha()).await, "cancelled");
    }
    let run = story.reached_a_job(newest.head_sha()).await;
    assert_eq!(run.states(), ["build: queued"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_in_another_file_shares_the_group_unless_that_file_is_shadowed() {
    let story = Story::new().await;
    let stopper = |branch| {
        format!(
        "on: {{push: {{branches: [{branch}]}}}}
jobs:
  stop: {{concurrency: {{group: GPU, cancel-in-progress: true}}, runs-on: self-hosted, steps: [run: 'true']}}"
    )
    };
    let files = [
        (
            CI,
            &*grouped("gpu").replace("on: push", "on: {push: {branches: [main]}}"),
        ),
        (".github/workflows/own.yml", &*stopper("own")),
        (".github/workflows/shadow.yml", &*stopper("shadow")),
        (
            ".crosscheck/config.yml",
            "workflows: {shadow: [shadow.yml]}",
        ),
    ];
    let sha = story.push(&files).await;
    story.logged(&sha, "build", "ready").await;
    for (branch, state) in [("shadow", "in_progress"), ("own", "cancelled")] {
        let push = story.commit(branch, &[("a", branch)]).await;
        story.deliver(&push).await.unwrap();
        assert_eq!(conclusion(&story, push.head_sha()).await, "success");
        let run = story.api.newest_run(&sha).await.unwrap();
        assert_eq!(run.jobs[0].state(), state);
    }
}
