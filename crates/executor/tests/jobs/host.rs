use std::fs;
use std::path::PathBuf;

use crosscheck_executor::{ActionFiles, GitSource, Host};
use crosscheck_protocol::Secret;

pub struct TestHost {
    /// Within the folder that steps know as `$OUT`.
    pub mirrors: PathBuf,
}

impl TestHost {
    fn out(&self, name: &str) -> PathBuf {
        self.mirrors.with_file_name(name)
    }

    /// Adds to `$OUT/asked`.
    fn note(&self, request: &str) {
        let file = self.out("asked");
        let earlier = fs::read_to_string(&file).unwrap_or_default();
        fs::write(file, format!("{earlier}{request}\n")).unwrap();
    }
}

#[async_trait::async_trait]
impl Host for TestHost {
    async fn action(&self, repository: &str, version: &str) -> Result<ActionFiles, String> {
        let name = format!("{repository}@{version}");
        self.note(&name);
        if version == "stalls" {
            std::future::pending::<()>().await;
        }
        let folder = self.out("published").join(name);
        let commit = "c0ffee".to_owned();
        let found = folder.is_dir().then_some(ActionFiles { commit, folder });
        found.ok_or_else(|| "it does not exist".to_owned())
    }

    async fn node(&self, major: u32) -> Result<PathBuf, String> {
        self.note(&format!("node{major}"));
        which::which("node").map_err(|error| error.to_string())
    }

    /// A step asks for a renewal by writing the next token, or nothing for a failure.
    async fn renewed_token(&self) -> Result<Option<Secret>, String> {
        let file = self.out("next-token");
        let Ok(token) = fs::read_to_string(&file) else {
            return Ok(None);
        };
        fs::remove_file(file).unwrap();
        match token.trim() {
            "" => Err("the server is away".to_owned()),
            token => Ok(Some(token.to_owned().into())),
        }
    }

    fn results_url(&self) -> Option<String> {
        Some("http://127.0.0.1:9".to_owned())
    }

    fn git_source(&self, _: &str) -> GitSource {
        GitSource::Mirrored(self.mirrors.clone())
    }
}
