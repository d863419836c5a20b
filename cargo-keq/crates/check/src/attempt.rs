//! The check of one pair, as attempts at its cases. Each explores both sides, pairs their paths,
//! and acts on the answers.

use std::time::Duration;

use keq_budget::{Budget, Work};
use keq_explore::{End, Limits, Path};
use keq_ir::Stop;
use keq_terms::{Answer, Effort, Model};

use crate::both::Both;
use crate::context::{Checked, Context, Purpose, obstacle};
use crate::inputs::{Case, Harness};
use crate::pairing::{Question, Topic};
use crate::run::{Kind, Outcome};

use crate::{Cause, Finding, Graphs, Note, Replay, Verdict};

/// Checks one pair, and keeps what belongs beside its verdict.
pub(crate) struct Checker<'c, 'w> {
    pub context: &'c Context<'w>,
    pub native: &'c mut dyn Replay,
    pub notes: Vec<Note>,
    pub details: Vec<String>,
    pub graphs: Vec<Graphs>,
    pub path_pairs: usize,
    /// Some input was seen on which the reference is defined.
    pub has_input: bool,
    /// The solver could not say whether there is one.
    pub may_have_input: bool,
}

/// How an attempt that found no counterexample ended.
pub(crate) enum Progress {
    Proven,
    /// These paths were not followed to their end. The others agree, as far as was asked.
    CutOff(Both<Vec<Path>>),
    /// Unrolling further would not help.
    Stuck(Verdict),
}

/// The path among those of an outcome that the model takes.
pub(crate) fn taken<'o>(context: &Context, outcome: &'o Outcome, model: &Model) -> &'o Path {
    let is_taken = |path: &&Path| model.value(context.world.terms, path.condition) == 1;
    outcome
        .paths
        .iter()
        .find(is_taken)
        .unwrap_or(&outcome.paths[0])
}

impl Context<'_> {
    /// Checks the context's pair, within its budget.
    pub fn conclude(&self, replay: &mut dyn Replay) -> Finding {
        let mut checker = Checker {
            context: self,
            native: replay,
            notes: Vec::new(),
            details: Vec::new(),
            graphs: Vec::new(),
            path_pairs: 0,
            has_input: false,
            may_have_input: false,
        };
        let (verdict, harness) = match self.whole_case() {
            Ok((case, harness)) => (
                checker
                    .decide_all(&case, &harness)
                    .unwrap_or_else(|verdict| verdict),
                Some(harness),
            ),
            Err(verdict) => (verdict, None),
        };
        let Checker {
            notes,
            mut details,
            graphs,
            ..
        } = checker;
        details.push(format!(
            "{} terms; {}",
            self.world.terms.len(),
            self.world.solver().statistics()
        ));
        let assumptions = self.assumptions(harness.as_ref());
        Finding {
            elapsed: Duration::ZERO,
            work: Work::ZERO,
            obligations: self.trace(&verdict),
            verdict,
            assumptions,
            stated: None,
            needs_debug_assertions: self.has_excused_a_panic.get(),
            notes,
            details,
            graphs,
            lemmas: Vec::new(),
            solving: self.world.terms.solving(),
        }
    }

    /// Why a question that is not settled keeps the pair from a proof.
    pub fn obstacle(
        &self,
        harness: &Harness,
        outcomes: &Both<Vec<Outcome>>,
        question: &Question,
    ) -> Verdict {
        if let (Topic::Extent, Some(model)) = (&question.topic, question.model()) {
            let reference = &outcomes.reference[question.paths.reference];
            return self.extent_obstacle(harness, reference, &question.assertions, model);
        }
        if let Topic::Open(role) = question.topic {
            let outcome = &outcomes[role][question.paths[role]];
            let path = question
                .model()
                .map_or(&outcome.paths[0], |model| taken(self, outcome, model));
            if let End::Stopped(Stop::Unsupported(what)) = &path.end {
                return self.unsupported(role, what, path.span.clone());
            }
        }
        match &question.topic {
            Topic::Doubt(why) => obstacle(
                Cause::Unsupported,
                why,
                "bind or convert it, with an option or a small adapter function",
            ),
            _ => self.timed_out("whether the two sides can differ"),
        }
    }
}

impl Checker<'_, '_> {
    /// [`Checker::decide`], with what holds for a pair and for none of its cases alone.
    fn decide_all(&mut self, case: &Case, harness: &Harness) -> Checked<Verdict> {
        let context = self.context;
        let unclear = match context.purpose {
            Purpose::Trial(Some(_)) | Purpose::Safety(_) => None,
            _ => context.check_first_values(harness, self.native)?,
        };
        let mark = context.journal.mark();
        let mut verdict = self.decide(case, harness)?;
        let is_proven = |verdict: &Verdict| matches!(verdict, Verdict::Equivalent(_));
        if is_proven(&verdict) && context.has_skipped_errno.get() && context.compares_errno() {
            context.journal.rewind(mark);
            (self.details, self.graphs) = Default::default();
            verdict = self.decide(case, harness)?;
        }
        Ok(unclear.filter(|_| is_proven(&verdict)).unwrap_or(verdict))
    }

