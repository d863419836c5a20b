//! Assertions that a value is what the reference leaves. They go down to numbers, so they need
//! neither `PartialEq` nor `Debug` of the user's types.

use keq_ir::example::{Datum, Elements};
use keq_ir::{Extent, Field, PointerType, Type, TypeKind};

use super::callbacks::is_callback;
use super::values::{
    Variable, Writer, Written, as_pointer, byte_string, bytes, compound, each, element_type,
    is_primitive, is_single, length, required_name,
};
use crate::migrate::source::identifier;

impl Writer<'_> {
    /// `place` is an expression of the type `ty`, to which a method call can be appended.
    pub fn assert(&mut self, place: &str, ty: &Type, expected: &Datum) -> Written<()> {
        if matches!(expected, Datum::Unknown | Datum::Callback(_))
            || is_callback(ty)
            || *expected == Datum::Record(Vec::new())
        {
            return Ok(());
        }
        if let Some(unfolded) = ty.unfolded() {
            return self.assert(place, &unfolded, expected);
        }
        if let Some(wrapper) = self.names.wrapper(ty) {
            let (before, after) = wrapper.read;
            return self.assert(&format!("{before}{place}{after}"), &wrapper.inner, expected);
        }
        match (&ty.kind, expected) {
            (TypeKind::Struct { fields, .. }, _) => {
                for (field, value) in parts(fields, expected) {
                    let place = format!("{place}.{}", identifier(&field.name));
                    self.assert(&place, &field.ty, value)?;
                }
            }
            (TypeKind::Array { element, .. }, Datum::Array(items)) => {
                self.assert_elements(place, element, items)?;
            }
            (TypeKind::Variants { variants, .. }, Datum::Variant(name, record)) => {
                let variant = variants.iter().filter(|it| it.name == *name);
                let fields = Vec::from_iter(variant.flat_map(|it| it.fields.iter().cloned()));
                let names = fields
                    .iter()
                    .map(|it| (it.name.clone(), self.fresh("part")));
                let names = Vec::from_iter(names);
                self.unwrap(place, &compound(&self.names.variant(ty, name), &names));
                for (field, value) in parts(&fields, record) {
                    for (_, variable) in names.iter().filter(|it| it.0 == field.name) {
                        self.assert(&format!("(*{variable})"), &field.ty, value)?;
                    }
                }
            }
            (TypeKind::Pointer(pointer), _) => {
                self.assert_pointer(place, ty, pointer, as_pointer(ty, expected))?
            }
            (_, Datum::Number(_) | Datum::Float(_)) => self.assert_scalar(place, ty, expected),
            _ => return Err(format!("a test cannot compare a value of `{}`", ty.name)),
        }
        Ok(())
    }

    /// Of the memory that the call may have written to. What holds a pointer comes before its
    /// target, which it borrows.
    pub fn assert_buffers(&mut self, expected: &[Elements]) -> Written<()> {
        for variable in self.variables.clone().iter().rev() {
            let (before, after) = (
                &self.example.buffers[variable.buffer].elements,
                &expected[variable.buffer],
            );
            if variable.pointer.writable || before != after {
                self.assert_target(&variable.name, &variable.pointer, after)?;
            }
        }
        Ok(())
    }

    fn assert_scalar(&mut self, place: &str, ty: &Type, expected: &Datum) {
        let line = match (self.scalar(ty, expected), expected) {
            (_, &Datum::Float(bits)) if is_nan(ty, bits) => format!("assert!({place}.is_nan());"),
            // The text tells the two zeros apart, and unlike the bits it can be read.
            (Some(value), Datum::Float(_)) => format!(
                "assert_eq!(std::format!(\"{{:?}}\", {place}), std::format!(\"{{:?}}\", {value}));"
            ),
            (Some(value), _) if matches!(ty.kind, TypeKind::Enum { .. }) => {
                format!("assert!(matches!({place}, {value}));")
            }
            (Some(value), _) => format!("assert_eq!({}, {value});", copied(place)),
            (None, Datum::Number(number)) => format!("assert_eq!({place} as i128, {number});"),
            (None, _) => return,
        };
        self.lines.push(line);
    }

    fn assert_elements(&mut self, place: &str, element: &Type, items: &Elements) -> Written<()> {
        let is_plain = |(item, _): &(Datum, u64)| {
            matches!(item, Datum::Number(_)) && self.scalar(element, item).is_some()
        };
        if !items.is_empty() && is_primitive(element) && items.iter().all(is_plain) {
            let list = self.list(element, items)?;
            self.lines.push(format!("assert_eq!({place}[..], {list});"));
            return Ok(());
        }
        self.assert_each(place, element, items)
    }

    fn assert_each(&mut self, place: &str, element: &Type, items: &Elements) -> Written<()> {
        let mut all = each(items).enumerate();
        all.try_for_each(|(index, item)| self.assert(&format!("{place}[{index}]"), element, item))
    }

    fn unwrap(&mut self, place: &str, pattern: &str) {
        self.lines.push(format!(
            "let {pattern} = &{place} else {{ panic!(\"expected {{}}\", {pattern:?}) }};"
        ));
    }

    fn assert_pointer(
        &mut self,
        place: &str,
        ty: &Type,
        pointer: &PointerType,
        expected: &Datum,
    ) -> Written<()> {
        let mut place = place.to_owned();
        if pointer.optional {
            if *expected == Datum::Null {
                self.lines.push(format!("assert!({place}.is_none());"));
                return Ok(());
            }
            let inner = self.fresh("pointer");
            self.unwrap(&place, &format!("Some({inner})"));
            place = format!("(*{inner})");
        }
        let address = match pointer.extent {
            Extent::Unknown if !required_name(ty, pointer).starts_with("NonNull") => place.clone(),
            Extent::One => format!("std::ptr::addr_of!(*{place})"),
            _ => format!("{place}.as_ptr()"),
        };
        let has_length = matches!(pointer.extent, Extent::Slice { .. } | Extent::Utf8 { .. });
        match *expected {
            Datum::Pointer { buffer, count, .. } if pointer.owned => {
                let after = self.example.expected.iter();
                let items = after.flat_map(|it| each(&it.buffers[buffer]));
                let items = items.take(count.map_or(usize::MAX, |it| it as usize));
                let items = items.map(|item| (item.clone(), 1)).collect();
                self.assert_target(&format!("(*{place})"), pointer, &items)?;
            }
            Datum::Pointer {
                buffer,
                offset,
                count,
            } => {
                if let Some(count) = count.filter(|_| has_length) {
                    self.lines
                        .push(format!("assert_eq!({place}.len(), {count});"));
                }
                if let Some(start) = self.start_of(buffer).filter(|_| count != Some(0)) {
                    let distance = format!("({address} as usize).wrapping_sub({start}) as isize");
                    let offset = offset.cast_signed();
                    self.lines.push(format!(
                        "assert_eq!({distance}, {offset}, \"offset in bytes\");"
                    ));
                }
            }
            Datum::Contents(ref text) if pointer.extent == Extent::Unknown => {
                let string = format!("unsafe {{ std::ffi::CStr::from_ptr({address}.cast()) }}");
                self.lines.extend([
                    format!("assert!(!{address}.is_null());"),
                    format!(
                        "assert_eq!({string}.to_bytes(), {});",
                        byte_string(&bytes(text))
                    ),
                ]);
            }
            Datum::Contents(ref items) => {
                if let Extent::Slice { .. } | Extent::Ring { .. } = pointer.extent {
                    self.lines
                        .push(format!("assert_eq!({place}.len(), {});", length(items)));
                }
                if let Extent::Ring { .. } = pointer.extent {
                    return self.assert_each(&place, &pointer.target, items);
                }
                self.assert_target(&format!("(*{place})"), pointer, items)?;
            }
            _ => self.lines.push(format!("assert!({address}.is_null());")),
        }
        Ok(())
    }

    fn assert_target(
        &mut self,
        place: &str,
        pointer: &PointerType,
        items: &Elements,
    ) -> Written<()> {
        let (method, mut text) = match (pointer.extent, items.first()) {
            (Extent::Utf8 { .. }, _) => ("as_bytes", bytes(items)),
            (Extent::NulTerminated { .. }, _) => ("to_bytes", bytes(items)),
            (_, Some((only, _))) if is_single(pointer) => {
                return self.assert(place, &pointer.target, only);
            }
            _ => return self.assert_elements(place, &element_type(pointer), items),
        };
        text.pop_if(|last| *last == 0 && matches!(pointer.extent, Extent::NulTerminated { .. }));
        self.lines.push(format!(
            "assert_eq!({place}.{method}(), {});",
            byte_string(&text)
        ));
        Ok(())
    }

    /// A variable for the buffer's address, which is taken before anything borrows the buffer.
    fn start_of(&mut self, buffer: usize) -> Option<String> {
        let at = self.variables.iter().position(|it| it.buffer == buffer)?;
        let Variable {
            name,
            pointer,
            line,
            start,
            ..
        } = self.variables[at].clone();
        if start.is_some() {
            return start;
        }
        let start = self.fresh(&format!("{} start", self.example.buffers[buffer].name));
        let address = match is_single(&pointer) {
            true => format!("std::ptr::addr_of!({name})"),
            false => format!("{name}.as_ptr()"),
        };
        self.lines[line] += &format!("\nlet {start} = {address} as usize;");
        self.variables[at].start = Some(start.clone());
        Some(start)
    }
}

/// The fields of which something is expected, with that.
fn parts<'d>(fields: &'d [Field], expected: &'d Datum) -> Vec<(&'d Field, &'d Datum)> {
    let value = |field: &Field| match expected {
        Datum::Record(values) => values.iter().find(|it| it.0 == field.name).map(|it| &it.1),
        only => (field.ty.size > 0).then_some(only),
    };
    let known = fields.iter().filter_map(|it| Some((it, value(it)?)));
    known.collect()
}

/// `assert_eq!` takes a reference, which a field of a packed struct does not allow.
fn copied(place: &str) -> String {
    match place.contains('.') && !place.ends_with(')') {
        true => format!("{{ {place} }}"),
        false => place.to_owned(),
    }
}

fn is_nan(ty: &Type, bits: u64) -> bool {
    match ty.size {
        4 => f32::from_bits(bits as u32).is_nan(),
        _ => f64::from_bits(bits).is_nan(),
    }
}
