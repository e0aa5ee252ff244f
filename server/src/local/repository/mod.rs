//! What git says of the repository around the current folder. Nothing here writes to it.

mod read;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use crosscheck_workflow::FOLDERS;

pub use self::read::text;
use self::read::{config, head, refs, status};
use crate::git::{self, Git};
use crate::ids::{RepositoryName, Sha};

#[derive(Default)]
pub struct Repository {
    pub root: PathBuf,
    /// `None` for a folder that holds workflows and is no repository.
    pub storage: Option<Storage>,
    /// `None` before the first commit.
    pub head: Option<Commit>,
    pub status: Status,
    /// Branches, remote branches and tags, by their full names.
    pub refs: BTreeMap<String, Ref>,
    /// `origin`, or else the first remote: its name and its URL.
    remote: Option<(String, String)>,
    login: Option<String>,
}

pub struct Storage {
    /// The `.git` folder that all worktrees share.
    pub common: PathBuf,
    pub index: PathBuf,
}

#[derive(Clone)]
pub struct Commit {
    pub sha: Sha,
    pub tree: String,
    pub parent: Option<Sha>,
    pub author: String,
    pub email: String,
    pub time: String,
    pub message: String,
}

#[derive(Default)]
pub struct Status {
    /// `None` for a detached `HEAD`.
    branch: Option<String>,
    /// Such as `origin/main`.
    upstream: Option<String>,
    pub has_changes: bool,
    /// Submodules with changes that their own commit lacks.
    pub changed_submodules: Vec<String>,
}

pub struct Ref {
    pub object: String,
    /// For an annotated tag, the commit behind the object.
    commit: String,
    /// The ref that a symbolic one stands for.
    target: String,
}

impl Repository {
    pub async fn find() -> anyhow::Result<Self> {
        let here = std::env::current_dir().context("cannot read the current folder")?;
        let git = Git::within(&here).args(["rev-parse", "--path-format=absolute"]);
        let git = git.args(["--show-toplevel", "--git-common-dir", "--git-path", "index"]);
        let places = match text(git).await {
            Err(git::Error::Failed(why)) if why.contains("not a git repository") => {
                return Self::plain_folder(here);
            }
            places => places?,
        };
        let [root, common, index] = places.lines().map(Path::new).collect::<Vec<_>>()[..] else {
            git::check_version().await?;
            bail!("the repository's path has a line break in it");
        };
        let (head, status, refs, config) =
            tokio::try_join!(head(root), status(root), refs(root), config(root))?;
        let urls = config.iter().filter_map(|(key, url)| {
            let name = key.strip_prefix("remote.")?.strip_suffix(".url")?;
            Some((name.to_owned(), url.clone()))
        });
        Ok(Self {
            root: root.to_owned(),
            storage: Some(Storage {
                common: common.to_owned(),
                index: index.to_owned(),
            }),
            head,
            status,
            refs,
            remote: urls.min_by_key(|(name, _)| name != "origin"),
            login: config.get("github.user").cloned(),
        })
    }

    fn plain_folder(root: PathBuf) -> anyhow::Result<Self> {
        if !FOLDERS.iter().any(|folder| root.join(folder).is_dir()) {
            bail!(
                "{} is not in a git repository, and has no {}",
                root.display(),
                FOLDERS[0]
            );
        }
        Ok(Self {
            root,
            ..Self::default()
        })
    }

