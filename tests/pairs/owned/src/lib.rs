//! Ports that own memory, against C that allocates it.

pub mod growth;
