//! Trying whether an option would turn a failure into a proof. No verdict changes by it.

use std::time::{Duration, Instant};

use keq_claim::{Cause, Reason};
use keq_explain::{Counterexample, Verdict};
use keq_front_rust::{Collection, Lengths, Pair, Reference, Twin};
use keq_ir::Fault;
use keq_report::document::{self, Remedy, Unknown};

use crate::cli::Keq;
use crate::console::Console;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::prove::invariants::Inference;
use crate::prove::{self, Entry, plan};

/// The most time for one attempt.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// How long outcomes wait for others, since attempts cost less together.
const PATIENCE: Duration = Duration::from_secs(2);
/// The bounds on lengths that are tried first and last.
const LONG: u64 = 16;
const SHORT: u64 = 4;
const WRAP: &str = "-fwrapv";

/// [`prove::decide_all`], which also delivers what was tried on each failure.
pub fn decide_all(
    keq: &Keq,
    collection: &Collection,
    console: Console,
    mut deliver: impl FnMut(&Claim, &Outcome, Option<Remedy>) -> Result<(), Error>,
) -> Result<Vec<(Claim, Outcome)>, Error> {
    let mut flush = |held: &mut Vec<Held>| {
        try_all(keq, collection, held);
        let mut all = held.drain(..);
        all.try_for_each(|it| deliver(&it.claim, &it.outcome, it.remedy))
    };
    let (mut pairs, mut held) = (collection.pairs.iter(), Vec::new());
    let mut inference = Inference::new(keq, collection);
    let outcomes = prove::decide_all(keq, collection, Some(console), |claim, outcome| {
        let pair = pairs.next().filter(|_| !keq.failures.no_remedies);
        let remedy = pair.and_then(|pair| inference.remedy(pair, outcome));
        let pair = pair.filter(|_| remedy.is_none());
        held.push(Held {
            since: Instant::now(),
            claim: claim.clone(),
            outcome: outcome.clone(),
            next: pair.and_then(|pair| Attempt::plain(pair).after(outcome)),
            remedy,
        });
        match held[0].next.is_none() || held[0].since.elapsed() > PATIENCE {
            true => flush(&mut held),
            false => Ok(()),
        }
    });
    flush(&mut held)?;
    outcomes
}

/// An outcome that is not delivered yet.
struct Held<'a> {
    since: Instant,
    claim: Claim,
    outcome: Outcome,
    next: Option<Attempt<'a>>,
    remedy: Option<Remedy>,
}

/// Goes on for as long as an attempt's failure suggests a further option.
fn try_all(keq: &Keq, collection: &Collection, held: &mut [Held]) {
    loop {
        let open = held.iter_mut().filter_map(|it| Some((it.next.take()?, it)));
        let (attempts, open): (Vec<_>, Vec<_>) = open.unzip();
        if attempts.is_empty() {
            return;
        }
        // What cannot be tried is not reported, and the run's own results stand.
        let decided = decide(keq, collection, &attempts).unwrap_or_default();
        for ((attempt, held), (_, outcome)) in attempts.into_iter().zip(open).zip(decided) {
            held.remedy = attempt.remedy(&outcome);
            held.next = attempt.after(&outcome);
        }
    }
}

fn decide(
    keq: &Keq,
    collection: &Collection,
    attempts: &[Attempt],
) -> Result<Vec<(Claim, Outcome)>, Error> {
    let mut altered = collection.clone();
    altered.pairs = attempts.iter().map(Attempt::altered).collect();
    let mut entries = prepare(keq, &altered)?;
    for (entry, attempt) in entries.iter_mut().zip(attempts) {
        for (task, (lengths, most)) in entry
            .tasks()
            .filter_map(|it| Some((it, attempt.bound.as_ref()?)))
        {
            let bounds = lengths.names().map(|name| (name.to_owned(), *most));
            task.options.longest.extend(bounds);
        }
    }
    prove::decide_entries(keq, &entries, &collection.directory, None, |_, _| Ok(()))
}

