//! A run in one line.

use crate::document::{ObligationOutcome, Report, Verdict};
use crate::standing::Standing;
use crate::text::{counted, one_line};

impl Report {
    /// `3 pairs: 2 equivalent, 1 error`, then what the baseline changes and what was left out.
    pub(crate) fn tally(&self) -> String {
        self.painted_tally(|_, text| text)
    }

    /// The same, with each count passed through `paint`.
    pub(crate) fn painted_tally(&self, paint: impl Fn(Standing, String) -> String) -> String {
        let listed = |counts: Vec<(usize, Standing, &str)>| {
            let counts = counts.into_iter().filter(|&(count, ..)| count > 0);
            let counts = counts.map(|(count, standing, words)| match standing {
                Standing::Broken => paint(standing, counted(count, words)),
                _ => paint(standing, format!("{count} {words}")),
            });
            Some(counts.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
        };
        let (mut line, counts) = match self.functions.len() {
            0 => (counted(self.pairs.len(), "pair"), self.verdict_counts()),
            count => (counted(count, "function"), self.outcome_counts()),
        };
        line.extend(listed(counts).map(|text| format!(": {text}")));
        let closed = self.types.iter().filter(|it| it.closed).count();
        if closed > 0 || !self.types.is_empty() && self.partial().is_none() {
            line += &format!("; {closed} of {} closed", counted(self.types.len(), "type"));
        }
        line.extend(listed(self.baseline_counts()).map(|text| format!("; baseline: {text}")));
        line.extend(self.partial().map(|text| format!(" ({text})")));
        line
    }

    /// Says so if the run was not of all pairs.
    pub fn partial(&self) -> Option<String> {
        let shard = (self.shard.iter()).map(|it| format!("shard {}/{}", it.index, it.count));
        let filter = self.filter.iter().map(|filter| {
            let patterns = one_line(&filter.patterns.join(" "));
            format!("filter `{patterns}` left out {}", filter.left_out)
        });
        let causes: Vec<_> = shard.chain(filter).collect();
        (!causes.is_empty()).then(|| format!("partial run: {}", causes.join(", ")))
    }

    /// A word or two for the whole run.
    pub(crate) fn conclusion(&self) -> &'static str {
        let is_empty = self.pairs.is_empty() && self.functions.is_empty();
        match self.standing() {
            Standing::Proven if is_empty => "nothing to prove",
            Standing::Proven | Standing::Tolerated if self.partial().is_some() => {
                "this part passes"
            }
            Standing::Proven if self.pairs.is_empty() => "every function is verified",
            Standing::Proven if self.pairs.iter().any(|it| it.bounded) => {
                "every pair is proven, some only within bounds"
            }
            Standing::Proven => "every pair is proven",
            Standing::Tolerated => "passes the baseline",
            Standing::Undecided => "inconclusive",
            Standing::Failed | Standing::Broken => "failed",
        }
    }

    fn verdict_counts(&self) -> Vec<(usize, Standing, &'static str)> {
        let count = |kind: Verdict| {
            let pairs = self
                .pairs
                .iter()
                .filter(|it| it.verdict == kind && !it.bounded);
            (pairs.count(), kind.standing(), kind.words())
        };
        let kinds = [
            Verdict::Equivalent,
            Verdict::NotEquivalent,
            Verdict::Inconclusive,
            Verdict::Error,
        ];
        let mut counts = Vec::from(kinds.map(count));
        let bounded = self.pairs.iter().filter(|it| it.bounded).count();
        counts.insert(1, (bounded, Standing::Proven, "bounded"));
        counts
    }

    fn outcome_counts(&self) -> Vec<(usize, Standing, &'static str)> {
        let count = |kind: ObligationOutcome| {
            let count = (self.functions.iter()).filter(|it| it.outcome == kind);
            (count.count(), kind.standing(), kind.words())
        };
        let kinds = [
            ObligationOutcome::Verified,
            ObligationOutcome::Failed,
            ObligationOutcome::Unknown,
        ];
        kinds.map(count).into()
    }

    fn baseline_counts(&self) -> Vec<(usize, Standing, &'static str)> {
        let judgements = self.pairs.iter().flat_map(|pair| &pair.baseline);
        let failing = judgements.filter(|it| !it.passes).count();
        let gone = self.vanished.iter().filter(|it| !it.baseline.passes);
        let tolerated = (self.pairs.iter()).filter(|it| it.standing() == Standing::Tolerated);
        let reopened = self.failing_types().filter(|it| it.1 == Standing::Failed);
        vec![
            (failing, Standing::Failed, "failing"),
            (gone.count(), Standing::Failed, "vanished"),
            (reopened.count(), Standing::Failed, "reopened"),
            (tolerated.count(), Standing::Tolerated, "let pass"),
        ]
    }
}
