//! The obligations that a question about a pair of paths stands for.

use keq_explore::{End, Path};
use keq_ir::Stop;
use keq_solver::Answer;
use keq_terms::{Model, Term};

use crate::both::Both;
use crate::compare::Comparison;
use crate::context::Context;
use crate::inputs::Harness;
use crate::journal::{Conclusion, Entry, Heading, Query};
use crate::pairing::{Question, Topic};
use crate::run::{Kind, Outcome};
use crate::{Decider, ObligationKind, Reason, Role, table};

/// What holds unless the sides differ for this reason.
pub fn agreement(reason: Reason) -> &'static str {
    match ObligationKind::from(reason) {
        ObligationKind::Domain => "both sides accept the same values",
        ObligationKind::Result => "the results are equal",
        ObligationKind::Memory => "argument memory and globals end up equal",
        ObligationKind::Calls => "the calls to external functions are equal",
        _ => "both sides end in the same way",
    }
}

/// How a path ends, as a verb phrase, unless it returns.
pub fn stop_phrase(end: &End) -> Option<String> {
    Some(match end {
        End::Returned(_) => return None,
        End::Stopped(Stop::Abort(how)) => how.to_string(),
        End::Stopped(Stop::Undefined(fault)) => format!("is undefined: {fault}"),
        End::Stopped(Stop::Unsupported(what)) => format!("reaches {what}"),
        End::Diverges => "never ends".into(),
        End::CutOff(_) | End::AtCut(_) => "goes on looping".into(),
    })
}

