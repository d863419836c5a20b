//! How a part of an input is called.

use std::fmt;

/// A value's name, built only if it is ever shown.
#[derive(Clone, Copy)]
pub enum Name<'n> {
    Root(&'n str),
    Field(&'n Name<'n>, &'n str),
    /// Without an index, any element.
    Element(&'n Name<'n>, Option<u64>),
    Target(&'n Name<'n>),
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Root(name) | Self::Field(Self::Root(""), name) => f.write_str(name),
            Self::Field(owner, "") => owner.fmt(f),
            Self::Field(Self::Target(owner), name) => write!(f, "{owner}.{name}"),
            Self::Field(owner, name) => write!(f, "{owner}.{name}"),
            Self::Element(owner, Some(index)) => write!(f, "{owner}[{index}]"),
            Self::Element(owner, None) => write!(f, "{owner}[_]"),
            Self::Target(owner) => write!(f, "*{owner}"),
        }
    }
}
