use github_sim::{Role, Visibility};
use serde_json::{Value, json};

use crate::harness::{REPO, Sim};

#[tokio::test]
async fn a_role_shows_under_its_own_name_and_an_older_one() {
    let sim = Sim::start().await;
    let role = async |repo: &str, login: &str| {
        let body = sim
            .get(&format!("{repo}/collaborators/{login}/permission"))
            .await
            .body;
        json!([
            body["permission"],
            body["role_name"],
            body["user"]["permissions"]["push"]
        ])
    };
    assert_eq!(
        role(REPO, &sim.github.maintainer_login()).await,
        json!(["admin", "admin", true])
    );
    sim.repository.set_role("alice", Role::Triage);
    assert_eq!(role(REPO, "Alice").await, json!(["read", "triage", false]));
    sim.repository.set_role("alice", Role::Maintain);
    assert_eq!(
        role(REPO, "alice").await,
        json!(["write", "maintain", true])
    );

    let path = format!("{REPO}/collaborators/hubot/permission");
    assert_eq!(sim.get(&path).await.status, 404);
    sim.propose("hubot").await;
    assert_eq!(role(REPO, "hubot").await, json!(["none", "", false]));
    sim.github
        .create_repository("acme/open", Visibility::Public)
        .await
        .unwrap();
    assert_eq!(
        role("/repos/acme/open", "hubot").await,
        json!(["read", "read", false])
    );
    sim.assert_described([]);
}

#[tokio::test]
async fn a_membership_is_pending_active_or_not_found() {
    let sim = Sim::start().await;
    let (team, path) = (
        "acme/ci-admins",
        "/orgs/acme/teams/ci-admins/memberships/alice",
    );
    sim.github.invite_to_team(team, "alice");
    assert_eq!(sim.get(path).await.body["state"], "pending");
    sim.github.add_to_team(team, "alice");
    assert_eq!(sim.get(path).await.body["state"], "active");
    let token = sim
        .token_for(json!({ "permissions": { "checks": "read" } }))
        .await;
    assert_eq!(
        sim.call_as(&token, "GET", path, Value::Null).await.status,
        403
    );
    sim.github.remove_from_team(team, "alice");
    assert_eq!(sim.get(path).await.status, 404);
    sim.assert_described([]);
}

#[tokio::test]
async fn an_authors_association_grows() {
    let sim = Sim::start().await;
    let (pull, _) = sim.propose("hubot").await;
    let association =
        async || sim.get(&format!("{REPO}/pulls/1")).await.body["author_association"].take();
    assert_eq!(association().await, "FIRST_TIME_CONTRIBUTOR");
    let merged = pull.by("alice").merge().await.unwrap().payload;
    assert_eq!(merged["pull_request"]["merged_by"]["login"], "alice");
    assert_eq!(association().await, "CONTRIBUTOR");
    sim.repository.set_role("hubot", Role::Read);
    assert_eq!(association().await, "COLLABORATOR");
    sim.github.add_to_team("acme/staff", "hubot");
    assert_eq!(association().await, "MEMBER");
}
