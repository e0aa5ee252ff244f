//! Comments and their event.

use serde_json::{Value, json};

use super::{api_url, event, node_id, time, user, web_url};
use crate::delivery::Delivery;
use crate::hosted::Hosted;
use crate::issue::{Comment, Issue};
use crate::world::World;

pub fn comment(world: &World, hosted: &Hosted, comment: &Comment) -> Value {
    let Comment { id, issue, .. } = comment;
    let (api, web) = (api_url(world, hosted), web_url(world, hosted));
    json!({
        "id": id,
        "node_id": node_id("IC", *id),
        "url": format!("{api}/issues/comments/{id}"),
        "html_url": format!("{web}/issues/{issue}#issuecomment-{id}"),
        "issue_url": format!("{api}/issues/{issue}"),
        "body": comment.body,
        "user": user(world, &comment.author),
        "author_association": "COLLABORATOR",
        "created_at": time(comment.created_at),
        "updated_at": time(comment.created_at),
    })
}

/// Of the issue it has only what workflows commonly read.
pub fn comment_event(world: &World, hosted: &Hosted, issue: &Issue, made: &Comment) -> Delivery {
    let number = issue.number;
    let mut details = json!({
        "action": "created",
        "issue": { "number": number, "title": issue.title },
        "comment": comment(world, hosted, made),
    });
    if issue.is_pull_request {
        let url = format!("{}/pulls/{number}", api_url(world, hosted));
        details["issue"]["pull_request"] = json!({ "url": url });
    }
    event(world, hosted, &made.author, "issue_comment", details)
}
