//! From the journal's entries to obligations that people can read.

mod text;

pub use self::text::is_closed;
use keq_claim::journal::{Conclusion, Entry, Heading};
use keq_claim::pairing::agreement;
use keq_claim::{
    Context, Decider, Detail, Failure, Obligation, ObligationKind, ObligationOutcome, Sequent,
};
use keq_ir::Formula;
use keq_terms::Reading;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Verdict;
use crate::trace::text::text;

/// A brief trace keeps so many questions of an obligation, and hypotheses of a question.
const MOST_QUESTIONS: usize = 3;
const MOST_HYPOTHESES: usize = 12;

/// Takes the obligations that have been filed, with the one that explains a verdict other than a proof.
pub fn trace(context: &Context, verdict: Option<&Verdict>) -> Vec<Obligation> {
    let mut entries = context.journal.close();
    let is_open = |entry: &Entry| entry.outcome != ObligationOutcome::Verified;
    match verdict {
        _ if !context.journal.is_on() => {}
        Some(Verdict::NotEquivalent(found)) => {
            let kind = ObligationKind::from(found.reason);
            let index = entries.iter().rposition(|entry| {
                is_open(entry) && entry.decider.is_some() && entry.heading.kind == kind
            });
            let mut failed = index.map(|index| entries.remove(index)).unwrap_or_else(|| {
                let span = found.candidate.span.clone();
                let heading = Heading::new(kind, span, agreement(found.reason));
                let outcome = ObligationOutcome::Verified;
                Entry::unasked(heading, outcome, Some(Decider::Evaluation))
            });
            failed.outcome = ObligationOutcome::Failed(Failure {
                inputs: found.inputs.clone(),
                replayed: found.replayed,
            });
            // A counterexample rests on none of the questions that it left open.
            entries.retain(|entry| !is_open(entry) && entry.heading != failed.heading);
            entries.push(failed);
        }
        Some(Verdict::Inconclusive(obstacle)) => {
            let why = ObligationOutcome::Unknown(obstacle.headline.clone());
            for entry in entries.iter_mut().filter(|entry| is_open(entry)) {
                entry.outcome = why.clone();
            }
            if !entries.iter().any(is_open) {
                let span = obstacle.places.first().map(|(span, _)| span.clone());
                entries.push(Entry::unasked(Heading::of(obstacle.cause, span), why, None));
            }
        }
        _ => {}
    }
    obligations(context, &context.sides.candidate.name, &entries)
}

/// One obligation for all the entries with one heading, in the order in which they first come.
pub fn obligations(context: &Context, function: &str, entries: &[Entry]) -> Vec<Obligation> {
    let (mut groups, mut places) = (Vec::new(), FxHashMap::<&Heading, usize>::default());
    for entry in entries {
        let place = *places.entry(&entry.heading).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(entry);
    }
    let obligation = |group| obligation(context, function, group);
    groups.into_iter().map(obligation).collect()
}

fn obligation(context: &Context, function: &str, mut entries: Vec<&Entry>) -> Obligation {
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
            .is_some_and(|it| is_trivial(context, &it.goal))
    };
    match entries.iter().all(is_trivial) {
        true => entries.truncate(1),
        false => entries.retain(|entry| !is_trivial(entry)),
    }
    let shown = match context.options.trace {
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
            .filter_map(|entry| sequent(context, entry))
            .collect(),
        more_questions: context.options.trace.map_or(0, |_| entries.len() - shown),
        decided_by: first.decider.filter(|_| is_decided),
    }
}

/// Whether normal forms have left nothing of the goal but `true`.
fn is_trivial(context: &Context, goal: &Conclusion) -> bool {
    match goal {
        Conclusion::Never(violations) => violations.iter().all(|&one| context.world.is_false(one)),
        Conclusion::Equal(pairs) => pairs.is_empty(),
        Conclusion::Possible(_) | Conclusion::Stated(_) => false,
    }
}

fn sequent(context: &Context, entry: &Entry) -> Option<Sequent> {
    let (terms, detail, query) = (
        context.world.terms,
        context.options.trace?,
        entry.query.as_ref()?,
    );
    if is_trivial(context, &query.goal) {
        return Some(Sequent {
            case: None,
            hypotheses: Vec::new(),
            goal: "true".into(),
        });
    }
    let formulas = terms.formulas(&query.terms(), &context.journal.aliases());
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
        Conclusion::Never(violations) => all(violations.iter().map(|one| formulas[one].negated())),
        Conclusion::Equal(pairs) => all(pairs.iter().map(|pair| {
            let sides = [pair.reference, pair.candidate];
            Formula::apply("=", sides.map(number))
        })),
        Conclusion::Possible(condition) => {
            Formula::apply("satisfiable", [formulas[condition].clone()])
        }
        Conclusion::Stated(claim) => {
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

fn all(conjuncts: impl Iterator<Item = Formula>) -> Formula {
    let conjuncts: Vec<_> = conjuncts.collect();
    match &conjuncts[..] {
        [] => Formula::Literal("true".into()),
        [only] => only.clone(),
        _ => Formula::apply("and", conjuncts),
    }
}
