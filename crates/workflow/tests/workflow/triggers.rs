use chrono::{DateTime, Utc};
use crosscheck_expr::{Object, Value};
use crosscheck_workflow::on::{Occasion, Schedule};
use crosscheck_workflow::{Changes, Event, Triggers, skip_marker};
use serde_json::json;

use crate::{errors, parse, with_job};

fn on(on: &str) -> Triggers {
    parse(&with_job("").replace("push", on)).on
}

fn event(name: &'static str, payload: serde_json::Value) -> Event<'static> {
    Event::new(name, Box::leak(Box::new(payload.into()))).unwrap()
}

fn push(git_ref: &str) -> Event<'static> {
    event("push", json!({ "ref": git_ref }))
}

fn to_main() -> Event<'static> {
    push("refs/heads/main")
}

fn tag_v1() -> Event<'static> {
    push("refs/tags/v1")
}

fn pull_request(action: &str, base: &str) -> Event<'static> {
    let pull = json!({ "base": { "ref": base } });
    event(
        "pull_request",
        json!({ "action": action, "pull_request": pull }),
    )
}

fn verdict(triggers: &str, event: Event, paths: &[&str]) -> String {
    let paths: Vec<_> = paths.iter().map(|path| path.to_string()).collect();
    let outcome = on(triggers).matches(&event, Changes::Paths(&paths));
    outcome.map_or_else(|mismatch| mismatch.to_string(), |()| "runs".into())
}

#[test]
fn patterns_have_githubs_syntax() {
    let cases: [(&str, &[&str], &[&str]); 13] = [
        ("*", &["a.md", ".hidden"], &["docs/a.md"]),
        ("**", &["a", "a/b/c", "line\nbreak"], &[]),
        ("**.js", &["a.js", "src/a.js"], &["a.jsx", "axjs"]),
        ("*.jsx?", &["a.js", "a.jsx"], &["a.jsy"]),
        ("docs/*", &["docs/a"], &["docs/a/b", "Docs/a", "x/docs/a"]),
        (
            "docs/**/*.md",
            &["docs/a.md", "docs/a/b/c.md"],
            &["docs.md"],
        ),
        (
            "**/README.md",
            &["README.md", "a/README.md"],
            &["aREADME.md"],
        ),
        ("**/**/a", &["a", "x/a", "x/y/a"], &["xa"]),
        ("a**/b", &["a/b", "ax/y/b"], &["ab"]),
        ("^**/b", &["^/b"], &["^b"]),
        ("v[12].[0-9]+", &["v1.0", "v2.10"], &["v3.0", "v1.", "v1x0"]),
        (r"c\+\+/\*", &["c++/*"], &["c++/a", "cc/*"]),
        ("{a,b}(é)|$", &["{a,b}(é)|$"], &["a"]),
    ];
    for (pattern, matching, others) in cases {
        let runs = |path| {
            verdict(
                &format!("{{push: {{paths: '{pattern}'}}}}"),
                to_main(),
                &[path],
            ) == "runs"
        };
        matching
            .iter()
            .for_each(|path| assert!(runs(path), "{pattern} misses {path}"));
        others
            .iter()
            .for_each(|path| assert!(!runs(path), "{pattern} matches {path}"));
    }
}

#[test]
fn a_pattern_full_of_wildcards_does_not_backtrack() {
    let triggers = format!("{{push: {{paths: '{}b'}}}}", "**a".repeat(100));
    assert_ne!(verdict(&triggers, to_main(), &[&"a".repeat(2000)]), "runs");
}

#[test]
fn a_filter_may_have_32_kibibytes_of_patterns() {
    let filter = |count| {
        let patterns: String = (0..count)
            .map(|n| format!("'**/{n:04}/**/*.txt',"))
            .collect();
        format!("{{push: {{paths: [{patterns}]}}}}")
    };
    assert_eq!(verdict(&filter(2048), to_main(), &["a/2047/b.txt"]), "runs");
    assert_eq!(
        errors(with_job("").replace("push", &filter(2049))),
        "1:13: `paths` has more than 32 KiB of patterns"
    );
}

