//! Internal to cargo-keq: terms, normal forms and the solver.
