//! Webhooks that come shuffled and twice, through the whole service. The engine's tests do the same
//! to the rules alone, with many more cases.

use github_sim::Delivery;
use proptest::prelude::{Just, Strategy};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use super::{CONFIG, LABEL, LINT_AND_GPU, SKIP_GPU, gate, prepare};
use crate::story::{CI, Story};

const ORDERS: usize = 3;

#[tokio::test(flavor = "multi_thread")]
async fn every_order_ends_in_the_same_verdict_and_no_grant_reaches_a_newer_commit() {
    let story = Story::new().await;
    prepare(&story, &[(CI, LINT_AND_GPU), (CONFIG, SKIP_GPU)]).await;
    let mut seeded = TestRunner::deterministic();
    for case in 0..2 * ORDERS {
        let (branch, is_granted) = (format!("topic-{case}"), case % 2 == 1);
        story.commit(&branch, &[("code.c", &branch)]).await;
        let (pull, opened) = story
            .repo
            .open_pull_request_as("author", &branch, "main", "A change")
            .await
            .unwrap();
        let (keeper, reviewer) = (pull.by("keeper"), pull.by("reviewer"));
        let mut events = vec![
            opened,
            keeper.label(LABEL).await.unwrap(),
            keeper.comment("/skip gpu").unwrap(),
        ];
        events.push(reviewer.review("approved").unwrap());
        let pushed = pull
            .commit("Revise", &[("code.c", "revised")])
            .await
            .unwrap();
        let head = pushed.head_sha().to_owned();
        let (comment, review) = (
            keeper.comment("/skip gpu").unwrap(),
            reviewer.review("approved").unwrap(),
        );
        events.extend([
            keeper.delete_comment(&comment).unwrap(),
            pull.dismiss_review(&review).unwrap(),
        ]);
        events.extend([pushed, comment, review]);
        if is_granted {
            events.extend([
                keeper.unlabel(LABEL).await.unwrap(),
                keeper.label(LABEL).await.unwrap(),
            ]);
        }
        let repeats = events
            .iter()
            .filter(|it| it.payload["action"] != "synchronize")
            .step_by(2);
        let repeats: Vec<_> = repeats
            .map(|it| Delivery::new(&it.event, it.payload.clone()))
            .collect();
        events.extend(repeats);

        let order = Just(Vec::from_iter(0..events.len())).prop_shuffle();
        let order = order.new_tree(&mut seeded).unwrap().current();
        for index in &order {
            story.deliver(&events[*index]).await.unwrap();
        }
        story
            .api
            .outcome(&events[order[order.len() - 1]].id)
            .await
            .unwrap();
        match is_granted {
            true => gate(&story, &head, "success", "1 passed, 1 bypassed").await,
            false => gate(&story, &head, "pending", "1 of 2").await,
        };
        let route = format!("/gate?repo=acme/widgets&pull_request={}", pull.number());
        assert_eq!(
            story.api.get::<Value>(&route).await.unwrap()["sha"],
            head,
            "{order:?}"
        );
    }
}
