//! Values whose pointers are followed: what the candidate owns, and all that the reference is given.

use std::cell::RefCell;

use keq_claim::Role;
use keq_claim::bind::{Count, Home, Link, OwnerLink, Scalar, ScalarKind, is_empty, store_of};
use keq_claim::contained::Pointee;
use keq_claim::place::Place;
use keq_explore::{Memory, ObjectId};
use keq_ir::{Extent, POINTER_BITS, Type, TypeKind};

use crate::witness::render::{MOST_ELEMENTS_READ, Renderer, View, folded, quoted};

/// No more blocks than this are shown of one value of the reference's.
const MOST_BLOCKS: usize = 256;

impl Renderer<'_, '_> {
    /// A value that owns a block, as its contents.
    pub(super) fn owned(&self, memory: &Memory, place: Place, ty: &Type, view: View) -> String {
        let (context, world) = (self.context, &self.context.world);
        let (TypeKind::Pointer(pointer), Some((store, element))) = (&ty.kind, store_of(ty)) else {
            return "?".into();
        };
        let always = world.terms.truth(true);
        let own = context.contained(
            Role::Candidate,
            (&store, element.size),
            memory,
            place,
            always,
        );
        let length = (own.length.map_or(1, |it| self.number(it) as u64)).min(MOST_ELEMENTS_READ);
        let at = |index| own.element(world, world.word(index), element.size);
        let item = |index| self.value(memory, self.fixed(at(index)), element, view);
        let bytes =
            || Vec::from_iter((0..length).map(|it| self.number(at(it).number(world, 8)) as u8));
        let is_gone = self.number(own.memory.object.is_live) == 0 && length * element.size > 0;
        let mut shown = match pointer.extent {
            _ if pointer.optional && self.number(own.memory.is_null) == 1 => return "None".into(),
            _ if is_gone => "dangling".into(),
            Extent::One if store.length == Count::Fixed(1) => item(0),
            Extent::Utf8 { .. } => quoted(&bytes(), false),
            Extent::NulTerminated { .. } => quoted(&bytes(), true),
            _ => folded(&Vec::from_iter((0..length).map(item))),
        };
        let start = own.start.map(|it| self.number(it)).filter(|&it| it > 0);
        let capacity = own
            .capacity
            .map(|it| self.number(it))
            .filter(|&it| it > length.into());
        if view == View::Input && element.size > 0 {
            shown.extend(capacity.map(|it| format!(" with room for {it}")));
            shown.extend(start.map(|it| format!(" from index {it}")));
        }
        match pointer.optional {
            true => format!("Some({shown})"),
            false => shown,
        }
    }

    /// The place, with the model's offset.
    fn fixed<'o>(&self, place: Place<'o>) -> Place<'o> {
        let offset = self.context.world.word(self.number(place.offset) as u64);
        Place { offset, ..place }
    }

    /// What one side has behind the parameters that it may write through.
    pub(super) fn borrowed_arguments(&self, role: Role, memory: &Memory) -> String {
        let (binding, harness) = (&self.context.binding, self.harness);
        let parameters = binding.parameters[role]
            .iter()
            .zip(&harness.arguments[role]);
        let shown = parameters.filter_map(|(field, &id)| {
            let is_lent =
                matches!(&field.ty.kind, TypeKind::Pointer(it) if it.writable && !it.owned);
            let member = binding
                .arguments
                .iter()
                .find(|it| it.at[role] == field.bit_offset);
            let value = match (role, member) {
                _ if !is_lent || member.is_some_and(|it| !matches!(it.link, Link::Pointer(_))) => {
                    return None;
                }
                (Role::Reference, member) => {
                    self.as_reference(memory, id, &field.ty, &member?.link)
                }
                (Role::Candidate, _) => self.view(memory, id, &field.ty, View::Input),
            };
            Some(format!("{} = {value}", field.name))
        });
        let shown = Vec::from_iter(shown);
        match shown.is_empty() {
            true => "such a value".into(),
            false => shown.join(", "),
        }
    }

    /// The whole object as a value of the reference's type, with all that the link leads to.
    pub(super) fn as_reference(
        &self,
        memory: &Memory,
        id: ObjectId,
        ty: &Type,
        link: &Link,
    ) -> String {
        let object = self.context.object(memory, id);
        let follower = Follower {
            renderer: self,
            memory,
            seen: RefCell::default(),
        };
        follower.value(Place::start(&self.context.world, &object), ty, &[(link, 0)])
    }
}

