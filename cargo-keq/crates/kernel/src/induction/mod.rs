//! Proofs about loops.
//!
//! # Why it is sound
//!
//! A proof is a tree of positions. Each claims that the sides agree from there on, and is justified
//! in one of five ways:
//!
//! - **End.** Both sides have ended, and the outcome table says that they agree.
//! - **Advance.** One side runs to its next cut or its end. The explorer covers every input, and
//!   each path that it yields gives a position to justify.
//! - **Split.** A condition divides its inputs, and each part is justified.
//! - **Open.** The position is shown to be in an invariant's set, and the whole set is justified.
//! - **Close.** The position is shown to be in the set of an open ancestor.
//!
//! A finite run of both sides follows the tree to an End. An infinite one closes for ever, and so
//! closes for ever at some outermost ancestor. If that ancestor moves both sides, each has advanced
//! between any two of those moments, so neither ends, and they have made the same calls. If it moves
//! one side, its counter rises each time and is shown never to wrap, which cannot go on for ever.
//!
//! For one program's own obligations only the candidate moves, and it need not end. Each End is
//! handed back to be judged: every run that goes wrong does so on one of those paths.
//!
//! An external function may write through a pointer that an invariant has taken for a number. In a
//! pair the two numbers are unrelated, so the calls differ. Alone, such a proof is refused.
//!
//! An [`Advisor`] chooses the moves, the invariants and the cuts. Nothing that it says is believed.

mod advice;
mod node;

pub use self::advice::{Advisor, Move};
use keq_claim::inputs::Harness;
use keq_claim::invariant::{Position, Scope};
use keq_claim::journal::Mark;
use keq_claim::pairing::{Question, Topic};
use keq_claim::run::{Kind, Outcome};
use keq_claim::{Both, Context, Duty, Role};
use keq_explore::{Argument, Call, Calls, End, LoopId, Path, State, Summaries};
use keq_ir::POINTER_BITS;
use keq_solver::{Answer, Effort};
use keq_terms::{Model, Term};

use crate::goal::{Goal, Theorem};
use crate::induction::node::Node;

/// Why a position was not justified.
#[derive(Clone)]
pub enum Failure {
    /// The invariant at this depth has been replaced, so its loop starts over.
    Weakened(usize),
    /// A path does not get out of this loop, which is not cut; without one, out of a recursion.
    Uncut(Role, Option<LoopId>),
    /// A global that external calls change came to light, of which the invariants so far say nothing.
    Outdated,
    /// No move worked. The model, if any, is of a state that may well be unreachable.
    Stuck(Option<Model>),
}

struct Prover<'p, 'w, A> {
    context: &'p Context<'w>,
    harness: &'p Harness,
    advisor: &'p mut A,
    nodes: Vec<Node>,
    /// The ends of a candidate that is alone.
    ends: Vec<Path>,
    /// Some invariant takes a pointer for a number.
    forgets_a_pointer: bool,
    /// Some external function is passed what could be such a number.
    passes_an_address: bool,
}

/// For each open loop, which sides have advanced since.
type Progress = Vec<Both<bool>>;

impl Goal<'_, '_> {
    /// Shows that the sides agree, by the advisor's moves.
    pub fn induct<A: Advisor>(&self, advisor: &mut A, memo: &A::Memo) -> Result<Theorem, Failure> {
        if self.context().world.aim().is_some() {
            return Err(Failure::Stuck(None));
        }
        let compares_errno = self.context().compares_errno();
        self.context().is_inducting.set(true);
        let proof = Prover::prove(self.context(), self.harness(), advisor, memo);
        self.context().is_inducting.set(false);
        proof?;
        self.compared(compares_errno).ok_or(Failure::Stuck(None))
    }

    /// Paths that end a candidate which is alone, or break one of its claims, and that cover all its
    /// runs. They start at the entry, or in any state that meets a proven invariant.
    pub fn ends<A: Advisor>(&self, advisor: &mut A, memo: &A::Memo) -> Result<Vec<Path>, Failure> {
        Prover::prove(self.context(), self.harness(), advisor, memo)
    }
}

