//! The tokens that jobs get.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, header};
use chrono::Utc;
use crosscheck_protocol::Secret;
use crosscheck_workflow::Level;
use serde::Deserialize;
use serde_json::json;

use super::{Error, GitHub};
use crate::ids::{InstallationId, RepositoryId, RepositoryName};
use crate::resource::Time;

/// A token lasts an hour. Within these bounds, a wrong clock only changes when it is renewed.
const LIFETIME: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(3600));

/// The permissions that an installation has accepted.
#[derive(Deserialize)]
pub struct Grant {
    permissions: BTreeMap<String, String>,
}

impl Grant {
    /// `scope` is spelt as in a workflow.
    pub fn level(&self, scope: &str) -> Option<Level> {
        let level = self.permissions.get(&api_name(scope))?;
        Some(if level == "read" {
            Level::Read
        } else {
            Level::Write
        })
    }
}

pub struct JobToken {
    pub token: Secret,
    pub lasts: Duration,
}

impl GitHub {
    /// Remembered for a short while.
    pub async fn grant(
        &self,
        installation: InstallationId,
        repository: &RepositoryName,
    ) -> Result<Arc<Grant>, Error> {
        if let Some(grant) = self.grants.get(&installation).await {
            return Ok(grant);
        }
        let grant: Arc<Grant> = self
            .app
            .get(&format!("/repos/{repository}/installation"))
            .await?;
        self.grants.insert(installation, grant.clone()).await;
        Ok(grant)
    }

    /// A new token for one repository. GitHub refuses permissions beyond the grant.
    pub async fn job_token(
        &self,
        installation: InstallationId,
        repository: RepositoryId,
        permissions: &BTreeMap<String, Level>,
    ) -> Result<JobToken, Error> {
        #[derive(Deserialize)]
        struct Reply {
            token: Secret,
            expires_at: Time,
        }
        // An empty map would ask for everything.
        let mut named = BTreeMap::from([("metadata".to_owned(), Level::Read)]);
        named.extend(
            permissions
                .iter()
                .map(|(scope, level)| (api_name(scope), *level)),
        );
        let route = format!("/app/installations/{installation}/access_tokens");
        let scope = json!({ "repository_ids": [repository], "permissions": named });
        let reply = self.app.post::<Reply>(&route, &scope).await;
        if let Err(Error::Refused(..)) = reply {
            self.grants.invalidate(&installation).await;
        }
        let Reply { token, expires_at } = reply?;
        let lasts = (expires_at - Utc::now()).to_std().unwrap_or_default();
        Ok(JobToken {
            token,
            lasts: lasts.clamp(LIFETIME.0, LIFETIME.1),
        })
    }

    /// A token that GitHub no longer knows counts as revoked.
    pub async fn revoke(&self, token: &Secret) -> reqwest::Result<()> {
        let request = self
            .http
            .delete(format!("{}/installation/token", self.api_url));
        let request = request.header(header::USER_AGENT, "crosscheck");
        let response = request.bearer_auth(token.expose()).send().await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            response.error_for_status()?;
        }
        Ok(())
    }
}

fn api_name(scope: &str) -> String {
    scope.replace('-', "_")
}
