//! Where GitHub's runner reads a matcher's file differently from the libraries here.

/// Leaves out comments and trailing commas, and keeps the lines where they are.
pub fn strict_json(mut text: &str) -> String {
    let mut result = String::new();
    while let Some(first) = text.chars().next() {
        let through = |end: &str| text[2..].find(end).map(|at| 2 + at + end.len());
        let (length, is_comment) = match (first, text.get(..2)) {
            (_, Some("//")) => (through("\n"), true),
            (_, Some("/*")) => (through("*/"), true),
            ('"', _) => (string_length(text), false),
            _ => (Some(first.len_utf8()), false),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        if matches!(first, ']' | '}') && result.trim_end().ends_with(',') {
            result.remove(result.trim_end().len() - 1);
        }
        result.extend(token.chars().filter(|c| !is_comment || *c == '\n'));
        text = rest;
    }
    result
}

/// Of the string with which `text` starts, its quotes included.
fn string_length(text: &str) -> Option<usize> {
    let mut escaped = true;
    let end = text.find(|c| {
        let ends = c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        ends
    });
    Some(end? + 1)
}

/// Escapes what is plain text in JavaScript's syntax and special in Rust's.
pub fn translate(source: &str) -> String {
    let is_set = |text: &str| {
        let sets = [r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"];
        sets.contains(&text)
    };
    let mut result = String::new();
    let (mut in_class, mut after_set) = (false, false);
    let mut characters = source.char_indices();
    while let Some((at, character)) = characters.next() {
        let before_set = source.get(at + 1..at + 3).is_some_and(is_set);
        match character {
            '\\' => match characters.next() {
                Some((_, plain @ ('<' | '>' | '_'))) => result.push(plain),
                Some((_, escaped)) => result.extend(['\\', escaped]),
                None => result.push('\\'),
            },
            '[' | '&' | '~' if in_class => result.extend(['\\', character]),
            '-' if in_class && (after_set || before_set) => result.push_str(r"\-"),
            _ => {
                in_class = (in_class || character == '[') && character != ']';
                result.push(character);
            }
        }
        after_set = source.get(at..at + 2).is_some_and(is_set);
    }
    result
}

#[cfg(test)]
mod tests {
    use fancy_regex::Regex;

    use super::*;

    #[test]
    fn comments_and_trailing_commas_go_and_strings_stay() {
        let text = "{ // é\n\"a\": [\"\\\"//,]\", 1, /* \"x */ ],}";
        let value: serde_json::Value = serde_json::from_str(&strict_json(text)).unwrap();
        assert_eq!(value, serde_json::json!({"a": ["\"//,]", 1]}));
    }

    #[test]
    fn javascripts_syntax_keeps_its_meaning() {
        for (source, text) in [
            (r"^[\w-.]+$", "a-b.c"),
            (r"^[.-\d]+$", "1-2.3"),
            (r"^[[a]+\]$", "[a]"),
            (r"^[a&&b]+$", "a&b"),
            (r#"^\<\"\/\_\>$"#, r#"<"/_>"#),
            (r"^{a}x{2}$", "{a}xx"),
            (r"^(?!note)(\w)\1\u001b\x1b$", "aa\x1b\x1b"),
        ] {
            let regex = Regex::new(&translate(source)).unwrap();
            assert!(regex.is_match(text).unwrap(), "{source}");
        }
    }
}
