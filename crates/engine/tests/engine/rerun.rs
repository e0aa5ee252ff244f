use crosscheck_engine::{Refusal, Rerun};
use crosscheck_protocol::Conclusion::*;
use crosscheck_protocol::Status;

use crate::calls::BUILD;
use crate::driver::Driver;

#[test]
fn a_called_job_is_followed_by_what_needs_it_inside_and_outside_the_call() {
    let jobs =
        "  first: {RUN}\n  call: {needs: first, uses: ./build.yml}\n  last: {needs: call, RUN}";
    let mut run = Driver::calling(jobs, &[BUILD]);
    assert_eq!(run.rerun(Rerun::All), Err(Refusal::Unfinished));
    for job in ["first", "call / make", "call / check", "last"] {
        run.pass(job);
    }
    assert_eq!(run.rerun(Rerun::Failed), Err(Refusal::NothingFailed));

    run.rerun_job("call / make");
    assert_eq!(run.context("call / make", "github.run_attempt"), "2".into());
    assert_eq!(
        (run.job("first").attempt, run.job("last").status),
        (1, Status::Pending)
    );
    for job in ["call / make", "call / check", "last"] {
        run.pass(job);
    }
}

#[test]
fn one_cell_runs_again_beside_an_older_failure() {
    let mut run = Driver::new("  t: {strategy: {matrix: {n: [1, 2]}}, RUN}");
    run.fail("t (1)");
    run.end_stopped();
    run.rerun_job("t (2)");
    assert!(run.stopped.is_empty());
    run.pass("t (2)");
    assert_eq!(run.conclusion(), Some(Failure));
}

#[test]
fn what_was_skipped_whole_is_expanded_once_its_need_passes() {
    let jobs = "
  a: {RUN}
  t: {needs: a, strategy: {matrix: {n: [1]}}, RUN}
  call: {needs: a, uses: ./build.yml}";
    let mut run = Driver::calling(jobs, &[BUILD]);
    run.fail("a");
    run.rerun(Rerun::Failed).unwrap();
    run.pass("a");
    assert_eq!(run.queue(), ["call / make", "t (1)"]);
    assert!(run.job("t").retired && run.job("call").retired);
}

#[test]
fn a_matrix_from_outputs_follows_the_new_outputs() {
    let mut run = Driver::new(
        "  a: {RUN}\n  t: {needs: a, strategy: {matrix: {n: '${{ fromJSON(needs.a.outputs.n) }}'}}, RUN}",
    );
    run.finish("a", Success, &[("n", "[1, 2]")]);
    run.pass("t (2)");
    run.fail("t (1)");
    run.rerun(Rerun::All).unwrap();
    run.finish("a", Success, &[("n", "[2, 3]")]);
    run.pass("t (2)");
    run.pass("t (3)");
    assert!(run.job("t (1)").retired);
    assert_eq!(run.conclusion(), Some(Success));
}

#[test]
fn cancelling_a_rerun_never_turns_a_failed_cell_into_a_skipped_one() {
    let mut run = Driver::new("  a: {RUN}\n  t: {needs: a, strategy: {matrix: {n: [1]}}, RUN}");
    run.pass("a");
    run.fail("t (1)");
    run.rerun(Rerun::All).unwrap();
    run.cancel();
    run.end_stopped();
    assert_eq!(run.job("t (1)").conclusion(), Some(Cancelled));
}

#[test]
fn a_failed_job_runs_again_while_the_rest_goes_on_and_those_that_need_it_follow() {
    let jobs = "
  a: {RUN}
  slow: {RUN}
  after: {needs: a, RUN}
  report: {needs: a, if: always(), RUN}";
    let mut run = Driver::new(jobs);
    assert_eq!(run.rerun(Rerun::Failed), Err(Refusal::Unfinished));
    run.fail("a");
    run.rerun_job("a");
    assert_eq!(run.stopped, ["report"]);
    run.end_stopped();
    assert_eq!(run.queue(), ["a", "slow"]);
    for job in ["a", "after", "report", "slow"] {
        run.pass(job);
    }
    assert_eq!(
        (run.conclusion(), run.job("slow").attempt),
        (Some(Success), 1)
    );
}

#[test]
fn failed_jobs_include_the_cells_that_are_still_being_cancelled() {
    let mut run = Driver::new("  t: {strategy: {matrix: {n: [1, 2]}}, RUN}");
    run.fail("t (1)");
    run.rerun(Rerun::Failed).unwrap();
    run.end_stopped();
    assert_eq!(run.queue(), ["t (1)", "t (2)"]);
}

#[test]
fn a_run_that_is_being_cancelled_must_end_first() {
    let mut run = Driver::new("  a: {RUN}\n  b: {RUN}");
    run.fail("a");
    run.cancel();
    assert_eq!(run.rerun(Rerun::Failed), Err(Refusal::Unfinished));
}

#[test]
fn a_cell_that_is_slow_to_stop_lets_no_other_past_a_failed_need() {
    let jobs = "
  a: {RUN}
  t: {needs: a, if: \"!cancelled() && needs.a.outputs.go\", strategy: {matrix: {n: [1, 2]}}, RUN}";
    let mut run = Driver::new(jobs);
    run.finish("a", Failure, &[("go", "yes")]);
    run.pass("t (1)");
    run.rerun_job("a");
    run.fail("a");
    assert_eq!(run.queue(), ["t (2)"]);
    run.end_stopped();
    assert_eq!(run.job("t (1)").conclusion(), Some(Skipped));
    assert_eq!(run.conclusion(), Some(Failure));
}

#[test]
fn a_run_waits_for_a_cell_that_it_no_longer_has_to_leave_its_machine() {
    let matrix = "strategy: {matrix: {n: ['${{ needs.a.outputs.n }}']}}";
    let mut run = Driver::new(&format!(
        "  a: {{RUN}}\n  t: {{needs: a, if: always(), {matrix}, RUN}}"
    ));
    run.finish("a", Failure, &[("n", "old")]);
    run.rerun_job("a");
    run.finish("a", Success, &[("n", "new")]);
    run.pass("t (new)");
    assert_eq!(run.conclusion(), None);
    run.end_stopped();
    assert_eq!(run.conclusion(), Some(Success));
}
