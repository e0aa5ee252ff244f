//! When there is a gate, and what it says.

use github_sim::CheckConclusion::{Failure, Success};
use serde_json::Value;
use testbed::eventually;

use super::{CONFIG, Change, LINT_AND_GPU, SKIP_GPU, assert_has, prepare};
use crate::story::{CI, Story, WAIT, one_step, refusal};

#[tokio::test(flavor = "multi_thread")]
async fn a_watched_repository_has_no_gate_until_its_config_asks_for_one() {
    let story = Story::setting("CROSSCHECK_DEFAULT_MODE", "shadow")
        .await
        .and_agent()
        .await;
    let change = Change::of(&story, &one_step("pull_request", "false"), "").await;
    story.finished(&change.head).await;
    change.comment("author", "/help").await;
    let checks = story.checks(&story.repo, &change.head).await.unwrap();
    assert_eq!(
        Vec::from_iter(checks.iter().map(|it| &it.name)),
        ["CI / build"]
    );
    assert_eq!(story.repo.comments(1).len(), 1);
    assert_has(
        &refusal(story.cli(&["why", "acme/widgets#1"]).await.unwrap()),
        "a `gate:` section",
    );

    story
        .outcome(
            &story
                .commit("main", &[(CONFIG, "gate:\n  when-empty: fail")])
                .await,
        )
        .await;
    change.comment("author", "And now?").await;
    change.gate("pending", "Waiting to hear").await;
    change.comment("author", "/re-run").await;
    let gate = change.gate("failure", "when-empty: fail").await;
    assert_has(&gate.summary, "left to GitHub Actions");
}

