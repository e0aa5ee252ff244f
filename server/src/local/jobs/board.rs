//! The runs of one command, and the jobs that wait for a slot. No I/O.

use std::collections::{BTreeSet, VecDeque};

use crosscheck_engine::concurrency::Groups;
use crosscheck_engine::{Effects, Job, JobKey, Plan, Progress, Run, Time, Work};
use crosscheck_expr::{Object, Value};
use crosscheck_protocol::{Conclusion, JobResult, Status};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId {
    pub run: usize,
    key: JobKey,
}

/// What a pass over the runs asks of the caller.
#[derive(Default)]
pub struct News {
    pub ended: Vec<JobId>,
    /// Jobs that have a slot, and must be cancelled.
    pub stop: Vec<JobId>,
}

pub struct Board<'a> {
    runs: Vec<(&'a Plan, Run)>,
    groups: Groups<usize>,
    /// Runs that have been told something since they last advanced.
    stale: BTreeSet<usize>,
    waiting: VecDeque<(JobId, Work)>,
    /// Every job, in the order in which it was first reached.
    reached: Vec<JobId>,
    known: BTreeSet<JobId>,
    /// Jobs that were left out, and the operating system that they need.
    elsewhere: Vec<(JobId, &'static str)>,
}

impl<'a> Board<'a> {
    pub fn new(plans: &[&'a Plan], now: Time) -> Self {
        let run = || Run::new(Progress::queued(1, now), Default::default());
        Self {
            runs: plans.iter().map(|plan| (*plan, run())).collect(),
            groups: Groups::default(),
            stale: (0..plans.len()).collect(),
            waiting: VecDeque::new(),
            reached: Vec::new(),
            known: BTreeSet::new(),
            elsewhere: Vec::new(),
        }
    }

    /// Advances the runs until none can move without a slot.
    pub fn advance(&mut self, now: Time) -> News {
        let mut news = News::default();
        while let Some(index) = self.stale.pop_first() {
            let (plan, run) = &mut self.runs[index];
            let effects = run.advance(plan, now);
            self.apply(index, effects, now, &mut news);
        }
        news
    }

    fn apply(&mut self, run: usize, effects: Effects, now: Time, news: &mut News) {
        let id = |key| JobId { run, key };
        for id in effects.changed.into_iter().map(id) {
            if self.known.insert(id.clone()) {
                self.reached.push(id.clone());
            }
            if self.job(&id).status == Status::Completed {
                news.ended.push(id);
            }
        }
        for (key, work) in effects.queue {
            self.enqueue(id(key), work, now);
        }
        for id in effects.stop.into_iter().map(id) {
            if self.job(&id).status == Status::InProgress {
                news.stop.push(id);
            } else {
                self.waiting.retain(|(other, _)| *other != id);
                self.finish(&id, JobResult::new(Conclusion::Cancelled), now);
            }
        }
        for ((other, seat), turn) in self.groups.apply(&run, &effects.turns) {
            self.tell(other).set_turn(seat, turn);
        }
    }

    fn enqueue(&mut self, id: JobId, work: Work, now: Time) {
        let own = self.runs[id.run].0.venue.lacks(&work.job.labels);
        let Some(system) = own.or_else(|| self.awaited_system(&id, &work)) else {
            return self.waiting.push_back((id, work));
        };
        let reason = match own {
            Some(_) => format!("It needs {system}."),
            None => format!("It judges jobs that need {system}."),
        };
        self.finish(&id, JobResult::because(Conclusion::Skipped, reason), now);
        self.elsewhere.push((id, system));
    }

    /// A job with `always()` would see a skip that the service would not give it, and may fail for
    /// that alone.
    fn awaited_system(&self, id: &JobId, work: &Work) -> Option<&'static str> {
        let needs = work.job.contexts.get("needs").and_then(Value::as_object);
        let mut results = needs.into_iter().flat_map(Object::iter);
        results.find(|(_, need)| need.get("result").and_then(Value::as_str) == Some("skipped"))?;
        let (plan, _) = self.runs[id.run];
        let mut earlier = self.elsewhere.iter().filter(|(it, _)| it.run == id.run);
        Some(earlier.find(|(it, _)| plan.follows(&id.key, &it.key))?.1)
    }

    /// Starts the job that has waited longest.
    pub fn take(&mut self, now: Time) -> Option<(JobId, Work)> {
        let (id, work) = self.waiting.pop_front()?;
        self.runs[id.run].1.started(&id.key, now);
        Some((id, work))
    }

    pub fn finish(&mut self, id: &JobId, result: JobResult, now: Time) {
        self.tell(id.run).finished(&id.key, result, now);
    }

    pub fn cancel(&mut self, by_force: bool) {
        for index in 0..self.runs.len() {
            let run = self.tell(index);
            // Only a run that is over refuses.
            let _ = if by_force {
                run.force_cancel()
            } else {
                run.cancel()
            };
        }
    }

    fn tell(&mut self, index: usize) -> &mut Run {
        self.stale.insert(index);
        &mut self.runs[index].1
    }

    pub fn job(&self, id: &JobId) -> &Job {
        &self.runs[id.run].1.jobs()[&id.key]
    }

    /// Led by its workflow's name, when there are several.
    pub fn name(&self, id: &JobId) -> String {
        let (workflow, name) = (self.runs[id.run].0.workflow.root(), &self.job(id).name);
        if self.runs.len() == 1 {
            return name.clone();
        }
        let file = workflow.path.rsplit('/').next().unwrap_or_default();
        format!("{} / {name}", workflow.name.as_deref().unwrap_or(file))
    }

    /// Run by run, in the order in which they were reached.
    pub fn jobs(&self) -> Vec<&JobId> {
        let mut ids: Vec<_> = self
            .reached
            .iter()
            .filter(|it| !self.job(it).retired)
            .collect();
        ids.sort_by_key(|id| id.run);
        ids
    }

    pub fn needs_another_system(&self, id: &JobId) -> bool {
        self.elsewhere.iter().any(|(other, _)| other == id)
    }

    /// Whether every run ended, and none failed or was cancelled.
    pub fn passed(&self) -> bool {
        let mut conclusions = self.runs.iter().map(|(_, run)| run.progress().conclusion);
        conclusions.all(|it| matches!(it, Some(Conclusion::Success | Conclusion::Skipped)))
    }

    pub fn is_over(&self) -> bool {
        (self.runs.iter()).all(|(_, run)| run.progress().status == Status::Completed)
    }
}
