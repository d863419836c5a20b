//! Answering many requests with few runs of clang.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use keq_front_llvm::Context;
use keq_ir::Enums;

use crate::bitcode::Included;
use crate::entries::{Entries, argument_order, bad_precondition};
use crate::file::{CFile, write_atomically};
use crate::flag_enums::{EnumUses, input_enums};
use crate::includers::Referee;
use crate::link::{Entered, Link, Part};
use crate::meanings::{self, Key};
use crate::memo::Memo;
use crate::shipped::Shipped;
use crate::survey::Survey;
use crate::symbols::{Symbols, inline_bodies};
use crate::{Clang, Compiled, Error, Meanings, Represented, Request, Unit, libc};

/// Headers that stand in front of the system's.
const WRAPPING_HEADERS: [(&str, &str); 2] = [
    ("ctype.h", include_str!("../include/ctype.h")),
    ("features.h", include_str!("../include/features.h")),
];

/// Compiles C for proofs. It takes each file to stay as it first saw it.
#[derive(Debug)]
pub struct Compiler {
    pub(crate) clang: Clang,
    library: PathBuf,
    pub(crate) output: PathBuf,
    pub(crate) included: Memo<Arc<Included>>,
    pub(crate) settled: Memo<(CFile, PathBuf)>,
    pub(crate) enum_uses: Memo<Arc<EnumUses>>,
    pub(crate) symbols: Memo<Arc<Symbols>>,
    /// The [macros](crate::identity) of each other compiler under some flags.
    pub(crate) identities: Mutex<HashMap<(PathBuf, Definitions), Option<Definitions>>>,
    pub(crate) reuses_bitcode: bool,
}

/// Flags such as `-D`.
type Definitions = Vec<String>;

/// A request whose files exist and whose flags are known.
struct Job<'r> {
    /// Its position among the requests.
    index: usize,
    request: &'r Request,
    own: Part,
    /// The position of its `sources` among those of all jobs.
    sources: usize,
}

/// The files of the requests so far.
#[derive(Default)]
struct Files<'r> {
    meanings: Meanings,
    known: Known,
    /// The distinct lists of further files.
    sources: Vec<Vec<Part>>,
    positions: HashMap<(Key, &'r [PathBuf]), usize>,
}

/// How the files of earlier requests are compiled.
pub(crate) type Known = HashMap<Key, Result<Shipped, Error>>;

impl Job<'_> {
    /// A package-wide `c_sources` may list the pair's own file, or another of its unity build.
    fn further<'s>(&'s self, sources: &'s [Vec<Part>]) -> impl Iterator<Item = &'s Part> {
        (sources[self.sources].iter()).filter(|it| it.real != self.own.real)
    }
}

/// The results of `work`, in any order, from at most `jobs` threads.
pub(crate) fn in_parallel<T: Send, R: Send>(
    items: Vec<T>,
    jobs: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let threads = jobs.max(1).min(items.len());
    let queue = Mutex::new(items.into_iter());
    let next = || queue.lock().expect("`next` does not panic").next();
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads)
            .map(|_| scope.spawn(|| std::iter::from_fn(next).map(&work).collect::<Vec<R>>()))
            .collect();
        (workers.into_iter())
            .flat_map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

impl Compiler {
    /// Chooses a libLLVM. Files go to the directory `output`, once there are any.
    pub fn new(clang: Clang, rust_sysroot: Option<&Path>, output: &Path) -> Result<Self, Error> {
        Ok(Self {
            library: clang.library(rust_sysroot)?,
            output: std::path::absolute(output).map_err(Error::io("find", output))?,
            clang,
            included: Memo::default(),
            settled: Memo::default(),
            symbols: Memo::default(),
            enum_uses: Memo::default(),
            identities: Mutex::default(),
            reuses_bitcode: true,
        })
    }

    /// Makes it compile each file anew, which spares a file that is new a run of the preprocessor.
    pub fn afresh(self) -> Self {
        Self {
            reuses_bitcode: false,
            ..self
        }
    }

