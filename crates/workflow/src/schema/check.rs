//! Checks a tree against the grammar, and parses its strings in place.

use std::collections::HashSet;

use crosscheck_expr::{Condition, Error, Text, Value, Vocabulary};

use super::Shape;
use super::contexts::NOTHING;
use super::events::{self, EVENT, EVENTS};
use super::fit::{closest_word, fitting, likeliest};
use crate::diagnostic::{Report, closest, did_you_mean, explain};
use crate::template::is_insert;
use crate::yaml::{Kind, Node};
use crate::{Invalid, MAX_FILE_BYTES, Position};

/// A parsed expression is many times its text, so aliases may make no more than a file can hold.
const MAX_EXPRESSION_BYTES: usize = MAX_FILE_BYTES;

/// What expressions may use at a place; `None` where there can be no expression.
type Allowed = Option<Vocabulary<'static>>;

/// Checks a whole file, which must have the given shape.
pub(crate) fn check_against(path: &str, root: &mut Node, shape: &Shape) -> Result<(), Invalid> {
    let mut checker = Checker {
        report: Report::new(path),
        expression_bytes: 0,
    };
    checker.node(root, shape, None);
    checker.report.finish()
}

struct Checker {
    report: Report,
    expression_bytes: usize,
}

impl Checker {
    fn node(&mut self, node: &mut Node, shape: &Shape, allowed: Allowed) {
        if self.report.is_full() || self.expression_bytes > MAX_EXPRESSION_BYTES {
            return;
        }
        match shape {
            Shape::Computed(vocabulary, shape) => return self.node(node, shape, Some(*vocabulary)),
            Shape::If(vocabulary) => return self.condition(node, *vocabulary),
            Shape::AsWritten(shape) => {
                match &mut node.kind {
                    Kind::Sequence(items) => items.iter_mut().for_each(Node::keep_as_written),
                    _ => node.keep_as_written(),
                }
                return self.node(node, shape, allowed);
            }
            _ => {}
        }
        if node.literal().is_some() && !self.parse_text(node, allowed) {
            return;
        }
        if node.is_computed() {
            return;
        }
        let Some(shape) = fitting(shape, node) else {
            return self.unexpected(node, shape);
        };
        match (&mut node.kind, shape) {
            (Kind::Sequence(items), _) => {
                let item_shape = if let Shape::List(item) = shape {
                    item
                } else {
                    &Shape::Any
                };
                items
                    .iter_mut()
                    .for_each(|item| self.node(item, item_shape, allowed));
            }
            (Kind::Mapping(pairs), _) => self.mapping(node.position, pairs, shape, allowed),
            (Kind::Scalar(_), Shape::Text | Shape::NonEmpty) => _ = self.parse_text(node, allowed),
            _ => {}
        }
    }

    /// Turns a scalar into `Kind::Text`, and says whether it could.
    fn parse_text(&mut self, node: &mut Node, allowed: Allowed) -> bool {
        let Kind::Scalar(value) = &node.kind else {
            self.unexpected(node, &Shape::Text);
            return false;
        };
        let source = value.to_string();
        let vocabulary = allowed.unwrap_or(NOTHING);
        match Text::parse(&source, vocabulary) {
            Ok(text) if allowed.is_some() || text.as_literal().is_some() => {
                node.kind = Kind::Text(text);
                self.count_expressions(node);
                return true;
            }
            Err(error) if allowed.is_some() => self.bad_expression(node, &error, vocabulary),
            _ => self
                .report
                .error(node.position, "an expression is not allowed here"),
        }
        false
    }

    fn condition(&mut self, node: &mut Node, vocabulary: Vocabulary<'static>) {
        let Kind::Scalar(value) = &node.kind else {
            return self.unexpected(node, &Shape::If(vocabulary));
        };
        match Condition::parse(&value.to_string(), vocabulary) {
            Ok(condition) => {
                node.kind = Kind::Condition(condition);
                self.count_expressions(node);
            }
            Err(error) => self.bad_expression(node, &error, vocabulary),
        }
    }

    fn count_expressions(&mut self, node: &Node) {
        let sources = node.expressions().into_iter().map(|it| it.source().len());
        let was_within = self.expression_bytes <= MAX_EXPRESSION_BYTES;
        self.expression_bytes += sources.sum::<usize>();
        if was_within && self.expression_bytes > MAX_EXPRESSION_BYTES {
            let message = "aliases expand to more than 1 MiB of expressions";
            self.report.error(node.position, message);
        }
    }

