//! The reference's inputs, made from the candidate's.

mod scalar;

use keq_explore::{Contents, Memory, Object, ObjectId, Origin, Provenance, Targets, Value, World};
use keq_ir::{Mutability, POINTER_BITS};
use keq_terms::{Reading, Term};

use crate::bind::{Count, Elements, Link, Member, PointerLink, Scalar, Tag, VariantLink};
use crate::both::Both;
use crate::inputs::{Case, Fit, Mirror, Region, Text};
use crate::place::{Name, Place, write_bits};

fn passed_twice(name: Name) -> String {
    format!("`{name}` is passed twice, and the reference lays it out differently")
}

fn reference_stride(link: &PointerLink) -> u64 {
    (link.elements.as_ref()).map_or(link.candidate_stride, |elements| elements.strides.reference)
}

fn copy_id(world: &World, link: &PointerLink, name: Name) -> ObjectId {
    world.given(&format!("a copy of {name}"), link.copy_align, false)
}

pub(crate) struct Translator<'t, 'w> {
    pub world: &'t World<'w>,
    pub case: &'t Case,
    pub source: &'t Memory,
    pub regions: &'t [Region],
    /// Gives the reference, wherever it has values that the candidate lacks, a value of its own.
    pub widens: bool,
    pub memory: Memory,
    pub mirrors: Vec<Mirror>,
    /// The objects that both sides see as they are.
    pub shared: Vec<ObjectId>,
    pub constant_copies: Vec<ObjectId>,
    pub fits: Vec<Fit>,
    pub facts: Vec<Term>,
    /// The strings that were passed without a length, and were not made to end in a NUL.
    /// Each says whether it lies behind another pointer, where `c_args` cannot give its length.
    pub unterminated: Vec<(usize, bool)>,
    pub is_partial: bool,
    /// Whether the value in hand stands for any element of a sequence.
    is_template: bool,
}

/// Why an input cannot be passed, as a sentence.
type Translated<T = ()> = Result<T, String>;

/// A value to translate.
#[derive(Clone, Copy)]
pub(crate) struct Source<'s> {
    pub place: Place<'s>,
    pub name: Name<'s>,
    /// One bit: it exists.
    pub guard: Term,
}

impl<'t, 'w> Translator<'t, 'w> {
    pub fn new(
        world: &'t World<'w>,
        case: &'t Case,
        source: &'t Memory,
        regions: &'t [Region],
        widens: bool,
    ) -> Self {
        Self {
            world,
            case,
            source,
            regions,
            widens,
            memory: source.clone(),
            mirrors: Vec::new(),
            shared: Vec::new(),
            constant_copies: Vec::new(),
            fits: Vec::new(),
            facts: Vec::new(),
            unterminated: Vec::new(),
            is_partial: false,
            is_template: false,
        }
    }

    pub fn members(
        &mut self,
        members: &[Member],
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        members.iter().try_for_each(|member| {
            let inner = Source {
                place: from.place.plus(member.at.candidate),
                name: Name::Field(&from.name, &member.name),
                ..from
            };
            self.value(&member.link, inner, into, bit + member.at.reference)
        })
    }

    pub fn value(
        &mut self,
        link: &Link,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let world = self.world;
        match link {
            Link::Scalar { sides, by_bits } => {
                let bits = from.place.number(world, sides.candidate.width);
                let converted = if *by_bits {
                    bits
                } else {
                    self.scalar(sides, bits, from)
                };
                write_bits(world, into, bit, Value::number(converted));
                Ok(())
            }
            Link::Record(members) => self.members(members, from, into, bit),
            Link::Array { count, elements } => self.elements(elements, *count, from, into, bit),
            Link::Variants { tags, variants } => self.variants(*tags, variants, from, into, bit),
            Link::Pointer(pointer) => self.pointer(pointer, from, into, bit),
        }
    }

