//! Source types with their layout, as far as binding two signatures needs them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Callback, Counterpart, Representation};

/// The type of a parameter, a result, a global or a part of one.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    /// As a user of its language would write it: `const uint8_t *`, `&mut [u32; 8]`.
    pub name: String,
    /// In bytes, with padding.
    pub size: u64,
    /// A power of two.
    pub align: u64,
    /// What its values are.
    pub kind: TypeKind,
    /// What its layout does not show.
    pub declaration: Declaration,
}

/// Baselines hold digests of this text, so it stays as it is, without the declaration.
impl std::fmt::Debug for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("Type").field("name", &self.name))
            .field("size", &self.size)
            .field("align", &self.align)
            .field("kind", &self.kind)
            .finish()
    }
}

/// What is known of a declared type besides its layout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declaration {
    /// Set if it holds itself, with a number that no other such type of its side has.
    pub recursion: Option<(Recursion, u64)>,
    /// How it stands for a type of the reference's.
    pub representation: Option<Arc<Representation>>,
    /// One for each type of the candidate's that stands for it.
    pub counterparts: Vec<Arc<Counterpart>>,
    /// Set if it is a number that stands for a pointer into the memory that both sides share,
    /// to what that is a multiple of.
    #[serde(skip)]
    pub address: Option<u64>,
}

/// A recursive type is a finite tree that refers back to itself, and is [unfolded](Type::unfolded) as
/// far as a reader follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recursion {
    /// The type as a whole.
    Whole,
    /// A place within it where it occurs again. Its kind is [`TypeKind::Opaque`].
    Folded,
    /// Such a place, with the whole put in.
    Repeated,
}

impl Type {
    /// One of which there is no more to say.
    pub fn new(name: impl Into<String>, size: u64, align: u64, kind: TypeKind) -> Self {
        Self {
            name: name.into(),
            size,
            align,
            kind,
            declaration: Declaration::default(),
        }
    }

    /// Whether it stands within itself, and has been put in.
    pub fn is_repeated(&self) -> bool {
        matches!(self.declaration.recursion, Some((Recursion::Repeated, _)))
    }

    /// If it is recursive: the same type, with itself put in wherever it occurs.
    pub fn unfolded(&self) -> Option<Self> {
        let (Recursion::Whole | Recursion::Repeated, number) = self.declaration.recursion? else {
            return None;
        };
        let (mut again, mut whole) = (self.clone(), self.clone());
        again.declaration.recursion = Some((Recursion::Repeated, number));
        whole.declaration.recursion = None;
        whole.put_in(number, &Arc::new(again));
        Some(whole)
    }

