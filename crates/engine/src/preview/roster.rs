//! Every job that a run may come to have, by name, for the gate and for `never-bypass`.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crosscheck_policy::action;
use crosscheck_policy::gate::{self, Promise};
use crosscheck_workflow::{Body, Job, Resolved, Workflow};

use super::{Fate, walk};
use crate::Plan;

pub fn roster(plan: &Plan) -> Vec<Promise> {
    let mut digests = Digests {
        resolved: &plan.workflow,
        bases: HashMap::new(),
        needs: HashMap::new(),
    };
    digests.workflow(plan.workflow.root(), "", 0);
    let promise = |job: super::Job| Promise {
        is_exact: !(job.unresolved.iter()).any(|it| matches!(it.key, "name" | "strategy" | "uses")),
        fate: match job.fate {
            Fate::Skipped => gate::Fate::Skipped,
            Fate::Maybe => gate::Fate::Maybe,
            Fate::Runs | Fate::Fails => gate::Fate::Runs,
        },
        basis: digests.bases.get(&job.id).copied().unwrap_or_default(),
        needs: digests.needs_of(&job.id),
        id: job.id,
        name: job.name,
    };
    walk::walk(plan, &[], true)
        .into_iter()
        .map(promise)
        .collect()
}

struct Digests<'a> {
    resolved: &'a Resolved,
    /// By id: a digest of the job's condition, and of all that comes before it.
    bases: HashMap<String, u64>,
    needs: HashMap<String, Vec<String>>,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Digests<'_> {
    fn needs_of(&self, id: &str) -> Vec<String> {
        let callers = id.match_indices('/').map(|(at, _)| &id[..at]);
        let needs = callers.chain([id]).filter_map(|it| self.needs.get(it));
        needs.flatten().cloned().collect()
    }

    /// Returns the digest of the whole workflow.
    fn workflow(&mut self, workflow: &Workflow, prefix: &str, of_caller: u64) -> u64 {
        let mut wholes = HashMap::<&str, u64>::new();
        let mut waiting: Vec<_> = workflow.jobs.iter().collect();
        // `needs` form no cycle, so each round takes at least one job.
        while !waiting.is_empty() {
            waiting.retain(|job| {
                let needs = job.needs.iter().map(|id| wholes.get(id.as_str()).copied());
                let Some(needs) = needs.collect::<Option<Vec<_>>>() else {
                    return true;
                };
                let basis = digest((of_caller, job.condition.source(), needs));
                let in_full = |id: &String| format!("{prefix}{id}");
                self.needs
                    .insert(in_full(&job.id), job.needs.iter().map(in_full).collect());
                wholes.insert(&job.id, self.job(job, in_full(&job.id), basis));
                false
            });
        }
        let jobs: Vec<_> = workflow.jobs.iter().map(|it| wholes.get(&*it.id)).collect();
        digest((jobs, json(&workflow.output_templates())))
    }

    /// Returns the digest of the job with what it does.
    fn job(&mut self, job: &Job, id: String, basis: u64) -> u64 {
        let whole = match &job.body {
            // The server takes such a job from the base branch.
            Body::Steps(_) if action::procedure_of(job).is_some() => basis,
            Body::Steps(steps) => digest((basis, json(&steps.procedure))),
            Body::Call(call) => {
                let given = digest((basis, json(&call.input_templates())));
                match self.resolved.callee(call) {
                    Some(callee) => self.workflow(callee, &format!("{id}/"), given),
                    None => digest((given, call.target.to_string())),
                }
            }
        };
        self.bases.insert(id, basis);
        whole
    }
}

/// The serialised form has no positions, so moving a job changes nothing.
fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
