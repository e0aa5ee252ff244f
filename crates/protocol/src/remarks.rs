//! What steps say for people to read, beside the log. All of it is masked.

use serde::{Deserialize, Serialize};

/// From `::error`, `::warning`, `::notice` or a problem matcher.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Annotation {
    /// The number of the step that made it.
    pub step: u16,
    pub level: AnnotationLevel,
    pub message: String,
    pub title: Option<String>,
    /// From the repository's root, with `/`.
    pub path: Option<String>,
    pub start_line: Option<u32>,
    pub end_line: Option<u32>,
    pub start_column: Option<u32>,
    pub end_column: Option<u32>,
}

impl Annotation {
    /// GitHub's limit for a job, and for one request about a check.
    pub const MAX_PER_JOB: usize = 50;
    pub const MAX_TEXT_CHARS: usize = 4096;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub enum AnnotationLevel {
    Notice,
    Warning,
    Failure,
}

/// What one step wrote to `GITHUB_STEP_SUMMARY`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Summary {
    pub step: u16,
    pub markdown: String,
}

impl Summary {
    /// GitHub's limit for a step.
    pub const MAX_BYTES: usize = 1024 * 1024;
    pub const MAX_PER_JOB: usize = 20;
    pub const MAX_BYTES_PER_JOB: usize = 4 * Self::MAX_BYTES;
}
