//! Files that GitHub refuses.

use crate::{errors, parse, with_job};

#[test]
fn a_mistake_in_a_job_is_named_with_its_place() {
    let cases = [
        (
            "timeout-minute: 5",
            "4:5: unexpected key `timeout-minute`; did you mean `timeout-minutes`?",
        ),
        (
            "Needs: x",
            "4:5: unexpected key `Needs`; did you mean `needs`?",
        ),
        (
            "steps: [rnu: make]",
            "4:13: unexpected key `rnu`; did you mean `run`?",
        ),
        ("steps: [name: x]", "4:13: the key `run` is missing"),
        ("steps: [with: {a: b}]", "4:13: the key `uses` is missing"),
        (
            "steps: [{run: a, uses: a/b@c}]",
            "4:22: unexpected key `uses`",
        ),
        ("steps: \"a\\nb\"", "4:12: expected a list, found `a b`"),
        ("steps: make", "4:12: expected a list, found `make`"),
        (
            "timeout-minutes: '5'",
            "4:22: expected a number, found the string `5`",
        ),
        (
            "continue-on-error: yes",
            "4:24: expected `true` or `false`, found the string `yes`",
        ),
        (
            "runs-on:",
            "4:12: expected a string or a list or a mapping, found nothing",
        ),
        ("env: {a: 1, A: 2}", "4:17: `A` is already defined"),
        (
            "env: {a: 1, \"${{ 'a' }}\": 2}",
            "4:17: `a` is already defined",
        ),
        ("env: {a: [1]}", "4:14: expected a string, found a list"),
        (
            "<<: {}",
            "4:5: GitHub has no merge keys (`<<`); use an alias for the whole value",
        ),
        (
            "needs: ${{ inputs.job }}",
            "4:12: an expression is not allowed here",
        ),
        (
            "needs: biuld",
            "4:12: `build` needs `biuld`, which is not a job; did you mean `build`?",
        ),
        (
            "needs: build",
            "4:12: jobs need each other in a cycle: build -> build",
        ),
        (
            "permissions: {id-token: read}",
            "4:29: expected `none` or `write`, found `read`",
        ),
        (
            "container: {options: --rm}",
            "4:16: the key `image` is missing",
        ),
        (
            "strategy: {matrix: {os: []}}",
            "4:24: `matrix`: `os` has no values",
        ),
        (
            "steps: [{id: a, run: x}, {id: A, run: x}]",
            "4:35: another step of this job has the id `A`",
        ),
        (
            "steps: [{id: __a, run: x}]",
            "4:18: the id `__a` must not start with `__`",
        ),
        (
            "steps: [uses: actions/checkout]",
            "4:19: expected `owner/repository[/path]@ref`, `./path` or `docker://image`, found `actions/checkout`",
        ),
        (
            "if: !cancelled()",
            "4:9: unknown YAML tag `!cancelled()`; put a value that starts with `!` in quotes",
        ),
    ];
    let found = cases.map(|(keys, _)| (keys, errors(with_job(keys))));
    let wrong: Vec<_> = found
        .iter()
        .zip(cases)
        .filter(|(found, case)| found.1 != case.1)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_mistake_in_the_triggers_is_named_with_its_place() {
    for (on, expected) in [
        (
            "pull-request",
            "1:5: expected an event or a list or a mapping, found `pull-request`; did you mean `pull_request`?",
        ),
        (
            "{psuh: }",
            "1:6: expected an event, found `psuh`; did you mean `push`?",
        ),
        ("[]", "1:5: `on` names no event"),
        (
            "{push: {branch: main}}",
            "1:13: unexpected key `branch`; did you mean `branches`?",
        ),
        (
            "{push: {tags: 'v[0-9'}}",
            "1:19: the pattern `v[0-9` is invalid: a `[` is not closed",
        ),
        (
            "{push: {tags: 'v[9-0]'}}",
            "1:19: the pattern `v[9-0]` is invalid: a range in `[]` runs backwards",
        ),
        (
            "{schedule: [cron: '@daily']}",
            "1:23: `@daily` is not five fields: minute, hour, day, month, weekday",
        ),
    ] {
        assert_eq!(errors(with_job("").replace("push", on)), expected);
    }
}

#[test]
fn each_key_has_its_own_contexts_and_functions() {
    for (keys, allowed, refused) in [
        ("if: X", "always() && needs.a", "matrix.os"),
        ("name: ${{ X }}", "matrix.os", "env.NAME"),
        ("runs-on: ${{ X }}", "inputs.os", "secrets.OS"),
        ("strategy:\n  matrix: ${{ X }}", "needs.a", "matrix.os"),
        ("env:\n  A: ${{ X }}", "secrets.A", "runner.os"),
        ("outputs:\n  a: ${{ X }}", "steps.a", "hashFiles('a')"),
        (
            "steps:\n- run: a\n  if: X",
            "failure() && env.A",
            "secrets.A",
        ),
        ("steps:\n- run: ${{ X }}", "hashFiles('a')", "success()"),
    ] {
        parse(&with_job(&keys.replace('X', allowed)));
        let message = errors(with_job(&keys.replace('X', refused)));
        assert!(message.contains("Unrecognized"), "{keys}: {message}");
    }
}

#[test]
fn a_mistake_in_an_expression_is_placed_at_its_token() {
    for (keys, expected) in [
        (
            "if: githbu.ref",
            "4:9: Unrecognized named-value: 'githbu'; did you mean `github`?",
        ),
        (
            "name: 'it''s ${{ toJsno(1) }}'",
            "4:22: Unrecognized function: 'toJsno'; did you mean `toJSON`?",
        ),
        (
            "name: ${{ 1 && Always() }}",
            "4:20: Unrecognized function: 'Always'; `always` cannot be called here",
        ),
        (
            "if: 1 == env.A",
            "4:14: Unrecognized named-value: 'env'; here there is only `github`, `inputs`, `vars`, `needs`",
        ),
        (
            "steps:\n- run: | # os\n    echo os\n\n    échø os ${{ os }}",
            "8:21: Unrecognized named-value: 'os'",
        ),
        (
            "name: >-\n  a ${{ 1 ==\n  2 3 }}",
            "6:9: Unexpected symbol: '3'",
        ),
        (
            "env: {A: &a '${{ secrets.A }}'}\nname: *a",
            "5:11: Unrecognized named-value: 'secrets'; here there is only `github`, `inputs`, `vars`, `needs`, `strategy`, `matrix`",
        ),
    ] {
        assert_eq!(errors(with_job(keys)), expected);
    }
}

#[test]
fn a_misspelt_key_still_tells_the_kind_of_step() {
    assert_eq!(
        errors(with_job("steps: [{name: a, usse: a/b@c}]")),
        "4:23: unexpected key `usse`; did you mean `uses`?"
    );
}

#[test]
fn workflow_dispatch_takes_a_stray_scalar_but_no_misspelling() {
    let with = |keys| with_job("").replace("push", &format!("{{workflow_dispatch: {{{keys}}}}}"));
    parse(&with("description: by hand"));
    assert!(errors(with("input: ")).ends_with("did you mean `inputs`?"));
    assert!(errors(with("parameters: {a: b}")).ends_with("unexpected key `parameters`"));
}

#[test]
fn a_cycle_is_spelt_out_without_the_jobs_that_lead_to_it() {
    let job = |id, need| format!("  {id}: {{runs-on: x, needs: {need}}}\n");
    let jobs = [job("a", "b"), job("b", "c"), job("c", "B")].concat();
    assert_eq!(
        errors(format!("on: push\njobs:\n{jobs}")),
        "4:26: jobs need each other in a cycle: b -> c -> b"
    );
}

#[test]
fn ten_mistakes_are_reported_at_most() {
    let keys: String = (0..30).map(|n| format!("key{n}: 1\n")).collect();
    assert_eq!(errors(with_job(&keys)).lines().count(), 10);
}

#[test]
fn a_file_that_is_no_workflow_says_what_it_is() {
    assert_eq!(errors("# nothing\n"), "1:1: the file is empty");
    assert_eq!(errors("- a"), "1:1: expected a mapping, found a list");
    assert_eq!(errors("on: push"), "1:1: the key `jobs` is missing");
    assert_eq!(
        errors("on: push\njobs: {}"),
        "2:7: a workflow must have at least one job"
    );
    assert_eq!(
        errors("a: 1\n---\nb: 2"),
        "3:1: the file holds more than one YAML document"
    );
    assert_eq!(
        errors(b"on: push\nname: caf\xe9"),
        "2:10: the file is not UTF-8 text; save it as UTF-8"
    );
    assert!(errors("name:\u{a0}CI\non: push").ends_with("; line 1 has a no-break space"));
    assert!(errors("on: push\njobs:\n  a: b: c").starts_with("3:7: invalid YAML: "));
}
