//! Where the parts of a valid config are in its text.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, StrInput, StructureStyle};

pub(crate) struct Part {
    /// Bytes of the text. For a list or mapping, only the start counts.
    pub span: Range<usize>,
    pub kind: Kind,
    /// Whether it is in brackets.
    pub is_flow: bool,
    /// A list's items, or a mapping's keys and values in turn.
    pub children: Vec<Part>,
}

#[derive(PartialEq)]
pub(crate) enum Kind {
    /// Also an alias, whose anchor is elsewhere.
    Nothing,
    Scalar(String),
    List,
    Mapping,
}

impl Part {
    /// `None` for a file without a document.
    pub fn root(text: &str) -> Option<Self> {
        Self::next(&mut Parser::new_from_str(text), text)
    }

    fn next<'a>(parser: &mut Parser<'a, StrInput<'a>>, text: &str) -> Option<Self> {
        loop {
            let (event, span) = parser.next_event()?.ok()?;
            let span = span.byte_range()?;
            let (kind, style) = match event {
                Event::Scalar { value, .. } => match text.get(span.clone())? {
                    "" | ":" | "~" | "null" => (Kind::Nothing, None),
                    _ => (Kind::Scalar(value.into_owned()), None),
                },
                Event::Alias { .. } => (Kind::Nothing, None),
                Event::SequenceStart { style, .. } => (Kind::List, Some(style)),
                Event::MappingStart { style, .. } => (Kind::Mapping, Some(style)),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return None,
                _ => continue,
            };
            let children = std::iter::from_fn(|| style.and_then(|_| Self::next(parser, text)));
            return Some(Self {
                span,
                kind,
                is_flow: style == Some(StructureStyle::Flow),
                children: children.collect(),
            });
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar(text) => Some(text),
            _ => None,
        }
    }

    /// A mapping's keys, each with its value.
    pub fn entries(&self) -> impl Iterator<Item = (&Self, &Self)> {
        let pairs = self.children.chunks_exact(2);
        (pairs.filter(|_| self.kind == Kind::Mapping)).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn entry(&self, name: &str) -> Option<(&Self, &Self)> {
        self.entries().find(|(key, _)| key.text() == Some(name))
    }

    /// A list's items. A scalar stands for a list of itself.
    pub fn items(&self) -> &[Self] {
        match self.kind {
            Kind::Scalar(_) => std::slice::from_ref(self),
            _ => &self.children,
        }
    }
}
