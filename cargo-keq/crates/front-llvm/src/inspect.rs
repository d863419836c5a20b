//! What a module says of its globals and its accesses, for inferring a function's inputs.

use std::sync::Arc;

use keq_ir::Type;

use crate::program::demangle;
use crate::prototype::describe;
use crate::{Opcode, Value};

/// One step of pointer arithmetic.
pub struct Stride {
    /// The size of what it counts, in bytes.
    pub bytes: u64,
    /// How many of those it moves, if that is a constant.
    pub count: Option<i64>,
    /// Whether it goes on into the element that it arrives at.
    pub enters: bool,
}

impl Value<'_> {
    /// A global's name as its language writes it, if its symbol is one of Rust's; else its symbol.
    pub fn path(self) -> String {
        demangle(&self.name())
    }

    /// Of a function: the source variables that its debug records name, in order.
    pub fn declared_names(self) -> impl Iterator<Item = String> {
        let records = self.instructions().filter_map(Value::described_variables);
        records.flatten().map(|(_, name)| name)
    }

    /// What a variable holds, going by its LLVM type.
    pub fn described_contents(self) -> Arc<Type> {
        describe(self.module().layout(), self.content_type(), None)
    }

    /// Of a load or a store: how many bytes it touches, and how many each of its lanes does.
    pub fn accessed_bytes(self) -> Option<(u64, u64)> {
        let layout = self.function()?.module().layout();
        let ty = match self.opcode()? {
            Opcode::Load => self.ty(),
            Opcode::Store => self.operands()[0].ty(),
            _ => return None,
        };
        Some((layout.size(ty), layout.size(ty.lane())))
    }

    /// Of a `getelementptr` instruction: what its first index does.
    pub fn stride(self) -> Option<Stride> {
        let layout = self.function()?.module().layout();
        let operands = (self.opcode()? == Opcode::GetElementPtr).then(|| self.operands())?;
        let index = operands.get(1)?;
        let count = index.as_integer().zip(index.ty().width());
        Some(Stride {
            bytes: layout.size(self.indexed_type()),
            count: count.and_then(|(bits, width)| keq_ir::signed(bits, width).try_into().ok()),
            enters: operands.len() > 2,
        })
    }
}
