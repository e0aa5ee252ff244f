//! The server's part, and that of the machines and people who answer it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crosscheck_engine::{Plan, Rerun};
use crosscheck_policy::gate::{Case, Outline, Verdict};
use crosscheck_policy::{Inquiry, Ledger, Policy, Proposal, Question, Terms};
use crosscheck_protocol::{Conclusion, JobResult};

use super::history::{Event, History};
use super::oracle::Oracle;
use crate::commit::{case, plan, run_state, sketch, waivers};
use crate::driver::Driver;
use crate::pull::{answer, commit, policy};

pub struct Setup {
    policy: Result<Policy, String>,
    outline: Outline,
    plan: Rc<Plan>,
}

impl Setup {
    pub fn new(config: &str, jobs: &str) -> Self {
        let plan = Rc::new(plan(jobs, &[]));
        Self {
            policy: Ok(policy(config)),
            outline: Outline {
                workflows: vec![sketch(&plan)],
                ..Outline::default()
            },
            plan,
        }
    }
}

/// A commit, a job and its attempt.
type Try = (char, String, i32);

#[derive(Clone, Debug)]
pub enum Message {
    /// A place in the history.
    Webhook(usize),
    Answer(Question),
    /// `true` if it ends by itself even when it is told to stop.
    Result(Try, bool),
    /// Someone saw a flaky job fail.
    Retry(char),
}

pub struct Server<'a> {
    setup: &'a Setup,
    pub oracle: Oracle<'a>,
    ledger: Ledger,
    terms: Terms,
    runs: BTreeMap<char, Driver>,
    asked: BTreeSet<Question>,
    tries: BTreeSet<Try>,
    flaked: BTreeSet<(char, String)>,
    caused: Vec<Message>,
}

impl<'a> Server<'a> {
    pub fn new(setup: &'a Setup, history: &'a History) -> Self {
        Self {
            setup,
            oracle: Oracle::new(history),
            ledger: Ledger::default(),
            terms: Terms::default(),
            runs: BTreeMap::new(),
            asked: BTreeSet::new(),
            tries: BTreeSet::new(),
            flaked: BTreeSet::new(),
            caused: Vec::new(),
        }
    }

    fn head(&self) -> Option<char> {
        self.ledger.latest()?.head.0.chars().next()
    }

    /// Stores what the message says of the pull request. No run has heard of it yet.
    pub fn receive(&mut self, message: &Message) {
        match message {
            Message::Webhook(at) => {
                self.oracle.received.insert(*at);
                for fact in &self.oracle.history.events[*at].facts {
                    self.ledger.add(fact.clone());
                }
            }
            Message::Answer(question) => self.ledger.add(answer(question.clone())),
            Message::Result(..) | Message::Retry(_) => {}
        }
        assert_eq!(self.head(), self.oracle.head());
    }

    /// Returns the messages that this leads to.
    pub fn process(&mut self, message: Message) -> Vec<Message> {
        match message {
            Message::Webhook(at) => {
                let entry = &self.oracle.history.events[at];
                match entry.event {
                    Event::Push if !self.runs.contains_key(&entry.head) => self.start(entry.head),
                    Event::Rerun(what) => self.rerun(entry.head, what),
                    _ => {}
                }
                self.apply_terms();
            }
            Message::Answer(_) => self.apply_terms(),
            Message::Result(which, is_stubborn) => self.finish(which, is_stubborn),
            Message::Retry(head) => self.rerun(head, "failed"),
        }
        self.hand_out();
        std::mem::take(&mut self.caused)
    }

    fn terms_of(&mut self, head: char) -> Terms {
        let inquiry = Inquiry::new(&self.ledger);
        let proposal = Proposal {
            inquiry: &inquiry,
            head: &commit(head),
            changed: None,
            jobs: &Vec::from_iter(self.setup.outline.jobs()),
        };
        let terms = proposal.terms(&self.setup.policy);
        for question in inquiry.open_questions() {
            if self.asked.insert(question.clone()) {
                self.caused.push(Message::Answer(question));
            }
        }
        terms
    }

    fn start(&mut self, head: char) {
        let waivers = waivers(&self.terms_of(head), self.ledger.clone());
        let mut run = Driver::start(self.setup.plan.clone(), waivers);
        run.advances_twice = false;
        self.runs.insert(head, run);
    }

    fn apply_terms(&mut self) {
        let Some(head) = self.head() else { return };
        self.terms = self.terms_of(head);
        if let Some(run) = self.runs.get_mut(&head) {
            run.waive(waivers(&self.terms, self.ledger.clone()));
        }
    }

    fn rerun(&mut self, head: char, what: &str) {
        let Some(run) = self.runs.get_mut(&head) else {
            return;
        };
        let which = match what {
            "all" => Rerun::All,
            "failed" => Rerun::Failed,
            job => Rerun::Job(run.entry(job).0.clone()),
        };
        if run.rerun(which).is_ok() {
            (self.oracle.passed).retain(|(of, job)| *of != head || (what != "all" && what != job));
        }
    }

    fn finish(&mut self, (head, job, attempt): Try, is_stubborn: bool) {
        let (run, history) = (self.runs.get_mut(&head).unwrap(), self.oracle.history);
        let (key, state) = run.entry(&job);
        // The server refuses the token of an earlier attempt.
        if state.attempt != attempt {
            return;
        }
        if state.result.is_some() {
            return run.repeat_end(&key.clone(), JobResult::new(Conclusion::Success));
        }
        let conclusion = if run.stopped.contains(&job) && !is_stubborn {
            Conclusion::Cancelled
        } else if history.broken.contains(&&*job) {
            Conclusion::Failure
        } else if history.flaky.contains(&&*job) && self.flaked.insert((head, job.clone())) {
            self.caused.push(Message::Retry(head));
            Conclusion::Failure
        } else {
            self.oracle.passed.insert((head, job.clone()));
            Conclusion::Success
        };
        run.finish(&job, conclusion, &[]);
    }

    fn hand_out(&mut self) {
        for (head, run) in &self.runs {
            for job in run.active.keys() {
                let which = (*head, job.clone(), run.job(job).attempt);
                if self.tries.insert(which.clone()) {
                    self.oracle.passed.remove(&(*head, job.clone()));
                    let is_stubborn = self.tries.len().is_multiple_of(3);
                    self.caused.push(Message::Result(which, is_stubborn));
                }
            }
        }
    }

    /// `None` while no head is known.
    pub fn verdict(&self, is_settled: bool) -> Option<Verdict> {
        let (run, outline) = (self.runs.get(&self.head()?), &self.setup.outline);
        let runs = Vec::from_iter(run.map(|it| run_state(&it.run, &outline.workflows[0])));
        let case = Case {
            outline: run.map(|_| outline),
            is_settled,
            ..case(&self.terms, outline, &runs)
        };
        Some(case.verdict())
    }
}
