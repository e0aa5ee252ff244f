//! Text for the terminal. What workflows and jobs say may colour it, but not steer it.

use std::io::Write;

/// Styles are dropped unless the output is a terminal that wants them.
pub fn print(text: &str) {
    // A reader such as `head` may have had enough, which is no reason to stop the jobs.
    let _ = anstream::stdout().lock().write_all(text.as_bytes());
}

pub fn print_error(text: &str) {
    let _ = anstream::stderr().lock().write_all(text.as_bytes());
}

pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub const BOLD: &str = "1";
pub const DIM: &str = "2";
pub const RED: &str = "31";
pub const GREEN: &str = "32";
pub const YELLOW: &str = "33";
pub const CYAN: &str = "36";

pub fn styled(style: &str, text: &str) -> String {
    format!("\x1b[{style}m{text}\x1b[0m")
}

/// One line with its colours, and without any other escape sequence or control character.
pub fn tamed(line: &str) -> String {
    let plain = |text: &str| {
        let text = anstream::adapter::strip_str(text).to_string();
        text.replace(|c: char| c.is_control() && c != '\t', "")
    };
    let mut tamed = String::new();
    let (mut done, mut is_coloured) = (0, false);
    for (start, opening) in line.match_indices("\x1b[") {
        let rest = &line[start + opening.len()..];
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == ':');
        if rest.starts_with('m') {
            let end = line.len() - rest.len() + 1;
            tamed.extend([&*plain(&line[done..start]), &line[start..end]]);
            (done, is_coloured) = (end, true);
        }
    }
    tamed.extend([
        &*plain(&line[done..]),
        if is_coloured { "\x1b[0m" } else { "" },
    ]);
    tamed
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_colours_get_through() {
        let line = "\x1b[2J\x1b]0;title\x07a\x08\t\x1b[1;31mb\u{9b}\x1b[H\x1b[";
        assert_eq!(super::tamed(line), "a\t\x1b[1;31mb\x1b[0m");
    }
}
