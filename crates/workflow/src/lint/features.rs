//! What a workflow asks for and would not get.

use std::collections::HashSet;

use crosscheck_expr::Reference;

use super::{Document, Found, Rule};
use crate::diagnostic::{closest, did_you_mean};
use crate::schema::events::activities;
use crate::yaml::Node;
use crate::{Body, CallTarget};

/// Scopes that no job's token can write, with what follows from that.
const NEVER_GRANTED: [(&str, &str); 2] = [
    ("checks", "with it a job could forge a required check"),
    ("id-token", "Crosscheck issues no OIDC tokens"),
];

pub(super) fn check(document: &Document, found: &mut Found) {
    unsupported(document, found);
    document.tree.walk(&mut |node| expressions(node, found));
    remote_calls(document, found);
    dead_triggers(document, found);
    for node in document.at_both_levels("permissions") {
        permissions(node, found);
    }
    for runs_on in document.jobs().filter_map(|(_, job)| job.get("runs-on")) {
        runs_on.walk(&mut |label| label_of_a_run(label, found));
    }
}

fn unsupported(document: &Document, found: &mut Found) {
    for job in &document.workflow.jobs {
        for unsupported in &job.unsupported {
            let feature = &unsupported.feature;
            let message = format!(
                "Crosscheck does not support {feature} yet, so a job that asks for it fails"
            );
            found.warn(Rule::Unsupported, unsupported.position, message);
        }
    }
}

fn expressions(node: &Node, found: &mut Found) {
    for expression in node.expressions() {
        if expression.asks_status_of_named_jobs() {
            let message =
                "a job name in `success()` or `failure()` fails the job; test `needs.<job>.result`";
            found.warn(Rule::Unsupported, node.position, message);
        }
        let is_check_run_id = |it: Reference| {
            it.context == "job"
                && it
                    .property
                    .is_some_and(|it| it.eq_ignore_ascii_case("check_run_id"))
        };
        if expression.references().into_iter().any(is_check_run_id) {
            let message =
                "`job.check_run_id` is empty here, since a job does not wait for its check";
            found.warn(Rule::Unsupported, node.position, message);
        }
    }
}

fn remote_calls(document: &Document, found: &mut Found) {
    let mut seen = HashSet::new();
    for job in &document.workflow.jobs {
        if let Body::Call(call) = &job.body
            && !matches!(call.target, CallTarget::Local(_))
            && seen.insert(call.target.to_string())
        {
            let target = &call.target;
            let message = format!("`{target}` cannot be read offline, so it is not checked");
            found.warn(Rule::UnreadCall, call.site.position, message);
        }
    }
}

fn dead_triggers(document: &Document, found: &mut Found) {
    for flaw in document.workflow.on.flaws() {
        let message = format!("this starts no run: {}", flaw.message);
        found.warn(Rule::DeadTrigger, flaw.position, message);
    }
    for event in document.tree.get("on").into_iter().flat_map(Node::entries) {
        let known = activities(event.key);
        let types = event.value.get("types").into_iter();
        for (name, position) in types.flat_map(Node::literals) {
            if !known.is_empty() && !known.contains(&name) {
                let hint = did_you_mean(closest(name, known.iter().copied()));
                let message = format!("`{}` has no type `{name}`{hint}", event.key);
                found.warn(Rule::DeadTrigger, position, message);
            }
        }
    }
}

fn permissions(node: &Node, found: &mut Found) {
    if node.literal() == Some("write-all") {
        let message = "`write-all` gives neither `checks: write` nor `id-token: write` here";
        found.warn(Rule::Permission, node.position, message);
    }
    for (scope, reason) in NEVER_GRANTED {
        if let Some(entry) = node.entry(scope)
            && entry.value.literal() == Some("write")
        {
            let message = format!("`{scope}: write` is never granted: {reason}");
            found.warn(Rule::Permission, entry.position, message);
        }
    }
}

/// Such a label orders a machine from a service that listens to GitHub's own queue.
fn label_of_a_run(label: &Node, found: &mut Found) {
    let references = label.expressions().into_iter();
    let is_of_a_run = references.flat_map(|it| it.references()).any(|it| {
        let property = it.property.unwrap_or_default().to_lowercase();
        it.context == "github" && matches!(property.as_str(), "run_id" | "run_number")
    });
    if is_of_a_run {
        let message = "this label is new for each run, so no standing agent has it";
        found.warn(Rule::RunLabel, label.position, message);
    }
}
