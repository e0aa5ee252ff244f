//! Patterns as `@actions/glob` reads them: `*`, `?`, `[]` and `**`, which all match names that
//! start with a dot; no braces; `!` to exclude; and a folder stands for all that is in it.

use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf, is_separator};

use globset::{GlobBuilder, GlobMatcher};

use crate::error::Explain;
use crate::os;

pub struct Patterns(Vec<Pattern>);

struct Pattern {
    excludes: bool,
    /// From the file system's root.
    segments: Vec<Segment>,
    /// It ended in a slash.
    folders_only: bool,
}

enum Segment {
    Name(OsString),
    Glob(GlobMatcher),
    AnyDepth,
}

impl Patterns {
    /// Each argument holds a pattern on each line.
    pub fn parse(arguments: &[String], workspace: &Path) -> Result<Self, String> {
        let lines = arguments.iter().flat_map(|text| text.lines());
        let patterns = lines
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| Pattern::parse(line, workspace).explain(format_args!("in '{line}'")));
        Ok(Self(patterns.collect::<Result<_, _>>()?))
    }

    /// Where to search, in the patterns' order. None is within another, and all are in `workspace`.
    pub fn roots(&self, workspace: &Path) -> Vec<PathBuf> {
        let all: Vec<_> = (self.including().map(Pattern::root))
            .filter_map(|root| match workspace.starts_with(&root) {
                true => Some(workspace.to_owned()),
                false => root.starts_with(workspace).then_some(root),
            })
            .collect();
        let mut roots = Vec::new();
        for root in &all {
            let is_within = |other: &PathBuf| root != other && root.starts_with(other);
            if !all.iter().any(is_within) && !roots.contains(root) {
                roots.push(root.clone());
            }
        }
        roots
    }

    /// The last pattern that matches a file decides.
    pub fn select(&self, file: &Path) -> bool {
        let last = self.0.iter().rfind(|it| it.fit(file) == Fit::Whole);
        last.is_some_and(|pattern| !pattern.excludes)
    }

    pub fn may_match_below(&self, path: &Path) -> bool {
        self.including().any(|it| it.fit(path) != Fit::None)
    }

    fn including(&self) -> impl Iterator<Item = &Pattern> {
        self.0.iter().filter(|pattern| !pattern.excludes)
    }
}

#[derive(PartialEq)]
enum Fit {
    None,
    /// Something below the path could match.
    Partial,
    /// The path matches as a file, or a folder above it does.
    Whole,
}

impl Pattern {
    fn parse(line: &str, workspace: &Path) -> Result<Self, String> {
        let text = line.trim_start_matches(|c: char| c == '!' || c.is_whitespace());
        let negations = line[..line.len() - text.len()].matches('!').count();
        if text.is_empty() {
            return Err("the pattern is empty".into());
        }
        let path = Path::new(text);
        let base = workspace.components().filter(|_| !path.is_absolute());
        let mut segments: Vec<_> = base.map(Segment::literal).collect();
        for component in path.components() {
            segments.push(match component {
                Component::CurDir => continue,
                Component::ParentDir => return Err("`..` is not allowed".into()),
                Component::Normal(name) => Segment::parse(&name.to_string_lossy())?,
                root => Segment::literal(root),
            });
        }
        // What is below a match matches anyway.
        while segments
            .pop_if(|it| matches!(it, Segment::AnyDepth))
            .is_some()
        {}
        Ok(Self {
            excludes: negations % 2 == 1,
            segments,
            folders_only: text.ends_with(is_separator),
        })
    }

    /// The part before the first wildcard.
    fn root(&self) -> PathBuf {
        let names = self.segments.iter().map_while(|segment| match segment {
            Segment::Name(name) => Some(name),
            _ => None,
        });
        names.collect()
    }

    /// Follows every way to match at once, so that many `**` cost no more than one each.
    fn fit(&self, path: &Path) -> Fit {
        let end = self.segments.len();
        let mut reached = vec![0];
        for name in path {
            if reached.contains(&end) {
                return Fit::Whole;
            }
            let mut next = Vec::new();
            for mut at in reached {
                while let Some(Segment::AnyDepth) = self.segments.get(at) {
                    next.extend([at, at + 1]);
                    at += 1;
                }
                if self.segments.get(at).is_some_and(|it| it.matches(name)) {
                    next.push(at + 1);
                }
            }
            next.sort_unstable();
            next.dedup();
            if next.is_empty() {
                return Fit::None;
            }
            reached = next;
        }
        match reached.contains(&end) && !self.folders_only {
            true => Fit::Whole,
            false => Fit::Partial,
        }
    }
}

impl Segment {
    fn literal(component: Component) -> Self {
        Self::Name(component.as_os_str().to_owned())
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text == "**" {
            return Ok(Self::AnyDepth);
        }
        if let Some(name) = plain_name(text) {
            return Ok(Self::Name(name.into()));
        }
        let unescaped = text.replace(r"\{", "{").replace(r"\}", "}");
        let glob = GlobBuilder::new(&unescaped.replace('{', r"\{").replace('}', r"\}"))
            .backslash_escape(true)
            .allow_unclosed_class(true)
            .case_insensitive(!os::GLOBS_ARE_CASE_SENSITIVE)
            .build();
        let glob = glob.map_err(|error| error.kind().to_string())?;
        Ok(Self::Glob(glob.compile_matcher()))
    }

    fn matches(&self, name: &OsStr) -> bool {
        match self {
            Self::Name(own) if os::GLOBS_ARE_CASE_SENSITIVE => own == name,
            Self::Name(own) => own.eq_ignore_ascii_case(name),
            Self::Glob(glob) => glob.is_match(name),
            Self::AnyDepth => true,
        }
    }
}

/// The one name that a segment matches, if there is only one. `\x` and `[x]` both mean `x`.
fn plain_name(segment: &str) -> Option<String> {
    let mut name = String::new();
    let mut characters = segment.chars();
    while let Some(character) = characters.next() {
        name.push(match character {
            '*' | '?' => return None,
            '\\' => characters.next().unwrap_or('\\'),
            '[' => (characters.next()).filter(|_| characters.next() == Some(']'))?,
            plain => plain,
        });
    }
    // Escapes must not spell a way out of the workspace.
    Some(name).filter(|name| name != "..")
}
