//! A YAML document as a tree with positions.

mod load;
mod scalar;

use std::ops::Range;
use std::sync::Arc;

use crosscheck_expr::{Condition, Expression, Reference, Text, Value};

pub(crate) use load::load;
pub use load::{MAX_FILE_BYTES, MAX_NESTING, decode};

use crate::Position;
use crate::budget::NODE_BYTES;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub position: Position,
    pub kind: Kind,
    /// What the file has here, for a scalar or an alias that is not simply its own value.
    written: Option<Arc<str>>,
}

/// Loading gives scalars, sequences and mappings. The schema check then turns each scalar that
/// stands for a string into `Text` or `Condition`, and the key `${{ insert }}` into `Insert`.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Scalar(Value),
    Sequence(Vec<Node>),
    Mapping(Vec<(Node, Node)>),
    Text(Text),
    Condition(Condition),
    Insert,
}

impl Node {
    /// The string here, unless it holds an expression.
    pub fn literal(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar(value) => value.as_str(),
            Kind::Text(text) => text.as_literal(),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<Text> {
        match &self.kind {
            Kind::Text(text) => Some(text.clone()),
            _ => None,
        }
    }

    /// A string with its expressions, as the file means it: without quotes, escapes or indentation.
    pub fn source(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar(value) => value.as_str(),
            Kind::Text(text) => Some(text.source()),
            Kind::Condition(condition) => Some(condition.source()),
            _ => None,
        }
    }

    /// Where these bytes of [`Self::source`] are in the file; the node's own place if escapes or
    /// an alias hide them.
    pub fn locate(&self, part: Range<usize>) -> Position {
        let find = || {
            let source = self.source()?;
            let (before, part) = (source.get(..part.start)?, source.get(part)?);
            let written = self.written.as_deref().unwrap_or(source);
            let earlier = before.matches(part).count();
            let (offset, _) = written.match_indices(part).nth(earlier)?;
            Some(self.position.after(&written[..offset]))
        };
        find().unwrap_or(self.position)
    }

    /// Makes a number the string that was typed, so that `3.10` keeps its zero.
    pub fn keep_as_written(&mut self) {
        if let (Kind::Scalar(Value::Number(_)), Some(written)) = (&self.kind, &self.written)
            && !written.starts_with(['*', '!'])
        {
            self.kind = Kind::Scalar(written.as_ref().into());
        }
    }

    /// The expressions in this very node.
    pub fn expressions(&self) -> Vec<&Expression> {
        match &self.kind {
            Kind::Text(text) => text.expressions().collect(),
            Kind::Condition(condition) => condition.expressions().collect(),
            _ => Vec::new(),
        }
    }

    /// Every use of a context in this node and below it.
    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        self.walk(&mut |node| {
            let expressions = node.expressions().into_iter();
            found.extend(expressions.flat_map(Expression::references));
        });
        found
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.kind {
            Kind::Scalar(Value::Bool(value)) => Some(value),
            _ => None,
        }
    }

    /// Whether this very node is computed, so that its shape is known only during a run.
    pub fn is_computed(&self) -> bool {
        match &self.kind {
            Kind::Text(text) => text.as_literal().is_none(),
            kind => matches!(kind, Kind::Insert),
        }
    }

    pub fn has_computed_keys(&self) -> bool {
        self.is_computed() || self.pairs().iter().any(|(key, _)| key.is_computed())
    }

    /// The items of a sequence. Any other value stands for a list of itself, and null for none.
    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::Sequence(items) => items,
            Kind::Scalar(Value::Null) => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The items that are literal strings.
    pub fn literals(&self) -> impl Iterator<Item = (&str, Position)> {
        self.items()
            .iter()
            .filter_map(|item| Some((item.literal()?, item.position)))
    }

    pub fn pairs(&self) -> &[(Node, Node)] {
        match &self.kind {
            Kind::Mapping(pairs) => pairs,
            _ => &[],
        }
    }

    /// The entries of a mapping whose keys are literal.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.pairs().iter().filter_map(|(key, value)| {
            Some(Entry {
                key: key.literal()?,
                position: key.position,
                value,
            })
        })
    }

    pub fn entry(&self, key: &str) -> Option<Entry<'_>> {
        self.entries().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| entry.value)
    }

    /// Calls `visit` on this node and on all below it, keys included, in the file's order.
    pub fn walk(&self, visit: &mut impl FnMut(&Node)) {
        visit(self);
        if let Kind::Sequence(items) = &self.kind {
            items.iter().for_each(|item| item.walk(visit));
        }
        for (key, value) in self.pairs() {
            key.walk(visit);
            value.walk(visit);
        }
    }

    /// What a copy of this tree costs against a budget.
    pub fn bytes(&self) -> usize {
        let mut bytes = 0;
        self.walk(&mut |node| {
            bytes += NODE_BYTES
                + match &node.kind {
                    Kind::Scalar(Value::String(text)) => text.len(),
                    Kind::Text(text) => text.source().len(),
                    _ => 0,
                };
        });
        bytes
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a str,
    /// Where the key is.
    pub position: Position,
    pub value: &'a Node,
}
