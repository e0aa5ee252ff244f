//! One file of a repository that has no mirror.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

use super::{Error, GitHub};
use crate::ids::InstallationId;

#[derive(Deserialize)]
struct File {
    /// `none` for a file of over 1 MB, which then has no content.
    encoding: String,
    /// In lines.
    content: String,
}

impl GitHub {
    /// At the default branch's tip. `None` also if the installation cannot see the repository.
    pub async fn file(
        &self,
        installation: InstallationId,
        repository: &str,
        path: &str,
    ) -> Result<Option<Vec<u8>>, Error> {
        let route = format!("/repos/{repository}/contents/{path}");
        let Some(file) = self
            .installation(installation)?
            .find::<File>(&route)
            .await?
        else {
            return Ok(None);
        };
        if file.encoding != "base64" {
            return Err(Error::Unavailable(
                "it serves no file of over 1 MB".to_owned(),
            ));
        }
        let decoded = BASE64_STANDARD.decode(file.content.replace('\n', ""));
        decoded
            .map(Some)
            .map_err(|error| Error::Unavailable(format!("its reply is unreadable: {error}")))
    }
}
