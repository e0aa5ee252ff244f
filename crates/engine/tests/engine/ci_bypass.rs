//! The server in the place of `PFCCLab/ci-bypass`, called through two workflows as Paddle does.

use std::rc::Rc;

use crosscheck_engine::{Plan, Rerun, Venue, Waivers};
use crosscheck_policy::gate::State;
use crosscheck_protocol::Conclusion::*;

use crate::commit::{Commit, plan, sketch, waivers};
use crate::driver::Driver;
use crate::pull::Pull;

const JOBS: &str = "  win: {name: Windows-GPU, uses: ./gpu.yml}";
const GPU: &str = "
on: workflow_call
jobs:
  check:
    name: Check bypass
    uses: ./check.yml
    with: {workflow-name: win-gpu}
    secrets: {github-token: '${{ secrets.GITHUB_TOKEN }}'}
  build: {needs: check, if: needs.check.outputs.can-skip != 'true', RUN}
  test: {needs: build, RUN}";
const CHECK: &str = r#"
on:
  workflow_call:
    inputs: {workflow-name: {type: string, required: true}}
    secrets: {github-token: {required: true}}
    outputs: {can-skip: {value: '${{ jobs.check.outputs.can-skip }}'}}
jobs:
  check:
    name: Check bypass
    runs-on: ubuntu-latest
    env: {TEAM: '["maria"]'}
    outputs: {can-skip: '${{ steps.rule.outputs.can-skip }}'}
    steps:
      - id: rule
        uses: PFCCLab/ci-bypass@v2
        with:
          github-token: ${{ secrets.github-token }}
          non-pull-request-event-strategy: never-skipped
          type: composite
          composite-rule: |
            {"any": [
              {"type": "labeled", "label": ["skip-ci: ${{ inputs.workflow-name }}", "skip-ci: all"],
               "username": ${{ env.TEAM }}},
              {"type": "commented", "comment-pattern": [".*/skip-ci ${{ inputs.workflow-name }}.*"],
               "username": ${{ env.TEAM }}, "user-team": "gpu"}
            ]}"#;
const INNER: &str = "{on: workflow_call, jobs: {a: {RUN}, b: {needs: a, if: always(), RUN}}}";

const JUDGE: &str = "Windows-GPU / Check bypass / Check bypass";
const BUILD: &str = "Windows-GPU / build";
const TEST: &str = "Windows-GPU / test";
const LABEL: &str = "skip-ci: win-gpu";

/// With one replacement in each file.
fn edited(from: &str, to: &str) -> Plan {
    let [gpu, check] = [GPU, CHECK].map(|it| it.replacen(from, to, 1));
    plan(
        JOBS,
        &[
            ("gpu.yml", &gpu),
            ("check.yml", &check),
            ("inner.yml", INNER),
        ],
    )
}

fn nested() -> Plan {
    edited("", "")
}

/// The pull request makes the replacement.
fn proposing(from: &str, to: &str) -> Plan {
    Plan {
        on_base: nested().on_base,
        ..edited(from, to)
    }
}

fn labelled(by: &str) -> Pull {
    Pull::new().label(by, LABEL).clone()
}

fn assert_is_spared(it: &Commit) {
    let verdict = it.verdict();
    assert_eq!(
        (verdict.state, &*verdict.title),
        (State::Success, "1 passed, 2 bypassed")
    );
}

#[test]
fn without_a_grant_only_the_real_job_takes_an_agent() {
    let it = Commit::of(&labelled("sam"), "", nested());
    assert_eq!(it.run.queue(), [BUILD]);
    assert_eq!(
        it.run.context(BUILD, "needs.check.outputs.can-skip"),
        "false".into()
    );
}

#[test]
fn with_a_grant_nothing_does_and_the_audit_hears_of_it() {
    let it = Commit::of(labelled("maria").push('b'), "", nested());
    assert_is_spared(&it);
    assert_eq!(it.run.job(BUILD).conclusion(), Some(Skipped));
    assert_eq!(it.run.spared, [BUILD, TEST]);
    assert_eq!(
        it.run.reason(BUILD),
        r#"Bypassed by maria under "PFCCLab/ci-bypass": the label "skip-ci: win-gpu"."#
    );
}

#[test]
fn the_job_waits_until_github_has_said_who_someone_is() {
    let mut pull = Pull::new();
    let terms = pull.comment("gina", "/skip-ci win-gpu").terms("");
    let run = Driver::start(Rc::new(nested()), waivers(&terms, pull.ledger()));
    assert!(run.queue().is_empty() && run.questions.len() == 1);
    assert_is_spared(&Commit::of(&pull, "", nested()));
}

