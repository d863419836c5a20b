//! Compiles what the pairs need, and turns each into a task for a worker or into its error.

use std::collections::HashSet;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use keq_claim::Options;
use keq_front_c::{BuildScript, Clang, Compiled, Compiler};
use keq_front_rust::{CReference, Collection, Pair, Reference, Script, Twin};

use super::types::AllTypes;
use crate::cli::{Frontend, Keq};
use crate::engine::Task;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::source::{Language, Source};

/// A pair, ready to be decided.
pub struct Entry {
    pub claim: Claim,
    pub first: Build,
    pub second: Second,
}

/// A pair in one profile.
pub struct Build {
    /// `None` unless a side is Rust.
    pub profile: Option<String>,
    /// What a worker is to do, or the outcome if that is known already.
    pub task: Result<Task, Outcome>,
}

/// A pair in the run's other profile; see [`Twin`].
pub enum Second {
    None,
    Build(Box<Build>),
    Absent(&'static str),
    Unpaired(&'static str),
}

impl Entry {
    /// Those of each profile.
    pub fn tasks(&mut self) -> impl Iterator<Item = &mut Task> {
        let second = match &mut self.second {
            Second::Build(build) => Some(&mut **build),
            _ => None,
        };
        let builds = [&mut self.first].into_iter().chain(second);
        builds.filter_map(|build| build.task.as_mut().ok())
    }
}

pub fn claim(pair: &Pair) -> Claim {
    let (language, file, function) = match &pair.reference {
        Reference::C(c) => (Language::C, Some(c.file.clone()), c.function.clone()),
        Reference::Rust { path } => (Language::Rust, None, path.clone()),
    };
    Claim {
        name: pair.name.clone(),
        package: pair.package.clone(),
        file,
        function,
        span: pair.attribute.clone(),
        languages: [language, Language::Rust],
    }
}

/// An entry for each pair, in order.
pub fn prepare(keq: &Keq, collection: &Collection, jobs: usize) -> Result<Vec<Entry>, Error> {
    let rust = || compile_rust(collection, keq.proving.frontend);
    let (compiled, built) = thread::scope(|scope| {
        let beside = (jobs > 1).then(|| scope.spawn(rust));
        let compiled = compile_c(collection, jobs);
        let built = beside.map(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)));
        (compiled, built)
    });
    let (compiled, types) = compiled?;
    let mut compiled = compiled.into_iter();
    built.unwrap_or_else(rust)?;

    let mut extras = keq.inspection.extras(&collection.directory);
    let mut build = |pair: &Pair, claim: &Claim| {
        let c = c_reference(pair).and_then(|_| compiled.next()).transpose();
        let task = match (&pair.problem, c) {
            (Some(problem), _) => Err(Outcome::error(problem.clone(), Vec::new())),
            (None, Err(error)) => Err(Outcome::error(
                error.to_string(),
                Vec::from_iter(error.help(keq_ir::Spelling::Attribute)),
            )),
            (None, Ok(c)) => Ok(Task {
                reference: match c {
                    Some(c) => Source::C(Box::new(c)),
                    None => Source::RustReference(Box::new(pair.clone())),
                },
                candidate: Source::Rust(Box::new(pair.clone())),
                options: options(pair, keq),
                broken_types: types.beside(pair).broken,
                extras: extras(claim),
                directory: collection.directory.clone(),
            }),
        };
        let profile = Some(pair.profile.clone());
        Build { profile, task }
    };
    let entries = collection.pairs.iter().map(|pair| {
        let claim = claim(pair);
        let first = build(pair, &claim);
        let second = match &pair.twin {
            Twin::None => Second::None,
            Twin::Paired(twin) => {
                Second::Build(Box::new(build(twin, &claim.in_profile(&twin.profile))))
            }
            Twin::Absent(profile) => Second::Absent(profile),
            Twin::Unpaired(profile) => Second::Unpaired(profile),
        };
        Entry {
            claim,
            first,
            second,
        }
    });
    Ok(entries.collect())
}

/// The C that is to be compiled for `pair`.
fn c_reference(pair: &Pair) -> Option<&CReference> {
    match &pair.reference {
        Reference::C(c) if pair.problem.is_none() => Some(c),
        Reference::C(_) | Reference::Rust { .. } => None,
    }
}

