//! The reading half of a delivery's processing. It stores only what it learns of the repository.

use crosscheck_workflow::Diagnostic;

use super::cause::Cause;
use super::decide::{Judgement, Verdict};
use super::late::Order;
use super::reader::Reader;
use super::retry::{self, Setback};
use super::{pin, silence, survey};
use crate::app::App;
use crate::resource::Time;
use crate::store::deliveries::Leased;
use crate::store::repositories::surveys::Survey;

pub enum Finding {
    Ignored(String),
    Malformed(String),
    /// The cause is absent if the setback came before it was known.
    Setback(Option<Box<Cause>>, Setback),
    Judged(Box<Cause>, Judgements),
}

pub struct Judgements {
    /// A pull request may be two events.
    pub events: Vec<Judgement>,
    pub order: Order,
    /// Keys of the config that have no effect.
    pub inactive_keys: Vec<&'static str>,
}

impl Judgements {
    /// If it kept a workflow from starting.
    pub fn config_mistake(&self) -> Option<&Diagnostic> {
        let mut workflows = self.events.iter().flat_map(|it| &it.workflows);
        workflows.find_map(|it| match &it.verdict {
            Verdict::InvalidConfig(mistake) => Some(mistake),
            _ => None,
        })
    }
}

pub async fn delivery(app: &App, delivery: &Leased) -> Finding {
    let cause = match Cause::read(app, &delivery.event, &delivery.payload, delivery.internal).await
    {
        Ok(cause) => Box::new(cause),
        Err(finding) => return finding,
    };
    if retry::keeps_breaking(delivery, app.config.fetch_patience) {
        let message = "Crosscheck kept failing on this delivery; the server's log has the cause";
        return Finding::Setback(Some(cause), Setback::Final(message.to_owned()));
    }
    match consider(app, delivery, &cause).await {
        Ok(Ok(judgements)) => Finding::Judged(cause, judgements),
        Ok(Err(reason)) => Finding::Ignored(reason),
        Err(setback) => {
            if let (Setback::Refusal(_), Some(github), Some(installation)) =
                (&setback, &app.github, cause.repository.installation_id)
            {
                github.forget_token(installation);
            }
            Finding::Setback(Some(cause), setback)
        }
    }
}

/// The inner error says why there is nothing to judge.
async fn consider(
    app: &App,
    delivery: &Leased,
    cause: &Cause,
) -> Result<Result<Judgements, String>, Setback> {
    let now = delivery.leased_at;
    if cause.name == "repository" && cause.action() == Some("deleted") {
        survey::forget(app, cause.repository.id).await?;
        return Ok(Err("The repository was deleted.".to_owned()));
    }
    let known = survey::known(app, cause).await?;
    if let Some(reason) = silence::reason(app, cause).await? {
        if cause.moves_default_branch() || known.is_none() {
            survey_only(app, cause, known, now).await?;
        }
        return Ok(Err(reason));
    }
    if let Some(known) = &known
        && survey::rules_out(app, cause, known, now).await?
    {
        return Ok(Err("No workflow listens for this event.".to_owned()));
    }
    if let Some(reason) = silence::dispatch_too_many(app, delivery, cause).await? {
        return Ok(Err(reason));
    }
    let is_last_try = retry::is_last_try(delivery, app.config.fetch_patience);
    let mut reader = Reader::open(app, cause, now).await?;
    let fetched = pin::event(app, &reader.mirror, cause, is_last_try).await?;
    reader
        .survey(known, fetched.default_tip.map(|it| it.sha))
        .await?;
    reader.judgements(fetched.pinning).await
}

/// For an event that starts nothing. Only a push is worth another try: else the next event will do.
async fn survey_only(
    app: &App,
    cause: &Cause,
    known: Option<Survey>,
    now: Time,
) -> Result<(), Setback> {
    let surveyed = async {
        let mut reader = Reader::open(app, cause, now).await?;
        let tip = pin::fetch(&reader.mirror, cause, Vec::new()).await?;
        reader.survey(known, tip.map(|it| it.sha)).await
    };
    match surveyed.await {
        Err(setback) if !cause.moves_default_branch() => {
            tracing::info!("cannot read the default branch: {setback}");
            Ok(())
        }
        surveyed => surveyed,
    }
}
