//! A value in the file that is evaluated on the server, and so reports its own mistakes.

use std::fmt::Display;

use crosscheck_expr::{Scope, Value};

use crate::budget::{Budget, MAX_EXPANDED_BYTES};
use crate::diagnostic::{Report, Site};
use crate::template::describe;
use crate::yaml::Node;
use crate::{Diagnostic, Template};

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: String,
    pub template: Template,
    pub site: Site,
}

impl Setting {
    pub fn new(key: &str, value: &Node, report: &Report) -> Self {
        Self {
            key: key.to_owned(),
            template: Template::of(Some(value)),
            site: report.site(value.position),
        }
    }

    /// The value of `key` in `parent`; null if it is absent.
    pub fn within(parent: &Node, key: &str, report: &Report) -> Self {
        let value = parent.get(key);
        let site = report.site(value.unwrap_or(parent).position);
        Self {
            key: key.to_owned(),
            template: Template::of(value),
            site,
        }
    }

    pub fn as_written(&self) -> (&str, &Template) {
        (&self.key, &self.template)
    }

    pub fn if_given(parent: &Node, key: &str, report: &Report) -> Option<Self> {
        Some(Self::new(key, parent.get(key)?, report))
    }

    /// Evaluates the setting, and reads the result with `convert`.
    pub fn get<T>(
        &self,
        scope: &Scope,
        convert: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<T, Diagnostic> {
        self.get_within(scope, &mut Budget::new(MAX_EXPANDED_BYTES), convert)
    }

    pub fn get_within<T>(
        &self,
        scope: &Scope,
        budget: &mut Budget,
        convert: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<T, Diagnostic> {
        let value = self
            .template
            .evaluate_within(scope, budget)
            .map_err(|error| self.error(error))?;
        convert(&value).map_err(|message| self.error(message))
    }

    pub fn error(&self, message: impl Display) -> Diagnostic {
        self.site.error(format!("`{}`: {message}", self.key))
    }
}

pub(crate) fn expected(what: &str, found: &Value) -> String {
    let hint = if found.as_str().is_some() {
        " (`fromJSON` converts one)"
    } else {
        ""
    };
    format!("expected {what}, found {}{hint}", describe(found))
}

pub(crate) fn optional_boolean(value: &Value) -> Result<Option<bool>, String> {
    match value {
        Value::Null => Ok(None),
        Value::Bool(value) => Ok(Some(*value)),
        other => Err(expected("`true` or `false`", other)),
    }
}

/// A limit, where zero means that none is set.
pub(crate) fn optional_limit(value: &Value) -> Result<Option<f64>, String> {
    match value {
        Value::Null => Ok(None),
        Value::Number(number) if *number >= 0.0 => Ok(Some(*number).filter(|number| *number > 0.0)),
        other => Err(expected("a positive number", other)),
    }
}

pub(crate) fn string(value: &Value) -> Result<String, String> {
    match value {
        Value::Array(_) | Value::Object(_) => Err(expected("a string", value)),
        scalar => Ok(scalar.to_string()),
    }
}
