//! What a module says of a function without debug information, and an entry that calls it.

use std::fmt::Write;
use std::sync::Arc;

use keq_ir::{Extent, Field, POINTER_BYTES, PointerType, Type, TypeKind};

use crate::api::{self, Layout, Shape};
use crate::{Linkage, Value};

/// A function's parameters and result, as LLVM has them.
pub struct Prototype {
    symbol: String,
    /// In order.
    pub parameters: Vec<Slot>,
    /// Of no size for `void`.
    pub result: Slot,
    /// Whether a `...` follows the parameters.
    pub is_variadic: bool,
    /// Whether code in another object file can call it.
    pub is_exported: bool,
}

/// A parameter or a result.
pub struct Slot {
    /// Empty if it has only a number.
    pub name: String,
    /// An integer is a [`TypeKind::Byte`], unless an attribute says how it is extended.
    pub ty: Arc<Type>,
    /// How the value gets there.
    pub passing: Passing,
    /// How many bytes a load or a store of it touches.
    pub bytes: u64,
    spelling: String,
    attributes: String,
}

/// How a value is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// As it is.
    Direct,
    /// `byval`: the parameter points to a copy.
    Copy,
    /// `sret`: the parameter points to where the result goes.
    Result,
}

/// Where an entry finds a parameter: in the argument with this index, at this offset.
pub type Place = (usize, u64);

/// Typed pointers are the spelling that every release reads.
fn spell(ty: api::Type<'_>) -> String {
    match ty.shape() {
        Shape::Void => "void".to_owned(),
        Shape::Integer(width) => format!("i{width}"),
        Shape::Float(32) => "float".to_owned(),
        Shape::Float(_) => "double".to_owned(),
        Shape::Pointer => "i8*".to_owned(),
        Shape::Struct(fields) => {
            let fields = Vec::from_iter(fields.into_iter().map(spell));
            format!("{{ {} }}", fields.join(", "))
        }
        Shape::Array(element, count) => format!("[{count} x {}]", spell(element)),
        Shape::Vector(element, count) => format!("<{count} x {}>", spell(element)),
        Shape::ExoticFloat(_) | Shape::Other => ty.text(),
    }
}

pub(crate) fn describe(layout: Layout<'_>, ty: api::Type<'_>, signed: Option<bool>) -> Arc<Type> {
    let (size, align) = match ty.is_sized() {
        true => (layout.size(ty), layout.align(ty)),
        false => (0, 1),
    };
    let named = |name: String, kind| Arc::new(Type::new(name, size, align, kind));
    let integer = match signed {
        Some(signed) => TypeKind::Integer { signed },
        None => TypeKind::Byte { signed: true },
    };
    let field = |name: usize, offset: u64, bit_width, ty| Field {
        name: name.to_string(),
        bit_offset: offset * 8,
        bit_width,
        ty,
    };
    let record = |fields| TypeKind::Struct {
        fields,
        by_position: true,
    };
    let kind = match ty.shape() {
        Shape::Void => TypeKind::Void,
        Shape::Integer(1) => TypeKind::Bool,
        Shape::Integer(width) if u64::from(width) == size * 8 => integer,
        Shape::Integer(width) => record(vec![field(0, 0, Some(width), named(spell(ty), integer))]),
        Shape::Float(_) => TypeKind::Float,
        Shape::Pointer => {
            let pointer = PointerType {
                target: Arc::new(Type::new("void", 0, 1, TypeKind::Void)),
                extent: Extent::Unknown,
                writable: true,
                optional: false,
                is_non_null: false,
                owns_cells: false,
                is_restrict: false,
                owned: false,
                address_at: 0,
            };
            return named("ptr".to_owned(), TypeKind::Pointer(pointer));
        }
        Shape::Struct(fields) if ty.is_sized() => {
            let fields = fields.into_iter().enumerate().map(|(at, own)| {
                field(
                    at,
                    layout.field_offset(ty, at),
                    None,
                    describe(layout, own, None),
                )
            });
            record(fields.collect())
        }
        Shape::Array(element, count) | Shape::Vector(element, count)
            if layout.size(element) * count <= size =>
        {
            let element = describe(layout, element, None);
            TypeKind::Array { element, count }
        }
        _ => TypeKind::Opaque(ty.unsupported_phrase()),
    };
    named(spell(ty).replace("i8*", "ptr"), kind)
}

