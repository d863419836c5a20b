//! Internal to cargo-keq: reads C through clang.
