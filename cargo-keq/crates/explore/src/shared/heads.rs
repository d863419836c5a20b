//! Where two runs that do the same steps can be held side by side: at their branches, and at the heads
//! of their loops.

use keq_ir::{Action, BlockId, Op, Operand, POINTER_BITS, Register, Terminator};
use keq_solver::Effort;
use keq_terms::Term;

use crate::explorer::{Explorer, Halt, Step};
use crate::{Code, State, Value, World};

/// A register that says where to go on is split into at most so many values.
const MOST_LABELS: usize = 64;

/// Looks whether a loop's next round does anything that the other program could see.
pub(crate) struct Probe {
    depth: usize,
    header: BlockId,
    is_silent: bool,
}

impl Probe {
    /// Whether the state has left the loop, or come to a head again.
    pub fn ends_at(&mut self, state: &State) -> bool {
        let frame = &state.frame;
        let has_left = match state.callers.len().cmp(&self.depth) {
            std::cmp::Ordering::Equal => !frame.code.blocks[frame.block.0]
                .loops
                .contains(&self.header),
            order => order.is_lt(),
        };
        self.is_silent = has_left || frame.index == 0 && frame.code.is_header(frame.block);
        self.is_silent
    }
}

/// The registers that stand for a `goto`: they only ever get constants, and the loop switches on them.
fn labels(code: &Code, header: BlockId) -> Vec<Register> {
    let function = &code.function;
    let blocks = function.blocks.iter().zip(&code.blocks);
    let mut switched = Vec::new();
    for (block, _) in blocks.filter(|it| it.1.loops.contains(&header)) {
        if let Terminator::Switch {
            value: Operand::Register(it),
            ..
        } = block.terminator
        {
            switched.push(it);
        }
        // A switch of two arms is a comparison.
        for instruction in &block.instructions {
            if let Action::Compute {
                op: Op::Equal,
                operands,
                ..
            } = &instruction.action
                && let [Operand::Register(it), Operand::Constant { .. }] = operands[..]
            {
                switched.push(it);
            }
        }
    }
    let is_label = |register: &Register| {
        let mut writes = function
            .actions()
            .filter(|it| it.results().contains(register));
        function.registers[register.0].width == POINTER_BITS
            && !function.parameters.contains(register)
            && writes.all(|it| {
                matches!(
                    it,
                    Action::Copy {
                        from: Operand::Constant { .. } | Operand::Uninitialised(_),
                        ..
                    }
                )
            })
    };
    let mut all = Vec::from_iter(switched.into_iter().filter(is_label));
    all.sort_unstable();
    all.dedup();
    all
}

/// The constants among which the term chooses, if that is all that it does.
fn constants(world: &World, term: Term) -> Option<Vec<Term>> {
    let (mut pending, mut all, mut seen) = (vec![term], Vec::new(), Vec::new());
    while let Some(term) = pending.pop() {
        match world.terms.structure(term) {
            _ if seen.contains(&term) => continue,
            _ if seen.len() > 4 * MOST_LABELS => return None,
            (Some(Op::Select), arms) => pending.extend(&arms[1..]),
            _ => all.push(world.terms.as_constant(term).map(|_| term)?),
        }
        seen.push(term);
    }
    (all.len() <= MOST_LABELS).then_some(all)
}

impl State {
    /// At the head of a loop: the values of the registers that say where it goes on.
    pub fn labels(&self, world: &World) -> Vec<(Register, Value)> {
        let frame = &self.frame;
        let live = frame.live_registers(false);
        let all = labels(&frame.code, frame.block)
            .into_iter()
            .filter(|it| live.contains(it));
        all.map(|it| (it, frame.register(world, it))).collect()
    }
}

impl Explorer<'_, '_> {
    /// Comes before anything that ends a probe.
    pub(crate) fn disturb(&self) -> Step {
        self.probe.as_ref().map_or(Ok(()), |_| Err(Halt::Done))
    }

    /// At the head of a loop: whether the path is to end there. One program may have rounds that touch
    /// nothing and decide nothing, as where it fills an array of its own, so those are run.
    pub(crate) fn is_at_cut(&mut self, state: &mut State, has_decided: bool) -> Step<bool> {
        let (world, terms) = (self.world, self.world.terms);
        for (register, value) in state.labels(world) {
            let Some(all) = constants(world, value.bits).filter(|it| it.len() > 1) else {
                continue;
            };
            for label in all {
                let mut child = state.clone();
                let is_taken = terms.equal(value.bits, label);
                child.condition = child.condition.decide(terms, is_taken);
                // The other variables were merged by the same conditions.
                for variable in child.variables(world) {
                    let bits = terms.decided(variable.value.bits, is_taken);
                    if bits != variable.value.bits {
                        child.assign(
                            &variable,
                            Value {
                                bits,
                                ..variable.value
                            },
                        );
                    }
                }
                child.set(
                    register,
                    Value {
                        bits: label,
                        ..value
                    },
                );
                (child.frame.visits.last_mut().into_iter())
                    .for_each(|it| it.forget_history(child.condition.decisions()));
                if !world.is_false(child.condition()) {
                    self.run_apart(child)?;
                }
            }
            return Err(Halt::Done);
        }
        if has_decided {
            return Ok(true);
        }
        let mut explorer = Explorer::new(world, self.limits);
        explorer.probe = Some(Probe {
            depth: state.callers.len(),
            header: state.frame.block,
            is_silent: false,
        });
        explorer.follow(state.clone())?;
        Ok(!explorer.probe.is_some_and(|it| it.is_silent))
    }

    /// The arms of a fork that may be taken, in the other program's terms. Only for an arm that it has
    /// nothing like is the solver asked.
    pub(crate) fn shared_arms<T: Copy>(
        &mut self,
        state: &State,
        arms: &[(Term, T)],
    ) -> Step<Vec<(Term, T)>> {
        let (world, path) = (self.world, state.condition());
        let mut arms = arms.to_vec();
        arms.retain(|it| !world.is_false(world.terms.and(path, it.0)));
        if arms.len() < 2 {
            return Ok(arms);
        }
        self.disturb()?;
        self.check_budget(state)?;
        let known = Vec::from_iter(world.sharing().known.get().into_iter().chain([path]));
        let (mut open, mut previous) = (Vec::new(), None);
        for (condition, arm) in arms {
            let opposite = previous.filter(|&(own, _, _)| world.terms.not(own) == condition);
            let (term, is_theirs) = match opposite {
                Some((_, term, is_theirs)) => (world.terms.not(term), is_theirs),
                None => world.branch(state.program, path, condition),
            };
            previous = Some((condition, term, is_theirs));
            if is_theirs || !world.rules_out(&known, term, Effort::Brief) {
                open.push((term, arm));
            }
        }
        Ok(open)
    }
}
