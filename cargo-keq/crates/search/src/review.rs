//! `--solver`: a second solver is asked each query that a proof rests on.

use keq_budget::{Budget, Work};
use keq_claim::{Cause, Options, obstacle};
use keq_explain::{Finding, Note, Verdict};
use keq_solver::{Review, Session};

/// One query may take one in so many parts of the pair's `timeout`.
const QUERY_PARTS: u32 = 30;

/// What the second solver makes of the proof in `terms`, within `budget`. The error is
/// the verdict if it contradicts us.
pub(crate) fn review(
    terms: &Session,
    options: &Options,
    budget: Budget,
) -> keq_claim::Checked<Option<Review>> {
    match terms.review(Work::from(options.timeout) / QUERY_PARTS, budget) {
        Some(review) if review.contradicted > 0 => Err(obstacle(
            Cause::Unsupported,
            "the second solver contradicts ours: it satisfies a query that ours found impossible",
            "one of the two has a bug; please report it with both functions and the solver's version",
        )),
        review => Ok(review),
    }
}

/// What the user should know of a review that is not complete.
pub(crate) fn gap(review: Review) -> Option<String> {
    let (unanswered, all) = (review.unanswered, review.unanswered + review.confirmed);
    (unanswered > 0).then(|| {
        format!("the second solver gave no answer to {unanswered} of {all} queries of the proof")
    })
}

/// Has the second solver, if there is one, [`review`] a proof.
pub(crate) fn reviewed(
    mut finding: Finding,
    terms: &Session,
    options: &Options,
    budget: Budget,
) -> Finding {
    if !matches!(finding.verdict, Verdict::Equivalent(_)) {
        return finding;
    }
    match review(terms, options, budget) {
        Err(verdict) => (finding.verdict, finding.obligations) = (verdict.into(), Vec::new()),
        Ok(None) => {}
        Ok(Some(review)) => match gap(review) {
            Some(text) => finding.notes.push(Note { text, span: None }),
            None => finding.details.push(format!(
                "the second solver confirmed every query that was not rewritten away: {}",
                review.confirmed
            )),
        },
    }
    finding
}
