//! Which side of a comparison each flag speaks of.
//!
//! One side's types give the inputs, as Rust's do in a package. It *leads*: it is the checker's
//! candidate, and has `--requires` and the flags about pointers and results. The other is given
//! those inputs, and has the flags that begin with `--c-`.

use keq_claim::{Reason, Role};
use keq_explain::{Finding, Verdict};
use keq_front_c::Purpose;
use keq_ir::Clauses;

use super::compile::Wanted;
use super::flags::{Comparison, conjunction};
use crate::outcome::Outcome;
use crate::source::Language;

/// The value of `--returns` that compares no result.
pub const IGNORE: &str = "ignore";

impl Comparison {
    /// Whether A leads, and not B.
    pub fn is_turned(&self) -> bool {
        match (self.reference.language, self.candidate.language) {
            (_, Language::Rust) => false,
            (Language::Rust, _) | (Language::Frml, Language::C) => true,
            _ => false,
        }
    }

    /// What to compile: the checker's reference, and then the side that leads. `functions` are
    /// those of A and B.
    pub fn sides(&self, functions: [&str; 2]) -> [Wanted<'_>; 2] {
        let (shared, pairing) = (&self.shared, &self.pairing);
        let mut sides = [
            (&self.reference, functions[0]),
            (&self.candidate, functions[1]),
        ];
        if self.is_turned() {
            sides.reverse();
        }
        let (theirs, own) = pairing.globals.concat().into_iter().unzip();
        let given = Clauses {
            requires: conjunction(&shared.c_requires),
            globals: theirs,
            ..Clauses::default()
        };
        let leading = Clauses {
            requires: conjunction(&shared.requires),
            arguments: pairing.c_args.clone(),
            returns: pairing.returns.clone().filter(|map| map.trim() != IGNORE),
            globals: own,
            ..shared.extents()
        };
        let has_no_extents = matches!(sides[1].0.language, Language::C | Language::Llvm);
        let wanted = |index: usize, clauses, purpose| Wanted {
            file: &sides[index].0.file,
            language: sides[index].0.language,
            function: sides[index].1.to_owned(),
            clauses,
            purpose: has_no_extents.then_some(purpose),
        };
        [
            wanted(0, given, Purpose::Reference),
            wanted(1, leading, Purpose::Candidate),
        ]
    }
}

/// Tells what became of a turned pair in the user's terms. Sentences name the sides by their
/// languages, and need no change.
pub fn turn_back(outcome: &mut Outcome) {
    let Finding {
        verdict, lemmas, ..
    } = &mut outcome.finding;
    std::mem::swap(&mut outcome.reference, &mut outcome.candidate);
    for lemma in lemmas {
        std::mem::swap(&mut lemma.reference, &mut lemma.candidate);
    }
    match verdict {
        Verdict::NotEquivalent(found) => {
            std::mem::swap(&mut found.reference, &mut found.candidate);
            if let Some(difference) = &mut found.difference {
                std::mem::swap(&mut difference.reference, &mut difference.candidate);
            }
            found.reason = match found.reason {
                Reason::Panic => Reason::Abort,
                Reason::Abort => Reason::Panic,
                Reason::ReferenceUndefined => Reason::CandidateUndefined,
                Reason::CandidateUndefined => Reason::ReferenceUndefined,
                same => same,
            };
        }
        Verdict::Inconclusive(obstacle) => {
            obstacle.role = obstacle.role.map(|role| match role {
                Role::Reference => Role::Candidate,
                Role::Candidate => Role::Reference,
            });
        }
        Verdict::Equivalent(_) | Verdict::Error(_) => {}
    }
}
