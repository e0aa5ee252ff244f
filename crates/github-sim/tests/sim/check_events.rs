use github_sim::CheckConclusion::{Failure, Success};
use serde_json::{Value, json};

use crate::harness::{CHECKS, REPO, Sim, column};

#[tokio::test]
async fn people_ask_again_and_press_buttons() {
    let sim = Sim::start().await;
    let repository = &sim.repository;
    let (_, own) = sim.propose("alice").await;
    let opening = repository.open_fork_pull_request("hubot", "main", "Add c", &[("c.txt", "c")]);
    let (_, forked) = opening.await.unwrap();
    for (opened, branch, pulls) in [
        (own, json!("topic"), json!([1])),
        (forked, Value::Null, json!([])),
    ] {
        let sha = opened.head_sha();
        assert!(repository.rerequest_suite(sha, "bob").await.is_err());
        let actions = json!([{ "label": "Skip", "description": "Skip it", "identifier": "skip" }]);
        let path = sim
            .create_check(json!({ "head_sha": sha, "actions": actions }))
            .await;
        let run = &repository.check_runs(sha)[0];
        assert_eq!(run.actions[0].label, "Skip");
        assert!(repository.press(run, "skip", "bob").await.is_err());
        sim.call("PATCH", &path, json!({ "conclusion": "failure" }))
            .await;
        assert!(repository.press(run, "other", "bob").await.is_err());

        let pressed = repository.press(run, "skip", "bob").await.unwrap();
        assert_eq!(pressed.payload["requested_action"]["identifier"], "skip");
        assert_eq!(pressed.payload["sender"]["login"], "bob");
        let again = repository.rerequest(run, "bob").await.unwrap();
        let check = &again.payload["check_run"];
        assert_eq!(column(&check["pull_requests"], "/number"), pulls);
        let all = repository.rerequest_suite(sha, "bob").await.unwrap();
        assert_eq!(all.payload["check_suite"]["id"], check["check_suite"]["id"]);
        assert_eq!(all.payload["check_suite"]["head_branch"], branch);
        sim.assert_described([&pressed, &again, &all]);
    }
}

#[tokio::test]
async fn other_apps_report_beside_this_one() {
    let sim = Sim::start().await;
    let (repository, sha) = (&sim.repository, &sim.sha);
    sim.create_check(json!({})).await;
    let other = async |conclusion| {
        repository
            .other_check("linter", sha, "build", conclusion)
            .await
            .unwrap()
    };
    let events = [
        other(None).await,
        other(Some(Failure)).await,
        other(Some(Success)).await,
    ];
    let [created, failed, passed] = events.each_ref().map(|it| &it.payload["check_run"]);
    assert_eq!(
        events.each_ref().map(|it| &it.payload["action"]),
        ["created", "completed", "completed"]
    );
    assert_eq!(created["id"], failed["id"]);
    assert_ne!(failed["id"], passed["id"]);
    assert_eq!(created["check_suite"]["id"], passed["check_suite"]["id"]);
    assert_eq!(repository.check_runs(sha).len(), 1);

    for (query, conclusions) in [
        ("filter=latest".to_owned(), json!(["success", null])),
        (
            format!("filter=all&app_id={}", created["app"]["id"]),
            json!(["success", "failure"]),
        ),
        (format!("app_id={}", sim.github.app_id()), json!([null])),
    ] {
        let listed = sim
            .get(&format!("{REPO}/commits/{sha}/check-runs?{query}"))
            .await;
        assert_eq!(
            column(&listed.body["check_runs"], "/conclusion"),
            conclusions
        );
    }
    let path = format!("{CHECKS}/{}", created["id"]);
    assert_eq!(
        sim.call("PATCH", &path, json!({ "conclusion": "success" }))
            .await
            .status,
        403
    );

    let status = repository.status(sha, "deploy", "pending").await.unwrap();
    assert_eq!(status.payload["branches"][0]["name"], "main");
    assert!(
        repository
            .status("main", "deploy", "pending")
            .await
            .is_err()
    );
    sim.assert_described(events.iter().chain([&status]));
}
