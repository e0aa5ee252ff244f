//! `run`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Run {}

impl Run {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        anyhow::bail!("Crosscheck does not support `run` yet")
    }
}
