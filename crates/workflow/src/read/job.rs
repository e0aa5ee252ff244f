//! Reads one job.

use crosscheck_expr::Condition;

use super::findings::Findings;
use super::{ids, steps};
use crate::diagnostic::Report;
use crate::job::asks_for_gpus;
use crate::permissions::Permissions;
use crate::setting::Setting;
use crate::yaml::{Entry, Kind, Node};
use crate::{Body, Call, CallTarget, Job, Procedure, StepsJob, Template};

const UNSUPPORTED_KEYS: &[&str] = &[
    "cancel-timeout-minutes",
    "concurrency",
    "container",
    "environment",
    "services",
    "snapshot",
];

/// What jobs take over from their workflow.
pub(super) struct Inherited<'a> {
    root: &'a Node,
    env: Template,
    for_calls: Findings,
    /// Those of `env` too, which does not reach a called workflow.
    for_steps: Findings,
}

impl<'a> Inherited<'a> {
    pub fn read(root: &'a Node) -> Self {
        let mut for_calls = Findings::default();
        for_calls.unsupported_keys(root, &["concurrency"]);
        ["on", "run-name"]
            .iter()
            .filter_map(|key| root.get(key))
            .for_each(|node| for_calls.scan(node));
        let mut for_steps = for_calls.clone();
        root.get("env")
            .into_iter()
            .for_each(|env| for_steps.scan(env));
        Self {
            root,
            env: Template::of(root.get("env")),
            for_calls,
            for_steps,
        }
    }

    /// What each job's copy costs.
    pub fn bytes(&self) -> usize {
        let copied = ["env", "defaults"]
            .iter()
            .filter_map(|key| self.root.get(key));
        copied.map(Node::bytes).sum::<usize>() + self.for_steps.bytes()
    }
}

/// `None` after a mistake that leaves no job to build.
pub(super) fn read(
    entry: Entry<'_>,
    needs: Vec<String>,
    inherited: &Inherited<'_>,
    report: &mut Report,
) -> Option<Job> {
    let node = entry.value;
    ids::check(entry.key, entry.position, report);

    let calls = node.get("uses").is_some();
    let mut findings = if calls {
        &inherited.for_calls
    } else {
        &inherited.for_steps
    }
    .clone();
    findings.unsupported_keys(node, UNSUPPORTED_KEYS);
    findings.scan(node);
    let body = if calls {
        Body::Call(call(node, &mut findings, report)?)
    } else {
        Body::Steps(Box::new(steps_job(entry, inherited, &mut findings, report)))
    };
    let permissions = node
        .entry("permissions")
        .or(inherited.root.entry("permissions"));
    let permissions = permissions.map(|entry| read_permissions(entry, &mut findings));
    let (unsupported, secrets_used) = findings.finish();

    Some(Job {
        id: entry.key.to_owned(),
        position: entry.position,
        name: node.get("name").and_then(Node::text),
        needs,
        condition: condition(node),
        body,
        unsupported,
        secrets_used,
        name_site: report.site(node.get("name").unwrap_or(node).position),
        strategy: Setting::within(node, "strategy", report),
        continue_on_error: Setting::within(node, "continue-on-error", report),
        permissions,
    })
}

/// The `if` of a job or step.
pub(super) fn condition(parent: &Node) -> Condition {
    match parent.get("if").map(|node| &node.kind) {
        Some(Kind::Condition(condition)) => condition.clone(),
        _ => Condition::default(),
    }
}

fn call(job: &Node, findings: &mut Findings, report: &mut Report) -> Option<Call> {
    let call = Call::read(job, report)?;
    if let CallTarget::Remote(reference) = &call.target {
        findings.unsupported(
            format!("the remote workflow `{reference}`"),
            call.site.position,
        );
    }
    Some(call)
}

fn steps_job(
    entry: Entry<'_>,
    inherited: &Inherited<'_>,
    findings: &mut Findings,
    report: &mut Report,
) -> StepsJob {
    let job = entry.value;
    job.get("runs-on")
        .into_iter()
        .for_each(|runs_on| check_runs_on(runs_on, findings, report));
    let steps = job.get("steps").map(Node::items).unwrap_or_default();
    if steps.is_empty() {
        findings.unsupported("a job without steps", entry.position);
    }
    let defaults = [job, inherited.root].map(|owner| owner.get("defaults")?.get("run"));
    if let Some(computed) = defaults[0].filter(|run| run.has_computed_keys()) {
        findings.unsupported("`defaults.run` with computed keys", computed.position);
    }
    let default = |key| {
        defaults
            .iter()
            .flatten()
            .find_map(|run| run.get(key)?.text())
    };
    StepsJob {
        procedure: Procedure {
            workflow_env: inherited.env.clone(),
            env: Template::of(job.get("env")),
            shell: default("shell"),
            working_directory: default("working-directory"),
            outputs: Template::of(job.get("outputs")),
            steps: steps::read(steps, findings, report),
        },
        runs_on: Setting::within(job, "runs-on", report),
        timeout_minutes: Setting::within(job, "timeout-minutes", report),
    }
}

fn read_permissions(entry: Entry<'_>, findings: &mut Findings) -> Permissions {
    let permissions = Permissions::read(entry.value);
    if permissions != Permissions::granted() {
        findings.unsupported("`permissions` other than `contents: read`", entry.position);
    }
    permissions
}

fn check_runs_on(runs_on: &Node, findings: &mut Findings, report: &mut Report) {
    if let Some(group) = runs_on.entry("group") {
        findings.unsupported("a runner `group`", group.position);
        if let Some((owner, name)) = group
            .value
            .literal()
            .and_then(|group| group.split_once('/'))
        {
            let known_owner = matches!(owner, "org" | "organization" | "ent" | "enterprise");
            if !known_owner || name.is_empty() || name.contains('/') {
                report.error(
                    group.value.position,
                    "a group is `NAME`, `organization/NAME` or `enterprise/NAME`",
                );
            }
        }
    }
    for (label, position) in runs_on.get("labels").unwrap_or(runs_on).literals() {
        if asks_for_gpus(label) {
            findings.unsupported(format!("the label `{label}`"), position);
        }
    }
}
