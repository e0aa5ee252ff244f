//! The policy for one base branch, from the repository's config and its organisation's.

use chrono::TimeDelta;
use crosscheck_policy::{CONFIG_PATH, Mode, Policy, Rules};

use super::cause::Cause;
use super::retry::Setback;
use crate::app::App;
use crate::store;
use crate::store::central_configs::{self, Copy};
use crate::store::deliveries::Leased;
use crate::store::repositories::surveys::{self, Stance};

/// The repository with an owner's defaults, as for GitHub's own.
const CENTRAL: &str = ".github";
/// How long a push there whose webhook was lost can go unnoticed.
const TRUSTED_FOR: TimeDelta = TimeDelta::seconds(60);
/// Before jobs start without the organisation's config, and the gate fails for want of it.
const TRIES: i32 = 3;

pub struct Standards {
    /// The error is why it is unknown.
    pub policy: Result<Policy, String>,
    pub is_gated: bool,
}

impl Standards {
    pub async fn load(
        app: &App,
        delivery: &Leased,
        cause: &Cause,
        base_branch: &str,
    ) -> Result<Self, Setback> {
        let stance = surveys::stance(&app.db, cause.repository.id).await?;
        let Stance { is_gated, config } = stance.unwrap_or_else(|| Stance {
            is_gated: app.config.default_mode == Mode::Own,
            config: Err("the default branch could not be read".to_owned()),
        });
        let central = central(app, delivery, cause).await?;
        let policy = || {
            let own = rules(&config?)?;
            let owner = cause.repository.full_name.owner();
            let central = central.and_then(|it| rules(&it));
            let central = central.map_err(|why| format!("in {owner}/{CENTRAL}: {why}"))?;
            Ok(Policy::new(&own, &central, base_branch))
        };
        Ok(Self {
            policy: policy(),
            is_gated,
        })
    }
}

fn rules(source: &[u8]) -> Result<Rules, String> {
    Rules::parse(source).map_err(|mistake| mistake.to_string())
}

/// Whether open pull requests should get their terms anew. An invalid config reaches each only with
/// its next event, since withdrawing every grant at once would start every bypassed job.
pub fn is_news(before: Option<&[u8]>, now: Option<&[u8]>) -> bool {
    before != now && now.is_some_and(|it| rules(it).is_ok())
}

/// Empty if there is none. While GitHub cannot be asked, the last copy stands.
async fn central(
    app: &App,
    delivery: &Leased,
    cause: &Cause,
) -> Result<Result<Vec<u8>, String>, Setback> {
    let Ok((github, installation)) = cause.github(app) else {
        return Ok(Ok(Vec::new()));
    };
    let (owner, read_at) = (cause.repository.full_name.owner(), delivery.leased_at);
    let mut copy = central_configs::find(&app.db, owner).await?;
    if copy
        .as_ref()
        .is_none_or(|it| read_at - it.read_at > TRUSTED_FOR)
    {
        match github
            .file(installation, &format!("{owner}/{CENTRAL}"), CONFIG_PATH)
            .await
        {
            Ok(config) => {
                let mut tx = app.db.begin().await?;
                let known = copy
                    .as_ref()
                    .map(|it| it.config.as_deref().unwrap_or_default());
                if known.is_some() && is_news(known, Some(config.as_deref().unwrap_or_default())) {
                    store::pull_deliveries::reassess_all(&mut *tx, None, Some(owner)).await?;
                }
                central_configs::put(&mut *tx, owner, copy.insert(Copy { config, read_at }))
                    .await?;
                tx.commit().await?;
            }
            Err(error) if copy.is_some() => {
                tracing::warn!(owner, "cannot read the central config: {error}")
            }
            Err(error) if delivery.tries < TRIES => return Err(Setback::Outage(error.to_string())),
            Err(error) => return Ok(Err(format!("{error}; comment /re-run"))),
        }
    }
    Ok(Ok(copy.and_then(|it| it.config).unwrap_or_default()))
}

/// Call it for every event.
pub async fn notice_change(app: &App, delivery: &Leased, cause: &Cause) -> Result<(), Setback> {
    let name = &cause.repository.full_name;
    if cause.moves_default_branch()
        && name
            .as_str()
            .eq_ignore_ascii_case(&format!("{}/{CENTRAL}", name.owner()))
    {
        central_configs::outdate(&app.db, name.owner()).await?;
        // Reading it tells the open pull requests.
        drop(central(app, delivery, cause).await?);
    }
    Ok(())
}
