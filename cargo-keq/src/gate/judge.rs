//! What the baseline makes of the pairs of one function.
//!
//! A function may have several attributes, even for one reference, and their order means nothing.
//! So each entry of the baseline must find a pair of its own that upholds it.

use keq_budget::Work;
use keq_report::Verdict;
use keq_report::document::{Judgement, Unknown};

use super::baseline::{Entry, Known};
use super::record::{Record, Shortfall};

const TIGHTEN: &str = "the baseline can be tightened with `--update-baseline`";
const ACCEPT: &str = "undo the change; if it is meant, run with `--update-baseline` and have the baseline's diff reviewed";

/// What a run found for one attribute.
pub struct Found {
    pub verdict: Verdict,
    pub record: Record,
}

/// What becomes of one [`Found`].
#[derive(Default)]
pub struct Ruling {
    pub judgement: Option<Judgement>,
    /// Its entry in an updated baseline.
    pub entry: Option<Entry>,
}

/// Judges one function.
pub struct Judge<'a> {
    pub package: &'a str,
    pub name: &'a str,
    /// Whatever is proven or undecided is accepted as it is.
    pub is_updating: bool,
    /// The work for each question to the solver.
    pub patience: Work,
    /// Whether the package has a function of this name, and no proof reaches it.
    pub is_unproven: &'a dyn Fn(&str) -> bool,
}

impl Judge<'_> {
    /// A ruling on each of `found`, and the entries that none of them stands for.
    pub fn rule<'e>(
        &self,
        entries: &[&'e Entry],
        found: &[Found],
    ) -> (Vec<Ruling>, Vec<&'e Entry>) {
        let mut entries = entries.to_vec();
        entries.sort_by_key(|entry| entry.proof.is_none());
        let shortfalls =
            Vec::from_iter(entries.iter().map(|entry| {
                Vec::from_iter(found.iter().map(|found| self.shortfalls(entry, found)))
            }));
        let mut owners = vec![None; found.len()];
        let upholders = Vec::from_iter(shortfalls.iter().map(|row| {
            let mut upholders = Vec::from_iter((0..found.len()).filter(|&at| row[at].is_empty()));
            // An undecided entry is of most use to an undecided pair.
            upholders.sort_by_key(|&at| found[at].verdict != Verdict::Inconclusive);
            upholders
        }));
        let mut left = Vec::from_iter(0..entries.len());
        left.retain(|&entry| {
            !assign(
                entry,
                &upholders,
                &mut owners,
                &mut vec![false; found.len()],
            )
        });
        // The others are explained by the pair that they have most likely become.
        for needs_same_reference in [true, false] {
            left.retain(|&entry| {
                let is_heir = |&at: &usize| {
                    let is_same = found[at].record.reference == entries[entry].reference;
                    let may_differ = !needs_same_reference && entries[entry].proof.is_some();
                    owners[at].is_none() && (is_same || may_differ)
                };
                let heir = (0..found.len()).find(is_heir);
                heir.inspect(|&at| owners[at] = Some(entry)).is_none()
            });
        }
        let rulings = found
            .iter()
            .zip(owners)
            .enumerate()
            .map(|(at, (found, owner))| {
                self.ruling(
                    found,
                    owner.map(|entry| (entries[entry], &shortfalls[entry][at][..])),
                )
            });
        (
            rulings.collect(),
            left.into_iter().map(|entry| entries[entry]).collect(),
        )
    }

    fn shortfalls(&self, entry: &Entry, found: &Found) -> Vec<Shortfall> {
        let one = |kind, phrase: &str| {
            vec![Shortfall {
                kind,
                phrase: phrase.to_owned(),
            }]
        };
        if entry.reference != found.record.reference {
            let phrase = format!(
                "was proven against `{}`, and has another reference",
                entry.reference
            );
            return one("other-reference", &phrase);
        }
        let mut all = match (&entry.proof, found.verdict, &found.record.proof) {
            (Some(earlier), Verdict::Equivalent, Some(proof)) => {
                let bypassed = earlier.through.iter().filter(|it| (self.is_unproven)(it));
                let bypassed = bypassed.map(|function| Shortfall {
                    kind: "bypassed",
                    phrase: format!("no longer runs through `{function}`, which is still there and which no proof reaches"),
                });
                let mut all = proof.shortfalls(earlier, self.patience);
                all.extend(bypassed);
                all
            }
            (Some(_), Verdict::Equivalent, None) => unstated(),
            (Some(_), ..) => one("not-proven", "was proven, and no longer is"),
            (None, Verdict::Equivalent | Verdict::Inconclusive, _) => Vec::new(),
            (None, ..) => one("not-proven", "may pass only while it is undecided"),
        };
        let codes = found.record.code.as_ref().zip(entry.code.as_ref());
        if codes.is_some_and(|(is, was)| is.differs_from(was)) {
            let phrase = format!(
                "has a reference whose code has changed: `{}`, or what that uses",
                entry.reference
            );
            all.extend(one("other-reference", &phrase));
        }
        all
    }

    fn ruling(&self, found: &Found, owner: Option<(&Entry, &[Shortfall])>) -> Ruling {
        let (earlier, shortfalls) =
            owner.map_or((None, &[][..]), |(entry, all)| (Some(entry), all));
        let verdict = match (found.verdict, &found.record.proof) {
            (Verdict::Equivalent, Some(_)) => Known::Equivalent,
            (Verdict::Inconclusive, _) => Known::Inconclusive,
            // What cannot be recorded leaves the entry as it was, and fails even an update.
            (Verdict::Equivalent, None) => {
                return Ruling {
                    judgement: objection(&unstated(), false),
                    entry: earlier.cloned(),
                };
            }
            (Verdict::NotEquivalent | Verdict::Error, _) => {
                let judgement = objection(shortfalls, false).map(|it| Judgement {
                    help: Vec::new(),
                    ..it
                });
                return Ruling {
                    judgement,
                    entry: earlier.cloned(),
                };
            }
        };
        let mut entry = Entry {
            package: self.package.to_owned(),
            name: self.name.to_owned(),
            reference: found.record.reference.clone(),
            // A worker that was ended at its limit has not told it.
            code: (found.record.code.clone())
                .or_else(|| earlier.filter(|_| shortfalls.is_empty())?.code.clone()),
            verdict,
            proof: found
                .record
                .proof
                .clone()
                .filter(|_| verdict == Known::Equivalent),
        };
        let judgement = match (earlier.map(|entry| &entry.proof), &mut entry.proof) {
            _ if !shortfalls.is_empty() => objection(shortfalls, self.is_updating),
            (None, None) if !self.is_updating => None,
            (_, None) => Some(passing("known", "it is known to be undecided".to_owned())),
            (None, Some(_)) => self.tighter("its proof is new"),
            (Some(None), Some(_)) => self.tighter("it was undecided, and is proven now"),
            (Some(Some(earlier)), Some(proof)) if earlier.is_outdated() && !proof.is_outdated() => {
                self.tighter("an earlier release recorded it, in one profile and without its code")
            }
            (Some(Some(earlier)), Some(proof))
                if !earlier.shortfalls(proof, self.patience).is_empty() =>
            {
                self.tighter("its proof says more than it did")
            }
            (Some(Some(earlier)), Some(proof))
                if earlier.compiled.features.is_none() && proof.compiled.features.is_some() =>
            {
                self.tighter("its features are not recorded")
            }
            (Some(Some(earlier)), Some(proof)) => {
                proof.keep_formulas(earlier);
                let is_wider = !proof.through.is_subset(&earlier.through);
                is_wider
                    .then(|| self.tighter("it runs through further functions"))
                    .flatten()
            }
        };
        Ruling {
            judgement,
            entry: Some(entry),
        }
    }

    /// What to make of an entry that no pair stands for. `why` says where the pair may be.
    pub fn vanished(&self, entry: &Entry, why: Option<String>) -> Judgement {
        let what =
            why.unwrap_or_else(|| "its attribute is gone, renamed or left out by `cfg`".to_owned());
        let (passes, message) = match (entry.verdict, self.is_updating) {
            (_, true) => (true, format!("{what}, so it is dropped")),
            (Known::Inconclusive, false) => {
                (true, format!("it was undecided, and {what}; {TIGHTEN}"))
            }
            (Known::Equivalent, false) => (false, format!("it was proven, and {what}")),
        };
        judgement(passes, "vanished", message)
    }

    fn tighter(&self, why: &str) -> Option<Judgement> {
        (!self.is_updating).then(|| passing(TIGHTER, format!("{why}; {TIGHTEN}")))
    }
}

