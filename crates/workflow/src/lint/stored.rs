//! The secrets and variables that a workflow reads from storage.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Document, Documents, local_call};
use crate::yaml::Node;
use crate::{Body, CallTarget};

/// What a workflow and the local workflows that it calls read.
#[derive(Debug, Default)]
pub struct Stored {
    pub secrets: Names,
    pub variables: Names,
}

#[derive(Debug, Default)]
pub struct Names {
    /// In upper case, with the environments of the jobs that read each; `None` for a job without.
    pub known: BTreeMap<String, BTreeSet<Option<String>>>,
    /// Whether some name is computed, or all are read at once.
    pub has_more: bool,
    /// Other repositories' workflows that can read any.
    pub unread: BTreeSet<String>,
}

impl Stored {
    pub fn of(root: &Document, all: &Documents) -> Self {
        let mut stored = Self::default();
        // Each file, and whether `secrets` in it are the stored ones rather than those passed to it.
        let mut waiting = vec![(root, true)];
        let mut seen = HashSet::new();
        while let Some((document, inherits)) = waiting.pop() {
            stored.add_file(document, inherits);
            for (job, node) in document.jobs() {
                let inherits = inherits && node.get("secrets").and_then(Node::literal).is_some();
                if let (Body::Call(call), true) = (&job.body, inherits)
                    && let CallTarget::Remote(target) = &call.target
                {
                    stored.secrets.unread.insert(target.clone());
                }
                let new = local_call(job).filter(|(path, _)| seen.insert((*path, inherits)));
                waiting.extend(new.and_then(|(path, _)| Some((all.get(path)?, inherits))));
            }
        }
        stored
    }

    fn add_file(&mut self, document: &Document, inherits: bool) {
        for entry in document.tree.entries().filter(|entry| entry.key != "jobs") {
            self.add(entry.value, None, inherits);
        }
        for (_, job) in document.jobs() {
            let environment = job.get("environment");
            let environment = environment.and_then(|it| it.get("name").unwrap_or(it).source());
            self.add(job, environment, inherits);
        }
    }

    fn add(&mut self, node: &Node, environment: Option<&str>, inherits: bool) {
        for reference in node.references() {
            let name = reference.property.map(|name| name.to_uppercase());
            let names = match (reference.context.as_str(), name.as_deref()) {
                ("secrets", Some("GITHUB_TOKEN")) => continue,
                ("secrets", _) if inherits => &mut self.secrets,
                ("vars", _) => &mut self.variables,
                _ => continue,
            };
            match name {
                Some(name) => {
                    let environments = names.known.entry(name).or_default();
                    environments.insert(environment.map(String::from));
                }
                None => names.has_more = true,
            }
        }
    }
}
