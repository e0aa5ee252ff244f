//! How a finished job looks to the jobs that need it.

use std::collections::BTreeMap;

use crosscheck_expr::{Object, Value};
use crosscheck_policy::Bypass;
use crosscheck_protocol::Conclusion;

use crate::Job;

/// The values of `needs.<job>.result`, ordered so that the result of several is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    #[default]
    Skipped,
    Success,
    Cancelled,
    /// As on GitHub, `cancelled` to the jobs that need it. It still fails the run.
    TimedOut,
    Failure,
}

impl From<Verdict> for Conclusion {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Skipped => Self::Skipped,
            Verdict::Success => Self::Success,
            Verdict::Cancelled => Self::Cancelled,
            Verdict::TimedOut | Verdict::Failure => Self::Failure,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Outcome {
    pub verdict: Verdict,
    pub outputs: BTreeMap<String, String>,
    /// The bypass of a job in it. It matters only if the whole was skipped.
    pub spared_by: Option<Bypass>,
    /// What a `ci-bypass` job in it granted, which the outputs may pass on.
    pub offered: Option<Bypass>,
}

impl Outcome {
    /// `None` while the job is unfinished.
    pub fn of(job: &Job) -> Option<Self> {
        let result = job.result.as_ref()?;
        let verdict = match result.conclusion {
            Conclusion::Skipped | Conclusion::Bypassed => Verdict::Skipped,
            Conclusion::Cancelled => Verdict::Cancelled,
            Conclusion::TimedOut => Verdict::TimedOut,
            _ if job.fails_the_run() => Verdict::Failure,
            _ => Verdict::Success,
        };
        Some(Self {
            verdict,
            outputs: result.outputs.clone(),
            spared_by: job.spared_by().cloned(),
            offered: job.offered().cloned(),
        })
    }

    /// Joins the cells of a matrix. A later cell's output wins, unless it is empty.
    pub fn merge(mut self, later: Self) -> Self {
        self.verdict = self.verdict.max(later.verdict);
        self.spared_by = self.spared_by.or(later.spared_by);
        self.offered = self.offered.or(later.offered);
        let outputs = later.outputs.into_iter();
        self.outputs
            .extend(outputs.filter(|(_, value)| !value.is_empty()));
        self
    }

    pub fn to_context(&self) -> Value {
        let outputs: Object = self.outputs.clone().into_iter().collect();
        let result = match self.verdict {
            Verdict::TimedOut => Conclusion::Cancelled,
            verdict => verdict.into(),
        };
        let result = Value::from(result.as_str());
        Object::from_iter([("result", result), ("outputs", outputs.into())]).into()
    }
}
