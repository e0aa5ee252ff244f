//! What runs take from other repositories and hosts: actions, called workflows and Node.js.

mod node;
mod stock;
mod workflows;

use std::fs;

use github_sim::{Repository, Visibility};
use testbed::Run;

use crate::story::{CI, Story};

/// Appends `word` to the trace, from a JavaScript action.
fn tracing(word: &str) -> String {
    format!("require('fs').appendFileSync(process.env.TRACE, {word} + '\\n')")
}

const JAVASCRIPT: &str = "name: Test\nruns: {using: node20, main: main.js}";

/// A workflow with a job for each of `uses`, named by its place.
fn using(uses: &[&str]) -> String {
    let job = |(index, action)| {
        format!("  job{index}: {{runs-on: self-hosted, steps: [uses: '{action}']}}\n")
    };
    let jobs: String = uses.iter().enumerate().map(job).collect();
    format!("on: push\njobs:\n{jobs}")
}

impl Story {
    /// Another repository, with these files on `main`.
    async fn host(&self, name: &str, visibility: Visibility, files: &[(&str, &str)]) -> Repository {
        let repository = self.github.create_repository(name, visibility).await;
        let repository = repository.unwrap();
        repository.commit("main", "Add", files).await.unwrap();
        repository
    }

    /// Another repository, with an action that traces `word`, which is JavaScript.
    async fn host_action(&self, name: &str, visibility: Visibility, word: &str) -> Repository {
        let files = [("action.yml", JAVASCRIPT), ("main.js", &*tracing(word))];
        self.host(name, visibility, &files).await
    }

    /// Pushes a workflow to `repository`, and waits for the end of its run.
    async fn run_in(&self, repository: &Repository, workflow: &str) -> Run {
        let push = repository.commit("main", "Test", &[(CI, workflow)]).await;
        let push = push.unwrap();
        self.deliver(&push).await.unwrap();
        self.finished(push.head_sha()).await
    }

    /// Likewise in the story's own repository, and requires success.
    async fn pass(&self, workflow: &str) -> Run {
        let run = self.run_in(&self.repo, workflow).await;
        if let Some(job) = run.jobs.iter().find(|job| job.state() == "failure") {
            panic!("{job:?}\n{}", self.log(&run, &job.name).await);
        }
        assert_eq!(run.conclusion.as_deref(), Some("success"), "{run:#?}");
        run
    }

    async fn assert_failed(&self, run: &Run, job: &str, message: &str) {
        let log = self.log(run, job).await;
        assert!(log.contains(message), "{log}");
        assert_eq!(run.job(job).unwrap().state(), "failure");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_composite_action_and_a_javascript_one_come_through_the_server() {
    let story = Story::new().await;
    let greet = "name: Greet\ninputs: {who: {required: true}}\n\
        runs: {using: node20, main: main.js, post: post.js}";
    let composite = "name: Both\nruns:\n  using: composite\n  steps:\n\
        \x20   - {uses: tools/greet/js@main, with: {who: world}}\n\
        \x20   - {run: '$GITHUB_ACTION_PATH/script', shell: bash}";
    let files = [
        ("js/action.yml", greet),
        ("js/main.js", &*tracing("'hello ' + process.env.INPUT_WHO")),
        ("js/post.js", &*tracing("'post'")),
    ];
    story.host("tools/greet", Visibility::Public, &files).await;
    let script = "#!/bin/sh\necho script >> \"$TRACE\"";
    let files = [("action.yaml", composite), ("script", script)];
    story.host("tools/both", Visibility::Public, &files).await;

    story.pass(&using(&["tools/both@main"])).await;
    assert_eq!(story.trace(), ["hello world", "post", "script"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tag_beats_a_branch_and_each_commit_is_kept_once() {
    let story = Story::new().await;
    let action = (story.host_action("tools/say", Visibility::Public, "'tag'")).await;
    let tagged = action.commit("main", "Release", &[("NEWS", "v1")]).await;
    let by_id = format!("Tools/Say@{}", tagged.unwrap().head_sha());
    action.tag("v1", "main").await.unwrap();
    let on_branch = async |word: &str| {
        let files = [("main.js", &*tracing(word))];
        action.commit("v1", "Change", &files).await.unwrap();
    };
    on_branch("'branch'").await;

    let workflow = using(&["tools/say@v1", &by_id, "tools/say@refs/heads/v1"]);
    story.pass(&workflow).await;
    assert_eq!(story.trace(), ["branch", "tag", "tag"]);
    on_branch("'moved'").await;
    story.pass(&format!("{workflow}\n")).await;
    assert!(story.trace().contains(&"moved".to_owned()));
    for cache in ["data/remote/files", "box/actions"] {
        assert_eq!(fs::read_dir(story.folder().join(cache)).unwrap().count(), 3);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_action_is_for_its_owners_private_repositories() {
    let story = Story::new().await;
    let action = (story.host_action("acme/secret", Visibility::Private, "'secret'")).await;
    let pinned = action.commit("main", "Pin", &[("NEWS", "")]).await.unwrap();
    let by_id = format!("acme/secret@{}", pinned.head_sha());
    let workflow = using(&["acme/secret@main", &by_id]);
    story.pass(&workflow).await;

    // Both the server and the agent have it by now.
    for (name, visibility) in [
        ("acme/open", Visibility::Public),
        ("rival/closed", Visibility::Private),
    ] {
        let caller = story.github.create_repository(name, visibility).await;
        let run = story.run_in(&caller.unwrap(), &workflow).await;
        for job in ["job0", "job1"] {
            let message = "`acme/secret` does not exist, or is private";
            story.assert_failed(&run, job, message).await;
        }
    }
    assert_eq!(story.trace(), ["secret", "secret"]);

    story.github.expire_tokens();
    story.pass(&using(&[&by_id])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_action_that_is_not_there_fails_its_job_by_name() {
    let story = Story::new().await;
    (story.host_action("tools/say", Visibility::Public, "''")).await;
    let unknown = format!("tools/say@{}", "1".repeat(40));
    let cases = [
        ("tools/absent@v1", "`tools/absent` does not exist"),
        ("tools/say@v9", "has no tag or branch `v9`"),
        ("tools/say@--help", "has no tag or branch `--help`"),
        ("tools/say@m*", "is not the name of a tag or branch"),
        (&unknown, "`tools/say` has no commit 1111"),
    ];
    let workflow = using(&cases.map(|(action, _)| action));
    let run = story.run_in(&story.repo, &workflow).await;
    for (index, (_, message)) in cases.iter().enumerate() {
        (story.assert_failed(&run, &format!("job{index}"), message)).await;
    }
}
