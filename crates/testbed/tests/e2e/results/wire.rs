//! What the packages never do by themselves: races, crashes, and requests that must be refused.

use reqwest::{Method, Response};
use serde_json::{Value, json};
use testbed::Api;

use super::*;
use crate::story::WAIT;

/// A job that waits, while the test speaks with its token.
#[derive(Clone)]
struct Client {
    api: Api,
    token: String,
    sha: String,
}

impl Client {
    async fn of_new_job(story: &Story) -> Self {
        let file = story.folder().join(uuid::Uuid::new_v4().to_string());
        let code = format!(
            "fs.writeFileSync({}, process.env.ACTIONS_RUNTIME_TOKEN)",
            json!(file)
        );
        let steps = [script(&code), json!({"run": WAIT})];
        let push = commit_jobs(story, "main", json!({"build": job(&steps)})).await;
        story.deliver(&push).await.unwrap();
        let written = async || {
            std::fs::read_to_string(&file)
                .ok()
                .filter(|it| !it.is_empty())
        };
        Self {
            api: story.api.clone(),
            token: eventually("the token", written).await.unwrap(),
            sha: push.head_sha().to_owned(),
        }
    }

    async fn call(&self, method: &str, body: Value) -> (u16, Value) {
        let service = if method.contains("Cache") {
            "Cache"
        } else {
            "Artifact"
        };
        let route = format!("twirp/github.actions.results.api.v1.{service}Service/{method}");
        let request = self.api.http.post(format!("{}/{route}", self.api.url));
        let response = request
            .bearer_auth(&self.token)
            .json(&body)
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    async fn url(&self, method: &str, body: Value) -> String {
        let (_, reply) = self.call(method, body).await;
        let names = ["signed_upload_url", "signed_download_url", "signed_url"];
        let url = names.iter().find_map(|name| reply[name].as_str());
        url.unwrap_or_else(|| panic!("{reply}")).to_owned()
    }

    async fn put(&self, url: &str, body: impl Into<reqwest::Body>) -> u16 {
        let response = self.api.http.put(url).body(body).send().await;
        response.unwrap().status().as_u16()
    }

    async fn fetch(&self, method: Method, url: &str, range: &str) -> Response {
        let request = self.api.http.request(method, url).header("range", range);
        request.send().await.unwrap()
    }

    async fn cancel(&self, story: &Story) {
        let run = story.api.newest_run(&self.sha).await.unwrap();
        story
            .api
            .post(&format!("/runs/{}/cancel", run.id))
            .await
            .unwrap();
        story.finished(&self.sha).await;
    }
}

fn cache(size: usize) -> Value {
    json!({"key": "deps", "version": "1", "size_bytes": size})
}

fn block(url: &str, id: &str) -> String {
    format!("{url}&comp=block&blockid={id}")
}

/// A blob that is still being written has a `#` in its name.
fn count_blobs(folder: &Path) -> usize {
    let names = (std::fs::read_dir(folder).unwrap()).map(|file| file.unwrap().file_name());
    names
        .filter(|name| !name.to_string_lossy().contains('#'))
        .count()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_outlives_a_crash_and_spans_replicas() {
    let mut story = story_with(&[]).await;
    let client = Client::of_new_job(&story).await;
    let url = client.url("CreateCacheEntry", cache(0)).await;
    let long: Vec<u8> = (0..5_000_000_u32).map(|n| (n % 251) as u8).collect();
    assert_eq!(client.put(&block(&url, "Yg"), "replaced").await, 201);
    assert_eq!(client.put(&block(&url, "Yg"), long.clone()).await, 201);

    // The server dies with a part of this block on its disk.
    let start = futures::stream::iter([Ok::<_, std::io::Error>(long.clone())]);
    let endless = futures::StreamExt::chain(start, futures::stream::pending());
    let request = client
        .api
        .http
        .put(block(&url, "YQ"))
        .header("content-length", 9_000_000);
    let cut_off = tokio::spawn(request.body(reqwest::Body::wrap_stream(endless)).send());
    let folder = story.folder().join("data/blobs/results/1");
    let parts = || count_blobs(&folder);
    eventually("a part", async || (parts() == 4).then_some(()))
        .await
        .unwrap();
    story.kill_server().unwrap();
    cut_off.abort();
    story.restart_server().await.unwrap();

    let replica = story.folder().join("replica");
    std::fs::create_dir(&replica).unwrap();
    std::os::unix::fs::symlink(story.folder().join("data/blobs"), replica.join("blobs")).unwrap();
    let (_replica, api) = story.start_replica().await.unwrap();
    let other = Client {
        api,
        ..client.clone()
    };
    let other_url = other.url("CreateCacheEntry", cache(0)).await;
    assert!(other_url.starts_with(&other.api.url));
    let (list_url, list) = (
        format!("{url}&comp=blocklist"),
        "<BlockList><Latest>YQ</Latest><Uncommitted>Yg</Uncommitted></BlockList>",
    );
    assert_eq!(client.put(&list_url, list).await, 400);
    assert_eq!(other.put(&block(&other_url, "YQ"), "start").await, 201);
    assert_eq!(client.put(&list_url, list).await, 201);

    let whole = [b"start", &long[..]].concat();
    let finalize = "FinalizeCacheEntryUpload";
    assert_eq!(other.call(finalize, cache(5)).await.0, 400);
    assert_eq!(other.call(finalize, cache(whole.len())).await.0, 200);
    assert_eq!(client.call(finalize, cache(whole.len())).await.0, 200);
    assert_eq!(client.put(&url, "too late").await, 403);
    assert_eq!(parts(), 3);

    let url = client.url("GetCacheEntryDownloadURL", cache(0)).await;
    let head = client.fetch(Method::HEAD, &url, "").await;
    assert_eq!(head.headers()["content-length"], whole.len().to_string());
    let range = client.fetch(Method::GET, &url, "bytes=3-4999999").await;
    assert_eq!(range.status(), 206);
    assert!(range.bytes().await.unwrap() == whole[3..5_000_000]);
    let beyond = client.fetch(Method::GET, &url, "bytes=6000000-").await;
    assert_eq!(beyond.status(), 416);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_job_gets_a_key_and_loses_it_by_ending() {
    let story = story_with(&[]).await;
    let (a, b) = (
        Client::of_new_job(&story).await,
        Client::of_new_job(&story).await,
    );
    let create = "CreateCacheEntry";
    let (of_a, of_b) = tokio::join!(a.call(create, cache(0)), b.call(create, cache(0)));
    let (winner, loser) = match (of_a.0, of_b.0) {
        (200, 409) => (a, b),
        (409, 200) => (b, a),
        statuses => panic!("{statuses:?}"),
    };
    let url = winner.url(create, cache(0)).await;
    assert_eq!(winner.put(&url, "half").await, 201);
    assert_eq!(
        loser.call("FinalizeCacheEntryUpload", cache(4)).await.0,
        404
    );
    assert_eq!(
        loser.call("GetCacheEntryDownloadURL", cache(0)).await.1["ok"],
        false
    );

    winner.cancel(&story).await;
    let (status, error) = winner.call("FinalizeCacheEntryUpload", cache(4)).await;
    assert_eq!(
        (status, &error["msg"]),
        (401, &json!("this token's job has ended"))
    );
    assert_eq!(winner.put(&url, "more").await, 403);
    until_stored(&story, 0).await;
    assert_ne!(loser.url(create, cache(0)).await, url);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_or_url_allows_only_what_it_names() {
    let story = story_with(&[]).await;
    let (client, neighbour) = (
        Client::of_new_job(&story).await,
        Client::of_new_job(&story).await,
    );
    let named = json!({"name": "logs", "size": "4"});
    let upload = client.url("CreateArtifact", named.clone()).await;
    assert_eq!(client.put(&format!("{upload}A"), "data").await, 403);
    assert_eq!(client.put(&upload.replace("/1?", "/2?"), "data").await, 403);
    assert_eq!(client.put(&upload, "data").await, 201);
    assert_eq!(client.call("FinalizeArtifact", named.clone()).await.0, 200);
    assert_eq!(client.fetch(Method::GET, &upload, "").await.status(), 403);
    let download = client.url("GetSignedArtifactURL", named.clone()).await;
    assert_eq!(client.fetch(Method::GET, &download, "").await.status(), 200);

    let signature = download.split_once("sig=").unwrap().1;
    for token in ["", &format!("{}A", client.token), signature] {
        let stranger = Client {
            token: token.to_owned(),
            ..client.clone()
        };
        assert_eq!(stranger.call("ListArtifacts", json!({})).await.0, 401);
    }
    let theirs = json!({"workflow_run_backend_id": "1", "name": "logs"});
    assert_eq!(
        neighbour
            .call("GetSignedArtifactURL", theirs.clone())
            .await
            .0,
        200
    );
    assert_eq!(neighbour.call("DeleteArtifact", theirs).await.0, 403);

    for name in [
        json!(""),
        json!(".."),
        json!("a/b"),
        json!("a\0"),
        json!("n".repeat(513)),
        json!(7),
    ] {
        assert_eq!(
            client.call("CreateArtifact", json!({"name": name})).await.0,
            400,
            "{name}"
        );
    }
    assert_eq!(client.call("MigrateArtifact", named).await.0, 404);
}
