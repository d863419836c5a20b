//! Values under a model, as people write them.

use keq_claim::Context;
use keq_claim::bind::{Scalar, Tag, bytes_of, is_empty, maybe_uninitialised, padding, pointee};
use keq_claim::compare::Shown;
use keq_claim::inputs::{Harness, Text, Window};
use keq_claim::place::Place;
use keq_explore::{Memory, Object, ObjectId, Value};
use keq_ir::{Extent, Field, POINTER_BITS, PointerType, Type, TypeKind};
use keq_terms::{Model, Term};

/// Longer sequences are shown by their runs of equal elements, and then cut short.
const MOST_ELEMENTS_SHOWN: usize = 32;
const SHORTEST_RUN_FOLDED: usize = 8;
pub(super) const MOST_ELEMENTS_READ: u64 = 1 << 20;

/// Whose value is shown, which decides what its pointers show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// The place that they point to, if that is in an input.
    Output,
    /// The candidate's memory behind them.
    Input,
}

/// One input of a pair, with the means to show and to run it.
pub struct Renderer<'r, 'w> {
    /// The pair.
    pub context: &'r Context<'w>,
    /// The inputs that it is among.
    pub harness: &'r Harness,
    /// The values of their variables.
    pub model: &'r Model,
}

impl Renderer<'_, '_> {
    pub(crate) fn number(&self, term: Term) -> u128 {
        self.model.value(self.context.world.terms, term)
    }

    /// The object that a pointer leads into, and how far.
    pub fn target(&self, pointer: Value) -> (Option<ObjectId>, u64) {
        let targets = self.context.world.targets(pointer.provenance);
        let object = targets
            .iter()
            .find(|&&(guard, _)| self.number(guard) == 1)
            .and_then(|&(_, object)| object);
        (object, self.number(pointer.bits) as u64)
    }

    pub(crate) fn shown(&self, shown: &Shown) -> String {
        match shown {
            Shown::Scalar(scalar, value) => self.scalar(scalar, *value),
            Shown::Pointer(pointer) => self.address(*pointer),
            Shown::Callback(role, address) => self.callback_name(*role, *address),
            Shown::UserData(pointer) => self.user_data(*pointer),
            Shown::Variant(names) => names
                .iter()
                .find(|(when, _)| self.number(*when) == 1)
                .map_or("no variant".into(), |(_, name)| name.clone()),
            Shown::Text(text) => text.clone(),
            Shown::Freed(true) => "freed".into(),
            Shown::Freed(false) => "not freed".into(),
        }
    }

    pub(super) fn scalar(&self, scalar: &Scalar, value: Value) -> String {
        let world = &self.context.world;
        if self.number(world.gaps(value)) != 0 {
            "uninitialised".into()
        } else {
            scalar.show(world.terms, self.number(world.address(value)))
        }
    }

    pub(super) fn address(&self, pointer: Value) -> String {
        let (id, offset) = match self.target(pointer) {
            (None, 0) => return "null".into(),
            (None, address) => return format!("address {address:#x}"),
            (Some(id), offset) => (id, offset),
        };
        for (index, region) in self.harness.regions.iter().enumerate() {
            let (ids, elements) = self.harness.views(index);
            let stride = if id == ids.candidate {
                elements.strides.candidate
            } else {
                elements.strides.reference
            };
            match offset {
                _ if id != ids.candidate && id != ids.reference => {}
                0 if region.is_single => return region.name.clone(),
                _ if stride > 0 && offset % stride == 0 && !region.is_single => {
                    return format!(
                        "&{}[{}]",
                        region.name,
                        offset.cast_signed() / stride.cast_signed()
                    );
                }
                _ => return format!("{} + {} bytes", region.name, offset.cast_signed()),
            }
        }
        format!(
            "{} + {} bytes",
            self.context.world.name(id),
            offset.cast_signed()
        )
    }

    /// The whole object, as a value of `ty`. An input shows what its pointers lead to.
    pub fn object(&self, memory: &Memory, id: ObjectId, ty: &Type, is_input: bool) -> String {
        let view = if is_input { View::Input } else { View::Output };
        self.view(memory, id, ty, view)
    }

