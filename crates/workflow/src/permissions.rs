//! What a job's token may do.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::yaml::Node;

const ANY: &[&str] = &["none", "read", "write"];
const READ_ONLY: &[&str] = &["none", "read"];
const WRITE_ONLY: &[&str] = &["none", "write"];

/// Each scope with the levels that it has, lowest first.
pub(crate) const SCOPES: [(&str, &[&str]); 20] = [
    ("actions", ANY),
    ("artifact-metadata", ANY),
    ("attestations", ANY),
    ("checks", ANY),
    ("code-quality", ANY),
    ("contents", ANY),
    ("copilot-requests", WRITE_ONLY),
    ("deployments", ANY),
    ("discussions", ANY),
    ("drives", ANY),
    ("id-token", WRITE_ONLY),
    ("issues", ANY),
    ("models", READ_ONLY),
    ("packages", ANY),
    ("pages", ANY),
    ("pull-requests", ANY),
    ("repository-projects", ANY),
    ("security-events", ANY),
    ("statuses", ANY),
    ("vulnerability-alerts", READ_ONLY),
];

/// For each of [`SCOPES`], an index into its levels. The default permits nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Permissions([u8; SCOPES.len()]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Read,
    Write,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
        })
    }
}

impl Permissions {
    pub(crate) fn read(node: &Node) -> Self {
        Self::from_levels(|scope, levels| match node.literal() {
            Some("write-all") => levels.last().copied(),
            Some(_) => Some("read"),
            None => node.get(scope).and_then(Node::literal),
        })
    }

    /// What a job gets when no `permissions` apply to it: GitHub's restricted default.
    pub fn when_unset() -> Self {
        Self::from_levels(|scope, _| matches!(scope, "contents" | "packages").then_some("read"))
    }

    pub fn read_all() -> Self {
        Self::from_levels(|_, _| Some("read"))
    }

    /// The scopes that are not `none`.
    pub fn levels(self) -> impl Iterator<Item = (&'static str, Level)> {
        (SCOPES.iter().zip(self.0)).filter_map(|((scope, levels), index)| {
            match levels[usize::from(index)] {
                "read" => Some((*scope, Level::Read)),
                "write" => Some((*scope, Level::Write)),
                _ => None,
            }
        })
    }

    fn from_levels<'a>(level_of: impl Fn(&str, &[&'static str]) -> Option<&'a str>) -> Self {
        Self(SCOPES.map(|(scope, levels)| {
            let wanted = level_of(scope, levels);
            (0..)
                .zip(levels)
                .find(|(_, level)| Some(**level) == wanted)
                .map_or(0, |(index, _)| index)
        }))
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|scope| {
            self.0[scope].max(other.0[scope])
        }))
    }

    /// What these permissions have beyond `limit`, as in `actions: write`.
    pub fn beyond(self, limit: Self) -> Vec<String> {
        (SCOPES.iter().zip(self.0).zip(limit.0))
            .filter(|((_, level), limit)| level > limit)
            .map(|(((scope, levels), level), _)| format!("{scope}: {}", levels[usize::from(level)]))
            .collect()
    }
}
