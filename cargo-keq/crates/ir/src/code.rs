//! Functions, blocks and instructions.
//!
//! Registers may be assigned many times, and start uninitialised.
//!
//! **Initialisation** is tracked for each bit. Copies, loads, stores, arguments and results carry
//! it along, and so do the operators that only move or mask bits: `And`, `Or`, `Not`, shifts by an
//! initialised amount, extensions, `Extract`, `Concat`, and the two values of `Select`. An
//! initialised 0 under `And`, or 1 under `Or`, makes that bit initialised. Any other use of an
//! uninitialised bit is [`Fault::Uninitialised`], but see
//! [`Function::speculates`].
//!
//! **Provenance** is kept by copies, whole loads and stores, `CopyBytes`, `Select` and `Offset`.
//! Every other operator sees a pointer's address, and gives a plain number.

use std::sync::Arc;

use crate::{Claim, Fault, FunctionId, GlobalId, Op, Provider, Span, Stop};

/// How the two ranges of an [`Action::CopyBytes`] may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overlap {
    /// Not at all, as in `memcpy`.
    None,
    /// Only by being the same, as in C's assignment of a struct.
    Exact,
    /// In any way, as in `memmove`.
    Any,
}

/// An index into [`Function::registers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub usize);

/// An index into [`Function::slots`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub usize);

/// An index into [`Function::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(pub usize);

/// A function with a body. It starts in block 0.
#[derive(Clone, Debug, Default, Hash)]
pub struct Function {
    /// The name in the source.
    pub name: String,
    /// Where it is defined.
    pub span: Option<Span>,
    /// Part of a standard library, a model or generated glue: reports point at its caller.
    pub is_library: bool,
    /// All that it does is call the function pointer that its first argument points to, with the others.
    pub is_thunk: bool,
    /// It may compute with uninitialised bits and then discard the result.
    pub speculates: bool,
    /// Its compiled form gets through the faults that [`Function::recovers_from`] names.
    pub is_recoverable: bool,
    /// The registers that receive the arguments.
    pub parameters: Vec<Register>,
    /// If known, what a call that states its own must match.
    pub floats: Option<Floats>,
    /// Every register.
    pub registers: Vec<RegisterInfo>,
    /// The stack memory of one call.
    pub slots: Vec<Slot>,
    /// The code.
    pub blocks: Vec<Block>,
    /// What it may call while a panic passes through it. A path ends at its panic, so these are
    /// never run. One that is no [`Operand::Function`] may be any.
    pub cleanups: Vec<Operand>,
    /// The pointers that it computes with as pointers to a type, in the order of the code.
    pub typed_pointers: Vec<TypedPointer>,
    /// The block and the index of each check of a subscript whose array ends its struct, and so may run on.
    pub open_subscripts: Vec<(BlockId, usize)>,
}

/// A pointer from which code forms that to a member or an element. Nothing is accessed by that.
#[derive(Clone, Copy, Debug, Hash)]
pub struct TypedPointer {
    /// Where.
    pub block: BlockId,
    /// Before which instruction.
    pub index: usize,
    /// What holds it there.
    pub register: Register,
    /// That of its type.
    pub align: u64,
}

/// Which of a call's values are floats, as a bit for each, the first lowest. Floats and integers
/// of one width travel in different registers. With it, what else decides where the values travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Floats {
    arguments: u128,
    /// Unless there are none.
    results: Option<u128>,
    /// The narrow integers among the arguments that the caller extends by their sign.
    signed: u128,
    /// The arguments that point to a value which is passed on the stack.
    copied: u128,
    /// Whether a float is passed after a `...`, which the caller has to announce.
    pub is_after_dots: bool,
    /// Whether the result is one bit, which the callee has to extend.
    pub is_result_bool: bool,
    /// LLVM's number for the calling convention; 0 for the target's usual one.
    pub convention: u32,
}

impl Floats {
    /// From whether each value is a float.
    pub fn new(arguments: &[bool], results: &[bool]) -> Self {
        let bits =
            |all: &[bool]| (all.iter().rev()).fold(0, |high, &it| high << 1 | u128::from(it));
        Self {
            arguments: bits(arguments),
            results: (!results.is_empty()).then(|| bits(results)),
            signed: 0,
            copied: 0,
            is_after_dots: false,
            is_result_bool: false,
            convention: 0,
        }
    }

    /// With the argument at this index extended by its sign.
    pub fn with_signed(self, index: u32) -> Self {
        Self {
            signed: self.signed | 1_u128.unbounded_shl(index),
            ..self
        }
    }

    /// With what the argument at this index points to passed on the stack.
    pub fn with_copied(self, index: u32) -> Self {
        Self {
            copied: self.copied | 1_u128.unbounded_shl(index),
            ..self
        }
    }

