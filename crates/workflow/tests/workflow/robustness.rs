//! Files as editors save them, and files that are too large, too deep or damaged.

use crosscheck_expr::Scope;
use crosscheck_workflow::{MAX_FILE_BYTES, Workflow};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::procedure::{SAMPLE, procedure};
use crate::{PATH, errors, parse, with_job};

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let windows = |source: &str| format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert_eq!(procedure(&windows(SAMPLE)), procedure(SAMPLE));
    let invalid = SAMPLE.replace("name:", "nmae:");
    assert_eq!(errors(windows(&invalid)), errors(invalid));
}

#[test]
fn utf16_is_named_as_the_cause() {
    for mark in ["\u{feff}", ""] {
        let bytes: Vec<_> = format!("{mark}{SAMPLE}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        assert!(errors(bytes).ends_with("save it as UTF-8"));
    }
}

#[test]
fn a_file_may_have_one_mebibyte() {
    let largest = format!("{SAMPLE}{}", "#".repeat(MAX_FILE_BYTES - SAMPLE.len()));
    parse(&largest);
    assert_eq!(errors(largest + "#"), "1:1: the file is larger than 1 MiB");
}

#[test]
fn nesting_is_limited_also_through_aliases() {
    let nested = |depth, inside| format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth));
    // Five levels lie above an axis.
    let matrix = |axes: String| with_job(&format!("strategy:\n  matrix:\n    {axes}"));
    parse(&matrix(format!("a: {}", nested(45, "1"))));
    for axes in [
        format!("a: {}", nested(46, "1")),
        format!("a: &a {}\n    b: {}", nested(30, "1"), nested(16, "*a")),
    ] {
        assert!(errors(matrix(axes)).ends_with("nests more than 50 levels deep"));
    }
    for opening in ["[", "{a: ", "- ", "? "] {
        assert!(
            errors(opening.repeat(100_000)).contains("more than 50 levels"),
            "{opening}"
        );
    }
}

#[test]
fn aliases_cannot_blow_a_file_up() {
    let level = |n: usize| {
        format!(
            "a{}: &a{} [{}]\n",
            n + 1,
            n + 1,
            format!("*a{n},").repeat(9)
        )
    };
    let many_nodes = format!("a0: &a0 []\n{}", (0..20).map(level).collect::<String>());
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(200));
    for bomb in [many_nodes, long_text] {
        assert!(errors(bomb).ends_with("anchors and aliases expand to more than 10 MiB"));
    }
    assert_eq!(
        errors("a: &a [*a]"),
        "1:8: an alias cannot be used inside its own anchor"
    );
}

#[test]
fn aliases_cannot_multiply_expressions() {
    let axis = format!(
        "[&a \"${{{{ '{}' }}}}\"{}]",
        "x".repeat(20_000),
        ", *a".repeat(60)
    );
    let source = with_job(&format!("strategy: {{matrix: {{a: {axis}}}}}"));
    assert!(errors(source).ends_with("aliases expand to more than 1 MiB of expressions"));
}

#[test]
fn the_number_of_values_is_limited() {
    let source = format!("[{}]", "a,".repeat(200_000));
    assert!(errors(source).ends_with("the file holds more than 200000 keys and values"));
}

#[test]
fn a_comment_needs_no_space_before_it() {
    let workflow = parse(&with_job("needs: []# none\nname: 'a'# b"));
    assert_eq!(workflow.jobs[0].unexpanded_name(&Scope::default()), "a");
    let many: String = (0..9).map(|n| format!("a{n}: []# b\n")).collect();
    assert!(errors(many).starts_with("9:7: invalid YAML: comments must be separated"));
}

#[test]
fn a_name_that_looks_like_a_number_stays_as_it_was_typed() {
    let on = "{workflow_run: {workflows: [3.10, 010]}}\nname: 1.0";
    let workflow = parse(&with_job("").replace("push", on));
    assert_eq!(workflow.display_name(), "1.0");
    let followed: Vec<_> = workflow.on.followed_workflows().collect();
    assert_eq!(followed, ["3.10", "010"]);
}

fn chain_of_jobs(count: usize) -> String {
    let job = |n| format!("  j{n}: {{runs-on: x, needs: j{}}}\n", n + 1);
    format!(
        "on: push\njobs:\n{}  j{count}: {{runs-on: x}}\n",
        (1..count).map(job).collect::<String>()
    )
}

#[test]
fn a_long_chain_of_jobs_needs_no_deep_stack() {
    assert_eq!(parse(&chain_of_jobs(20_000)).jobs.len(), 20_000);
}

#[test]
fn a_large_env_is_not_copied_to_many_jobs() {
    let source = format!("{}env: {{A: {}}}", chain_of_jobs(100), "x".repeat(500_000));
    assert!(errors(source).ends_with("come to more than 32 MiB"));
}

const PIECES: &[&str] = &[
    "", "\n", "\r", "\t", " ", ": ", "- ", "? ", "[", "]", "{", "}", "'", "\"", "&a ", "*shared",
    "!!int ", "|", ">-", "#", "${{", "}}", "é", "\u{feff}", "\n---\n", "null", ".nan",
];

proptest! {
    #![proptest_config(Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_damaged_file_gives_a_model_or_diagnostics_within_the_file(
        edits in prop::collection::vec((any::<Index>(), 0..6usize, select(PIECES)), 1..4),
    ) {
        let mut chars: Vec<char> = SAMPLE.chars().collect();
        for (index, removed, piece) in edits {
            let start = index.index(chars.len());
            chars.splice(start..chars.len().min(start + removed), piece.chars());
        }
        let source: String = chars.into_iter().collect();
        match Workflow::parse(PATH, source.as_bytes()) {
            Ok(workflow) => {
                for job in &workflow.jobs {
                    prop_assert!(!job.unexpanded_name(&Scope::default()).is_empty());
                }
                let read_back = serde_json::from_value(serde_json::json!(procedure(&source)));
                prop_assert_eq!(procedure(&source), read_back.unwrap());
            }
            Err(invalid) => {
                prop_assert!((1..=10).contains(&invalid.diagnostics.len()));
                let lines = 1..=source.split(['\n', '\r']).count() + 1;
                prop_assert!(invalid.diagnostics.iter().all(|found| lines.contains(&(found.position.line as usize))));
            }
        }
    }
}
