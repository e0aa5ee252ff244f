//! Invalid rules, and valid ones that match nothing.

use crosscheck_policy::{JobName, JobPatterns, Rules, unmatched_jobs};

use crate::pull::Pull;

const RULE: &str = "bypass:\n  - name: x\n    jobs: a\n    when:\n";

#[test]
fn a_mistake_is_named_with_its_line_and_column() {
    let when = |lines: &str| format!("{RULE}      {lines}");
    let cases = [
        (
            when("lable: a"),
            "5:7: unknown field `lable`; did you mean `label`?",
        ),
        (
            when("label: a\n      comment: b"),
            "5:7: a condition has exactly one of",
        ),
        (
            when("any:\n        - label: a\n        - by: b"),
            "7:11: a condition has exactly one of",
        ),
        (when("all: []"), "5:7: the list has no condition"),
        (when("label: ' '"), "5:7: the text is empty"),
        (when("approved: 0"), "5:7: `approved` must be at least 1"),
        (when("approved: two"), "5:17: "),
        (when("paths-only: []"), "5:7: `paths-only` names no path"),
        (when("paths-only: a\n      by: b"), "5:7: `by` goes beside"),
        (
            when("label: a\n      by: [b, 'role:owner']"),
            "6:15: `role:owner` is no login",
        ),
        (
            when("label: a\n      by: []"),
            "6:11: the list names nobody",
        ),
        (when("label: a\n      by:"), "6:"),
        (when("label: a\n    survives-push: maybe"), "6:20: "),
        (
            when("label: a\n  - {name: X, jobs: b, when: {label: a}}"),
            "2:3: two rules are named `X`",
        ),
        (
            "bypass:\n  - {name: x, jobs: [], when: {label: a}}".into(),
            "2:5: the rule `x` names no `jobs`",
        ),
        (
            "bypass:\n  - name: x\n    jobs: a".into(),
            "2:5: missing field `when`",
        ),
        (
            "never-bypass:\n  - a\n  - 'b['".into(),
            "3:5: error parsing glob",
        ),
        ("never-bypass: '!a'".into(), "1:15: `!a`: there is no `!`"),
        (
            "gate:\n  when-empty: skip".into(),
            "2:15: unknown variant `skip`",
        ),
        (
            "branches:\n  main:\n    forks: {}".into(),
            "3:5: unknown field `forks`",
        ),
        ("commands:\n  approve:".into(), "2:"),
    ];
    let error = |config: &str| match Rules::parse(config.as_bytes()) {
        Ok(_) => format!("{config:?} is valid"),
        Err(it) => format!("{}: {}", it.position, it.message),
    };
    let mut wrong = Vec::new();
    for (config, start) in cases {
        let from_windows = format!("\u{feff}{}", config.replace('\n', "\r\n"));
        let errors = [error(&config), error(&from_windows)].into_iter();
        wrong.extend(
            errors
                .filter(|it| !it.starts_with(start))
                .map(|it| (start, it)),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn line_endings_and_a_byte_order_mark_change_no_rule() {
    let config = format!("{RULE}      comment: >\n        /skip\n        gpu\n      by: sam\n");
    let mut pull = Pull::new();
    let terms = pull.comment("sam", "/skip gpu").terms(&config);
    assert_eq!(terms.grants.len(), 1);
    assert_eq!(
        terms,
        pull.terms(&format!("\u{feff}{}", config.replace('\n', "\r\n")))
    );
}

#[test]
fn a_job_pattern_matches_a_whole_name_with_or_without_the_workflows() {
    let (workflow, job) = ("CI", "GPU / test [a] (1)");
    let matches = |it| {
        JobPatterns::parse(&[it])
            .unwrap()
            .matches(JobName { workflow, job })
    };
    for pattern in [job, "ci / gpu / *", "GPU*", "* (1)", "CI / *"] {
        assert!(matches(pattern), "{pattern}");
    }
    for pattern in ["GPU", "CI", "test*", "PU / *", "Other / *"] {
        assert!(!matches(pattern), "{pattern}");
    }
}

#[test]
fn a_job_pattern_that_matches_nothing_is_pointed_out() {
    let config = "\u{feff}bypass:\r
  - {name: x, jobs: [lint, 'CI / test (*)', lnit], when: {label: a}}\r
never-bypass: licence\r
gate: {require: another-app, advisory: ['xpu*']}\r
branches: {main: {never-bypass: [lint, gone]}}";
    let workflow = "CI";
    let jobs = ["lint", "test"].map(|job| JobName { workflow, job });
    let found = unmatched_jobs(config.as_bytes(), &jobs).into_iter();
    let found = found.map(|it| format!("{}: {}", it.diagnostic.position, it.diagnostic.message));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [
            "2:45: `lnit` matches no job of this repository's workflows; did you mean `lint`?",
            "3:15: `licence` matches no job of this repository's workflows",
            "4:41: `xpu*` matches no job of this repository's workflows",
            "5:40: `gone` matches no job of this repository's workflows",
        ]
    );
}
