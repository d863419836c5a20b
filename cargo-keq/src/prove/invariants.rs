//! Inferring the invariant that a type lacks. No verdict changes by it.
//!
//! All guesses are assumed at once, and those that some function breaks are dropped until none is.
//! So what is left holds of every value that the constructors and the other functions can make.

use std::collections::{BTreeSet, HashMap};

use keq_claim::{Cause, Reason};
use keq_explain::Verdict;
use keq_front_rust::{Collection, Invariants, Pair, Reference};
use keq_ir::Conjecture;
use keq_report::document::{self, Remedy, Unknown};

use crate::cli::Keq;
use crate::outcome::Outcome;
use crate::prove::{self, Entry, plan, remedies, types};

/// How often a type's pairs are proven again, at most.
const MOST_ROUNDS: usize = 40;

/// What has been inferred so far, by the crate's id and the type's.
pub struct Inference<'a> {
    keq: &'a Keq,
    collection: &'a Collection,
    found: HashMap<(String, usize), Option<Inferred>>,
}

struct Inferred {
    remedy: Remedy,
    /// The names of the pairs that are proven with it.
    proven: BTreeSet<String>,
}

/// The pairs of one type.
struct Trial<'a> {
    keq: &'a Keq,
    collection: &'a Collection,
    entries: Vec<Entry>,
    /// The names of the pairs, in the same order.
    names: Vec<String>,
    /// The C functions that take or return it.
    functions: BTreeSet<String>,
    rounds: usize,
}

/// What came of assuming some conjectures.
enum Round {
    /// Each function has a proven pair. These are they.
    Closed(BTreeSet<String>),
    /// The texts of those that some function breaks.
    Broken(BTreeSet<String>),
    /// Nothing weaker would do.
    Failed,
}

impl<'a> Inference<'a> {
    pub fn new(keq: &'a Keq, collection: &'a Collection) -> Self {
        let found = HashMap::new();
        Self {
            keq,
            collection,
            found,
        }
    }

    /// The invariant with which the pair is proven, and so is each function of a type that it takes.
    pub fn remedy(&mut self, pair: &Pair, outcome: &Outcome) -> Option<Remedy> {
        let may_help = match &outcome.finding.verdict {
            Verdict::NotEquivalent(found) => !matches!(found.reason, Reason::Abi | Reason::Domain),
            Verdict::Inconclusive(found) => found.cause == Cause::Extent,
            Verdict::Equivalent(_) | Verdict::Error(_) => false,
        };
        let route = outcome
            .route
            .filter(|_| may_help && outcome.shared.is_some())?;
        let (keq, collection) = (self.keq, self.collection);
        Invariants::of(pair, route).ok()?.iter().find_map(|own| {
            let known = self.found.entry((pair.krate.id().to_owned(), own.id));
            let inferred = known
                .or_insert_with(|| infer(keq, collection, pair, own))
                .as_ref()?;
            (inferred.proven.contains(&pair.name)).then(|| inferred.remedy.clone())
        })
    }
}

fn infer(keq: &Keq, collection: &Collection, pair: &Pair, own: &Invariants) -> Option<Inferred> {
    let (name, mut trial) = Trial::new(keq, collection, pair, own.id)?;
    let mut kept = own.conjectures.clone();
    let mut proven = loop {
        match trial.round(&kept) {
            Round::Closed(proven) => break proven,
            Round::Broken(texts) => kept.retain(|it| !texts.contains(&it.text)),
            Round::Failed => return None,
        }
    };
    let all = kept.clone();
    kept.retain(|it| !all.iter().any(|other| other.subsumes(it)));
    for index in (0..kept.len()).rev() {
        let fewer = [&kept[..index], &kept[index + 1..]].concat();
        if let Round::Closed(still) = trial.round(&fewer) {
            (kept, proven) = (fewer, still);
        }
    }
    let remedy = Remedy {
        option: own.option(&kept),
        on: Some(name),
        proves: true,
        verdict: document::Verdict::Equivalent,
        reason: None,
        unknown: Unknown::new(),
    };
    (!kept.is_empty()).then_some(Inferred { remedy, proven })
}

