//! A pair as one question for any SMT solver: is there an input that breaks the proof?
//!
//! # Why it is sound
//!
//! The miter is the disjunction of everything that the checker would have to rule out when it
//! inlines calls and unrolls loops: domain faults, disagreeing paths, and paths that were not
//! followed to their end. So `unsat` covers every input. Where such a path is known to be taken,
//! `sat` would say nothing, and there is no miter.

use keq_budget::Budget;
use keq_claim::inputs::Harness;
use keq_claim::pairing::Topic;
use keq_claim::run::Kind;
use keq_claim::{Cause, Checked, Context, Pair, Refusal, Setup, Turn, obstacle};
use keq_explore::Limits;
use keq_kernel::Goal;
use keq_solver::{Answer, Effort, Session};
use keq_terms::{Term, Terms};

use crate::schedule::{BY_FIRST_LENGTH, BY_LENGTHS, SHALLOW, WORD_DEEP};

const LEGEND: &str = "\
; unsat: the sides agree on every input that the options allow. There may be no such input.
; sat: some input tells them apart, or reaches code that was not followed or is over-approximated.
";

/// The pair as an SMT-LIB script in which nothing is rewritten, or why there is none.
pub fn miter(pair: &Pair) -> Result<String, String> {
    let terms = Session::new(Terms::without_rewriting());
    let turn = Turn::whole(Budget::new(pair.options.work()));
    let built = Setup::inlined(pair, &terms, &turn).run(|context| {
        let (goal, failures) = (Goal::whole(context)?, Vec::new());
        let mut miter = Miter { context, failures };
        miter.cover(&goal)?;
        context.each_arrangement(goal.case(), goal.harness(), |case| {
            miter.cover(&goal.beside(case.clone())?)
        })??;
        let assumptions = keq_explain::assumptions(context, Some(goal.harness()));
        let comment = |text: &String| format!("; assumed: {}\n", text.replace(['\r', '\n'], " "));
        let assumed: String = assumptions.iter().map(comment).collect();
        let script = terms.to_smt2(&[terms.any(miter.failures)]);
        Ok(format!("{LEGEND}{assumed}{script}"))
    });
    match built {
        Ok(Ok(script)) => Ok(script),
        Ok(Err(Refusal::Inconclusive(obstacle))) => Err(obstacle.headline),
        Ok(Err(Refusal::Error(error))) | Err(error) => Err(error.headline),
    }
}

struct Miter<'c, 'w> {
    context: &'c Context<'w>,
    /// The proof fails on exactly the inputs on which one of these holds.
    failures: Vec<Term>,
}

impl Miter<'_, '_> {
    fn cover(&mut self, goal: &Goal) -> Checked {
        let (context, harness) = (self.context, goal.harness());
        let open = harness.open_lengths(&context.world).next();
        let split = match open {
            Some(_) if harness.is_partial => goal.split(BY_FIRST_LENGTH)?,
            Some(_) => goal.split(BY_LENGTHS)?,
            None => None,
        };
        if !harness.is_partial {
            for (harness, owner) in context.domains(goal.case(), harness)? {
                self.add(&[harness.perhaps_before_fits, context.misfit(&harness, owner)]);
            }
        }
        match split {
            Some(split) => split.goals().try_for_each(|goal| self.cover(&goal?)),
            None if harness.is_partial => Err(too_long(
                context,
                "a sequence of unbounded length is converted element by element",
            )),
            // A loop over a sequence of any length is likely to be as long.
            None if open.is_some() => self.unroll(harness, &[0, SHALLOW]),
            None => self.unroll(harness, &[SHALLOW, WORD_DEEP, u32::MAX]),
        }
    }

    /// Compares the paths at the first of `depths` at which no input is seen to be cut off.
    fn unroll(&mut self, harness: &Harness, depths: &[u32]) -> Checked {
        let (context, world) = (self.context, &self.context.world);
        let unwind = context.options.unwind;
        // Once a loop was cut off, it probably has no bound, and gets only a part of the budget.
        let mut end = world.budget();
        'deeper: for &depth in depths {
            let limits = Limits::unrolling(unwind, depth.min(unwind));
            let outcomes = match world.within(end, || context.both_outcomes(harness, &limits)) {
                Err(Refusal::Inconclusive(_)) if end < world.budget() => break,
                outcomes => outcomes?,
            };
            end = end.min(world.share(20));
            let mut questions = context.questions(harness, &outcomes);
            questions.retain(|question| question.topic != Topic::BothFail);
            for question in &mut questions {
                let is_cut_off = match question.topic {
                    Topic::Open(role) => outcomes[role][question.paths[role]].kind == Kind::CutOff,
                    Topic::Doubt(_) | Topic::Extent => false,
                    _ => continue,
                };
                let effort = Effort::Within(world.share(60));
                question.answer = world.solve(&question.assertions, effort);
                match question.answer {
                    Answer::Satisfiable(_) if is_cut_off => continue 'deeper,
                    Answer::Satisfiable(_) => {
                        return Err(keq_explain::unsettled(
                            context, harness, &outcomes, question,
                        ));
                    }
                    Answer::Unsatisfiable | Answer::Unknown(_) => {}
                }
            }
            for question in &questions {
                self.add(&question.assertions);
            }
            return Ok(());
        }
        Err(too_long(
            context,
            "a loop or recursion was not shown to end within a bound, so no single formula covers it",
        ))
    }

    fn add(&mut self, assertions: &[Term]) {
        let world = &self.context.world;
        if !assertions.iter().any(|&term| world.is_false(term)) {
            let assertions = world.with_address_facts(assertions);
            self.failures.push(world.terms.all(assertions));
        }
    }
}

fn too_long(context: &Context, headline: &str) -> Refusal {
    obstacle(
        Cause::Loop,
        headline,
        format!(
            "bound the inputs with {requires}",
            requires = context.words().requires
        ),
    )
}
