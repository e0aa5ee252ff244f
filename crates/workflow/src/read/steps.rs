//! Reads a job's steps.

use super::findings::Findings;
use super::ids::StepIds;
use super::job::condition;
use crate::diagnostic::Report;
use crate::yaml::Node;
use crate::{Action, ActionRef, CHECKOUT_INPUTS, Step, Template};

/// Steps that only steer background steps. They have no place in the model.
const CONTROL_KEYS: &[&str] = &["wait", "wait-all", "cancel", "parallel"];

pub(crate) fn read(nodes: &[Node], findings: &mut Findings, report: &mut Report) -> Vec<Step> {
    let mut ids = StepIds::default();
    let mut steps = Vec::new();
    for node in nodes {
        findings.unsupported_keys(node, CONTROL_KEYS);
        if let Some(entry) = node
            .entry("background")
            .filter(|entry| entry.value.as_bool() == Some(true))
        {
            findings.unsupported("`background`", entry.position);
        }
        let written = node.get("id").and_then(|id| id.literals().next());
        if let Some((id, position)) = written {
            ids.claim(id, position, report);
        }
        let Some(action) = run(node).or_else(|| uses(node, findings, report)) else {
            continue;
        };
        steps.push(Step {
            id: written.map_or_else(|| ids.generate(&action), |(id, _)| id.to_owned()),
            name: node.get("name").and_then(Node::text),
            condition: condition(node),
            env: Template::of(node.get("env")),
            continue_on_error: Template::of(node.get("continue-on-error")),
            timeout_minutes: Template::of(node.get("timeout-minutes")),
            action,
        });
    }
    steps
}

fn run(step: &Node) -> Option<Action> {
    let text = |key| step.get(key).and_then(Node::text);
    Some(Action::Run {
        script: text("run")?,
        shell: text("shell"),
        working_directory: text("working-directory"),
    })
}

fn uses(step: &Node, findings: &mut Findings, report: &mut Report) -> Option<Action> {
    let uses = step.get("uses")?;
    let action: ActionRef = uses
        .literal()?
        .parse()
        .map_err(|message| report.error(uses.position, message))
        .ok()?;
    if !action.is_checkout() {
        findings.unsupported(format!("the action `{action}`"), uses.position);
    } else if let Some(with) = step.get("with") {
        check_checkout_inputs(with, findings);
    }
    Some(Action::Uses {
        action,
        with: Template::of(step.get("with")),
    })
}

fn check_checkout_inputs(with: &Node, findings: &mut Findings) {
    if with.has_computed_keys() {
        findings.unsupported(
            "`actions/checkout` with computed input names",
            with.position,
        );
    }
    for input in with.entries() {
        if !CHECKOUT_INPUTS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(input.key))
        {
            findings.unsupported(
                format!("the input `{}` of `actions/checkout`", input.key),
                input.position,
            );
        }
    }
}
