//! The types of the standard library that mean more, or less, than their fields say.

use std::sync::Arc;

use keq_dwarf::Node;
use keq_ir::{Extent, Field, PointerType, Type, TypeKind, Variant};

use super::{Types, opaque, unknown};

impl<'a> Types<'a> {
    /// `None` for a type that means just what its declaration says.
    pub(super) fn standard(&mut self, node: &'a Node) -> Result<Option<TypeKind>, String> {
        let path = self.info.path(node);
        let ["core" | "alloc" | "std", module @ .., name] = path.as_slice() else {
            return Ok(None);
        };
        if self.representations.is_users(&path)? {
            return Ok(Some(opaque(
                "a type of a crate that has the name of the standard library's",
            )));
        }
        let is_enum = node.tag == gimli::DW_TAG_enumeration_type
            || (self.info.children(node, gimli::DW_TAG_variant_part).next()).is_some();
        Ok(Some(match (module, *name) {
            (["ffi"], "c_void") => TypeKind::Void,
            (["option"], "Option") => optional_pointer(self.declared(node)?),
            _ if is_enum => return Ok(None),
            (["ops", "range"], "Range" | "RangeFrom" | "RangeTo") => return Ok(None),
            (["mem", "maybe_uninit"], "MaybeUninit") => return Ok(None),
            _ if is_marker(&path) => TypeKind::Void,
            (["num", "nonzero"], "NonZero") => match self.describe(self.parameter(node)?)?.kind {
                TypeKind::Integer { signed } => TypeKind::NonZero { signed },
                _ => opaque("a `NonZero` of no integer"),
            },
            (["sync", "atomic"], "AtomicBool" | "Atomic")
                if ["AtomicBool", "Atomic<bool>"].contains(&node.name.as_str()) =>
            {
                TypeKind::Bool
            }
            (["sync", "atomic"], "Atomic") => self.describe(self.parameter(node)?)?.kind.clone(),
            (["sync", "atomic"], _)
            | (["cell"], "Cell" | "UnsafeCell")
            | (["num", "wrapping"], "Wrapping")
            | (["num", "saturating"], "Saturating")
            | (["cmp"], "Reverse") => self.content(node)?,
            (["mem", "manually_drop"], "ManuallyDrop") => {
                unwrapped(&self.describe(self.parameter(node)?)?)
            }
            (["ptr", "non_null"], "NonNull") => match self.content(node)? {
                TypeKind::Pointer(pointer) => TypeKind::Pointer(PointerType {
                    writable: true,
                    is_non_null: true,
                    ..pointer
                }),
                other => other,
            },
            (["vec"], "Vec") => {
                let element = self.describe(self.parameter(node)?)?;
                self.buffer(node, element, "len", |length_at| Extent::Slice {
                    length_at,
                })?
            }
            (["collections", "vec_deque"], "VecDeque") => {
                let element = self.describe(self.parameter(node)?)?;
                let start_at = self.offset_of(node, &|member| member.name == "head");
                let start_at = start_at.ok_or_else(|| unknown(node))?;
                self.buffer(node, element, "len", |length_at| Extent::Ring {
                    length_at,
                    start_at,
                })?
            }
            (["string"], "String") => {
                self.buffer(node, byte(), "len", |length_at| Extent::Utf8 { length_at })?
            }
            (["ffi", "c_str"], "CString") => {
                let extent = |length_at| Extent::NulTerminated { length_at };
                self.buffer(node, byte(), "length", extent)?
            }
            _ => opaque("a type of the standard library with invariants of its own"),
        }))
    }

    /// What a wrapper's one field is.
    fn content(&mut self, node: &'a Node) -> Result<TypeKind, String> {
        match self.fields(node)?.as_slice() {
            [only] if only.bit_offset == 0 => Ok(unwrapped(&only.ty)),
            _ => Err(unknown(node)),
        }
    }

    /// The first generic argument.
    fn parameter(&self, node: &Node) -> Result<&'a Node, String> {
        let mut parameters = self
            .info
            .children(node, gimli::DW_TAG_template_type_parameter);
        self.inner(parameters.next().ok_or_else(|| unknown(node))?)
    }

    /// A container with its elements on the heap, and their number in the field `length`.
    fn buffer(
        &self,
        node: &'a Node,
        target: Arc<Type>,
        length: &str,
        extent: impl Fn(u64) -> Extent,
    ) -> Result<TypeKind, String> {
        let is_address = |member: &Node| {
            (self.info.type_of(member)).is_some_and(|ty| ty.tag == gimli::DW_TAG_pointer_type)
        };
        let address_at = self.offset_of(node, &is_address);
        let length_at = self.offset_of(node, &|member| member.name == length);
        let (address_at, length_at) = address_at.zip(length_at).ok_or_else(|| unknown(node))?;
        Ok(TypeKind::Pointer(PointerType {
            owned: true,
            owns_cells: self.parameter(node).is_ok_and(|it| self.has_cell(it)),
            address_at,
            ..PointerType::new(target, extent(length_at))
        }))
    }

    /// The offset of the first field, at any depth, that is `wanted`.
    fn offset_of(&self, node: &Node, wanted: &dyn Fn(&Node) -> bool) -> Option<u64> {
        self.info
            .children(node, gimli::DW_TAG_member)
            .find_map(|member| {
                if wanted(member) {
                    return Some(member.offset);
                }
                Some(member.offset + self.offset_of(self.info.type_of(member)?, wanted)?)
            })
    }
}

/// The kind of a wrapper that adds nothing to `content`. A kind alone would lose a representation.
fn unwrapped(content: &Arc<Type>) -> TypeKind {
    if content.declaration.representation.is_none() {
        return content.kind.clone();
    }
    TypeKind::Struct {
        fields: vec![Field {
            name: "0".to_owned(),
            bit_offset: 0,
            bit_width: None,
            ty: content.clone(),
        }],
        by_position: true,
    }
}

/// An `Option` whose `None` is a null pointer, as that pointer. Any other stays as it is.
fn optional_pointer(option: TypeKind) -> TypeKind {
    if let TypeKind::Variants {
        tag_offset,
        variants,
        ..
    } = &option
        && let [
            Variant { tag: Some(0), .. },
            some @ Variant { tag: None, .. },
        ] = variants.as_slice()
        && let [field] = some.fields.as_slice()
        && field.bit_offset == 0
    {
        let mut own = field.ty.kind.clone();
        let optional = match &mut own {
            TypeKind::Pointer(it) if it.address_at == *tag_offset => &mut it.optional,
            TypeKind::Callback(it) if *tag_offset == 0 => &mut it.optional,
            _ => return option,
        };
        if !std::mem::replace(optional, true) {
            return own;
        }
    }
    option
}

/// Whether the type at `path` only informs the compiler, and holds nothing.
pub fn is_marker(path: &[&str]) -> bool {
    matches!(path, ["core", "marker", "PhantomData" | "PhantomPinned"])
}

pub fn byte() -> Arc<Type> {
    Arc::new(Type::new("u8", 1, 1, TypeKind::Integer { signed: false }))
}
