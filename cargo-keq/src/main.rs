//! The `cargo keq` command.

fn main() {}
