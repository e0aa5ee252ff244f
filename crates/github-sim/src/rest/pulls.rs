//! Pull requests and their reviews.

use axum::http::StatusCode;

use super::reply::{Outcome, Refusal, Reply};
use super::route::Name;
use super::{Call, paging};
use crate::render;
use crate::token::Access;

pub fn get(call: &Call<'_>, name: Name<'_>, number: u64) -> Outcome {
    let repository = (call.repository(name, "pull_requests", Access::Read))
        .or_else(|_| call.repository(name, "contents", Access::Read))?;
    let pull = repository.pull(number).ok_or_else(Refusal::not_found)?;
    let mut body = render::pull_request(call.world, &repository, &pull);
    if let Some(fields) = body
        .as_object_mut()
        .filter(|_| call.version >= "2026-03-10")
    {
        fields.remove("merge_commit_sha");
    }
    Ok(Reply::new(StatusCode::OK, body))
}

pub fn list_reviews(call: &Call<'_>, name: Name<'_>, number: u64) -> Outcome {
    let repository = call.repository(name, "pull_requests", Access::Read)?;
    let pull = repository.pull(number).ok_or_else(Refusal::not_found)?;
    let mut reviews = repository.records().reviews.clone();
    reviews.retain(|review| review.pull == number);
    Ok(paging::reply(call, &reviews, |page| {
        let rendered = |review| render::review(call.world, &repository, &pull, review);
        page.iter().map(rendered).collect()
    }))
}