impl<'a> Trial<'a> {
    /// With the type's name. `None` unless the run has a pair for each of its functions: any other
    /// might lead to further values.
    fn new(
        keq: &'a Keq,
        collection: &'a Collection,
        pair: &Pair,
        id: usize,
    ) -> Option<(String, Self)> {
        let is_near = |krate: &keq_front_rust::Crate| krate.id() == pair.krate.id();
        let at = (collection.types.iter()).position(|it| it.id == id && is_near(&it.krate))?;
        let compiler = plan::c_compiler(&collection.directory, pair.krate.sysroot()).ok()?;
        let handlers =
            types::survey(compiler, &collection.types, keq.proving.jobs()).swap_remove(at);
        let handlers = handlers.ok()?.into_iter().filter(|it| !it.is_static);
        let functions = BTreeSet::from_iter(handlers.map(|it| it.name));
        let function = |pair: &Pair| match &pair.reference {
            Reference::C(c) if is_near(&pair.krate) => functions.get(&c.function),
            _ => None,
        };
        let mut own = collection.clone();
        own.pairs.retain(|it| function(it).is_some());
        let paired = BTreeSet::from_iter(own.pairs.iter().filter_map(function));
        (paired.len() == functions.len()).then_some(())?;
        let trial = Self {
            keq,
            collection,
            entries: remedies::prepare(keq, &own).ok()?,
            names: own.pairs.iter().map(|it| it.name.clone()).collect(),
            functions,
            rounds: 0,
        };
        Some((collection.types[at].name.clone(), trial))
    }

    fn round(&mut self, conjectures: &[Conjecture]) -> Round {
        self.rounds += 1;
        if self.rounds > MOST_ROUNDS {
            return Round::Failed;
        }
        for task in self.entries.iter_mut().flat_map(Entry::tasks) {
            task.options.conjectures = conjectures.to_vec();
        }
        let directory = &self.collection.directory;
        let decided =
            prove::decide_entries(self.keq, &self.entries, directory, None, |_, _| Ok(()));
        let [mut proven, mut broken, mut closed, mut pending] = [const { BTreeSet::new() }; 4];
        for (name, (_, outcome)) in self.names.iter().zip(decided.unwrap_or_default()) {
            let function = outcome.shared.map(|it| it.function);
            let texts = broken_by(&outcome.finding.verdict, conjectures);
            match outcome.finding.verdict {
                Verdict::Equivalent(proof) if proof.bounds.is_empty() => {
                    proven.insert(name.clone());
                    closed.extend(function);
                }
                // The conjectures may contradict each other, or its `requires`.
                Verdict::Inconclusive(found) if found.cause == Cause::Vacuous => {
                    pending.extend(function)
                }
                _ => pending.extend(function.filter(|_| !texts.is_empty())),
            }
            broken.extend(texts);
        }
        let has_hope = |it| closed.contains(it) || pending.contains(it);
        if self.functions.is_subset(&closed) {
            Round::Closed(proven)
        } else if !broken.is_empty() && self.functions.iter().all(has_hope) {
            Round::Broken(broken)
        } else {
            Round::Failed
        }
    }
}

/// The texts of the conjectures that a counterexample's run breaks.
fn broken_by(verdict: &Verdict, conjectures: &[Conjecture]) -> Vec<String> {
    let place = match verdict {
        Verdict::NotEquivalent(found) if found.reason == Reason::Invariant => {
            found.difference.as_ref()
        }
        _ => None,
    };
    let texts = place
        .iter()
        .flat_map(|it| it.place.split(Conjecture::SEPARATOR));
    let own = texts.filter(|&text| conjectures.iter().any(|it| it.text == text));
    own.map(str::to_owned).collect()
}
