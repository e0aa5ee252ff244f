//! The names of a repository's jobs, as far as its files tell.

use std::collections::BTreeMap;

use crosscheck_engine::{Plan, Venue, preview};
use crosscheck_expr::Object;
use crosscheck_workflow::lint::Documents;
use crosscheck_workflow::{Parsed, Resolved};

/// Each with its workflow's name.
pub fn of(documents: &Documents, sources: &BTreeMap<String, Vec<u8>>) -> Vec<(String, String)> {
    let (mut names, mut parsed) = (Vec::new(), Parsed::default());
    for workflow in documents.values().map(|it| &it.workflow) {
        let read = |path: &str| sources.get(path).map(Vec::as_slice);
        let Ok(resolved) = Resolved::sharing(workflow.clone(), read, &mut parsed) else {
            continue;
        };
        let plan = Plan {
            workflow: resolved,
            on_base: None,
            commits: BTreeMap::new(),
            github: Object::from_iter([("event_name", "pull_request")]),
            inputs: Object::new(),
            vars: Object::new(),
            venue: Venue::Service,
        };
        let jobs = preview::roster(&plan).into_iter();
        names.extend(jobs.map(|job| (workflow.display_name().to_owned(), job.name)));
    }
    names
}
