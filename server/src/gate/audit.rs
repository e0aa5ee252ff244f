//! The audit's entries for checks that the gate itself sets aside, such as another App's.

use std::collections::{BTreeMap, BTreeSet};

use crosscheck_policy::Bypass;
use crosscheck_policy::gate::Verdict;

use crate::resource::AuditKind;
use crate::store::audit::Entry;

pub fn entries(earlier: Option<&Verdict>, now: &Verdict) -> Vec<Entry> {
    let (before, after) = (earlier.map(waived).unwrap_or_default(), waived(now));
    let changes = [
        (AuditKind::Withdrawn, before.difference(&after)),
        (AuditKind::Granted, after.difference(&before)),
    ];
    let mut entries = Vec::new();
    for (kind, rows) in changes {
        let mut jobs = BTreeMap::<&Bypass, Vec<String>>::new();
        for (bypass, name) in rows {
            jobs.entry(bypass).or_default().push(name.clone());
        }
        entries.extend(jobs.into_iter().map(|(bypass, jobs)| Entry {
            // The job runs all the same.
            saved_seconds: (kind == AuditKind::Granted).then_some(0),
            ..Entry::new(kind, bypass.clone(), jobs)
        }));
    }
    entries
}

fn waived(verdict: &Verdict) -> BTreeSet<(&Bypass, String)> {
    let rows = verdict.jobs.iter().filter(|it| it.waived);
    rows.filter_map(|it| Some((it.bypass.as_ref()?, it.label())))
        .collect()
}
