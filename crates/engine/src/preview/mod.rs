//! What a run would do, as far as that is known without running it.
//!
//! Jobs that run are taken to succeed. Nothing else is guessed: whatever reads a result, an output
//! or a variable that was not given is marked as [`Unresolved`].

mod condition;
mod draft;
mod roster;
mod unknown;
mod walk;

use crosscheck_expr::Object;
use serde::Serialize;

pub use roster::roster;
pub use walk::jobs;

/// One matrix cell, or a whole job or call that cannot be expanded.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Job {
    /// The ids of the calls that lead to it, and its own, joined by `/`.
    pub id: String,
    pub name: String,
    pub fate: Fate,
    /// Why it is skipped, or fails.
    pub reason: Option<String>,
    /// Ids in the same form. One that makes a call stands for all the jobs in it.
    pub needs: Vec<String>,
    pub matrix: Option<Object>,
    pub labels: Option<Vec<String>>,
    pub unresolved: Vec<Unresolved>,
}

/// Ordered so that the fate of several jobs together is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    #[default]
    Skipped,
    /// Its `if`, or a caller's, is unresolved.
    Maybe,
    Runs,
    /// Before it gets a machine.
    Fails,
}

/// A part of a job that only a run, or the network, can settle.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unresolved {
    /// The job's key, such as `if`, `strategy` or `uses`.
    pub key: &'static str,
    /// Such as `needs.build`, `vars.RUNNER`, `cancelled()` or a remote workflow.
    pub depends_on: Vec<String>,
}
