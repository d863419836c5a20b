//! Types and their layouts, from the debug information.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use keq_front_llvm::{Fields, Node};
use keq_ir::{
    Callback, Dispatch, Extent, Field, POINTER_BYTES, PointerType, Prototype, Recursion, Type,
    TypeKind,
};

use crate::Represented;
use crate::spelling::{DebugType, declare, dimensions, function_types};

/// A program's structs may all point to each other. After so many types, no further pointer within
/// a pointee is followed.
const TYPE_BUDGET: usize = 2000;
/// Likewise within the type of a function, of which a struct may have dozens.
const PROTOTYPE_BUDGET: usize = 200;
/// A type with more parts, or with parts that lie deeper, is opaque as a whole.
const MOST_PARTS: usize = 20_000;
const MOST_NESTING: usize = 100;

/// The type with its layout.
pub(crate) fn describe(ty: DebugType<'_>) -> Arc<Type> {
    describe_among(ty, &[])
}

/// The same, with a counterpart wherever it has one of these types.
pub(crate) fn describe_among(ty: DebugType<'_>, represented: &[Represented]) -> Arc<Type> {
    let mut describer = Describer {
        represented,
        ..Describer::default()
    };
    describer.whole(ty)
}

#[derive(Default)]
struct Describer<'c, 'r> {
    represented: &'r [Represented],
    /// The structs and unions that are being described, outermost first, and whether each has
    /// turned up within itself.
    enclosing: Vec<(Node<'c>, bool)>,
    pointer_depth: usize,
    described: usize,
    nesting: usize,
    /// Whether a part of the current [`Self::whole`] was left out, so that its layout is in doubt.
    is_cut: bool,
    is_in_prototype: bool,
}

fn layout(size: u64, align: u64, kind: TypeKind) -> Type {
    Type::new(String::new(), size, align.max(1), kind)
}

fn opaque(size: u64, what: &str) -> Type {
    let align = 1 << size.trailing_zeros().min(4);
    layout(size, align, TypeKind::Opaque(what.to_owned()))
}

pub(crate) fn has_flag(fields: &Fields<'_>, flag: &str) -> bool {
    fields.get("flags").is_some_and(|all| all.contains(flag))
}

fn bytes(fields: &Fields<'_>, name: &str) -> u64 {
    fields.number::<u64>(name).unwrap_or(0) / 8
}

pub(crate) fn items<'c>(fields: &Fields<'c>) -> impl Iterator<Item = Fields<'c>> + use<'c> {
    let items = fields.node("elements").map(Node::items).unwrap_or_default();
    items.into_iter().flatten().map(Node::fields)
}

