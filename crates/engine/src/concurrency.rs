//! Concurrency groups: one member holds the turn, and the others wait.
//!
//! A run asks for a turn through its [`crate::Effects`], and is told the answer. A holder that is
//! displaced keeps the turn until it has stopped, so two members never run at once.

use std::collections::HashMap;

use crosscheck_workflow::{Concurrency, OnArrival};
use serde::{Deserialize, Serialize};

use crate::JobKey;

/// GitHub's limit for `queue: max`.
const MAX_WAITING: usize = 100;

/// The part of a run that asks for a turn. The serialised form is stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seat {
    /// The workflow that this job calls, or for the empty key the run's own.
    Workflow(JobKey),
    Job(JobKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    Waiting,
    Holding,
    /// It holds the turn, and must stop.
    Evicted,
    /// It never held the turn, and will not.
    Dropped,
}

/// Where a run stands among those of its ref or pull request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub lane: String,
    /// Its event was heard of after one for a newer commit.
    pub late: bool,
    /// Rises in the order in which events were heard of.
    pub sequence: i64,
}

impl Origin {
    fn is_newer_than(&self, other: &Self) -> bool {
        self.lane == other.lane && (!self.late, self.sequence) > (!other.late, other.sequence)
    }
}

#[derive(Clone, Debug)]
pub struct Member<Id> {
    pub id: Id,
    /// `None` where order of arrival alone counts, as for a re-run, which someone asked for.
    pub origin: Option<Origin>,
    pub turn: Turn,
}

/// One group's members, in order of arrival. Each method returns the turns that it changed.
#[derive(Clone, Debug)]
pub struct Group<Id>(pub Vec<Member<Id>>);

impl<Id: Clone + PartialEq> Group<Id> {
    /// A newcomer that would displace a newer commit's member is dropped itself, as it would have
    /// been had they come in order.
    pub fn enter(
        &mut self,
        id: Id,
        origin: Option<Origin>,
        on_arrival: OnArrival,
    ) -> Vec<(Id, Turn)> {
        let displaced = |member: &Member<Id>| match (member.turn, on_arrival) {
            (Turn::Waiting, OnArrival::CancelWaiting | OnArrival::CancelAll) => Some(Turn::Dropped),
            (Turn::Holding, OnArrival::CancelAll) => Some(Turn::Evicted),
            _ => None,
        };
        let is_newer = |member: &Member<Id>| {
            (member.origin.as_ref().zip(origin.as_ref()))
                .is_some_and(|(theirs, ours)| theirs.is_newer_than(ours))
        };
        let is_outdated = self
            .0
            .iter()
            .any(|it| displaced(it).is_some() && is_newer(it));
        let waiting = self.0.iter().filter(|it| it.turn == Turn::Waiting).count();
        if is_outdated || (on_arrival == OnArrival::Queue && waiting >= MAX_WAITING) {
            return vec![(id, Turn::Dropped)];
        }

        let mut changes = Vec::new();
        for member in &mut self.0 {
            if let Some(turn) = displaced(member) {
                member.turn = turn;
                changes.push((member.id.clone(), turn));
            }
        }
        let turn = Turn::Waiting;
        self.0.push(Member { id, origin, turn });
        changes.extend(self.admit_next());
        changes
    }

    pub fn leave(&mut self, id: &Id) -> Vec<(Id, Turn)> {
        self.0.retain(|member| member.id != *id);
        Vec::from_iter(self.admit_next())
    }

    fn admit_next(&mut self) -> Option<(Id, Turn)> {
        if (self.0.iter()).any(|it| matches!(it.turn, Turn::Holding | Turn::Evicted)) {
            return None;
        }
        let next = self.0.iter_mut().find(|it| it.turn == Turn::Waiting)?;
        next.turn = Turn::Holding;
        Some((next.id.clone(), next.turn))
    }
}

/// The groups of runs that one process drives. `R` names a run.
pub struct Groups<R>(HashMap<String, Group<(R, Seat)>>);

impl<R> Default for Groups<R> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<R: Clone + PartialEq> Groups<R> {
    /// Carries out a run's requests. Pass each change to its run's [`crate::Run::set_turn`], and
    /// advance that run.
    pub fn apply(&mut self, run: &R, requests: &Requests) -> Vec<((R, Seat), Turn)> {
        let mut changes = Vec::new();
        for seat in &requests.leave {
            let id = (run.clone(), seat.clone());
            changes.extend(self.0.values_mut().flat_map(|group| group.leave(&id)));
        }
        for (seat, wish) in &requests.enter {
            let group = self
                .0
                .entry(wish.group.clone())
                .or_insert(Group(Vec::new()));
            changes.extend(group.enter((run.clone(), seat.clone()), None, wish.on_arrival));
        }
        changes
    }
}

/// What a run asks of concurrency groups. Leaving comes first.
#[derive(Debug, Default)]
pub struct Requests {
    pub leave: Vec<Seat>,
    pub enter: Vec<(Seat, Concurrency)>,
}