#[test]
fn the_last_matching_pattern_decides() {
    let triggers = "{push: {paths: ['**', '!docs/**', docs/api.md]}}";
    assert_eq!(
        verdict(triggers, to_main(), &["docs/a.md"]),
        "`paths` leaves out every changed file"
    );
    assert_eq!(verdict(triggers, to_main(), &["docs/api.md"]), "runs");
    assert_eq!(verdict(triggers, to_main(), &["docs/a.md", "a.rs"]), "runs");
}

#[test]
fn paths_ignore_needs_one_file_that_it_does_not_match() {
    let triggers = "{push: {paths-ignore: ['**.md']}}";
    assert_eq!(verdict(triggers, to_main(), &["a.md", "a.rs"]), "runs");
    assert_eq!(
        verdict(triggers, to_main(), &["a.md"]),
        "`paths-ignore` leaves out every changed file"
    );
    assert_eq!(
        verdict(triggers, to_main(), &[]),
        "no file changed, and `paths-ignore` needs one"
    );
    assert_eq!(on(triggers).matches(&to_main(), Changes::Unknown), Ok(()));
}

#[test]
fn a_filter_on_one_kind_of_ref_leaves_out_the_other() {
    for (triggers, branch, tag) in [
        ("push", "runs", "runs"),
        (
            "{push: {branches: main}}",
            "runs",
            "`branches` leaves out the tag `v1`",
        ),
        (
            "{push: {tags-ignore: v0}}",
            "`tags-ignore` leaves out the branch `main`",
            "runs",
        ),
        (
            "{push: {branches-ignore: 'ma*', tags: 'v*'}}",
            "`branches-ignore` leaves out the branch `main`",
            "runs",
        ),
    ] {
        assert_eq!(
            [
                verdict(triggers, to_main(), &[]),
                verdict(triggers, tag_v1(), &[])
            ],
            [branch, tag]
        );
    }
}

#[test]
fn changed_files_are_needed_only_when_they_can_decide() {
    let triggers = "{push: {branches: main, tags: v1, paths: a}}";
    assert!(on(triggers).needs_changes(&to_main()));
    assert!(!on(triggers).needs_changes(&push("refs/heads/other")));
    assert!(!on(triggers).needs_changes(&tag_v1()));
    assert_eq!(verdict(triggers, tag_v1(), &["b"]), "runs");
    assert!(!on("push").needs_changes(&to_main()));
}

#[test]
fn pull_requests_are_filtered_by_activity_and_base() {
    assert_eq!(
        verdict("[pull_request]", pull_request("reopened", "main"), &[]),
        "runs"
    );
    assert_eq!(
        verdict("pull_request", pull_request("closed", "main"), &[]),
        "`types` does not include `closed`"
    );
    let triggers = "{pull_request: {types: closed, branches: main}}";
    assert_eq!(
        verdict(triggers, pull_request("closed", "main"), &[]),
        "runs"
    );
    assert_eq!(
        verdict(triggers, pull_request("opened", "main"), &[]),
        "`types` does not include `opened`"
    );
    assert_eq!(
        verdict(triggers, pull_request("closed", "dev"), &[]),
        "`branches` leaves out the branch `dev`"
    );
}

#[test]
fn an_event_must_be_listed() {
    for event in [to_main(), pull_request("opened", "main")] {
        assert_eq!(
            verdict("[pull_request_target, release]", event, &[]),
            "`on` does not list this event"
        );
    }
}

#[test]
fn a_commit_message_can_ask_for_no_runs() {
    assert_eq!(skip_marker("Fix a typo [Skip CI]"), Some("[skip ci]"));
    assert_eq!(
        skip_marker("Fix\r\n\r\n\r\nskip-checks:true\r\n"),
        Some("skip-checks: true")
    );
    assert_eq!(skip_marker("Fix\n\nskip-checks: true\nmore"), None);
    assert_eq!(skip_marker("Do not skip ci"), None);
}

