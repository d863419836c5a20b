//! What a path says of the checks that it meets, for proving a program's own obligations.

use std::rc::Rc;

use keq_ir::{Action, BlockId, FunctionId, Operand, Span, Stop, Terminator};
use keq_terms::Term;
use rustc_hash::FxHashSet;

use crate::explorer::{Explorer, Step};
use crate::flow::Code;
use crate::world::Callee;
use crate::{End, ObjectId, State, World};

/// Reading more functions than this costs more than it is worth to know what lies ahead.
const MOST_FUNCTIONS_AHEAD: usize = 200;

/// Why a path did not return. Its condition is `before` and `violation` together.
#[derive(Clone)]
pub struct Breach {
    /// The facts of the path up to there.
    pub before: Term,
    /// What ends it.
    pub violation: Term,
    /// The object that an access is outside of.
    pub object: Option<ObjectId>,
    /// Where that access starts, from the start of the object.
    pub offset: Option<Term>,
    /// The input that holds the array which a subscript is outside of.
    pub indexed: Option<ObjectId>,
    /// In an audit, for a path that was cut off: at least every place that it could still reach.
    /// `None` stands for anywhere.
    pub ahead: Option<Rc<FxHashSet<Span>>>,
}

impl Explorer<'_, '_> {
    /// Why the part of the state's path on which `when` holds has this end.
    pub fn breach(&self, state: &State, when: Term, end: &End) -> Option<Breach> {
        let (before, violation) = match end {
            End::Returned(_) | End::AtCut(_) => return None,
            _ if self.world.is_true(when) => state.condition.last_step(self.world.terms),
            _ => (state.condition.whole(), when),
        };
        let looks_ahead = self.world.audits && matches!(end, End::CutOff(_));
        Some(Breach {
            before,
            violation,
            object: self.accessed.map(|(id, _)| id),
            offset: self.accessed.map(|(_, offset)| offset),
            indexed: self.indexed,
            ahead: looks_ahead
                .then(|| places_ahead(self.world, state).map(Rc::new))
                .flatten(),
        })
    }

    /// In an audit the whole path goes on, so nothing that follows assumes the claim.
    pub fn claim(&mut self, state: &mut State, condition: Term, otherwise: &Stop) -> Step {
        let end = End::Stopped(otherwise.clone());
        if !self.world.audits {
            return self.require_or_end(state, condition, || end);
        }
        self.record(state, self.world.terms.not(condition), end);
        Ok(())
    }
}

/// Code that is refused, or called through a pointer, may lead anywhere.
fn places_ahead(world: &World, state: &State) -> Option<FxHashSet<Span>> {
    let is_refusal = |stop: &Stop| matches!(stop, Stop::Unsupported(_));
    let mut pending: Vec<(Rc<Code>, BlockId, usize)> = state
        .frames()
        .map(|frame| (frame.code.clone(), frame.block, frame.index))
        .collect();
    let mut places: FxHashSet<Span> = state.span().into_iter().collect();
    // A caller stands at a call that has been entered already.
    for (_, _, index) in &mut pending[..state.callers.len()] {
        *index += 1;
    }
    places.extend(state.frames().filter_map(|frame| frame.span().cloned()));
    let mut seen = FxHashSet::<(FunctionId, BlockId, usize)>::default();
    let mut callees = FxHashSet::default();
    while let Some((code, id, index)) = pending.pop() {
        if !seen.insert((code.id, id, index)) {
            continue;
        }
        let block = &code.function.blocks[id.0];
        places.extend(
            [&code.function.span, &block.span]
                .into_iter()
                .flatten()
                .cloned(),
        );
        for instruction in block.instructions.iter().skip(index) {
            places.extend(instruction.span.clone());
            match &instruction.action {
                Action::Require { otherwise, .. } if is_refusal(otherwise) => return None,
                &Action::Call {
                    callee: Operand::Function(callee),
                    ..
                } => {
                    callees.insert(callee);
                    if let Callee::Body(code) = world.callee(state.program, callee).ok()? {
                        pending.push((code, BlockId(0), 0));
                    }
                }
                Action::Call { .. } => return None,
                _ => {}
            }
        }
        let is_refused = matches!(&block.terminator, Terminator::Stop(stop) if is_refusal(stop));
        if is_refused || callees.len() > MOST_FUNCTIONS_AHEAD {
            return None;
        }
        let next = block.terminator.successors();
        pending.extend(next.into_iter().map(|next| (code.clone(), next, 0)));
    }
    Some(places)
}
