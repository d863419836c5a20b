//! The ways in which a program ends without returning.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Hazard;

/// Why a path ends before its function returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stop {
    /// A defined way of stopping: a panic, a failed `assert`, `abort`, `exit`.
    Abort(Abort),
    /// The language gives the program no meaning from here on.
    ///
    /// Undefined behaviour agrees with a panic and can be excluded by the user, so claiming it
    /// where there is none can give a wrong proof. When in doubt, stop with [`Stop::Unsupported`].
    Undefined(Fault),
    /// A construct that we do not model, as a noun phrase: "inline assembly".
    Unsupported(Arc<str>),
}

/// How a program stops of its own accord. It displays as its phrase.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Abort {
    /// What has gone wrong. With [`Hazard::Abort`], the process ends without unwinding.
    pub hazard: Hazard,
    /// A verb phrase: "panics: attempt to add with overflow", "calls `abort`".
    pub phrase: Arc<str>,
    /// It has asked for more memory than there can be.
    pub is_out_of_memory: bool,
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.phrase)
    }
}

/// Baselines store digests of this text, so it is the phrase alone.
impl fmt::Debug for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.phrase)
    }
}

impl Stop {
    /// An [`Abort`].
    pub fn abort(hazard: Hazard, phrase: impl Into<Arc<str>>) -> Self {
        Self::Abort(Abort {
            hazard,
            phrase: phrase.into(),
            is_out_of_memory: false,
        })
    }

    /// One for the sake of an allocation that cannot succeed.
    pub fn out_of_memory(phrase: impl Into<Arc<str>>) -> Self {
        Self::Abort(Abort {
            hazard: Hazard::Panic,
            phrase: phrase.into(),
            is_out_of_memory: true,
        })
    }

    /// One by a function that ends the process.
    pub fn by_call(function: &str) -> Self {
        Self::abort(Hazard::Abort, format!("calls `{function}`"))
    }

    /// Whether the source spells out the operation that is checked, so that it is an obligation
    /// even where it cannot fail. Nearly every instruction could have one of the other faults.
    pub fn is_spelled_out(&self) -> bool {
        use Fault::{
            DivisionByZero, DivisionOverflow, FloatToInteger, OutOfBounds, Overflow, Shift,
        };
        matches!(
            self,
            Self::Abort(_)
                | Self::Undefined(
                    Overflow
                        | Shift
                        | DivisionByZero
                        | DivisionOverflow
                        | FloatToInteger
                        | OutOfBounds
                )
        )
    }
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fault {
    /// Signed overflow in C, or an unchecked operation's in Rust.
    Overflow,
    /// A shift by a negative or too large amount, or one that loses bits where it must not.
    Shift,
    /// Integer division or remainder by zero.
    DivisionByZero,
    /// The least integer divided by -1, on which the processor traps.
    DivisionOverflow,
    /// A float converted to an integer type that cannot hold it.
    FloatToInteger,
    /// An access, or in-bounds pointer arithmetic, outside its object.
    OutOfBounds,
    /// An access or call through a null pointer.
    Null,
    /// An access at an address that its type does not allow.
    Misaligned,
    /// An access to an object that was freed or whose scope ended.
    Dangling,
    /// Freeing what is not the start of a live heap object.
    InvalidFree,
    /// A write to constant data.
    WriteToConstant,
    /// A use of uninitialised bits, a missing return value included.
    Uninitialised,
    /// A non-overlapping copy between ranges that overlap.
    Overlap,
    /// Bits that are no value of their type, such as a `bool` of 2.
    InvalidValue,
    /// A broken precondition of a built-in or `unsafe` function.
    Precondition,
    /// Reaching code that was declared unreachable.
    Unreachable,
}

impl Fault {
    /// No access that needs more alignment than this is recovered from: vector moves trap.
    pub const LARGEST_RECOVERABLE_ALIGNMENT: u64 = 8;

    /// Whether a processor gets through it: it wraps, masks the amount, or makes the access.
    pub fn is_recoverable(self) -> bool {
        matches!(self, Self::Overflow | Self::Shift | Self::Misaligned)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overflow => "integer overflow",
            Self::Shift => "shift out of range",
            Self::DivisionByZero => "division by zero",
            Self::DivisionOverflow => "integer overflow in a division",
            Self::FloatToInteger => "float out of the integer's range",
            Self::OutOfBounds => "access out of bounds",
            Self::Null => "null pointer dereference",
            Self::Misaligned => "misaligned access",
            Self::Dangling => "access after free or end of scope",
            Self::InvalidFree => "invalid free",
            Self::WriteToConstant => "write to constant data",
            Self::Uninitialised => "use of an uninitialised value",
            Self::Overlap => "overlapping copy",
            Self::InvalidValue => "invalid value",
            Self::Precondition => "broken precondition",
            Self::Unreachable => "unreachable code reached",
        })
    }
}
