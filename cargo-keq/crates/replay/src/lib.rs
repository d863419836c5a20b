//! Internal to cargo-keq: runs counterexamples natively.
