//! Internal to cargo-keq: reads Rust's MIR.
