use std::fs;

use crosscheck_protocol::{Annotation, AnnotationLevel, Summary};
use serde_json::{Value, json};

use crate::harness::{Machine, Ran};

/// Each as `step level path:lines:columns title: message`, with 0 for a number that is absent.
fn annotations(ran: &Ran) -> Vec<String> {
    let show = |it: &Annotation| {
        let [a, b, c, d] = [it.start_line, it.end_line, it.start_column, it.end_column]
            .map(Option::unwrap_or_default);
        let [path, title] = [&it.path, &it.title].map(|text| text.as_deref().unwrap_or("-"));
        let (step, level, message) = (it.step, it.level, &it.message);
        format!("{step} {level:?} {path}:{a}-{b}:{c}-{d} {title}: {message}")
    };
    ran.completion.annotations.iter().map(show).collect()
}

fn with_matchers(matchers: Value) -> Machine {
    let machine = Machine::new();
    let file = json!({"problemMatcher": matchers});
    fs::write(machine.out("matchers.json"), format!("\u{feff}{file}")).unwrap();
    machine
}

#[tokio::test]
async fn commands_annotate_a_place() {
    let ran = Machine::new()
        .run(
            r#"
        steps:
          - run: |
              echo "::error file=$PWD/src/a.rs,line=3,col=2,endColumn=9,title=A%2C B::one%0Atwo"
              echo "::warning file=./b.rs,line=3,endLine=5,col=2::spans"
              echo "::notice file=/etc/hosts,line=5,endLine=3::backwards"
              echo "::notice endLine=4::end alone"
              echo "::warning::"
    "#,
        )
        .await
        .passed();
    assert_eq!(
        annotations(&ran),
        [
            "2 Failure src/a.rs:3-0:2-9 A, B: one\ntwo",
            "2 Warning b.rs:3-5:0-0 -: spans",
            "2 Notice -:0-0:0-0 -: backwards",
            "2 Notice -:4-4:0-0 -: end alone",
        ]
    );
}

#[tokio::test]
async fn annotations_and_summaries_stay_within_limits() {
    let chatty =
        "run: 'for n in {1..12}; do echo ::warning::$n; done; echo hi > $GITHUB_STEP_SUMMARY'";
    let large = "run: 'yes | head -c 1048577 > $GITHUB_STEP_SUMMARY; printf ::error::%05000d 1'";
    let job = format!("steps: [{}, {large}]", [chatty; 21].join(", "));
    let ran = Machine::new().run(&job).await.passed();
    let kept = &ran.completion.annotations;
    assert_eq!(kept.len(), Annotation::MAX_PER_JOB);
    assert_eq!(kept.iter().filter(|it| it.step == 2).count(), 10);
    assert_eq!(kept[49].level, AnnotationLevel::Failure);
    assert_eq!(kept[49].message.len(), Annotation::MAX_TEXT_CHARS);
    assert_eq!(ran.completion.summaries.len(), Summary::MAX_PER_JOB);
    assert!(ran.printed(21).contains("keeps those of 20 steps"));
    assert!(ran.printed(22).contains("over the limit of 1 MiB"));
}