    pub(crate) fn view(&self, memory: &Memory, id: ObjectId, ty: &Type, view: View) -> String {
        let object = self.context.object(memory, id);
        self.value(memory, Place::start(&self.context.world, &object), ty, view)
    }

    pub(crate) fn value(&self, memory: &Memory, place: Place, ty: &Type, view: View) -> String {
        let (world, unfolded) = (&self.context.world, ty.unfolded());
        let ty = unfolded.as_ref().unwrap_or(ty);
        let ty = maybe_uninitialised(ty).unwrap_or(ty);
        if ty.declaration.address.is_some() {
            let number = self.number(place.number(world, keq_ir::POINTER_BITS));
            return super::heap::address(world, number as u64);
        }
        if let Some(scalar) = Scalar::of(ty, None) {
            return self.scalar(&scalar, place.read(world, scalar.width));
        }
        match &ty.kind {
            _ if is_empty(ty) => "()".into(),
            TypeKind::Array { element, count } => self.list(memory, place, element, *count, view),
            TypeKind::Struct { fields, .. } => self.fields(memory, place, fields, view),
            TypeKind::Variants {
                tag_offset,
                tag_size,
                variants,
            } => {
                let tags: Vec<_> = variants.iter().map(|variant| variant.tag).collect();
                let chosen = place.variants(
                    world,
                    Tag {
                        at: tag_offset * 8,
                        width: *tag_size as u32 * 8,
                    },
                    &tags,
                );
                match variants
                    .iter()
                    .zip(chosen)
                    .find(|&(_, when)| self.number(when) == 1)
                {
                    Some((variant, _)) if variant.fields.is_empty() => variant.name.clone(),
                    Some((variant, _)) => format!(
                        "{}{}",
                        variant.name,
                        self.fields(memory, place, &variant.fields, view)
                    ),
                    None => "no variant".into(),
                }
            }
            TypeKind::Pointer(pointer) if pointer.owned => self.owned(memory, place, ty, view),
            TypeKind::Pointer(pointer) => self.pointer(memory, place, pointer, view),
            TypeKind::Callback(callback) => self.callback(place, callback, view),
            _ => bytes_of(ty).map_or("?".into(), |bytes| self.value(memory, place, &bytes, view)),
        }
    }

