//! Replaces secrets with `***` in a stream of bytes.
//!
//! A secret is looked for in each form that a script is likely to print, and line by line, so no
//! pattern holds a line break. A finished line can therefore be let go at once, and of an
//! unfinished one only an end that may be the start of a pattern is kept.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::Anchored;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::contiguous::NFA;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_encode_byte;

use crate::error::Explain;

/// For all of a job's secrets together. One secret on GitHub holds at most 48 KB.
pub const MAX_SECRET_BYTES: usize = 512 * 1024;

/// A shorter piece of an encoded secret would match innocent text.
const MIN_FRAGMENT: usize = 6;

/// What URL encoders leave as it is, besides letters, digits and `-_.`: RFC 3986, JavaScript's
/// `encodeURIComponent`, Python's `quote`, and HTML forms.
const URL_DIALECTS: [&str; 4] = ["~", "~!*'()", "~/", "*"];

const UNANCHORED: &str = "an NFA with the default options supports every unanchored search";

#[derive(Default)]
pub struct Secrets {
    known: HashSet<String>,
    bytes: usize,
    /// An automaton cannot grow. Merging only those of like size, as a binary counter carries,
    /// keeps both their number and the rebuilding logarithmic.
    searchers: Vec<(Vec<String>, NFA)>,
}

impl Secrets {
    pub fn add(&mut self, secret: &str) -> Result<(), String> {
        if secret.trim().is_empty() || self.known.contains(secret) {
            return Ok(());
        }
        if self.bytes + secret.len() > MAX_SECRET_BYTES {
            return Err(format!(
                "A job can mask at most {} KiB of secrets.",
                MAX_SECRET_BYTES / 1024
            ));
        }
        self.bytes += secret.len();
        self.known.insert(secret.to_owned());

        let mut patterns = patterns(secret);
        while let Some((older, _)) = self
            .searchers
            .pop_if(|(older, _)| older.len() < 2 * patterns.len())
        {
            patterns.extend(older);
        }
        let searcher = NFA::new(&patterns).explain("Cannot mask a secret")?;
        self.searchers.push((patterns, searcher));
        Ok(())
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.occurrences(text.as_bytes()).next().is_some()
    }

    pub fn mask(&self, text: &str) -> String {
        let mut stream = MaskedStream::default();
        stream.push(text.as_bytes());
        String::from_utf8_lossy(&stream.take_up_to(text.len(), self)).into_owned()
    }

    fn searchers(&self) -> impl Iterator<Item = &NFA> {
        self.searchers.iter().map(|(_, searcher)| searcher)
    }

    fn occurrences(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.searchers()
            .flat_map(move |it| {
                it.try_find_overlapping_iter(bytes.into())
                    .expect(UNANCHORED)
            })
            .map(|found| found.range())
    }

    /// Every occurrence, also those that overlap, in the order of their starts.
    fn find(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let mut ranges: Vec<_> = self.occurrences(bytes).collect();
        ranges.sort_by_key(|range| range.start);
        ranges
    }
}

/// How many of the last bytes may be the start of a pattern: those read since the automaton was
/// last in its start state, which it is only when no pattern is under way.
fn undecided(searcher: &NFA, bytes: &[u8]) -> usize {
    let start = searcher.start_state(Anchored::No).expect(UNANCHORED);
    let out_of_reach = (bytes.len() + 1).saturating_sub(searcher.max_pattern_len().max(1));
    let (mut state, mut count) = (start, 0);
    for &byte in &bytes[out_of_reach..] {
        state = searcher.next_state(Anchored::No, state, byte);
        count = if state == start { 0 } else { count + 1 };
    }
    count
}

#[derive(Default)]
pub struct MaskedStream {
    pending: Vec<u8>,
    /// This many leading bytes of `pending` belong to a secret whose `***` has been given out.
    masked: usize,
}

impl MaskedStream {
    pub fn push(&mut self, bytes: &[u8]) {
        self.pending.extend_from_slice(bytes);
    }

