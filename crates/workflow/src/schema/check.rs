//! Checks a tree against the grammar, and parses its strings in place.

use std::cmp::Reverse;
use std::collections::HashSet;

use crosscheck_expr::{Condition, Text, Value, Vocabulary};

use super::contexts::NOTHING;
use super::events::{self, EVENT, EVENTS};
use super::{Field, Shape};
use crate::diagnostic::{Report, closest, did_you_mean};
use crate::template::is_insert;
use crate::yaml::{Kind, Node};
use crate::{Invalid, Position};

/// What expressions may use at a place; `None` where there can be no expression.
type Allowed = Option<Vocabulary<'static>>;

/// Checks a whole file, which must have the given shape.
pub(crate) fn check_against(path: &str, root: &mut Node, shape: &Shape) -> Result<(), Invalid> {
    let mut checker = Checker {
        report: Report::new(path),
    };
    checker.node(root, shape, None);
    checker.report.finish()
}

struct Checker {
    report: Report,
}

impl Checker {
    fn node(&mut self, node: &mut Node, shape: &Shape, allowed: Allowed) {
        if self.report.is_full() {
            return;
        }
        match shape {
            Shape::Computed(vocabulary, shape) => return self.node(node, shape, Some(*vocabulary)),
            Shape::If(vocabulary) => return self.condition(node, *vocabulary),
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
        match Text::parse(&source, allowed.unwrap_or(NOTHING)) {
            Ok(text) if allowed.is_some() || text.as_literal().is_some() => {
                node.kind = Kind::Text(text);
                return true;
            }
            Err(error) if allowed.is_some() => self.report.error(node.position, error),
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
            Ok(condition) => node.kind = Kind::Condition(condition),
            Err(error) => self.report.error(node.position, error),
        }
    }

    fn mapping(
        &mut self,
        position: Position,
        pairs: &mut [(Node, Node)],
        shape: &Shape,
        allowed: Allowed,
    ) {
        let (fields, other) = match *shape {
            Shape::Record(fields) => (fields, None),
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
                self.report.error(
                    key.position,
                    format!("unexpected key `{name}`{}", did_you_mean(meant)),
                );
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

/// `shape`, or the first of its alternatives, if the node is of that kind.
fn fitting<'a>(shape: &'a Shape, node: &Node) -> Option<&'a Shape> {
    let fits = match (shape, &node.kind) {
        (Shape::Either(shapes), _) => return shapes.iter().find_map(|shape| fitting(shape, node)),
        (Shape::Word(words) | Shape::Term(_, words), _) => {
            node.literal().is_some_and(|word| words.contains(&word))
        }
        (Shape::NonEmpty, Kind::Scalar(value)) => *value != Value::Null,
        (Shape::NonEmpty, Kind::Text(text)) => text.as_literal() != Some(""),
        (Shape::Any, _)
        | (Shape::Null, Kind::Scalar(Value::Null))
        | (Shape::Boolean, Kind::Scalar(Value::Bool(_)))
        | (Shape::Number, Kind::Scalar(Value::Number(_)))
        | (Shape::Text, Kind::Scalar(_) | Kind::Text(_))
        | (Shape::List(_), Kind::Sequence(_))
        | (
            Shape::Map(_) | Shape::Record(_) | Shape::Open(..) | Shape::Variants(_) | Shape::Events,
            Kind::Mapping(_),
        ) => true,
        _ => false,
    };
    fits.then_some(shape)
}

/// The variant whose required key is there, or else the first that explains the most keys.
fn likeliest(variants: &[&'static [Field]], pairs: &[(Node, Node)]) -> &'static [Field] {
    let present = |field: &&Field| {
        pairs
            .iter()
            .any(|(key, _)| key.literal() == Some(field.key))
    };
    let evidence = |fields: &&[Field]| {
        let mut found = fields.iter().filter(present);
        let count = found.clone().count();
        Reverse((found.any(|field| field.required), count))
    };
    variants
        .iter()
        .copied()
        .min_by_key(evidence)
        .unwrap_or_default()
}

fn closest_word(text: &str, shape: &Shape) -> Option<&'static str> {
    match shape {
        Shape::Word(words) | Shape::Term(_, words) => closest(text, words.iter().copied()),
        Shape::Either(shapes) => shapes.iter().find_map(|shape| closest_word(text, shape)),
        _ => None,
    }
}
