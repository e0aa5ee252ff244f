//! Commands in comments.

use crosscheck_policy::Command::{self, *};
use crosscheck_policy::{Grant, JobName, JobPatterns, MAX_COMMANDS};

use crate::pull::Pull;

const JOBS: [&str; 4] = ["lint", "Windows GPU / build", "test (1)", "test (2)"];

fn name(job: &str) -> JobName<'_> {
    let workflow = "CI";
    JobName { workflow, job }
}

/// The jobs that the comment bypasses and its reason, or why it is refused.
fn bypass(config: &str, by: &str, comment: &str) -> String {
    let mut pull = Pull::new();
    pull.jobs = JOBS.map(name).into();
    let terms = pull.comment(by, comment).terms(config);
    let Some(grant) = terms.grants.first() else {
        return terms.refusals[0].bypass.reason.clone();
    };
    let mut jobs = Vec::from(JOBS);
    jobs.retain(|job| Grant::covering(&terms.grants, name(job)).is_some());
    format!("{}: {}", jobs.join(", "), grant.bypass.reason)
}

#[test]
fn each_line_can_be_a_command() {
    let comment = "\u{feff}/re-run\r\n/RE-RUN all\n\n /rerun failed\nSome words.\n\
        /re-run \"Linux / test (a_b)\"\n/re-run test *x*\n/cancel\n/bypass gpu  it is down\n\
        /approve-ci `ABCDEF1` thanks\n/help";
    assert_eq!(
        Command::all_in(comment),
        [
            RerunFailed,
            RerunAll,
            RerunFailed,
            Rerun("Linux / test (a_b)".into()),
            Rerun("test *x*".into()),
            Cancel,
            Bypass("gpu it is down".into()),
            Approve("abcdef1".into()),
            Help,
        ]
    );
    assert_eq!(Command::all_in(&"/help\n".repeat(99)).len(), MAX_COMMANDS);
}

#[test]
fn quotes_code_and_prose_are_no_commands() {
    for comment in [
        "> /cancel",
        "> She wrote:\n/cancel",
        "```\n/cancel\n```",
        "~~~sh\n\n/cancel",
        "    /cancel",
        "`/cancel`",
        "`a\n/cancel\n`",
        "- /cancel",
        "<!--\n\n/cancel\n\n-->",
        "<pre>\n\n/cancel\n\n</pre>",
        "Try <code>\n/cancel\n</code>",
        "<blockquote>\n\n/cancel\n\n</blockquote>",
        "<BLOCKQUOTE><blockquote>\n\n</blockquote>\n\n/cancel",
        "<code>\n\n/cancel\n\n</code>",
        "\\/cancel",
        "Please /cancel",
        "/cancel my subscription",
        "/cancelled",
    ] {
        assert_eq!(Command::all_in(comment), [], "{comment:?}");
    }
}

#[test]
fn a_command_can_follow_a_quote() {
    for quote in [
        "> a\n",
        "```\na\n```",
        "<blockquote>\n\na\n\n</blockquote>\n",
        "<code>a</code>\n",
    ] {
        assert_eq!(
            Command::all_in(&format!("{quote}\n/help")),
            [Help],
            "{quote:?}"
        );
    }
}

#[test]
fn bypass_names_a_job_a_call_a_matrix_a_workflow_or_a_rule() {
    let config = "bypass: [{name: No style, jobs: lint, when: {label: x}}]";
    let said = |words: &str| bypass(config, "maria", &format!("/bypass {words}"));
    assert_eq!(said("test (2) it hangs"), "test (2): it hangs");
    assert_eq!(said("test flaky"), "test (1), test (2): flaky");
    assert_eq!(
        said("windows gpu pool is down"),
        "Windows GPU / build: pool is down"
    );
    assert_eq!(said("\"CI / lint\" urgent"), "lint: urgent");
    assert_eq!(said("no style urgent"), "lint: urgent");
    assert_eq!(said("CI revert"), format!("{}: revert", JOBS.join(", ")));
    assert_eq!(said("tes typo"), ": typo");
    assert_eq!(said("Windows GPU: no pool"), "Windows GPU / build: no pool");
    for misspelt in [
        "CI / lnit",
        "test (3)",
        "CI / test (3, 4)",
        "Windows GPU / biuld",
    ] {
        assert_eq!(said(&format!("{misspelt} typo")), ": typo", "{misspelt}");
    }
    for words in ["", "lint", "Windows GPU"] {
        assert!(said(words).starts_with("it needs a name and a reason"));
    }
}

#[test]
fn bypass_takes_a_maintainer_unless_the_config_names_others() {
    assert_eq!(
        bypass("", "wanda", "/bypass lint now"),
        "wanda is not allowed to do that; it takes role:maintain"
    );
    let config = "commands: {bypass: '@acme/gpu'}";
    assert_eq!(bypass(config, "gina", "/bypass lint now"), "lint: now");
    assert!(bypass(config, "maria", "/bypass lint now").contains("not allowed"));
}

#[test]
fn bypass_ends_with_a_push_an_edit_or_a_deletion() {
    let said = || Pull::new().comment("maria", "/bypass lint now").clone();
    let grants = |pull: &Pull| pull.terms("").grants.len();
    assert_eq!(grants(&said()), 1);
    assert_eq!(grants(said().push('b')), 0);
    assert_eq!(grants(said().in_the_same_second().push('b')), 0);
    assert_eq!(grants(said().edit(0, "maria", "/bypass test now")), 0);
    assert_eq!(grants(said().delete(0)), 0);
}

#[test]
fn an_invalid_config_grants_nothing() {
    let mut pull = Pull::new();
    let terms = (pull.comment("adam", "/bypass lint now")).terms_under(&Err("1:1: no".into()));
    assert!(terms.grants.is_empty());
    assert_eq!(terms.config_mistake.unwrap(), "1:1: no");
}

#[test]
fn never_bypass_covers_what_a_name_could_mean() {
    let covers = |pattern: &str, job| JobPatterns::parse(&[pattern]).unwrap().may_match(name(job));
    assert!(covers("CI / test", "test (1)") && covers("Windows GPU", "Windows GPU / build"));
    assert!(
        covers("CI / Test a", "Test ${{ matrix.os }}") && covers("CI / *a", "${{ matrix.os }}")
    );
    assert!(!covers("test", "tests") && !covers("CI / lint", "Test ${{ matrix.os }}"));
    assert!(!covers("Lint / *", "${{ matrix.os }}"));
}