/// The type and what it is another name for, a qualified version of, or an array of.
fn layers(ty: DebugType<'_>) -> impl Iterator<Item = Fields<'_>> {
    std::iter::successors(ty.map(Node::fields), |fields| {
        let is_pointer = fields.get("tag") == Some("DW_TAG_pointer_type");
        fields
            .node("baseType")
            .filter(|_| !is_pointer)
            .map(Node::fields)
    })
}

/// Whether a value of the type is a pointer, to data or to a function.
pub(crate) fn is_pointer(ty: DebugType<'_>) -> bool {
    layers(ty).any(|fields| fields.get("tag") == Some("DW_TAG_pointer_type"))
}

/// Of a pointer: whether what it points to is `const`.
pub(crate) fn points_to_constant(ty: DebugType<'_>) -> Option<bool> {
    let pointer = layers(ty).find(|fields| fields.get("tag") == Some("DW_TAG_pointer_type"))?;
    Some(is_constant(pointer.node("baseType")))
}

/// Of a pointer: whether it points to `void` or to a type of one byte.
pub(crate) fn points_to_bytes(ty: DebugType<'_>) -> bool {
    let pointer = layers(ty).find(|fields| fields.get("tag") == Some("DW_TAG_pointer_type"));
    layers(pointer.and_then(|it| it.node("baseType"))).all(|it| bytes(&it, "size") <= 1)
}

fn is_constant(ty: DebugType<'_>) -> bool {
    layers(ty).any(|one| one.get("tag") == Some("DW_TAG_const_type"))
}

impl<'c> Describer<'c, '_> {
    /// A type that is no part of another's layout: a parameter's, or a pointee's.
    fn whole(&mut self, ty: DebugType<'c>) -> Arc<Type> {
        let was_cut = std::mem::take(&mut self.is_cut);
        let described = self.describe(ty);
        if !std::mem::replace(&mut self.is_cut, was_cut) {
            return described;
        }
        let size = layers(ty).map(|it| bytes(&it, "size")).find(|&it| it > 0);
        let what = format!("a type of over {MOST_PARTS} parts or {MOST_NESTING} levels");
        Arc::new(Type {
            name: described.name.clone(),
            ..opaque(size.unwrap_or(0), &what)
        })
    }

    /// Whether what lies so many levels further down is left out.
    fn cuts(&mut self, levels: usize) -> bool {
        self.is_cut |= self.nesting + levels > MOST_NESTING || self.described > MOST_PARTS;
        self.is_cut
    }

    fn describe(&mut self, ty: DebugType<'c>) -> Arc<Type> {
        self.described += 1;
        Arc::new(Type {
            name: declare(ty, ""),
            ..self.unnamed(ty)
        })
    }

    fn unnamed(&mut self, ty: DebugType<'c>) -> Type {
        let Some(node) = ty.filter(|_| !self.cuts(1)) else {
            return layout(0, 1, TypeKind::Void);
        };
        let fields = node.fields();
        let (base, size) = (fields.node("baseType"), bytes(&fields, "size"));
        self.nesting += 1;
        let mut described = match fields.get("tag").unwrap_or_default() {
            "DW_TAG_typedef"
            | "DW_TAG_const_type"
            | "DW_TAG_volatile_type"
            | "DW_TAG_restrict_type"
            | "DW_TAG_atomic_type" => self.unnamed(base),
            _ if has_flag(&fields, "DIFlagFwdDecl") => opaque(0, "an incomplete type"),
            _ if has_flag(&fields, "DIFlagVector") => opaque(size, "a vector"),
            "DW_TAG_pointer_type" => self.pointer(base),
            "DW_TAG_array_type" => self.array(base, &dimensions(&fields)),
            "DW_TAG_enumeration_type" => self.enumeration(&fields),
            "DW_TAG_structure_type" | "DW_TAG_union_type" => self.record(node, &fields),
            _ => basic(&fields),
        };
        if let TypeKind::Pointer(pointer) = &mut described.kind {
            pointer.is_restrict |= fields.get("tag") == Some("DW_TAG_restrict_type");
        }
        self.nesting -= 1;
        if !matches!(described.kind, TypeKind::Opaque(_)) {
            let same = (self.represented.iter()).filter(|it| it.identity.is_of(node, &fields));
            (described.declaration.counterparts).extend(same.map(|it| it.counterpart.clone()));
        }
        described.align = described.align.max(bytes(&fields, "align"));
        described
    }

    fn pointer(&mut self, target: DebugType<'c>) -> Type {
        if let Some(function) = layers(target).find(|fields| fields.get("types").is_some()) {
            return self.callback(&function);
        }
        let is_const = is_constant(target);
        self.pointer_depth += 1;
        let target = if self.pointer_depth > 1 && self.described > TYPE_BUDGET {
            Arc::new(Type {
                name: declare(target, ""),
                ..opaque(0, "a type that is nested too deeply")
            })
        } else {
            self.whole(target)
        };
        self.pointer_depth -= 1;
        let kind = TypeKind::Pointer(PointerType {
            writable: !is_const,
            ..PointerType::new(target, Extent::Unknown)
        });
        layout(POINTER_BYTES, POINTER_BYTES, kind)
    }

    fn callback(&self, function: &Fields<'c>) -> Type {
        let (types, is_variadic) = function_types(function);
        if self.is_in_prototype {
            return opaque(
                POINTER_BYTES,
                "a function pointer that a callback is passed",
            );
        } else if is_variadic || function.get("cc").is_some() {
            let what = "a pointer to a function with `...`, no prototype or another convention";
            return opaque(POINTER_BYTES, what);
        }
        // A struct that its own callback takes does not hold itself.
        let mut inner = Describer {
            represented: self.represented,
            described: TYPE_BUDGET - PROTOTYPE_BUDGET,
            is_in_prototype: true,
            ..Describer::default()
        };
        let mut parameters = Vec::from_iter(types.into_iter().map(|ty| inner.whole(ty)));
        let result = parameters.remove(0);
        let callback = Callback {
            prototype: Arc::new(Prototype { parameters, result }),
            dispatch: Dispatch::Direct { is_c: true },
            optional: false,
        };
        layout(POINTER_BYTES, POINTER_BYTES, TypeKind::Callback(callback))
    }

    fn array(&mut self, innermost: DebugType<'c>, counts: &[Option<u64>]) -> Type {
        if self.cuts(counts.len()) {
            return layout(0, 1, TypeKind::Void);
        }
        let mut element = self.describe(innermost);
        let mut suffix = String::new();
        for (depth, count) in counts.iter().enumerate().rev() {
            let count = match count {
                Some(count) => *count,
                None if depth == 0 => 0,
                None => return opaque(0, "a variable-length array"),
            };
            suffix = format!("[{count}]{suffix}");
            let (size, align) = (element.size * count, element.align);
            element = Arc::new(Type {
                name: declare(innermost, &suffix),
                ..layout(size, align, TypeKind::Array { element, count })
            });
        }
        Arc::unwrap_or_clone(element)
    }

    fn enumeration(&mut self, fields: &Fields<'c>) -> Type {
        let size = bytes(fields, "size");
        let signed = match self.unnamed(fields.node("baseType")).kind {
            TypeKind::Integer { signed } | TypeKind::Byte { signed } => signed,
            _ => false,
        };
        let value = |one: Fields<'c>| {
            let (bits, width) = (
                one.number::<i128>("value")?.cast_unsigned(),
                size as u32 * 8,
            );
            let value = if signed {
                keq_ir::signed(bits, width)
            } else {
                (bits & keq_ir::mask(width)).try_into().ok()?
            };
            Some((one.string("name")?, value))
        };
        match items(fields).map(value).collect() {
            Some(values) => layout(size, size, TypeKind::Enum { signed, values }),
            None => opaque(size, "an enum with such large values"),
        }
    }

    fn record(&mut self, node: Node<'c>, record: &Fields<'c>) -> Type {
        let size = bytes(record, "size");
        if let Some((_, is_recursive)) = self.enclosing.iter_mut().find(|it| it.0 == node) {
            *is_recursive = true;
            return recursive(opaque(size, "a recursive type"), Recursion::Folded, record);
        }
        let is_union = record.get("tag") == Some("DW_TAG_union_type");
        self.enclosing.push((node, false));
        let (mut fields, mut align, mut is_packed) = (Vec::new(), 1, false);
        for member in items(record).filter(|one| one.get("tag") == Some("DW_TAG_member")) {
            let ty = self.describe(member.node("baseType"));
            let bit_offset = member.number("offset").unwrap_or(0);
            let bit_width = member
                .number("size")
                .filter(|_| has_flag(&member, "DIFlagBitField"));
            align = align.max(ty.align).max(bytes(&member, "align"));
            is_packed |= bit_width.is_none() && bit_offset % (8 * ty.align) != 0;
            let name = match (member.string("name"), &ty.kind) {
                (Some(name), _) => name,
                // The fields of an anonymous struct are those of the struct around it.
                (None, TypeKind::Struct { fields: inner, .. }) if !is_union => {
                    fields.extend(inner.iter().map(|field| Field {
                        bit_offset: bit_offset + field.bit_offset,
                        ..field.clone()
                    }));
                    continue;
                }
                (
                    None,
                    TypeKind::Struct { fields: inner, .. } | TypeKind::Union { fields: inner },
                ) => inner
                    .first()
                    .map(|first| first.name.clone())
                    .unwrap_or_default(),
                (None, _) => continue,
            };
            fields.push(Field {
                name,
                bit_offset,
                bit_width,
                ty,
            });
        }
        let is_recursive = self.enclosing.pop().is_some_and(|it| it.1);
        let kind = if is_union {
            TypeKind::Union { fields }
        } else {
            TypeKind::Struct {
                fields,
                by_position: false,
            }
        };
        // The debug information does not say `packed`; it shows only in the offsets and the size.
        let is_packed = is_packed || !size.is_multiple_of(align);
        let whole = layout(size, if is_packed { 1 } else { align }, kind);
        match is_recursive {
            true => recursive(whole, Recursion::Whole, record),
            false => whole,
        }
    }
}

/// Only a tag lets a struct refer to itself, and a tag means one type wherever a parameter can name it.
fn recursive(mut ty: Type, recursion: Recursion, record: &Fields<'_>) -> Type {
    let tag = record.string("name").unwrap_or_default();
    let number = BuildHasherDefault::<DefaultHasher>::default().hash_one(tag);
    ty.declaration.recursion = Some((recursion, number));
    ty
}

fn basic(fields: &Fields<'_>) -> Type {
    let size = bytes(fields, "size");
    let name = fields.string("name").unwrap_or_default();
    let encoding = fields.get("encoding").unwrap_or_default();
    let signed = encoding.starts_with("DW_ATE_signed");
    let kind = match encoding {
        _ if name == "char" => TypeKind::Byte { signed },
        _ if name.contains("_BitInt") => return opaque(size, "a `_BitInt`"),
        _ if signed || encoding.starts_with("DW_ATE_unsigned") => TypeKind::Integer { signed },
        "DW_ATE_boolean" => TypeKind::Bool,
        "DW_ATE_float" if name == "float" || name == "double" => TypeKind::Float,
        _ => return opaque(size, &format!("the type `{name}`")),
    };
    layout(size, size, kind)
}
