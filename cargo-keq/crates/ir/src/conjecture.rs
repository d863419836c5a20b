//! Conditions on a type's fields, of which a missing invariant may be made.

use serde::{Deserialize, Serialize};

/// A guess at a part of a type's invariant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conjecture {
    /// The type's [`Representation::id`](crate::Representation::id).
    pub id: usize,
    /// As its user would write it. It has no [`Conjecture::SEPARATOR`].
    pub text: String,
    /// It says nothing unless these two are equal, as a tag is to that of a variant.
    pub premise: Option<[Quantity; 2]>,
    /// What holds of the operands.
    pub relation: Relation,
    /// Two, of which a relation may ignore the second.
    pub operands: [Quantity; 2],
}

/// A number, taken as an unsigned word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Quantity {
    /// This one.
    Constant(u64),
    /// One that a value holds.
    Stored {
        /// In bits.
        at: u64,
        /// At most that of a word.
        width: u32,
        /// Whether it is extended by its sign.
        is_signed: bool,
    },
}

/// How the first of two numbers stands to the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Relation {
    /// `a <= b`.
    AtMost,
    /// `a < b`.
    Less,
    /// `a == b`.
    Equal,
    /// `a + 1 == b`, without wrapping.
    JustBelow,
    /// `a` has one bit set.
    PowerOfTwo,
}

impl Conjecture {
    /// Stands between the texts of those that a run breaks.
    pub const SEPARATOR: &str = " && ";

    /// Whether it is another that evidently says all that `other` does.
    pub fn subsumes(&self, other: &Self) -> bool {
        use Relation::{AtMost, Equal, JustBelow, Less, PowerOfTwo};
        let ([a, b], theirs) = (self.operands, other.operands);
        self.premise == other.premise
            && match (self.relation, other.relation) {
                (Less | JustBelow, AtMost) | (JustBelow, Less) => theirs == [a, b],
                (Equal, AtMost) => theirs == [a, b] || theirs == [b, a],
                (PowerOfTwo, Less) => theirs == [Quantity::Constant(0), a],
                _ => false,
            }
    }
}
