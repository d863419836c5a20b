//! Deciding a pair, unless the same code has been decided before.

use keq_cache::{Cache, Kept};
use keq_claim::{Cause, Options, Pair};
use keq_explain::{Finding, Verdict};
use keq_search::Shelf;

use super::native::Native;
use super::{Job, Turn};
use crate::inspection::Extras;
use crate::outcome::Outcome;
use crate::pool::Clock;

/// A pair has a finding for each route.
const MOST_RECENT: usize = 2;
/// On how many inputs a pair is run in [`Turn::Native`].
const NATIVE_RUNS: u32 = 100;

/// The findings in a pair's first profile, which may hold in its second.
#[derive(Default)]
pub struct Recent(Vec<Kept>);

impl Recent {
    /// The finding, and whether it took no proof.
    pub fn decide(
        &mut self,
        job: &Job,
        (pair, shelf): (&Pair, &dyn Shelf),
        native: &mut Native,
        clock: &Clock,
    ) -> (Finding, bool) {
        if job.turn == Turn::Native {
            return (run_natively(pair, native), false);
        }
        let may_recall = job.task.extras == Extras::default();
        let cache = job.cache.as_ref().filter(|_| may_recall);
        let (known, elapsed) = clock.running(|| self.recall(job.turn, cache, pair));
        let is_known = known.is_some();
        let mut finding = match known {
            Some(finding) => Finding { elapsed, ..finding },
            None => {
                let is_needed_soon = may_recall && job.turn == Turn::First;
                let mut finding = self.check((pair, shelf), cache, is_needed_soon, native, clock);
                finding.elapsed += elapsed;
                finding
            }
        };
        if is_undecided(&finding) {
            keq_search::cross_check(&mut finding, pair, native);
        }
        (finding, is_known)
    }

    fn check(
        &mut self,
        (pair, shelf): (&Pair, &dyn Shelf),
        cache: Option<&Cache>,
        is_needed_soon: bool,
        native: &mut Native,
        clock: &Clock,
    ) -> Finding {
        let mut check = |pair: &Pair| {
            let (mut finding, elapsed) =
                clock.running(|| keq_search::check_with(pair, native, Some(shelf)));
            if !is_undecided(&finding) {
                keq_search::cross_check(&mut finding, pair, native);
            }
            Finding { elapsed, ..finding }
        };
        if cache.is_none() && !is_needed_soon {
            return check(pair);
        }
        let (mut finding, mut kept) = Kept::record(pair, check);
        // A native run goes through code that the checker has not read, and may fail by the machine's fault.
        kept.take_if(|_| is_undecided(&finding) && native.runs > 0);
        if let Some(Err(cause)) = cache.zip(kept.as_ref()).map(|(cache, it)| cache.keep(it)) {
            let text = format!("the verdict could not be kept in the cache: {cause}");
            finding.details.push(text);
        }
        if let Some(kept) = kept.filter(|_| is_needed_soon) {
            self.0.truncate(MOST_RECENT - 1);
            self.0.insert(0, kept);
        }
        finding
    }

    fn recall(&self, turn: Turn, cache: Option<&Cache>, pair: &Pair) -> Option<Finding> {
        let mut recent = self.0.iter().filter(|_| turn == Turn::Second);
        let mut finding = (recent.find_map(|kept| kept.finding_for(pair)))
            .map(|finding| Finding {
                details: vec!["the same code was decided in the first profile".to_owned()],
                ..finding
            })
            .or_else(|| cache?.look_up(pair))?;
        finding.mark_cached();
        Some(finding)
    }
}

fn is_undecided(finding: &Finding) -> bool {
    matches!(finding.verdict, Verdict::Inconclusive(_))
}

fn run_natively(pair: &Pair, native: &mut Native) -> Finding {
    let options = Options {
        cross_checks: NATIVE_RUNS,
        ..pair.options.clone()
    };
    let mut finding = Outcome::undecided(Cause::Timeout, String::new(), Vec::new()).finding;
    keq_search::cross_check(&mut finding, &Pair { options, ..*pair }, native);
    finding
}
