//! The gate reports even when nothing runs, and says why.

use crosscheck_policy::gate::State::{self, *};
use crosscheck_policy::gate::{Case, Outline, Sketch, Start};

use super::{outline, workflow};
use crate::commit::{Commit, case};
use crate::pull::Pull;

const JOBS: &str = "  a: {RUN}";

fn assert_says(pull: &Pull, outline: Outline, state: State, reason: &str) {
    let verdict = case(&pull.terms(""), &outline, &[]).verdict();
    assert_eq!(
        (verdict.state, &*verdict.not_run[0].reason),
        (state, reason)
    );
}

#[test]
fn each_workflow_that_did_not_run_has_its_reason() {
    let (pull, fork) = (Pull::new(), Pull::opened(|it| it.is_fork = true));
    let starting = |start| outline(workflow(JOBS, start));
    let due = || starting(Start::Now);
    let (filter, conflict) = ("no path matches", "there is a merge conflict");
    assert_says(
        &pull,
        starting(Start::Filtered(filter.into())),
        Success,
        filter,
    );
    assert_says(
        &pull,
        starting(Start::Marked("[skip ci]".into())),
        Failure,
        "the commit's message has [skip ci]",
    );
    assert_says(
        &pull,
        Outline {
            obstacle: Some(conflict.into()),
            ..due()
        },
        Failure,
        conflict,
    );
    assert_says(
        &pull,
        Outline {
            lacked_modes: true,
            ..due()
        },
        Failure,
        "the config is invalid",
    );
    assert_says(
        &fork,
        Outline {
            is_held: true,
            ..due()
        },
        ActionRequired,
        "awaiting approval",
    );
    let observed = Sketch {
        is_own: false,
        ..workflow(JOBS, Start::Now)
    };
    assert_says(
        &pull,
        outline(observed),
        Success,
        "it is left to GitHub Actions",
    );

    let broken = starting(Start::Invalid("ci.yml:3:1: no".into()));
    let verdict = case(&pull.terms(""), &broken, &[]).verdict();
    assert_eq!(verdict.not_run[0].reason, "invalid at ci.yml:3:1: no");
}

#[test]
fn an_approved_fork_is_pending_until_its_runs_start() {
    let mut fork = Pull::opened(|it| it.is_fork = true);
    let held = Outline {
        is_held: true,
        ..outline(workflow(JOBS, Start::Now))
    };
    assert_eq!(
        case(&fork.approve("maria").terms(""), &held, &[])
            .verdict()
            .state,
        Pending
    );
}

#[test]
fn a_required_job_of_a_push_workflow_is_awaited() {
    let (terms, outline) = (
        Pull::new().terms("gate: {require: a}"),
        outline(workflow(JOBS, Start::OnPush)),
    );
    let early = Case {
        was_pushed: false,
        ..case(&terms, &outline, &[])
    };
    assert_eq!(early.verdict().state, Pending);
}

#[test]
fn with_nothing_to_run_it_follows_when_empty_and_says_so() {
    for (config, state, title) in [
        (
            "",
            Success,
            "Nothing to run, which passes (when-empty: pass)",
        ),
        (
            "gate: {when-empty: fail}",
            Failure,
            "Nothing to run, which fails (when-empty: fail)",
        ),
    ] {
        let no_file = case(&Pull::new().terms(config), &Outline::default(), &[]).verdict();
        let no_job = Commit::new(config, "  a: {if: false, RUN}").verdict();
        assert_eq!(
            no_job.not_run[0].reason,
            "every job was skipped by its condition"
        );
        for verdict in [no_file, no_job] {
            assert_eq!((verdict.state, &*verdict.title), (state, title));
        }
    }
}
