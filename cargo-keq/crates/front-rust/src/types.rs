//! Rust's types as the checker knows them, from their debug information.
//!
//! A description promises that every value it allows is a value of the type. Debug information
//! does not show invariants, such as `Duration`'s, so a struct of the standard library is opaque
//! unless it is listed in [`standard`].

mod callbacks;
mod names;
mod representation;
mod represents;
mod standard;

use std::sync::Arc;

use keq_dwarf::{DebugInfo, Node, NodeId};
use keq_ir::{
    Extent, Field, POINTER_BYTES, PointerType, Recursion, Representation, Type, TypeKind, Variant,
};
use rustc_hash::FxHashMap;

use self::representation::Representations;
use crate::compile::Compilation;

pub use callbacks::mark_user_data;
pub use names::of as name_of;
pub use standard::{byte, is_marker};

/// Shared parts are repeated when a type is sent to a worker, so its size as a tree is limited.
const MOST_PARTS: usize = 20_000;
const MOST_NESTING: usize = 100;

pub struct Types<'a> {
    info: &'a DebugInfo,
    representations: Representations<'a>,
    /// What `represents` says of these types.
    represented: FxHashMap<NodeId, Arc<Representation>>,
    described: FxHashMap<NodeId, Described>,
    /// The types that are being described, outermost first.
    open: Vec<Open>,
    /// Whether they are what a callback takes or gives.
    is_in_prototype: bool,
}

#[derive(Clone)]
struct Described {
    ty: Arc<Type>,
    parts: usize,
}

impl Described {
    fn with_recursion(mut self, recursion: Recursion, node: &Node) -> Self {
        Arc::make_mut(&mut self.ty).declaration.recursion = Some((recursion, node.id.0 as u64));
        self
    }
}

struct Open {
    id: NodeId,
    parts: usize,
    /// Whether its description stops at a type around it, and so holds only there.
    is_cut: bool,
    is_recursive: bool,
}

impl<'a> Types<'a> {
    pub fn new(info: &'a DebugInfo, compilation: &'a Compilation) -> Self {
        Self {
            info,
            representations: Representations::new(&compilation.graph, &compilation.krate.directory),
            represented: FxHashMap::default(),
            described: FxHashMap::default(),
            open: Vec::new(),
            is_in_prototype: false,
        }
    }

    pub fn describe(&mut self, node: &'a Node) -> Result<Arc<Type>, String> {
        let described = if let Some(known) = self.described.get(&node.id) {
            known.clone()
        } else if let Some(at) = self.open.iter().position(|open| open.id == node.id)
            && self.is_declared(node)
        {
            self.open[at].is_recursive = true;
            self.open[at + 1..]
                .iter_mut()
                .for_each(|open| open.is_cut = true);
            let folded = self.with_kind(node, opaque("a recursive type"), 1)?;
            folded.with_recursion(Recursion::Folded, node)
        } else if self.open.len() > MOST_NESTING
            || self.open.iter().map(|open| open.parts).sum::<usize>() > MOST_PARTS
        {
            self.open.iter_mut().for_each(|open| open.is_cut = true);
            self.with_kind(node, opaque("a part of a very large type"), 1)?
        } else {
            self.describe_anew(node)?
        };
        if let Some(outer) = self.open.last_mut() {
            outer.parts += described.parts;
        }
        Ok(described.ty)
    }

    fn describe_anew(&mut self, node: &'a Node) -> Result<Described, String> {
        self.open.push(Open {
            id: node.id,
            parts: 1,
            is_cut: false,
            is_recursive: false,
        });
        let kind = self.kind(node);
        let open = self.open.pop().expect("it was just pushed");
        let mut described = self.with_kind(node, kind?, open.parts)?;
        if let Some(own) = self.represented.get(&node.id) {
            Arc::make_mut(&mut described.ty).declaration.representation = Some(own.clone());
        }
        if open.is_recursive {
            described = described.with_recursion(Recursion::Whole, node);
        }
        if !open.is_cut {
            self.described.insert(node.id, described.clone());
        }
        Ok(described)
    }

