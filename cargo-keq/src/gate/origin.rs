//! What the shards of one run have in common: their sources, and their configuration.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use keq_front_c::Meanings;
use keq_front_rust::{Collection, Pair, Reference};

use super::recorder::Setup;
use crate::cli::Keq;
use crate::error::Error;
use crate::prove::plan;

/// A digest of the sources of all the collection's pairs, which `setups` describes in order. It
/// holds no folder's name, and needs no C compiler.
pub fn revision(
    collection: &Collection,
    setups: &[Setup],
    meanings: &mut Meanings,
) -> Result<String, Error> {
    let mut files = collection.local_sources()?;
    let mut programs = HashSet::new();
    for pair in collection.pairs.iter().flat_map(Pair::builds) {
        if let Reference::C(c) = &pair.reference
            && programs.insert(c.program())
        {
            meanings.add_sources(&plan::c_request(c), &mut files);
        }
    }
    for own in &collection.types {
        meanings.add_sources(&plan::c_request(&own.file), &mut files);
    }
    // What build scripts write may name the machine or the hour.
    let built = collection.directory.canonicalize();
    files.retain(|file| !built.as_ref().is_ok_and(|it| file.starts_with(it)));
    let mut lines = contents(&files);
    lines.extend(setups.iter().map(
        |Setup {
             pair,
             reference,
             compiled,
             ..
         }| {
            let flags = Vec::from_iter(compiled.iter().map(|it| (&it.c, &it.scripts)));
            serde_json::json!([pair.package, pair.name, reference, flags]).to_string()
        },
    ));
    Ok(digest(lines))
}

/// A line for each file, with its name and a digest of what it holds.
pub fn contents(files: &BTreeSet<PathBuf>) -> Vec<String> {
    // Linked and repeated spellings of a path count once, and a missing file not at all.
    let files = BTreeSet::from_iter(files.iter().filter_map(|file| file.canonicalize().ok()));
    let mut lines = Vec::from_iter(files.iter().filter_map(|file| {
        let contents = blake3::hash(&fs::read(file).ok()?);
        Some(format!("{} {contents}", file.file_name()?.display()))
    }));
    lines.sort();
    lines
}

pub fn digest(lines: Vec<String>) -> String {
    blake3::hash(lines.join("\n").as_bytes()).to_hex()[..32].to_owned()
}

/// The git commit that is checked out at `folder`, if there is one.
pub fn commit(folder: &Path) -> Option<String> {
    let mut git = Command::new("git");
    let output = git
        .args(["rev-parse", "--verify", "HEAD"])
        .current_dir(folder)
        .output()
        .ok()?;
    (output.status.success()).then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The choices that decide what is proven. Budgets are not among them, so that one shard can be
/// run again with more time.
pub fn configuration(keq: &Keq, collection: &Collection) -> BTreeMap<String, String> {
    let cargo = &keq.cargo;
    let mut features = BTreeSet::from_iter(cargo.features());
    features.extend(cargo.all_features.then_some("--all-features"));
    features.extend(cargo.no_default_features.then_some("--no-default-features"));
    let builds = collection.pairs.iter().flat_map(Pair::builds);
    let settings = BTreeSet::from_iter(builds.map(|pair| pair.krate.profile()));
    let choices = [
        ("cargo-keq", env!("CARGO_PKG_VERSION").to_owned()),
        ("features", Vec::from_iter(features).join(" ")),
        (
            "frontend",
            format!("{:?}", keq.proving.frontend).to_lowercase(),
        ),
        (
            "profile",
            keq.request()
                .profile
                .unwrap_or("dev and release".to_owned()),
        ),
        ("profile settings", Vec::from_iter(settings).join("; ")),
    ];
    choices.map(|(name, value)| (name.to_owned(), value)).into()
}
