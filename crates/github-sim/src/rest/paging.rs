//! Lists, a page at a time.

use axum::http::StatusCode;
use serde_json::Value;

use super::Call;
use super::reply::Reply;

const DEFAULT_PAGE_SIZE: usize = 30;
const MAX_PAGE_SIZE: usize = 100;

pub fn reply<T>(call: &Call<'_>, all: &[T], body: impl FnOnce(&[T]) -> Value) -> Reply {
    let number = |name| {
        call.parameter(name)?
            .parse::<usize>()
            .ok()
            .filter(|it| *it > 0)
    };
    let size = number("per_page")
        .unwrap_or(DEFAULT_PAGE_SIZE)
        .min(MAX_PAGE_SIZE);
    let page = number("page").unwrap_or(1);
    let shown = all.chunks(size).nth(page - 1).unwrap_or_default();
    let mut reply = Reply::new(StatusCode::OK, body(shown));
    let links = links(call, page, all.len().div_ceil(size));
    reply.headers.extend(links.map(|it| ("link", it)));
    reply
}

fn links(call: &Call<'_>, page: usize, last: usize) -> Option<String> {
    let earlier = (page > 1).then_some([("prev", page - 1), ("first", 1)]);
    let later = (page < last).then(|| [("next", page + 1), ("last", last)]);
    let link = |(relation, page): (&str, usize)| {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(call.query.iter().filter(|(name, _)| name != "page"))
            .append_pair("page", &page.to_string())
            .finish();
        format!(
            r#"<{}{}?{query}>; rel="{relation}""#,
            call.world.api_url(),
            call.path
        )
    };
    let links: Vec<_> = earlier
        .into_iter()
        .chain(later)
        .flatten()
        .map(link)
        .collect();
    (!links.is_empty()).then(|| links.join(", "))
}
