//! What a job is entitled to: its token's permissions, and its secrets.
//!
//! This waits in the queue with the job. The secrets themselves join it only as it starts.

use std::collections::BTreeMap;

use crosscheck_expr::{Object, Scope};
use crosscheck_protocol::{self as protocol, Assignment, Secret};
use crosscheck_workflow::{Level, Passing, Permissions, SecretsRead};
use serde::{Deserialize, Serialize};

const TOKEN: &str = "GITHUB_TOKEN";
/// Secrets that the executor reads by itself.
const SWITCHES: [&str; 2] = ["ACTIONS_STEP_DEBUG", "ACTIONS_RUNNER_DEBUG"];

/// A job that is ready for a machine.
#[derive(Clone, Debug)]
pub struct Work {
    pub job: protocol::Job,
    pub access: Access,
}

/// The serialised form is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    /// By their names in a workflow.
    pub permissions: BTreeMap<String, Level>,
    pub environment: Option<String>,
    pub secrets_read: SecretsRead,
    /// One for each call on the way to the job that does not inherit, outermost first.
    pub(crate) passings: Vec<Passing>,
}

/// Secrets by name.
#[derive(Default)]
pub struct Stored {
    /// The organisation's and the repository's.
    pub shared: BTreeMap<String, Secret>,
    pub environment: BTreeMap<String, Secret>,
}

impl Default for Access {
    fn default() -> Self {
        Self::new(Permissions::when_unset())
    }
}

impl Access {
    pub(crate) fn new(permissions: Permissions) -> Self {
        let levels = permissions
            .levels()
            .map(|(scope, level)| (scope.to_owned(), level));
        Self {
            permissions: levels.collect(),
            environment: None,
            secrets_read: SecretsRead::default(),
            passings: Vec::new(),
        }
    }

    /// Whether the job, or the first call on the way to it, names this stored secret.
    pub fn mentions(&self, name: &str) -> bool {
        let passed = self.passings.first().map(Passing::reads);
        self.secrets_read.includes(name) || passed.is_some_and(|it| it.includes(name))
    }

    /// The job with its token and the secrets that it reads. An error is why the job fails.
    pub fn assign(
        &self,
        job: protocol::Job,
        stored: &Stored,
        token: Option<Secret>,
    ) -> Result<Assignment, String> {
        let token_text = token.as_ref().map(Secret::expose);
        let secrets = self.context(&job, stored, token_text)?;
        let mut assignment = Assignment::from(job);
        for (name, value) in secrets.iter() {
            let value = value.to_string();
            if name == TOKEN || !(self.secrets_read.includes(name) || SWITCHES.contains(&name)) {
                continue;
            } else if Some(value.as_str()) == token_text {
                assignment.job.token_aliases.push(name.to_owned());
            } else {
                assignment.secrets.insert(name.to_owned(), value.into());
            }
        }
        assignment.github_token = token;
        Ok(assignment)
    }

    /// As on GitHub, an environment's secrets reach a called job only under names that its callers
    /// pass or inherit, and there they win.
    fn context(
        &self,
        job: &protocol::Job,
        stored: &Stored,
        token: Option<&str>,
    ) -> Result<Object, String> {
        let all = stored.shared.iter().chain(&stored.environment);
        let mut secrets: Object = all.map(|(name, it)| (name.as_str(), it.expose())).collect();
        let mut contexts = job.contexts.clone();
        contexts.edit("github", |github| {
            github.extend(token.map(|it| ("token", it)))
        });
        let scope = Scope::new(contexts);
        for passing in &self.passings {
            let switches = SWITCHES.map(|name| Some((name, secrets.get(name)?.clone())));
            secrets.extend(token.map(|token| (TOKEN, token)));
            secrets = passing.apply(scope.clone().with("secrets", secrets))?;
            secrets.extend(switches.into_iter().flatten());
        }
        for (name, value) in &stored.environment {
            if secrets.get(name).is_some() {
                secrets.insert(name.as_str(), value.expose());
            }
        }
        Ok(secrets)
    }
}