/// Shows the reference's memory by its own types. Links say which member of a union counts, and
/// how many elements an array has.
struct Follower<'f, 'w> {
    renderer: &'f Renderer<'f, 'w>,
    memory: &'f Memory,
    seen: RefCell<Vec<ObjectId>>,
}

impl Follower<'_, '_> {
    /// Adds the links that lie within this one and are made of no others, each with its position.
    fn leaves(&self, link: &Link, place: Place, at: u64, found: &mut Vec<(Link, u64)>) {
        let (renderer, context) = (self.renderer, self.renderer.context);
        match link {
            Link::Record(members) => (members.iter()).for_each(|it| {
                self.leaves(&it.link, place, at.wrapping_add(it.at.reference), found)
            }),
            Link::Represented(inner) => self.leaves(&inner.link, place, at, found),
            Link::Recursive(types) => {
                (context.unfolded(types).iter()).for_each(|it| self.leaves(it, place, at, found));
            }
            Link::Variants { tags, variants } => {
                let own = Vec::from_iter(variants.iter().map(|it| it.tags.reference));
                let chosen = place
                    .plus(at)
                    .variants(&context.world, tags.reference, &own);
                let chosen = variants
                    .iter()
                    .zip(chosen)
                    .filter(|it| renderer.number(it.1) == 1);
                chosen.for_each(|(it, _)| self.leaves(&it.link, place, at, found));
            }
            Link::Owner(owner)
                if owner.is_single && matches!(owner.stores.reference.home, Home::Inline(_)) =>
            {
                self.leaves(&owner.elements.link, place, at, found);
            }
            _ => found.push((link.clone(), at)),
        }
    }

    fn value(&self, place: Place, ty: &Type, links: &[(&Link, u64)]) -> String {
        let (renderer, unfolded, mut leaves) = (self.renderer, ty.unfolded(), Vec::new());
        let ty = unfolded.as_ref().unwrap_or(ty);
        links
            .iter()
            .for_each(|&(link, at)| self.leaves(link, place, at, &mut leaves));
        let within = |field: &keq_ir::Field| {
            let bits = field.bit_offset..field.bit_offset + field.ty.size * 8;
            let own = leaves.iter().filter(|it| bits.contains(&it.1));
            Vec::from_iter(own.map(|(link, at)| (link, at - field.bit_offset)))
        };
        let field = |field: &keq_ir::Field| {
            let place = place.plus(field.bit_offset);
            let value = match Scalar::of(&field.ty, field.bit_width) {
                Some(scalar) => {
                    renderer.scalar(&scalar, place.read(&renderer.context.world, scalar.width))
                }
                None => self.value(place, &field.ty, &within(field)),
            };
            format!("{}: {value}", field.name)
        };
        let braced = |fields: Vec<String>| format!("{{ {} }}", fields.join(", "));
        match (&ty.kind, leaves.first()) {
            (TypeKind::Struct { fields, .. }, _)
                if !fields.iter().all(|it| it.name.parse::<usize>().is_ok()) =>
            {
                braced(
                    fields
                        .iter()
                        .filter(|it| !is_empty(&it.ty))
                        .map(field)
                        .collect(),
                )
            }
            (TypeKind::Union { fields }, first)
                if first.is_some_and(|it| !matches!(it.0, Link::Array { .. })) =>
            {
                let is_pointer = |link: &Link| !matches!(link, Link::Scalar { .. });
                let fits = |it: &&keq_ir::Field| {
                    within(it).len() == leaves.len()
                        && keq_claim::bind::has_pointers(&it.ty)
                            == leaves.iter().any(|it| is_pointer(&it.0))
                };
                braced(
                    fields
                        .iter()
                        .filter(fits)
                        .min_by_key(|it| it.ty.size)
                        .map(field)
                        .into_iter()
                        .collect(),
                )
            }
            (TypeKind::Union { .. }, None) => "…".into(),
            (TypeKind::Pointer(pointer), Some((link, 0))) if pointer.extent == Extent::Unknown => {
                self.pointer(place, &pointer.target, link)
            }
            (TypeKind::Array { element, count }, Some((Link::Owner(owner), 0))) => {
                self.row(place, element, *count, &owner.elements.link)
            }
            _ => renderer.value(self.memory, place, ty, View::Input),
        }
    }

