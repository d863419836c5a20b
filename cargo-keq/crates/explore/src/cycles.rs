//! Noticing a loop that never ends, by Brent's method.
//!
//! Runs are deterministic, so an input that comes back to an earlier state does so for ever. Only
//! the registers that can steer the loop need to come back: a checksum may go on changing.

use keq_ir::{Action, BlockId, Operand, Terminator};
use keq_solver::Effort;
use keq_terms::Term;

use crate::branch::Feasibility;
use crate::explorer::{Explorer, Step};
use crate::flow::Code;
use crate::{End, Memory, State, Value, World};

/// Up to this iteration the solver looks for inputs that stall. Later only samples do.
const LAST_SOLVED_ITERATION: u32 = 3;

/// A state at a loop's header.
pub(crate) struct Snapshot {
    registers: Vec<Option<Value>>,
    memory: Memory,
    calls: usize,
    partial_computations: u64,
}

impl Snapshot {
    pub fn of(world: &World, state: &State) -> Self {
        let frame = &state.frame;
        let live = frame.code.liveness().at_start(frame.block).iter();
        Self {
            registers: live.map(|register| frame.registers[register.0]).collect(),
            memory: state.memory.clone(),
            calls: state.calls.len() + state.calls.accesses().len(),
            partial_computations: world.partial_computations.get(),
        }
    }

    /// One bit: the state goes on just as it did from here.
    fn recurs(&self, world: &World, state: &State) -> Term {
        let (terms, frame) = (world.terms, &state.frame);
        if self.calls != state.calls.len() + state.calls.accesses().len() {
            return terms.truth(false);
        }
        // Whether an operator faults on uninitialised bits can depend on any value.
        let all_matter = self.partial_computations != world.partial_computations.get();
        let steers = frame.code.steering(frame.block);
        let live = frame.code.liveness().at_start(frame.block);
        let mut conditions = Vec::new();
        for (register, &then) in live.iter().zip(&self.registers) {
            let is_same = match (then, frame.registers[register.0]) {
                (then, now) if then == now => continue,
                (Some(then), Some(now))
                    if (then.provenance, then.uninitialised)
                        == (now.provenance, now.uninitialised) =>
                {
                    if !steers[register.0] && !all_matter {
                        continue;
                    }
                    terms.equal(then.bits, now.bits)
                }
                _ => terms.truth(false),
            };
            if world.is_false(is_same) {
                return is_same;
            }
            conditions.push(is_same);
        }
        if !self.memory.is_same(&state.memory) {
            return terms.truth(false);
        }
        terms.all(conditions)
    }
}

impl Explorer<'_, '_> {
    /// Ends the part of the state's path that has come back to the earlier state, if one is found.
    pub fn end_cycles(&mut self, state: &mut State, earlier: &Snapshot, iteration: u32) -> Step {
        let world = self.world;
        let recurs = earlier.recurs(world, state);
        let effort = if iteration <= LAST_SOLVED_ITERATION {
            Effort::Brief
        } else {
            Effort::Samples
        };
        let is_found = world.is_true(recurs)
            || ((iteration - 1).is_power_of_two()
                && self.feasibility(state, recurs, effort) == Feasibility::Possible);
        if is_found {
            self.require_or_end(state, world.terms.not(recurs), || End::Diverges)?;
        }
        Ok(())
    }
}

/// For each register, whether it can affect the loop's branches, faults, calls or memory.
pub(crate) fn steering(code: &Code, header: BlockId) -> Vec<bool> {
    let function = &code.function;
    let mut sources = vec![Vec::new(); function.registers.len()];
    let mut pending = Vec::new();
    let blocks = function.blocks.iter().zip(&code.blocks);
    for (block, _) in blocks.filter(|(_, flow)| flow.loops.contains(&header)) {
        for instruction in &block.instructions {
            match &instruction.action {
                action @ (Action::Copy { to, .. } | Action::Compute { to, .. }) => {
                    sources[to.0].extend(action.operands())
                }
                // Its outcome depends on which bits are initialised, and not on their values.
                Action::RequireInitialised(_) => {}
                action => pending.extend(action.operands()),
            }
        }
        if let Terminator::Switch { value, .. } = block.terminator {
            pending.push(value);
        }
    }
    let mut steers = vec![false; sources.len()];
    while let Some(operand) = pending.pop() {
        if let Operand::Register(register) = operand {
            steers[register.0] = true;
            pending.append(&mut sources[register.0]);
        }
    }
    steers
}
