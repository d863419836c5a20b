//! A concrete call, and what came of it. The interpreter and a native run take the same [`Image`]
//! and give the same [`Execution`].

use crate::{Bytes, Fault, Integers, Span, Stop, Symbol};

/// The memory before a call, and the entries to run on it.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// Disjoint objects. Their pointers lead to [`Target::Object`]s only.
    pub objects: Vec<ImageObject>,
    /// The objects that the caller has allocated, and a run may free. The residue of each is its alignment.
    pub heap: Vec<usize>,
    /// Run in order, until one does not return.
    pub steps: Vec<Step>,
    /// What the n-th call to an external function does. From the first call that is not the
    /// expected one on, all return zero.
    pub replies: Vec<CallReply>,
    /// A native run leaves the globals among the objects as the program starts with them.
    pub keeps_globals: bool,
    /// The objects may hold the addresses of [callbacks](crate::Callback).
    pub has_callbacks: bool,
    /// What the handles in the objects name, before the run and after it.
    pub integers: Integers,
    /// The run goes on after the faults that its functions can
    /// [recover from](crate::Function::recovers_from).
    pub recovers: bool,
}

/// One object of an [`Image`].
#[derive(Clone, Debug)]
pub struct ImageObject {
    /// Its contents, which give its size too.
    pub bytes: Bytes<Target>,
    /// Its address modulo [`ImageObject::PLACEMENT`]; a fault may depend on alignment.
    pub address_residue: u64,
    /// Set when the object is this mutable global, by [`Global::name`](crate::Global::name).
    pub global: Option<String>,
}

impl ImageObject {
    /// The largest alignment that a run reproduces.
    pub const PLACEMENT: u64 = 64;
}

/// What a pointer in an [`Image`] or an [`Execution`] leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// An index into the objects.
    Object(usize),
    /// A function, or a global that is not among the objects.
    Symbol(Symbol),
}

/// One call of an entry.
#[derive(Clone, Debug)]
pub struct Step {
    /// The entry's linker symbol.
    pub entry: String,
    /// For each argument, the object that holds its value.
    pub arguments: Vec<usize>,
    /// The object that receives the result.
    pub result: usize,
}

/// What one call to an external function does.
#[derive(Clone, Debug, Default)]
pub struct CallReply {
    /// The function that is expected to be called.
    pub name: String,
    /// What to record of the call: for each argument its width in bits and, for a pointer, how many
    /// of the bytes there to keep. A native run cannot tell these by itself.
    pub expected: Vec<(u32, Option<u64>)>,
    /// The arguments that point to a struct which C's convention passes by value, each with its size and
    /// its alignment.
    pub by_value: Vec<(usize, u64, u64)>,
    /// Further memory to record, with its length.
    pub watched: Vec<(Spot, u64)>,
    /// Bytes that it then writes, in order.
    pub writes: Vec<(Spot, Vec<u8>)>,
    /// The bits of each value that it returns.
    pub results: Vec<u128>,
}

/// Where an external function finds memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// Where an argument of this call or an earlier one points.
    Argument {
        /// Which call.
        call: usize,
        /// Which of its arguments.
        index: usize,
    },
    /// The start of one of the image's objects.
    Object(usize),
    /// Where a pointer leads that lies in memory which the same reply watches earlier.
    Behind {
        /// An index into [`CallReply::watched`].
        watched: usize,
        /// The pointer's offset in that memory.
        at: u64,
    },
}

/// What running an [`Image`] did.
#[derive(Clone, Debug)]
pub struct Execution {
    /// How it ended.
    pub ending: Ending,
    /// After [`Ending::Returned`], the image's objects as they then are, followed by the
    /// live heap objects that they lead to. A native run takes any aligned word that holds an
    /// address within, or just past, an object for a pointer, and sees no uninitialised bits.
    pub objects: Vec<Bytes<Target>>,
    /// The objects of [`Image::heap`] that it has freed, which have no bytes. A native run that
    /// watches for a fault has this from the interpreter.
    pub freed: Vec<usize>,
    /// Its calls to external functions, in order.
    pub calls: Vec<ExternalCall>,
    /// If it ended the process with a status: by which function, and that status.
    pub exit: Option<(&'static str, u8)>,
    /// The first fault that it recovered from, and its place if that is known. A native run does
    /// not notice a misaligned access that it was not told to expect.
    pub recovery: Option<(Fault, Option<Span>)>,
}

/// How an [`Execution`] ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every step returned.
    Returned,
    /// It stopped, at this place in the user's code if that is known.
    Stopped(Stop, Option<Span>),
    /// It was still running when its budget ended.
    Unfinished,
}

/// A call that an [`Execution`] made to an external function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalCall {
    /// The function's symbol.
    pub name: String,
    /// Whether it had a reply. Nothing more is known of one that had none.
    pub was_expected: bool,
    /// As many as [`CallReply::expected`] lists.
    pub arguments: Vec<CallArgument>,
    /// The bytes at each of [`CallReply::watched`].
    pub watched: Vec<Vec<u8>>,
}

/// An argument of an [`ExternalCall`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CallArgument {
    /// A number, or a null pointer.
    Bits(u128),
    /// The bytes that a pointer led to; and if they are in an object of the image, which and where.
    Memory(Vec<u8>, Option<(usize, u64)>),
}
