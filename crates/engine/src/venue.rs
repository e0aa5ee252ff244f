//! Where a run's jobs go, and which of them cannot run there.

use crosscheck_protocol::Labels;

/// Each `runner.os`, and the words for it in labels such as `windows-2022` or `gpu-linux-large`.
const SYSTEMS: [(&str, &[&str]); 3] = [
    ("Linux", &["linux", "ubuntu"]),
    ("Windows", &["windows", "win"]),
    ("macOS", &["macos", "mac", "osx", "darwin"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Venue {
    /// To agents, with tokens that the service issues.
    Service,
    /// To the user's own machine, of this `runner.os`, and with the user's own token.
    Local { system: &'static str },
}

impl Venue {
    /// The system that the labels name, unless they also name the one that is here.
    pub fn lacks(self, labels: &Labels) -> Option<&'static str> {
        let Self::Local { system: here } = self else {
            return None;
        };
        let words = || (labels.iter()).flat_map(|it| it.split(|c: char| !c.is_ascii_alphabetic()));
        let named = SYSTEMS
            .iter()
            .filter(|(_, names)| words().any(|it| names.contains(&it)));
        let named: Vec<_> = named.map(|(system, _)| *system).collect();
        named.first().copied().filter(|_| !named.contains(&here))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_system_is_a_word_in_any_label() {
        let laptop = super::Venue::Local { system: "Linux" };
        let on_linux = |labels: &str| laptop.lacks(&labels.split(' ').collect());
        assert_eq!(on_linux("self-hosted Windows-GPU"), Some("Windows"));
        assert_eq!(on_linux("large-4cpu-windows2025"), Some("Windows"));
        assert_eq!(on_linux("macOS-latest"), Some("macOS"));
        for labels in ["ubuntu-24.04-arm", "twin-machine", "linux-to-windows"] {
            assert_eq!(on_linux(labels), None, "{labels}");
        }
    }
}
