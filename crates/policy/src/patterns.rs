//! A list of globs that name workflow files.

use std::str::FromStr;

use globset::{Glob, GlobBuilder, GlobSet};
use serde::Deserialize;

use crate::list::List;

pub(crate) const MAX_GLOB_BYTES: usize = 256;

/// How closely a list names a file, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    Literal,
    Glob,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "List<FileGlob>")]
pub(crate) struct Patterns {
    written: Vec<Glob>,
    set: GlobSet,
}

impl Patterns {
    /// Tries the file's name and its whole path.
    pub fn find(&self, path: &str) -> Option<Match> {
        if self.globs().any(|glob| is_literal_for(glob, path)) {
            return Some(Match::Literal);
        }
        (self.set.is_match(file_name(path)) || self.set.is_match(path)).then_some(Match::Glob)
    }

    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.written.iter().map(Glob::glob)
    }

    /// `None` if the glob is invalid.
    pub fn one(text: &str) -> Option<Self> {
        List(vec![text.parse().ok()?]).try_into().ok()
    }
}

impl TryFrom<List<FileGlob>> for Patterns {
    type Error = &'static str;

    fn try_from(List(globs): List<FileGlob>) -> Result<Self, Self::Error> {
        let written: Vec<_> = globs.into_iter().map(|it| it.0).collect();
        let set = GlobSet::new(&written).map_err(|_| "the list has too many wildcards")?;
        Ok(Self { written, set })
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a glob spells out the file's name or path, with or without escapes.
pub(crate) fn is_literal_for(glob: &str, path: &str) -> bool {
    let glob = glob.strip_prefix("./").unwrap_or(glob);
    let is_escaped = |name| glob.contains('[') && glob == globset::escape(name);
    [file_name(path), path]
        .into_iter()
        .any(|name| glob == name || is_escaped(name))
}

pub(crate) struct FileGlob(Glob);

impl FromStr for FileGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_GLOB_BYTES {
            return Err(format!("a glob is longer than {MAX_GLOB_BYTES} bytes"));
        }
        // Read literally, it would match nothing, and leave the file in a mode that was not meant.
        if text.starts_with('!') {
            return Err(format!(
                "`{text}`: there is no `!`; list the file under another mode"
            ));
        }
        let text = text.strip_prefix("./").unwrap_or(text);
        let glob = GlobBuilder::new(text).backslash_escape(true).build();
        glob.map(Self).map_err(|error| error.to_string())
    }
}
