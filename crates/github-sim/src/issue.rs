//! Issues, and the comments on them and on pull requests.

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};

use crate::delivery::Delivery;
use crate::hosted::{Account, Hosted};
use crate::render;
use crate::repository::Repository;
use crate::world::World;

/// An issue, or a pull request seen as one.
#[derive(Clone)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub is_pull_request: bool,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    /// The number of the issue or pull request.
    pub issue: u64,
    pub body: String,
    pub created_at: DateTime<Utc>,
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
            number,
            title: pull.title,
            is_pull_request: true,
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

    pub fn add_comment(&self, world: &World, issue: u64, author: Account, body: &str) -> Comment {
        let comment = Comment {
            id: world.next_id(),
            issue,
            body: body.to_owned(),
            created_at: Utc::now(),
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
        records.issues.push(Issue {
            number,
            title: title.to_owned(),
            is_pull_request: false,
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

    /// The event that the comment caused.
    pub fn comment_event(&self, comment: &Comment) -> Result<Delivery> {
        let issue = self.issue(comment.issue)?;
        Ok(render::comment_event(
            &self.world,
            &self.hosted,
            &issue,
            comment,
        ))
    }

    fn issue(&self, number: u64) -> Result<Issue> {
        let issue = self.hosted.issue(number);
        issue.with_context(|| format!("{} has no issue {number}", self.full_name()))
    }
}
