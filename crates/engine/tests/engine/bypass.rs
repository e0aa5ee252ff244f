//! Grants in a run: early, late, withdrawn and refused.

use crosscheck_engine::Rerun;
use crosscheck_policy::gate::State;
use crosscheck_protocol::Conclusion::*;

use crate::calls::BUILD;
use crate::commit::{Commit, by_operator, labelled, plan, skipping};

const CHAIN: &str = "  gpu: {RUN}\n  bench: {needs: gpu, RUN}";
const MATRIX: &str = "  t: {strategy: {matrix: {n: [1, 2]}}, RUN}\n  after: {needs: t, RUN}";

fn granted(config: &str, jobs: &str) -> Commit {
    Commit::of(&labelled(), config, plan(jobs, &[BUILD]))
}

impl Commit {
    fn grant(&mut self) {
        self.then(|pull| pull.label("maria", "skip"));
    }

    fn withdraw(&mut self) {
        self.then(|pull| pull.unlabel("skip"));
    }
}

#[test]
fn a_granted_job_is_never_queued_and_those_that_need_it_are_bypassed_too() {
    let it = granted(&skipping("gpu"), CHAIN);
    assert_eq!(it.table(), "bench: bypassed, gpu: bypassed");
    assert_eq!(
        it.run.reason("gpu"),
        r#"Bypassed by maria under "Skip": the label "skip"."#
    );
    assert_eq!(it.run.spared, ["gpu", "bench"]);
    assert_eq!(it.run.conclusion(), Some(Bypassed));
    assert_eq!(it.verdict().title, "2 bypassed");
}

#[test]
fn a_bypassed_job_is_skipped_to_a_job_that_runs_regardless() {
    let it = granted(
        &skipping("gpu"),
        "  gpu: {RUN}\n  report: {needs: gpu, if: always(), RUN}",
    );
    assert_eq!(
        it.run.context("report", "needs.gpu.result"),
        "skipped".into()
    );
}

#[test]
fn a_bypassed_cell_leaves_the_result_to_the_others() {
    let mut it = granted(&skipping("'t (1)'"), MATRIX);
    assert_eq!(it.run.queue(), ["t (2)"]);
    it.run.pass("t (2)");
    assert_eq!(it.run.context("after", "needs.t.result"), "success".into());
}

#[test]
fn a_pattern_reaches_into_a_call() {
    let it = granted(
        &skipping("'call / *'"),
        "  call: {uses: ./build.yml}\n  last: {needs: call, RUN}",
    );
    assert_eq!(
        it.table(),
        "call / check: bypassed, call / make: bypassed, last: bypassed"
    );
}

#[test]
fn a_late_grant_stops_the_job() {
    let mut it = Commit::new(&skipping("gpu"), CHAIN);
    it.run.begin("gpu");
    it.grant();
    assert_eq!(it.run.stopped, ["gpu"]);
    it.run.end_stopped();
    assert_eq!(it.table(), "bench: bypassed, gpu: bypassed");
    assert_eq!(it.run.job("gpu").attempt, 1);
}

#[test]
fn a_job_that_ends_before_it_is_stopped_keeps_its_pass_and_has_its_failure_waived() {
    let ending = |conclusion| {
        let mut it = Commit::new(&skipping("gpu"), CHAIN);
        it.grant();
        it.run.finish("gpu", conclusion, &[]);
        it.table()
    };
    assert_eq!(ending(Success), "bench: queued, gpu: passed");
    assert_eq!(ending(Failure), "bench: bypassed, gpu: bypassed");
}

#[test]
fn a_waived_failure_stays_in_the_history() {
    let mut it = Commit::new(&skipping("gpu"), CHAIN);
    it.run.fail("gpu");
    it.grant();
    assert_eq!(it.table(), "bench: bypassed, gpu: bypassed");
    assert_eq!(it.verdict().state, State::Success);
    let before = it.run.history.iter().find(|job| job.name == "gpu");
    assert_eq!(before.unwrap().conclusion(), Some(Failure));
}

#[test]
fn waiving_a_cell_brings_back_those_that_it_failed_fast() {
    for have_stopped in [false, true] {
        let mut it = Commit::new(&skipping("'t (1)'"), MATRIX);
        it.run.fail("t (1)");
        if have_stopped {
            it.run.end_stopped();
        }
        it.grant();
        it.run.end_stopped();
        it.run.pass("t (2)");
        assert_eq!(it.run.queue(), ["after"]);
    }
}

