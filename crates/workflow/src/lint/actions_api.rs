//! Steps that ask GitHub about runs, caches and artifacts, which it knows only of its own engine.

use std::sync::LazyLock;

use regex::{Match, Regex};

use super::{Found, Rule};
use crate::yaml::{Kind, Node};

const CONSEQUENCE: &str = "GitHub's Actions API, which does not know Crosscheck's runs, caches \
                           or artifacts";

/// Actions whose whole purpose is that API, in lower case.
const ACTIONS: &[&str] = &[
    "actions/deploy-pages",
    "andymckay/cancel-action",
    "aurelien-baudet/workflow-dispatch",
    "benc-uk/workflow-dispatch",
    "c-hive/gha-remove-artifacts",
    "convictional/trigger-workflow-and-wait",
    "dawidd6/action-download-artifact",
    "fkirc/skip-duplicate-actions",
    "mattraks/delete-workflow-runs",
    "n1hility/cancel-previous-runs",
    "nrwl/last-successful-commit-action",
    "nrwl/nx-set-shas",
    "potiuk/cancel-workflow-runs",
    "rokroskar/workflow-run-cleanup-action",
    "softprops/turnstyle",
    "styfle/cancel-workflow-action",
    "technote-space/workflow-conclusion-action",
    "the-actions-org/workflow-dispatch",
];

// In each pattern, the one group that took part is what the warning quotes.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        \b(gh\ +(?:run|cache|workflow|actions-cache))\ +[a-z]
        | \brepos/(?u:.)*?(/actions/(?:runs|workflows|jobs|artifacts|caches))\b
        | \b((?:\w+\.rest|github|octokit)\.actions\.[a-z]\w+)",
    )
});

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)(/actions/runs/)(?:\{\d\}|[$\{ (]*(?:github\.|env\.github_|context\.|github_)run_?id)",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a tested constant")
}

/// Looks at a workflow, or at an action's metadata.
pub(super) fn check(node: &Node, found: &mut Found) {
    for entry in node.entries() {
        match (entry.key, entry.value.source()) {
            ("name" | "description" | "run-name", Some(_)) => {}
            ("uses", Some(uses)) => action(uses, entry.value, found),
            (_, Some(_)) => text(entry.value, found),
            (_, None) => check(entry.value, found),
        }
    }
    if let Kind::Sequence(items) = &node.kind {
        items.iter().for_each(|item| check(item, found));
    }
}

fn action(uses: &str, node: &Node, found: &mut Found) {
    let (name, version) = uses.split_once('@').unwrap_or((uses, ""));
    let is_old = matches!(version.split('.').next(), Some("v1" | "v2" | "v3"));
    match name.to_lowercase().as_str() {
        "actions/upload-artifact" | "actions/download-artifact" if is_old => {
            let message =
                format!("`{uses}` speaks a protocol that Crosscheck lacks; use v4 or later");
            found.warn(Rule::Unsupported, node.position, message);
        }
        lower if ACTIONS.contains(&lower) => {
            let message = format!("`{name}` relies on {CONSEQUENCE}");
            found.warn(Rule::ActionsApi, node.position, message);
        }
        _ => {}
    }
}

/// One warning for a whole script, at its first call or else its first link.
fn text(node: &Node, found: &mut Found) {
    let source = node.source().unwrap_or_default();
    if let Some(call) = first_in_code(&CALL, source) {
        let message = format!("`{}` calls {CONSEQUENCE}", call.as_str());
        found.warn(Rule::ActionsApi, node.locate(call.range()), message);
    } else if let Some(link) = first_in_code(&LINK, source) {
        let message = format!(
            "`{}` makes a link to GitHub, where Crosscheck's runs have no page",
            link.as_str()
        );
        found.warn(Rule::RunLink, node.locate(link.range()), message);
    }
}

/// The first match that is not in a line of comment.
fn first_in_code<'a>(pattern: &Regex, source: &'a str) -> Option<Match<'a>> {
    let mut start = 0;
    source.split_inclusive('\n').find_map(|line| {
        let (from, code) = (start, line.trim_start());
        start += line.len();
        if code.starts_with('#') || code.starts_with("//") {
            return None;
        }
        let groups = pattern.captures_at(&source[..start], from)?;
        groups.iter().skip(1).flatten().next()
    })
}
