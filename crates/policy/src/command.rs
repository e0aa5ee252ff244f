//! What a comment says in its writer's own voice, and the commands among that.

use pulldown_cmark::{Event, Parser, Tag};

/// In one comment. Further ones are not read.
pub const MAX_COMMANDS: usize = 20;
const MAX_NAME_WORDS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    RerunFailed,
    RerunAll,
    Rerun(String),
    Cancel,
    /// A name, then a reason.
    Bypass(String),
    /// A commit id, or its start.
    Approve(String),
    Help,
}

impl Command {
    /// Commands that are not known here may be another bot's, and are passed over.
    pub fn all_in(comment: &str) -> Vec<Self> {
        let lines = own_lines(comment);
        let commands = lines.iter().filter_map(|line| Self::parse(line));
        commands.take(MAX_COMMANDS).collect()
    }

    fn parse(line: &str) -> Option<Self> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        Some(match word.to_lowercase().as_str() {
            "/re-run" | "/rerun" => match rest.to_lowercase().as_str() {
                "" | "failed" | "failed jobs" | "all-failed" => Self::RerunFailed,
                "all" | "all jobs" => Self::RerunAll,
                _ => Self::Rerun(quoted(rest).map_or(rest, |(name, _)| name).to_owned()),
            },
            "/cancel" if rest.is_empty() => Self::Cancel,
            "/bypass" => Self::Bypass(rest.to_owned()),
            "/approve-ci" => {
                let commit = rest.split(' ').next().unwrap_or_default();
                Self::Approve(commit.trim_matches('`').to_lowercase())
            }
            "/help" => Self::Help,
            _ => return None,
        })
    }
}

/// The lines outside quotes, lists, code and HTML, with their spaces evened out.
pub(crate) fn own_lines(comment: &str) -> Vec<String> {
    let comment = comment.trim_start_matches('\u{feff}');
    let (mut depth, mut is_own, mut starts_line) = (0, false, false);
    let (mut lines, mut open_quotes) = (Vec::new(), 0);
    for (event, range) in Parser::new(comment).into_offset_iter() {
        let started_line = std::mem::take(&mut starts_line);
        match event {
            Event::Start(Tag::Paragraph) if depth == 0 => {
                (depth, is_own, starts_line) = (1, true, true)
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => {
                depth -= 1;
                is_own &= depth > 0;
            }
            Event::SoftBreak | Event::HardBreak => starts_line = true,
            // A tag such as `<code>` quotes what follows it, even past a blank line.
            Event::InlineHtml(html) | Event::Html(html) => {
                is_own = false;
                open_quotes = quotes_after(&html, open_quotes);
            }
            Event::Text(_) if is_own && started_line && depth == 1 && open_quotes == 0 => {
                // The parser leaves out a backslash that escapes the first character.
                let start = range.start - usize::from(comment[..range.start].ends_with('\\'));
                lines.extend(comment[start..].split(['\n', '\r']).next().map(evened));
            }
            _ => {}
        }
    }
    lines
}

/// How many HTML elements for quotes and code are open after `html`.
fn quotes_after(html: &str, open: usize) -> usize {
    let html = html.to_ascii_lowercase();
    html.split('<').skip(1).fold(open, |open, tag| {
        let name = tag.strip_prefix('/').unwrap_or(tag);
        match name.split(|c: char| !c.is_ascii_alphanumeric()).next() {
            Some("blockquote" | "code" | "pre") if name == tag => open + 1,
            Some("blockquote" | "code" | "pre") => open.saturating_sub(1),
            _ => open,
        }
    })
}

pub(crate) fn evened(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Without quotes, the name is the longest start that is known, or else the first word. It goes on
/// through a `/` or a `(`: a misspelt job must not be read as all of its workflow or matrix.
pub(crate) fn name_and_reason(words: &str, is_known: impl Fn(&str) -> bool) -> (&str, &str) {
    if let Some(split) = quoted(words) {
        return split;
    }
    let ends = words
        .match_indices(' ')
        .map(|(at, _)| at)
        .chain([words.len()]);
    let split = |at| (words[..at].trim_end_matches([':', ',']), words[at..].trim());
    let splits: Vec<_> = ends.take(MAX_NAME_WORDS).map(split).collect();
    let known = splits.iter().rposition(|(name, _)| is_known(name));
    let is_whole = |(name, reason): &(&str, &str)| {
        let is_open = name.ends_with('/') || name.matches('(').count() > name.matches(')').count();
        !is_open && !reason.starts_with(['/', '('])
    };
    let mut candidates = splits.into_iter().skip(known.unwrap_or_default());
    candidates.find(is_whole).unwrap_or_default()
}

/// The text in quotes at the start, and what follows.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let pairs = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”')];
    let within = |(open, close): (char, char)| text.strip_prefix(open)?.split_once(close);
    let (inner, rest) = pairs.into_iter().find_map(within)?;
    Some((inner, rest.trim()))
}
