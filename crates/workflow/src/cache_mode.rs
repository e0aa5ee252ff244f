//! What `cache-mode` lets a job do with caches.

use serde::{Deserialize, Serialize};

use crate::yaml::Node;

/// The default is for a job to which no `cache-mode` applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CacheMode {
    pub never_restores: bool,
    /// `None` leaves it to the run's event.
    pub saves: Option<bool>,
}

impl CacheMode {
    pub(crate) const WORDS: &[&str] = &["none", "read", "write", "write-only"];

    pub(crate) fn read(node: &Node) -> Self {
        let word = node.literal().unwrap_or_default();
        Self {
            never_restores: matches!(word, "none" | "write-only"),
            saves: Some(matches!(word, "write" | "write-only")),
        }
    }

    /// A called job gets no more than its caller has.
    pub fn within(self, caller: Self) -> Self {
        Self {
            never_restores: self.never_restores || caller.never_restores,
            saves: self.saves.filter(|saves| !saves).or(caller.saves),
        }
    }
}
