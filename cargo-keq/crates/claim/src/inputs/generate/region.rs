//! The memory behind the candidate's pointers.

use std::sync::Arc;

use keq_explore::{Contents, Guess, Object, Provenance, Value, Watch};
use keq_ir::{Extent, POINTER_BITS, PointerType, Type};
use keq_terms::{Reading, Term, Terms};

use crate::bind::{Count, Scalar, needs_objects, padding, pointee, store_of};
use crate::inputs::generate::owner::{is_edge, repeats};
use crate::inputs::generate::{Generated, Generator};
use crate::inputs::{Length, Region, Text, utf8};
use crate::name::Name;
use crate::place::write_bits;

/// In a case of constants, the length of a sequence that lies within another, unless the fill has one.
const INNER_LENGTH: u64 = 2;
const MOST_BYTES: u64 = i64::MAX as u64;

/// The shape of the memory behind a pointer.
pub struct Sequence<'s> {
    pub element: &'s Arc<Type>,
    /// What its address is a multiple of.
    pub align: u64,
    pub size: Size,
    pub text: Option<Text>,
    pub is_writable: bool,
    /// Null is among the inputs too.
    pub is_optional: bool,
    pub guess: Option<Guess>,
}

impl Sequence<'_> {
    /// The edges that nobody stated.
    pub fn guess(&self) -> Option<Guess> {
        let may_run_on = self.element.is_flexible() && !matches!(self.size, Size::Any);
        (self.guess).or(may_run_on.then_some(Guess::StartAndEnd))
    }
}

#[derive(Clone, Copy)]
pub enum Size {
    Single,
    Fixed(u64),
    Any,
    /// It follows from other lengths.
    Derived(Term),
    /// The user computes the count from other inputs.
    Given {
        count: Term,
        as_written: Term,
    },
}

