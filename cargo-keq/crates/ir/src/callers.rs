//! What a function's callers rely on, or may pass, beyond what its types say.

use serde::{Deserialize, Serialize};

/// What the front end knows of the callers of a [`Side`](crate::Side).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Callers {
    /// Set if they may be linked with another definition, and not compiled again. Where both sides
    /// have one, the reference's callers must be able to call the candidate.
    pub abi: Option<Abi>,
    /// The parameters whose values they give up, and cannot look at after the call.
    pub give_up: Vec<usize>,
    /// Which values their enums hold.
    pub enums: Enums,
}

/// How machine code calls a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Abi {
    /// Its name for the linker.
    pub symbol: String,
    /// [`Abi::C`], or words for another that complete "… has": "the calling convention `win64`".
    pub convention: String,
    /// The parameters that are declared never to be null.
    pub non_null: Vec<String>,
}

impl Abi {
    /// The target's usual convention.
    pub const C: &str = "C's calling convention";
}

/// Which values an enum without data has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Enums {
    /// Its enumerators.
    #[default]
    Closed,
    /// Any number of its type. Against a closed enum it is taken to hold an enumerator, unless the
    /// code uses it as flags.
    Open {
        /// The first enumerator of each enum that is so used.
        flags: Vec<String>,
    },
}
