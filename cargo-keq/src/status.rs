//! The exit statuses.

use std::process::ExitCode;

use keq_check::Verdict;

/// How a run ended. Each variant outranks those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Every pair is proven.
    Success,
    /// A pair was left undecided.
    Inconclusive,
    /// A pair was refuted.
    NotEquivalent,
    /// A pair or the run could not be set up.
    Error,
}

impl Status {
    /// The status of a run with these verdicts.
    pub fn of<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> Self {
        let statuses = verdicts.into_iter().map(|verdict| match verdict {
            Verdict::Equivalent(_) => Self::Success,
            Verdict::Inconclusive(_) => Self::Inconclusive,
            Verdict::NotEquivalent(_) => Self::NotEquivalent,
            Verdict::Error(_) => Self::Error,
        });
        statuses.max().unwrap_or(Self::Success)
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::NotEquivalent => 1,
            Status::Error => 2,
            Status::Inconclusive => 3,
        })
    }
}
