//! Holds a run's stream of pairs against the baseline, on its way to the report.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use keq_budget::Work;
use keq_report::document::{self, Unknown, Vanished};
use keq_report::text::counted;
use keq_report::{Pair, Report, Verdict};

use super::baseline::{self, Baseline, Closed, Entry};
use super::judge::{Found, Judge, TIGHTER};
use super::part::Part;
use super::{Error, selection};
use crate::cli::Keq;
use crate::console::Console;

/// The advice on an undecided pair that the baseline does not have.
const NOT_KNOWN: &str =
    "the baseline does not have this pair; `--update-baseline` would let it pass undecided";

/// A package, and the name of a function in it.
type Function = (String, String);

pub struct Ratchet {
    path: PathBuf,
    is_updating: bool,
    patience: Work,
    /// The entries that are not yet judged.
    entries: BTreeMap<Function, Vec<Entry>>,
    closed: BTreeSet<Closed>,
    /// How many pairs of each function are yet to come.
    awaited: HashMap<Function, usize>,
    /// Pairs that wait for the others of their function, and those behind them.
    held: Vec<(Pair, Found)>,
    /// The entries that no pair stands for.
    orphans: Vec<Entry>,
    fresh: Vec<Entry>,
    improved: usize,
    /// The packages' functions that no proof is known to reach so far.
    unproven: BTreeSet<Function>,
    /// A pair was broken off, so the run says too little to be recorded.
    is_disturbed: bool,
}

fn function(claim: &document::Claim) -> Function {
    (
        claim.package.clone().unwrap_or_default(),
        claim.name.clone(),
    )
}

impl Ratchet {
    /// Reads the baseline, if one is named.
    pub fn open(keq: &Keq) -> Result<Option<Self>, Error> {
        let Some(path) = keq.gate.baseline.clone() else {
            return Ok(None);
        };
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        let Baseline { pairs, closed } = baseline::read(&path, keq.gate.update_baseline)?;
        for entry in pairs {
            let function = (entry.package.clone(), entry.name.clone());
            entries.entry(function).or_default().push(entry);
        }
        Ok(Some(Self {
            path,
            is_updating: keq.gate.update_baseline,
            patience: keq.options().work(),
            entries,
            closed,
            awaited: HashMap::new(),
            held: Vec::new(),
            orphans: Vec::new(),
            fresh: Vec::new(),
            improved: 0,
            unproven: BTreeSet::new(),
            is_disturbed: false,
        }))
    }

    /// The same for runs that are judged alike. It must be asked before any pair is.
    pub fn identity(&self) -> String {
        if self.is_updating {
            return "being updated".to_owned();
        }
        let pairs = self.entries.values().flatten().cloned().collect();
        let closed = self.closed.clone();
        blake3::hash(baseline::text(Baseline { pairs, closed }).as_bytes()).to_hex()[..16]
            .to_owned()
    }

    /// The name of one of the proven pairs.
    pub fn first_proven(&self) -> Option<&str> {
        let mut entries = self.entries.values().flatten();
        Some(&entries.find(|entry| entry.proof.is_some())?.name)
    }

    /// Learns what the run covers from its `report`, before the first pair is taken.
    pub fn begin(&mut self, report: &Report, part: Option<Part>) {
        for (package, names) in &report.defined {
            (self.unproven).extend(names.iter().map(|name| (package.clone(), name.clone())));
        }
        for ((package, name), entries) in &self.entries {
            let is_asked =
                (report.selection.as_ref()).is_none_or(|it| selection::includes(it, package, name));
            if is_asked && part.is_none_or(|part| part.holds(package, name)) {
                continue;
            }
            for proof in entries.iter().flat_map(|entry| &entry.proof) {
                // Two shards must not each count on the other to reach a function.
                let through = proof.through.iter().filter(|_| !is_asked);
                for reached in through.chain([name]) {
                    self.unproven.remove(&(package.clone(), reached.clone()));
                }
            }
        }
    }

    /// Whether a proof that is yet to come may reach what the function's proofs ran through.
    fn awaits_others(&self, function: &Function) -> bool {
        let proofs = self
            .entries
            .get(function)
            .into_iter()
            .flatten()
            .flat_map(|it| &it.proof);
        let mut through = proofs.flat_map(|proof| &proof.through);
        through.any(|name| self.unproven.contains(&(function.0.clone(), name.clone())))
            && self.awaited.values().any(|&count| count > 0)
    }

    /// Announces a pair. All must be announced before the first is taken.
    pub fn expect(&mut self, package: &str, name: &str) {
        *self
            .awaited
            .entry((package.to_owned(), name.to_owned()))
            .or_default() += 1;
    }