    /// The error is a verdict that ends the whole check. While paths are cut off, questions about
    /// the others get only `patience`.
    pub fn attempt(
        &mut self,
        case: &Case,
        harness: &Harness,
        limits: &Limits,
        patience: Budget,
    ) -> Checked<Progress> {
        let context = self.context;
        let explored = Both::try_from_fn(|role| {
            context.outcomes(harness, role, context.start(harness, role)?, limits)
        });
        let outcomes = match explored {
            Ok(outcomes) => outcomes,
            Err(verdict @ Verdict::Inconclusive(_)) => return Ok(Progress::Stuck(verdict)),
            Err(verdict) => return Err(verdict),
        };
        let mut questions = context.questions(harness, &outcomes);
        let progress = self.settle(harness, &outcomes, &mut questions, patience);
        context.file_questions(&questions);
        (context.journal).commit(case, matches!(progress, Ok(Progress::Proven)));
        if !matches!(progress, Ok(Progress::CutOff(_))) {
            self.path_pairs += outcomes.reference.len() * outcomes.candidate.len();
            if context.options.graph {
                self.graphs.push(context.graphs(
                    case,
                    harness,
                    &outcomes,
                    &mut questions,
                    progress.as_ref().err(),
                ));
            }
        }
        if matches!(progress, Ok(Progress::Proven)) {
            self.look_for_input(harness, &outcomes.reference);
            // A note is not worth a long look at each of many cases.
            let effort = match case.description[..] {
                [] => Effort::Within(context.world.share(60)),
                _ => Effort::Brief,
            };
            context.note_shared_failures(harness, &outcomes, &questions, effort, &mut self.notes);
        }
        progress
    }

    fn settle(
        &mut self,
        harness: &Harness,
        outcomes: &Both<Vec<Outcome>>,
        questions: &mut [Question],
        patience: Budget,
    ) -> Checked<Progress> {
        let (context, world) = (self.context, &self.context.world);
        let kind_of = |question: &Question| {
            if let Topic::Open(role) = question.topic {
                Some(outcomes[role][question.paths[role]].kind)
            } else {
                None
            }
        };
        let is_cut_off = |question: &Question| kind_of(question) == Some(Kind::CutOff);
        context.answer(questions, is_cut_off, patience);
        let is_complete = questions
            .iter()
            .all(|question| !is_cut_off(question) || question.is_settled());
        let budget = if is_complete {
            world.budget()
        } else {
            patience
        };

        let mut stuck = None;
        for topic in [Topic::Difference, Topic::StrayWrite] {
            let is_wanted = |question: &Question| question.topic == topic;
            while let Some(index) = context.answer(questions, is_wanted, budget) {
                stuck = Some(self.refute(harness, outcomes, &questions[index])?);
            }
        }
        let is_obstacle = |question: &Question| {
            matches!(question.topic, Topic::Doubt(_) | Topic::Extent)
                || kind_of(question) == Some(Kind::Unsupported)
        };
        if let Some(index) = context.answer(questions, is_obstacle, budget) {
            let verdict = context.obstacle(harness, outcomes, &questions[index]);
            return match context.purpose {
                Purpose::Trial(_) => Err(verdict),
                Purpose::Verdict | Purpose::Safety(_) => Ok(Progress::Stuck(verdict)),
            };
        }
        if !is_complete {
            let cut_off = |own: &Vec<Outcome>| {
                own.iter()
                    .filter(|outcome| outcome.kind == Kind::CutOff)
                    .flat_map(|outcome| outcome.paths.clone())
                    .collect()
            };
            return Ok(stuck.map_or_else(
                || Progress::CutOff(outcomes.as_ref().map(cut_off)),
                Progress::Stuck,
            ));
        }
        let Some(open) = questions.iter().find(|question| !question.is_settled()) else {
            return Ok(Progress::Proven);
        };
        Ok(Progress::Stuck(stuck.unwrap_or_else(|| {
            context.obstacle(harness, outcomes, open)
        })))
    }

    /// Ends the check with a counterexample, or says why the question's model is none.
    pub fn refute(
        &mut self,
        harness: &Harness,
        outcomes: &Both<Vec<Outcome>>,
        question: &Question,
    ) -> Checked<Verdict> {
        if matches!(self.context.purpose, Purpose::Trial(_)) {
            return Err(obstacle(
                Cause::Unsupported,
                "the sides may differ",
                "inline the calls",
            ));
        }
        let help =
            "bound the lengths with `requires`, before any other condition on the same input";
        let mut failure = obstacle(
            Cause::Unsupported,
            "the sides may differ, but no input was found that meets every precondition",
            help,
        );
        for suspect in self.context.suspects(harness, outcomes, question) {
            match self.context.confirm(harness, &suspect, self.native) {
                Ok(counterexample) => return Err(Verdict::NotEquivalent(Box::new(counterexample))),
                Err(verdict) => failure = verdict,
            }
        }
        Ok(failure)
    }

    /// A proof about no input is worth nothing.
    pub fn look_for_input(&mut self, harness: &Harness, reference: &[Outcome]) {
        let world = &self.context.world;
        if self.has_input {
            return;
        }
        let defined = reference.iter().filter(|outcome| {
            matches!(outcome.kind, Kind::Returns | Kind::Aborts | Kind::Diverges)
        });
        let is_defined = world.terms.any(defined.map(|outcome| outcome.condition));
        match self.context.find_input(harness.certain, is_defined) {
            Answer::Satisfiable(_) => self.has_input = true,
            Answer::Unknown(_) => self.may_have_input = true,
            Answer::Unsatisfiable => {}
        }
    }
}
