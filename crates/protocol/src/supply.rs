//! Actions and Node.js, which an agent gets through the server.
//!
//! | Route | Query | Reply |
//! |---|---|---|
//! | `GET /attempts/{id}/action` | [`ActionQuery`] | [`ActionCommit`] |
//! | `GET /attempts/{id}/action/archive` | [`ActionQuery`] | a gzipped tar |
//! | `GET /attempts/{id}/node/archive` | [`NodeQuery`] | a zip for Windows, else a gzipped tar |
//!
//! An archive holds one folder, with everything in it. 424 means that the server could not get the
//! thing, or that the job may not have it; the problem's `detail` is for the job's log.

use serde::{Deserialize, Serialize};

/// Of an archive, both packed and unpacked.
pub const MAX_ARCHIVE_BYTES: u64 = 2 * 1024 * 1024 * 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActionQuery {
    /// `owner/name`.
    pub repository: String,
    /// A tag, a branch or a full commit id.
    pub version: String,
}

/// It also says that the job may read this commit, so an agent asks even for one that it has.
#[derive(Debug, Serialize, Deserialize)]
pub struct ActionCommit {
    pub commit: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct NodeQuery {
    pub major: u32,
    pub platform: Platform,
}

/// One for which Node.js has an official build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Platform {
    LinuxX64,
    LinuxArm64,
    DarwinX64,
    DarwinArm64,
    WinX64,
    WinArm64,
}

impl Platform {
    /// From `runner.os` and `runner.arch`.
    pub fn of(os: &str, arch: &str) -> Option<Self> {
        Some(match (os, arch) {
            ("Linux", "X64") => Self::LinuxX64,
            ("Linux", "ARM64") => Self::LinuxArm64,
            ("macOS", "X64") => Self::DarwinX64,
            ("macOS", "ARM64") => Self::DarwinArm64,
            ("Windows", "X64") => Self::WinX64,
            ("Windows", "ARM64") => Self::WinArm64,
            _ => return None,
        })
    }

    /// As the names of the builds' files spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::LinuxX64 => "linux-x64",
            Self::LinuxArm64 => "linux-arm64",
            Self::DarwinX64 => "darwin-x64",
            Self::DarwinArm64 => "darwin-arm64",
            Self::WinX64 => "win-x64",
            Self::WinArm64 => "win-arm64",
        }
    }

    pub fn is_windows(self) -> bool {
        matches!(self, Self::WinX64 | Self::WinArm64)
    }
}
