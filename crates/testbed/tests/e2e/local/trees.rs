//! What `run` tests, whatever state the working tree is in.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Laptop, entries};

const SHOW: &str = "
on: [push, pull_request]
jobs:
  show:
    LINUX
    steps:
      - uses: actions/checkout@v4
      - run: TRACE $GITHUB_REPOSITORY $GITHUB_REF $(cat *.txt)
      - run: test $(git rev-parse HEAD) = $GITHUB_SHA && git clean -dfx && git rm -r .
";

fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    if path.is_dir() {
        entries(path).iter().flat_map(|it| contents(it)).collect()
    } else {
        [(path.to_owned(), fs::read(path).unwrap())].into()
    }
}

fn sample() -> Laptop {
    let laptop = Laptop::new();
    laptop.workflow("ci.yml", SHOW);
    laptop.write("a.txt", "committed\n");
    laptop.commit();
    laptop
}

#[test]
fn uncommitted_changes_are_tested_and_left_alone() {
    let mut laptop = sample();
    laptop.write("b.txt", "deleted\n");
    laptop.write(".gitignore", "e.txt\n");
    laptop.commit();
    laptop.write("a.txt", "edited\n");
    fs::remove_file(laptop.here.join("b.txt")).unwrap();
    laptop.write("c.txt", "staged\n");
    laptop.git("add c.txt");
    laptop.write("d.txt", "untracked\n");
    laptop.write("e.txt", "ignored\n");
    laptop.write("deep/er/file", "");
    let before = contents(&laptop.path("sample"));

    laptop.here.push("deep/er");
    let trace = laptop.passes("run");
    assert_eq!(
        trace,
        ["local/sample refs/heads/main edited staged untracked"]
    );
    assert_eq!(contents(&laptop.path("sample")), before);
}

#[test]
fn a_clean_tree_is_head_itself() {
    let laptop = sample();
    laptop.git("remote add origin git@github.localhost:acme/widgets.git");
    assert_eq!(laptop.plan("")["sha"], *laptop.git("rev-parse HEAD"));
    assert_eq!(
        laptop.passes("run"),
        ["acme/widgets refs/heads/main committed"]
    );
    assert_eq!(
        laptop.passes("run pull_request"),
        ["acme/widgets refs/pull/1/merge committed"]
    );
}

#[test]
fn a_tree_needs_no_commit_and_no_repository() {
    let laptop = Laptop::new();
    laptop.workflow("ci.yml", SHOW);
    laptop.write("a.txt", "new\n");
    assert_eq!(laptop.passes("run"), ["local/sample refs/heads/main new"]);
    fs::remove_dir_all(laptop.here.join(".git")).unwrap();
    assert_eq!(laptop.passes("run"), ["local/sample refs/heads/main new"]);
    fs::remove_dir_all(laptop.here.join(".github")).unwrap();
    laptop
        .crosscheck("run")
        .assert(2, &["is not in a git repository"]);
}

#[test]
fn a_detached_head_is_its_tag_or_a_branch() {
    let laptop = sample();
    laptop.git("checkout -q --detach");
    assert_eq!(
        laptop.passes("run"),
        ["local/sample refs/heads/main committed"]
    );
    laptop.write("a.txt", "later\n");
    laptop.commit();
    assert_eq!(
        laptop.passes("run"),
        ["local/sample refs/heads/detached later"]
    );
    laptop.git("tag -am one v1");
    assert_eq!(laptop.passes("run"), ["local/sample refs/tags/v1 later"]);
}

#[test]
fn linked_worktrees_and_shallow_clones_work() {
    let mut laptop = sample();
    laptop.write("a.txt", "second\n");
    laptop.commit();
    laptop.git("worktree add -qb topic ../linked");
    laptop.git(&format!(
        "clone -q --depth=1 file://{} ../shallow",
        laptop.here.display()
    ));
    for (folder, branch) in [("linked", "topic"), ("shallow", "main")] {
        laptop.here = laptop.path(folder);
        laptop.write("b.txt", "more\n");
        laptop.workflow(
            "ci.yml",
            &SHOW.replace("@v4", "@v4\n        with: {fetch-depth: 0}"),
        );
        let expected = format!("local/{folder} refs/heads/{branch} second more");
        assert_eq!(laptop.passes("run"), [expected]);
    }
}

#[test]
fn changes_in_a_submodule_are_named_and_left_alone() {
    let laptop = sample();
    laptop.git("clone -q . ../library");
    laptop.git("submodule add -q ../library vendor");
    laptop.commit();
    laptop.write("vendor/a.txt", "edited\n");
    let before = contents(&laptop.here);
    let plan = laptop.plan("");
    assert_eq!(plan["sha"], *laptop.git("rev-parse HEAD"));
    assert_eq!(
        plan["notes"][0],
        "changes in the submodule vendor count once committed"
    );
    assert_eq!(contents(&laptop.here), before);
}

#[test]
fn an_untracked_repository_is_left_out_with_or_without_a_commit() {
    let laptop = sample();
    laptop.git("clone -q . deep/copy");
    laptop.git("init -q empty");
    let plan = laptop.plan("");
    assert_eq!(plan["sha"], *laptop.git("rev-parse HEAD"));
    for (index, name) in ["deep/copy is", "empty is"].into_iter().enumerate() {
        assert!(plan["notes"][index].as_str().unwrap().starts_with(name));
    }
}

#[test]
fn a_git_hook_does_not_point_steps_at_the_real_repository() {
    let laptop = sample();
    let before = contents(&laptop.here);
    let mut command = laptop.command("run");
    command.env("GIT_DIR", laptop.here.join(".git"));
    command.env("GIT_INDEX_FILE", laptop.here.join(".git/index"));
    assert_eq!(laptop.finish(&mut command).status, 0);
    assert_eq!(contents(&laptop.here), before);
}

#[test]
fn a_pull_request_has_the_default_branch_to_compare_with() {
    let laptop = Laptop::with(
        "
on: {pull_request: {branches: [main], paths: [src/**]}}
jobs:
  diff:
    LINUX
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, ref: '${{ github.head_ref }}'}
      - run: TRACE $GITHUB_HEAD_REF $(git diff --name-only origin/$GITHUB_BASE_REF)
",
    );
    laptop.git("checkout -qb topic");
    laptop.write("docs/page", "");
    laptop.commit();
    (laptop.crosscheck("run pull_request")).assert(
        0,
        &[
            "`paths` leaves out every changed file",
            "nothing was tested",
        ],
    );
    laptop.write("src/code", "");
    assert_eq!(
        laptop.passes("run pull_request"),
        ["topic docs/page src/code"]
    );
}

#[test]
fn an_action_of_the_workflows_own_commit_is_the_uncommitted_one() {
    let laptop = Laptop::with("on: push\njobs: {a: {LINUX, steps: [uses: $/tool]}}");
    let action = "runs: {using: composite, steps: [{shell: sh, run: echo draft > $TRACE}]}";
    laptop.write("tool/action.yml", action);
    assert_eq!(laptop.passes("run"), ["draft"]);
}
