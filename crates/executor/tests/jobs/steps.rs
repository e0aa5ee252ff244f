use crosscheck_protocol::Conclusion;

use crate::harness::Machine;

#[tokio::test]
async fn a_failure_skips_all_but_the_steps_that_ask_to_run() {
    let ran = Machine::new()
        .run(
            r#"
        steps:
          - {id: soft, run: exit 2, continue-on-error: true}
          - run: |

              echo ${{ steps.soft.outcome }} ${{ steps.soft.conclusion }}
              exit 3
          - {name: Never, id: never, run: echo never}
          - {if: failure(), run: "echo ${{ job.status }} ${{ steps.never.outcome }}"}
          - {if: cancelled(), run: echo never}
          - {if: always() && env.GO, env: {GO: x}, name: "For ${{ github.job }}", run: "true"}
    "#,
        )
        .await
        .expect(Conclusion::Failure);
    assert_eq!(
        ran.conclusions(),
        "success failure skipped success skipped success"
    );
    assert_eq!(
        ran.printed(2),
        "failure success\n##[error]Process completed with exit code 3."
    );
    assert_eq!(ran.printed(4), "failure skipped");

    let steps = &ran.completion.steps;
    let names: Vec<_> = steps.iter().map(|step| step.name.as_str()).collect();
    assert_eq!(
        names[..4],
        [
            "Set up job",
            "Run exit 2",
            "Run echo failure success",
            "Never"
        ]
    );
    assert_eq!(names[6..], ["For test", "Complete job"]);
    assert!(
        steps
            .windows(2)
            .all(|pair| pair[0].log_end == Some(pair[1].log_start))
    );
    let (ended, started): (Vec<_>, Vec<_>) = ran
        .reports
        .into_iter()
        .partition(|report| report.conclusion.is_some());
    assert_eq!(&ended, steps);
    assert_eq!(
        started.iter().map(|step| step.number).collect::<Vec<_>>(),
        [1, 2, 3, 5, 7, 8]
    );
}

#[tokio::test]
async fn shells_and_folders_follow_the_step_then_the_defaults() {
    let ran = Machine::new()
        .run(
            r#"
        defaults: {run: {working-directory: sub}}
        steps:
          - {run: "false | true; mkdir sub", working-directory: .}
          - {run: basename "$PWD"}
          - {run: false | true, shell: bash, continue-on-error: true}
          - {run: "false; echo on", shell: sh, continue-on-error: true}
          - {run: "echo $WORD", shell: "env 'WORD=two words' sh {0}"}
    "#,
        )
        .await
        .passed();
    assert_eq!(ran.printed(2), "sub");
    assert_eq!(
        ran.printed(3),
        "##[error]Process completed with exit code 1."
    );
    assert_eq!(
        ran.printed(4),
        "##[error]Process completed with exit code 1."
    );
    assert_eq!(ran.printed(5), "two words");
}

