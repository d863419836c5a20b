//! From a loose file to a [`Source`], in each language.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{env, fs, thread};

use keq_claim::SetupError;
use keq_front_c::{Clang, Compiler, Loose, Purpose, Request};
use keq_front_rust::{LooseFile, LooseFunction, Pair, Profile, sysroot};
use keq_ir::{Clauses, Side};
use tempfile::TempDir;

use super::flags::Shared;
use super::{Hindrance, Problem, problem};
use crate::cli::Keq;
use crate::source::{FrmlFunction, Language, Source};

pub type SetUp<T> = Result<T, Problem>;

/// A function to compile.
pub struct Wanted<'a> {
    pub file: &'a str,
    pub language: Language,
    pub function: String,
    pub clauses: Clauses,
    /// Without one, the other side's types give the inputs.
    pub purpose: Option<Purpose>,
}

/// A function that a file defines.
pub struct Defined {
    pub name: String,
    pub parameters: Vec<String>,
}

/// The compilers, and where they write.
pub struct Workshop<'a> {
    keq: &'a Keq,
    flags: &'a Shared,
    /// Whether it builds the second of two profiles.
    is_second: bool,
    /// Where relative paths start.
    pub root: PathBuf,
    /// `target/keq`.
    pub directory: PathBuf,
    compiler: OnceLock<Result<Compiler, keq_front_c::Error>>,
    /// Each Rust build has a folder of its own, which goes when the run ends.
    folders: Mutex<Vec<TempDir>>,
}

/// Whether it is about one function's shape, and so leaves the file's others to be verified.
pub fn is_unfit(error: &keq_front_c::Error) -> bool {
    use keq_front_c::Error::{UnnamedType, Variadic};
    matches!(error, UnnamedType { .. } | Variadic { .. })
}

pub fn c_problem(error: keq_front_c::Error) -> Problem {
    problem(error.to_string(), error.help(keq_ir::Spelling::Flags))
}

fn rust_problem(file: &str, error: keq_front_rust::Error) -> Problem {
    use keq_front_rust::Error::{Attribute, Compile};
    let headline = match error {
        Attribute(output) | Compile { output, .. } if output.contains("--> options-") => {
            let headline = format!("an option does not compile for {file}\n{output}");
            return problem(headline, None).because(Hindrance::Entries);
        }
        Attribute(output) | Compile { output, .. } => format!("{file} does not compile\n{output}"),
        other => other.to_string(),
    };
    problem(headline, None)
}

impl<'a> Workshop<'a> {
    pub fn new(keq: &'a Keq, flags: &'a Shared) -> SetUp<Self> {
        let root = env::current_dir();
        let root = root.map_err(|cause| problem(format!("no current folder: {cause}"), None))?;
        let target = env::var_os("CARGO_TARGET_DIR").filter(|folder| !folder.is_empty());
        Ok(Self {
            keq,
            flags,
            is_second: false,
            directory: root.join(target.unwrap_or("target".into())).join("keq"),
            root,
            compiler: OnceLock::new(),
            folders: Mutex::default(),
        })
    }

    /// The same for `release`, if no profile is named and one of the `languages` is Rust.
    pub fn second(&self, languages: &[Language]) -> SetUp<Option<Self>> {
        if self.keq.request().profile.is_some() || !languages.contains(&Language::Rust) {
            return Ok(None);
        }
        Ok(Some(Self {
            is_second: true,
            ..Self::new(self.keq, self.flags)?
        }))
    }

    /// Fails unless each file is there, and each flag has a file to apply to.
    pub fn check(&self, files: &[(&str, Language)]) -> SetUp<()> {
        for (file, _) in files {
            keq_limits::check_source(file.as_ref()).map_err(|cause| match cause.kind() {
                ErrorKind::NotFound => {
                    let help = format!("the path starts at {}", self.root.display());
                    problem(format!("no such file: {file}"), Some(help))
                }
                _ => problem(format!("cannot read {file}: {cause}"), None),
            })?;
        }
        let flags = self.flags;
        let for_c = [
            ("--c-flags", !flags.c_flags().is_empty()),
            ("--c-sources", !flags.c_sources.is_empty()),
            ("--compile-commands", flags.compile_commands.is_some()),
        ];
        let has_c = files.iter().any(|(_, language)| *language == Language::C);
        match for_c.iter().find(|(_, is_given)| *is_given && !has_c) {
            Some((flag, _)) => Err(problem(format!("`{flag}` needs a C file"), None)),
            None => Ok(()),
        }
    }

