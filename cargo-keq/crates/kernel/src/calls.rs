//! From inputs whose pointers are apart to every call that a program can make.
//!
//! [`each_arrangement`](keq_claim::Context::each_arrangement) says which further cases there are,
//! going by what the proofs so far have explored, and why those are all.

use keq_claim::inputs::Case;
use keq_claim::{Checked, Refusal};

use crate::goal::{Goal, Theorem};

impl Goal<'_, '_> {
    /// Has `prove` try each arrangement, and goes on past those that it gives no theorem for.
    /// `None` if there was such a one.
    pub fn cover_calls<E: From<Refusal>>(
        &self,
        mut theorem: Theorem,
        mut prove: impl FnMut(&Case, Checked<Goal>) -> Result<Option<Theorem>, E>,
    ) -> Result<Option<Theorem>, E> {
        let (whole, harness) = (self.case(), self.harness());
        if !self.accepts(&theorem, whole) {
            return Ok(None);
        }
        let mut is_covered = true;
        let rest = self.context().each_arrangement(whole, harness, |case| {
            match prove(case, self.kin(case.clone()))? {
                Some(own) if self.accepts(&own, case) => {
                    theorem.compares_errno &= own.compares_errno;
                }
                _ => is_covered = false,
            }
            Ok::<_, E>(())
        })?;
        if !is_covered {
            return Ok(None);
        }
        rest?;
        theorem.covers_calls = true;
        Ok(Some(theorem))
    }
}
