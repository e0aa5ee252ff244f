//! One bare `git fetch`: the least that learning of a new commit can cost on this machine.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use github_sim::Repository;
use tokio::process::Command;

pub struct Baseline {
    clone: PathBuf,
    url: String,
}

impl Baseline {
    pub async fn new(folder: &Path, repository: &Repository) -> Result<Self> {
        let baseline = Self {
            clone: folder.join("clone.git"),
            url: repository.clone_url(),
        };
        baseline.git(&["init", "--quiet", "--bare"]).await?;
        Ok(baseline)
    }

    pub async fn fetch(&self, git_ref: &str) -> Result<Duration> {
        let refspec = format!("+{git_ref}:fetched");
        let began = Instant::now();
        self.git(&[
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-auto-gc",
            &self.url,
            &refspec,
        ])
        .await?;
        Ok(began.elapsed())
    }

    async fn git(&self, args: &[&str]) -> Result<()> {
        let mut git = Command::new("git");
        git.env("no_proxy", "*")
            .arg("--git-dir")
            .arg(&self.clone)
            .args(args);
        ensure!(git.status().await?.success(), "git {args:?} failed");
        Ok(())
    }
}
