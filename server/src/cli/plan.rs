//! `plan`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Plan {}

impl Plan {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        anyhow::bail!("Crosscheck does not support `plan` yet")
    }
}