    /// Whether the argument with this index is extended by its sign.
    pub fn is_signed(self, index: usize) -> bool {
        index < u128::BITS as usize && self.signed >> index & 1 == 1
    }

    /// Whether the argument with this index is a float.
    pub fn has_argument(self, index: usize) -> bool {
        index < u128::BITS as usize && self.arguments >> index & 1 == 1
    }

    /// Whether both are known, and some value does not travel alike in them.
    pub fn conflict(first: Option<Self>, second: Option<Self>) -> bool {
        first.zip(second).is_some_and(|(first, second)| {
            let passed = |it: Self| (it.arguments, it.copied, it.is_after_dots, it.convention);
            let returned = |it: Self| Some((it.results?, it.is_result_bool));
            passed(first) != passed(second)
                || (returned(first).zip(returned(second))).is_some_and(|(a, b)| a != b)
        })
    }
}

/// What a register holds.
#[derive(Clone, Debug, Hash)]
pub struct RegisterInfo {
    /// In bits.
    pub width: u32,
    /// The source variable, or part of one, such as `iter.ptr`.
    pub name: Option<Arc<str>>,
}

/// A stack object. It starts uninitialised and dies when the call returns.
#[derive(Clone, Debug, Hash)]
pub struct Slot {
    /// In bytes.
    pub size: u64,
    /// A power of two.
    pub align: u64,
    /// What its source asks for. A compiler may align an array further.
    pub asked_align: u64,
    /// The source variable.
    pub name: Option<Arc<str>>,
}

/// Straight-line code.
#[derive(Clone, Debug, Hash)]
pub struct Block {
    /// Run in order.
    pub instructions: Vec<Instruction>,
    /// Where control goes next.
    pub terminator: Terminator,
    /// The terminator's place in the source.
    pub span: Option<Span>,
}

/// An action and its place in the source.
#[derive(Clone, Debug, Hash)]
pub struct Instruction {
    /// What it does.
    pub action: Action,
    /// For code inlined from a standard library, the place of the call in the user's code.
    pub span: Option<Span>,
}

/// An input of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register's current value.
    Register(Register),
    /// A number; as a pointer, one without provenance.
    Constant {
        /// No bit at or above `width` is set.
        bits: u128,
        /// In bits.
        width: u32,
    },
    /// So many uninitialised bits.
    Uninitialised(u32),
    /// A pointer to this byte offset in a slot.
    Slot(SlotId, u64),
    /// A pointer to this byte offset in a global.
    Global(GlobalId, u64),
    /// A pointer to a function.
    Function(FunctionId),
}