    /// The block that the pointer leads to, unless it has been shown.
    fn enter(&self, address: keq_explore::Value) -> Result<Pointee, String> {
        let (renderer, world) = (self.renderer, &self.renderer.context.world);
        let (id, offset) = match renderer.target(address) {
            _ if renderer.number(world.gaps(address)) != 0 => return Err("uninitialised".into()),
            (None, 0) => return Err("null".into()),
            (None, _) => return Err("dangling".into()),
            (Some(id), offset) => (id, offset),
        };
        let mut seen = self.seen.borrow_mut();
        if seen.len() > MOST_BLOCKS || seen.contains(&id) && world.is_on_heap(id) {
            return Err("…".into());
        }
        seen.push(id);
        Ok(Pointee::of(
            world,
            self.memory,
            keq_explore::Value::pointer(id, world.word(offset)),
        ))
    }

    fn pointer(&self, place: Place, target: &Type, link: &Link) -> String {
        let (renderer, world) = (self.renderer, &self.renderer.context.world);
        let block = match self.enter(place.read(world, POINTER_BITS)) {
            Ok(block) => block,
            Err(shown) => return shown,
        };
        let (is_single, inner) = match link {
            Link::Owner(owner) => match &owner.stores.reference.home {
                Home::List(list) => return self.list(block, owner, list.next_at),
                _ => (owner.is_single, Some(&owner.elements.link)),
            },
            Link::Pointer(pointer) => {
                let inner = pointer.elements.as_ref().map(|it| &it.link);
                let is_row = matches!(inner, Some(Link::Owner(it)) if it.stores.reference.home == Home::Inline(None));
                (
                    pointer.sides.candidate.count == Count::Fixed(1) && !is_row,
                    inner.filter(|_| !is_row),
                )
            }
            _ => (false, None),
        };
        let (inner, rest) = (
            inner.unwrap_or(link),
            world.terms.sub(block.object.size, block.address.bits),
        );
        match is_single {
            _ if target.size == 0 => "…".into(),
            true => self.value(block.place(), target, &[(inner, 0)]),
            false => self.row(
                block.place(),
                target,
                renderer.number(rest) as u64 / target.size,
                inner,
            ),
        }
    }

    fn row(&self, start: Place, element: &Type, count: u64, link: &Link) -> String {
        let (renderer, world) = (self.renderer, &self.renderer.context.world);
        let places =
            (0..count.min(MOST_ELEMENTS_READ)).map(|index| start.plus(index * element.size * 8));
        if Scalar::of(element, None).is_some_and(|it| it.kind == ScalarKind::Byte) {
            let bytes = places.clone().map(|it| it.read(world, 8));
            let bytes = bytes.take_while(|it| renderer.number(world.gaps(*it)) == 0);
            let bytes = Vec::from_iter(bytes.map(|it| renderer.number(world.address(it)) as u8));
            if let Some(end) = bytes.iter().position(|&byte| byte == 0) {
                return quoted(&bytes[..end], true);
            }
        }
        folded(&Vec::from_iter(
            places.map(|place| self.value(place, element, &[(link, 0)])),
        ))
    }

    fn list(&self, mut node: Pointee, link: &OwnerLink, next_at: u64) -> String {
        let world = &self.renderer.context.world;
        let mut ty =
            (link.types.reference.unfolded()).unwrap_or(Type::clone(&link.types.reference));
        if let TypeKind::Struct { fields, .. } = &mut ty.kind {
            let Home::List(list) = &link.stores.reference.home else {
                return "?".into();
            };
            fields.retain(|it| it.bit_offset != next_at && Some(it.bit_offset) != list.previous_at);
        }
        let mut shown = Vec::new();
        loop {
            shown.push(self.value(node.place(), &ty, &[(&link.elements.link, 0)]));
            match self.enter(node.place().plus(next_at).read(world, POINTER_BITS)) {
                Ok(next) => node = next,
                Err(end) => return format!("{} -> {end}", shown.join(" -> ")),
            }
        }
    }
}