pub fn c_request(c: &CReference) -> keq_front_c::Request {
    keq_front_c::Request {
        directory: c.directory.clone(),
        file: c.path.clone(),
        function: c.function.clone(),
        flags: c.flags.clone(),
        sources: c.sources.clone(),
        requires: c.requires.clone(),
        outputs: c.outputs.clone(),
        globals: c.globals.clone(),
        scripts: c.scripts.iter().map(build_script).collect(),
        compile_commands: c.compile_commands.clone(),
        is_port: c.is_port,
        ..keq_front_c::Request::default()
    }
}

fn build_script(script: &Script) -> BuildScript {
    BuildScript {
        package: script.package.clone(),
        output: script.output.clone(),
        commands: script.commands.clone(),
        unseen: script.unseen.clone(),
        untraced: script.untraced.clone(),
        is_linked: script.is_linked,
    }
}

/// The run's one compiler, which preprocesses no file twice. It writes under `directory`.
pub fn c_compiler(
    directory: &Path,
    sysroot: &Path,
) -> Result<&'static Compiler, keq_front_c::Error> {
    static COMPILER: OnceLock<Result<Compiler, keq_front_c::Error>> = OnceLock::new();
    let new = || Compiler::new(Clang::find()?, Some(sysroot), &directory.join("c"));
    COMPILER.get_or_init(new).as_ref().map_err(Clone::clone)
}

/// A result for each build of a pair that has a [`c_reference`]. Without any, clang need not be there.
fn compile_c(
    collection: &Collection,
    jobs: usize,
) -> Result<(Vec<Result<Compiled, keq_front_c::Error>>, AllTypes), Error> {
    let builds = collection.pairs.iter().flat_map(Pair::builds);
    let references = Vec::from_iter(builds.filter_map(|pair| Some((pair, c_reference(pair)?))));
    let Some((first, _)) = references.first() else {
        return Ok(Default::default());
    };
    let compiler = c_compiler(&collection.directory, first.krate.sysroot())?;
    let types = AllTypes::find(compiler, &collection.types, jobs);
    // The second profile usually asks the same as the first.
    let is_same = |(a, own): &(&Pair, _), (b, theirs): &(&Pair, _)| {
        own == theirs && [a, b].iter().all(|it| types.beside(it).found.is_empty())
    };
    let runs = Vec::from_iter(references.chunk_by(is_same));
    let requests = runs.iter().map(|run| keq_front_c::Request {
        types: types.beside(run[0].0).found,
        ..c_request(run[0].1)
    });
    let compiled = compiler
        .compile(&Vec::from_iter(requests), jobs)
        .into_iter();
    let each = (compiled.zip(&runs)).flat_map(|(it, run)| std::iter::repeat_n(it, run.len()));
    Ok((each.collect(), types))
}

/// Builds each crate for the profile and the route that are tried first, so that a mistake in an
/// option's expression is shown once. Other failures may spare another route, so they are left for
/// the workers to meet, like the second profile, which a refuted pair never needs.
fn compile_rust(collection: &Collection, frontend: Frontend) -> Result<(), Error> {
    let route = frontend.first_route();
    let mut built = HashSet::new();
    for pair in &collection.pairs {
        if built.insert(pair.krate.id())
            && let Err(error @ keq_front_rust::Error::Attribute(_)) = pair.krate.build(route)
        {
            return Err(error.into());
        }
    }
    Ok(())
}

fn options(pair: &Pair, keq: &Keq) -> Options {
    let (given, default) = (&pair.options, keq.options());
    Options {
        common_domain: given.common_domain,
        on_undefined: given.on_undefined,
        debug_assertions: pair.krate.has_debug_checks(),
        ignores: given.ignores.clone(),
        disjoint: given.disjoint.clone(),
        ignore_result: given.ignore_result,
        unwind: given.unwind.unwrap_or(default.unwind),
        timeout: given.timeout.map_or(default.timeout, Duration::from_secs),
        is_destructor: given.is_destructor,
        instance: given.instance.clone(),
        hints: given.hints.clone(),
        ..default
    }
}
