//! The fields of GitHub's payloads that decide what runs.

use serde::Deserialize;

use crate::ids::{InstallationId, InvalidName, RefName, RepositoryId, RepositoryName, Sha};

/// What every event in a repository has.
#[derive(Deserialize)]
pub struct Envelope {
    pub repository: Repository,
    pub installation: Option<Installation>,
    pub sender: Option<Account>,
}

#[derive(Deserialize)]
pub struct Repository {
    pub id: RepositoryId,
    pub full_name: RepositoryName,
    #[serde(default)]
    pub private: bool,
    pub default_branch: Option<Branch>,
    pub owner: Option<Account>,
}

#[derive(Deserialize)]
pub struct Installation {
    pub id: InstallationId,
}

#[derive(Deserialize)]
pub struct Account {
    pub id: Option<i64>,
    pub login: Option<String>,
}

/// A branch, which payloads give by its short name.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Branch(pub RefName);

impl TryFrom<String> for Branch {
    type Error = InvalidName;

    fn try_from(name: String) -> Result<Self, InvalidName> {
        RefName::branch(&name).map(Self)
    }
}

pub enum Event {
    Push(Push),
    PullRequest(PullRequestEvent),
}

#[derive(Deserialize)]
pub struct Push {
    #[serde(rename = "ref")]
    pub git_ref: RefName,
    pub before: Option<Sha>,
    /// For an annotated tag, the tag object.
    pub after: Sha,
    /// Oldest first.
    #[serde(default)]
    pub commits: Vec<PushedCommit>,
}

#[derive(Deserialize)]
pub struct PushedCommit {
    pub id: Sha,
}

#[derive(Deserialize)]
pub struct PullRequestEvent {
    pub pull_request: PullRequest,
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub number: i32,
    #[serde(default)]
    pub title: String,
    pub state: Option<PullRequestState>,
    pub merged: Option<bool>,
    pub mergeable: Option<bool>,
    /// Sometimes empty.
    pub merge_commit_sha: Option<String>,
    pub head: Side,
    pub base: Side,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PullRequestState {
    Closed,
    #[serde(other)]
    Open,
}

#[derive(Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: Branch,
    pub sha: Sha,
    /// Null for a fork that has been deleted.
    pub repo: Option<SideRepository>,
}

#[derive(Deserialize)]
pub struct SideRepository {
    pub id: RepositoryId,
}

impl Event {
    /// `None` for an event that starts no workflows.
    pub fn parse(name: &str, payload: &[u8]) -> Option<serde_json::Result<Self>> {
        match name {
            "push" => Some(serde_json::from_slice(payload).map(Self::Push)),
            "pull_request" => Some(serde_json::from_slice(payload).map(Self::PullRequest)),
            _ => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Push(_) => "push",
            Self::PullRequest(_) => "pull_request",
        }
    }

    /// The commit for checks, as far as the payload alone can tell.
    pub fn head(&self) -> &Sha {
        match self {
            Self::Push(push) => &push.after,
            Self::PullRequest(event) => &event.pull_request.head.sha,
        }
    }

    pub fn pull_request(&self) -> Option<&PullRequest> {
        match self {
            Self::Push(_) => None,
            Self::PullRequest(event) => Some(&event.pull_request),
        }
    }
}

impl PullRequest {
    pub fn is_from_fork_of(&self, repository: RepositoryId) -> bool {
        (self.head.repo.as_ref()).is_none_or(|head| head.id != repository)
    }

    /// The commit that it became on its base branch.
    pub fn merged_as(&self) -> Option<Sha> {
        let sha = self.merge_commit_sha.clone();
        sha.filter(|_| self.merged == Some(true))?.try_into().ok()
    }
}
