//! `schedule`. No test waits for a cron's time: they move it in the database.

use serde_json::json;
use testbed::eventually;

use super::{CONFIG, execute, set_up, settled, tracing};
use crate::story::{CI, Story};

/// So rare that it does not come by itself while a test runs.
const LEAP_DAY: &str = "{schedule: [{cron: '7 3 29 2 *', timezone: Asia/Tokyo}]}";

async fn scheduled(story: &Story) -> Vec<String> {
    let query = sqlx::query_scalar("select workflow_path || ' ' || cron from schedules order by 1");
    query
        .fetch_all(&mut story.database().await.unwrap())
        .await
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn after_years_away_two_servers_start_it_once_at_the_default_branchs_tip() {
    let story = Story::new().await;
    let _replica = story.start_replica().await.unwrap();
    let words = "${{ github.event.schedule }} $GITHUB_REF ${{ github.event.repository.name }}";
    set_up(&story, &[(CI, &tracing("Nightly", LEAP_DAY, words))]).await;
    let unheard = story.commit("main", &[("a", "a")]).await;

    let overdue = "update schedules set due_at = now() - interval '20 years'";
    assert_eq!(execute(&story, overdue).await, 1);
    let is_served = async || {
        let later = "update schedules set cron = cron where due_at > now()";
        (execute(&story, later).await == 1).then_some(())
    };
    eventually("the next time", is_served).await.unwrap();
    let runs = settled(&story).await;

    assert_eq!(story.trace(), ["7 3 29 2 * refs/heads/main widgets"]);
    assert_eq!(
        (runs.len(), &runs[0]["sha"]),
        (1, &json!(unheard.head_sha()))
    );
    assert!(story.check_runs(unheard.head_sha()).await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_list_follows_the_default_branch_from_the_first_event_on() {
    let story = Story::without_agents().await;
    let workflow = tracing("Nightly", LEAP_DAY, "ran");
    let files = [
        (CI, &*workflow),
        (".github/workflows/theirs.yml", &workflow),
        (CONFIG, "workflows: {shadow: [theirs.yml]}"),
    ];
    story.commit("main", &files).await;
    story.outcome(&story.repo.event("ping", json!({}))).await;
    assert_eq!(scheduled(&story).await, [format!("{CI} 7 3 29 2 *")]);

    let changed = workflow.replace("7 3", "8 4");
    story
        .outcome(&story.commit("topic", &[(CI, &changed)]).await)
        .await;
    assert_eq!(scheduled(&story).await, [format!("{CI} 7 3 29 2 *")]);
    let mut by_a_job = story.commit("main", &[(CI, &changed)]).await;
    by_a_job.payload["sender"]["login"] = json!(story.github.bot_login());
    assert_eq!(story.outcome(&by_a_job).await["outcome"], "ignored");
    assert_eq!(scheduled(&story).await, [format!("{CI} 8 4 29 2 *")]);

    let forged = json!({ "schedule": "8 4 29 2 *", "workflow": CI });
    assert_eq!(
        story.outcome(&story.repo.event("schedule", forged)).await["outcome"],
        "ignored"
    );
    let mut archived = story
        .repo
        .event("repository", json!({ "action": "archived" }));
    archived.payload["repository"]["archived"] = json!(true);
    story.outcome(&archived).await;
    assert!(scheduled(&story).await.is_empty());
}
