//! Serves an entry's bytes, or a range of them.

use std::ops::Range;

use anyhow::ensure;
use axum::body::Body;
use axum::http::{HeaderMap, Response, StatusCode, header};
use futures::TryStreamExt;

use crate::http::header_text;
use crate::results::artifacts::file_name;
use crate::results::depot::Depot;
use crate::store::entries::Entry;

pub async fn respond(
    depot: &Depot,
    entry: &Entry,
    request: &HeaderMap,
) -> anyhow::Result<Response<Body>> {
    let (id, size) = (entry.id, entry.size.cast_unsigned());
    let asked = header_text(request, "x-ms-range").or_else(|| header_text(request, "range"));
    let response = Response::builder().header(header::ACCEPT_RANGES, "bytes");
    let (response, range) = match asked.and_then(|asked| range_within(size, asked)) {
        None => (response, 0..size),
        Some(range) if range.is_empty() => {
            let response = response.status(StatusCode::RANGE_NOT_SATISFIABLE);
            let response = response.header(header::CONTENT_RANGE, format!("bytes */{size}"));
            return Ok(response.body(Body::empty())?);
        }
        Some(range) => {
            let sent = format!("bytes {}-{}/{size}", range.start, range.end - 1);
            let response = response.status(StatusCode::PARTIAL_CONTENT);
            (response.header(header::CONTENT_RANGE, sent), range)
        }
    };
    // Never the uploader's type: a browser must not take a job's file for one of our pages.
    let content_type = match entry.zipped {
        true => "application/zip",
        false => "application/octet-stream",
    };
    let response = response
        .header(header::CONTENT_TYPE, content_type)
        .header(header::CONTENT_DISPOSITION, attachment(&file_name(entry)))
        .header(header::CONTENT_LENGTH, range.end - range.start)
        .header(header::ETAG, format!("\"{id}\""));

    let parts = depot.content(id).await?;
    ensure!(size == 0 || !parts.is_empty(), "entry {id} is gone");
    let bytes = depot.blobs.read(id, &parts, range);
    let bytes = bytes.inspect_err(move |error| tracing::error!("cannot read entry {id}: {error}"));
    Ok(response.body(Body::from_stream(bytes))?)
}

/// `None` for anything but one range of bytes, since HTTP lets a server ignore the header.
fn range_within(size: u64, header: &str) -> Option<Range<u64>> {
    let (start, end) = match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", length) => (size.saturating_sub(length.parse().ok()?), size),
        (first, "") => (first.parse().ok()?, size),
        (first, last) => {
            let end = last.parse::<u64>().ok()?.saturating_add(1);
            (first.parse().ok()?, end.min(size))
        }
    };
    Some(start..end)
}

/// Older clients read only the plain name, which has to be ASCII.
fn attachment(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " +-._".contains(c);
    let plain = name.replace(|c| !is_plain(c), "_");
    let encoded: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
    let encoded = encoded.replace('+', "%20");
    format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
}

#[cfg(test)]
mod tests {
    use super::range_within;

    #[test]
    fn a_range_is_cut_to_the_size() {
        let range = |header| range_within(10, header);
        assert_eq!(range("bytes=2-4"), Some(2..5));
        assert_eq!(range("bytes=2-"), Some(2..10));
        assert_eq!(range("bytes=-3"), Some(7..10));
        assert_eq!(range("bytes=-30"), Some(0..10));
        assert_eq!(range("bytes=0-18446744073709551615"), Some(0..10));
        assert!(range("bytes=10-").unwrap().is_empty());
        assert_eq!(range("bytes=0-1,3-4"), None);
        assert_eq!(range("lines=1-2"), None);
    }
}