/// The parameter at `index`, or without one the result.
fn slot(function: Value<'_>, index: Option<usize>) -> Slot {
    let layout = function.module().layout();
    let parameter = index.map(|index| function.parameters()[index]);
    let own = parameter.map_or_else(|| function.content_type().returned(), Value::ty);
    let extension = [("signext", true), ("zeroext", false)]
        .into_iter()
        .find(|(name, _)| function.has_attribute(index, name));
    let indirect = [("byval", Passing::Copy), ("sret", Passing::Result)]
        .into_iter()
        .find_map(|(name, passing)| Some((function.type_attribute(index?, name)?, passing)));
    let (ty, passing) = indirect.unwrap_or((own, Passing::Direct));
    let described = describe(layout, ty, extension.map(|(_, signed)| signed));
    let ends = layout
        .leaves(ty)
        .ok()
        .filter(|_| passing == Passing::Direct);
    let end = |leaf: &api::Leaf| (leaf.bit_offset + u64::from(leaf.width)).div_ceil(8);
    let (spelling, attributes) = match passing {
        Passing::Direct => (spell(ty), extension.unwrap_or_default().0.to_owned()),
        Passing::Copy | Passing::Result => {
            let name = if passing == Passing::Copy {
                "byval"
            } else {
                "sret"
            };
            let bytes = format!("[{} x i8]", described.size);
            let align = described.align;
            (
                format!("{bytes}*"),
                format!("{name}({bytes}) align {align}"),
            )
        }
    };
    Slot {
        name: parameter.map(|one| one.name().into()).unwrap_or_default(),
        bytes: ends.map_or(described.size, |all| all.last().map_or(0, end)),
        ty: described,
        passing,
        spelling,
        attributes,
    }
}

impl Prototype {
    /// Of a function.
    pub fn of(function: Value<'_>) -> Self {
        let indices = 0..function.parameters().len();
        Self {
            symbol: function.name().into(),
            parameters: indices.map(|index| slot(function, Some(index))).collect(),
            result: slot(function, None),
            is_variadic: function.content_type().fixed_parameters().is_some(),
            is_exported: matches!(function.linkage(), Some(Linkage::External | Linkage::Weak)),
        }
    }

    /// The text of a module that defines the entry `name` (see [`keq_ir::Side`]). There is a place
    /// for each parameter but a [`Passing::Result`].
    pub fn entry(&self, name: &str, places: &[Place]) -> String {
        let (mut body, mut arguments, mut places) = (String::new(), Vec::new(), places.iter());
        for (at, slot) in self.parameters.iter().enumerate() {
            let ty = &slot.spelling;
            if slot.passing == Passing::Result {
                _ = writeln!(body, "  %v{at} = bitcast i8* %result to {ty}");
            } else if let Some((index, offset)) = places.next() {
                _ = writeln!(
                    body,
                    "  %s{at} = getelementptr i8*, i8** %arguments, i64 {index}\n  \
                     %a{at} = load i8*, i8** %s{at}, align {POINTER_BYTES}\n  \
                     %p{at} = getelementptr i8, i8* %a{at}, i64 {offset}"
                );
                _ = match slot.passing {
                    Passing::Direct => writeln!(
                        body,
                        "  %t{at} = bitcast i8* %p{at} to {ty}*\n  \
                         %v{at} = load {ty}, {ty}* %t{at}, align 1"
                    ),
                    _ => writeln!(body, "  %v{at} = bitcast i8* %p{at} to {ty}"),
                };
            }
            arguments.push(format!("{ty} {} %v{at}", slot.attributes));
        }
        let escaped = self.symbol.bytes().map(|byte| format!("\\{byte:02X}"));
        let (ty, symbol) = (&self.result.spelling, escaped.collect::<String>());
        let callee = format!("{ty} @\"{symbol}\"({})", arguments.join(", "));
        _ = match self.result.ty.kind {
            TypeKind::Void => writeln!(body, "  call {callee}"),
            _ => writeln!(
                body,
                "  %value = call {callee}\n  %to = bitcast i8* %result to {ty}*\n  \
                 store {ty} %value, {ty}* %to, align 1"
            ),
        };
        format!(
            "target datalayout = \"e-i64:64\"\ndeclare {callee}\n\
             define void @{name}(i8** %arguments, i8* %result) {{\n{body}  ret void\n}}\n"
        )
    }
}
