//! What every stage shares.

use std::sync::Arc;
use std::time::Duration;

use crosscheck_engine::Plan;
use crosscheck_policy::Mode;
use secrecy::SecretString;
use sqlx::PgPool;
use tokio_util::sync::CancellationToken;

use crate::git::Mirrors;
use crate::github::GitHub;
use crate::ids::RunId;
use crate::logs::Logs;
use crate::remote::Remotes;
use crate::results::Results;
use crate::vault::Cipher;
use crate::wake::Wakeups;

pub struct App {
    pub config: Config,
    pub db: PgPool,
    pub wakeups: Wakeups,
    pub mirrors: Mirrors,
    pub remotes: Remotes,
    pub logs: Logs,
    pub cipher: Cipher,
    pub results: Results,
    /// Absent without a GitHub App.
    pub github: Option<GitHub>,
    /// Parsed plans of recent runs. A plan never changes, so any replica may keep one.
    pub plans: moka::future::Cache<RunId, Arc<Plan>>,
    pub shutdown: CancellationToken,
}

/// The settings, with defaults and generated values filled in. No URL ends in a slash.
pub struct Config {
    pub public_url: String,
    pub github_url: String,
    pub github_api_url: String,
    pub paces_github: bool,
    pub default_mode: Mode,
    pub secrets_beside_forks: bool,
    pub webhook_secret: SecretString,
    pub admin_token: SecretString,
    pub join_token: SecretString,
    pub fetch_patience: Duration,
    pub lease: Duration,
}
