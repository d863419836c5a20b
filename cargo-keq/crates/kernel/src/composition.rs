//! Assuming a hypothesis, and establishing a lemma.
//!
//! A lemma is a pair of its own, over generated entries, and the same rules prove it. Its summary
//! allows all that the two callees can do, and ends the path as unsupported wherever a call is not
//! among the lemma's inputs. So the real runs are among the abstract ones, and a theorem about those
//! is one about these.
//!
//! A recursive pair is proven by induction on the depth of calls. Cut off at depth 0, neither side
//! ever ends, which agrees. A hypothesis lets inner calls never end, so the step covers termination
//! too; and a run that ends has a finite depth.
//!
//! A lemma about a tree is proven by induction on its size instead. The first block is unfolded, and the
//! hypothesis stands in only for the stubs within, as they came. Those are smaller, and so may be taken to end.

use std::collections::BTreeSet;
use std::rc::Rc;

use keq_claim::lemma::{Claim, Effects, Summary};
use keq_explore::Reliances;

use crate::attempt::{Attempt, Gap, Kernel};
use crate::goal::Theorem;
use crate::lemma::Lemma;

impl Kernel<'_> {
    /// The hypothesis that inner calls meet the claim, and have these effects or never end.
    pub fn assume(&self, claim: Claim, effects: Effects) -> Lemma {
        let summary = Summary {
            number: self.next_number(),
            effects: Effects {
                diverges: effects.diverges || claim.shape.tree.is_none(),
                ..effects
            },
            claim,
            is_hypothesis: true,
        };
        Lemma {
            maker: self.identity.clone(),
            hypotheses: [summary.number].into(),
            summary,
            used: Vec::new(),
            is_by_induction: true,
            reliances: Reliances::default(),
        }
    }
}

impl Attempt<'_, '_> {
    /// The lemma that the attempt is about. This alone discharges a hypothesis: its own.
    pub fn establish(&self, theorem: &Theorem, hypothesis: Option<&Lemma>) -> Result<Lemma, Gap> {
        let goal = self.proven_goal(theorem)?;
        let (claim, trial) = self.claim.zip(self.trial).ok_or(Gap::OtherGoal)?;
        if claim
            .shape
            .tree
            .as_ref()
            .is_some_and(|it| !it.is_coherent())
        {
            return Err(Gap::OtherGoal);
        }
        let effects = trial.effects(goal.context(), goal.harness());
        let mut effects = effects.ok_or(Gap::Unconfined)?;
        let all = self.lemmas.iter().flat_map(|it| &it.hypotheses);
        let mut hypotheses = BTreeSet::from_iter(all.copied());
        let assumed = hypothesis.filter(|it| hypotheses.remove(&it.summary.number));
        if let Some(Lemma { maker, summary, .. }) = assumed {
            if summary.claim != *claim || !Rc::ptr_eq(maker, &self.kernel.identity) {
                return Err(Gap::Hypothesis);
            }
            effects = summary.effects.and(&effects);
            if effects != summary.effects {
                return Err(Gap::Effects(effects));
            }
        }
        Ok(Lemma {
            maker: self.kernel.identity.clone(),
            summary: Summary {
                number: self.kernel.next_number(),
                claim: claim.clone(),
                effects,
                is_hypothesis: !hypotheses.is_empty(),
            },
            used: self.lemmas.to_vec(),
            hypotheses,
            is_by_induction: assumed.is_some(),
            reliances: goal.context().world.reliances(),
        })
    }
}
