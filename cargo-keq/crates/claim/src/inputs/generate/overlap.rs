//! One stretch of memory behind several pointers, or a global that some lead into.
//!
//! Each pointer starts at an offset that is an input, and is split into cases as a length is. The
//! stretch has no gaps, so an access that misses all of the pointers' memory is still a fault.

use std::sync::Arc;

use keq_explore::{ObjectId, Provenance, Value};
use keq_ir::{Op, Type, TypeKind};
use keq_terms::Term;

use crate::bind::innermost;
use crate::inputs::generate::{Generated, Generator, Sequence, Size};
use crate::inputs::{Length, Text, Window, utf8};
use crate::name::Name;

/// Whether every pattern of bits is one of its values.
fn is_plain(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Integer { .. } | TypeKind::Byte { .. } | TypeKind::Float => true,
        TypeKind::Array { element, .. } => is_plain(element),
        TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => {
            fields.iter().all(|field| is_plain(&field.ty))
        }
        _ => ty.size == 0,
    }
}

/// The type of the stretch's elements. Pointers to one type overlap by whole values, since the
/// aliasing rules allow no other way.
fn common_element(members: &[(&str, Sequence)]) -> Generated<Arc<Type>> {
    let first = innermost(members[0].1.element);
    let is_alike =
        |(_, own): &(&str, Sequence)| innermost(own.element) == first && own.align == first.align;
    if members.iter().all(is_alike) && first.size > 0 {
        return Ok(Arc::new(first.clone()));
    }
    if let Some((name, own)) = members.iter().find(|(_, own)| !is_plain(own.element)) {
        return Err(format!(
            "`{name}` points to a `{}`, whose bytes cannot be those of another type too",
            own.element.name
        ));
    }
    let aligns = members
        .iter()
        .map(|(_, own)| own.align.min(own.element.align));
    let size = aligns.fold(8, u64::min);
    Ok(Arc::new(Type::new(
        format!("{size} bytes"),
        size,
        size,
        TypeKind::Integer { signed: false },
    )))
}

/// Where a pointer's memory lies in what it shares.
struct Span {
    /// In bytes.
    offset: Term,
    count: Term,
    /// Its first element of what is shared, and the one after its last.
    range: [Term; 2],
    lengths: Vec<Length>,
}

impl Generator<'_, '_> {
    /// The addresses of pointers that overlap or touch, but for the pairs that stay `apart`.
    pub(crate) fn overlapping(
        &mut self,
        members: &[(&str, Sequence)],
        apart: impl Fn(usize, usize) -> bool,
    ) -> Generated<Vec<Value>> {
        let (world, terms) = (self.world, self.world.terms);
        let element = common_element(members)?;
        let align = members.iter().map(|(_, own)| own.align).fold(1, u64::max);
        let spans = self.spans(members, element.size, apart);
        self.require_one_stretch(&spans, (align / element.size).max(1));
        let ends = spans.iter().map(|span| span.range[1]);
        let count = ends.fold(world.word(0), |most, end| {
            terms.select(terms.less(most, end), end, most)
        });
        let whole = Sequence {
            element: &element,
            align,
            size: Size::Derived(count),
            text: None,
            is_writable: members.iter().any(|(_, own)| own.is_writable),
            is_optional: false,
            guess: members.iter().filter_map(|(_, own)| own.guess()).max(),
        };
        let names = Vec::from_iter(members.iter().map(|&(name, _)| name));
        let (address, _) =
            self.region(&whole, Name::Root(&format!("shared({})", names.join(", "))))?;
        let Provenance::Object(id) = address.provenance else {
            unreachable!("a region is one object")
        };
        self.open_windows(id, members, spans)
    }

    /// The addresses of pointers that lead anywhere into a global that holds `ty`s.
    pub fn within(
        &mut self,
        global: ObjectId,
        ty: &Type,
        members: &[(&str, Sequence)],
        apart: impl Fn(usize, usize) -> bool,
    ) -> Generated<Vec<Value>> {
        let (world, terms) = (self.world, self.world.terms);
        let element = common_element(members)?;
        let unit = match *element == *innermost(ty) {
            true => element.size,
            false if is_plain(&element) => element.align,
            false => {
                let (name, global) = (members[0].0, world.name(global));
                return Err(format!(
                    "the bytes of `{global}` cannot be those of `{name}` too"
                ));
            }
        };
        let object = self
            .memory
            .get_mut(world, global)
            .expect("a run has used it");
        let count = terms.apply(Op::UnsignedDiv, &[object.size, world.word(unit)]);
        let spans = self.spans(members, unit, apart);
        let ends = spans.iter().flat_map(|span| span.range);
        (self.facts).extend(ends.map(|end| terms.less_or_equal(end, count)));
        self.open_windows(global, members, spans)
    }

