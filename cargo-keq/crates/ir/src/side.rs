//! One function of a pair, as the checker sees it.
//!
//! The checker calls a program only through **entries**: generated functions of the one shape
//! `void entry(void *const *arguments, void *result)`, named by their linker symbols.
//! `arguments[i]` points to the value of the i-th parameter, laid out as its [`Type`] says, and
//! the entry writes its own value to `result`. That leaves calling conventions to the compilers,
//! and lets the explorer, the interpreter and a native run all start the same way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Callers, Outputs, Span, Type};

/// A function, and the user's options that are written in its language.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Side {
    /// For messages only: `C`, `Rust`.
    pub language: String,
    /// The function's name in the source.
    pub name: String,
    /// Its signature as its language writes it.
    pub signature: String,
    /// Where it is defined.
    pub span: Option<Span>,
    /// In order, `self` included.
    pub parameters: Vec<Parameter>,
    /// Calls the function.
    pub call: Expression,
    /// `requires` or `c_requires`: writes one byte, 1 for the inputs to compare and 0 for others.
    pub precondition: Option<Expression>,
    /// `returns`: its arguments are what [`Side::call`] wrote, and then those of the call.
    pub result_map: Option<Expression>,
    /// `c_args`: one entry for each parameter of the other side. A pointer that one writes leads
    /// into an argument, memory behind an argument, or a constant. `None` is a null pointer of
    /// [`Extent::Unknown`](crate::Extent::Unknown).
    pub forwarded_arguments: Option<Vec<Expression>>,
    /// `out`.
    pub outputs: Outputs,
    /// `globals`: the i-th here is bound to the i-th of the other side.
    pub globals: Vec<BoundGlobal>,
    /// What its types do not say of its callers.
    pub callers: Callers,
}

impl Side {
    /// The types within its inputs and results that have a representation or a counterpart, each
    /// as often as it occurs.
    pub fn declared_types(&self) -> Vec<&Type> {
        let parameters = self.parameters.iter().chain(&self.outputs.parameters);
        let expressions = (self.forwarded_arguments.iter().flatten())
            .chain([&self.call])
            .chain(&self.result_map);
        let types = (parameters.map(|it| &it.ty))
            .chain(expressions.map(|it| &it.ty))
            .chain(self.outputs.values.iter().map(|it| &it.value.ty))
            .chain(self.globals.iter().map(|it| &it.ty));
        let mut all = Vec::new();
        types.for_each(|ty| ty.add_declared(&mut all));
        all
    }
}

/// A parameter of a [`Side`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name in the source, or one made up for a pattern.
    pub name: String,
    /// Its type.
    pub ty: Arc<Type>,
    /// What the user says about a raw pointer's memory.
    pub reach: Option<Reach>,
}

/// How far a raw pointer parameter reaches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reach {
    /// `len(p = n)`: the entry writes the number of elements, as any integer type.
    Elements(Expression),
    /// So many elements, because the functions use or declare no more.
    Fixed(u64),
    /// `nul_terminated(s)`.
    NulTerminated,
}

/// An entry and what it computes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expression {
    /// The entry's linker symbol.
    pub entry: String,
    /// What the user wrote.
    pub text: String,
    /// The type of what the entry writes.
    pub ty: Arc<Type>,
}

/// A global that is equal on both sides before the call, and compared after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BoundGlobal {
    /// As the user wrote it.
    pub name: String,
    /// Its type.
    pub ty: Arc<Type>,
    /// How to find it in the program.
    pub place: GlobalPlace,
}

/// How to find a [`BoundGlobal`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum GlobalPlace {
    /// By its [`Global::name`](crate::Global::name).
    Named(String),
    /// This entry writes its address, and reads no arguments.
    Entry(String),
}

/// The options for one [`Side`] as text in its language, for a function that has no attribute.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clauses {
    /// For [`Side::precondition`].
    pub requires: Option<String>,
    /// Pointer parameters, each with its number of elements.
    pub lengths: Vec<(String, String)>,
    /// The pointer parameters that are C strings.
    pub nul_terminated: Vec<String>,
    /// For [`Side::forwarded_arguments`], with commas between them.
    pub arguments: Option<String>,
    /// For [`Side::result_map`].
    pub returns: Option<String>,
    /// For [`Side::globals`].
    pub globals: Vec<String>,
}

impl Clauses {
    /// The parameters whose reach they state.
    pub fn pointers(&self) -> impl Iterator<Item = &str> {
        let sized = self.lengths.iter().map(|(name, _)| name);
        sized.chain(&self.nul_terminated).map(String::as_str)
    }
}
