//! Problem matchers, which find a tool's errors in what it prints.

mod config;
mod syntax;

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

use crosscheck_protocol::AnnotationLevel;
use fancy_regex::Regex;

use super::remarks;
use crate::error::Explain;
use config::{Config, PARTS};

/// For the matchers of a job together.
const MAX_PATTERNS: usize = 500;

/// A matcher is dropped once this many lines have cost it too much time or backtracking.
const MAX_COSTLY_LINES: u8 = 3;
const MAX_TIME_PER_LINE: Duration = Duration::from_secs(1);

/// The text of each of [`PARTS`], as far as patterns have found it.
type Parts = [Option<String>; PARTS.len()];

pub struct Problem {
    pub level: AnnotationLevel,
    pub message: String,
    pub file: String,
    pub from_path: String,
    pub line: String,
    pub column: String,
}

/// The newest first.
#[derive(Default)]
pub struct Matchers(Vec<Matcher>);

struct Matcher {
    config: Config,
    expressions: Vec<Regex>,
    /// For each pattern, what it and those before it found if it matched the last line.
    progress: Vec<Option<Parts>>,
    costly_lines: u8,
}

impl Matchers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each matcher of the file replaces any that has its owner.
    pub fn add(&mut self, file: &Path) -> Result<(), String> {
        let configs = config::read(file)?;
        let all = configs.iter().chain(self.0.iter().map(|it| &it.config));
        if all.map(|config| config.pattern.len()).sum::<usize>() > MAX_PATTERNS {
            return Err(format!("a job has at most {MAX_PATTERNS} patterns"));
        }
        let new = configs.into_iter().map(Matcher::new);
        let new = new.collect::<Result<Vec<_>, _>>()?;
        new.iter().for_each(|it| self.remove(&it.config.owner));
        self.0.splice(..0, new);
        Ok(())
    }

    pub fn remove(&mut self, owner: &str) {
        self.0
            .retain(|matcher| !matcher.config.owner.eq_ignore_ascii_case(owner));
    }

    pub fn remove_those_of(&mut self, file: &Path) -> Result<(), String> {
        let configs = config::read(file)?;
        configs.iter().for_each(|config| self.remove(&config.owner));
        Ok(())
    }

    /// Forgets the lines before.
    pub fn reset(&mut self) {
        self.0.iter_mut().for_each(|it| it.progress.fill(None));
    }

    pub fn find(&mut self, line: &str) -> Option<Problem> {
        (0..self.0.len()).find_map(|index| {
            let parts = self.0[index].advance(line)?;
            let others = self.0.iter_mut().enumerate().filter(|(at, _)| *at != index);
            others.for_each(|(_, other)| other.progress.fill(None));
            self.0[index].problem(parts)
        })
    }

    /// Drops a matcher that is too slow to keep, and returns its owner.
    pub fn drop_costly(&mut self) -> Option<String> {
        let is_costly = |matcher: &Matcher| matcher.costly_lines >= MAX_COSTLY_LINES;
        let index = self.0.iter().position(is_costly)?;
        Some(self.0.remove(index).config.owner)
    }
}

impl Matcher {
    fn new(config: Config) -> Result<Self, String> {
        let owner = &config.owner;
        Ok(Self {
            expressions: config
                .compile()
                .explain(format_args!("in '{owner:.200}'"))?,
            progress: vec![None; config.pattern.len()],
            costly_lines: 0,
            config,
        })
    }

    /// Takes the next line, and returns what was found if it completes the last pattern.
    fn advance(&mut self, line: &str) -> Option<Parts> {
        let last = self.progress.len().checked_sub(1)?;
        // Backwards, so that each pattern sees what the one before it made of the previous line.
        for index in (0..=last).rev() {
            let earlier = match index {
                0 => Some(Parts::default()),
                _ => self.progress[index - 1].take(),
            };
            let found = (earlier.as_ref()).and_then(|earlier| self.capture(index, line, earlier));
            if index == last && found.is_some() {
                self.progress.fill(None);
                if self.config.pattern[last].repeats {
                    self.progress[last - 1] = earlier;
                }
                return found;
            }
            self.progress[index] = found;
        }
        None
    }

    fn capture(&mut self, index: usize, line: &str, earlier: &Parts) -> Option<Parts> {
        let started = Instant::now();
        let captures = self.expressions[index].captures(line);
        if captures.is_err() || started.elapsed() > MAX_TIME_PER_LINE {
            self.costly_lines = self.costly_lines.saturating_add(1);
        }
        let captures = captures.ok()??;
        let mut parts = earlier.clone();
        for (part, group) in parts.iter_mut().zip(self.config.pattern[index].groups()) {
            if let Some(text) = group.and_then(|group| captures.get(group)) {
                *part = Some(text.as_str().to_owned());
            }
        }
        Some(parts)
    }

    /// A line without a message, or with a severity such as `note`, is no problem.
    fn problem(&self, parts: Parts) -> Option<Problem> {
        let [file, line, column, severity, message, from_path] =
            parts.map(|part| part.filter(|text| !text.trim().is_empty()));
        let severity = severity.or_else(|| self.config.severity.clone());
        let severity = severity.as_deref().filter(|word| !word.is_empty());
        Some(Problem {
            level: remarks::level(severity.unwrap_or("error"))?,
            message: message?,
            file: file.unwrap_or_default(),
            from_path: (from_path.or_else(|| self.config.from_path.clone())).unwrap_or_default(),
            line: line.unwrap_or_default(),
            column: column.unwrap_or_default(),
        })
    }
}

/// The line as matchers see it.
pub fn without_colours(line: &str) -> Cow<'_, str> {
    let line = line.trim_end_matches(['\r', '\n']);
    let Some((start, rest)) = line.split_once("\x1b[") else {
        return line.into();
    };
    let pieces = rest.split("\x1b[").map(|piece| {
        let piece = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        piece.strip_prefix(['m', 'K']).unwrap_or(piece)
    });
    String::from_iter([start].into_iter().chain(pieces)).into()
}
