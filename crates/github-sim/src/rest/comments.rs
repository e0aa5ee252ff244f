//! Comments on issues and pull requests.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Deserialize;

use super::reply::{Outcome, Refusal, Reply};
use super::route::Name;
use super::{Call, paging};
use crate::hosted::Hosted;
use crate::token::Access;
use crate::{app, render};

const MAX_BODY_CHARS: usize = 65_536;

#[derive(Deserialize)]
struct NewComment {
    body: String,
}

pub fn create(call: &Call<'_>, name: Name<'_>, number: u64) -> Outcome {
    let repository = reach(call, name, number, Access::Write)?;
    let NewComment { body } = call.json()?;
    if body.trim().is_empty() || body.chars().count() > MAX_BODY_CHARS {
        return Err(Refusal::invalid("The body is blank or too long"));
    }
    let comment = repository.add_comment(call.world, number, app::bot(), &body);
    let body = render::comment(call.world, &repository, &comment);
    Ok(Reply::new(StatusCode::CREATED, body))
}

pub fn list(call: &Call<'_>, name: Name<'_>, number: u64) -> Outcome {
    let repository = reach(call, name, number, Access::Read)?;
    Ok(paging::reply(call, &repository.comments(number), |page| {
        let rendered = |comment| render::comment(call.world, &repository, comment);
        page.iter().map(rendered).collect()
    }))
}

/// The permission that counts is that for the kind of thing that has the number.
fn reach(
    call: &Call<'_>,
    name: Name<'_>,
    number: u64,
    access: Access,
) -> Result<Arc<Hosted>, Refusal> {
    let issue = call
        .repository(name, "metadata", Access::Read)?
        .issue(number);
    let is_pull_request = issue.ok_or_else(Refusal::not_found)?.is_pull_request;
    let permission = if is_pull_request {
        "pull_requests"
    } else {
        "issues"
    };
    call.repository(name, permission, access)
}
