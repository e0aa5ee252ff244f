use crosscheck_expr::{Scope, Value};
use serde_json::json;

use crate::{errors, job, scope, with_job};

fn cells(matrix: &str) -> serde_json::Value {
    let expansion = job(&format!("strategy:\n  matrix: {matrix}"))
        .expand(&Scope::default())
        .unwrap();
    json!(
        expansion
            .cells
            .iter()
            .map(|cell| &cell.values)
            .collect::<Vec<_>>()
    )
}

fn names(keys: &str) -> Vec<String> {
    let job = job(keys);
    let scope = scope(json!({"inputs": {"kind": "unit"}}));
    let name = |cell: &crosscheck_workflow::Cell| {
        let matrix = cell.values.clone().map(Value::from).unwrap_or_default();
        job.display_name(cell, &scope.clone().with("matrix", matrix))
            .unwrap()
    };
    job.expand(&scope).unwrap().cells.iter().map(name).collect()
}

/// How many cells a matrix that comes from an expression has.
fn computed(matrix: serde_json::Value) -> Result<usize, String> {
    let job = job("strategy:\n  matrix: ${{ inputs.matrix }}");
    let expansion = job.expand(&scope(json!({"inputs": {"matrix": matrix}})));
    expansion
        .map(|expansion| expansion.cells.len())
        .map_err(|error| error.message.replace("`strategy`: `matrix`: ", ""))
}