impl<'p, 'w, A: Advisor> Prover<'p, 'w, A> {
    /// Shows that the sides agree on every input of the harness, or gives a lone candidate's ends.
    fn prove(
        context: &'p Context<'w>,
        harness: &'p Harness,
        advisor: &'p mut A,
        memo: &A::Memo,
    ) -> Result<Vec<Path>, Failure> {
        let mut prover = Self {
            context,
            harness,
            advisor,
            nodes: Vec::new(),
            ends: Vec::new(),
            forgets_a_pointer: false,
            passes_an_address: false,
        };
        let volatile = context.world.volatile_globals();
        let start = |role| {
            context
                .start(harness, role)
                .map_err(|_| Failure::Stuck(None))
        };
        let assumed = harness.throughout;
        for reference in prover.run(Role::Reference, start(Role::Reference)?, assumed)? {
            for candidate in prover.run(
                Role::Candidate,
                start(Role::Candidate)?,
                reference.condition,
            )? {
                let position = Position {
                    condition: candidate.condition,
                    sides: Both::new(reference.clone(), candidate),
                };
                prover.justify(&position, &Progress::new(), memo)?;
            }
        }
        if context.is_alone() && prover.forgets_a_pointer && prover.passes_an_address {
            return Err(Failure::Stuck(None));
        }
        if volatile != context.world.volatile_globals() {
            return Err(Failure::Outdated);
        }
        Ok(prover.ends)
    }

    fn effort(&self) -> Effort {
        Effort::Within(self.advisor.question_budget())
    }

    /// Shows that the position is in the node's set, with this value of the counter.
    fn covers(
        &self,
        node: &Node,
        at: &Position,
        counter: Term,
        duty: Duty,
    ) -> Result<(), Option<Model>> {
        let goals = node
            .obligations(self.context, self.harness, at, counter)
            .ok_or(None)?;
        (self.context).prove_all(at.condition, &goals, || self.effort(), duty)
    }

    fn mark(&self) -> (Mark, usize) {
        (self.context.journal.mark(), self.ends.len())
    }

    /// Forgets a part of the tree that justified nothing.
    fn rewind(&mut self, (mark, ends): (Mark, usize)) {
        self.context.journal.rewind(mark);
        self.ends.truncate(ends);
    }

    /// The outcomes that some input may have, those that stay in the most loops first.
    fn run(
        &mut self,
        role: Role,
        mut state: State,
        condition: Term,
    ) -> Result<Vec<Outcome>, Failure> {
        state.assume_only(&self.context.world, condition);
        let limits = self.advisor.limits(role);
        let mut outcomes = self
            .context
            .outcomes(self.harness, role, state, &limits)
            .map_err(|_| Failure::Stuck(None))?;
        for path in outcomes.iter().flat_map(|outcome| &outcome.paths) {
            let uncut = match &path.end {
                End::CutOff(id) => Some(*id),
                End::AtCut(state) => state
                    .loops()
                    .into_iter()
                    .map(|(id, _)| id)
                    .find(|id| !limits.cuts.contains(id))
                    .map(Some),
                _ => None,
            };
            if let Some(id) = uncut.filter(|_| self.is_possible(role, path)) {
                return Err(Failure::Uncut(role, id));
            }
        }
        let paths = outcomes.iter().flat_map(|outcome| &outcome.paths);
        self.passes_an_address |= paths
            .flat_map(|path| path.calls.iter())
            .any(|call| self.may_pass_an_address(call));
        outcomes.retain(|outcome| outcome.kind != Kind::CutOff);
        if limits.summaries != Summaries::None {
            // Each fault needs other instances, and the other side need not be run after one that is void.
            let mut paths = Vec::from_iter(outcomes.into_iter().flat_map(|it| it.paths));
            paths.retain(|it| !matches!(it.end, End::Stopped(_)) || self.is_possible(role, it));
            outcomes = self.context.group(paths);
        }
        outcomes.sort_by_key(|outcome| match &outcome.paths[0].end {
            End::AtCut(state) => std::cmp::Reverse(state.loops().len()),
            _ => std::cmp::Reverse(0),
        });
        Ok(outcomes)
    }