#[tokio::test(flavor = "multi_thread")]
async fn it_says_why_each_workflow_did_not_run() {
    let story = Story::without_agents().await;
    let skipped =
        one_step("pull_request", "true").replace("    runs-on", "    if: false\n    runs-on");
    let files = [
        (
            ".github/workflows/paths.yml",
            one_step("{pull_request: {paths: [src/**]}}", "true"),
        ),
        (
            ".github/workflows/branch.yml",
            one_step("{pull_request: {branches: [next]}}", "true"),
        ),
        (
            ".github/workflows/nightly.yml",
            one_step("workflow_dispatch", "true"),
        ),
        (".github/workflows/skipped.yml", skipped),
    ];
    prepare(
        &story,
        &files.each_ref().map(|(path, text)| (*path, text.as_str())),
    )
    .await;
    let mut change = Change::open(&story, "topic", &[("README.md", "new")]).await;
    let summary = change
        .gate("success", "Nothing to run, which passes")
        .await
        .summary;
    let why = change.why().await;
    for reason in [
        "`paths` leaves out every changed file",
        "`branches` leaves out the branch `main`",
        "`on` does not list `pull_request`",
        "every job was skipped by its condition",
    ] {
        assert_has(&why, reason);
        assert_has(&summary, &reason.replace('`', "'"));
    }

    change
        .push("Break", &[(CI, "on: pull_request\njobs:\n  a: {steps: 1}")])
        .await;
    assert_has(
        &change.gate("failure", "invalid").await.summary,
        "invalid at .github/workflows/ci.yml:3:",
    );
    story.commit("main", &[("README.md", "other")]).await;
    change.push("Again", &[("b", "b")]).await;
    change.gate("failure", "merge conflict").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_never_green_between_one_workflow_and_the_next() {
    let story = Story::new().await;
    let follower = one_step(
        "{workflow_run: {workflows: [CI], types: [completed]}}",
        WAIT,
    )
    .replace("name: CI", "name: After");
    let first = one_step("pull_request", "true");
    prepare(
        &story,
        &[(CI, &first), (".github/workflows/after.yml", &follower)],
    )
    .await;
    let change = Change::open(&story, "topic", &[("a", "a")]).await;
    change.gate("pending", "1 of 2").await;
    story.release();
    change.gate("success", "2 passed").await;
    let checks = story.repo.check_runs(&change.head);
    assert_eq!(
        checks.iter().filter(|it| it.name == "crosscheck").count(),
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_skip_after_a_failure_is_no_pass_and_advisory_jobs_neither_block_nor_delay() {
    let story = Story::new().await;
    let workflow = "name: CI
on: pull_request
jobs:
  probe: {runs-on: self-hosted, steps: [run: 'test -e $SCRATCH/go']}
  xpu: {runs-on: xpu, steps: [run: 'true']}
  test: {needs: probe, runs-on: self-hosted, steps: [run: 'true']}";
    let change = Change::of(&story, workflow, "gate: {advisory: [probe, xpu]}").await;
    change
        .gate("failure", "test not run: a job that it needs did not pass")
        .await;
    story.release();
    change.command("author", "/re-run probe").await;
    change
        .gate("success", "2 passed, 1 advisory still running")
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn it_serves_a_repository_without_agents() {
    let story = Story::setting("CROSSCHECK_DEFAULT_MODE", "observe").await;
    let config = format!("{SKIP_GPU}gate: {{require: ['CI / *', coverage, docs/build]}}");
    let change = Change::of(&story, LINT_AND_GPU, &config).await;
    let report = async |app, name, conclusion| {
        change
            .send(
                story
                    .repo
                    .other_check(app, &change.head, name, conclusion)
                    .await
                    .unwrap(),
            )
            .await;
    };
    change.gate("pending", "0 of 4").await;
    report("github-actions", "lint", Some(Success)).await;
    report("codecov", "coverage", Some(Success)).await;
    change
        .send(
            story
                .repo
                .status(&change.head, "docs/build", "success")
                .await
                .unwrap(),
        )
        .await;
    change.gate("pending", "3 of 4").await;
    report("github-actions", "gpu", Some(Failure)).await;
    change.gate("failure", "CI / gpu failed").await;
    change.label("keeper").await;
    change.gate("success", "3 passed, 1 bypassed").await;
    assert_eq!(change.audit().await, ["granted keeper: CI / gpu"]);
    report("codecov", "coverage", None).await;
    change.gate("pending", "3 of 4").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pull_request_cannot_rid_itself_of_a_required_job_without_approval() {
    let story = Story::new().await;
    let workflow = one_step("pull_request", "true");
    let mut change = Change::of(&story, &workflow, "gate: {require: ['CI / build']}").await;
    change.gate("success", "1 passed").await;
    for (message, changed, complaint) in [
        (
            "Rename",
            workflow.replace("build:", "other:"),
            "was deleted or renamed",
        ),
        (
            "Skip",
            workflow.replace("    runs-on", "    if: false\n    runs-on"),
            "is now skipped",
        ),
        (
            "Filter",
            one_step("{pull_request: {paths: [none]}}", "true"),
            "no longer runs",
        ),
        (
            "Retrigger",
            one_step("pull_request_target", "true"),
            "no longer runs",
        ),
        ("Break", "jobs: 1".to_owned(), "invalid"),
        ("Hurry [skip ci]", workflow.clone(), "[skip ci]"),
    ] {
        change.push(message, &[(CI, &changed)]).await;
        change.gate("failure", complaint).await;
    }
    change
        .send(change.pull.by("author").review("approved").unwrap())
        .await;
    let gate = change.gate("failure", "[skip ci]").await;
    change
        .send(
            story
                .repo
                .press(&gate, "approve", "reviewer")
                .await
                .unwrap(),
        )
        .await;
    assert_has(
        &change.gate("success", "").await.summary,
        "Accepted by reviewer",
    );
    let deleted = change
        .send(change.pull.remove("Delete", &[CI]).await.unwrap())
        .await;
    super::gate(
        &story,
        deleted.head_sha(),
        "failure",
        "was deleted or renamed",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invalid_config_grants_nothing_and_a_change_to_it_is_validated() {
    let story = Story::new().await;
    let broken = format!("{SKIP_GPU}    survives-psuh: true\n");
    let change = Change::of(&story, LINT_AND_GPU, &broken).await;
    change.label("keeper").await;
    change.jobs(&["lint: success", "gpu: queued"]).await;
    change.gate("failure", ".crosscheck/config.yml:10:5").await;

    story
        .outcome(&story.commit("main", &[(CONFIG, SKIP_GPU)]).await)
        .await;
    change.gate("success", "1 passed, 1 bypassed").await;
    let breaking = Change::open(&story, "config", &[(CONFIG, "gate:\n  when-empty: maybe")]).await;
    breaking
        .gate(
            "failure",
            "makes the config invalid: .crosscheck/config.yml:2:",
        )
        .await;
    let granting = "bypass: [{name: Mine, jobs: '*', when: {paths-only: '**'}}]";
    let granting = Change::open(&story, "grant", &[(CONFIG, granting)]).await;
    granting.jobs(&["lint: success", "gpu: queued"]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn another_base_branch_brings_its_own_settings() {
    let story = Story::new().await;
    let config = format!("{SKIP_GPU}branches:\n  'release/*': {{bypass: []}}");
    let change = Change::of(&story, LINT_AND_GPU, &config).await;
    change.label("keeper").await;
    change.gate("success", "1 bypassed").await;
    story.commit("release/1", &[("version", "1")]).await;
    change
        .send(change.pull.retarget("release/1").await.unwrap())
        .await;
    change.gate("pending", "1 of 2").await;
    let replayed = async || {
        story
            .api
            .runs(&change.head)
            .await
            .ok()
            .filter(|it| it.len() == 2)
    };
    eventually("a run on the new base", replayed).await.unwrap();
    change.jobs(&["lint: success", "gpu: queued"]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_without_a_green_gate_is_recorded() {
    let story = Story::new().await;
    let green = Change::of(&story, LINT_AND_GPU, SKIP_GPU).await;
    green.label("keeper").await;
    green.gate("success", "").await;
    green.send(green.pull.merge().await.unwrap()).await;
    let hasty = Change::open(&story, "hasty", &[("b", "b")]).await;
    hasty.gate("pending", "1 of 2").await;
    hasty
        .send(hasty.pull.by("keeper").merge().await.unwrap())
        .await;

    let page: Value = story
        .api
        .get("/ungated-merges?repo=acme/widgets")
        .await
        .unwrap();
    let [merge] = &page["items"].as_array().unwrap()[..] else {
        panic!("{page:#}")
    };
    let told = ["sha", "merged_by", "gate"].map(|it| merge[it].as_str().unwrap());
    assert_eq!(told, [&hasty.head, "keeper", "1 of 2 jobs done"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bypass_in_one_pull_request_does_not_pass_another_with_the_same_head() {
    let story = Story::new().await;
    let first = Change::of(&story, LINT_AND_GPU, SKIP_GPU).await;
    first.label("keeper").await;
    first.gate("success", "1 bypassed").await;
    story.commit("release/1", &[("version", "1")]).await;
    let twin = story
        .repo
        .open_pull_request_as("author", "topic", "release/1", "Twin");
    let twin = Change::hear(&story, twin.await.unwrap()).await;
    twin.gate("pending", "1 of 2").await;
    twin.send(twin.pull.close().await.unwrap()).await;
    first.gate("success", "1 bypassed").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn it_waits_for_a_push_whose_webhook_comes_after_the_pull_requests() {
    let story = Story::new().await;
    let change = Change::of(
        &story,
        &one_step("{push: {branches: [topic]}}", "false"),
        "",
    )
    .await;
    let push = story.commit("topic", &[("code.c", "2")]).await;
    let mut synchronised = change.pull.label("any").await.unwrap();
    synchronised.payload["action"] = "synchronize".into();
    change.send(synchronised).await;
    super::gate(&story, push.head_sha(), "pending", "").await;
    story.deliver(&push).await.unwrap();
    super::gate(
        &story,
        push.head_sha(),
        "failure",
        "CI / build (on push) failed",
    )
    .await;
}
