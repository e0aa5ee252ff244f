//! A job's `strategy`: which cells it has and how they run together.

use crosscheck_expr::{Object, Scope, Value};

use crate::Cell;
use crate::budget::Budget;
use crate::diagnostic::Report;
use crate::matrix::{MAX_CELLS, MAX_COMPARED_BYTES, Matrix, too_many_cells};
use crate::setting::{Setting, optional_boolean, optional_limit};
use crate::template::entries;
use crate::yaml::Node;

/// An evaluated `strategy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Expansion {
    /// Never empty: without a matrix there is one cell, which has no values.
    pub cells: Vec<Cell>,
    pub fail_fast: bool,
    pub max_parallel: Option<usize>,
}

impl Expansion {
    pub(crate) fn new(strategy: &Value) -> Result<Self, String> {
        let mut expansion = Self {
            cells: Vec::new(),
            fail_fast: true,
            max_parallel: None,
        };
        for (key, value) in entries(strategy).map_err(|error| error.to_string())? {
            expansion
                .set(key, value)
                .map_err(|message| format!("`{key}`: {message}"))?;
        }
        // On GitHub too, a job whose every combination is excluded runs once, without a matrix.
        if expansion.cells.is_empty() {
            expansion.cells.push(Cell::default());
        }
        Ok(expansion)
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            "matrix" => self.cells = Matrix::new(value)?.cells()?,
            "fail-fast" => self.fail_fast = optional_boolean(value)?.unwrap_or(true),
            "max-parallel" => {
                self.max_parallel = optional_limit(value)?.map(|limit| (limit as usize).max(1))
            }
            _ => return Err("unexpected key".into()),
        }
        Ok(())
    }

    /// The `strategy` context of the cell at `index`.
    pub fn strategy_context(&self, index: usize) -> Value {
        let number = |count: usize| Value::Number(count as f64);
        let total = self.cells.len();
        Value::from(Object::from_iter([
            ("fail-fast", Value::Bool(self.fail_fast)),
            ("job-index", number(index)),
            ("job-total", number(total)),
            ("max-parallel", number(self.max_parallel.unwrap_or(total))),
        ]))
    }
}

/// Finds the mistakes of matrices now rather than during a run, as far as expressions allow.
pub(crate) fn check_matrices(jobs: &Node, report: &mut Report) {
    let mut work = Budget::new(MAX_COMPARED_BYTES);
    let jobs = jobs.entries();
    for matrix in jobs.filter_map(|job| job.value.get("strategy")?.get("matrix")) {
        let mut computed = false;
        matrix.walk(&mut |node| computed |= node.is_computed());
        let setting = Setting::new("matrix", matrix, report);
        let check = |value: &Value| Matrix::new(value)?.check_size(&mut work);
        let mistake = if computed {
            (fewest_cells(matrix) > MAX_CELLS).then(|| setting.error(too_many_cells()))
        } else {
            setting.get(&Scope::default(), check).err()
        };
        mistake.into_iter().for_each(|it| report.push(it));
    }
}

/// How many cells a matrix has at least, whatever its expressions give.
fn fewest_cells(matrix: &Node) -> usize {
    if matrix.has_computed_keys() || matrix.get("exclude").is_some() {
        return 1;
    }
    let axes = matrix.entries().filter(|axis| axis.key != "include");
    let written = |values: &Node| values.items().iter().filter(|it| !it.is_computed()).count();
    axes.map(|axis| written(axis.value).max(1))
        .fold(1, usize::saturating_mul)
}
