use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use github_sim::{GitHub, Visibility};
use serde_json::{Value, json};

use crate::harness::{REPO, SPEC, Sim, column, git};

#[tokio::test]
async fn a_folder_becomes_a_commit_and_tags_move() {
    let sim = Sim::start().await;
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("dist")).unwrap();
    std::fs::write(folder.path().join(".gitignore"), "dist\n").unwrap();
    std::fs::write(folder.path().join("dist/a.bin"), [0, 255, 13, 10]).unwrap();
    sim.repository.set_tag("v1", "main").await.unwrap();
    let push = sim.repository.commit_folder("main", "Build", folder.path());
    let push = push.await.unwrap();
    assert_eq!(sim.stored(&["rev-parse", "v1"]).await, sim.sha);
    sim.repository.set_tag("v1", "main").await.unwrap();
    assert_eq!(sim.stored(&["rev-parse", "v1"]).await, push.head_sha());

    let clone = sim.cloned(&["--branch", "v1"]).await;
    assert_eq!(
        std::fs::read(clone.path().join("dist/a.bin")).unwrap(),
        [0, 255, 13, 10]
    );
    assert!(!clone.path().join("a.txt").exists());
    let reset = sim.repository.set_branch("main", &sim.sha).await.unwrap();
    assert_eq!(reset.payload["forced"], true);
}

#[tokio::test]
async fn git_finds_it_as_github_localhost() {
    let github = GitHub::start_as_github_localhost().await.unwrap();
    let repository = github.create_repository("acme/widgets", Visibility::Public);
    let url = repository.await.unwrap().clone_url();
    assert!(url.starts_with("http://github.localhost:"));
    let refs = git(&std::env::temp_dir(), &["ls-remote", &url]).await;
    assert!(refs.unwrap().contains("refs/heads/main"));
}

#[tokio::test]
async fn a_comment_needs_the_permission_and_comes_from_the_bot() {
    let sim = Sim::start().await;
    let number = sim.repository.open_issue("It broke").await;
    let (path, body) = (
        format!("{REPO}/issues/{number}/comments"),
        json!({ "body": "Sorry" }),
    );
    for (permissions, status) in [
        (json!({ "issues": "read" }), 403),
        (json!({ "pull_requests": "write" }), 403),
        (json!({ "issues": "write" }), 201),
    ] {
        let token = sim.token_for(json!({ "permissions": permissions })).await;
        assert_eq!(
            sim.call_as(&token, "POST", &path, body.clone())
                .await
                .status,
            status
        );
    }
    assert_eq!(sim.get(&path).await.body[0]["body"], "Sorry");
    assert_eq!(
        sim.get(&format!("{REPO}/issues/9/comments")).await.status,
        404
    );

    let app = sim
        .call_as(&sim.jwt(), "GET", "/app", Value::Null)
        .await
        .body;
    let event = sim
        .repository
        .comment_event(&sim.repository.comments(number)[0]);
    let bot = format!("{}[bot]", app["slug"].as_str().unwrap());
    assert_eq!(event.unwrap().payload["sender"]["login"], bot);
    for exchange in sim.github.exchanges() {
        assert_eq!(SPEC.violations(&exchange), [""; 0]);
    }
}

#[tokio::test]
async fn a_token_lasts_as_long_as_is_set() {
    let sim = Sim::start().await;
    sim.github.set_token_lifetime(Duration::ZERO);
    let (token, path) = (sim.token_for(Value::Null).await, format!("{REPO}/pulls/1"));
    assert_eq!(
        sim.call_as(&token, "GET", &path, Value::Null).await.status,
        401
    );
}

#[tokio::test]
async fn a_file_is_read_from_the_default_branch() {
    let sim = Sim::start().await;
    let shared = sim
        .github
        .create_repository("acme/.github", Visibility::Private)
        .await
        .unwrap();
    let (text, large) = ("rule: é\n".repeat(20), "x".repeat(1024 * 1024 + 1));
    shared
        .commit(
            "main",
            "Add",
            &[("ci/my rules.yml", &text), ("large", &large)],
        )
        .await
        .unwrap();
    shared
        .commit("topic", "Add", &[("new.yml", "")])
        .await
        .unwrap();
    let get = async |path: &str| {
        sim.get(&format!("/repos/acme/.github/contents/{path}"))
            .await
    };

    let file = get("ci/my%20rules.yml").await.body;
    let lines = Vec::from_iter(file["content"].as_str().unwrap().lines());
    assert_eq!(lines[0].len(), 60);
    assert_eq!(
        BASE64_STANDARD.decode(lines.concat()).unwrap(),
        text.as_bytes()
    );
    assert_eq!(
        column(&get("ci").await.body, "/name"),
        json!(["my rules.yml"])
    );
    assert_eq!(get("large").await.body["encoding"], "none");
    assert_eq!(get("new.yml?ref=topic").await.status, 200);
    for missing in ["new.yml", "c*", "large/x", "large?ref=gone"] {
        assert_eq!(get(missing).await.status, 404, "{missing}");
    }
    assert_eq!(sim.get("/repos/acme/gone/contents/a.txt").await.status, 404);
    sim.assert_described([]);
}
