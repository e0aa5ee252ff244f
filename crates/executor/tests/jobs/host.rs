use std::path::PathBuf;

use crosscheck_executor::{ActionFiles, GitSource, Host};
use crosscheck_protocol::Secret;

pub struct TestHost {
    pub mirrors: PathBuf,
}

#[async_trait::async_trait]
impl Host for TestHost {
    async fn action(&self, repository: &str, _: &str) -> Result<ActionFiles, String> {
        Err(format!("The action {repository} is not available."))
    }

    async fn node(&self, major: u32) -> Result<PathBuf, String> {
        Err(format!("Node.js {major} is not available."))
    }

    async fn renewed_token(&self) -> Result<Option<Secret>, String> {
        Ok(None)
    }

    fn results_url(&self) -> Option<String> {
        None
    }

    fn git_source(&self, _: &str) -> GitSource {
        GitSource::Mirrored(self.mirrors.clone())
    }
}
