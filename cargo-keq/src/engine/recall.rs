//! Deciding a pair, unless the same code has been decided before.

use keq_cache::{Cache, Kept};
use keq_check::{Cause, Finding, Options, Pair};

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
        pair: &Pair,
        native: &mut Native,
        clock: &Clock,
    ) -> (Finding, bool) {
        if job.turn == Turn::Native {
            return (run_natively(pair, native), false);
        }
        let may_recall = job.task.extras == Extras::default();
        let cache = job.cache.as_ref().filter(|_| may_recall);
        let (known, elapsed) = clock.running(|| self.recall(job.turn, cache, pair));
        if let Some(finding) = known {
            return (Finding { elapsed, ..finding }, true);
        }
        let mut check = |pair: &Pair| {
            let (mut finding, checking) = clock.running(|| keq_check::check(pair, native));
            finding.cross_check(pair, native);
            let elapsed = elapsed + checking;
            Finding { elapsed, ..finding }
        };
        let is_needed_soon = may_recall && job.turn == Turn::First;
        if cache.is_none() && !is_needed_soon {
            return (check(pair), false);
        }
        let (mut finding, kept) = Kept::record(pair, job.turn == Turn::Brief, check);
        if let Some(Err(cause)) = cache.zip(kept.as_ref()).map(|(cache, it)| cache.keep(it)) {
            let text = format!("the verdict could not be kept in the cache: {cause}");
            finding.details.push(text);
        }
        if let Some(kept) = kept.filter(|_| is_needed_soon) {
            self.0.truncate(MOST_RECENT - 1);
            self.0.insert(0, kept);
        }
        (finding, false)
    }

    fn recall(&self, turn: Turn, cache: Option<&Cache>, pair: &Pair) -> Option<Finding> {
        let is_second = matches!(turn, Turn::Second | Turn::Brief);
        let mut recent = self.0.iter().filter(|_| is_second);
        let mut finding = (recent.find_map(|kept| kept.finding_for(pair)))
            .map(|finding| Finding {
                details: vec!["the same code was decided in the first profile".to_owned()],
                ..finding
            })
            .or_else(|| cache?.look_up(pair))
            .or_else(|| cache.filter(|_| turn == Turn::Brief)?.look_up_failure(pair))?;
        finding.mark_cached();
        Some(finding)
    }
}

fn run_natively(pair: &Pair, native: &mut Native) -> Finding {
    let options = Options {
        cross_checks: NATIVE_RUNS,
        ..pair.options.clone()
    };
    let mut finding = Outcome::undecided(Cause::Timeout, String::new(), Vec::new()).finding;
    finding.cross_check(&Pair { options, ..*pair }, native);
    finding
}
