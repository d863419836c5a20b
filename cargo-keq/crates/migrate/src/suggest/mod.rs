//! `cargo keq suggest`: attributes for the functions and types that have none yet.

mod lengths;
mod matching;
mod names;
mod types;

use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::{Path, PathBuf};

use clap::Args;
use keq_front_rust::{
    CReference, Collection, Function, Position, Selected, Slot, Source, TypeAttributes, Workspace,
};
use keq_report::human::{GOOD, UNSURE};
use keq_report::text::{counted, printable};
use serde::Serialize;

use self::matching::{Match, Matcher};
use self::types::TypeMatch;
use super::inventory::{Search, c_reference};
use crate::{Error, Host, real, relative, shown};

/// The command's own flags.
#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// C files, or folders of them [default: those of the package]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put the attributes on the functions and types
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
    types: Vec<TypeSuggestion>,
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

#[derive(Serialize)]
struct TypeSuggestion {
    name: String,
    package: String,
    location: Option<Location>,
    /// The C type.
    reference: String,
    file: String,
    attribute: String,
    /// The attributes of its fields and variants.
    parts: BTreeMap<String, String>,
    /// Why it is left out.
    reason: Option<String>,
    #[serde(skip)]
    lines: Vec<String>,
    #[serde(skip)]
    additions: Vec<(Position, String)>,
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
    let collection = host.collect()?;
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
        let (before, matches) = (found.count(), matcher.matches(&own, &collection.pairs));
        for (matched, destructor) in &matches.types {
            found.add_type((matched, *destructor), &own, &matcher, member, &workspace)?;
        }
        for matched in matches.functions {
            found.add(matched, &matcher, member, &workspace)?;
        }
        if member.keq().is_none() && found.count() > before {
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

/// The name by which the member's code knows the `keq` package.
fn keq_name(member: Selected) -> String {
    member.keq().as_deref().unwrap_or("keq").replace('-', "_")
}

impl Suggestions {
    /// How many functions and types get an attribute.
    fn count(&self) -> usize {
        self.suggestions.len() + self.types.iter().filter(|it| it.reason.is_none()).count()
    }

    fn add_type(
        &mut self,
        (matched, destructor): (&TypeMatch, Option<usize>),
        functions: &[&Function],
        matcher: &Matcher,
        member: Selected,
        workspace: &Workspace,
    ) -> Result<(), Error> {
        let (Some(guess), items) = (&matched.guess, &matcher.inventory.items) else {
            return Ok(());
        };
        let file = relative(&items[matched.c].unit, member.root());
        let sources = destructor.map_or(Vec::new(), |it| matcher.further_sources(it));
        let destructor = destructor.map(|it| items[it].function.name.as_str());
        let mut written = TypeAttributes::new(guess, &keq_name(member), &file, destructor);
        if !sources.is_empty() {
            let end = written.attribute.len() - ")]".len();
            written
                .attribute
                .insert_str(end, &format!(", c_sources = {sources:?}"));
        }
        let mut suggestion = TypeSuggestion {
            name: guess.name.clone(),
            package: member.name().to_owned(),
            location: None,
            reference: guess.reference.clone(),
            file,
            attribute: written.attribute.clone(),
            parts: written.parts.iter().cloned().collect(),
            reason: Some("its declaration is not found, or not alone; add this by hand".to_owned()),
            lines: written.lines().collect(),
            additions: Vec::new(),
        };
        // Debug information does not say where a type is declared. Mostly its functions are beside it.
        for near in [&[matched.rust][..], functions] {
            let files = near
                .iter()
                .filter_map(|it| Some(real(&*it.span.as_ref()?.file)));
            let mut found = Vec::new();
            for path in BTreeSet::from_iter(files) {
                let source = self.source(&path, workspace.target_directory())?;
                let all = source.map_or(Vec::new(), |it| it.type_slots(&guess.name));
                found.extend(all.into_iter().map(|slots| (path.clone(), slots)));
            }
            let Ok([(path, slots)]) = <[_; 1]>::try_from(found) else {
                continue;
            };
            let text = |name: &String| match name.is_empty() {
                true => Some(&written.attribute),
                false => suggestion.parts.get(name),
            };
            let additions = slots
                .iter()
                .filter_map(|(name, at)| Some((*at, text(name)?.clone())));
            (suggestion.additions, suggestion.reason) = (additions.collect(), None);
            suggestion.location = Some(Location {
                file: shown(&path, workspace.root()),
                line: slots[0].1.line,
                path,
            });
            break;
        }
        // A library and a binary may share a file.
        let is_repeated = |it: &TypeSuggestion| {
            (&it.name, &it.location) == (&suggestion.name, &suggestion.location)
        };
        if !self.types.iter().any(is_repeated) {
            self.types.push(suggestion);
        }
        Ok(())
    }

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
        let keq = keq_name(member);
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
        let Some(at) = at else {
            return Ok(Slot::Generated);
        };
        let source = self.source(&at.path, target)?;
        Ok(source.map_or(Slot::Generated, |it| it.slot(&rust.name, at.line)))
    }

    /// `None` for a file that is generated.
    fn source(&mut self, path: &Path, target: &Path) -> Result<Option<&Source>, Error> {
        if !path.is_file() || path.starts_with(real(target)) {
            return Ok(None);
        }
        Ok(Some(match self.sources.entry(path.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Source::read(path)?),
        }))
    }

