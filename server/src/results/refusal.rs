//! Why a request was not met. Each protocol has its own way to say it.

use axum::http::StatusCode;

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Denied(String),
    #[error("there is no {0}")]
    NotFound(String),
    #[error("{0}")]
    Taken(String),
    #[error("{0}")]
    OverLimit(String),
    #[error("the server could not do this; its log has the cause")]
    Failed,
}

impl Refusal {
    /// Clients try again after a 429 or a 5xx, which can only help with [`Self::Failed`].
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Invalid(_) => StatusCode::BAD_REQUEST,
            Self::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
            Self::Denied(_) | Self::OverLimit(_) => StatusCode::FORBIDDEN,
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Taken(_) => StatusCode::CONFLICT,
            Self::Failed => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    pub fn invalid(reason: impl ToString) -> Self {
        Self::Invalid(reason.to_string())
    }

    /// Twirp's word for it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(_) => "invalid_argument",
            Self::Unauthenticated(_) => "unauthenticated",
            Self::Denied(_) => "permission_denied",
            Self::NotFound(_) => "not_found",
            Self::Taken(_) => "already_exists",
            Self::OverLimit(_) => "resource_exhausted",
            Self::Failed => "internal",
        }
    }
}

/// The cause goes to the operator's log, not to the job.
impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!("a request for an artifact or cache failed: {error:#}");
        Self::Failed
    }
}

/// Checks a name, key or version. Postgres cannot hold a NUL.
pub fn check_text(what: &str, text: &str, most: usize) -> Result<()> {
    // JavaScript's measure, by which the stock actions apply the same limit.
    let length = text.encode_utf16().count();
    if (1..=most).contains(&length) && !text.contains('\0') {
        return Ok(());
    }
    Err(Refusal::Invalid(format!(
        "{what} must have 1 to {most} characters, and no NUL"
    )))
}
