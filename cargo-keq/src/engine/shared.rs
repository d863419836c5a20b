//! The types with `represents` that both sides of a pair have.

use keq_claim::Pair;
use serde::{Deserialize, Serialize};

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