#[test]
fn other_events_are_filtered_by_type_and_by_what_applies_to_them() {
    let group =
        |action| json!({ "action": action, "merge_group": { "base_ref": "refs/heads/main" } });
    let run = json!({
        "action": "completed",
        "workflow": { "name": "C++ (gcc)" },
        "workflow_run": { "head_branch": "dev" },
    });
    let (created, draft) = (
        json!({ "action": "created" }),
        json!({ "action": "created", "release": { "draft": true } }),
    );
    #[rustfmt::skip]
    let cases = [
        ("issue_comment", "", &created, "runs"),
        ("issue_comment", "types: edited", &created, "`types` does not include `created`"),
        ("issue_comment", "branches: x, paths: y", &created, "runs"),
        ("pull_request_target", "", &json!({ "action": "closed" }), "`types` does not include `closed`"),
        ("pull_request_target", "paths: a", &json!({}), "`paths` leaves out every changed file"),
        ("release", "types: published", &json!({}), "runs"),
        ("release", "", &draft, "a draft of a release starts no workflows"),
        ("merge_group", "branches: main, paths: a", &group("checks_requested"), "runs"),
        ("merge_group", "branches: dev", &group("checks_requested"), "`branches` leaves out the branch `main`"),
        ("merge_group", "", &group("destroyed"), "only `checks_requested` of a merge group starts workflows"),
        ("workflow_run", "workflows: ['C++ (gcc)']", &run, "runs"),
        ("workflow_run", "workflows: 'C*'", &run, "runs"),
        ("workflow_run", "workflows: Lint", &run, "`workflows` leaves out `C++ (gcc)`"),
        ("workflow_run", "workflows: '*', branches: main", &run, "`branches` leaves out the branch `dev`"),
    ];
    for (name, settings, payload, expected) in cases {
        let triggers = format!("{{{name}: {{{settings}}}}}");
        let found = verdict(&triggers, event(name, payload.clone()), &["b"]);
        assert_eq!(found, expected, "{triggers}");
    }
    assert_eq!(
        Event::check_name("relase").unwrap_err().to_string(),
        "`relase` is not an event that starts workflows; did you mean `release`?"
    );
    assert!(Event::check_name("workflow_call").is_err());
}

#[test]
fn what_only_githubs_service_refuses_is_a_flaw() {
    let both = "{push: {paths: a, paths-ignore: b}}";
    assert!(verdict(both, to_main(), &["a"]).ends_with("`paths` or `paths-ignore`, not both"));
    let zone = on("{schedule: [{cron: 0 0 * * *, timezone: Mars}, {cron: 0 1 * * *}]}");
    assert_eq!(zone.schedules().len(), 1);
    assert!(
        zone.flaws()
            .next()
            .unwrap()
            .message
            .starts_with("`Mars` is not")
    );
    assert_eq!(on("workflow_run").flaws().count(), 1);
    let hour = errors(with_job("").replace("push", "{schedule: [{cron: 0 24 * * *}]}"));
    assert!(
        hour.contains("`0 24 * * *` is not a valid schedule: check its hour"),
        "{hour}"
    );
}

fn time(text: &str) -> DateTime<Utc> {
    format!("2026-{text}Z").parse().unwrap()
}

#[test]
fn schedules_follow_cron_and_the_zone() {
    for (cron, zone, after, next) in [
        (
            "20/15 * * * *",
            "UTC",
            "03-01T00:36:00",
            Some("03-01T00:50:00"),
        ),
        (
            "0 9 * * mon-FRI",
            "europe/berlin",
            "07-04T00:00:00",
            Some("07-06T07:00:00"),
        ),
        (
            "0 0 13 * 5",
            "UTC",
            "07-01T00:00:00",
            Some("07-03T00:00:00"),
        ),
        // The clocks skip 02:30 that night.
        (
            "30 2 * * *",
            "America/New_York",
            "03-08T00:00:00",
            Some("03-08T07:00:00"),
        ),
        ("0 0 30 2 *", "UTC", "01-01T00:00:00", None),
    ] {
        let found = Schedule::new(cron, zone).unwrap().next_after(time(after));
        assert_eq!(found, next.map(time), "{cron}");
    }
}

