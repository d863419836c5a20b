//! Passing a pointer to the reference: to the same memory, to a copy, or to a mirror.

use keq_explore::{Contents, Guess, Object, ObjectId, Origin, Provenance, Seal, Targets, Value};
use keq_ir::{Mutability, POINTER_BITS, Type, TypeKind};
use keq_terms::{Reading, Term};

use crate::Role;
use crate::bind::{Count, PointerLink};
use crate::inputs::translate::{Source, Translated, Translator};
use crate::inputs::{Copied, Text};
use crate::name::Name;
use crate::place::{Place, write_bits};

impl Translator<'_, '_> {
    pub fn pointer(
        &mut self,
        link: &PointerLink,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let (world, terms) = (self.world, self.world.terms);
        let count = from.place.count(world, &link.sides.candidate.count);
        let mut address = from
            .place
            .plus(link.sides.candidate.address_at)
            .read(world, POINTER_BITS);
        if world.is_blank(address) && !link.is_by_value && !world.is_false(from.guard) {
            // The candidate's types say too little of it, so its field is left out on both sides.
            let what = format!("`{}`", from.name).into();
            let start = (bit + link.sides.reference.address_at) / 8;
            let seal = Seal::field(start..start + keq_ir::POINTER_BYTES, what);
            self.seals.push((Role::Reference, seal));
            return Ok(());
        }
        let mut is_null = terms.truth(false);
        if link.is_by_value {
            address = self.copy(link, None, from)?;
        } else if let Some((id, object)) = self.source_of_copy(link, address) {
            let place = Place {
                object: &object,
                offset: address.bits,
                bit: 0,
            };
            address = self.copy(link, Some(id), Source { place, ..from })?;
        } else {
            let mut targets = Targets::new();
            for (guard, object) in world.targets(address.provenance) {
                let inner = Source {
                    guard: terms.and(from.guard, guard),
                    ..from
                };
                is_null = if object.is_none() { guard } else { is_null };
                targets.push((
                    guard,
                    object
                        .map(|object| self.target(link, object, address.bits, count, inner))
                        .transpose()?,
                ));
            }
            address = Value {
                bits: address.bits,
                provenance: world.provenance(targets),
                uninitialised: None,
            };
        }
        if link.has_unseen_tail {
            let objects = world.targets(address.provenance).into_iter();
            for id in objects.filter_map(|(_, id)| id) {
                world.guess_edges(id, Guess::StartAndEnd);
            }
        }
        write_bits(world, into, bit + link.sides.reference.address_at, address);
        let Some(count) = self.open_end.take().map(|it| it.0).or(count) else {
            return Ok(());
        };
        let mut counts = vec![(&link.sides.reference.count, count)];
        if link.sides.reference.capacity != Count::Unknown {
            counts.push((
                &link.sides.reference.capacity,
                self.capacity(link, count, from)?,
            ));
            let objects = world.targets(address.provenance).into_iter();
            for id in objects.filter_map(|(_, id)| id) {
                world.leave_room_after(id, Role::Reference.program());
            }
        }
        for (place, number) in counts {
            let number = terms.select(is_null, world.word(0), number);
            self.record(place, number, from, (into, bit));
        }
        Ok(())
    }

    /// The reference may have any capacity that is enough.
    fn capacity(&mut self, link: &PointerLink, count: Term, from: Source) -> Translated<Term> {
        let (world, terms) = (self.world, self.world.terms);
        let name = format!("{}.spare_capacity()", from.name);
        let spare = terms.variable(&name, POINTER_BITS, Reading::Unsigned);
        let most = world.word(i64::MAX as u64 / link.element.size.max(1));
        (self.facts).push(terms.less_or_equal(spare, terms.sub(most, count)));
        Ok(terms.add(count, spare))
    }

    /// The object that the pointer leads into, if the reference needs the elements there in its own
    /// layout and the candidate cannot change them: it is a by-value argument, or is borrowed immutably.
    fn source_of_copy(&mut self, link: &PointerLink, address: Value) -> Option<(ObjectId, Object)> {
        let (world, Provenance::Object(id)) = (self.world, address.provenance) else {
            return None;
        };
        let (Origin::Given { read_only, .. }, Count::Fixed(count)) =
            (world.origin(id), &link.sides.candidate.count)
        else {
            return None;
        };
        let object = self.source.get(world, id).ok()??;
        let is_argument = self.regions.iter().all(|region| region.object != id);
        let is_part = world.as_word(object.size) != Some(count * link.candidate_stride);
        let needs_copy = link
            .elements
            .as_ref()
            .is_some_and(|elements| !elements.keeps_bytes());
        if needs_copy && is_argument && !self.shared.contains(&id) {
            self.shared.push(id);
        } else if !(needs_copy && read_only && is_part) {
            return None;
        }
        Some((id, object))
    }

