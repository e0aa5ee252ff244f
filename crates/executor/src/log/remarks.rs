//! A job's annotations and summaries, within GitHub's limits.

use crosscheck_protocol::{Annotation, AnnotationLevel, Summary};

const MAX_PER_STEP_AND_LEVEL: usize = 10;

#[derive(Default)]
pub struct Remarks {
    /// The number of the step that is running.
    pub step: u16,
    pub annotations: Vec<Annotation>,
    pub summaries: Vec<Summary>,
}

impl Remarks {
    pub fn has_room_for(&self, level: AnnotationLevel) -> bool {
        let kept = self.annotations.iter();
        let alike = kept.filter(|kept| (kept.step, kept.level) == (self.step, level));
        alike.count() < MAX_PER_STEP_AND_LEVEL
            && (self.annotations.len() < Annotation::MAX_PER_JOB || self.milder(level).is_some())
    }

    /// In a full job it takes the place of a milder one, so that warnings cannot hide an error.
    pub fn annotate(&mut self, annotation: Annotation) {
        if self.annotations.len() >= Annotation::MAX_PER_JOB {
            let Some(milder) = self.milder(annotation.level) else {
                return;
            };
            self.annotations.remove(milder);
        }
        self.annotations.push(Annotation {
            step: self.step,
            ..annotation
        });
    }

    fn milder(&self, level: AnnotationLevel) -> Option<usize> {
        self.annotations.iter().rposition(|kept| kept.level < level)
    }

    /// The steps within a composite action add to one summary.
    pub fn summarize(&mut self, markdown: String) -> Result<(), String> {
        let total: usize = self.summaries.iter().map(|it| it.markdown.len()).sum();
        let (count, step) = (self.summaries.len(), self.step);
        let earlier = self.summaries.last_mut().filter(|it| it.step == step);
        let own = earlier.as_ref().map_or(0, |it| it.markdown.len() + 1) + markdown.len();
        let limit = if own > Summary::MAX_BYTES {
            format!("a step keeps at most {} MiB", Summary::MAX_BYTES >> 20)
        } else if total + markdown.len() >= Summary::MAX_BYTES_PER_JOB {
            let mebibytes = Summary::MAX_BYTES_PER_JOB >> 20;
            format!("a job keeps at most {mebibytes} MiB")
        } else if let Some(earlier) = earlier {
            earlier.markdown.extend(["\n", &markdown]);
            return Ok(());
        } else if count >= Summary::MAX_PER_JOB {
            format!("a job keeps those of {} steps", Summary::MAX_PER_JOB)
        } else {
            self.summaries.push(Summary { step, markdown });
            return Ok(());
        };
        Err(format!("The step's summary is dropped: {limit}."))
    }
}

/// An annotation that has no place yet.
pub fn bare(level: AnnotationLevel, message: String) -> Annotation {
    Annotation {
        step: 0,
        level,
        message,
        title: None,
        path: None,
        start_line: None,
        end_line: None,
        start_column: None,
        end_column: None,
    }
}

/// Reads the word that commands and problem matchers use for a level.
pub fn level(word: &str) -> Option<AnnotationLevel> {
    match word.to_ascii_lowercase().as_str() {
        "error" => Some(AnnotationLevel::Failure),
        "warning" => Some(AnnotationLevel::Warning),
        "notice" => Some(AnnotationLevel::Notice),
        _ => None,
    }
}

/// What marks a line of this level in the log.
pub fn marker(level: AnnotationLevel) -> &'static str {
    match level {
        AnnotationLevel::Failure => "##[error]",
        AnnotationLevel::Warning => "##[warning]",
        AnnotationLevel::Notice => "##[notice]",
    }
}
