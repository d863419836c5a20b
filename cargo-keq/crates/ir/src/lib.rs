//! The one representation that every front end produces and the explorer consumes.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! Every value is a bit-vector of 1 to 128 bits. A truth value has one bit, a float is its IEEE
//! bits, and a pointer has [`POINTER_BITS`] and remembers the object that it came from. Memory is
//! little-endian. Operators are total; what a language leaves undefined is spelled out with
//! [`Action::Require`], except for faults of memory and of initialisation, which the machine finds.
//! A mathematical integer is held as a handle, which an [`IntegerOp`] computes with.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod builder;
mod callback;
mod callers;
mod claim;
mod code;
mod conjecture;
mod contract;
mod evaluate;
pub mod example;
mod external;
mod format;
pub mod generate;
mod host;
mod idioms;
mod image;
mod integer;
mod interpret;
mod linked;
mod listed;
mod math;
mod op;
mod output;
mod print;
mod program;
mod promote;
mod representation;
mod side;
mod span;
mod spelling;
mod stop;
mod stubs;
mod tail_calls;
mod types;
mod validate;
mod variables;

pub use builder::FunctionBuilder;
pub use callback::{Callback, Dispatch, Prototype};
pub use callers::{Abi, Callers, Enums};
pub use claim::{Claim, Formula, Hazard};
pub use code::{
    Action, Block, BlockId, Floats, Function, Instruction, Operand, Overlap, Region, Register,
    RegisterInfo, Slot, SlotId, Terminator, TypedPointer,
};
pub use conjecture::{Conjecture, Quantity, Relation};
pub use contract::{Effect, OnUndefined};
pub use evaluate::quiet_nan;
pub use external::{Departure, External, Lending, Stream};
pub use format::{Conversion, Precision, conversions};
pub use host::{is_in_c_library, real_value};
pub use image::{
    CallArgument, CallReply, Ending, Execution, ExternalCall, Image, ImageObject, Spot, Step,
    Target,
};
pub use integer::{HANDLE_BITS, IntegerOp, Integers, MOST_INTEGER_BITS};
pub use interpret::{CloseCall, Trail, follow, interpret};
pub use linked::{Library, Linked, Runtime};
pub use listed::ListedProgram;
pub use math::{Math, Number, Provider};
pub use op::{Op, Rounding};
pub use output::{Measure, Optional, Output, Outputs, Statuses};
pub use program::{
    Bytes, Definition, ERRNO, FunctionId, Global, GlobalId, Mutability, Pointer, Program, Symbol,
    Unsupported, Visibility,
};
pub use promote::promote_slots;
pub use promote::rename::visit_operands;
pub use representation::{Counterpart, Representation, Storage};
pub use side::{BoundGlobal, Clauses, Expression, GlobalPlace, Parameter, Reach, Side};
pub use span::Span;
pub use spelling::{Spelling, Words};
pub use stop::{Abort, Fault, Stop};
pub use stubs::{Host, Stubs};
pub use tail_calls::{inline_calls, loop_tail_calls};
pub use types::{Declaration, Extent, Field, PointerType, Recursion, Type, TypeKind, Variant};
pub use validate::Malformed;
pub use variables::{Home, plain_name, short_name};

/// The width of a pointer. Front ends refuse targets with another.
pub const POINTER_BITS: u32 = 64;
/// The size of a pointer in memory.
pub const POINTER_BYTES: u64 = 8;
/// No machine has addresses for a larger block, so its allocation fails.
pub const LARGEST_BLOCK: u64 = 1 << 56;

/// What `malloc` aligns a block to, and a compiler an array of at least that size.
pub const USUAL_ALIGNMENT: u64 = 16;
/// The widest value.
pub const MAX_BITS: u32 = 128;

/// The value with the low `width` bits set.
pub const fn mask(width: u32) -> u128 {
    if width == 0 {
        0
    } else {
        u128::MAX >> (MAX_BITS - width)
    }
}

/// The low `width` bits of `bits`, read as two's complement.
pub const fn signed(bits: u128, width: u32) -> i128 {
    (bits << (MAX_BITS - width)).cast_signed() >> (MAX_BITS - width)
}
