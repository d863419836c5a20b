//! Pointers. Those into arguments and bound globals are compared by where they point; those into
//! constants by what they lead to.

use keq_budget::{Cost, charge};
use keq_explore::{Contents, Object, ObjectId, Origin, Value, World};
use keq_ir::{Mutability, Op, POINTER_BITS};
use keq_terms::Term;

use crate::Role;
use crate::bind::{Count, Elements, PointerLink, Scalar};
use crate::both::Both;
use crate::compare::part::Part;
use crate::compare::{Compared, Comparer, Shown};
use crate::name::Name;
use crate::place::Place;

const UNKNOWN_MEMORY: &str = "points to memory that is no argument, constant or bound global";

/// Two pointers, on the inputs on which each leads into one object or none.
#[derive(Clone, Copy)]
struct Targets {
    objects: Both<Option<ObjectId>>,
    offsets: Both<Term>,
    counts: Both<Option<Term>>,
}

impl Comparer<'_, '_> {
    pub(super) fn pointer(&mut self, link: &PointerLink, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        if link.is_by_value {
            return self.doubt(
                compared,
                terms.truth(true),
                "is an array on one side, and a pointer on the other",
            );
        }
        let pointers = Both::from_fn(|role| {
            let place = compared.places[role].plus(link.sides[role].address_at);
            world.with_evident_provenance(world.as_member(place.read(world, POINTER_BITS)))
        });
        let counts =
            Both::from_fn(|role| compared.places[role].count(world, &link.sides[role].count));
        let are_whole = terms.all(Role::BOTH.map(|role| world.is_initialised(pointers[role])));
        if self.found.walk.is_in_place
            && Role::BOTH
                .iter()
                .all(|&role| world.is_blank(pointers[role]))
        {
            // Its field is left out of the inputs.
            return;
        }
        self.doubt(compared, terms.not(are_whole), "may be left uninitialised");
        for (first_guard, first) in world.targets(pointers.reference.provenance) {
            for (second_guard, second) in world.targets(pointers.candidate.provenance) {
                let compared =
                    compared.when(terms, terms.all([are_whole, first_guard, second_guard]));
                if !world.is_false(compared.guard) {
                    let (objects, offsets) = (
                        Both::new(first, second),
                        pointers.map(|pointer| pointer.bits),
                    );
                    self.targets(
                        link,
                        pointers,
                        Targets {
                            objects,
                            offsets,
                            counts,
                        },
                        compared,
                    );
                }
            }
        }
    }

    fn targets(
        &mut self,
        link: &PointerLink,
        pointers: Both<Value>,
        targets: Targets,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let shown = || pointers.map(Shown::Pointer);
        let is_null = Role::BOTH.map(|role| {
            terms.and(
                terms.truth(targets.objects[role].is_none()),
                world.is_zero(targets.offsets[role]),
            )
        });
        self.differ(compared, terms.xor(is_null[0], is_null[1]), shown);
        self.doubt_length_of_null(link, compared.when(terms, terms.all(is_null)));
        let compared = compared.when(terms, terms.not(terms.any(is_null)));
        self.lengths(link, compared);
        if let Ok(ids) = Both::try_from_fn(|role| targets.objects[role].ok_or(()))
            && matches!(world.origin(ids.reference), Origin::Global(..))
        {
            // A type that binds has its own alignment on each side.
            let asked = world.asked_alignment(ids.reference);
            let is_promised = link.elements.is_none() || asked >= keq_ir::USUAL_ALIGNMENT;
            let lacks = is_promised && world.alignment(ids.candidate) < asked;
            let why = "points to memory that is less aligned than the reference's";
            self.doubt(compared, terms.truth(lacks), why);
        }
        let Some((is_same, is_evident)) = self.is_same_place(link, targets) else {
            return self.contents(link, targets, compared);
        };
        // No element is reached through an empty slice, so where it points is not its value.
        let is_empty =
            (targets.counts.reference).map_or(terms.truth(false), |count| world.is_zero(count));
        let is_elsewhere = terms.not(terms.or(is_same, is_empty));
        self.differ(compared.when(terms, is_evident), is_elsewhere, shown);
        let why = "points into memory that the sides lay out differently";
        self.doubt(
            compared.when(terms, terms.not(is_evident)),
            is_elsewhere,
            why,
        );
        if let (Some(id), Some(count)) = (targets.objects.candidate, targets.counts.candidate) {
            let end = terms.add(
                targets.offsets.candidate,
                terms.mul(count, world.word(link.candidate_stride)),
            );
            let size = self.context.object(self.memory.candidate, id).size;
            self.doubt_length(link, compared.when(terms, is_same), terms.equal(end, size));
        }
        let is_shared =
            |&id: &ObjectId| targets.objects.is_same() || world.membership(id).is_some();
        if let (Some(id), None) = (
            targets.objects.candidate.filter(is_shared),
            targets.counts.candidate,
        ) {
            let sizes = self
                .memory
                .map(|memory| self.context.object(memory, id).size);
            let is_unterminated = terms.less(sizes.candidate, sizes.reference);
            self.doubt(
                compared,
                is_unterminated,
                "points into a string that has a NUL after it on one side only",
            );
        }
        if link.needs_terminator {
            self.contents(link, targets, compared.when(terms, is_same));
        }
    }

