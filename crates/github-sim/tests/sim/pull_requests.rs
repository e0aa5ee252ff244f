use github_sim::PullRequest;
use serde_json::{Value, json};

use crate::harness::{CHECKS, REPO, Sim, send};

async fn open(sim: &Sim, path: &str) -> (PullRequest, String) {
    sim.repository
        .commit("topic", "Change", &[(path, "topic\n")])
        .await
        .unwrap();
    let (pull, opened) = sim
        .repository
        .open_pull_request("topic", "main", "Change")
        .await
        .unwrap();
    (pull, opened.head_sha().to_owned())
}

async fn fetched(sim: &Sim) -> Value {
    sim.get(&format!("{REPO}/pulls/1")).await.body
}

async fn merge_parents(sim: &Sim) -> Vec<String> {
    sim.stored(&["rev-parse", "refs/pull/1/merge^@"])
        .await
        .lines()
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn the_merge_commit_follows_both_branches() {
    let sim = Sim::start().await;
    let (pull, head) = open(&sim, "b.txt").await;
    assert_eq!(merge_parents(&sim).await, [&*sim.sha, &head]);

    let base = sim
        .repository
        .commit("main", "Add c", &[("c.txt", "c")])
        .await
        .unwrap();
    assert_eq!(merge_parents(&sim).await, [base.head_sha(), &head]);
    let synchronize = pull.commit("Add d", &[("d.txt", "d")]).await.unwrap();
    assert_eq!(
        merge_parents(&sim).await,
        [base.head_sha(), synchronize.head_sha()]
    );
    assert_eq!(
        sim.stored(&["rev-parse", "refs/pull/1/head"]).await,
        synchronize.head_sha()
    );
    let files = sim
        .stored(&["ls-tree", "--name-only", "refs/pull/1/merge"])
        .await;
    assert_eq!(files, "README.md\na.txt\nb.txt\nc.txt\nd.txt");

    let event = &synchronize.payload;
    assert_eq!(event["before"], head);
    assert_eq!(event["pull_request"].get("mergeable"), Some(&Value::Null));
    assert_eq!(
        event["pull_request"].get("merge_commit_sha"),
        Some(&Value::Null)
    );
    let reply = fetched(&sim).await;
    assert_eq!(reply["mergeable"], true);
    assert_eq!(
        reply["merge_commit_sha"],
        pull.merge_commit().await.unwrap().unwrap()
    );
    assert_eq!(
        [
            &reply["commits"],
            &reply["changed_files"],
            &reply["additions"]
        ],
        [2, 2, 2]
    );
}

#[tokio::test]
async fn a_conflict_leaves_the_merge_ref_stale_or_missing() {
    let sim = Sim::start().await;
    let (pull, _) = open(&sim, "a.txt").await;
    let stale = pull.merge_commit().await.unwrap();
    sim.repository
        .commit("other", "Change a", &[("a.txt", "other\n")])
        .await
        .unwrap();
    sim.repository
        .commit("main", "Change a", &[("a.txt", "main\n")])
        .await
        .unwrap();
    assert_eq!(fetched(&sim).await["mergeable"], false);
    assert_eq!(pull.merge_commit().await.unwrap(), stale);
    assert!(
        pull.merge()
            .await
            .unwrap_err()
            .to_string()
            .contains("conflict")
    );

    let (second, _) = sim
        .repository
        .open_pull_request("other", "main", "Other")
        .await
        .unwrap();
    assert_eq!(
        (second.number(), second.merge_commit().await.unwrap()),
        (2, None)
    );

    let resolved = pull.commit("Agree", &[("a.txt", "main\n")]).await.unwrap();
    assert_eq!(fetched(&sim).await["mergeable"], true);
    assert_eq!(merge_parents(&sim).await[1], resolved.head_sha());
}

#[tokio::test]
async fn held_merge_commits_lag_until_released() {
    let sim = Sim::start().await;
    sim.repository.hold_merge_commits();
    let (pull, head) = open(&sim, "b.txt").await;
    assert_eq!(pull.merge_commit().await.unwrap(), None);
    assert_eq!(fetched(&sim).await.get("mergeable"), Some(&Value::Null));
    sim.repository.release_merge_commits().await.unwrap();
    assert_eq!(fetched(&sim).await["mergeable"], true);

    sim.repository.hold_merge_commits();
    let newer = pull.commit("Add c", &[("c.txt", "c")]).await.unwrap();
    assert_eq!(merge_parents(&sim).await[1], head);
    assert_eq!(fetched(&sim).await.get("mergeable"), Some(&Value::Null));
    sim.repository.release_merge_commits().await.unwrap();
    assert_eq!(merge_parents(&sim).await[1], newer.head_sha());
}

#[tokio::test]
async fn a_forks_commits_are_reached_through_the_base_repository() {
    let sim = Sim::start().await;
    let files = [("b.txt", "b")];
    let (pull, opened) = sim
        .repository
        .open_fork_pull_request("hubot", "main", "Add b", &files)
        .await
        .unwrap();
    let head = &opened.payload["pull_request"]["head"]["repo"];
    assert_eq!(
        (&head["full_name"], &head["fork"]),
        (&json!("hubot/widgets"), &json!(true))
    );
    assert_eq!(opened.payload["sender"]["login"], "hubot");
    assert_eq!(opened.payload["repository"]["id"], sim.repository.id());

    let newer = pull.commit("Add c", &[("c.txt", "c")]).await.unwrap();
    assert_eq!(merge_parents(&sim).await, [&*sim.sha, newer.head_sha()]);
    assert_eq!(
        sim.stored(&["branch", "--contains", newer.head_sha()])
            .await,
        ""
    );
    let check = sim
        .call(
            "POST",
            CHECKS,
            sim.check(json!({ "head_sha": newer.head_sha() })),
        )
        .await;
    assert_eq!(
        (check.status, &check.body["pull_requests"]),
        (201, &json!([]))
    );
    sim.repository
        .open_fork_pull_request("hubot", "main", "Again", &files)
        .await
        .unwrap();
}

#[tokio::test]
async fn merging_moves_the_base_branch() {
    let sim = Sim::start().await;
    let (pull, head) = open(&sim, "b.txt").await;
    let merged = pull.merge().await.unwrap().payload;
    assert_eq!(merged["action"], "closed");
    assert_eq!(merged["pull_request"]["merged"], true);
    assert_eq!(
        merged["pull_request"]["merge_commit_sha"],
        sim.stored(&["rev-parse", "main"]).await
    );
    assert_eq!(sim.stored(&["rev-parse", "main^2"]).await, head);
    assert_eq!(pull.merge_commit().await.unwrap(), None);
    assert!(pull.close().await.is_err());
}

#[tokio::test]
async fn only_a_new_proposal_of_new_commits_opens() {
    let sim = Sim::start().await;
    let (pull, _) = open(&sim, "b.txt").await;
    for (head, base, cause) in [
        ("topic", "main", "already open"),
        ("main", "topic", "no commits"),
        ("missing", "main", "no branch"),
    ] {
        let error = sim
            .repository
            .open_pull_request(head, base, "Title")
            .await
            .err()
            .unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(
        pull.close().await.unwrap().payload["pull_request"]["merged"],
        false
    );
    sim.repository
        .open_pull_request("topic", "main", "Again")
        .await
        .unwrap();
    sim.repository.delete_branch("topic").await.unwrap();
    assert_eq!(
        sim.get(&format!("{REPO}/pulls/2")).await.body["state"],
        "closed"
    );
}

#[tokio::test]
async fn reading_one_depends_on_permission_and_api_version() {
    let sim = Sim::start().await;
    open(&sim, "b.txt").await;
    let path = format!("{REPO}/pulls/1");
    for (permission, status) in [("pull_requests", 200), ("contents", 200), ("checks", 403)] {
        let token = sim
            .token_for(json!({ "permissions": { permission: "read" } }))
            .await;
        assert_eq!(
            sim.call_as(&token, "GET", &path, Value::Null).await.status,
            status
        );
    }
    let request = sim.request("GET", &path).bearer_auth(&sim.token);
    let newer = send(request.header("x-github-api-version", "2026-03-10")).await;
    assert_eq!(
        (newer.status, newer.body.get("merge_commit_sha")),
        (200, None)
    );
}

#[tokio::test]
async fn a_fork_removes_files_reopens_and_changes_its_base() {
    let sim = Sim::start().await;
    let repository = &sim.repository;
    let opening = repository.open_fork_pull_request("hubot", "main", "Add b", &[("b.txt", "b")]);
    let (pull, _) = opening.await.unwrap();
    assert!(pull.remove("Drop", &["missing"]).await.is_err());
    let removed = pull.by("alice").remove("Drop a", &["a.txt"]).await.unwrap();
    assert_eq!(removed.payload["sender"]["login"], "alice");

    assert!(pull.reopen().await.is_err());
    pull.close().await.unwrap();
    let reopened = pull.reopen().await.unwrap();
    assert_eq!(merge_parents(&sim).await, [&*sim.sha, removed.head_sha()]);

    let release = repository
        .commit("release", "Add c", &[("c.txt", "c")])
        .await
        .unwrap();
    assert!(pull.retarget("main").await.is_err());
    let edited = pull.retarget("release").await.unwrap();
    assert_eq!(
        edited.payload["changes"]["base"],
        json!({ "ref": { "from": "main" }, "sha": { "from": sim.sha } })
    );
    assert_eq!(
        edited.payload["pull_request"]["base"]["sha"],
        release.head_sha()
    );
    let files = sim
        .stored(&["ls-tree", "--name-only", "refs/pull/1/merge"])
        .await;
    assert_eq!(files, "README.md\nb.txt\nc.txt");
    sim.get(&format!("{REPO}/issues/1/events")).await;
    sim.assert_described([&removed, &reopened, &edited]);
}

#[tokio::test]
async fn a_merge_group_is_a_branch_until_it_is_destroyed() {
    let sim = Sim::start().await;
    let (pull, head) = open(&sim, "b.txt").await;
    let queued = pull.enqueue().await.unwrap();
    let name = format!("refs/heads/gh-readonly-queue/main/pr-1-{}", sim.sha);
    assert_eq!(queued.payload["merge_group"]["head_ref"], name);
    let commits = sim
        .stored(&["rev-parse", &name, &format!("{name}^@")])
        .await;
    assert_eq!(
        Vec::from_iter(commits.lines()),
        [queued.head_sha(), &sim.sha, &head]
    );
    assert!(pull.enqueue().await.is_err());

    let destroyed = pull.dequeue(&queued).await.unwrap();
    assert_eq!(destroyed.head_sha(), queued.head_sha());
    assert_eq!(sim.stored(&["for-each-ref", &name]).await, "");
    assert!(pull.dequeue(&queued).await.is_err());
    sim.assert_described([&queued, &destroyed]);
}