    /// Whether it is a struct or an enum of the user's. Each cycle of types passes through one.
    fn is_declared(&self, node: &Node) -> bool {
        let is_built_in = node.tag == gimli::DW_TAG_pointer_type
            || node.tag == gimli::DW_TAG_array_type
            || node.name.starts_with('(')
            || is_pointer_name(&node.name);
        !is_built_in && !matches!(self.info.path(node)[..], ["core" | "alloc" | "std", ..])
    }

    fn with_kind(&self, node: &Node, kind: TypeKind, parts: usize) -> Result<Described, String> {
        let (size, align) = self.layout(node)?;
        let ty = Arc::new(Type::new(names::of(self.info, node), size, align, kind));
        Ok(Described { ty, parts })
    }

    /// The size and alignment.
    fn layout(&self, node: &Node) -> Result<(u64, u64), String> {
        match node.tag {
            // The type of one function, as against a pointer to any, says that it has no size.
            gimli::DW_TAG_pointer_type if node.size == Some(0) => Ok((0, 1)),
            gimli::DW_TAG_pointer_type => Ok((POINTER_BYTES, POINTER_BYTES)),
            gimli::DW_TAG_array_type => {
                let (size, align) = self.layout(self.inner(node)?)?;
                Ok((size * self.count(node)?, align))
            }
            _ => {
                let size = node.size.ok_or_else(|| unknown(node))?;
                Ok((size, node.align.unwrap_or(size).max(1)))
            }
        }
    }

    fn kind(&mut self, node: &'a Node) -> Result<TypeKind, String> {
        match node.tag {
            gimli::DW_TAG_base_type => scalar(node),
            gimli::DW_TAG_array_type => Ok(TypeKind::Array {
                element: self.describe(self.inner(node)?)?,
                count: self.count(node)?,
            }),
            gimli::DW_TAG_pointer_type => self.thin_pointer(node),
            _ if self.info.path(node).len() == 1 && is_pointer_name(&node.name) => {
                self.wide_pointer(node)
            }
            _ => match self.standard(node)? {
                Some(kind) => Ok(kind),
                None => self.declared(node),
            },
        }
    }

    /// A struct, tuple, enum or union, taken as it is declared.
    fn declared(&mut self, node: &'a Node) -> Result<TypeKind, String> {
        if let Some(part) = self.info.children(node, gimli::DW_TAG_variant_part).next() {
            return self.variants(part);
        }
        let mut members = self.info.children(node, gimli::DW_TAG_member);
        let is_hollow = members.next().is_none() && node.size.is_some_and(|size| size > 0);
        match node.tag {
            gimli::DW_TAG_enumeration_type => self.enumeration(node),
            // rustc may leave out its members, and then all its bytes would pass for padding.
            _ if is_hollow => Ok(opaque("a type that holds another instance of itself")),
            gimli::DW_TAG_union_type => Ok(TypeKind::Union {
                fields: self.fields(node)?,
            }),
            // Closures, coroutines and trait objects have names that no declaration can.
            gimli::DW_TAG_structure_type if node.name.starts_with('{') => Ok(opaque("a closure")),
            gimli::DW_TAG_structure_type => {
                let fields = self.fields(node)?;
                let numbered = fields.iter().all(|f| f.name.parse::<usize>().is_ok());
                let by_position = numbered || self.representations.is_c(&self.info.path(node))?;
                Ok(TypeKind::Struct {
                    fields,
                    by_position,
                })
            }
            _ => Err(unknown(node)),
        }
    }

    fn fields(&mut self, node: &'a Node) -> Result<Vec<Field>, String> {
        let mut fields = Vec::new();
        for member in self.info.children(node, gimli::DW_TAG_member) {
            let ty = self.inner(member)?;
            if ty.size == Some(0) && standard::is_marker(&self.info.path(ty)) {
                continue;
            }
            let number = member
                .name
                .strip_prefix("__")
                .filter(|n| n.parse::<usize>().is_ok());
            fields.push(Field {
                name: number.unwrap_or(&member.name).to_owned(),
                bit_offset: member.offset * 8,
                bit_width: None,
                ty: self.describe(ty)?,
            });
        }
        mark_user_data(fields.iter_mut().map(|field| &mut field.ty));
        Ok(fields)
    }

