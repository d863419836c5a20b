//! What a lemma says of two functions, and what their calls do when it stands in for them.

mod claim;
mod shape;
mod summary;
mod tree;
mod visitor;

pub use claim::Claim;
pub use shape::{Buffer, Inputs, Number, Shape, Shared, Stretch};
pub use summary::{Effects, Summary};
pub(crate) use summary::{Fingerprints, UNCOVERED};
pub use tree::{Fate, Passing, Tree};
pub use visitor::Visitor;
