//! Commands in comments, buttons, and what a new push cancels.

use github_sim::Delivery;

use super::{Change, LINT_AND_GPU, SKIP_GPU, assert_has};
use crate::story::Story;

/// `flaky` fails until the test releases it.
const FLAKY: &str = "name: CI
on: pull_request
jobs:
  flaky: {runs-on: self-hosted, steps: [run: 'echo flaky >> $TRACE; test -e $SCRATCH/go']}
  lint: {runs-on: self-hosted, steps: [run: 'echo lint >> $TRACE']}
  after: {needs: flaky, runs-on: self-hosted, steps: [run: 'echo after >> $TRACE']}
";

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_job_is_run_again_while_the_rest_goes_on() {
    let story = Story::new().await;
    let workflow = format!("{FLAKY}  gpu: {{runs-on: gpu, steps: [run: 'true']}}");
    let change = Change::of(&story, &workflow, "").await;
    change.gate("failure", "flaky failed").await;
    story.release();
    assert_has(
        &change.command("stranger", "/re-run").await,
        "stranger is not allowed to",
    );
    assert_has(
        &change.command("author", "/re-run all").await,
        "is still running",
    );
    assert_has(
        &change.command("author", "/re-run nothing").await,
        "no job of this commit is named",
    );
    let quoted = change
        .comment("author", "> /cancel\n\n```\n/cancel\n```")
        .await;

    assert_eq!(change.command("author", "/Re-Run flaky").await, "+1");
    change.gate("pending", "3 of 4").await;
    assert_eq!(story.trace(), ["after", "flaky", "flaky", "lint"]);
    assert!(
        story
            .repo
            .reactions(quoted.payload["comment"]["id"].as_u64().unwrap())
            .is_empty()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_is_obeyed_and_answered_once() {
    let story = Story::new().await;
    let change = Change::of(&story, FLAKY, "").await;
    story.finished(&change.head).await;
    let comment = change.comment("author", "/re-run all\n/help").await;
    story
        .api
        .run_when(&change.head, |it| {
            it.attempt == 2 && it.status == "completed"
        })
        .await
        .unwrap();
    change
        .send(Delivery::new("issue_comment", comment.payload))
        .await;
    story.check_runs(&change.head).await;

    let [_, reply] = &story.repo.comments(1)[..] else {
        panic!("{:#?}", story.repo.comments(1))
    };
    assert_has(&reply.body, "/approve-ci SHA");
    // The reply names commands, and is none.
    let own = story
        .outcome(&story.repo.comment_event(reply).unwrap())
        .await;
    assert_eq!(own["outcome"], "ignored");
    assert_eq!(story.finished(&change.head).await.attempt, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn cancel_turns_the_gate_red_and_bypass_needs_a_maintainer_and_a_reason() {
    let story = Story::new().await;
    let change = Change::of(&story, LINT_AND_GPU, SKIP_GPU).await;
    change.jobs(&["lint: success", "gpu: queued"]).await;
    assert_eq!(change.command("author", "/cancel").await, "+1");
    change.gate("failure", "CI / gpu cancelled").await;
    assert_has(
        &change.command("author", "/cancel").await,
        "nothing is running",
    );

    assert_has(
        &change.command("author", "/bypass gpu mine").await,
        "it takes role:maintain",
    );
    assert_has(
        &change.command("keeper", "/bypass gpu").await,
        "needs a name and a reason",
    );
    assert_has(
        &change.command("keeper", "/bypass cpu busy").await,
        "no job or rule",
    );
    assert_eq!(
        change
            .command("keeper", "/bypass CI / gpu the driver is broken")
            .await,
        "+1"
    );
    let gate = change.gate("success", "1 passed, 1 bypassed").await;
    assert_has(
        &gate.summary,
        r#"by keeper under "/bypass": the driver is broken"#,
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn githubs_buttons_and_the_gates_run_jobs_again() {
    let story = Story::new().await;
    let change = Change::of(&story, FLAKY, "").await;
    let finished = async |attempt| {
        let run = story.api.run_when(&change.head, |it| {
            it.attempt == attempt && it.status == "completed"
        });
        run.await.unwrap()
    };
    finished(1).await;
    let checks = story.check_runs(&change.head).await;
    let lint = checks.iter().find(|it| it.name == "CI / lint").unwrap();
    change
        .send(story.repo.rerequest(lint, "reviewer").await.unwrap())
        .await;
    finished(2).await;
    assert_eq!(story.trace(), ["flaky", "lint", "lint"]);

    change
        .send(
            story
                .repo
                .rerequest_suite(&change.head, "reviewer")
                .await
                .unwrap(),
        )
        .await;
    finished(3).await;
    let gate = change.gate("failure", "flaky failed").await;
    story.release();
    let refused = story
        .outcome(&story.repo.press(&gate, "rerun", "stranger").await.unwrap())
        .await;
    assert_has(refused["detail"].as_str().unwrap(), "it takes role:write");
    change
        .send(story.repo.press(&gate, "rerun", "reviewer").await.unwrap())
        .await;
    change.gate("success", "3 passed").await;
    assert_eq!(
        story.trace(),
        ["after", "flaky", "flaky", "flaky", "lint", "lint", "lint"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_push_or_closing_cancels_what_is_superseded() {
    let story = Story::without_agents().await;
    let mut change = Change::of(&story, LINT_AND_GPU, "").await;
    let first = change.head.clone();
    change.push("Revise", &[("code.c", "2")]).await;
    assert_eq!(
        story.finished(&first).await.conclusion.unwrap(),
        "cancelled"
    );
    super::gate(&story, &first, "failure", "cancelled").await;
    change.jobs(&["lint: queued", "gpu: queued"]).await;
    change.send(change.pull.close().await.unwrap()).await;
    change.jobs(&["lint: cancelled", "gpu: cancelled"]).await;

    change.send(change.pull.reopen().await.unwrap()).await;
    change.gate("pending", "0 of 2").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_config_can_let_superseded_runs_finish() {
    let mut story = Story::without_agents().await;
    let mut change = Change::of(&story, LINT_AND_GPU, "cancel-superseded: false").await;
    let first = change.head.clone();
    change.push("Revise", &[("code.c", "2")]).await;
    story.start_agent("box", &["--label", "gpu"]).await.unwrap();
    assert_eq!(story.finished(&first).await.conclusion.unwrap(), "success");
}
