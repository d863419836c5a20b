//! `cargo keq suggest`: attributes for the functions that have none yet.

mod lengths;
mod matching;
mod names;

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use clap::Args;
use keq_front_rust::{CReference, Collection, Function, Selected, Slot, Source, Workspace};
use keq_report::human::{GOOD, UNSURE};
use keq_report::text::{counted, printable};
use serde::Serialize;

use self::matching::{Match, Matcher};
use super::inventory::{Search, c_reference};
use crate::{Error, Host, real, relative, shown};

/// The command's own flags.
#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// C files, or folders of them [default: those of the package]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put the attributes on the functions
    #[arg(long)]
    write: bool,
}

/// What the command prints.
#[derive(Default, Serialize)]
pub struct Suggestions {
    schema: u32,
    written: bool,
    suggestions: Vec<Suggestion>,
    left_out: Vec<Suggestion>,
    /// Whether some C file could not be read.
    #[serde(skip)]
    pub is_partial: bool,
    /// The Rust files that were read, by their real paths.
    #[serde(skip)]
    sources: BTreeMap<PathBuf, Source>,
}

#[derive(Serialize)]
struct Suggestion {
    name: String,
    package: String,
    location: Option<Location>,
    reference: Reference,
    attribute: Option<String>,
    /// Why it is left out.
    reason: Option<String>,
}

#[derive(PartialEq, Serialize)]
struct Location {
    file: String,
    line: usize,
    #[serde(skip)]
    path: PathBuf,
}

#[derive(PartialEq, Serialize)]
struct Reference {
    file: String,
    function: String,
}

/// Finds the attributes, and writes them if that is asked for.
pub fn run(host: &dyn Host, flags: &Flags) -> Result<Suggestions, Error> {
    let workspace = Workspace::load(&host.request())?;
    let collection = keq_front_rust::collect(&host.request())?;
    let functions = workspace.functions()?;
    let mut found = Suggestions {
        schema: 1,
        written: flags.write,
        ..Suggestions::default()
    };
    let mut has_c = false;
    for member in workspace.members()? {
        let defaults = member.c_defaults(&collection)?;
        let search = Search {
            workspace: &workspace,
            members: &[member],
            collection: &collection,
            references: named_files(&collection, &defaults),
            paths: &flags.paths,
        };
        let inventory = search.run(host)?;
        has_c |= !inventory.items.is_empty();
        for error in inventory.unreadable.values() {
            host.error(error);
            found.is_partial = true;
        }
        let matcher = Matcher {
            inventory: &inventory,
            root: member.root(),
            sources: defaults.sources.iter().map(real).collect(),
        };
        let own = Vec::from_iter(functions.iter().filter(|it| it.package == member.name()));
        let before = found.suggestions.len();
        for matched in matcher.matches(&own, &collection.pairs) {
            found.add(matched, &matcher, member, &workspace)?;
        }
        if member.keq().is_none() && found.suggestions.len() > before {
            let problem = Error::NoDependency(member.name().to_owned());
            if flags.write {
                return Err(problem);
            }
            host.warning(&format!("{problem}; run `cargo keq init` first"));
        }
    }
    if !has_c && !found.is_partial {
        return Err(Error::NoFunctions);
    }
    if flags.write {
        found.write()?;
    }
    Ok(found)
}

/// The files that the package's pairs name, as a pair without options would compile them.
fn named_files(collection: &Collection, defaults: &CReference) -> Vec<CReference> {
    let references = collection.pairs.iter().filter_map(c_reference);
    let own = references.filter(|it| it.directory == defaults.directory && !it.file.contains('{'));
    let plain = own.map(|it| CReference {
        path: it.path.clone(),
        ..defaults.clone()
    });
    plain.collect()
}

