//! What a job may do with artifacts and caches. Its runtime token carries this.

use chrono::TimeDelta;
use crosscheck_expr::Value;
use crosscheck_protocol::{Job, Runtime};
use crosscheck_workflow::CacheMode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::depot::Depot;
use super::refusal::{Refusal, Result};
use crate::store::entries::{Kind, Origin, Shelf};

/// Only those who can write to a repository cause these. It is GitHub's list.
const TRUSTED_EVENTS: [&str; 7] = [
    "delete",
    "page_build",
    "push",
    "registry_package",
    "repository_dispatch",
    "schedule",
    "workflow_dispatch",
];

#[derive(Serialize, Deserialize)]
pub struct Grant {
    pub origin: Origin,
    pub caches: CacheAccess,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheAccess {
    /// Refs, in the order of the search.
    pub reads: Vec<String>,
    pub writes: Option<String>,
}

impl Grant {
    pub fn shelf(&self, kind: Kind) -> Shelf {
        let repository = self.origin.repository;
        Shelf { repository, kind }
    }

    /// The grant, and the claims from which clients learn of it.
    fn claims(&self) -> serde_json::Value {
        let scope = |git_ref: &String| {
            let may_write = self.caches.writes.as_ref() == Some(git_ref);
            json!({"Scope": git_ref, "Permission": if may_write { 3 } else { 1 }})
        };
        let scopes: serde_json::Value = self.caches.reads.iter().map(scope).collect();
        json!({
            "origin": self.origin,
            "caches": self.caches,
            "scp": format!("Actions.Results:{}:{}", self.origin.run, self.origin.attempt),
            "ac": scopes.to_string(),
        })
    }
}

impl CacheAccess {
    fn of(github: &Value, mode: CacheMode) -> Self {
        let text = |path: &[&str]| {
            let value = path.iter().try_fold(github, |value, key| value.get(key));
            value?.as_str().filter(|text| !text.is_empty())
        };
        let branch = |name: &str| format!("refs/heads/{name}");
        let event = text(&["event_name"]).unwrap_or_default();
        let own = text(&["ref"]).unwrap_or_default();
        let base = text(&["base_ref"]).or(text(&["event", "pull_request", "base", "ref"]));
        let default = text(&["event", "repository", "default_branch"]).map(branch);

        // What an outsider can cause must not write to the default branch, nor a pull request
        // to its base, since trusted runs read those.
        let is_aside = default.as_ref().is_some_and(|default| default != own);
        let may_write = TRUSTED_EVENTS.contains(&event)
            || own.starts_with("refs/pull/")
            || (is_aside && !event.starts_with("pull_request"));

        let mut reads = vec![own.to_owned()];
        for git_ref in [base.map(branch), default].into_iter().flatten() {
            if !reads.contains(&git_ref) {
                reads.push(git_ref);
            }
        }
        reads.retain(|_| !mode.never_restores);
        let writes = mode.saves.unwrap_or(may_write).then(|| own.to_owned());
        Self { reads, writes }
    }

    /// For `ACTIONS_CACHE_MODE`, unless the job may do both.
    fn restriction(&self) -> Option<&'static str> {
        match (self.reads.is_empty(), self.writes.is_some()) {
            (false, true) => None,
            (false, false) => Some("read"),
            (true, true) => Some("write-only"),
            (true, false) => Some("none"),
        }
    }
}

impl Depot {
    pub fn admit(&self, origin: Origin, job: &mut Job) -> anyhow::Result<Runtime> {
        let days = self.settings.artifact_retention.to_string();
        (job.contexts).edit("github", |github| github.insert("retention_days", days));
        let caches = CacheAccess::of(
            job.contexts.get("github").unwrap_or(&Value::Null),
            job.cache_mode,
        );
        let grant = Grant { origin, caches };

        // The attempt's end is what ends the token. This only has to outlast it.
        let timeout = u32::try_from(job.timeout_seconds).unwrap_or(u32::MAX);
        let lifetime = TimeDelta::seconds(timeout.into()) + TimeDelta::days(1);
        Ok(Runtime {
            token: self.signer.sign(grant.claims(), lifetime)?.into(),
            cache_mode: grant.caches.restriction().map(str::to_owned),
        })
    }

    pub async fn authenticate(&self, token: Option<&str>) -> Result<Grant> {
        let grant: Option<Grant> = token.and_then(|token| self.signer.verify(token));
        let grant = grant.ok_or(Refusal::Unauthenticated(
            "send the job's ACTIONS_RUNTIME_TOKEN, as `Authorization: Bearer TOKEN`",
        ))?;
        if !self.catalogue.is_running(grant.origin.attempt).await? {
            return Err(Refusal::Unauthenticated("this token's job has ended"));
        }
        Ok(grant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(event: &str, git_ref: &str, base: &str) -> CacheAccess {
        access_in(CacheMode::default(), event, git_ref, base)
    }

    fn access_in(mode: CacheMode, event: &str, git_ref: &str, base: &str) -> CacheAccess {
        let github = json!({
            "event_name": event,
            "ref": git_ref,
            "base_ref": base,
            "event": {"repository": {"default_branch": "main"}},
        });
        CacheAccess::of(&serde_json::from_value(github).unwrap(), mode)
    }

    #[test]
    fn a_cache_mode_overrides_the_event() {
        let restriction = |never_restores, saves, event| {
            let mode = CacheMode {
                never_restores,
                saves: Some(saves),
            };
            access_in(mode, event, "refs/heads/main", "").restriction()
        };
        assert_eq!(restriction(false, true, "issue_comment"), None);
        assert_eq!(restriction(false, false, "push"), Some("read"));
        assert_eq!(restriction(true, true, "push"), Some("write-only"));
        assert_eq!(restriction(true, false, "push"), Some("none"));
    }

    #[test]
    fn a_job_reads_its_own_ref_then_the_base_then_the_default_branch() {
        assert_eq!(
            access("pull_request", "refs/pull/7/merge", "next").reads,
            ["refs/pull/7/merge", "refs/heads/next", "refs/heads/main"]
        );
        assert_eq!(
            access("push", "refs/tags/main", "").reads,
            ["refs/tags/main", "refs/heads/main"]
        );
        assert_eq!(
            access("push", "refs/heads/main", "").reads,
            ["refs/heads/main"]
        );
    }

    #[test]
    fn outsiders_write_nothing_that_trusted_runs_read() {
        for (event, git_ref, may_write) in [
            ("push", "refs/heads/main", true),
            ("schedule", "refs/heads/main", true),
            ("release", "refs/tags/v1", true),
            ("pull_request", "refs/pull/7/merge", true),
            ("pull_request_review", "refs/pull/7/merge", true),
            ("pull_request", "refs/heads/next", false),
            ("pull_request_target", "refs/heads/main", false),
            ("pull_request_target", "refs/heads/next", false),
            ("issue_comment", "refs/heads/main", false),
            ("workflow_run", "refs/heads/main", false),
            ("an_event_yet_to_come", "refs/heads/main", false),
        ] {
            let writes = access(event, git_ref, "").writes;
            assert_eq!(writes.as_deref(), may_write.then_some(git_ref), "{event}");
        }
    }
}
