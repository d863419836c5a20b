//! What a proof states, in a form that can be stored, and compared with what a later one states.
//!
//! Options are held by their meaning, as formulas over the inputs, so that a constant or a helper
//! that changes under the same text is seen, and a new spelling is not. The inputs are named by
//! position (`$0`, `$0.len()`), and bound globals by the reference's name for them (`$seed`).
//!
//! What no formula of bounded size can say, such as a test of every element of a slice, is a
//! variable that is named after a digest of the code. So it is known only to equal itself.

mod compare;
mod describe;
mod digest;
mod representations;
mod shape;
mod values;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use compare::{Loss, Weakening};
pub use describe::describe;
pub use digest::digests;

/// How the name of a variable that stands for code begins.
const CODE: &str = "code ";

/// Each input's path, and the form of its values.
type Shape = BTreeMap<String, String>;

/// The inputs that a proof covers, and how they reach the reference. Users store it: its fields,
/// and the words in a [`Shape`], keep their meaning in every release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    /// Their names, for messages.
    parameters: Vec<String>,
    /// `requires` and `c_requires` as they are written, for messages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    preconditions: Vec<String>,
    inputs: Shape,
    /// Holds for exactly the inputs that are covered.
    condition: String,
    /// The same where raw pointers are null or overlap, by the words for that: `$0 is null`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    arrangements: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    len: Option<Computed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    c_args: Option<Computed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    returns: Option<Computed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    out: Option<Computed>,
    /// For each of the reference's types, the options of `represents` but for the invariants, which
    /// are in the condition.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    represents: BTreeMap<String, String>,
}

/// What an option computes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Computed {
    /// As it is written, for messages.
    text: String,
    /// What it reads besides the pair's inputs.
    #[serde(default, skip_serializing_if = "Shape::is_empty")]
    inputs: Shape,
    /// A formula for each number in its value.
    values: BTreeMap<String, String>,
}

/// A proof's statement, and its place among the proof's assumptions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stated {
    /// What the proof states.
    pub statement: Statement,
    /// The assumptions that only put the statement into words.
    pub assumptions: Vec<String>,
}

impl Statement {
    fn conditions(&self) -> impl Iterator<Item = &String> {
        [&self.condition]
            .into_iter()
            .chain(self.arrangements.values())
    }

    /// Whether it has the same options over the same inputs as `earlier`, which name none of the user's
    /// functions, constants or types. It then means the same, whatever a digest of their code says.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let options = [&self.len, &self.c_args, &self.returns, &self.out]
            .into_iter()
            .flatten();
        let conditions = self
            .preconditions
            .iter()
            .filter_map(|it| Some(it.split_once(" = ")?.1));
        let mut texts = conditions.chain(options.clone().map(|it| &*it.text));
        let mut forms = self
            .inputs
            .values()
            .chain(options.flat_map(|it| it.inputs.values()));
        let arrangements = earlier.arrangements.clone();
        Self {
            arrangements,
            ..self.clone()
        }
        .is_written_like(earlier)
            && !forms.any(|form| ["{", "(", " among "].iter().any(|it| form.contains(it)))
            && texts.all(|text| self.is_self_contained(text))
    }

    /// Whether each word is a number, a method, a parameter or a closure's.
    fn is_self_contained(&self, text: &str) -> bool {
        let is_part = |it: char| it.is_alphanumeric() || it == '_' || it == '.';
        let mut paths = text
            .split(|it| !is_part(it))
            .flat_map(|path| path.split(".."));
        paths.all(|path| {
            let word = path.split('.').next().unwrap_or(path);
            let is_bound = [format!("(|{word}|"), format!("(|&{word}|")]
                .iter()
                .any(|it| text.contains(it));
            !word.starts_with(|it: char| it.is_alphabetic() || it == '_')
                || is_bound
                || ["as", "usize", "true", "false"].contains(&word)
                || shape::integer(word).is_some()
                || self.parameters.iter().any(|name| name == word)
        })
    }

    /// Whether a digest of code stands for a part of it. Each front end gives that another.
    pub fn has_code(&self) -> bool {
        let options = [&self.len, &self.c_args, &self.returns, &self.out]
            .into_iter()
            .flatten();
        let mut formulas = options
            .flat_map(|it| it.values.values())
            .chain(self.conditions());
        formulas.any(|formula| formula.contains(&format!("|{CODE}")))
    }

    /// `text` with the source's names for the inputs.
    fn with_names(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|one: char| one.is_alphanumeric() || one == '_');
            let word = &piece[..piece.len() - rest.len()];
            let parameter = word
                .parse()
                .ok()
                .and_then(|at: usize| self.parameters.get(at));
            match parameter {
                Some(name) => named += &format!("{name}{rest}"),
                None if self.inputs.contains_key(&format!("${word}")) => named += piece,
                None => named += &format!("${piece}"),
            }
        }
        named
    }
}
