//! The choices by which a user changes what a proof compares.

use serde::{Deserialize, Serialize};

/// What becomes of the inputs on which the reference is undefined: `c_ub`.
/// Without one, arithmetic goes on with what the processor gives, and any other fault ends the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnUndefined {
    /// Every fault ends the run.
    Deny,
    /// They are left out.
    Exclude,
}

/// Something that a caller can observe, and that `ignores` can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is named as the option spells it")]
pub enum Effect {
    Errno,
    Stdout,
    Stderr,
    ExitStatus,
}

impl std::fmt::Display for Effect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
