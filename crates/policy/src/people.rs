//! Who may do what, and the questions to GitHub that settle it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use crate::list::List;
use crate::{Ledger, Time};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Login(pub String);

impl Login {
    pub fn is(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl fmt::Display for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Write,
    Maintain,
    Admin,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Group {
    Role(Role),
    Team { organisation: String, slug: String },
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Role(Role::Write) => f.write_str("role:write"),
            Self::Role(Role::Maintain) => f.write_str("role:maintain"),
            Self::Role(Role::Admin) => f.write_str("role:admin"),
            Self::Team { organisation, slug } => write!(f, "@{organisation}/{slug}"),
        }
    }
}

/// Who did something, and when by GitHub's clock.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Act {
    pub by: Login,
    pub at: Time,
}

/// It is answered once for each act, so that a later outage withdraws no grant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Question {
    pub act: Act,
    pub group: Group,
}

#[derive(Clone, Debug)]
pub(crate) enum Who {
    Login(Login),
    Group(Group),
}

impl FromStr for Who {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name = |name: &str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            (1..=100).contains(&name.len()) && name.chars().all(is_allowed)
        };
        let lower = text.trim().to_ascii_lowercase();
        let name = lower.strip_prefix('@').unwrap_or(&lower);
        let role = |role| Ok(Self::Group(Group::Role(role)));
        match (
            name.strip_prefix("role:").map(str::trim),
            name.split_once('/'),
        ) {
            (Some("write"), _) => role(Role::Write),
            (Some("maintain"), _) => role(Role::Maintain),
            (Some("admin"), _) => role(Role::Admin),
            (None, Some((organisation, slug))) if is_name(organisation) && is_name(slug) => {
                Ok(Self::Group(Group::Team {
                    organisation: organisation.to_owned(),
                    slug: slug.to_owned(),
                }))
            }
            _ if is_name(name.trim_end_matches("[bot]")) => Ok(Self::Login(Login(name.to_owned()))),
            _ => Err(format!(
                "`{text:.100}` is no login, `@organisation/team`, `role:write`, `role:maintain` or `role:admin`"
            )),
        }
    }
}

/// Logins, teams and roles. One must be any of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "List<Who>")]
pub struct People(pub(crate) Vec<Who>);

impl People {
    /// A blank list must not read as one that was left out, which may let more people in.
    pub(crate) fn never_blank<'de, D: Deserializer<'de>>(
        list: D,
    ) -> Result<Option<Self>, D::Error> {
        Self::deserialize(list).map(Some)
    }
}

impl From<Role> for People {
    fn from(role: Role) -> Self {
        Self(vec![Who::Group(Group::Role(role))])
    }
}

impl TryFrom<List<Who>> for People {
    type Error = &'static str;

    fn try_from(List(people): List<Who>) -> Result<Self, Self::Error> {
        if people.is_empty() {
            return Err("the list names nobody");
        }
        Ok(Self(people))
    }
}

/// Why an act does not count.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Denial {
    #[error("{0} is not allowed to do that; it takes {1}")]
    Outsider(Login, String),
    #[error("GitHub could not be asked whether {0} is in {1} ({2}); any comment asks again")]
    Unreachable(Login, Group, String),
    #[error("GitHub has not been asked yet")]
    Unasked,
}

/// Looks up who someone is, and keeps the questions that the ledger cannot answer.
pub struct Inquiry<'a> {
    pub ledger: &'a Ledger,
    open: RefCell<BTreeSet<Question>>,
}

impl<'a> Inquiry<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        Self {
            ledger,
            open: RefCell::default(),
        }
    }

    /// Until these are answered, nothing that was looked up is final.
    pub fn open_questions(self) -> BTreeSet<Question> {
        self.open.into_inner()
    }

    pub fn admits(&self, People(people): &People, act: &Act) -> Result<(), Denial> {
        let (mut groups, mut names) = (Vec::new(), Vec::new());
        for who in people {
            match who {
                Who::Login(login) if login.is(&act.by) => return Ok(()),
                Who::Login(login) => names.push(login.to_string()),
                Who::Group(group) => groups.push(group),
            }
        }
        names.extend(groups.iter().map(ToString::to_string));
        let mut denial = Denial::Outsider(act.by.clone(), names.join(" or "));
        for group in groups {
            let question = Question {
                act: act.clone(),
                group: group.clone(),
            };
            match self.ledger.answer(&question) {
                Some(Ok(true)) => return Ok(()),
                Some(Ok(false)) => {}
                Some(Err(why)) => {
                    denial = Denial::Unreachable(act.by.clone(), group.clone(), why.clone());
                }
                None => {
                    self.open.borrow_mut().insert(question);
                    denial = Denial::Unasked;
                }
            }
        }
        Err(denial)
    }
}
