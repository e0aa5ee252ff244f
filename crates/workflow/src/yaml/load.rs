//! From bytes to a tree, within limits of size and nesting.
//!
//! Anchors and aliases copy trees. Each copy is paid for before it is made, so an alias bomb is
//! refused after a bounded amount of work.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScanError, Span, StrInput};

use super::{Kind, Node, scalar};
use crate::budget::{Budget, MAX_EXPANDED_BYTES};
use crate::{Diagnostic, Position};

/// The size of the largest file that is read.
pub const MAX_FILE_BYTES: usize = 1 << 20;
/// How deep lists and mappings may nest.
pub const MAX_NESTING: usize = 50;
/// About as many strings as fit into GitHub's limit on a file's size in memory.
const MAX_VALUES: usize = 200_000;
/// Each one costs another pass over the file.
const MAX_TIGHT_COMMENTS: usize = 8;

/// The text of a YAML file, which must be UTF-8 and within [`MAX_FILE_BYTES`].
pub fn decode<'a>(path: &str, source: &'a [u8]) -> Result<&'a str, Diagnostic> {
    if source.len() > MAX_FILE_BYTES {
        return Err(Diagnostic::new(
            path,
            Position::START,
            "the file is larger than 1 MiB",
        ));
    }
    let text = str::from_utf8(source).map_err(|error| {
        let before = String::from_utf8_lossy(&source[..error.valid_up_to()]);
        let position = Position::START.after(before.trim_start_matches('\u{feff}'));
        Diagnostic::new(
            path,
            position,
            "the file is not UTF-8 text; save it as UTF-8",
        )
    })?;
    if text.contains('\0') {
        let message = "the file holds NUL bytes, as UTF-16 does; save it as UTF-8";
        return Err(Diagnostic::new(path, Position::START, message));
    }
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

pub(crate) fn load(path: &str, source: &[u8]) -> Result<Node, Diagnostic> {
    let mut text = Cow::from(decode(path, source)?);
    // YAML wants a space before a comment, and GitHub does not: `[main]# why`.
    for _ in 0..MAX_TIGHT_COMMENTS {
        let mut loader = Loader::new(path, &text);
        let document = loader.document();
        let Some(offset) = loader.tight_comment else {
            return document;
        };
        drop(loader);
        text.to_mut().insert(offset, ' ');
    }
    Loader::new(path, &text).document()
}

struct Loader<'a> {
    path: &'a str,
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    copies: Budget,
    values: usize,
    /// The offset of the comment that stopped the parser, for lack of a space before it.
    tight_comment: Option<usize>,
}

