//! Existing set-ups of `PFCCLab/ci-bypass`, two calls deep, which the server judges itself.

use github_sim::{CheckConclusion, Delivery, PullRequest};
use serde_json::{Value, json};
use testbed::{Run, eventually};

use crate::story::{CI, Story, WAIT};

const TOP: (&str, &str) = (CI, include_str!("../../demo/ci-bypass/ci.yml"));
const PLATFORM: (&str, &str) = (
    ".github/workflows/windows-gpu.yml",
    include_str!("../../demo/ci-bypass/windows-gpu.yml"),
);
const RULE: (&str, &str) = (
    ".github/workflows/check-bypass.yml",
    include_str!("../../demo/ci-bypass/check-bypass.yml"),
);

const DECIDE: &str = "Windows-GPU / Check bypass / Decide";
const TEST: &str = "Windows-GPU / Test";
const STEP: &str = r#"echo "Testing on the GPU""#;
const LABEL: &str = "skip-ci: windows-gpu";

fn edited((path, text): (&'static str, &str), from: &str, to: &str) -> (&'static str, String) {
    assert!(text.contains(from), "{path} lacks {from}");
    (path, text.replace(from, to))
}

/// A pull request by `contributor`. Without an agent, its real job stays queued.
struct Case {
    story: Story,
    pull: PullRequest,
    head: String,
}

impl Case {
    async fn open() -> Self {
        Self::open_with(STEP).await
    }

    async fn open_with(step: &str) -> Self {
        let story = Story::without_agents().await;
        let (path, platform) = edited(PLATFORM, STEP, &Value::from(step).to_string());
        story.commit("main", &[TOP, (path, &platform), RULE]).await;
        story.commit("topic", &[("topic.txt", "one")]).await;
        let opening = (story.repo).open_pull_request_as("contributor", "topic", "main", "Topic");
        let (pull, opened) = opening.await.unwrap();
        story.deliver(&opened).await.unwrap();
        let head = opened.head_sha().to_owned();
        let case = Self { story, pull, head };
        case.job_is("queued").await;
        case
    }

    async fn add_agent(&mut self) {
        let agent = self
            .story
            .start_agent("gpu-box", &["--label", "windows,gpu"]);
        agent.await.unwrap();
    }

    async fn tell(&self, delivery: &Delivery) {
        let outcome = self.story.outcome(delivery).await;
        assert_ne!(outcome["outcome"], "failed", "{outcome:#}");
    }

    async fn label(&self, login: &str, name: &str) {
        let labelled = self.pull.by(login).label(name).await.unwrap();
        self.tell(&labelled).await;
    }

    async fn unlabel(&self, name: &str) {
        self.tell(&self.pull.unlabel(name).await.unwrap()).await;
    }

    async fn comment(&self, login: &str, body: &str) -> Delivery {
        let written = self.pull.by(login).comment(body).unwrap();
        self.tell(&written).await;
        written
    }

    async fn push(&mut self, files: &[(&str, &str)]) {
        let pushed = self.pull.commit("Revise", files).await.unwrap();
        self.tell(&pushed).await;
        self.head = pushed.head_sha().to_owned();
    }

    async fn job_is(&self, state: &str) -> Run {
        let has_state = |run: &Run| run.job(TEST).is_ok_and(|it| it.state() == state);
        let run = self.story.api.run_when(&self.head, has_state);
        run.await.unwrap()
    }

    /// Requires that the job runs on an agent, passes, and is not taken for bypassed.
    async fn runs_all_the_same(&mut self) -> Run {
        self.add_agent().await;
        let run = self.job_is("success").await;
        assert_eq!(run.job(TEST).unwrap().agent.as_deref(), Some("gpu-box"));
        assert_eq!(self.bypass(&run).await, Value::Null);
        assert_eq!(self.standing_when_green().await, "passed");
        run
    }

    async fn bypass(&self, run: &Run) -> Value {
        let route = format!("/jobs/{}", run.job(TEST).unwrap().id);
        self.story.api.get::<Value>(&route).await.unwrap()["bypass"].take()
    }

    async fn gate(&self) -> Value {
        let route = "/gate?repo=acme/widgets&pull_request=1";
        self.story.api.get::<Value>(route).await.unwrap()
    }

    /// What the gate says of the real job, once GitHub has been told that it is green.
    async fn standing_when_green(&self) -> String {
        let green = eventually("a green gate", async || {
            let checks = self.story.repo.check_runs(&self.head);
            let check = checks.iter().rfind(|it| it.name == "crosscheck")?;
            let is_told = check.conclusion == Some(CheckConclusion::Success);
            Some(self.gate().await).filter(|it| is_told && it["state"] == "success")
        });
        let Ok(gate) = green.await else {
            panic!("the gate is not green: {:#}", self.gate().await);
        };
        let jobs = gate["jobs"].as_array().unwrap();
        let job = jobs.iter().find(|it| it["name"] == TEST).unwrap();
        job["standing"].as_str().unwrap().to_owned()
    }

    /// `kind by login: reason` for each entry, oldest first.
    async fn audit(&self) -> Vec<String> {
        let page: Value = self.story.api.get("/audit").await.unwrap();
        let line = |it: &Value| {
            assert_eq!(it["jobs"], json!([format!("CI / {TEST}")]), "{page:#}");
            assert_eq!(it["rule"], "PFCCLab/ci-bypass");
            let [kind, by, reason] =
                [&it["kind"], &it["by"][0], &it["reason"]].map(|it| it.as_str().unwrap());
            format!("{kind} by {by}: {reason}")
        };
        let entries = page["items"].as_array().unwrap();
        entries.iter().rev().map(line).collect()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_grant_the_job_runs_and_the_decision_takes_no_agent() {
    let mut case = Case::open().await;
    let before_any_agent = case.job_is("queued").await;
    assert_eq!(before_any_agent.job(DECIDE).unwrap().state(), "success");
    assert_eq!(case.gate().await["state"], "pending");

    let run = case.runs_all_the_same().await;
    assert_eq!(run.job(DECIDE).unwrap().agent, None);
    assert!(
        case.story
            .log(&run, TEST)
            .await
            .contains("Testing on the GPU")
    );
    assert!(case.audit().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_spares_the_queued_job_with_no_rerun() {
    let case = Case::open().await;
    case.label("maintainer", LABEL).await;

    let run = case.job_is("bypassed").await;
    assert_eq!((run.attempt, run.job(TEST).unwrap().attempt), (1, 1));
    assert_eq!(case.story.api.runs(&case.head).await.unwrap().len(), 1);
    assert_eq!(case.bypass(&run).await["by"], json!(["maintainer"]));
    assert_eq!(case.standing_when_green().await, "bypassed");
    assert_eq!(
        case.audit().await,
        [r#"granted by maintainer: the label "skip-ci: windows-gpu""#]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_outlives_a_push_whose_job_is_then_skipped() {
    let mut case = Case::open().await;
    case.label("release-manager", "skip-ci: all").await;
    case.job_is("bypassed").await;
    case.add_agent().await;
    case.push(&[("topic.txt", "two")]).await;

    let run = case.job_is("skipped").await;
    assert!(run.jobs.iter().all(|it| it.agent.is_none()), "{run:#?}");
    assert_eq!(case.bypass(&run).await["source"], "action");
    assert_eq!(case.standing_when_green().await, "bypassed");
    let granted = r#"granted by release-manager: the label "skip-ci: all""#;
    assert_eq!(case.audit().await, [granted, granted]);
    let checks = case.story.check_runs(&case.head).await;
    let check = checks.iter().rfind(|it| it.name.ends_with(TEST)).unwrap();
    assert_eq!(check.conclusion, Some(CheckConclusion::Neutral));
    assert!(check.summary.contains("release-manager"), "{check:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_stops_the_running_job_and_deleting_it_has_the_job_run() {
    let mut case = Case::open_with(&format!(r#"echo begun; {WAIT}; echo ended >> "$TRACE""#)).await;
    case.add_agent().await;
    case.story.logged(&case.head, TEST, "begun").await;
    // The action's patterns are unanchored.
    let comment = case.comment("maintainer", "Only docs, so /skip-ci windows-gpu please");
    let comment = comment.await;

    assert_eq!(case.job_is("bypassed").await.attempt, 1);
    assert_eq!(case.standing_when_green().await, "bypassed");
    assert!(case.story.trace().is_empty());

    case.story.release();
    case.tell(&case.pull.delete_comment(&comment).unwrap())
        .await;
    case.job_is("success").await;
    assert_eq!(case.story.trace(), ["ended"]);
    assert_eq!(
        case.audit().await,
        [
            r#"granted by maintainer: the comment "/skip-ci windows-gpu""#,
            r#"withdrawn by maintainer: the comment "/skip-ci windows-gpu""#
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn removing_the_label_has_the_job_run() {
    let mut case = Case::open().await;
    case.label("maintainer", LABEL).await;
    case.job_is("bypassed").await;
    case.unlabel(LABEL).await;
    case.job_is("queued").await;

    case.label("maintainer", LABEL).await;
    case.job_is("bypassed").await;
    case.push(&[("topic.txt", "two")]).await;
    case.job_is("skipped").await;
    case.standing_when_green().await;
    case.unlabel(LABEL).await;
    assert_eq!(case.gate().await["state"], "pending");

    case.runs_all_the_same().await;
    let audit = case.audit().await;
    let kinds: Vec<_> = audit.iter().flat_map(|it| it.split(' ').next()).collect();
    assert_eq!(
        kinds,
        ["granted", "withdrawn", "granted", "granted", "withdrawn"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_grants_nothing_and_nor_does_another_platforms_label() {
    let mut case = Case::open().await;
    case.story.github.add_to_team("acme/docs", "stranger");
    case.label("stranger", LABEL).await;
    case.comment("stranger", "/skip-ci all").await;
    case.tell(&case.pull.by("stranger").review("approved").unwrap())
        .await;
    case.label("maintainer", "skip-ci: linux").await;

    case.runs_all_the_same().await;
    assert!(case.audit().await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_team_member_grants_by_label_or_by_approval() {
    let case = Case::open().await;
    let github = &case.story.github;
    github.add_to_team("acme/ci-admins", "ci-admin");
    github.add_to_team("acme/windows-gpu-owners", "gpu-owner");

    case.label("ci-admin", LABEL).await;
    let run = case.job_is("bypassed").await;
    assert_eq!(case.bypass(&run).await["by"], json!(["ci-admin"]));
    case.unlabel(LABEL).await;
    case.job_is("queued").await;

    let owner = case.pull.by("gpu-owner");
    case.tell(&owner.review("approved").unwrap()).await;
    let run = case.job_is("bypassed").await;
    assert_eq!(case.bypass(&run).await["by"], json!(["gpu-owner"]));
    case.tell(&owner.review("changes_requested").unwrap()).await;
    case.job_is("queued").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_pull_request_that_edits_the_rule_gets_the_base_branchs() {
    let mut case = Case::open().await;
    case.label("contributor", LABEL).await;
    let (path, rule) = edited(RULE, r#""maintainer""#, r#""contributor""#);
    case.push(&[(path, &rule)]).await;
    case.job_is("queued").await;

    // An input is a part of the rule too.
    case.label("release-manager", "skip-ci: linux").await;
    let (path, platform) = edited(PLATFORM, "platform: windows-gpu", "platform: linux");
    case.push(&[(path, &platform)]).await;
    case.job_is("queued").await;
    assert!(case.audit().await.is_empty());

    case.comment("maintainer", "/skip-ci windows-gpu").await;
    let run = case.job_is("bypassed").await;
    assert_eq!(case.bypass(&run).await["by"], json!(["maintainer"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_push_follows_the_strategy_for_other_events() {
    let mut story = Story::without_agents().await;
    let agent = story.start_agent("gpu-box", &["--label", "windows,gpu"]);
    agent.await.unwrap();
    for (strategy, decision, test) in [
        ("never-skipped", "success", "success"),
        ("always-skipped", "success", "skipped"),
        ("always-failed", "failure", "skipped"),
    ] {
        let (path, rule) = edited(RULE, "never-skipped", strategy);
        let sha = story.push(&[TOP, PLATFORM, (path, &rule)]).await;
        let run = story.finished(&sha).await;
        let (decide, real) = (run.job(DECIDE).unwrap(), run.job(TEST).unwrap());
        assert_eq!((decide.state(), real.state()), (decision, test), "{run:#?}");
        assert_eq!(decide.agent, None);
    }
}
