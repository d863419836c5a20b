//! Pairing the paths of two sides, and asking of each pair whether it can disagree.
//!
//! # Why it is sound
//!
//! Each side's outcomes cover every input that is assumed, so every input takes some pair. A pair
//! is settled only when the solver shows that no input takes it and disagrees on it. If every pair
//! is settled, the sides agree on every input.

mod facets;

pub use self::facets::{agreement, stop_phrase};
use keq_budget::Budget;
use keq_solver::{Answer, Effort};
use keq_terms::{Model, Term};

use crate::Decider;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;
use crate::journal::{Heading, Query};
use crate::run::Outcome;
use crate::table::Ruling;

/// Before any question gets all the time that is left, each gets one in this many parts of it.
const FIRST_ROUND_PARTS: u32 = 16;

/// Whether some input takes a pair of paths, and there breaks the proof.
pub struct Question {
    pub paths: Both<usize>,
    pub topic: Topic,
    pub assertions: Vec<Term>,
    pub answer: Answer,
    pub decider: Option<Decider>,
    /// For a trace: the obligations that it stands for.
    pub facets: Vec<(Heading, Query)>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Topic {
    Difference,
    /// One side changes a global that is not bound.
    StrayWrite,
    /// Agreement cannot be judged, for this reason.
    Doubt(String),
    Open(crate::Role),
    /// The reference leaves its caller's memory, and the candidate does not return.
    Extent,
    /// Both fail, which is worth a note.
    BothFail,
}

impl Question {
    pub fn new(paths: Both<usize>, topic: Topic, assertions: Vec<Term>) -> Self {
        Self {
            paths,
            topic,
            assertions,
            answer: Answer::Unknown("not asked".into()),
            decider: None,
            facets: Vec::new(),
        }
    }

    pub fn model(&self) -> Option<&Model> {
        if let Answer::Satisfiable(model) = &self.answer {
            Some(model)
        } else {
            None
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.answer, Answer::Unknown(_))
    }

    pub fn is_settled(&self) -> bool {
        self.topic == Topic::BothFail || matches!(self.answer, Answer::Unsatisfiable)
    }
}

impl Context<'_> {
    /// What must be impossible for the outcomes to agree.
    pub fn questions(&self, harness: &Harness, outcomes: &Both<Vec<Outcome>>) -> Vec<Question> {
        let mut questions = Vec::new();
        for (first, reference) in outcomes.reference.iter().enumerate() {
            for (second, candidate) in outcomes.candidate.iter().enumerate() {
                questions.extend(self.questions_for(
                    harness,
                    Both::new(first, second),
                    Both::new(reference, candidate),
                ));
            }
        }
        questions
    }

    pub fn questions_for(
        &self,
        harness: &Harness,
        paths: Both<usize>,
        outcomes: Both<&Outcome>,
    ) -> Vec<Question> {
        let parts = self.parts_to_judge(harness, outcomes).into_iter();
        parts
            .flat_map(|part| self.questions_for_part(harness, paths, part.as_ref().map(|it| &**it)))
            .collect()
    }

    fn questions_for_part(
        &self,
        harness: &Harness,
        paths: Both<usize>,
        outcomes: Both<&Outcome>,
    ) -> Vec<Question> {
        let (world, terms) = (&self.world, self.world.terms);
        let in_both = terms.and(outcomes.reference.condition, outcomes.candidate.condition);
        let always = terms.truth(true);
        let entry = self.look_up(harness, outcomes, false);
        let mut facets = self.facets(harness, outcomes, &entry);
        let topics = match entry {
            Ruling::Excluded => Vec::new(),
            Ruling::BothFail => {
                let is_outside = self.leaves_extent(harness, outcomes.reference);
                vec![
                    (Topic::Extent, terms.and(is_outside, harness.universal)),
                    (Topic::BothFail, terms.not(is_outside)),
                ]
            }
            Ruling::Differ(_) => vec![(Topic::Difference, always)],
            Ruling::Open(role) => vec![(Topic::Open(role), always)],
            Ruling::Compare(found) => {
                let [differs, strays] = [false, true].map(|is_stray| {
                    let own = found
                        .mismatches
                        .iter()
                        .filter(|one| one.is_stray == is_stray);
                    terms.any(own.map(|mismatch| mismatch.when))
                });
                let doubts = found
                    .doubts
                    .into_iter()
                    .map(|(when, why)| (Topic::Doubt(why), when));
                [(Topic::Difference, differs), (Topic::StrayWrite, strays)]
                    .into_iter()
                    .chain(doubts)
                    .collect()
            }
        };
        let ask = |(topic, when): (Topic, Term)| {
            let own = facets.extract_if(.., |facet| facet.0 == topic);
            Question {
                facets: own.map(|(_, heading, query)| (heading, query)).collect(),
                ..Question::new(paths, topic, vec![in_both, when])
            }
        };
        topics
            .into_iter()
            .filter(|&(_, when)| !world.is_false(when))
            .map(ask)
            .collect()
    }

    /// Answers the open questions that are `wanted`, the cheap ones first, until one has a model.
    /// Gives its index.
    pub fn answer(
        &self,
        questions: &mut [Question],
        wanted: impl Fn(&Question) -> bool,
        budget: Budget,
    ) -> Option<usize> {
        for round in 0..4 {
            let open: Vec<_> = (0..questions.len())
                .filter(|&index| wanted(&questions[index]) && questions[index].is_open())
                .collect();
            for (asked, &index) in open.iter().enumerate() {
                let share = |parts| Effort::Within(budget.share(parts));
                let left = u32::try_from(open.len() - asked).unwrap_or(u32::MAX);
                let effort = match round {
                    _ if budget.is_spent() && round > 0 => return None,
                    0 => Effort::Samples,
                    1 if open.len() > 1 => Effort::Brief,
                    2 if open.len() > 1 => share(FIRST_ROUND_PARTS.max(left)),
                    3 => share(left),
                    _ => continue,
                };
                let question = &mut questions[index];
                (question.answer, question.decider) = self.ask(&question.assertions, effort);
                if question.model().is_some() {
                    return Some(index);
                }
            }
        }
        None
    }
}
