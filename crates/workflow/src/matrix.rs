//! From a matrix to its cells.
//!
//! The axes are multiplied, the first varying slowest, and combinations that an `exclude` row
//! matches are dropped. An `include` row is split in two: its keys that name axes select
//! combinations, and its other keys are added to those, later rows overwriting earlier ones. A row
//! that selects none becomes a cell of its own, which later rows do not extend.

use std::collections::HashMap;

use crosscheck_expr::{Object, Value};

use crate::budget::{Budget, Exhausted, MAX_EXPANDED_BYTES, NODE_BYTES};
use crate::diagnostic::{closest, did_you_mean};
use crate::setting::expected;

pub(crate) const MAX_CELLS: usize = 256;
/// How many combinations `exclude` may be asked to bring down to [`MAX_CELLS`].
const MAX_COMBINATIONS: usize = 1 << 16;
/// Enough to try a hundred rows on each of [`MAX_COMBINATIONS`].
pub(crate) const MAX_COMPARED_BYTES: usize = 256 << 20;

/// One job out of those that a matrix makes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    /// The `matrix` context; `None` for a job without a matrix.
    pub values: Option<Object>,
    /// How many of the first values tell the cell apart. The rest were added by `include`.
    named: usize,
}

impl Cell {
    /// What follows the job's name in brackets: the scalars that tell the cell apart.
    pub(crate) fn name_parts(&self) -> Vec<String> {
        fn gather(value: &Value, parts: &mut Vec<String>) {
            match value {
                Value::Array(items) => items.iter().for_each(|item| gather(item, parts)),
                Value::Object(object) => object.iter().for_each(|(_, value)| gather(value, parts)),
                scalar => parts.extend(Some(scalar.to_string()).filter(|part| !part.is_empty())),
            }
        }
        let mut parts = Vec::new();
        let named = self.values.iter().flat_map(Object::iter).take(self.named);
        named.for_each(|(_, value)| gather(value, &mut parts));
        parts
    }
}

pub(crate) struct Matrix<'a> {
    axes: Vec<Axis<'a>>,
    combinations: usize,
    include: Vec<Row<'a>>,
    exclude: Vec<Row<'a>>,
}

struct Axis<'a> {
    name: &'a str,
    values: &'a [Value],
    /// How many combinations pass before the value changes.
    stride: usize,
}

impl<'a> Axis<'a> {
    fn value(&self, combination: usize) -> &'a Value {
        &self.values[combination / self.stride % self.values.len()]
    }
}

#[derive(Default)]
struct Row<'a> {
    /// The entries whose keys name an axis, each with the index of that axis.
    selectors: Vec<(usize, (&'a str, &'a Value))>,
    extras: Vec<(&'a str, &'a Value)>,
}

impl<'a> Matrix<'a> {
    /// Checks the matrix without expanding it.
    pub fn new(matrix: &'a Value) -> Result<Self, String> {
        let matrix = matrix
            .as_object()
            .ok_or_else(|| expected("a mapping", matrix))?;
        let (mut axes, mut include, mut exclude) = (Vec::new(), &[][..], &[][..]);
        for (name, value) in matrix.iter() {
            let values = value
                .as_array()
                .ok_or_else(|| expected(&format!("a list for `{name}`"), value))?;
            match name {
                "include" => include = values,
                "exclude" => exclude = values,
                _ if values.is_empty() => return Err(format!("`{name}` has no values")),
                _ => axes.push(Axis {
                    name,
                    values,
                    stride: 1,
                }),
            }
        }
        if axes.is_empty() && include.is_empty() {
            return Err("there must be at least one axis or `include` row".into());
        }
        let mut combinations = usize::from(!axes.is_empty());
        for axis in axes.iter_mut().rev() {
            axis.stride = combinations;
            combinations = combinations.saturating_mul(axis.values.len());
        }
        if combinations > MAX_CELLS && exclude.is_empty() {
            return Err(too_many_cells());
        }
        if combinations > MAX_COMBINATIONS {
            return Err(format!(
                "there are more than {MAX_COMBINATIONS} combinations before `exclude`"
            ));
        }
        let (include, exclude) = (
            rows("include", include, &axes)?,
            rows("exclude", exclude, &axes)?,
        );
        if let Some((key, _)) = exclude.iter().find_map(|row| row.extras.first()) {
            let hint = did_you_mean(closest(key, axes.iter().map(|axis| axis.name)));
            return Err(format!(
                "`exclude` names `{key}`, which is not an axis{hint}"
            ));
        }
        Ok(Self {
            axes,
            combinations,
            include,
            exclude,
        })
    }

    pub fn cells(&self) -> Result<Vec<Cell>, String> {
        let mut work = Budget::new(MAX_COMPARED_BYTES);
        let (combinations, rows) = self.sources(&mut work)?;
        self.build(&combinations, &rows, &mut work)
            .map_err(too_large)
    }

