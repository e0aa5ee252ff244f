//! Check runs. octocrab's own models lack `status` and `external_id`.

use axum::http::{Method, StatusCode};
use chrono::SecondsFormat;
use crosscheck_protocol::AnnotationLevel;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::{Error, GitHub};
use crate::ids::{CheckRunId, InstallationId, RepositoryName, Sha};
use crate::resource::Time;

const PAGE_SIZE: usize = 100;
/// GitHub keeps at most 1,000 check runs of one name on a commit.
const MAX_PAGES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Queued,
    InProgress,
    Completed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckConclusion {
    Success,
    Failure,
    Neutral,
    Cancelled,
    Skipped,
    TimedOut,
    ActionRequired,
    /// GitHub sets it, on a check that stays incomplete for 14 days.
    Stale,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckOutput {
    pub title: String,
    pub summary: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// At most 50. An update adds them to those that the check run has.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<CheckAnnotation>,
}

#[derive(Debug, Serialize)]
pub struct CheckAnnotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    /// Only within one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_column: Option<u32>,
    pub annotation_level: AnnotationLevel,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// The body of an update, and most of that of a create.
#[derive(Debug, Serialize)]
pub struct CheckState {
    pub status: CheckStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conclusion: Option<CheckConclusion>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "whole_seconds"
    )]
    pub started_at: Option<Time>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        serialize_with = "whole_seconds"
    )]
    pub completed_at: Option<Time>,
    pub details_url: String,
    pub output: CheckOutput,
}

fn whole_seconds<S: Serializer>(time: &Option<Time>, serializer: S) -> Result<S::Ok, S::Error> {
    (time.map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true))).serialize(serializer)
}

#[derive(Debug, Deserialize)]
pub struct CheckRun {
    pub id: CheckRunId,
    pub conclusion: Option<CheckConclusion>,
    external_id: Option<String>,
}

impl CheckRun {
    /// Its id, while it can still be updated: a completed check run cannot be reopened.
    pub fn if_open(&self) -> Option<CheckRunId> {
        self.conclusion.is_none().then_some(self.id)
    }
}

/// Where a check run lives, and what it is called.
pub struct CheckAddress<'a> {
    pub installation: InstallationId,
    pub repository: &'a RepositoryName,
    pub head_sha: &'a Sha,
    pub name: &'a str,
}

impl GitHub {
    pub async fn create_check_run(
        &self,
        at: &CheckAddress<'_>,
        external_id: &str,
        state: &CheckState,
    ) -> Result<CheckRun, Error> {
        #[derive(Serialize)]
        struct Create<'a> {
            name: &'a str,
            head_sha: &'a Sha,
            external_id: &'a str,
            #[serde(flatten)]
            state: &'a CheckState,
        }
        let body = Create {
            name: at.name,
            head_sha: at.head_sha,
            external_id,
            state,
        };
        let route = format!("/repos/{}/check-runs", at.repository);
        self.write(at, Method::POST, &route, json!(body)).await
    }

    pub async fn update_check_run(
        &self,
        at: &CheckAddress<'_>,
        id: CheckRunId,
        state: &CheckState,
    ) -> Result<CheckRun, Error> {
        let route = format!("/repos/{}/check-runs/{id}", at.repository);
        self.write(at, Method::PATCH, &route, json!(state)).await
    }

    /// The verdict matters more than its annotations, so it goes out even if GitHub refuses those.
    async fn write(
        &self,
        at: &CheckAddress<'_>,
        method: Method,
        route: &str,
        mut body: Value,
    ) -> Result<CheckRun, Error> {
        let client = self.installation(at.installation)?;
        let written = client.call(method.clone(), route, Some(&body)).await;
        if let Err(error @ Error::Refused(StatusCode::UNPROCESSABLE_ENTITY, _)) = &written
            && let Some(output) = body["output"].as_object_mut()
            && output.remove("annotations").is_some()
        {
            tracing::warn!(
                check = at.name,
                "sending it without its annotations: {error}"
            );
            return client.call(method, route, Some(&body)).await;
        }
        written
    }

    /// GitHub has no idempotency key, so this is how to learn whether a create took effect.
    pub async fn find_check_run(
        &self,
        at: &CheckAddress<'_>,
        external_id: &str,
    ) -> Result<Option<CheckRun>, Error> {
        #[derive(Deserialize)]
        struct Listing {
            check_runs: Vec<CheckRun>,
        }
        let client = self.installation(at.installation)?;
        let name: String = form_urlencoded::byte_serialize(at.name.as_bytes()).collect();
        let route = format!(
            "/repos/{}/commits/{}/check-runs?check_name={name}&app_id={}&filter=all&per_page={PAGE_SIZE}",
            at.repository, at.head_sha, self.app_id
        );
        for page in 1..=MAX_PAGES {
            let Listing { check_runs } = client.get(&format!("{route}&page={page}")).await?;
            let is_last = check_runs.len() < PAGE_SIZE;
            let mut runs = check_runs.into_iter();
            let found = runs.find(|run| run.external_id.as_deref() == Some(external_id));
            if found.is_some() || is_last {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