    /// The libLLVM that reads clang's output.
    pub fn library(&self) -> &Path {
        &self.library
    }

    /// The models of the C library alone, for a program in another language that calls it.
    pub fn models(&self) -> Result<Unit, Error> {
        Ok(self.empty_unit(Some(libc::compile(self)?)))
    }

    pub(crate) fn empty_unit(&self, models: Option<PathBuf>) -> Unit {
        Unit {
            clang: self.clang.path.clone(),
            native: Vec::new(),
            library: self.library.clone(),
            modules: Arc::default(),
            is_optimised: false,
            leaves_errno_open: false,
            models,
            bound: Vec::new(),
            is_errno_compared: false,
            knows_arguments: false,
            foreign: None,
        }
    }

    /// The path of a generated C file, which differs when `identity` does.
    pub(crate) fn output_file(&self, stem: &str, identity: &str) -> PathBuf {
        let hash = blake3::hash(identity.as_bytes()).to_hex();
        self.output.join(format!("{stem}-{}.c", &hash[..16]))
    }

    /// The flags that have clang find [`WRAPPING_HEADERS`].
    pub(crate) fn wrapping_headers(&self) -> Result<Vec<String>, Error> {
        let folder = self.output.join("include");
        for (name, text) in WRAPPING_HEADERS {
            write_atomically(&folder.join(name), text)?;
        }
        Ok(vec![format!("-isystem{}", folder.display())])
    }

    /// Answers each request, in order, with at most `jobs` runs of clang at a time. One request's
    /// failure is not another's.
    pub fn compile(&self, requests: &[Request], jobs: usize) -> Vec<Result<Compiled, Error>> {
        let (mut answers, mut ready, mut files) = (Vec::new(), Vec::new(), Files::default());
        for (index, request) in requests.iter().enumerate() {
            match self.prepare(index, request, &mut files, jobs) {
                Ok(job) => ready.push(job),
                Err(error) => answers.push((index, Err(error))),
            }
        }
        let models = OnceLock::new();
        let models = || models.get_or_init(|| libc::compile(self)).clone();
        std::thread::scope(|scope| {
            if jobs > 1 && ready.iter().any(|job| job.request.loose.is_none()) {
                scope.spawn(models);
            }
            let own = ready.iter_mut().map(|it| &mut it.own);
            self.compile_plain(
                own.chain(files.sources.iter_mut().flatten()).collect(),
                jobs,
            );
        });
        let mut by_file: HashMap<&CFile, Vec<&Job<'_>>> = HashMap::new();
        for job in &ready {
            by_file.entry(&job.own.file).or_default().push(job);
        }
        let (mut entered, mut written) = (HashMap::new(), Vec::new());
        let enter = |(file, group): (_, Vec<_>)| (file, self.enter(&group, &files.sources), group);
        for (file, outcome, group) in in_parallel(by_file.into_iter().collect(), jobs, enter) {
            match outcome {
                Ok((own, entries)) => {
                    entered.insert(file, own);
                    written.extend(group.into_iter().zip(entries));
                }
                Err(error) => answers.extend(group.iter().map(|it| (it.index, Err(error.clone())))),
            }
        }
        let links = Vec::from_iter(files.sources.iter().map(|parts| self.link(parts, jobs)));
        for (job, entries) in written {
            let compiled = entries.and_then(|entries| {
                let link = links[job.sources].as_ref().map_err(Error::clone)?;
                let models = entries.needs_models.then(models).transpose()?;
                Ok(self.answer(job, entries, models, link, &entered))
            });
            answers.push((job.index, compiled));
        }
        answers.sort_by_key(|(index, _)| *index);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }

