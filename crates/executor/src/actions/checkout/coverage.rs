//! Which checkouts the built-in action serves, and which need the real one.

use crosscheck_workflow::{ActionRef, Key, Template};

use crate::GitSource;
use crate::log::Log;

const INPUTS: &[&str] = &[
    "repository",
    "ref",
    "token",
    "path",
    "clean",
    "fetch-depth",
    "fetch-tags",
    "persist-credentials",
    "submodules",
    "show-progress",
    "set-safe-directory",
    "allow-unsafe-pr-checkout",
    "sparse-checkout",
    "sparse-checkout-cone-mode",
    // It only saves transfers, as the mirror does.
    "filter",
    // These mean nothing without `ssh-key`.
    "ssh-known-hosts",
    "ssh-strict",
    "ssh-user",
];

/// Without these, a checkout would hold other files than the job expects.
const INDISPENSABLE: [&str; 2] = ["lfs", "github-server-url"];

/// `own` is where the job's own repository comes from. The real action would ask GitHub for a
/// commit that exists only on this machine, so there it never runs.
pub fn serves(action: &ActionRef, with: &Template, own: &GitSource) -> bool {
    let is_covered = |(key, value): &(Key, Template)| match key {
        Key::Text(name) => name.as_literal().is_some_and(|name| {
            is_taken(name) || literal(value).is_some_and(|value| asks_nothing(name, &value))
        }),
        Key::Insert => false,
    };
    action.is_checkout()
        && match (own, with) {
            (GitSource::Local(_), _) => true,
            (_, Template::Mapping(inputs)) => inputs.iter().all(is_covered),
            (_, other) => other.is_null(),
        }
}

/// Refuses, or warns of, each evaluated input that only the real action has.
pub fn check(with: &[(String, String)], log: &mut Log) -> Result<(), String> {
    let is_lacking =
        |(name, value): &&(String, String)| !is_taken(name) && !asks_nothing(name, value);
    for (name, _) in with.iter().filter(is_lacking) {
        let problem = format!("A checkout of the working tree does not support `{name}`");
        if INDISPENSABLE.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            return Err(format!("{problem}."));
        }
        log.warning(format_args!("{problem}, and does without it."));
    }
    Ok(())
}

fn is_taken(name: &str) -> bool {
    INPUTS.iter().any(|it| it.eq_ignore_ascii_case(name))
}

fn asks_nothing(name: &str, value: &str) -> bool {
    let value = value.trim();
    value.is_empty() || name.eq_ignore_ascii_case("lfs") && !value.eq_ignore_ascii_case("true")
}

fn literal(value: &Template) -> Option<String> {
    match value {
        Template::Text(text) => text.as_literal().map(str::to_owned),
        Template::Null => Some(String::new()),
        Template::Bool(value) => Some(value.to_string()),
        _ => None,
    }
}
