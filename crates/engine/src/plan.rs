//! What stays the same for the whole life of a run.

use std::collections::BTreeMap;

use crosscheck_expr::Object;
use crosscheck_workflow::Resolved;

pub struct Plan {
    pub workflow: Resolved,
    /// The commit at which each `owner/repository@ref` of a called workflow was read.
    pub commits: BTreeMap<String, String>,
    /// The `github` context. The engine adds `run_attempt` and `job`.
    pub github: Object,
    /// Those of a dispatch.
    pub inputs: Object,
    /// Those of the organisation and the repository. An environment's join a job as it starts.
    pub vars: Object,
}
