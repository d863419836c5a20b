//! From the checker's obligations to the report's.

use keq_claim::{Obligation, ObligationOutcome};
use keq_report::document::{self, Unknown};

use super::{Reporter, excerpt};

impl Reporter<'_> {
    /// The report's entries for these obligations.
    pub fn obligations(&self, obligations: &[Obligation]) -> Vec<document::Obligation> {
        obligations.iter().map(|it| self.obligation(it)).collect()
    }

    fn obligation(&self, obligation: &Obligation) -> document::Obligation {
        let (outcome, failure, why) = match obligation.outcome.clone() {
            ObligationOutcome::Verified => (document::ObligationOutcome::Verified, None, None),
            ObligationOutcome::Failed(it) => (document::ObligationOutcome::Failed, Some(it), None),
            ObligationOutcome::Unknown(it) => {
                (document::ObligationOutcome::Unknown, None, Some(it))
            }
        };
        let questions = obligation.questions.iter().cloned();
        let questions = questions.map(|question| document::Question {
            case: question.case,
            hypotheses: question.hypotheses,
            goal: question.goal,
            unknown: Unknown::new(),
        });
        let is_open = outcome != document::ObligationOutcome::Verified;
        let open_span = obligation.span.as_ref().filter(|_| is_open);
        document::Obligation {
            function: obligation.function.clone(),
            kind: obligation.kind.to_string(),
            location: obligation.span.as_ref().map(|span| self.location(span)),
            excerpt: open_span.and_then(excerpt::read),
            description: obligation.description.clone(),
            questions: questions.collect(),
            more_questions: obligation.more_questions,
            outcome,
            decided_by: obligation.decided_by.map(|decider| decider.to_string()),
            replayed: failure.as_ref().map(|failure| failure.replayed),
            inputs: failure.map(|failure| {
                let inputs = failure.inputs.into_iter();
                inputs.map(|(name, value)| (name, value.into())).collect()
            }),
            why,
            unknown: Unknown::new(),
        }
    }
}