    /// The numbers of elements, if both sides record theirs.
    pub(super) fn lengths(&mut self, link: &PointerLink, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let count = |role: Role| {
            compared.places[role]
                .count_with_gaps(world, &link.sides[role].count)
                .ok_or(())
        };
        let Ok(counts) = Both::try_from_fn(count) else {
            return;
        };
        let agree = self.agree_with_gaps(
            counts,
            terms.equal(counts.reference.bits, counts.candidate.bits),
        );
        let name = Name::Field(&compared.name, "len()");
        self.differ(Compared { name, ..compared }, terms.not(agree), || {
            counts.map(|count| Shown::Scalar(Scalar::length(), count))
        });
    }

    /// Another language's caller can see a length beside a null pointer, and `None` has none.
    pub(super) fn doubt_length_of_null(&mut self, link: &PointerLink, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let count = &link.sides.reference.count;
        if matches!(count, Count::Stored { .. })
            && !self.context.sides.map(|side| &side.language).is_same()
            && let Some(length) = compared.places.reference.count_with_gaps(world, count)
        {
            let is_set = terms.and(
                world.is_initialised(length),
                terms.not(world.is_zero(length.bits)),
            );
            let why = "is null on both sides, but the reference gives it a length";
            self.doubt(compared, is_set, why);
        }
    }

    /// A bare pointer stands for a slice only if that reaches the end of its memory.
    fn doubt_length(&mut self, link: &PointerLink, compared: Compared, reaches_end: Term) {
        if link.is_slice && link.sides.reference.count == Count::Unknown {
            let is_cut = self.context.world.terms.not(reaches_end);
            self.doubt(
                compared,
                is_cut,
                "has a length of which the reference keeps no record",
            );
        }
    }

