//! Proofs about loops of any length: an untrusted search advises a small trusted checker.

mod advice;
mod invariant;
mod node;
mod prover;
mod sameness;
mod search;
#[cfg(test)]
mod tests;

use keq_budget::{Budget, Work};
use keq_explore::{End, Limits, Path, World, explore};
use keq_terms::Term;

pub(crate) use search::Hint;

use crate::Role;
use crate::both::Both;
use crate::context::{Checked, Context};
use crate::induction::prover::{Failure, Prover};
use crate::induction::search::{Memo, Search};
use crate::inputs::Harness;

/// A loop of no more iterations than this is cheap to unroll.
pub(crate) const SHORT_LOOP: u32 = 17;
/// First every loop that the inputs control is cut. Then the short ones are unrolled instead.
const LONGEST_UNROLLED: [u32; 2] = [1, SHORT_LOOP];

const SHORTEST_QUESTION: Work = Work::seconds(1);
const NARROWEST_COUNTER: u32 = 31;

/// What came of looking for a proof by induction.
pub(crate) enum Induction {
    /// With a line for each pair of loops.
    Proven(Vec<String>),
    /// With values from a state in which the last attempt failed.
    Failed(Vec<u128>),
}

/// How hard an invariant of one program's loop is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Diligence {
    Plain,
    /// With bounds from the constants in the code.
    Thorough,
    /// And with each first iteration, and all of a short loop, unrolled.
    Unrolling,
}

impl<'w> Context<'w> {
    pub fn hints(&self) -> Checked<Vec<Hint>> {
        let parse = |text: &String| {
            let help = "write a relation such as `c.sum == rust.total && c.i <= buf.len()`";
            Hint::parse(text).map_err(|why| {
                self.setup_error(format!("the hint `{text}` cannot be read: {why}"), help)
            })
        };
        self.options.hints.iter().map(parse).collect()
    }

    pub fn induct(&self, harness: &Harness, hints: &[Hint]) -> Induction {
        let mut earlier_cuts = None;
        let mut values = Vec::new();
        for longest in LONGEST_UNROLLED {
            let mut search = self.loop_search(harness, hints, longest, Diligence::Plain);
            let cuts = Some(search.limits.as_ref().map(|limits| limits.cuts.clone()));
            if std::mem::replace(&mut earlier_cuts, cuts) == earlier_cuts {
                break;
            }
            match self.prove_loops(&mut search) {
                Ok(_) => {
                    let lines = search.proven.iter();
                    let lines = lines.map(|(heads, text)| format!("loop of {heads}: {text}"));
                    return Induction::Proven(lines.collect());
                }
                Err(Failure::Stuck(Some(model))) => {
                    values = model.values(self.world.terms, &self.argument_words(harness));
                }
                Err(_) => {}
            }
        }
        Induction::Failed(values)
    }

    /// Paths of the candidate alone that end it, or break a claim, and that cover all its runs.
    /// They start at the entry, or in any state that meets a proven invariant.
    pub fn induct_alone(
        &self,
        harness: &Harness,
        hints: &[Hint],
        diligence: Diligence,
    ) -> Option<Vec<Path>> {
        let longest = LONGEST_UNROLLED[usize::from(diligence == Diligence::Unrolling)];
        let mut search = self.loop_search(harness, hints, longest, diligence);
        self.prove_loops(&mut search).ok()
    }

    fn loop_search<'s>(
        &'s self,
        harness: &'s Harness,
        hints: &'s [Hint],
        longest: u32,
        diligence: Diligence,
    ) -> Search<'s, 'w> {
        Search {
            context: self,
            harness,
            hints,
            counter_width: self.counter_width(harness),
            limits: Both::from_fn(|role| self.cut_long_loops(harness, role, longest)),
            diligence,
            learners: Vec::new(),
            proven: Vec::new(),
        }
    }

    /// Starts over with one more cut whenever a loop is met that has none.
    fn prove_loops(&self, search: &mut Search) -> Result<Vec<Path>, Failure> {
        let mark = self.journal.mark();
        loop {
            search.proven.clear();
            let proof = Prover::prove(self, search.harness, search, &Memo::default());
            if proof.is_err() {
                self.journal.rewind(mark);
            }
            match proof {
                Err(Failure::Uncut(role, Some(id))) if search.limits[role].cuts.insert(id) => {}
                Err(Failure::Outdated) => {}
                settled => return settled,
            }
        }
    }

    /// Limits that cut the loops which some input keeps in for more than `longest` iterations.
    /// Those that this misses are cut when the proof meets them, but then it starts over.
    fn cut_long_loops(&self, harness: &Harness, role: Role, longest: u32) -> Limits {
        // Alone, a loop that every input stays in has been given its chance to end already.
        let iterations = match self.is_alone() {
            true => self.options.unwind.min(SHORT_LOOP),
            false => self.options.unwind,
        };
        let mut limits = Limits::unrolling(iterations, longest);
        let paths = self
            .start(harness, role)
            .ok()
            .and_then(|start| explore(&self.world, start, &limits).ok());
        for path in paths.unwrap_or_default() {
            if let End::CutOff(Some(id)) = path.end {
                limits.cuts.insert(id);
            }
        }
        limits
    }

    fn argument_words(&self, harness: &Harness) -> Vec<Term> {
        let world = &self.world;
        let objects = harness
            .arguments
            .candidate
            .iter()
            .map(|&id| self.object(&harness.memory.candidate, id));
        objects
            .map(|object| {
                object
                    .contents
                    .read_at(
                        world,
                        0,
                        world.as_word(object.size).unwrap_or(1).clamp(1, 8),
                    )
                    .bits
            })
            .collect()
    }

    /// A counter no wider than the lengths need makes narrow indices and wide offsets meet.
    fn counter_width(&self, harness: &Harness) -> u32 {
        let (world, terms) = (&self.world, self.world.terms);
        let width_of =
            |length| (u128::BITS - terms.range(length).1.leading_zeros()).max(NARROWEST_COUNTER);
        harness
            .open_lengths(world)
            .map(|length| width_of(length.term))
            .max()
            .unwrap_or(keq_ir::POINTER_BITS)
    }
}

/// One question's budget: one of `parts` equal parts of what is left, unless that is so
/// little that a true claim would be given up for no better reason.
fn question_budget(world: &World, parts: u32) -> Budget {
    world
        .share(parts)
        .max(Budget::new(SHORTEST_QUESTION))
        .min(world.budget())
}
