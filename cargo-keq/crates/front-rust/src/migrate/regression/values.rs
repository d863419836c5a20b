//! Expressions that make a counterexample's inputs.

use std::collections::BTreeSet;
use std::sync::Arc;

use keq_ir::example::{Datum, Elements, Example};
use keq_ir::{Extent, Field, PointerType, Type, TypeKind};

use super::names::Names;
use crate::migrate::source::identifier;

/// Code, or why it cannot be written.
pub type Written<T = String> = Result<T, String>;

/// Shorter lists are spelled out, and longer ones have this many elements a line.
const ROW: usize = 16;

/// Writes the statements of one test.
pub struct Writer<'a> {
    pub names: Names<'a>,
    pub example: &'a Example,
    pub lines: Vec<String>,
    /// The buffers that are variables, each after those that it points to.
    pub variables: Vec<Variable>,
    pub has_callbacks: bool,
    taken: BTreeSet<String>,
}

/// A buffer's variable.
#[derive(Clone)]
pub struct Variable {
    pub buffer: usize,
    pub name: String,
    pub pointer: PointerType,
    /// The index of its `let` among the lines.
    pub line: usize,
    /// The variable for its address, if an assertion needs that.
    pub start: Option<String>,
}

impl<'a> Writer<'a> {
    pub fn new(names: Names<'a>, example: &'a Example) -> Self {
        Self {
            names,
            example,
            lines: Vec::new(),
            variables: Vec::new(),
            has_callbacks: false,
            taken: BTreeSet::new(),
        }
    }

