//! Reads the action's inputs.

use fancy_regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{Rule, Users};
use crate::Group;

const PULL_REQUEST_EVENTS: [&str; 4] = [
    "pull_request",
    "pull_request_target",
    "pull_request_review",
    "pull_request_review_comment",
];
const MAX_RULE_BYTES: usize = 64 << 10;

/// What one step asks.
pub enum Request {
    Judge(Rule),
    /// `can-skip`, for an event that is no pull request's.
    Fixed(bool),
}

impl Request {
    pub fn is_for_pull_request(event: &str) -> bool {
        PULL_REQUEST_EVENTS.contains(&event)
    }

    /// Teams are those of `organisation`. The error is why the step fails.
    pub fn new(
        inputs: &[(String, String)],
        event: &str,
        organisation: &str,
    ) -> Result<Self, String> {
        let input = |name: &str| {
            let found = inputs.iter().rfind(|(it, _)| it.eq_ignore_ascii_case(name));
            found.map_or("", |(_, value)| value.trim())
        };
        if !Self::is_for_pull_request(event) {
            return match input("non-pull-request-event-strategy") {
                "always-skipped" => Ok(Self::Fixed(true)),
                "never-skipped" => Ok(Self::Fixed(false)),
                "" | "always-failed" => Err(format!(
                    "`{event}` is no pull request's event, and `non-pull-request-event-strategy` is `always-failed`"
                )),
                other => Err(format!(
                    "`{other:.100}` is no `non-pull-request-event-strategy`"
                )),
            };
        }
        if inputs.iter().any(|(_, value)| value.len() > MAX_RULE_BYTES) {
            return Err("an input is longer than 64 KiB".to_owned());
        }
        let list = |name| Texts::Many(tidied(input(name).split('|')));
        let rule = match input("type") {
            "composite" => {
                let json = serde_json::from_str(input("composite-rule"));
                let json =
                    json.map_err(|error| format!("`composite-rule` is not JSON: {error}"))?;
                composite(&json, organisation)
            }
            kind => Leaf {
                kind: kind.to_owned(),
                label: list("label"),
                comment_pattern: Texts::Many(tidied(alternatives(input("comment-pattern")))),
                username: list("username"),
                user_team: list("user-team"),
            }
            .into_rule(organisation),
        };
        rule.map(Self::Judge)
    }
}

fn tidied<'a>(parts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let parts = parts.map(str::trim).filter(|it| !it.is_empty());
    parts.map(str::to_owned).collect()
}

/// Splits at each `|` that is not escaped, and not within a group or a class.
fn alternatives(patterns: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_escaped, mut is_in_class) = (0, false, false);
    patterns.split(move |c| {
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '[' | ']' => is_in_class = c == '[',
            _ if is_in_class => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => return c == '|' && depth == 0,
        }
        false
    })
}

fn composite(json: &Value, organisation: &str) -> Result<Rule, String> {
    let each = |key: &str| {
        let rules =
            (json[key].as_array()).ok_or_else(|| format!("`{key}` must be a list of rules"))?;
        let rules = rules.iter().map(|it| composite(it, organisation));
        rules.collect::<Result<_, String>>()
    };
    match ["any", "all", "not"]
        .into_iter()
        .find(|key| json.get(key).is_some())
    {
        Some("any") => each("any").map(Rule::Any),
        Some("all") => each("all").map(Rule::All),
        Some(not) => Ok(Rule::Not(Box::new(composite(&json[not], organisation)?))),
        None => Leaf::deserialize(json)
            .map_err(|error| format!("`composite-rule`: {error}"))?
            .into_rule(organisation),
    }
}

/// An unknown key is refused: a misspelt `username` would let anyone qualify.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Leaf {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    label: Texts,
    #[serde(default)]
    comment_pattern: Texts,
    #[serde(default)]
    username: Texts,
    #[serde(default)]
    user_team: Texts,
}

#[derive(Default, Deserialize)]
#[serde(untagged, expecting = "a value must be a string or a list of strings")]
enum Texts {
    #[default]
    None,
    One(String),
    Many(Vec<String>),
}

impl Texts {
    fn into_vec(self) -> Vec<String> {
        match self {
            Self::None => Vec::new(),
            Self::One(text) => vec![text],
            Self::Many(texts) => texts,
        }
    }
}

impl Leaf {
    fn into_rule(self, organisation: &str) -> Result<Rule, String> {
        let team = |slug| Group::Team {
            organisation: organisation.to_owned(),
            slug,
        };
        let users = Users {
            logins: self.username.into_vec(),
            teams: self.user_team.into_vec().into_iter().map(team).collect(),
        };
        match self.kind.as_str() {
            "labeled" => Ok(Rule::Labeled(self.label.into_vec(), users)),
            "approved" => Ok(Rule::Approved(users)),
            "commented" => {
                let patterns = self.comment_pattern.into_vec();
                for pattern in &patterns {
                    Regex::new(pattern).map_err(|error| {
                        format!("the `comment-pattern` `{pattern:.100}` is invalid: {error}")
                    })?;
                }
                Ok(Rule::Commented(patterns, users))
            }
            other => Err(format!(
                "`type` is `{other:.100}`; expected `labeled`, `commented`, `approved` or `composite`"
            )),
        }
    }
}
