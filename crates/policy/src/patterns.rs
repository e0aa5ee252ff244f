//! A list of globs that name workflow files.

use std::fmt;

use globset::{Glob, GlobBuilder, GlobSet};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

const MAX_GLOBS: usize = 1000;
const MAX_GLOB_BYTES: usize = 256;

/// How closely a list names a file, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Match {
    Literal,
    Glob,
}

#[derive(Clone, Debug, Default)]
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
        OneOrMany.visit_str::<de::value::Error>(text).ok()
    }

    fn new<E: de::Error>(written: Vec<Glob>) -> Result<Self, E> {
        let set =
            GlobSet::new(&written).map_err(|_| E::custom("the list has too many wildcards"))?;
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

fn glob<E: de::Error>(text: &str) -> Result<Glob, E> {
    if text.len() > MAX_GLOB_BYTES {
        return Err(E::custom(format!(
            "a glob is longer than {MAX_GLOB_BYTES} bytes"
        )));
    }
    // Read literally, it would match nothing, and leave the file in a mode that was not meant.
    if text.starts_with('!') {
        return Err(E::custom(format!(
            "`{text}`: there is no `!`; list the file under another mode"
        )));
    }
    let text = text.strip_prefix("./").unwrap_or(text);
    GlobBuilder::new(text)
        .backslash_escape(true)
        .build()
        .map_err(E::custom)
}

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany)
    }
}

struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Patterns;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a glob or a list of globs")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Patterns, E> {
        Ok(Patterns::default())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Patterns, E> {
        Patterns::new(vec![glob(text)?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Patterns, A::Error> {
        let mut globs = Vec::new();
        while let Some(Item(glob)) = items.next_element()? {
            if globs.len() == MAX_GLOBS {
                return Err(de::Error::custom(format!(
                    "the list has more than {MAX_GLOBS} globs"
                )));
            }
            globs.push(glob);
        }
        Patterns::new(globs)
    }
}

/// One glob of a list, read by itself so that a mistake in it is reported at its own line.
struct Item(Glob);

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        glob(&String::deserialize(deserializer)?).map(Self)
    }
}