    fn write(&self) -> Result<(), Error> {
        for (path, source) in &self.sources {
            let functions = self.suggestions.iter().filter_map(|it| {
                let line = it.location.as_ref().filter(|at| at.path == *path)?.line;
                Some((Position { line, column: 0 }, it.attribute.as_deref()?))
            });
            let is_here = |it: &&TypeSuggestion| it.location.iter().any(|at| at.path == *path);
            let types = self
                .types
                .iter()
                .filter(is_here)
                .flat_map(|it| &it.additions);
            let additions = Vec::from_iter(functions.chain(types.map(|it| (it.0, it.1.as_str()))));
            if !additions.is_empty() {
                keq_front_rust::overwrite(path, &source.with_attributes(&additions))?;
            }
        }
        Ok(())
    }

    /// As text for people.
    pub fn human(&self) -> String {
        let mut text = String::new();
        let verb = if self.written { "added" } else { "suggested" };
        let mut show =
            |title: String, at: &Option<Location>, why: &Option<String>, lines: &[String]| {
                let (style, verb) = why.as_ref().map_or((GOOD, verb), |_| (UNSURE, "left out"));
                let place = at.iter().map(|at| format!(" ({}:{})", at.file, at.line));
                let title = printable(&(title + &String::from_iter(place)));
                text += &format!("{style}{verb}{style:#} {title}\n");
                text.extend(
                    why.iter()
                        .chain(lines)
                        .map(|line| format!("  {}\n", printable(line))),
                );
            };
        for it in &self.types {
            let title = format!("{} vs {}:{}", it.name, it.file, it.reference);
            show(title, &it.location, &it.reason, &it.lines);
        }
        for it in self.suggestions.iter().chain(&self.left_out) {
            let Reference { file, function } = &it.reference;
            let title = format!("{} vs {file}:{function}", it.name);
            show(title, &it.location, &it.reason, it.attribute.as_slice());
        }
        let count = counted(self.count(), "attribute");
        let next = match (self.count() == 0, self.written) {
            (true, _) => "`cargo keq coverage` lists what is unpaired",
            (false, true) => "`cargo keq` proves the pairs",
            (false, false) => "`cargo keq suggest --write` adds them",
        };
        let gap = if text.is_empty() { "" } else { "\n" };
        format!(
            "{text}{gap}{count} {verb}, {} left out; {next}",
            self.left_out.len() + self.types.iter().flat_map(|it| &it.reason).count()
        )
    }
}
