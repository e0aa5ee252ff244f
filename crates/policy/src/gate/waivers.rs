//! Grants for jobs that run whatever they say: those of a push, of a later workflow, or of another App.

use super::{Case, Promise, Row, Standing, are_related};
use crate::job_patterns::lies_within;
use crate::{Bypass, Grant, Source};

impl Case<'_> {
    /// Sets aside the rows that wait for a waived job of `roster`, or were skipped for its failure.
    pub(super) fn waive_dependants(&self, workflow: &str, roster: &[Promise], rows: &mut [Row]) {
        let is_for = |row: &Row, job: &Promise| {
            row.workflow == workflow
                && (job.is_kept_by(&row.name) || lies_within(&job.name, &row.name))
        };
        let mut frontier: Vec<(&str, Bypass)> = Vec::new();
        for row in rows.iter().filter(|it| it.waived) {
            let jobs = roster.iter().filter(|job| is_for(row, job));
            frontier.extend(jobs.filter_map(|job| Some((job.id.as_str(), row.bypass.clone()?))));
        }
        let mut unreached: Vec<_> = roster.iter().collect();
        while let Some((id, bypass)) = frontier.pop() {
            let needs_it = |job: &mut &Promise| job.needs.iter().any(|it| are_related(it, id));
            for job in unreached.extract_if(.., needs_it) {
                frontier.push((&job.id, bypass.clone()));
                for row in rows.iter_mut().filter(|row| is_for(row, job)) {
                    let never_ran = matches!(row.standing, Standing::Expected | Standing::Blocked)
                        || (row.standing == Standing::Cancelled && row.seconds.is_none());
                    if never_ran && !self.terms.never_bypass.may_match(row.full_name()) {
                        set_aside(row, bypass.clone());
                    }
                }
            }
        }
    }

    pub(super) fn waive(&self, row: &mut Row) {
        let (name, standing) = (row.full_name(), row.standing);
        if !(standing.is_open() || standing.is_failure()) || self.terms.never_bypass.may_match(name)
        {
            return;
        }
        let granted = Grant::covering(&self.terms.grants, name)
            .filter(|it| it.source != Source::Operator || standing.is_open());
        let same = |it: &&Row| it.waived && (&it.workflow, &it.name) == (&row.workflow, &row.name);
        let earlier = self
            .earlier
            .iter()
            .filter(same)
            .filter_map(|it| it.bypass.as_ref());
        let mut lasting = earlier.filter(|it| it.source == Source::Operator);
        if let Some(bypass) = granted.or(lasting.next()).cloned() {
            set_aside(row, bypass);
        }
    }
}

fn set_aside(row: &mut Row, bypass: Bypass) {
    (row.standing, row.bypass, row.waived) = (Standing::Bypassed, Some(bypass), true);
}
