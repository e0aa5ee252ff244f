use std::ops::RangeInclusive;

/// What a place in a workflow may use beyond the functions that are available everywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vocabulary<'a> {
    pub contexts: &'a [&'a str],
    pub functions: &'a [Function],
}

impl Vocabulary<'static> {
    /// Every context and function of a workflow.
    pub const ALL: Self = Self {
        contexts: &[
            "env", "github", "inputs", "job", "jobs", "matrix", "needs", "runner", "secrets",
            "steps", "strategy", "vars",
        ],
        functions: &[
            Function::Always,
            Function::Success,
            Function::Failure,
            Function::Cancelled,
            Function::HashFiles,
        ],
    };
}

impl Vocabulary<'_> {
    /// The functions that may be called here, spelt as in GitHub's docs.
    pub fn function_names(&self) -> impl Iterator<Item = &'static str> {
        let names = Callee::ALL.into_iter().map(|(name, _)| name);
        names.filter(|name| self.callee(name).is_some())
    }

    pub(crate) fn has_context(&self, name: &str) -> bool {
        self.contexts
            .iter()
            .any(|context| context.eq_ignore_ascii_case(name))
    }

    pub(crate) fn callee(&self, name: &str) -> Option<Callee> {
        let callee = Callee::named(name)?;
        match callee {
            Callee::Scoped(function) if !self.functions.contains(&function) => None,
            _ => Some(callee),
        }
    }

    /// What is wrong with passing this many arguments, if anything.
    pub(crate) fn arity_problem(&self, callee: Callee, count: usize) -> Option<&'static str> {
        let arity = match callee {
            // Outside a step, GitHub's grammar lets these two name jobs.
            Callee::Scoped(Function::Success | Function::Failure) if !self.has_context("steps") => {
                0..=usize::MAX
            }
            _ => callee.arity(),
        };
        if count < *arity.start() {
            Some("Too few parameters supplied")
        } else if count > *arity.end() {
            Some("Too many parameters supplied")
        } else if callee == Callee::Case && count.is_multiple_of(2) {
            Some("Even number of parameters supplied, requires an odd number of parameters")
        } else {
            None
        }
    }
}

/// A function that reads the [`Scope`](crate::Scope), and so is available only in some places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Always,
    Success,
    Failure,
    Cancelled,
    HashFiles,
}

impl Function {
    pub(crate) const STATUS: [Self; 4] =
        [Self::Always, Self::Success, Self::Failure, Self::Cancelled];
}

/// Any function of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    Case,
    Contains,
    EndsWith,
    Format,
    FromJson,
    Join,
    StartsWith,
    ToJson,
    Scoped(Function),
}

impl Callee {
    const ALL: [(&str, Self); 13] = [
        ("case", Self::Case),
        ("contains", Self::Contains),
        ("endsWith", Self::EndsWith),
        ("format", Self::Format),
        ("fromJSON", Self::FromJson),
        ("join", Self::Join),
        ("startsWith", Self::StartsWith),
        ("toJSON", Self::ToJson),
        ("always", Self::Scoped(Function::Always)),
        ("success", Self::Scoped(Function::Success)),
        ("failure", Self::Scoped(Function::Failure)),
        ("cancelled", Self::Scoped(Function::Cancelled)),
        ("hashFiles", Self::Scoped(Function::HashFiles)),
    ];

    fn named(name: &str) -> Option<Self> {
        let mut all = Self::ALL.into_iter();
        all.find_map(|(known, callee)| known.eq_ignore_ascii_case(name).then_some(callee))
    }

    fn arity(self) -> RangeInclusive<usize> {
        match self {
            Self::Case => 3..=255,
            Self::Contains | Self::EndsWith | Self::StartsWith => 2..=2,
            Self::Format | Self::Scoped(Function::HashFiles) => 1..=255,
            Self::FromJson | Self::ToJson => 1..=1,
            Self::Join => 1..=2,
            Self::Scoped(_) => 0..=0,
        }
    }
}
