//! Answering many requests with few runs of clang.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use keq_front_llvm::Context;
use keq_ir::Enums;

use crate::bitcode::Included;
use crate::entries::{Entries, argument_order, bad_precondition, emit_inline_function};
use crate::file::{CFile, write_atomically};
use crate::flag_enums::input_enums;
use crate::includers::{Includers, Referee};
use crate::meanings::{self, Key};
use crate::shipped::Shipped;
use crate::survey::Survey;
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
    pub(crate) included: Mutex<HashMap<CFile, Arc<Included>>>,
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
    file: CFile,
    sources: Vec<CFile>,
    /// Those of the file, and then of each source.
    includers: Vec<Includers>,
}

/// The bitcode of each file on its own.
type Plain = HashMap<CFile, Result<PathBuf, Error>>;

/// How the files of earlier requests are compiled.
type Known = HashMap<Key, Result<Shipped, Error>>;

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
            included: Mutex::default(),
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
            modules: Vec::new(),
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
        let (mut answers, mut ready) = (Vec::new(), Vec::new());
        let (mut meanings, mut known) = (Meanings::default(), Known::new());
        for (index, request) in requests.iter().enumerate() {
            match self.prepare(index, request, &mut meanings, &mut known, jobs) {
                Ok(job) => ready.push(job),
                Err(error) => answers.push((index, Err(error))),
            }
        }
        let models = OnceLock::new();
        let models = || models.get_or_init(|| libc::compile(self)).clone();
        let plain = std::thread::scope(|scope| {
            if jobs > 1 && ready.iter().any(|job| job.request.loose.is_none()) {
                scope.spawn(models);
            }
            self.compile_plain(&mut ready, jobs)
        });
        let mut by_file: HashMap<&CFile, Vec<&Job<'_>>> = HashMap::new();
        for job in &ready {
            by_file.entry(&job.file).or_default().push(job);
        }
        let groups = Vec::from_iter(by_file.into_values());
        let answer = |group: Vec<&Job<'_>>| {
            let answers = (self.answer(&group, &plain, &models))
                .unwrap_or_else(|error| vec![Err(error); group.len()]);
            let indices = group.iter().map(|job| job.index);
            indices.zip(answers).collect::<Vec<_>>()
        };
        answers.extend(in_parallel(groups, jobs, answer).into_iter().flatten());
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
        meanings: &mut Meanings,
        known: &mut Known,
        jobs: usize,
    ) -> Result<Job<'r>, Error> {
        let mut unit = |name: &Path, function| {
            (self.known(request, name, meanings, known, jobs)?).unit(self, function)
        };
        let (file, own) = unit(&request.file, Some(&request.function))?;
        let sources = request.sources.iter().map(|name| unit(name, None));
        let mut sources: Vec<(CFile, Includers)> = sources.collect::<Result<_, _>>()?;
        // A package-wide `c_sources` may list the pair's own file, or two files of one unity build.
        let real_path = |file: &CFile| Path::new(&file.path).canonicalize().unwrap_or_default();
        let mut seen = BTreeSet::from([real_path(&file)]);
        sources.retain(|(source, _)| seen.insert(real_path(source)));
        let (sources, mut includers): (_, Vec<_>) = sources.into_iter().unzip();
        includers.insert(0, own);
        Ok(Job {
            index,
            request,
            file,
            sources,
            includers,
        })
    }

    /// Compiles each of the jobs' files once, and [settles](CFile::settle) it in them.
    fn compile_plain(&self, ready: &mut [Job<'_>], jobs: usize) -> Plain {
        let files = ready.iter_mut();
        let files =
            Vec::from_iter(files.flat_map(|it| it.sources.iter_mut().chain([&mut it.file])));
        let distinct: HashSet<CFile> = files.iter().map(|file| CFile::clone(file)).collect();
        let settled = in_parallel(distinct.into_iter().collect(), jobs, |file| {
            let settled = file.settle(self);
            (file, settled)
        });
        let (settled, mut plain): (HashMap<_, _>, _) =
            (settled.into_iter().collect(), Plain::new());
        for file in files {
            let bitcode = settled[file].clone().map(|(settled, bitcode)| {
                *file = settled;
                bitcode
            });
            plain.insert(file.clone(), bitcode);
        }
        plain
    }

    /// Answers the jobs that name one file.
    fn answer(
        &self,
        group: &[&Job<'_>],
        plain: &Plain,
        models: &dyn Fn() -> Result<PathBuf, Error>,
    ) -> Result<Vec<Result<Compiled, Error>>, Error> {
        let file = &group[0].file;
        let context = Context::new(&self.library)?;
        let survey = Survey::new(self, &context, file, &plain[file].clone()?)?;
        let mut referee = Referee::new(self, &survey);
        let mut entries: Vec<_> = (group.iter())
            .map(|job| {
                let files = std::iter::once(file).chain(&job.sources);
                referee.check(job.request, &Vec::from_iter(files.zip(&job.includers)))?;
                write_entries(self, job, &survey, plain)
            })
            .collect();
        let bitcode = file.compile(self, &source(&entries, false)).or_else(|_| {
            entries = (std::mem::take(&mut entries).into_iter())
                .map(|one| self.try_alone(file, one?))
                .collect();
            file.compile(self, &source(&entries, false))
        })?;
        let native = file.native(self, &(source(&entries, true) + &inline_bodies(&survey)))?;

        let mut further = HashMap::new();
        let mut unit = |job: &Job<'_>, bound, needs_models: bool| {
            let mut unit = Unit {
                native: vec![native.clone()],
                modules: vec![bitcode.clone()],
                bound,
                knows_arguments: job.request.loose.is_some(),
                ..self.empty_unit(needs_models.then(models).transpose()?)
            };
            for source in &job.sources {
                let bitcode = plain[source].clone()?;
                let native = further.entry(source.clone()).or_insert_with(|| {
                    let survey = Survey::new(self, &context, source, &bitcode)?;
                    source.native(self, &inline_bodies(&survey))
                });
                unit.native.push(native.clone()?);
                unit.modules.push(bitcode);
            }
            Ok::<_, Error>(unit)
        };
        Ok((group.iter().zip(entries))
            .map(|(job, entries)| {
                let Entries {
                    side,
                    bound,
                    variables,
                    needs_models,
                    ..
                } = entries?;
                let unit = unit(job, bound, needs_models)?;
                Ok(Compiled {
                    side,
                    unit,
                    variables,
                })
            })
            .collect())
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
    plain: &Plain,
) -> Result<Entries, Error> {
    let signature = survey.function(&job.request.function)?;
    let sources: Vec<&Path> = (job.sources.iter())
        .map(|source| plain[source].as_deref().map_err(Error::clone))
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
        for file in std::iter::once(&job.file).chain(&job.sources) {
            let uses = file.enum_uses(compiler)?;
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

fn inline_bodies(survey: &Survey<'_>) -> String {
    let names = survey.inline_functions().into_iter();
    names.map(emit_inline_function).collect()
}
