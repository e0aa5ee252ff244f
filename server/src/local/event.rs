//! The event that a command acts out: its payload, its ref and the files that it changed.

use anyhow::Context;
use crosscheck_workflow::on::skip_marker;
use serde_json::Value;

use super::payload::{self, Facts};
use super::repository::Repository;
use super::snapshot::Snapshot;
use crate::git;
use crate::ids::{RefName, RepositoryName, Sha};

/// No event on GitHub, but here a way to try a called workflow out alone.
pub const CALL: &str = "workflow_call";

pub struct Happening {
    pub name: String,
    pub payload: Value,
    pub repository: RepositoryName,
    pub git_ref: RefName,
    /// Always the snapshot's, whatever the payload says.
    pub sha: Sha,
    pub(super) skip_marker: Option<&'static str>,
    /// Where the history is cut off, what changed is unknown.
    has_history: bool,
    before: Option<Sha>,
}

impl Happening {
    /// `given` is laid over the made-up payload.
    pub(super) async fn new(
        name: &str,
        given: Value,
        repository: &Repository,
        snapshot: &Snapshot,
    ) -> anyhow::Result<Self> {
        let before = before(name, &given, repository, snapshot).await;
        let facts = Facts {
            repository: &text(&given, "/repository/full_name").unwrap_or_else(|| repository.name()),
            login: &repository.login(),
            default_branch: &text(&given, "/repository/default_branch")
                .unwrap_or_else(|| repository.default_branch()),
            git_ref: &repository.current_ref(),
            number: number_in(&given)?,
            commit: &snapshot.commit,
            before: before.as_ref().map(Sha::as_str),
        };
        let mut payload = payload::of(name, &facts);
        payload::overlay(&mut payload, given);
        let is_for_code = matches!(name, "push" | "pull_request");
        Ok(Self {
            name: name.to_owned(),
            repository: (facts.repository.to_owned().try_into())
                .context("the payload's `repository.full_name` is invalid")?,
            git_ref: (ref_of(name, &payload, &facts).try_into())
                .context("the payload's ref is invalid")?,
            sha: snapshot.commit.sha.clone(),
            skip_marker: skip_marker(&snapshot.commit.message).filter(|_| is_for_code),
            has_history: before.is_some() || !repository.is_shallow(),
            before,
            payload,
        })
    }

    /// The refs that lead to the snapshot.
    pub(super) fn own_refs(&self) -> Vec<String> {
        let mut refs = vec![self.git_ref.as_str().to_owned()];
        let number = self.payload.pointer("/pull_request/number");
        refs.extend(
            number
                .and_then(Value::as_u64)
                .map(|it| format!("refs/pull/{it}/head")),
        );
        let head = text(&self.payload, "/pull_request/head/ref");
        let head = head.and_then(|branch| RefName::branch(&branch).ok());
        refs.extend(head.map(|head| head.as_str().to_owned()));
        refs
    }

    /// The files that the payload's commits list, or else those that git finds. `None` if unknown.
    pub(super) async fn changes(
        &self,
        snapshot: &Snapshot,
    ) -> Result<Option<Vec<String>>, git::Error> {
        let commits = self.payload["commits"].as_array().into_iter().flatten();
        let lists = commits.flat_map(|it| ["added", "modified", "removed"].map(|key| &it[key]));
        let paths = lists.filter_map(Value::as_array).flatten();
        let listed: Vec<_> = paths
            .filter_map(|it| Some(it.as_str()?.to_owned()))
            .collect();
        if !listed.is_empty() {
            Ok(Some(listed))
        } else if self.has_history {
            snapshot.changed_since(self.before.as_ref()).await.map(Some)
        } else {
            Ok(None)
        }
    }
}

/// A push brings what its upstream lacks, and a pull request what its base lacks. When that is
/// nothing, the event is about the last commit.
async fn before(
    event: &str,
    given: &Value,
    repository: &Repository,
    snapshot: &Snapshot,
) -> Option<Sha> {
    let named = text(given, "/before").or_else(|| text(given, "/pull_request/base/sha"));
    let named = named.and_then(|sha| Sha::try_from(sha).ok());
    let base = text(given, "/pull_request/base/ref").unwrap_or_else(|| repository.default_branch());
    let tips = [
        named.as_ref().map(Sha::as_str),
        repository.upstream_tip().filter(|_| event == "push"),
        repository.tip(&base),
    ];
    for tip in tips.into_iter().flatten() {
        if let Some(fork) = snapshot.fork_from(tip).await {
            return Some(fork);
        }
    }
    snapshot.commit.parent.clone()
}

/// Of the pull request. Two places hold it, and a short payload may give either.
fn number_in(given: &Value) -> anyhow::Result<u32> {
    let mut places = ["/pull_request/number", "/number"].into_iter();
    let Some(number) = places.find_map(|place| given.pointer(place)) else {
        return Ok(1);
    };
    let whole = number.as_u64().and_then(|it| it.try_into().ok());
    whole.with_context(|| format!("the payload's `number` must be a whole number, not {number}"))
}

/// `github.ref`, as GitHub documents it for each event.
fn ref_of(event: &str, payload: &Value, facts: &Facts<'_>) -> String {
    let at = |pointer| text(payload, pointer).unwrap_or_default();
    let in_full = |name: String| match name.starts_with("refs/") || name.is_empty() {
        true => name,
        false => format!("refs/heads/{name}"),
    };
    let is_merged = payload["pull_request"]["merged"] == true;
    match event {
        "create" if payload["ref_type"] == "tag" => format!("refs/tags/{}", at("/ref")),
        "push" | "workflow_dispatch" | "create" => in_full(at("/ref")),
        "pull_request" if is_merged => in_full(at("/pull_request/base/ref")),
        "pull_request" | "pull_request_review" | "pull_request_review_comment" => {
            format!("refs/pull/{}/merge", facts.number)
        }
        "merge_group" => in_full(at("/merge_group/head_ref")),
        "release" => format!("refs/tags/{}", at("/release/tag_name")),
        "deployment" | "deployment_status" | CALL => facts.git_ref.to_owned(),
        _ => format!("refs/heads/{}", facts.default_branch),
    }
}

fn text(payload: &Value, pointer: &str) -> Option<String> {
    Some(payload.pointer(pointer)?.as_str()?.to_owned())
}
