//! All that GitHub allows in a workflow file, whether or not Crosscheck supports it.
//!
//! The grammar is data: a [`Shape`] for each place. Expressions are allowed only at and below a
//! [`Shape::Computed`], which names the contexts and functions that they may use.

mod check;
pub(crate) mod contexts;
pub(crate) mod events;
mod fit;
pub(crate) mod workflow;

use crosscheck_expr::Vocabulary;

pub(crate) use check::check_against;

use crate::Invalid;
use crate::yaml::Node;

/// Checks a workflow file.
pub(crate) fn check(path: &str, root: &mut Node) -> Result<(), Invalid> {
    check_against(path, root, &workflow::WORKFLOW)
}

#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Any,
    Null,
    Boolean,
    Number,
    /// Any scalar, read as a string.
    Text,
    NonEmpty,
    Word(&'static [&'static str]),
    /// One of too many words to list in a message, and what they are.
    Term(&'static str, &'static [&'static str]),
    /// An `if`, which is an expression even without `${{ }}`.
    If(Vocabulary<'static>),
    List(&'static Shape),
    /// A mapping with keys of the user's choice.
    Map(&'static Shape),
    /// A mapping with these keys only.
    Record(&'static [Field]),
    /// A mapping with these keys, and others whose values have the given shape.
    Open(&'static [Field], &'static Shape),
    /// A mapping that is one of several records, told apart by their keys.
    Variants(&'static [&'static [Field]]),
    /// A mapping from the names of events to their settings.
    Events,
    /// A mapping with these keys, and any scalar under a key that is no misspelling of one.
    Lenient(&'static [Field]),
    /// A number here, or in a list here, is the string that was typed.
    AsWritten(&'static Shape),
    /// The first of these shapes that is of the value's kind.
    Either(&'static [Shape]),
    Computed(Vocabulary<'static>, &'static Shape),
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    key: &'static str,
    shape: Shape,
    required: bool,
}

pub(crate) const fn optional(key: &'static str, shape: Shape) -> Field {
    Field {
        key,
        shape,
        required: false,
    }
}

pub(crate) const fn required(key: &'static str, shape: Shape) -> Field {
    Field {
        key,
        shape,
        required: true,
    }
}

pub(crate) const NAMES: Shape = Shape::Either(&[Shape::NonEmpty, Shape::List(&Shape::NonEmpty)]);
pub(crate) const SCALAR: Shape = Shape::Either(&[Shape::Boolean, Shape::Number, Shape::Text]);

impl Shape {
    /// What belongs here, to follow the word "expected".
    fn describe(&self) -> String {
        match self {
            Self::Any => "a value".into(),
            Self::Null => "nothing".into(),
            Self::Boolean => "`true` or `false`".into(),
            Self::Number => "a number".into(),
            Self::Text | Self::NonEmpty => "a string".into(),
            Self::Word(words) => format!("`{}`", words.join("` or `")),
            Self::Term(what, _) => (*what).into(),
            Self::If(_) => "a condition".into(),
            Self::List(_) => "a list".into(),
            Self::Map(_)
            | Self::Record(_)
            | Self::Open(..)
            | Self::Variants(_)
            | Self::Lenient(_)
            | Self::Events => "a mapping".into(),
            Self::Either(shapes) => shapes
                .iter()
                .map(Self::describe)
                .collect::<Vec<_>>()
                .join(" or "),
            Self::Computed(_, shape) | Self::AsWritten(shape) => shape.describe(),
        }
    }
}
