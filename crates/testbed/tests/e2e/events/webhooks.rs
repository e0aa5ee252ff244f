//! Which commit and files each of GitHub's events gets.

use github_sim::{Delivery, Visibility};
use serde_json::json;

use super::{CONFIG, set_up, settled, tracing};
use crate::story::{CI, Story, one_step};

const PLACE: &str = "$GITHUB_EVENT_NAME $GITHUB_REF $GITHUB_SHA";

#[tokio::test(flavor = "multi_thread")]
async fn each_runs_at_its_own_commit_with_its_own_title_and_only_some_have_checks() {
    let story = Story::new().await;
    let on = "[create, delete, deployment, issue_comment, merge_group, release, repository_dispatch, watch]";
    let file = |version: &str| tracing("CI", on, &format!("{version} {PLACE}"));
    let old = set_up(&story, &[(CI, &file("old"))]).await;
    story.repo.tag("v1", "main").await.unwrap();
    story.repo.set_branch("stable", "main").await.unwrap();
    let queue = "gh-readonly-queue/main/pr-1";
    let queued = story.commit(queue, &[(CI, &file("queued"))]).await;
    let push = story
        .repo
        .commit("main", "Go on [skip ci]", &[(CI, &file("new"))])
        .await
        .unwrap();
    story.decisions(&push).await;
    let (new, queued, queue) = (
        push.head_sha(),
        queued.head_sha(),
        format!("refs/heads/{queue}"),
    );

    let event = |name, details| story.repo.event(name, details);
    let issue = story.repo.open_issue("It broke").await;
    let group = json!({ "head_ref": queue, "head_sha": queued, "base_ref": "refs/heads/main" });
    let deployment =
        |named: &str| json!({ "action": "created", "deployment": { "ref": named, "sha": old } });
    let on_main = ("new", "refs/heads/main", new);
    #[rustfmt::skip]
    let cases = [
        (event("create", json!({ "ref": "v1", "ref_type": "tag" })), ("old", "refs/tags/v1", &*old), "CI"),
        (event("delete", json!({ "ref": "gone", "ref_type": "branch" })), on_main, "CI"),
        (event("deployment", deployment("stable")), ("old", "refs/heads/stable", &old), "Change things"),
        (event("deployment", deployment(&old)), ("old", "", &old), "Change things"),
        (story.repo.comment(issue, "Again").unwrap(), on_main, "It broke"),
        (event("merge_group", json!({ "action": "checks_requested", "merge_group": group })), ("queued", &queue, queued), "CI"),
        (event("release", json!({ "action": "published", "release": { "tag_name": "v1", "name": "One" } })), ("old", "refs/tags/v1", &old), "One"),
        (event("repository_dispatch", json!({ "action": "nightly" })), on_main, "nightly"),
        (event("watch", json!({ "action": "started" })), on_main, "CI"),
    ];
    let (mut trace, mut titles) = (Vec::new(), Vec::new());
    for (delivery, (version, git_ref, sha), title) in &cases {
        assert_eq!(
            story.decisions(delivery).await,
            ["ci.yml: started"],
            "{}",
            delivery.event
        );
        trace.push(format!("{version} {} {git_ref} {sha}", delivery.event));
        titles.push(*title);
    }
    let runs = settled(&story).await;
    trace.sort();
    assert_eq!(story.trace(), trace);
    assert_eq!(Vec::from_iter(runs.iter().map(|run| &run["title"])), titles);
    assert_eq!(story.verdicts(queued).await, ["CI / build: Success"]);
    assert!(story.check_runs(new).await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deployment_of_a_forks_commit_runs_nothing() {
    let story = Story::without_agents().await;
    let hostile = one_step("deployment", "true");
    let files = [(CI, &*hostile)];
    let forked = story
        .repo
        .open_fork_pull_request("mallory", "main", "Hi", &files);
    let (_, opened) = forked.await.unwrap();
    for named in [opened.head_sha(), "main"] {
        let details = json!({ "deployment": { "ref": named, "sha": opened.head_sha() } });
        let outcome = story
            .outcome(&story.repo.event("deployment", details))
            .await;
        assert_eq!(
            outcome["detail"],
            "The deployed commit is on no branch or tag of this repository."
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_nothing_listens_for_needs_no_git_and_trouble_makes_no_check() {
    let story = Story::setting("CROSSCHECK_FETCH_PATIENCE", "0").await;
    let listening = one_step("{issue_comment: {types: [deleted]}}", "true");
    let main = set_up(&story, &[(CI, &listening)]).await;
    story.commit("topic", &[("a", "a")]).await;
    let (pull, opened) = story
        .repo
        .open_pull_request("topic", "main", "A")
        .await
        .unwrap();
    story.decisions(&opened).await;
    story.github.set_git_reachable(false);

    let comment = story.repo.comment(pull.number(), "Hello").unwrap();
    let status = story.repo.event("status", json!({}));
    for delivery in [&comment, &status, &pull.review("approved").unwrap()] {
        assert_eq!(
            story.outcome(delivery).await["detail"],
            "No workflow listens for this event."
        );
    }
    let mut deletion = Delivery::new("issue_comment", comment.payload);
    deletion.payload["action"] = json!("deleted");
    assert_eq!(story.outcome(&deletion).await["outcome"], "failed");
    assert!(story.check_runs(&main).await.is_empty());
    assert!(story.check_runs(opened.head_sha()).await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shadowed_workflow_is_left_to_github_and_an_invalid_one_is_passed_over() {
    let story = Story::without_agents().await;
    let files = [
        (CI, &*one_step("watch", "true")),
        (".github/workflows/broken.yml", "on: watch"),
        (CONFIG, "workflows: {shadow: [ci.yml]}"),
    ];
    set_up(&story, &files).await;
    let outcome = story.outcome(&story.repo.event("watch", json!({}))).await;
    let [decision] = &outcome["decisions"].as_array().unwrap()[..] else {
        panic!("{outcome:#}");
    };
    assert!(
        decision["detail"]
            .as_str()
            .unwrap()
            .starts_with("in shadow mode")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn filters_that_contradict_each_other_fail_their_event() {
    let story = Story::without_agents().await;
    let workflow = one_step("{push: {branches: a, branches-ignore: b}}", "true");
    let push = story.commit("main", &[(CI, &workflow)]).await;
    assert_eq!(story.decisions(&push).await, ["ci.yml: invalid"]);
    assert_eq!(story.verdicts(push.head_sha()).await, ["CI: Failure"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workflow_of_another_repository_is_called_at_its_tag() {
    let story = Story::new().await;
    let shared = story
        .github
        .create_repository("tools/shared", Visibility::Public);
    let shared = shared.await.unwrap();
    let called = |words| tracing("Shared", "workflow_call", words);
    shared
        .commit("main", "One", &[(CI, &called("tagged"))])
        .await
        .unwrap();
    shared.tag("v1", "main").await.unwrap();
    shared
        .commit("main", "Two", &[(CI, &called("later"))])
        .await
        .unwrap();
    let caller =
        |version| format!("on: push\njobs:\n  call:\n    uses: tools/shared/{CI}@{version}\n");

    let sha = story.push(&[(CI, &caller("v1"))]).await;
    assert_eq!(
        story.finished(&sha).await.states(),
        ["call / build: success"]
    );
    assert_eq!(story.trace(), ["tagged"]);
    let sha = story.push(&[(CI, &caller("v9"))]).await;
    assert!(story.finished(&sha).await.reason.unwrap().contains("@v9"));
}
