//! What a lemma says of two functions, and what their calls do when it stands in for them.

mod claim;
mod shape;
mod summary;
mod trial;

pub use claim::Claim;
pub use shape::{Buffer, Inputs, Number, Shape, Shared, Stretch};
pub(crate) use summary::UNCOVERED;
pub use summary::{Effects, Summary};
pub use trial::Trial;
