//! A copy of a package that has only its proven pairs, and its rounds of edits.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::edits::Edit;
use super::sites::{self, Files, Kind, Site};
use super::source::{blank, line_of};
use super::{Mutants, is_missed};
use crate::tool::{Answer, Tool, dependency, repository, text};
use crate::{Plan, Result};

/// In the package's folder, the cache with the proofs of its unedited pairs.
const PROOFS: &str = "target/proofs";

pub struct Package<'a> {
    plan: &'a Plan,
    options: &'a Mutants,
    path: String,
    folder: PathBuf,
    /// As they are without any edit.
    files: Files,
    sites: Vec<Site>,
}

/// What came of one round.
pub struct Round {
    /// A line for each edit.
    pub edits: String,
    pub mutants: Vec<Mutant>,
}

/// A pair that an edit may have changed.
pub struct Mutant {
    pub title: String,
    /// Its entry in the report.
    pub pair: Value,
    /// If that is from the cache, its entry in a run without.
    pub uncached: Option<Value>,
}

impl<'a> Package<'a> {
    pub fn new(plan: &'a Plan, options: &'a Mutants, path: &str) -> Result<Self> {
        let (folder, files) = copy_package(plan, "mutants", path)?;
        let mut package = Self {
            plan,
            options,
            path: path.to_owned(),
            files,
            folder,
            sites: Vec::new(),
        };
        let pairs = package.prove(&options.tool.patient(), Path::new(PROOFS), &[])??;
        let (proven, others): (Vec<_>, Vec<_>) =
            (pairs.into_iter()).partition(|pair| pair["verdict"] == "equivalent");
        for pair in &others {
            if let Some((file, _, range)) = sites::attribute(&package.files, &pair["location"]) {
                let source = package.files.entry(file.to_owned()).or_default();
                source.replace_range(range.clone(), &blank(&source[range]));
            }
        }
        if !proven.is_empty() {
            package.sites = sites::of(&package.files, &proven);
        }
        Ok(package)
    }

    pub fn has_edits_from(&self, seed: u64) -> bool {
        (self.sites.iter()).any(|site| !site.edits_from(seed).is_empty())
    }

    /// Makes the round's edits, as far as they compile, and has the tool judge the pairs.
    pub fn round(&self, seed: u64) -> Result<Round> {
        let edits = (self.sites.iter()).filter_map(|site| Some((site, site.edit(seed)?)));
        let mut edits = Vec::from_iter(edits);
        // From the back, so that no edit moves another.
        edits.sort_by_key(|(_, edit)| Reverse(edit.range.start));
        let mut pairs = self.prove_what_compiles(&mut edits)?;
        let tool = &self.options.tool;

        let own_edit = |pair: &Value| {
            edits
                .iter()
                .find(|(it, _)| it.pairs.contains(&pair["location"]))
        };
        let may_reach_all = edits
            .iter()
            .any(|(site, _)| site.kind == Kind::Surroundings);
        pairs.retain(|pair| may_reach_all || own_edit(pair).is_some() || !is_cached(pair));
        let retried = again(&pairs, is_missed, |names| {
            self.prove_edited(&tool.patient(), names)
        })?;
        let uncached = again(&pairs, is_cached, |names| {
            tool.prove(self.plan, &self.folder, &[&["--no-cache"], names].concat())
        })?;
        let mutant = |((pair, retried), uncached): ((Value, Option<Value>), _)| {
            let edit = own_edit(&pair).map(|(site, edit)| self.describe(site, edit));
            let edit = edit.unwrap_or_else(|| "with edits elsewhere".to_owned());
            Mutant {
                title: format!("`{}` of {}, {edit}", text(&pair["name"]), self.path),
                pair: retried.unwrap_or(pair),
                uncached,
            }
        };
        Ok(Round {
            mutants: Vec::from_iter(pairs.into_iter().zip(retried).zip(uncached).map(mutant)),
            edits: (edits.iter().rev())
                .map(|(site, edit)| self.describe(site, edit) + "\n")
                .collect(),
        })
    }

    /// Proves the pairs with these names, or all.
    fn prove(&self, tool: &Tool, cache: &Path, names: &[&str]) -> Result<Answer> {
        let cache = format!("--cache-dir={}", cache.display());
        let cross_check = format!("--cross-check={}", self.options.inputs);
        let flags = [&[&*cache, &cross_check], names].concat();
        tool.prove(self.plan, &self.folder, &flags)
    }

    /// The same with a cache that holds the unedited pairs' proofs, and nothing else.
    fn prove_edited(&self, tool: &Tool, names: &[&str]) -> Result<Answer> {
        let cache = tempfile::tempdir_in(&self.folder)?;
        copy_tree(&self.folder.join(PROOFS), cache.path())?;
        self.prove(tool, cache.path(), names)
    }

