//! Forks.

use keq_ir::{BlockId, Op, Operand};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::explorer::{Explorer, Halt, Step};
use crate::shared::Aim;
use crate::{State, Value};

/// What the solver says of a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Feasibility {
    Possible,
    Impossible,
    Unknown,
}

impl Explorer<'_, '_> {
    pub fn feasibility(&self, state: &State, condition: Term, effort: Effort) -> Feasibility {
        let (world, taken) = (
            self.world,
            [self.world.terms.and(state.condition.whole(), condition)],
        );
        let answer = match effort {
            Effort::Within(_) => world.solve(&taken, effort),
            _ if world.is_false(taken[0]) => Answer::Unsatisfiable,
            _ => world.with_few_instances(&taken, |all| world.solve_ground(all, effort)),
        };
        match answer {
            Answer::Satisfiable(_) => Feasibility::Possible,
            Answer::Unsatisfiable => Feasibility::Impossible,
            Answer::Unknown(_) => Feasibility::Unknown,
        }
    }

    pub fn switch(
        &mut self,
        state: &mut State,
        value: Operand,
        cases: &[(u128, BlockId)],
        otherwise: BlockId,
    ) -> Step {
        let value = self.initialised(state, value)?;
        if let Some(known) = self
            .world
            .terms
            .as_constant(value.bits)
            .filter(|_| value.is_plain())
        {
            state.jump(
                cases
                    .iter()
                    .find(|&&(case, _)| case == known)
                    .map_or(otherwise, |&(_, target)| target),
            );
            return Ok(());
        }
        let code = state.frame.code.clone();
        let arms = self.arms(state, value, cases, otherwise);
        let (mut going_on, mut stopping): (Vec<_>, Vec<_>) = arms
            .into_iter()
            .partition(|&(_, target)| code.blocks[target.0].can_go_on);
        if going_on.is_empty() {
            std::mem::swap(&mut going_on, &mut stopping);
        }
        // A branch that can only stop is a check in disguise, and must not count as a decision.
        for (condition, target) in stopping {
            let block = &code.function.blocks[target.0];
            let is_costly =
                !block.instructions.is_empty() || !block.terminator.successors().is_empty();
            let effort = if is_costly {
                Effort::Brief
            } else {
                Effort::Samples
            };
            let is_possible = self.world.aim() == Some(Aim::Proof)
                || self.feasibility(state, condition, effort) != Feasibility::Impossible;
            if (is_possible || self.world.audits) && self.probe.is_none() {
                let mut doomed = state.clone();
                doomed.condition = doomed.condition.decide(self.world.terms, condition);
                doomed.jump(target);
                self.run_apart(doomed)?;
            }
            if is_possible {
                state.condition = state
                    .condition
                    .require(self.world.terms, self.world.terms.not(condition));
            }
        }
        self.fork(state, going_on, |_, state, target| {
            state.jump(target);
            Ok(())
        })
    }

    /// The targets of a switch, each with the condition under which it is taken.
    fn arms(
        &self,
        state: &State,
        value: Value,
        cases: &[(u128, BlockId)],
        otherwise: BlockId,
    ) -> Vec<(Term, BlockId)> {
        let (world, terms) = (self.world, self.world.terms);
        let mut arms: Vec<(Term, BlockId)> = Vec::new();
        for &(case, target) in cases.iter().filter(|&&(_, target)| target != otherwise) {
            let case = Value::number(terms.constant(case, terms.width(value.bits)));
            let is_case = world.compare(&state.memory, Op::Equal, value, case);
            match arms.iter_mut().find(|(_, seen)| *seen == target) {
                Some((condition, _)) => *condition = terms.or(*condition, is_case),
                None => arms.push((is_case, target)),
            }
        }
        arms.push((
            terms.all(arms.iter().map(|&(condition, _)| terms.not(condition))),
            otherwise,
        ));
        arms.retain(|&(condition, _)| !world.is_false(condition));
        arms
    }

    /// Takes each of the `arms` that some input may take. Their conditions must exclude each other
    /// and cover the state's. If only one is left, the state itself goes on.
    pub fn fork<T: Copy>(
        &mut self,
        state: &mut State,
        arms: Vec<(Term, T)>,
        take: impl Fn(&mut Self, &mut State, T) -> Step,
    ) -> Step {
        let mut open = Vec::new();
        let is_shared = self.world.aim() == Some(Aim::Proof);
        if is_shared {
            let arms = self.shared_arms(state, &arms)?.into_iter();
            open.extend(arms.map(|(condition, arm)| (condition, arm, Feasibility::Possible)));
        }
        for (index, &(condition, arm)) in arms.iter().enumerate().filter(|_| !is_shared) {
            if open.is_empty() && index + 1 == arms.len() {
                return take(self, state, arm);
            }
            self.check_budget(state)?;
            match self.feasibility(state, condition, Effort::Brief) {
                Feasibility::Impossible => {}
                feasibility => open.push((condition, arm, feasibility)),
            }
        }
        if let [(_, arm, _)] = open[..] {
            return take(self, state, arm);
        }
        for (condition, arm, feasibility) in open {
            let mut child = state.clone();
            child.condition = child.condition.decide(self.world.terms, condition);
            child.is_doubtful = feasibility == Feasibility::Unknown;
            match take(self, &mut child, arm) {
                Ok(()) => {
                    child.note_exit();
                    self.park(child)?;
                }
                Err(Halt::Done) => {}
                Err(exhausted) => return Err(exhausted),
            }
        }
        Err(Halt::Done)
    }
}
