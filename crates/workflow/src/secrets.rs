//! Which secrets a job reads, and how a call passes them on.

use std::collections::BTreeSet;

use crosscheck_expr::{Expression, Object, Scope, Text};
use serde::{Deserialize, Serialize};

use crate::yaml::{Kind, Node};

/// The secrets that a job's expressions mention. Only those are sent to its machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SecretsRead {
    /// In upper case.
    Named(BTreeSet<String>),
    /// A name is computed, or the whole context is read.
    All,
}

impl Default for SecretsRead {
    fn default() -> Self {
        Self::Named(BTreeSet::new())
    }
}

impl SecretsRead {
    /// Adds those that any expression in `tree` mentions.
    pub(crate) fn and_in(mut self, tree: Option<&Node>) -> Self {
        if let Some(tree) = tree {
            tree.walk(&mut |node| {
                if let Kind::Text(text) = &node.kind {
                    text.expressions().for_each(|it| self.note(it));
                }
            });
        }
        self
    }

    fn note(&mut self, expression: &Expression) {
        let references = expression.references().into_iter();
        for reference in references.filter(|reference| reference.context == "secrets") {
            match (&mut *self, reference.property) {
                (Self::Named(_), Some(name)) if name.eq_ignore_ascii_case("GITHUB_TOKEN") => {}
                (Self::Named(names), Some(name)) => drop(names.insert(name.to_uppercase())),
                _ => *self = Self::All,
            }
        }
    }

    pub fn includes(&self, name: &str) -> bool {
        match self {
            Self::Named(names) => names.contains(&name.to_uppercase()),
            Self::All => true,
        }
    }
}

/// A call's `secrets`, kept unevaluated so that no secret is stored with a waiting job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passing {
    secrets: Vec<(String, Text)>,
    /// Those of the calling job that the expressions read.
    contexts: Object,
}

impl Passing {
    pub(crate) fn new(secrets: Vec<(String, Text)>, scope: &Scope) -> Self {
        let expressions = secrets.iter().flat_map(|(_, text)| text.expressions());
        let contexts = (expressions.flat_map(Expression::references))
            .filter(|it| !matches!(it.context.as_str(), "github" | "vars"))
            .filter_map(|it| {
                Some((
                    it.context.clone(),
                    scope.contexts().get(&it.context)?.clone(),
                ))
            })
            .collect();
        Self { secrets, contexts }
    }

    /// Those of the caller's secrets that it mentions.
    pub fn reads(&self) -> SecretsRead {
        let mut read = SecretsRead::default();
        let expressions = self.secrets.iter().flat_map(|(_, text)| text.expressions());
        expressions.for_each(|it| read.note(it));
        read
    }

    /// The callee's secrets. `scope` has `github`, `vars` and the caller's `secrets`.
    pub fn apply(&self, scope: Scope) -> Result<Object, String> {
        let contexts = self.contexts.iter();
        let scope = contexts.fold(scope, |scope, (name, value)| {
            scope.with(name, value.clone())
        });
        // The error itself could quote a secret.
        let evaluate = |(name, text): &(String, Text)| match text.render(&scope) {
            Ok(value) => Ok((name.clone(), value)),
            Err(_) => Err(format!(
                "The secret `{name}` that a call passes cannot be evaluated."
            )),
        };
        self.secrets.iter().map(evaluate).collect()
    }
}
