//! What a program must make sure of, in the words of its source.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Fault, Stop};

/// An obligation that a front end states itself, with [`Action::Claim`](crate::Action::Claim).
#[derive(Clone, Debug, Hash)]
pub struct Claim {
    /// What it guards against.
    pub hazard: Hazard,
    /// What people call it: `assert (x > 0)`.
    pub description: String,
    /// How a run ends in which it is false.
    pub otherwise: Stop,
    /// The facts of the path to it, before any simplification. They are only shown.
    pub hypotheses: Vec<Formula>,
    /// Its condition, likewise.
    pub goal: Formula,
}

/// An S-expression. Cloning is cheap, and clones of one part are written out only once.
#[derive(Clone, Debug)]
pub enum Formula {
    /// `3`, `true`.
    Literal(Arc<str>),
    /// An input.
    Name(Arc<str>),
    /// An operator and its operands.
    Apply(Arc<str>, Arc<[Formula]>),
}

impl Formula {
    /// `(operator operands…)`.
    pub fn apply(operator: &str, operands: impl IntoIterator<Item = Self>) -> Self {
        Self::Apply(operator.into(), operands.into_iter().collect())
    }

    /// The opposite truth value, without `not` where an operator has an opposite.
    pub fn negated(&self) -> Self {
        const OPPOSITES: [[&str; 2]; 6] = [
            ["true", "false"],
            ["=", "distinct"],
            ["bvult", "bvuge"],
            ["bvugt", "bvule"],
            ["bvslt", "bvsge"],
            ["bvsgt", "bvsle"],
        ];
        let opposite = |word: &str| {
            let [first, second] = OPPOSITES.iter().find(|both| both.contains(&word))?;
            Some(Arc::from(if word == *first { *second } else { *first }))
        };
        let plain = match self {
            Self::Apply(operator, operands) if &**operator == "not" => operands.first().cloned(),
            Self::Apply(operator, operands) => {
                opposite(operator).map(|operator| Self::Apply(operator, operands.clone()))
            }
            Self::Literal(text) => opposite(text).map(Self::Literal),
            Self::Name(_) => None,
        };
        plain.unwrap_or_else(|| Self::apply("not", [self.clone()]))
    }
}

/// A shared part is hashed once, since the whole tree may be exponentially larger.
impl Hash for Formula {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (mut pending, mut numbers) = (vec![self], FxHashMap::default());
        while let Some(formula) = pending.pop() {
            std::mem::discriminant(formula).hash(state);
            match formula {
                Self::Literal(text) | Self::Name(text) => text.hash(state),
                Self::Apply(operator, operands) => {
                    let next = numbers.len();
                    let number = *numbers.entry(operands.as_ptr()).or_insert(next);
                    (operator, operands.len(), number).hash(state);
                    pending.extend(operands.iter().filter(|_| number == next));
                }
            }
        }
    }
}

/// A way in which one program can go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hazard {
    /// An assertion is false.
    Assert,
    /// It panics, for a reason that has no kind of its own.
    Panic,
    /// It ends the process.
    Abort,
    /// A divisor is zero.
    Division,
    /// An integer does not fit.
    Overflow,
    /// A shift goes too far.
    Shift,
    /// A float does not fit an integer.
    Conversion,
    /// A null pointer is followed.
    Null,
    /// An access or an index is outside its object.
    Bounds,
    /// An access is misaligned.
    Alignment,
    /// An object is used or freed when it must not be.
    Lifetime,
    /// Constant data is written to.
    Constant,
    /// An uninitialised value is used.
    Initialisation,
    /// A copy's ranges overlap.
    Overlap,
    /// Bits are no value of their type.
    Validity,
    /// A built-in or `unsafe` function's precondition is broken.
    Precondition,
    /// Code that was declared unreachable is reached.
    Unreachable,
}

impl From<Fault> for Hazard {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Overflow | Fault::DivisionOverflow => Self::Overflow,
            Fault::Shift => Self::Shift,
            Fault::DivisionByZero => Self::Division,
            Fault::FloatToInteger => Self::Conversion,
            Fault::OutOfBounds => Self::Bounds,
            Fault::Null => Self::Null,
            Fault::Misaligned => Self::Alignment,
            Fault::Dangling | Fault::InvalidFree => Self::Lifetime,
            Fault::WriteToConstant => Self::Constant,
            Fault::Uninitialised => Self::Initialisation,
            Fault::Overlap => Self::Overlap,
            Fault::InvalidValue => Self::Validity,
            Fault::Precondition => Self::Precondition,
            Fault::Unreachable => Self::Unreachable,
        }
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