    fn enumeration(&self, node: &Node) -> Result<TypeKind, String> {
        let signed = is_signed(self.inner(node)?);
        let width = bits(self.layout(node)?.0);
        let mut values = Vec::new();
        for enumerator in self.info.children(node, gimli::DW_TAG_enumerator) {
            let bits = enumerator.value.ok_or_else(|| unknown(node))? & keq_ir::mask(width);
            let value = match i128::try_from(bits) {
                _ if signed => keq_ir::signed(bits, width),
                Ok(value) => value,
                Err(_) => return Ok(opaque("an enum with values above `i128::MAX`")),
            };
            values.push((enumerator.name.clone(), value));
        }
        Ok(TypeKind::Enum { signed, values })
    }

    fn variants(&mut self, part: &'a Node) -> Result<TypeKind, String> {
        let tag = self.info.children(part, gimli::DW_TAG_member).next();
        let (tag_offset, tag_size, signed) = match tag {
            Some(tag) => {
                let ty = self.inner(tag)?;
                (tag.offset, self.layout(ty)?.0, is_signed(ty))
            }
            None => (0, 0, false),
        };
        let mut variants = Vec::new();
        for variant in self.info.children(part, gimli::DW_TAG_variant) {
            let member = self.info.children(variant, gimli::DW_TAG_member).next();
            let member = member.ok_or_else(|| unknown(part))?;
            let fields = self.fields(self.inner(member)?)?;
            if !fields.iter().any(|field| is_uninhabited(&field.ty)) {
                let tag = match variant.signed_tag {
                    Some(tag) if signed => Some(i128::from(tag).cast_unsigned()),
                    _ => variant.value,
                };
                variants.push(Variant {
                    name: member.name.clone(),
                    tag: tag.map(|tag| tag & keq_ir::mask(bits(tag_size))),
                    fields,
                });
            }
        }
        if variants
            .iter()
            .filter(|variant| variant.tag.is_none())
            .count()
            > 1
        {
            return Ok(opaque("an enum whose variants cannot be told apart"));
        }
        Ok(TypeKind::Variants {
            tag_offset,
            tag_size,
            variants,
        })
    }

    fn thin_pointer(&mut self, node: &'a Node) -> Result<TypeKind, String> {
        let target = self.inner(node)?;
        if target.tag == gimli::DW_TAG_subroutine_type {
            return self.function_pointer(node, target);
        }
        if !is_pointer_name(&node.name) {
            return Err(unknown(node));
        }
        let extent = if node.name.starts_with('*') {
            Extent::Unknown
        } else {
            Extent::One
        };
        self.pointer(&node.name, target, extent, 0)
    }

    /// A pointer with a length or a table of methods, which is described as a struct of the two.
    fn wide_pointer(&mut self, node: &'a Node) -> Result<TypeKind, String> {
        let (Some(address), Some(length)) =
            (self.member(node, "data_ptr"), self.member(node, "length"))
        else {
            return self.trait_object(node);
        };
        let element = self.inner(self.inner(address)?)?;
        let length_at = length.offset;
        let extent = match names::pointee(&node.name) {
            _ if node.name.starts_with('*') => return Ok(opaque("a raw pointer with a length")),
            "str" => Extent::Utf8 { length_at },
            "core::ffi::c_str::CStr" => Extent::NulTerminated { length_at },
            slice if slice.starts_with('[') => Extent::Slice { length_at },
            _ => return Ok(opaque("a pointer to a type without a fixed size")),
        };
        let mut kind = self.pointer(&node.name, element, extent, address.offset)?;
        if let (TypeKind::Pointer(pointer), Extent::NulTerminated { .. }) = (&mut kind, extent) {
            pointer.target = standard::byte();
        }
        Ok(kind)
    }