fn upto(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn the_first_axis_varies_slowest() {
    assert_eq!(
        names("strategy: {matrix: {arch: [x64, arm], py: ['3.10', 3.20]}}"),
        [
            "build (x64, 3.10)",
            "build (x64, 3.2)",
            "build (arm, 3.10)",
            "build (arm, 3.2)"
        ]
    );
}

#[test]
fn include_extends_combinations_or_adds_cells() {
    assert_eq!(
        cells("{os: [a, b], include: [cc: gcc, {os: a, cc: clang}, os: c, {os: c, cc: icc}]}"),
        json!([{"os": "a", "cc": "clang"}, {"os": "b", "cc": "gcc"}, {"os": "c"}, {"os": "c", "cc": "icc"}])
    );
    assert_eq!(
        cells("{include: [a: 1, b: 2]}"),
        json!([{"a": 1}, {"b": 2}])
    );
}

#[test]
fn include_brings_back_an_excluded_combination_at_the_end() {
    assert_eq!(
        cells("{os: [a, b], exclude: [os: a], include: [os: a]}"),
        json!([{"os": "b"}, {"os": "a"}])
    );
}

#[test]
fn exclude_compares_loosely_and_matches_parts_of_values() {
    assert_eq!(
        cells("{v: [1, 2, Three], exclude: [V: '1', v: three]}"),
        json!([{"v": 2}])
    );
    assert_eq!(
        cells("{t: [{os: a, n: [1, 2]}, {os: a, n: [2]}], exclude: [t: {n: [1]}]}"),
        json!([{"t": {"os": "a", "n": [2]}}])
    );
    assert_eq!(cells("{v: [1], exclude: [v: 1]}"), json!([null]));
}

#[test]
fn names_show_what_tells_cells_apart() {
    assert_eq!(names(""), ["build"]);
    assert_eq!(
        names(
            "name: Test\nstrategy: {matrix: {t: [{os: a, f: [x, '', null]}], include: [cc: gcc, {cc: icc, t: b}]}}"
        ),
        ["Test (a, x)", "Test (b, icc)"]
    );
    assert_eq!(
        names("name: On ${{ matrix.os }}\nstrategy: {matrix: {os: [a]}}"),
        ["On a"]
    );
    assert_eq!(
        names("name: ${{ matrix.none }}\nstrategy: {matrix: {os: [a]}}"),
        ["build (a)"]
    );
    assert_eq!(
        names("name: ${{ inputs.kind }}\nstrategy: {matrix: {os: [a]}}"),
        ["unit (a)"]
    );
    assert_eq!(
        names(&format!(
            "strategy: {{matrix: {{os: [{}]}}}}",
            "é".repeat(200)
        )),
        [format!("build ({}...", "é".repeat(90))]
    );
}

#[test]
fn the_strategy_context_describes_the_cell() {
    let context = |keys, index| {
        json!(
            job(keys)
                .expand(&Scope::default())
                .unwrap()
                .strategy_context(index)
        )
    };
    assert_eq!(
        context("", 0),
        json!({"fail-fast": true, "job-index": 0, "job-total": 1, "max-parallel": 1})
    );
    assert_eq!(
        context(
            "strategy: {fail-fast: false, max-parallel: 2, matrix: {n: [1, 2, 3]}}",
            1
        ),
        json!({"fail-fast": false, "job-index": 1, "job-total": 3, "max-parallel": 2})
    );
}

#[test]
fn a_computed_matrix_is_checked_when_it_is_known() {
    for (matrix, expected) in [
        (
            json!("{}"),
            "expected a mapping, found a string (`fromJSON` converts one)",
        ),
        (json!({"os": []}), "`os` has no values"),
        (json!({"os": 1}), "expected a list for `os`, found `1`"),
        (
            json!({"include": []}),
            "there must be at least one axis or `include` row",
        ),
        (json!({"include": [{}]}), "a row of `include` is empty"),
        (
            json!({"os": [1], "exclude": [{"so": 1}]}),
            "`exclude` names `so`, which is not an axis; did you mean `os`?",
        ),
    ] {
        assert_eq!(computed(matrix), Err(expected.into()));
    }
}

#[test]
fn there_are_256_cells_at_most() {
    let too_many = Err("it makes more than 256 jobs".into());
    assert_eq!(computed(json!({"a": upto(16), "b": upto(16)})), Ok(256));
    assert_eq!(computed(json!({"a": upto(257)})), too_many);
    assert_eq!(
        computed(json!({"a": upto(256), "include": [{"a": -1}]})),
        too_many
    );
    assert_eq!(
        computed(json!({"a": upto(257), "exclude": [{"a": 0}]})),
        Ok(256)
    );
    assert_eq!(
        computed(json!({"a": upto(258), "exclude": [{"a": 0}]})),
        too_many
    );
}

#[test]
fn a_huge_matrix_is_refused_without_being_built() {
    let axes: String = (0..100)
        .map(|axis| format!("a{axis}: [1, 2, 3], "))
        .collect();
    let refusal = |rest| errors(with_job(&format!("strategy: {{matrix: {{{axes}{rest}}}}}")));
    assert_eq!(refusal(""), "4:24: `matrix`: it makes more than 256 jobs");
    assert_eq!(
        refusal("exclude: [a0: 1]"),
        "4:24: `matrix`: there are more than 65536 combinations before `exclude`"
    );
    let heavy = json!({"a": upto(256), "include": [{"b": "x".repeat(1 << 20)}]});
    assert_eq!(computed(heavy), Err("it is too large to expand".into()));
}

#[test]
fn too_many_cells_make_the_file_invalid_as_soon_as_that_is_certain() {
    let source = |rest| {
        let axis = json!(upto(256));
        with_job(&format!("strategy:\n  matrix:\n    a: {axis}\n    {rest}"))
    };
    for rest in [
        "include: [a: -1]",
        "b: [1, 2]\n    exclude: [{a: 0, b: 1}]",
        "b: [1, 2]\n    c: ${{ fromJSON(inputs.c) }}",
    ] {
        assert!(
            errors(source(rest)).ends_with("more than 256 jobs"),
            "{rest}"
        );
    }
    for rest in [
        "include: [{a: 0, b: 1}]",
        "b: [1, 2]\n    exclude: [b: 1]",
        "b: [1, 2]\n    exclude: ${{ fromJSON(inputs.c) }}",
    ] {
        crate::parse(&source(rest));
    }
}
