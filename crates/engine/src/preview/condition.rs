//! Whether a job's `if` holds, given what is expected of the jobs before it.

use crosscheck_expr::{Condition, Error, Status};

use super::Fate;
use super::unknown::{Causes, Partial};

/// What is expected of some jobs and of all that they need.
#[derive(Clone, Copy, Default)]
pub(super) struct Lineage {
    skipped: bool,
    maybe: bool,
    runs: bool,
    fails: bool,
}

impl Lineage {
    pub fn with(self, fate: Fate) -> Self {
        self.join(Self {
            skipped: fate == Fate::Skipped,
            maybe: fate == Fate::Maybe,
            runs: fate == Fate::Runs,
            fails: fate == Fate::Fails,
        })
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            skipped: self.skipped || other.skipped,
            maybe: self.maybe || other.maybe,
            runs: self.runs || other.runs,
            fails: self.fails || other.fails,
        }
    }

    /// Whether only a run can tell how one of them ends.
    pub fn is_open(self) -> bool {
        self.runs || self.maybe
    }

    pub fn succeeds(self) -> bool {
        !self.skipped && !self.fails
    }
}

pub(super) enum Answer {
    Holds,
    Never,
    DependsOn(Causes),
}

/// `needs` names the needed jobs whose results are open.
pub(super) fn answer(
    condition: &Condition,
    partial: &Partial,
    before: Lineage,
    needs: Causes,
) -> Result<Answer, Error> {
    let holds = |success, failure, cancelled| {
        let status = Status {
            success,
            failure,
            cancelled,
        };
        partial.evaluate(|scope| condition.holds(&scope.clone().with_status(status)))
    };
    let expected = match holds(before.succeeds(), before.fails, false) {
        Ok(holds) => holds?,
        Err(causes) => return Ok(Answer::DependsOn(causes)),
    };
    let differs = |failure, cancelled| holds(false, failure, cancelled) != Ok(Ok(expected));
    let on_a_skip = before.maybe && differs(before.fails, false);
    let on_a_failure = !expected && before.is_open() && differs(true, false);
    Ok(if on_a_skip || on_a_failure {
        Answer::DependsOn(needs)
    } else if expected {
        Answer::Holds
    } else if before.is_open() && differs(before.fails, true) {
        Answer::DependsOn(Causes::from(["cancelled()".to_owned()]))
    } else {
        Answer::Never
    })
}
