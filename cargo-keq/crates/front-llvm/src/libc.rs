//! The C library functions that compilers emit calls to, whatever the source language.

use keq_ir::{Math, Overlap, Provider};

use crate::Model;

/// The model of `memcpy`, `memmove`, `memset`, `strlen`, `memcmp`, `bcmp` or a function of
/// `<math.h>`. `memcmp` gives only its sign, and no model sets `errno`.
pub fn libc_model(symbol: &str) -> Option<Model> {
    Some(match symbol {
        "memcpy" => Model::CopyBytes {
            overlap: Overlap::None,
        },
        "memmove" => Model::CopyBytes {
            overlap: Overlap::Any,
        },
        "memset" => Model::FillBytes,
        "strlen" => Model::StringLength,
        "memcmp" | "bcmp" => Model::CompareBytes,
        _ => Model::Math(Math::of(symbol)?, Provider::default()),
    })
}

/// The function through which code reaches `errno`.
pub const ERRNO_ACCESSOR: &str = "__errno_location";

/// Whether the real function may set `errno`, which its [`libc_model`] does not.
pub fn sets_errno(symbol: &str) -> bool {
    Math::of(symbol).is_some_and(Math::sets_errno)
}
