//! Files and folders.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{api_url, joined};
use crate::hosted::Hosted;
use crate::world::World;

const MAX_INLINE_BYTES: usize = 1024 * 1024;
/// GitHub breaks its base64 after every 60 characters, which strict decoders refuse.
const BYTES_PER_LINE: usize = 45;

pub struct Entry {
    pub path: String,
    pub sha: String,
    /// `None` for a folder.
    pub size: Option<u64>,
}

pub fn entry(world: &World, hosted: &Hosted, Entry { path, sha, size }: &Entry) -> Value {
    let in_url: String = form_urlencoded::byte_serialize(path.as_bytes()).collect();
    let in_url = in_url.replace('+', "%20").replace("%2F", "/");
    let url = format!("{}/contents/{in_url}", api_url(world, hosted));
    json!({
        "type": size.map_or("dir", |_| "file"),
        "name": path.rsplit('/').next(),
        "path": path,
        "sha": sha,
        "size": size.unwrap_or(0),
        "url": url,
        "git_url": null,
        "html_url": null,
        "download_url": null,
        "_links": { "self": url, "git": null, "html": null },
    })
}

pub fn file(world: &World, hosted: &Hosted, file: &Entry, bytes: &[u8]) -> Value {
    let content = if bytes.len() > MAX_INLINE_BYTES {
        json!({ "encoding": "none", "content": "" })
    } else {
        let lines = bytes
            .chunks(BYTES_PER_LINE)
            .map(|line| BASE64_STANDARD.encode(line) + "\n");
        json!({ "encoding": "base64", "content": lines.collect::<String>() })
    };
    joined([entry(world, hosted, file), content])
}
