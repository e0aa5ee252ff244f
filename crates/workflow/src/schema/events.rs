//! The grammar of `on`.
//!
//! GitHub's service takes any filter under any event and ignores those that do not apply, and real
//! workflows count on that. A key that no event has is refused, as GitHub's editor refuses it.
//! Only `workflow_dispatch` also takes a stray scalar, such as a `description`.

use super::Shape::{
    self, AsWritten, Boolean, Computed, Either, Events, Lenient, List, Map, NonEmpty, Null, Record,
    Term, Text, Word,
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

/// The `types` that an event has, where the grammar takes any; empty if they are not known.
#[rustfmt::skip]
pub fn activities(event: &str) -> &'static [&'static str] {
    match event {
        "branch_protection_rule" | "discussion_comment" | "issue_comment" | "label"
        | "pull_request_review_comment" => &["created", "deleted", "edited"],
        "check_run" => &["completed", "created", "requested_action", "rerequested"],
        "check_suite" => &["completed"],
        "discussion" => &[
            "answered", "category_changed", "closed", "created", "deleted", "edited", "labeled",
            "locked", "pinned", "reopened", "transferred", "unanswered", "unlabeled", "unlocked",
            "unpinned",
        ],
        "issues" => &[
            "assigned", "closed", "deleted", "demilestoned", "edited", "field_added",
            "field_removed", "labeled", "locked", "milestoned", "opened", "pinned", "reopened",
            "transferred", "typed", "unassigned", "unlabeled", "unlocked", "unpinned", "untyped",
        ],
        "merge_group" => &["checks_requested"],
        "milestone" => &["closed", "created", "deleted", "edited", "opened"],
        "pull_request_review" => &["dismissed", "edited", "submitted"],
        "registry_package" => &["published", "updated"],
        "release" => &[
            "created", "deleted", "edited", "prereleased", "published", "released", "unpublished",
        ],
        "watch" => &["started"],
        "workflow_run" => &["completed", "in_progress", "requested"],
        _ => &[],
    }
}

const PATTERNS: Shape = AsWritten(&Either(&[Null, NonEmpty, List(&NonEmpty)]));

/// An event's settings: nothing, or the common filters and the given fields.
macro_rules! filters_and {
    ($mapping:path: $($field:expr),*) => {
        Either(&[Null, $mapping(&[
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

const OTHER_EVENT: Shape = filters_and!(Record:
    optional("types", PATTERNS),
    optional("workflows", PATTERNS),
    optional("names", PATTERNS),
    optional("versions", PATTERNS)
);

const PULL_REQUEST: Shape = filters_and!(Record: optional(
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

const WORKFLOW_DISPATCH: Shape = filters_and!(Lenient: optional(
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
