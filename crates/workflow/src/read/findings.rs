//! What a job uses that may keep it from running: unsupported features and stored secrets.

use std::fmt::Display;

use crosscheck_expr::{Expression, Function};
use indexmap::IndexMap;

use crate::diagnostic::one_line;
use crate::yaml::{Kind, Node};
use crate::{Position, SecretUse, Unsupported};

/// Each feature is kept once, where it was first found.
#[derive(Clone, Default)]
pub(crate) struct Findings {
    unsupported: IndexMap<String, Position>,
    secrets: IndexMap<Option<String>, Position>,
}

impl Findings {
    pub fn unsupported(&mut self, feature: impl Display, position: Position) {
        self.unsupported
            .entry(one_line(feature))
            .or_insert(position);
    }

    /// Notes those of `keys` that the mapping has.
    pub fn unsupported_keys(&mut self, mapping: &Node, keys: &[&str]) {
        for entry in mapping.entries().filter(|entry| keys.contains(&entry.key)) {
            self.unsupported(format!("`{}`", entry.key), entry.position);
        }
    }

    /// Looks at every expression in a tree.
    pub fn scan(&mut self, tree: &Node) {
        tree.walk(&mut |node| {
            let look = |expression| self.expression(expression, node.position);
            match &node.kind {
                Kind::Text(text) => text.expressions().for_each(look),
                Kind::Condition(condition) => condition.expressions().for_each(look),
                _ => {}
            }
        });
    }

    fn expression(&mut self, expression: &Expression, position: Position) {
        if expression.calls(Function::HashFiles) {
            self.unsupported("`hashFiles`", position);
        }
        for reference in expression.references() {
            let name = reference.property.as_deref();
            match reference.context.as_str() {
                "vars" => self.unsupported(spell("vars", name), position),
                "secrets"
                    if !name.is_some_and(|name| name.eq_ignore_ascii_case("GITHUB_TOKEN")) =>
                {
                    self.secrets.entry(reference.property).or_insert(position);
                }
                _ => {}
            }
        }
    }

    /// Roughly what a copy costs.
    pub fn bytes(&self) -> usize {
        let names = self.unsupported.keys().chain(self.secrets.keys().flatten());
        names.map(|name| size_of::<SecretUse>() + name.len()).sum()
    }

    /// Both lists, in the file's order.
    pub fn finish(mut self) -> (Vec<Unsupported>, Vec<SecretUse>) {
        self.unsupported.sort_by(|_, a, _, b| a.cmp(b));
        self.secrets.sort_by(|_, a, _, b| a.cmp(b));
        let unsupported = self
            .unsupported
            .into_iter()
            .map(|(feature, position)| Unsupported { feature, position });
        let secrets = (self.secrets.into_iter()).map(|(name, position)| SecretUse {
            feature: spell("secrets", name.as_deref()),
            position,
            name,
        });
        (unsupported.collect(), secrets.collect())
    }
}

fn spell(context: &str, property: Option<&str>) -> String {
    match property {
        Some(property) => format!("`{context}.{property}`"),
        None => format!("the `{context}` context"),
    }
}
