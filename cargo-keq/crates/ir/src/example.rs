//! A counterexample as data, from which the candidate's front end can write a test.

use serde::{Deserialize, Serialize};

/// One call of the candidate, and what the reference does on it, in the candidate's terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Example {
    /// One for each parameter.
    pub arguments: Vec<Datum>,
    /// One for each bound global.
    pub globals: Vec<Datum>,
    /// The memory behind the pointers among those.
    pub buffers: Vec<Buffer>,
    /// `None` if the reference does not return.
    pub expected: Option<Expected>,
    /// A noun phrase for what else the outcome depends on, which a caller cannot choose.
    pub outside: Option<String>,
    /// Those that the reference makes of the callbacks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

/// One call of a callback.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// As in [`Datum::Callback`].
    pub callback: u64,
    /// One for each of its parameters. What a pointer leads to is given by its contents.
    pub arguments: Vec<Datum>,
    /// Likewise: the contents that it leaves behind the pointer, if it writes there.
    pub writes: Vec<Datum>,
    /// What it returns, if anything.
    pub answer: Datum,
}

/// The memory behind one pointer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    /// The pointer's name: `buf`, `self.data`.
    pub name: String,
    /// How many elements it has, without a C string's NUL.
    pub length: u64,
    /// Its elements, with a C string's NUL.
    pub elements: Elements,
}

/// What the reference leaves when it returns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    /// To be compared with the candidate's result after `returns`.
    pub result: Datum,
    /// For each parameter of `out`: what it writes, which for a buffer is an array.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Datum>,
    /// One for each bound global.
    pub globals: Vec<Datum>,
    /// One for each of [`Example::buffers`].
    pub buffers: Vec<Elements>,
}

/// A sequence, as runs: a value, and how many times it stands there.
pub type Elements = Vec<(Datum, u64)>;

/// A concrete value. Its [`Type`](crate::Type) is known from elsewhere.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Datum {
    /// An integer, truth value, character or enumerator, in decimal. An expected one may be outside
    /// its type.
    Number(String),
    /// The bits of a float.
    Float(u64),
    /// An array.
    Array(Elements),
    /// A struct's fields that have data, by name. A struct of one field may also be that field alone.
    Record(Vec<(String, Datum)>),
    /// An enum's variant, and a record of its fields.
    Variant(String, Box<Datum>),
    /// A null pointer.
    Null,
    /// A pointer into one of [`Example::buffers`].
    Pointer {
        /// Its index.
        buffer: usize,
        /// In bytes.
        offset: u64,
        /// How many elements it reaches, if the reference says.
        count: Option<u64>,
    },
    /// A pointer whose value is what it leads to, without a string's NUL.
    Contents(Elements),
    /// The same for a ring that wraps: its elements up to the end of its block, and the others.
    Wrapped(Elements, Elements),
    /// The callback with this address.
    Callback(u64),
    /// Uninitialised, or without a counterpart in the candidate's type.
    Unknown,
}
