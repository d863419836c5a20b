//! `#[keq::represents]`: each option, and which types it is about.

pub mod identity;
pub mod options;
pub mod variants;
