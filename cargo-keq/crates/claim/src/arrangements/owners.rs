//! Which inputs own blocks that another input may lead to as well.

use keq_explore::SharedOwners;
use keq_ir::{Extent, PointerType, Type, TypeKind};

use crate::context::Context;
use crate::inputs::Case;
use crate::{Cause, Checked, obstacle};

/// The inputs that lead to some kind of memory, each with in how many ways. Two stands for more.
struct Ways<'c> {
    case: &'c Case,
    counts: Vec<(usize, usize)>,
}

impl Ways<'_> {
    fn inputs(&self) -> impl Iterator<Item = usize> {
        self.counts.iter().map(|it| it.0)
    }

    /// Whether one that is not the input's only one may lead to its memory.
    fn meet(&self, input: usize) -> bool {
        (self.counts.iter()).any(|&(other, count)| match other == input {
            true => count > 1,
            false => !self.case.keeps_apart([input.min(other), input.max(other)]),
        })
    }
}

impl Context<'_> {
    pub(crate) fn shared_owners(&self, case: &Case) -> SharedOwners {
        let owners = self.ways(case, &|it| owns(&it.target, false));
        let sharers = self.sharers().into_iter();
        SharedOwners {
            parameters: sharers.filter(|&it| owners.meet(it)).collect(),
            are_there: !owners.counts.is_empty(),
            may_meet: owners.inputs().any(|it| owners.meet(it)),
        }
    }

    /// A block with a cell can change by whatever else leads to its owner, and no case has that.
    pub(super) fn check_owned_cells(&self, case: &Case) -> Checked {
        let has_cells = |it: &PointerType| owns(&it.target, true);
        let changeable = self.ways(case, &|it| {
            it.writable || !it.is_shared_reference() || has_cells(it)
        });
        let is_open = |&input: &usize| changeable.meet(input) || self.world.has_let_others_in();
        let found = self.ways(case, &has_cells).inputs().find(is_open);
        let Some(input) = found.filter(|_| !self.is_alone()) else {
            return Ok(());
        };
        let (name, _) = self.named_inputs().nth(input).expect("it is an input");
        let headline = format!(
            "another input or an external function may lead to a `Cell` that `{name}` owns, and such calls are not covered"
        );
        let help = self.way_to_set_apart(input);
        Err(obstacle(Cause::Unsupported, headline, help))
    }

    /// A global counts as a shared reference to its value.
    fn ways<'c>(&self, case: &'c Case, is_such: &dyn Fn(&PointerType) -> bool) -> Ways<'c> {
        let parameters = self.binding.parameters.candidate.iter();
        let globals = self.sides.candidate.globals.iter().map(|it| {
            let own = PointerType::new(it.ty.clone(), Extent::One);
            usize::from(is_such(&own)) + shared(&it.ty, is_such)
        });
        let counts = parameters.map(|it| shared(&it.ty, is_such)).chain(globals);
        let mut counts = Vec::from_iter(counts.enumerate());
        counts.retain(|it| it.1 > 0 && self.covers_real_calls() && !case.is_exclusive(it.0));
        Ways { case, counts }
    }
}

/// Whether the value itself owns a block, or one `with_cells`.
fn owns(ty: &Type, with_cells: bool) -> bool {
    match &ty.kind {
        TypeKind::Pointer(it) => {
            it.owned && (!with_cells || it.owns_cells || owns(&it.target, with_cells))
        }
        _ => ty.parts().into_iter().any(|it| owns(it, with_cells)),
    }
}

/// How many such pointers the value has to memory that others may lead to. Two stands for more.
fn shared(ty: &Type, is_such: &dyn Fn(&PointerType) -> bool) -> usize {
    let within: usize = ty.parts().into_iter().map(|it| shared(it, is_such)).sum();
    let count = match &ty.kind {
        TypeKind::Pointer(it) => {
            let is_one = it.extent == Extent::One && it.target.declaration.recursion.is_none();
            let is_counted = !it.owned && !it.is_restrict && is_such(it);
            usize::from(is_counted) + if is_one { within } else { 2 * within }
        }
        TypeKind::Array { .. } => 2 * within,
        _ => within,
    };
    count.min(2)
}
