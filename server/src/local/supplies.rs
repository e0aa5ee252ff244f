//! What comes from other hosts, and is kept between commands.

use std::path::PathBuf;

use anyhow::Context;
use crosscheck_protocol::Secret;
use tokio::sync::OnceCell;

use crate::remote::{self, Direct};

#[derive(clap::Args)]
#[group(id = "supplies")]
pub struct Settings {
    /// Actions, Node.js, caches and artifacts [default: crosscheck, in the user's cache folder]
    #[arg(long, env = "CROSSCHECK_CACHE_DIR", value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    #[command(flatten)]
    remote: remote::Settings,
}

/// Most commands need none of it, so nothing is set up before its first use.
pub struct Supplies {
    settings: Settings,
    github_url: String,
    token: Option<Secret>,
    direct: OnceCell<Direct>,
}

impl Supplies {
    pub fn new(settings: Settings, github_url: String, token: Option<Secret>) -> Self {
        Self {
            settings,
            github_url,
            token,
            direct: OnceCell::new(),
        }
    }

    pub(super) fn folder(&self) -> anyhow::Result<PathBuf> {
        let default = || Some(dirs::cache_dir()?.join("crosscheck"));
        let folder = self.settings.cache_dir.clone().or_else(default);
        Ok(std::path::absolute(
            folder.context("no home folder: set CROSSCHECK_CACHE_DIR")?,
        )?)
    }

    pub(super) async fn direct(&self) -> anyhow::Result<&Direct> {
        let token = self.token.as_ref().map(|token| token.expose().into());
        let new = async || {
            Direct::new(
                &self.settings.remote,
                &self.folder()?,
                &self.github_url,
                token,
            )
        };
        self.direct.get_or_try_init(new).await
    }
}
