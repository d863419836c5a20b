//! Whole programs, whose functions are lowered when a path first reaches them.

use std::rc::Rc;
use std::sync::Arc;

use crate::{External, Function, Home, Span};

/// Names a function within one [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub usize);

/// Names a global within one [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(pub usize);

/// What a front end hands to the explorer. Asking twice gives the same answer, cheaply.
pub trait Program {
    /// The function with this linker symbol.
    fn find_function(&self, symbol: &str) -> Option<FunctionId>;
    /// The function that a call of this symbol from another program reaches.
    fn find_linked(&self, symbol: &str) -> Result<Option<FunctionId>, Unsupported> {
        Ok(self.find_function(symbol))
    }
    /// The names of the pairs that the function is a side of. Only those count that have no options
    /// of their own, and the same programs and package-wide options as the pair that is checked.
    fn pairs(&self, _id: FunctionId) -> Vec<Arc<str>> {
        Vec::new()
    }
    /// This program's side of the pair that [`Program::pairs`] gives this name.
    fn find_paired(&self, _pair: &str) -> Option<FunctionId> {
        None
    }
    /// The global whose [`Global::name`] this is.
    fn find_global(&self, name: &str) -> Option<GlobalId>;
    /// The home of each variable of this [plain name](crate::plain_name), also in code that only
    /// other pairs reach. It is empty if that is not known.
    fn variables(&self, _plain: &str) -> Vec<Home> {
        Vec::new()
    }
    /// What calling the function does.
    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported>;
    /// The global's layout and first contents.
    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported>;
}

/// A construct that a front end cannot lower, as a noun phrase.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Hash)]
#[error("{0}")]
pub struct Unsupported(pub Arc<str>);

/// What stands behind a function's name.
#[derive(Clone, Debug, Hash)]
pub enum Definition {
    /// Its code. A construct that cannot be lowered is a [`Stop`](crate::Stop) where it stands.
    Body(Rc<Function>),
    /// Its code is elsewhere. Calls to it are compared between the sides, so it must be one that
    /// returns at most once, and calls no function of the program.
    External(Rc<External>),
}

/// A variable or constant with static storage.
#[derive(Clone, Debug, Hash)]
pub struct Global {
    /// Unique in its program. For a mutable global: its linker symbol, or for a mangled one the
    /// demangled path without its hash, so that a native run can find it.
    pub name: String,
    /// Where it is defined.
    pub span: Option<Span>,
    /// A power of two.
    pub align: u64,
    /// What its source asks for, if a compiler has aligned it further.
    pub asked_align: Option<u64>,
    /// What it holds when the program starts; this gives its size too.
    pub contents: Bytes<Symbol>,
    /// What it holds when a function is called.
    pub mutability: Mutability,
    /// Which code outside the program can reach it.
    pub visibility: Visibility,
    /// It is a literal or the like, which may lie within another constant that ends in its bytes.
    pub is_mergeable: bool,
    /// It is a constant that the program tells from others by its address, and not by its contents.
    pub is_sentinel: bool,
}

/// Whether a global's contents can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutability {
    /// It always holds its first contents.
    Constant,
    /// It may hold anything before a call, and writes to it are effects.
    Mutable,
    /// A number that may hold anything before a call, and that external functions may change.
    /// It is [`ERRNO`], the same variable in every program.
    Scratch,
}

/// The [`Global::name`] of the C library's `errno`.
pub const ERRNO: &str = "__keq_errno";

/// How a global takes part in linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// Only the program can reach it.
    Private,
    /// No external function is handed its address, but a caller may pass a pointer to it.
    Referenced,
    /// The linker does not know it, but other code may have its address.
    Leaked,
    /// Other files can name it.
    Exported,
    /// Another file defines it, so its first contents are not known.
    Imported,
}

impl Visibility {
    /// Whether functions outside the program can reach it.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Private | Self::Referenced)
    }
}

/// What a global's contents can point to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// Another global.
    Global(GlobalId),
    /// A function.
    Function(FunctionId),
}

/// Concrete memory, with pointers to `T`s.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bytes<T> {
    /// The bytes; zero where they are uninitialised or part of a pointer.
    pub values: Vec<u8>,
    /// For each byte, the bits that are uninitialised.
    pub uninitialised: Vec<u8>,
    /// The pointers among the bytes, in order of position.
    pub pointers: Vec<Pointer<T>>,
}

impl<T> Bytes<T> {
    /// Initialised bytes without pointers.
    pub fn plain(values: Vec<u8>) -> Self {
        Self {
            uninitialised: vec![0; values.len()],
            values,
            pointers: Vec::new(),
        }
    }
}

/// A pointer stored in [`Bytes`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pointer<T> {
    /// The position of its first byte.
    pub at: u64,
    /// The object that it points into.
    pub target: T,
    /// How far into it, wrapping.
    pub offset: u64,
}
