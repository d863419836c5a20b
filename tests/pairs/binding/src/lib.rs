//! Ports that a careless binding of the two signatures would prove, and their corrected twins.

pub mod abi;
pub mod borrowed;
pub mod copies;
pub mod enums;
pub mod generated;
pub mod generics;
pub mod lengths;
pub mod outputs;
pub mod padding;
pub mod regrouped;
