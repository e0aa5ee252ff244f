//! How the organisation's file, the repository's and a branch's section add up.

use crosscheck_policy::{Policy, Terms, WhenEmpty};

use crate::pull::{Pull, rules};

const ORGANISATION: &str = "
bypass:
  - {name: Docs, jobs: docs, when: {label: skip}}
  - {name: GPU, jobs: gpu, when: {label: skip}}
never-bypass: licence
gate: {require: build, when-empty: fail}
branches: {'release/*': {never-bypass: signing}}
cancel-superseded: false";

fn terms(repository: &str, branch: &str) -> Terms {
    let policy = Policy::new(&rules(repository), &rules(ORGANISATION), branch);
    Pull::new().label("maria", "skip").terms_under(&Ok(policy))
}

fn bypassed(terms: &Terms) -> Vec<&str> {
    let grants = terms.grants.iter();
    grants.flat_map(|it| it.jobs.written()).collect()
}

#[test]
fn a_repository_without_a_file_has_the_organisations_settings() {
    let terms = terms("", "main");
    assert_eq!(bypassed(&terms), ["docs", "gpu"]);
    assert_eq!(Vec::from_iter(terms.gate.require.written()), ["build"]);
    assert!(!terms.cancels_superseded && Pull::new().terms("").cancels_superseded);
}

#[test]
fn a_repository_replaces_single_settings_and_rules_of_the_same_name() {
    let config = "bypass: [{name: gpu, jobs: cuda, when: {label: skip}}]\ngate: {require: []}";
    let terms = terms(config, "main");
    assert_eq!(bypassed(&terms), ["cuda", "docs"]);
    assert!(terms.gate.require.is_empty());
    assert_eq!(terms.gate.when_empty, WhenEmpty::Fail);
}

#[test]
fn never_bypass_only_adds_up() {
    let never =
        |config, branch| Vec::from_iter(terms(config, branch).never_bypass.written()).join(" ");
    assert_eq!(never("never-bypass: []", "main"), "licence");
    assert_eq!(
        never(
            "never-bypass: lint\nbranches: {'**': {never-bypass: []}}",
            "release/2"
        ),
        "lint signing licence"
    );
}

#[test]
fn the_first_section_that_matches_the_base_branch_has_the_say() {
    let config = "
bypass: [{name: ARM, jobs: arm, when: {label: skip}}]
gate: {advisory: xpu, when-empty: pass}
branches:
  release/1: {gate: {advisory: old}}
  release/*: {bypass: [], gate: {advisory: []}}";
    let settings = |branch| {
        let terms = terms(config, branch);
        assert_eq!(terms.gate.when_empty, WhenEmpty::Pass);
        let advisory: String = terms.gate.advisory.written().collect();
        (bypassed(&terms).contains(&"arm"), advisory)
    };
    assert_eq!(settings("main"), (true, "xpu".to_owned()));
    assert_eq!(settings("release/1"), (false, "old".to_owned()));
    assert_eq!(settings("release/2"), (false, String::new()));
}