    pub fn compiler(&self) -> SetUp<&Compiler> {
        let compiler = self.compiler.get_or_init(|| {
            thread::scope(|scope| {
                let (sysroot, clang) = (scope.spawn(sysroot), Clang::find()?);
                let sysroot = sysroot.join().unwrap_or_default();
                Compiler::new(clang, sysroot.as_deref(), &self.directory.join("c"))
                    .map(Compiler::afresh)
            })
        });
        compiler.as_ref().map_err(|error| c_problem(error.clone()))
    }

    /// What is asked of the C front end, for C and for LLVM IR.
    pub fn request(&self, wanted: &Wanted) -> Request {
        Request {
            function: wanted.function.clone(),
            requires: wanted.clauses.requires.clone(),
            globals: wanted.clauses.globals.clone(),
            loose: wanted.purpose.map(|purpose| Loose {
                clauses: Clauses {
                    requires: None,
                    globals: Vec::new(),
                    ..wanted.clauses.clone()
                },
                purpose,
            }),
            ..self.file_request(wanted.file)
        }
    }

    fn file_request(&self, file: &str) -> Request {
        Request {
            directory: self.root.clone(),
            file: file.into(),
            flags: self.flags.c_flags(),
            sources: self.flags.c_sources.clone(),
            compile_commands: self.flags.compile_commands.clone(),
            ..Request::default()
        }
    }

    /// The functions that a file defines, in source order.
    pub fn functions(&self, file: &str, language: Language) -> SetUp<Vec<Defined>> {
        let defined = |name: &str, parameters| Defined {
            name: name.to_owned(),
            parameters,
        };
        let functions = match language {
            Language::C => self.compiler()?.functions(&self.file_request(file)),
            Language::Llvm => self.compiler()?.module_functions(&self.file_request(file)),
            Language::Rust => {
                let all = self.read_rust(file)?.functions.into_iter();
                let own = all.filter(|one| one.is_in_root);
                return Ok(own.map(|one| defined(&one.name, one.parameters)).collect());
            }
            Language::Frml => {
                let module = read_frml(file)?.parse().map_err(frml_problem)?;
                let functions = module.functions().map(|name| {
                    let (side, _) = module.lower(name, None).map_err(frml_problem)?;
                    let parameters = side.parameters.into_iter().map(|one| one.name);
                    Ok(defined(name, parameters.collect()))
                });
                return functions.collect();
            }
        };
        let functions = functions.map_err(c_problem)?.into_iter();
        Ok(functions
            .map(|one| defined(&one.name, one.parameters))
            .collect())
    }

    /// A Rust file's functions, those that macros make among them.
    pub fn read_rust(&self, name: &str) -> SetUp<LooseFile> {
        let failed = |error| rust_problem(name, error);
        let mut file = LooseFile::read(Path::new(name)).map_err(failed)?;
        if file.calls_macros() {
            (file.expand(&self.profile()?, &self.new_folder()?)).map_err(failed)?;
        }
        Ok(file)
    }

    /// Compiles functions of one Rust file, as one crate. A `cfg` may leave some out.
    pub fn rust(
        &self,
        name: &str,
        file: &LooseFile,
        wanted: &[(&LooseFunction, &Clauses)],
    ) -> SetUp<Vec<Option<Pair>>> {
        let pairs = file.compile(wanted, &self.profile()?, &self.new_folder()?);
        let pairs = pairs.map_err(|error| rust_problem(name, error))?;
        // Other failures may spare another route, so they are left for the worker to meet, like
        // the second profile.
        let route = self.keq.proving.frontend.first_route();
        match pairs
            .iter()
            .flatten()
            .find(|_| !self.is_second)
            .map(|it| it.krate.build(route))
        {
            Some(Err(error @ keq_front_rust::Error::Attribute(_))) => {
                Err(rust_problem(name, error))
            }
            _ => Ok(pairs),
        }
    }

