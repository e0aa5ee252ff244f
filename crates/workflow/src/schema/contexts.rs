//! The contexts and functions that each part of a workflow may use.

use crosscheck_expr::Function::{Always, Cancelled, Failure, HashFiles, Success};
use crosscheck_expr::Vocabulary;

pub const fn contexts(contexts: &'static [&'static str]) -> Vocabulary<'static> {
    Vocabulary {
        contexts,
        functions: &[],
    }
}

/// Builds on the contexts that every place has.
macro_rules! with {
    ($($context:ident),*) => {
        contexts(&["github", "inputs", "vars", $(stringify!($context)),*])
    };
}

pub const NOTHING: Vocabulary = contexts(&[]);

pub const RUN: Vocabulary = with!();
pub const WORKFLOW_ENV: Vocabulary = with!(secrets);
pub const WORKFLOW_OUTPUT: Vocabulary = with!(jobs);

pub const STRATEGY: Vocabulary = with!(needs);
pub const JOB_IF: Vocabulary = Vocabulary {
    functions: &[Always, Success, Failure, Cancelled],
    ..STRATEGY
};
pub const JOB: Vocabulary = with!(needs, strategy, matrix);
pub const JOB_ENV: Vocabulary = with!(needs, strategy, matrix, secrets);
pub const JOB_DEFAULTS: Vocabulary = with!(needs, strategy, matrix, env);
pub const CREDENTIALS: Vocabulary = with!(needs, strategy, matrix, env, secrets);

pub const RUNNER: Vocabulary = with!(needs, strategy, matrix, env, steps, job, runner, secrets);
pub const RUNNER_WITHOUT_SECRETS: Vocabulary =
    with!(needs, strategy, matrix, env, steps, job, runner);
pub const STEP: Vocabulary = Vocabulary {
    functions: &[HashFiles],
    ..RUNNER
};
pub const STEP_IF: Vocabulary = Vocabulary {
    functions: &[Always, Success, Failure, Cancelled, HashFiles],
    ..RUNNER_WITHOUT_SECRETS
};
