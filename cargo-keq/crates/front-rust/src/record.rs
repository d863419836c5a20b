//! What the attribute records about one of its uses.

use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::DiagnosticSpan;
use keq_ir::{Span, Storage};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// How every version's records begin.
pub const MARKER: &str = "keq-record ";
/// The same for a type.
const TYPE_MARKER: &str = "keq-type ";
/// What follows the marker in the records that this version reads.
pub const FORMAT: &str = "2 ";

/// Expressions are kept as the user wrote them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// Counts the uses in the order of their expansion.
    pub number: usize,
    /// A plan must repeat it.
    pub digest: u64,
    pub function: String,
    pub signature: String,
    /// Of the function's name.
    pub place: Place,
    /// The line on which its signature ends, unless it is generic.
    #[serde(default)]
    pub signature_end: Option<u32>,
    pub attribute: Place,
    pub parameters: Vec<Parameter>,
    pub reference: Reference,
    pub requires: Option<String>,
    pub returns: Option<Returns>,
    pub c_args: Option<Vec<String>>,
    pub outputs: Vec<Output>,
    /// Each generic parameter, and what it is.
    pub with: Vec<(String, String)>,
    /// For each `disjoint`, the names of its parameters.
    #[serde(default)]
    pub disjoint: Vec<Vec<String>>,
    /// The reference's global, then the function's own.
    pub globals: Vec<(String, String)>,
    pub settings: AttributeSettings,
    /// Whether `drop` makes it, so that it stands on a type.
    #[serde(default)]
    pub is_destructor: bool,
}

/// What `represents` records.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeRecord {
    /// Counted with those of functions.
    pub number: usize,
    pub digest: u64,
    pub name: String,
    pub attribute: Place,
    pub file: String,
    pub c_type: String,
    pub invariant: Option<String>,
    pub c_invariant: Option<String>,
    /// `c_fields`.
    pub derived: Vec<(String, String)>,
    /// `c_ignores`.
    pub ignored: Vec<String>,
    pub tag: Option<String>,
    pub parts: Vec<(String, Storage)>,
    pub with: Vec<(String, String)>,
    pub settings: AttributeSettings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    /// It starts where rustc runs.
    pub file: PathBuf,
    pub line: u32,
    pub column: u32,
    pub last_line: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub reach: Option<Reach>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub name: String,
    pub capacity: Option<String>,
    pub map: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    Elements(String),
    NulTerminated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reference {
    /// A file and a function.
    C(String, String),
    Rust(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Returns {
    Ignore,
    Map(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AttributeSettings {
    pub c_requires: Option<String>,
    pub c_package: Option<String>,
    #[serde(default)]
    pub hint: Vec<String>,
    /// Those that a manifest can set too.
    #[serde(flatten)]
    pub shared: Settings,
}

impl Record {
    /// `None` if `text` is no record.
    pub fn read(text: &str) -> Option<Result<Self, String>> {
        read(text, MARKER)
    }

    /// `T = u32, N = 4`.
    pub fn instance(&self) -> Option<String> {
        instance(&self.with)
    }

    /// Whether no option changes which inputs the functions get, or what is compared.
    pub fn is_bare(&self) -> bool {
        self.requires.is_none()
            && self.settings.c_requires.is_none()
            && self.returns.is_none()
            && self.c_args.is_none()
            && self.outputs.is_empty()
            && self.with.is_empty()
            && self.disjoint.is_empty()
            && self.globals.is_empty()
            && self.parameters.iter().all(|it| it.reach.is_none())
            && !self.is_destructor
    }

    /// The symbol of the entry with this role.
    pub fn entry(&self, role: &str) -> String {
        entry(self.number, role)
    }
}

impl TypeRecord {
    /// `None` if `text` is no type's record.
    pub fn read(text: &str) -> Option<Result<Self, String>> {
        read(text, TYPE_MARKER)
    }
}

fn read<T: DeserializeOwned>(text: &str, marker: &str) -> Option<Result<T, String>> {
    const OTHER_FORMAT: &str = "its `keq` dependency and this `cargo keq` are of different \
                                releases; update the older";
    Some(match text.strip_prefix(marker)?.strip_prefix(FORMAT) {
        Some(json) => serde_json::from_str(json).map_err(|cause| cause.to_string()),
        None => Err(OTHER_FORMAT.to_owned()),
    })
}

/// `T = u32, N = 4`.
pub fn instance(with: &[(String, String)]) -> Option<String> {
    let each = (with.iter()).map(|(name, value)| format!("{name} = {value}"));
    (!with.is_empty()).then(|| Vec::from_iter(each).join(", "))
}

/// The symbol of the entry with this role, for the record with this number.
pub fn entry(number: usize, role: &str) -> String {
    format!("{}_{role}", entry_prefix(number))
}

/// A program holds the entries of one crate only, so the number tells them apart.
pub fn entry_prefix(number: usize) -> String {
    format!("{ENTRY_PREFIX}{number}")
}

/// How the symbol of every entry begins.
pub const ENTRY_PREFIX: &str = "__keq_";

impl Place {
    /// Whether the compiler's `span` starts on one of its lines.
    pub fn holds(&self, span: &DiagnosticSpan, rustc_directory: &Path) -> bool {
        (self.line as usize..=self.last_line as usize).contains(&span.line_start)
            && rustc_directory.join(&self.file) == rustc_directory.join(&span.file_name)
    }

    pub fn span(&self, rustc_directory: &Path) -> Span {
        Span {
            file: rustc_directory.join(&self.file).to_string_lossy().into(),
            line: self.line,
            column: self.column,
        }
    }
}
