use std::path::Path;
use std::sync::LazyLock;

use chrono::Utc;
use github_sim::spec::Spec;
use github_sim::{Delivery, GitHub, PullRequest, Repository, Visibility, package_dir};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

pub const REPO: &str = "/repos/acme/widgets";
pub const CHECKS: &str = "/repos/acme/widgets/check-runs";

pub static SPEC: LazyLock<Spec> = LazyLock::new(|| {
    let package = package_dir("@octokit/openapi").unwrap();
    Spec::load(&package.join("generated/api.github.com.json")).unwrap()
});

/// A simulator with the private repository `acme/widgets`, and a token with every permission.
pub struct Sim {
    pub github: GitHub,
    pub repository: Repository,
    /// The tip of `main`.
    pub sha: String,
    pub installation: u64,
    pub token: String,
    pub client: Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Sim {
    pub async fn start() -> Self {
        let github = GitHub::start().await.unwrap();
        let repository = github
            .create_repository("acme/widgets", Visibility::Private)
            .await
            .unwrap();
        let push = repository
            .commit("main", "Add a", &[("a.txt", "one\n")])
            .await
            .unwrap();
        let mut sim = Self {
            github,
            repository,
            sha: push.head_sha().to_owned(),
            installation: push.payload["installation"]["id"].as_u64().unwrap(),
            token: String::new(),
            client: Client::builder()
                .no_proxy()
                .tls_certs_only([])
                .build()
                .unwrap(),
        };
        sim.token = sim.token_for(Value::Null).await;
        sim
    }

    pub fn sign(&self, claims: Value) -> String {
        let key = EncodingKey::from_rsa_pem(self.github.private_key_pem().as_bytes()).unwrap();
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key).unwrap()
    }

    pub fn jwt(&self) -> String {
        let now = Utc::now().timestamp();
        self.sign(json!({ "iss": self.github.app_id(), "iat": now - 60, "exp": now + 540 }))
    }

    pub fn tokens_path(&self) -> String {
        format!("/app/installations/{}/access_tokens", self.installation)
    }

    pub async fn ask_for_token(&self, narrowing: Value) -> Answer {
        self.call_as(&self.jwt(), "POST", &self.tokens_path(), narrowing)
            .await
    }

    pub async fn token_for(&self, narrowing: Value) -> String {
        self.ask_for_token(narrowing).await.body["token"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// A request with no credentials.
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}{path}", self.github.api_url());
        self.client
            .request(method.parse().unwrap(), url)
            .header("user-agent", "tests")
    }

    pub async fn call_as(&self, bearer: &str, method: &str, path: &str, body: Value) -> Answer {
        let request = self.request(method, path).bearer_auth(bearer);
        send(if body.is_null() {
            request
        } else {
            request.json(&body)
        })
        .await
    }

    pub async fn call(&self, method: &str, path: &str, body: Value) -> Answer {
        self.call_as(&self.token, method, path, body).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.call("GET", path, Value::Null).await
    }

    /// A valid body for creating a check run, with these properties on top.
    pub fn check(&self, more: Value) -> Value {
        let mut body = json!({ "name": "build", "head_sha": self.sha });
        body.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        body
    }

    /// Returns the new run's path.
    pub async fn create_check(&self, more: Value) -> String {
        let created = self.call("POST", CHECKS, self.check(more)).await;
        assert_eq!(created.status, 201, "{}", created.body);
        format!("{CHECKS}/{}", created.body["id"])
    }

    /// Opens a pull request from `topic`, which adds `b.txt`.
    pub async fn propose(&self, login: &str) -> (PullRequest, Delivery) {
        let repository = &self.repository;
        repository
            .commit("topic", "Add b", &[("b.txt", "b")])
            .await
            .unwrap();
        let opened = repository.open_pull_request_as(login, "topic", "main", "Add b");
        opened.await.unwrap()
    }

    /// Holds these events, and every call so far, against GitHub's description.
    pub fn assert_described<'a>(&self, events: impl IntoIterator<Item = &'a Delivery>) {
        let mut found = Vec::from_iter(
            events
                .into_iter()
                .flat_map(|it| SPEC.delivery_violations(it)),
        );
        found.extend(
            self.github
                .exchanges()
                .iter()
                .flat_map(|it| SPEC.violations(it)),
        );
        assert_eq!(found, [""; 0]);
    }

    pub fn url_with(&self, token: &str, path: &str) -> String {
        let url = format!("{}/{path}", self.github.url());
        url.replace("://", &format!("://x-access-token:{token}@"))
    }

    pub async fn cloned(&self, options: &[&str]) -> TempDir {
        let folder = TempDir::new().unwrap();
        let url = self.url_with(&self.token, "acme/widgets.git");
        git(folder.path(), &[&["clone", &url, "."], options].concat())
            .await
            .unwrap();
        folder
    }

    /// Asks git about the repository as it is stored.
    pub async fn stored(&self, args: &[&str]) -> String {
        git(self.repository.git_dir(), args).await.unwrap()
    }
}

/// What each item of a list has at the pointer.
pub fn column(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|it| it.pointer(pointer).cloned()).collect()
}

pub async fn send(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    Answer {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.json().await.unwrap_or_default(),
    }
}

pub fn git_command(dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(dir)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_TERMINAL_PROMPT", "0")
        .args([
            "-c",
            "user.name=octocat",
            "-c",
            "user.email=octocat@example.com",
        ])
        .args(args);
    command
}

/// What git printed, or its complaint.
pub async fn git(dir: &Path, args: &[&str]) -> Result<String, String> {
    let output = git_command(dir, args).output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
    if output.status.success() {
        Ok(text(output.stdout))
    } else {
        Err(text(output.stderr))
    }
}
