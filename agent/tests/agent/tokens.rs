use std::process::Command;

use axum::http::StatusCode;
use serde_json::json;

use crate::harness::Host;
use crate::server::{Fault, Server};

const NOTE_TOKEN: &str = r#"echo ${{ github.token }} >> "$OUT/tokens""#;

#[tokio::test]
async fn a_fresh_token_is_not_renewed() {
    let (server, host) = (Server::start().await, Host::new());
    let job = server.queue(&[NOTE_TOKEN]);
    server.world().attempts[job].token_seconds = Some(3600);
    let _agent = host.start(&server.url);
    assert_eq!(server.result(job).await.0, "success");
    assert_eq!(host.read("tokens"), "job-token\n");
}

#[tokio::test]
async fn a_job_goes_on_with_the_token_that_it_has() {
    let (server, host) = (Server::start().await, Host::new());
    server.inject("token", Fault::Answer(StatusCode::FORBIDDEN));
    let job = server.queue(&[NOTE_TOKEN]);
    server.world().attempts[job].token_seconds = Some(0);
    let _agent = host.start(&server.url);
    assert_eq!(server.result(job).await.0, "success");
    assert!(server.log(job).contains("Cannot renew the job's token"));
    assert_eq!(host.read("tokens"), "job-token\n");
}

#[tokio::test]
async fn git_gets_the_renewed_token() {
    let (server, host) = (Server::start().await, Host::new());
    let script = "git init -qb main acme/widget.git && cd acme/widget.git && \
        git -c user.name=Test -c user.email=test@example.com commit -qm First --allow-empty";
    let mut create = Command::new("sh");
    create.args(["-c", script]).current_dir(host.path(""));
    assert!(create.status().unwrap().success());

    // Each step is due for a new token.
    let note = r#"for folder in v4 v6; do
        git -C $folder config --get-regexp extraheader | tail -1 | sed 's/.* //' | base64 -d
        echo " is ${{ github.token }}"
    done > "$OUT/tokens""#;
    let job = server.queue(&[note]);
    {
        let attempt = &mut server.world().attempts[job];
        attempt.token_seconds = Some(0);
        let url = format!("file://{}", host.path("").display());
        attempt.job["contexts"]["github"]["server_url"] = url.into();
        for version in ["v6", "v4"] {
            let uses = format!("actions/checkout@{version}");
            let step =
                json!({"id": version, "uses": uses, "with": {"path": version, "ref": "main"}});
            let steps = attempt.job["procedure"]["steps"].as_array_mut().unwrap();
            steps.insert(0, step);
        }
    }
    let _agent = host.start(&server.url);
    assert_eq!(server.result(job).await.0, "success", "{}", server.log(job));
    let expected = "x-access-token:token-3 is token-3\n";
    assert_eq!(host.read("tokens"), expected.repeat(2));
}
