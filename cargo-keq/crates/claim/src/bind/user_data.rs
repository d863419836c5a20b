//! Finding the `void *` that the reference hands back to a callback.

use keq_ir::{Field, POINTER_BITS, TypeKind};

use crate::Role;
use crate::bind::callbacks::{Holder, UserData, callback_in, is_null, is_untyped_pointer};
use crate::bind::link::{Link, Member, Surplus};
use crate::bind::types::with_data;
use crate::bind::unify::{Setting, unify};
use crate::both::Both;

impl Link {
    /// The user data that is still to be found, if this is a callback or holds one alone.
    fn open_context(&mut self) -> Option<&mut UserData> {
        match self {
            Self::Callback(link) => link.context.as_mut().filter(|it| it.holder.is_none()),
            Self::Record(members) => match &mut members[..] {
                [only] if only.at.reference == 0 => only.link.open_context(),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether the field is a callback, or holds one alone.
pub(super) fn is_callback(field: &Field) -> bool {
    match &field.ty.kind {
        TypeKind::Struct { fields, .. } => {
            matches!(with_data(fields)[..], [only] if is_callback(only))
        }
        _ => callback_in(&field.ty).is_some(),
    }
}

/// The reference's fields that hold the user data of its callbacks.
#[derive(Default)]
pub(super) struct Holders(Vec<[Field; 2]>);

impl Holders {
    /// For those of the `pairs` that need one, among the `spare` of `all` the reference's fields.
    /// Each comes after its callback or a run of them; or else before; or there is only one.
    pub fn find(pairs: &[Both<&Field>], all: &[&Field], spare: &[&Field]) -> Self {
        let is_wanting = |pair: &&Both<&Field>| {
            is_callback(pair.candidate)
                && unify(pair.map(|it| &*it.ty), Setting::Value)
                    .is_ok_and(|mut link| link.open_context().is_some())
        };
        let wanting = Vec::from_iter(pairs.iter().filter(is_wanting).map(|it| it.reference));
        let is_free = |it: &&Field| spare.contains(it) && is_untyped_pointer(&it.ty);
        let mut after = all.to_vec();
        after.sort_by_key(|it| it.bit_offset);
        let before = Vec::from_iter(after.iter().copied().rev());
        let next = |order: &[&Field], own: &Field| {
            let mut rest = order.iter().copied().skip_while(|&it| it != own);
            rest.find(|it| !is_callback(it)).filter(is_free).cloned()
        };
        let only = match Vec::from_iter(all.iter().copied().filter(is_free))[..] {
            [only] => Some(only),
            _ => None,
        };
        let by = |rule: &dyn Fn(&Field) -> Option<Field>| {
            Option::from_iter(wanting.iter().map(|&own| Some([own.clone(), rule(own)?])))
        };
        let found = by(&|own| next(&after, own))
            .or_else(|| by(&|own| next(&before, own)))
            .or_else(|| by(&|_| only.cloned()));
        Self(found.unwrap_or_default())
    }

    /// Likewise where fields bind in order.
    pub fn in_order(fields: &Both<Vec<&Field>>) -> Self {
        let those = |role: Role, is_one: &dyn Fn(&Field) -> bool| {
            Vec::from_iter(fields[role].iter().copied().filter(|it| is_one(it)))
        };
        let mut callbacks = Both::from_fn(|role| those(role, &is_callback));
        let with_nulls = those(Role::Candidate, &|it| is_callback(it) || is_null(&it.ty));
        if with_nulls.len() == callbacks.reference.len() {
            callbacks.candidate = with_nulls;
        }
        let pairs = std::iter::zip(callbacks.reference, callbacks.candidate);
        let pairs = Vec::from_iter(pairs.map(|(theirs, own)| Both::new(theirs, own)));
        Self::find(&pairs, &fields.reference, &fields.reference)
    }

    pub fn contains(&self, field: &Field) -> bool {
        self.0.iter().any(|[_, holder]| holder == field)
    }

    /// Gives each callback among the members its own. One that is shared becomes a first member.
    pub fn attach(&self, members: &mut Vec<Member>) {
        let mut shared = Vec::new();
        for [callback, holder] in &self.0 {
            let is_shared = self.0.iter().filter(|it| it[1] == *holder).count() > 1;
            let mut own = members
                .iter_mut()
                .filter(|it| it.at.reference == callback.bit_offset);
            if let Some(context) = own.find_map(|it| it.link.open_context()) {
                context.holder = Some(Holder {
                    name: holder.name.clone(),
                    at: holder.bit_offset.cast_signed() - callback.bit_offset.cast_signed(),
                    is_shared,
                });
            }
            let member = Member::surplus(holder, Surplus::Ignored(POINTER_BITS.into()));
            shared.extend((is_shared && !shared.contains(&member)).then_some(member));
        }
        members.splice(..0, shared);
    }
}