#[test]
fn a_granted_job_that_ends_without_a_machine_is_bypassed_at_once() {
    let jobs = "  a: {RUN}\n  gpu: {needs: a, strategy: {matrix: '${{ fromJSON(needs.a.outputs.m) }}'}, RUN}";
    let mut broken = granted(&skipping("gpu"), jobs);
    broken.run.pass("a");
    assert_eq!(broken.table(), "a: passed, gpu: bypassed");

    let mut cancelled = granted(&skipping("bench"), CHAIN);
    cancelled.run.cancel();
    cancelled.run.end_stopped();
    assert_eq!(cancelled.table(), "bench: bypassed, gpu: cancelled");
}

#[test]
fn after_a_withdrawal_the_job_runs() {
    let mut it = granted(&skipping("gpu"), CHAIN);
    it.withdraw();
    assert_eq!(it.table(), "bench: expected, gpu: queued");
    assert_eq!(it.run.withdrawn, ["bench", "gpu"]);
    it.run.pass("gpu");
    it.run.pass("bench");
    assert_eq!(it.run.conclusion(), Some(Success));
}

#[test]
fn a_withdrawal_while_the_job_is_stopping_runs_it_again() {
    let mut it = Commit::new(&skipping("gpu"), CHAIN);
    it.grant();
    it.withdraw();
    it.run.end_stopped();
    assert_eq!(it.table(), "bench: expected, gpu: queued");
}

#[test]
fn a_job_that_another_grant_still_covers_names_that_one() {
    let jobs = format!("{CHAIN}\n  report: {{needs: gpu, if: always(), RUN}}");
    let mut it = granted(&skipping("gpu"), &jobs);
    it.run.pass("report");
    it.then(|pull| pull.comment("adam", "/bypass gpu it is down"));
    it.withdraw();
    assert_eq!(it.table(), "bench: bypassed, gpu: bypassed, report: passed");
    for job in ["gpu", "bench"] {
        assert_eq!(it.run.job(job).bypass.as_ref().unwrap().by, ["adam"]);
    }
}

#[test]
fn a_rerun_keeps_the_bypass() {
    let mut it = granted(&skipping("gpu"), CHAIN);
    it.run.rerun(Rerun::All).unwrap();
    assert_eq!(it.table(), "bench: bypassed, gpu: bypassed");
}

#[test]
fn a_never_bypass_job_runs_and_the_gate_says_why() {
    let it = granted(&(skipping("'*'") + "never-bypass: 't (2)'"), MATRIX);
    assert_eq!(it.run.queue(), ["t (2)"]);
    assert_eq!(
        it.verdict().notes,
        [r#""CI / t (2)" is not bypassed: it is under never-bypass."#]
    );
}

#[test]
fn a_bypass_that_would_skip_a_never_bypass_job_is_refused_naming_it() {
    let jobs = format!("{CHAIN}\n  call: {{needs: bench, uses: ./build.yml}}\n  docs: {{RUN}}");
    let mut it = granted(
        &(skipping("[gpu, docs]") + "never-bypass: call / check"),
        &jobs,
    );
    assert_eq!(it.run.queue(), ["gpu"]);
    assert_eq!(
        it.verdict().notes,
        [
            r#"The bypass of "gpu" is refused: it would skip "call / check", which is under never-bypass."#
        ]
    );
    it.run.fail("gpu");
    assert_eq!(it.verdict().state, State::Failure);
}

#[test]
fn a_bypass_stands_if_the_never_bypass_job_runs_all_the_same() {
    let config = |jobs| skipping(jobs) + "never-bypass: after";
    let regardless = "  gpu: {RUN}\n  after: {needs: gpu, if: always(), RUN}";
    assert_eq!(granted(&config("gpu"), regardless).run.queue(), ["after"]);
    assert_eq!(granted(&config("'t (1)'"), MATRIX).run.queue(), ["t (2)"]);
    assert_eq!(
        granted(&config("'t (*)'"), MATRIX).run.queue(),
        ["t (1)", "t (2)"]
    );
}

#[test]
fn an_operator_spares_only_what_waits_and_the_end_withdraws_nothing() {
    let mut it = Commit::new(
        "never-bypass: lint",
        "  a: {RUN}\n  b: {RUN}\n  c: {RUN}\n  lint: {RUN}",
    );
    it.run.fail("a");
    it.run.begin("b");
    it.operators.push(by_operator("*"));
    it.refresh();
    it.run.end_stopped();
    it.operators.clear();
    it.refresh();
    assert_eq!(
        it.table(),
        "a: failed, b: running, c: bypassed, lint: queued"
    );
}

#[test]
fn a_job_that_comes_under_never_bypass_runs_whoever_bypassed_it() {
    let mut it = Commit::new("", CHAIN);
    it.operators.push(by_operator("gpu"));
    it.refresh();
    it.run.end_stopped();
    it.config = "never-bypass: gpu".to_owned();
    it.refresh();
    assert_eq!(it.run.queue(), ["gpu"]);
}
