//! Schedule: from queued jobs and free slots to offers.
//!
//! It runs on the leader, but does not rely on there being one: an offer is a conditional update.

mod lapses;

use std::convert::Infallible;
use std::time::Duration;

use crate::app::App;
use crate::store;
use crate::wake::Topic;

/// How long an agent has to accept. An offer that lapses costs the job nothing but this wait.
const OFFER_TERM: Duration = Duration::from_secs(5);

pub async fn run(app: &App) -> Infallible {
    tokio::select! {
        never = app.wakeups.work(Topic::Queue, || make_offers(app)) => never,
        never = lapses::watch(app) => never,
    }
}

async fn make_offers(app: &App) -> anyhow::Result<()> {
    let queue = store::queue::waiting(&app.db).await?;
    if queue.is_empty() {
        return Ok(());
    }
    let fleet = store::agents::with_free_slots(&app.db, app.config.secrets_beside_forks).await?;
    let placements = crosscheck_scheduler::place(&queue, &fleet);
    if !placements.is_empty() {
        for agent in store::queue::offer_if_waiting(&app.db, &placements, OFFER_TERM).await? {
            app.wakeups.wake(Topic::Agent(agent));
        }
    }
    Ok(())
}
