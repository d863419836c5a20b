//! Internal to cargo-keq: symbolic execution.
