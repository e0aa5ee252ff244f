//! The entries of `on.schedule`.

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};

use crate::Diagnostic;
use crate::diagnostic::Report;
use crate::yaml::Node;

const MAX_SCHEDULES: usize = 100;
const SHORTEST_INTERVAL: TimeDelta = TimeDelta::minutes(5);
const FIELDS: [&str; 5] = [
    "minute (0-59)",
    "hour (0-23)",
    "day (1-31)",
    "month (1-12 or JAN-DEC)",
    "weekday (0-6 or SUN-SAT)",
];

/// A cron expression in its time zone.
#[derive(Clone, Debug)]
pub struct Schedule {
    written: String,
    cron: Cron,
    zone: Tz,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    #[error("`{0}` is not five fields: minute, hour, day, month, weekday")]
    Fields(String),
    #[error("`{0}` is not a valid schedule: check its {1}")]
    Cron(String, &'static str),
    #[error("`{0}` is not an IANA time zone, such as `Europe/Berlin`")]
    Zone(String),
}

impl Schedule {
    pub fn new(cron: &str, timezone: &str) -> Result<Self, ScheduleError> {
        if cron.split_whitespace().count() != FIELDS.len() {
            return Err(ScheduleError::Fields(cron.to_owned()));
        }
        let mut zones = chrono_tz::TZ_VARIANTS.into_iter();
        Ok(Self {
            written: cron.to_owned(),
            cron: parse(cron)
                .ok_or_else(|| ScheduleError::Cron(cron.to_owned(), bad_field(cron)))?,
            zone: (zones.find(|zone| zone.name().eq_ignore_ascii_case(timezone)))
                .ok_or_else(|| ScheduleError::Zone(timezone.to_owned()))?,
        })
    }

    pub(crate) fn read(list: &Node, report: &mut Report, flaws: &mut Vec<Diagnostic>) -> Vec<Self> {
        if let Some(excess) = list.items().get(MAX_SCHEDULES) {
            let message = format!("schedules after the first {MAX_SCHEDULES} never run");
            flaws.push(report.site(excess.position).error(message));
        }
        let read = |item: &Node| {
            let (cron, zone) = (item.get("cron")?, item.get("timezone"));
            let schedule = Self::new(cron.literal()?, zone.map_or(Some("UTC"), Node::literal)?);
            let note = |error| match (&error, zone) {
                (ScheduleError::Zone(_), Some(zone)) => {
                    flaws.push(report.site(zone.position).error(error));
                }
                _ => report.error(cron.position, error),
            };
            schedule.map_err(note).ok()
        };
        let items = list.items().iter().take(MAX_SCHEDULES);
        items.filter_map(read).collect()
    }

    /// As written, which is what `github.event.schedule` holds.
    pub fn cron(&self) -> &str {
        &self.written
    }

    pub fn timezone(&self) -> &'static str {
        self.zone.name()
    }

    /// `None` for a day that never comes, such as 30 February.
    pub fn next_after(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let next = (self.cron).find_next_occurrence(&time.with_timezone(&self.zone), false);
        Some(next.ok()?.to_utc())
    }

    /// The time after one that was `due` and is served only `now`. All that were missed in between
    /// are dropped, and so are those less than five minutes on.
    pub fn following(&self, due: DateTime<Utc>, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        // Measured from the due time, a few seconds' delay does not cost `*/5` every other run.
        let served = if now - due < TimeDelta::minutes(1) {
            due
        } else {
            now
        };
        self.next_after(served + SHORTEST_INTERVAL - TimeDelta::seconds(1))
    }
}

fn parse(cron: &str) -> Option<Cron> {
    // To GitHub, `20/15` is 20, 35 and 50.
    let parser = CronParser::builder()
        .sloppy_ranges(true)
        .fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.build().parse(cron).ok()
}

/// The parser's own errors do not say where they are.
fn bad_field(cron: &str) -> &'static str {
    let bad = cron
        .split_whitespace()
        .enumerate()
        .position(|(index, field)| {
            let mut alone = ["*"; FIELDS.len()];
            alone[index] = field;
            parse(&alone.join(" ")).is_none()
        });
    bad.map_or("fields", |index| FIELDS[index])
}
