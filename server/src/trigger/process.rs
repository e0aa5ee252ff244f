//! The reading half of a delivery's processing. It stores nothing but the repository.

use tokio::task::block_in_place;

use super::decide::{self, Judgement};
use super::payload::{Envelope, Event};
use super::pin::{self, Pinned, Pinning};
use super::retry::{self, Setback};
use super::{changes, snapshot};
use crate::app::App;
use crate::git::{Mirror, Remote};
use crate::store::repositories::Repository;
use crate::store::{self, deliveries::Leased};

/// An event that can start workflows, in its repository.
pub struct Cause {
    pub envelope: Envelope,
    pub event: Event,
    pub payload: crosscheck_expr::Value,
    pub repository: Repository,
}

pub enum Finding {
    Ignored(String),
    Malformed(String),
    /// The cause is absent if the setback came before it was known.
    Setback(Option<Box<Cause>>, Setback),
    Judged(Box<(Cause, Pinned, Judgement)>),
}

pub async fn delivery(app: &App, delivery: &Leased) -> Finding {
    let cause = match cause_of(app, delivery).await {
        Ok(cause) => cause,
        Err(finding) => return finding,
    };
    if retry::keeps_breaking(delivery, app.config.fetch_patience) {
        let message = "Crosscheck kept failing on this delivery; the server's log has the cause";
        return Finding::Setback(Some(Box::new(cause)), Setback::Final(message.to_owned()));
    }
    let is_last_try = retry::is_last_try(delivery, app.config.fetch_patience);
    match judge(app, &cause, is_last_try).await {
        Ok(Ok((pinned, judgement))) => Finding::Judged(Box::new((cause, pinned, judgement))),
        Ok(Err(reason)) => Finding::Ignored(reason.to_owned()),
        Err(setback) => {
            if let (Setback::Refusal(_), Some(github), Some(installation)) =
                (&setback, &app.github, cause.repository.installation_id)
            {
                github.forget_token(installation);
            }
            Finding::Setback(Some(Box::new(cause)), setback)
        }
    }
}

async fn cause_of(app: &App, delivery: &Leased) -> Result<Cause, Finding> {
    let Leased {
        event: name,
        payload,
        ..
    } = delivery;
    let malformed = |error| Finding::Malformed(format!("This is no `{name}` payload: {error}."));
    let ignored = || Finding::Ignored(format!("Crosscheck starts no workflows on `{name}`."));

    let event = Event::parse(name, payload);
    let envelope: Envelope = match serde_json::from_slice(payload) {
        Ok(envelope) => envelope,
        Err(error) if event.is_some() => return Err(malformed(error)),
        Err(_) => return Err(ignored()),
    };
    let seen = Repository {
        id: envelope.repository.id,
        full_name: envelope.repository.full_name.clone(),
        private: envelope.repository.private,
        installation_id: (app.github.as_ref().and(envelope.installation.as_ref())).map(|it| it.id),
    };
    let repository = store::repositories::remember(&app.db, &seen).await;
    Ok(Cause {
        repository: repository.map_err(|error| Finding::Setback(None, error.into()))?,
        event: event.ok_or_else(ignored)?.map_err(malformed)?,
        envelope,
        payload: serde_json::from_slice(payload).map_err(malformed)?,
    })
}

/// The inner error says why there is nothing to judge.
async fn judge(
    app: &App,
    cause: &Cause,
    is_last_try: bool,
) -> Result<Result<(Pinned, Judgement), &'static str>, Setback> {
    if cause.event.head().is_zero() {
        return Ok(Err("The push deleted a branch or tag."));
    }
    let mirror = open_mirror(app, &cause.repository).await?;
    let pinned = match pin::event(app, &mirror, cause, is_last_try).await? {
        Pinning::Pinned(pinned) => *pinned,
        Pinning::Moot(reason) => return Ok(Err(reason)),
    };
    let snapshot = snapshot::read(&mirror, &pinned).await?;
    let candidates = block_in_place(|| decide::candidates(snapshot, app.config.default_mode));
    let event = crosscheck_workflow::Event::new(cause.event.name(), &cause.payload)
        .map_err(|unknown| Setback::Final(unknown.to_string()))?;
    let changed = if candidates.need_changes(&event) {
        changes::of(&mirror, &cause.event, &pinned).await?
    } else {
        None
    };
    let judgement = block_in_place(|| candidates.judge(&event, changed.as_deref(), &pinned));
    Ok(Ok((pinned, judgement)))
}

async fn open_mirror(app: &App, repository: &Repository) -> Result<Mirror, Setback> {
    let token = match (&app.github, repository.installation_id) {
        (Some(github), Some(installation)) => Some(github.server_token(installation).await?),
        _ => None,
    };
    // Never a URL from the payload, which could point anywhere.
    let url = format!("{}/{}.git", app.config.github_url, repository.full_name);
    Ok(app
        .mirrors
        .open(repository.id, Remote { url, token })
        .await?)
}
