use crosscheck_engine::Rerun;
use crosscheck_engine::concurrency::{Group, Origin, Turn};
use crosscheck_protocol::Conclusion::*;
use crosscheck_protocol::Status;
use crosscheck_workflow::OnArrival::*;

use crate::calls::BUILD;
use crate::driver::Driver;

const DEPLOY: &str = "
  build: {RUN}
  tidy: {needs: build, if: always(), RUN}
concurrency: Deploy-${{ github.ref }}";
const GROUP: &str = "deploy-refs/heads/main";

/// A run of `DEPLOY` in its second attempt, behind a rival.
fn waiting() -> Driver {
    let mut run = Driver::new(DEPLOY);
    run.rival_enters("first", GROUP, CancelWaiting);
    run.pass("build");
    run.pass("tidy");
    run.rerun(Rerun::All).unwrap();
    assert_eq!(run.run.progress().status, Status::Pending);
    assert!(run.queue().is_empty());
    run
}

#[test]
fn a_run_waits_for_the_holder() {
    let mut run = waiting();
    run.rival_leaves("first");
    assert_eq!(run.queue(), ["build"]);
    assert_eq!(run.run.progress().status, Status::Queued);
}

#[test]
fn a_run_that_loses_its_place_or_is_cancelled_while_waiting_runs_nothing() {
    let (mut replaced, mut cancelled) = (waiting(), waiting());
    replaced.rival_enters("second", GROUP, CancelWaiting);
    cancelled.cancel();
    assert!(replaced.reason("tidy").contains(GROUP));
    for run in [replaced, cancelled] {
        assert_eq!(run.job("tidy").conclusion(), Some(Cancelled));
        assert_eq!(run.conclusion(), Some(Cancelled));
    }
}

#[test]
fn an_evicted_run_keeps_its_turn_while_it_tidies_up() {
    let mut run = Driver::new(DEPLOY);
    run.rival_enters("newer", GROUP, CancelAll);
    run.end_stopped();
    assert!(run.reason("build").contains(GROUP));
    assert_eq!(Vec::from_iter(run.turns.values()), [&Turn::Evicted]);
    run.fail("tidy");
    assert_eq!(run.conclusion(), Some(Cancelled));
}

#[test]
fn cells_of_one_group_take_turns_and_only_one_waits_unless_they_queue() {
    let jobs = |group| {
        format!("  j: {{strategy: {{matrix: {{n: [1, 2, 3]}}}}, concurrency: {group}, RUN}}")
    };
    let mut run = Driver::new(&jobs("gpu"));
    assert_eq!(run.job("j (2)").conclusion(), Some(Cancelled));
    assert_eq!(run.job("j (3)").status, Status::Pending);
    run.pass("j (1)");
    assert_eq!(run.queue(), ["j (3)"]);

    let mut run = Driver::new(&jobs("{group: gpu, queue: max}"));
    for cell in ["j (1)", "j (2)", "j (3)"] {
        assert_eq!(run.queue(), [cell]);
        run.pass(cell);
    }
    assert_eq!(run.conclusion(), Some(Success));
}

#[test]
fn a_call_holds_its_turn_from_its_first_job_to_its_last_and_no_longer() {
    let jobs = "  a: {uses: ./build.yml, concurrency: g}\n  b: {concurrency: g, RUN}\n  c: {needs: a, RUN}";
    let mut run = Driver::calling(jobs, &[BUILD]);
    run.pass("a / make");
    assert_eq!(run.queue(), ["a / check"]);
    run.pass("a / check");
    assert_eq!(run.queue(), ["b", "c"]);
    run.pass("b");
    assert!(run.turns.is_empty());
}

#[test]
fn asking_for_a_callers_group_or_for_none_fails_by_name() {
    let inner = (
        "inner.yml",
        "on: workflow_call\nconcurrency: CI\njobs: {j: {RUN}}",
    );
    let run = Driver::calling("  a: {uses: ./inner.yml}\nconcurrency: ci", &[inner]);
    assert!(run.reason("a").contains("holds the concurrency group `ci`"));

    let run = Driver::new("  a: {if: always(), RUN}\nconcurrency: ${{ github.head_ref }}");
    assert_eq!(
        run.reason("a"),
        "ci.yml:4:14: `concurrency`: the group's name is empty"
    );
    assert_eq!(run.conclusion(), Some(Failure));
}

#[test]
fn an_older_commit_never_displaces_a_newer_one() {
    let origin = |lane: &str, late, sequence| {
        Some(Origin {
            lane: lane.into(),
            late,
            sequence,
        })
    };
    let mut group = Group(Vec::new());
    group.enter("newer", origin("main", false, 2), CancelAll);
    assert_eq!(
        group.enter("slow", origin("main", false, 1), CancelAll),
        [("slow", Turn::Dropped)]
    );
    assert_eq!(
        group.enter("late", origin("main", true, 3), CancelAll),
        [("late", Turn::Dropped)]
    );
    assert_eq!(
        group.enter("patient", origin("main", true, 4), CancelWaiting),
        []
    );
    assert_eq!(
        group.enter("elsewhere", origin("next", true, 0), CancelAll),
        [("newer", Turn::Evicted), ("patient", Turn::Dropped)]
    );
    assert_eq!(group.leave(&"newer"), [("elsewhere", Turn::Holding)]);
}

#[test]
fn a_queue_holds_a_hundred() {
    let mut group = Group(Vec::new());
    let dropped = (0..=101).flat_map(|id| group.enter(id, None, Queue));
    assert_eq!(
        Vec::from_iter(dropped),
        [(0, Turn::Holding), (101, Turn::Dropped)]
    );
}
