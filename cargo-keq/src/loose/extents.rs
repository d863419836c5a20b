//! What a comparison says of the pointers whose reach the user did not state.

use keq_explain::{Finding, Verdict};
use keq_ir::{Clauses, Extent, Fault, Parameter, Reach, Spelling, TypeKind};

use super::problem;
use crate::source::Source;

/// The names of those parameters of C or LLVM IR that pass the test.
fn parameters_where(source: &Source, test: impl Fn(&Parameter) -> bool) -> Vec<String> {
    let all = (source.compiled().into_iter()).flat_map(|c| &c.side.parameters);
    all.filter(|one| test(one))
        .map(|one| one.name.clone())
        .collect()
}

/// The parameters that may point to any amount of memory.
pub fn open_pointers(source: &Source) -> Vec<String> {
    parameters_where(
        source,
        |one| matches!(&one.ty.kind, TypeKind::Pointer(it) if it.extent == Extent::Arbitrary),
    )
}

/// The parameters whose reach was inferred from the code.
pub fn guessed_pointers(source: &Source, stated: &Clauses) -> Vec<String> {
    parameters_where(source, |one| {
        one.reach.is_some() && !stated.pointers().any(|name| name == one.name)
    })
}

/// How C writes each length that the checker calls `p.len()`.
pub fn written_lengths(source: &Source) -> Vec<(String, String)> {
    let written = |Parameter { name, reach, .. }: &Parameter| {
        let text = match reach.as_ref()? {
            Reach::Elements(count) => count.text.clone(),
            Reach::NulTerminated => format!("__builtin_strlen({name})"),
            Reach::Fixed(_) => return None,
        };
        Some((format!("{name}.len()"), text))
    };
    let all = (source.compiled().into_iter()).flat_map(|c| &c.side.parameters);
    all.filter_map(written).collect()
}

fn how_to_state(name: &str) -> String {
    format!("say so with {}", Spelling::Flags.reach(name))
}

/// Names the flag that replaces each guess, since any may be what stopped the proof.
pub fn doubt_guesses(finding: &mut Finding, guessed: &[String]) {
    let Verdict::Inconclusive(obstacle) = &mut finding.verdict else {
        return;
    };
    for name in guessed {
        let help = how_to_state(name);
        (obstacle.help).push(format!("how far `{name}` reaches is a guess; {help}"));
    }
}

/// A proof for every amount of memory is a proof. But that one side runs off its end sooner than
/// the other may only mean that no caller passes so little.
pub fn ask_for_lengths(finding: &mut Finding, open: &[String]) {
    let Some(first) = open.first() else {
        return;
    };
    let names = format!("`{}`", open.join("`, `"));
    let help = how_to_state(first);
    let unsaid = format!("nothing says how much memory {names} points to");
    match &mut finding.verdict {
        Verdict::NotEquivalent(found)
            if [&found.reference, &found.candidate]
                .iter()
                .any(|side| side.fault == Some(Fault::OutOfBounds)) =>
        {
            let headline = format!("{unsaid}, and with too little only one side runs off its end");
            finding.verdict = Verdict::Error(problem(headline, Some(help)).error);
        }
        Verdict::Inconclusive(obstacle) => obstacle.help.push(format!("{unsaid}; {help}")),
        _ => (finding.assumptions).push(format!(
            "{unsaid}, so every amount from there on is covered"
        )),
    }
}
