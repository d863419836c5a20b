//! `cargo keq coverage`: how much of the C is proven, and what to port next.

mod document;
mod order;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use keq_explain::{Finding, Verdict};
use keq_front_rust::{Collection, Pair, Replaced, Workspace};
use petgraph::visit::IntoNeighbors;

pub use self::document::Coverage;
use self::document::{Function, Pairing, Place, State, Unreadable};
use super::inventory::{Inventory, Search, c_reference};
use crate::{Decided, Error, Host, real, shown};

/// The command's own flags.
#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// C files, or folders of them [default: those of the package]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Fail if less than this share of the functions is proven
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under: Option<f64>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    (number.filter(|it| (0.0..=100.0).contains(it))).ok_or("it must be a number from 0 to 100")
}

impl Flags {
    /// What to say, if too little is proven.
    pub fn shortfall(&self, coverage: &Coverage) -> Option<String> {
        let (tally, least) = (coverage.tally, self.fail_under?);
        let is_short = (tally.proven as f64) * 100.0 < least * tally.total as f64;
        is_short.then(|| format!("{}% is proven, which is under {least}%", tally.percent))
    }
}

/// The C functions, and the pairs that name them.
pub struct Survey {
    /// The pairs to decide.
    pub collection: Collection,
    inventory: Inventory,
    root: PathBuf,
}

impl Survey {
    /// Reads the C.
    pub fn new(host: &dyn Host, flags: &Flags) -> Result<Self, Error> {
        let workspace = Workspace::load(&host.request())?;
        let mut collection = host.collect()?;
        let members = workspace.members()?;
        let search = Search::with_pairs(&workspace, &members, &collection, &flags.paths);
        let inventory = search.run(host)?;
        (inventory.unreadable.values()).for_each(|error| host.error(error));
        if inventory.items.is_empty() && inventory.unreadable.is_empty() {
            return Err(Error::NoFunctions);
        }
        let is_wanted = |c: &_| flags.paths.is_empty() || inventory.has_read(c);
        (collection.pairs).retain(|pair| c_reference(pair).is_some_and(is_wanted));
        (collection.types).retain(|it| is_wanted(&it.file));
        Ok(Self {
            collection,
            inventory,
            root: workspace.root().to_owned(),
        })
    }

    /// How each function stands, given what became of the pairs.
    pub fn coverage(&self, host: &dyn Host, outcomes: &[Decided]) -> Coverage {
        let inventory = &self.inventory;
        let mut pairings = Vec::from_iter(inventory.items.iter().map(|_| Vec::new()));
        let mut through = Vec::from_iter(inventory.items.iter().map(|_| Vec::new()));
        for (pair, outcome) in self.collection.pairs.iter().zip(outcomes) {
            let c = c_reference(pair).expect("only such pairs are kept");
            let own = inventory.find(c, outcome.reference);
            for index in run_through(inventory, own, outcome.finding) {
                through[index].extend((Some(index) != own).then(|| pairing(pair, outcome)));
            }
            match own {
                Some(index) => pairings[index].push(pairing(pair, outcome)),
                None => host.warning(&format!(
                    "`{}` counts for nothing, because `{}` was not found",
                    pair.name, c.function
                )),
            }
        }
        let ports = self.collection.ports.iter();
        let replaced = Vec::from_iter(ports.flat_map(|it| &it.replaced));
        coverage(inventory, pairings, through, &replaced, &self.root)
    }
}

/// The items that the finding has run through, if it is a proof of the item `own`.
fn run_through(inventory: &Inventory, own: Option<usize>, finding: &Finding) -> BTreeSet<usize> {
    let items = &inventory.items;
    let Verdict::Equivalent(proof) = &finding.verdict else {
        return BTreeSet::new();
    };
    let places = Vec::from_iter(proof.entered.iter().map(|it| (real(&*it.file), it.line)));
    let mut found = BTreeSet::from_iter((0..items.len()).filter(|&index| {
        let item = &items[index];
        (places.iter())
            .any(|(file, line)| *line == item.function.span.line && *file == real(item.file()))
    }));
    // A lemma stands in for its function, and one without a condition for all that that calls.
    let mut pending = Vec::from_iter(found.iter().copied().chain(own).map(|it| (it, false)));
    let mut seen = BTreeSet::new();
    while let Some((index, is_whole)) = pending.pop() {
        for callee in inventory.uses.neighbors(index) {
            let name = &items[callee].function.name;
            let lemma = finding.lemmas.iter().find(|it| it.reference == *name);
            let next = (
                callee,
                is_whole || lemma.is_some_and(|it| it.condition.is_none()),
            );
            if (is_whole || lemma.is_some()) && seen.insert(next) {
                found.insert(callee);
                pending.push(next);
            }
        }
    }
    found
}

fn pairing(pair: &Pair, outcome: &Decided) -> Pairing {
    Pairing {
        state: match &outcome.finding.verdict {
            Verdict::Equivalent(proof) if proof.bounds.is_empty() => State::Proven,
            Verdict::Equivalent(_) => State::Bounded,
            Verdict::Inconclusive(_) => State::Undecided,
            Verdict::NotEquivalent(_) | Verdict::Error(_) => State::Failing,
        },
        name: pair.name.clone(),
        package: pair.package.clone(),
        verdict: outcome.verdict.name(),
        reason: outcome.reason.clone(),
        assumptions: outcome.finding.assumptions.clone(),
    }
}

fn coverage(
    inventory: &Inventory,
    mut pairings: Vec<Vec<Pairing>>,
    mut through: Vec<Vec<Pairing>>,
    replaced: &[&Replaced],
    root: &Path,
) -> Coverage {
    let items = &inventory.items;
    let (mut names, mut files) = (Vec::new(), Vec::new());
    for chunk in items.chunk_by(|a, b| a.file() == b.file()) {
        files.extend(chunk.iter().map(|_| names.len()));
        names.push(shown(chunk[0].file(), root));
    }
    let replacement = |index: usize| {
        let item = &items[index];
        let mut all = replaced.iter();
        let own = all.find(|it| it.function == item.function.name && it.file == item.file());
        own.map(|it| it.by.clone())
    };
    let states = pairings.iter().zip(&through).enumerate();
    let states = Vec::from_iter(states.map(|(index, (own, through))| {
        if own.is_empty() && replacement(index).is_some() {
            return State::Replaced;
        }
        let deciding = if own.is_empty() { through } else { own };
        let worst = deciding.iter().map(|it| it.state).max();
        worst.unwrap_or(State::Unpaired)
    }));
    let place = |index: usize| Place {
        name: items[index].function.name.clone(),
        file: names[files[index]].clone(),
        line: items[index].function.span.line,
        status: states[index],
    };
    let functions = order::leaves_first(&inventory.uses, &files).into_iter();
    let functions = functions.map(|index| Function {
        place: place(index),
        signature: items[index].function.signature.clone(),
        replaced_by: replacement(index),
        pairs: std::mem::take(&mut pairings[index]),
        through: std::mem::take(&mut through[index]),
        uses: inventory.uses.neighbors(index).map(place).collect(),
    });
    let unreadable = inventory.unreadable.iter().map(|(file, error)| Unreadable {
        file: shown(file, root),
        message: error.to_string(),
    });
    Coverage::new(root, functions.collect(), unreadable.collect())
}
