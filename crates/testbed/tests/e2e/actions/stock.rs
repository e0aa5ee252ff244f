//! GitHub's own actions, which this repository does not hold.

use std::io::Write;
use std::path::{Path, PathBuf};

use github_sim::Visibility;
use testbed::Options;

use crate::story::Story;

/// Names a folder that has a built copy of each of [`ACTIONS`], under its name.
const FOLDER: &str = "CROSSCHECK_STOCK_ACTIONS";
const ACTIONS: [&str; 5] = [
    "cache",
    "checkout",
    "download-artifact",
    "github-script",
    "upload-artifact",
];

const WORKFLOW: &str = r#"
on: push
permissions: {contents: read, issues: write}
jobs:
  build:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@stock
        # A computed `lfs` calls for the real action.
        with: {sparse-checkout: docs, lfs: '${{ vars.LFS }}'}
      - run: |
          test -f docs/page.md && test ! -e src
          git fetch --quiet origin main
          mkdir out deps
          head -c 20000000 /dev/urandom | tee out/big > "$SCRATCH/big"
          echo cached > deps/file
      - uses: actions/upload-artifact@stock
        with: {name: built, path: out}
      - id: cache
        uses: actions/cache@stock
        with: {path: deps, key: deps-1}
      - run: echo "first hit=${{ steps.cache.outputs.cache-hit }}" >> "$TRACE"
  use:
    needs: build
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@stock
      - run: test -f src/code.c && test ! -e deps
      - uses: actions/download-artifact@stock
        with: {name: built, path: in}
      - id: cache
        uses: actions/cache@stock
        with: {path: deps, key: deps-1}
      - run: |
          cmp in/big "$SCRATCH/big"
          echo "second hit=${{ steps.cache.outputs.cache-hit }} $(cat deps/file)" >> "$TRACE"
      - id: comment
        uses: actions/github-script@stock
        with:
          result-encoding: string
          script: |
            const comment = {...context.repo, issue_number: 1, body: `Built ${context.sha}`}
            return (await github.rest.issues.createComment(comment)).status
      - run: echo "status ${{ steps.comment.outputs.result }}" >> "$TRACE"
"#;

/// Serves the files in `source` as `actions/<name>@stock`.
async fn host(story: &Story, name: &str, source: &Path) {
    let name = format!("actions/{name}");
    let repository = story.github.create_repository(&name, Visibility::Public);
    let repository = repository.await.unwrap();
    let commit = repository.commit_folder("stock", "Add", source);
    commit.await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_stock_actions_work() {
    let Some(folder) = std::env::var_os(FOLDER).map(PathBuf::from) else {
        // The test harness would swallow `eprintln!`.
        let notice = format!("skipped: set {FOLDER} to a folder with GitHub's {ACTIONS:?}\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return;
    };
    let options = Options {
        github_localhost: true,
        ..Options::default()
    };
    let mut story = Story::with(options).await;
    // One slot, so that the built-in checkout finds what the real one left.
    story.start_agent("box", &[]).await.unwrap();
    for name in ACTIONS {
        host(&story, name, &folder.join(name)).await;
    }
    let issue = story.repo.open_issue("Builds").await;
    let files = [("docs/page.md", "page"), ("src/code.c", "code")];
    story.commit("main", &files).await;

    let run = story.pass(WORKFLOW).await;
    for job in ["build", "use"] {
        println!("{}", story.log(&run, job).await);
    }
    let expected = ["first hit=", "second hit=true cached", "status 201"];
    assert_eq!(story.trace(), expected);
    let comments = story.repo.comments(issue);
    assert_eq!(comments[0].body, format!("Built {}", run.tested_sha));
}
