//! The working tree as a commit, in a scratch repository that stands in for GitHub's.
//!
//! That repository borrows the objects of the real one, so only changed files are stored again.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use chrono::{SecondsFormat, Utc};

use super::repository::{Commit, Repository, text};
use crate::git::{self, Git};
use crate::ids::Sha;

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const MESSAGE: &str = "Uncommitted changes";

pub struct Snapshot {
    /// A bare repository.
    pub folder: PathBuf,
    /// `HEAD` itself, when nothing has changed.
    pub commit: Commit,
    /// Untracked repositories within the working tree, which it leaves out.
    pub strays: Vec<String>,
}

impl Snapshot {
    pub async fn take(repository: &Repository, folder: PathBuf) -> anyhow::Result<Self> {
        lay_out(repository, &folder).context("cannot make a scratch repository")?;
        let (commit, strays) = match &repository.head {
            Some(head) if !repository.status.has_changes => (head.clone(), Vec::new()),
            _ => (commit_changes(repository, &folder).await)
                .context("cannot take a snapshot of the working tree")?,
        };
        Ok(Self {
            folder,
            commit,
            strays,
        })
    }

    /// Gives it the branches and tags that GitHub would have, with `own` leading to the snapshot.
    pub fn publish(&self, repository: &Repository, own: &[String]) -> io::Result<()> {
        let mut refs = BTreeMap::new();
        for name in own {
            add_ref(&mut refs, name.clone(), self.commit.sha.as_str());
        }
        for (from, to) in [
            (repository.remote_prefix().as_str(), "refs/heads/"),
            ("refs/heads/", "refs/heads/"),
            ("refs/tags/", "refs/tags/"),
        ] {
            for (name, found) in repository.refs_under(from) {
                add_ref(&mut refs, format!("{to}{name}"), &found.object);
            }
        }
        let lines = refs.iter().map(|(name, id)| format!("{id} {name}\n"));
        fs::write(self.folder.join("packed-refs"), lines.collect::<String>())
    }

    /// Where the snapshot's history leaves that of `tip`. `None` if it does not, or is unrelated.
    pub async fn fork_from(&self, tip: &str) -> Option<Sha> {
        let Commit { sha, parent, .. } = &self.commit;
        if tip == sha.as_str() {
            return None;
        }
        if parent.as_ref().is_some_and(|parent| parent.as_str() == tip) {
            return parent.clone();
        }
        let git = Git::at(&self.folder).args(["merge-base", tip, sha.as_str()]);
        let base = Sha::try_from(text(git).await.ok()?).ok();
        base.filter(|base| base != sha)
    }

    /// Without a commit to start from, every file is new.
    pub async fn changed_since(&self, from: Option<&Sha>) -> Result<Vec<String>, git::Error> {
        let from = from.map_or(EMPTY_TREE, Sha::as_str);
        let git = Git::at(&self.folder).args(["diff-tree", "-r", "-z", "--no-renames"]);
        let git = git.args(["--name-only", from, self.commit.sha.as_str(), "--"]);
        let paths = text(git).await?;
        Ok(paths.split_terminator('\0').map(str::to_owned).collect())
    }
}

/// The first ref wins over one of the same name, and over one that git could not keep beside it.
fn add_ref<'a>(refs: &mut BTreeMap<String, &'a str>, name: String, id: &'a str) {
    let as_folder = format!("{name}/");
    let has_refs_below = (refs.range(as_folder.clone()..).next())
        .is_some_and(|(other, _)| other.starts_with(&as_folder));
    let has_ref_above = (name.match_indices('/')).any(|(end, _)| refs.contains_key(&name[..end]));
    if !has_refs_below && !has_ref_above {
        refs.entry(name).or_insert(id);
    }
}

/// Writing these few files is many times faster than `git clone --shared`.
fn lay_out(repository: &Repository, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join("objects/info"))?;
    fs::create_dir(folder.join("refs"))?;
    let head = format!("ref: refs/heads/{}\n", repository.default_branch());
    fs::write(folder.join("HEAD"), head)?;
    fs::write(folder.join("config"), "[core]\n\tbare = true\n")?;
    let Some(storage) = &repository.storage else {
        return Ok(());
    };
    let objects = storage.common.join("objects").into_os_string();
    fs::write(
        folder.join("objects/info/alternates"),
        objects.as_encoded_bytes(),
    )?;
    if repository.is_shallow() {
        fs::copy(storage.common.join("shallow"), folder.join("shallow"))?;
    }
    Ok(())
}

/// Runs in the real repository, for its ignore rules and filters, but with another index and
/// another place for new objects. Also returns the strays.
async fn commit_changes(
    repository: &Repository,
    folder: &Path,
) -> anyhow::Result<(Commit, Vec<String>)> {
    let index = folder.join("index");
    if let Some(storage) = repository.storage.as_ref().filter(|it| it.index.exists()) {
        copy_index(&storage.index, &index)?;
    }
    let git = || {
        let git = Git::within(&repository.root)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_INDEX_FILE", &index)
            .env("GIT_OBJECT_DIRECTORY", folder.join("objects"))
            .args([
                "-c",
                "core.hooksPath=/dev/null",
                "-c",
                "core.fsmonitor=false",
            ])
            .args(["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"])
            .args(["-c", &format!("lfs.storage={}/lfs", folder.display())]);
        match repository.storage {
            Some(_) => git,
            None => git.env("GIT_DIR", folder).env("GIT_WORK_TREE", "."),
        }
    };
    // Git lists a repository as a folder, and all else file by file.
    let untracked = text(git().args(["ls-files", "-z", "--others", "--exclude-standard"])).await?;
    let strays = untracked.split('\0').filter_map(|it| it.strip_suffix('/'));
    let strays: Vec<_> = strays.map(str::to_owned).collect();
    let excluded = strays
        .iter()
        .map(|path| format!(":(exclude,literal){path}"));
    git()
        .args(["add", "--all", "--", "."])
        .args(excluded)
        .run()
        .await?;
    let tree = text(git().args(["write-tree"])).await?;
    let head = repository.head.as_ref();
    if let Some(head) = head.filter(|head| head.tree == tree) {
        return Ok((head.clone(), strays));
    }

    let author = repository.login();
    let email = format!("{author}@localhost");
    let parent = head.map(|head| head.sha.clone());
    let mut commit = git().args(["commit-tree", "--no-gpg-sign", "-m", MESSAGE, &tree]);
    for role in ["AUTHOR", "COMMITTER"] {
        commit = commit.env(&format!("GIT_{role}_NAME"), &author);
        commit = commit.env(&format!("GIT_{role}_EMAIL"), &email);
    }
    let commit = commit.args(parent.iter().flat_map(|sha| ["-p", sha.as_str()]));
    let commit = Commit {
        sha: text(commit).await?.try_into()?,
        tree,
        parent,
        author,
        email,
        time: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
        message: MESSAGE.to_owned(),
    };
    Ok((commit, strays))
}

/// The index's own time tells git which files may have changed without their times showing it.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = File::open(from)?;
    let mut copy = File::create(to)?;
    io::copy(&mut original, &mut copy)?;
    copy.set_modified(original.metadata()?.modified()?)
}
