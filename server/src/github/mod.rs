//! GitHub's REST API, as the App.
//!
//! Nothing here retries: only a caller knows whether a repeat is safe.

mod checks;
mod client;
mod contents;
mod conversation;
mod error;
mod people;
mod tokens;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use jsonwebtoken::EncodingKey;
use octocrab::Octocrab;
use parking_lot::Mutex;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

pub use self::checks::{
    AnyCheckRun, CheckAddress, CheckAnnotation, CheckButton, CheckConclusion, CheckOutput,
    CheckState, CheckStatus,
};
use self::client::Client;
pub use self::conversation::{Comment, IssueEvent, Named, Review, User};
pub use self::error::Error;
pub use self::tokens::{Grant, JobToken};
use crate::ids::{InstallationId, RepositoryName, Sha};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// GitHub itself gives up on a request after 10 s.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
/// How long it takes until jobs can use a permission that an installation has just accepted.
const GRANT_MEMORY: Duration = Duration::from_secs(60);

pub struct GitHub {
    app_id: u64,
    app: Client,
    bot_login: OnceCell<String>,
    /// For calls that a job's token makes.
    http: reqwest::Client,
    api_url: String,
    grants: moka::future::Cache<InstallationId, Arc<Grant>>,
    /// Each client caches its installation's token, and a clone would not share it.
    installations: Mutex<HashMap<InstallationId, Arc<Client>>>,
}

#[derive(Deserialize)]
pub struct PullRequest {
    pub head: Head,
    /// Null while GitHub is still trying the merge.
    pub mergeable: Option<bool>,
}

#[derive(Deserialize)]
pub struct Head {
    pub sha: Sha,
}

impl GitHub {
    pub fn new(api_url: &str, app_id: u64, key_file: &Path) -> anyhow::Result<Self> {
        let advice = || {
            let file = key_file.display();
            format!("set CROSSCHECK_GITHUB_PRIVATE_KEY_FILE to the App's .pem file, not {file}")
        };
        let pem = std::fs::read(key_file).with_context(advice)?;
        let key = EncodingKey::from_rsa_pem(&pem).with_context(advice)?;
        octocrab::auth::create_jwt(app_id.into(), &key).with_context(advice)?;

        // reqwest, unlike octocrab's own client, follows the proxy variables.
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            .build()?;
        let builder = Octocrab::builder().base_uri(api_url)?;
        Ok(Self {
            app_id,
            app: Client::new(
                builder
                    .app(app_id.into(), key)
                    .build_with_reqwest(http.clone())?,
            ),
            bot_login: OnceCell::new(),
            http,
            api_url: api_url.to_owned(),
            grants: moka::future::Cache::builder()
                .time_to_live(GRANT_MEMORY)
                .build(),
            installations: Mutex::default(),
        })
    }

    fn installation(&self, id: InstallationId) -> Result<Arc<Client>, Error> {
        let mut clients = self.installations.lock();
        if let Some(client) = clients.get(&id) {
            return Ok(client.clone());
        }
        let client = Arc::new(self.app.for_installation(id)?);
        clients.insert(id, client.clone());
        Ok(client)
    }

    pub fn app_id(&self) -> u64 {
        self.app_id
    }

    /// The `sender` of events that the App's tokens cause.
    pub async fn bot_login(&self) -> Result<&str, Error> {
        #[derive(Deserialize)]
        struct Reply {
            slug: String,
        }
        let ask = async || {
            Ok(format!(
                "{}[bot]",
                self.app.get::<Reply>("/app").await?.slug
            ))
        };
        self.bot_login
            .get_or_try_init(ask)
            .await
            .map(String::as_str)
    }

    /// The cached token, with all of the App's permissions. It must never leave the server.
    pub async fn server_token(&self, id: InstallationId) -> Result<SecretString, Error> {
        self.installation(id)?.token().await
    }

    /// Drops a cached token that git was refused with. The API's own 401 does the same.
    pub fn forget_token(&self, id: InstallationId) {
        self.installations.lock().remove(&id);
    }

    /// Asking also makes GitHub try the merge, if it has not yet.
    pub async fn pull_request<T: DeserializeOwned>(
        &self,
        installation: InstallationId,
        repository: &RepositoryName,
        number: i32,
    ) -> Result<T, Error> {
        let route = format!("/repos/{repository}/pulls/{number}");
        self.installation(installation)?.get(&route).await
    }
}
