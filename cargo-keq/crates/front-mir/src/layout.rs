//! How a type's values lie in memory.

use std::rc::Rc;

use keq_ir::POINTER_BYTES;

use crate::debug::sizes::ListedField;
use crate::{Result, refuse};

/// A value of more scalars than this stays in memory.
const MAX_CHUNKS: usize = 16;

#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// For a type with a slice at its end, the size with no elements.
    pub size: u64,
    pub align: u64,
    pub shape: Shape,
    pub is_inhabited: bool,
    /// Whether it may hold an `UnsafeCell`.
    pub has_cell: bool,
    /// Whether we chose the order of some fields ourselves, so that its bytes mean nothing to the
    /// compiled program. Its size is right all the same.
    pub is_guessed: bool,
    /// The pieces in which a small value is loaded, stored and passed. They cover all but padding.
    pub chunks: Option<Vec<Chunk>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(Scalar),
    Struct(Vec<Field>),
    Union(Vec<Field>),
    Array(Rc<Layout>, u64),
    Enum(Option<Tag>, Vec<Variant>),
    /// A type without debug info, of which we know only where its fields are, and not their order.
    Outline(Vec<ListedField>),
}

/// Which bits are a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Number,
    NonZero,
    Bool,
    Char,
    Pointer,
    NonNull,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub offset: u64,
    pub layout: Rc<Layout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub offset: u64,
    pub size: u64,
    pub signed: bool,
    /// Whether it lies in a field of the one variant that has no tag. If not, it is the discriminant.
    pub is_niche: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Variant {
    pub name: String,
    /// At the tag's width.
    pub tag: Option<u128>,
    pub fields: Vec<Field>,
}

impl Variant {
    pub fn is_inhabited(&self) -> bool {
        self.fields.iter().all(|field| field.layout.is_inhabited)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chunk {
    pub offset: u64,
    pub size: u64,
    is_pointer: bool,
}

impl Chunk {
    pub fn end(self) -> u64 {
        self.offset + self.size
    }
}

/// The alignment of an address that lies `offset` bytes after one with `align`.
pub fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

impl Layout {
    pub fn new(size: u64, align: u64, shape: Shape) -> Self {
        let parts = shape.parts();
        Self {
            size,
            align,
            is_inhabited: match &shape {
                Shape::Struct(_) => parts.iter().all(|part| part.is_inhabited),
                Shape::Array(element, count) => element.is_inhabited || *count == 0,
                Shape::Enum(_, variants) => variants.iter().any(Variant::is_inhabited),
                Shape::Scalar(_) | Shape::Union(_) | Shape::Outline(_) => true,
            },
            has_cell: matches!(shape, Shape::Outline(_)) && size > 0
                || parts.iter().any(|part| part.has_cell),
            is_guessed: parts.iter().any(|part| part.is_guessed),
            chunks: if size == 0 {
                Some(Vec::new())
            } else {
                shape.leaves(size).and_then(merge)
            },
            shape,
        }
    }

    pub fn scalar(size: u64, scalar: Scalar) -> Rc<Self> {
        Self::new(size, size, Shape::Scalar(scalar)).into()
    }

    pub fn unit() -> Rc<Self> {
        Self::new(0, 1, Shape::Struct(Vec::new())).into()
    }

    pub fn never() -> Rc<Self> {
        Self::new(0, 1, Shape::Enum(None, Vec::new())).into()
    }

    /// An address, and then a length or the address of a table of methods.
    pub fn wide_pointer(address: Scalar, metadata: Scalar) -> Rc<Self> {
        let words = [address, metadata].map(|word| Self::scalar(POINTER_BYTES, word));
        Self::sequence(&words, &[0, 1]).into()
    }

    pub fn array(element: Rc<Self>, count: u64) -> Result<Rc<Self>> {
        let Some(size) = element.size.checked_mul(count) else {
            return refuse("an array that is too large");
        };
        Ok(Self::new(size, element.align, Shape::Array(element, count)).into())
    }

    /// A struct whose fields lie in this `order`.
    pub fn sequence(layouts: &[Rc<Self>], order: &[usize]) -> Self {
        let at_start = |layout: &Rc<Self>| Field {
            offset: 0,
            layout: layout.clone(),
        };
        let mut fields: Vec<Field> = layouts.iter().map(at_start).collect();
        let (mut size, mut align) = (0_u64, 1);
        for &index in order {
            let field = &mut fields[index];
            field.offset = size.next_multiple_of(field.layout.align);
            size = field.offset + field.layout.size;
            align = align.max(field.layout.align);
        }
        Self::new(size.next_multiple_of(align), align, Shape::Struct(fields))
    }

    /// Whether it, or a part of it, has no debug info.
    pub fn is_outline(&self) -> bool {
        matches!(self.shape, Shape::Outline(_))
            || self.shape.parts().into_iter().any(Self::is_outline)
    }

    /// The variant of this name, if this is an enum.
    pub fn variant_named(&self, name: &str) -> Option<usize> {
        let Shape::Enum(_, variants) = &self.shape else {
            return None;
        };
        variants.iter().position(|variant| variant.name == name)
    }

    /// Where a field lies that MIR gives the layout `expected`, unless the two disagree.
    pub fn field_offset(
        &self,
        variant: Option<&str>,
        index: usize,
        expected: &Self,
    ) -> Option<u64> {
        let fields = match (&self.shape, variant) {
            (Shape::Struct(fields) | Shape::Union(fields), None) => fields,
            (Shape::Enum(_, variants), Some(name)) => &variants[self.variant_named(name)?].fields,
            (Shape::Outline(_), _) if expected.size == 0 => return Some(0),
            (Shape::Outline(fields), _) if !expected.is_guessed => {
                let mut fitting = fields.iter().filter(|field| {
                    field.size == expected.size && field.variant == variant.unwrap_or_default()
                });
                return fitting
                    .next()
                    .filter(|_| fitting.next().is_none())
                    .map(|f| f.offset);
            }
            _ => return None,
        };
        let field = fields.get(index)?;
        field.layout.agrees_with(expected).then_some(field.offset)
    }

    /// Where the last field lies, which is unsized. Debug info gives it the type of one element.
    pub fn tail_offset(&self, index: usize, tail: &Self) -> Option<u64> {
        match &self.shape {
            Shape::Struct(fields) if index + 1 == fields.len() => {
                Some(fields[index].offset).filter(|offset| offset.is_multiple_of(tail.align))
            }
            Shape::Outline(fields) if fields.is_empty() => Some(0),
            _ => None,
        }
    }

    /// Whether values can pass between the two. A wrapper may rule out some of its field's values.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let same_fields = |left: &[Field], right: &[Field]| {
            left.len() == right.len()
                && left.iter().zip(right).all(|(left, right)| {
                    left.offset == right.offset && left.layout.agrees_with(&right.layout)
                })
        };
        std::ptr::eq(self, other)
            || (self.size, self.align) == (other.size, other.align)
                && match (&self.shape, &other.shape) {
                    _ if self.size == 0 => true,
                    (Shape::Scalar(_), Shape::Scalar(_)) => true,
                    (Shape::Struct(left), Shape::Struct(right)) => same_fields(left, right),
                    (left, right) => left == right,
                }
    }
}