/// The kind of a [`Judgement`] on a pair that is better than the baseline has it.
pub const TIGHTER: &str = "improved";

fn unstated() -> Vec<Shortfall> {
    vec![Shortfall {
        kind: "unstated",
        phrase:
            "is proven, but the work ran out before its statement was recorded: raise `timeout`, \
                 and pass `--no-cache`"
                .to_owned(),
    }]
}

fn objection(shortfalls: &[Shortfall], is_accepted: bool) -> Option<Judgement> {
    let phrases = Vec::from_iter(shortfalls.iter().map(|it| it.phrase.as_str())).join("; it ");
    Some(match (shortfalls.first()?, is_accepted) {
        (_, true) => passing("accepted", format!("the update accepts that it {phrases}")),
        (first, false) => judgement(false, first.kind, format!("it {phrases}")),
    })
}

fn passing(kind: &str, message: String) -> Judgement {
    judgement(true, kind, message)
}

fn judgement(passes: bool, kind: &str, message: String) -> Judgement {
    Judgement {
        passes,
        kind: kind.to_owned(),
        message,
        help: Vec::from_iter((!passes).then(|| ACCEPT.to_owned())),
        unknown: Unknown::new(),
    }
}

/// Finds `entry` one of its `upholders`, moving earlier entries to others of theirs if it must.
fn assign(
    entry: usize,
    upholders: &[Vec<usize>],
    owners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    upholders[entry].iter().any(|&at| {
        let is_free = !std::mem::replace(&mut tried[at], true)
            && owners[at].is_none_or(|other| assign(other, upholders, owners, tried));
        if is_free {
            owners[at] = Some(entry);
        }
        is_free
    })
}
