//! Tells whether an evaluation read something that is not known yet.
//!
//! Only what it reached counts, so `false && vars.X` is known.

use std::collections::{BTreeSet, HashMap};
use std::sync::mpsc::{Receiver, channel};

use crosscheck_expr::{Reference, Scope};

/// What a value waits for. It is known if there is nothing.
pub(super) type Causes = BTreeSet<String>;

/// The properties of `github` that a run gets when it is created.
const OF_THE_RUN: [&str; 2] = ["run_id", "run_number"];

/// A scope with gaps.
#[derive(Clone)]
pub(super) struct Partial {
    pub scope: Scope,
    /// For each context that has gaps, the causes of each property, by its name in lower case.
    gaps: HashMap<&'static str, HashMap<String, Causes>>,
    /// Why there is no `matrix` and no `strategy`.
    pub matrix_gap: Causes,
}

impl Partial {
    pub fn new(scope: Scope, open_inputs: &[String]) -> Self {
        let mut partial = Self {
            scope,
            gaps: HashMap::new(),
            matrix_gap: Causes::new(),
        };
        let input = |name| format!("inputs.{name}");
        let inputs = open_inputs.iter();
        partial.set_gaps(
            "inputs",
            inputs.map(|it| (&**it, Causes::from([input(it)]))),
        );
        // The payload has the inputs too, and a read tells no more than its first property.
        let event = ("event", open_inputs.iter().map(input).collect());
        let of_the_run = OF_THE_RUN.map(|it| (it, Causes::from([format!("github.{it}")])));
        partial.set_gaps("github", of_the_run.into_iter().chain([event]));
        partial
    }

    /// Replaces the gaps of a context.
    pub fn set_gaps<'a>(
        &mut self,
        context: &'static str,
        gaps: impl IntoIterator<Item = (&'a str, Causes)>,
    ) {
        let gaps = gaps.into_iter();
        let gaps = gaps.map(|(property, causes)| (property.to_lowercase(), causes));
        self.gaps.insert(context, gaps.collect());
    }

    /// The result of `evaluate`, unless it fell into a gap.
    pub fn evaluate<T>(&self, evaluate: impl FnOnce(&Scope) -> T) -> Result<T, Causes> {
        let (scope, reads) = self.observed();
        let result = evaluate(&scope);
        reads.settle(result)
    }

    pub fn observed(&self) -> (Scope, Reads<'_>) {
        let (sender, references) = channel();
        let scope = (self.scope.clone()).with_observer(move |read| drop(sender.send(read)));
        let reads = Reads {
            partial: self,
            references,
        };
        (scope, reads)
    }

    fn causes(&self, Reference { context, property }: Reference) -> Causes {
        let gaps = self.gaps.get(context.as_str());
        match (context.as_str(), property, gaps) {
            ("matrix" | "strategy", ..) => self.matrix_gap.clone(),
            ("vars", None, _) => Causes::from([context]),
            ("vars", Some(name), _) => {
                let vars = self.scope.contexts().get("vars");
                let is_missing = vars.and_then(|vars| vars.get(&name)).is_none();
                Causes::from_iter(is_missing.then(|| format!("vars.{name}")))
            }
            (_, Some(name), Some(gaps)) => {
                gaps.get(&name.to_lowercase()).cloned().unwrap_or_default()
            }
            (_, None, Some(gaps)) => gaps.values().flatten().cloned().collect(),
            (_, _, None) => Causes::new(),
        }
    }
}

/// What evaluations in one scope have read.
pub(super) struct Reads<'a> {
    partial: &'a Partial,
    references: Receiver<Reference>,
}

impl Reads<'_> {
    /// Judges `result` by all that was read since the last call.
    pub fn settle<T>(&self, result: T) -> Result<T, Causes> {
        let references = self.references.try_iter();
        let causes: Causes = references.flat_map(|it| self.partial.causes(it)).collect();
        if causes.is_empty() {
            Ok(result)
        } else {
            Err(causes)
        }
    }
}
