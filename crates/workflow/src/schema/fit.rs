//! Which of several shapes a node has, or was meant to have.

use std::cmp::Reverse;

use crosscheck_expr::Value;

use super::{Field, Shape};
use crate::diagnostic::closest;
use crate::yaml::{Kind, Node};

/// `shape`, or the first of its alternatives, if the node is of that kind.
pub(super) fn fitting<'a>(shape: &'a Shape, node: &Node) -> Option<&'a Shape> {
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
            Shape::Map(_)
            | Shape::Record(_)
            | Shape::Open(..)
            | Shape::Variants(_)
            | Shape::Lenient(_)
            | Shape::Events,
            Kind::Mapping(_),
        ) => true,
        _ => false,
    };
    fits.then_some(shape)
}

/// The variant whose required key is there, if only misspelt, or else the first that explains the
/// most keys.
pub(super) fn likeliest(variants: &[&'static [Field]], pairs: &[(Node, Node)]) -> &'static [Field] {
    let keys = || pairs.iter().filter_map(|(key, _)| key.literal());
    let present = |field: &&Field| keys().any(|key| key == field.key);
    let misspelt = |field: &&Field| keys().any(|key| closest(key, [field.key]).is_some());
    let best = |is_there: &dyn Fn(&&Field) -> bool| {
        let required = |fields: &'static [Field]| fields.iter().filter(|field| field.required);
        let candidates = variants.iter().copied();
        candidates
            .filter(|fields| required(fields).any(|field| is_there(&field)))
            .min_by_key(|fields| Reverse(fields.iter().filter(present).count()))
    };
    let found = best(&present).or_else(|| best(&misspelt));
    found.or_else(|| best(&|_| true)).unwrap_or_default()
}

pub(super) fn closest_word(text: &str, shape: &Shape) -> Option<&'static str> {
    match shape {
        Shape::Word(words) | Shape::Term(_, words) => closest(text, words.iter().copied()),
        Shape::Either(shapes) => shapes.iter().find_map(|shape| closest_word(text, shape)),
        _ => None,
    }
}
