//! The part of the `github` context that is known when a run is created.

use crosscheck_expr::{Object, Value};

/// What a run is for. Whatever is left empty is empty in the context.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occasion<'a> {
    pub event_name: &'a str,
    pub sha: &'a str,
    /// In full, such as `refs/heads/main`.
    pub git_ref: &'a str,
    /// `owner/name`.
    pub repository: &'a str,
    pub actor: &'a str,
    pub run_id: i64,
    pub run_number: i64,
    pub workflow_name: &'a str,
    pub workflow_path: &'a str,
    pub server_url: &'a str,
    pub api_url: &'a str,
    pub has_secrets: bool,
}

impl Occasion<'_> {
    /// Takes ids and a pull request's branches from `payload`, but leaves `event` to the caller.
    pub fn context(&self, payload: &Value) -> Object {
        let field = |path: &[&str]| {
            let value = path.iter().try_fold(payload, |value, key| value.get(key));
            value.map(Value::to_string).unwrap_or_default()
        };
        let branch = |side| match self.event_name {
            "pull_request" | "pull_request_target" => field(&["pull_request", side, "ref"]),
            _ => String::new(),
        };
        let (repository, git_ref) = (self.repository, self.git_ref);
        let owner = repository.split('/').next().unwrap_or_default();
        let ref_name = git_ref.splitn(3, '/').nth(2).unwrap_or(git_ref);
        let is_tag = git_ref.starts_with("refs/tags/");
        let host = (self.server_url.split_once("://")).map_or(self.server_url, |(_, host)| host);
        let api_root = self.api_url.trim_end_matches("/v3");
        let secret_source = if self.has_secrets { "Actions" } else { "None" };

        let mut context = Object::from_iter([
            ("event_name", self.event_name),
            ("sha", self.sha),
            ("ref", git_ref),
            ("ref_name", ref_name),
            ("ref_type", if is_tag { "tag" } else { "branch" }),
            ("base_ref", &branch("base")),
            ("head_ref", &branch("head")),
            ("repository", repository),
            ("repository_id", &field(&["repository", "id"])),
            ("repository_owner", owner),
            (
                "repository_owner_id",
                &field(&["repository", "owner", "id"]),
            ),
            (
                "repository_visibility",
                &field(&["repository", "visibility"]),
            ),
            ("repositoryUrl", &format!("git://{host}/{repository}.git")),
            ("actor", self.actor),
            ("actor_id", &field(&["sender", "id"])),
            ("triggering_actor", self.actor),
            ("run_id", &self.run_id.to_string()),
            ("run_number", &self.run_number.to_string()),
            ("workflow", self.workflow_name),
            (
                "workflow_ref",
                &format!("{repository}/{}@{git_ref}", self.workflow_path),
            ),
            ("workflow_sha", self.sha),
            ("secret_source", secret_source),
            ("server_url", self.server_url),
            ("api_url", self.api_url),
            ("graphql_url", &format!("{api_root}/graphql")),
        ]);
        // Only an API call for each run could tell.
        context.insert("ref_protected", false);
        context
    }
}
