//! Turns a function's calls to itself into a loop, where nothing but one associative operator is
//! left to do after them. Such a function can then be aligned with a loop on the other side.
//!
//! `f(x) = a ∘ f(y)` becomes `total = total ∘ a; x = y; again`, and each `return v` becomes
//! `return total ∘ v`. The operators are total, so only a use of uninitialised bits could tell the
//! two apart. The fault of an uninitialised `a` is put off until the return, where it was; of any
//! other there must provably be none. Stack depth is no behaviour.

mod initialised;
mod inline;

use rustc_hash::{FxHashMap, FxHashSet};

use self::initialised::{Initialised, is_strict};
pub use self::inline::inline_calls;
use crate::{
    Action, Block, BlockId, Function, FunctionId, Instruction, Op, Operand, Region, Register,
    RegisterInfo, Terminator, mask, promote_slots,
};

/// A call after which the function only returns its result, perhaps combined with other values.
struct TailCall {
    block: BlockId,
    index: usize,
    /// What follows the call and does not depend on it.
    hoisted: Vec<Instruction>,
    /// What the result is combined with. Each is computed after so many of `hoisted`.
    factors: Vec<(usize, Op, Operand)>,
}

/// `function`, which is `id`, with a loop in place of its tail calls to itself. `None` if it has none.
pub fn loop_tail_calls(id: FunctionId, function: &Function) -> Option<Function> {
    let is_own_call = |action: &Action| matches!(action, Action::Call { callee, .. } if *callee == Operand::Function(id));
    if !function.actions().any(is_own_call) || function.validate().is_err() {
        return None;
    }
    let mut function = promote_slots(function);
    // The callee could reach memory of its caller, which the next iteration would reuse.
    let allocates = |action: &Action| {
        matches!(
            action,
            Action::Allocate {
                region: Region::Stack,
                ..
            }
        )
    };
    if !function.slots.is_empty() || function.actions().any(allocates) {
        return None;
    }
    let initialised = Initialised::new(&function, id);
    let mut calls = Vec::new();
    for (block, code) in function.blocks.iter().enumerate() {
        let last = (code.instructions.iter()).rposition(|one| is_own_call(&one.action));
        calls.extend(last.and_then(|at| tail_call(&function, &initialised, BlockId(block), at)));
    }
    let operators = |call: &TailCall| call.factors.iter().map(|factor| factor.1).collect();
    let used: Vec<Vec<Op>> = calls.iter().map(operators).collect();
    let operator = (used.concat().first().copied()).filter(|_| initialised.are_results());
    calls.retain(|call| (call.factors.iter()).all(|factor| Some(factor.1) == operator));
    if calls.is_empty() {
        return None;
    }
    rewrite(&mut function, calls, operator);
    Some(function)
}

/// The value that `op` combines with any other into that other, if `op` is associative and commutative.
fn identity(op: Op, width: u32) -> Option<Operand> {
    let bits = match op {
        Op::Add | Op::Or | Op::Xor => 0,
        Op::Mul => 1,
        Op::And => mask(width),
        _ => return None,
    };
    Some(Operand::constant(bits, width))
}

/// Follows the code after a call to the return.
fn tail_call(
    function: &Function,
    initialised: &Initialised,
    block: BlockId,
    index: usize,
) -> Option<TailCall> {
    let Action::Call {
        results, arguments, ..
    } = &function.blocks[block.0].instructions[index].action
    else {
        return None;
    };
    let width = |register: &Register| function.registers[register.0].width;
    let passed = arguments.iter().map(|&one| function.operand_width(one));
    if !passed.eq(function.parameters.iter().map(width)) {
        return None;
    }
    let mut call = TailCall {
        block,
        index,
        hoisted: Vec::new(),
        factors: Vec::new(),
    };
    let mut known = initialised.before(function, block, index);
    // For each register that depends on the call: which result it holds, after how many factors.
    let mut holds: FxHashMap<Register, (usize, usize)> =
        (results.iter().copied().zip((0..).map(|at| (at, 0)))).collect();
    let held = |holds: &FxHashMap<_, _>, operand: &Operand| match operand {
        Operand::Register(register) => holds.get(register).copied(),
        _ => None,
    };
    let (mut next, mut skipped, mut seen) = (block, index + 1, FxHashSet::default());
    while seen.insert(next) {
        for instruction in &function.blocks[next.0].instructions[skipped..] {
            let action = &instruction.action;
            let (dependent, others): (Vec<_>, Vec<_>) =
                (action.operands().into_iter()).partition(|one| held(&holds, one).is_some());
            let is_safe = others.iter().all(|&one| known.has(one));
            let result = dependent.first().and_then(|one| held(&holds, one));
            match (action, result) {
                (&Action::Copy { to, .. }, Some(result)) => _ = holds.insert(to, result),
                (Action::RequireInitialised(_), Some(_)) if initialised.are_results() => {}
                (&Action::Compute { to, op, .. }, Some(result))
                    if (is_safe || is_strict(op))
                        && (results.len(), others.len()) == (1, 1)
                        && result == (0, call.factors.len())
                        && identity(op, width(&to)).is_some() =>
                {
                    call.factors.push((call.hoisted.len(), op, others[0]));
                    holds.insert(to, (0, call.factors.len()));
                }
                (Action::RequireInitialised(_), None) if is_safe => {}
                (Action::Require { condition, .. }, _) if *condition == Operand::constant(1, 1) => {
                }
                (&Action::Copy { to, .. } | &Action::Compute { to, .. }, None)
                    if is_safe || matches!(action, Action::Copy { .. }) =>
                {
                    holds.remove(&to);
                    known.step(action);
                    call.hoisted.push(instruction.clone());
                }
                _ => return None,
            }
        }
        match &function.blocks[next.0].terminator {
            Terminator::Jump(target) => (next, skipped) = (*target, 0),
            Terminator::Return(values) => {
                let expected = (0..results.len()).map(|at| Some((at, call.factors.len())));
                let is_declared = function
                    .result_widths()?
                    .into_iter()
                    .eq(results.iter().map(width));
                let is_passed_on = values.iter().map(|one| held(&holds, one)).eq(expected);
                return (is_declared && is_passed_on).then_some(call);
            }
            Terminator::Switch { .. } | Terminator::Stop(_) => return None,
        }
    }
    None
}

