//! The config's meaning, worked out from places in the true history instead of timestamps.

use std::collections::BTreeSet;

use super::history::{Entry, Event, History};

#[derive(Debug)]
pub struct Oracle<'a> {
    pub history: &'a History,
    /// Places in the history.
    pub received: BTreeSet<usize>,
    /// The jobs of each commit whose latest try passed.
    pub passed: BTreeSet<(char, String)>,
}

impl<'a> Oracle<'a> {
    pub fn new(history: &'a History) -> Self {
        Self {
            history,
            received: BTreeSet::new(),
            passed: BTreeSet::new(),
        }
    }

    fn events(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry)> {
        (self.received.iter()).map(|at| (*at, &self.history.events[*at]))
    }

    /// The events whose payloads show the head and the labels.
    fn payloads(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry)> {
        (self.events())
            .filter(|(_, it)| matches!(it.event, Event::Push | Event::Label(..) | Event::Unlabel))
    }

    pub fn head(&self) -> Option<char> {
        self.payloads().next_back().map(|(_, it)| it.head)
    }

    /// Who applied it and on which commit, if it is still on.
    fn label(&self, name: &str) -> Option<(&str, char)> {
        let newest_first = self.payloads().rev();
        let mut with_it = newest_first.take_while(|(_, it)| it.labels.iter().any(|it| it == name));
        with_it.find_map(|(_, it)| match it.event {
            Event::Label(by, label) if label == name => Some((by, it.head)),
            _ => None,
        })
    }

    fn stands(&self, place: usize) -> bool {
        !self.events().any(|(_, it)| {
            matches!(it.event, Event::Edit(of) | Event::Delete(of) | Event::Dismiss(of) if of == place)
        })
    }

    fn has_said(&self, who: &str, text: &str) -> bool {
        self.events().any(|(at, it)| {
            let before = self.payloads().rfind(|(earlier, _)| *earlier < at);
            matches!(it.event, Event::Comment(by, body) if (by, body) == (who, text))
                && self.stands(at)
                && before.map(|(_, it)| it.head) == self.head()
        })
    }

    fn has_approved(&self, who: &str) -> bool {
        let mut is_approved = false;
        for (at, it) in self.events() {
            if let Event::Review { by, of, approves } = it.event
                && by == who
                && self.stands(at)
            {
                is_approved = approves && (is_approved || Some(of) == self.head());
            }
        }
        is_approved
    }

    pub fn is_bypassed(&self, job: &str) -> bool {
        let is_marias = |name| self.label(name).is_some_and(|(by, _)| by == "maria");
        let by_label = || {
            self.label("skip") == self.head().map(|head| ("maria", head))
                && self.label("hold").is_none()
        };
        let by_comment = || self.has_said("gina", "/skip") || self.has_said("gus", "/skip");
        // A grant that comes after the needed job has passed skips nothing.
        let through = |needed| self.is_bypassed(needed) && !self.has_passed(needed);
        match job {
            "setup" | "lint" if self.history.guards_lint => false,
            "setup" => by_label(),
            "lint" => by_comment() || through("setup"),
            "gpu (1)" => by_label() || by_comment(),
            "gpu (2)" => by_comment(),
            "build" => self.has_approved("maria"),
            "test" => is_marias("lasting") || through("build"),
            "xpu" => is_marias("xpu") || self.has_said("maria", "/bypass xpu it is down"),
            _ => false,
        }
    }

    pub fn has_passed(&self, job: &str) -> bool {
        (self.head()).is_some_and(|head| self.passed.contains(&(head, job.to_owned())))
    }

    pub fn can_pass(&self, job: &str) -> bool {
        !self.history.broken.contains(&job)
    }

    /// Once every event has been received.
    pub fn ends_well(&self, job: &str) -> bool {
        self.can_pass(job) || self.is_bypassed(job)
    }
}
