//! `cargo keq coverage`: how much of the C is proven, and what to port next.

mod document;
mod order;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use keq_explain::Verdict;
use keq_front_rust::Workspace;

use self::document::{Coverage, Function, Pairing, Place, State, Unreadable};
use super::inventory::{Inventory, Search, c_reference};
use super::{Problem, real, shown};
use crate::cli::{Format, Keq};
use crate::console::Console;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::prove;
use crate::status::Status;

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

pub fn run(keq: &Keq, flags: &Flags, console: Console) -> Result<Status, Error> {
    let workspace = Workspace::load(&keq.request())?;
    let mut collection = keq_front_rust::collect(&keq.request())?;
    let members = workspace.members()?;
    let inventory = Search::with_pairs(&workspace, &members, &collection, &flags.paths).run(keq)?;
    for error in inventory.unreadable.values() {
        console.error(&error.clone().into());
    }
    if inventory.items.is_empty() && inventory.unreadable.is_empty() {
        return Err(Problem::NoFunctions.into());
    }

    let is_wanted = |c| flags.paths.is_empty() || inventory.has_read(c);
    let pairs = collection.pairs.iter();
    let pairs = pairs.filter(|pair| c_reference(pair).is_some_and(is_wanted));
    collection.pairs = pairs.cloned().collect();
    let outcomes = prove::decide_all(keq, &collection, Some(console), |_, _| Ok(()))?;
    let mut pairings = Vec::from_iter(inventory.items.iter().map(|_| Vec::new()));
    let mut through = Vec::from_iter(inventory.items.iter().map(|_| Vec::new()));
    for (pair, (claim, outcome)) in collection.pairs.iter().zip(&outcomes) {
        let own = c_reference(pair).and_then(|c| inventory.find(c, Some(outcome)));
        for index in run_through(&inventory, own, outcome)
            .into_iter()
            .filter(|&index| Some(index) != own)
        {
            through[index].push(pairing(claim, outcome));
        }
        match own {
            Some(index) => pairings[index].push(pairing(claim, outcome)),
            None => console.warning(&format!(
                "`{}` counts for nothing, because `{}` was not found",
                claim.name, claim.function
            )),
        }
    }

    let coverage = coverage(&inventory, pairings, through, workspace.root());
    match keq.output.format {
        Format::Json => console.json(&coverage)?,
        _ => console.result(coverage.human(keq.output.quiet))?,
    }
    let tally = coverage.tally;
    Ok(match flags.fail_under {
        _ if !inventory.unreadable.is_empty() => Status::Error,
        Some(least) if (tally.proven as f64) * 100.0 < least * tally.total as f64 => {
            let text = format!("{}% is proven, which is under {least}%", tally.percent);
            console.warning(&text);
            Status::NotEquivalent
        }
        _ => Status::Success,
    })
}

/// The items that the outcome has run through, if it is a proof of the item `own`.
fn run_through(inventory: &Inventory, own: Option<usize>, outcome: &Outcome) -> BTreeSet<usize> {
    let (items, finding) = (&inventory.items, &outcome.finding);
    let Some(proof) = outcome.proof() else {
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
        for &callee in &items[index].uses {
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

fn pairing(claim: &Claim, outcome: &Outcome) -> Pairing {
    Pairing {
        state: match &outcome.finding.verdict {
            Verdict::Equivalent(proof) if proof.bounds.is_empty() => State::Proven,
            Verdict::Equivalent(_) => State::Bounded,
            Verdict::Inconclusive(_) => State::Undecided,
            Verdict::NotEquivalent(_) | Verdict::Error(_) => State::Failing,
        },
        name: claim.name.clone(),
        package: claim.package.clone(),
        verdict: outcome.verdict().name(),
        reason: outcome.reason_name(),
        assumptions: outcome.finding.assumptions.clone(),
    }
}

fn coverage(
    inventory: &Inventory,
    mut pairings: Vec<Vec<Pairing>>,
    mut through: Vec<Vec<Pairing>>,
    root: &Path,
) -> Coverage {
    let items = &inventory.items;
    let (mut names, mut files) = (Vec::new(), Vec::new());
    for chunk in items.chunk_by(|a, b| a.file() == b.file()) {
        files.extend(chunk.iter().map(|_| names.len()));
        names.push(shown(chunk[0].file(), root));
    }
    let states = pairings.iter().zip(&through);
    let states = Vec::from_iter(states.map(|(own, through)| {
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
    let uses = Vec::from_iter(items.iter().map(|item| item.uses.clone()));
    let functions = order::leaves_first(&uses, &files).into_iter();
    let functions = functions.map(|index| Function {
        place: place(index),
        signature: items[index].function.signature.clone(),
        pairs: std::mem::take(&mut pairings[index]),
        through: std::mem::take(&mut through[index]),
        uses: uses[index].iter().copied().map(place).collect(),
    });
    let unreadable = inventory.unreadable.iter().map(|(file, error)| Unreadable {
        file: shown(file, root),
        message: error.to_string(),
    });
    Coverage::new(root, functions.collect(), unreadable.collect())
}