    /// Takes, masked, the bytes that nothing to come can change.
    pub fn take(&mut self, secrets: &Secrets) -> Vec<u8> {
        let whole_lines = memchr::memrchr2(b'\n', b'\r', &self.pending).map_or(0, |at| at + 1);
        let unfinished = &self.pending[whole_lines..];
        let kept = secrets
            .searchers()
            .map(|it| undecided(it, unfinished))
            .max();
        self.take_up_to(self.pending.len() - kept.unwrap_or(0), secrets)
    }

    fn take_up_to(&mut self, end: usize, secrets: &Secrets) -> Vec<u8> {
        let mut taken = Vec::with_capacity(end);
        if end == 0 {
            return taken;
        }
        let mut cursor = self.masked;
        for secret in secrets
            .find(&self.pending)
            .into_iter()
            .take_while(|secret| secret.start < end)
        {
            if secret.start >= cursor {
                taken.extend_from_slice(&self.pending[cursor..secret.start]);
                taken.extend_from_slice(b"***");
            }
            cursor = cursor.max(secret.end);
        }
        taken.extend_from_slice(&self.pending[cursor.min(end)..end]);
        self.masked = cursor.saturating_sub(end);
        self.pending.drain(..end);
        taken
    }
}

fn patterns(secret: &str) -> Vec<String> {
    let json = serde_json::Value::from(secret).to_string();
    let xml = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("'", "&apos;"),
    ];
    let mut forms = vec![
        secret.to_owned(),
        json[1..json.len() - 1].to_owned(),
        xml.iter()
            .fold(secret.to_owned(), |text, (from, to)| text.replace(from, to)),
        secret.replace('"', "\\\""),
        secret.replace('\'', "''"),
        secret.replace('\'', r"'\''"),
        BASE64_STANDARD.encode(secret),
    ];
    forms.extend(url_forms(secret));
    // PowerShell's errors cut a line at an ampersand, and colour the parts differently.
    let halves = secret.rfind('&').map(|at| secret.split_at(at + 1));
    let halves = halves.into_iter().flat_map(<[&str; 2]>::from);
    forms.extend(
        halves
            .filter(|it| it.len() >= MIN_FRAGMENT)
            .map(String::from),
    );
    let unquoted = secret.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    forms.extend(
        unquoted
            .filter(|it| it.len() > MIN_FRAGMENT)
            .map(String::from),
    );
    forms.extend(
        base64_fragments(secret.as_bytes()).filter(|fragment| fragment.len() >= MIN_FRAGMENT),
    );
    let lines = forms
        .iter()
        .flat_map(|form| form.split(['\r', '\n']))
        .map(str::trim);
    let mut patterns: Vec<_> = lines
        .filter(|line| !line.is_empty())
        .map(str::to_owned)
        .collect();
    patterns.sort();
    patterns.dedup();
    patterns
}

fn url_forms(secret: &str) -> impl Iterator<Item = String> {
    URL_DIALECTS.into_iter().flat_map(|kept| {
        let mut encoded = String::new();
        for byte in secret.bytes() {
            let is_kept = "-_.".bytes().chain(kept.bytes()).any(|it| it == byte);
            if is_kept || byte.is_ascii_alphanumeric() {
                encoded.push(byte.into());
            } else {
                encoded.push_str(percent_encode_byte(byte));
            }
        }
        [encoded.replace("%20", "+"), encoded]
    })
}

