//! Webhook deliveries and their signatures.

use hmac::{Hmac, Mac};
use serde_json::Value;
use sha2::Sha256;
use uuid::Uuid;

/// An event that has not been sent yet. Sending one twice is a redelivery.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub id: String,
    pub event: String,
    pub payload: Value,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Json,
    /// The JSON in the form field `payload`.
    Form,
}

impl Encoding {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Form => "application/x-www-form-urlencoded",
        }
    }
}

impl Delivery {
    pub fn new(event: &str, payload: Value) -> Self {
        Self {
            id: Uuid::new_v4().to_string(),
            event: event.to_owned(),
            payload,
            encoding: Encoding::Json,
        }
    }

    /// The pushed commit, or the head of the pull request, merge group or check. It is all zeros
    /// for a deletion, and empty for an event of another kind.
    pub fn head_sha(&self) -> &str {
        [
            "/pull_request/head/sha",
            "/merge_group/head_sha",
            "/check_run/head_sha",
            "/check_suite/head_sha",
            "/head_commit/id",
            "/after",
        ]
        .into_iter()
        .find_map(|pointer| self.payload.pointer(pointer)?.as_str())
        .unwrap_or_default()
    }

    /// The text that is signed and sent.
    pub fn body(&self) -> String {
        let json = self.payload.to_string();
        match self.encoding {
            Encoding::Json => json,
            Encoding::Form => form_urlencoded::Serializer::new(String::new())
                .append_pair("payload", &json)
                .finish(),
        }
    }
}

/// The value of the header `X-Hub-Signature-256`.
pub fn signature(secret: &str, body: &[u8]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
        .expect("HMAC takes a key of any length")
        .chain_update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}
