//! What lies outside a function: external calls, globals, `errno` and the exit status.

#![allow(clippy::missing_safety_doc, static_mut_refs)]

pub mod devices;
pub mod endings;
pub mod errno;
pub mod globals;
pub mod handed;
pub mod hooks;
pub mod kept;
pub mod left;
pub mod passed;
pub mod placed;
pub mod streams;
pub mod weak;
