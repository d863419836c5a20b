//! Types, their layout, and how they flatten into registers.

use keq_ir::{MAX_BITS, POINTER_BITS, POINTER_BYTES};

use super::Context;
use super::ffi::{Raw, llvm};

/// The most registers that one first-class aggregate or vector is spread over.
const MAX_LEAVES: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Type<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Raw,
}

pub(crate) enum Shape<'c> {
    Void,
    Integer(u32),
    /// `float` or `double`.
    Float(u32),
    /// A float that can be copied but not computed with.
    ExoticFloat(u32),
    Pointer,
    Struct(Vec<Type<'c>>),
    Array(Type<'c>, u64),
    Vector(Type<'c>, u64),
    Other,
}

/// One scalar within a value.
#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    /// From the start of the value in memory. Only a vector's elements share bytes.
    pub bit_offset: u64,
    pub width: u32,
    pub is_float: bool,
}

impl<'c> Type<'c> {
    fn context(self) -> &'c Context {
        self.context
    }

    fn sibling(self, raw: Raw) -> Self {
        Self { raw, ..self }
    }

    pub fn shape(self) -> Shape<'c> {
        let element = || self.sibling(llvm!(self, LLVMGetElementType(self.raw)));
        match llvm!(self, LLVMGetTypeKind(self.raw)) {
            0 => Shape::Void,
            1 | 18 => Shape::ExoticFloat(16),
            2 => Shape::Float(32),
            3 => Shape::Float(64),
            4 => Shape::ExoticFloat(80),
            5 | 6 => Shape::ExoticFloat(128),
            8 => Shape::Integer(llvm!(self, LLVMGetIntTypeWidth(self.raw))),
            10 => Shape::Struct(
                (0..llvm!(self, LLVMCountStructElementTypes(self.raw)))
                    .map(|at| self.sibling(llvm!(self, LLVMStructGetTypeAtIndex(self.raw, at))))
                    .collect(),
            ),
            11 => Shape::Array(element(), llvm!(self, LLVMGetArrayLength(self.raw)).into()),
            12 if llvm!(self, LLVMGetPointerAddressSpace(self.raw)) == 0 => Shape::Pointer,
            13 => Shape::Vector(element(), llvm!(self, LLVMGetVectorSize(self.raw)).into()),
            _ => Shape::Other,
        }
    }

    /// A vector's element type, or the type itself.
    pub fn lane(self) -> Self {
        match self.shape() {
            Shape::Vector(element, _) => element,
            _ => self,
        }
    }

    /// The width of a scalar that fits a register.
    pub fn width(self) -> Option<u32> {
        match self.shape() {
            Shape::Integer(width) | Shape::Float(width) | Shape::ExoticFloat(width) => {
                (width <= MAX_BITS).then_some(width)
            }
            Shape::Pointer => Some(POINTER_BITS),
            _ => None,
        }
    }

    pub fn is_sized(self) -> bool {
        llvm!(self, LLVMTypeIsSized(self.raw)) != 0
    }

    /// A noun phrase for the report that says that the type is not supported.
    pub fn unsupported_phrase(self) -> String {
        match self.shape() {
            Shape::ExoticFloat(80) => "`long double`".to_owned(),
            Shape::ExoticFloat(width) => format!("a {width}-bit float"),
            Shape::Integer(width) => format!("a {width}-bit integer"),
            _ => format!("a value of the LLVM type `{}`", self.text()),
        }
    }

    pub fn text(self) -> String {
        let text = llvm!(self, LLVMPrintTypeToString(self.raw));
        self.context.take_text(text)
    }

    /// Of a function type.
    pub fn returned(self) -> Self {
        self.sibling(llvm!(self, LLVMGetReturnType(self.raw)))
    }

    /// Of a function type: how many parameters come before its `...`, if it has one.
    pub fn fixed_parameters(self) -> Option<usize> {
        (llvm!(self, LLVMIsFunctionVarArg(self.raw)) != 0)
            .then(|| llvm!(self, LLVMCountParamTypes(self.raw)) as usize)
    }
}

/// A module's data layout.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Raw,
}

impl<'c> Layout<'c> {
    fn context(self) -> &'c Context {
        self.context
    }

    pub(super) fn is_little_endian_with_64_bit_pointers(self) -> bool {
        const LITTLE_ENDIAN: i32 = 1;
        llvm!(self, LLVMByteOrder(self.raw)) == LITTLE_ENDIAN
            && u64::from(llvm!(self, LLVMPointerSize(self.raw))) == POINTER_BYTES
    }

    /// Of a sized type, in bytes and with padding.
    pub fn size(self, ty: Type<'c>) -> u64 {
        llvm!(self, LLVMABISizeOfType(self.raw, ty.raw))
    }

    /// Of a sized type.
    pub fn align(self, ty: Type<'c>) -> u64 {
        llvm!(self, LLVMABIAlignmentOfType(self.raw, ty.raw)).into()
    }

    /// Of a struct's field, in bytes.
    pub fn field_offset(self, ty: Type<'c>, field: usize) -> u64 {
        llvm!(self, LLVMOffsetOfElement(self.raw, ty.raw, field as u32))
    }

    /// The scalars of a value, in order. The error names the type that is in the way.
    pub fn leaves(self, ty: Type<'c>) -> Result<Vec<Leaf>, String> {
        let mut leaves = Vec::new();
        self.add_leaves(ty, 0, &mut leaves)?;
        Ok(leaves)
    }

    fn add_leaves(self, ty: Type<'c>, at: u64, leaves: &mut Vec<Leaf>) -> Result<(), String> {
        let (element, count, stride) = match ty.shape() {
            Shape::Void => return Ok(()),
            Shape::Struct(fields) => {
                return (fields.iter().enumerate()).try_for_each(|(index, &field)| {
                    self.add_leaves(field, at + 8 * self.field_offset(ty, index), leaves)
                });
            }
            Shape::Array(element, count) => (element, count, 8 * self.size(element)),
            Shape::Vector(element, count) => (element, count, element.width().unwrap_or(0).into()),
            _ => {
                leaves.push(Leaf {
                    bit_offset: at,
                    width: ty.width().ok_or_else(|| ty.unsupported_phrase())?,
                    is_float: matches!(ty.shape(), Shape::Float(_) | Shape::ExoticFloat(_)),
                });
                return Ok(());
            }
        };
        if count > MAX_LEAVES as u64 || leaves.len() > MAX_LEAVES {
            return Err(format!("a value of more than {MAX_LEAVES} parts"));
        }
        (0..count).try_for_each(|index| self.add_leaves(element, at + index * stride, leaves))
    }
}
