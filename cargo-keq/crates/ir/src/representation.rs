//! What a user says of how one side's type stands for the other's.

use serde::{Deserialize, Serialize};

use crate::Expression;

/// How a type of the candidate's stands for one of the reference's. The one argument of each
/// entry is a value of the type, which it leaves as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Representation {
    /// That of its [`Counterpart`].
    pub id: usize,
    /// What reports call the type.
    pub name: String,
    /// The reference's type, as the user names it.
    pub reference: String,
    /// Writes one byte, which is 1 for the values that can occur.
    pub invariant: Option<Expression>,
    /// The reference's fields that follow from the value, each by its path.
    pub derived: Vec<(String, Expression)>,
    /// The reference's fields that may hold anything, by their paths.
    pub ignored: Vec<String>,
    /// The path of the reference's field that says which variant a value is.
    pub tag: Option<String>,
    /// For the fields that have options, by name; and for variants, and as `Variant.field` for theirs.
    pub parts: Vec<(String, Storage)>,
}

/// How the reference keeps one field or variant. Each text is the path of a member, such as
/// `as.pair`, unless it says otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Storage {
    /// Where, if not under its own name.
    pub member: Option<String>,
    /// The number of elements: a member, or one of [`Counterpart::counts`].
    pub length: Option<String>,
    /// How many there is room for, likewise.
    pub capacity: Option<String>,
    /// Points past the last element.
    pub end: Option<String>,
    /// A NUL follows the last element.
    pub has_nul: bool,
    /// The index of a ring's first element.
    pub start: Option<String>,
    /// In a list's node, the pointer to the next.
    pub next: Option<String>,
    /// In a node, the element.
    pub item: Option<String>,
    /// In a node, the pointer to the one before.
    pub previous: Option<String>,
    /// Points to a list's last node.
    pub last: Option<String>,
    /// A list's head is the last element.
    pub is_reversed: bool,
    /// The number for `None`: one of [`Counterpart::constants`].
    pub none: Option<String>,
    /// A variant's tag, likewise.
    pub tag: Option<String>,
    /// The reference has nothing for it.
    pub is_skipped: bool,
}

/// What the reference's language has made of the texts of a [`Representation`]. The one argument
/// of each entry is a value of the type that has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterpart {
    /// That of its [`Representation`].
    pub id: usize,
    /// Writes one byte, which is 1 for the values that can occur.
    pub invariant: Option<Expression>,
    /// Each length or capacity that is no member's path, by [`Expression::text`]. It writes an integer.
    pub counts: Vec<Expression>,
    /// The value of each tag and each `none`, by its text.
    pub constants: Vec<(String, i128)>,
}

impl Representation {
    /// The options of a field or a variant.
    pub fn part(&self, name: &str) -> Option<&Storage> {
        let mut parts = self.parts.iter();
        parts.find_map(|(own, storage)| (own == name).then_some(storage))
    }
}

impl Storage {
    /// The name of each option that it has, as a user writes it, with its text if it takes one.
    pub fn options(&self) -> Vec<(&'static str, Option<&str>)> {
        let texts = [
            ("tag", &self.tag),
            ("c", &self.member),
            ("next", &self.next),
            ("prev", &self.previous),
            ("item", &self.item),
            ("last", &self.last),
            ("start", &self.start),
            ("len", &self.length),
            ("cap", &self.capacity),
            ("end", &self.end),
            ("none", &self.none),
        ];
        let flags = [
            ("nul", self.has_nul),
            ("reversed", self.is_reversed),
            ("skip", self.is_skipped),
        ];
        let texts = (texts.into_iter()).filter_map(|(name, it)| Some((name, Some(it.as_deref()?))));
        let flags = flags.into_iter().filter(|it| it.1).map(|it| (it.0, None));
        texts.chain(flags).collect()
    }
}
