//! Pull requests: the merge commit, conflicts and forks.

use github_sim::{Delivery, PullRequest};
use serde_json::{Value, json};
use testbed::eventually;

use crate::story::{CI, Story, one_step};

const SHOW_MERGE: &str = r#"
name: CI
on: pull_request
jobs:
  build:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: |
          test "$(git rev-parse HEAD)" = "$GITHUB_SHA"
          echo "$GITHUB_REF $GITHUB_HEAD_REF>$GITHUB_BASE_REF" $(cat *.txt) >> "$TRACE"
"#;

/// A pull request that adds `topic.txt`, while `main` has since gained `main_file`.
async fn open(story: &Story, workflow: &str, main_file: &str) -> (PullRequest, Delivery) {
    story.commit("main", &[(CI, workflow)]).await;
    story
        .commit("topic", &[("topic.txt", "from-topic\n")])
        .await;
    story.commit("main", &[(main_file, "from-main\n")]).await;
    story
        .repo
        .open_pull_request("topic", "main", "Add a topic")
        .await
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_tested_at_its_merge_commit_and_reported_on_its_head() {
    let story = Story::new().await;
    let (pull, opened) = open(&story, SHOW_MERGE, "main.txt").await;
    story.deliver(&opened).await.unwrap();
    let run = story.finished(opened.head_sha()).await;

    assert_eq!(
        story.trace(),
        ["refs/pull/1/merge topic>main from-main from-topic"]
    );
    assert_eq!(
        Some(run.tested_sha.clone()),
        pull.merge_commit().await.unwrap()
    );
    assert_eq!(run.title, "Add a topic");
    assert_eq!(
        story.verdicts(opened.head_sha()).await,
        ["CI / build: Success"]
    );
    assert!(story.repo.check_runs(&run.tested_sha).is_empty());
    assert_eq!(
        story.decisions(&pull.label("docs").await.unwrap()).await,
        ["ci.yml: not_triggered"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_merge_commit_is_never_tested() {
    let story = Story::new().await;
    let (pull, _) = open(&story, SHOW_MERGE, "main.txt").await;
    story.repo.hold_merge_commits();
    let pushed = pull
        .commit("Revise", &[("topic.txt", "revised\n")])
        .await
        .unwrap();
    story.deliver(&pushed).await.unwrap();
    let is_waiting = async || {
        let delivery: Value = story
            .api
            .get(&format!("/deliveries/{}", pushed.id))
            .await
            .ok()?;
        delivery["detail"]
            .as_str()?
            .contains("merge commit")
            .then_some(())
    };
    eventually("a wait for the merge commit", is_waiting)
        .await
        .unwrap();
    story.repo.release_merge_commits().await.unwrap();

    story.finished(pushed.head_sha()).await;
    assert_eq!(
        story.trace(),
        ["refs/pull/1/merge topic>main from-main revised"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_commit_that_never_comes_is_reported() {
    let story = Story::setting("CROSSCHECK_FETCH_PATIENCE", "0").await;
    story.repo.hold_merge_commits();
    let (_, opened) = open(&story, SHOW_MERGE, "main.txt").await;
    assert_eq!(story.decisions(&opened).await, ["ci.yml: no_merge_commit"]);
    assert_eq!(story.verdicts(opened.head_sha()).await, ["CI: Failure"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_late_delivery_for_an_older_head_starts_nothing() {
    let story = Story::without_agents().await;
    let (pull, opened) = open(&story, SHOW_MERGE, "main.txt").await;
    pull.commit("Revise", &[("topic.txt", "revised\n")])
        .await
        .unwrap();
    assert_eq!(
        story.outcome(&opened).await["detail"],
        "The pull request has a newer head."
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conflict_is_reported_even_when_the_push_of_the_same_commit_runs() {
    let story = Story::new().await;
    let (pull, _) = open(
        &story,
        &one_step("[push, pull_request]", "true"),
        "topic.txt",
    )
    .await;
    let push = story.commit("topic", &[("more.txt", "more")]).await;
    let mut synchronised = pull.label("any").await.unwrap();
    synchronised.payload["action"] = "synchronize".into();
    let sha = push.head_sha();
    assert_eq!(synchronised.head_sha(), sha);

    assert_eq!(story.decisions(&synchronised).await, ["ci.yml: conflict"]);
    assert_eq!(story.decisions(&push).await, ["ci.yml: started"]);
    story.finished(sha).await;
    assert_eq!(
        story.verdicts(sha).await,
        ["CI: Failure", "CI / build: Success"]
    );
    assert!(
        story.check_runs(sha).await[0]
            .title
            .contains("merge conflict")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unapproved_fork_runs_nothing_and_cannot_name_a_check() {
    let story = Story::new().await;
    story.commit("main", &[(CI, SHOW_MERGE)]).await;
    let hostile = SHOW_MERGE.replace("name: CI", "name: CI / build");
    let files = [
        (CI, &*hostile),
        (".crosscheck/workflows/mine.yml", &*hostile),
    ];
    let (_, opened) = story
        .repo
        .open_fork_pull_request("stranger", "main", "Hi", &files)
        .await
        .unwrap();

    assert_eq!(story.decisions(&opened).await, ["ci.yml: fork"]);
    assert_eq!(
        story.verdicts(opened.head_sha()).await,
        ["CI: ActionRequired"]
    );
    assert!(story.api.runs(opened.head_sha()).await.unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn path_filters_see_only_what_the_pull_request_changed() {
    let story = Story::without_agents().await;
    let on = |path: &str| one_step(&format!("{{pull_request: {{paths: [{path}]}}}}"), "true");
    story
        .commit("main", &[(".github/workflows/main.yml", &on("main.txt"))])
        .await;
    let (_, opened) = open(&story, &on("topic.txt"), "main.txt").await;
    assert_eq!(
        story.decisions(&opened).await,
        ["ci.yml: started", "main.yml: not_triggered"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn once_merged_it_runs_on_its_base_branch() {
    let story = Story::new().await;
    let workflow = SHOW_MERGE.replace("on: pull_request", "on: {pull_request: {types: [closed]}}");
    let (pull, _) = open(&story, &workflow, "main.txt").await;
    let closed = pull.merge().await.unwrap();
    story.deliver(&closed).await.unwrap();
    story.finished(closed.head_sha()).await;
    assert_eq!(
        story.trace(),
        ["refs/heads/main topic>main from-main from-topic"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn closed_without_merging_it_runs_at_its_head() {
    let story = Story::new().await;
    let workflow = SHOW_MERGE.replace("on: pull_request", "on: {pull_request: {types: [closed]}}");
    let (pull, _) = open(&story, &workflow, "main.txt").await;
    let closed = pull.close().await.unwrap();
    story.deliver(&closed).await.unwrap();
    story.finished(closed.head_sha()).await;
    assert_eq!(story.trace(), ["refs/pull/1/merge topic>main from-topic"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_cannot_change_its_own_mode() {
    let story = Story::without_agents().await;
    let config = ".crosscheck/config.yml";
    story
        .commit("main", &[(config, "workflows: {observe: [ci.yml]}")])
        .await;
    let (pull, _) = open(&story, SHOW_MERGE, "main.txt").await;
    let pushed = pull
        .commit("Own it", &[(config, "workflows: {own: [ci.yml]}")])
        .await
        .unwrap();
    assert_eq!(story.decisions(&pushed).await, ["ci.yml: observed"]);
}

const SHOW_EVENT: &str = r#"echo "$GITHUB_EVENT_NAME $GITHUB_REF $GITHUB_SHA" >> "$TRACE""#;

#[tokio::test(flavor = "multi_thread")]
async fn one_file_runs_for_both_events_and_a_skip_marker_stops_only_one() {
    let story = Story::new().await;
    let workflow = one_step("[pull_request, pull_request_target]", SHOW_EVENT);
    let (pull, opened) = open(&story, &workflow, "main.txt").await;
    assert_eq!(
        story.decisions(&opened).await,
        ["ci.yml: started", "ci.yml: started"]
    );
    story.all_finished(opened.head_sha()).await;
    let merge = pull.merge_commit().await.unwrap().unwrap();
    let main = opened.payload["pull_request"]["base"]["sha"]
        .as_str()
        .unwrap();
    assert_eq!(
        story.trace(),
        [
            format!("pull_request refs/pull/1/merge {merge}"),
            format!("pull_request_target refs/heads/main {main}")
        ]
    );
    assert!(story.check_runs(main).await.is_empty());

    let pushed = pull.commit("Typo [skip ci]", &[("a", "a")]).await.unwrap();
    assert_eq!(
        story.decisions(&pushed).await,
        ["ci.yml: skip_marker", "ci.yml: started"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_target_runs_the_default_branchs_file_for_a_fork_and_despite_a_conflict() {
    let story = Story::new().await;
    let on = "{pull_request_target: {paths: ['*.txt']}}";
    let trusted = one_step(
        on,
        r#"echo "trusted ${{ github.event.number }}" >> "$TRACE""#,
    );
    let (_, conflicting) = open(&story, &trusted, "topic.txt").await;
    let files = [(CI, &*trusted.replace("trusted", "hostile")), ("a.txt", "")];
    let forked = story
        .repo
        .open_fork_pull_request("mallory", "main", "Hi", &files);
    let (_, forked) = forked.await.unwrap();

    for opened in [conflicting, forked] {
        assert_eq!(story.decisions(&opened).await, ["ci.yml: started"]);
        story.finished(opened.head_sha()).await;
        assert_eq!(
            story.verdicts(opened.head_sha()).await,
            ["CI / build: Success"]
        );
    }
    assert_eq!(story.trace(), ["trusted 1", "trusted 2"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_review_runs_at_the_merge_commit_unless_that_awaits_approval() {
    let story = Story::new().await;
    let workflow = one_step(
        "[pull_request_review, pull_request_review_comment]",
        SHOW_EVENT,
    );
    let (pull, _) = open(&story, &workflow, "main.txt").await;
    let review = pull.review("approved").unwrap();
    let mut comment = Delivery::new("pull_request_review_comment", review.payload.clone());
    comment.payload["action"] = json!("created");
    for delivery in [&review, &comment] {
        assert_eq!(story.decisions(delivery).await, ["ci.yml: started"]);
    }
    story.all_finished(review.head_sha()).await;
    let merge = pull.merge_commit().await.unwrap().unwrap();
    assert_eq!(
        story.trace(),
        [review.event, comment.event].map(|event| format!("{event} refs/pull/1/merge {merge}"))
    );

    let forked = story
        .repo
        .open_fork_pull_request("mallory", "main", "Hi", &[("a", "a")]);
    let review = forked.await.unwrap().0.review("commented").unwrap();
    assert_eq!(story.decisions(&review).await, ["ci.yml: fork"]);
    assert!(story.check_runs(review.head_sha()).await.is_empty());
}