    /// How the request's file of this `name` is compiled.
    pub(crate) fn known<'k>(
        &self,
        request: &Request,
        name: &Path,
        meanings: &mut Meanings,
        known: &'k mut Known,
        jobs: usize,
    ) -> Result<&'k Shipped, Error> {
        let shipped = (known.entry(meanings::key(request, name))).or_insert_with(|| {
            self.shipped(request, name, &meanings.sources(request, name)?, jobs)
        });
        shipped.as_ref().map_err(Error::clone)
    }

    fn prepare<'r>(
        &self,
        index: usize,
        request: &'r Request,
        files: &mut Files<'r>,
        jobs: usize,
    ) -> Result<Job<'r>, Error> {
        let (meanings, known) = (&mut files.meanings, &mut files.known);
        let mut part = |name: &Path, function| {
            let shipped = self.known(request, name, meanings, known, jobs)?;
            let (file, includers) = shipped.unit(self, function)?;
            Ok::<_, Error>(Part {
                name: name.to_owned(),
                real: Path::new(&file.path).canonicalize().unwrap_or_default(),
                file,
                includers,
                bitcode: None,
            })
        };
        let own = part(&request.file, Some(&request.function))?;
        let key = (meanings::key(request, Path::new("")), &*request.sources);
        let sources = match files.positions.get(&key) {
            Some(&position) => position,
            None => {
                let parts = request.sources.iter().map(|name| part(name, None));
                let (mut parts, mut seen) = (parts.collect::<Result<Vec<_>, _>>()?, HashSet::new());
                parts.retain(|it| seen.insert(it.real.clone()));
                files.positions.insert(key, files.sources.len());
                files.sources.push(parts);
                files.sources.len() - 1
            }
        };
        Ok(Job {
            index,
            request,
            own,
            sources,
        })
    }

    /// Compiles each of the parts' files once, and [settles](CFile::settle) it in them.
    fn compile_plain(&self, parts: Vec<&mut Part>, jobs: usize) {
        let distinct: HashSet<CFile> = parts.iter().map(|it| it.file.clone()).collect();
        self.preprocess(distinct.iter(), jobs);
        let settled = in_parallel(distinct.into_iter().collect(), jobs, |file| {
            let settled = file.settle(self);
            (file, settled)
        });
        let settled: HashMap<_, _> = settled.into_iter().collect();
        for part in parts {
            part.bitcode = Some(settled[&part.file].clone().map(|(settled, bitcode)| {
                part.file = settled;
                bitcode
            }));
        }
    }

    fn link<'p>(&self, parts: &'p [Part], jobs: usize) -> Result<Link<'p>, Error> {
        let read = |part: &'p Part| {
            let bitcode = part.bitcode()?;
            Ok((part, bitcode, self.symbols(&part.file, bitcode)?))
        };
        let all = parts.iter().enumerate().collect();
        let mut all = in_parallel(all, jobs, |(index, part)| (index, read(part)));
        all.sort_by_key(|it| it.0);
        let all: Result<_, Error> = all.into_iter().map(|it| it.1).collect();
        all.map(Link::new)
    }

    /// Writes and compiles the entries of the jobs that name one file.
    fn enter(
        &self,
        group: &[&Job<'_>],
        sources: &[Vec<Part>],
    ) -> Result<(Entered, Vec<Result<Entries, Error>>), Error> {
        let (file, context) = (&group[0].own.file, Context::new(&self.library)?);
        let survey = Survey::new(self, &context, file, group[0].own.bitcode()?)?;
        let mut referee = Referee::new(self, &survey);
        let mut entries: Vec<_> = (group.iter())
            .map(|job| {
                let parts = Vec::from_iter([&job.own].into_iter().chain(job.further(sources)));
                let files = Vec::from_iter(parts.iter().map(|it| (&it.file, &it.includers)));
                referee.check(job.request, &files)?;
                write_entries(self, job, &survey, &parts)
            })
            .collect();
        let bitcode = file.compile(self, &source(&entries, false)).or_else(|_| {
            entries = (std::mem::take(&mut entries).into_iter())
                .map(|one| self.try_alone(file, one?))
                .collect();
            file.compile(self, &source(&entries, false))
        })?;
        let calls = entries.iter().flatten().map(|it| &it.side.call.entry);
        let entered = Entered {
            bitcode,
            native: file.native(self, &(source(&entries, true) + &inline_bodies(&survey)))?,
            calls: calls.cloned().collect(),
        };
        Ok((entered, entries))
    }

    fn answer(
        &self,
        job: &Job<'_>,
        entries: Entries,
        models: Option<PathBuf>,
        link: &Link<'_>,
        entered: &HashMap<&CFile, Entered>,
    ) -> Compiled {
        let mut unit = Unit {
            bound: entries.bound,
            knows_arguments: job.request.loose.is_some(),
            ..self.empty_unit(models)
        };
        link.fill(&mut unit, &job.own, &entered[&job.own.file]);
        if job.request.is_port {
            link.trim_native(&mut unit, &job.own);
            // Each file has its own entries for a type, under the same symbols.
            if unit.bound.is_empty() && entries.types.iter().all(|it| it.definitions().count() == 0)
            {
                unit.modules = link.whole(&job.own, entered).unwrap_or(unit.modules);
            }
        }
        Compiled {
            side: entries.side,
            unit,
            variables: entries.variables,
        }
    }

    /// Finds out whether these entries are why those of a whole file do not compile.
    fn try_alone(&self, file: &CFile, entries: Entries) -> Result<Entries, Error> {
        (entries.types.iter()).try_for_each(|it| it.check(self, file))?;
        let (Some(source), Some(expression)) = (&entries.precondition, &entries.side.precondition)
        else {
            return Ok(entries);
        };
        match file.compile(self, source) {
            Err(Error::Compile { message, .. }) => {
                Err(bad_precondition(&entries.side, &expression.text, &message))
            }
            outcome => outcome.map(|_| entries),
        }
    }
}