impl Shape {
    fn fields(&self) -> Vec<&Field> {
        match self {
            Self::Struct(fields) | Self::Union(fields) => fields.iter().collect(),
            Self::Enum(_, variants) => variants.iter().flat_map(|one| &one.fields).collect(),
            Self::Scalar(_) | Self::Array(..) | Self::Outline(_) => Vec::new(),
        }
    }

    fn parts(&self) -> Vec<&Layout> {
        match self {
            Self::Array(element, _) => vec![element],
            _ => self
                .fields()
                .into_iter()
                .map(|field| &*field.layout)
                .collect(),
        }
    }

    /// The chunks of all its parts, which may overlap.
    fn leaves(&self, size: u64) -> Option<Vec<Chunk>> {
        let plain = |offset, size| Chunk {
            offset,
            size,
            is_pointer: false,
        };
        let mut leaves = Vec::new();
        let mut placed: Vec<(u64, &Layout)> = Vec::new();
        match self {
            Self::Scalar(scalar) => leaves.push(Chunk {
                is_pointer: matches!(scalar, Scalar::Pointer | Scalar::NonNull),
                ..plain(0, size)
            }),
            Self::Array(element, count) if *count <= MAX_CHUNKS as u64 => {
                placed.extend((0..*count).map(|index| (index * element.size, &**element)));
            }
            Self::Array(..) | Self::Outline(_) => return None,
            Self::Enum(Some(tag), _) => leaves.push(plain(tag.offset, tag.size)),
            Self::Enum(None, _) | Self::Struct(_) | Self::Union(_) => {}
        }
        placed.extend(
            self.fields()
                .into_iter()
                .map(|field| (field.offset, &*field.layout)),
        );
        for (offset, layout) in placed {
            leaves.extend(layout.chunks.as_ref()?.iter().map(|chunk| Chunk {
                offset: offset + chunk.offset,
                ..*chunk
            }));
        }
        // The fields of a variant that has no values may lie beyond the enum's end.
        leaves.retain(|leaf| leaf.end() <= size);
        Some(leaves)
    }
}

/// Joins the leaves that overlap. A pointer must stay whole and alone, to keep its provenance.
fn merge(mut leaves: Vec<Chunk>) -> Option<Vec<Chunk>> {
    leaves.sort_unstable();
    let mut chunks: Vec<Chunk> = Vec::new();
    for leaf in leaves {
        match chunks.last_mut() {
            Some(last) if leaf.offset < last.end() => {
                last.size = last.end().max(leaf.end()) - last.offset;
                last.is_pointer |= leaf.is_pointer;
            }
            _ => chunks.push(leaf),
        }
    }
    let widest = |chunk: &Chunk| if chunk.is_pointer { POINTER_BYTES } else { 16 };
    let fits = chunks.iter().all(|chunk| chunk.size <= widest(chunk));
    (fits && chunks.len() <= MAX_CHUNKS).then_some(chunks)
}
