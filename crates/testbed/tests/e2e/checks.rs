//! What GitHub is told, also when it misbehaves.

use github_sim::spec::Spec;
use github_sim::{CheckStatus, Fault, Operation, package_dir};
use serde_json::json;

use crate::story::{CI, Story, WAIT, one_step};

fn calls(story: &Story, operation: Operation) -> usize {
    let exchanges = story.github.exchanges();
    exchanges
        .iter()
        .filter(|it| it.operation == operation)
        .count()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_check_is_queued_then_running_then_shows_the_failing_step() {
    let story = Story::setting("CROSSCHECK_PUBLIC_URL", "https://ci.example.com/").await;
    let script =
        format!("echo ready\n{WAIT}\nseq 100\necho \"token ${{{{ github.token }}}}\"\nexit 3");
    let workflow = one_step("push", &script)
        + "        name: Unit tests\n      - if: always()\n        run: echo tidy\n";
    let sha = story.push(&[(CI, &workflow)]).await;
    story.reached_a_job(&sha).await;
    assert_eq!(story.verdicts(&sha).await, ["CI / build: Queued"]);
    let summary = &story.check_runs(&sha).await[0].summary;
    assert!(summary.contains("labels ` self-hosted `"), "{summary}");
    let story = story.and_agent().await;
    story
        .api
        .run_when(&sha, |run| run.status == "in_progress")
        .await
        .unwrap();
    assert_eq!(story.verdicts(&sha).await, ["CI / build: InProgress"]);
    story.release();
    let run = story.finished(&sha).await;
    assert_eq!(story.verdicts(&sha).await, ["CI / build: Failure"]);

    let check = &story.check_runs(&sha).await[0];
    assert_eq!(
        check.history,
        [
            CheckStatus::Queued,
            CheckStatus::InProgress,
            CheckStatus::Completed
        ]
    );
    assert!(check.title.ends_with("at: Unit tests"), "{}", check.title);
    let last_lines = "99\n100\ntoken ***\n##[error]Process completed with exit code 3.\n```";
    assert!(check.summary.contains(last_lines), "{}", check.summary);
    assert!(!check.summary.contains("\n50\n"), "{}", check.summary);
    assert_eq!(
        check.details_url,
        format!(
            "https://ci.example.com/runs/{}/jobs/{}",
            run.id, run.jobs[0].id
        )
    );
    assert!(check.started_at.is_some() && check.started_at <= check.completed_at);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_server_keeps_one_token_and_each_job_gets_a_read_only_one() {
    let story = Story::new().await;
    for round in ["1", "2"] {
        let sha = story
            .push(&[(CI, &one_step("push", &format!("echo {round}")))])
            .await;
        story.finished(&sha).await;
        story.check_runs(&sha).await;
    }
    let exchanges = story.github.exchanges();
    let minted = exchanges
        .iter()
        .filter(|it| it.operation == Operation::CreateToken);
    let narrow = json!({"repository_ids": [story.repo.id()], "permissions": {"contents": "read", "metadata": "read"}});
    assert_eq!(
        minted
            .map(|it| it.request_body == narrow)
            .collect::<Vec<_>>(),
        [false, true, true]
    );

    story.github.expire_tokens();
    let sha = story.push(&[("again.txt", "")]).await;
    story.finished(&sha).await;
    assert_eq!(story.verdicts(&sha).await, ["CI / build: Success"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn lost_replies_errors_and_rate_limits_leave_one_check_in_its_final_state() {
    let story = Story::without_agents().await;
    let github = &story.github;
    github.fail_next(
        Operation::CreateCheckRun,
        Fault::RateLimited { retry_after: 1 },
    );
    github.fail_next(Operation::CreateCheckRun, Fault::Status(502));
    github.fail_next(Operation::CreateCheckRun, Fault::LostReply);
    github.fail_next(Operation::UpdateCheckRun, Fault::Status(500));
    let sha = story.push(&[(CI, &one_step("push", "true"))]).await;
    story.reached_a_job(&sha).await;
    assert_eq!(story.verdicts(&sha).await, ["CI / build: Queued"]);
    // It looked before each create that followed an unclear one.
    assert_eq!(calls(&story, Operation::CreateCheckRun), 3);
    assert_eq!(calls(&story, Operation::ListCheckRuns), 2);

    story
        .github
        .fail_next(Operation::UpdateCheckRun, Fault::LostReply);
    story
        .github
        .fail_next(Operation::CreateToken, Fault::Status(503));
    let story = story.and_agent().await;
    story.finished(&sha).await;
    assert_eq!(story.verdicts(&sha).await, ["CI / build: Success"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_whose_token_is_refused_fails_saying_so() {
    let story = Story::without_agents().await;
    let sha = story
        .push(&[(CI, &one_step("push", r#"echo ran >> "$TRACE""#))])
        .await;
    story.reached_a_job(&sha).await;
    // The server asks again, in case the App's permissions have just changed.
    for _ in 0..2 {
        story
            .github
            .fail_next(Operation::CreateToken, Fault::Status(422));
    }
    let story = story.and_agent().await;
    let run = story.finished(&sha).await;
    assert_eq!(run.states(), ["build: failure"]);
    assert!(run.jobs[0].reason.as_ref().unwrap().contains("No token"));
    assert!(story.trace().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn our_requests_and_the_simulators_replies_match_githubs_description() {
    let story = Story::without_agents().await;
    story
        .github
        .fail_next(Operation::CreateCheckRun, Fault::LostReply);
    let sha = story
        .push(&[(CI, &one_step("[push, pull_request]", "exit 1"))])
        .await;
    story.reached_a_job(&sha).await;
    story.check_runs(&sha).await;
    let story = story.and_agent().await;
    story.finished(&sha).await;
    story.commit("topic", &[("same.txt", "one")]).await;
    story.commit("main", &[("same.txt", "other")]).await;
    let (_, opened) = story
        .repo
        .open_pull_request("topic", "main", "Conflict")
        .await
        .unwrap();
    story.outcome(&opened).await;
    story.check_runs(&sha).await;

    use Operation::*;
    for operation in [
        CreateToken,
        CreateCheckRun,
        UpdateCheckRun,
        ListCheckRuns,
        GetPullRequest,
    ] {
        assert!(
            calls(&story, operation) > 0,
            "{operation:?} was never called"
        );
    }
    let description = package_dir("@octokit/openapi")
        .unwrap()
        .join("generated/api.github.com.json");
    let spec = Spec::load(&description).unwrap();
    for exchange in story.github.exchanges() {
        assert_eq!(spec.violations(&exchange), [""; 0], "{exchange:#?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn annotations_and_summaries_reach_the_check_once_even_if_a_reply_is_lost() {
    let story = Story::new().await;
    let script = format!(
        "echo '::error file=src/a.rs,line=3,col=2,title=Oops::it broke'
        echo \"::warning::token ${{{{ github.token }}}}\"
        echo '### 3 passed' >> \"$GITHUB_STEP_SUMMARY\"
        echo ready\n{WAIT}"
    );
    let sha = story.push(&[(CI, &one_step("push", &script))]).await;
    story.logged(&sha, "build", "ready").await;
    let running = story.api.run_when(&sha, |run| run.status == "in_progress");
    running.await.unwrap();
    assert_eq!(story.verdicts(&sha).await, ["CI / build: InProgress"]);
    story
        .github
        .fail_next(Operation::UpdateCheckRun, Fault::LostReply);
    story.release();
    let run = story.finished(&sha).await;

    let [check] = &story.check_runs(&sha).await[..] else {
        panic!()
    };
    let annotations = check.annotations.iter();
    let annotations = annotations.map(|it| {
        format!(
            "{}:{} {:?} {}",
            it.path, it.start_line, it.annotation_level, it.message
        )
    });
    assert_eq!(
        Vec::from_iter(annotations),
        ["src/a.rs:3 Failure it broke", ".github:1 Warning token ***"]
    );
    assert_eq!(check.text, "### 3 passed");
    let job: serde_json::Value = story
        .api
        .get(&format!("/jobs/{}", run.jobs[0].id))
        .await
        .unwrap();
    assert_eq!(job["annotations"][0]["title"], "Oops");
    assert_eq!(job["summaries"][0]["markdown"], "### 3 passed\n");
}