    fn bad_expression(&mut self, node: &Node, error: &Error, vocabulary: Vocabulary<'_>) {
        let position = blamed(node, error).unwrap_or(node.position);
        self.report.error(position, explain(error, vocabulary));
    }

    fn mapping(
        &mut self,
        position: Position,
        pairs: &mut [(Node, Node)],
        shape: &Shape,
        allowed: Allowed,
    ) {
        let (fields, other) = match *shape {
            Shape::Record(fields) | Shape::Lenient(fields) => (fields, None),
            Shape::Variants(variants) => (likeliest(variants, pairs), None),
            Shape::Open(fields, other) => (fields, Some(other)),
            Shape::Map(other) => (&[][..], Some(other)),
            Shape::Events => (&[][..], None),
            _ => (&[][..], Some(&Shape::Any)),
        };
        let keys = || fields.iter().map(|field| field.key);
        let mut missing: Vec<_> = fields.iter().filter(|field| field.required).collect();
        let mut seen = HashSet::new();
        for (key, value) in pairs {
            if !self.key(key, &mut seen, allowed) {
                continue;
            }
            let Some(name) = key.literal() else {
                // A computed key could be any of the required ones.
                missing.clear();
                self.node(value, &Shape::Any, allowed);
                continue;
            };
            let field = fields.iter().find(|field| field.key == name);
            let mut meant = Some(name);
            if let Some(shape) = field.map(|field| &field.shape).or(other) {
                self.node(value, shape, allowed);
            } else if let Shape::Events = shape {
                self.node(value, events::settings(name), allowed);
                if !EVENTS.contains(&name) {
                    self.unexpected(key, &EVENT);
                }
            } else {
                meant = closest(name, keys());
                let is_stray = meant.is_none() && matches!(value.kind, Kind::Scalar(_));
                if !(is_stray && matches!(shape, Shape::Lenient(_))) {
                    let message = format!("unexpected key `{name}`{}", did_you_mean(meant));
                    self.report.error(key.position, message);
                }
            }
            missing.retain(|field| Some(field.key) != meant);
        }
        for field in missing {
            self.report
                .error(position, format!("the key `{}` is missing", field.key));
        }
    }

    /// Parses a key, and says whether it is sound.
    fn key(&mut self, key: &mut Node, seen: &mut HashSet<String>, allowed: Allowed) -> bool {
        let Kind::Scalar(value) = &key.kind else {
            self.report.error(
                key.position,
                "a key must be a string; is a `$` missing before `{{`?",
            );
            return false;
        };
        let written = value.to_string();
        if allowed.is_some() && is_insert(&written) {
            key.kind = Kind::Insert;
        } else if !self.parse_text(key, allowed) {
            return false;
        }
        let mistake = match key.literal().unwrap_or(&written) {
            "" => "a key cannot be empty".into(),
            "<<" => "GitHub has no merge keys (`<<`); use an alias for the whole value".into(),
            name if seen.insert(name.to_lowercase()) => return true,
            name => format!("`{name}` is already defined"),
        };
        self.report.error(key.position, mistake);
        false
    }

    fn unexpected(&mut self, node: &Node, shape: &Shape) {
        let found = match (&node.kind, node.literal()) {
            (Kind::Sequence(_), _) => "a list".into(),
            (Kind::Mapping(_), _) => "a mapping".into(),
            (Kind::Scalar(Value::Null), _) | (_, Some("")) => "nothing".into(),
            (Kind::Scalar(value), _) => format!("`{value}`"),
            (_, Some(text)) if matches!(shape, Shape::Number | Shape::Boolean) => {
                format!("the string `{text}`")
            }
            (_, text) => format!("`{}`", text.unwrap_or_default()),
        };
        let hint = did_you_mean(node.literal().and_then(|text| closest_word(text, shape)));
        self.report.error(
            node.position,
            format!("expected {}, found {found}{hint}", shape.describe()),
        );
    }
}

/// Where in a string, which may be a long script, the token is that an error blames.
fn blamed(node: &Node, error: &Error) -> Option<Position> {
    let (source, place) = (node.source()?, error.place()?);
    let starts = || source.match_indices(&place.expression).map(|it| it.0);
    let in_braces = starts().find(|start| source[..*start].trim_end().ends_with("${{"));
    let start = in_braces.or_else(|| starts().next())?;
    Some(node.locate(start + place.token.start..start + place.token.end))
}