impl Generator<'_, '_> {
    /// The memory that a pointer's type describes.
    pub fn sequence<'s>(&self, pointer: &'s PointerType, name: Name) -> Generated<Sequence<'s>> {
        let (element, count) = pointee(pointer);
        let size = match count {
            Count::Unknown if pointer.extent == Extent::Arbitrary => Size::Any,
            Count::Unknown => {
                return Err(format!("nothing says how much memory `{name}` points to"));
            }
            Count::Fixed(_) if Arc::ptr_eq(element, &pointer.target) => Size::Single,
            Count::Fixed(count) => Size::Fixed(count),
            _ => Size::Any,
        };
        let text = match pointer.extent {
            Extent::Utf8 { .. } => Some(Text::Utf8 {
                is_terminated: self.case.terminated.contains(&name.to_string()),
            }),
            Extent::NulTerminated { .. } => Some(Text::NulTerminated),
            _ => None,
        };
        Ok(Sequence {
            element,
            align: element.align,
            size,
            text,
            is_writable: pointer.writable,
            is_optional: pointer.optional,
            guess: (pointer.extent == Extent::Arbitrary).then_some(Guess::Start),
        })
    }

    pub fn pointer(
        &mut self,
        ty: &Type,
        pointer: &PointerType,
        name: Name,
        into: &mut Contents,
        bit: u64,
    ) -> Generated {
        let (world, terms) = (self.world, self.world.terms);
        let (element, count) = pointee(pointer);
        if pointer.extent == Extent::Unfollowed {
            self.write_scalar(&Scalar::length(), name, into, bit + pointer.address_at * 8);
            return Ok(());
        }
        let nulls = &self.case.arrangement.null_within;
        if !nulls.is_empty() && nulls.contains(&name.to_string()) {
            let null = Value::number(world.word(0));
            write_bits(world, into, bit + pointer.address_at * 8, null);
            return Ok(());
        }
        if let Some(length) = self.case.chain.filter(|_| is_edge(ty)) {
            let address = self.chain(ty, pointer, length, name)?;
            write_bits(world, into, bit + pointer.address_at * 8, address);
            return Ok(());
        }
        let sequence = self.sequence(pointer, name)?;
        let was_present = self.is_present;
        let is_some = if pointer.optional {
            self.variable(&format!("{name}.is_some()"), 1, Reading::Bool)
        } else {
            terms.truth(true)
        };
        self.is_present = terms.and(was_present, is_some);
        let address = match store_of(ty) {
            _ if self.is_template => {
                let address = self.family((ty, pointer), name, into, bit)?;
                self.is_partial |= address.is_none();
                Value::number(address.unwrap_or(world.word(0)))
            }
            Some((store, _)) => self.block((pointer, &store), name, into, bit)?,
            None if repeats(element) => return Err(format!("`{name}` borrows a recursive type")),
            None => {
                let (address, length) = self.region(&sequence, name)?;
                if let Count::Stored { at, .. } = count {
                    write_bits(world, into, bit + at.cast_unsigned(), Value::number(length));
                }
                address
            }
        };
        self.is_present = was_present;
        let is_shared = pointer.extent == Extent::Arbitrary
            || pointer.is_shared_reference() && pointer.writable;
        if let (Some(index), Provenance::Object(id)) = (self.parameter, address.provenance)
            && is_shared
        {
            let watch = Watch {
                parameters: vec![index],
                is_inner: true,
                is_frozen: false,
                element: element.clone(),
            };
            world.watch(id, watch);
        }
        write_bits(
            world,
            into,
            bit + pointer.address_at * 8,
            world.select(is_some, address, Value::number(world.word(0))),
        );
        Ok(())
    }

    /// So many elements in a row, and the NUL of a string that has one.
    pub(super) fn contents(
        &mut self,
        sequence: &Sequence,
        length: Term,
        name: Name,
    ) -> Generated<Contents> {
        let Sequence { element, text, .. } = *sequence;
        match self.world.as_word(length) {
            Some(length) if self.case.spells_out(length) || needs_objects(element) => {
                self.spelled_out(sequence, length, name)
            }
            _ if needs_objects(element) && !self.case.has_families => {
                self.is_partial = true;
                Ok(Contents::uninitialised())
            }
            _ => {
                let is_terminated = text.is_some_and(Text::is_terminated);
                self.is_template = true;
                let template = self.template(element, is_terminated.then_some(length), name)?;
                self.is_template = false;
                let contents = Contents::elements(element.size.max(1), template);
                if matches!(text, Some(Text::Utf8 { .. })) {
                    let is_valid = utf8::is_valid_throughout(self.world, &contents, length);
                    self.universal.push(is_valid);
                }
                Ok(contents)
            }
        }
    }

    /// Makes an object of its own, and gives its address and its number of elements.
    pub fn region(&mut self, sequence: &Sequence, name: Name) -> Generated<(Value, Term)> {
        let (world, terms) = (self.world, self.world.terms);
        let Sequence { element, text, .. } = *sequence;
        let (length, variable_length) = self.length(sequence, name);
        let count = if text == Some(Text::NulTerminated) {
            terms.add(length, world.word(1))
        } else {
            length
        };
        let outer = self.seals.replace(Vec::new());
        let contents = self.contents(sequence, length, name);
        let seals = std::mem::replace(&mut self.seals, outer);
        let id = world.given(&name.to_string(), sequence.align, !sequence.is_writable);
        let contents = contents?;
        (seals.into_iter().flatten()).for_each(|seal| world.seal(id, seal.within(element.size)));
        let guess = sequence.guess();
        if let Some(guess) = guess {
            world.guess_edges(id, guess);
        }
        let object = Object::new(world, terms.mul(count, world.word(element.size)), contents);
        let terminator = (text == Some(Text::NulTerminated)).then_some(length);
        self.memory.insert(
            world,
            id,
            Object {
                terminator,
                ..object
            },
        );
        self.regions.push(Region {
            object: id,
            name: name.to_string(),
            element: element.clone(),
            count,
            is_single: matches!(sequence.size, Size::Single),
            is_present: self.is_present,
            is_optional: sequence.is_optional,
            guess,
            length: variable_length,
            text,
            spare: None,
            owned: None,
        });
        Ok((Value::pointer(id, world.word(0)), count))
    }

    /// The number of elements, not counting a string's NUL.
    pub fn length(&mut self, sequence: &Sequence, name: Name) -> (Term, Option<Length>) {
        let most = MOST_BYTES / sequence.element.size.max(1)
            - u64::from(sequence.text.is_some_and(Text::is_terminated));
        let most = if sequence.element.size == 0 {
            u64::MAX
        } else {
            most
        };
        self.count(format!("{name}.len()"), sequence.size, most)
    }

    /// How many steps of so many bytes a pointer lies into memory that it shares.
    pub fn start(&mut self, name: &str, step: u64) -> Length {
        let (_, start) = self.count(format!("{name}.offset()"), Size::Any, MOST_BYTES / step);
        start.expect("any count is an input")
    }

    fn count(&mut self, name: String, size: Size, most: u64) -> (Term, Option<Length>) {
        let (world, terms) = (self.world, self.world.terms);
        let width = POINTER_BITS - most.leading_zeros();
        let key = terms.variable(&name, width, Reading::Unsigned);
        let fill = (self.case.fill.as_ref()).filter(|_| matches!(size, Size::Any));
        let mut given = None;
        let needed = self
            .case
            .widths
            .get(&key)
            .map_or(width, |&bits| bits.min(width));
        let widened = |bits| terms.zero_extend(terms.extract(bits, 0, needed), POINTER_BITS);
        let most = most.min(u64::MAX >> (POINTER_BITS - needed));
        let pinned = (self.case.pinned(key))
            .or_else(|| Some(fill?.length(&name).unwrap_or(INNER_LENGTH).into()))
            .map(|value| terms.constant(value, POINTER_BITS));
        let term = match size {
            Size::Single => return (world.word(1), None),
            Size::Fixed(count) => return (world.word(count), None),
            Size::Derived(count) => {
                self.facts
                    .push(terms.less_or_equal(count, world.word(most)));
                return (count, None);
            }
            Size::Any => pinned.unwrap_or_else(|| widened(key)),
            Size::Given { count, as_written } => {
                given = Some(as_written);
                self.facts
                    .push(terms.less_or_equal(count, world.word(most)));
                self.facts
                    .extend(pinned.map(|pinned| terms.equal(count, pinned)));
                pinned.unwrap_or_else(|| widened(count))
            }
        };
        self.facts.push(terms.less_or_equal(term, world.word(most)));
        self.facts
            .push(terms.or(self.is_present, world.is_zero(term)));
        (
            term,
            Some(Length {
                name,
                key,
                term,
                given,
            }),
        )
    }

    fn spelled_out(&mut self, sequence: &Sequence, length: u64, name: Name) -> Generated<Contents> {
        let (world, terms) = (self.world, self.world.terms);
        let mut contents = Contents::uninitialised();
        let (element, padding) = (sequence.element, padding(sequence.element));
        if matches!(sequence.size, Size::Single) {
            self.value(element, Name::Target(&name), &mut contents, 0)?;
            self.pad(&padding, Name::Target(&name), &mut contents, 0);
            return Ok(contents);
        }
        self.elements((length, name), |generator, index| {
            let name = Name::Element(&name, Some(index));
            let position = generator.position;
            generator.pad(&padding, name, &mut contents, index * element.size);
            generator.position = position;
            generator.value(element, name, &mut contents, index * element.size * 8)
        })?;
        let Some(text) = sequence.text else {
            return Ok(contents);
        };
        let mut bytes = Vec::from_iter((0..length).map(|at| contents.read_at(world, at, 1).bits));
        if self.case.fill.is_some() && text != Text::NulTerminated {
            bytes = as_utf8(terms, &bytes);
        }
        for (index, byte) in (0..).zip(&mut bytes) {
            if text.is_terminated() {
                *byte = self.restrict(*byte, terms.not(world.is_zero(*byte)), b'a'.into());
            }
            contents.write_at(world, index, Value::number(*byte));
        }
        if text.is_terminated() {
            contents.write_at(world, length, Value::number(terms.constant(0, 8)));
        }
        if text != Text::NulTerminated && self.case.fill.is_none() {
            self.facts.push(utf8::is_valid(terms, &bytes));
        }
        Ok(contents)
    }

    /// Gives an element's padding any values, for the reference to change or to copy.
    fn pad(&mut self, padding: &[u64], name: Name, into: &mut Contents, start: u64) {
        for at in padding {
            let byte = self.variable(&format!("{name}.padding({at})"), 8, Reading::Unsigned);
            into.write_at(self.world, start + at, Value::number(byte));
        }
    }

    /// Any element of a sequence, which is a string's NUL at the `terminator`.
    pub(super) fn template(
        &mut self,
        element: &Type,
        terminator: Option<Term>,
        name: Name,
    ) -> Generated<Contents> {
        let (world, terms) = (self.world, self.world.terms);
        let mut template = Contents::uninitialised();
        self.value(element, Name::Element(&name, None), &mut template, 0)?;
        if let Some(end) = terminator {
            let byte = template.read_at(world, 0, 1).bits;
            let inner = self.restrict(byte, terms.not(world.is_zero(byte)), 1);
            let is_end = terms.equal(world.element_index(), end);
            template = Contents::holding(Value::number(terms.select(
                is_end,
                terms.constant(0, 8),
                inner,
            )));
        }
        Ok(template)
    }
}

/// A fill's constants, with those that are no part of a character made ASCII.
fn as_utf8(terms: &Terms, bytes: &[Term]) -> Vec<Term> {
    let bytes = Vec::from_iter((bytes.iter()).map(|&it| terms.as_constant(it).unwrap_or(0) as u8));
    let mended = bytes.utf8_chunks().flat_map(|chunk| {
        let stray = chunk.invalid().iter().map(|byte| byte & 0x7f);
        chunk.valid().bytes().chain(stray)
    });
    mended.map(|byte| terms.constant(byte.into(), 8)).collect()
}
