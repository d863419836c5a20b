//! Internal to cargo-keq: builds a Rust package and collects its pairs.
