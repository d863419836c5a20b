//! From the journal's entries to obligations that people can read.

use keq_ir::Formula;
use keq_terms::{Reading, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::Context;
use crate::trace::text::text;
use crate::trace::{Entry, Goal, Heading, Query};
use crate::{Detail, Obligation, ObligationKind, ObligationOutcome, Sequent, Verdict};

/// A brief trace keeps so many questions of an obligation, and hypotheses of a question.
const MOST_QUESTIONS: usize = 3;
const MOST_HYPOTHESES: usize = 12;

impl Context<'_> {
    /// Takes the obligations that have been filed on the way to the verdict.
    pub fn trace(&self, verdict: &Verdict) -> Vec<Obligation> {
        self.obligations(&self.sides.candidate.name, &self.journal.close(verdict))
    }

    /// One obligation for all the entries with one heading, in the order in which they first come.
    pub fn obligations(&self, function: &str, entries: &[Entry]) -> Vec<Obligation> {
        let (mut groups, mut places) = (Vec::new(), FxHashMap::<&Heading, usize>::default());
        for entry in entries {
            let place = *places.entry(&entry.heading).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(entry);
        }
        let obligation = |group| self.obligation(function, group);
        groups.into_iter().map(obligation).collect()
    }

    fn obligation(&self, function: &str, mut entries: Vec<&Entry>) -> Obligation {
        // The questions shown are those with the worst outcome, the hardest first.
        entries.sort_by_key(|entry| std::cmp::Reverse((entry.outcome.severity(), entry.decider)));
        let first = entries[0];
        let mut seen = FxHashSet::default();
        entries.retain(|entry| {
            let is_alike = entry.outcome.severity() == first.outcome.severity();
            let query = entry.query.as_ref().filter(|_| is_alike);
            query.is_some_and(|query| seen.insert((&entry.case, query.terms())))
        });
        // Such questions differ only in hypotheses that they do not need.
        let is_trivial = |entry: &&Entry| {
            entry
                .query
                .as_ref()
                .is_some_and(|it| self.is_trivial(&it.goal))
        };
        match entries.iter().all(is_trivial) {
            true => entries.truncate(1),
            false => entries.retain(|entry| !is_trivial(entry)),
        }
        let shown = match self.options.trace {
            None => 0,
            Some(Detail::Brief) => entries.len().min(MOST_QUESTIONS),
            Some(Detail::Full) => entries.len(),
        };
        let is_decided = !matches!(first.outcome, ObligationOutcome::Unknown(_));
        Obligation {
            function: function.to_owned(),
            kind: first.heading.kind,
            span: first.heading.span.clone(),
            description: first.heading.description.clone(),
            outcome: first.outcome.clone(),
            questions: (entries[..shown].iter())
                .filter_map(|entry| self.sequent(entry))
                .collect(),
            more_questions: self.options.trace.map_or(0, |_| entries.len() - shown),
            decided_by: first.decider.filter(|_| is_decided),
        }
    }

    /// Whether normal forms have left nothing of the goal but `true`.
    fn is_trivial(&self, goal: &Goal) -> bool {
        match goal {
            Goal::Never(violations) => violations.iter().all(|&one| self.world.is_false(one)),
            Goal::Equal(pairs) => pairs.is_empty(),
            Goal::Possible(_) | Goal::Stated(_) => false,
        }
    }

    fn sequent(&self, entry: &Entry) -> Option<Sequent> {
        let (terms, detail, query) = (self.world.terms, self.options.trace?, entry.query.as_ref()?);
        if self.is_trivial(&query.goal) {
            return Some(Sequent {
                case: None,
                hypotheses: Vec::new(),
                goal: "true".into(),
            });
        }
        let formulas = terms.formulas(&query.terms(), &self.journal.aliases.borrow());
        let mut facts: Vec<_> = (query.hypotheses.iter())
            .flat_map(|&hypothesis| terms.conjuncts(hypothesis))
            .collect();
        facts.sort_unstable();
        facts.dedup();
        let mut facts: Vec<_> = facts.iter().map(|fact| formulas[fact].clone()).collect();
        let number = |(term, reading)| match (terms.as_constant(term), reading) {
            (Some(bits), Reading::Signed) => {
                Formula::Literal(keq_ir::signed(bits, terms.width(term)).to_string().into())
            }
            _ => formulas[&term].clone(),
        };
        let goal = match &query.goal {
            Goal::Never(violations) => all(violations.iter().map(|one| formulas[one].negated())),
            Goal::Equal(pairs) => all(pairs.iter().map(|pair| {
                let sides = [pair.reference, pair.candidate];
                Formula::apply("=", sides.map(number))
            })),
            Goal::Possible(condition) => {
                Formula::apply("satisfiable", [formulas[condition].clone()])
            }
            Goal::Stated(claim) => {
                facts.extend(claim.hypotheses.iter().cloned());
                claim.goal.clone()
            }
        };
        // The facts beyond the limit are one conjunction, whose parts can then be shared.
        if facts.len() > MOST_HYPOTHESES {
            let rest = facts.split_off(MOST_HYPOTHESES - 1);
            facts.push(all(rest.into_iter()));
        }
        let is_of_one_case = !matches!(
            entry.heading.kind,
            ObligationKind::Lengths | ObligationKind::Option
        );
        Some(Sequent {
            case: Some(entry.case.join(" && ")).filter(|case| !case.is_empty() && is_of_one_case),
            hypotheses: facts.iter().map(|fact| text(fact, detail)).collect(),
            goal: text(&goal, detail),
        })
    }
}

fn all(conjuncts: impl Iterator<Item = Formula>) -> Formula {
    let conjuncts: Vec<_> = conjuncts.collect();
    match &conjuncts[..] {
        [] => Formula::Literal("true".into()),
        [only] => only.clone(),
        _ => Formula::apply("and", conjuncts),
    }
}

impl Query {
    fn terms(&self) -> Vec<Term> {
        let mut terms = self.hypotheses.clone();
        match &self.goal {
            Goal::Never(violations) => terms.extend(violations),
            Goal::Equal(pairs) => {
                terms.extend(
                    pairs
                        .iter()
                        .flat_map(|pair| [pair.reference.0, pair.candidate.0]),
                );
            }
            Goal::Possible(condition) => terms.push(*condition),
            Goal::Stated(_) => {}
        }
        terms
    }
}
