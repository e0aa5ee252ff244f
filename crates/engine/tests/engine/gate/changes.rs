//! A pull request cannot pass its own gate by changing the files.

use crosscheck_policy::gate::State::*;
use crosscheck_policy::gate::{Outline, RunState, Sketch, Start, Verdict};

use super::{outline, workflow};
use crate::commit::{Commit, case};
use crate::pull::Pull;

const CONFIG: &str = "gate: {require: test}";
const BASE: &str = "  lint: {RUN}\n  test: {RUN}";

/// The one problem, which an approval of the commit must lift, and only of that commit.
fn breach(judge: impl Fn(&Pull) -> Verdict) -> String {
    let verdict = judge(&Pull::new());
    assert!(
        verdict.state == Failure && verdict.wants_approval,
        "{verdict:#?}"
    );
    let [problem] = verdict.problems.try_into().unwrap();
    let accepted = judge(Pull::new().approve("maria"));
    assert_eq!(accepted.state, Success, "{accepted:#?}");
    assert_eq!(accepted.notes, [format!("Accepted by maria. {problem}")]);
    assert_eq!(judge(Pull::new().approve("maria").push('b')).state, Failure);
    problem
}

/// Once all that runs has passed.
fn with_jobs(pull: &Pull, base: &str, head: &str) -> Verdict {
    let mut it = Commit::new(CONFIG, head);
    it.outline.on_base = Some(vec![workflow(base, Start::Now)]);
    it.terms = pull.terms(CONFIG);
    while let Some(name) = it.run.queue().first().map(ToString::to_string) {
        it.run.pass(&name);
    }
    it.verdict()
}

fn with_no_run(pull: &Pull, workflows: &[Sketch]) -> Verdict {
    let outline = Outline {
        workflows: workflows.to_vec(),
        on_base: Some(vec![workflow(BASE, Start::Now)]),
        ..Outline::default()
    };
    case(&pull.terms(CONFIG), &outline, &[]).verdict()
}

#[test]
fn deleting_or_renaming_a_required_job_fails_it() {
    let gone = r#"The required job "CI / test" was deleted or renamed."#;
    assert_eq!(breach(|it| with_jobs(it, BASE, "  lint: {RUN}")), gone);
    assert_eq!(
        breach(|it| with_jobs(it, BASE, "  test: {name: check, RUN}")),
        gone
    );
    assert_eq!(breach(|it| with_no_run(it, &[])), gone);
}

#[test]
fn skipping_a_required_job_by_any_new_condition_fails_it() {
    let problem = |head| breach(|it| with_jobs(it, BASE, head));
    assert!(problem("  test: {if: false, RUN}").ends_with("is now skipped by a condition."));
    assert!(problem("  a: {if: false, RUN}\n  test: {needs: a, RUN}").ends_with("by a condition."));
    assert!(
        problem("  a: {RUN}\n  test: {needs: a, if: needs.a.outputs.go, RUN}")
            .ends_with("has been changed.")
    );
}

#[test]
fn emptying_a_required_matrix_fails_it() {
    let mut it = Commit::new(
        "gate: {require: 't (*)'}",
        "  t: {strategy: {matrix: {n: [1]}}, RUN}",
    );
    it.outline.on_base = Some(vec![workflow(
        "  t: {strategy: {matrix: {n: [1, 2]}}, RUN}",
        Start::Now,
    )]);
    assert_eq!(
        it.verdict().problems,
        [r#"The required job "CI / t (2)" was deleted or renamed."#]
    );
}

#[test]
fn a_new_filter_a_broken_file_or_a_skip_marker_fails_it() {
    let problem = |jobs: Sketch| breach(|it| with_no_run(it, std::slice::from_ref(&jobs)));
    let filtered = workflow(BASE, Start::Filtered("no path matches".into()));
    assert!(problem(filtered).ends_with("no longer runs: no path matches."));
    let marked = workflow(BASE, Start::Marked("[skip ci]".into()));
    assert!(problem(marked).starts_with("The commit's message has [skip ci]"));
    let broken = Sketch {
        jobs: Vec::new(),
        ..workflow(BASE, Start::Invalid("ci.yml:3:1".into()))
    };
    assert!(problem(broken).ends_with("now invalid: ci.yml:3:1."));
}

#[test]
fn a_run_that_could_not_start_fails_it_though_nothing_is_required() {
    let outline = outline(workflow(BASE, Start::Now));
    let runs = [RunState {
        path: "ci.yml".into(),
        is_finished: true,
        mistake: Some("ci.yml:3:1".into()),
        ..RunState::default()
    }];
    let problem = breach(|it| case(&it.terms(""), &outline, &runs).verdict());
    assert_eq!(problem, "A workflow is invalid: ci.yml:3:1");
}

#[test]
fn what_the_base_branch_skips_too_and_changes_to_other_jobs_are_fine() {
    let state = |base, head: &str| with_jobs(&Pull::new(), base, head).state;
    let conditional = "  a: {RUN}\n  test: {needs: a, if: needs.a.outputs.go, RUN}";
    assert_eq!(
        state(conditional, &format!("  new: {{RUN}}\n{conditional}")),
        Success
    );
    assert_eq!(
        state(BASE, "  test: {runs-on: arm, steps: [run: make]}"),
        Success
    );

    let filtered = outline(workflow(BASE, Start::Filtered("no path matches".into())));
    assert_eq!(
        case(&Pull::new().terms(CONFIG), &filtered, &[])
            .verdict()
            .state,
        Success
    );
}

#[test]
fn an_invalid_config_fails_it_and_the_change_that_mends_it_can_be_approved() {
    let judge = |terms, config| {
        let outline = Outline {
            config,
            ..Outline::default()
        };
        case(&terms, &outline, &[]).verdict()
    };
    let mistake = || "config.yml:2:3: no".to_owned();
    let mut approved = Pull::new();
    approved.approve("maria");
    assert_eq!(
        judge(approved.terms_under(&Err(mistake())), None).problems,
        ["The config cannot be used: config.yml:2:3: no"]
    );
    assert_eq!(
        judge(approved.terms(""), Some(Err(mistake()))).problems,
        ["This change makes the config invalid: config.yml:2:3: no"]
    );
    let problem = breach(|it| judge(it.terms_under(&Err(mistake())), Some(Ok(()))));
    assert!(problem.starts_with("This change replaces a config"));
}
