use serde_json::{Value, json};

use crate::harness::{REPO, Sim, column};

#[tokio::test]
async fn each_action_is_later_than_the_last() {
    let sim = Sim::start().await;
    let (pull, opened) = sim.propose("hubot").await;
    let comment = pull.comment("Hello").unwrap();
    let events = [
        opened,
        comment.clone(),
        pull.label("docs").await.unwrap(),
        pull.commit("Add c", &[("c.txt", "c")]).await.unwrap(),
        pull.edit_comment(&comment, "Goodbye").unwrap(),
        pull.review("approved").unwrap(),
        pull.unlabel("docs").await.unwrap(),
        pull.close().await.unwrap(),
        pull.reopen().await.unwrap(),
        pull.merge().await.unwrap(),
    ];
    let times = events.each_ref().map(|it| {
        let subject = it
            .payload
            .get("comment")
            .unwrap_or(&it.payload["pull_request"]);
        subject["updated_at"].as_str().unwrap()
    });
    assert!(times.is_sorted_by(|a, b| a < b), "{times:?}");
    assert_eq!(events[0].payload["pull_request"]["created_at"], times[0]);
    assert_eq!(events[5].payload["review"]["submitted_at"], times[5]);
    assert_eq!(events[9].payload["pull_request"]["merged_at"], times[9]);
    let listed = sim.get(&format!("{REPO}/issues/1/events")).await.body;
    assert_eq!(
        column(&listed, "/created_at"),
        json!([2, 6, 7, 8, 9, 9].map(|it| times[it]))
    );
    sim.assert_described(&events);
}

#[tokio::test]
async fn events_tell_who_labelled() {
    let sim = Sim::start().await;
    let (pull, _) = sim.propose("hubot").await;
    pull.by("alice").label("skip").await.unwrap();
    let removed = pull.by("bob").unlabel("Skip").await.unwrap().payload;
    assert_eq!(removed["pull_request"]["labels"], json!([]));
    assert!(pull.unlabel("skip").await.is_err());
    pull.close().await.unwrap();

    let page = sim.get(&format!("{REPO}/issues/1/events?per_page=2")).await;
    assert!(page.headers.contains_key("link"));
    assert_eq!(
        column(&page.body, "/event"),
        json!(["labeled", "unlabeled"])
    );
    assert_eq!(column(&page.body, "/actor/login"), json!(["alice", "bob"]));
    assert_eq!(column(&page.body, "/label/name"), json!(["skip", "skip"]));
}

#[tokio::test]
async fn a_comment_is_edited_reacted_to_and_deleted() {
    let sim = Sim::start().await;
    let (pull, _) = sim.propose("hubot").await;
    let made = pull.by("alice").comment("Fine").unwrap();
    let edited = pull.by("bob").edit_comment(&made, "/skip").unwrap();
    assert_eq!(edited.payload["sender"]["login"], "bob");
    assert_eq!(edited.payload["changes"]["body"]["from"], "Fine");
    let list = format!("{REPO}/issues/1/comments");
    let comment = sim.get(&list).await.body[0].take();
    assert_eq!(
        [&comment["user"]["login"], &comment["body"]],
        ["alice", "/skip"]
    );
    assert_ne!(comment["created_at"], comment["updated_at"]);

    let id = comment["id"].as_u64().unwrap();
    let path = format!("{REPO}/issues/comments/{id}/reactions");
    let react = async |content| {
        sim.call("POST", &path, json!({ "content": content }))
            .await
            .status
    };
    assert_eq!(
        [react("+1").await, react("+1").await, react("eyes").await],
        [201, 200, 201]
    );
    assert_eq!(sim.repository.reactions(id), ["+1", "eyes"]);
    let issue = sim.repository.open_issue("It broke").await;
    sim.assert_described([
        &made,
        &edited,
        &sim.repository.comment(issue, "Hello").unwrap(),
    ]);
    let deleted = pull.delete_comment(&made).unwrap();
    sim.assert_described([&deleted]);

    assert_eq!(sim.get(&list).await.body, json!([]));
    assert_eq!(react("+1").await, 404);
    assert!(pull.edit_comment(&made, "Again").is_err());
}

#[tokio::test]
async fn a_review_keeps_its_commit_and_can_be_dismissed() {
    let sim = Sim::start().await;
    let (pull, opened) = sim.propose("hubot").await;
    let approved = pull.by("alice").review("approved").unwrap();
    let pushed = pull.commit("Add c", &[("c.txt", "c")]).await.unwrap();
    let commented = pull.by("bob").review("commented").unwrap();
    let dismissed = pull.dismiss_review(&approved).unwrap();
    assert_eq!(dismissed.payload["review"]["state"], "dismissed");
    assert_eq!(dismissed.payload.get("number"), None::<&Value>);
    assert!(pull.dismiss_review(&commented).is_err());

    let reviews = sim.get(&format!("{REPO}/pulls/1/reviews")).await.body;
    assert_eq!(
        column(&reviews, "/state"),
        json!(["DISMISSED", "COMMENTED"])
    );
    assert_eq!(column(&reviews, "/user/login"), json!(["alice", "bob"]));
    assert_eq!(
        column(&reviews, "/commit_id"),
        json!([opened.head_sha(), pushed.head_sha()])
    );
    sim.assert_described([&approved, &dismissed]);
}
