//! One pass over a workflow and its calls, in the order of `needs`.

use std::collections::HashMap;

use crosscheck_expr::{Object, Scope, Value};
use crosscheck_workflow::{self as workflow, Body, Call, Cell, Diagnostic, StepsJob, Workflow};

use super::condition::{Answer, Lineage, answer};
use super::unknown::{Causes, Partial};
use super::{Fate, Job, Unresolved};
use crate::outcome::Outcome;
use crate::{MAX_JOBS, Plan};

/// The jobs of a plan, each after those that it needs.
pub fn jobs(plan: &Plan) -> Vec<Job> {
    let mut github = plan.github.clone();
    github.insert("run_attempt", "1");
    let scope = Scope::default()
        .with("github", github)
        .with("inputs", plan.inputs.clone())
        .with("vars", plan.vars.clone());
    let mut walk = Walk {
        plan,
        jobs: Vec::new(),
    };
    walk.workflow(&Frame {
        workflow: plan.workflow.root(),
        caller: None,
        partial: Partial::new(scope),
    });
    walk.jobs
}

struct Walk<'a> {
    plan: &'a Plan,
    jobs: Vec<Job>,
}

/// The run's own workflow, or one call of another.
struct Frame<'a> {
    workflow: &'a Workflow,
    caller: Option<&'a Job>,
    partial: Partial,
}

impl Frame<'_> {
    fn id(&self, id: &str) -> String {
        (self.caller).map_or_else(|| id.to_owned(), |caller| format!("{}/{id}", caller.id))
    }

    fn name(&self, own: String) -> String {
        match self.caller {
            Some(caller) => format!("{} / {own}", caller.name),
            None => own,
        }
    }

    /// A job that starts out with all that is in doubt about its caller.
    fn draft(&self, job: &workflow::Job, partial: &Partial) -> Job {
        let name = partial.evaluate(|scope| job.unexpanded_name(scope));
        let mut draft = Job {
            id: self.id(&job.id),
            name: self.name(name.unwrap_or_else(|_| written_name(job))),
            fate: Fate::Runs,
            needs: job.needs.iter().map(|id| self.id(id)).collect(),
            ..Job::default()
        };
        if let Some(caller) = self.caller {
            draft.fate = caller.fate;
            draft.unresolved = caller.unresolved.clone();
            if draft.needs.is_empty() {
                draft.needs = caller.needs.clone();
            }
        }
        draft
    }

    fn error(&self, job: &workflow::Job, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(&self.workflow.path, job.position, message)
    }
}

/// What the jobs that need a job know of it.
#[derive(Clone, Copy)]
struct Walked {
    fate: Fate,
    lineage: Lineage,
}

