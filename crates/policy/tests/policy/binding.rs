//! Which commit a grant covers, and what withdraws it. `Pull` also delivers each story backwards.

use crosscheck_policy::{Act, Fact, Inquiry, Login, Terms};

use crate::pull::{self, Pull, commit, policy};

const ANY: &str = "{any: [label: skip, comment: /skip, approved: 1]}";

fn labelled() -> Pull {
    Pull::new().label("maria", "skip").clone()
}

fn commented() -> Pull {
    Pull::new().comment("maria", "/skip").clone()
}

fn approved() -> Pull {
    Pull::new().approve("maria").clone()
}

#[test]
fn a_grant_ends_with_a_push_unless_it_survives_one() {
    let surviving = format!("{ANY}, survives-push: true");
    for mut pull in [labelled(), commented(), approved()] {
        assert!(pull.meets(ANY));
        assert!(!pull.push('b').meets(ANY));
        assert!(pull.meets(&surviving));
    }
    assert_eq!(
        labelled().push('b').refusals(ANY),
        [r#"the label "skip" of maria was given for another commit; give it again for this one"#]
    );
}

#[test]
fn a_review_covers_the_commit_that_it_names() {
    let mut pull = Pull::new();
    assert!(!pull.push('b').review("maria", commit('a'), true).meets(ANY));
}

#[test]
fn a_comment_covers_the_head_before_it() {
    assert!(Pull::new().push('b').comment("maria", "/skip").meets(ANY));
}

#[test]
fn a_comment_in_the_second_of_a_push_covers_nothing() {
    let mut pull = commented();
    assert_eq!(
        pull.in_the_same_second().push('b').refusals(ANY),
        [r#"the comment "/skip" of maria cannot be tied to this commit; give it again"#]
    );
}

#[test]
fn a_comment_next_to_a_push_that_was_not_heard_of_covers_nothing() {
    let mut pull = Pull::new();
    pull.push('b').unheard().comment("maria", "/skip");
    assert!(!pull.push('a').meets(ANY));
}

#[test]
fn of_two_pushes_in_one_second_the_second_is_the_head() {
    let mut pull = Pull::new();
    pull.push('b').in_the_same_second().push('c');
    let head = pull.decide(|it| it.ledger.latest().unwrap().head.clone());
    assert_eq!(head, commit('c'));
}

#[test]
fn a_grant_can_be_withdrawn() {
    assert!(!labelled().unlabel("skip").meets(ANY));
    assert!(!labelled().in_the_same_second().unlabel("skip").meets(ANY));
    assert!(!commented().delete(0).meets(ANY));
    assert!(!commented().edit(0, "maria", "/skip\nplease").meets(ANY));
    assert!(!approved().dismiss(0).meets(ANY));
    assert!(!approved().object("maria").meets(ANY));
    assert!(approved().object("adam").meets(ANY));
}

#[test]
fn an_edit_grants_nothing() {
    let mut pull = Pull::new();
    assert!(
        !pull
            .comment("maria", "Hm")
            .edit(0, "maria", "/skip")
            .meets(ANY)
    );
}

#[test]
fn a_removal_that_was_not_heard_of_shows_in_the_next_payload() {
    let mut pull = labelled();
    assert!(
        !pull
            .unlabel("skip")
            .unheard()
            .label("maria", "bug")
            .meets(ANY)
    );
}

#[test]
fn a_later_outage_withdraws_nothing() {
    let mut pull = labelled();
    let ledger = pull.ledger();
    let inquiry = Inquiry::new(&ledger);
    let act = Act {
        by: Login("maria".to_owned()),
        at: pull.now.at,
    };
    assert!(inquiry.admits(&policy("").approvers, &act).is_err());
    for question in inquiry.open_questions() {
        let answer = Err("502".to_owned());
        let known = pull::answer(question.clone());
        (pull.deliveries).extend([vec![known], vec![Fact::Answered { question, answer }]]);
    }
    pull.is_github_down = true;
    assert!(pull.meets(ANY));
}

#[test]
fn a_merge_group_inherits_only_where_the_rule_says_so() {
    let config = "
bypass:
  - {name: here, jobs: a, when: {label: skip}}
  - {name: there too, jobs: b, when: {label: skip}, merge-group: true}";
    let inherited = |policy| {
        let mut group = Terms::without_grants(&policy);
        group.inherit(labelled().terms(config));
        Vec::from_iter(group.grants.into_iter().map(|it| it.bypass.rule))
    };
    assert_eq!(inherited(Ok(policy(config))), ["there too"]);
    assert!(inherited(Err("invalid".to_owned())).is_empty());
}