impl Suggestions {
    fn add(
        &mut self,
        matched: Match,
        matcher: &Matcher,
        member: Selected,
        workspace: &Workspace,
    ) -> Result<(), Error> {
        let (rust, item) = (matched.rust, &matcher.inventory.items[matched.c]);
        let (file, function) = (relative(&item.unit, member.root()), &item.function.name);
        let location = rust.span.as_ref().map(|span| Location {
            file: shown(&*span.file, workspace.root()),
            line: span.line as usize,
            path: real(&*span.file),
        });
        let slot = self.slot(rust, location.as_ref(), workspace.target_directory())?;
        let keq = member.keq().as_deref().unwrap_or("keq").replace('-', "_");
        let attribute = (matched.proposal).map(|it| it.attribute(&keq, &file, function));
        let reason = match (&attribute, slot) {
            (_, Slot::Taken) => return Ok(()),
            (Err(why), _) => Some(why.as_str()),
            (_, Slot::Crowded) => Some("other code is before it on its line; add this by hand"),
            (_, Slot::Generated) => Some("its code is generated; have the generator add this"),
            (_, Slot::Above(_)) => None,
        };
        let suggestion = Suggestion {
            name: rust.path(),
            package: rust.package.clone(),
            location,
            reference: Reference {
                file,
                function: function.clone(),
            },
            reason: reason.map(str::to_owned),
            attribute: attribute.ok(),
        };
        let list = match suggestion.reason {
            None => &mut self.suggestions,
            Some(_) => &mut self.left_out,
        };
        // A library and a binary may share a file.
        let is_repeated = |it: &Suggestion| {
            it.location == suggestion.location && it.reference == suggestion.reference
        };
        if !list.iter().any(is_repeated) {
            list.push(suggestion);
        }
        Ok(())
    }

    fn slot(
        &mut self,
        rust: &Function,
        at: Option<&Location>,
        target: &Path,
    ) -> Result<Slot, Error> {
        let Some(at) = at.filter(|it| it.path.is_file() && !it.path.starts_with(real(target)))
        else {
            return Ok(Slot::Generated);
        };
        let source = match self.sources.entry(at.path.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Source::read(&at.path)?),
        };
        Ok(source.slot(&rust.name, at.line))
    }

    fn write(&self) -> Result<(), Error> {
        for (path, source) in &self.sources {
            let additions = self.suggestions.iter().filter_map(|it| {
                let at = it.location.as_ref().filter(|at| at.path == *path)?;
                Some((at.line, it.attribute.as_deref()?))
            });
            let additions = Vec::from_iter(additions);
            if !additions.is_empty() {
                keq_front_rust::overwrite(path, &source.with_lines(&additions))?;
            }
        }
        Ok(())
    }

    /// As text for people.
    pub fn human(&self) -> String {
        let mut text = String::new();
        let verb = if self.written { "added" } else { "suggested" };
        for it in self.suggestions.iter().chain(&self.left_out) {
            let (style, verb) = it
                .reason
                .as_ref()
                .map_or((GOOD, verb), |_| (UNSURE, "left out"));
            let Reference { file, function } = &it.reference;
            let place = it.location.as_ref();
            let place = place.map(|at| format!(" ({}:{})", at.file, at.line));
            let title = format!(
                "{} vs {file}:{function}{}",
                it.name,
                place.unwrap_or_default()
            );
            text += &format!("{style}{verb}{style:#} {}\n", printable(&title));
            for line in it.reason.iter().chain(&it.attribute) {
                text += &format!("  {}\n", printable(line));
            }
        }
        let count = counted(self.suggestions.len(), "attribute");
        let next = match (self.suggestions.is_empty(), self.written) {
            (true, _) => "`cargo keq coverage` lists what is unpaired",
            (false, true) => "`cargo keq` proves the pairs",
            (false, false) => "`cargo keq suggest --write` adds them",
        };
        let gap = if text.is_empty() { "" } else { "\n" };
        format!(
            "{text}{gap}{count} {verb}, {} left out; {next}",
            self.left_out.len()
        )
    }
}
