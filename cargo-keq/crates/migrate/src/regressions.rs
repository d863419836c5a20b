//! `--emit-tests`: which counterexamples can be tests, and what became of each.

use keq_claim::Reason;
use keq_explain::{Counterexample, Verdict};
use keq_front_rust::{Collection, Emitted, Pair, Regression, Workspace};
use keq_ir::example::Example;
use keq_report::text::printable;

use crate::{Decided, Error, Host, shown};

/// Writes a test for each of the collection's pairs that is refuted.
pub fn emit(host: &dyn Host, collection: &Collection, outcomes: &[Decided]) -> Result<(), Error> {
    let refuse = |name: &str, why: &str| host.warning(&format!("no test for `{name}`: {why}"));
    let mut regressions = Vec::new();
    for (pair, outcome) in collection.pairs.iter().zip(outcomes) {
        let (Verdict::NotEquivalent(found), Some(route)) =
            (&outcome.finding.verdict, outcome.route)
        else {
            continue;
        };
        let is_refuted = |it: &&Pair| outcome.profiles.contains(&it.profile);
        let pair = pair.builds().find(is_refuted).unwrap_or(pair);
        match example(found, pair) {
            Ok(example) => regressions.push(Regression {
                pair,
                route,
                example,
            }),
            Err(why) => refuse(&pair.name, &why),
        }
    }
    let workspace = Workspace::load(&host.request())?;
    for (regression, emitted) in regressions.iter().zip(workspace.emit_tests(&regressions)?) {
        match emitted {
            Emitted::Test { name, file, is_old } => {
                let text = format!("test `{name}` in {}", shown(file, workspace.root()));
                host.progress(if is_old { "Kept" } else { "Added" }, &printable(&text));
            }
            Emitted::Refused(why) => refuse(&regression.pair.name, &why),
        }
    }
    Ok(())
}

/// The error says why no test can show it.
fn example<'f>(found: &'f Counterexample, pair: &Pair) -> Result<&'f Example, String> {
    let why = match (found.reason, &found.example) {
        (Reason::Domain, _) => "a `domain` fault is an input that one of the sides cannot be given",
        (Reason::Abi, _) => "an `abi` fault shows only to a caller in C",
        (Reason::ReferenceUndefined, _) => "the reference is undefined, so no outcome is right",
        (Reason::Termination, _) => "a test cannot tell whether a call ends",
        (Reason::Invariant, _) => "both sides do the same, and break the invariant",
        _ if !pair.is_own => "its function is in a dependency",
        _ if pair.options.is_destructor => "a test cannot tell what a destructor frees",
        (_, None) => "the input is too large to write down",
        (_, Some(example)) => match &example.outside {
            Some(outside) => return Err(format!("the outcome depends on {outside}")),
            None => return Ok(example),
        },
    };
    Err(why.to_owned())
}
