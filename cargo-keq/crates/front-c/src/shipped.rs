//! Choosing, among the ways in which a build may compile a file, the one that stands for all.
//!
//! Commands agree if the preprocessor gives them the same text, and their other flags are the same.
//! For a file that others include, that is its own text and that of what it includes in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use keq_front_llvm::Context;

use crate::bitcode::Marker;
use crate::compiler::in_parallel;
use crate::file::CFile;
use crate::flags::FUSING;
use crate::meanings::{Source, Way, flags_of, is_c};
use crate::survey::Survey;
use crate::{Compiler, Error, Request};

/// What a file means in one way of compiling it.
#[derive(PartialEq)]
struct View {
    /// Of each file that counts, by its real path.
    texts: BTreeMap<PathBuf, Hash>,
    /// The unit's own pragmas, which may reach into what it includes.
    pragmas: Vec<String>,
    flags: Vec<String>,
}

/// Ways that agree, each with the translation unit that it compiles.
struct Agreeing(Vec<(Way, CFile)>, Option<View>);

/// How the build compiles one file.
pub(crate) struct Shipped {
    /// For messages.
    source: String,
    /// More than one is an error, unless only one defines the function that is asked for.
    groups: Vec<(CFile, Result<CFile, Error>)>,
}

impl Compiler {
    /// Asks each of the `sources` in turn for `name`, one of the request's files.
    pub(crate) fn shipped(
        &self,
        request: &Request,
        name: &Path,
        sources: &[Source],
        jobs: usize,
    ) -> Result<Shipped, Error> {
        let named = CFile::new(&request.directory, name)?;
        for source in sources {
            let groups = self.group(&named, &source.ways, jobs)?;
            if !groups.is_empty() {
                let chosen = |group: &Agreeing| (group.0[0].1.clone(), self.choose(&named, group));
                return Ok(Shipped {
                    source: source.name.clone(),
                    groups: groups.iter().map(chosen).collect(),
                });
            } else if let Some(failure) = &source.failure {
                return Err(failure.clone());
            }
        }
        let file = named.with_flags(flags_of(request, None, name)?);
        Ok(Shipped {
            source: String::new(),
            groups: vec![(file.clone(), Ok(file))],
        })
    }

    /// Leaves out the ways that do not in fact include the file.
    fn group(&self, named: &CFile, ways: &[Way], jobs: usize) -> Result<Vec<Agreeing>, Error> {
        let mut units: Vec<(Way, CFile)> = Vec::new();
        for way in ways.iter().filter(|it| it.flags.is_ok() || !it.is_unlikely) {
            let unit = named.at(way.includer.as_ref().unwrap_or(&way.file))?;
            let unit = unit.with_flags(way.flags.clone()?);
            if units.iter().all(|(_, known)| *known != unit) {
                units.push((way.clone(), unit));
            }
        }
        if matches!(&units[..], [(only, _)] if only.includer.is_none()) {
            return Ok(vec![Agreeing(units, None)]);
        }
        let mut views = in_parallel(units.iter().enumerate().collect(), jobs, |(at, it)| {
            (at, self.view(&it.0, &it.1))
        });
        views.sort_by_key(|(at, _)| *at);
        let mut groups: Vec<Agreeing> = Vec::new();
        for (unit, (_, view)) in units.into_iter().zip(views) {
            let view = match view {
                Err(_) if unit.0.is_unlikely => None,
                view => view?,
            };
            match groups.iter_mut().find(|group| group.1 == view) {
                _ if view.is_none() => {}
                Some(group) => group.0.push(unit),
                None => groups.push(Agreeing(vec![unit], view)),
            }
        }
        Ok(groups)
    }

    /// A header is read alone where that gives it the same meaning, and otherwise where it is included.
    fn choose(&self, named: &CFile, Agreeing(ways, view): &Agreeing) -> Result<CFile, Error> {
        let (way, unit) = &ways[0];
        let other = ways.iter().find(|(it, _)| it.includer != way.includer);
        // The files of a unity build share their statics.
        if way.includer.is_none() || is_c(&way.file) && other.is_none() {
            return Ok(unit.clone());
        }
        let alone = named.at(&way.file)?.with_flags(unit.flags.clone());
        match (alone.compile(self, "").is_ok(), other) {
            (true, _) if !is_c(&way.file) && self.view(way, &alone)? == *view => Ok(alone),
            // What it takes from each may be another type of the same name.
            (false, Some((_, second))) => Err(Error::NeedsIncluder {
                file: named.name.clone(),
                includers: [unit, second].map(CFile::shown_path),
            }),
            _ => Ok(unit.clone()),
        }
    }

