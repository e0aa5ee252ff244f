//! A rule's `when`.

use crosscheck_workflow::Patterns;
use serde::Deserialize;

use crate::command::{evened, own_lines};
use crate::list::List;
use crate::{Act, CommitId, Denial, Inquiry, Login, People, Role};

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub(crate) enum Condition {
    Any(Vec<Self>),
    All(Vec<Self>),
    Not(Box<Self>),
    Label(String, Option<People>),
    Comment(String, Option<People>),
    Approved(usize, Option<People>),
    PathsOnly(Patterns),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Written {
    any: Option<Vec<Condition>>,
    all: Option<Vec<Condition>>,
    not: Option<Box<Condition>>,
    label: Option<String>,
    comment: Option<String>,
    approved: Option<usize>,
    paths_only: Option<List<String>>,
    #[serde(default, deserialize_with = "People::never_blank")]
    by: Option<People>,
}

impl TryFrom<Written> for Condition {
    type Error = String;

    fn try_from(it: Written) -> Result<Self, String> {
        let has_no_paths = (it.paths_only.as_ref()).is_some_and(|it| it.0.is_empty());
        let paths = it.paths_only.map(|it| Patterns::new(&it.0)).transpose()?;
        let by = || it.by.clone();
        let given = [
            it.any.map(Self::Any),
            it.all.map(Self::All),
            it.not.map(Self::Not),
            it.label
                .map(|name| Self::Label(name.trim().to_owned(), by())),
            it.comment.map(|text| Self::Comment(evened(&text), by())),
            it.approved.map(|count| Self::Approved(count, by())),
            paths.map(Self::PathsOnly),
        ];
        let mut given = given.into_iter().flatten();
        let (Some(condition), None) = (given.next(), given.next()) else {
            return Err(
                "a condition has exactly one of `any`, `all`, `not`, `label`, `comment`, \
                        `approved` and `paths-only`"
                    .to_owned(),
            );
        };
        let mistake = match &condition {
            Self::Any(list) | Self::All(list) if list.is_empty() => "the list has no condition",
            Self::Label(text, _) | Self::Comment(text, _) if text.is_empty() => "the text is empty",
            Self::Approved(0, _) => "`approved` must be at least 1",
            Self::Label(..) | Self::Comment(..) | Self::Approved(..) => return Ok(condition),
            _ if has_no_paths => "`paths-only` names no path",
            _ if it.by.is_some() => "`by` goes beside `label`, `comment` or `approved`",
            _ => return Ok(condition),
        };
        Err(mistake.to_owned())
    }
}

/// What a condition is tried on.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub head: &'a CommitId,
    pub changed: Option<&'a [String]>,
    pub survives_push: bool,
    /// Under `not`, where what matches stands in a bypass's way. It then outlives a push, and
    /// counts from anyone unless `by` says otherwise.
    pub is_veto: bool,
}

/// Something that speaks for a bypass, or why it does not.
#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    pub by: Option<Login>,
    pub text: String,
}

pub(crate) enum Outcome {
    Holds(Vec<Evidence>),
    /// With the attempts that did not count.
    Fails(Vec<Evidence>),
    /// It grants nothing, not even under `not`.
    InDoubt(Vec<Evidence>),
}

impl Outcome {
    fn join(outcomes: Vec<Self>, needed: usize) -> Self {
        let (mut held, mut for_it, mut against, mut is_in_doubt) = (0, vec![], vec![], false);
        for outcome in outcomes {
            is_in_doubt |= matches!(outcome, Self::InDoubt(_));
            match outcome {
                Self::Holds(_) if held == needed => {}
                Self::Holds(evidence) => {
                    held += 1;
                    for_it.extend(evidence);
                }
                Self::Fails(evidence) | Self::InDoubt(evidence) => against.extend(evidence),
            }
        }
        match is_in_doubt {
            _ if held == needed => Self::Holds(for_it),
            true => Self::InDoubt(against),
            false => Self::Fails(against),
        }
    }
}

fn impersonal(text: &str) -> Vec<Evidence> {
    vec![Evidence {
        by: None,
        text: text.to_owned(),
    }]
}

impl Condition {
    pub fn reads_paths(&self) -> bool {
        match self {
            Self::Any(list) | Self::All(list) => list.iter().any(Self::reads_paths),
            Self::Not(inner) => inner.reads_paths(),
            Self::PathsOnly(_) => true,
            Self::Label(..) | Self::Comment(..) | Self::Approved(..) => false,
        }
    }

