//! Ports that own memory, against C that allocates it.

pub mod chains;
pub mod growth;
pub mod listed;
pub mod sharing;
pub mod trees;
