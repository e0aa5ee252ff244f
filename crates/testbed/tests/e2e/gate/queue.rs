//! Merge groups.

use super::{Change, LINT_AND_GPU, SKIP_GPU, gate};
use crate::story::Story;

#[tokio::test(flavor = "multi_thread")]
async fn a_group_runs_what_its_pull_request_bypassed_and_is_cancelled_when_it_ends() {
    let story = Story::new().await;
    let change = Change::of(&story, LINT_AND_GPU, SKIP_GPU).await;
    change.label("keeper").await;
    change.gate("success", "1 bypassed").await;
    let group = change.send(change.pull.enqueue().await.unwrap()).await;
    gate(&story, group.head_sha(), "pending", "1 of 2").await;

    change
        .send(change.pull.dequeue(&group).await.unwrap())
        .await;
    gate(&story, group.head_sha(), "failure", "gpu cancelled").await;
    change.gate("success", "1 bypassed").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_inherits_a_grant_whose_rule_says_so_for_as_long_as_it_stands() {
    let story = Story::new().await;
    let config = format!("{SKIP_GPU}    merge-group: true");
    let change = Change::of(&story, LINT_AND_GPU, &config).await;
    change.label("keeper").await;
    let group = change.send(change.pull.enqueue().await.unwrap()).await;
    gate(&story, group.head_sha(), "success", "1 passed, 1 bypassed").await;

    change.unlabel().await;
    gate(&story, group.head_sha(), "pending", "1 of 2").await;
}