impl<'a> Loader<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        let mut options = Options::default();
        options.set_emit_comments(false);
        // GitHub adds no line break to a script that ends the file without one.
        options.block_scalar_eof_without_line_feed = true;
        Self {
            path,
            text,
            parser: Parser::new_from_str_with_options(text, options),
            anchors: HashMap::new(),
            copies: Budget::new(MAX_EXPANDED_BYTES),
            values: 0,
            tight_comment: None,
        }
    }

    fn document(&mut self) -> Result<Node, Diagnostic> {
        let Some(root) = self.node(0)? else {
            return Err(self.error(Position::START, "the file is empty"));
        };
        match self.node(0)? {
            Some(second) => Err(self.error(
                second.position,
                "the file holds more than one YAML document",
            )),
            None => Ok(root),
        }
    }

    /// The next node, or `None` at the end of its collection or of the file.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Diagnostic> {
        while let Some(next) = self.parser.next_event() {
            let (event, span) = next.map_err(|error| self.syntax_error(&error))?;
            let position = position(&span.tag_start.unwrap_or(span.start));
            let (kind, anchor) = match event {
                Event::Scalar {
                    value,
                    style,
                    anchor_id,
                    tag,
                    ..
                } => {
                    let value = scalar::resolve(&value, style, tag.as_deref());
                    (
                        Kind::Scalar(value.map_err(|message| self.error(position, message))?),
                        anchor_id,
                    )
                }
                Event::SequenceStart { anchor_id, .. } => (
                    Kind::Sequence(self.children(position, depth + 1)?),
                    anchor_id,
                ),
                Event::MappingStart { anchor_id, .. } => {
                    let children = self.children(position, depth + 1)?;
                    (Kind::Mapping(pairs(children)), anchor_id)
                }
                Event::Alias { anchor_id, .. } => (self.alias(anchor_id, position, depth)?, 0),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            self.count(position)?;
            let node = Node {
                position,
                written: self.written(&kind, &span),
                kind,
            };
            if anchor != 0 {
                self.pay(node.bytes(), position)?;
                self.anchors.insert(anchor, node.clone());
            }
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn count(&mut self, position: Position) -> Result<(), Diagnostic> {
        self.values += 1;
        if self.values > MAX_VALUES {
            let message = format!("the file holds more than {MAX_VALUES} keys and values");
            return Err(self.error(position, message));
        }
        Ok(())
    }

    fn written(&self, kind: &Kind, span: &Span) -> Option<Arc<str>> {
        let Kind::Scalar(value) = kind else {
            return None;
        };
        let start = span.tag_start.unwrap_or(span.start).byte_offset()?;
        let written = self.text.get(start..span.end.byte_offset()?)?;
        (value.as_str() != Some(written)).then(|| written.into())
    }

    fn children(&mut self, position: Position, depth: usize) -> Result<Vec<Node>, Diagnostic> {
        self.check_nesting(position, depth)?;
        let children = std::iter::from_fn(|| self.node(depth).transpose());
        let mut children = children.collect::<Result<Vec<_>, _>>()?;
        // Most lists are short, so spare room would be most of the tree's memory.
        children.shrink_to_fit();
        Ok(children)
    }

    fn alias(
        &mut self,
        anchor: usize,
        position: Position,
        depth: usize,
    ) -> Result<Kind, Diagnostic> {
        let Some(node) = self.anchors.get(&anchor) else {
            return Err(self.error(position, "an alias cannot be used inside its own anchor"));
        };
        self.check_nesting(position, depth + height(node))?;
        self.pay(node.bytes(), position)?;
        Ok(self.anchors[&anchor].kind.clone())
    }

    fn check_nesting(&self, position: Position, depth: usize) -> Result<(), Diagnostic> {
        if depth > MAX_NESTING {
            return Err(self.too_deep(position));
        }
        Ok(())
    }

    fn too_deep(&self, position: Position) -> Diagnostic {
        self.error(
            position,
            format!("the file nests more than {MAX_NESTING} levels deep"),
        )
    }

    fn syntax_error(&mut self, error: &ScanError) -> Diagnostic {
        if matches!(error.kind(), ErrorKind::CommentNotSeparated) {
            self.tight_comment = error.marker().byte_offset();
        }
        let position = position(error.marker());
        match error.kind() {
            // The scanner looks ahead, so it can reach its own, higher limit first.
            ErrorKind::RecursionLimitExceeded => self.too_deep(position),
            _ => {
                // It comes with text copied from a web page, and cannot be seen.
                let no_break = self.text.lines().position(|line| line.contains('\u{a0}'));
                let hint =
                    no_break.map(|index| format!("; line {} has a no-break space", index + 1));
                self.error(
                    position,
                    format!("invalid YAML: {}{}", error.info(), hint.unwrap_or_default()),
                )
            }
        }
    }

    fn pay(&mut self, bytes: usize, position: Position) -> Result<(), Diagnostic> {
        let paid = self.copies.spend(bytes);
        paid.map_err(|_| self.error(position, "anchors and aliases expand to more than 10 MiB"))
    }

    fn error(&self, position: Position, message: impl Display) -> Diagnostic {
        Diagnostic::new(self.path, position, message)
    }
}

fn pairs(children: Vec<Node>) -> Vec<(Node, Node)> {
    let mut pairs = Vec::with_capacity(children.len() / 2);
    let mut children = children.into_iter();
    pairs.extend(std::iter::from_fn(|| children.next().zip(children.next())));
    pairs
}

fn height(node: &Node) -> usize {
    let below = match &node.kind {
        Kind::Sequence(items) => items.iter().map(height).max(),
        Kind::Mapping(pairs) => pairs
            .iter()
            .map(|(key, value)| height(key).max(height(value)))
            .max(),
        _ => return 0,
    };
    1 + below.unwrap_or(0)
}

fn position(marker: &Marker) -> Position {
    Position::new(marker.line(), marker.col() + 1)
}
