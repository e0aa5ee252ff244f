//! The names and labels of all the jobs that a workflow can have, whatever their `if`.
//!
//! What a literal matrix or a literal input decides is evaluated. The rest stays as it is written.

use crosscheck_expr::{Object, Scope, Value};
use indexmap::IndexSet;

use super::{Document, Documents, local_call};
use crate::diagnostic::one_line;
use crate::yaml::Node;
use crate::{Body, Cell, Job, Template};

/// Cells and calls past this number are left out.
pub const MAX_LISTED_JOBS: usize = 500;

#[derive(Debug, Default)]
pub struct Jobs {
    /// As GitHub names their checks. `…` stands for what only a run or the network can tell.
    pub names: IndexSet<String>,
    /// The labels of one `runs-on`, joined by commas.
    pub labels: IndexSet<String>,
    visited: usize,
}

impl Jobs {
    pub fn of(root: &Document, all: &Documents) -> Self {
        let mut jobs = Self::default();
        jobs.add_workflow(root, all, "", &Scope::default());
        jobs
    }

    pub fn is_cut_short(&self) -> bool {
        self.visited > MAX_LISTED_JOBS
    }

    fn add_workflow(&mut self, document: &Document, all: &Documents, prefix: &str, scope: &Scope) {
        for (job, node) in document.jobs() {
            for (name, scope) in cells(job, node, scope) {
                self.visited += 1;
                if self.is_cut_short() {
                    return;
                }
                let name = format!("{prefix}{name}");
                let callee = local_call(job).and_then(|(path, _)| all.get(path));
                match (callee, &job.body) {
                    (Some(callee), _) => {
                        let inputs = inputs(callee, node, &scope);
                        let scope = Scope::default().with("inputs", inputs);
                        self.add_workflow(callee, all, &format!("{name} / "), &scope);
                    }
                    (None, Body::Call(_)) => _ = self.names.insert(format!("{name} / …")),
                    (None, Body::Steps(_)) => {
                        self.names.insert(name);
                        let runs_on = node.get("runs-on");
                        self.labels.extend(runs_on.map(|it| labels(it, &scope)));
                    }
                }
            }
        }
    }
}

/// Each cell's name and scope; one for the whole job if its matrix is not known.
fn cells(job: &Job, node: &Node, scope: &Scope) -> Vec<(String, Scope)> {
    let name = |cell: &Cell, scope: &Scope| {
        let is_known = node.get("name").is_none_or(|name| is_known(name, scope));
        let name = is_known.then(|| job.display_name(cell, scope).ok());
        let written = || one_line(node.get("name").and_then(Node::source).unwrap_or(&job.id));
        name.flatten().unwrap_or_else(written)
    };
    let Some(matrix) = node
        .get("strategy")
        .map(|it| it.get("matrix").unwrap_or(it))
    else {
        return vec![(name(&Cell::default(), scope), scope.clone())];
    };
    let Some(Ok(expansion)) = is_known(matrix, scope).then(|| job.expand(scope)) else {
        let name = name(&Cell::default(), scope);
        let suffix = if name.contains("${{") { "" } else { " (…)" };
        return vec![(name + suffix, scope.clone())];
    };
    let cell = |cell: &Cell| {
        let values = cell.values.clone().unwrap_or_default();
        let scope = scope.clone().with("matrix", values);
        (name(cell, &scope), scope)
    };
    expansion.cells.iter().map(cell).collect()
}

/// Those of a callee's inputs that are known.
fn inputs(callee: &Document, caller: &Node, scope: &Scope) -> Object {
    let on = callee.tree.get("on");
    let declared = on.and_then(|on| on.get("workflow_call")?.get("inputs"));
    let given = || caller.get("with").into_iter().flat_map(Node::entries);
    let declared = declared.into_iter().flat_map(Node::entries);
    let known = declared.filter_map(|input| {
        let value = match given().find(|it| it.key.eq_ignore_ascii_case(input.key)) {
            Some(given) => evaluate(given.value, scope),
            None => evaluate(input.value.get("default")?, &Scope::default()),
        };
        Some((input.key, value?))
    });
    known.collect()
}

fn labels(runs_on: &Node, scope: &Scope) -> String {
    fn list(value: &Value) -> String {
        let parts: Vec<_> = match value {
            Value::Array(items) => items.iter().map(list).collect(),
            Value::Object(object) => (object.iter())
                .map(|(key, value)| match key {
                    "labels" => list(value),
                    _ => format!("the {key} {}", list(value)),
                })
                .collect(),
            scalar => return scalar.to_string(),
        };
        parts.join(", ")
    }
    let written = || Template::of(Some(runs_on)).into();
    one_line(list(&evaluate(runs_on, scope).unwrap_or_else(written)))
}

fn evaluate(node: &Node, scope: &Scope) -> Option<Value> {
    is_known(node, scope).then(|| Template::of(Some(node)).evaluate(scope).ok())?
}

/// A matrix is known as a whole, and inputs one by one.
fn is_known(node: &Node, scope: &Scope) -> bool {
    node.references().iter().all(|reference| {
        let context = scope.contexts().get(&reference.context);
        let property = || context?.get(reference.property.as_deref()?);
        context.is_some() && reference.context == "matrix" || property().is_some()
    })
}
