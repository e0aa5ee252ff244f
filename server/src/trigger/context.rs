//! The part of the `github` context that is known when a run is created.

use crosscheck_expr::Object;

use super::decide::Judged;
use super::payload::{Account, Side};
use super::pin::Pinned;
use super::process::Cause;
use crate::app::Config;
use crate::store::runs::Created;

pub fn github(
    config: &Config,
    cause: &Cause,
    pinned: &Pinned,
    workflow: &Judged,
    run: &Created,
) -> Object {
    let Cause {
        envelope,
        event,
        repository,
        ..
    } = cause;
    let git_ref = pinned.git_ref.as_str();
    let ref_type = if pinned.git_ref.is_tag() {
        "tag"
    } else {
        "branch"
    };
    let pull = event.pull_request();
    let branch = |side: Option<&Side>| side.map_or("", |it| it.branch.0.short()).to_owned();
    let id = |account: &Option<Account>| {
        let id = account.as_ref().and_then(|account| account.id);
        id.map(|id| id.to_string()).unwrap_or_default()
    };
    let api_url = &config.github_api_url;
    let workflow_ref = format!("{}/{}@{git_ref}", repository.full_name, workflow.path);

    let mut context = Object::from_iter([
        ("event_name", event.name().to_owned()),
        ("sha", pinned.source.to_string()),
        ("ref", git_ref.to_owned()),
        ("ref_name", pinned.git_ref.short().to_owned()),
        ("ref_type", ref_type.to_owned()),
        ("base_ref", branch(pull.map(|pull| &pull.base))),
        ("head_ref", branch(pull.map(|pull| &pull.head))),
        ("repository", repository.full_name.to_string()),
        ("repository_id", repository.id.to_string()),
        ("repository_owner", repository.full_name.owner().to_owned()),
        ("repository_owner_id", id(&envelope.repository.owner)),
        ("actor", actor(cause).to_owned()),
        ("actor_id", id(&envelope.sender)),
        ("triggering_actor", actor(cause).to_owned()),
        ("run_id", run.id.to_string()),
        ("run_number", run.number.to_string()),
        ("workflow", workflow.name.clone()),
        ("workflow_ref", workflow_ref),
        ("workflow_sha", pinned.source.to_string()),
        ("server_url", config.github_url.clone()),
        ("api_url", api_url.clone()),
        (
            "graphql_url",
            format!("{}/graphql", api_url.trim_end_matches("/v3")),
        ),
    ]);
    // Only an API call for each run could tell.
    context.insert("ref_protected", false);
    context
}

pub fn actor(cause: &Cause) -> &str {
    let sender = cause.envelope.sender.as_ref();
    sender
        .and_then(|it| it.login.as_deref())
        .unwrap_or_default()
}