    /// A new variable's name, like `wanted`.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = snake_case(wanted);
        if name == "self" || name.starts_with("self_") {
            name.replace_range(..4, "this");
        } else if !name.starts_with(char::is_alphabetic) {
            name.insert_str(0, "argument");
        }
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        identifier(&name)
    }

    pub fn value(&mut self, ty: &Type, datum: &Datum) -> Written {
        if let Some(unfolded) = ty.unfolded() {
            return self.value(&unfolded, datum);
        }
        if let Some(wrapper) = self.names.wrapper(ty) {
            let inner = self.value(&wrapper.inner, datum)?;
            return Ok(format!("{}({inner})", wrapper.make));
        }
        let unwritable = || format!("a test cannot make a value of `{}`", ty.name);
        Ok(match (&ty.kind, as_pointer(ty, datum)) {
            (TypeKind::Void, _) => "()".to_owned(),
            (_, Datum::Number(_) | Datum::Float(_)) => {
                self.scalar(ty, datum).ok_or_else(unwritable)?
            }
            (TypeKind::Array { element, .. }, Datum::Array(items)) => self.list(element, items)?,
            (TypeKind::Array { count: 0, .. }, _) => "[]".to_owned(),
            (TypeKind::Struct { fields, .. }, Datum::Record(values)) => {
                let is_tuple = ty.name.starts_with('(');
                let name = if is_tuple {
                    String::new()
                } else {
                    self.names.of(ty)
                };
                let declaration = self.names.declarations.get(&ty.name);
                let mut parts = self.fields(fields, values)?;
                for (position, name, value) in declaration.iter().flat_map(|it| &it.markers) {
                    parts.insert(*position, (name.clone(), value.clone()));
                }
                compound(&name, &parts)
            }
            (TypeKind::Variants { variants, .. }, Datum::Variant(name, record)) => {
                let variant = variants.iter().find(|it| it.name == *name);
                let (Some(variant), Datum::Record(values)) = (variant, &**record) else {
                    return Err(unwritable());
                };
                let parts = self.fields(&variant.fields, values)?;
                compound(&self.names.variant(ty, name), &parts)
            }
            (TypeKind::Callback(_), Datum::Null) => "None".to_owned(),
            (TypeKind::Callback(own), &Datum::Callback(address)) => {
                self.callback(ty, own, address)?
            }
            (TypeKind::Pointer(pointer), Datum::Null) if pointer.optional => "None".to_owned(),
            (TypeKind::Pointer(pointer), Datum::Callback(_)) => {
                let inner = self.value(&pointer.target, datum)?;
                let value = match required_name(ty, pointer) {
                    name if name.starts_with("&mut ") => format!("&mut {inner}"),
                    name if name.starts_with('&') => format!("&{inner}"),
                    _ => format!("std::boxed::Box::new({inner})"),
                };
                if pointer.optional {
                    format!("Some({value})")
                } else {
                    value
                }
            }
            (TypeKind::Pointer(pointer), target) => {
                let value = match target {
                    &Datum::Pointer { buffer, .. } => {
                        self.pointer(required_name(ty, pointer), pointer, buffer)?
                    }
                    Datum::Contents(elements) if pointer.owned => self.owner(pointer, elements)?,
                    Datum::Wrapped(first, second) => {
                        self.wrapped(&pointer.target, first, second)?
                    }
                    _ => return Err(unwritable()),
                };
                match pointer.optional {
                    true => format!("Some({value})"),
                    false => value,
                }
            }
            _ => return Err(unwritable()),
        })
    }

    /// `None` if the type has no such value.
    pub fn scalar(&self, ty: &Type, datum: &Datum) -> Option<String> {
        let text = match *datum {
            Datum::Number(ref text) => text,
            Datum::Float(bits) => return Some(float(ty, bits)),
            _ => return None,
        };
        let bits = ty.size as u32 * 8;
        match &ty.kind {
            TypeKind::Integer { signed: true } => {
                let number: i128 = text.parse().ok()?;
                (keq_ir::signed(number.cast_unsigned(), bits) == number).then(|| text.clone())
            }
            TypeKind::Integer { signed: false } => {
                (text.parse::<u128>().ok()? <= keq_ir::mask(bits)).then(|| text.clone())
            }
            &TypeKind::NonZero { signed } if text != "0" => {
                let kind = TypeKind::Integer { signed };
                let number = self.scalar(&Type { kind, ..ty.clone() }, datum)?;
                Some(format!("std::num::NonZero::new({number}).unwrap()"))
            }
            TypeKind::Bool => ["false", "true"]
                .get(text.parse::<usize>().ok()?)
                .map(|&it| it.to_owned()),
            TypeKind::Char => Some(format!("{:?}", char::from_u32(text.parse().ok()?)?)),
            TypeKind::Enum { values, .. } => {
                let (name, _) = values.iter().find(|it| it.1.to_string() == *text)?;
                Some(self.names.variant(ty, name))
            }
            _ => None,
        }
    }

    fn fields(
        &mut self,
        fields: &[Field],
        values: &[(String, Datum)],
    ) -> Written<Vec<(String, String)>> {
        let empty = Datum::Record(Vec::new());
        let part = |field: &Field| {
            let found = values.iter().find(|(name, _)| *name == field.name);
            let value = self.value(&field.ty, found.map_or(&empty, |it| &it.1))?;
            Ok((field.name.clone(), value))
        };
        fields.iter().map(part).collect()
    }

    /// An array.
    pub fn list(&mut self, element: &Type, runs: &Elements) -> Written {
        let count = length(runs);
        let longest = runs.iter().max_by_key(|(_, times)| times);
        if let Some((usual, _)) = longest.filter(|_| count > ROW && is_primitive(element)) {
            let others = each(runs).enumerate().filter(|(_, it)| *it != usual);
            let others = Vec::from_iter(others);
            if others.len() <= count / ROW {
                let all = format!("[{}; {count}]", self.value(element, usual)?);
                let mut changes = String::new();
                for (index, other) in &others {
                    changes += &format!(" all[{index}] = {};", self.value(element, other)?);
                }
                return Ok(match others.is_empty() {
                    true => all,
                    false => format!("{{ let mut all = {all};{changes} all }}"),
                });
            }
        }
        let items = each(runs).map(|item| self.value(element, item));
        let items = items.collect::<Written<Vec<_>>>()?;
        let rows = Vec::from_iter(items.chunks(ROW).map(|row| row.join(", ")));
        Ok(format!("[{}]", rows.join(",\n    ")))
    }

    /// What a pointer to these elements leads to.
    pub fn contents(&mut self, pointer: &PointerType, elements: &Elements) -> Written {
        let element = element_type(pointer);
        Ok(match (pointer.extent, elements.first()) {
            (Extent::Utf8 { .. }, _) => {
                let text = String::from_utf8(bytes(elements)).map_err(|it| it.to_string())?;
                format!("std::string::String::from({text:?})")
            }
            (Extent::NulTerminated { .. }, _) => {
                let mut text = bytes(elements);
                text.extend((text.last() != Some(&0)).then_some(0));
                let text = byte_string(&text);
                format!("std::ffi::CString::from_vec_with_nul({text}.to_vec()).unwrap()")
            }
            (_, Some((only, _))) if is_single(pointer) => self.value(&element, only)?,
            _ => self.list(&element, elements)?,
        })
    }

    /// A `Box`, a `Vec` or their kin.
    fn owner(&mut self, pointer: &PointerType, elements: &Elements) -> Written {
        let contents = self.contents(pointer, elements)?;
        Ok(match pointer.extent {
            Extent::One => format!("std::boxed::Box::new({contents})"),
            _ => format!("{contents}.into()"),
        })
    }

    /// A `VecDeque` that has these two slices.
    fn wrapped(&mut self, element: &Type, first: &Elements, second: &Elements) -> Written {
        let count = length(first) + length(second);
        let (first, second) = (self.list(element, first)?, self.list(element, second)?);
        Ok(format!(
            "{{ let mut ring = std::collections::VecDeque::with_capacity({count}); \
             for it in {second} {{ ring.push_back(it) }} \
             for it in IntoIterator::into_iter({first}).rev() {{ ring.push_front(it) }} ring }}"
        ))
    }

    /// A pointer of the type `name` to the buffer, which gets a variable unless the pointer owns it.
    fn pointer(&mut self, name: &str, pointer: &PointerType, buffer: usize) -> Written {
        let elements = &self.example.buffers[buffer].elements;
        if pointer.owned {
            return self.owner(pointer, elements);
        }
        let (element, contents) = (element_type(pointer), self.contents(pointer, elements)?);
        let variable = self.fresh(&self.example.buffers[buffer].name);
        let ty = match pointer.extent {
            Extent::Utf8 { .. } | Extent::NulTerminated { .. } => String::new(),
            _ if !is_primitive(&element) => String::new(),
            _ if is_single(pointer) => format!(": {}", element.name),
            _ => format!(": [{}; {}]", element.name, length(elements)),
        };
        let is_mutable = name.starts_with("&mut ") || pointer.extent == Extent::Unknown;
        let mutable = if is_mutable { "mut " } else { "" };
        self.variables.push(Variable {
            buffer,
            name: variable.clone(),
            pointer: pointer.clone(),
            line: self.lines.len(),
            start: None,
        });
        self.lines
            .push(format!("let {mutable}{variable}{ty} = {contents};"));
        let cast = match pointer.target.kind {
            TypeKind::Void => ".cast::<std::ffi::c_void>()",
            _ => "",
        };
        Ok(match pointer.extent {
            Extent::Unknown if name.starts_with("NonNull") => {
                format!("std::ptr::NonNull::new({variable}.as_mut_ptr(){cast}).unwrap()")
            }
            Extent::Unknown => format!("{variable}.as_mut_ptr(){cast}"),
            Extent::One => format!("&{mutable}{variable}"),
            _ => format!("&{mutable}{variable}[..]"),
        })
    }
}

