//! A workflow together with the workflows that it calls.
//!
//! A workflow of another repository goes by `owner/repository/path@ref` wherever a local one goes
//! by its path.
//!
//! Each file is read and checked once, however often it is called. What its callers need to know
//! of all that lies below it is kept in a [`Summary`].

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;

use crate::budget::MAX_EXPANDED_BYTES;
use crate::diagnostic::{Report, Site};
use crate::permissions::Permissions;
use crate::{ActionRef, Body, Call, CallTarget, Diagnostic, Invalid, Job, Workflow};

/// Levels of workflows, the first caller included.
const MAX_LEVELS: usize = 10;
const MAX_CALLED_FILES: usize = 50;
/// Jobs before matrices, those of a called workflow counted once for each call.
const MAX_JOBS: usize = 25_000;

/// A workflow whose calls all lead to workflows that accept them, or to [`Unread`] ones.
#[derive(Clone, Debug)]
pub struct Resolved {
    root: Workflow,
    callees: IndexMap<String, Arc<Workflow>>,
    unread: Vec<Unread>,
}

/// Called files that have been parsed, so that the workflows of one commit can share them.
#[derive(Default)]
pub struct Parsed(HashMap<String, Result<Arc<Workflow>, Invalid>>);

/// A workflow of another repository that is called, and whose file was not at hand.
#[derive(Clone, Debug)]
pub struct Unread {
    /// `owner/repository/path@ref`.
    pub reference: String,
    site: Site,
}

/// The parts of `owner/repository/path@ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemotePath {
    /// `owner/repository`.
    pub repository: String,
    pub path: String,
    pub version: String,
}

impl Resolved {
    /// `read` gives the content of the file at a path from the repository's root, or at
    /// `owner/repository/path@ref`.
    pub fn new<'a>(
        root: Workflow,
        read: impl Fn(&str) -> Option<&'a [u8]>,
    ) -> Result<Self, Invalid> {
        Self::sharing(root, read, &mut Parsed::default())
    }

    /// `read` must give the same files wherever one `parsed` is shared.
    pub fn sharing<'a>(
        root: Workflow,
        read: impl Fn(&str) -> Option<&'a [u8]>,
        parsed: &mut Parsed,
    ) -> Result<Self, Invalid> {
        let mut resolver = Resolver {
            read,
            parsed,
            chain: Vec::new(),
            callees: IndexMap::new(),
            summaries: HashMap::new(),
            unread: Vec::new(),
            expanded_bytes: root.expanded_bytes,
            report: Report::new(&root.path),
        };
        let fatal = resolver.visit(&root).err();
        (fatal.into_iter().flat_map(|it| it.diagnostics)).for_each(|it| resolver.report.push(it));
        resolver.report.finish()?;
        Ok(Self {
            root,
            callees: resolver.callees,
            unread: resolver.unread,
        })
    }

    pub fn root(&self) -> &Workflow {
        &self.root
    }

    /// `None` for a workflow that is [`Unread`].
    pub fn callee(&self, call: &Call) -> Option<&Workflow> {
        self.callees.get(path_of(call)).map(Arc::as_ref)
    }

    /// The root, then the workflows that it calls and that were read.
    pub fn workflows(&self) -> impl Iterator<Item = &Workflow> {
        std::iter::once(&self.root).chain(self.callees.values().map(Arc::as_ref))
    }

    /// The path of the root, then those of the workflows that it calls and that were read.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.root.path)
            .chain(self.callees.keys())
            .map(String::as_str)
    }

    /// Each once, however often it is called. Reading them may show more.
    pub fn unread(&self) -> &[Unread] {
        &self.unread
    }
}

impl Unread {
    /// A message that is placed at the first call.
    pub fn at_call(&self, message: impl fmt::Display) -> Diagnostic {
        self.site.error(message)
    }
}

impl RemotePath {
    /// `None` for the path of a local workflow.
    pub fn parse(reference: &str) -> Option<Self> {
        let Ok(ActionRef::Remote {
            owner,
            repository,
            path: Some(path),
            version,
        }) = reference.parse()
        else {
            return None;
        };
        crate::is_workflow_path(&path).then(|| Self {
            repository: format!("{owner}/{repository}"),
            path,
            version,
        })
    }

    /// `owner/repository@ref`, which a run pins to one commit.
    pub fn revision(&self) -> String {
        format!("{}@{}", self.repository, self.version)
    }
}

/// A workflow and all that it calls, in sum.
#[derive(Clone, Copy)]
struct Summary {
    levels: usize,
    jobs: usize,
    permissions: Permissions,
}

