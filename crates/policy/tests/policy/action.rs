//! What the inputs of `PFCCLab/ci-bypass` mean.

use crosscheck_policy::action::Request;
use serde_json::{Value, json};

use crate::pull::Pull;

/// `can-skip`, or why the step fails.
fn judge(pull: &Pull, event: &str, inputs: &[(&str, &str)]) -> Result<bool, String> {
    let inputs = Vec::from_iter(inputs.iter().map(|(k, v)| (k.to_string(), v.to_string())));
    match Request::new(&inputs, event, "acme")? {
        Request::Fixed(can_skip) => Ok(can_skip),
        Request::Judge(rule) => (pull.decide(|inquiry| rule.grant(inquiry)))
            .map(|grant| grant.is_some())
            .map_err(|denial| denial.to_string()),
    }
}

fn simple(pull: &Pull, inputs: &[(&str, &str)]) -> bool {
    judge(pull, "pull_request", inputs).unwrap()
}

fn composite(pull: &Pull, rule: Value) -> Result<bool, String> {
    let rule = rule.to_string();
    judge(
        pull,
        "pull_request",
        &[("type", "composite"), ("composite-rule", &rule)],
    )
}

fn says(pull: &Pull, pattern: &str) -> bool {
    simple(
        pull,
        &[
            ("type", "commented"),
            ("comment-pattern", pattern),
            ("username", "maria"),
        ],
    )
}

#[test]
fn a_user_qualifies_by_login_or_team_and_with_neither_list_anyone_does() {
    let qualifies = |who, username, team| {
        let inputs = [
            ("type", "labeled"),
            ("label", "x | skip"),
            ("username", username),
            ("user-team", team),
        ];
        simple(Pull::new().label(who, "skip"), &inputs)
    };
    assert!(qualifies("sam", "maria | sam", "gpu") && qualifies("gina", "maria", "cpu|gpu"));
    assert!(!qualifies("adam", "maria", "gpu") && !qualifies("sam", "Sam", ""));
    assert!(qualifies("sam", "", ""));
}

#[test]
fn a_label_has_its_exact_name_and_outlives_a_push() {
    let inputs = [("type", "labeled"), ("label", "skip")];
    let mut pull = Pull::new();
    assert!(simple(pull.label("sam", "skip").push('b'), &inputs));
    assert!(!simple(pull.unlabel("skip").label("sam", "Skip"), &inputs));
}

#[test]
fn a_pattern_is_an_unanchored_regular_expression() {
    let mut pull = Pull::new();
    pull.comment("maria", "> so /skip-ci cpu-x").push('b');
    assert!(says(&pull, "/skip-ci cpu") && says(&pull, r"nothing|ci\s(?!gpu)"));
    assert!(!says(&pull, "/Skip-ci") && !says(&pull, "^/skip-ci") && !says(&pull, ""));
}

#[test]
fn an_approval_stands_until_its_own_reviewer_objects() {
    let inputs = [("type", "approved"), ("user-team", "gpu")];
    let mut pull = Pull::new();
    assert!(simple(
        pull.approve("gina").object("gus").push('b'),
        &inputs
    ));
    assert!(!simple(pull.object("gina"), &inputs));
}

#[test]
fn composite_rules_nest_and_an_error_in_any_leaf_fails_the_whole() {
    let mut pull = Pull::new();
    pull.label("gina", "a");
    let [a, b] = ["a", "b"].map(|it| json!({"type": "labeled", "label": [it]}));
    assert_eq!(
        composite(&pull, json!({"all": [{"any": [b, a]}, {"not": b}]})),
        Ok(true)
    );
    assert_eq!(composite(&pull, json!({"all": [a, b]})), Ok(false));
    assert_eq!(composite(&pull, json!({"any": []})), Ok(false));
    assert_eq!(composite(&pull, json!({"all": []})), Ok(true));
    assert_eq!(composite(&pull, json!({"not": b, "any": [b]})), Ok(false));
    for leaf in [
        json!({"type": "starred"}),
        json!({"type": "commented", "comment-pattern": "("}),
    ] {
        assert!(composite(&pull, json!({"any": [a, leaf]})).is_err());
    }
    pull.is_github_down = true;
    let of_team = json!({"type": "labeled", "label": "a", "user-team": "gpu"});
    let error = composite(&pull, json!({"any": [a, of_team]})).unwrap_err();
    assert!(error.starts_with("GitHub could not be asked"));
}

#[test]
fn for_other_events_the_strategy_decides() {
    let judged = |event, strategy| {
        let inputs = [
            ("type", "approved"),
            ("non-pull-request-event-strategy", strategy),
        ];
        judge(&Pull::new(), event, &inputs).ok()
    };
    let strategies = [
        "always-skipped",
        "never-skipped",
        "always-failed",
        "",
        "other",
    ];
    for event in ["push", "merge_group", "issue_comment"] {
        assert_eq!(
            strategies.map(|it| judged(event, it)),
            [Some(true), Some(false), None, None, None]
        );
    }
    assert_eq!(judged("pull_request_review", "always-skipped"), Some(false));
}

#[test]
fn a_comment_counts_as_edited_only_if_its_author_edited_it() {
    let mut pull = Pull::new();
    pull.comment("maria", "Hm");
    assert!(!says(pull.edit(0, "wanda", "/skip"), "/skip"));
    assert!(says(pull.edit(0, "maria", "/skip"), "/skip"));
    assert!(!says(pull.delete(0), "/skip"));
}

#[test]
fn a_comment_right_after_another_match_is_not_missed() {
    assert!(says(
        Pull::new()
            .comment("sam", "/skip")
            .comment("maria", "/skip"),
        "/skip"
    ));
}

#[test]
fn each_label_is_judged_by_its_latest_labeller() {
    let inputs = [("type", "labeled"), ("label", "a|b"), ("username", "maria")];
    let mut pull = Pull::new();
    pull.label("sam", "a").label("maria", "b").unlabel("b");
    assert!(!simple(pull.label("sam", "b"), &inputs));
}

#[test]
fn an_omitted_team_is_not_looked_up() {
    let mut pull = Pull::new();
    pull.comment("sam", "/skip").is_github_down = true;
    assert!(!says(&pull, "/skip"));
}

#[test]
fn a_bar_inside_a_regular_expression_does_not_split_it() {
    let mut pull = Pull::new();
    pull.comment("maria", "/skip gpu");
    assert!(says(&pull, "/skip (cpu|gpu)") && says(&pull, "[|/]skip"));
    assert!(!says(&pull, r"x\|gpu"));
}

#[test]
fn a_misspelt_key_lets_nobody_in() {
    let rule = json!({"type": "approved", "usernames": "maria"});
    let error = composite(Pull::new().approve("sam"), rule).unwrap_err();
    assert!(error.contains("unknown field `usernames`"));
}
