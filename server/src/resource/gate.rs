//! Gates, bypasses and their records.

use chrono::{DateTime, Utc};
use crosscheck_policy::Bypass;
use crosscheck_policy::gate::Verdict;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{OperatorBypassId, RepositoryName, RunId, Sha};

/// The verdict on a pull request's head, or on a merge group.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Gate {
    pub repository: RepositoryName,
    pub pull_request: Option<i32>,
    pub merge_group: bool,
    pub sha: Sha,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "audit_kind", rename_all = "snake_case")]
pub enum AuditKind {
    /// Jobs were bypassed.
    Granted,
    /// They no longer are.
    Withdrawn,
    /// Someone asked in vain. The reason is that of the refusal.
    Refused,
    /// An operator began to bypass jobs in all pull requests.
    Opened,
    /// An operator ended that early.
    Ended,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime<Utc>,
    pub kind: AuditKind,
    /// Null for an operator's bypass in all repositories.
    pub repository: Option<RepositoryName>,
    pub pull_request: Option<i32>,
    pub sha: Option<Sha>,
    pub run_id: Option<RunId>,
    #[serde(flatten)]
    pub bypass: Bypass,
    /// Their names or, where none was bypassed, the patterns.
    pub jobs: Vec<String>,
    /// Machine time, estimated from recent runs that passed. Null where there are none.
    pub saved_seconds: Option<i64>,
}

/// Bypasses jobs in all pull requests for a while, as when their machines are down.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct OperatorBypass {
    pub id: OperatorBypassId,
    /// Null for all.
    pub repository: Option<RepositoryName>,
    /// Patterns, as in the config.
    pub jobs: Vec<String>,
    pub by: String,
    pub reason: String,
    pub merge_groups: bool,
    pub created_at: DateTime<Utc>,
    pub ends_at: DateTime<Utc>,
}

/// A pull request that was merged while its gate was not green.
#[derive(Serialize, ToSchema)]
pub struct UngatedMerge {
    pub id: i64,
    pub repository: RepositoryName,
    pub pull_request: i32,
    pub sha: Sha,
    pub merged_by: String,
    pub merged_at: DateTime<Utc>,
    /// What the gate said.
    pub gate: String,
}
