//! The OpenAPI document. It is 13 MB, so each part stays text until it is asked for.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

type Parts = BTreeMap<String, BTreeMap<String, Box<RawValue>>>;

#[derive(Deserialize)]
pub struct Description {
    /// By path template and method.
    paths: Parts,
    /// By name and method.
    #[serde(rename = "x-webhooks")]
    webhooks: Parts,
    /// By kind and name.
    components: Parts,
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(serde_json::from_str(&std::fs::read_to_string(path)?)?)
    }

    pub fn operation(&self, method: &str, path: &str) -> Result<Value> {
        let method = method.to_ascii_lowercase();
        // `/pulls/comments` is a better fit than `/pulls/{pull_number}`.
        let (_, operation) = (self.paths.iter())
            .filter(|(template, _)| fits(template, path))
            .filter_map(|(template, methods)| Some((template, methods.get(&method)?)))
            .min_by_key(|(template, _)| template.matches('{').count())
            .context("there is no such route with this method")?;
        Ok(serde_json::from_str(operation.get())?)
    }

    pub fn webhook(&self, event: &str, action: Option<&str>) -> Result<Value> {
        let name = action.map_or_else(|| event.to_owned(), |action| format!("{event}-{action}"));
        part(&self.webhooks, &name.replace('_', "-"), "post")
            .with_context(|| format!("there is no webhook `{name}`"))
    }

    pub fn component(&self, reference: &str) -> Result<Value> {
        (reference
            .strip_prefix("#/components/")
            .and_then(|rest| rest.split_once('/')))
        .and_then(|(kind, name)| part(&self.components, kind, name))
        .with_context(|| format!("there is no component `{reference}`"))
    }

    /// The value itself, or the component that it refers to.
    pub fn follow(&self, value: &Value) -> Result<Value> {
        value["$ref"]
            .as_str()
            .map_or_else(|| Ok(value.clone()), |it| self.component(it))
    }
}

fn part(parts: &Parts, outer: &str, inner: &str) -> Option<Value> {
    serde_json::from_str(parts.get(outer)?.get(inner)?.get()).ok()
}

fn fits(template: &str, path: &str) -> bool {
    let mut segments = path.split('/');
    let all_fit = template.split('/').all(|wanted| {
        segments
            .next()
            .is_some_and(|it| it == wanted || wanted.starts_with('{') && !it.is_empty())
    });
    // A file's path takes all the segments that are left.
    all_fit && (segments.next().is_none() || template.ends_with("/{path}"))
}
