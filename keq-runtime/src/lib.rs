//! Pairs a Rust function with the C that it replaces, for cargo-keq to prove equivalent.
