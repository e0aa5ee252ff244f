//! `adopt`.

#[derive(clap::Args)]
pub struct Adopt {}

impl Adopt {
    pub async fn run(self) -> anyhow::Result<String> {
        anyhow::bail!("Crosscheck does not support `adopt` yet")
    }
}
