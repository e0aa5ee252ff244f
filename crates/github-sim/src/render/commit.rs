//! Single commits, and the `status` event that describes one.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{api_url, event, joined, time, web_url};
use crate::delivery::Delivery;
use crate::hosted::Hosted;
use crate::world::World;

const FORMAT: &str = "--format=%T%x00%cI%x00%an%x00%ae%x00%cn%x00%ce%x00%B";

pub async fn simple_commit(hosted: &Hosted, sha: &str) -> Result<Value> {
    let output = hosted.git.run(&["log", "-1", FORMAT, sha, "--"]).await?;
    let fields: Vec<_> = output.split('\0').collect();
    let [tree, time, author, author_email, committer, email, message] = fields[..] else {
        bail!("git did not describe the commit {sha}");
    };
    Ok(json!({
        "id": sha,
        "tree_id": tree,
        "message": message,
        "timestamp": time,
        "author": { "name": author, "email": author_email },
        "committer": { "name": committer, "email": email },
    }))
}

pub async fn status_event(
    world: &World,
    hosted: &Hosted,
    sha: &str,
    context: &str,
    state: &str,
) -> Result<Delivery> {
    let commit = commit(world, hosted, sha).await?;
    let tip = json!({ "sha": sha, "url": commit["url"] });
    let branches: Value = (hosted.branches_at(sha).await?.iter())
        .map(|name| json!({ "name": name, "commit": tip, "protected": false }))
        .collect();
    let now = time(hosted.clock.tick());
    let details = json!({
        "id": world.next_id(),
        "sha": sha,
        "name": hosted.full_name,
        "context": context,
        "state": state,
        "description": null,
        "target_url": null,
        "commit": commit,
        "branches": branches,
        "created_at": now,
        "updated_at": now,
    });
    Ok(event(world, hosted, &world.maintainer, "status", details))
}

async fn commit(world: &World, hosted: &Hosted, sha: &str) -> Result<Value> {
    let (api, web) = (api_url(world, hosted), web_url(world, hosted));
    let link = |sha: &str| {
        let (url, html) = (
            format!("{api}/commits/{sha}"),
            format!("{web}/commit/{sha}"),
        );
        json!({ "sha": sha, "url": url, "html_url": html })
    };
    let simple = simple_commit(hosted, sha).await?;
    let dated = |who: &str| joined([simple[who].clone(), json!({ "date": simple["timestamp"] })]);
    let tree = simple["tree_id"].as_str().unwrap_or_default();
    let parents = hosted.git.run(&["rev-parse", &format!("{sha}^@")]).await?;
    let details = json!({
        "node_id": format!("C_{sha}"),
        "comments_url": format!("{api}/commits/{sha}/comments"),
        "author": null,
        "committer": null,
        "parents": parents.lines().map(link).collect::<Value>(),
        "commit": {
            "url": format!("{api}/git/commits/{sha}"),
            "author": dated("author"),
            "committer": dated("committer"),
            "message": simple["message"],
            "tree": { "sha": tree, "url": format!("{api}/git/trees/{tree}") },
            "comment_count": 0,
            "verification": {
                "verified": false, "reason": "unsigned",
                "signature": null, "payload": null, "verified_at": null,
            },
        },
    });
    Ok(joined([link(sha), details]))
}
