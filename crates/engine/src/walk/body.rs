//! What one cell does: queue its steps, or call a workflow.

use crosscheck_expr::{Object, Scope};
use crosscheck_protocol::{self as protocol, Status};
use crosscheck_workflow::{Body, Call, Diagnostic, Position, StepsJob};

use super::cells::Cell;
use super::{Frame, NotRun, Walk, verdict_of};
use crate::outcome::Outcome;

/// The most unsupported features that one job's failure lists.
const MAX_NAMED_FEATURES: usize = 20;

impl Walk<'_> {
    pub(super) fn cell(&mut self, cell: &Cell<'_>, halt: Option<&str>) -> Option<Outcome> {
        if let Some(outcome) = self.run.live(&cell.key).and_then(Outcome::of) {
            return Some(outcome);
        }
        let has_begun = self.run.has_begun(&cell.key);
        let attempt = match (&cell.job.body, halt) {
            (_, Some(reason)) if !has_begun => Err(NotRun::cancelled(reason)),
            (Body::Call(call), _) => self.call(cell, call, halt),
            (Body::Steps(steps), _) if !has_begun => self.queue(cell, steps).map(|()| None),
            (Body::Steps(_), Some(reason)) => {
                self.run.stop(&cell.key, reason);
                Ok(None)
            }
            (Body::Steps(_), None) => Ok(None),
        };
        attempt.unwrap_or_else(|NotRun(result)| self.settle(&cell.key, cell.any_name(), result))
    }

    fn queue(&mut self, cell: &Cell<'_>, steps: &StepsJob) -> Result<(), NotRun> {
        self.refuse_unsupported(cell)?;
        let scope = cell.scope();
        let work = protocol::Job {
            name: cell.name(&scope)?,
            labels: steps.runs_on(&scope)?.into(),
            timeout_seconds: steps.timeout(&scope)?.as_secs(),
            contexts: contexts_for(&cell.job.id, &scope),
            token_aliases: cell.frame.token_aliases.clone(),
            procedure: steps.procedure.clone(),
        };
        let may_fail = cell.job.continues_on_error(&scope)?;

        let job = self.run.reach(&cell.key, work.name.clone());
        job.status = Status::Queued;
        job.queued_at = Some(self.now);
        job.may_fail = may_fail;
        self.run.effects.queue.push((cell.key.clone(), work));
        Ok(())
    }

    fn call(
        &mut self,
        cell: &Cell<'_>,
        call: &Call,
        halt: Option<&str>,
    ) -> Result<Option<Outcome>, NotRun> {
        self.refuse_unsupported(cell)?;
        let caller = cell.frame;
        let callee = (self.plan.workflow.callee(call))
            .ok_or_else(|| caller.error(cell.job, "the called workflow was not found"))?;
        let scope = cell.scope();
        let frame = Frame {
            workflow: callee,
            key: cell.key.clone(),
            name_prefix: format!("{} / ", cell.name(&scope)?),
            scope: (caller.scope.clone()).with("inputs", call.inputs(callee, &scope)?),
            token_aliases: call.token_aliases_given(&caller.token_aliases),
            reads_stored_secrets: caller.reads_stored_secrets && call.inherits_secrets(),
            halt,
        };

        // An earlier attempt that never made the call left one job in its place.
        let NotRun(replaced) = NotRun::skipped("The re-run made this call; see its jobs.");
        (self.run).retire(&cell.key, |key| *key != cell.key, &replaced, self.now);

        let Some(finished) = self.workflow(&frame) else {
            return Ok(None);
        };
        let jobs = finished
            .iter()
            .map(|(id, job)| (*id, job.outcome.to_context()));
        let scope = frame.scope.clone().with("jobs", jobs.collect::<Object>());
        Ok(match callee.call_outputs(&scope) {
            Ok(outputs) => Some(Outcome {
                verdict: verdict_of(&finished),
                outputs: outputs.into_iter().collect(),
            }),
            // The called jobs did run, so the failure stands beside them.
            Err(error) => self.end(&cell.key, cell.any_name(), NotRun::from(error).0),
        })
    }

    /// Fails before a machine is used, rather than at the step that cannot run.
    fn refuse_unsupported(&self, cell: &Cell<'_>) -> Result<(), NotRun> {
        let Cell { frame, job, .. } = cell;
        let wants_secrets = frame.reads_stored_secrets;
        let is_token = |name: &String| {
            (frame.token_aliases.iter()).any(|alias| alias.eq_ignore_ascii_case(name))
        };
        let secrets = (job.secrets_used.iter())
            .filter(|secret| wants_secrets && !secret.name.as_ref().is_some_and(is_token));
        let describe = |(feature, position): (&String, Position)| Diagnostic {
            path: frame.workflow.path.clone(),
            position,
            message: format!("Crosscheck does not support {feature} yet"),
        };
        let lines: Vec<String> = (job.unsupported.iter())
            .map(|it| (&it.feature, it.position))
            .chain(secrets.map(|it| (&it.feature, it.position)))
            .take(MAX_NAMED_FEATURES)
            .map(|feature| describe(feature).to_string())
            .collect();
        if lines.is_empty() {
            Ok(())
        } else {
            Err(NotRun::failed(lines.join("\n")))
        }
    }
}

fn contexts_for(job_id: &str, scope: &Scope) -> Object {
    let mut contexts = scope.contexts().clone();
    contexts.edit("github", |github| github.insert("job", job_id));
    contexts
}
