//! `check`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Check {}

impl Check {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        anyhow::bail!("Crosscheck does not support `check` yet")
    }
}