#[test]
fn a_schedule_comes_at_most_every_five_minutes_and_drops_what_it_missed() {
    let following = |cron, now| {
        let schedule = Schedule::new(cron, "UTC").unwrap();
        schedule
            .following(time("03-01T00:00:00"), time(now))
            .unwrap()
    };
    assert_eq!(
        following("* * * * *", "03-01T00:00:02"),
        time("03-01T00:05:00")
    );
    assert_eq!(
        following("*/5 * * * *", "03-01T00:00:02"),
        time("03-01T00:05:00")
    );
    assert_eq!(
        following("0 * * * *", "03-04T07:30:00"),
        time("03-04T08:00:00")
    );
}

fn dispatch(given: serde_json::Value) -> Result<serde_json::Value, String> {
    let triggers = on("{workflow_dispatch: {inputs: {
        who: {required: true}, dry: {type: boolean}, n: {type: number, default: 3},
        level: {type: choice, options: [1, high], default: high}, note: }}}");
    let given = Value::from(given);
    let inputs = triggers
        .dispatch()
        .unwrap()
        .resolve(given.as_object().unwrap());
    let inputs = inputs.map_err(|error| error.to_string())?;
    Ok(json!([inputs.typed, inputs.text]))
}

#[test]
fn inputs_get_their_types_and_defaults() {
    assert_eq!(
        dispatch(json!({ "WHO": "me" })).unwrap(),
        json!([
            { "who": "me", "dry": false, "n": "3", "level": "high", "note": "" },
            { "who": "me", "dry": "false", "n": "3", "level": "high", "note": "" },
        ])
    );
    assert_eq!(
        dispatch(json!({ "who": "7", "dry": "True", "n": "1.5", "level": "1" })),
        dispatch(json!({ "who": 7, "dry": true, "n": "1.5", "level": 1 }))
    );
}

#[test]
fn bad_inputs_are_refused_by_name() {
    #[rustfmt::skip]
    let cases = [
        (json!({ "who": "" }), "the input `who` is required"),
        (json!({ "levle": "1" }), "the workflow has no input `levle`; did you mean `level`?"),
        (json!({ "who": "a", "dry": "yes" }), "the input `dry` must be `true` or `false`, not `yes`"),
        (json!({ "who": "a", "n": "inf" }), "the input `n` must be a number, not `inf`"),
        (json!({ "who": "a", "level": "low" }), "the input `level` must be one of `1`, `high`, not `low`"),
        (json!({ "who": [] }), "the input `who` must be a string, not `Array`"),
        (json!({ "who": "a".repeat(65_536) }), "the inputs have more than 65535 characters"),
    ];
    for (given, error) in cases {
        assert_eq!(dispatch(given).unwrap_err(), error);
    }
}

#[test]
fn only_a_pull_request_has_a_base_and_a_head() {
    let payload = Value::from(json!({
        "repository": { "id": 5_000_000_001_u64 },
        "pull_request": { "base": { "ref": "main" }, "head": { "ref": "fix" } },
    }));
    let context = |event_name| {
        let occasion = Occasion {
            event_name,
            git_ref: "refs/pull/7/merge",
            ..Occasion::default()
        };
        occasion.context(&payload)
    };
    let shown = |context: Object| {
        ["ref_name", "head_ref", "repository_id"].map(|key| context.get(key).unwrap().to_string())
    };
    assert_eq!(
        shown(context("pull_request")),
        ["7/merge", "fix", "5000000001"]
    );
    assert_eq!(shown(context("pull_request_review"))[1], "");
}
