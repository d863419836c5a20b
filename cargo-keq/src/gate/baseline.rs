//! The baseline's file. Users store it, so every later release reads each version whole.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Error;
use super::record::{Code, Proof, Reference};

/// Version 2 adds a proof's features, and version 3 its profiles, the code that it reaches, and the
/// closed types. An entry keeps the form that it was recorded in until it is updated.
const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "keq-baseline")]
    version: u32,
    pairs: Vec<Entry>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    closed: BTreeSet<Closed>,
}

/// What the file holds.
#[derive(Clone, Default)]
pub struct Baseline {
    pub pairs: Vec<Entry>,
    pub closed: BTreeSet<Closed>,
}

/// A type that is closed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Closed {
    pub package: String,
    pub name: String,
}

/// What every version has.
#[derive(Deserialize)]
struct Versioned {
    #[serde(rename = "keq-baseline")]
    version: u64,
}

/// A pair that is proven, or known to be undecided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub package: String,
    pub name: String,
    pub reference: Reference,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    pub verdict: Known,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Known {
    Equivalent,
    Inconclusive,
}

impl Entry {
    fn validate(&self) -> Result<(), String> {
        match (self.verdict, &self.proof) {
            (Known::Equivalent, Some(proof)) => proof.validate(),
            (Known::Inconclusive, None) => Ok(()),
            (Known::Equivalent, None) => Err("it is equivalent, and has no `proof`".to_owned()),
            (Known::Inconclusive, Some(_)) => {
                Err("it is inconclusive, and has a `proof`".to_owned())
            }
        }
    }
}

/// The baseline at `path`. If the file is about to be written, it may be missing or empty.
pub fn read(path: &Path, is_updated: bool) -> Result<Baseline, Error> {
    match super::read_text(path) {
        Ok(text) if is_updated && text.trim().is_empty() => Ok(Baseline::default()),
        Ok(text) => parse(&text, path),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::io("read", path)(cause))
        }
        Err(_) if is_updated => Ok(Baseline::default()),
        Err(_) => Err(Error::NoBaseline(path.to_owned())),
    }
}

fn parse(text: &str, path: &Path) -> Result<Baseline, Error> {
    let damaged = |cause: String| Error::DamagedBaseline {
        path: path.to_owned(),
        cause,
    };
    let unreadable = |cause: serde_json::Error| damaged(cause.to_string());
    match serde_json::from_str::<Versioned>(text)
        .map_err(unreadable)?
        .version
    {
        0 => return Err(damaged("there is no version 0".to_owned())),
        found if found > VERSION.into() => {
            return Err(Error::Newer {
                path: path.to_owned(),
                found,
                known: VERSION,
            });
        }
        _ => {}
    }
    let Document { pairs, closed, .. } = serde_json::from_str(text).map_err(unreadable)?;
    for entry in &pairs {
        (entry.validate()).map_err(|why| damaged(format!("in `{}`, {why}", entry.name)))?;
    }
    Ok(Baseline { pairs, closed })
}

/// The file's text, which does not depend on the order of `pairs`.
pub fn text(Baseline { mut pairs, closed }: Baseline) -> String {
    pairs.sort_by_cached_key(|entry| {
        let whole = serde_json::json!(entry).to_string();
        (
            entry.package.clone(),
            entry.name.clone(),
            entry.reference.clone(),
            whole,
        )
    });
    let version = VERSION;
    format!(
        "{:#}\n",
        serde_json::json!(Document {
            version,
            pairs,
            closed
        })
    )
}

/// Makes this change to the file as it is now, and says whether it is then another.
pub fn update(path: &Path, change: impl FnOnce(&mut Baseline)) -> Result<bool, Error> {
    // A link keeps leading to the file.
    let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path));
    let real = real.map_err(Error::io("find", path))?;
    let folder = real.parent().unwrap_or(&real);
    // Other shards may be updating their own entries.
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder));
    let _lock = lock
        .and_then(|file| file.lock().map(|()| file))
        .map_err(Error::io("write", path))?;

    let mut baseline = read(path, true)?;
    let before = (!baseline.pairs.is_empty()).then(|| text(baseline.clone()));
    change(&mut baseline);
    let after = text(baseline);
    if before.as_ref() == Some(&after) {
        return Ok(false);
    }
    let write = || {
        let mut builder = tempfile::Builder::new();
        let mut file = builder
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(after.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&real)?;
        Ok(true)
    };
    write().map_err(Error::io("write", path))
}
