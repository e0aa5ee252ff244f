//! The git commands that describe a repository, and their output.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;

use super::{Commit, Ref, Status};
use crate::git::{self, Git};

/// What a command prints, less its last line break.
pub async fn text(git: Git) -> Result<String, git::Error> {
    let output = git.run().await?;
    let output = output.strip_suffix(b"\n").unwrap_or(&output);
    Ok(String::from_utf8_lossy(output).into_owned())
}

pub async fn head(root: &Path) -> anyhow::Result<Option<Commit>> {
    let git = Git::within(root).args(["rev-list", "--no-walk", "--ignore-missing"]);
    let format = "--format=%x00%H%x00%T%x00%P%x00%an%x00%ae%x00%cI%x00%B";
    let output = text(git.args([format, "HEAD", "--"])).await?;
    let fields: Vec<_> = output.splitn(8, '\0').map(str::to_owned).collect();
    let Ok([_, sha, tree, parents, author, email, time, message]) = <[_; 8]>::try_from(fields)
    else {
        return Ok(None);
    };
    let parent = parents.split(' ').next().unwrap_or_default();
    Ok(Some(Commit {
        sha: (sha.try_into()).context("Crosscheck does not support SHA-256 repositories")?,
        tree,
        parent: parent.to_owned().try_into().ok(),
        author,
        email,
        time,
        message: message.trim_end().to_owned(),
    }))
}

pub async fn status(root: &Path) -> anyhow::Result<Status> {
    let git = Git::within(root).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
    let git = git.args([
        "status",
        "--porcelain=v2",
        "-z",
        "--branch",
        "--no-ahead-behind",
    ]);
    let git = git.args([
        "--no-renames",
        "--untracked-files=normal",
        "--ignore-submodules=none",
    ]);
    let mut status = Status::default();
    for entry in text(git).await?.split_terminator('\0') {
        match entry.splitn(9, ' ').collect::<Vec<_>>()[..] {
            ["#", "branch.head", name] if name != "(detached)" => status.branch = Some(name.into()),
            ["#", "branch.upstream", name] => status.upstream = Some(name.into()),
            ["#", ..] => {}
            ["1", _, submodule, .., path] if submodule.contains(['M', 'U']) => {
                status.has_changes = true;
                status.changed_submodules.push(path.into());
            }
            _ => status.has_changes = true,
        }
    }
    Ok(status)
}

pub async fn refs(root: &Path) -> anyhow::Result<BTreeMap<String, Ref>> {
    let format = "--format=%(refname) %(objectname) %(*objectname) %(symref)";
    let git = Git::within(root).args(["for-each-ref", format]);
    let listing = text(git.args(["refs/heads", "refs/remotes", "refs/tags"])).await?;
    let parse = |line: &str| {
        let [name, object, peeled, target] = line.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let commit = if peeled.is_empty() { object } else { peeled };
        let found = Ref {
            object: object.into(),
            commit: commit.into(),
            target: target.into(),
        };
        Some((name.to_owned(), found))
    };
    Ok(listing.lines().filter_map(parse).collect())
}

pub async fn config(root: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    let listing = text(Git::within(root).args(["config", "--list", "-z"])).await?;
    let entries = listing.split('\0').filter_map(|it| it.split_once('\n'));
    Ok(entries
        .map(|(key, value)| (key.into(), value.into()))
        .collect())
}
