//! Which member of a C struct goes with which field, and which of them measure a sequence.

use heck::ToSnakeCase;
use keq_claim::Both;
use keq_claim::bind::{is_empty, plain_name};
use keq_ir::{Extent, Field, PointerType, Representation, Storage, Type, TypeKind};

use super::binds_whole;

/// Words that a member's name may hold, the likeliest first.
const LENGTHS: &str = "len length count used fill n num nr cnt depth top size";
const CAPACITIES: &str = "cap capacity alloc allocated room reserved max limit size";
const STARTS: &str = "head start front first read";
const ENDS: &str = "end finish past";

/// Adds the fields' options to `own`, and returns the names of the members that are left over.
pub(super) fn guess(fields: Both<&Vec<Field>>, own: &mut Representation) -> Option<Vec<String>> {
    let with_data = fields.map(|all| Vec::from_iter(all.iter().filter(|it| !is_empty(&it.ty))));
    let (mut free, fields) = (Free(with_data.reference), with_data.candidate);
    let namesake = |own: &&Field| free.take(|it| plain_name(&it.name) == plain_name(&own.name));
    let mut partners = Vec::from_iter(fields.iter().map(namesake));
    let mut storages = vec![Storage::default(); fields.len()];
    // Sequences go first, so that no number takes their lengths.
    for is_first in [true, false] {
        for ((field, partner), storage) in fields.iter().zip(&mut partners).zip(&mut storages) {
            let sequence = sequence(&field.ty);
            if sequence.is_some() != is_first {
                continue;
            }
            if partner.is_none() {
                let fits = |it: &Field| fits(it, field);
                *partner = (free
                    .take(|it| it.ty.size == field.ty.size && it.ty.kind == field.ty.kind))
                .or_else(|| free.take(fits));
                storage.member = partner.map(|it| it.name.clone());
            }
            match (*partner, sequence) {
                (None, _) => storage.is_skipped = true,
                (Some(partner), Some(sequence)) => free.measure(partner, sequence, storage),
                (Some(partner), None) if is_sentinel(partner, field) => {
                    storage.none = Some("-1".to_owned());
                }
                (Some(_), None) => {}
            }
        }
    }
    let parts = fields.iter().map(|it| it.name.clone()).zip(storages);
    own.parts = parts.filter(|it| it.1 != Storage::default()).collect();
    (partners.iter().any(Option::is_some))
        .then(|| free.0.iter().map(|it| it.name.clone()).collect())
}

/// A `Vec`, a `VecDeque`, a `String` or a boxed slice.
fn sequence(ty: &Type) -> Option<&PointerType> {
    match &ty.kind {
        TypeKind::Pointer(it) if it.owned && it.extent != Extent::One => Some(it),
        _ => None,
    }
}

fn fits(member: &Field, own: &Field) -> bool {
    let Some(sequence) = sequence(&own.ty) else {
        return binds_whole(Both::new(&member.ty, &own.ty));
    };
    let element = match &member.ty.kind {
        TypeKind::Pointer(it) => &it.target,
        TypeKind::Array { element, .. } => element,
        _ => return false,
    };
    !links(&member.ty).is_empty()
        || element.size == sequence.target.size && element.size <= 16
        || binds_whole(Both::new(element, &sequence.target))
}

/// Whether it is a number, for an `Option` of one.
fn is_sentinel(member: &Field, own: &Field) -> bool {
    is_integer(member)
        && (own.ty.name.strip_prefix("Option<")).is_some_and(|it| it.starts_with(['i', 'u']))
}

fn is_integer(field: &Field) -> bool {
    matches!(field.ty.kind, TypeKind::Integer { .. })
}

/// The members of the struct that `pointer` leads to.
fn node(pointer: &Type) -> &[Field] {
    match &pointer.kind {
        TypeKind::Pointer(it) => match &it.target.kind {
            TypeKind::Struct { fields, .. } => fields,
            _ => &[],
        },
        _ => &[],
    }
}

/// Those of them that lead to another such node.
fn links(pointer: &Type) -> Vec<&Field> {
    let number = |ty: &Type| match &ty.kind {
        TypeKind::Pointer(it) => it.target.declaration.recursion.map(|(_, number)| number),
        _ => None,
    };
    let is_link = |it: &&Field| number(pointer).is_some() && number(&it.ty) == number(pointer);
    node(pointer).iter().filter(is_link).collect()
}

/// The members that have no part yet.
struct Free<'f>(Vec<&'f Field>);

impl<'f> Free<'f> {
    fn take(&mut self, is_it: impl Fn(&Field) -> bool) -> Option<&'f Field> {
        let at = self.0.iter().position(|it| is_it(it))?;
        Some(self.0.remove(at))
    }

    /// The name of one that `fits` and has one of the `words`. One that also has `stem` goes first.
    fn named(&mut self, words: &str, stem: &str, fits: impl Fn(&Field) -> bool) -> Option<String> {
        let has =
            |field: &Field, word: &str| field.name.to_snake_case().split('_').any(|it| it == word);
        let joined = |it: &Field, word: &str| {
            let name = plain_name(&it.name);
            let rests = [name.strip_prefix(stem), name.strip_suffix(stem)];
            rests.contains(&Some(word))
        };
        let mut first = |is_named: &dyn Fn(&Field, &str) -> bool| {
            (words.split(' ')).find_map(|word| self.take(|it| fits(it) && is_named(it, word)))
        };
        first(&joined)
            .or_else(|| first(&has))
            .map(|it| it.name.clone())
    }

    fn measure(&mut self, member: &Field, own: &PointerType, storage: &mut Storage) {
        let (stem, mut links) = (plain_name(&member.name), links(&member.ty));
        storage.length = self.named(LENGTHS, &stem, is_integer);
        let is_alike = |it: &Field| it.ty.kind == member.ty.kind;
        if !links.is_empty() {
            links.sort_by_key(|it| !plain_name(&it.name).contains("next"));
            let data = Vec::from_iter(node(&member.ty).iter().filter(|it| !links.contains(it)));
            storage.next = Some(links[0].name.clone());
            storage.previous = links.get(1).map(|it| it.name.clone());
            storage.last = self.take(is_alike).map(|it| it.name.clone());
            storage.item = (data.first())
                .filter(|it| data.len() == 1 && binds_whole(Both::new(&it.ty, &own.target)))
                .map(|it| it.name.clone());
            return;
        }
        let element = match &member.ty.kind {
            TypeKind::Pointer(it) => &it.target,
            _ => &member.ty,
        };
        if storage.length.is_none() {
            storage.end = self.named(ENDS, &stem, is_alike);
        } else if matches!(member.ty.kind, TypeKind::Pointer(_)) {
            storage.capacity = self.named(CAPACITIES, &stem, is_integer);
        }
        if matches!(own.extent, Extent::Ring { .. }) && storage.length.is_some() {
            storage.start = self.named(STARTS, &stem, is_integer);
        } else {
            // A buffer of `char` that grows is mostly kept as a string.
            storage.has_nul =
                storage.capacity.is_some() && matches!(element.kind, TypeKind::Byte { .. });
        }
    }
}