    fn elements(
        &mut self,
        elements: &Elements,
        count: u64,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        (0..count).try_for_each(|index| {
            let place = from.place.plus(index * elements.strides.candidate * 8);
            let element = Source {
                place,
                name: Name::Element(&from.name, Some(index)),
                ..from
            };
            self.value(
                &elements.link,
                element,
                into,
                bit + index * elements.strides.reference * 8,
            )
        })
    }

    fn variants(
        &mut self,
        tags: Both<Tag>,
        variants: &[VariantLink],
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let (world, terms) = (self.world, self.world.terms);
        let own_tags: Vec<_> = variants
            .iter()
            .map(|variant| variant.tags.candidate)
            .collect();
        let before = into.clone();
        for (index, (variant, is_chosen)) in variants
            .iter()
            .zip(from.place.variants(world, tags.candidate, &own_tags))
            .enumerate()
        {
            let mut own = before.clone();
            let inner = Source {
                name: Name::Field(&from.name, &variant.name),
                guard: terms.and(from.guard, is_chosen),
                ..from
            };
            self.value(&variant.link, inner, &mut own, bit)?;
            if let Some(tag) = variant.tags.reference.filter(|_| tags.reference.width > 0) {
                write_bits(
                    world,
                    &mut own,
                    bit + tags.reference.at,
                    Value::number(terms.constant(tag, tags.reference.width)),
                );
            }
            *into = if index == 0 {
                own
            } else {
                Contents::select(world, is_chosen, &own, into)
            };
        }
        Ok(())
    }

    fn pointer(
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
        let mut is_null = terms.truth(false);
        if link.is_by_value {
            address = self.copy(link, from)?;
        } else if let Some(object) = self.source_of_copy(link, address, from.name) {
            let place = Place {
                object: &object,
                offset: address.bits,
                bit: 0,
            };
            address = self.copy(link, Source { place, ..from })?;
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
        write_bits(world, into, bit + link.sides.reference.address_at, address);
        if let Some(at) = link.sides.reference.capacity_at {
            let missing = || format!("only the reference can grow `{}`", from.name);
            let own = from
                .place
                .plus(link.sides.candidate.capacity_at.ok_or_else(missing)?);
            write_bits(world, into, bit + at, own.read(world, POINTER_BITS));
        }
        if let (Count::Stored { at, scalar }, Some(count)) = (&link.sides.reference.count, count) {
            let (length, fits) = Scalar::length().convert(
                terms,
                terms.select(is_null, world.word(0), count),
                scalar,
            );
            self.facts.push(world.implies(from.guard, fits));
            write_bits(
                world,
                into,
                bit.wrapping_add_signed(*at),
                Value::number(length),
            );
        }
        Ok(())
    }

    /// The object that the pointer leads into, if the reference needs the elements there in its own
    /// layout and no caller can see a write: it is a by-value argument, or is borrowed immutably.
    fn source_of_copy(&mut self, link: &PointerLink, address: Value, name: Name) -> Option<Object> {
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
        } else if needs_copy && read_only && is_part {
            self.constant_copies.push(copy_id(world, link, name));
        } else {
            return None;
        }
        Some(object)
    }

    /// A pointer to a copy of the elements that start at `from`.
    fn copy(&mut self, link: &PointerLink, from: Source) -> Translated<Value> {
        let world = self.world;
        let Count::Fixed(count) = link.sides.candidate.count else {
            unreachable!("only a fixed number of elements is copied")
        };
        let mut contents = Contents::uninitialised();
        let stride = reference_stride(link);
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
        let id = copy_id(world, link, from.name);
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
        if self.mirrors.iter().any(|mirror| mirror.region == index) {
            return Err(passed_twice(name));
        }
        let outer = self.unterminated.len();
        let mirror = self.mirror(index, elements, link.copy_align, &object, from.guard)?;
        for (_, is_inner) in &mut self.unterminated[outer..] {
            *is_inner = true;
        }
        Ok(mirror)
    }

