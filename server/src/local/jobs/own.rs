//! The repository under test, as its jobs fetch it.

use std::path::PathBuf;

use anyhow::Context;
use crosscheck_executor::ActionFiles;
use tokio::sync::OnceCell;

use crate::git::Git;
use crate::ids::{RepositoryName, Sha};

pub struct Own {
    name: RepositoryName,
    commit: Sha,
    /// The scratch repository that stands in for GitHub's.
    pub folder: PathBuf,
    files: OnceCell<ActionFiles>,
}

impl Own {
    pub fn new(name: RepositoryName, commit: Sha, folder: PathBuf) -> Self {
        Self {
            name,
            commit,
            folder,
            files: OnceCell::new(),
        }
    }

    pub fn is(&self, repository: &str) -> bool {
        repository.eq_ignore_ascii_case(self.name.as_str())
    }

    pub fn is_at(&self, repository: &str, version: &str) -> bool {
        self.is(repository) && version == self.commit.as_str()
    }

    /// For `uses: $/path`, since GitHub does not have the snapshot.
    pub async fn files(&self) -> anyhow::Result<ActionFiles> {
        let write = async || {
            let folder = self.folder.join("files");
            std::fs::create_dir_all(&folder)?;
            Git::at(&self.folder)
                .env("GIT_WORK_TREE", &folder)
                .env("GIT_INDEX_FILE", self.folder.join("files.index"))
                .args(["read-tree", "--reset", "-u", self.commit.as_str()])
                .run()
                .await?;
            let commit = self.commit.to_string();
            anyhow::Ok(ActionFiles { commit, folder })
        };
        let files = self.files.get_or_try_init(write).await;
        files.cloned().context("cannot write out the snapshot")
    }
}