    /// From the remote's URL, or else `local/` and the folder's name.
    pub fn name(&self) -> String {
        let of_remote = self.remote.as_ref().and_then(|(_, url)| name_in(url));
        of_remote.map(|name| name.to_string()).unwrap_or_else(|| {
            let folder = self.root.file_name().unwrap_or_default().to_string_lossy();
            let folder = folder.replace(
                |c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c),
                "-",
            );
            let name = RepositoryName::try_from(format!("local/{folder}"));
            name.map_or("local/repository".to_owned(), |name| name.to_string())
        })
    }

    pub fn login(&self) -> String {
        let login = self.login.clone().or_else(|| std::env::var("USER").ok());
        let login = login.filter(|login| !login.trim().is_empty());
        login.unwrap_or_else(|| "local".to_owned())
    }

    pub fn is_shallow(&self) -> bool {
        (self.storage.as_ref()).is_some_and(|storage| storage.common.join("shallow").exists())
    }

    /// The ref that a push of `HEAD` would update.
    pub fn current_ref(&self) -> String {
        let Some(head) = self.head.as_ref().filter(|_| self.status.branch.is_none()) else {
            return format!(
                "refs/heads/{}",
                self.status.branch.as_deref().unwrap_or("main")
            );
        };
        let at_head = |prefix: &str| {
            let mut refs = self.refs_under(prefix);
            let (name, _) = refs.find(|(_, it)| it.commit == head.sha.as_str())?;
            Some(name.to_owned())
        };
        let branch = || at_head("refs/heads/").or_else(|| at_head(&self.remote_prefix()));
        match at_head("refs/tags/") {
            Some(tag) => format!("refs/tags/{tag}"),
            None => format!("refs/heads/{}", branch().as_deref().unwrap_or("detached")),
        }
    }

    pub fn default_branch(&self) -> String {
        let prefix = self.remote_prefix();
        let of_remote = self.refs.get(&format!("{prefix}HEAD"));
        let usual = || {
            ["main", "master"]
                .into_iter()
                .find(|it| self.tip(it).is_some())
        };
        (of_remote.and_then(|head| head.target.strip_prefix(&prefix)))
            .or_else(usual)
            .or(self.status.branch.as_deref())
            .unwrap_or("main")
            .to_owned()
    }

    /// Where GitHub has a branch, as far as this clone knows; failing that, where it is here.
    pub fn tip(&self, branch: &str) -> Option<&str> {
        let prefixes = [&self.remote_prefix(), "refs/heads/"];
        let found = (prefixes.iter()).find_map(|it| self.refs.get(&format!("{it}{branch}")));
        Some(&found?.commit)
    }

    pub fn upstream_tip(&self) -> Option<&str> {
        let name = format!("refs/remotes/{}", self.status.upstream.as_ref()?);
        Some(&self.refs.get(&name)?.commit)
    }

    pub fn remote_prefix(&self) -> String {
        let name = self.remote.as_ref().map_or("origin", |(name, _)| name);
        format!("refs/remotes/{name}/")
    }

    /// By the rest of their names, and without symbolic ones.
    pub fn refs_under(&self, prefix: &str) -> impl Iterator<Item = (&str, &Ref)> {
        let plain = self.refs.iter().filter(|(_, it)| it.target.is_empty());
        plain.filter_map(move |(name, it)| Some((name.strip_prefix(prefix)?, it)))
    }
}

/// What the repository at `root` is called on GitHub.
pub async fn origin_name(root: &Path) -> Option<RepositoryName> {
    let url = text(Git::within(root).args(["config", "remote.origin.url"]));
    name_in(url.await.ok()?.trim())
}

/// The `owner/name` that a clone URL ends in. A path on this machine has none.
fn name_in(url: &str) -> Option<RepositoryName> {
    let (_, path) = url
        .split_once(':')
        .filter(|(scheme, _)| *scheme != "file")?;
    let path = path.trim_end_matches('/');
    let mut parts = path.strip_suffix(".git").unwrap_or(path).rsplit('/');
    let (name, owner) = (parts.next()?, parts.next()?);
    format!("{owner}/{name}").try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::name_in;

    #[test]
    fn a_name_comes_from_any_form_of_clone_url() {
        for url in [
            "https://user:password@github.localhost/acme/widgets.git",
            "https://github.localhost/acme/widgets/",
            "git@github.localhost:acme/widgets.git",
            "ssh://git@github.localhost:22/acme/widgets",
        ] {
            assert_eq!(name_in(url).unwrap().as_str(), "acme/widgets", "{url}");
        }
        assert_eq!(name_in("/srv/git/widgets.git"), None);
        assert_eq!(name_in("file:///srv/git/widgets.git"), None);
    }
}