    /// A pointer to a copy of the elements that start at `from`.
    fn copy(
        &mut self,
        link: &PointerLink,
        source: Option<ObjectId>,
        from: Source,
    ) -> Translated<Value> {
        let world = self.world;
        let Count::Fixed(count) = link.sides.candidate.count else {
            unreachable!("only a fixed number of elements is copied")
        };
        let mut contents = Contents::uninitialised();
        let stride = link.element.size;
        match &link.elements {
            Some(elements) => self.elements(elements, count, from, &mut contents, 0)?,
            None => {
                let start = world
                    .terms
                    .add(from.place.offset, world.word(from.place.bit / 8));
                contents.copy(
                    world,
                    world.word(0),
                    &from.place.object.contents,
                    start,
                    world.word(count * stride),
                );
            }
        }
        let id = world.given(&format!("a copy of {}", from.name), link.copy_align, false);
        let kind = TypeKind::Array {
            element: link.element.clone(),
            count,
        };
        self.copies.push(Copied {
            object: id,
            source: source.unwrap_or(id),
            name: from.name.to_string().trim_start_matches('&').to_owned(),
            ty: match count {
                1 => Type::clone(&link.element),
                _ => Type {
                    size: count * stride,
                    kind,
                    ..Type::clone(&link.element)
                },
            },
        });
        self.memory.insert(
            world,
            id,
            Object::new(world, world.word(count * stride), contents),
        );
        Ok(Value::pointer(id, world.word(0)))
    }

    /// The object that the reference sees in place of `id`.
    fn target(
        &mut self,
        link: &PointerLink,
        id: ObjectId,
        offset: Term,
        count: Option<Term>,
        from: Source,
    ) -> Translated<ObjectId> {
        let (world, name) = (self.world, from.name);
        let mut hosts = self.case.arrangement.hosts.values();
        if let Some(ids) = hosts.find(|ids| ids.candidate == id) {
            let is_alike = link.elements.as_ref().is_none_or(|it| it.keeps_bytes());
            return is_alike.then_some(ids.reference).ok_or_else(|| {
                format!("the reference lays out the memory of `{name}` differently")
            });
        }
        let is_input = matches!(world.origin(id), Origin::Given { .. });
        let is_constant = matches!(world.global(id), Ok(Some((global, _))) if global.mutability == Mutability::Constant);
        let object = self
            .source
            .get(world, id)
            .ok()
            .flatten()
            .filter(|_| is_input || is_constant);
        let object = object.ok_or_else(|| {
            format!("`{name}` points to memory that is neither an argument nor a constant")
        })?;
        let region = self.regions.iter().position(|region| region.object == id);
        let is_whole = |index: &usize| {
            let region = &self.regions[*index];
            let stride = link.candidate_stride;
            world.as_word(offset) == Some(0)
                && region.element.size == stride
                && count.is_none_or(|count| count == region.count)
        };
        let whole_region = region.filter(is_whole);
        if region.is_some_and(|index| self.regions[index].owned.is_some()) {
            self.lent.push(id);
        }
        if link.needs_terminator && is_input {
            self.terminate(whole_region, id, &object);
        }
        let Some(elements) = link
            .elements
            .as_ref()
            .filter(|elements| !elements.keeps_bytes())
        else {
            self.share(id);
            return Ok(id);
        };
        let index = whole_region.ok_or_else(|| {
            format!("`{name}` is a part of an argument, and the reference lays it out differently")
        })?;
        if let Some(mirror) = self.mirrors.iter().find(|mirror| mirror.region == index) {
            let is_alike = mirror.elements == *elements && !self.case.arrangement.groups.is_empty();
            return is_alike
                .then_some(mirror.object)
                .ok_or_else(|| passed_twice(name));
        }
        let outer = self.unterminated.len();
        let mirror = self.mirror(index, elements, link.copy_align, &object, from.guard)?;
        for (_, is_inner) in &mut self.unterminated[outer..] {
            *is_inner = true;
        }
        Ok(mirror)
    }

    /// A mirror would miss the writes that reach its region by another way.
    pub(crate) fn check_aliases(&self) -> Translated {
        let mut mirrored = self
            .mirrors
            .iter()
            .map(|mirror| &self.regions[mirror.region]);
        let mut given_away = self.given_away.iter().map(|&index| &self.regions[index]);
        let twice = mirrored.find(|region| self.shared.contains(&region.object));
        match twice.or_else(|| given_away.find(|region| self.lent.contains(&region.object))) {
            Some(region) => Err(passed_twice(Name::Root(&region.name))),
            None => Ok(()),
        }
    }

    pub(super) fn share(&mut self, id: ObjectId) {
        if !self.shared.contains(&id) {
            self.shared.push(id);
            let object = self.source.get(self.world, id).ok().flatten();
            let inner = object.map(|object| object.contents.pointees(self.world));
            inner.into_iter().flatten().for_each(|id| self.share(id));
        }
    }

    /// Lets the reference see the NUL that a string was made with, just past the candidate's view.
    fn terminate(&mut self, region: Option<usize>, id: ObjectId, object: &Object) {
        let Some(index) = region else { return };
        match self.regions[index].text {
            Some(Text::Utf8 {
                is_terminated: true,
            }) => {
                let (world, region) = (self.world, &self.regions[index]);
                let mut object = object.clone();
                if let Some(owned) = &region.owned {
                    let (zero, size) =
                        (world.word(0), world.terms.add(region.count, world.word(1)));
                    object
                        .contents
                        .copy(world, zero, &owned.elements, zero, size);
                }
                object.size = world.terms.add(object.size, world.word(1));
                object.terminator = Some(region.count);
                self.memory.insert(world, id, object);
            }
            Some(Text::Utf8 {
                is_terminated: false,
            }) => self.unterminated.push((index, false)),
            _ => {}
        }
    }
}

fn passed_twice(name: Name) -> String {
    format!("`{name}` is passed twice, and the reference lays it out differently")
}