impl Operand {
    /// The low `width` bits of `bits`.
    pub const fn constant(bits: u128, width: u32) -> Self {
        Self::Constant {
            bits: bits & crate::mask(width),
            width,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// Who ends a dynamic allocation's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// [`Action::Free`].
    Heap,
    /// [`Action::ReleaseStack`], or the return of the call that made it.
    Stack,
    /// [`Action::Free`]. It is a copy for an external function to read, which the real program
    /// does not make.
    Argument,
}

/// What an instruction does. Sizes, lengths and offsets count bytes and have 64 bits.
#[derive(Clone, Debug, Hash)]
#[expect(missing_docs, reason = "each variant's comment describes its fields")]
pub enum Action {
    /// `to = from`.
    Copy { to: Register, from: Operand },
    /// `to = from`, with zero for each uninitialised bit. Optimised code computes with such bits
    /// and then discards the result, which is no fault.
    Freeze { to: Register, from: Operand },
    /// `to = op(operands)`.
    Compute {
        to: Register,
        op: Op,
        operands: Vec<Operand>,
    },
    /// `to = name(operands)`, for a pure function that is known only by its name, such as `sin`.
    /// Both sides of a pair share it, if its provider is the same.
    Uninterpreted {
        to: Register,
        name: Arc<str>,
        operands: Vec<Operand>,
        provider: Provider,
    },
    /// `to` is `pointer` moved by the signed `bytes`, with its provenance. With `in_bounds`, a move
    /// by other than zero must start and end within the live object, or just past its end.
    Offset {
        to: Register,
        pointer: Operand,
        bytes: Operand,
        in_bounds: bool,
    },
    /// `to` is a pointer with this `address`, and the provenance of the object that the address was
    /// computed from, if that is evident. An access through a pointer without provenance is a null
    /// dereference within the first page, and unsupported elsewhere.
    FromAddress { to: Register, address: Operand },
    /// Reads `to`, whose width is whole bytes, from an `address` that is a multiple of `align`.
    Load {
        to: Register,
        address: Operand,
        align: u64,
    },
    /// Writes `value`, whose width is whole bytes, to an `address` that is a multiple of `align`.
    Store {
        address: Operand,
        value: Operand,
        align: u64,
    },
    /// Says that the access just made, of `value` at `address`, is volatile. `to = value`, unless a
    /// device gives another. An uninitialised `value` stands for an access of several parts.
    Volatile {
        to: Register,
        address: Operand,
        value: Operand,
        is_write: bool,
    },
    /// `memmove` or `memcpy`. Nothing happens when `length` is zero.
    CopyBytes {
        destination: Operand,
        source: Operand,
        length: Operand,
        overlap: Overlap,
    },
    /// `memset` with an 8-bit `byte`, which may be uninitialised. Nothing happens when `length` is zero.
    FillBytes {
        destination: Operand,
        byte: Operand,
        length: Operand,
    },
    /// `to` is the number of bytes before the first zero at `string`.
    StringLength { to: Register, string: Operand },
    /// Makes the slot live and uninitialised. Slots are live when a call starts.
    BeginLifetime(SlotId),
    /// `BeginLifetime` of a new object: the pointers that lead to the slot so far dangle for good.
    Redeclare(SlotId),
    /// Makes accesses to the slot faults.
    EndLifetime(SlotId),
    /// `to` points to `size` new uninitialised bytes. It never fails.
    Allocate {
        to: Register,
        size: Operand,
        align: u64,
        region: Region,
    },
    /// Ends the heap object that starts at `pointer`.
    Free { pointer: Operand },
    /// `to` is the size of the heap object that starts at `pointer`; it faults as `Free` does.
    AllocationSize { to: Register, pointer: Operand },
    /// `to` is the alignment that it was allocated with; likewise.
    AllocationAlignment { to: Register, pointer: Operand },
    /// Ends this call's stack allocation at `first`, and those that it has made since.
    ReleaseStack { first: Operand },
    /// Stops with `otherwise` unless the one bit of `condition` is set. Where that checks a
    /// subscript, `element` is the address that the subscript gave.
    Require {
        condition: Operand,
        otherwise: Stop,
        element: Option<Operand>,
    },
    /// `Require`, for an obligation that is known by its instruction's place. The program's other
    /// obligations do not assume it: they must hold even if a run goes on where it is false.
    Claim {
        condition: Operand,
        claim: Arc<Claim>,
    },
    /// Faults unless every bit is initialised.
    RequireInitialised(Operand),
    /// Faults unless `address` is a non-null multiple of `align` from which `length` bytes can be read.
    RequireAccessible {
        address: Operand,
        length: Operand,
        align: u64,
    },
    /// Calls the function that `callee` points to. A count, a width or `floats` that do not match
    /// its parameters or its returned values are unsupported. Without `results`, the values of a
    /// function that is no library's are discarded.
    Call {
        results: Vec<Register>,
        callee: Operand,
        arguments: Vec<Operand>,
        floats: Option<Floats>,
    },
}

/// How a block ends.
#[derive(Clone, Debug, Hash)]
#[expect(missing_docs, reason = "each variant's comment describes its fields")]
pub enum Terminator {
    /// Goes on in that block.
    Jump(BlockId),
    /// Goes to the block of the case that equals `value`, else to `otherwise`. Cases are distinct.
    Switch {
        value: Operand,
        cases: Vec<(u128, BlockId)>,
        otherwise: BlockId,
    },
    /// Hands these values to the caller.
    Return(Vec<Operand>),
    /// Ends the program.
    Stop(Stop),
}

impl Function {
    /// The symbol by which a program gives the function that each of its panics runs, if it has
    /// chosen one.
    pub const PANIC_HANDLER: &str = "#[panic_handler]";

    /// What all its instructions do, block by block.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        let instructions = self.blocks.iter().flat_map(|block| &block.instructions);
        instructions.map(|instruction| &instruction.action)
    }

    /// The same code for memory of unknown extent: with an [`Action::RequireAccessible`] of no bytes for each
    /// typed pointer, and with no limit on an array that may run on.
    pub fn on_shared_memory(&self) -> Self {
        let mut function = self.clone();
        for (block, index) in std::mem::take(&mut function.open_subscripts) {
            if let Action::Require { condition, .. } =
                &mut function.blocks[block.0].instructions[index].action
            {
                *condition = Operand::constant(1, 1);
            }
        }
        for typed in std::mem::take(&mut function.typed_pointers)
            .into_iter()
            .rev()
        {
            let action = Action::RequireAccessible {
                address: typed.register.into(),
                length: Operand::constant(0, crate::POINTER_BITS),
                align: typed.align,
            };
            let instructions = &mut function.blocks[typed.block.0].instructions;
            instructions.insert(typed.index, Instruction { action, span: None });
        }
        function
    }

    /// How it stops where one of its actions uses uninitialised bits, if that is no fault.
    pub fn refusal_of_uninitialised(&self, action: &Action) -> Option<Stop> {
        use Action::{Compute, FromAddress, Offset, Uninterpreted};
        let only_computes = matches!(
            action,
            Compute { .. } | Uninterpreted { .. } | Offset { .. } | FromAddress { .. }
        );
        let what = "arithmetic on uninitialised bits whose result may be discarded";
        (self.speculates && only_computes).then(|| Stop::Unsupported(what.into()))
    }

    /// Whether a run may go on after an [`Action::Require`], a load or a store with this fault. The
    /// code that follows then gives what the processor does.
    pub fn recovers_from(&self, fault: Fault) -> bool {
        self.is_recoverable && fault.is_recoverable()
    }

    /// The widths of the values that it returns, if it has returns and they agree on those.
    pub fn result_widths(&self) -> Option<Vec<u32>> {
        let mut all = (self.blocks.iter()).filter_map(|block| match &block.terminator {
            Terminator::Return(values) => {
                Some(values.iter().map(|&one| self.operand_width(one)).collect())
            }
            _ => None,
        });
        let first: Vec<u32> = all.next()?;
        all.all(|other: Vec<u32>| other == first).then_some(first)
    }
}

impl Terminator {
    /// A two-way branch on one bit.
    pub fn branch(condition: Operand, if_set: BlockId, if_clear: BlockId) -> Self {
        Self::Switch {
            value: condition,
            cases: vec![(1, if_set)],
            otherwise: if_clear,
        }
    }

