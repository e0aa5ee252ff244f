//! Ties between workflows that hold only while one engine runs both ends.

use std::collections::HashMap;

use crosscheck_expr::Text;

use super::{Document, Documents, Rule, Warning};
use crate::filter::Names;
use crate::is_workflow_path;
use crate::yaml::Node;

/// A warning for each workflow with a tie to one that the other engine runs, with the path of the
/// workflow that it concerns. `is_own` tells whether Crosscheck runs a file in GitHub's place.
pub fn split_links(all: &Documents, is_own: impl Fn(&str) -> bool) -> Vec<(&str, Warning)> {
    let started = (all.iter())
        .filter(|(path, document)| is_workflow_path(path) && !document.is_only_called());
    let ends: Vec<_> = started
        .map(|(path, document)| End {
            path,
            document,
            is_own: is_own(path),
        })
        .collect();
    let mut found = workflow_runs(&ends);
    found.extend(concurrency(&ends, all));
    found
}

struct End<'a> {
    path: &'a str,
    document: &'a Document,
    is_own: bool,
}

impl End<'_> {
    fn describe(&self) -> String {
        let engine = if self.is_own { "Crosscheck" } else { "GitHub" };
        format!("{}, which {engine} runs", self.path)
    }
}

fn workflow_runs<'a>(ends: &[End<'a>]) -> Vec<(&'a str, Warning)> {
    let mut found = Vec::new();
    for follower in ends {
        let on = follower.document.tree.get("on");
        let Some(list) = on.and_then(|on| on.get("workflow_run")?.get("workflows")) else {
            continue;
        };
        let names = Names::read(Some(list));
        for leader in ends.iter().filter(|it| it.is_own != follower.is_own) {
            let name = leader.document.workflow.display_name();
            if !names.include(name) {
                continue;
            }
            let listed = list.literals().find(|(listed, _)| *listed == name);
            let position = listed.map_or(list.position, |(_, position)| position);
            let message = format!(
                "`workflow_run` does not cross engines: {}, follows {}; hand both over together",
                follower.describe(),
                leader.describe(),
            );
            let warning = Warning::new(Rule::SplitWorkflowRun, follower.path, position, message);
            found.extend([(follower.path, warning.clone()), (leader.path, warning)]);
        }
    }
    found
}

fn concurrency<'a>(ends: &[End<'a>], all: &'a Documents) -> Vec<(&'a str, Warning)> {
    let mut uses = Vec::new();
    for end in ends {
        for document in end.document.with_callees(all) {
            for concurrency in document.at_both_levels("concurrency") {
                let group = concurrency.get("group").unwrap_or(concurrency);
                let key = group.text().and_then(|text| group_key(&text, end));
                uses.extend(key.map(|key| (key, end, document, group)));
            }
        }
    }
    let holders: HashMap<_, _> = (uses.iter().rev())
        .map(|(key, end, ..)| ((key, end.is_own), end))
        .collect();
    let split = |(key, end, document, group): &(String, &End<'a>, &Document, &Node)| {
        let other = holders.get(&(key, !end.is_own))?;
        let message = format!(
            "a concurrency group does not cross engines: {}, shares this one with {}; hand both \
             over together",
            end.describe(),
            other.describe(),
        );
        let path = &document.workflow.path;
        let warning = Warning::new(Rule::SplitConcurrency, path, group.position, message);
        Some((end.path, warning))
    };
    uses.iter().filter_map(split).collect()
}

/// Equal for two groups that one event makes equal. `None` if a group is a run's alone, or depends
/// on more than the event and the repository.
fn group_key(group: &Text, end: &End<'_>) -> Option<String> {
    let squeeze = |text: &str| text.replace(char::is_whitespace, "").to_lowercase();
    let name = squeeze(end.document.workflow.display_name());
    let mut key = squeeze(group.source()).replace("${{github.workflow}}", &name);
    for reference in group.expressions().flat_map(|it| it.references()) {
        if !matches!(reference.context.as_str(), "github" | "vars") {
            return None;
        }
    }
    if key.contains("${{github.run_id}}") || key.contains("github.workflow_ref") {
        return None;
    }
    // The name may also be read inside a larger expression.
    if key.contains("github.workflow") {
        key += &name;
    }
    Some(key).filter(|key| !key.is_empty())
}
