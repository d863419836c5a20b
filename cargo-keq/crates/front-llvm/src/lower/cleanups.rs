//! Landing pads are never run, so we only note what they call.

use keq_ir::{Operand, POINTER_BITS};
use rustc_hash::FxHashSet;

use super::Lowerer;
use crate::{LlvmProgram, Opcode, Value};

/// What the function's landing pads, and the blocks after them, call.
pub(crate) fn cleanups(program: &LlvmProgram, function: Value<'_>) -> Vec<Operand> {
    let blocks = function.blocks();
    let invokes = blocks.filter(|block| block.terminator().opcode() == Some(Opcode::Invoke));
    let mut pending = Vec::from_iter(invokes.filter_map(|block| block.successors().pop()));
    let (mut met, mut callees) = (FxHashSet::default(), Vec::new());
    while let Some(block) = pending.pop() {
        if met.insert(block) {
            pending.extend(block.successors());
            callees.extend(block.instructions().filter_map(Value::callee));
        }
    }
    callees.retain(|callee| !callee.name().starts_with("llvm."));
    if callees.is_empty() {
        return Vec::new();
    }
    // A pointer that the function computes has no value here.
    let (mut lowerer, unknown) = (
        Lowerer::new(program, function),
        Operand::Uninitialised(POINTER_BITS),
    );
    let operands = callees
        .into_iter()
        .map(|it| lowerer.scalar(it).unwrap_or(unknown));
    operands.collect()
}
