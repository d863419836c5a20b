//! Values: constants, globals and what all kinds have in common.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use super::ffi::{Raw, bytes, list, llvm, present};
use super::{Context, Module, Shape, Type};

/// An instruction, a parameter, a constant or a global.
#[derive(Clone, Copy)]
pub struct Value<'c> {
    pub(super) context: &'c Context,
    pub(super) raw: Raw,
}

/// A [`Value`] without its borrow, for the owner of its context to keep.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle(Raw);

impl Handle {
    /// `context` must be the one that the value came from.
    pub fn value(self, context: &Context) -> Value<'_> {
        Value::new(context, self.0)
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

/// The class of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// A function's parameter.
    Parameter,
    /// A function.
    Function,
    /// Another name for a global.
    Alias,
    /// A global variable or constant.
    Variable,
    /// The address of a label.
    BlockAddress,
    /// An operation on constants.
    Expression,
    /// A struct, array or vector whose operands are its elements.
    Aggregate,
    /// An array or vector of plain numbers.
    Data,
    /// `undef` or `poison`.
    Undefined,
    /// `zeroinitializer` or `null`.
    Zero,
    /// An integer or a float.
    Number,
    /// Inline assembly.
    Assembly,
    /// An instruction.
    Instruction,
    /// Anything else.
    Other,
}

/// How a global takes part in linking, from the strongest claim to a name to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// The definition.
    External,
    /// A definition that gives way to an external one.
    Weak,
    /// A copy of a definition that is meant to be elsewhere.
    InlineCopy,
    /// A definition that other modules cannot name.
    Internal,
    /// No definition.
    Declaration,
    /// No definition, and a null address if no module has one.
    WeakDeclaration,
}

/// The index of the attributes that belong to no parameter or result.
const WHOLE_FUNCTION: u32 = u32::MAX;

impl<'c> Value<'c> {
    pub(super) fn new(context: &'c Context, raw: Raw) -> Self {
        Self { context, raw }
    }

