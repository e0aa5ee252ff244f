//! Node.js for an agent that lacks it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use github_sim::Visibility;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::{tracing, using};
use crate::story::Story;

/// Makes `bin/node` in `folder`: this machine's Node.js, passing itself off as `version`.
fn disguised_node(folder: &Path, version: &str) -> PathBuf {
    let real = Command::new("node")
        .args(["-p", "process.execPath"])
        .output();
    let real = String::from_utf8(real.unwrap().stdout).unwrap();
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && echo {version} && exit\nPOSING_AS={version} exec '{}' \"$@\"",
        real.trim()
    );
    let program = folder.join("bin/node");
    fs::create_dir_all(folder.join("bin")).unwrap();
    fs::write(&program, script).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    program
}

/// Lays `folder` out as a mirror that has version 24.1.0, and returns the path of that build.
fn publish(folder: &Path) -> PathBuf {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = (std::env::consts::ARCH.replace("x86_64", "x64")).replace("aarch64", "arm64");
    let name = format!("node-v24.1.0-{os}-{arch}");
    disguised_node(&folder.join(&name), "v24.1.0");
    let script = format!(
        "mkdir v24.1.0 latest-v24.x && tar czf v24.1.0/{name}.tar.gz {name} && cd v24.1.0 \
         && sha256sum * > ../latest-v24.x/SHASUMS256.txt"
    );
    let packed = (Command::new("sh").args(["-c", &script]).current_dir(folder)).status();
    assert!(packed.unwrap().success());
    folder.join(format!("v24.1.0/{name}.tar.gz"))
}

/// Serves the files in `folder`, and returns its URL.
async fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut lines = BufReader::new(&mut stream).lines();
            let request = lines.next_line().await.unwrap().unwrap();
            while lines.next_line().await.unwrap().unwrap() != "" {}
            let body = fs::read(folder.join(&request.split(' ').nth(1).unwrap()[1..])).unwrap();
            let head = b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n";
            stream
                .write_all(&[&head[..], &body].concat())
                .await
                .unwrap();
        }
    });
    url
}

/// With an action for Node.js 24, `tools/which`, that traces the version that runs it.
async fn story(mirror: &Path) -> Story {
    let story = Story::setting("CROSSCHECK_NODE_MIRROR", &serve(mirror.to_owned()).await).await;
    let files = [
        (
            "action.yml",
            "name: Which\nruns: {using: node24, main: main.js}",
        ),
        ("main.js", &*tracing("process.env.POSING_AS")),
    ];
    story.host("tools/which", Visibility::Public, &files).await;
    story
}

/// Its name is its label, and `programs` its whole `PATH`.
async fn start_agent(story: &mut Story, name: &str, programs: &Path, args: &[&str]) -> String {
    let (args, path) = (
        [&["--label", name], args].concat(),
        programs.to_str().unwrap(),
    );
    let variables = [("PATH", path)];
    (story.start_agent_with(name, &args, &variables).await).unwrap();
    using(&["tools/which@main"]).replace("self-hosted", name)
}

#[tokio::test(flavor = "multi_thread")]
async fn the_official_build_is_downloaded_once_for_all_agents() {
    let mirror = TempDir::new().unwrap();
    let build = publish(mirror.path());
    let mut story = story(mirror.path()).await;
    let nothing = story.folder().join("nothing");
    let workflow = start_agent(&mut story, "first", &nothing, &[]).await;
    story.pass(&workflow).await;

    fs::write(build, "no longer there").unwrap();
    let workflow = start_agent(&mut story, "second", &nothing, &[]).await;
    story.pass(&workflow).await;
    assert_eq!(story.trace(), ["v24.1.0", "v24.1.0"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_sound_build_the_machines_own_stands_in() {
    let mirror = TempDir::new().unwrap();
    fs::write(publish(mirror.path()), "tampered with").unwrap();
    let mut story = story(mirror.path()).await;
    let own = disguised_node(&story.folder().join("own"), "v22.0.0");
    let (programs, nothing) = (own.parent().unwrap(), story.folder().join("nothing"));

    let workflow = start_agent(&mut story, "bare", &nothing, &[]).await;
    let run = story.run_in(&story.repo, &workflow).await;
    (story.assert_failed(&run, "job0", "does not match its checksum")).await;

    let workflow = start_agent(&mut story, "found", programs, &[]).await;
    let log = story.log(&story.pass(&workflow).await, "job0").await;
    assert!(log.contains("Actions for Node.js 24 run on 22"), "{log}");

    let told = ["--node", own.to_str().unwrap()];
    let workflow = start_agent(&mut story, "told", &nothing, &told).await;
    story.pass(&workflow).await;
    assert_eq!(story.trace(), ["v22.0.0", "v22.0.0"]);
}
