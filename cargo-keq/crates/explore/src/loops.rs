//! Counting iterations.

use std::rc::Rc;

use keq_ir::{Action, BlockId, Op, Operand, Terminator};
use keq_solver::Effort;
use keq_terms::Term;

use crate::branch::Feasibility;
use crate::cycles::Snapshot;
use crate::explorer::{Explorer, Halt, Step};
use crate::flow::BlockFlow;
use crate::summary::{Round, Summaries, Summary};
use crate::{End, State};

/// A loop that the solver cannot quickly show to end gets a longer look at iterations that are
/// powers of two, from this one on.
const FIRST_LONG_LOOK: u32 = 4;
/// A long look takes at most one in this many parts of the remaining time.
const LONG_LOOK_PARTS: u32 = 30;

/// A loop, as reached through one chain of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoopId {
    site: usize,
    header: BlockId,
}

/// One stay in a loop.
#[derive(Clone)]
pub(crate) struct Visit {
    pub iteration: u32,
    /// How many iterations only some inputs made.
    symbolic_iterations: u32,
    decisions_at_head: Term,
    /// An earlier state of every input that is on this path.
    snapshot: Option<Rc<Snapshot>>,
    summary: Summary,
}

impl Visit {
    pub fn new(decisions: Term) -> Self {
        Self {
            iteration: 0,
            symbolic_iterations: 0,
            decisions_at_head: decisions,
            snapshot: None,
            summary: Summary::None,
        }
    }

    pub fn forget_history(&mut self, decisions: Term) {
        *self = Self {
            iteration: self.iteration,
            summary: self.summary,
            ..Self::new(decisions)
        };
    }

    pub fn merge(&mut self, other: &Self) {
        self.symbolic_iterations = self.symbolic_iterations.max(other.symbolic_iterations);
        if self.snapshot.as_ref().map(Rc::as_ptr) != other.snapshot.as_ref().map(Rc::as_ptr) {
            self.snapshot = None;
        }
    }
}

impl State {
    pub(crate) fn jump(&mut self, target: BlockId) {
        let frame = &mut self.frame;
        let (from, to) = (
            &frame.code.blocks[frame.block.0].loops,
            &frame.code.blocks[target.0].loops,
        );
        let shared = from
            .iter()
            .zip(to)
            .take_while(|(from, to)| from == to)
            .count();
        frame.visits.truncate(shared);
        if shared == to.len() && to.last() == Some(&target) {
            frame.visits[shared - 1].iteration += 1;
        }
        frame
            .visits
            .resize(to.len(), Visit::new(self.condition.decisions()));
        (frame.block, frame.index) = (target, 0);
    }

    /// The loops that it is in, outermost first, each with the iterations that it has finished.
    pub fn loops(&self) -> Vec<(LoopId, u32)> {
        let mut loops = Vec::new();
        for frame in self.frames() {
            let headers = frame.code.blocks[frame.block.0]
                .loops
                .iter()
                .zip(&frame.visits);
            loops.extend(headers.map(|(&header, visit)| {
                (
                    LoopId {
                        site: frame.site,
                        header,
                    },
                    visit.iteration,
                )
            }));
        }
        loops
    }

    /// The constants that the innermost loop compares with, divides by or masks with.
    pub fn constants_in_loop(&self) -> Vec<u128> {
        let code = &self.frame.code;
        let header = code.blocks[self.frame.block.0].loops.last();
        let is_in_loop =
            |flow: &BlockFlow| header.is_some_and(|header| flow.loops.contains(header));
        let mut constants = Vec::new();
        for (block, _) in code
            .function
            .blocks
            .iter()
            .zip(&code.blocks)
            .filter(|(_, flow)| is_in_loop(flow))
        {
            if let Terminator::Switch { cases, .. } = &block.terminator {
                constants.extend(cases.iter().map(|&(case, _)| case));
            }
            for instruction in &block.instructions {
                if let Action::Compute { op, operands, .. } = &instruction.action
                    && matches!(
                        op,
                        Op::Equal
                            | Op::UnsignedLess
                            | Op::SignedLess
                            | Op::UnsignedRem
                            | Op::SignedRem
                            | Op::And
                    )
                {
                    constants.extend(operands.iter().filter_map(|operand| match operand {
                        Operand::Constant { bits, .. } => Some(*bits),
                        _ => None,
                    }));
                }
            }
        }
        constants
    }

