//! What a verdict comes to once the baseline has judged it.

use crate::document::{ObligationOutcome, Pair, Report, Type, Vanished, Verdict};

/// How a result counts towards its run. Each variant outranks those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is proven.
    Proven,
    /// It is not proven, and the baseline lets it pass.
    Tolerated,
    /// It was left undecided.
    Undecided,
    /// It was refuted, or the baseline fails it.
    Failed,
    /// It could not be set up.
    Broken,
}

impl Standing {
    /// Whether it leaves the exit status at 0.
    pub fn passes(self) -> bool {
        self <= Self::Tolerated
    }
}

impl Verdict {
    /// How it counts where the baseline has nothing to say.
    pub(crate) fn standing(self) -> Standing {
        match self {
            Self::Equivalent => Standing::Proven,
            Self::Inconclusive => Standing::Undecided,
            Self::NotEquivalent => Standing::Failed,
            Self::Error => Standing::Broken,
        }
    }
}

impl Pair {
    /// How it counts towards its run.
    pub fn standing(&self) -> Standing {
        let own = self.verdict.standing();
        match &self.baseline {
            Some(judgement) if judgement.passes => own.min(Standing::Tolerated),
            Some(_) => own.max(Standing::Failed),
            None => own,
        }
    }
}

impl Vanished {
    /// How it counts towards its run.
    pub fn standing(&self) -> Standing {
        if self.baseline.passes {
            Standing::Tolerated
        } else {
            Standing::Failed
        }
    }
}

impl ObligationOutcome {
    /// Its name in a sentence.
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Unknown => "unknown",
            Self::Failed => "failed",
        }
    }

    /// How it counts towards its run.
    pub fn standing(self) -> Standing {
        match self {
            Self::Verified => Standing::Proven,
            Self::Unknown => Standing::Undecided,
            Self::Failed => Standing::Failed,
        }
    }
}

impl Report {
    /// The types that cannot be set up, or that the baseline has as closed and are not. Only a
    /// whole run tells.
    pub(crate) fn failing_types(&self) -> impl Iterator<Item = (&Type, Standing)> {
        let is_whole = self.partial().is_none();
        (self.types.iter().filter(move |_| is_whole)).filter_map(|own| match own.message {
            Some(_) => Some((own, Standing::Broken)),
            None => (own.was_closed && !own.closed).then_some((own, Standing::Failed)),
        })
    }

    /// That of its worst result.
    pub fn standing(&self) -> Standing {
        let pairs = self.pairs.iter().map(Pair::standing);
        let vanished = self.vanished.iter().map(Vanished::standing);
        let functions = self.functions.iter().map(|it| it.outcome.standing());
        let types = self.failing_types().map(|it| it.1);
        let worst = pairs.chain(vanished).chain(types).chain(functions).max();
        worst.unwrap_or(Standing::Proven)
    }
}