#[tokio::test]
async fn matchers_find_problems_until_they_are_removed() {
    let machine = with_matchers(json!([
        {"owner": "cc", "severity": "warning", "fromPath": "src/Makefile", "pattern": [{
            "regexp": r"^(?!ignore)(\S+):(\d+):(\d+): (?:(\w+): )?(.*)$",
            "file": 1, "line": 2, "column": 3, "severity": 4, "message": 5,
        }]},
        {"owner": "lint", "pattern": [
            {"regexp": r"^(\S+\.c)$", "file": 1},
            {"regexp": r"^\s+(\d+) (.*)$", "line": 1, "message": 2, "loop": true},
        ]},
    ]));
    let ran = machine
        .run(
            r#"
        steps:
          - run: |
              git init -q app; git -C app remote add origin git@localhost:Acme/widget.git
              mkdir src; touch app/a.c src/other.c; echo "::add-matcher::$OUT/matchers.json"
          - run: |
              printf '\e[1m../app/a.c:1:2:\e[0m error: bad\r\n'
              printf '%s\n' 'other.c:3:4: odd' 'a.c:1:1: note: see' 'ignore.c:1:1: this'
              printf '%s\n' app/a.c '  7 first' '  8 second' '' '  9 stray' app/a.c
          - run: |
              echo '  10 of another step'
              echo '::remove-matcher owner=CC::'; echo 'a.c:1:1: gone'
              echo "::remove-matcher::$OUT/matchers.json"; printf 'app/a.c\n  1 gone\n'
    "#,
        )
        .await
        .passed();
    assert_eq!(
        annotations(&ran),
        [
            "3 Failure a.c:1-0:2-0 -: bad",
            "3 Warning -:3-0:4-0 -: odd",
            "3 Failure a.c:7-0:0-0 -: first",
            "3 Failure a.c:8-0:0-0 -: second",
        ]
    );
    assert!(ran.printed(2).starts_with(
        "##[error]../app/a.c:1:2: error: bad\n##[warning]other.c:3:4: odd\na.c:1:1: note: see\n"
    ));
}

#[tokio::test]
async fn a_line_cannot_hold_a_job_up() {
    let machine = with_matchers(json!([
        {"owner": "linear", "pattern": [{"regexp": "^(a+)+$", "message": 1}]},
        {"owner": "slow", "pattern": [{"regexp": r"^(a|a(?=a))+\1$", "message": 1}]},
    ]));
    let ran = machine
        .run(
            r#"
        steps:
          - run: |
              echo "::add-matcher::$OUT/matchers.json"
              yes "$(printf %060d | tr 0 a)!" | head -100; echo aaa
    "#,
        )
        .await
        .passed();
    assert!(ran.log().contains("'slow' is too slow, and is removed"));
    assert_eq!(annotations(&ran), ["2 Failure -:0-0:0-0 -: aaa"]);
}

#[tokio::test]
async fn a_faulty_matcher_fails_its_step() {
    for (pattern, message) in [
        (json!({"regexp": "(", "message": 0}), "invalid `regexp` '('"),
        (json!({"regexp": "a", "message": 1}), "no such group"),
        (json!({"regexp": "a"}), "no pattern sets `message`"),
        (json!({"message": 0, "loop": true}), "may `loop`"),
    ] {
        with_matchers(json!([{"owner": "x", "pattern": [pattern]}]))
            .run(r#"steps: [run: 'echo "::add-matcher::$OUT/matchers.json"']"#)
            .await
            .failed_with(message);
    }
}

#[tokio::test]
async fn old_commands_work_where_they_are_allowed() {
    let ran = Machine::new()
        .run(
            r#"
        steps:
          - env: {ACTIONS_ALLOW_UNSECURE_COMMANDS: true}
            run: |
              echo ::echo::on; echo '::set-env name=A::old'; echo ::add-mask::$((6 * 7))hush
              echo ::echo::off; echo ::add-path::/opt/old
          - run: echo $A ${PATH%%:*}
          - run: echo '::set-env name=A::refused'
    "#,
        )
        .await
        .failed_with("The `set-env` command is disabled");
    assert_eq!(
        ran.printed(1),
        "::set-env name=A::old\n::add-mask::***\n::echo::off"
    );
    assert_eq!(ran.printed(2), "old /opt/old");
}

#[tokio::test]
async fn what_precedes_a_mistake_in_a_file_counts() {
    let ran = Machine::new()
        .run(
            r#"
        steps:
          - run: printf 'A=kept\nstray\nB=lost\n' >> $GITHUB_ENV
          - {run: echo $A $B, if: failure()}
    "#,
        )
        .await
        .failed_with("Invalid $GITHUB_ENV: line 2");
    assert_eq!(ran.printed(2), "kept workflow");
}
