use crosscheck_workflow::{Body, Call, Resolved};
use serde_json::json;

use crate::{errors, parse, scope};

const CALLEE: &str = "
on:
  workflow_call:
    inputs:
      Target: {type: string, required: true}
      fast: {type: boolean}
      jobs: {type: number, default: 4}
      ref: {type: string, default: '${{ github.ref }}'}
    secrets:
      token: {required: true}
      other:
    outputs:
      version: {value: '${{ jobs.build.outputs.version }}'}
jobs:
  build: {runs-on: x, permissions: {issues: write}}";

/// Resolves `root` among files named `0.yml`, `1.yml` and so on.
fn resolve(root: &str, files: &[impl AsRef<str>]) -> Result<Resolved, String> {
    let read = |path: &str| {
        let index: usize = path
            .strip_prefix(".github/workflows/")?
            .strip_suffix(".yml")?
            .parse()
            .ok()?;
        Some(files.get(index)?.as_ref().as_bytes())
    };
    Resolved::new(parse(root), read)
        .map_err(|invalid| invalid.to_string().replace(".github/workflows/", ""))
}

fn caller(keys: &str) -> String {
    format!(
        "on: push\njobs:\n  call:\n    uses: ./.github/workflows/0.yml\n    {}",
        keys.replace('\n', "\n    ")
    )
}

/// A callable workflow with a job for each of the files that it calls.
fn calling(files: impl IntoIterator<Item = usize>) -> String {
    let job = |(index, file)| format!("  call{index}: {{uses: ./.github/workflows/{file}.yml}}\n");
    let calls: String = files.into_iter().enumerate().map(job).collect();
    format!("on: workflow_call\njobs:\n{calls}  own: {{runs-on: x}}")
}

fn first_call(resolved: &Resolved) -> &Call {
    match &resolved.root().jobs[0].body {
        Body::Call(call) => call,
        Body::Steps(_) => panic!("not a call"),
    }
}

#[test]
fn inputs_are_typed_and_have_defaults() {
    let resolved = resolve(
        &caller("secrets: inherit\nwith:\n  target: 64\n  jobs: ${{ matrix.n }}"),
        &[CALLEE],
    )
    .unwrap();
    let call = first_call(&resolved);
    let inputs = |n| {
        let scope = scope(json!({"github": {"ref": "main"}, "matrix": {"n": n}}));
        call.inputs(resolved.callee(call).unwrap(), &scope)
    };
    assert_eq!(
        json!(inputs(json!(2)).unwrap()),
        json!({"Target": "64", "fast": false, "jobs": 2, "ref": "main"})
    );
    assert_eq!(
        inputs(json!("2")).unwrap_err().to_string(),
        ".github/workflows/ci.yml:8:13: `jobs`: expected a number, found a string (`fromJSON` converts one)"
    );
}

#[test]
fn only_declared_outputs_leave_a_called_workflow() {
    let scope = scope(json!({"jobs": {"build": {"outputs": {"version": "1.2", "private": "x"}}}}));
    assert_eq!(
        parse(CALLEE).call_outputs(&scope).unwrap(),
        [("version".into(), "1.2".into())]
    );
}

#[test]
fn one_bad_call_does_not_hide_another() {
    let root = calling([7, 0, 8]);
    let mistakes = resolve(&root, &["on: push\njobs: {a: {runs-on: x}}"]).unwrap_err();
    assert_eq!(mistakes.lines().count(), 3, "{mistakes}");
}

#[test]
fn a_call_must_agree_with_the_callees_declarations() {
    let keys = "with: {fast: 1, slow: 1}\nsecrets: {key: a}\npermissions: {issues: read}";
    assert_eq!(
        resolve(&caller(keys), &[CALLEE]).unwrap_err(),
        "\
ci.yml:4:11: `./0.yml` requires the input `Target`
ci.yml:4:11: `./0.yml` requires the secret `token`
ci.yml:4:11: `./0.yml` asks for `issues: write`, beyond this job's `permissions`
ci.yml:5:18: `fast`: expected `true` or `false`, found `1`
ci.yml:5:27: `slow`: `./0.yml` declares no such input
ci.yml:6:20: `key`: `./0.yml` declares no such secret"
    );
}

#[test]
fn a_callee_must_exist_and_be_valid_and_callable() {
    let error = |files: &[&str]| resolve(&caller(""), files).unwrap_err();
    assert_eq!(
        error(&[]),
        "ci.yml:4:11: the called workflow `./0.yml` does not exist"
    );
    assert_eq!(
        error(&["on: workflow_call"]),
        "0.yml:1:1: the key `jobs` is missing"
    );
    assert_eq!(
        error(&["on: push\njobs: {a: {runs-on: x}}"]),
        "ci.yml:4:11: `./0.yml` cannot be called: its `on` lacks `workflow_call`"
    );
    for path in [
        "./ci.yml",
        "./.github/workflows/../../x.yml",
        "./.github/workflows/x.yml@main",
    ] {
        assert!(
            errors(format!("on: push\njobs: {{a: {{uses: {path}}}}}"))
                .starts_with("2:18: expected")
        );
    }
}

#[test]
fn a_cycle_of_calls_is_spelt_out() {
    assert_eq!(
        resolve(&caller(""), &[calling([1]), calling([0])]).unwrap_err(),
        "1.yml:3:17: workflows call each other in a cycle: 0.yml -> 1.yml -> 0.yml"
    );
}

/// Files that each call the next `times` times.
fn chain(length: usize, times: usize) -> Vec<String> {
    (1..length)
        .map(|next| calling(vec![next; times]))
        .chain([calling([])])
        .collect()
}

#[test]
fn calls_nest_ten_workflows_deep() {
    assert_eq!(
        resolve(&calling([0]), &chain(9, 1))
            .unwrap()
            .paths()
            .count(),
        10
    );
    // The second root meets the end of the chain first by a short way.
    for root in [calling([0]), calling([5, 0])] {
        assert!(
            resolve(&root, &chain(10, 1))
                .unwrap_err()
                .ends_with("more than 10 workflows deep")
        );
    }
}

#[test]
fn a_workflow_and_those_it_calls_share_one_limit_of_size() {
    let (script, aliases) = ("x".repeat(100_000), ", run: *script".repeat(39));
    let four_megabytes = format!(
        "on: workflow_call\njobs:\n  a: {{runs-on: x, steps: [run: &script {script}{aliases}]}}"
    );
    let files = vec![four_megabytes; 3];
    assert!(resolve(&calling([0, 1, 1, 0]), &files).is_ok());
    let error = resolve(&calling([0, 1, 2]), &files).unwrap_err();
    assert!(
        error.ends_with("5:17: the workflow and those it calls expand to more than 10 MiB"),
        "{error}"
    );
}

#[test]
fn the_numbers_of_inputs_files_and_jobs_are_bounded() {
    let inputs: String = (0..1001)
        .map(|n| format!("      i{n}: {{type: string}}\n"))
        .collect();
    let source = CALLEE.replace("inputs:\n", &format!("inputs:\n{inputs}"));
    assert_eq!(errors(source), "4:5: there are more than 1000 `inputs`");

    let leaves = vec![calling([]); 51];
    assert!(resolve(&calling(0..50), &leaves).is_ok());
    assert!(
        resolve(&calling(0..51), &leaves)
            .unwrap_err()
            .contains("more than 50 different workflows")
    );
    assert!(
        resolve(&calling([0]), &chain(9, 100))
            .unwrap_err()
            .ends_with("more than 25000 jobs")
    );
}