    fn fields(&self, memory: &Memory, place: Place, fields: &[Field], view: View) -> String {
        let value = |field: &Field| match Scalar::of(&field.ty, field.bit_width) {
            Some(scalar) => self.scalar(
                &scalar,
                place
                    .plus(field.bit_offset)
                    .read(&self.context.world, scalar.width),
            ),
            None => self.value(memory, place.plus(field.bit_offset), &field.ty, view),
        };
        if fields
            .iter()
            .all(|field| field.name.parse::<usize>().is_ok())
        {
            return format!(
                "({})",
                fields.iter().map(value).collect::<Vec<_>>().join(", ")
            );
        }
        format!(
            "{{ {} }}",
            fields
                .iter()
                .map(|field| format!("{}: {}", field.name, value(field)))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn pointer(&self, memory: &Memory, place: Place, pointer: &PointerType, view: View) -> String {
        let world = &self.context.world;
        let address = place.plus(pointer.address_at * 8).read(world, POINTER_BITS);
        let (element, count) = pointee(pointer);
        let count = place
            .count(world, &count)
            .map(|count| self.number(count) as u64);
        let is_text = matches!(pointer.extent, Extent::Utf8 { .. });
        // A pointer that does not even record its extent is no enum, and is simply null.
        let is_enum = pointer.optional && pointer.extent != Extent::Arbitrary;
        let wrap = |shown: String| {
            if is_enum {
                format!("Some({shown})")
            } else {
                shown
            }
        };
        let (id, offset) = match self.target(address) {
            (None, 0) if is_enum => return "None".into(),
            (None, _) if count == Some(0) => {
                return wrap(if is_text { "\"\"" } else { "[]" }.into());
            }
            (None, _) => return self.address(address),
            (Some(id), offset) => (id, offset),
        };
        let region = self
            .harness
            .regions
            .iter()
            .position(|region| region.object == id);
        let is_mirror = self
            .harness
            .mirrors
            .iter()
            .any(|mirror| mirror.object == id);
        let object = self.context.object(memory, id);
        let start = Place {
            object: &object,
            offset: world.word(offset),
            bit: 0,
        };
        let shown = match (region, count) {
            (Some(index), _)
                if view != View::Output && self.harness.regions[index].owned.is_none() =>
            {
                self.region(memory, index)
            }
            (Some(_), _) if !world.is_on_heap(id) => self.address(address),
            (None, _) if is_mirror && !world.is_on_heap(id) => self.address(address),
            (_, Some(count)) if is_text => quoted(&self.bytes(start, count), false),
            _ if element.size == 1
                && !matches!(pointer.extent, Extent::Slice { .. } | Extent::One) =>
            {
                self.c_string(
                    start,
                    (self.number(object.size) as u64).saturating_sub(offset),
                )
            }
            (_, Some(count)) => self.list(memory, start, element, count, View::Output),
            (_, None) => self.address(address),
        };
        wrap(shown)
    }

    /// The memory behind one of the candidate's pointers.
    pub fn region(&self, memory: &Memory, index: usize) -> String {
        let region = &self.harness.regions[index];
        let object: Object = self.context.object(memory, region.object);
        let (place, count) = (
            Place::start(&self.context.world, &object),
            self.number(region.count) as u64,
        );
        let shown = match region.text {
            _ if region.is_single => self.value(memory, place, &region.element, View::Input),
            Some(Text::NulTerminated) => self.c_string(place, count),
            Some(Text::Utf8 { .. }) => quoted(&self.bytes(place, count), false),
            None => self.list(memory, place, &region.element, count, View::Input),
        };
        let shown = shown + &self.misalignment(region.object, 0, &region.element);
        let (offsets, size) = (padding(&region.element), region.element.size);
        let bytes = (0..count.min(MOST_ELEMENTS_READ))
            .flat_map(|index| offsets.iter().map(move |at| index * size + at))
            .map(|at| self.number(place.plus(at * 8).number(&self.context.world, 8)));
        let bytes = Vec::from_iter(bytes);
        if bytes.iter().all(|&byte| byte == 0) {
            return shown;
        }
        let bytes = Vec::from_iter(bytes.iter().map(u128::to_string));
        format!("{shown} with the padding {}", folded(&bytes))
    }

    /// Words to add where a pointer is not aligned for the candidate's type.
    fn misalignment(&self, id: ObjectId, offset: u64, element: &Type) -> String {
        let base = self.context.world.observed_base(id);
        let address = base
            .map_or(0, |base| self.number(base) as u64)
            .wrapping_add(offset);
        match address % element.align {
            0 => String::new(),
            residue => format!(" at an address of {residue} modulo {}", element.align),
        }
    }

    /// What a pointer that shares its memory leads to, and where it lies in a global, or from the
    /// first such.
    pub(crate) fn window(&self, window: &Window) -> String {
        let (world, harness) = (&self.context.world, self.harness);
        let (memory, id) = (&harness.memory.candidate, window.object);
        let (object, element) = (self.context.object(memory, id), &window.element);
        let (offset, count) = (
            self.number(window.offset) as u64,
            self.number(window.count) as u64,
        );
        let place = Place {
            object: &object,
            offset: world.word(offset),
            bit: 0,
        };
        let shown = match window {
            Window {
                is_single: true, ..
            } => self.value(memory, place, element, View::Input),
            Window { is_text: true, .. } => self.c_string(place, count),
            _ => self.list(memory, place, element, count, View::Input),
        };
        let mut hosts = harness.arrangement.hosts.values();
        if let Some(ids) = hosts.find(|ids| ids.candidate == id) {
            let global = world.name(ids.reference);
            return match offset {
                0 => format!("{shown} at {global}"),
                _ => format!("{shown} at {global} + {offset} bytes"),
            };
        }
        let first = harness.windows.iter().find(|it| it.object == id);
        let Some(first) = first.filter(|first| first.name != window.name) else {
            return shown + &self.misalignment(id, offset, element);
        };
        let distance = offset
            .wrapping_sub(self.number(first.offset) as u64)
            .cast_signed();
        let (sign, bytes) = (
            if distance < 0 { '-' } else { '+' },
            distance.unsigned_abs(),
        );
        match bytes {
            0 => format!("{shown} at {}", first.name),
            _ if bytes % first.element.size == 0 => {
                format!(
                    "{shown} at {} {sign} {}",
                    first.name,
                    bytes / first.element.size
                )
            }
            _ => format!("{shown} at {} {sign} {bytes} bytes", first.name),
        }
    }

    /// An object of which only the bytes are known. Bits that may be a negative number or a float
    /// are not shown as a decimal number.
    pub(crate) fn untyped(&self, object: &Object) -> String {
        let world = &self.context.world;
        let (place, size) = (Place::start(world, object), self.number(object.size) as u64);
        if !matches!(size, 1 | 2 | 4 | 8) {
            let bytes: Vec<_> = self.bytes(place, size).iter().map(u8::to_string).collect();
            return format!("bytes {}", folded(&bytes));
        }
        let width = size as u32 * 8;
        match self.number(place.number(world, width)) {
            small if small < 1 << (width - 1).min(f32::MANTISSA_DIGITS - 1) => small.to_string(),
            bits => format!("bits {bits:#x}"),
        }
    }

    pub(super) fn bytes(&self, place: Place, count: u64) -> Vec<u8> {
        let byte = |index| self.number(place.plus(index * 8).number(&self.context.world, 8)) as u8;
        (0..count.min(MOST_ELEMENTS_READ)).map(byte).collect()
    }

    pub(super) fn c_string(&self, place: Place, most: u64) -> String {
        let bytes = self.bytes(place, most);
        quoted(
            bytes.split(|&byte| byte == 0).next().unwrap_or_default(),
            true,
        )
    }

    pub(crate) fn list(
        &self,
        memory: &Memory,
        place: Place,
        element: &Type,
        count: u64,
        view: View,
    ) -> String {
        let item =
            |index: u64| self.value(memory, place.plus(index * element.size * 8), element, view);
        folded(
            &(0..count.min(MOST_ELEMENTS_READ))
                .map(item)
                .collect::<Vec<_>>(),
        )
    }
}

/// A list in brackets, with long runs folded.
pub(super) fn folded(items: &[String]) -> String {
    let count = items.len();
    let mut shown = Vec::new();
    for run in items.chunk_by(|first, second| first == second) {
        if run.len() == count && run.len() >= SHORTEST_RUN_FOLDED {
            return format!("[{}; {count}]", run[0]);
        } else if run.len() >= SHORTEST_RUN_FOLDED {
            shown.push(format!("{} ({} times)", run[0], run.len()));
        } else {
            shown.extend_from_slice(run);
        }
    }
    if shown.len() > 2 * MOST_ELEMENTS_SHOWN {
        let tail = shown.split_off(shown.len() - MOST_ELEMENTS_SHOWN / 4);
        shown.truncate(MOST_ELEMENTS_SHOWN);
        return format!(
            "[{}, …, {}] ({count} elements)",
            shown.join(", "),
            tail.join(", ")
        );
    }
    format!("[{}]", shown.join(", "))
}

/// A string literal, or the two ends of a long one.
pub(super) fn quoted(bytes: &[u8], is_c_string: bool) -> String {
    let literal = |bytes: &[u8]| match is_c_string {
        true => format!("c\"{}\"", bytes.escape_ascii()),
        false => format!("{:?}", String::from_utf8_lossy(bytes)),
    };
    let count = bytes.len();
    if count <= 2 * MOST_ELEMENTS_SHOWN {
        return literal(bytes);
    }
    if bytes.iter().all(|&byte| byte == bytes[0]) {
        return format!("{} ({count} times)", literal(&bytes[..1]));
    }
    let (start, end) = (
        &bytes[..MOST_ELEMENTS_SHOWN],
        &bytes[count - MOST_ELEMENTS_SHOWN / 4..],
    );
    format!("{} … {} ({count} bytes)", literal(start), literal(end))
}
