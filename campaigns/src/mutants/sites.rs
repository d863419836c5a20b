//! The places of a package that can be edited, and which edits a round makes there.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use serde_json::Value;

use super::edits::{self, Edit};
use super::source::{code_only, definitions, group, line_start};

/// A package's C and Rust, by path.
pub type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Reference,
    Candidate,
    /// The pairs' options, and every other function, constant, table and macro.
    Surroundings,
}

/// What each of some rounds in a row edits.
const CYCLE: [Kind; 3] = [Kind::Surroundings, Kind::Reference, Kind::Candidate];

pub struct Site {
    pub kind: Kind,
    pub file: String,
    pub range: Range<usize>,
    /// The places of the attributes of the pairs that it is a side of.
    pub pairs: Vec<Value>,
    /// In a fixed random order.
    edits: Vec<Edit>,
}

impl Site {
    /// Its edit in the round, if it has one. No two rounds have the same.
    pub fn edit(&self, seed: u64) -> Option<&Edit> {
        // With half of its surroundings as they were, a pair often meets one edit alone.
        let rests = self.kind == Kind::Surroundings
            && Rng::with_seed(seed << 32 | self.range.start as u64).bool();
        let is_due = CYCLE[seed as usize % CYCLE.len()] == self.kind && !rests;
        self.edits_from(seed).first().filter(|_| is_due)
    }

    /// The edits that this round's cycle and the later ones may make.
    pub fn edits_from(&self, seed: u64) -> &[Edit] {
        let cycle = seed as usize / CYCLE.len();
        self.edits.get(cycle..).unwrap_or_default()
    }
}

/// The sites that the `proven` pairs of a report have in `files`. No two overlap.
pub fn of(files: &Files, proven: &[Value]) -> Vec<Site> {
    let mut sites = Sites(Vec::new());
    for pair in proven {
        let own = &pair["location"];
        if let Some((file, code, line)) = locate(files, &pair["reference"]["location"])
            && let Some(body) = group(&code, line, *b"{}")
        {
            sites.add(Kind::Reference, file, &code, body, Some(own), edits::of);
        }
        let Some((file, code, range)) = attribute(files, own) else {
            continue;
        };
        let function = code[range.end..].find("fn ").map(|at| range.end + at);
        if let Some(body) = function.and_then(|start| group(&code, start, *b"{}")) {
            sites.add(Kind::Candidate, file, &code, body, Some(own), edits::of);
        }
        if let Some(options) = group(&code, range.start, *b"()") {
            sites.add(
                Kind::Surroundings,
                file,
                &code,
                options,
                None,
                edits::of_options,
            );
        }
    }
    for (file, source) in files {
        let code = code_only(source);
        for range in definitions(&code) {
            sites.add(Kind::Surroundings, file, &code, range, None, edits::of);
        }
    }
    sites.0
}

/// The file and its code, and where the attribute at `location` lies in that.
pub fn attribute<'v>(
    files: &Files,
    location: &'v Value,
) -> Option<(&'v str, String, Range<usize>)> {
    let (file, code, line) = locate(files, location)?;
    let start = line + code[line..].lines().next()?.find("#[")?;
    let end = group(&code, start, *b"[]")?.end;
    Some((file, code, start..end))
}

/// The file and its code, and where the location's line starts; unless it is a dependency's.
fn locate<'v>(files: &Files, location: &'v Value) -> Option<(&'v str, String, usize)> {
    let file = location["file"].as_str()?;
    let code = code_only(files.get(file)?);
    let start = line_start(&code, location["line"].as_u64()?.try_into().ok()?);
    Some((file, code, start))
}

struct Sites(Vec<Site>);

impl Sites {
    fn add(
        &mut self,
        kind: Kind,
        file: &str,
        code: &str,
        range: Range<usize>,
        pair: Option<&Value>,
        edits_of: fn(&str, Range<usize>) -> Vec<Edit>,
    ) {
        let overlaps = |other: &&mut Site| {
            other.file == file && other.range.start < range.end && range.start < other.range.end
        };
        match self.0.iter_mut().find(overlaps) {
            Some(known) if known.range == range => known.pairs.extend(pair.cloned()),
            Some(_) => {}
            None => {
                let mut edits = edits_of(code, range.clone());
                Rng::with_seed(range.len() as u64).shuffle(&mut edits);
                self.0.push(Site {
                    kind,
                    file: file.to_owned(),
                    range,
                    pairs: Vec::from_iter(pair.cloned()),
                    edits,
                });
            }
        }
    }
}