#[test]
fn a_later_grant_stops_the_job_or_waives_its_failure() {
    let mut running = Commit::of(&Pull::new(), "", nested());
    running.run.begin(BUILD);
    running.then(|pull| pull.comment("gina", "Please /skip-ci win-gpu"));
    running.run.end_stopped();
    assert_is_spared(&running);

    let mut failed = Commit::of(&Pull::new(), "", nested());
    failed.run.fail(BUILD);
    failed.then(|pull| pull.label("maria", "skip-ci: all"));
    assert_is_spared(&failed);
}

#[test]
fn a_later_grant_reaches_a_job_behind_one_that_has_passed() {
    for has_failed in [false, true] {
        let mut it = Commit::of(&Pull::new(), "", nested());
        it.run.pass(BUILD);
        if has_failed {
            it.run.fail(TEST);
        }
        it.then(|pull| pull.label("maria", LABEL));
        it.run.end_stopped();
        assert_eq!(it.verdict().title, "2 passed, 1 bypassed");
        it.then(|pull| pull.unlabel(LABEL));
        assert_eq!(it.run.queue(), [TEST]);
    }
}

#[test]
fn after_a_later_grant_nothing_more_of_a_call_starts() {
    let plan = edited("!= 'true', RUN", "!= 'true', uses: ./inner.yml");
    let mut it = Commit::of(&Pull::new(), "", plan);
    it.then(|pull| pull.label("maria", LABEL));
    it.run.end_stopped();
    assert_eq!(it.verdict().title, "1 passed, 3 bypassed");
}

#[test]
fn after_a_withdrawal_the_job_runs() {
    let mut it = Commit::of(&labelled("maria"), "", nested());
    it.then(|pull| pull.unlabel(LABEL));
    assert_eq!(it.run.queue(), [BUILD]);
    assert_eq!(it.run.withdrawn, [BUILD, TEST]);
}

#[test]
fn the_rule_and_its_inputs_are_the_base_branchs() {
    let runs = |pull: &Pull, plan| Commit::of(pull, "", plan).run.queue() == [BUILD];
    assert!(runs(&labelled("alice"), proposing("maria", "alice")));
    assert!(!runs(&labelled("maria"), proposing("maria", "alice")));
    assert!(runs(
        Pull::new().label("maria", "skip-ci: docs"),
        proposing("name: win-gpu", "name: docs")
    ));

    let new = Plan {
        on_base: None,
        ..nested()
    };
    let it = Commit::of(&labelled("maria"), "", new);
    assert!(
        it.run
            .reason(JUDGE)
            .ends_with("which does not have this job.")
    );
    assert_eq!(it.run.queue(), [BUILD]);
}

#[test]
fn a_pull_request_that_forges_the_output_fails_the_gate() {
    let forged = proposing("${{ jobs.check.outputs.can-skip }}", "true");
    let mut it = Commit::of(&Pull::new(), "gate: {require: '* / build'}", forged);
    it.outline.on_base = Some(vec![sketch(&nested())]);
    assert!(it.verdict().problems[0].ends_with("what decides that has been changed."));
}

#[test]
fn it_cannot_skip_a_never_bypass_job() {
    let it = Commit::of(&labelled("maria"), "never-bypass: '* / test'", nested());
    assert_eq!(it.run.queue(), [BUILD]);
    assert!(
        it.run
            .reason(JUDGE)
            .contains(r#"it would skip "Windows-GPU / test""#)
    );
}

#[test]
fn a_rule_that_cannot_be_read_fails_the_gate_unless_its_jobs_are_bypassed() {
    let mut it = Commit::of(&Pull::new(), "", edited("\"any\"", "any"));
    assert!(
        it.run
            .reason(JUDGE)
            .contains("`composite-rule` is not JSON")
    );
    assert_eq!(it.verdict().state, State::Failure);
    it.then(|pull| pull.comment("maria", "/bypass Windows-GPU broken"));
    it.run.rerun(Rerun::All).unwrap();
    assert_eq!(it.verdict().title, "3 bypassed");
}

#[test]
fn a_push_runs_everything_with_no_agent_for_the_check() {
    let mut plan = nested();
    plan.github.insert("event_name", "push");
    assert_eq!(
        Driver::start(Rc::new(plan), Waivers::default()).queue(),
        [BUILD]
    );
}

#[test]
fn beside_other_steps_or_on_a_laptop_it_is_an_action_like_any_other() {
    let mixed = edited("    steps:\n", "    steps:\n      - run: make\n");
    assert_eq!(
        Commit::of(&labelled("maria"), "", mixed).run.queue(),
        [JUDGE]
    );
    let local = Plan {
        venue: Venue::Local { system: "Linux" },
        ..nested()
    };
    assert_eq!(Commit::of(&Pull::new(), "", local).run.queue(), [JUDGE]);
}
