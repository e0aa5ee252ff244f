//! A job's annotations and step summaries, in the form that a check run takes.

use crosscheck_protocol::{Annotation, Summary};

use crate::github::CheckAnnotation;

/// GitHub needs a path, and its own runner's annotations have this one when they name no file.
const NO_FILE: &str = ".github";
const MAX_TITLE_CHARS: usize = 255;
/// GitHub takes 65,535 bytes.
const MAX_TEXT_BYTES: usize = 65_000;

pub fn annotation(it: &Annotation) -> CheckAnnotation {
    let cut = |text: &str, chars| {
        text.replace('\0', "\u{fffd}")
            .chars()
            .take(chars)
            .collect::<String>()
    };
    let position =
        |number: Option<u32>| number.filter(|it| (1..=i32::MAX.cast_unsigned()).contains(it));
    let start_line = position(it.start_line).unwrap_or(1);
    let end_line = position(it.end_line).unwrap_or(start_line).max(start_line);
    let start_column = position(it.start_column).filter(|_| start_line == end_line);
    let path = it.path.as_deref().filter(|path| !path.is_empty());
    let message = Some(it.message.as_str()).filter(|text| !text.trim().is_empty());
    CheckAnnotation {
        path: cut(path.unwrap_or(NO_FILE), Annotation::MAX_TEXT_CHARS),
        start_line,
        end_line,
        start_column,
        end_column: start_column.max(start_column.and(position(it.end_column))),
        annotation_level: it.level,
        message: cut(
            message.unwrap_or("(no message)"),
            Annotation::MAX_TEXT_CHARS,
        ),
        title: it.title.as_deref().map(|title| cut(title, MAX_TITLE_CHARS)),
    }
}

/// A summary is Markdown by design, so it goes apart from Crosscheck's own words.
pub fn text(summaries: &[Summary]) -> String {
    let parts: Vec<_> = summaries.iter().map(|it| it.markdown.trim_end()).collect();
    let text = parts.join("\n\n").replace('\0', "\u{fffd}");
    if text.len() <= MAX_TEXT_BYTES {
        return text;
    }
    // The note comes first, since the cut may leave a block open.
    let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    format!("This is the start of the summary. Crosscheck's API has all of it.\n\n{start}")
}

#[cfg(test)]
mod tests {
    use crosscheck_protocol::AnnotationLevel;

    use super::*;

    #[test]
    fn a_place_that_github_would_refuse_is_mended() {
        let place = |[start_line, end_line, start_column, end_column]: [Option<u32>; 4]| {
            let it = annotation(&Annotation {
                step: 1,
                level: AnnotationLevel::Notice,
                message: String::new(),
                title: None,
                path: None,
                start_line,
                end_line,
                start_column,
                end_column,
            });
            (it.start_line, it.end_line, it.start_column, it.end_column)
        };
        assert_eq!(
            place([Some(0), Some(u32::MAX), None, Some(4)]),
            (1, 1, None, None)
        );
        assert_eq!(
            place([Some(5), Some(2), Some(7), Some(3)]),
            (5, 5, Some(7), Some(7))
        );
        assert_eq!(
            place([Some(5), Some(6), Some(1), Some(3)]),
            (5, 6, None, None)
        );
    }

    #[test]
    fn the_longest_summary_fits_githubs_limit() {
        let markdown = "\u{1f980}".repeat(100_000);
        assert!(text(&[Summary { step: 1, markdown }]).len() <= 65_535);
    }
}
