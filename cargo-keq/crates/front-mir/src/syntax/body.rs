//! The body of a function or constant.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::Span;

use super::ty::{Path, Ty};

#[derive(Debug, Default)]
pub struct Body {
    /// Local 0 is the result, and the parameters come next.
    pub locals: Vec<Local>,
    pub parameter_count: usize,
    pub scopes: Vec<Scope>,
    /// Cleanup blocks are left empty: a panic ends the path before them.
    pub blocks: Vec<Block>,
    /// Whether any of those drops a value, or makes a call.
    pub drops_while_unwinding: bool,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub ty: Ty,
    /// The source variable that it holds.
    pub name: Option<Arc<str>>,
    pub scope: usize,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub parent: Option<usize>,
    /// For the body of an inlined call: the callee, and the place of the call.
    pub inlined: Option<(Rc<str>, Option<Span>)>,
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Located<Statement>>,
    pub terminator: Located<Terminator>,
}

#[derive(Debug)]
pub struct Located<T> {
    pub what: T,
    pub scope: usize,
    pub span: Option<Span>,
}

#[derive(Debug)]
pub enum Statement {
    Assign(Place, Rvalue),
    SetDiscriminant(Place, usize),
    StorageLive(usize),
    StorageDead(usize),
    /// Computes the place without reading it.
    Mention(Place),
    Assume(Operand),
    /// The source, the destination and the number of elements.
    CopyNonOverlapping([Operand; 3]),
    Unknown(String),
}

#[derive(Debug)]
pub enum Terminator {
    Goto(usize),
    Switch {
        value: Operand,
        cases: Vec<(u128, usize)>,
        otherwise: usize,
    },
    Return,
    Unreachable,
    Drop(Place, usize),
    Call {
        destination: Place,
        callee: Operand,
        arguments: Vec<Operand>,
        target: Option<usize>,
    },
    Assert {
        condition: Operand,
        expected: bool,
        message: String,
        target: usize,
    },
    /// As a noun phrase.
    Unknown(String),
}

impl Terminator {
    /// The blocks that can come next.
    pub fn successors(&self) -> Vec<usize> {
        match self {
            Self::Goto(target) | Self::Drop(_, target) | Self::Assert { target, .. } => {
                vec![*target]
            }
            Self::Switch {
                cases, otherwise, ..
            } => {
                let targets = cases.iter().map(|&(_, target)| target);
                targets.chain([*otherwise]).collect()
            }
            Self::Call { target, .. } => target.iter().copied().collect(),
            Self::Return | Self::Unreachable | Self::Unknown(_) => Vec::new(),
        }
    }
}

#[derive(Debug)]
pub struct Place {
    pub local: usize,
    pub projections: Vec<Projection>,
}

impl Place {
    pub fn local(local: usize) -> Self {
        Self {
            local,
            projections: Vec::new(),
        }
    }
}

#[derive(Debug)]
pub enum Projection {
    Deref,
    Field(usize, Ty),
    /// To the variant of this name.
    Downcast(String),
    /// By the value of this local.
    Index(usize),
    ConstantIndex {
        offset: u64,
        from_end: bool,
    },
    /// The elements `from..to` of an array.
    Subarray {
        from: u64,
        to: u64,
    },
    /// A slice without so many elements at each end.
    Subslice {
        front: u64,
        back: u64,
    },
}

#[derive(Debug)]
pub enum Operand {
    /// A copy or a move.
    Place(Place),
    Constant(Constant, Ty),
    /// A constant that the compiler has not evaluated.
    Named(Path),
    /// Whether the standard library checks the preconditions of its `unsafe` functions.
    UbChecks,
    /// Whether the profile checks for overflow.
    OverflowChecks,
}

/// Names an allocation within one crate's MIR.
pub type AllocationId = u64;

#[derive(Debug)]
pub enum Constant {
    Bits(u128),
    ZeroSized,
    /// A pointer to this offset.
    Pointer(AllocationId, u64),
    /// A pointer, with this length.
    Slice(AllocationId, u64),
    /// The value is stored at this offset.
    Stored(AllocationId, u64),
    /// The bytes of a string in a pattern.
    Text(Vec<u8>),
}

#[derive(Debug)]
pub enum Rvalue {
    Use(Operand),
    /// As often as the destination's type says.
    Repeat(Operand),
    Borrow {
        place: Place,
        raw: bool,
    },
    /// The operand, the new type and the kind of cast.
    Cast(Operand, Ty, String),
    Discriminant(Place),
    /// An array, a tuple, a closure or a raw pointer.
    Sequence(Vec<Operand>),
    /// An operator, a struct, a union or a variant, which only the destination's type tells apart.
    Apply(Path, Vec<Operand>),
}