    /// Counts the cells without building them, unless there cannot be too many.
    pub fn check_size(&self, work: &mut Budget) -> Result<(), String> {
        if self.combinations + self.include.len() > MAX_CELLS {
            self.sources(work)?;
        }
        Ok(())
    }

    /// What becomes a cell: the combinations that are left, and the rows that select none of them.
    fn sources(&self, work: &mut Budget) -> Result<(Vec<usize>, Vec<&Row<'a>>), String> {
        let (mut combinations, mut rows) = (Vec::new(), Vec::new());
        for combination in 0..self.combinations {
            let trials = self.exclude.iter().map(|row| (row, combination));
            if !self.any_selects(trials, work).map_err(too_large)? {
                combinations.push(combination);
            }
            if combinations.len() > MAX_CELLS {
                return Err(too_many_cells());
            }
        }
        for row in &self.include {
            let trials = combinations.iter().map(|combination| (row, *combination));
            if !self.any_selects(trials, work).map_err(too_large)? {
                rows.push(row);
            }
            if combinations.len() + rows.len() > MAX_CELLS {
                return Err(too_many_cells());
            }
        }
        Ok((combinations, rows))
    }

    fn build(
        &self,
        combinations: &[usize],
        rows: &[&Row<'a>],
        work: &mut Budget,
    ) -> Result<Vec<Cell>, Exhausted> {
        let mut memory = Budget::new(MAX_EXPANDED_BYTES);
        let mut cells = Vec::new();
        for &combination in combinations {
            let value = |axis: &Axis<'a>| (axis.name, axis.value(combination));
            let mut values: Vec<_> = self.axes.iter().map(value).collect();
            for row in &self.include {
                if self.selects(row, combination, work)? {
                    values.extend(&row.extras);
                }
            }
            cells.push(cell(values, self.axes.len(), &mut memory)?);
        }
        for row in rows {
            let selectors = row.selectors.iter().map(|(_, entry)| entry);
            let values: Vec<_> = selectors.chain(&row.extras).copied().collect();
            let named = values.len();
            cells.push(cell(values, named, &mut memory)?);
        }
        Ok(cells)
    }

    fn any_selects<'r>(
        &self,
        trials: impl Iterator<Item = (&'r Row<'r>, usize)>,
        work: &mut Budget,
    ) -> Result<bool, Exhausted> {
        for (row, combination) in trials {
            if self.selects(row, combination, work)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn selects(
        &self,
        row: &Row<'_>,
        combination: usize,
        work: &mut Budget,
    ) -> Result<bool, Exhausted> {
        for (axis, (_, wanted)) in &row.selectors {
            if !contains(self.axes[*axis].value(combination), wanted, work)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn rows<'a>(list: &str, rows: &'a [Value], axes: &[Axis<'_>]) -> Result<Vec<Row<'a>>, String> {
    let axes: HashMap<_, _> = axes
        .iter()
        .map(|axis| axis.name.to_lowercase())
        .zip(0..)
        .collect();
    let read = |value: &'a Value| {
        let entries = value
            .as_object()
            .ok_or_else(|| expected(&format!("mappings in `{list}`"), value))?;
        if entries.is_empty() {
            return Err(format!("a row of `{list}` is empty"));
        }
        let mut row = Row::default();
        for entry in entries.iter() {
            match axes.get(&entry.0.to_lowercase()) {
                Some(axis) => row.selectors.push((*axis, entry)),
                None => row.extras.push(entry),
            }
        }
        Ok(row)
    };
    rows.iter().map(read).collect()
}

/// Whether each scalar in `wanted` equals, as by `==`, the one at the same place in `value`.
fn contains(value: &Value, wanted: &Value, work: &mut Budget) -> Result<bool, Exhausted> {
    let length = |value: &Value| value.as_str().map_or(0, str::len);
    work.spend(NODE_BYTES + length(value) + length(wanted))?;
    let mut all = true;
    match wanted {
        Value::Object(wanted) => {
            for (key, wanted) in wanted.iter() {
                work.spend(key.len())?;
                all = all && contains(value.get(key).unwrap_or(&Value::Null), wanted, work)?;
            }
        }
        Value::Array(wanted) => {
            for (index, wanted) in wanted.iter().enumerate() {
                let item = value.as_array().and_then(|items| items.get(index));
                all &= contains(item.unwrap_or(&Value::Null), wanted, work)?;
            }
        }
        scalar => all = value.loosely_equals(scalar),
    }
    Ok(all)
}

fn cell(
    entries: Vec<(&str, &Value)>,
    named: usize,
    memory: &mut Budget,
) -> Result<Cell, Exhausted> {
    let mut values = Object::new();
    for (key, value) in entries {
        memory.spend(key.len())?;
        memory.spend_on(value)?;
        values.insert(key, value.clone());
    }
    Ok(Cell {
        values: Some(values),
        named,
    })
}

fn too_large(_: Exhausted) -> String {
    "it is too large to expand".into()
}

pub(crate) fn too_many_cells() -> String {
    format!("it makes more than {MAX_CELLS} jobs")
}