    fn is_possible(&self, role: Role, path: &Path) -> bool {
        let heading = || self.context.exclusion(role, path);
        let answer = (self.context).try_to_prove(&[], path.condition, self.effort(), heading);
        !matches!(answer, Answer::Unsatisfiable)
    }

    /// As a number, or within memory.
    fn may_pass_an_address(&self, call: &Call) -> bool {
        let terms = self.context.world.terms;
        call.arguments.iter().any(|argument| match *argument {
            Argument::Number(bits) => {
                terms.width(bits) >= POINTER_BITS && terms.as_constant(bits).is_none()
            }
            Argument::Opaque(_) | Argument::Borrowed { .. } => true,
            Argument::Pointer { ref before, .. } => !self.context.world.is_false(before.is_written),
        })
    }

    fn justify(
        &mut self,
        position: &Position,
        progress: &Progress,
        memo: &A::Memo,
    ) -> Result<(), Failure> {
        let kinds = position.sides.as_ref().map(|side| side.kind);
        let is_excluded = kinds.reference == Kind::Undefined
            && self.context.options.excludes_undefined()
            && self
                .context
                .use_of_padding(&position.sides.reference)
                .is_none();
        if self.context.is_alone() && kinds.candidate != Kind::AtCut {
            self.ends.extend_from_slice(&position.sides.candidate.paths);
            return Ok(());
        }
        let terms = self.context.world.terms;
        let is_judged = terms.not(
            self.context
                .is_waived(self.harness, position.sides.as_ref()),
        );
        let position = &Position {
            condition: terms.and(position.condition, is_judged),
            sides: position.sides.clone(),
        };
        if is_excluded || self.context.world.is_false(position.condition) {
            return Ok(());
        }
        if kinds.reference != Kind::AtCut && kinds.candidate != Kind::AtCut {
            return self.end(position);
        }
        // Once one side has ended, the other seldom goes on, and showing so is the whole proof.
        let effort = match kinds.is_same() || self.context.is_alone() {
            true => Effort::Brief,
            false => self.effort(),
        };
        let heading = || self.context.heading(Duty::Unreachable(position.head()));
        let answer = (self.context).try_to_prove(&[], position.condition, effort, heading);
        let mut failure = match answer {
            Answer::Unsatisfiable => return Ok(()),
            Answer::Satisfiable(model) => Failure::Stuck(Some(model)),
            Answer::Unknown(_) => Failure::Stuck(None),
        };
        if kinds.reference == Kind::Unsupported || kinds.candidate == Kind::Unsupported {
            return Err(failure);
        }
        for (step, memo) in self.advisor.moves(position, memo) {
            if self.context.world.is_spent() {
                break;
            }
            let mark = self.mark();
            let result = match step {
                Move::Advance(role) => self.advance(role, position, progress, &memo),
                Move::Open(moving, width) => self.open(moving, width, position, progress, &memo),
                Move::Split(case) => [case, terms.not(case)].into_iter().try_for_each(|case| {
                    let condition = terms.and(position.condition, case);
                    self.justify(
                        &Position {
                            condition,
                            ..position.clone()
                        },
                        progress,
                        &memo,
                    )
                }),
                Move::Close(depth) => self.close(depth, position, progress),
            };
            match result {
                Err(stuck @ Failure::Stuck(_)) => failure = stuck,
                // Another move may keep a run within what is unfolded.
                Err(Failure::Uncut(_, None))
                    if !self.context.world.is_false(self.harness.frontier) => {}
                settled => return settled,
            }
            self.advisor.go_back();
            self.rewind(mark);
        }
        Err(failure)
    }

    fn end(&self, position: &Position) -> Result<(), Failure> {
        let sides = position.sides.clone().map(|side| Outcome {
            condition: position.condition,
            ..side
        });
        let mut questions =
            self.context
                .questions_for(self.harness, Both::twice(0), sides.as_ref());
        let budget = self.advisor.question_budget();
        let found = self.context.answer(
            &mut questions,
            |question| question.topic != Topic::BothFail,
            budget,
        );
        self.context.file_questions(&questions);
        if questions.iter().all(Question::is_settled) {
            return Ok(());
        }
        Err(Failure::Stuck(
            found.and_then(|index| questions[index].model().cloned()),
        ))
    }

