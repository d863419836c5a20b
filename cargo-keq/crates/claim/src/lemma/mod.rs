//! What a lemma says of two functions, and what their calls do when it stands in for them.

mod claim;
mod shape;
mod summary;
mod tree;
mod vector;
mod visitor;

pub use claim::Claim;
pub use shape::{Buffer, Inputs, Number, Shape, Shared, Stretch};
pub(crate) use summary::Fingerprints;
pub use summary::{Effects, Summary};
pub use tree::{Fate, Passing, Tree};
pub use vector::{Passed, Vector};
pub use visitor::Visitor;
