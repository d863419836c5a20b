//! The types that stand for types of the reference's, and which of them are closed.

use serde::{Deserialize, Serialize};

use super::{Location, Pair, Unknown};

/// A type with `represents`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Type {
    /// Its path inside its crate.
    pub name: String,
    /// Its package.
    pub package: String,
    /// Where the attribute is.
    pub location: Location,
    /// The C type, as the user names it.
    pub reference: String,
    /// The file that defines that, as the user names it.
    pub file: String,
    /// Whether this report has a proof, which is not bounded, of each of its functions that is not
    /// `static`. Then every sequence of calls of them agrees, under its `provisos`.
    pub closed: bool,
    /// The names of those without such a proof.
    pub missing: Vec<String>,
    /// What the proofs leave out or take for granted, each after its function's name.
    pub provisos: Vec<String>,
    /// The C functions that take or return it, in source order.
    pub functions: Vec<TypeFunction>,
    /// The profiles in which each must be proven.
    pub profiles: Vec<String>,
    /// Why it cannot be set up.
    pub message: Option<String>,
    /// What to try then.
    pub help: Vec<String>,
    /// Whether the baseline has it as closed.
    pub was_closed: bool,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// A C function that takes or returns a type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TypeFunction {
    /// Its name, after macros.
    pub name: String,
    /// Where it is defined.
    pub location: Location,
    /// Whether it is `static` in a header, and so need not be proven for the type to be closed.
    pub is_static: bool,
    /// The name of the pair that proves it.
    pub pair: Option<String>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What a proof that is not bounded does for the types that both its sides have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Upheld {
    /// Their names.
    pub types: Vec<String>,
    /// The reference function's name, after macros.
    pub function: String,
    /// The file that defines it, without links.
    pub file: String,
    /// Those of the pair's assumptions that a sequence of calls has to mind.
    pub provisos: Vec<String>,
    /// Fields of later releases.
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Type {
    /// Works out all that follows from the verdicts, from these alone.
    pub fn settle(&mut self, pairs: &[Pair]) {
        let is_own = |pair: &&Pair| {
            pair.claim.package.as_ref() == Some(&self.package)
                && self.profiles.iter().all(|it| pair.profiles.contains(it))
        };
        let proofs = (pairs.iter().filter(is_own))
            .filter_map(|pair| Some((&pair.claim.name, pair.upholds.as_ref()?)))
            .filter(|(_, it)| it.types.contains(&self.name));
        let proofs = Vec::from_iter(proofs);
        (self.missing, self.provisos) = (Vec::new(), Vec::new());
        for function in &mut self.functions {
            let (name, file) = (&function.name, &function.location.file);
            let own = (proofs.iter()).filter(|(_, it)| (&it.function, &it.file) == (name, file));
            let best = own.min_by_key(|(_, it)| it.provisos.len());
            function.pair = best.map(|it| it.0.clone());
            match best {
                Some((_, proof)) => {
                    (self.provisos)
                        .extend(proof.provisos.iter().map(|it| format!("`{name}`: {it}")));
                }
                None if function.is_static => (self.provisos).push(format!(
                    "`{name}`: it is `static` in a header, and not proven"
                )),
                None => self.missing.push(name.clone()),
            }
        }
        // With no function at all, its functions are in files that nothing names.
        let is_proven = self.functions.iter().any(|it| it.pair.is_some());
        self.closed = is_proven && self.missing.is_empty() && self.message.is_none();
    }

    /// `Ring vs ring.c:struct ring`.
    pub fn title(&self) -> String {
        format!("{} vs {}:{}", self.name, self.file, self.reference)
    }

    /// How it stands, in a word or two.
    pub fn verdict(&self) -> &'static str {
        if self.closed { "closed" } else { "not closed" }
    }

    /// What follows from that, or why it is so.
    pub fn sentence(&self) -> String {
        let proven = self.functions.iter().filter(|it| it.pair.is_some()).count();
        let functions = crate::text::counted(proven, "function");
        match &self.message {
            Some(_) => "it cannot be set up".to_owned(),
            None if !self.missing.is_empty() => {
                format!("it lacks a whole proof of `{}`", self.missing.join("`, `"))
            }
            None if !self.closed => "no function of its files is proven with it".to_owned(),
            None if self.provisos.is_empty() => {
                format!("every sequence of calls of its {functions} agrees")
            }
            None => format!("every sequence of calls of its {functions} agrees, with provisos"),
        }
    }
}