    /// A mirror would miss the writes that reach its region by another way.
    pub fn check_aliases(&self) -> Translated {
        let mut mirrored = self
            .mirrors
            .iter()
            .map(|mirror| &self.regions[mirror.region]);
        match mirrored.find(|region| self.shared.contains(&region.object)) {
            Some(region) => Err(passed_twice(Name::Root(&region.name))),
            None => Ok(()),
        }
    }

    fn share(&mut self, id: ObjectId) {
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
                let size = self.world.terms.add(object.size, self.world.word(1));
                self.memory.insert(
                    self.world,
                    id,
                    Object {
                        size,
                        terminator: Some(object.size),
                        ..object.clone()
                    },
                );
            }
            Some(Text::Utf8 {
                is_terminated: false,
            }) => self.unterminated.push((index, false)),
            _ => {}
        }
    }

    /// Translates an unknown number of elements, by translating one whose index is a placeholder.
    fn by_rule(&mut self, elements: &Elements, count: Term, from: Source) -> Translated<Contents> {
        let (world, terms) = (self.world, self.world.terms);
        let index = world.element_index();
        let element = Source {
            place: from.place.element(world, index, elements.strides.candidate),
            name: Name::Element(&from.name, None),
            guard: terms.and(from.guard, terms.less(index, count)),
        };
        let (mut template, earlier) = (Contents::uninitialised(), self.fits.len());
        self.is_template = true;
        self.value(&elements.link, element, &mut template, 0)?;
        self.is_template = false;
        // That every element fits cannot be said of an unknown number of them. That one does not can.
        if !self.widens {
            self.is_partial |= self.fits.len() > earlier;
            self.fits.truncate(earlier);
        }
        let any_index = terms.variable(
            &format!("a misfit's index in {}", from.name),
            POINTER_BITS,
            Reading::Unsigned,
        );
        for fit in &mut self.fits[earlier..] {
            let parts = terms.substitute(&[fit.bits, fit.holds], &[(index, any_index)]);
            (fit.bits, fit.holds) = (parts[0], parts[1]);
        }
        Ok(Contents::elements(elements.strides.reference, template))
    }

    fn mirror(
        &mut self,
        index: usize,
        elements: &Elements,
        align: u64,
        object: &Object,
        guard: Term,
    ) -> Translated<ObjectId> {
        let (world, terms) = (self.world, self.world.terms);
        let region = &self.regions[index];
        let (root, place, stride) = (
            Name::Root(&region.name),
            Place::start(world, object),
            elements.strides.reference,
        );
        let mut contents = Contents::uninitialised();
        match world.as_word(region.count) {
            _ if region.is_single => self.value(
                &elements.link,
                Source {
                    place,
                    name: Name::Target(&root),
                    guard,
                },
                &mut contents,
                0,
            )?,
            Some(count) if self.case.spells_out(count) => {
                self.elements(
                    elements,
                    count,
                    Source {
                        place,
                        name: root,
                        guard,
                    },
                    &mut contents,
                    0,
                )?;
            }
            _ if crate::bind::has_pointers(&region.element) => self.is_partial = true,
            _ => {
                contents = self.by_rule(
                    elements,
                    region.count,
                    Source {
                        place,
                        name: root,
                        guard,
                    },
                )?
            }
        }
        self.facts
            .push(terms.less_or_equal(region.count, world.word(i64::MAX as u64 / stride.max(1))));
        let is_read_only = matches!(
            world.origin(region.object),
            Origin::Given {
                read_only: true,
                ..
            }
        );
        let id = world.given(
            &format!("{} in the reference", region.name),
            align,
            is_read_only,
        );
        self.memory.insert(
            world,
            id,
            Object::new(world, terms.mul(region.count, world.word(stride)), contents),
        );
        self.mirrors.push(Mirror {
            region: index,
            object: id,
            elements: elements.clone(),
        });
        Ok(id)
    }
}
