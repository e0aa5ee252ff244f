use crate::harness::Machine;

#[tokio::test]
async fn stored_secrets_are_readable_and_never_shown() {
    let mut machine = Machine::new();
    machine.secrets = vec![("KEY", "first-line\nsecond-line"), ("PIN", "p@ss/4815")];
    let ran = machine
        .run(
            r#"
        env: {KEY: "${{ secrets.key }}"}
        outputs: {leak: "${{ secrets.PIN }}"}
        steps:
          - env: {ALL: "${{ toJSON(secrets) }}"}
            run: |
              echo "${#KEY} [${{ secrets.ABSENT }}] $KEY"
              printf %s '${{ secrets.PIN }}' | base64
              echo "::error title=${{ secrets.PIN }},file=${{ secrets.PIN }}::is ${{ secrets.PIN }}"
              echo "$ALL" >> "$GITHUB_STEP_SUMMARY"
    "#,
        )
        .await
        .passed();
    assert_eq!(ran.printed(1), "22 [] ***\n***\n***\n##[error]is ***");
    let all = format!("{}{:?}", ran.log(), ran.completion);
    assert!(!all.contains("-line") && !all.contains("ss/4815"), "{all}");
    assert!(
        ran.completion.summaries[0]
            .markdown
            .contains(r#""PIN": "***""#)
    );
}

#[tokio::test]
async fn a_secret_turns_debugging_on_and_is_not_masked() {
    let mut machine = Machine::new();
    machine.secrets = vec![("ACTIONS_STEP_DEBUG", "true")];
    let ran = machine
        .run(r#"steps: [run: 'echo "::debug::true $RUNNER_DEBUG"']"#)
        .await;
    assert_eq!(ran.passed().printed(1), "##[debug]true 1");
}

#[tokio::test]
async fn a_renewed_token_replaces_the_old_one_everywhere() {
    let machine = Machine::new();
    let action = r#"
        inputs: {token: {default: "${{ github.token }}"}}
        runs:
          using: composite
          steps:
            - {shell: bash, run: 'echo ghs_$((6 * 7))renewed > $OUT/next-token'}
            - shell: bash
              run: echo ${{ inputs.token }} $STEP | tee -a $OUT/trace"#;
    machine.publish("acme/a@v1", &[("action.yml", action)]);
    let ran = machine
        .run(
            r#"
        env: {HEADER: "Bearer ${{ secrets.GITHUB_TOKEN }}"}
        steps:
          - {uses: acme/a@v1, env: {STEP: "${{ github.token }}"}}
          - run: touch $OUT/next-token
          - run: echo ${{ github.token }} ${{ secrets.alias }} ${{ secrets.GITHUB_TOKEN }} $HEADER >> $OUT/trace
    "#,
        )
        .await
        .passed();
    let trace = machine.lines("trace").join(",");
    assert_eq!(trace.replace("ghs_42renewed", "T"), "T T,T T T Bearer T");
    let log = ran.log();
    assert!(!log.contains("ghs_42renewed"));
    assert!(log.contains("##[warning]Cannot renew the job's token: the server is away"));
}
