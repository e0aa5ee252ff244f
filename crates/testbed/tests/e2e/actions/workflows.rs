//! Called workflows of other repositories.

use github_sim::Visibility;

use super::using;
use crate::story::{CI, Story};

const OUTER: &str = ".github/workflows/outer.yml";
const INNER: &str = ".github/workflows/inner.yml";

fn calling(on: &str, target: &str) -> String {
    format!("on: {on}\njobs:\n  call:\n    uses: {target}\n")
}

fn tracing(word: &str) -> String {
    format!(
        "on: workflow_call\njobs:\n  say: {{runs-on: self-hosted, steps: [run: 'echo {word} >> $TRACE']}}"
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_keeps_the_commit_at_which_it_read_them() {
    let mut story = Story::without_agents().await;
    let outer = calling("workflow_call", &format!("./{INNER}"));
    let files = [(OUTER, &*outer), (INNER, &*tracing("theirs"))];
    let shared = story.host("acme/shared", Visibility::Private, &files).await;
    let caller = calling("push", &format!("acme/shared/{OUTER}@main"));
    let sha = story
        .push(&[(CI, &caller), (INNER, &tracing("ours"))])
        .await;
    story.reached_a_job(&sha).await;

    let files = [(INNER, &*tracing("later"))];
    shared.commit("main", "Change", &files).await.unwrap();
    story.kill_server().unwrap();
    story.restart_server().await.unwrap();
    let story = story.and_agent().await;
    let run = story.finished(&sha).await;
    assert_eq!(run.states(), ["call / call / say: success"]);
    assert_eq!(story.trace(), ["theirs"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_that_cannot_be_read_is_a_mistake_at_the_call() {
    let story = Story::without_agents().await;
    let files = [(INNER, &*tracing("any"))];
    story.host("tools/open", Visibility::Public, &files).await;
    story
        .host("rival/closed", Visibility::Private, &files)
        .await;
    for (target, cause) in [
        (format!("tools/open/{OUTER}@main"), "has no such file"),
        (
            format!("tools/open/{INNER}@v9"),
            "has no tag or branch `v9`",
        ),
        (format!("tools/absent/{INNER}@main"), "does not exist"),
        (format!("rival/closed/{INNER}@main"), "or is private"),
    ] {
        let run = story.run_in(&story.repo, &calling("push", &target)).await;
        let reason = run.reason.unwrap();
        let is_placed = reason.contains(&format!("{CI}:4:11"));
        assert!(is_placed && reason.contains(cause), "{reason}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_short_outage_of_their_repositories_fails_no_call_and_no_action() {
    let story = Story::new().await;
    let action = (story.host_action("tools/say", Visibility::Public, "'said'")).await;
    let called = using(&["tools/say@main"]).replace("push", "workflow_call");
    let files = [(INNER, &*called)];
    let shared = story.host("tools/shared", Visibility::Public, &files).await;
    shared.cut_next_connections(2);
    action.cut_next_connections(1);

    let caller = calling("push", &format!("tools/shared/{INNER}@main"));
    story.pass(&caller).await;
    assert_eq!(story.trace(), ["said"]);
    assert_eq!((shared.cuts_due(), action.cuts_due()), (0, 0));
}