    fn advance(
        &mut self,
        role: Role,
        position: &Position,
        progress: &Progress,
        memo: &A::Memo,
    ) -> Result<(), Failure> {
        let state = position.state(role).ok_or(Failure::Stuck(None))?;
        let mut progress = progress.clone();
        progress
            .iter_mut()
            .for_each(|has_advanced| has_advanced[role] = true);
        for outcome in self.run(role, state.clone(), position.condition)? {
            let mut next = Position {
                condition: outcome.condition,
                sides: position.sides.clone(),
            };
            next.sides[role] = outcome;
            self.justify(&next, &progress, memo)?;
        }
        Ok(())
    }

    fn open(
        &mut self,
        moving: Both<bool>,
        counter_width: u32,
        entry: &Position,
        progress: &Progress,
        memo: &A::Memo,
    ) -> Result<(), Failure> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (depth, scope) = (
            self.nodes.len(),
            Scope::new(world, world.fresh_number(), counter_width),
        );
        let progress = [&progress[..], &[Both::twice(false)]].concat();
        self.advisor.open(depth, scope, entry, memo);
        let (mark, mut widened) = (self.mark(), entry.clone());
        while !world.is_spent() {
            let node = Node {
                scope,
                entry: widened.clone(),
                moving,
                invariant: self.advisor.invariant(depth),
            };
            let start = terms.constant(0, counter_width);
            self.forgets_a_pointer |= node.forgets_a_pointer(world, entry);
            self.covers(&node, entry, start, Duty::Initiation(entry.head()))
                .map_err(Failure::Stuck)?;
            let mut general = node
                .general(self.context, self.harness)
                .ok_or(Failure::Stuck(None))?;
            if moving == Both::twice(true) || self.context.is_alone() {
                // The calls so far have been matched, and later ones must not share their results.
                let calls = Calls::in_epoch(world.fresh_number());
                for role in Role::BOTH.into_iter().filter(|&role| moving[role]) {
                    general.state_mut(role).ok_or(Failure::Stuck(None))?.calls = calls.clone();
                }
            }
            self.nodes.push(node);
            let result = self.justify(&general, &progress, memo);
            widened = self.nodes.pop().expect("it was just pushed").entry;
            match result {
                Err(Failure::Weakened(at)) if at == depth => self.rewind(mark),
                Ok(()) => {
                    self.advisor.proven(depth);
                    return Ok(());
                }
                failed => return failed,
            }
        }
        Err(Failure::Stuck(None))
    }

    fn close(
        &mut self,
        depth: usize,
        arrival: &Position,
        progress: &Progress,
    ) -> Result<(), Failure> {
        let terms = self.context.world.terms;
        let node = self.nodes.get_mut(depth).ok_or(Failure::Stuck(None))?;
        if progress[depth] != node.moving || node.moving == Both::twice(false) {
            return Err(Failure::Stuck(None));
        }
        if node.take_loans(&self.context.world, arrival) {
            return Err(Failure::Weakened(depth));
        }
        let node = &self.nodes[depth];
        let next = terms.add(
            node.scope.counter,
            terms.constant(1, terms.width(node.scope.counter)),
        );
        self.forgets_a_pointer |= node.forgets_a_pointer(&self.context.world, arrival);
        let is_kept = self.covers(node, arrival, next, Duty::Consecution(arrival.head()));
        if let Err(model) = is_kept {
            let can_retry = self.advisor.weaken(depth, arrival, model.clone());
            return Err(if can_retry {
                Failure::Weakened(depth)
            } else {
                Failure::Stuck(model)
            });
        }
        if node.moving.is_same() || self.context.is_alone() {
            return Ok(());
        }
        let (context, wraps) = (self.context, self.context.world.is_zero(next));
        let heading = || context.heading(Duty::Termination(arrival.head()));
        match context.prove(&[arrival.condition], wraps, self.effort(), heading) {
            Answer::Unsatisfiable => Ok(()),
            Answer::Satisfiable(_) | Answer::Unknown(_) => Err(Failure::Stuck(None)),
        }
    }
}