    /// Two bits: both point to the same place; and each evidently points to a value of its type.
    /// `None` if neither is in an argument or a bound global.
    fn is_same_place(&self, link: &PointerLink, targets: Targets) -> Option<(Term, Term)> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (context, harness) = (self.context, self.harness);
        let members = (targets.objects).map(|id| id.and_then(|id| world.membership(id)));
        if let (Some(theirs), Some(own)) = (members.reference, members.candidate) {
            let is_same = terms.all([
                terms.truth(theirs.0 == own.0),
                terms.equal(theirs.1, own.1),
                terms.equal(targets.offsets.reference, targets.offsets.candidate),
            ]);
            return Some((is_same, terms.truth(false)));
        } else if members.reference.or(members.candidate).is_some() {
            return Some((terms.truth(false), terms.truth(false)));
        }
        let is_borrowed = |&index: &usize| {
            let region = &harness.regions[index];
            region.owned.is_none() || harness.lent.contains(&region.object)
        };
        charge(Cost::CHUNK, harness.regions.len());
        let regions = (0..harness.regions.len())
            .filter(|&index| {
                let ids = harness.objects_of(index);
                (Role::BOTH.iter()).any(|&role| targets.objects[role] == Some(ids[role]))
            })
            .filter(is_borrowed)
            .map(|index| harness.views(index));
        let globals = harness.globals.iter().enumerate().map(|(index, &ids)| {
            let strides = context.sides.map(|side| side.globals[index].ty.size);
            (
                ids,
                Elements {
                    strides,
                    link: context.binding.globals[index].link.clone(),
                },
            )
        });
        let hosts = (harness.arrangement.hosts.values()).map(|&ids| (ids, Elements::unsigned(1)));
        let is_same = |ids: Both<ObjectId>, elements: &Elements| {
            let offsets = targets.offsets;
            if elements.keeps_bytes() {
                return (
                    terms.equal(offsets.reference, offsets.candidate),
                    terms.truth(true),
                );
            }
            let wanted = link.elements.as_ref().map(|own| &own.link);
            let objects = Both::from_fn(|role| context.object(self.memory[role], ids[role]));
            let places = objects.as_ref().map(|it| Place::start(world, it));
            let holds_on = |roles| {
                Part {
                    world,
                    wanted,
                    roles,
                }
                .among(elements, places, offsets)
            };
            let is_evident = terms.and(holds_on(&[Role::Reference]), holds_on(&[Role::Candidate]));
            (holds_on(&Role::BOTH), is_evident)
        };
        let mut is_either_known = false;
        for (ids, elements) in regions.chain(globals).chain(hosts) {
            if targets.objects == ids.map(Some) {
                return Some(is_same(ids, &elements));
            }
            is_either_known |=
                (Role::BOTH.iter()).any(|&role| targets.objects[role] == Some(ids[role]));
        }
        let blocks = self.found.walk.blocks.iter();
        let blocks = blocks.filter(|(_, ids, _)| targets.objects == ids.map(Some));
        let each = blocks.map(|(when, ids, elements)| {
            let (is_same, is_evident) = is_same(*ids, elements);
            (terms.and(*when, is_same), terms.and(*when, is_evident))
        });
        let owned = each.reduce(|one, other| (terms.or(one.0, other.0), terms.or(one.1, other.1)));
        // What a block holds, the other side may keep in a struct.
        let is_in_block = targets
            .objects
            .candidate
            .is_some_and(|id| world.is_on_heap(id));
        owned.or((is_either_known && !is_in_block).then(|| (terms.truth(false), terms.truth(true))))
    }

    /// The object, if what it holds is the pointer's value.
    fn readable(&self, link: &PointerLink, role: Role, id: Option<ObjectId>) -> Option<Object> {
        let (world, id) = (&self.context.world, id?);
        let is_value = match world.origin(id) {
            Origin::Allocated { .. } => {
                link.needs_terminator && self.found.walk.blocks.iter().any(|it| it.1[role] == id)
            }
            Origin::Given { .. } => link.needs_terminator,
            _ => {
                matches!(world.global(id), Ok(Some((global, _))) if global.mutability == Mutability::Constant)
            }
        };
        self.memory[role].get(world, id).ok()?.filter(|_| is_value)
    }

    fn contents(&mut self, link: &PointerLink, targets: Targets, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let Targets {
            mut offsets,
            counts,
            ..
        } = targets;
        let mut objects = Both::from_fn(|role| self.readable(link, role, targets.objects[role]));
        let mut compared = compared;
        // An empty string or vector needs no memory, and has a made-up address.
        if let (None, Some(count), Some(_)) = (
            targets.objects.candidate,
            counts.candidate,
            &objects.reference,
        ) {
            self.doubt(compared, terms.not(world.is_zero(count)), UNKNOWN_MEMORY);
            compared = compared.when(terms, world.is_zero(count));
            offsets.candidate = world.word(0);
            objects.candidate = Some(Object::new(world, world.word(0), Contents::uninitialised()));
        }
        let Ok(objects) = Both::try_from_fn(|role| objects[role].as_ref().ok_or(())) else {
            let is_harmless = match counts.candidate {
                Some(count) if link.sides.reference.count != Count::Unknown => world.is_zero(count),
                None if targets.objects == Both::twice(None) => {
                    terms.equal(offsets.reference, offsets.candidate)
                }
                _ => terms.truth(false),
            };
            return self.doubt(compared, terms.not(is_harmless), UNKNOWN_MEMORY);
        };
        let places = Both::from_fn(|role| Place {
            object: objects[role],
            offset: offsets[role],
            bit: 0,
        });
        if let Ok(ids) = Both::try_from_fn(|role| targets.objects[role].ok_or(())) {
            let are_apart = terms.truth(self.are_named_apart(ids));
            self.doubt(
                compared,
                are_apart,
                "points to globals with different symbols",
            );
        }
        // A reference to one byte of a constant stands for a string.
        let is_one_byte =
            link.sides.candidate.count == Count::Fixed(1) && link.candidate_stride == 1;
        let count = counts.candidate.filter(|_| !is_one_byte);
        self.elements_at(link, count, Compared { places, ..compared });
    }

    /// Compares `count` elements, or without one, all that the objects hold from there on.
    pub(super) fn elements_at(
        &mut self,
        link: &PointerLink,
        count: Option<Term>,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let places = compared.places;
        let bytes = (link.candidate_stride == 1).then(|| Elements::unsigned(1));
        let Some(elements) = link.elements.as_ref().or(bytes.as_ref()) else {
            return self.doubt(compared, terms.truth(true), UNKNOWN_MEMORY);
        };
        let room = room_for(world, elements, places);
        // A bare pointer into a constant gives access to all that follows.
        let count = count.unwrap_or_else(|| {
            let is_uneven = terms.not(terms.equal(room.reference, room.candidate));
            self.doubt(
                compared,
                is_uneven,
                "points into constants of different sizes",
            );
            terms.select(
                terms.less(room.reference, room.candidate),
                room.reference,
                room.candidate,
            )
        });
        self.require_room(link, elements, count, compared);
        self.doubt_length(link, compared, terms.equal(count, room.reference));
        self.sequence(elements, count, compared);
        if link.needs_terminator {
            for (_, index) in self.indices(count, compared.name) {
                let is_nul =
                    world.is_zero(places.reference.element(world, index, 1).number(world, 8));
                self.differ(
                    compared,
                    terms.and(terms.less(index, count), is_nul),
                    || in_words("shorter", "longer"),
                );
            }
            self.terminator(compared, count);
        }
    }

    /// Each side has so many elements there, and its NUL.
    pub(super) fn require_room(
        &mut self,
        link: &PointerLink,
        elements: &Elements,
        count: Term,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let room = room_for(world, elements, compared.places);
        for role in Role::BOTH {
            let Place { object, offset, .. } = compared.places[role];
            let terminator = u64::from(link.needs_terminator && role == Role::Reference);
            let is_held = terms.all([
                object.is_live,
                terms.less_or_equal(offset, object.size),
                terms.less_or_equal(terms.add(count, world.word(terminator)), room[role]),
            ]);
            self.differ(compared, terms.not(is_held), || match role {
                Role::Reference => in_words("too short", "longer"),
                Role::Candidate => in_words("longer", "too short"),
            });
        }
    }
}

/// How many elements fit between each place and the end of its object.
fn room_for(world: &World, elements: &Elements, places: Both<Place>) -> Both<Term> {
    Both::from_fn(|role| {
        let rest = (world.terms).sub(places[role].object.size, places[role].offset);
        let stride = world.word(elements.strides[role].max(1));
        world.terms.apply(Op::UnsignedDiv, &[rest, stride])
    })
}

/// What each side does, in words.
pub(super) fn in_words(reference: &str, candidate: &str) -> Both<Shown> {
    Both::new(reference, candidate).map(|text| Shown::Text(text.into()))
}
