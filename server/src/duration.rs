//! Run times as people read them.

pub use crosscheck_policy::seconds_between;

/// As GitHub writes it: `7s`, `30m 7s`, `1h 11m 21s`.
pub fn format(seconds: i64) -> String {
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, s) => format!("{s}s"),
        (0, m, s) => format!("{m}m {s}s"),
        (h, m, s) => format!("{h}h {m}m {s}s"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_leading_zero_units_are_dropped() {
        let shown = [0, 59, 60, 1807, 3600, 4281, 90_000].map(super::format);
        let expected = [
            "0s",
            "59s",
            "1m 0s",
            "30m 7s",
            "1h 0m 0s",
            "1h 11m 21s",
            "25h 0m 0s",
        ];
        assert_eq!(shown, expected);
    }
}
