use std::ops::Range;

/// The phase that refused an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Lexing,
    Parsing,
    Evaluation,
}

/// A mistake in an expression, in GitHub's words.
///
/// An evaluation error may quote a value, so mask it like any other output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    stage: Stage,
    message: String,
    place: Option<Box<Place>>,
}

/// The token that an [`Error`] blames.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The message, without the words that say where.
    pub problem: String,
    pub expression: String,
    /// Bytes of `expression`.
    pub token: Range<usize>,
}

impl Place {
    /// The token, if it is a context or function that the vocabulary lacks.
    pub fn unknown_name(&self) -> Option<&str> {
        let is_unknown = self.problem.starts_with("Unrecognized");
        is_unknown.then(|| &self.expression[self.token.clone()])
    }
}

impl Error {
    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn place(&self) -> Option<&Place> {
        self.place.as_deref()
    }

    pub(crate) fn parsing(message: impl Into<String>) -> Self {
        Self {
            stage: Stage::Parsing,
            message: message.into(),
            place: None,
        }
    }

    pub(crate) fn evaluation(message: impl Into<String>) -> Self {
        Self {
            stage: Stage::Evaluation,
            message: message.into(),
            place: None,
        }
    }

    /// Blames `token`, which starts `offset` bytes into `source`.
    pub(crate) fn at(
        stage: Stage,
        problem: &str,
        token: &str,
        offset: usize,
        source: &str,
    ) -> Self {
        let position = length(&source[..offset]) + 1;
        let problem = format!("{problem}: '{token}'");
        let message =
            format!("{problem}. Located at position {position} within expression: {source}");
        let place = Place {
            problem,
            expression: source.into(),
            token: offset..offset + token.len(),
        };
        Self {
            stage,
            message,
            place: Some(Box::new(place)),
        }
    }

    pub(crate) fn within(mut self, source: &str) -> Self {
        self.message = format!("{}. Located within expression: {source}", self.message);
        self
    }
}

/// GitHub counts lengths and positions in UTF-16 units.
pub(crate) fn length(text: &str) -> usize {
    text.encode_utf16().count()
}
