//! Sets a workflow to `own` by editing the config's text, so that comments and layout stay.
//!
//! The edits know the usual ways to write the file. Whatever they make is parsed and compared with
//! the original, so an unusual file is refused rather than damaged.

use std::collections::BTreeMap;
use std::ops::Range;

use crosscheck_workflow::{Diagnostic, decode};
use serde::Deserialize;

use crate::layout::{Kind, Part};
use crate::patterns::{file_name, is_literal_for};
use crate::{CONFIG_PATH, Config, Mode};

const INDENT: &str = "  ";

#[derive(Debug, thiserror::Error)]
pub enum AdoptError {
    #[error(transparent)]
    Invalid(#[from] Diagnostic),
    #[error(
        "cannot edit {CONFIG_PATH} safely; list `{0}` under `workflows.own` there, and under no \
         other mode"
    )]
    Unusual(String),
}

/// The config in which the workflow is `own`; `None` if it is in this one.
pub fn adopt(source: &[u8], workflow_path: &str) -> Result<Option<Vec<u8>>, AdoptError> {
    let before = Config::parse(source)?;
    if before.mode(workflow_path, Mode::Observe) == Mode::Own {
        return Ok(None);
    }
    let original = decode(CONFIG_PATH, source)?;
    let mut text = Text(original.to_owned());
    text.unlist(workflow_path);
    let is_own = |config: &Config| config.mode(workflow_path, Mode::Observe) == Mode::Own;
    if !Config::parse(text.0.as_bytes()).is_ok_and(|config| is_own(&config)) {
        text.list(file_name(workflow_path));
    }
    let is_right = Config::parse(text.0.as_bytes()).is_ok_and(|after| {
        is_own(&after) && after.globs_besides(workflow_path) == before.globs_besides(workflow_path)
    });
    if !is_right || other_keys(&text.0).is_none_or(|keys| Some(keys) != other_keys(original)) {
        return Err(AdoptError::Unusual(file_name(workflow_path).to_owned()));
    }
    let byte_order_mark = &source[..source.len() - original.len()];
    Ok(Some([byte_order_mark, text.0.as_bytes()].concat()))
}

#[derive(PartialEq, Deserialize)]
#[serde(untagged)]
enum Any {
    Null,
    Boolean(bool),
    Number(f64),
    Text(String),
    List(Vec<Any>),
    Mapping(BTreeMap<String, Any>),
}

fn other_keys(text: &str) -> Option<BTreeMap<String, Any>> {
    let keys: Option<BTreeMap<_, _>> = serde_saphyr::from_str(text).ok()?;
    let mut keys = keys.unwrap_or_default();
    keys.remove("workflows");
    Some(keys)
}

struct Text(String);

impl Text {
    /// Takes the file's name out of the other modes, where it would win.
    fn unlist(&mut self, path: &str) {
        let root = Part::root(&self.0);
        let modes = root.iter().filter_map(|root| root.entry("workflows"));
        let lists = modes.flat_map(|(_, modes)| modes.entries());
        let others: Vec<_> = lists
            .filter(|(mode, _)| mode.text() != Some("own"))
            .collect();
        // From the end, so that the spans before each edit stay true.
        for (_, list) in others.into_iter().rev() {
            for item in list.items().iter().rev() {
                if item.text().is_some_and(|glob| is_literal_for(glob, path)) {
                    self.remove(list, item.span.clone());
                }
            }
        }
    }

    fn remove(&mut self, list: &Part, item: Range<usize>) {
        if list.kind != Kind::List {
            return self.0.replace_range(item, "[]");
        }
        let (mut before, mut after) = (&self.0[..item.start], &self.0[item.end..]);
        if !list.is_flow {
            before = before.trim_end().strip_suffix('-').unwrap_or(before);
            after = after.trim_start_matches(' ');
        } else if let Some(rest) = after.trim_start().strip_prefix(',') {
            after = rest.trim_start_matches(' ');
        } else if let Some(rest) = before.trim_end_matches(' ').strip_suffix(',') {
            before = rest;
        }
        let line_before = before.trim_end_matches(' ').strip_suffix(self.line_break());
        if after.is_empty() || after.starts_with(['\r', '\n']) {
            before = line_before.unwrap_or(before);
        }
        self.0 = format!("{before}{after}");
    }

    /// Adds a name to `workflows.own`, and whichever of these keys is missing.
    fn list(&mut self, name: &str) {
        let name = &quoted(name);
        let root = Part::root(&self.0).filter(|root| root.kind == Kind::Mapping);
        let Some((key, modes)) = root.as_ref().and_then(|root| root.entry("workflows")) else {
            return match root.filter(|root| root.is_flow) {
                Some(root) => self.put_first(&root, &format!("workflows: {{own: [{name}]}}")),
                None => self.append(&format!("workflows:\n  own:\n    - {name}\n")),
            };
        };
        match modes.entry("own") {
            Some((key, own)) => self.add_item(key, own, name),
            None if modes.is_flow => self.put_first(modes, &format!("own: [{name}]")),
            None => {
                let outer = self.line_before(key.span.start);
                let inner = (modes.children.first()).map(|it| self.line_before(it.span.start));
                let inner = inner.unwrap_or(outer + INDENT);
                self.put_below(key, &format!("{inner}own:\n{inner}{INDENT}- {name}"));
            }
        }
    }

    fn add_item(&mut self, key: &Part, own: &Part, name: &str) {
        match (&own.kind, own.children.last()) {
            (Kind::Scalar(_), _) => {
                self.0.insert_str(own.span.end, &format!(", {name}]"));
                self.0.insert(own.span.start, '[');
            }
            (_, Some(last)) if own.is_flow => {
                self.0.insert_str(last.span.end, &format!(", {name}"));
            }
            (_, None) if own.is_flow => self.put_first(own, name),
            (_, Some(last)) => self.put_below(last, &(self.line_before(last.span.start) + name)),
            (_, None) => {
                let indent = self.line_before(key.span.start);
                self.put_below(key, &format!("{indent}{INDENT}- {name}"));
            }
        }
    }

    fn put_first(&mut self, brackets: &Part, text: &str) {
        match brackets.children.first() {
            Some(first) => self.0.insert_str(first.span.start, &format!("{text}, ")),
            None => self.0.insert_str(brackets.span.start + 1, text),
        }
    }

    fn put_below(&mut self, part: &Part, lines: &str) {
        let rest = &self.0[part.span.end..];
        let end = part.span.end + rest.find(['\r', '\n']).unwrap_or(rest.len());
        let lines = format!("\n{lines}").replace('\n', self.line_break());
        self.0.insert_str(end, &lines);
    }

    fn append(&mut self, lines: &str) {
        let line_break = self.line_break();
        if !self.0.is_empty() && !self.0.ends_with(['\r', '\n']) {
            self.0 += line_break;
        }
        self.0 += &lines.replace('\n', line_break);
    }

    /// What stands before `offset` on its line.
    fn line_before(&self, offset: usize) -> String {
        let mut lines = self.0[..offset].rsplit(['\r', '\n']);
        lines.next().unwrap_or_default().to_owned()
    }

    fn line_break(&self) -> &'static str {
        let mut kinds = ["\r\n", "\n", "\r"].into_iter();
        kinds.find(|kind| self.0.contains(kind)).unwrap_or("\n")
    }
}

/// A file's name as a glob in YAML.
fn quoted(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._-".contains(c);
    if name.chars().all(is_plain) {
        name.to_owned()
    } else {
        format!("'{}'", globset::escape(name).replace('\'', "''"))
    }
}
