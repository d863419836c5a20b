//! One stretch of memory behind several pointers.
//!
//! Each pointer starts at an offset that is an input, and is split into cases as a length is. The
//! stretch has no gaps, so an access that misses all of the pointers' memory is still a fault.

use std::sync::Arc;

use keq_explore::{Provenance, Value};
use keq_ir::{Type, TypeKind};
use keq_terms::Term;

use crate::bind::innermost;
use crate::inputs::generate::{Generated, Generator, Sequence, Size};
use crate::inputs::{Text, Window, utf8};
use crate::place::Name;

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
    Ok(Arc::new(Type {
        name: format!("{size} bytes"),
        size,
        align: size,
        kind: TypeKind::Integer { signed: false },
    }))
}

impl Generator<'_, '_> {
    /// The addresses of pointers that overlap or touch, but for the pairs that stay `apart`.
    pub fn overlapping(
        &mut self,
        members: &[(&str, Sequence)],
        apart: impl Fn(usize, usize) -> bool,
    ) -> Generated<Vec<Value>> {
        let (world, terms) = (self.world, self.world.terms);
        let element = common_element(members)?;
        let align = members.iter().map(|(_, own)| own.align).fold(1, u64::max);
        let (mut windows, mut ranges) = (Vec::new(), Vec::new());
        for (name, own) in members {
            let (length, variable) = self.length(own, Name::Root(name));
            let is_text = own.text == Some(Text::NulTerminated);
            let count = terms.add(length, world.word(is_text.into()));
            let step = own.align.max(element.size);
            let start = self.start(name, step);
            let first = terms.mul(start.term, world.word(step / element.size));
            let size = terms.mul(count, world.word(own.element.size / element.size));
            ranges.push([first, terms.add(first, size)]);
            windows.push(Window {
                name: (*name).to_owned(),
                region: self.regions.len(),
                element: own.element.clone(),
                offset: terms.mul(start.term, world.word(step)),
                count,
                is_single: matches!(own.size, Size::Single),
                is_text,
                lengths: variable.into_iter().chain([start]).collect(),
            });
        }
        self.require_one_stretch(&ranges, (align / element.size).max(1), apart);
        let ends = ranges.iter().map(|&[_, end]| end);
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
        for (window, (name, own)) in windows.iter_mut().zip(members) {
            // The regions behind the elements' own pointers come first.
            window.region = self.regions.len() - 1;
            match own.text {
                Some(Text::NulTerminated) => self.require_string(window),
                Some(Text::Utf8 {
                    is_terminated: false,
                }) => self.require_utf8(window),
                Some(_) => return Err(format!("`{name}` is a `&str` that needs a NUL after it")),
                None => {}
            }
        }
        let addresses = windows
            .iter()
            .map(|it| Value::pointer(id, it.offset))
            .collect();
        self.windows.extend(windows);
        Ok(addresses)
    }

    /// The lowest range starts before `limit`, and each other one in or at the end of a lower one.
    fn require_one_stretch(
        &mut self,
        ranges: &[[Term; 2]],
        limit: u64,
        apart: impl Fn(usize, usize) -> bool,
    ) {
        let (world, terms) = (self.world, self.world.terms);
        for (index, &[start, end]) in ranges.iter().enumerate() {
            let others =
                || (ranges.iter().copied().enumerate()).filter(|&(other, _)| other != index);
            let is_lowest =
                terms.all(others().map(|(_, [other, _])| terms.less_or_equal(start, other)));
            let follows = others().map(|(_, [other, its_end])| {
                terms.and(
                    terms.less(other, start),
                    terms.less_or_equal(start, its_end),
                )
            });
            let is_first = terms.and(is_lowest, terms.less(start, world.word(limit)));
            self.facts.push(terms.or(is_first, terms.any(follows)));
            for (_, [other, its_end]) in others().filter(|&(other, _)| apart(index, other)) {
                let is_either_empty =
                    terms.or(terms.equal(start, end), terms.equal(other, its_end));
                let ordered = [
                    terms.less_or_equal(end, other),
                    terms.less_or_equal(its_end, start),
                ];
                self.facts
                    .push(terms.or(is_either_empty, terms.any(ordered)));
            }
        }
    }

    /// The window's bytes, if it is known which they are.
    fn bytes(&self, window: &Window) -> Option<Vec<Term>> {
        let world = self.world;
        let (start, count) = world
            .as_word(window.offset)
            .zip(world.as_word(window.count))?;
        let object = self
            .memory
            .get(world, self.regions[window.region].object)
            .ok()??;
        let read = |index| object.contents.read_at(world, start + index, 1).bits;
        self.case
            .spells_out(count)
            .then(|| (0..count).map(read).collect())
    }

    /// The string has no NUL but its last byte, which a pointer that holds its length promises.
    pub fn require_no_inner_nul(&mut self, window: &Window) {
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
        let id = self.regions[window.region].object;
        let object = self.memory.get_mut(world, id).expect("it was just made");
        let last = terms.sub(terms.add(window.offset, window.count), world.word(1));
        let limit = object.limit(world);
        (object.contents).write(world, last, Value::number(terms.constant(0, 8)), limit);
    }
}
