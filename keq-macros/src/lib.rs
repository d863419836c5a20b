//! The attribute of cargo-keq; use it through the keq package.