/// The pairs, for attempts of which only the verdicts matter.
pub(super) fn prepare(keq: &Keq, collection: &Collection) -> Result<Vec<Entry>, Error> {
    let mut entries = plan::prepare(keq, collection, keq.proving.jobs())?;
    for entry in &mut entries {
        // The time that it takes must not be taken for the pair's own.
        entry.claim.name += " with a remedy";
        for task in entry.tasks() {
            task.extras = Default::default();
            let options = &mut task.options;
            options.timeout = options.timeout.min(TIME_LIMIT);
            (options.graph, options.trace, options.cross_checks) = (false, None, 0);
        }
    }
    Ok(entries)
}

/// A pair, and the options that are added to it.
struct Attempt<'a> {
    pair: &'a Pair,
    wraps: bool,
    is_common: bool,
    bound: Option<(Lengths, u64)>,
}

impl<'a> Attempt<'a> {
    fn plain(pair: &'a Pair) -> Self {
        Self {
            pair,
            wraps: false,
            is_common: false,
            bound: None,
        }
    }

    /// With one more option, if this outcome is of a kind that it can help. A bound is only for
    /// what is undecided: it would hide a difference, and not mend it.
    fn after(mut self, outcome: &Outcome) -> Option<Self> {
        let tried = self.bound.as_ref().map(|&(_, most)| most);
        let most = match &outcome.finding.verdict {
            Verdict::NotEquivalent(found) if found.reason == Reason::Domain => {
                return (!std::mem::replace(&mut self.is_common, true)).then_some(self);
            }
            Verdict::NotEquivalent(found) if !self.wraps && self.overflows_in_c(found) => {
                self.wraps = true;
                return Some(self);
            }
            Verdict::Inconclusive(obstacle) => match (obstacle.cause, tried) {
                (Cause::Loop, None) => LONG,
                // The work ran out at a loop, and not in the solver.
                (Cause::Timeout, None) if !obstacle.places.is_empty() => LONG,
                (Cause::Loop | Cause::Timeout, _) if tried.is_none_or(|it| it > SHORT) => SHORT,
                _ => return None,
            },
            _ => return None,
        };
        let lengths = Lengths::of(self.pair, outcome.route?).ok()?;
        lengths.names().next()?;
        self.bound = Some((lengths, most));
        Some(self)
    }

    fn overflows_in_c(&self, found: &Counterexample) -> bool {
        found.reason == Reason::ReferenceUndefined
            && matches!(&self.pair.reference, Reference::C(c) if !c.flags.contains(&WRAP.into()))
            && matches!(found.reference.fault, Some(Fault::Overflow | Fault::Shift))
    }

    fn altered(&self) -> Pair {
        let alter = |pair: &mut Pair| {
            pair.options.common_domain |= self.is_common;
            // The other pairs are proven without these options.
            pair.paired.take_if(|_| self.is_common || self.wraps);
            if let Reference::C(c) = &mut pair.reference {
                c.flags.extend(self.wraps.then(|| WRAP.to_owned()));
            }
        };
        let mut pair = self.pair.clone();
        alter(&mut pair);
        if let Twin::Paired(twin) = &mut pair.twin {
            alter(twin);
        }
        pair
    }

    fn remedy(&self, outcome: &Outcome) -> Option<Remedy> {
        let mut options = Vec::new();
        if self.wraps {
            let flags = [self.pair.own_c_flags().ok()?, vec![WRAP.to_owned()]].concat();
            options.push(format!("c_flags = {flags:?}"));
        }
        options.extend(self.is_common.then(|| "domain = \"common\"".to_owned()));
        options.extend(
            self.bound
                .iter()
                .map(|(lengths, most)| lengths.option(*most)),
        );
        let verdict = match &outcome.finding.verdict {
            // A bound that contradicts the pair's own `requires` tells nothing.
            Verdict::Inconclusive(obstacle) if obstacle.cause == Cause::Vacuous => return None,
            Verdict::Error(_) => return None,
            _ => outcome.verdict(),
        };
        Some(Remedy {
            option: options.join(", "),
            on: None,
            proves: verdict == document::Verdict::Equivalent,
            verdict,
            reason: outcome.reason_name(),
            unknown: Unknown::new(),
        })
    }
}
