use crosscheck_executor::Cancellation;
use crosscheck_protocol::Conclusion;
use serde_json::json;

use crate::harness::Machine;
use crate::javascript::publish_stages;

/// An `action.yml` that takes the input `tag`. Each step is the inside of a flow mapping.
fn composite(steps: &[&str]) -> String {
    let steps = steps.iter().map(|step| match step.contains("run:") {
        true => format!("  - {{shell: bash, {step}}}\n"),
        false => format!("  - {{{step}}}\n"),
    });
    let steps = String::from_iter(steps);
    format!("inputs: {{tag: {{}}}}\nruns:\n  using: composite\n  steps:\n{steps}")
}

fn trace(text: &str) -> String {
    format!(r#"run: 'echo "{text}" >> "$OUT/trace"'"#)
}

#[tokio::test]
async fn each_use_has_its_own_inputs_steps_and_env() {
    let machine = Machine::new();
    let outer = r#"
        inputs: {tag: {default: plain}, flag: {default: false}}
        outputs:
          both: {value: "${{ steps.a.outputs.own }}+${{ steps.inner.outputs.own }}"}
        runs:
          using: composite
          steps:
            - id: a
              shell: bash
              run: echo own=${{ inputs.tag }} >> $GITHUB_OUTPUT; printf 'A=file\nB=file\n' >> $GITHUB_ENV
            - id: inner
              uses: acme/a/inner@v1
              env: {C: outer}
            - shell: sh
              if: inputs.flag
              run: echo "outer ${{ inputs.tag }} $A $B [$C$INPUT_TAG] ${PWD##*/}" >> $OUT/trace"#;
    let inner = r#"
        outputs: {own: {value: "${{ steps.a.outputs.own }}"}}
        runs:
          using: composite
          steps:
            - id: a
              shell: bash
              run: |
                echo "inner [${{ inputs.tag }}${{ steps.a.outputs.own }}] $A $B $C" >> $OUT/trace
                echo own=inner >> $GITHUB_OUTPUT"#;
    machine.publish(
        "acme/a@v1",
        &[("action.yml", outer), ("inner/action.yml", inner)],
    );
    let ran = machine
        .run(
            r#"
        defaults: {run: {working-directory: /}}
        steps:
          - {id: a, uses: acme/a@v1, with: {tag: first}, env: {B: step}}
          - {id: b, uses: acme/a@v1}
          - run: echo ${{ steps.a.outputs.both }} ${{ steps.b.outputs.both }} [${{ steps.a.outputs.own }}${{ steps.inner.outcome }}$C] $B
    "#,
        )
        .await
        .passed();
    assert_eq!(
        machine.lines("trace"),
        [
            "inner [] file step outer",
            "outer first file step [] widget",
            "inner [] file file outer",
            "outer plain file file [] widget",
        ]
    );
    assert_eq!(ran.printed(3), "first+inner plain+inner [] file");
}

#[tokio::test]
async fn status_functions_ask_about_the_action() {
    let machine = Machine::new();
    let status = "${{ github.action_status }} ${{ job.status }}";
    let steps = composite(&[
        "id: soft, run: exit 1, continue-on-error: true",
        &trace(&format!("${{{{ steps.soft.outcome }}}} {status}")),
        &format!("if: failure(), {}", trace("too early")),
        "id: hard, run: 'echo n=2 >> $GITHUB_OUTPUT; exit 1'",
        &trace("too late"),
        &format!("if: failure(), {}", trace(status)),
    ]);
    let outputs = "outputs: {n: {value: '${{ steps.hard.outputs.n }}'}}";
    machine.publish("acme/a@v1", &[("action.yml", &(steps + outputs))]);
    let ran = machine
        .run(
            r#"
        steps:
          - {id: a, uses: acme/a@v1, continue-on-error: true}
          - run: echo ${{ steps.a.outputs.n }} ${{ steps.a.outcome }}; exit 1
          - {uses: acme/a@v1, if: always()}
    "#,
        )
        .await;
    assert_eq!(ran.conclusions(), "success failure failure");
    assert!(ran.printed(2).starts_with("2 failure\n"));
    assert_eq!(
        machine.lines("trace"),
        [
            "failure success success",
            "failure success",
            "failure success failure",
            "failure failure",
        ]
    );
}

#[tokio::test]
async fn github_describes_the_action() {
    let machine = Machine::new();
    let show = trace("$GITHUB_ACTION ${GITHUB_ACTION_PATH#*/slot/} [$REF] [$GITHUB_ACTION_REF]");
    let show = format!("env: {{REF: '${{{{ github.action_ref }}}}'}}, {show}");
    let (outer, inner) = (composite(&["uses: $/inner", &show]), composite(&[&show]));
    let files = [("action.yml", &*outer), ("inner/action.yml", &inner)];
    machine.publish("acme/a@v1", &files);
    machine.publish("acme/shared@abc", &files);
    let mut job = machine.job(&format!(
        "steps: [uses: acme/a@v1, uses: $/inner, {{{show}}}, run: 'echo ${{{{ job.workflow_sha }}}}']"
    ));
    let context = json!({"workflow_repository": "acme/shared", "workflow_sha": "abc"});
    job.contexts.insert("job", context);
    let ran = machine.run_job(&job, &Cancellation::default()).await;
    assert_eq!(ran.passed().printed(4), "abc");
    assert_eq!(
        machine.lines("trace"),
        [
            "__acme_a _actions/acme/a/v1/inner [v1] []",
            "__acme_a _actions/acme/a/v1 [v1] []",
            "__selfRepository _actions/acme/shared/abc/inner [abc] []",
            "__run  [] []",
        ]
    );
}

#[tokio::test]
async fn nested_pre_and_post_belong_to_the_outer_step() {
    let machine = Machine::new();
    publish_stages(&machine, "acme/both@v1", "pre: pre.js, post: post.js");
    publish_stages(&machine, "acme/after@v1", "post: post.js");
    let outer = composite(&[
        "id: key, run: 'echo key=k >> $GITHUB_OUTPUT'",
        "uses: acme/after@v1, with: {tag: '${{ inputs.tag }}-${{ steps.key.outputs.key }}'}",
        "uses: acme/after@v1, with: {tag: never}, if: false",
        "uses: acme/a/inner@v1, with: {tag: deep}",
        "uses: ./local, with: {tag: local}",
    ]);
    let inner = composite(&["uses: acme/both@v1, with: {tag: '${{ inputs.tag }}'}"]);
    let local = inner.replace("both", "after");
    machine.publish(
        "acme/a@v1",
        &[
            ("action.yml", &outer),
            ("inner/action.yml", &inner),
            ("local/action.yml", &local),
        ],
    );
    let ran = machine
        .run(
            r#"
        steps:
          - {name: Copy, run: 'cp -r "$OUT/published/acme/a@v1/local" .'}
          - {name: Use, uses: acme/a@v1, with: {tag: x}}
    "#,
        )
        .await
        .passed();
    assert_eq!(ran.names(), ["Pre Use", "Copy", "Use", "Post Use"]);
    assert_eq!(
        machine.lines("trace").join(","),
        "pre deep [],main x-k [],main deep [pr],main local [],\
         post local [ma],post deep [prma],post x-k [ma]"
    );
}

#[tokio::test]
async fn nesting_is_bounded() {
    let machine = Machine::new();
    let (remote, local) = (composite(&["uses: acme/a@v1"]), composite(&["uses: ./"]));
    machine.publish(
        "acme/a@v1",
        &[("action.yml", &remote), ("action.yaml", &local)],
    );
    let copy = "run: 'cp $OUT/published/acme/a@v1/action.yaml .'";
    for steps in ["uses: acme/a@v1".to_owned(), format!("{copy}, uses: ./")] {
        let ran = machine.run(&format!("steps: [{steps}]")).await;
        ran.failed_with("nest more than 10 deep");
    }

    for level in 0..5 {
        let next = format!("uses: acme/wide@{}", level + 1);
        let step = if level < 4 { &next } else { "run: a" };
        let wide = composite(&[step; 200]);
        machine.publish(&format!("acme/wide@{level}"), &[("action.yml", &wide)]);
    }
    let ran = machine.run("steps: [uses: acme/wide@0]").await;
    ran.failed_with("at most 10000 steps");
}

#[tokio::test]
async fn a_time_limit_covers_the_steps_within() {
    let machine = Machine::new();
    let late = format!("if: always(), {}", trace("late"));
    let steps = composite(&["run: exec sleep 600", &late]);
    machine.publish("acme/a@v1", &[("action.yml", &steps)]);
    let ran = machine
        .run("steps: [{uses: acme/a@v1, timeout-minutes: 0.002}]")
        .await;
    ran.failed_with("The step timed out");
    assert_eq!(machine.lines("trace"), [""; 0]);
}

#[tokio::test]
async fn cancelling_leaves_the_steps_that_clean_up() {
    let machine = Machine::new();
    publish_stages(&machine, "acme/after@v1", "post: post.js");
    let slow = composite(&[
        "uses: acme/after@v1, with: {tag: a}",
        "run: 'touch $OUT/running; exec sleep 600'",
        &trace("next"),
        &format!("if: failure(), {}", trace("failure")),
        &format!("if: cancelled(), {}", trace("cancelled")),
    ]);
    let tidy = composite(&[&trace("tidy")]);
    machine.publish(
        "acme/a@v1",
        &[("action.yml", &slow), ("tidy/action.yml", &tidy)],
    );
    let job = machine.job("steps: [uses: acme/a@v1, {uses: acme/a/tidy@v1, if: always()}]");
    let cancellation = Cancellation::default();
    let cancel = async {
        machine.signal("running").await;
        cancellation.cancel();
    };
    let (ran, ()) = tokio::join!(machine.run_job(&job, &cancellation), cancel);
    let ran = ran.expect(Conclusion::Cancelled);
    assert_eq!(ran.conclusions(), "cancelled success success");
    assert_eq!(
        machine.lines("trace"),
        ["main a []", "cancelled", "tidy", "post a [ma]"]
    );
}

#[tokio::test]
async fn a_condition_that_cannot_be_evaluated_ends_the_action() {
    let machine = Machine::new();
    let steps = [
        format!("if: fromJSON(github.job), {}", trace("broken")),
        format!("if: always(), {}", trace("within")),
    ];
    let action = composite(&[&steps[0], &steps[1]]);
    machine.publish("acme/a@v1", &[("action.yml", &action)]);
    let job = format!(
        "steps: [uses: acme/a@v1, {{if: always(), {}}}]",
        trace("after")
    );
    machine.run(&job).await.failed_with("Cannot evaluate `if`");
    assert_eq!(machine.lines("trace"), ["after"]);
}
