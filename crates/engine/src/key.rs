//! What identifies a job within its run.

use crosscheck_expr::Value;
use crosscheck_workflow::Cell;
use serde::{Deserialize, Serialize};

/// The calls that lead to a job, then the job, each with its matrix values.
///
/// Keys sort so that all that lies within one key follows it directly. The serialised form is
/// stored, and must not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobKey(Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Segment {
    job: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cell: Option<CellKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct CellKey {
    /// The matrix values, as JSON.
    values: String,
    /// How many earlier cells have the same values.
    repeat: usize,
}

impl JobKey {
    /// The job `id` of the workflow that this key calls, before its matrix is expanded.
    pub(crate) fn child(&self, id: &str) -> Self {
        let mut key = self.clone();
        key.0.push(Segment {
            job: id.to_owned(),
            cell: None,
        });
        key
    }

    /// A key for each cell of this job. Without a matrix, that is this key itself.
    pub(crate) fn cells(&self, cells: &[Cell]) -> Vec<Self> {
        let mut seen = std::collections::HashMap::<String, usize>::new();
        let mut key_of = |cell: &Cell| {
            let mut key = self.clone();
            if let (Some(last), Some(values)) = (key.0.last_mut(), &cell.values) {
                let values = serde_json::json!(Value::from(values.clone())).to_string();
                let count = seen.entry(values.clone()).or_default();
                last.cell = Some(CellKey {
                    values,
                    repeat: *count,
                });
                *count += 1;
            }
            key
        };
        cells.iter().map(&mut key_of).collect()
    }

    /// Whether `other` is this job, one of its cells, or a job that it calls.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let Some((last, calls)) = self.0.split_last() else {
            return true;
        };
        other.0.starts_with(calls)
            && other.0.get(calls.len()).is_some_and(|theirs| {
                theirs.job == last.job && (last.cell.is_none() || theirs.cell == last.cell)
            })
    }

    /// The ids of the calls that lead to the job, and its own, joined by `/`.
    pub fn path(&self) -> String {
        let ids: Vec<_> = self.0.iter().map(|it| it.job.as_str()).collect();
        ids.join("/")
    }

    /// The job with all of its cells.
    pub(crate) fn group(&self) -> Self {
        let mut key = self.clone();
        if let Some(last) = key.0.last_mut() {
            last.cell = None;
        }
        key
    }

    /// Each step of the path: the key of the calling cell, and the id of the job within it.
    pub(crate) fn levels(&self) -> impl Iterator<Item = (Self, &str)> {
        let level = |depth: usize| (Self(self.0[..depth].to_vec()), self.0[depth].job.as_str());
        (0..self.0.len()).map(level)
    }
}