    pub fn outcome(&self, now: Situation<'_>) -> Outcome {
        let ledger = now.inquiry.ledger;
        let each = |list: &[Self]| list.iter().map(|it| it.outcome(now)).collect();
        match self {
            Self::Any(list) => Outcome::join(each(list), 1),
            Self::All(list) => Outcome::join(each(list), list.len()),
            Self::Not(inner) => match inner.outcome(Situation {
                is_veto: !now.is_veto,
                ..now
            }) {
                Outcome::Holds(_) => Outcome::Fails(Vec::new()),
                Outcome::Fails(_) => Outcome::Holds(Vec::new()),
                in_doubt => in_doubt,
            },
            Self::Label(name, by) => match ledger.label(name) {
                Some(it) => now.weigh(
                    format!("the label \"{name}\""),
                    &it.act,
                    it.head.as_ref(),
                    by,
                ),
                None if ledger.shows_label(name) => Outcome::InDoubt(Vec::new()),
                None => Outcome::Fails(Vec::new()),
            },
            Self::Comment(text, by) => {
                let wanted = text.to_lowercase();
                let says_it = |body| own_lines(body).iter().any(|it| it.to_lowercase() == wanted);
                let comments = ledger.comments().filter(|it| says_it(&it.body));
                let weighed = comments.map(|it| {
                    let head = ledger.head_at(it.act.at);
                    now.weigh(format!("the comment \"{text}\""), &it.act, head, by)
                });
                Outcome::join(weighed.collect(), 1)
            }
            Self::Approved(count, by) => now.approvals(*count, by),
            Self::PathsOnly(patterns) => match now.changed {
                None => Outcome::InDoubt(Vec::new()),
                Some(paths) if !paths.is_empty() && paths.iter().all(|it| patterns.include(it)) => {
                    Outcome::Holds(impersonal("only listed paths changed"))
                }
                Some(_) => Outcome::Fails(Vec::new()),
            },
        }
    }
}

impl Situation<'_> {
    fn covers(&self, given_for: Option<&CommitId>) -> bool {
        self.survives_push || self.is_veto || given_for == Some(self.head)
    }

    fn weigh(
        &self,
        what: String,
        act: &Act,
        given_for: Option<&CommitId>,
        by: &Option<People>,
    ) -> Outcome {
        let evidence = |text| {
            let by = Some(act.by.clone());
            vec![Evidence { by, text }]
        };
        if !self.covers(given_for) {
            let why = match given_for {
                Some(_) => "was given for another commit; give it again for this one",
                None => "cannot be tied to this commit; give it again",
            };
            return Outcome::Fails(evidence(format!("{what} of {} {why}", act.by)));
        }
        let admitted = match by {
            Some(people) => self.inquiry.admits(people, act),
            None if self.is_veto => Ok(()),
            None => self.inquiry.admits(&Role::Write.into(), act),
        };
        match admitted {
            Ok(()) => Outcome::Holds(evidence(what)),
            Err(denial @ Denial::Outsider(..)) => {
                Outcome::Fails(evidence(format!("{what} does not count: {denial}")))
            }
            Err(denial) => Outcome::InDoubt(evidence(format!("{what} does not count: {denial}"))),
        }
    }

    /// People approve for other reasons too, so one that does not count is worth no remark.
    fn approvals(&self, count: usize, by: &Option<People>) -> Outcome {
        let ledger = self.inquiry.ledger;
        let mut reviews: Vec<_> = (ledger.approvals())
            .filter(|it| !ledger.is_author(&it.act.by) && self.covers(Some(&it.commit)))
            .collect();
        reviews.sort_by_cached_key(|it| (it.act.by.0.to_lowercase(), std::cmp::Reverse(it.id)));
        reviews.dedup_by(|a, b| a.act.by.is(&b.act.by));
        // The earliest are named, so that one more approval leaves the grant as it is.
        reviews.sort_by_key(|it| it.id);
        let weighed = reviews.iter().map(|it| {
            match self.weigh("approval".to_owned(), &it.act, Some(&it.commit), by) {
                Outcome::Fails(_) => Outcome::Fails(Vec::new()),
                outcome => outcome,
            }
        });
        Outcome::join(weighed.collect(), count)
    }
}
