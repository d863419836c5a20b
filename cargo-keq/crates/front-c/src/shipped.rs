//! Choosing, among the ways in which a build may compile a file, the one that stands for all.
//!
//! Commands agree if the preprocessor gives them the same text, and their other flags are the same.
//! For a file that others include, that is its own text and that of what it includes in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use keq_front_llvm::{Context, Linkage};

use crate::bitcode::Marker;
use crate::compiler::in_parallel;
use crate::file::CFile;
use crate::flags::FUSING;
use crate::includers::Includers;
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

/// A way, and the translation unit that it compiles.
struct Candidate {
    way: Way,
    unit: CFile,
    /// Of the project's text that the includer has before the file.
    context: Option<Hash>,
}

/// Candidates that agree. One that has no rival needs no view.
struct Group {
    view: Option<View>,
    members: Vec<Candidate>,
}

/// How the build compiles one file.
pub(crate) struct Shipped {
    /// For messages.
    source: String,
    /// More than one is an error, unless only one defines the function that is asked for.
    groups: Vec<(CFile, Result<Reading, Error>)>,
}

/// What to compile for a file.
type Reading = (CFile, Includers);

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
            let candidates = self.candidates(&named, &source.ways, jobs)?.into_iter();
            let (rivals, members): (Vec<_>, _) = candidates.partition(|it| it.way.is_rival);
            let groups = self.group(members, jobs)?;
            if !groups.is_empty() {
                let chosen =
                    |it: &Group| (it.members[0].unit.clone(), self.choose(&named, it, &rivals));
                return Ok(Shipped {
                    source: source.name.clone(),
                    groups: groups.iter().map(chosen).collect(),
                });
            } else if let Some(failure) = &source.failure {
                return Err(failure.clone());
            }
        }
        let file = named.with_flags(flags_of(request, None, name)?);
        self.refuse_untraced(request, &file)?;
        let includers = Includers {
            rivals: Vec::new(),
            are_unknown: !is_c(name),
        };
        Ok(Shipped {
            source: String::new(),
            groups: vec![(file.clone(), Ok((file, includers)))],
        })
    }

    /// No command names `file`. A script may still have compiled its text, as in an amalgamation,
    /// if it links a function of that file from no source that we know.
    fn refuse_untraced(&self, request: &Request, file: &CFile) -> Result<(), Error> {
        for script in &request.scripts {
            let Some(list) = &script.untraced else {
                continue;
            };
            let bytes = keq_limits::read(list).map_err(Error::io("read", list))?;
            let untraced: BTreeSet<String> =
                serde_json::from_slice(&bytes).map_err(|cause| Error::Database {
                    path: list.clone(),
                    cause: cause.to_string(),
                })?;
            let context = Context::new(self.library())?;
            let survey = Survey::new(self, &context, file, &file.compile(self, "")?)?;
            let is_linked = survey.functions.iter().any(|(name, function)| {
                name != "main"
                    && function.linkage() <= Some(Linkage::Weak)
                    && untraced.contains(&*function.name())
            });
            if is_linked {
                return Err(Error::Unseen {
                    file: file.name.clone(),
                    package: script.package.clone(),
                    why: "it links that file's functions from a generated or unknown source",
                });
            }
        }
        Ok(())
    }

    /// The distinct translation units of the `ways`.
    fn candidates(
        &self,
        named: &CFile,
        ways: &[Way],
        jobs: usize,
    ) -> Result<Vec<Candidate>, Error> {
        let ways = ways.iter().filter(|it| it.flags.is_ok() || !it.is_unlikely);
        let mut units = in_parallel(ways.enumerate().collect(), jobs, |(at, way)| {
            (at, way, self.unit_of(named, way))
        });
        units.sort_by_key(|(at, ..)| *at);
        let mut all: Vec<Candidate> = Vec::new();
        for (_, way, unit) in units {
            if !(unit.is_err() && way.is_unlikely)
                && let Some(unit) = unit?
                && all.iter().all(|known| known.unit != unit)
            {
                let (way, context) = (way.clone(), None);
                all.push(Candidate { way, unit, context });
            }
        }
        // What the code has for another compiler may be beyond clang.
        let identified = all.iter().find(|it| !it.unit.flags.identity.is_empty());
        if identified.is_some_and(|it| it.unit.compile(self, "").is_err()) {
            all.iter_mut().for_each(|it| it.unit.flags.identity.clear());
        }
        Ok(all)
    }

    /// `None` if the includer is C++, and does not in fact include the file.
    fn unit_of(&self, named: &CFile, way: &Way) -> Result<Option<CFile>, Error> {
        let mut flags = way.flags.clone()?;
        if let Some((program, files)) = &way.identity {
            self.identify(&mut flags, program, files)?;
        }
        let unit = named.at(way.includer.as_ref().unwrap_or(&way.file))?;
        match way.is_cpp {
            true => self.after_macros_of(&unit.with_flags(flags), way),
            false => Ok(Some(unit.with_flags(flags))),
        }
    }

    /// Leaves out the ways that do not in fact include the file.
    fn group(&self, members: Vec<Candidate>, jobs: usize) -> Result<Vec<Group>, Error> {
        if matches!(&members[..], [only] if only.way.includer.is_none()) {
            let view = None;
            return Ok(vec![Group { view, members }]);
        }
        let mut views = in_parallel(members.iter().enumerate().collect(), jobs, |(at, it)| {
            (at, self.view(&it.way, &it.unit))
        });
        views.sort_by_key(|(at, _)| *at);
        let mut groups: Vec<Group> = Vec::new();
        for (mut candidate, (_, view)) in members.into_iter().zip(views) {
            if view.is_err() && candidate.way.is_unlikely {
                continue;
            }
            let Some((view, context)) = view? else {
                continue;
            };
            let view = Some(view);
            candidate.context = Some(context);
            match groups.iter_mut().find(|group| group.view == view) {
                Some(group) => group.members.push(candidate),
                None => groups.push(Group {
                    view,
                    members: vec![candidate],
                }),
            }
        }
        Ok(groups)
    }

    /// A header is read alone if that gives it the same meaning, and otherwise where it is included.
    fn choose(&self, named: &CFile, group: &Group, rivals: &[Candidate]) -> Result<Reading, Error> {
        let Candidate { way, unit, context } = &group.members[0];
        let reading = |file: &CFile, rivals: &[&Candidate]| {
            let rivals = Vec::from_iter(rivals.iter().map(|it| it.unit.clone()));
            let are_unknown = way.includer.is_none() && !is_c(&way.file);
            Ok((
                file.clone(),
                Includers {
                    rivals,
                    are_unknown,
                },
            ))
        };
        if way.includer.is_none() || way.is_cpp {
            return reading(unit, &Vec::from_iter(rivals));
        }
        let others = Vec::from_iter(group.members[1..].iter().filter(|it| !it.way.is_cpp));
        let alone = named.at(&way.file)?.with_flags(unit.flags.clone());
        // What it takes from each may be another type of the same name.
        if let Some(other) = others.iter().find(|it| it.context != *context)
            && alone.compile(self, "").is_err()
        {
            return Err(Error::NeedsIncluder {
                file: named.name.clone(),
                includers: [unit, &other.unit].map(CFile::shown_path),
            });
        }
        // The files of a unity build share their statics.
        if is_c(&way.file) {
            return reading(unit, &others);
        }
        let view = self.view(way, &alone).ok().flatten();
        if view.map(|(view, _)| view) == group.view {
            return match self.is_complete(&alone)? {
                true => reading(&alone, &[]),
                false => reading(unit, &others),
            };
        }
        let is_settled = others.is_empty()
            || matches!(self.after_macros_of(unit, way), Ok(Some(it)) if self.is_complete(&it)?);
        reading(unit, if is_settled { &[] } else { &others })
    }

    /// With [`Candidate::context`]. `None` if `unit` does not include the way's file.
    fn view(&self, way: &Way, unit: &CFile) -> Result<Option<(View, Hash)>, Error> {
        let (mut others, mut context) = (Hasher::new(), Hasher::new());
        let text = unit.preprocessed(self, false)?;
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
                (_, None) if is_system => {}
                (_, None) => _ = others.update(words.join(" ").as_bytes()).update(b"\n"),
                (_, Some(file)) => {
                    if others.count() != context.count() {
                        context.clone_from(&others);
                    }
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
        let view = View {
            texts: texts.collect(),
            pragmas,
            flags: flags.beyond_text(),
        };
        Ok(is_included.then(|| (view, context.finalize())))
    }
}

impl Shipped {
    /// What to compile. A header may define `function` for only some of the files that include it.
    pub fn unit(&self, compiler: &Compiler, function: Option<&str>) -> Result<Reading, Error> {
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