/// What Base64 makes of a secret within longer text: at each of the three alignments, the
/// characters that depend on the secret alone. The `base64` command also breaks them into lines.
fn base64_fragments(secret: &[u8]) -> impl Iterator<Item = String> {
    let aligned = (0..3usize).map(|lead| {
        let encoded = BASE64_STANDARD.encode([&[0; 2][..lead], secret].concat());
        let own = (lead * 8).div_ceil(6)..(lead + secret.len()) * 8 / 6;
        encoded.get(own).unwrap_or_default().to_owned()
    });
    let lines = secret.chunks(57).map(|line| {
        let mut encoded = BASE64_STANDARD.encode(line);
        encoded.truncate(line.len() * 8 / 6);
        encoded
    });
    aligned.chain(lines)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn secrets(values: &[impl AsRef<str>]) -> Secrets {
        let mut secrets = Secrets::default();
        for value in values {
            secrets.add(value.as_ref()).unwrap();
        }
        secrets
    }

    #[test]
    fn masks_encoded_forms() {
        let secrets = secrets(&["p@ss \"w<rd\"", "first line\n  second line\n"]);
        for form in [
            r#"p@ss \"w<rd\""#,
            "p%40ss%20%22w%3Crd%22",
            "p@ss &quot;w&lt;rd&quot;",
            "second line",
            r"first line\n  second line\n",
        ] {
            assert_eq!(secrets.mask(&format!("[{form}]")), "[***]", "{form}");
        }
    }

    #[test]
    fn masks_what_each_common_encoder_makes() {
        let secrets = secrets(&["it's (a/b)*~ é"]);
        for form in [
            "it%27s%20%28a%2Fb%29%2A~%20%C3%A9",
            "it's%20(a%2Fb)*~%20%C3%A9",
            "it%27s%20%28a/b%29%2A~%20%C3%A9",
            "it%27s+%28a%2Fb%29%2A~+%C3%A9",
            "it%27s+%28a%2Fb%29*%7E+%C3%A9",
            r"it'\''s (a/b)*~ é",
        ] {
            assert_eq!(secrets.mask(form), "***", "{form}");
        }
    }

    #[test]
    fn masks_the_long_parts_around_an_ampersand() {
        let secrets = secrets(&["a&walnut&almond", "pecan&x"]);
        assert_eq!(secrets.mask("a&walnut& almond pecan& x"), "*** *** *** x");
    }

    #[test]
    fn masks_base64_at_every_alignment() {
        let secrets = secrets(&["walnut48151623"]);
        for lead in ["", "a", "ab", "user:"] {
            let masked = secrets.mask(&BASE64_STANDARD.encode(format!("{lead}walnut48151623\n")));
            assert!(
                masked.contains("***") && masked.len() <= lead.len() * 2 + 8,
                "{masked}"
            );
        }
    }

    #[test]
    fn overlapping_secrets_leave_nothing_of_either() {
        assert_eq!(secrets(&["abcdef", "defghi"]).mask("<abcdefghi>"), "<***>");
    }

    #[test]
    fn an_unfinished_line_shows_up_to_what_may_start_a_secret() {
        let secrets = secrets(&["walnut48151623", &"long token ".repeat(40)]);
        let mut stream = MaskedStream::default();
        for (written, shown) in [
            ("test_io.py ..", "test_io.py .."),
            (". wal", ". "),
            ("rus?", "walrus?"),
            (" walnut4815", " "),
            ("1623!", "***!"),
        ] {
            stream.push(written.as_bytes());
            assert_eq!(String::from_utf8(stream.take(&secrets)).unwrap(), shown);
        }
    }

    #[test]
    fn an_endless_line_is_not_kept() {
        let secrets = secrets(&["aaaa"]);
        let mut stream = MaskedStream::default();
        let mut shown = Vec::new();
        for _ in 0..100 {
            stream.push(&[b'a'; 1000]);
            shown.extend(stream.take(&secrets));
            assert!(stream.pending.len() < 10);
        }
        assert_eq!(shown, b"***");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn how_the_writes_fall_makes_no_difference(
            values in prop::collection::vec("[ab]{2,6}", 1..6),
            writes in prop::collection::vec("[abc\n]{0,9}", 0..20),
        ) {
            let secrets = secrets(&values);
            let mut stream = MaskedStream::default();
            let mut shown = Vec::new();
            for write in writes.iter().map(String::as_str).chain(["\n"]) {
                stream.push(write.as_bytes());
                shown.extend(stream.take(&secrets));
            }
            let shown = String::from_utf8(shown).unwrap();
            prop_assert!(values.iter().all(|value| !shown.contains(value)));
            prop_assert_eq!(shown, secrets.mask(&(writes.concat() + "\n")));
        }
    }
}
