//! Locals whose lifetime the compiler has erased.
//!
//! The pass that evaluates constants for us drops the markers of a local whose value it reuses, so
//! a use after its scope would go unseen. Only a raw pointer can outlive a scope, and we refuse the
//! borrows that may become one.

use super::Lowering;
use crate::syntax::body::{Body, Operand, Rvalue, Statement, Terminator};
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

fn mentions_raw_pointer(ty: &Ty) -> bool {
    match ty {
        Ty::Pointer(kind, pointee) => kind.is_raw() || mentions_raw_pointer(pointee),
        Ty::Array(element, _) => mentions_raw_pointer(element),
        Ty::Tuple(fields) => fields.iter().any(mentions_raw_pointer),
        Ty::Named(path) => {
            path.name() == "NonNull" || path.last().arguments().iter().any(mentions_raw_pointer)
        }
        _ => false,
    }
}

fn locals_of(operands: &[Operand]) -> Vec<usize> {
    let locals = operands.iter().filter_map(|operand| match operand {
        Operand::Place(place) => Some(place.local),
        _ => None,
    });
    locals.collect()
}

fn sources(rvalue: &Rvalue) -> Vec<usize> {
    match rvalue {
        Rvalue::Use(one) | Rvalue::Repeat(one) | Rvalue::Cast(one, ..) => {
            locals_of(std::slice::from_ref(one))
        }
        Rvalue::Sequence(operands) | Rvalue::Apply(_, operands) => locals_of(operands),
        Rvalue::Borrow { place, .. } => vec![place.local],
        Rvalue::Discriminant(_) => Vec::new(),
    }
}

/// Whether a pointer to `local` may be cast, or go where we lose sight of it.
fn may_escape(body: &Body, local: usize) -> bool {
    let (mut holders, mut next) = (vec![local], 0);
    while let Some(&holder) = holders.get(next) {
        next += 1;
        for block in &body.blocks {
            if let Terminator::Call {
                arguments,
                target: Some(_),
                ..
            } = &block.terminator.what
                && holder != local
                && locals_of(arguments).contains(&holder)
            {
                return true;
            }
            for statement in &block.statements {
                let Statement::Assign(place, rvalue) = &statement.what else {
                    continue;
                };
                let is_borrow = matches!(rvalue, Rvalue::Borrow { .. });
                if holder == local && !is_borrow || !sources(rvalue).contains(&holder) {
                    continue;
                }
                let ty = body.locals.get(place.local).map(|declared| &declared.ty);
                let is_cast = matches!(rvalue, Rvalue::Cast(_, _, kind) if kind == "Transmute");
                if is_cast || place.is_indirect() || ty.is_none_or(mentions_raw_pointer) {
                    return true;
                }
                let is_number = matches!(ty, Some(Ty::Int(_) | Ty::Bool | Ty::Char | Ty::Float(_)));
                if !is_number && !holders.contains(&place.local) {
                    holders.push(place.local);
                }
            }
        }
    }
    false
}

impl Lowering<'_> {
    /// Refuses to borrow a local that the user's code could go on to use after its scope.
    pub(super) fn check_lifetime_is_known(&self, local: usize) -> Result<()> {
        let locals = &self.body.locals;
        let is_users = |local| self.sites.is_users(local);
        let mut statements = self.body.blocks.iter().flat_map(|block| &block.statements);
        if local > self.body.parameter_count
            && self.constant_objects.is_none()
            && locals.get(local).is_some_and(is_users)
            && locals
                .iter()
                .any(|other| mentions_raw_pointer(&other.ty) && is_users(other))
            && !statements
                .any(|it| matches!(it.what, Statement::StorageLive(live) if live == local))
            && may_escape(self.body, local)
        {
            return refuse("a borrowed local whose lifetime the compiler has erased");
        }
        Ok(())
    }
}
