//! Reads the workflows that an event concerns, once its commits are in the mirror.

use tokio::task::block_in_place;

use super::candidates::Candidates;
use super::cause::Cause;
use super::decide::Judgement;
use super::process::Judgements;
use super::retry::Setback;
use super::{judge, late, pin, snapshot, survey};
use crate::app::App;
use crate::git::{Mirror, Remote};
use crate::ids::Sha;
use crate::resource::Time;
use crate::store::repositories::surveys::{self, Survey};

const TARGET: &str = "pull_request_target";

/// One try at a cause's repository.
pub struct Reader<'a> {
    app: &'a App,
    cause: &'a Cause,
    pub mirror: Mirror,
    /// A time before any fetch.
    began: Time,
    default_tip: Option<Sha>,
    /// Those at `default_tip`, once they have been read.
    on_default: Option<Candidates>,
    may_have_targets: bool,
}

impl<'a> Reader<'a> {
    pub async fn open(app: &'a App, cause: &'a Cause, began: Time) -> Result<Self, Setback> {
        let repository = &cause.repository;
        let token = match (&app.github, repository.installation_id) {
            (Some(github), Some(installation)) => Some(github.server_token(installation).await?),
            _ => None,
        };
        // Never a URL from the payload, which could point anywhere.
        let url = format!("{}/{}.git", app.config.github_url, repository.full_name);
        Ok(Self {
            app,
            cause,
            mirror: app
                .mirrors
                .open(repository.id, Remote { url, token })
                .await?,
            began,
            default_tip: None,
            on_default: None,
            may_have_targets: false,
        })
    }

    /// Call it after the fetch, and before reading anything.
    pub async fn survey(
        &mut self,
        known: Option<Survey>,
        default_tip: Option<Sha>,
    ) -> Result<(), Setback> {
        let Self {
            app, cause, began, ..
        } = *self;
        self.default_tip = default_tip;
        let tip = self.default_tip.as_ref();
        if let Some(known) = known.filter(|it| it.head_sha.as_ref() == tip) {
            self.may_have_targets = known.listeners.hear(TARGET, None);
            return Ok(surveys::confirm(&app.db, cause.repository.id, tip, began).await?);
        }
        let candidates = match tip {
            // What is wrong with the default branch must not stop a branch that mends it.
            Some(tip) => match self.read(tip).await {
                Err(Setback::Final(_)) => None,
                read => Some(read?),
            },
            None => None,
        };
        survey::of_default_branch(app, cause, tip, candidates.as_ref(), began).await?;
        let mut workflows = candidates.iter().flat_map(|it| &it.workflows);
        self.may_have_targets = workflows.any(|it| it.lists(TARGET));
        self.on_default = candidates;
        Ok(())
    }

    /// The inner error says why there is nothing to judge.
    pub async fn judgements(
        mut self,
        pinning: pin::Pinning,
    ) -> Result<Result<Judgements, String>, Setback> {
        let target = self.target().await?;
        let (mut events, mut inactive_keys) = (Vec::new(), Vec::new());
        match pinning {
            Ok(pinned) => {
                let candidates = self.candidates(&pinned.source).await?;
                survey::of_pull_request(self.app, self.cause, &candidates, self.began).await?;
                inactive_keys = candidates.inactive_keys().to_vec();
                events.push(
                    judge::event(
                        self.app,
                        &self.mirror,
                        self.cause,
                        &self.cause.name,
                        pinned,
                        &candidates,
                    )
                    .await?,
                );
            }
            Err(reason) if target.is_none() => return Ok(Err(reason)),
            Err(_) => {}
        }
        if let Some(target) = target {
            // A workflow that is only for the one event needs no word on the other.
            let is_targeted = |path: &str| target.workflows.iter().any(|it| it.path == path);
            for event in &mut events {
                (event.workflows).retain(|it| !(it.verdict.is_unlisted() && is_targeted(&it.path)));
            }
            events.push(target);
        }
        Ok(Ok(Judgements {
            events,
            order: late::order(self.app, &self.mirror, self.cause).await?,
            inactive_keys,
        }))
    }

    async fn target(&mut self) -> Result<Option<Judgement>, Setback> {
        let is_wanted = self.may_have_targets && self.cause.name == "pull_request";
        let Some(tip) = self.default_tip.clone().filter(|_| is_wanted) else {
            return Ok(None);
        };
        let Some(pinned) = pin::target(&self.mirror, self.cause, &tip).await? else {
            return Ok(None);
        };
        let candidates = self.candidates(&tip).await?;
        judge::event(
            self.app,
            &self.mirror,
            self.cause,
            TARGET,
            pinned,
            &candidates,
        )
        .await
        .map(Some)
    }

    pub async fn candidates(&mut self, commit: &Sha) -> Result<Candidates, Setback> {
        let is_default_tip = self.default_tip.as_ref() == Some(commit);
        match self.on_default.take_if(|_| is_default_tip) {
            Some(candidates) => Ok(candidates),
            None => self.read(commit).await,
        }
    }

    async fn read(&self, commit: &Sha) -> Result<Candidates, Setback> {
        let snapshot = snapshot::read(&self.mirror, commit, self.default_tip.as_ref()).await?;
        Ok(block_in_place(|| {
            Candidates::parse(snapshot, self.app.config.default_mode)
        }))
    }
}
