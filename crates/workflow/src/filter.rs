//! The patterns of branch, tag and path filters.
//!
//! They are not globs: `?` and `+` repeat the character before them. Each becomes a regular
//! expression, so matching takes time linear in the name whatever the pattern.

use std::iter::Peekable;
use std::str::Chars;

use regex::RegexSet;

use crate::Diagnostic;
use crate::diagnostic::Report;
use crate::yaml::Node;

const MAX_FILTER_BYTES: usize = 32 << 10;

/// A filter such as `branches`, or its `-ignore` form.
#[derive(Clone, Debug)]
pub(crate) struct Filter {
    /// The key as written, for messages.
    pub key: String,
    ignores: bool,
    patterns: RegexSet,
    negated: Vec<bool>,
}

impl Filter {
    /// Reads the filter `name` of an event. One without patterns counts as absent.
    pub fn read(
        event: &Node,
        name: &str,
        report: &mut Report,
        flaws: &mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let find = |key: &str| {
            event
                .entry(key)
                .filter(|entry| !entry.value.items().is_empty())
        };
        let (listed, ignored) = (find(name), find(&format!("{name}-ignore")));
        let entry = ignored.or(listed)?;
        if listed.is_some() && ignored.is_some() {
            let message = format!("an event takes `{name}` or `{name}-ignore`, not both");
            flaws.push(report.site(entry.position).error(message));
        }
        if entry
            .value
            .literals()
            .map(|(pattern, _)| pattern.len())
            .sum::<usize>()
            > MAX_FILTER_BYTES
        {
            report.error(
                entry.position,
                format!("`{}` has more than 32 KiB of patterns", entry.key),
            );
            return None;
        }
        let (mut expressions, mut negated) = (Vec::new(), Vec::new());
        for (pattern, position) in entry.value.literals() {
            let positive = pattern.strip_prefix('!');
            negated.push(positive.is_some());
            match translate(positive.unwrap_or(pattern)) {
                Ok(expression) => expressions.push(expression),
                Err(reason) => report.error(
                    position,
                    format!("the pattern `{pattern}` is invalid: {reason}"),
                ),
            }
        }
        let Ok(patterns) = RegexSet::new(expressions) else {
            report.error(
                entry.position,
                format!("`{}` has too many wildcards", entry.key),
            );
            return None;
        };
        Some(Self {
            key: entry.key.to_owned(),
            ignores: ignored.is_some(),
            patterns,
            negated,
        })
    }

    /// Whether `name` gets through. The last pattern that matches decides.
    pub fn admits(&self, name: &str) -> bool {
        let last = self.patterns.matches(name).into_iter().next_back();
        let listed = last.is_some_and(|index| !self.negated[index]);
        listed != self.ignores
    }
}

/// The same patterns, for paths or branches that are listed outside a workflow.
#[derive(Clone, Debug)]
pub struct Patterns(Filter);

impl Patterns {
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        if patterns.iter().map(String::len).sum::<usize>() > MAX_FILTER_BYTES {
            return Err("the list has more than 32 KiB of patterns".to_owned());
        }
        let expression = |pattern: &String| {
            translate(pattern.strip_prefix('!').unwrap_or(pattern))
                .map_err(|reason| format!("the pattern `{pattern}` is invalid: {reason}"))
        };
        let expressions: Vec<_> = patterns.iter().map(expression).collect::<Result<_, _>>()?;
        Ok(Self(Filter {
            key: String::new(),
            ignores: false,
            patterns: RegexSet::new(expressions).map_err(|_| "the list has too many wildcards")?,
            negated: patterns.iter().map(|it| it.starts_with('!')).collect(),
        }))
    }

    pub fn include(&self, name: &str) -> bool {
        self.0.admits(name)
    }
}

/// The `workflows` of a `workflow_run`. Each is a name, and also a pattern if it reads as one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    written: Vec<String>,
    patterns: RegexSet,
}

impl Names {
    pub fn read(list: Option<&Node>) -> Self {
        let names = list.into_iter().flat_map(Node::literals);
        let written: Vec<_> = names.map(|(name, _)| name.to_owned()).collect();
        let is_small = written.iter().map(String::len).sum::<usize>() <= MAX_FILTER_BYTES;
        let expressions = written
            .iter()
            .filter(|_| is_small)
            .flat_map(|it| translate(it));
        Self {
            patterns: RegexSet::new(expressions).unwrap_or_default(),
            written,
        }
    }

    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.written.iter().map(String::as_str)
    }

    pub fn include(&self, name: &str) -> bool {
        self.written().any(|it| it.eq_ignore_ascii_case(name)) || self.patterns.is_match(name)
    }
}

fn translate(pattern: &str) -> Result<String, &'static str> {
    let mut expression = String::from("(?s)^");
    let mut chars = pattern.chars().peekable();
    let (mut repeatable, mut starts_segment) = (false, true);
    while let Some(c) = chars.next() {
        match c {
            '*' if chars.next_if_eq(&'*').is_none() => expression.push_str("[^/]*"),
            // `**/` also stands for no folder at all.
            '*' if starts_segment && chars.next_if_eq(&'/').is_some() => {
                expression.push_str("(?:.*/)?");
                repeatable = false;
                continue;
            }
            '*' => expression.push_str(".*"),
            '?' | '+' if repeatable => expression.push(c),
            '?' | '+' => {
                return Err("`?` and `+` repeat the character before them; escape one with `\\`");
            }
            '[' => expression.push_str(&class(&mut chars)?),
            '\\' => expression.push_str(&escape(chars.next().unwrap_or('\\'))),
            _ => expression.push_str(&escape(c)),
        }
        repeatable = !matches!(c, '*' | '?' | '+');
        starts_segment = c == '/';
    }
    Ok(expression + "$")
}

/// Translates what follows a `[`.
fn class(chars: &mut Peekable<Chars<'_>>) -> Result<String, &'static str> {
    let mut members = Vec::new();
    while chars.next_if_eq(&']').is_none() {
        members.push(chars.next().ok_or("a `[` is not closed")?);
    }
    if members.is_empty() {
        return Err("`[]` matches nothing");
    }
    let mut class = String::from("[");
    let mut rest = members.as_slice();
    loop {
        rest = match rest {
            [low, '-', high, ..] if low > high => return Err("a range in `[]` runs backwards"),
            [low, '-', high, rest @ ..] => {
                class += &format!("{}-{}", escape(*low), escape(*high));
                rest
            }
            [member, rest @ ..] => {
                class += &escape(*member);
                rest
            }
            [] => return Ok(class + "]"),
        };
    }
}

fn escape(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}
