//! The file that `add-matcher` names.

use std::collections::HashSet;
use std::path::Path;

use fancy_regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::syntax::{strict_json, translate};
use crate::error::Explain;
use crate::files::read_text;
use crate::log::remarks;

const MAX_FILE_BYTES: usize = 1 << 20;

/// Only look-around and back-references backtrack. All else runs in linear time.
const MAX_BACKTRACKS: usize = 1_000_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    problem_matcher: Vec<Config>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub owner: String,
    pub severity: Option<String>,
    pub from_path: Option<String>,
    pub pattern: Vec<Pattern>,
}

/// The numbers are those of the groups that hold each part of a problem.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Pattern {
    regexp: String,
    #[serde(rename = "loop")]
    pub repeats: bool,
    file: Option<usize>,
    line: Option<usize>,
    column: Option<usize>,
    severity: Option<usize>,
    message: Option<usize>,
    from_path: Option<usize>,
}

pub const PARTS: [&str; 6] = ["file", "line", "column", "severity", "message", "fromPath"];

impl Pattern {
    /// In the order of [`PARTS`].
    pub fn groups(&self) -> [Option<usize>; PARTS.len()] {
        [
            self.file,
            self.line,
            self.column,
            self.severity,
            self.message,
            self.from_path,
        ]
    }

    fn compile(&self) -> Result<Regex, String> {
        let regex = RegexBuilder::new(&translate(&self.regexp))
            .backtrack_limit(MAX_BACKTRACKS)
            .build()
            .explain(format_args!("invalid `regexp` '{:.200}'", self.regexp))?;
        for (part, group) in PARTS.iter().zip(self.groups()) {
            if let Some(group) = group.filter(|group| *group >= regex.captures_len()) {
                return Err(format!("`{part}` is {group}, but there is no such group"));
            }
        }
        Ok(regex)
    }
}

pub fn read(path: &Path) -> Result<Vec<Config>, String> {
    let text = read_text(path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
    let file: File =
        serde_json::from_str(&strict_json(&text)).map_err(|error| error.to_string())?;
    let mut owners = HashSet::new();
    for Config { owner, .. } in &file.problem_matcher {
        if owner.is_empty() || !owners.insert(owner.to_lowercase()) {
            return Err("each matcher needs an `owner` of its own".into());
        }
    }
    Ok(file.problem_matcher)
}

impl Config {
    /// Returns the expression of each pattern, if GitHub would take the matcher.
    pub fn compile(&self) -> Result<Vec<Regex>, String> {
        let severity = self.severity.as_deref().unwrap_or_default();
        if !severity.is_empty() && remarks::level(severity).is_none() {
            return Err(format!("'{severity:.200}' is no `severity`"));
        }
        for (index, part) in PARTS.into_iter().enumerate() {
            let setting = self.pattern.iter().filter_map(|it| it.groups()[index]);
            match (part, setting.count()) {
                ("message", 0) => return Err("no pattern sets `message`".into()),
                (_, 2..) => return Err(format!("two patterns set `{part}`")),
                _ => {}
            }
        }
        for (index, pattern) in self.pattern.iter().enumerate() {
            let may_repeat = index > 0 && index + 1 == self.pattern.len();
            if pattern.repeats && !(may_repeat && pattern.message.is_some()) {
                return Err(
                    "only the last of several patterns may `loop`, with a `message`".into(),
                );
            }
        }
        self.pattern.iter().map(Pattern::compile).collect()
    }
}
