//! The attribute in every place where a function can stand, and with every kind of expression.

#![no_std]
#![deny(warnings, unused, unsafe_op_in_unsafe_fn)]

pub mod associated;
pub mod expressions;
pub mod free;
pub mod references;
