//! What a step's `uses` names.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The action that a step uses. Its text and serde forms are the value of `uses`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum ActionRef {
    Remote {
        owner: String,
        repository: String,
        path: Option<String>,
        version: String,
    },
    /// A folder, with its prefix: `./` in the workspace, `$/` in the workflow's own commit.
    Local(String),
    /// An image, without `docker://`.
    Docker(String),
}

impl ActionRef {
    pub fn is_checkout(&self) -> bool {
        matches!(self, Self::Remote { owner, repository, path: None, .. }
            if owner.eq_ignore_ascii_case("actions") && repository.eq_ignore_ascii_case("checkout"))
    }

    fn remote(uses: &str) -> Option<Self> {
        let (name, version) = uses.split_once('@')?;
        if version.is_empty() || version.contains('@') {
            return None;
        }
        let mut segments = name
            .split(['/', '\\'])
            .filter(|segment| !segment.is_empty());
        Some(Self::Remote {
            owner: segments.next()?.to_owned(),
            repository: segments.next()?.to_owned(),
            path: Some(segments.collect::<Vec<_>>().join("/")).filter(|path| !path.is_empty()),
            version: version.to_owned(),
        })
    }
}

impl FromStr for ActionRef {
    type Err = String;

    fn from_str(uses: &str) -> Result<Self, String> {
        let action = match uses.strip_prefix("docker://") {
            Some("") => None,
            Some(image) => Some(Self::Docker(image.to_owned())),
            None if matches!(uses.get(..2), Some("./" | ".\\" | "$/")) => {
                Some(Self::Local(uses.to_owned()))
            }
            None => Self::remote(uses),
        };
        action.ok_or_else(|| {
            format!("expected `owner/repository[/path]@ref`, `./path` or `docker://image`, found `{uses}`")
        })
    }
}

impl fmt::Display for ActionRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Remote {
                owner,
                repository,
                path: None,
                version,
            } => write!(f, "{owner}/{repository}@{version}"),
            Self::Remote {
                owner,
                repository,
                path: Some(path),
                version,
            } => {
                write!(f, "{owner}/{repository}/{path}@{version}")
            }
            Self::Local(path) => f.write_str(path),
            Self::Docker(image) => write!(f, "docker://{image}"),
        }
    }
}

impl From<ActionRef> for String {
    fn from(action: ActionRef) -> Self {
        action.to_string()
    }
}

impl TryFrom<String> for ActionRef {
    type Error = String;

    fn try_from(uses: String) -> Result<Self, String> {
        uses.parse()
    }
}
