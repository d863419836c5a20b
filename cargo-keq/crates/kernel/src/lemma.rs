//! What has been shown of two callees.

use std::collections::BTreeSet;
use std::rc::Rc;

use keq_claim::lemma::Summary;
use keq_explore::Reliances;

/// That two functions agree, if the hypotheses that it rests on hold.
pub struct Lemma {
    pub(crate) maker: Rc<()>,
    pub(crate) summary: Summary,
    /// Those that stood in for calls in its proof.
    pub(crate) used: Vec<Rc<Lemma>>,
    /// The numbers of the open hypotheses that it rests on, or is.
    pub(crate) hypotheses: BTreeSet<usize>,
    pub(crate) is_by_induction: bool,
    pub(crate) reliances: Reliances,
}

impl Lemma {
    /// What stands in for a call.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The lemmas that stood in for calls in its proof.
    pub fn used(&self) -> &[Rc<Self>] {
        &self.used
    }

    /// Whether it is only assumed.
    pub fn is_hypothesis(&self) -> bool {
        self.rests_on(self)
    }

    /// Whether it holds only if `hypothesis` does.
    pub fn rests_on(&self, hypothesis: &Self) -> bool {
        self.hypotheses.contains(&hypothesis.summary.number)
    }

    /// Whether its proof assumed it for the inner calls.
    pub fn is_by_induction(&self) -> bool {
        self.is_by_induction
    }
}
