//! Follows `uses: ./folder` into the repository's own actions.
//!
//! An action that is not there is no mistake: an earlier step may unpack it, or check it out.

use std::collections::HashSet;

use super::{Document, Found, Rule, actions_api};
use crate::yaml::{self, Node};

const MAX_ACTIONS: usize = 200;

pub(super) fn check(
    document: &Document,
    read: impl Fn(&str) -> Option<Vec<u8>>,
    found: &mut Found,
) {
    let mut waiting: Vec<_> = document.jobs().flat_map(|(_, job)| folders(job)).collect();
    let mut seen = HashSet::new();
    while let Some(folder) = waiting.pop().filter(|_| seen.len() < MAX_ACTIONS) {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let Some((path, action)) = load(&folder, &read) else {
            continue;
        };
        let Some(runs) = action.get("runs") else {
            continue;
        };
        found.path = path;
        docker(runs, found);
        actions_api::check(runs, found);
        waiting.extend(folders(runs));
    }
}

/// The local actions among the `steps` of a job or action, each as the start of a path.
fn folders(owner: &Node) -> impl Iterator<Item = String> {
    uses(owner).filter_map(|uses| {
        let uses = uses.literal()?;
        let folder = uses.strip_prefix("./").or(uses.strip_prefix("$/"))?;
        let parts = folder.split('/').filter(|part| !matches!(*part, "" | "."));
        let inside = parts.map(|part| (part != "..").then(|| format!("{part}/")));
        inside.collect()
    })
}

fn uses(owner: &Node) -> impl Iterator<Item = &Node> {
    let steps = owner.get("steps").into_iter().flat_map(Node::items);
    steps.filter_map(|step| step.get("uses"))
}

fn load(folder: &str, read: impl Fn(&str) -> Option<Vec<u8>>) -> Option<(String, Node)> {
    ["action.yml", "action.yaml"].iter().find_map(|name| {
        let path = format!("{folder}{name}");
        let tree = yaml::load(&path, &read(&path)?).ok()?;
        Some((path, tree))
    })
}

fn docker(runs: &Node, found: &mut Found) {
    let using = runs.get("using").into_iter().flat_map(Node::literals);
    let itself = using.filter(|(using, _)| using.eq_ignore_ascii_case("docker"));
    let steps = uses(runs).flat_map(Node::literals);
    for (_, position) in itself.chain(steps.filter(|(uses, _)| uses.starts_with("docker://"))) {
        let message = "Crosscheck does not support Docker actions yet, so the step fails";
        found.warn(Rule::Unsupported, position, message);
    }
}
