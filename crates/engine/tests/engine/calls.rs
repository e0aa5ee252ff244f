use crosscheck_engine::MAX_JOBS;
use crosscheck_protocol::Conclusion::*;

use crate::driver::Driver;

pub const BUILD: (&str, &str) = (
    "build.yml",
    "
on:
  workflow_call:
    inputs: {arch: {type: string, default: x64}}
    secrets: {key: {required: false}}
    outputs: {image: {value: '${{ jobs.make.outputs.tag }}'}}
jobs:
  make: {env: {KEY: '${{ secrets.key }}'}, RUN}
  check: {needs: make, RUN}",
);

#[test]
fn a_caller_passes_inputs_and_sees_only_declared_outputs() {
    let jobs = "
  call: {uses: ./build.yml, with: {arch: arm}, secrets: {key: '${{ secrets.GITHUB_TOKEN }}'}}
  after: {needs: call, RUN}";
    let mut run = Driver::calling(jobs, &[BUILD]);
    assert_eq!(run.context("call / make", "inputs.arch"), "arm".into());
    run.finish("call / make", Success, &[("tag", "v1"), ("digest", "abc")]);
    run.pass("call / check");
    assert_eq!(
        run.context("after", "needs.call.outputs").to_json(),
        "{\n  \"image\": \"v1\"\n}"
    );
    assert_eq!(run.context("after", "inputs.arch"), Default::default());
}

#[test]
fn a_call_under_a_matrix_obeys_max_parallel_and_fail_fast() {
    let jobs = "  call: {uses: ./build.yml, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}";
    let mut run = Driver::calling(jobs, &[BUILD]);
    assert_eq!(run.queue(), ["call (1) / make", "call (2) / make"]);
    assert_eq!(run.context("call (1) / make", "matrix"), Default::default());
    run.fail("call (1) / make");
    run.end_stopped();
    for job in ["call (2) / make", "call (2) / check", "call (3)"] {
        assert_eq!(run.job(job).conclusion(), Some(Cancelled), "{job}");
    }
    assert_eq!(run.conclusion(), Some(Failure));
}

#[test]
fn calls_under_a_matrix_give_the_outputs_of_the_last_that_succeeded() {
    let jobs = "
  call: {uses: ./build.yml, strategy: {fail-fast: false, matrix: {n: [1, 2]}}}
  after: {needs: call, if: always(), RUN}";
    let mut run = Driver::calling(jobs, &[BUILD]);
    run.finish("call (1) / make", Success, &[("tag", "good")]);
    run.pass("call (1) / check");
    run.finish("call (2) / make", Success, &[("tag", "bad")]);
    run.fail("call (2) / check");
    assert_eq!(
        run.context("after", "needs.call.outputs.image"),
        "good".into()
    );
}

#[test]
fn a_skipped_or_remote_call_is_one_job() {
    let jobs = "  skipped: {if: false, uses: ./build.yml}\n  remote: {uses: a/b/.github/workflows/c.yml@v1}";
    let run = Driver::calling(jobs, &[BUILD]);
    assert_eq!(run.run.jobs().len(), 2);
    assert!(
        run.reason("remote")
            .contains("a/b/.github/workflows/c.yml@v1")
    );
}

#[test]
fn nested_matrices_stop_at_the_limit_of_jobs() {
    let matrix = format!("strategy: {{matrix: {{n: {:?}}}}}", Vec::from_iter(0..256));
    let level = |body: &str| format!("on: workflow_call\njobs:\n  j: {{{matrix}, {body}}}");
    let files = [
        ("b.yml", &*level("uses: ./c.yml")),
        ("c.yml", &*level("if: false, RUN")),
    ];
    let run = Driver::calling(&format!("  j: {{{matrix}, uses: ./b.yml}}"), &files);
    assert!(run.run.jobs().len() < MAX_JOBS + 512);
    assert!(run.reason("j (255) / j").contains("more than 10000 jobs"));
}
