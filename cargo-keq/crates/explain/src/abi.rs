//! The counterexample that signatures alone give.

use keq_claim::{Both, Options, Reason, Role};
use keq_ir::Side;

use crate::{Counterexample, SideOutcome};

/// Why the reference's callers cannot call an exported candidate, if they cannot.
pub fn abi_fault(sides: Both<&Side>, options: &Options) -> Option<Counterexample> {
    let found = keq_claim::abi::disparity(sides, options)?;
    let outcome = |role: Role| {
        let phrase = format!("has {}", found[role]);
        SideOutcome {
            value: phrase.clone(),
            phrase,
            span: sides[role].span.clone(),
            fault: None,
            lines: Vec::new(),
        }
    };
    Some(Counterexample {
        reason: Reason::Abi,
        headline: format!(
            "it is exported, but the callers of the {} function cannot call it as they did",
            sides.reference.language
        ),
        inputs: Vec::new(),
        reference: outcome(Role::Reference),
        candidate: outcome(Role::Candidate),
        difference: None,
        replayed: false,
        example: None,
        off_by_one: Vec::new(),
        help: vec!["give it `extern \"C\"`, the reference's types and `#[repr(C)]` structs, or export a wrapper that has them".into()],
    })
}
