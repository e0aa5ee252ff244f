//! What really happened on a pull request, in order, and how its jobs behave.

use std::fmt;

use crosscheck_policy::Fact;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::REQUIRED;
use super::oracle::Oracle;
use crate::pull::{Pull, commit};

type Name = &'static str;

#[derive(Clone, Debug)]
pub enum Event {
    /// The first one opens the pull request. A later one may go back to an earlier commit.
    Push,
    Label(Name, Name),
    Unlabel,
    Comment(Name, Name),
    /// These three give the place of the comment or review in the history.
    Edit(usize),
    Delete(usize),
    Dismiss(usize),
    Review {
        by: Name,
        of: char,
        approves: bool,
    },
    /// `all`, `failed` or a job.
    Rerun(Name),
}

pub struct Entry {
    pub event: Event,
    /// The head and the labels just after it.
    pub head: char,
    pub labels: Vec<String>,
    pub facts: Vec<Fact>,
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}", self.event, self.head)
    }
}

#[derive(Debug)]
pub struct History {
    pub events: Vec<Entry>,
    /// On every commit, these jobs always fail, and those fail once.
    pub broken: Vec<Name>,
    pub flaky: Vec<Name>,
    /// Whether `lint`, which needs `setup`, is under `never-bypass`.
    pub guards_lint: bool,
}

#[derive(Clone, Debug)]
enum Step {
    Push(char),
    Toggle(Name, Name),
    Comment(Name, Name),
    Edit(Index),
    Delete(Index),
    Review(Name, Option<char>, bool),
    Dismiss(Index),
    Rerun(Name),
}

fn step() -> impl Strategy<Value = Step> {
    let head = || select(&['a', 'b', 'c']);
    let label = select(&["skip", "skip", "hold", "lasting", "xpu"]);
    let comment = select(&[
        ("gina", "/skip"),
        ("gus", "/skip"),
        ("maria", "/skip"),
        ("gina", "> /skip"),
        ("maria", "/bypass xpu it is down"),
        ("wanda", "/bypass xpu it is down"),
    ]);
    let person = || select(&["maria", "maria", "maria", "alice", "sam"]);
    let older = proptest::option::weighted(0.2, head());
    prop_oneof![
        2 => head().prop_map(Step::Push),
        8 => (person(), label).prop_map(|(by, name)| Step::Toggle(by, name)),
        4 => comment.prop_map(|(by, body)| Step::Comment(by, body)),
        1 => any::<Index>().prop_map(Step::Edit),
        1 => any::<Index>().prop_map(Step::Delete),
        4 => (person(), older, weighted(0.8))
            .prop_map(|(by, of, approves)| Step::Review(by, of, approves)),
        1 => any::<Index>().prop_map(Step::Dismiss),
        2 => select(&["all", "failed", "build"]).prop_map(Step::Rerun),
    ]
}

pub fn history() -> impl Strategy<Value = History> {
    let jobs = || vec(select([&REQUIRED[..], &["extra"]].concat()), 0..2);
    let parts = (
        vec(step(), 0..20),
        jobs(),
        jobs(),
        weighted(0.2),
        weighted(0.7),
    );
    parts.prop_map(|(steps, broken, flaky, guards_lint, needs_its_grants)| {
        let mut history = History {
            events: play(steps),
            broken,
            flaky,
            guards_lint,
        };
        // By chance alone, the verdict would seldom rest on a bypass.
        if needs_its_grants {
            let mut oracle = Oracle::new(&history);
            oracle.received.extend(0..history.events.len());
            let granted = Vec::from_iter(REQUIRED.into_iter().filter(|it| oracle.is_bypassed(it)));
            history.broken.extend(granted);
        }
        history
    })
}

/// Leaves out the steps that make no sense where they stand.
fn play(steps: Vec<Step>) -> Vec<Entry> {
    let (mut pull, mut head) = (Pull::new(), 'a');
    let entry = |event, head, pull: &mut Pull| Entry {
        event,
        head,
        labels: pull.now.labels.clone().unwrap(),
        facts: pull.deliveries.pop().unwrap_or_default(),
    };
    let mut events = vec![entry(Event::Push, head, &mut pull)];
    let (mut comments, mut reviews) = (Vec::new(), Vec::new());
    for step in steps {
        let event = match step {
            Step::Push(new) if new != head => {
                head = new;
                pull.push(new);
                Event::Push
            }
            Step::Toggle(_, name) if pull.has_label(name) => {
                pull.unlabel(name);
                Event::Unlabel
            }
            Step::Toggle(by, name) => {
                pull.label(by, name);
                Event::Label(by, name)
            }
            Step::Comment(by, body) => {
                comments.push(events.len());
                pull.comment(by, body);
                Event::Comment(by, body)
            }
            Step::Edit(which) if !comments.is_empty() => {
                pull.edit(which.index(comments.len()), "gina", "/skip");
                Event::Edit(*which.get(&comments))
            }
            Step::Delete(which) if !comments.is_empty() => {
                pull.delete(which.index(comments.len()));
                Event::Delete(*which.get(&comments))
            }
            Step::Review(by, of, approves) => {
                let of = of.unwrap_or(head);
                reviews.push(events.len());
                pull.review(by, commit(of), approves);
                Event::Review { by, of, approves }
            }
            Step::Dismiss(which) if !reviews.is_empty() => {
                pull.dismiss(which.index(reviews.len()));
                Event::Dismiss(*which.get(&reviews))
            }
            Step::Rerun(what) => Event::Rerun(what),
            _ => continue,
        };
        events.push(entry(event, head, &mut pull));
    }
    events
}