impl Walk<'_> {
    fn workflow(&mut self, frame: &Frame<'_>) -> Fate {
        let mut walked: HashMap<&str, Walked> = HashMap::new();
        let mut waiting: Vec<_> = frame.workflow.jobs.iter().collect();
        // `needs` form no cycle, so each round takes at least one job.
        while !waiting.is_empty() {
            waiting.retain(|job| {
                let need = |id: &String| Some((id.clone(), *walked.get(id.as_str())?));
                let Some(needs) = job.needs.iter().map(need).collect::<Option<Vec<_>>>() else {
                    return true;
                };
                walked.insert(&job.id, self.job_after(frame, job, &needs));
                false
            });
        }
        walked.values().map(|it| it.fate).max().unwrap_or_default()
    }

    fn job_after(
        &mut self,
        frame: &Frame<'_>,
        job: &workflow::Job,
        needs: &[(String, Walked)],
    ) -> Walked {
        let lineages = needs.iter().map(|(_, need)| need.lineage);
        let before = lineages.fold(Lineage::default(), Lineage::join);
        let partial = with_needs(&frame.partial, needs);
        let mut draft = frame.draft(job, &partial);
        let open = (needs.iter()).filter(|(_, need)| need.lineage.is_open());
        let open = open.map(|(id, _)| format!("needs.{id}")).collect();
        let fate = match answer(&job.condition, &partial, before, open) {
            Ok(Answer::Holds) => self.matrix(frame, job, partial, draft),
            Ok(Answer::DependsOn(causes)) => {
                draft.leave_open("if", causes);
                draft.fate = Fate::Maybe;
                self.matrix(frame, job, partial, draft).min(Fate::Maybe)
            }
            Ok(Answer::Never) if before.succeeds() => {
                self.end(draft, Fate::Skipped, "Its `if` condition is false.")
            }
            Ok(Answer::Never) => self.end(
                draft,
                Fate::Skipped,
                "A job that it needs would not succeed.",
            ),
            Err(error) => self.end(draft, Fate::Fails, frame.error(job, error)),
        };
        let lineage = before.with(fate);
        Walked { fate, lineage }
    }

    fn matrix(
        &mut self,
        frame: &Frame<'_>,
        job: &workflow::Job,
        mut partial: Partial,
        mut draft: Job,
    ) -> Fate {
        let expansion = match partial.evaluate(|scope| job.expand(scope)) {
            Ok(Ok(expansion)) => expansion,
            Ok(Err(error)) => return self.end(draft, Fate::Fails, error),
            Err(causes) => {
                draft.leave_open("strategy", causes.clone());
                partial.matrix_gap = causes;
                return self.cell(frame, job, &Cell::default(), &partial, draft);
            }
        };
        if self.jobs.len() + expansion.cells.len() > MAX_JOBS {
            let message = format!("the run would have more than {MAX_JOBS} jobs");
            return self.end(draft, Fate::Fails, frame.error(job, message));
        }
        let fates = expansion.cells.iter().enumerate().map(|(index, cell)| {
            let mut partial = partial.clone();
            partial.scope = (partial.scope)
                .with(
                    "matrix",
                    cell.values.clone().map_or(Value::Null, Value::from),
                )
                .with("strategy", expansion.strategy_context(index));
            self.cell(frame, job, cell, &partial, draft.clone())
        });
        fates.max().unwrap_or_default()
    }

    fn cell(
        &mut self,
        frame: &Frame<'_>,
        job: &workflow::Job,
        cell: &Cell,
        partial: &Partial,
        mut draft: Job,
    ) -> Fate {
        draft.matrix = cell.values.clone();
        let name = draft.settle("name", partial, |scope| job.display_name(cell, scope));
        let fate = name.and_then(|name| {
            draft.name = frame.name(name.unwrap_or_else(|| written_name(job)));
            match &job.body {
                Body::Steps(steps) => self.steps(frame, job, steps, partial, &mut draft),
                Body::Call(call) => self.call(frame, call, partial, &mut draft),
            }
        });
        fate.unwrap_or_else(|error| self.end(draft, Fate::Fails, error))
    }

    fn steps(
        &mut self,
        frame: &Frame<'_>,
        job: &workflow::Job,
        steps: &StepsJob,
        partial: &Partial,
        draft: &mut Job,
    ) -> Result<Fate, Diagnostic> {
        let labels = draft.settle("runs-on", partial, |scope| steps.runs_on(scope));
        draft.labels = labels.clone().unwrap_or_default();
        if let Some(first) = job.unsupported.first() {
            let message = format!("Crosscheck does not support {} yet", first.feature);
            let path = &frame.workflow.path;
            return Err(Diagnostic::new(path, first.position, message));
        }
        labels?;
        (partial.evaluate(|scope| steps.timeout(scope)).ok()).transpose()?;
        (partial.evaluate(|scope| job.continues_on_error(scope)).ok()).transpose()?;
        self.jobs.push(draft.clone());
        Ok(draft.fate)
    }

    fn call(
        &mut self,
        frame: &Frame<'_>,
        call: &Call,
        partial: &Partial,
        draft: &mut Job,
    ) -> Result<Fate, Diagnostic> {
        let Some(callee) = self.plan.workflow.callee(call) else {
            draft.leave_open("uses", Causes::from([call.target.to_string()]));
            self.jobs.push(draft.clone());
            return Ok(draft.fate);
        };
        let (scope, reads) = partial.observed();
        let (mut inputs, mut gaps) = (Object::new(), Vec::new());
        for (name, value) in call.each_input(callee, &scope) {
            match reads.settle(value) {
                Ok(value) => inputs.insert(name, value?),
                Err(causes) => gaps.push((name, causes)),
            }
        }
        let mut partial = frame.partial.clone();
        partial.scope = partial.scope.with("inputs", inputs);
        partial.set_gaps("inputs", gaps);
        Ok(self.workflow(&Frame {
            workflow: callee,
            caller: Some(draft),
            partial,
        }))
    }

    fn end(&mut self, mut draft: Job, fate: Fate, reason: impl ToString) -> Fate {
        draft.fate = fate;
        draft.reason = Some(reason.to_string());
        self.jobs.push(draft);
        fate
    }
}

impl Job {
    fn leave_open(&mut self, key: &'static str, causes: Causes) {
        let depends_on = causes.into_iter().collect();
        let unresolved = Unresolved { key, depends_on };
        if !self.unresolved.contains(&unresolved) {
            self.unresolved.push(unresolved);
        }
    }

    /// The value of the job's `key`, or `None` and a note that it is unresolved.
    fn settle<T>(
        &mut self,
        key: &'static str,
        partial: &Partial,
        evaluate: impl FnOnce(&Scope) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let known = partial.evaluate(evaluate);
        let known = known.map_err(|causes| self.leave_open(key, causes));
        known.ok().transpose()
    }
}

/// Only a skipped job's result and outputs are known beforehand.
fn with_needs(partial: &Partial, needs: &[(String, Walked)]) -> Partial {
    let (skipped, open): (Vec<_>, Vec<_>) =
        (needs.iter()).partition(|(_, need)| need.fate == Fate::Skipped);
    let known = (skipped.iter()).map(|(id, _)| (id, Outcome::default().to_context()));
    let gaps = (open.iter()).map(|(id, _)| (id.as_str(), Causes::from([format!("needs.{id}")])));
    let mut partial = partial.clone();
    partial.scope = partial.scope.with("needs", known.collect::<Object>());
    partial.set_gaps("needs", gaps);
    partial
}

fn written_name(job: &workflow::Job) -> String {
    let name = job.name.as_ref();
    name.map_or(job.id.as_str(), |name| name.source())
        .to_owned()
}
