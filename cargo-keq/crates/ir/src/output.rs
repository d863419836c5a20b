//! `out`: results that the reference hands back through pointers.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Expression, Parameter, Type};

/// A side's part of `out`. The i-th parameter of the reference goes with the candidate's i-th value.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outputs {
    /// Pointers to uninitialised memory. They are not among [`Side::parameters`](crate::Side), and
    /// each entry gets them after those.
    pub parameters: Vec<Parameter>,
    /// What the other side must write through its own.
    pub values: Vec<Output>,
}

/// What the reference must write through one parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    /// As the user wrote it: `dst[16]`.
    pub text: String,
    /// For a buffer, how many elements it has. Without a value there is no such buffer.
    pub capacity: Option<Optional>,
    /// Its arguments are those of [`Side::result_map`](crate::Side), and it leaves them as they are.
    /// For a buffer it gives a slice or a string. Its text is empty unless the user has given one.
    pub value: Optional,
}

/// An entry that may give no value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Optional {
    /// What it writes begins with the value.
    pub expression: Expression,
    /// The value's type.
    pub ty: Arc<Type>,
    /// The offset in bits of a byte that is 0 if there is no value.
    pub presence_at: u64,
}

/// What a function's code shows of how much memory a pointer parameter leads to.
#[derive(Clone, Debug, Default)]
pub struct Measure {
    /// How many bytes it uses, if that is a constant.
    pub fixed: Option<u64>,
    /// The position of each parameter that counts what it uses, and the size of what that counts.
    pub counts: Vec<(usize, u64)>,
}

/// What a function's code shows of the numbers that it returns, from which `returns` is proposed.
#[derive(Clone, Debug, Default)]
pub struct Statuses {
    /// The constants among them.
    pub constants: BTreeSet<i128>,
    /// Whether it may return any other number.
    pub computes: bool,
    /// The constant that follows its last write to memory, which mostly means success.
    pub after_writing: Option<i128>,
}