    pub(super) fn context(self) -> &'c Context {
        self.context
    }

    pub(super) fn sibling(self, raw: Raw) -> Self {
        Self { raw, ..self }
    }

    pub(super) fn sibling_type(self, raw: Raw) -> Type<'c> {
        Type {
            context: self.context,
            raw,
        }
    }

    pub(crate) fn handle(self) -> Handle {
        Handle(self.raw)
    }

    /// Its class.
    pub fn kind(self) -> ValueKind {
        // Not by `LLVMGetValueKind`, whose numbers shift between releases.
        macro_rules! first_of {
            ($($test:ident => $kind:ident,)*) => {
                $(if !llvm!(self, $test(self.raw)).is_null() {
                    return ValueKind::$kind;
                })*
            };
        }
        first_of! {
            LLVMIsAInstruction => Instruction,
            LLVMIsAConstantInt => Number,
            LLVMIsAArgument => Parameter,
            LLVMIsAFunction => Function,
            LLVMIsAGlobalVariable => Variable,
            LLVMIsAConstantFP => Number,
            LLVMIsAConstantPointerNull => Zero,
            LLVMIsAConstantAggregateZero => Zero,
            LLVMIsAUndefValue => Undefined,
            LLVMIsAConstantExpr => Expression,
            LLVMIsAConstantDataSequential => Data,
            LLVMIsAConstantStruct => Aggregate,
            LLVMIsAConstantArray => Aggregate,
            LLVMIsAConstantVector => Aggregate,
            LLVMIsAGlobalAlias => Alias,
            LLVMIsABlockAddress => BlockAddress,
            LLVMIsAInlineAsm => Assembly,
        }
        ValueKind::Other
    }

    /// Whether it is the constant `poison`, whose [kind](Self::kind) is that of `undef`.
    pub fn is_poison(self) -> bool {
        !llvm!(self, LLVMIsAPoisonValue(self.raw)).is_null()
    }

    /// Its name, which for a global is its symbol; empty if it has none.
    pub fn name(self) -> Cow<'c, str> {
        let mut length = 0;
        let text = llvm!(self, LLVMGetValueName2(self.raw, &raw mut length));
        // SAFETY: nothing is renamed.
        let name = unsafe { bytes(text, length) };
        // A leading 1 only says that the rest is to be taken as it is.
        String::from_utf8_lossy(name.strip_prefix(&[1]).unwrap_or(name))
    }

    pub(crate) fn ty(self) -> Type<'c> {
        self.sibling_type(llvm!(self, LLVMTypeOf(self.raw)))
    }

    /// Whether it is a pointer.
    pub fn is_pointer(self) -> bool {
        matches!(self.ty().shape(), Shape::Pointer)
    }

    /// Whether it is a float, or an integer that is too narrow for an address.
    pub fn cannot_hold_address(self) -> bool {
        match self.ty().shape() {
            Shape::Integer(width) => width < keq_ir::POINTER_BITS,
            shape => matches!(shape, Shape::Float(_)),
        }
    }

    pub(crate) fn text(self) -> String {
        let text = llvm!(self, LLVMPrintValueToString(self.raw));
        self.context.take_text(text)
    }

    /// The values that it is made from.
    pub fn operands(self) -> Vec<Self> {
        if llvm!(self, LLVMIsAUser(self.raw)).is_null() {
            return Vec::new();
        }
        (0..llvm!(self, LLVMGetNumOperands(self.raw)).cast_unsigned())
            .filter_map(|index| present(llvm!(self, LLVMGetOperand(self.raw, index))))
            .map(|raw| self.sibling(raw))
            .collect()
    }

    /// The values that have it as an operand, once for each time that they do.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let is_plain_data = matches!(
            self.kind(),
            ValueKind::Number | ValueKind::Zero | ValueKind::Undefined | ValueKind::Data
        );
        let first = if is_plain_data {
            std::ptr::null_mut()
        } else {
            llvm!(self, LLVMGetFirstUse(self.raw))
        };
        list(first, move |raw| llvm!(self, LLVMGetNextUse(raw)))
            .map(move |raw| self.sibling(llvm!(self, LLVMGetUser(raw))))
    }

    /// The bits of a constant integer or float.
    pub fn as_integer(self) -> Option<u128> {
        if self.kind() != ValueKind::Number {
            return None;
        }
        let width = self.ty().width()?;
        if !matches!(self.ty().shape(), Shape::Integer(_)) {
            let integer = llvm!(self, LLVMIntTypeInContext(self.context.raw, width));
            return self
                .sibling(llvm!(self, LLVMConstBitCast(self.raw, integer)))
                .as_integer();
        }
        if width <= u64::BITS {
            return Some(llvm!(self, LLVMConstIntGetZExtValue(self.raw)).into());
        }
        // The C API has no getter for wider ones.
        let number: i128 = self.text().rsplit(' ').next()?.parse().ok()?;
        Some(number.cast_unsigned() & keq_ir::mask(width))
    }

    /// The bytes of a constant array of them, or of a constant global that holds just that.
    pub fn constant_bytes(self) -> Option<Vec<u8>> {
        match self.kind() {
            ValueKind::Variable if self.is_constant_variable() => {
                self.initialiser()?.constant_bytes()
            }
            ValueKind::Aggregate => match self.operands()[..] {
                [only] => only.constant_bytes(),
                _ => None,
            },
            ValueKind::Data if llvm!(self, LLVMIsConstantString(self.raw)) != 0 => {
                let mut length = 0;
                let text = llvm!(self, LLVMGetAsString(self.raw, &raw mut length));
                // SAFETY: constants are immutable.
                Some(unsafe { bytes(text, length) }.to_vec())
            }
            _ => None,
        }
    }

    /// The elements of an [`ValueKind::Aggregate`] or a [`ValueKind::Data`].
    pub(crate) fn elements(self) -> Vec<Self> {
        match (self.kind(), self.ty().shape()) {
            (ValueKind::Data, Shape::Array(_, count) | Shape::Vector(_, count)) => (0..count)
                .map(|at| self.sibling(llvm!(self, LLVMGetElementAsConstant(self.raw, at as u32))))
                .collect(),
            _ => self.operands(),
        }
    }

    fn is_global(self) -> bool {
        !llvm!(self, LLVMIsAGlobalValue(self.raw)).is_null()
    }

    /// A global's linkage.
    pub fn linkage(self) -> Option<Linkage> {
        if !self.is_global() {
            return None;
        }
        Some(match llvm!(self, LLVMGetLinkage(self.raw)) {
            12 => Linkage::WeakDeclaration,
            _ if llvm!(self, LLVMIsDeclaration(self.raw)) != 0 => Linkage::Declaration,
            0 => Linkage::External,
            1 => Linkage::InlineCopy,
            8 | 9 => Linkage::Internal,
            _ => Linkage::Weak,
        })
    }

    /// Of a global: whether it is a definition that another, of another meaning, may replace.
    pub fn is_replaceable(self) -> bool {
        const WEAK: i32 = 5;
        // clang says of a weak constant that all its definitions are alike, which C does not.
        const WEAK_AND_ALIKE: i32 = 6;
        match self
            .is_global()
            .then(|| llvm!(self, LLVMGetLinkage(self.raw)))
        {
            Some(WEAK_AND_ALIKE) => self.kind() == ValueKind::Variable,
            linkage => linkage == Some(WEAK),
        }
    }

    /// Of a global.
    pub fn module(self) -> Module<'c> {
        Module {
            context: self.context,
            raw: llvm!(self, LLVMGetGlobalParent(self.raw)),
        }
    }

    /// Of a global: the type of the function, or of what the variable holds.
    pub(crate) fn content_type(self) -> Type<'c> {
        self.sibling_type(llvm!(self, LLVMGlobalGetValueType(self.raw)))
    }

    /// Of a variable, an `alloca` or a memory access; 0 for a variable that does not say.
    pub(crate) fn alignment(self) -> u64 {
        llvm!(self, LLVMGetAlignment(self.raw)).into()
    }

    /// Of a variable: whether it names its section.
    pub(crate) fn has_section(self) -> bool {
        !llvm!(self, LLVMGetSection(self.raw)).is_null()
    }

    /// Whether it is a variable that is marked `constant`.
    pub fn is_constant_variable(self) -> bool {
        self.kind() == ValueKind::Variable && llvm!(self, LLVMIsGlobalConstant(self.raw)) != 0
    }

    /// Of a variable.
    pub(crate) fn is_thread_local(self) -> bool {
        llvm!(self, LLVMIsThreadLocal(self.raw)) != 0
    }

    /// Of a function or a call: the number of its calling convention, which is 0 for C's.
    pub(crate) fn convention(self) -> u32 {
        const SYSTEM_V: u32 = 78;
        let number = match self.kind() {
            ValueKind::Function => llvm!(self, LLVMGetFunctionCallConv(self.raw)),
            _ => llvm!(self, LLVMGetInstructionCallConv(self.raw)),
        };
        if number == SYSTEM_V { 0 } else { number }
    }

    /// Of a global: whether its address need not be its own.
    pub(crate) fn has_unnamed_address(self) -> bool {
        const IN_ANY_MODULE: i32 = 2;
        llvm!(self, LLVMGetUnnamedAddress(self.raw)) == IN_ANY_MODULE
    }

    /// A variable's first value.
    pub(crate) fn initialiser(self) -> Option<Self> {
        if self.kind() != ValueKind::Variable {
            return None;
        }
        present(llvm!(self, LLVMGetInitializer(self.raw))).map(|raw| self.sibling(raw))
    }

    /// Whether it is a variable that starts as all zeros.
    pub fn starts_as_zero(self) -> bool {
        (self.initialiser())
            .is_some_and(|it| it.kind() == ValueKind::Zero || it.as_integer() == Some(0))
    }

    /// A function's parameters.
    pub fn parameters(self) -> Vec<Self> {
        if self.kind() != ValueKind::Function {
            return Vec::new();
        }
        (0..llvm!(self, LLVMCountParams(self.raw)))
            .map(|index| self.sibling(llvm!(self, LLVMGetParam(self.raw, index))))
            .collect()
    }

    /// Of a function or a call: the attribute of the parameter at `index`, or else of the result.
    fn attribute(self, index: Option<usize>, name: &str) -> Option<Raw> {
        self.attribute_at(index.map_or(0, |index| index as u32 + 1), name)
    }

    fn attribute_at(self, index: u32, name: &str) -> Option<Raw> {
        let kind = llvm!(
            self,
            LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len())
        );
        // This library is older than the attribute.
        if kind == 0 {
            return None;
        }
        present(match self.kind() {
            ValueKind::Function => llvm!(self, LLVMGetEnumAttributeAtIndex(self.raw, index, kind)),
            _ => llvm!(self, LLVMGetCallSiteEnumAttribute(self.raw, index, kind)),
        })
    }

    /// Of a function or a call.
    pub fn has_attribute(self, index: Option<usize>, name: &str) -> bool {
        self.attribute(index, name).is_some()
    }

    /// Of a function or a call: the number in an attribute such as `align`.
    pub(crate) fn number_attribute(self, index: Option<usize>, name: &str) -> Option<u64> {
        let attribute = self.attribute(index, name)?;
        Some(llvm!(self, LLVMGetEnumAttributeValue(attribute)))
    }

    /// Of a function: for each scalar that it takes, how it is passed if it is a pointer. `None`
    /// unless every parameter is one scalar.
    pub fn pointer_parameters(self) -> Option<Vec<Option<crate::Passing>>> {
        let each = |(index, parameter): (usize, Self)| match parameter.ty().shape() {
            _ if self.has_attribute(Some(index), "sret") => Some(Some(crate::Passing::Result)),
            _ if self.has_attribute(Some(index), "byval") => Some(Some(crate::Passing::Copy)),
            Shape::Pointer => Some(Some(crate::Passing::Direct)),
            Shape::Integer(_) | Shape::Float(_) => Some(None),
            _ => None,
        };
        self.parameters()
            .into_iter()
            .enumerate()
            .map(each)
            .collect()
    }

    /// Of a call: whether an optimiser may take its callee for the C library's function of that name.
    pub fn may_be_built_in(self) -> bool {
        self.attribute_at(WHOLE_FUNCTION, "nobuiltin").is_none()
    }

    /// Of a function: whether its attributes let it read its caller's memory, and write that.
    pub(crate) fn memory_effects(self) -> (bool, bool) {
        // Two bits for each kind of memory, of which the first is what arguments point to.
        const READS: u64 = 1;
        const WRITES: u64 = 2;
        let has = |name| self.attribute_at(WHOLE_FUNCTION, name);
        match has("memory").map(|it| llvm!(self, LLVMGetEnumAttributeValue(it))) {
            Some(bits) => (bits & READS != 0, bits & WRITES != 0),
            None if has("readnone").is_some() => (false, false),
            None => (true, has("readonly").is_none()),
        }
    }

    /// Of a function: whether it is declared not to return.
    pub(crate) fn never_returns(self) -> bool {
        self.kind() == ValueKind::Function
            && self.attribute_at(WHOLE_FUNCTION, "noreturn").is_some()
    }

    /// Of a function or a call: the type in an attribute such as `byval`.
    pub(crate) fn type_attribute(self, index: usize, name: &str) -> Option<Type<'c>> {
        let attribute = self.attribute(Some(index), name)?;
        Some(self.sibling_type(llvm!(self, LLVMGetTypeAttributeValue(attribute))))
    }

    /// Of a global: lets other modules name it.
    pub(crate) fn export(self) {
        const EXTERNAL: i32 = 0;
        llvm!(self, LLVMSetLinkage(self.raw, EXTERNAL));
    }

    /// Of a call: the type and stated alignment of an argument that is passed as a copy in memory.
    pub(crate) fn argument_by_value(self, index: usize) -> Option<(Type<'c>, Option<u64>)> {
        let ty = self.type_attribute(index, "byval")?;
        let align = self.attribute(Some(index), "align");
        let align = align.map(|raw| llvm!(self, LLVMGetEnumAttributeValue(raw)));
        Some((ty, align))
    }

    /// Of inline assembly: its template and its constraints, if the library can tell them.
    pub(crate) fn assembly(self) -> Option<(String, String)> {
        let functions = &self.context.functions;
        let read = |getter: unsafe extern "C" fn(Raw, *mut usize) -> *const std::ffi::c_char| {
            let mut length = 0;
            // SAFETY: it is inline assembly, which owns the text.
            let text = unsafe {
                let text = getter(self.raw, &raw mut length);
                bytes(text, length)
            };
            String::from_utf8_lossy(text).into_owned()
        };
        Some((
            read(functions.LLVMGetInlineAsmAsmString?),
            read(functions.LLVMGetInlineAsmConstraintString?),
        ))
    }
}
