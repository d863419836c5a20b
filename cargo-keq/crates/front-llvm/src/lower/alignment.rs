//! The alignment that a variable's source asks for. Compilers give arrays more, unasked.

use keq_ir::USUAL_ALIGNMENT;

use super::Lowerer;
use crate::api::{Node, Shape, Type};
use crate::{Dialect, Opcode, Value};

impl<'p> Lowerer<'p> {
    /// Of a global or an `alloca` of type `ty`, unless it is evidently the alignment that it has.
    pub(super) fn asked_alignment(&self, variable: Value<'p>, ty: Type<'p>) -> Option<u64> {
        let has = variable.alignment();
        let may_be_raised = match self.dialect {
            Dialect::Strict => false,
            Dialect::Instrumented => has == USUAL_ALIGNMENT,
            Dialect::Optimised | Dialect::Foreign => (2..=USUAL_ALIGNMENT).contains(&has),
        };
        if !may_be_raised || !ty.is_sized() {
            return None;
        }
        let description = match variable.opcode() {
            Some(Opcode::Alloca) => variable.local_variable(),
            _ => variable.debug_info(),
        };
        let stated = match description {
            Some(description) => stated(description),
            None if self.dialect == Dialect::Instrumented => return None,
            None => 1,
        };
        // The type of an array that is initialised in part is a packed struct of the parts.
        let first = match ty.shape() {
            Shape::Struct(parts) => parts.first().map_or(1, |&it| self.layout.align(it)),
            _ => 1,
        };
        Some(stated.max(first).max(self.layout.align(ty)).min(has))
    }
}

/// The most that an attribute asks of a variable, or of anything that lies within it.
fn stated(description: Node<'_>) -> u64 {
    let fields = description.fields();
    let own = fields.number::<u64>("align").map_or(1, |bits| bits / 8);
    if fields.get("tag") == Some("DW_TAG_pointer_type") {
        return own;
    }
    let members = fields.node("elements").into_iter().flat_map(Node::items);
    let types = ["type", "baseType"].map(|name| fields.node(name));
    members
        .chain(types)
        .flatten()
        .map(stated)
        .fold(own, u64::max)
}