    /// Any place for each pointer, among elements of `unit` bytes.
    fn spans(
        &mut self,
        members: &[(&str, Sequence)],
        unit: u64,
        apart: impl Fn(usize, usize) -> bool,
    ) -> Vec<Span> {
        let (world, terms) = (self.world, self.world.terms);
        let mut spans = Vec::<Span>::new();
        for (index, (name, own)) in members.iter().enumerate() {
            let (length, variable) = self.length(own, Name::Root(name));
            let is_text = own.text == Some(Text::NulTerminated);
            let count = terms.add(length, world.word(is_text.into()));
            let step = own.align.max(unit);
            let steps = self.start(name, step);
            let start = terms.mul(steps.term, world.word(step / unit));
            let end = terms.add(start, terms.mul(count, world.word(own.element.size / unit)));
            for (_, earlier) in spans.iter().enumerate().filter(|it| apart(it.0, index)) {
                let [other, its_end] = earlier.range;
                self.facts.push(terms.any([
                    terms.equal(start, end),
                    terms.equal(other, its_end),
                    terms.less_or_equal(end, other),
                    terms.less_or_equal(its_end, start),
                ]));
            }
            spans.push(Span {
                offset: terms.mul(steps.term, world.word(step)),
                count,
                range: [start, end],
                lengths: variable.into_iter().chain([steps]).collect(),
            });
        }
        spans
    }

    fn open_windows(
        &mut self,
        object: ObjectId,
        members: &[(&str, Sequence)],
        spans: Vec<Span>,
    ) -> Generated<Vec<Value>> {
        let mut addresses = Vec::new();
        for (span, (name, own)) in spans.into_iter().zip(members) {
            let window = Window {
                name: (*name).to_owned(),
                object,
                element: own.element.clone(),
                offset: span.offset,
                count: span.count,
                is_single: matches!(own.size, Size::Single),
                is_text: own.text == Some(Text::NulTerminated),
                lengths: span.lengths,
            };
            match own.text {
                Some(Text::NulTerminated) => self.require_string(&window),
                Some(Text::Utf8 {
                    is_terminated: false,
                }) => self.require_utf8(&window),
                Some(_) => return Err(format!("`{name}` is a `&str` that needs a NUL after it")),
                None => {}
            }
            addresses.push(Value::pointer(object, window.offset));
            self.windows.push(window);
        }
        Ok(addresses)
    }

    /// The lowest span starts before `limit`, and each other one in or at the end of a lower one.
    fn require_one_stretch(&mut self, spans: &[Span], limit: u64) {
        let (world, terms) = (self.world, self.world.terms);
        for (
            index,
            &Span {
                range: [start, _], ..
            },
        ) in spans.iter().enumerate()
        {
            let others = || {
                let others = spans.iter().enumerate().filter(|it| it.0 != index);
                others.map(|(_, other)| other.range)
            };
            let is_lowest = terms.all(others().map(|[other, _]| terms.less_or_equal(start, other)));
            let follows = others().map(|[other, its_end]| {
                terms.and(
                    terms.less(other, start),
                    terms.less_or_equal(start, its_end),
                )
            });
            let is_first = terms.and(is_lowest, terms.less(start, world.word(limit)));
            self.facts.push(terms.or(is_first, terms.any(follows)));
        }
    }

    /// The window's bytes, if it is known which they are.
    fn bytes(&self, window: &Window) -> Option<Vec<Term>> {
        let world = self.world;
        let (start, count) = world
            .as_word(window.offset)
            .zip(world.as_word(window.count))?;
        let object = self.memory.get(world, window.object).ok()??;
        let read = |index| object.contents.read_at(world, start + index, 1).bits;
        self.case
            .spells_out(count)
            .then(|| (0..count).map(read).collect())
    }

    /// The string has no NUL but its last byte, which a pointer that holds its length promises.
    pub(crate) fn require_no_inner_nul(&mut self, window: &Window) {
        let (world, bytes) = (self.world, self.bytes(window).unwrap_or_default());
        let inner = bytes.iter().rev().skip(1);
        (self.facts).extend(inner.map(|&byte| world.terms.not(world.is_zero(byte))));
    }

    fn require_utf8(&mut self, window: &Window) {
        let bytes = self.bytes(window);
        (self.facts).extend(bytes.map(|bytes| utf8::is_valid(self.world.terms, &bytes)));
    }

    /// Its last byte is a NUL. If an earlier one is too, it is a shorter string with memory after it.
    fn require_string(&mut self, window: &Window) {
        let (world, terms) = (self.world, self.world.terms);
        let object = self
            .memory
            .get_mut(world, window.object)
            .expect("it was just made");
        let last = terms.sub(terms.add(window.offset, window.count), world.word(1));
        let limit = object.limit(world);
        (object.contents).write(world, last, Value::number(terms.constant(0, 8)), limit);
    }
}
