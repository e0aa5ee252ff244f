//! `require` for checks that Crosscheck does not run.

use crosscheck_policy::Terms;
use crosscheck_policy::gate::State::{self, Pending};
use crosscheck_policy::gate::{Case, Outline, OutsideCheck, Sketch, Start, Verdict};
use crosscheck_protocol::Conclusion::{self, *};
use crosscheck_protocol::Status;

use super::{outline, workflow};
use crate::commit::{Commit, by_operator, case, labelled, skipping, table};
use crate::pull::Pull;

const ACTIONS: &str = "github-actions";

fn check(app: &str, name: &str, conclusion: Option<Conclusion>) -> OutsideCheck {
    OutsideCheck {
        app: app.to_owned(),
        name: name.to_owned(),
        suite: Some(1),
        status: conclusion.map_or(Status::InProgress, |_| Status::Completed),
        conclusion,
        started_at: None,
        completed_at: None,
    }
}

fn verdict(terms: &Terms, outline: &Outline, outside: &[OutsideCheck]) -> Verdict {
    Case {
        outside,
        ..case(terms, outline, &[])
    }
    .verdict()
}

#[test]
fn a_required_check_must_appear_and_pass_and_others_do_not_count() {
    let terms = Pull::new().terms("gate: {require: 'codecov/*'}");
    let state = |name, conclusion| {
        verdict(
            &terms,
            &Outline::default(),
            &[check("codecov", name, conclusion)],
        )
        .state
    };
    assert_eq!(state("other", Some(Failure)), Pending);
    assert_eq!(state("codecov/patch", None), Pending);
    assert_eq!(state("codecov/patch", Some(Failure)), State::Failure);
    assert_eq!(state("codecov/patch", Some(Success)), State::Success);
}

#[test]
fn the_files_say_what_github_actions_has_yet_to_report() {
    let jobs = "  a: {RUN}\n  b: {needs: a, strategy: {matrix: {n: [1, 2]}}, RUN}";
    let outline = outline(Sketch {
        is_own: false,
        ..workflow(jobs, Start::Now)
    });
    let terms = Pull::new().terms("gate: {require: 'CI / *'}");
    let rows = |checks: &[(&str, Conclusion)]| {
        let checks = checks
            .iter()
            .map(|(name, it)| check(ACTIONS, name, Some(*it)));
        table(&verdict(&terms, &outline, &Vec::from_iter(checks)))
    };
    assert_eq!(
        rows(&[("a", Success), ("b (1)", Success)]),
        "a: passed, b (1): passed, b (2): expected"
    );
    assert_eq!(
        rows(&[("a", Failure), ("b", Skipped)]),
        "a: failed, b: blocked"
    );
}

#[test]
fn githubs_copy_of_an_own_workflow_has_no_say() {
    let mut it = Commit::new("gate: {require: a}", "  a: {RUN}");
    it.outside.push(check(ACTIONS, "a", Some(Failure)));
    it.run.pass("a");
    assert_eq!(it.table(), "a: passed");
}

#[test]
fn a_grant_sets_such_a_check_aside_unless_it_is_never_bypass() {
    let config = skipping("'*'") + "never-bypass: dco\ngate: {require: [dco, scan, late]}";
    let checks = ["dco", "scan"].map(|name| check("app", name, Some(Failure)));
    assert_eq!(
        table(&verdict(
            &labelled().terms(&config),
            &Outline::default(),
            &checks
        )),
        "dco: failed, late: bypassed, scan: bypassed"
    );
}

#[test]
fn an_operators_bypass_waives_no_failure_and_outlasts_its_end() {
    let (outline, outside) = (Outline::default(), &[check("app", "scan", Some(Failure))]);
    let mut terms = Pull::new().terms("gate: {require: [scan, late]}");
    terms.grants.push(by_operator("*"));
    let earlier = &verdict(&terms, &outline, outside).jobs;
    terms.grants.clear();
    let later = Case {
        outside,
        earlier,
        ..case(&terms, &outline, &[])
    };
    assert_eq!(table(&later.verdict()), "late: bypassed, scan: failed");
}

#[test]
fn a_job_name_in_two_workflows_needs_a_pass_from_each() {
    let theirs = |name: &str| Sketch {
        is_own: false,
        name: name.to_owned(),
        ..workflow("  build: {RUN}", Start::Now)
    };
    let terms = Pull::new().terms("gate: {require: ['Linux / *', 'Windows / *']}");
    let state = |workflows: &[&str], conclusions: &[Conclusion]| {
        let outline = Outline {
            workflows: workflows.iter().map(|it| theirs(it)).collect(),
            ..Outline::default()
        };
        let in_suite = |(suite, it): (i64, &Conclusion)| OutsideCheck {
            suite: Some(suite),
            ..check(ACTIONS, "build", Some(*it))
        };
        verdict(
            &terms,
            &outline,
            &Vec::from_iter((1..).zip(conclusions).map(in_suite)),
        )
        .state
    };
    assert_eq!(state(&["Linux", "Windows"], &[Success]), Pending);
    assert_eq!(
        state(&["Linux", "Windows"], &[Failure, Success]),
        State::Failure
    );
    assert_eq!(
        state(&["Linux", "Windows"], &[Success, Success]),
        State::Success
    );
    // In one workflow it is a newer run, which leaves only the other pattern open.
    assert_eq!(state(&["Linux"], &[Failure, Success]), Pending);
}

#[test]
fn a_job_that_waits_for_a_waived_one_is_waived_too() {
    let jobs = "  a: {RUN}\n  b: {needs: a, RUN}\n  c: {needs: b, RUN}\n  d: {RUN}";
    let outline = outline(Sketch {
        is_own: false,
        ..workflow(jobs, Start::Now)
    });
    let terms = labelled().terms(&(skipping("a") + "gate: {require: 'CI / *'}"));
    let checks = [
        check(ACTIONS, "a", Some(Failure)),
        check(ACTIONS, "b", Some(Skipped)),
    ];
    assert_eq!(
        table(&verdict(&terms, &outline, &checks)),
        "a: bypassed, b: bypassed, c: bypassed, d: expected"
    );
}

#[test]
fn a_required_matrix_can_be_named_as_a_whole() {
    let terms = Pull::new().terms("gate: {require: scan}");
    let checks = [
        check("app", "scan (a)", Some(Success)),
        check("app", "scan (b)", None),
        check("app", "scanner", None),
    ];
    assert_eq!(
        table(&verdict(&terms, &Outline::default(), &checks)),
        "scan (a): passed, scan (b): running"
    );
}
