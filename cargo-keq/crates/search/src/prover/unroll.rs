//! One run of both sides: which of its questions to ask first, and what to do with the answers.

use keq_budget::Budget;
use keq_claim::pairing::{Question, Topic};
use keq_claim::run::{Kind, Outcome};
use keq_claim::{Both, Purpose, Refusal};
use keq_explain::{Verdict, witness};
use keq_explore::{Limits, Path};
use keq_kernel::{Goal, Run, Theorem};
use keq_solver::Effort;

use crate::prover::course::Covered;
use crate::prover::{Prover, Searched, abstract_difference};

const OBSTACLE_PARTS: u32 = 20;

/// How a run that found no counterexample ended.
pub(super) enum Progress {
    Proven(Theorem),
    /// These paths were not followed to their end. The others agree, as far as was asked.
    CutOff(Both<Vec<Path>>),
    /// Unrolling further would not help.
    Stuck(Verdict),
}

impl Progress {
    /// What it says of its goal. If it says nothing, its paths go to `cut_off`.
    pub fn decided(self, cut_off: &mut Both<Vec<Path>>) -> Option<Covered> {
        match self {
            Self::Proven(theorem) => return Some(Ok(theorem)),
            Self::Stuck(verdict) => return Some(Err(verdict)),
            Self::CutOff(paths) => *cut_off = paths,
        }
        None
    }
}

impl Prover<'_, '_> {
    /// While paths are cut off, questions about the others get only `patience`.
    pub(super) fn unroll(
        &mut self,
        goal: &Goal,
        limits: &Limits,
        patience: Budget,
    ) -> Searched<Progress> {
        let (context, world) = (self.context, &self.context.world);
        let (case, harness) = (goal.case(), goal.harness());
        let mut run = match goal.run(limits) {
            Err(Refusal::Inconclusive(it)) => {
                return Ok(Progress::Stuck(Verdict::Inconclusive(it)));
            }
            run => run?,
        };
        let progress = self.settle(goal, &mut run, patience);
        let is_proven = matches!(progress, Ok(Progress::Proven(_)));
        context.file_questions(run.questions());
        context.journal.commit(&case.description, is_proven);
        if !matches!(progress, Ok(Progress::CutOff(_))) {
            self.path_pairs += run.outcomes().reference.len() * run.outcomes().candidate.len();
            if context.options.graph {
                let is_shown = |question: &Question| question.topic != Topic::BothFail;
                while run.answer(is_shown, world.share(10)).is_some() {}
                (self.graphs).push(keq_explain::graphs(
                    context,
                    goal,
                    &run,
                    progress.as_ref().err(),
                ));
            }
        }
        if is_proven {
            self.may_have_input |= run.find_input().is_none();
            // A note is not worth a long look at each of many cases.
            let effort = match case.description[..] {
                [] => Effort::Within(world.share(60)),
                _ => Effort::Brief,
            };
            let (outcomes, questions) = (run.outcomes(), run.questions());
            witness::note_shared_failures(
                context,
                harness,
                outcomes,
                questions,
                effort,
                &mut self.notes,
            );
        }
        progress
    }

    fn settle(&mut self, goal: &Goal, run: &mut Run, patience: Budget) -> Searched<Progress> {
        let (context, harness) = (self.context, goal.harness());
        let kinds =
            (run.outcomes().as_ref()).map(|all| Vec::from_iter(all.iter().map(|it| it.kind)));
        let is_open = |question: &Question, kind| matches!(question.topic, Topic::Open(role) if kinds[role][question.paths[role]] == kind);
        let is_cut_off = |question: &Question| is_open(question, Kind::CutOff);
        run.answer(is_cut_off, patience);
        let is_complete = (run.questions().iter()).all(|it| !is_cut_off(it) || it.is_settled());
        let budget = match is_complete {
            true => context.world.budget(),
            false => patience,
        };

        let mut stuck = None;
        for topic in [Topic::Difference, Topic::StrayWrite] {
            while let Some(index) = run.answer(|question| question.topic == topic, budget) {
                if matches!(context.purpose, Purpose::Trial(_)) {
                    return Err(abstract_difference());
                }
                let question = &run.questions()[index];
                match witness::refute(context, harness, run.outcomes(), question, self.native) {
                    Ok(found) => return Err(Verdict::NotEquivalent(Box::new(found))),
                    Err(refusal) => stuck = Some(refusal.into()),
                }
            }
        }
        let is_obstacle = |question: &Question| {
            matches!(question.topic, Topic::Doubt(_) | Topic::Extent)
                || is_open(question, Kind::Unsupported)
        };
        // Code that cannot be followed ends the search, which is worth more than patience.
        let is_unsupported = |question: &Question| is_open(question, Kind::Unsupported);
        let found = (run.answer(is_obstacle, budget))
            .or_else(|| run.answer(is_unsupported, context.world.share(OBSTACLE_PARTS)));
        let obstacle =
            |question| keq_explain::unsettled(context, harness, run.outcomes(), question).into();
        if let Some(index) = found {
            let verdict = obstacle(&run.questions()[index]);
            return match context.purpose {
                Purpose::Trial(_) => Err(verdict),
                Purpose::Verdict | Purpose::Safety(_) => Ok(Progress::Stuck(verdict)),
            };
        }
        let cut_off = |own: &Vec<Outcome>| {
            let outcomes = own.iter().filter(|it| it.kind == Kind::CutOff);
            outcomes.flat_map(|it| it.paths.clone()).collect()
        };
        let open = run.questions().iter().find(|it| !it.is_settled());
        Ok(match (run.agree(), stuck) {
            (Some(theorem), _) => Progress::Proven(theorem),
            (None, Some(verdict)) => Progress::Stuck(verdict),
            _ if !is_complete => Progress::CutOff(run.outcomes().as_ref().map(cut_off)),
            _ => Progress::Stuck(open.map_or_else(keq_explain::rejected, obstacle)),
        })
    }
}
