//! The meaning of the action `PFCCLab/ci-bypass`, so that the server can stand in for it.
//!
//! Unlike a config's rules, its patterns are unanchored, and its grants outlive a push.

mod inputs;

use crosscheck_workflow::{Action, ActionRef, Body, Job, Procedure, Resolved, Step};
use fancy_regex::Regex;
use serde::{Deserialize, Serialize};

pub use self::inputs::Request;
use crate::people::Who;
use crate::{Act, Bypass, Denial, Group, Inquiry, People, Source};

pub const NAME: &str = "PFCCLab/ci-bypass";
/// Its one output.
pub const CAN_SKIP: &str = "can-skip";

/// The steps of a job that does nothing but call the action.
pub fn procedure_of(job: &Job) -> Option<&Procedure> {
    let Body::Steps(job) = &job.body else {
        return None;
    };
    let calls_it = |step: &Step| {
        matches!(&step.action, Action::Uses {
            action: ActionRef::Remote { owner, repository, path: None, .. },
            ..
        } if format!("{owner}/{repository}").eq_ignore_ascii_case(NAME))
    };
    let steps = &job.procedure.steps;
    (!steps.is_empty() && steps.iter().all(calls_it)).then_some(&job.procedure)
}

/// Whether any job of a run does nothing but call the action.
pub fn is_used_by(workflow: &Resolved) -> bool {
    let mut jobs = workflow.workflows().flat_map(|it| &it.jobs);
    jobs.any(|job| procedure_of(job).is_some())
}

/// The serialised form is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Any(Vec<Self>),
    All(Vec<Self>),
    Not(Box<Self>),
    Labeled(Vec<String>, Users),
    Commented(Vec<String>, Users),
    Approved(Users),
}

/// With neither logins nor teams, anyone qualifies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Users {
    logins: Vec<String>,
    teams: Vec<Group>,
}

/// What made a rule hold.
type Found<'a> = Option<Vec<(&'a Act, String)>>;

impl Rule {
    /// The error is a question that GitHub did not answer. It spoils the whole rule.
    pub fn grant(&self, inquiry: &Inquiry<'_>) -> Result<Option<Bypass>, Denial> {
        Ok(self.find(inquiry)?.map(|found| {
            let reasons: Vec<_> = found.iter().map(|(_, what)| what.as_str()).collect();
            Bypass {
                source: Source::Action,
                rule: NAME.to_owned(),
                by: found.iter().map(|(act, _)| act.by.to_string()).collect(),
                reason: match reasons.is_empty() {
                    true => "nothing stands against it".to_owned(),
                    false => reasons.join(" and "),
                },
            }
        }))
    }

    fn find<'a>(&self, inquiry: &Inquiry<'a>) -> Result<Found<'a>, Denial> {
        let ledger = inquiry.ledger;
        let each = |rules: &[Self]| {
            // Every rule is tried before an error counts, so that all questions are asked at once.
            let found: Vec<_> = rules.iter().map(|it| it.find(inquiry)).collect();
            found.into_iter().collect::<Result<Vec<_>, _>>()
        };
        match self {
            Self::Any(rules) => Ok(each(rules)?.into_iter().flatten().next()),
            Self::All(rules) => {
                let all: Option<Vec<_>> = each(rules)?.into_iter().collect();
                Ok(all.map(|it| it.concat()))
            }
            Self::Not(rule) => Ok(rule.find(inquiry)?.is_none().then(Vec::new)),
            Self::Labeled(names, users) => {
                let labels = (names.iter())
                    .filter_map(|name| ledger.label(name).filter(|it| it.name == *name));
                users.first(
                    inquiry,
                    labels.map(|it| (&it.act, format!("the label \"{}\"", it.name))),
                )
            }
            Self::Commented(patterns, users) => {
                let patterns: Vec<_> = patterns.iter().flat_map(|it| Regex::new(it)).collect();
                let matched = |body| patterns.iter().find_map(|it| it.find(body).ok()?);
                let comments = ledger.comments_as_edited().filter_map(|it| {
                    let text = matched(it.body.as_str())?.as_str().trim();
                    Some((&it.act, format!("the comment \"{text:.100}\"")))
                });
                users.first(inquiry, comments)
            }
            Self::Approved(users) => users.first(
                inquiry,
                ledger
                    .approvals()
                    .map(|it| (&it.act, "approval".to_owned())),
            ),
        }
    }
}

impl Users {
    fn first<'a>(
        &self,
        inquiry: &Inquiry<'_>,
        acts: impl Iterator<Item = (&'a Act, String)>,
    ) -> Result<Found<'a>, Denial> {
        let teams = People(self.teams.iter().cloned().map(Who::Group).collect());
        let is_open = self.logins.is_empty() && self.teams.is_empty();
        let mut doubt = None;
        for (act, what) in acts {
            if is_open || self.logins.contains(&act.by.0) {
                return Ok(Some(vec![(act, what)]));
            }
            match inquiry.admits(&teams, act) {
                Ok(()) => return Ok(Some(vec![(act, what)])),
                Err(Denial::Outsider(..)) => {}
                Err(denial) => doubt = Some(denial),
            }
        }
        doubt.map_or(Ok(None), Err)
    }
}
