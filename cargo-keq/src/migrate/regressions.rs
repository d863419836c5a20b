//! `--emit-tests`: which counterexamples can be tests, and what became of each.

use keq_claim::Reason;
use keq_explain::{Counterexample, Verdict};
use keq_front_rust::{Collection, Emitted, Pair, Regression, Workspace};
use keq_ir::example::Example;

use super::shown;
use crate::cli::Keq;
use crate::console::{Console, printable};
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::status::Status;

/// Does nothing unless it is asked for. `outcomes` are those of the collection's pairs, and their
/// report is out by now, so a failure is only shown.
pub fn emit(
    keq: &Keq,
    collection: &Collection,
    outcomes: &[(Claim, Outcome)],
    console: Console,
) -> Status {
    let written = (keq.failures.emit_tests).then(|| write(keq, collection, outcomes, console));
    if let Some(Err(error)) = written {
        console.error(&error);
        return Status::Error;
    }
    Status::Success
}

fn write(
    keq: &Keq,
    collection: &Collection,
    outcomes: &[(Claim, Outcome)],
    console: Console,
) -> Result<(), Error> {
    let refuse = |name: &str, why: &str| console.warning(&format!("no test for `{name}`: {why}"));
    let mut regressions = Vec::new();
    for (pair, (_, outcome)) in collection.pairs.iter().zip(outcomes) {
        let (Verdict::NotEquivalent(found), Some(route)) =
            (&outcome.finding.verdict, outcome.route)
        else {
            continue;
        };
        let is_refuted = |it: &&Pair| outcome.profiles.contains(&it.profile);
        let pair = pair.builds().find(is_refuted).unwrap_or(pair);
        match example(found) {
            Ok(example) => regressions.push(Regression {
                pair,
                route,
                example,
            }),
            Err(why) => refuse(&pair.name, &why),
        }
    }
    let workspace = Workspace::load(&keq.request())?;
    for (regression, emitted) in regressions.iter().zip(workspace.emit_tests(&regressions)?) {
        match emitted {
            Emitted::Test { name, file, is_old } => {
                let text = format!("test `{name}` in {}", shown(file, workspace.root()));
                console.progress(if is_old { "Kept" } else { "Added" }, printable(&text));
            }
            Emitted::Refused(why) => refuse(&regression.pair.name, &why),
        }
    }
    Ok(())
}

/// The error says why no test can show it.
fn example(found: &Counterexample) -> Result<&Example, String> {
    let why = match (found.reason, &found.example) {
        (Reason::Domain, _) => "a `domain` fault is an input that one of the sides cannot be given",
        (Reason::Abi, _) => "an `abi` fault shows only to a caller in C",
        (Reason::ReferenceUndefined, _) => "the reference is undefined, so no outcome is right",
        (Reason::Termination, _) => "a test cannot tell whether a call ends",
        (_, None) => "the input is too large to write down",
        (_, Some(example)) => match &example.outside {
            Some(outside) => return Err(format!("the outcome depends on {outside}")),
            None => return Ok(example),
        },
    };
    Err(why.to_owned())
}