    /// The types that it holds or points to.
    pub fn parts(&self) -> Vec<&Arc<Self>> {
        match &self.kind {
            TypeKind::Array { element, .. } => vec![element],
            TypeKind::Pointer(pointer) => vec![&pointer.target],
            TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => {
                fields.iter().map(|field| &field.ty).collect()
            }
            TypeKind::Variants { variants, .. } => (variants.iter())
                .flat_map(|variant| &variant.fields)
                .map(|field| &field.ty)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The same, to be changed.
    pub fn parts_mut(&mut self) -> Vec<&mut Arc<Self>> {
        match &mut self.kind {
            TypeKind::Array { element, .. } => vec![element],
            TypeKind::Pointer(pointer) => vec![&mut pointer.target],
            TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => {
                fields.iter_mut().map(|field| &mut field.ty).collect()
            }
            TypeKind::Variants { variants, .. } => (variants.iter_mut())
                .flat_map(|variant| &mut variant.fields)
                .map(|field| &mut field.ty)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Adds those within it, itself included, that have a representation or a counterpart.
    pub fn add_declared<'t>(&'t self, all: &mut Vec<&'t Self>) {
        let own = &self.declaration;
        if own.representation.is_some() || !own.counterparts.is_empty() {
            all.push(self);
        }
        (self.parts().into_iter()).for_each(|part| part.add_declared(all));
    }

    fn put_in(&mut self, number: u64, again: &Arc<Self>) {
        for part in self.parts_mut() {
            match part.declaration.recursion {
                Some((Recursion::Folded, own)) if own == number => *part = again.clone(),
                // What has been put in before has no open place for any other.
                Some((Recursion::Folded | Recursion::Repeated, _)) => {}
                _ => Arc::make_mut(part).put_in(number, again),
            }
        }
    }

    /// Whether it is a struct or a union that ends in an array which may run on.
    pub fn is_flexible(&self) -> bool {
        let last_fields = match &self.kind {
            TypeKind::Struct { fields, .. } => &fields[fields.len().saturating_sub(1)..],
            TypeKind::Union { fields } => &fields[..],
            _ => return false,
        };
        last_fields.iter().any(|last| {
            matches!(last.ty.kind, TypeKind::Array { count: ..=1, .. }) || last.ty.is_flexible()
        })
    }
}

/// What the bytes of a [`Type`] mean. Wrappers that add nothing (a `typedef`, an atomic, a cell)
/// have the kind of what they wrap.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's comment describes its fields")]
pub enum TypeKind {
    /// No value: `void`, `()`, `!`.
    Void,
    /// Every bit pattern is a number.
    Integer { signed: bool },
    /// Any integer but zero.
    NonZero { signed: bool },
    /// A mathematical integer: the bytes are its handle in [`Integers`](crate::Integers).
    Unbounded,
    /// An integer that binds by its bits to either integer of its width: C's plain `char`, and
    /// LLVM's, which have no sign.
    Byte { signed: bool },
    /// 0 or 1.
    Bool,
    /// A Unicode scalar value.
    Char,
    /// IEEE, of 4 or 8 bytes.
    Float,
    /// An integer that is one of the named values.
    Enum {
        signed: bool,
        values: Vec<(String, i128)>,
    },
    /// So many elements, one after the other.
    Array { element: Arc<Type>, count: u64 },
    /// Fields in the order of their declaration. `by_position` is set when that order, and not
    /// the names, says which field is which: tuples, tuple structs and `#[repr(C)]`.
    Struct {
        fields: Vec<Field>,
        by_position: bool,
    },
    /// Fields that share their bytes. With one field and an empty one, they may be uninitialised.
    Union { fields: Vec<Field> },
    /// An enum with data. The unsigned `tag_size` bytes at `tag_offset` select the variant.
    Variants {
        tag_offset: u64,
        tag_size: u64,
        variants: Vec<Variant>,
    },
    /// A pointer or reference, an optional one included.
    Pointer(PointerType),
    /// A function pointer or a closure, an optional one included.
    Callback(Callback),
    /// A type that cannot be bound, as a noun phrase: "a vector", "a recursive type".
    Opaque(String),
}

/// A part of a struct, union or variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// `0`, `1`, … in a tuple.
    pub name: String,
    /// In bits, from the start of the whole value.
    pub bit_offset: u64,
    /// Set for a bit-field.
    pub bit_width: Option<u32>,
    /// The field's type.
    pub ty: Arc<Type>,
}

/// One alternative of an enum with data. Uninhabited ones are left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    /// `Some`.
    pub name: String,
    /// The tag that selects it. Without one it is selected by every tag that no other variant has,
    /// and the tag's bytes belong to its fields.
    pub tag: Option<u128>,
    /// Its data.
    pub fields: Vec<Field>,
}

/// What a pointer type promises.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PointerType {
    /// The type of one element; `u8` for strings.
    pub target: Arc<Type>,
    /// How many elements there are.
    pub extent: Extent,
    /// Whether its type lets a function write through it.
    pub writable: bool,
    /// Whether null is one of its inputs. Unless it is [`Extent::Arbitrary`], that is `None`.
    pub optional: bool,
    /// Whether it rules out null although it says nothing of its extent: `NonNull`.
    pub is_non_null: bool,
    /// Whether nothing else leads to its memory: `restrict`, or `&mut`.
    pub is_restrict: bool,
    /// Whether it owns heap memory (`Box`, `Vec`, `String`), whose contents are then its value.
    pub owned: bool,
    /// Whether a shared reference to such an owner lets a function write its elements.
    pub owns_cells: bool,
    /// The byte offset of the address within the value.
    pub address_at: u64,
}

impl PointerType {
    /// An address alone, which may be written through and promises nothing more.
    pub fn new(target: Arc<Type>, extent: Extent) -> Self {
        Self {
            target,
            extent,
            writable: true,
            optional: false,
            is_non_null: false,
            owns_cells: false,
            is_restrict: false,
            owned: false,
            address_at: 0,
        }
    }

    /// Whether it says how far its memory reaches, but not that nothing else leads there.
    pub fn is_shared_reference(&self) -> bool {
        let is_raw = matches!(
            self.extent,
            Extent::Unknown | Extent::Arbitrary | Extent::Unfollowed
        );
        !(is_raw || self.is_restrict || self.owned)
    }
}

/// How far the memory behind a pointer reaches. `length_at` is the byte offset, within the
/// pointer's value, of a 64-bit count of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the enum's comment describes its fields")]
pub enum Extent {
    /// The type does not say: a C pointer, a raw pointer.
    Unknown,
    /// Any number of elements, which the value does not record.
    Arbitrary,
    /// It is any address, and code that follows it cannot be judged.
    Unfollowed,
    /// One element.
    One,
    /// Any number of elements.
    Slice { length_at: u64 },
    /// Any number of elements, from the index at `start_at` on, that wrap around at the capacity.
    Ring { length_at: u64, start_at: u64 },
    /// Bytes that are valid UTF-8.
    Utf8 { length_at: u64 },
    /// Bytes of which the last, and no other, is zero. The count includes it.
    NulTerminated { length_at: u64 },
}
