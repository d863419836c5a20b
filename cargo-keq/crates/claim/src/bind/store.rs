//! How each side keeps a value or a sequence that it owns.

use std::sync::Arc;

use keq_ir::Type;

use crate::bind::link::{Count, Counter, Elements};
use crate::both::Both;

/// The same elements, which each side keeps in its own way and may move, grow and free.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnerLink {
    pub stores: Both<Store>,
    pub elements: Elements,
    /// Those of one element; a list's is that of its nodes.
    pub types: Both<Arc<Type>>,
    /// It is one value, and no sequence.
    pub is_single: bool,
    /// The elements are a string's bytes.
    pub is_text: bool,
    /// It is a function's whole result, which the reference may also hand out of a constant.
    pub is_result: bool,
    /// The reference's integers that were bound to it by their names, for the verdict to name.
    pub counters: Vec<Counter>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    pub home: Home,
    /// Without one, the elements end at the NUL, or else with their memory.
    pub length: Count,
    /// How many elements the memory holds, a NUL included.
    pub capacity: Count,
    /// The index of the first element, modulo the capacity.
    pub start: Count,
    pub has_nul: bool,
    /// The length counts that NUL.
    pub counts_nul: bool,
}

/// Where the elements are. Positions count bits from the start of the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Home {
    Block {
        address_at: u64,
        tenure: Tenure,
    },
    /// In the value itself, which has room for so many; without a number, for just those that it has.
    Inline(Option<u64>),
    List(Box<List>),
}

/// What a side makes of the block that it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tenure {
    /// It frees the block by its size, and has none where that is zero.
    Sized,
    /// It frees the block by its address alone, which may be null where it needs no memory.
    Loose { may_be_null: bool },
    /// It only looks at the block.
    Borrowed,
}

/// One block for each element, in a chain that ends in null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    /// In a node, like `previous_at`.
    pub next_at: u64,
    pub previous_at: Option<u64>,
    /// From the pointer to the first node.
    pub last_at: Option<i64>,
    /// The first node has the last element.
    pub is_reversed: bool,
}

impl Store {
    pub(crate) fn new(home: Home, length: Count) -> Self {
        Self {
            home,
            length,
            capacity: Count::Unknown,
            start: Count::Unknown,
            has_nul: false,
            counts_nul: false,
        }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        matches!(self.home, Home::Block { tenure, .. } if tenure == Tenure::Borrowed)
    }

    /// Whether only its NUL says where it ends.
    pub fn ends_at_nul(&self) -> bool {
        self.has_nul && self.length == Count::Unknown
    }
}

impl OwnerLink {
    /// Whether both sides have the same kind of owner, so that one's memory serves the other.
    pub(crate) fn keeps_bytes(&self) -> bool {
        self.stores.is_same() && self.elements.keeps_bytes()
    }
}
