//! Which deliveries count as late.

use github_sim::Delivery;

use super::set_up;
use crate::story::{CI, Story, one_step};

/// Delivers in this order, and says of each whether its run is late.
async fn lateness<const N: usize>(story: &Story, deliveries: [&Delivery; N]) -> Vec<bool> {
    let mut database = story.database().await.unwrap();
    let mut found = Vec::new();
    for delivery in deliveries {
        assert_eq!(story.decisions(delivery).await, ["ci.yml: started"]);
        let query = sqlx::query_scalar("select late from runs order by id desc limit 1");
        found.push(query.fetch_one(&mut database).await.unwrap());
    }
    found
}

#[tokio::test(flavor = "multi_thread")]
async fn a_push_is_late_only_once_a_newer_one_has_been_processed() {
    let story = Story::without_agents().await;
    let base = set_up(&story, &[(CI, &one_step("push", "true"))]).await;
    let push = async |text| story.commit("topic", &[("a", text)]).await;
    let reset = async |sha: &str| story.repo.set_branch("topic", sha).await.unwrap();

    let (a, b, c, d) = (
        push("a").await,
        push("b").await,
        push("c").await,
        push("d").await,
    );
    assert_eq!(
        lateness(&story, [&c, &a, &d, &b]).await,
        [false, true, false, true]
    );

    let (back, forward) = (reset(a.head_sha()).await, push("e").await);
    assert_eq!(lateness(&story, [&back, &forward]).await, [false, false]);

    let (undone, undoing) = (push("f").await, reset(forward.head_sha()).await);
    assert_eq!(lateness(&story, [&undoing, &undone]).await, [false, true]);

    let replaced = push("g").await;
    let unrelated = story.commit("other", &[("b", "b")]).await;
    let forced = reset(unrelated.head_sha()).await;
    assert_eq!(
        lateness(&story, [&forced, &replaced, &reset(&base).await]).await,
        [false, true, false]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn so_is_a_pull_requests_older_head() {
    let story = Story::without_agents().await;
    set_up(&story, &[(CI, &one_step("pull_request_target", "true"))]).await;
    story.commit("topic", &[("a", "a")]).await;
    let (pull, opened) = story
        .repo
        .open_pull_request("topic", "main", "A")
        .await
        .unwrap();
    let pushed = pull.commit("More", &[("a", "b")]).await.unwrap();
    assert_eq!(lateness(&story, [&pushed, &opened]).await, [false, true]);
}
