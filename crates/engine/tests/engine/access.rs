use crosscheck_engine::Stored;
use crosscheck_workflow::Level::*;

use crate::driver::Driver;

/// `name=value` for each secret that the job would be sent, then the aliases of its token.
fn sent(run: &Driver, name: &str) -> Vec<String> {
    let secrets = |pairs: &[(&str, &str)]| {
        pairs
            .iter()
            .map(|(k, v)| (k.to_string(), v.to_string().into()))
            .collect()
    };
    let work = &run.active[name].1;
    let mut stored = Stored {
        shared: secrets(&[("A", "a"), ("B", "b"), ("KEY_ARM", "arm")]),
        ..Stored::default()
    };
    if work.access.environment.is_some() {
        stored.environment = secrets(&[("B", "env-b"), ("E", "env-e")]);
    }
    let access = serde_json::to_value(&work.access).unwrap();
    let access: crosscheck_engine::Access = serde_json::from_value(access).unwrap();
    let given = access
        .assign(work.job.clone(), &stored, Some("token".to_owned().into()))
        .unwrap();
    let secrets = given
        .secrets
        .iter()
        .map(|(name, value)| format!("{name}={}", value.expose()));
    secrets.chain(given.job.token_aliases).collect()
}

const ALL: (&str, &str) = (
    "all.yml",
    "
on: {workflow_call: {secrets: {b: , c: , t: }}}
jobs:
  j: {environment: {name: live, url: '${{ steps.x.outputs.url }}'}, env: {S: '${{ toJSON(secrets) }}'}, RUN}",
);

#[test]
fn a_job_is_sent_only_the_secrets_that_it_reads() {
    let run = Driver::new(
        "
  none: {RUN}
  one: {env: {X: '${{ secrets.b }}'}, RUN}
  live: {environment: live, env: {X: '${{ secrets[github.job] }}'}, RUN}
env: {W: '${{ secrets.A }}'}",
    );
    assert_eq!(sent(&run, "none"), ["A=a"]);
    assert_eq!(sent(&run, "one"), ["A=a", "B=b"]);
    assert_eq!(
        sent(&run, "live"),
        ["A=a", "B=env-b", "E=env-e", "KEY_ARM=arm"]
    );
}

#[test]
fn a_called_job_has_only_what_each_call_passes_or_inherits() {
    let middle = (
        "middle.yml",
        "on: {workflow_call: {secrets: {c: }}}\njobs: {m: {uses: ./all.yml, secrets: inherit}}",
    );
    let jobs = r#"
  bare: {uses: ./all.yml}
  heir: {uses: ./all.yml, secrets: inherit}
  deep: {uses: ./middle.yml, secrets: {c: '${{ secrets.missing || secrets.A }}'}}
  some:
    strategy: {matrix: {arch: [arm]}}
    uses: ./all.yml
    secrets: {b: x, c: "${{ secrets[format('KEY_{0}', matrix.arch)] }}", t: '${{ github.token }}'}"#;
    let run = Driver::calling(jobs, &[ALL, middle]);
    assert_eq!(sent(&run, "bare / j"), [""; 0]);
    assert_eq!(sent(&run, "heir / j").len(), 4);
    assert_eq!(sent(&run, "deep / m / j"), ["c=a"]);
    assert_eq!(sent(&run, "some (arm) / j"), ["b=env-b", "c=arm", "t"]);
}

#[test]
fn another_owners_workflow_inherits_nothing_and_knows_its_own_file() {
    let (ours, theirs) = (
        "Acme/ci/.github/workflows/all.yml@v1",
        "other/ci/.github/workflows/all.yml@v1",
    );
    let jobs = format!(
        "  ours: {{uses: {ours}, secrets: inherit}}\n  theirs: {{uses: {theirs}, secrets: inherit}}"
    );
    let run = Driver::calling(&jobs, &[(ours, ALL.1), (theirs, ALL.1)]);
    assert_eq!(sent(&run, "ours / j").len(), 4);
    assert_eq!(sent(&run, "theirs / j"), [""; 0]);
    assert_eq!(run.context("theirs / j", "job.workflow_ref"), theirs.into());
    assert_eq!(
        run.context("theirs / j", "job.workflow_repository"),
        "other/ci".into()
    );
}

#[test]
fn permissions_come_from_the_nearest_place_and_a_call_cannot_widen_them() {
    let greedy = (
        "greedy.yml",
        "on: workflow_call\njobs: {j: {permissions: {issues: write}, RUN}}",
    );
    let jobs = "
  unset: {RUN}
  empty: {permissions: {}, RUN}
  lent: {uses: ./all.yml, permissions: {issues: write}}
  taken: {uses: ./greedy.yml}";
    let run = Driver::calling(jobs, &[ALL, greedy]);
    let of = |name: &str| {
        let permissions = &run.active[name].1.access.permissions;
        Vec::from_iter(
            permissions
                .iter()
                .map(|(scope, level)| (scope.as_str(), *level)),
        )
    };
    assert_eq!(of("unset"), [("contents", Read), ("packages", Read)]);
    assert_eq!(of("empty"), []);
    assert_eq!(of("lent / j"), [("issues", Write)]);
    assert!(
        run.reason("taken / j")
            .contains("`issues: write`, beyond its caller's")
    );
}

#[test]
fn a_cache_mode_comes_from_the_nearest_place_and_a_call_cannot_widen_it() {
    let writer = (
        "writer.yml",
        "on: workflow_call\ncache-mode: write\njobs: {j: {RUN}}",
    );
    let mode = |jobs: &str| {
        let run = Driver::calling(jobs, &[writer]);
        let mode = run.active.values().next().unwrap().1.job.cache_mode;
        (!mode.never_restores, mode.saves)
    };
    assert_eq!(mode("  j: {RUN}"), (true, None));
    assert_eq!(mode("  j: {RUN}\ncache-mode: none"), (false, Some(false)));
    assert_eq!(
        mode("  j: {cache-mode: write-only, RUN}\ncache-mode: read"),
        (false, Some(true))
    );
    assert_eq!(
        mode("  j: {uses: ./writer.yml, cache-mode: read}"),
        (true, Some(false))
    );
    assert_eq!(mode("  j: {uses: ./writer.yml}"), (true, None));
}