    /// `None` if `unit` does not include the way's file.
    fn view(&self, way: &Way, unit: &CFile) -> Result<Option<View>, Error> {
        let text = unit.preprocessed(self)?;
        let (mut hashers, mut pragmas) = (BTreeMap::<PathBuf, Hasher>::new(), Vec::new());
        let (mut flags, mut entered) = (unit.flags.clone(), BTreeSet::new());
        // The generated file comes first, and is left out.
        let mut stack: Vec<(Option<PathBuf>, bool)> = Vec::new();
        for line in text.split(|&byte| byte == b'\n') {
            if let Some(marker) = Marker::parse(line) {
                if marker.enters {
                    let real = unit.directory.join(&marker.file).canonicalize().ok();
                    entered.extend(real.clone());
                    stack.push((real, marker.is_system));
                } else if marker.returns {
                    stack.pop();
                }
                continue;
            }
            let (current, is_system) = stack
                .last()
                .map_or((None, true), |it| (it.0.as_ref(), it.1));
            let line = String::from_utf8_lossy(line);
            let words = Vec::from_iter(line.split_whitespace());
            let counts = |file: &&PathBuf| way.includer.is_none() || way.closure.contains(*file);
            match (&words[..], current.filter(counts)) {
                (["#define", name, ..], _) => flags.can_fuse |= FUSING.contains(name),
                ([] | ["#undef", ..] | ["#pragma", "GCC" | "clang", "diagnostic", ..], _) => {}
                (["#pragma", ..], None) if !is_system => pragmas.push(words.join(" ")),
                (_, None) => {}
                (_, Some(file)) => {
                    let hasher = hashers.entry(file.clone()).or_default();
                    // `__FILE__` holds the path by which each includer has come here.
                    let is_path = |it: &str| Path::new(it).file_name() == file.file_name();
                    for piece in line.trim().split('"').filter(|it| !is_path(it)) {
                        hasher.update(piece.as_bytes()).update(b"\"");
                    }
                }
            }
        }
        let is_included = (way.file.canonicalize()).is_ok_and(|file| entered.contains(&file));
        let texts = hashers.into_iter().map(|(file, it)| (file, it.finalize()));
        Ok(is_included.then(|| View {
            texts: texts.collect(),
            pragmas,
            flags: flags.beyond_text(),
        }))
    }
}

impl Shipped {
    /// What to compile. A header may define `function` for only some of the files that include it.
    pub fn unit(&self, compiler: &Compiler, function: Option<&str>) -> Result<CFile, Error> {
        let mut groups = Vec::from_iter(&self.groups);
        let is_one_unit = groups.iter().all(|it| it.0.path == groups[0].0.path);
        if let Some(function) = function.filter(|_| !is_one_unit) {
            let context = Context::new(compiler.library())?;
            let mut defining = Vec::new();
            for group @ (unit, _) in &self.groups {
                let survey = Survey::new(compiler, &context, unit, &unit.compile(compiler, "")?)?;
                defining.extend(survey.function(function).ok().map(|_| group));
            }
            // If none does, the first will say so.
            groups.truncate(1);
            if !defining.is_empty() {
                groups = defining;
            }
        }
        let [(first, _), (second, _), ..] = groups[..] else {
            return groups[0].1.clone();
        };
        let described = |own: &CFile, other: &CFile| {
            let all = |unit: &CFile| [unit.flags.meaningful(), unit.flags.beyond_text()].concat();
            let [own_flags, others] = [own, other].map(|it| BTreeSet::from_iter(all(it)));
            let only = Vec::from_iter(&own_flags - &others).join(" ");
            let unit = own.shown_path();
            match only.is_empty() {
                true => format!("{} with no further flags", unit.display()),
                false => format!("{} with `{only}`", unit.display()),
            }
        };
        Err(Error::Disagreement {
            file: first.name.clone(),
            origin: self.source.clone(),
            ways: [described(first, second), described(second, first)].into(),
        })
    }
}