    fn profile(&self) -> SetUp<Profile<'_>> {
        let cargo = &self.keq.cargo;
        if cargo.all_features {
            let help = "name them with `--features`".to_owned();
            return Err(problem("a loose file declares no features", Some(help)));
        }
        let is_release = match cargo.profile.as_deref() {
            None => cargo.release || self.is_second,
            Some(known @ ("dev" | "release")) => known == "release",
            Some(other) => {
                let headline = format!("a loose file has no profile `{other}`");
                return Err(problem(headline, Some("use `dev` or `release`".to_owned())));
            }
        };
        Ok(Profile {
            edition: &self.flags.edition,
            is_release,
            features: cargo.features().collect(),
        })
    }

    fn new_folder(&self) -> SetUp<PathBuf> {
        let parent = self.directory.join("loose");
        let folder = fs::create_dir_all(&parent).and_then(|()| tempfile::tempdir_in(&parent));
        let failed = |cause| {
            problem(
                format!("cannot write to {}: {cause}", parent.display()),
                None,
            )
        };
        let folder = folder.map_err(failed)?;
        let path = folder.path().to_owned();
        self.folders.lock().expect("no holder panics").push(folder);
        Ok(path)
    }

    /// Compiles one function. An LLVM module may take its types from the C that is `beside` it.
    /// The texts are what this takes for granted.
    pub fn source(&self, wanted: &Wanted, beside: Option<&Side>) -> SetUp<(Source, Vec<String>)> {
        let source = match wanted.language {
            Language::C => {
                let (requests, jobs) = ([self.request(wanted)], self.keq.proving.jobs());
                let compiled = self.compiler()?.compile(&requests, jobs).remove(0);
                Source::C(Box::new(compiled.map_err(c_problem)?))
            }
            Language::Llvm => {
                let read = self.compiler()?.read_module(&self.request(wanted), beside);
                let (compiled, assumptions) = read.map_err(c_problem)?;
                return Ok((Source::Llvm(Box::new(compiled)), assumptions));
            }
            Language::Rust => Source::Rust(Box::new(self.rust_function(wanted)?)),
            Language::Frml => Source::Frml(frml_function(wanted)?),
        };
        Ok((source, Vec::new()))
    }

    /// The function with this path, or else the only one whose path ends so.
    fn rust_function(&self, wanted: &Wanted) -> SetUp<Pair> {
        let (file, name) = (self.read_rust(wanted.file)?, &wanted.function);
        let path = name.strip_prefix("crate::").unwrap_or(name);
        let is_exact = file.functions.iter().any(|one| one.name == path);
        let is_named = |one: &&LooseFunction| match is_exact {
            true => one.name == path,
            false => one.name.ends_with(&format!("::{path}")),
        };
        let named = file.functions.iter().filter(is_named);
        let named = Vec::from_iter(named.map(|one| (one, &wanted.clauses)));
        let missing = |help| problem(format!("no function `{name}` in {}", wanted.file), help);
        if named.is_empty() {
            return Err(missing(choices(
                file.functions.iter().map(|one| &*one.name),
            )));
        }
        let mut pairs =
            Vec::from_iter(self.rust(wanted.file, &file, &named)?.into_iter().flatten());
        match pairs.len() {
            0 => Err(missing(Some("a `cfg` leaves it out".to_owned())).because(Hindrance::LeftOut)),
            1 => Ok(pairs.remove(0)),
            _ => Err(problem(
                format!("several functions in {} are called `{name}`", wanted.file),
                choices(pairs.iter().map(|pair| &*pair.name)),
            )),
        }
    }
}

fn choices<'n>(names: impl Iterator<Item = &'n str>) -> Option<String> {
    const MOST: usize = 12;
    let mut names = Vec::from_iter(names.map(|name| format!("`{name}`")));
    if names.len() > MOST {
        names.splice(MOST.., ["…".to_owned()]);
    }
    (!names.is_empty()).then(|| format!("it has {}", names.join(", ")))
}

fn frml_problem(error: keq_front_frml::Error) -> SetupError {
    // One in `--requires` is in no file.
    let place = Some(error.span.clone()).filter(|span| Path::new(&*span.file).is_file());
    SetupError {
        places: Vec::from_iter(place.map(|span| (span, String::new()))),
        ..problem(error.to_string(), None).error
    }
}

/// The file, without a function yet.
fn read_frml(file: &str) -> SetUp<FrmlFunction> {
    let bytes =
        fs::read(file).map_err(|cause| problem(format!("cannot read {file}: {cause}"), None))?;
    Ok(FrmlFunction {
        path: file.to_owned(),
        text: String::from_utf8_lossy(&bytes).into(),
        name: String::new(),
        requires: None,
    })
}

fn frml_function(wanted: &Wanted) -> SetUp<FrmlFunction> {
    let requires = wanted.clauses.requires.clone();
    let only_that = Clauses {
        requires: requires.clone(),
        ..Clauses::default()
    };
    if wanted.clauses != only_that {
        let headline = "`--len`, `--nul-terminated`, `--c-args`, `--returns` and `--globals` cannot be written in Frml";
        return Err(problem(
            headline,
            Some("write a small adapter function".to_owned()),
        ));
    }
    let function = FrmlFunction {
        name: wanted.function.clone(),
        requires,
        ..read_frml(wanted.file)?
    };
    function.lower().map_err(frml_problem)?;
    Ok(function)
}
