//! What the jobs of Crosscheck's own runs add up to.

use crosscheck_engine::Rerun;
use crosscheck_policy::gate::State::*;
use crosscheck_policy::gate::{Case, RunState, Sketch};
use crosscheck_protocol::Conclusion;

use crate::commit::{Commit, case, skipping, table};

const CHAIN: &str = "  a: {RUN}\n  b: {needs: a, RUN}";

#[test]
fn it_is_green_once_every_job_has_passed_or_skipped_itself() {
    let mut it = Commit::new(
        "",
        &format!("{CHAIN}\n  c: {{needs: b, if: failure(), RUN}}"),
    );
    it.run.pass("a");
    assert_eq!(
        (it.verdict().state, &*it.verdict().title),
        (Pending, "1 of 3 jobs done")
    );
    it.run.pass("b");
    assert_eq!(
        (it.verdict().state, &*it.verdict().title),
        (Success, "2 passed, 1 skipped")
    );
    it.run.rerun(Rerun::All).unwrap();
    assert_eq!(it.verdict().state, Pending);
}

#[test]
fn a_job_that_fails_times_out_or_is_cancelled_fails_it() {
    for (conclusion, title) in [
        (Conclusion::Failure, "CI / a failed"),
        (Conclusion::TimedOut, "CI / a timed out"),
        (Conclusion::Cancelled, "CI / a cancelled"),
    ] {
        let mut it = Commit::new("", "  a: {RUN}");
        it.run.finish("a", conclusion, &[]);
        assert_eq!((it.verdict().state, &*it.verdict().title), (Failure, title));
    }
}

#[test]
fn a_job_skipped_because_another_failed_is_no_pass() {
    let mut it = Commit::new("gate: {advisory: a}", CHAIN);
    it.run.fail("a");
    assert_eq!(
        (it.verdict().state, &*it.table()),
        (Failure, "a: failed, b: blocked")
    );
}

#[test]
fn continue_on_error_excuses_no_required_job() {
    let state = |config| {
        let mut it = Commit::new(config, "  a: {continue-on-error: true, RUN}");
        it.run.fail("a");
        it.verdict().state
    };
    assert_eq!([state(""), state("gate: {require: a}")], [Success, Failure]);
}

#[test]
fn an_advisory_job_neither_blocks_nor_delays_unless_it_is_never_bypass() {
    let verdict = |config| {
        let mut it = Commit::new(config, "  a: {RUN}\n  x1: {RUN}\n  x2: {RUN}");
        it.run.pass("a");
        it.run.fail("x1");
        it.verdict()
    };
    assert_eq!(
        verdict("gate: {advisory: x*}").title,
        "1 passed, 1 advisory failed, 1 advisory still running"
    );
    assert_eq!(
        verdict("gate: {advisory: x*}\nnever-bypass: x1").state,
        Failure
    );
}

#[test]
fn it_waits_for_a_job_behind_an_advisory_one_even_if_a_namesake_has_passed() {
    for name in ["b", "a"] {
        let jobs = format!("  a: {{RUN}}\n  x: {{RUN}}\n  b: {{name: {name}, needs: x, RUN}}");
        let mut it = Commit::new("gate: {advisory: x}", &jobs);
        it.run.pass("a");
        assert_eq!(it.verdict().state, Pending, "{name}");
    }
}

#[test]
fn it_is_not_green_before_all_is_known() {
    let mut it = Commit::new("", "  a: {RUN}");
    it.run.pass("a");
    let runs = [it.run_state()];
    let green = || case(&it.terms, &it.outline, &runs);
    assert_eq!(green().verdict().state, Success);
    assert_eq!(
        Case {
            is_settled: false,
            ..green()
        }
        .verdict()
        .state,
        Pending
    );
    assert_eq!(
        Case {
            outline: None,
            ..green()
        }
        .verdict()
        .state,
        Pending
    );

    let mut two = it.outline.clone();
    two.workflows.push(Sketch {
        path: "next.yml".to_owned(),
        ..two.workflows[0].clone()
    });
    assert_eq!(
        Case {
            outline: Some(&two),
            ..green()
        }
        .verdict()
        .state,
        Pending
    );
}

#[test]
fn a_newer_run_replaces_an_older_one_unless_it_skips_the_job() {
    let mut failed = Commit::new("", "  a: {RUN}");
    failed.run.fail("a");
    let after = |newer: &Commit| {
        let runs = [
            failed.run_state(),
            RunState {
                id: 2,
                ..newer.run_state()
            },
        ];
        table(&case(&failed.terms, &failed.outline, &runs).verdict())
    };
    assert_eq!(after(&Commit::new("", "  a: {RUN}")), "a: queued");
    assert_eq!(
        after(&Commit::new("", "  a: {if: false, RUN}")),
        "a: failed"
    );
}

#[test]
fn a_strangers_label_is_explained() {
    let mut it = Commit::new(&skipping("a"), "  a: {RUN}");
    it.then(|pull| pull.label("sam", "skip"));
    assert_eq!(it.table(), "a: queued");
    assert!(
        it.verdict().notes[0]
            .starts_with(r#"Not bypassed under "Skip": the label "skip" does not count: sam"#)
    );
}
