//! The built-in `download-artifact`.

use serde_json::{Value, json};

use super::*;

const UPLOAD: &str = r#"
    for (const name of ["wheel-arm", "wheel-x64", "docs"]) await upload(name, name);
    await upload("raw", "as it is", {skipArchive: true});
"#;

fn download(version: &str, with: Value) -> Value {
    json!({"uses": format!("actions/download-artifact@{version}"), "with": with})
}

#[tokio::test(flavor = "multi_thread")]
async fn another_runs_artifacts_are_laid_out_as_by_the_stock_action() {
    let story = story_with(&[]).await;
    let run = run_script(&story, "main", UPLOAD).await.id;
    let docs = &items(&story, &format!("/runs/{run}/artifacts")).await[1]["id"];
    let mut named = download(
        "v8",
        json!({"run-id": run, "name": "docs", "path": "x/../in/name"}),
    );
    named["id"] = "named".into();
    let steps = [
        named,
        download("v8", json!({"run-id": run, "path": "in/all"})),
        download(
            "v8",
            json!({"run-id": run, "pattern": "wheel-*", "merge-multiple": true, "path": "in/merged"}),
        ),
        download(
            "v8",
            json!({"run-id": run, "pattern": "*-{arm,mips}", "path": "in/lone"}),
        ),
        download(
            "v4",
            json!({"run-id": run, "pattern": "*-arm", "path": "in/v4"}),
        ),
        download(
            "v8",
            json!({"run-id": run, "artifact-ids": format!("{docs}, 99"), "skip-decompress": true, "path": "in/ids"}),
        ),
        script(r#"await upload("own", "of this run")"#),
        download("v8", json!({"run-id": "", "path": "in/empty"})),
        download(
            "v8",
            json!({"github-token": "${{ github.token }}", "repository": "Acme/Widgets", "path": "in/token"}),
        ),
        json!({"run": r#"
            test "${{ steps.named.outputs.download-path }}" = "$GITHUB_WORKSPACE/in/name"
            test "$(cat in/name/docs.txt in/all/raw.txt/raw.txt)" = "docsas it is"
            cd in && find * -type f >> "$TRACE"
        "#}),
    ];
    let run = run_jobs(&story, json!({"build": job(&steps)})).await;
    assert_eq!(
        story.trace(),
        [
            "all/docs/docs.txt",
            "all/raw.txt/raw.txt",
            "all/wheel-arm/wheel-arm.txt",
            "all/wheel-x64/wheel-x64.txt",
            "empty/own.txt",
            "ids/docs.zip",
            "lone/wheel-arm.txt",
            "merged/wheel-arm.txt",
            "merged/wheel-x64.txt",
            "name/docs.txt",
            "token/own.txt",
            "v4/wheel-arm/wheel-arm.txt",
        ]
    );
    assert!(
        story
            .log(&run, "build")
            .await
            .contains("lacks the artifacts 99")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_be_downloaded_is_named() {
    let story = story_with(&[]).await;
    let run = run_script(&story, "main", UPLOAD).await.id;
    let damage = "update entries set digest = 'sha256:' || repeat('0', 64) where name = 'docs'";
    let mut database = story.database().await.unwrap();
    sqlx::query(damage).execute(&mut database).await.unwrap();

    let other = story
        .github
        .create_repository("acme/other", github_sim::Visibility::Private);
    let (other, workflow) = (other.await.unwrap(), crate::story::one_step("push", "true"));
    let push = other.commit("main", "Start", &[(CI, &workflow)]).await;
    let foreign = pass(&story, &push.unwrap()).await.id;

    let cases = [
        (json!({"run-id": run, "name": "docs"}), "has the digest"),
        (
            json!({"run-id": run, "name": "none"}),
            "no artifact named 'none'",
        ),
        (
            json!({"run-id": run, "repository": "acme/other"}),
            "another repository",
        ),
        (json!({"run-id": foreign}), "of this repository"),
        (json!({"run-id": "latest"}), "`run-id` must be a number"),
        (
            json!({"run-id": run, "name": "a", "artifact-ids": 1}),
            "used together",
        ),
    ];
    let mut steps = Vec::from(cases.clone().map(|(with, _)| download("v8", with)));
    (steps.iter_mut()).for_each(|step| step["continue-on-error"] = true.into());
    steps.extend([
        json!({"run": "test ! -e docs.txt"}),
        download(
            "v8",
            json!({"run-id": run, "name": "docs", "digest-mismatch": "warn"}),
        ),
        json!({"run": "test -e docs.txt"}),
    ]);
    let run = run_jobs(&story, json!({"build": job(&steps)})).await;
    let log = story.log(&run, "build").await;
    let errors: Vec<_> = log.lines().filter(|it| it.contains("##[error]")).collect();
    assert_eq!(errors.len(), cases.len(), "{log}");
    for (error, (_, words)) in errors.iter().zip(cases) {
        assert!(error.contains(words), "{error}");
    }
}