    /// The blocks that can come next.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(target) => vec![*target],
            Self::Switch {
                cases, otherwise, ..
            } => cases
                .iter()
                .map(|&(_, target)| target)
                .chain([*otherwise])
                .collect(),
            Self::Return(_) | Self::Stop(_) => Vec::new(),
        }
    }
}

impl Action {
    /// The operands that it reads.
    pub fn operands(&self) -> Vec<Operand> {
        match self {
            Self::Copy { from: one, .. }
            | Self::Freeze { from: one, .. }
            | Self::FromAddress { address: one, .. }
            | Self::Load { address: one, .. }
            | Self::StringLength { string: one, .. }
            | Self::Allocate { size: one, .. }
            | Self::Free { pointer: one }
            | Self::AllocationSize { pointer: one, .. }
            | Self::AllocationAlignment { pointer: one, .. }
            | Self::ReleaseStack { first: one }
            | Self::Claim { condition: one, .. }
            | Self::RequireInitialised(one) => vec![*one],
            Self::Require {
                condition, element, ..
            } => [*condition].into_iter().chain(*element).collect(),
            Self::Compute { operands, .. } | Self::Uninterpreted { operands, .. } => {
                operands.clone()
            }
            Self::Offset {
                pointer: first,
                bytes: second,
                ..
            }
            | Self::Store {
                address: first,
                value: second,
                ..
            }
            | Self::Volatile {
                address: first,
                value: second,
                ..
            }
            | Self::RequireAccessible {
                address: first,
                length: second,
                ..
            } => vec![*first, *second],
            Self::CopyBytes {
                destination,
                source: from,
                length,
                ..
            }
            | Self::FillBytes {
                destination,
                byte: from,
                length,
            } => vec![*destination, *from, *length],
            Self::BeginLifetime(_) | Self::Redeclare(_) | Self::EndLifetime(_) => Vec::new(),
            Self::Call {
                callee, arguments, ..
            } => [callee].into_iter().chain(arguments).copied().collect(),
        }
    }

    /// The registers that it assigns.
    pub fn results(&self) -> &[Register] {
        match self {
            Self::Copy { to, .. }
            | Self::Freeze { to, .. }
            | Self::Compute { to, .. }
            | Self::Uninterpreted { to, .. }
            | Self::Offset { to, .. }
            | Self::FromAddress { to, .. }
            | Self::Load { to, .. }
            | Self::Volatile { to, .. }
            | Self::StringLength { to, .. }
            | Self::Allocate { to, .. }
            | Self::AllocationSize { to, .. }
            | Self::AllocationAlignment { to, .. } => std::slice::from_ref(to),
            Self::Call { results, .. } => results,
            Self::Store { .. }
            | Self::CopyBytes { .. }
            | Self::FillBytes { .. }
            | Self::BeginLifetime(_)
            | Self::Redeclare(_)
            | Self::EndLifetime(_)
            | Self::Free { .. }
            | Self::ReleaseStack { .. }
            | Self::Require { .. }
            | Self::Claim { .. }
            | Self::RequireInitialised(_)
            | Self::RequireAccessible { .. } => &[],
        }
    }
}