fn rewrite(function: &mut Function, calls: Vec<TailCall>, operator: Option<Op>) {
    let locals: Vec<_> = (0..function.registers.len())
        .map(Register)
        .filter(|register| !function.parameters.contains(register))
        .collect();
    let head = BlockId(function.blocks.len());
    let mut start = Block {
        instructions: Vec::new(),
        terminator: Terminator::Jump(head),
        span: function.span.clone(),
    };
    let pending = operator.zip(function.result_widths());
    let pending = pending.map(|(op, widths)| Pending::new(function, op, widths[0]));
    let unplaced = |action| Instruction { action, span: None };
    (start.instructions).extend(pending.iter().flat_map(Pending::start).map(unplaced));
    // A return that is only reached through a rewritten call becomes dead code.
    for block in &mut function.blocks {
        if let (Some(pending), Terminator::Return(values)) = (&pending, &mut block.terminator) {
            let value = std::mem::replace(&mut values[0], pending.total.into());
            block
                .instructions
                .extend(pending.finish(value).map(|action| {
                    let span = block.span.clone();
                    Instruction { action, span }
                }));
        }
        (block.terminator).retarget(|target| if target.0 == 0 { head } else { target });
    }
    for call in calls {
        let code = &mut function.blocks[call.block.0].instructions;
        let Instruction { action, span } = code.split_off(call.index).swap_remove(0);
        let mut actions = Vec::new();
        let mut passed = Vec::new();
        for &from in &action.operands()[1..] {
            passed.push(add_register(function, function.operand_width(from), None));
            let to = passed[passed.len() - 1];
            actions.push(Action::Copy { to, from });
        }
        for done in 0..=call.hoisted.len() {
            let factors = call.factors.iter().filter(|factor| factor.0 == done);
            actions.extend(
                factors.flat_map(|factor| {
                    pending.iter().flat_map(|pending| pending.combine(factor.2))
                }),
            );
            actions.extend(call.hoisted.get(done).map(|one| one.action.clone()));
        }
        let blank = |&to: &Register| (to, Operand::Uninitialised(function.registers[to.0].width));
        let parameters = function.parameters.iter().zip(passed);
        let assigned =
            (parameters.map(|(&to, from)| (to, from.into()))).chain(locals.iter().map(blank));
        actions.extend(assigned.map(|(to, from)| Action::Copy { to, from }));
        let block = &mut function.blocks[call.block.0];
        block.instructions.extend(actions.into_iter().map(|action| {
            let span = span.clone();
            Instruction { action, span }
        }));
        (block.terminator, block.span) = (Terminator::Jump(head), span);
    }
    let first = std::mem::replace(&mut function.blocks[0], start);
    function.blocks.push(first);
}

/// What the calls that were left would still do to the result.
struct Pending {
    op: Op,
    width: u32,
    total: Register,
    /// Zero, but uninitialised wherever a factor was.
    gaps: Register,
    scratch: Register,
}

impl Pending {
    fn new(function: &mut Function, op: Op, width: u32) -> Self {
        Self {
            op,
            width,
            total: add_register(function, width, Some("(pending)")),
            gaps: add_register(function, width, None),
            scratch: add_register(function, width, None),
        }
    }

    fn start(&self) -> [Action; 2] {
        let identity = identity(self.op, self.width).expect("only such operators give factors");
        let values = [
            (self.total, identity),
            (self.gaps, Operand::constant(0, self.width)),
        ];
        values.map(|(to, from)| Action::Copy { to, from })
    }

    fn combine(&self, factor: Operand) -> [Action; 5] {
        let Self {
            total,
            gaps,
            scratch,
            ..
        } = *self;
        [
            compute(scratch, Op::Not, &[factor]),
            compute(scratch, Op::And, &[scratch.into(), factor]),
            compute(gaps, Op::Or, &[gaps.into(), scratch.into()]),
            Action::Freeze {
                to: scratch,
                from: factor,
            },
            compute(total, self.op, &[total.into(), scratch.into()]),
        ]
    }

    fn finish(&self, value: Operand) -> [Action; 2] {
        [
            Action::RequireInitialised(self.gaps.into()),
            compute(self.total, self.op, &[self.total.into(), value]),
        ]
    }
}

fn compute(to: Register, op: Op, operands: &[Operand]) -> Action {
    let operands = operands.to_vec();
    Action::Compute { to, op, operands }
}

fn add_register(function: &mut Function, width: u32, name: Option<&str>) -> Register {
    let name = name.map(Into::into);
    function.registers.push(RegisterInfo { width, name });
    Register(function.registers.len() - 1)
}
