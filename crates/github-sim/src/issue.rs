//! Issues, and the conversation on them and on pull requests.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde_json::json;

use crate::delivery::Delivery;
use crate::hosted::{Account, Hosted};
use crate::pull::{Label, Pull};
use crate::render;
use crate::repository::Repository;
use crate::world::World;

/// An issue, or a pull request seen as one.
#[derive(Clone)]
pub struct Issue {
    pub id: u64,
    pub number: u64,
    pub title: String,
    pub author: Account,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub pull: Option<Pull>,
}

#[derive(Clone)]
pub struct IssueEvent {
    pub id: u64,
    pub issue: u64,
    pub kind: &'static str,
    pub actor: Account,
    pub label: Option<Label>,
    pub created_at: DateTime<Utc>,
}

/// The App's reaction to a comment.
#[derive(Clone)]
pub struct Reaction {
    pub id: u64,
    pub comment: u64,
    pub content: String,
    pub created_at: DateTime<Utc>,
}

impl Reaction {
    pub const CONTENTS: [&str; 8] = [
        "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes",
    ];
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    /// The number of the issue or pull request.
    pub issue: u64,
    pub body: String,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub(crate) author: Account,
}

impl Comment {
    pub fn author(&self) -> &str {
        &self.author.login
    }
}

impl Hosted {
    pub fn issue(&self, number: u64) -> Option<Issue> {
        let of_pull = self.pull(number).map(|pull| Issue {
            id: pull.id,
            number,
            title: pull.title.clone(),
            author: pull.author.clone(),
            created_at: pull.created_at,
            updated_at: pull.updated_at,
            pull: Some(pull),
        });
        of_pull.or_else(|| {
            self.records()
                .issues
                .iter()
                .find(|it| it.number == number)
                .cloned()
        })
    }

    pub fn comments(&self, number: u64) -> Vec<Comment> {
        let mut comments = self.records().comments.clone();
        comments.retain(|comment| comment.issue == number);
        comments
    }

    pub fn comment(&self, id: u64) -> Option<Comment> {
        self.records()
            .comments
            .iter()
            .find(|it| it.id == id)
            .cloned()
    }

    pub fn reactions(&self, comment: u64) -> Vec<String> {
        let records = self.records();
        let own = records.reactions.iter().filter(|it| it.comment == comment);
        own.map(|it| it.content.clone()).collect()
    }

    pub fn add_comment(&self, world: &World, issue: u64, author: Account, body: &str) -> Comment {
        let now = self.touch(issue);
        let comment = Comment {
            id: world.next_id(),
            issue,
            body: body.to_owned(),
            created_at: now,
            updated_at: now,
            author,
        };
        self.records().comments.push(comment.clone());
        comment
    }
}

impl Repository {
    /// Returns its number.
    pub async fn open_issue(&self, title: &str) -> u64 {
        let _writing = self.hosted.writing.lock().await;
        let mut records = self.hosted.records();
        let number = records.next_number();
        let now = self.hosted.clock.tick();
        records.issues.push(Issue {
            id: self.world.next_id(),
            number,
            title: title.to_owned(),
            author: self.world.maintainer.clone(),
            created_at: now,
            updated_at: now,
            pull: None,
        });
        number
    }

    /// The maintainer comments on an issue or a pull request.
    pub fn comment(&self, number: u64, body: &str) -> Result<Delivery> {
        self.issue(number)?;
        let author = self.world.maintainer.clone();
        self.comment_event(&self.hosted.add_comment(&self.world, number, author, body))
    }

    /// Oldest first, with those made through the API.
    pub fn comments(&self, number: u64) -> Vec<Comment> {
        self.hosted.comments(number)
    }

    /// Oldest first, by GitHub's names: `+1`, `eyes`.
    pub fn reactions(&self, comment_id: u64) -> Vec<String> {
        self.hosted.reactions(comment_id)
    }

    /// The event that the comment caused.
    pub fn comment_event(&self, comment: &Comment) -> Result<Delivery> {
        let issue = self.issue(comment.issue)?;
        Ok(render::comment_event(
            &self.world,
            &self.hosted,
            &issue,
            comment,
            &comment.author,
            json!({ "action": "created" }),
        ))
    }

    fn issue(&self, number: u64) -> Result<Issue> {
        let issue = self.hosted.issue(number);
        issue.with_context(|| format!("{} has no issue {number}", self.full_name()))
    }
}
