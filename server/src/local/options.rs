//! The arguments that `plan` and `run` share.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use crate::settings::GitHubSetting;

/// The most that GitHub sends.
const MAX_PAYLOAD_BYTES: u64 = 25 * 1024 * 1024;

#[derive(clap::Args)]
pub struct Options {
    /// An event's name, as under `on`
    #[arg(default_value = "push")]
    pub event: String,
    /// Only this workflow file, or those in this folder
    #[arg(short = 'W', long = "workflow", value_name = "FILE")]
    pub workflows: Vec<PathBuf>,
    /// Only the job with this id or name, and the jobs that it needs
    #[arg(short, long = "job", value_name = "JOB")]
    pub jobs: Vec<String>,
    /// An input of `workflow_dispatch` or `workflow_call`
    #[arg(long = "input", value_name = "K=V", value_parser = pair)]
    pub inputs: Vec<(String, String)>,
    /// A value of the `vars` context
    #[arg(long = "var", value_name = "K=V", value_parser = pair)]
    pub vars: Vec<(String, String)>,
    /// A JSON file whose fields replace those of the made-up payload
    #[arg(short = 'e', long, value_name = "PAYLOAD")]
    pub payload: Option<PathBuf>,
    #[command(flatten)]
    pub github: GitHubSetting,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = pair.ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl Options {
    /// Always an object.
    pub(super) fn read_payload(&self) -> anyhow::Result<Value> {
        match &self.payload {
            Some(path) => read_object(path)
                .with_context(|| format!("cannot use {} as a payload", path.display())),
            None => Ok(Value::Object(Default::default())),
        }
    }
}

fn read_object(path: &Path) -> anyhow::Result<Value> {
    let mut bytes = Vec::new();
    let length = (File::open(path)?.take(MAX_PAYLOAD_BYTES + 1)).read_to_end(&mut bytes)?;
    ensure!(
        length as u64 <= MAX_PAYLOAD_BYTES,
        "it is over {} MiB",
        MAX_PAYLOAD_BYTES >> 20
    );
    let Some(text) = str::from_utf8(&bytes).ok().filter(|it| !it.contains('\0')) else {
        bail!("it is not UTF-8 text; save it as UTF-8");
    };
    let text = text.trim_start_matches('\u{feff}');
    let value: Value = serde_json::from_str(text).context("it is not JSON")?;
    ensure!(value.is_object(), "it must be a JSON object");
    Ok(value)
}
