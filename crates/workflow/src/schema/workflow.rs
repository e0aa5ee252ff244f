//! The grammar of a workflow, its jobs and their steps.

use super::Shape::{
    self, Any, AsWritten, Boolean, Computed, Either, If, List, Map, NonEmpty, Null, Number, Open,
    Record, Text, Variants, Word,
};
use super::contexts::{
    CREDENTIALS, JOB, JOB_DEFAULTS, JOB_ENV, JOB_IF, RUN, RUNNER, RUNNER_WITHOUT_SECRETS, STEP,
    STEP_IF, STRATEGY, WORKFLOW_ENV,
};
use super::events::ON;
use super::{Field, NAMES, SCALAR, optional, required};
use crate::CacheMode;
use crate::permissions::SCOPES;

pub const WORKFLOW: Shape = Record(&[
    optional("name", AsWritten(&Text)),
    optional("description", Text),
    optional("run-name", Computed(RUN, &Text)),
    required("on", ON),
    optional("permissions", PERMISSIONS),
    optional("cache-mode", Word(CacheMode::WORDS)),
    optional("env", Computed(WORKFLOW_ENV, &VARIABLES)),
    optional("defaults", Record(&[optional("run", RUN_DEFAULTS)])),
    optional("concurrency", Computed(RUN, &CONCURRENCY)),
    required("jobs", Map(&Variants(&[STEPS_JOB, CALLING_JOB]))),
]);

/// The fields that both kinds of job have, then the given ones.
macro_rules! job {
    ($($field:expr,)*) => {
        &[
            optional("name", Computed(JOB, &Text)),
            optional("needs", NAMES),
            optional("if", If(JOB_IF)),
            optional("strategy", Computed(STRATEGY, &Record(STRATEGY_FIELDS))),
            optional("permissions", PERMISSIONS),
            optional("cache-mode", Word(CacheMode::WORDS)),
            optional("concurrency", Computed(JOB, &CONCURRENCY)),
            $($field),*
        ]
    };
}

const STEPS_JOB: &[Field] = job![
    required("runs-on", Computed(JOB, &RUNS_ON)),
    optional("timeout-minutes", Computed(JOB, &Number)),
    optional("cancel-timeout-minutes", Computed(JOB, &Number)),
    optional("continue-on-error", Computed(JOB, &Boolean)),
    optional("container", Computed(JOB, &CONTAINER)),
    optional("services", Computed(JOB, &Map(&SERVICE))),
    optional("environment", Computed(JOB, &ENVIRONMENT)),
    optional("snapshot", Computed(JOB, &SNAPSHOT)),
    optional("env", Computed(JOB_ENV, &VARIABLES)),
    optional(
        "defaults",
        Record(&[optional("run", Computed(JOB_DEFAULTS, &RUN_DEFAULTS))])
    ),
    optional("outputs", Map(&Computed(RUNNER, &Text))),
    optional("steps", STEPS),
];

const CALLING_JOB: &[Field] = job![
    required("uses", NonEmpty),
    optional("with", Map(&Computed(JOB, &SCALAR))),
    optional(
        "secrets",
        Either(&[Word(&["inherit"]), Map(&Computed(JOB_ENV, &Text))])
    ),
];

pub const VARIABLES: Shape = Map(&Text);

const RUN_DEFAULTS: Shape = Record(&[
    optional("shell", NonEmpty),
    optional("working-directory", NonEmpty),
]);

const RUNS_ON: Shape = Either(&[
    NAMES,
    Record(&[optional("group", NonEmpty), optional("labels", NAMES)]),
]);

const STRATEGY_FIELDS: &[Field] = &[
    optional(
        "matrix",
        Open(
            &[optional("include", ROWS), optional("exclude", ROWS)],
            &List(&Any),
        ),
    ),
    optional("fail-fast", Boolean),
    optional("max-parallel", Number),
];

const ROWS: Shape = List(&Map(&Any));

const PERMISSIONS: Shape = Either(&[Word(&["read-all", "write-all"]), Record(&PERMISSION_FIELDS)]);

const PERMISSION_FIELDS: [Field; SCOPES.len()] = {
    let mut fields = [optional("", Null); SCOPES.len()];
    let mut index = 0;
    while index < SCOPES.len() {
        let (scope, levels) = SCOPES[index];
        fields[index] = optional(scope, Word(levels));
        index += 1;
    }
    fields
};

const CONCURRENCY: Shape = Either(&[
    Text,
    Record(&[
        required("group", NonEmpty),
        optional("cancel-in-progress", Boolean),
        optional("queue", Word(&["single", "max"])),
    ]),
]);

const ENVIRONMENT: Shape = Either(&[
    Text,
    Record(&[
        required("name", Text),
        optional("url", Computed(RUNNER_WITHOUT_SECRETS, &Text)),
        optional("deployment", Boolean),
    ]),
]);

const SNAPSHOT: Shape = Either(&[
    NonEmpty,
    Record(&[
        required("image-name", NonEmpty),
        optional("version", NonEmpty),
        optional("if", If(STEP_IF)),
    ]),
]);

/// An image's name, or the fields of any container and the given ones.
macro_rules! container {
    ($($field:expr),*) => {
        Either(&[Text, Record(&[
            required("image", Text),
            optional("options", Text),
            optional("env", Map(&Computed(RUNNER, &Text))),
            optional("ports", List(&NonEmpty)),
            optional("volumes", List(&NonEmpty)),
            optional("credentials", Computed(CREDENTIALS, &LOGIN)),
            $($field),*
        ])])
    };
}

const CONTAINER: Shape = container!();
const SERVICE: Shape = container!(optional("entrypoint", Text), optional("command", Text));
const LOGIN: Shape = Record(&[
    optional("username", NonEmpty),
    optional("password", NonEmpty),
]);

pub const STEPS: Shape = List(&Variants(&[
    RUN_STEP,
    USES_STEP,
    &[ID, NAME, CONTINUE_ON_ERROR, required("wait", NAMES)],
    &[
        ID,
        NAME,
        CONTINUE_ON_ERROR,
        required("wait-all", Either(&[Null, Boolean])),
    ],
    &[ID, NAME, CONTINUE_ON_ERROR, required("cancel", NonEmpty)],
    &[required(
        "parallel",
        List(&Variants(&[RUN_STEP, USES_STEP])),
    )],
]));

pub const ID: Field = optional("id", NonEmpty);
pub const NAME: Field = optional("name", Computed(STEP, &Text));
pub const CONTINUE_ON_ERROR: Field = optional("continue-on-error", Computed(STEP, &Boolean));

/// The fields of a step that runs something, then the given ones.
macro_rules! step {
    ($($field:expr,)*) => {
        &[
            ID,
            NAME,
            CONTINUE_ON_ERROR,
            optional("if", If(STEP_IF)),
            optional("env", Computed(STEP, &VARIABLES)),
            optional("timeout-minutes", Computed(STEP, &Number)),
            optional("background", Boolean),
            $($field),*
        ]
    };
}

pub const RUN_STEP: &[Field] = step![
    required("run", Computed(STEP, &Text)),
    optional("shell", NonEmpty),
    optional("working-directory", Computed(STEP, &Text)),
];

pub const USES_STEP: &[Field] = step![
    required("uses", NonEmpty),
    optional("with", Computed(STEP, &VARIABLES)),
];
