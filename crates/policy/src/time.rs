pub type Time = chrono::DateTime<chrono::Utc>;

/// Whole seconds, rounded, so that a total can be the sum of the figures shown.
pub fn seconds_between(start: Option<Time>, end: Option<Time>) -> Option<i64> {
    Some(((end? - start?).num_milliseconds().max(0) + 500) / 1000)
}
