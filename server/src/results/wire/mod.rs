//! The protocols. Handlers parse, authorise and call; they hold no rules.

mod azure;
mod cache_v1;
pub mod download;
mod links;
mod messages;
mod twirp;

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::HeaderMap;
use futures::TryStreamExt;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio_util::io::StreamReader;

use super::depot::{Depot, MAX_BLOCK};
use super::grant::Grant;
use super::refusal::Result;
use crate::http::bearer_token;

#[derive(Clone)]
struct Service {
    depot: Arc<Depot>,
    public_url: Arc<str>,
}

pub fn routes<S>(depot: Arc<Depot>, public_url: &str) -> Router<S> {
    let public_url = public_url.into();
    (twirp::routes()
        .merge(azure::routes())
        .merge(cache_v1::routes()))
    .with_state(Service { depot, public_url })
}

impl Service {
    async fn grant(&self, headers: &HeaderMap) -> Result<Grant> {
        self.depot.authenticate(bearer_token(headers)).await
    }
}

fn reader(body: Body) -> impl AsyncRead + Unpin {
    StreamReader::new(body.into_data_stream().map_err(io::Error::other))
}

/// A client that is refused while it still sends sees a broken connection, and not the reason.
async fn drain(body: impl AsyncRead + Unpin) {
    let mut rest = body.take(MAX_BLOCK.0.cast_unsigned());
    let _ = tokio::io::copy(&mut rest, &mut tokio::io::sink()).await;
}
