//! When a rule holds.

use crate::pull::Pull;

pub fn rule(when: &str) -> String {
    format!("bypass: [{{name: Skip GPU, jobs: gpu, when: {when}}}]")
}

impl Pull {
    pub fn meets(&self, when: &str) -> bool {
        !self.terms(&rule(when)).grants.is_empty()
    }

    pub fn refusals(&self, when: &str) -> Vec<String> {
        let refusals = self.terms(&rule(when)).refusals;
        refusals.into_iter().map(|it| it.bypass.reason).collect()
    }
}

#[test]
fn a_grant_names_who_which_rule_and_why() {
    let config = rule("{all: [label: skip, comment: /skip]}");
    let terms = (Pull::new().label("maria", "skip").comment("wanda", "/skip")).terms(&config);
    assert_eq!(
        terms.grants[0].bypass.to_string(),
        r#"by maria, wanda under "Skip GPU": the label "skip" and the comment "/skip""#
    );
}

#[test]
fn by_names_logins_teams_and_roles() {
    let allowed = |by: &str| {
        let when = format!("{{label: skip, by: {by}}}");
        let mut people = vec!["alice", "sam", "gina", "wanda", "maria", "adam"];
        people.retain(|who| Pull::new().label(who, "skip").meets(&when));
        people
    };
    assert_eq!(allowed("SAM"), ["sam"]);
    assert_eq!(allowed("['@sam', '@Acme/GPU']"), ["sam", "gina"]);
    assert_eq!(allowed("role:write"), ["wanda", "maria", "adam"]);
    assert_eq!(allowed("role:maintain"), ["maria", "adam"]);
    assert_eq!(allowed("role:admin"), ["adam"]);
    assert!(allowed("[sa, samuel, '@other/gpu']").is_empty());
}

#[test]
fn without_by_it_takes_write_access_and_a_stranger_is_told_so() {
    assert!(Pull::new().label("wanda", "skip").meets("{label: skip}"));
    assert_eq!(
        Pull::new().label("sam", "skip").refusals("{label: skip}"),
        [r#"the label "skip" does not count: sam is not allowed to do that; it takes role:write"#]
    );
}

#[test]
fn whoever_applied_the_label_last_counts() {
    let relabelled = |first, second| {
        let mut pull = Pull::new();
        pull.label(first, "skip").unlabel("skip");
        pull.label(second, "skip").meets("{label: skip}")
    };
    assert!(relabelled("sam", "maria"));
    assert!(!relabelled("maria", "sam"));
}

#[test]
fn matches_are_whole() {
    let label = |name| Pull::new().label("maria", name).meets("{label: skip gpu}");
    assert!(label("skip gpu") && label("Skip GPU"));
    assert!(!label("skip gpu-x") && !label("no skip gpu") && !label("skip"));

    let said = |it| {
        Pull::new()
            .comment("maria", it)
            .meets("{comment: /skip gpu}")
    };
    assert!(said("/skip gpu") && said("It is down.\r\n/skip  GPU \r\nThanks"));
    assert!(!said("/skip gpu-x") && !said("/skip gpu later") && !said("never /skip gpu"));
    assert!(!said("> /skip gpu") && !said("```\n/skip gpu\n```"));
}

#[test]
fn approvals_are_of_different_people_and_never_the_authors() {
    let two = "{approved: 2, by: ['@acme/gpu', alice]}";
    let mut pull = Pull::new();
    pull.approve("gina").approve("gina").approve("maria");
    assert!(!pull.approve("alice").meets(two));
    assert!(pull.approve("gus").meets(two));
}

#[test]
fn paths_only_needs_every_path_to_be_known_and_listed() {
    let when = "{paths-only: ['docs/**', '**.md', '!docs/conf.py']}";
    let meets = |paths| Pull::new().changing(paths).meets(when);
    assert!(meets(&["docs/a/b.png", "README.md"]));
    assert!(!meets(&["README.md", "src/a.rs"]) && !meets(&["docs/conf.py"]) && !meets(&[]));
    assert!(!Pull::new().meets(when) && !Pull::new().meets(&format!("{{not: {when}}}")));
}

#[test]
fn any_all_and_not_nest() {
    let when = "{all: [any: [label: a, label: b], not: {label: hold}]}";
    let mut pull = Pull::new();
    assert!(!pull.meets(when));
    assert!(pull.label("maria", "b").meets(when));
    assert!(!pull.label("maria", "hold").meets(when));
    assert!(pull.unlabel("hold").meets(when));
}

#[test]
fn what_stands_in_the_way_counts_from_anyone_and_outlives_a_push() {
    let mut pull = Pull::new();
    assert!(
        !pull
            .label("sam", "hold")
            .push('b')
            .meets("{not: {label: hold}}")
    );
    assert!(pull.meets("{not: {label: hold, by: maria}}"));
}

#[test]
fn a_label_that_may_be_on_stands_in_the_way() {
    let when = "{not: {label: hold}}";
    assert!(
        !Pull::new()
            .label("maria", "hold")
            .unheard()
            .push('b')
            .meets(when)
    );

    let mut pull = Pull::new();
    pull.label("maria", "hold").unlabel("hold");
    assert!(!pull.in_the_same_second().label("maria", "hold").meets(when));
    assert!(pull.unlabel("hold").meets(when));
}

#[test]
fn when_github_cannot_be_asked_nothing_is_granted_and_the_reason_is_given() {
    let mut pull = Pull::new();
    pull.label("maria", "skip").is_github_down = true;
    assert!(!pull.meets("{label: skip}") && !pull.meets("{not: {label: skip, by: role:admin}}"));
    assert_eq!(
        pull.refusals("{label: skip}"),
        [
            r#"the label "skip" does not count: GitHub could not be asked whether maria is in role:write (502); any comment asks again"#
        ]
    );
    assert!(pull.meets("{label: skip, by: [role:admin, maria]}"));
}
