//! Reads what may bypass a run's jobs.

use std::sync::Arc;

use crosscheck_engine::Waivers;
use crosscheck_policy::{Refused, Terms};
use sqlx::PgConnection;

use crate::ids::RunId;
use crate::store::{self, Result, runs::Locked};

pub struct RunTerms {
    pub waivers: Arc<Waivers>,
    pub refused: Vec<Refused>,
    /// For a merge group, the one that it tests.
    pub pull_request: Option<i32>,
}

/// Only the runs of pull requests and merge groups have any.
pub async fn load(tx: &mut PgConnection, id: RunId, run: &Locked) -> Result<RunTerms> {
    let proposal = store::proposals::of_run(&mut *tx, id).await?;
    let terms = match proposal {
        Some((proposal, _)) => store::proposals::terms_in_force(tx, proposal).await?,
        None => Terms::default(),
    };
    let known = match run.pull().filter(|_| run.reads_ledger) {
        Some(pull) => store::facts::load(tx, pull).await?,
        None => store::facts::Known::default(),
    };
    Ok(RunTerms {
        waivers: Arc::new(Waivers {
            grants: terms.grants,
            never_bypass: terms.never_bypass,
            ledger: known.ledger,
        }),
        refused: terms.refusals,
        pull_request: run
            .pull_request
            .or(proposal.map(|it| it.1).filter(|it| *it > 0)),
    })
}
