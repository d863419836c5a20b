//! The functions that a caller passes in.
//!
//! Such a function has no code here, so a pointer to it is a number. Its high bits mark it as one and
//! give its kind, which says how it is called. The others are an input, so two may be the same.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Type;

/// A function pointer, or a pointer to a closure.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Callback {
    /// What it takes and gives.
    pub prototype: Arc<Prototype>,
    /// How it is called.
    pub dispatch: Dispatch,
    /// Whether a null address stands for `None`.
    pub optional: bool,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Prototype {
    /// In order.
    pub parameters: Vec<Arc<Type>>,
    /// It may be `void`.
    pub result: Arc<Type>,
}

/// How the value of a [`Callback`] leads to its code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dispatch {
    /// It is the function's address.
    Direct {
        /// Whether C can call it.
        is_c: bool,
    },
    /// It is the address of a state, which is passed first, and then that of a table with these
    /// words. Those that are `None` are the function's address.
    Table(Vec<Option<u64>>),
}

impl Callback {
    /// What stands for the symbol in a call of any.
    pub const NAME: &str = "a callback";
    /// The low bits of an address, which tell those of one kind apart.
    pub const IDENTITY_BITS: u32 = 24;
    /// The bits above those.
    pub const KIND_BITS: u32 = 16;
    /// The rest of a function's address. No process has its own code there.
    pub const CODE: u64 = 0x3c;
    /// The rest of a state's.
    pub const STATE: u64 = 0x3d;

    /// Whether the number is the address of one.
    pub fn is_at(address: u128) -> bool {
        address >> (Self::IDENTITY_BITS + Self::KIND_BITS) == Self::CODE.into()
    }
}
