//! The `[[package.metadata.keq.port]]` tables of a manifest.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::settings::{Entry, Settings};

/// One such table.
#[derive(Debug, Default)]
pub struct Table {
    /// The dependency, unless it is the package itself.
    pub krate: Option<String>,
    pub c_package: Option<String>,
    /// Patterns.
    pub c_files: Vec<String>,
    /// By C name, or by `file:name`.
    pub functions: BTreeMap<String, Row>,
    pub types: BTreeMap<String, Row>,
    pub settings: Settings,
}

/// What the table says of one C function or type.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Row {
    /// The path of the Rust item, or the end of that.
    pub rust: Option<String>,
    /// As an attribute has them.
    pub options: String,
    /// What the port has in a function's place.
    pub replaced: Option<String>,
    /// The options of a type's fields and variants.
    pub fields: BTreeMap<String, String>,
}

const OWN_KEYS: &str = "`crate`, `c_package`, `c_files`, `functions`, `types`, ";

/// A mistake in a package's ports.
pub fn mistake(manifest: &Path, problem: String) -> Error {
    Error::Settings {
        table: "[package.metadata.keq.port]".to_owned(),
        manifest: manifest.to_owned(),
        problem,
    }
}

impl Table {
    /// Those in a package's `metadata`, as they hold in `profile`.
    pub fn all(metadata: &Value, manifest: &Path, profile: &str) -> Result<Vec<Self>, Error> {
        let folder = manifest.parent().unwrap_or(manifest);
        let tables = match &metadata["keq"]["port"] {
            Value::Null => Ok(Vec::new()),
            Value::Array(all) => (all.iter().map(|it| Self::parse(it, folder, profile))).collect(),
            _ => Err("each port is a table in double brackets".to_owned()),
        };
        tables.map_err(|problem| mistake(manifest, problem))
    }

    fn parse(table: &Value, folder: &Path, profile: &str) -> Result<Self, String> {
        let (mut own, mut others) = (Self::default(), serde_json::Map::new());
        for (key, value) in table.as_object().ok_or("it must be a table")? {
            let entry = Entry { key, value };
            match key.as_str() {
                "crate" => own.krate = Some(entry.read("the name of a dependency")?),
                "c_package" => own.c_package = Some(entry.read("the name of a dependency")?),
                "c_files" => own.c_files = entry.read("a list of paths or patterns")?,
                "functions" => own.functions = rows(key, value)?,
                "types" => own.types = rows(key, value)?,
                _ => drop(others.insert(key.clone(), value.clone())),
            }
        }
        own.settings = Settings::parse(&others.into(), OWN_KEYS, folder, profile)?;
        if own.c_files.is_empty() {
            return Err("`c_files` must name the C, as in `c_files = [\"src/*.c\"]`".to_owned());
        }
        Ok(own)
    }
}

fn rows(table: &str, value: &Value) -> Result<BTreeMap<String, Row>, String> {
    let all = (value.as_object()).ok_or_else(|| format!("`{table}` must be a table, by C name"))?;
    let read = |value: &Value| {
        let given = (value.as_object()).ok_or("it must be a table, such as `{ rust = \"…\" }`")?;
        let keys = match table {
            "types" => ["rust", "options", "fields"],
            _ => ["rust", "options", "replaced"],
        };
        if let Some(key) = given.keys().find(|it| !keys.contains(&it.as_str())) {
            let [a, b, c] = keys;
            return Err(format!(
                "unknown key `{key}`; the keys are `{a}`, `{b}` and `{c}`"
            ));
        }
        if given.contains_key("replaced") && given.len() > 1 {
            return Err("what is `replaced` has no pair, so it takes no other key".to_owned());
        }
        Row::deserialize(value).map_err(|cause| cause.to_string())
    };
    let each = all.iter().map(|(name, value)| match read(value) {
        Ok(row) => Ok((name.clone(), row)),
        Err(problem) => Err(format!("in `{table}.{name}`, {problem}")),
    });
    each.collect()
}