    /// Takes the next pair, and gives back those that are judged now, in their order.
    pub fn take(&mut self, pair: Pair, found: Found) -> Vec<Pair> {
        self.awaited
            .entry(function(&pair.claim))
            .and_modify(|count| *count -= 1);
        let (package, name) = function(&pair.claim);
        if let Some(proof) = &found.record.proof {
            for reached in proof.through.iter().chain([&name]) {
                self.unproven.remove(&(package.clone(), reached.clone()));
            }
        }
        self.is_disturbed |= pair.verdict == Verdict::Error && pair.reason.is_some();
        self.held.push((pair, found));
        let waits = |(pair, _): &(Pair, Found)| {
            let function = function(&pair.claim);
            self.awaited.get(&function) > Some(&0) || self.awaits_others(&function)
        };
        if self.held.iter().any(waits) {
            return Vec::new();
        }
        let (mut pairs, mut functions) = (Vec::new(), BTreeMap::<_, (Vec<_>, Vec<_>)>::new());
        for (pair, found) in std::mem::take(&mut self.held) {
            let (positions, all) = functions.entry(function(&pair.claim)).or_default();
            positions.push(pairs.len());
            all.push(found);
            pairs.push(pair);
        }
        for (function, (positions, found)) in functions {
            let entries = self.entries.remove(&function).unwrap_or_default();
            let is_unproven = |name: &str| {
                self.unproven
                    .contains(&(function.0.clone(), name.to_owned()))
            };
            let judge = Judge {
                is_unproven: &is_unproven,
                ..self.judge(&function.0, &function.1)
            };
            let (rulings, orphans) = judge.rule(&Vec::from_iter(&entries), &found);
            self.orphans.extend(orphans.into_iter().cloned());
            for (position, ruling) in positions.into_iter().zip(rulings) {
                let pair = &mut pairs[position];
                // A stored report may have met another baseline.
                pair.help.retain(|help| help != NOT_KNOWN);
                if pair.verdict == Verdict::Inconclusive && ruling.judgement.is_none() {
                    pair.help.push(NOT_KNOWN.to_owned());
                }
                self.improved += ruling
                    .judgement
                    .iter()
                    .filter(|it| it.kind == TIGHTER)
                    .count();
                pair.baseline = ruling.judgement;
                self.fresh.extend(ruling.entry);
            }
        }
        pairs
    }

    fn judge<'a>(&self, package: &'a str, name: &'a str) -> Judge<'a> {
        Judge {
            package,
            name,
            is_updating: self.is_updating,
            patience: self.patience,
            is_unproven: &|_| false,
        }
    }

    /// Marks the types that must be closed, and returns those that are.
    fn mark_types(&self, report: &mut Report) -> BTreeSet<Closed> {
        let mut closed = BTreeSet::new();
        for own in &mut report.types {
            let (package, name) = (own.package.clone(), own.name.clone());
            let entry = Closed { package, name };
            own.was_closed = !self.is_updating && self.closed.contains(&entry);
            closed.extend(own.closed.then_some(entry));
        }
        closed
    }

    /// Adds to `report` the entries that the run should have had a pair for, and marks its types.
    /// Writes the baseline, if that is asked.
    pub fn finish(
        mut self,
        report: &mut Report,
        part: Option<Part>,
        console: Console,
    ) -> Result<(), Error> {
        let closed = self.mark_types(report);
        let Some(asked) = &report.selection else {
            return Ok(());
        };
        let is_unbuilt = |entry: &Entry| asked.unbuilt.contains(&entry.package);
        let is_in_run = |entry: &Entry| {
            selection::includes(asked, &entry.package, &entry.name)
                && part.is_none_or(|part| part.holds(&entry.package, &entry.name))
                && !(self.is_updating && is_unbuilt(entry))
        };
        self.orphans
            .extend(std::mem::take(&mut self.entries).into_values().flatten());
        let orphans = self.orphans.iter().filter(|entry| is_in_run(entry));
        let mut vanished = Vec::from_iter(orphans.map(|entry| {
            let why = is_unbuilt(entry).then(|| {
                format!(
                    "cargo does not build `{}` by default; pass `--workspace`, or `-p` for less",
                    entry.package
                )
            });
            Vanished {
                claim: claim(entry),
                baseline: self.judge(&entry.package, &entry.name).vanished(entry, why),
                unknown: Unknown::new(),
            }
        }));
        sort(&mut vanished);

        let path = self.path.display();
        let improved = self.improved + vanished.iter().filter(|it| it.baseline.passes).count();
        if self.is_updating && self.is_disturbed {
            console.warning(&format!(
                "{path} is left as it was, because a pair was broken off"
            ));
        } else if self.is_updating {
            let pairs = counted(self.fresh.len(), "pair");
            // A part of the pairs can show that a type is closed, but not that it is not.
            let stays = |it: &Closed| {
                report.partial().is_some()
                    || asked.excluded.contains(&it.package)
                    || asked.unbuilt.contains(&it.package)
            };
            let has_changed = baseline::update(&self.path, |baseline| {
                baseline.pairs.retain(|entry| !is_in_run(entry));
                baseline.pairs.extend(self.fresh);
                baseline.closed.retain(stays);
                baseline.closed.extend(closed);
            })?;
            let status = if has_changed { "Updated" } else { "Unchanged" };
            console.progress(status, format!("{path}, with {pairs} of this run"));
        } else if improved > 0 || !closed.is_subset(&self.closed) {
            let pairs = match improved {
                0 => counted(closed.difference(&self.closed).count(), "closed type"),
                _ => counted(improved, "pair"),
            };
            console.progress(
                "Baseline",
                format!("{path} can be tightened for {pairs}: run with `--update-baseline`"),
            );
        }
        report.vanished = vanished;
        Ok(())
    }
}

/// Into the order that does not depend on how the run was split.
pub fn sort(vanished: &mut [Vanished]) {
    vanished.sort_by_cached_key(|it| (function(&it.claim), it.claim.reference.to_string()));
}

fn claim(entry: &Entry) -> document::Claim {
    document::Claim {
        name: entry.name.clone(),
        package: Some(entry.package.clone()),
        location: None,
        reference: document::Reference {
            file: entry.reference.file.clone(),
            function: entry.reference.function.clone(),
            location: None,
            unknown: Unknown::new(),
        },
    }
}
