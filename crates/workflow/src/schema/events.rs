//! The grammar of `on`.
//!
//! GitHub's service takes any filter under any event and ignores those that do not apply, and real
//! workflows count on that. A key that no event has is refused, as GitHub's editor refuses it.

use super::Shape::{
    self, Boolean, Computed, Either, Events, List, Map, NonEmpty, Null, Record, Term, Text, Word,
};
use super::contexts::{RUN, WORKFLOW_OUTPUT};
use super::{Field, SCALAR, optional, required};
pub(super) use crate::on::EVENTS;

pub const ON: Shape = Either(&[EVENT, List(&EVENT), Events]);
pub const EVENT: Shape = Term("an event", EVENTS);

/// What may stand under `event`.
pub fn settings(event: &str) -> &'static Shape {
    match event {
        "pull_request" | "pull_request_target" => &PULL_REQUEST,
        "schedule" => &SCHEDULE,
        "workflow_call" => &WORKFLOW_CALL,
        "workflow_dispatch" => &WORKFLOW_DISPATCH,
        _ => &OTHER_EVENT,
    }
}

const PATTERNS: Shape = Either(&[Null, NonEmpty, List(&NonEmpty)]);

/// An event's settings: nothing, or the common filters and the given fields.
macro_rules! filters_and {
    ($($field:expr),*) => {
        Either(&[Null, Record(&[
            optional("branches", PATTERNS),
            optional("branches-ignore", PATTERNS),
            optional("tags", PATTERNS),
            optional("tags-ignore", PATTERNS),
            optional("paths", PATTERNS),
            optional("paths-ignore", PATTERNS),
            $($field),*
        ])])
    };
}

const OTHER_EVENT: Shape = filters_and!(
    optional("types", PATTERNS),
    optional("workflows", PATTERNS),
    optional("names", PATTERNS),
    optional("versions", PATTERNS)
);

const PULL_REQUEST: Shape = filters_and!(optional(
    "types",
    Either(&[Null, ACTIVITY, List(&ACTIVITY)])
));

#[rustfmt::skip]
const ACTIVITY: Shape = Term("an activity type", &[
    "assigned", "auto_merge_disabled", "auto_merge_enabled", "closed", "converted_to_draft",
    "demilestoned", "dequeued", "edited", "enqueued", "labeled", "locked", "milestoned", "opened",
    "ready_for_review", "reopened", "review_request_removed", "review_requested", "stacked",
    "synchronize", "unassigned", "unlabeled", "unlocked",
]);

const SCHEDULE: Shape = List(&Record(&[
    required("cron", NonEmpty),
    optional("timezone", NonEmpty),
]));

const WORKFLOW_DISPATCH: Shape = filters_and!(optional(
    "inputs",
    Either(&[Null, Map(&Either(&[Null, Record(DISPATCH_INPUT)]))])
));

const DISPATCH_INPUT: &[Field] = &[
    optional("description", Text),
    optional(
        "type",
        Word(&["string", "boolean", "number", "choice", "environment"]),
    ),
    optional("required", Boolean),
    optional("default", SCALAR),
    optional("options", List(&Text)),
];

const WORKFLOW_CALL: Shape = Either(&[
    Null,
    Record(&[
        optional("inputs", Map(&Record(CALL_INPUT))),
        optional("secrets", Map(&Either(&[Null, Record(CALL_SECRET)]))),
        optional("outputs", Map(&Record(CALL_OUTPUT))),
    ]),
]);

const CALL_INPUT: &[Field] = &[
    optional("description", Text),
    required("type", Word(&["string", "boolean", "number"])),
    optional("required", Boolean),
    optional("default", Computed(RUN, &SCALAR)),
];

const CALL_SECRET: &[Field] = &[optional("description", Text), optional("required", Boolean)];

const CALL_OUTPUT: &[Field] = &[
    optional("description", Text),
    required("value", Computed(WORKFLOW_OUTPUT, &Text)),
];
