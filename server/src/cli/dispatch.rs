//! `dispatch`.

#[derive(clap::Args)]
pub struct Dispatch {}

impl Dispatch {
    pub async fn run(self) -> anyhow::Result<String> {
        anyhow::bail!("Crosscheck does not support `dispatch` yet")
    }
}
