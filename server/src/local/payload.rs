//! A plausible payload for each event, with the fields that workflows commonly read.

use serde_json::{Value, json};

use super::repository::Commit;

const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

pub struct Facts<'a> {
    /// `owner/name`.
    pub repository: &'a str,
    pub login: &'a str,
    pub default_branch: &'a str,
    pub git_ref: &'a str,
    /// Of the pull request or issue.
    pub number: u32,
    pub commit: &'a Commit,
    /// The commit before the changes that the event brings.
    pub before: Option<&'a str>,
}

pub fn of(event: &str, facts: &Facts<'_>) -> Value {
    let mut payload = facts.particulars(event);
    let common = json!({ "repository": facts.repository(), "sender": facts.user() });
    overlay(&mut payload, common);
    payload
}

/// Objects are merged, and any other value replaces the one beneath it.
pub fn overlay(beneath: &mut Value, above: Value) {
    match (beneath, above) {
        (Value::Object(beneath), Value::Object(above)) => {
            for (key, value) in above {
                overlay(beneath.entry(key).or_insert(Value::Null), value);
            }
        }
        (beneath, above) => *beneath = above,
    }
}

impl Facts<'_> {
    fn particulars(&self, event: &str) -> Value {
        let (sha, user) = (&self.commit.sha, self.user());
        let remark = json!({ "id": 1, "body": "", "user": user, "author_association": "OWNER" });
        match event {
            "push" => self.push(),
            "pull_request" | "pull_request_target" => {
                json!({ "action": "opened", "number": self.number, "pull_request": self.pull_request() })
            }
            "pull_request_review" => json!({
                "action": "submitted",
                "review": { "id": 1, "state": "commented", "body": "", "user": user },
                "pull_request": self.pull_request(),
            }),
            "pull_request_review_comment" => {
                json!({ "action": "created", "comment": remark, "pull_request": self.pull_request() })
            }
            "issues" => json!({ "action": "opened", "issue": self.issue() }),
            "issue_comment" => {
                json!({ "action": "created", "comment": remark, "issue": self.issue() })
            }
            "merge_group" => self.merge_group(),
            "release" => self.release(),
            "workflow_dispatch" => json!({ "ref": self.git_ref }),
            "workflow_run" => json!({ "action": "completed", "workflow_run": {
                "id": 1, "event": "push", "status": "completed", "conclusion": "success",
                "head_branch": self.ref_name(), "head_sha": sha, "head_commit": self.head_commit(),
                "head_repository": self.repository(), "pull_requests": [],
            }}),
            "repository_dispatch" => json!({ "branch": self.default_branch, "client_payload": {} }),
            "create" | "delete" => {
                let is_tag = self.git_ref.starts_with("refs/tags/");
                json!({ "ref": self.ref_name(), "ref_type": if is_tag { "tag" } else { "branch" } })
            }
            _ => json!({}),
        }
    }

    fn push(&self) -> Value {
        json!({
            "ref": self.git_ref,
            "before": self.before.unwrap_or(NO_COMMIT),
            "after": self.commit.sha,
            "created": self.before.is_none(),
            "deleted": false,
            "forced": false,
            "base_ref": null,
            "commits": [self.head_commit()],
            "head_commit": self.head_commit(),
            "pusher": { "name": self.login, "email": self.commit.email },
        })
    }

    fn pull_request(&self) -> Value {
        let side = |branch: &str, sha: &str| {
            let label = format!("{}:{branch}", self.owner());
            json!({ "label": label, "ref": branch, "sha": sha, "repo": self.repository() })
        };
        let sha = self.commit.sha.as_str();
        let branch = match self.ref_name() {
            name if name == self.default_branch || self.git_ref.starts_with("refs/tags/") => {
                "local-changes"
            }
            name => name,
        };
        let mut pull = self.issue();
        let more = json!({
            "draft": false,
            "merged": false,
            "merge_commit_sha": sha,
            "head": side(branch, sha),
            "base": side(self.default_branch, self.before.unwrap_or(sha)),
        });
        overlay(&mut pull, more);
        pull
    }

    fn issue(&self) -> Value {
        json!({
            "id": 1,
            "number": self.number,
            "state": "open",
            "title": self.commit.message.lines().next().unwrap_or_default(),
            "body": null,
            "labels": [],
            "user": self.user(),
            "author_association": "OWNER",
        })
    }

    fn merge_group(&self) -> Value {
        let (branch, sha) = (self.default_branch, self.commit.sha.as_str());
        let base = self.before.unwrap_or(sha);
        json!({ "action": "checks_requested", "merge_group": {
            "base_ref": format!("refs/heads/{branch}"),
            "base_sha": base,
            "head_ref": format!("refs/heads/gh-readonly-queue/{branch}/pr-{}-{base}", self.number),
            "head_sha": sha,
            "head_commit": self.head_commit(),
        }})
    }

    fn release(&self) -> Value {
        let tag = self.git_ref.strip_prefix("refs/tags/").unwrap_or("v0.0.0");
        json!({ "action": "published", "release": {
            "id": 1, "tag_name": tag, "name": tag, "body": "", "draft": false, "prerelease": false,
            "target_commitish": self.default_branch, "author": self.user(),
        }})
    }

    fn head_commit(&self) -> Value {
        let commit = self.commit;
        let author = json!({ "name": commit.author, "email": commit.email });
        json!({
            "id": commit.sha,
            "tree_id": commit.tree,
            "message": commit.message,
            "timestamp": commit.time,
            "author": author,
            "committer": author,
        })
    }

    fn repository(&self) -> Value {
        json!({
            "id": 1,
            "name": self.repository.rsplit('/').next(),
            "full_name": self.repository,
            "owner": { "id": 1, "login": self.owner(), "name": self.owner() },
            "default_branch": self.default_branch,
            "fork": false,
            "private": false,
            "visibility": "public",
        })
    }

    fn user(&self) -> Value {
        json!({ "id": 1, "login": self.login, "type": "User" })
    }

    fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    fn ref_name(&self) -> &str {
        self.git_ref.splitn(3, '/').last().unwrap_or_default()
    }
}
