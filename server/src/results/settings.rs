//! How much is kept, and for how long.

use std::fmt;
use std::str::FromStr;

use clap::value_parser;

use crate::store::entries::Kind;

#[derive(Clone, Copy, clap::Args)]
#[group(id = "results")]
pub struct Settings {
    /// The most that one repository's artifacts may hold; further uploads fail
    #[arg(long, env = "CROSSCHECK_ARTIFACT_QUOTA", value_name = "SIZE", default_value_t = Self::DEFAULT.artifact_quota)]
    pub artifact_quota: Size,

    /// How long an artifact is kept, and the most that `retention-days` may ask for
    #[arg(long, env = "CROSSCHECK_ARTIFACT_RETENTION", value_name = "DAYS", default_value_t = Self::DEFAULT.artifact_retention, value_parser = value_parser!(u16).range(1..=3650))]
    pub artifact_retention: u16,

    /// The most that one repository's caches may hold; the least recently used make room
    #[arg(long, env = "CROSSCHECK_CACHE_QUOTA", value_name = "SIZE", default_value_t = Self::DEFAULT.cache_quota)]
    pub cache_quota: Size,

    /// How long a cache is kept after its last use
    #[arg(long, env = "CROSSCHECK_CACHE_RETENTION", value_name = "DAYS", default_value_t = Self::DEFAULT.cache_retention, value_parser = value_parser!(u16).range(1..=3650))]
    pub cache_retention: u16,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        artifact_quota: Size(50 << 30),
        artifact_retention: 90,
        cache_quota: Size(10 << 30),
        cache_retention: 7,
    };

    pub fn quota(&self, kind: Kind) -> Size {
        match kind {
            Kind::Artifact => self.artifact_quota,
            Kind::Cache => self.cache_quota,
        }
    }
}

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size(pub i64);

const UNITS: [(&str, i64); 9] = [
    ("TiB", 1 << 40),
    ("TB", 1_000_000_000_000),
    ("GiB", 1 << 30),
    ("GB", 1_000_000_000),
    ("MiB", 1 << 20),
    ("MB", 1_000_000),
    ("KiB", 1 << 10),
    ("kB", 1000),
    ("B", 1),
];

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = &text.trim()[number.len()..];
        let unit = (UNITS.iter()).find(|(name, _)| name.eq_ignore_ascii_case(unit));
        let number = number.trim().parse::<u64>().ok();
        let bytes = || i64::try_from(number?).ok()?.checked_mul(unit?.1);
        bytes()
            .map(Self)
            .ok_or("expected a whole number and a unit, such as 500MiB or 10GB")
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = |(_, size): &(&str, i64)| self.0 >= *size && self.0 % size == 0;
        let (name, size) = UNITS.into_iter().find(whole).unwrap_or(("B", 1));
        write!(f, "{}{name}", self.0 / size)
    }
}

#[cfg(test)]
mod tests {
    use super::Size;

    #[test]
    fn a_size_needs_a_unit_in_any_letter_case() {
        assert_eq!(" 10 gib\r".parse(), Ok(Size(10 << 30)));
        for text in ["0B", "1001B", "500MB", "3MiB", "2TiB"] {
            assert_eq!(text.parse::<Size>().unwrap().to_string(), text);
        }
        for text in ["", "10", "GiB", "-1GiB", "1.5GiB", "10G", "9999999999TiB"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
