//! Twirp's requests, in protobuf's JSON: a field may be left out, and may be in camel case.

use crosscheck_protocol::AttemptId;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::ids::RunId;
use crate::resource::Time;
use crate::results::grant::Grant;
use crate::results::refusal::{Refusal, Result};

/// The fields of all of the artifact service's requests.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ArtifactRequest {
    #[serde(alias = "workflowRunBackendId")]
    workflow_run_backend_id: String,
    #[serde(alias = "workflowJobRunBackendId")]
    workflow_job_run_backend_id: String,
    pub name: String,
    #[serde(alias = "expiresAt")]
    pub expires_at: Option<Time>,
    #[serde(alias = "mimeType")]
    mime_type: Option<String>,
    pub size: Int64,
    pub hash: Option<String>,
    #[serde(alias = "nameFilter")]
    pub name_filter: Option<String>,
    #[serde(alias = "idFilter")]
    pub id_filter: Option<Int64>,
}

impl ArtifactRequest {
    /// The job's own, unless another is named.
    pub fn run(&self, grant: &Grant) -> Result<RunId> {
        match self.workflow_run_backend_id.as_str() {
            "" => Ok(grant.origin.run),
            id => (id.parse()).map_err(|_| Refusal::invalid("a run's id must be a number")),
        }
    }

    pub fn uploader(&self) -> Option<AttemptId> {
        self.workflow_job_run_backend_id.parse().ok()
    }

    /// Clients that name no type send only zip archives.
    pub fn is_zipped(&self) -> bool {
        (self.mime_type.as_deref()).is_none_or(|it| it.eq_ignore_ascii_case("application/zip"))
    }
}

/// The fields of all of the cache service's requests.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CacheRequest {
    pub key: String,
    pub version: String,
    #[serde(alias = "restoreKeys")]
    pub restore_keys: Option<Vec<String>>,
    #[serde(alias = "sizeBytes")]
    pub size_bytes: Int64,
}

/// A number, or a string that holds one.
#[derive(Clone, Copy, Default)]
pub struct Int64(pub i64);

impl<'de> Deserialize<'de> for Int64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
        (number.map(Self)).ok_or_else(|| D::Error::custom("expected a whole number"))
    }
}
