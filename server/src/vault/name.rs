//! The name of a secret or variable.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

const MAX_BYTES: usize = 200;

/// By GitHub's rules, and in upper case, since names match without regard to case.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_ascii_uppercase();
        let is_word = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || name.len() > MAX_BYTES || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            Err(format!(
                "a name is 1 to {MAX_BYTES} letters, digits and `_`, and starts with no digit"
            ))
        } else if name.starts_with("GITHUB_") {
            Err("a name cannot start with `GITHUB_`".into())
        } else {
            Ok(Self(name))
        }
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
