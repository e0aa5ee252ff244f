//! Puts users' text into Markdown so that it stays text.

/// Bounds one piece of quoted text. Even with the longest fences, a few such pieces stay under
/// GitHub's 65,535 bytes.
const MAX_BLOCK_BYTES: usize = 6000;
const MAX_INLINE_CHARS: usize = 100;
const MAX_SENTENCE_CHARS: usize = 500;

/// A code span, in which GitHub links and mentions nothing. It is safe in a table cell.
pub fn inline(text: &str) -> String {
    span(text, MAX_INLINE_CHARS)
}

/// As [`inline`], for a whole message that quotes users' text.
pub fn sentence(text: &str) -> String {
    span(text, MAX_SENTENCE_CHARS)
}

fn span(text: &str, max_chars: usize) -> String {
    let plain = |c: char| match c {
        '`' => '\'',
        '|' => '¦',
        c if c.is_control() => ' ',
        c => c,
    };
    format!(
        "` {} `",
        text.chars().take(max_chars).map(plain).collect::<String>()
    )
}

/// A code block with the start of `text`.
pub fn block(text: &str) -> String {
    fenced(&text[..text.floor_char_boundary(MAX_BLOCK_BYTES)])
}

/// A code block with the last lines of a log, less its colours.
pub fn log_block(log: &[u8], lines: usize) -> String {
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(log)).to_string();
    let all: Vec<&str> = text.lines().collect();
    let last = all[all.len().saturating_sub(lines)..].join("\n");
    fenced(&last[last.ceil_char_boundary(last.len().saturating_sub(MAX_BLOCK_BYTES))..])
}

fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat((longest_run.unwrap_or_default() + 1).max(3));
    format!("{fence}text\n{}\n{fence}", text.replace('\0', "\u{fffd}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_close_its_block_or_cell() {
        assert_eq!(block("```\n@all"), "````text\n```\n@all\n````");
        assert_eq!(inline("a` | @all\n"), "` a' ¦ @all  `");
    }

    #[test]
    fn a_log_loses_its_colours_and_early_lines() {
        let log = b"first\r\n\x1b[31mred\x1b[0m\r\nbad \xff\n";
        assert_eq!(log_block(log, 2), "```text\nred\nbad \u{fffd}\n```");
    }
}
