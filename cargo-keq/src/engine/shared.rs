//! What a pair has to do with the types that have `represents`, or need it.

use keq_claim::{Both, Pair};
use keq_explain::{Finding, Verdict};
use keq_front_rust::Reference;
use keq_ir::{Side, Spelling};
use keq_migrate::Fault;
use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;
use crate::prove::types::BrokenType;
use crate::source::Source;

/// The error for a candidate that has one of these types.
pub fn broken(candidate: &Side, all: &[BrokenType]) -> Option<Outcome> {
    let types = candidate.declared_types();
    let mut used = types.iter().flat_map(|it| &it.declaration.representation);
    used.find_map(|own| {
        let BrokenType { problem, help, .. } = all.iter().find(|it| it.id == own.id)?.clone();
        Some(Outcome {
            faulty_type: Some(own.name.clone()),
            ..Outcome::error(problem, help)
        })
    })
}

/// The type that the finding's error is about. Its advice becomes the attribute that would mend that.
pub fn blame(finding: &mut Finding, pair: &Pair, candidate: &Source) -> Option<String> {
    let (Verdict::Error(error), Reference::C(c), Spelling::Attribute) = (
        &mut finding.verdict,
        &candidate.rust()?.reference,
        pair.options.spelling,
    ) else {
        return None;
    };
    let sides = Both::new(pair.reference.side, pair.candidate.side);
    let Fault { name, help } = Fault::find(sides, &error.headline, &c.file)?;
    // The last advice is the general one.
    if let Some((general, particular)) = error.help.last_mut().zip(help) {
        *general = particular;
    }
    Some(name)
}

/// The types with `represents` that both sides of a pair have.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SharedTypes {
    /// Their names.
    pub types: Vec<String>,
    /// The reference's own name, which a macro may hide from the attribute.
    pub function: String,
}

impl SharedTypes {
    /// `None` if there are none. A proof that takes the C type for another Rust type, or leaves it
    /// out, says nothing of this one.
    pub fn of(pair: &Pair) -> Option<Self> {
        let (mut reference, mut theirs) = (pair.reference.side.clone(), Vec::new());
        if pair.options.ignore_result {
            reference.call.ty = keq_ir::Type::new("", 0, 1, keq_ir::TypeKind::Void).into();
        }
        for ty in reference.declared_types() {
            theirs.extend(ty.declaration.counterparts.iter().map(|it| it.id));
        }
        let own = pair.candidate.side.declared_types();
        let own = own.iter().flat_map(|it| &it.declaration.representation);
        let mut types =
            Vec::from_iter((own.filter(|it| theirs.contains(&it.id))).map(|it| it.name.clone()));
        types.sort();
        types.dedup();
        (!types.is_empty()).then_some(Self {
            types,
            function: reference.name,
        })
    }
}
