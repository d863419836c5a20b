//! The reference's inputs, made from the candidate's.

mod callback;
mod family;
mod list;
mod mirror;
mod owner;
mod pointer;
mod represented;
mod scalar;

use keq_explore::{Contents, Memory, ObjectId, Seal, Value, World};
use keq_terms::Term;

use crate::Role;
use crate::bind::{Count, Elements, Link, Member, Tag, VariantLink};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::{Block, Case, Condition, Copied, Fit, Mirror, Region};
use crate::name::Name;
use crate::nodes::Nodes;
use crate::place::{Place, write_bits};

pub struct Translator<'t, 'w> {
    context: &'t Context<'w>,
    pub world: &'t World<'w>,
    /// What holds of the candidate's inputs.
    pub assumed: Term,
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
    /// See [`Harness`](crate::inputs::Harness) for these five.
    pub blocks: Vec<Block>,
    pub lists: Vec<Nodes>,
    pub lent: Vec<ObjectId>,
    pub slack: Vec<Term>,
    pub frontier: Term,
    /// See [`Harness::callbacks`](crate::inputs::Harness::callbacks).
    pub callbacks: Vec<(String, Both<Term>)>,
    /// The regions that the reference has come to own.
    given_away: Vec<usize>,
    /// What holds of the reference's values that are represented.
    pub conditions: Vec<Condition>,
    /// The counts that can be read only once their value is whole: each with its store's position,
    /// its number, and when it exists.
    pending: Vec<(Count, u64, Term, Term)>,
    /// The fields of the memory in hand that do not bind.
    seals: Vec<(Role, Seal)>,
    /// Set when the memory in hand is just a sequence: its length, its size, and where its NUL is.
    open_end: Option<(Term, Term, Option<Term>)>,
    pub fits: Vec<Fit>,
    pub facts: Vec<Term>,
    /// The strings that were passed without a length, and were not made to end in a NUL.
    /// Each says whether it lies behind another pointer, where `c_args` cannot give its length.
    pub unterminated: Vec<(usize, bool)>,
    /// The families of such strings, by name.
    pub unterminated_families: Vec<String>,
    pub is_partial: bool,
    /// See [`Generator::lacks_elements`](crate::inputs::Generator::lacks_elements).
    pub lacks_elements: bool,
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
    /// It lies in an argument itself.
    pub is_argument: bool,
}

impl<'t, 'w> Translator<'t, 'w> {
    pub fn new(
        context: &'t Context<'w>,
        case: &'t Case,
        source: &'t Memory,
        regions: &'t [Region],
        widens: bool,
    ) -> Self {
        let world = &context.world;
        Self {
            context,
            world,
            assumed: world.terms.truth(true),
            blocks: Vec::new(),
            lists: Vec::new(),
            lent: Vec::new(),
            slack: Vec::new(),
            frontier: world.terms.truth(false),
            callbacks: Vec::new(),
            given_away: Vec::new(),
            conditions: Vec::new(),
            pending: Vec::new(),
            seals: Vec::new(),
            open_end: None,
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
            unterminated_families: Vec::new(),
            is_partial: false,
            lacks_elements: false,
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
            self.value(
                &member.link,
                inner,
                into,
                bit.wrapping_add(member.at.reference),
            )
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
                let own = world.decided(from.place.read(world, sides.candidate.width), from.guard);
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
            Link::Pointer(pointer) if self.is_template => {
                self.borrowed_member(pointer, from, (into, bit));
                Ok(())
            }
            Link::Owner(owner) if self.is_template && self.case.has_families => {
                self.owned_member(owner, from, (into, bit));
                Ok(())
            }
            Link::Callback(_) | Link::Recursive(_) if self.is_template => {
                self.is_partial = true;
                Ok(())
            }
            Link::Pointer(pointer) => self.pointer(pointer, from, into, bit),
            Link::Owner(owner) => self.owner(owner, from, into, bit),
            Link::Callback(callback) => self.callback(callback, from, into, bit),
            Link::Represented(inner) => self.represented(inner, from, into, bit),
            Link::Surplus(surplus) => self.surplus(surplus, from, into, bit),
            Link::Recursive(types) => {
                let link = self.context.unfolded(types).map_err(|it| it.why)?;
                self.value(&link, from, into, bit)
            }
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
            .zip((from.place).variants_under(world, from.guard, tags.candidate, &own_tags))
            .enumerate()
        {
            let mut own = before.clone();
            let inner = Source {
                name: Name::Field(&from.name, &variant.name),
                guard: terms.and(from.guard, is_chosen),
                ..from
            };
            if !world.is_false(inner.guard) {
                self.value(&variant.link, inner, &mut own, bit)?;
            }
            if variant.tags.reference.is_none() && tags.reference.width > 0 {
                // A payload that looks like another variant stands for nothing.
                let object =
                    keq_explore::Object::new(world, world.word(u64::MAX >> 1), own.clone());
                let theirs = Vec::from_iter(variants.iter().map(|it| it.tags.reference));
                let place = Place::start(world, &object).plus(bit);
                let others = place
                    .variants(world, tags.reference, &theirs)
                    .into_iter()
                    .enumerate();
                let is_other = terms.any(others.filter(|it| it.0 != index).map(|it| it.1));
                let is_void = terms.and(inner.guard, is_other);
                match self.is_template {
                    // That cannot be said of every element, so the inputs must have none such.
                    true => self.is_partial |= !self.context.is_impossible(is_void),
                    false => self.facts.push(terms.not(is_void)),
                }
            }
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
