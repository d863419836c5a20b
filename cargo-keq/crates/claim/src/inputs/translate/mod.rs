//! The reference's inputs, made from the candidate's.

mod mirror;
mod pointer;
mod scalar;

use keq_explore::{Contents, Memory, ObjectId, Value, World};
use keq_terms::Term;

use crate::bind::{Elements, Link, Member, Tag, VariantLink};
use crate::both::Both;
use crate::inputs::{Case, Copied, Fit, Mirror, Region};
use crate::name::Name;
use crate::place::{Place, write_bits};

pub struct Translator<'t, 'w> {
    pub world: &'t World<'w>,
    pub case: &'t Case,
    pub source: &'t Memory,
    pub regions: &'t [Region],
    /// Gives the reference, wherever it has values that the candidate lacks, a value of its own.
    pub widens: bool,
    pub memory: Memory,
    pub mirrors: Vec<Mirror>,
    /// The objects that both sides see as they are.
    shared: Vec<ObjectId>,
    pub copies: Vec<Copied>,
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
pub struct Source<'s> {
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
            copies: Vec::new(),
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
            Link::Scalar { sides, .. } => {
                let own = from.place.read(world, sides.candidate.width);
                let passed = match link.keeps_bytes() {
                    true => world.partly_initialised(world.address(own), world.gaps(own)),
                    false => Value::number(self.scalar(sides, world.address(own), from)),
                };
                write_bits(world, into, bit, passed);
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
}