struct Resolver<'p, F> {
    read: F,
    parsed: &'p mut Parsed,
    /// The workflows being visited, outermost first.
    chain: Vec<String>,
    callees: IndexMap<String, Arc<Workflow>>,
    summaries: HashMap<String, Summary>,
    unread: Vec<Unread>,
    /// Of all the files read so far. As on GitHub, they share one limit.
    expanded_bytes: usize,
    /// The mistakes after which the other calls can still be checked.
    report: Report,
}

impl<'a, F: Fn(&str) -> Option<&'a [u8]>> Resolver<'_, F> {
    fn visit(&mut self, workflow: &Workflow) -> Result<Summary, Invalid> {
        self.chain.push(workflow.path.clone());
        let mut summary = Summary {
            levels: 1,
            jobs: workflow.jobs.len(),
            permissions: workflow.permissions.unwrap_or_default(),
        };
        for job in &workflow.jobs {
            summary.permissions = summary
                .permissions
                .union(job.permissions.unwrap_or_default());
            let Body::Call(call) = &job.body else {
                continue;
            };
            let Some(below) = self.callee(call)? else {
                continue;
            };
            check_call(
                job,
                call,
                &self.callees[path_of(call)],
                below,
                &mut self.report,
            );
            summary.levels = summary.levels.max(below.levels + 1);
            summary.permissions = summary.permissions.union(below.permissions);
            summary.jobs += below.jobs;
            if summary.jobs > MAX_JOBS {
                return Err(call
                    .site
                    .error(format!("calls add up to more than {MAX_JOBS} jobs"))
                    .into());
            }
        }
        self.chain.pop();
        Ok(summary)
    }

    /// Reads and visits the called workflow, unless that is done already. `None` if it is unread
    /// or missing.
    fn callee(&mut self, call: &Call) -> Result<Option<Summary>, Invalid> {
        let path = path_of(call);
        let refuse = |message: String| Err(call.site.error(message).into());
        if let Some(start) = self.chain.iter().position(|caller| caller == path) {
            return refuse(format!(
                "workflows call each other in a cycle: {} -> {path}",
                self.chain[start..].join(" -> ")
            ));
        }
        let known = self.summaries.get(path).copied();
        if self.chain.len() + known.map_or(1, |summary| summary.levels) > MAX_LEVELS {
            return refuse(format!("calls nest more than {MAX_LEVELS} workflows deep"));
        }
        if known.is_some() || self.unread.iter().any(|it| it.reference == path) {
            return Ok(known);
        }
        if self.callees.len() + self.unread.len() + self.chain.len() > MAX_CALLED_FILES {
            return refuse(format!(
                "more than {MAX_CALLED_FILES} different workflows are called"
            ));
        }
        let Some(source) = (self.read)(path) else {
            if let CallTarget::Local(_) = call.target {
                let message = format!("the called workflow `{}` does not exist", call.target);
                self.report.push(call.site.error(message));
                return Ok(None);
            }
            self.unread.push(Unread {
                reference: path.to_owned(),
                site: call.site.clone(),
            });
            return Ok(None);
        };
        let parse = || {
            Workflow::parse(path, source)
                .map(anchor_calls)
                .map(Arc::new)
        };
        let workflow = (self.parsed.0.entry(path.to_owned()).or_insert_with(parse)).clone()?;
        self.expanded_bytes += workflow.expanded_bytes;
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return refuse("the workflow and those it calls expand to more than 10 MiB".into());
        }
        let summary = self.visit(&workflow)?;
        self.summaries.insert(path.to_owned(), summary);
        self.callees.insert(path.to_owned(), workflow);
        Ok(Some(summary))
    }
}

fn path_of(call: &Call) -> &str {
    let (CallTarget::Local(path) | CallTarget::Remote(path)) = &call.target;
    path
}

/// In a workflow of another repository, `./` means that repository at that ref.
fn anchor_calls(mut workflow: Workflow) -> Workflow {
    let Some(home) = RemotePath::parse(&workflow.path) else {
        return workflow;
    };
    for job in &mut workflow.jobs {
        if let Body::Call(call) = &mut job.body
            && let CallTarget::Local(path) = &call.target
        {
            let reference = format!("{}/{path}@{}", home.repository, home.version);
            call.target = CallTarget::Remote(reference);
        }
    }
    workflow
}

fn check_call(job: &Job, call: &Call, callee: &Workflow, below: Summary, report: &mut Report) {
    let target = &call.target;
    let Some(interface) = &callee.interface else {
        let message = format!("`{target}` cannot be called: its `on` lacks `workflow_call`");
        return report.push(call.site.error(message));
    };
    call.check(interface, report);
    let excess = job
        .permissions
        .map(|limit| below.permissions.beyond(limit))
        .unwrap_or_default();
    if !excess.is_empty() {
        let excess = excess.join("`, `");
        report.push(call.site.error(format!(
            "`{target}` asks for `{excess}`, beyond this job's `permissions`"
        )));
    }
}