    fn pointer(
        &mut self,
        name: &str,
        target: &'a Node,
        extent: Extent,
        address_at: u64,
    ) -> Result<TypeKind, String> {
        let owned = name.starts_with(names::BOX);
        let mutable = name.starts_with("&mut ") || name.starts_with("*mut ");
        Ok(TypeKind::Pointer(PointerType {
            writable: owned || mutable || self.has_cell(target),
            target: self.describe(target)?,
            extent,
            optional: false,
            is_non_null: false,
            is_restrict: name.starts_with("&mut "),
            owned,
            owns_cells: owned && self.has_cell(target),
            address_at,
        }))
    }

    /// Whether some of a value's own bytes can be written through a shared reference.
    fn has_cell(&self, node: &Node) -> bool {
        let inside = |tag| {
            self.info
                .children(node, tag)
                .any(|part| self.has_cell(part))
        };
        match node.tag {
            gimli::DW_TAG_pointer_type => false,
            gimli::DW_TAG_member | gimli::DW_TAG_array_type => {
                self.info.type_of(node).is_some_and(|ty| self.has_cell(ty))
            }
            _ => {
                self.info.path(node) == ["core", "cell", "UnsafeCell"]
                    || inside(gimli::DW_TAG_member)
                    || inside(gimli::DW_TAG_variant_part)
                    || inside(gimli::DW_TAG_variant)
            }
        }
    }

    fn member(&self, node: &'a Node, name: &str) -> Option<&'a Node> {
        (self.info.children(node, gimli::DW_TAG_member)).find(|member| member.name == name)
    }

    fn inner(&self, node: &Node) -> Result<&'a Node, String> {
        self.info.type_of(node).ok_or_else(|| unknown(node))
    }

    fn count(&self, array: &Node) -> Result<u64, String> {
        names::array_length(self.info, array).ok_or_else(|| unknown(array))
    }
}

fn scalar(node: &Node) -> Result<TypeKind, String> {
    Ok(match (node.encoding, node.size) {
        (_, Some(0)) => TypeKind::Void,
        (Some(gimli::DW_ATE_signed), _) => TypeKind::Integer { signed: true },
        (Some(gimli::DW_ATE_unsigned), _) => TypeKind::Integer { signed: false },
        (Some(gimli::DW_ATE_boolean), _) => TypeKind::Bool,
        (Some(gimli::DW_ATE_UTF), _) => TypeKind::Char,
        (Some(gimli::DW_ATE_float), Some(4 | 8)) => TypeKind::Float,
        (Some(gimli::DW_ATE_float), _) => opaque("a float of neither 32 nor 64 bits"),
        _ => return Err(unknown(node)),
    })
}

fn is_signed(ty: &Node) -> bool {
    ty.encoding == Some(gimli::DW_ATE_signed)
}

fn is_uninhabited(ty: &Type) -> bool {
    match &ty.kind {
        TypeKind::Void => ty.name == "!",
        TypeKind::Variants { variants, .. } => variants.is_empty(),
        TypeKind::Struct { fields, .. } => fields.iter().any(|field| is_uninhabited(&field.ty)),
        TypeKind::Array { element, count } => *count > 0 && is_uninhabited(element),
        _ => false,
    }
}

fn is_pointer_name(name: &str) -> bool {
    name.starts_with(['&', '*']) || name.starts_with(names::BOX)
}

fn bits(bytes: u64) -> u32 {
    u32::try_from(bytes * 8).map_or(keq_ir::MAX_BITS, |bits| bits.min(keq_ir::MAX_BITS))
}

fn opaque(what: &str) -> TypeKind {
    TypeKind::Opaque(what.to_owned())
}

fn unknown(node: &Node) -> String {
    format!(
        "the compiler describes the type `{}` in a way that cargo keq does not know ({})",
        node.name, node.tag
    )
}
