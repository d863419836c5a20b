//! The domain check: does each side's type hold every value that the other accepts?

use std::borrow::Cow;
use std::rc::Rc;

use keq_terms::Term;

use crate::bind::Link;
use crate::context::Context;
use crate::inputs::{Case, Harness};
use crate::name::Name;
use crate::{Checked, Role};

impl Context<'_> {
    /// Each side whose values the other must hold, with inputs that range over them.
    pub fn domains<'h>(
        &self,
        case: &Case,
        harness: &'h Harness,
    ) -> Checked<Vec<(Cow<'h, Harness>, Role)>> {
        let mut all = Vec::new();
        if self.options.common_domain {
            return Ok(all);
        }
        // Under `c_args` the inputs are the candidate's, so only bound globals can be wider.
        let arguments = self
            .binding
            .arguments
            .iter()
            .map(|member| &member.link)
            .filter(|_| self.binding.forwarded.is_none());
        if arguments
            .chain(self.binding.globals.iter().map(|global| &global.link))
            .any(is_wider_in_reference)
        {
            all.push((Cow::Owned(self.widened_harness(case)?), Role::Reference));
        }
        all.push((Cow::Borrowed(harness), Role::Candidate));
        Ok(all)
    }

    /// Whether values of the link that no domain check has seen may be taken to fit both sides.
    pub(crate) fn fits_unseen(&self, link: &Link) -> bool {
        let (mut pending, mut seen) = (vec![Rc::new(link.clone())], Vec::new());
        let mut fits = true;
        while let Some(link) = pending.pop() {
            link.visit(Name::Root(""), &mut |link, _| match link {
                Link::Scalar {
                    sides,
                    by_bits: false,
                } => {
                    fits &= Role::BOTH
                        .iter()
                        .all(|&role| sides[role].is_within(&sides[role.other()]));
                }
                Link::Recursive(types) if !seen.contains(types) => {
                    seen.push(types.clone());
                    pending.extend(self.unfolded(types).ok());
                }
                _ => {}
            });
        }
        fits || self.options.common_domain
    }

    /// Whether some value of `owner` is one that the other side cannot take.
    pub fn misfit(&self, harness: &Harness, owner: Role) -> Term {
        let terms = self.world.terms;
        let fits = harness.fits.iter().filter(|fit| fit.owner == owner);
        terms.not(terms.all(fits.map(|fit| fit.holds)))
    }
}

fn is_wider_in_reference(link: &Link) -> bool {
    link.any(|link| {
        matches!(link, Link::Scalar { sides, by_bits: false } if !sides.reference.is_within(&sides.candidate))
    })
}
