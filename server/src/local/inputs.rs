//! The inputs of a dispatch, or of a called workflow that is tried out alone.

use anyhow::ensure;
use crosscheck_expr::{Object, Value};
use crosscheck_workflow::Workflow;
use crosscheck_workflow::on::{Dispatch, InputError, Inputs};

use super::event::{CALL, Happening};

pub struct Given<'a> {
    values: Object,
    /// What each of the chosen workflows takes.
    takers: Vec<&'a Dispatch>,
}

impl<'a> Given<'a> {
    /// `arguments` win over the payload's inputs.
    pub fn new(
        arguments: &[(String, String)],
        event: &Happening,
        workflows: impl Iterator<Item = &'a Workflow>,
    ) -> anyhow::Result<Self> {
        let name = event.name.as_str();
        ensure!(
            arguments.is_empty() || ["workflow_dispatch", CALL].contains(&name),
            "--input is for the event workflow_dispatch or {CALL}, not {name}"
        );
        let in_payload = Value::from(event.payload["inputs"].clone());
        let mut values = in_payload.as_object().cloned().unwrap_or_default();
        values.extend(arguments.iter().cloned());
        let takers = workflows.filter_map(|it| it.on.inputs_of(name)).collect();
        Ok(Self { values, takers })
    }

    /// An input that only other workflows declare is left to them.
    pub fn resolve(&self, taker: &Dispatch) -> Result<Inputs, InputError> {
        let own = self.values.iter().filter(|(name, _)| {
            taker.declares(name) || !self.takers.iter().any(|other| other.declares(name))
        });
        taker.resolve(&own.map(|(name, value)| (name, value.clone())).collect())
    }

    /// Does without the required inputs that are missing, and names them.
    pub fn resolve_some(&self, taker: &Dispatch) -> Result<(Inputs, Vec<String>), InputError> {
        let (mut taker, mut open) = (taker.clone(), Vec::new());
        loop {
            match self.resolve(&taker) {
                Err(InputError::Missing { name }) if taker.make_optional(&name) => open.push(name),
                resolved => return Ok((resolved?, open)),
            }
        }
    }
}
