//! Tests of reading C. They use the clang that `KEQ_CLANG` names, or the default one.

mod databases;
mod errors;
mod faults;
mod harness;
mod native;
mod programs;