fn write_entries(
    compiler: &Compiler,
    job: &Job<'_>,
    survey: &Survey<'_>,
    parts: &[&Part],
) -> Result<Entries, Error> {
    let signature = survey.function(&job.request.function)?;
    let sources: Vec<&Path> = (parts[1..].iter())
        .map(|it| it.bitcode().map(PathBuf::as_path))
        .collect::<Result<_, _>>()?;
    let globals: Vec<_> = (job.request.globals.iter())
        .map(|name| survey.variable(name, &signature.name, &sources, &job.request.types))
        .collect::<Result<_, _>>()?;
    let (requires, outputs) = (job.request.requires.as_deref(), &job.request.outputs);
    let order = argument_order(&signature, outputs)?;
    let mut entries = Entries::new(&signature, requires, &globals, &order, &job.request.types)?;
    survey.align_targets(&signature, &mut entries.side)?;
    let declared = std::mem::take(&mut entries.side.parameters);
    entries.side.parameters = order.iter().map(|&at| declared[at].clone()).collect();
    entries.side.outputs.parameters =
        (entries.side.parameters).split_off(order.len() - outputs.len());
    if let Some(loose) = &job.request.loose {
        loose.complete(&mut entries, &signature, survey, &sources)?;
    }
    // Only a side that is given its inputs has an ABI, and may be bound to a closed enum.
    let enums = input_enums(&entries.side);
    if entries.side.callers.abi.is_some() && !enums.is_empty() {
        let mut flags = Vec::new();
        for part in parts {
            let uses = part.file.enum_uses(compiler)?;
            let found = enums.iter().filter(|values| uses.are_flags(values));
            flags.extend(found.map(|values| values[0].0.clone()));
        }
        entries.side.callers.enums = Enums::Open { flags };
    }
    Ok(entries)
}

/// The definitions that the entries need, each once.
fn source(entries: &[Result<Entries, Error>], is_native: bool) -> String {
    let definitions: BTreeSet<&String> = (entries.iter().flatten())
        .flat_map(|one| {
            let native = one.native.iter().filter(|_| is_native);
            one.definitions
                .iter()
                .chain(&one.precondition)
                .chain(one.types.iter().flat_map(Represented::definitions))
                .chain(native)
        })
        .collect();
    definitions.into_iter().map(String::as_str).collect()
}
