//! Caches, as the stock action uses them.

use reqwest::Method;
use serde_json::json;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_cache_never_changes_and_is_found_in_order() {
    let story = story_with(&[]).await;
    let code = r#"
        assert.equal(await restore("npm-a", "npm-"), "miss");
        for (const key of ["npm-a", "npm-ab", "npm-b", "pip-ü%"]) assert(await save(key, key));
        assert(!(await save("npm-a", "changed")));
        assert.equal(await restore("npm-a"), "npm-a", "an exact match beats a newer one");
        assert.equal(await restore("npm", "pip"), "npm-b", "the key is a prefix too");
        assert.equal(await restore("none", "npm-a", "pip-"), "npm-a");
        assert.equal(await restore("none", "pip-ü", "npm-"), "pip-ü%");
        assert.equal(await restore("NPM", "npm_", "%"), "miss");
        assert.equal(await cache.restoreCache(["other path"], "npm-a"), undefined);
    "#;
    run_script(&story, "main", code).await;

    let found = items(&story, "/caches?repo=Acme/Widgets&key=npm-a").await;
    assert_eq!(column(&found, "key"), ["npm-ab", "npm-a"]);
    assert!(items(&story, "/caches?repo=acme/other").await.is_empty());
    let route = format!("/caches/{}", found[1]["id"]);
    assert_eq!(status(&story, Method::DELETE, &route).await, 204);
    assert_eq!(status(&story, Method::DELETE, &route).await, 404);
    assert_eq!(items(&story, "/caches?ref=refs/heads/main").await.len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_reads_its_ref_its_base_and_the_default_branch() {
    let story = story_with(&[]).await;
    let code = r#"
        const name = process.env.GITHUB_REF_NAME;
        const seen = [];
        for (const key of ["main", "next", "topic", "1/merge"]) seen.push(await restore("in-" + key));
        trace(name + ":", ...seen, "| nearest:", await restore("in-main", "in-"));
        assert(await save("in-" + name, name) || name === "main");
    "#;
    run_script(&story, "main", code).await;
    for branch in ["next", "topic"] {
        pass(&story, &story.commit(branch, &[(branch, "")]).await).await;
    }
    let opened = story.repo.open_pull_request("topic", "next", "Topic").await;
    pass(&story, &opened.unwrap().1).await;
    pass(&story, &story.commit("main", &[("again", "")]).await).await;
    assert_eq!(
        story.trace(),
        [
            "1/merge: main next miss miss | nearest: next",
            "main: main miss miss miss | nearest: main",
            "main: miss miss miss miss | nearest: miss",
            "next: main miss miss miss | nearest: main",
            "topic: main miss miss miss | nearest: main",
        ]
    );
    let newest = &items(&story, "/caches").await[0];
    assert_eq!(newest["ref"], "refs/pull/1/merge");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_comment_cannot_write_what_the_default_branch_reads() {
    let story = story_with(&[]).await;
    run_script(&story, "main", r#"assert(await save("deps", "trusted"))"#).await;
    let code = r#"
        assert.equal(process.env.ACTIONS_CACHE_MODE, "read");
        assert.equal(await restore("deps"), "trusted");
        delete process.env.ACTIONS_CACHE_MODE; // As with a client that predates it.
        assert(!(await save("deps-2", "untrusted")));
    "#;
    let workflow = workflow(
        json!("issue_comment"),
        json!({"build": job(&[script(code)])}),
    );
    let push = story.commit("main", &[(CI, &workflow)]).await;
    story.outcome(&push).await;
    let issue = story.repo.open_issue("Slow").await;
    story
        .outcome(&story.repo.comment(issue, "/test").unwrap())
        .await;
    let run = passed(&story, push.head_sha()).await;
    assert!(
        story
            .log(&run, "build")
            .await
            .contains("cache write denied")
    );
    assert_eq!(column(&items(&story, "/caches").await, "key"), ["deps"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_least_used_make_room_and_the_unused_expire() {
    let story = story_with(&[("CROSSCHECK_CACHE_QUOTA", "250kB")]).await;
    let code = r#"
        for (const key of ["a", "b"]) assert(await save(key, randomBytes(100_000)));
        await restore("a");
        assert(await save("c", randomBytes(100_000)));
        assert(!(await save("huge", randomBytes(300_000))));
    "#;
    let run = run_script(&story, "main", code).await;
    assert!(story.log(&run, "build").await.contains("quota of 250kB"));
    assert_eq!(column(&items(&story, "/caches").await, "key"), ["c", "a"]);

    let_days_pass(&story, 6).await;
    run_script(
        &story,
        "main",
        r#"assert.notEqual(await restore("a"), "miss")"#,
    )
    .await;
    let_days_pass(&story, 2).await;
    assert_eq!(column(&items(&story, "/caches").await, "key"), ["a"]);
    until_stored(&story, 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_older_protocol_serves_enterprise_server() {
    let story = start(Options::default()).await;
    let code = r#"
        await assert.rejects(upload("any", ""), /GHES/);
        const content = randomBytes(300_000).toString("base64");
        assert.equal(await restore("deps-1"), "miss");
        assert(await save("deps-1", content, {uploadChunkSize: 64_000}));
        assert(!(await save("deps-1", "changed")));
        assert.equal(await restore("deps-2", "deps-"), content);
    "#;
    run_script(&story, "main", code).await;
}
