//! What a function's own code shows of the numbers by which it tells success from failure.

use std::collections::HashSet;

use keq_front_llvm::{Opcode, Value};
use keq_ir::{Side, Statuses, TypeKind};

/// Those of `side`, whose code is `function`.
pub(crate) fn of(side: &Side, function: Value<'_>) -> Statuses {
    let (mut statuses, ty) = (Statuses::default(), &side.call.ty);
    let signed = match ty.kind {
        TypeKind::Integer { signed } | TypeKind::Enum { signed, .. } => signed,
        _ => return statuses,
    };
    let number = |bits: u128| match signed {
        true => keq_ir::signed(bits & keq_ir::mask(ty.size as u32 * 8), ty.size as u32 * 8),
        false => bits.cast_signed(),
    };
    let instructions = Vec::from_iter(function.instructions());
    let is = |value: Value<'_>, opcode| value.opcode() == Some(opcode);
    let returns = instructions.iter().filter(|&&it| is(it, Opcode::Ret));
    // Each value that may be returned, with the instruction that takes it.
    let mut pending = Vec::from_iter(returns.filter_map(|&it| Some((*it.operands().first()?, it))));
    let (mut seen, mut constants) = (HashSet::new(), Vec::new());
    while let Some((value, user)) = pending.pop() {
        if let Some(bits) = value.as_integer() {
            constants.push((user, number(bits)));
            continue;
        }
        let operands = value.operands();
        match value.opcode() {
            _ if !seen.insert(value) => {}
            Some(Opcode::Load) if is(operands[0], Opcode::Alloca) => {
                let stores = operands[0].users().filter(|&it| is(it, Opcode::Store));
                pending.extend(stores.map(|store| (store.operands()[0], store)));
            }
            Some(Opcode::Phi) => pending.extend(operands.into_iter().map(|it| (it, value))),
            Some(Opcode::Select) => pending.extend(operands[1..].iter().map(|&it| (it, value))),
            _ => statuses.computes = true,
        }
    }
    let writes = |&it: &Value<'_>| is(it, Opcode::Store) && !is(it.operands()[1], Opcode::Alloca);
    let later = instructions
        .iter()
        .rposition(writes)
        .map(|at| &instructions[at..]);
    statuses.after_writing = (later.into_iter().flatten())
        .find_map(|own| Some(constants.iter().find(|it| it.0 == *own)?.1));
    statuses.constants = constants.into_iter().map(|it| it.1).collect();
    statuses
}