#[tokio::test]
async fn variables_override_each_other_in_order() {
    let ran = Machine::new().run(r#"
        env: {B: job, C: job, D: job, GITHUB_JOB: forged}
        steps:
          - run: printf 'C=file\nD=file\nNODE_OPTIONS=--bad\n' >> "$GITHUB_ENV"
          - env: {D: "step over ${{ env.D }}"}
            run: echo $A $B $C $D $GITHUB_JOB
          - run: |
              echo $D $GITHUB_ACTIONS $GITHUB_ACTION $GITHUB_REF_PROTECTED $RUNNER_NAME $RUNNER_OS
              test "$NODE_OPTIONS" != --bad -a "$PWD" = "$GITHUB_WORKSPACE" -a -w "$RUNNER_TOOL_CACHE"
              tr -d ' \n' < "$GITHUB_EVENT_PATH"
              env | grep ghs_0123 || true
    "#).await.passed();
    assert_eq!(ran.printed(2), "workflow job file step over file test");
    assert_eq!(
        ran.printed(3),
        "file true __run_3 false bench-1 Linux\n{\"number\":12}"
    );
}

#[tokio::test]
async fn steps_pass_on_outputs_and_paths() {
    let ran = Machine::new()
        .run(
            r#"
        outputs:
          cuda: ${{ steps.a.outputs.cuda }}
          notes: ${{ steps.a.outputs.notes }}
          old: ${{ steps.a.outputs.old }}
          wide: ${{ steps.b.outputs.wide }}
          stale: ${{ steps.b.outputs.cuda }}
          secret: token ${{ secrets.alias }}
        steps:
          - id: a
            run: |
              printf '\xef\xbb\xbfcuda=12.4\r\nnotes<<E\r\none\r\ntwo\r\nE\r\n' >> "$GITHUB_OUTPUT"
              echo '::set-output name=old::style'
              echo '# Done' >> "$GITHUB_STEP_SUMMARY"
              for version in old new; do
                mkdir $version; printf '#!/bin/sh\necho %s\n' $version > $version/uname
                chmod +x $version/uname; echo "$PWD/$version" >> "$GITHUB_PATH"
              done
          - id: b
            run: uname; printf '\xff\xfew\0i\0d\0e\0=\0y\0\r\0\n\0' >> "$GITHUB_OUTPUT"
          - run: rm -r "$RUNNER_TEMP"
          - run: test -f "$GITHUB_STATE"
    "#,
        )
        .await
        .passed();
    assert_eq!(ran.completion.summaries[0].markdown, "# Done\n");
    assert_eq!(ran.printed(2), "new");
    let expected = [
        ("cuda", "12.4"),
        ("notes", "one\ntwo"),
        ("old", "style"),
        ("wide", "y"),
    ];
    assert_eq!(
        ran.completion.result.outputs,
        expected
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    );
    assert!(
        ran.log()
            .contains("##[warning]The output 'secret' is dropped")
    );
}

#[tokio::test]
async fn what_cannot_be_done_fails_by_name() {
    let machine = Machine::new();
    for (step, message) in [
        (
            "{run: x, shell: 'no-such-shell {0}'}",
            "Cannot find the shell `no-such-shell`",
        ),
        ("{run: x, shell: perl}", "Invalid shell 'perl'"),
        (
            "{run: x, working-directory: absent}",
            "widget/absent does not exist",
        ),
        (
            "{run: '${{ fromJSON(github.job) }}'}",
            "Cannot evaluate `run`",
        ),
        ("{run: x, if: fromJSON(github.job)}", "Cannot evaluate `if`"),
        (
            "{run: x, timeout-minutes: '${{ github.job }}'}",
            "`timeout-minutes` must be a number",
        ),
        (
            r#"{run: x, env: {BAD: "a\0b"}}"#,
            "Cannot set the variable \"BAD\"",
        ),
        (
            "{run: echo stray >> $GITHUB_OUTPUT}",
            "Invalid $GITHUB_OUTPUT: line 1",
        ),
        (
            "{run: truncate -s 17M $GITHUB_ENV}",
            "$GITHUB_ENV: it is over the limit of 16 MiB",
        ),
        (
            "{run: 'echo ::set-env name=A::b'}",
            "The `set-env` command is disabled",
        ),
        ("{run: kill -9 $$}", "exit code 137"),
        ("{uses: actions/cache@v4}", "the action `actions/cache@v4`"),
    ] {
        machine
            .run(&format!("steps: [{step}]"))
            .await
            .failed_with(message);
    }
}

#[tokio::test]
async fn outputs_past_the_limit_fail_the_job() {
    let ran = Machine::new()
        .run(
            r#"
        outputs: {big: "${{ steps.a.outputs.big }}"}
        steps:
          - id: a
            run: (printf big=; head -c 1048576 /dev/zero | tr '\0' x) >> "$GITHUB_OUTPUT"
    "#,
        )
        .await
        .failed_with("over the limit");
    assert!(ran.completion.result.reason.unwrap().contains("outputs"));
}

#[tokio::test]
async fn a_step_that_replaces_the_path_still_has_a_shell() {
    let ran = Machine::new()
        .run("steps: [{run: echo $PATH, env: {PATH: /nowhere}}]")
        .await;
    assert_eq!(ran.passed().printed(1), "/nowhere");
}

#[tokio::test]
async fn a_step_can_forgive_itself() {
    Machine::new()
        .run(
            r#"
        steps:
          - id: test
            run: echo flaky=yes | tee -a $GITHUB_OUTPUT >> $GITHUB_ENV; exit 1
            continue-on-error: ${{ steps.test.outputs.flaky == 'yes' && env.flaky == 'yes' }}
    "#,
        )
        .await
        .passed();
}

#[tokio::test]
async fn defaults_are_evaluated_before_the_steps() {
    let ran = Machine::new()
        .run(
            r#"
        env: {DIR: /usr}
        defaults: {run: {working-directory: "${{ env.DIR }}"}}
        steps:
          - {run: pwd, env: {DIR: /etc}}
    "#,
        )
        .await;
    assert_eq!(ran.passed().printed(1), "/usr");
}

#[tokio::test]
async fn an_earlier_steps_file_says_nothing_for_a_later_step() {
    let job = r#"steps:
        - run: echo "OLD=$GITHUB_ENV" >> "${{ github.env }}"
        - run: echo A=stale >> "$OLD"; echo B=fresh >> "$FILE"
          env: {FILE: '${{ github.env }}'}
        - run: echo $A $B"#;
    let ran = Machine::new().run(job).await.passed();
    assert_eq!(ran.printed(3), "workflow fresh");
}

#[tokio::test]
async fn an_empty_working_directory_is_the_workspace() {
    let job = r#"defaults: {run: {working-directory: absent}}
        steps:
        - run: echo "${PWD##*/}"
          working-directory: ${{ github.none }}
"#;
    let ran = Machine::new().run(job).await.passed();
    assert_eq!(ran.printed(1), "widget");
}