impl Context<'_> {
    /// The obligations of two paths that normal forms have not settled, each with the topic of the
    /// question that will. The others are filed at once.
    pub(crate) fn facets(
        &self,
        harness: &Harness,
        outcomes: Both<&Outcome>,
        entry: &table::Ruling,
    ) -> Vec<(Topic, Heading, Query)> {
        match entry {
            _ if !self.journal.is_on() => Vec::new(),
            table::Ruling::Excluded | table::Ruling::BothFail => Vec::new(),
            table::Ruling::Compare(found) => self.comparisons(harness, outcomes, found),
            &table::Ruling::Open(role) => (self.exclusions(outcomes, role))
                .map(|(heading, query)| (Topic::Open(role), heading, query))
                .collect(),
            table::Ruling::Differ(reason) => {
                let role = match reason {
                    Reason::Abort | Reason::ReferenceUndefined => Role::Reference,
                    Reason::Termination if outcomes.reference.kind == Kind::Diverges => {
                        Role::Reference
                    }
                    _ => Role::Candidate,
                };
                (self.exclusions(outcomes, role))
                    .map(|(heading, query)| (Topic::Difference, heading, query))
                    .collect()
            }
        }
    }

    /// That no input takes one of this side's paths together with the other side's outcome.
    fn exclusions(
        &self,
        outcomes: Both<&Outcome>,
        role: Role,
    ) -> impl Iterator<Item = (Heading, Query)> {
        let other = outcomes[role.other()];
        outcomes[role].paths.iter().map(move |path| {
            let query = Query::untaken(&[other.condition], path);
            (self.exclusion(role, path), query)
        })
    }

    /// The obligation that no input takes the path, unless the other side ends likewise.
    pub fn exclusion(&self, role: Role, path: &Path) -> Heading {
        let side = self.title(role);
        let (kind, description) = match &path.end {
            End::Stopped(Stop::Unsupported(what)) => match &path.uncovered {
                Some(callee) => (
                    ObligationKind::Lemma,
                    format!("in {side}, a call to `{callee}` is covered by its lemma"),
                ),
                None => (
                    ObligationKind::Unsupported,
                    format!("{side} does not reach {what}"),
                ),
            },
            End::CutOff(_) | End::AtCut(_) => (
                ObligationKind::Loop,
                format!("{side} does not loop or recurse further than it was followed"),
            ),
            end => {
                let (how, other) = (stop_phrase(end), self.title(role.other()));
                let how = how.unwrap_or_default();
                let text = format!("where {side} {how}, {other} ends in a way that agrees");
                (ObligationKind::Ending, text)
            }
        };
        Heading::new(kind, path.span.clone(), description)
    }

    fn comparisons(
        &self,
        harness: &Harness,
        outcomes: Both<&Outcome>,
        found: &Comparison,
    ) -> Vec<(Topic, Heading, Query)> {
        let span =
            (outcomes.candidate.paths[0].span.as_ref()).or(self.sides.candidate.span.as_ref());
        let query = |goal| Query {
            hypotheses: vec![outcomes.reference.condition, outcomes.candidate.condition],
            goal,
        };
        let violations = |reason, is_stray| -> Vec<_> {
            let all = found.mismatches.iter();
            let own = all.filter(|one| one.reason == reason && one.is_stray == is_stray);
            own.map(|one| one.when).collect()
        };
        let returns = outcomes.reference.kind == Kind::Returns;
        let mut facets = Vec::new();
        for (reason, is_compared) in [
            (Reason::Result, returns && !self.options.ignore_result),
            (
                Reason::Memory,
                returns && harness.regions.len() + harness.globals.len() > 0,
            ),
            (Reason::Calls, !outcomes.reference.calls().is_empty()),
            (Reason::Abort, outcomes.reference.calls().exit.is_some()),
        ] {
            let heading = Heading::new(reason.into(), span.cloned(), agreement(reason));
            let open = violations(reason, false);
            let equal = found.compared.iter().filter(|(own, _)| *own == reason);
            let equal: Vec<_> = equal.map(|&(_, bits)| bits).collect();
            if !open.is_empty() {
                // Two different constants say more than the `false` that they come to.
                let is_plain = matches!((&open[..], &equal[..]), (&[when], [bits]) if self.world.is_true(when) && !bits.is_same());
                let goal = if is_plain {
                    Conclusion::Equal(equal)
                } else {
                    Conclusion::Never(open)
                };
                facets.push((Topic::Difference, heading, query(goal)));
            } else if is_compared {
                let query = query(Conclusion::Equal(equal));
                let decider = Some(Decider::NormalForm);
                (self.journal).file(|| Entry::new(heading, query, &Answer::Unsatisfiable, decider));
            }
        }
        let strays = violations(Reason::Memory, true);
        if !strays.is_empty() {
            let text = "no global is changed that is not bound";
            let heading = Heading::new(ObligationKind::Memory, span.cloned(), text);
            facets.push((Topic::StrayWrite, heading, query(Conclusion::Never(strays))));
        }
        for (when, why) in &found.doubts {
            let text = format!("it does not happen that {why}");
            let heading = Heading::new(ObligationKind::Unsupported, span.cloned(), text);
            facets.push((
                Topic::Doubt(why.clone()),
                heading,
                query(Conclusion::Never(vec![*when])),
            ));
        }
        facets
    }

    /// Files the solver's latest answer: the reference does not end in this way, so no stand-in
    /// for it has to.
    pub(crate) fn file_absence(&self, kind: Kind, condition: Term) {
        let description = match kind {
            _ if self.world.is_false(condition) => return,
            Kind::Aborts => "the reference never stops",
            Kind::Diverges => "the reference always ends",
            _ => "the reference is never undefined",
        };
        self.journal.file(|| {
            let span = self.sides.reference.span.clone();
            let heading = Heading::new(ObligationKind::Lemma, span, description);
            let query = Query::never(&[], condition);
            Entry::new(heading, query, &Answer::Unsatisfiable, self.last_decider())
        });
    }

    /// Files the questions' obligations with the answers that they have by now.
    pub fn file_questions(&self, questions: &[Question]) {
        for question in questions {
            let model = question.model();
            for (heading, query) in &question.facets {
                // A model of the question need not break each of its obligations.
                let is_broken = |model: &Model| match &query.goal {
                    Conclusion::Never(all) if question.facets.len() > 1 => {
                        let holds = |term| model.value(self.world.terms, term) == 1;
                        query.hypotheses.iter().all(|&term| holds(term))
                            && all.iter().any(|&term| holds(term))
                    }
                    _ => true,
                };
                let decider = question.decider.filter(|_| model.is_none_or(is_broken));
                let entry =
                    || Entry::new(heading.clone(), query.clone(), &question.answer, decider);
                self.journal.file(entry);
            }
        }
    }
}
