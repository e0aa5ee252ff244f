//! What people do to a pull request.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::{Value, json};

use crate::delivery::Delivery;
use crate::hosted::{Account, Hosted};
use crate::pull::{Label, Pull, PullState, Side, Size};
use crate::render;
use crate::world::World;

#[derive(Clone)]
pub struct PullRequest {
    world: Arc<World>,
    base: Arc<Hosted>,
    number: u64,
}

impl PullRequest {
    pub(crate) async fn open(
        world: &Arc<World>,
        base: &Arc<Hosted>,
        fork: Option<Arc<Hosted>>,
        head_branch: &str,
        base_branch: &str,
        title: &str,
    ) -> Result<(Self, Delivery)> {
        let _writing = base.writing.lock().await;
        check_branches(
            base,
            fork.as_deref().unwrap_or(base),
            head_branch,
            base_branch,
        )
        .await?;

        let number = base.records().next_number();
        let author = fork
            .as_ref()
            .map_or(&world.maintainer, |fork| &fork.owner)
            .clone();
        let unresolved = |branch: &str| Side {
            branch: branch.to_owned(),
            sha: String::new(),
        };
        let pull = Pull {
            id: world.next_id(),
            number,
            title: title.to_owned(),
            author: author.clone(),
            fork,
            head: unresolved(head_branch),
            base: unresolved(base_branch),
            labels: Vec::new(),
            state: PullState::Open,
            size: Size::default(),
            mergeable: None,
            merge_commit: None,
            created_at: Utc::now(),
            updated_at: Utc::now(),
        };
        base.refresh_pull(pull).await?;

        let opened = Self {
            world: Arc::clone(world),
            base: Arc::clone(base),
            number,
        };
        let delivery = opened.event(&author, json!({ "action": "opened" }))?;
        Ok((opened, delivery))
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    /// Commits to the head branch, and returns the `synchronize` event.
    pub async fn commit(&self, message: &str, files: &[(&str, &str)]) -> Result<Delivery> {
        let _writing = self.base.writing.lock().await;
        let pull = self.open_record()?;
        let head = pull.head_repository(&self.base);
        let update = head
            .commit(&pull.author, &pull.head.branch, message, files)
            .await?;
        self.base.refresh_pulls().await?;
        let details =
            json!({ "action": "synchronize", "before": update.before, "after": update.after });
        self.event(&pull.author, details)
    }

    /// Where `refs/pull/N/merge` points. It is stale or missing after a conflict, and while merge
    /// commits are held.
    pub async fn merge_commit(&self) -> Result<Option<String>> {
        self.base
            .git
            .commit_at(&self.record()?.git_ref("merge"))
            .await
    }

    pub async fn label(&self, name: &str) -> Result<Delivery> {
        let _writing = self.base.writing.lock().await;
        let mut pull = self.record()?;
        ensure!(
            !pull
                .labels
                .iter()
                .any(|label| label.name.eq_ignore_ascii_case(name)),
            "pull request {} already has the label `{name}`",
            self.number
        );
        let label = Label {
            id: self.world.next_id(),
            name: name.to_owned(),
        };
        let rendered = render::label(&self.world, &self.base, &label);
        pull.labels.push(label);
        pull.updated_at = Utc::now();
        self.base.save_pull(pull);
        self.event(
            &self.world.maintainer,
            json!({ "action": "labeled", "label": rendered }),
        )
    }

    /// The maintainer's review, in a state such as `approved`.
    pub fn review(&self, state: &str) -> Result<Delivery> {
        let maintainer = &self.world.maintainer;
        let review = json!({
            "id": self.world.next_id(),
            "state": state,
            "body": null,
            "user": render::user(&self.world, maintainer),
            "commit_id": self.record()?.head.sha,
        });
        let mut delivery = self.event(
            maintainer,
            json!({ "action": "submitted", "review": review }),
        )?;
        delivery.event = "pull_request_review".to_owned();
        Ok(delivery)
    }

    pub async fn close(&self) -> Result<Delivery> {
        let _writing = self.base.writing.lock().await;
        self.base
            .end_pull(self.open_record()?, PullState::Closed(Utc::now()))
            .await?;
        self.event(&self.world.maintainer, json!({ "action": "closed" }))
    }

    /// Merges into the base branch with a merge commit, and returns the `closed` event.
    pub async fn merge(&self) -> Result<Delivery> {
        let _writing = self.base.writing.lock().await;
        let (number, git) = (self.number, &self.base.git);
        let mut pull = self.open_record()?;
        let owner = &pull.head_repository(&self.base).owner.login;
        let message = format!(
            "Merge pull request #{number} from {owner}/{}\n\n{}\n",
            pull.head.branch, pull.title
        );
        let commit = (git.merge(&pull.base.sha, &pull.head.sha, &message).await?)
            .with_context(|| format!("pull request {number} has a conflict"))?;
        git.run(&[
            "update-ref",
            &format!("refs/heads/{}", pull.base.branch),
            &commit,
        ])
        .await?;

        pull.merge_commit = Some(commit);
        self.base
            .end_pull(pull, PullState::Merged(Utc::now()))
            .await?;
        self.base.refresh_pulls().await?;
        self.event(&self.world.maintainer, json!({ "action": "closed" }))
    }

    fn record(&self) -> Result<Pull> {
        self.base.pull(self.number).context("no such pull request")
    }

    fn open_record(&self) -> Result<Pull> {
        let pull = self.record()?;
        ensure!(
            pull.state == PullState::Open,
            "pull request {} is closed",
            self.number
        );
        Ok(pull)
    }

    fn event(&self, sender: &Account, details: Value) -> Result<Delivery> {
        Ok(render::pull_request_event(
            &self.world,
            &self.base,
            self.record()?,
            sender,
            details,
        ))
    }
}

async fn check_branches(
    base: &Hosted,
    head: &Hosted,
    head_branch: &str,
    base_branch: &str,
) -> Result<()> {
    let head_sha = head.existing_tip(head_branch).await?;
    let base_sha = base.existing_tip(base_branch).await?;
    let common =
        (head.git.ask(&["merge-base", &base_sha, &head_sha]).await?).with_context(|| {
            format!("`{head_branch}` has no history in common with `{base_branch}`")
        })?;
    ensure!(
        common != head_sha,
        "`{head_branch}` has no commits that `{base_branch}` lacks"
    );
    let duplicate = base.open_pulls().iter().any(|pull| {
        pull.head_repository(base).id == head.id
            && pull.head.branch == head_branch
            && pull.base.branch == base_branch
    });
    ensure!(
        !duplicate,
        "a pull request from `{head_branch}` to `{base_branch}` is already open"
    );
    Ok(())
}