/// `datum`, without the `None` or `Some` that the type has only as a null pointer or another.
pub fn as_pointer<'d>(ty: &Type, datum: &'d Datum) -> &'d Datum {
    match (&ty.kind, datum) {
        (TypeKind::Pointer(_), Datum::Variant(_, fields)) => match &**fields {
            Datum::Record(all) => all.first().map_or(&Datum::Null, |it| &it.1),
            only => only,
        },
        _ => datum,
    }
}

/// The name of a pointer's type, without the `Option` around it.
pub fn required_name<'t>(ty: &'t Type, pointer: &PointerType) -> &'t str {
    let inner = ty.name.strip_prefix("Option<").filter(|_| pointer.optional);
    inner.unwrap_or(&ty.name)
}

/// Whether the pointer's buffer is one value. That of a pointer to an array is its elements.
pub fn is_single(pointer: &PointerType) -> bool {
    pointer.extent == Extent::One && !matches!(pointer.target.kind, TypeKind::Array { .. })
}

pub fn element_type(pointer: &PointerType) -> Arc<Type> {
    match (pointer.extent, &pointer.target.kind) {
        (Extent::One, TypeKind::Array { element, .. }) => element.clone(),
        (Extent::Unknown, TypeKind::Void) => crate::types::byte(),
        _ => pointer.target.clone(),
    }
}

/// Whether its name is a keyword-like one that needs no path, and its values can be copied.
pub fn is_primitive(ty: &Type) -> bool {
    use TypeKind::{Bool, Char, Float, Integer};
    matches!(ty.kind, Integer { .. } | Float | Bool | Char)
        && ty.name.starts_with(char::is_lowercase)
}

pub fn length(runs: &Elements) -> usize {
    runs.iter().map(|&(_, times)| times as usize).sum()
}

pub fn each(runs: &Elements) -> impl Iterator<Item = &Datum> {
    (runs.iter()).flat_map(|(datum, times)| std::iter::repeat_n(datum, *times as usize))
}

pub fn bytes(runs: &Elements) -> Vec<u8> {
    let byte = |datum: &Datum| match datum {
        Datum::Number(text) => text.parse::<i16>().ok().map(|it| it as u8),
        _ => None,
    };
    each(runs).map_while(byte).collect()
}

pub fn byte_string(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}

fn float(ty: &Type, bits: u64) -> String {
    let (name, text, is_finite) = if ty.size == 4 {
        let value = f32::from_bits(bits as u32);
        ("f32", format!("{value:?}"), value.is_finite())
    } else {
        let value = f64::from_bits(bits);
        ("f64", format!("{value:?}"), value.is_finite())
    };
    match is_finite {
        true => format!("{text}_{name}"),
        false => format!("{name}::from_bits({bits:#x})"),
    }
}

/// A struct, tuple or variant with these fields, as an expression or a pattern.
pub fn compound(name: &str, fields: &[(String, String)]) -> String {
    if fields.iter().all(|it| it.0.starts_with(char::is_numeric)) {
        let values = Vec::from_iter(fields.iter().map(|it| it.1.as_str()));
        return match (name, values.as_slice()) {
            ("", [only]) => format!("({only},)"),
            ("None", []) => name.to_owned(),
            (_, []) if !name.is_empty() => format!("{name} {{}}"),
            _ => format!("{name}({})", values.join(", ")),
        };
    }
    let named = fields.iter();
    let named = named.map(|(field, value)| format!("{}: {value}", identifier(field)));
    format!("{name} {{ {} }}", Vec::from_iter(named).join(", "))
}

/// The words of `text` in lower case, between underscores.
pub fn snake_case(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.join("_").to_lowercase()
}
