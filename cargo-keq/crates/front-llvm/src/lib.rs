//! Internal to cargo-keq: reads LLVM IR.