    /// Drops the edits that the compilers object to, and gives the report with the others.
    fn prove_what_compiles(&self, edits: &mut Vec<(&Site, &Edit)>) -> Result<Vec<Value>> {
        while !edits.is_empty() {
            self.write(edits)?;
            let answer = self.prove_edited(&self.options.tool, &[])?;
            let errors = (answer.as_ref()).map_or_else(String::clone, |pairs| setup_errors(pairs));
            let tried = edits.len();
            edits.retain(|(site, _)| !self.is_blamed(site, &errors));
            match answer {
                _ if edits.len() < tried => {}
                Ok(pairs) => return Ok(pairs),
                // The error is in code that an edit broke from afar.
                Err(_) => edits.truncate(tried / 2),
            }
        }
        Ok(Vec::new())
    }

    fn write(&self, edits: &[(&Site, &Edit)]) -> Result<()> {
        for (file, source) in &self.files {
            let mut source = source.clone();
            for (_, edit) in edits.iter().filter(|(site, _)| site.file == *file) {
                source.replace_range(edit.range.clone(), &edit.text);
            }
            let path = self.folder.join(file);
            // Cargo compiles a file that is written, changed or not.
            if fs::read_to_string(&path)? != source {
                fs::write(path, source)?;
            }
        }
        Ok(())
    }

    /// Whether the compilers' `errors` name a line of the site.
    fn is_blamed(&self, Site { file, range, .. }: &Site, errors: &str) -> bool {
        let source = &self.files[file];
        let mut lines = line_of(source, range.start)..=line_of(source, range.end);
        lines.any(|line| errors.contains(&format!("{file}:{line}:")))
    }

    fn describe(&self, Site { file, .. }: &Site, Edit { range, text }: &Edit) -> String {
        let source = &self.files[file];
        let (old, line) = (source[range.clone()].trim(), line_of(source, range.end));
        format!("with `{}` for `{old}` at {file}:{line}", text.trim())
    }
}

fn is_cached(pair: &Value) -> bool {
    pair["cached"] == true
}

/// For each of the `pairs` that is `wanted`, its entry when `prove` is given the names of those.
fn again(
    pairs: &[Value],
    wanted: fn(&Value) -> bool,
    prove: impl FnOnce(&[&str]) -> Result<Answer>,
) -> Result<Vec<Option<Value>>> {
    let names = pairs.iter().filter(|pair| wanted(pair));
    let entries = match &Vec::from_iter(names.map(|pair| text(&pair["name"])))[..] {
        [] => Vec::new(),
        names => prove(names)??,
    };
    let entry = |pair: &Value| {
        let is_same = |it: &&Value| ["name", "location"].iter().all(|key| it[key] == pair[key]);
        entries
            .iter()
            .find(is_same)
            .filter(|_| wanted(pair))
            .cloned()
    };
    Ok(pairs.iter().map(entry).collect())
}

fn setup_errors(pairs: &[Value]) -> String {
    let failed = pairs.iter().filter(|pair| pair["verdict"] == "error");
    failed.map(|pair| text(&pair["message"])).collect()
}

/// Copies the package to a folder of the campaign's, and makes its manifest stand alone there.
pub fn copy_package(plan: &Plan, campaign: &str, path: &str) -> Result<(PathBuf, Files)> {
    let from = &repository().join(path);
    if !from.join("Cargo.toml").is_file() {
        return Err(format!("{} is no package", from.display()).into());
    }
    let to = &plan.subdirectory(Path::new(campaign).join(path.replace(['/', '.'], "_")))?;
    let mut files = Files::new();
    for path in copy_tree(from, to)? {
        if (path.extension()).is_some_and(|it| it == "c" || it == "h" || it == "rs") {
            let name = path.strip_prefix(to)?.display().to_string();
            files.insert(name, fs::read_to_string(path)?);
        }
    }
    let manifest = fs::read_to_string(from.join("Cargo.toml"))?;
    let outside = format!("path = \"{}/../", from.display());
    let mut manifest = manifest.replace("path = \"../", &outside);
    if !manifest.contains("[workspace") {
        manifest += &format!("\n[workspace.dependencies]\n{}", dependency());
    }
    fs::write(to.join("Cargo.toml"), manifest)?;
    Ok((to.clone(), files))
}

/// Returns the paths of the new files.
fn copy_tree(from: &Path, to: &Path) -> Result<Vec<PathBuf>> {
    fs::create_dir_all(to)?;
    let mut copies = Vec::new();
    for entry in from.read_dir()? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        let copy = to.join(&name);
        if !path.is_dir() {
            fs::write(&copy, fs::read(path)?)?;
            copies.push(copy);
        } else if name != "target" {
            copies.extend(copy_tree(&path, &copy)?);
        }
    }
    Ok(copies)
}
