//! The events beyond pushes and pull requests, and those that Crosscheck causes itself.

mod chains;
mod dispatch;
mod order;
mod schedules;
mod webhooks;

use serde_json::Value;
use testbed::eventually;

use crate::story::{Story, one_step};

const CONFIG: &str = ".crosscheck/config.yml";

/// A workflow that appends `words` to the trace.
fn tracing(name: &str, on: &str, words: &str) -> String {
    let workflow = one_step(on, &format!(r#"echo "{words}" >> "$TRACE""#));
    workflow.replacen("name: CI", &format!("name: {name}"), 1)
}

/// Pushes to `main`, and returns the commit once the push is processed.
async fn set_up(story: &Story, files: &[(&str, &str)]) -> String {
    let push = story.commit("main", files).await;
    story.decisions(&push).await;
    push.head_sha().to_owned()
}

async fn items(story: &Story, list: &str) -> Vec<Value> {
    let page: Value = story.api.get(&format!("/{list}?limit=100")).await.unwrap();
    page["items"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .cloned()
        .collect()
}

/// All runs, oldest first, once none is under way and no delivery could start another.
async fn settled(story: &Story) -> Vec<Value> {
    let mut database = story.database().await.unwrap();
    let is_busy = "select exists (select from deliveries where outcome is null)
                       or exists (select from runs where status <> 'completed')";
    let is_quiet = async || {
        let is_busy: bool = sqlx::query_scalar(is_busy)
            .fetch_one(&mut database)
            .await
            .unwrap();
        (!is_busy).then_some(())
    };
    eventually("an end of all work", is_quiet).await.unwrap();
    items(story, "runs").await
}

async fn execute(story: &Story, sql: &'static str) -> u64 {
    let mut database = story.database().await.unwrap();
    sqlx::query(sql)
        .execute(&mut database)
        .await
        .unwrap()
        .rows_affected()
}
