//! Approval of a commit from outside.

use crosscheck_policy::{CommitId, Fact, Login};

use crate::pull::{Pull, commit};

fn fork() -> Pull {
    Pull::opened(|it| it.is_fork = true)
}

fn waits(pull: &Pull) -> bool {
    pull.terms("").awaits_approval
}

#[test]
fn a_command_a_review_or_the_button_approves_one_commit() {
    assert!(waits(&fork()) && !waits(&Pull::new()));
    for pull in [
        fork().comment("maria", "/approve-ci aaaaaaa"),
        fork().comment("maria", &format!("/approve-ci {}", commit('a').0)),
        fork().approve("maria"),
        fork().press("maria"),
    ] {
        assert_eq!(pull.terms("").approved_by, Some(Login("maria".into())));
        assert!(!waits(pull));
        assert!(waits(pull.push('b')));
    }
}

#[test]
fn strangers_and_the_author_approve_nothing() {
    assert!(waits(
        fork()
            .approve("sam")
            .press("sam")
            .comment("sam", "/approve-ci aaaaaaa")
    ));
    let config = "commands: {approve: [alice, sam]}";
    assert!(
        fork()
            .press("alice")
            .press("maria")
            .terms(config)
            .awaits_approval
    );
    assert!(!fork().press("sam").terms(config).awaits_approval);
}

#[test]
fn the_command_must_name_the_commit() {
    for named in ["", "aaaaaa", "bbbbbbb"] {
        assert!(waits(
            fork().comment("maria", &format!("/approve-ci {named}"))
        ));
    }
}

#[test]
fn a_short_id_does_not_cover_a_later_commit_that_starts_alike() {
    let mut pull = fork();
    pull.comment("maria", "/approve-ci aaaaaaa")
        .push('b')
        .unheard();
    pull.now.head = CommitId(format!("{:b<40}", "aaaaaaa"));
    pull.deliveries.push(vec![Fact::Seen(pull.now.clone())]);
    assert!(waits(&pull));
}

#[test]
fn an_approval_can_be_withdrawn() {
    assert!(waits(fork().approve("maria").dismiss(0)));
    assert!(waits(
        fork().comment("maria", "/approve-ci aaaaaaa").delete(0)
    ));
}

#[test]
fn the_config_says_whose_commits_wait() {
    let who_waits = |approval: &str| {
        [("alice", true), ("alice", false), ("wanda", true)].map(|(author, is_new)| {
            let pull = Pull::opened(|it| {
                (it.is_fork, it.is_first_contribution) = (true, is_new);
                it.author = Login(author.to_owned());
            });
            let config = format!("forks: {{approval: {approval}}}");
            pull.terms(&config).awaits_approval
        })
    };
    assert_eq!(who_waits("every-commit"), [true, true, false]);
    assert_eq!(who_waits("first-time"), [true, false, false]);
    assert_eq!(who_waits("never"), [false, false, false]);
}

#[test]
fn while_github_cannot_be_asked_the_commit_waits() {
    let mut pull = fork();
    pull.approve("maria").is_github_down = true;
    let terms = pull.terms("");
    assert!(terms.awaits_approval);
    assert!(terms.approval_doubt.unwrap().contains("could not be asked"));
}

#[test]
fn a_commit_needs_no_approval_only_if_author_and_pusher_can_both_write() {
    let of_a_writer =
        || Pull::opened(|it| (it.is_fork, it.author) = (true, Login("wanda".to_owned())));
    assert!(!waits(of_a_writer().push('b')));
    assert!(waits(of_a_writer().push_as("sam", 'b')));
    assert!(waits(of_a_writer().push('b').unheard().label("sam", "any")));
    assert!(waits(fork().push_as("wanda", 'b')));
}