    pub(crate) fn has_left(&self, round: &Round) -> bool {
        let loops = &self.frame.code.blocks[self.frame.block.0].loops;
        self.callers.len() < round.depth
            || self.callers.len() == round.depth && !loops.contains(&round.id.header)
    }

    fn visit(&mut self) -> &mut Visit {
        self.frame
            .visits
            .last_mut()
            .expect("a header is in its loop")
    }
}

impl Explorer<'_, '_> {
    /// Runs when a state is at a loop's header.
    pub fn begin_iteration(&mut self, state: &mut State) -> Step {
        let id = LoopId {
            site: state.frame.site,
            header: state.frame.block,
        };
        let decisions = state.condition.decisions();
        let depth = state.callers.len();
        if let Some(round) = self
            .round
            .as_mut()
            .filter(|it| (it.id, it.depth) == (id, depth))
        {
            round.arrivals.push(state.clone());
            return Err(Halt::Done);
        }
        let visit = state.visit();
        let is_symbolic = visit.iteration > 0 && visit.decisions_at_head != decisions;
        if self.limits.cuts_all && self.is_at_cut(state, is_symbolic)? {
            let callers = state.callers.iter_mut().map(Rc::make_mut);
            (callers.chain([&mut state.frame]))
                .for_each(|it| it.visits.fill(Visit::new(decisions)));
            return self.end(state, End::AtCut(Box::new(state.clone())));
        }
        if self.limits.cuts.contains(&id) {
            *state.visit() = Visit::new(decisions);
            return self.end(state, End::AtCut(Box::new(state.clone())));
        }
        let visit = state.visit();
        visit.symbolic_iterations += u32::from(is_symbolic);
        visit.decisions_at_head = decisions;
        let (iteration, symbolic_iterations) = (visit.iteration, visit.symbolic_iterations);
        if iteration == 0 {
            if self.limits.summaries != Summaries::None && !self.world.audits {
                state.visit().summary = self.summarise(state, id)?;
            }
            return Ok(());
        }
        if (state.visit().summary, iteration) == (Summary::Later, 1) {
            let summary = self.summarise(state, id)?;
            state.visit().summary = summary;
            if summary == Summary::Skipped {
                state.visit().symbolic_iterations = 0;
                return Ok(());
            }
        }
        let summary = state.visit().summary;
        if summary == Summary::Skipped && iteration <= 2
            || state.is_doubtful && iteration >= FIRST_LONG_LOOK && iteration.is_power_of_two()
        {
            let effort = Effort::Within(self.world.share(LONG_LOOK_PARTS));
            match self.feasibility(state, self.world.terms.truth(true), effort) {
                Feasibility::Impossible => return Err(Halt::Done),
                feasibility => state.is_doubtful = feasibility == Feasibility::Unknown,
            }
        }
        if let Some(earlier) = state.visit().snapshot.clone() {
            self.end_cycles(state, &earlier, iteration)?;
        }
        if iteration.is_power_of_two() {
            state.visit().snapshot = Some(Rc::new(Snapshot::of(self.world, state)));
        }
        let least = if summary == Summary::Short {
            self.limits.short
        } else {
            0
        };
        if iteration > self.limits.iterations
            || symbolic_iterations > self.limits.symbolic_iterations.max(least)
        {
            return self.end(state, End::CutOff(Some(id)));
        }
        Ok(())
    }
}
