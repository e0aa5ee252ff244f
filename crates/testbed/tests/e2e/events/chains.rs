//! Runs that cause runs, and where that ends.

use github_sim::Delivery;
use serde_json::json;

use super::{CONFIG, execute, items, set_up, settled, tracing};
use crate::story::{CI, Story, WAIT, one_step};

const AFTER: &str = ".github/workflows/after.yml";

#[tokio::test(flavor = "multi_thread")]
async fn a_follower_hears_each_stage_of_a_run_and_of_its_rerun() {
    let story = Story::new().await;
    let fields = [
        "name",
        "status",
        "conclusion",
        "head_branch",
        "head_sha",
        "run_attempt",
    ];
    let words = fields.map(|it| format!("${{{{ github.event.workflow_run.{it} }}}}"));
    let words = format!("$GITHUB_REF {}", words.join(","));
    let follower = tracing(
        "After",
        "{workflow_run: {workflows: [CI], branches: [topic]}}",
        &words,
    );
    let ci = one_step("push", "false");
    set_up(&story, &[(CI, &ci), (AFTER, &follower)]).await;
    let push = story.commit("topic", &[("a", "a")]).await;
    story.decisions(&push).await;
    let sha = push.head_sha();
    let id = story.finished(sha).await.id;
    assert_eq!(
        story
            .api
            .post(&format!("/runs/{id}/rerun"))
            .await
            .unwrap()
            .0,
        200
    );
    settled(&story).await;

    let stages = [
        ("completed,failure", 1),
        ("completed,failure", 2),
        ("in_progress,", 1),
        ("in_progress,", 2),
        ("queued,", 1),
    ];
    let line = |(state, attempt)| format!("refs/heads/main CI,{state},topic,{sha},{attempt}");
    assert_eq!(story.trace(), stages.map(line));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_workflows_that_follow_each_other_stop_after_three_levels() {
    let story = Story::new().await;
    let on = |other| format!("workflow_run: {{workflows: [{other}], types: [completed]}}");
    let ping = tracing("Ping", &format!("{{push: , {}}}", on("Pong")), "ping");
    let pong = tracing("Pong", &format!("{{{}}}", on("'*'")), "pong");
    set_up(&story, &[(CI, &ping), (AFTER, &pong)]).await;
    let runs = settled(&story).await;
    assert_eq!(
        Vec::from_iter(runs.iter().map(|run| &run["workflow"])),
        ["Ping", "Pong", "Ping", "Pong"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_is_followed_in_the_engine_that_owns_it_and_not_in_the_other() {
    let story = Story::new().await;
    let on = "{workflow_run: {workflows: [Ours, Theirs], types: [completed]}}";
    let theirs = ".github/workflows/theirs.yml";
    let files = [
        (CI, &*tracing("Ours", "push", "ran")),
        (theirs, &tracing("Theirs", "push", "ran")),
        (
            ".github/workflows/lone.yml",
            &tracing("Lone", "push", "ran"),
        ),
        (
            AFTER,
            &tracing("After", on, "after ${{ github.event.workflow.name }}"),
        ),
        (CONFIG, "workflows: {shadow: [theirs.yml]}"),
    ];
    set_up(&story, &files).await;
    for (name, path, decision) in [("Ours", CI, "not_triggered"), ("Theirs", theirs, "started")] {
        let details = json!({ "action": "completed", "workflow": { "name": name, "path": path } });
        let from_github = story.repo.event("workflow_run", details);
        assert_eq!(
            story.decisions(&from_github).await,
            [format!("after.yml: {decision}")]
        );
    }
    settled(&story).await;
    assert_eq!(
        story.trace(),
        ["after Ours", "after Theirs", "ran", "ran", "ran"]
    );
    // The push, GitHub's two, and one of our own: nothing is stored that nobody listens for.
    assert_eq!(items(&story, "deliveries").await.len(), 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_token_of_the_app_causes_starts_nothing() {
    let story = Story::without_agents().await;
    set_up(
        &story,
        &[(CI, &one_step("[issue_comment, check_run]", "true"))],
    )
    .await;
    let issue = story.repo.open_issue("It broke").await;
    let comment_by = |login: &str| {
        let mut comment = story.repo.comment(issue, "Hello").unwrap();
        comment.payload["sender"]["login"] = json!(login);
        comment
    };
    let bot = story.github.bot_login();
    let check_by = |slug: &str| {
        let details = json!({ "action": "completed", "check_run": { "app": { "slug": slug } } });
        story.repo.event("check_run", details)
    };
    for (delivery, outcome) in [
        (comment_by(&bot), "ignored"),
        (comment_by("github-actions[bot]"), "ignored"),
        (comment_by("another[bot]"), "processed"),
        (check_by(bot.trim_end_matches("[bot]")), "ignored"),
        (check_by("another"), "processed"),
    ] {
        assert_eq!(story.outcome(&delivery).await["outcome"], outcome);
    }
}

fn dispatch_by_a_job(story: &Story) -> Delivery {
    let mut dispatch = story
        .repo
        .event("repository_dispatch", json!({ "action": "again" }));
    dispatch.payload["sender"]["login"] = json!(story.github.bot_login());
    dispatch
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_may_dispatch_but_not_for_ever() {
    let story = Story::new().await;
    let sha = set_up(&story, &[(CI, &one_step("repository_dispatch", WAIT))]).await;
    assert_eq!(
        story.decisions(&dispatch_by_a_job(&story)).await,
        ["ci.yml: started"]
    );
    story
        .api
        .run_when(&sha, |run| run.status == "in_progress")
        .await
        .unwrap();
    let lengthen = "update deliveries set dispatches = 20 where dispatches = 1";
    assert_eq!(execute(&story, lengthen).await, 1);
    let outcome = story.outcome(&dispatch_by_a_job(&story)).await;
    assert_eq!(
        outcome["detail"],
        "Jobs may dispatch at most 20 times in a chain."
    );

    let by_a_person = story
        .repo
        .event("repository_dispatch", json!({ "action": "again" }));
    assert_eq!(story.decisions(&by_a_person).await, ["ci.yml: started"]);
    story.release();
    settled(&story).await;
    let crowd = "insert into deliveries (guid, event, repository_name, payload, dispatches, outcome, finished_at)
                 select n::text, 'repository_dispatch', 'acme/widgets', '', 1, 'processed', now()
                 from generate_series(1, 99) n";
    execute(&story, crowd).await;
    let outcome = story.outcome(&dispatch_by_a_job(&story)).await;
    assert_eq!(
        outcome["detail"],
        "A repository's jobs may dispatch at most 100 times an hour."
    );
}
