//! Compiles the driver and the C of a side.
//!
//! A build is named by a hash of all that goes into it, and is moved into place when it is whole.
//! So the cache needs no lock, and cannot be stale.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use keq_ir::Fault;

use crate::library::Library;
use crate::{Error, Unit};

const DRIVER: &str = include_str!("driver.c");

/// A sanitizer whose runtime must be in the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sanitizer {
    Address,
    Memory,
}

impl Sanitizer {
    pub fn needed_by(library: &Library) -> Option<Self> {
        [
            ("__asan_init", Self::Address),
            ("__msan_init", Self::Memory),
        ]
        .into_iter()
        .find_map(|(symbol, sanitizer)| library.imports(symbol).then_some(sanitizer))
    }

    fn that_shows(fault: Fault) -> Option<Self> {
        match fault {
            Fault::OutOfBounds | Fault::Dangling | Fault::InvalidFree | Fault::Overlap => {
                Some(Self::Address)
            }
            Fault::Uninitialised => Some(Self::Memory),
            _ => None,
        }
    }

    fn flags(sanitizer: Option<Self>) -> &'static [&'static str] {
        match sanitizer {
            Some(Self::Address) => &["-fsanitize=address"],
            Some(Self::Memory) => &["-fsanitize=memory"],
            None => &[],
        }
    }
}

/// The checks of UndefinedBehaviorSanitizer to add to a unit's own. They trap, and need no runtime.
fn checks(expected: Option<Fault>) -> &'static str {
    match expected {
        Some(Fault::Misaligned) => "unreachable,alignment",
        Some(Fault::Null) => "unreachable,null,nonnull-attribute",
        Some(Fault::OutOfBounds) => "unreachable,array-bounds",
        Some(Fault::InvalidValue) => "unreachable,bool",
        _ => "unreachable",
    }
}

pub struct Builder {
    clang: PathBuf,
    directory: PathBuf,
    /// Changes when clang does.
    version: Vec<u8>,
    /// Naming a build takes a run of clang, which costs more than the rest of a replay.
    libraries: HashMap<(Vec<Unit>, Option<Fault>), PathBuf>,
    /// Each further unit under some flags: its object file, and what that needs of the linker.
    objects: HashMap<(Unit, &'static str, Vec<String>), Vec<String>>,
}

impl Builder {
    pub fn new(clang: &Path, directory: &Path) -> Result<Self, Error> {
        fs::create_dir_all(directory).map_err(Error::at(directory))?;
        Ok(Self {
            clang: clang.to_owned(),
            directory: fs::canonicalize(directory).map_err(Error::at(directory))?,
            version: output(Command::new(clang).arg("--version"))?,
            libraries: HashMap::new(),
            objects: HashMap::new(),
        })
    }

    /// The cache's absolute path.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    pub fn driver(&self, sanitizer: Option<Sanitizer>) -> Result<PathBuf, Error> {
        let flags = [&["-rdynamic", "-ldl"], Sanitizer::flags(sanitizer)].concat();
        self.cached("driver", "c", &[DRIVER.into()], &flags)
    }

    /// A shared object that notices the `expected` fault, as far as the installed runtimes allow.
    pub fn library(&mut self, units: &[Unit], expected: Option<Fault>) -> Result<PathBuf, Error> {
        let key = (units.to_vec(), expected);
        if let Some(known) = self.libraries.get(&key) {
            return Ok(known.clone());
        }
        let sanitizer = (expected.and_then(Sanitizer::that_shows))
            .filter(|&sanitizer| self.driver(Some(sanitizer)).is_ok());
        let sanitize = Sanitizer::flags(sanitizer);
        let level = (units.iter().flat_map(|unit| &unit.flags)).rfind(|it| it.starts_with("-O"));
        let code = [
            &["-fPIC", "-ffp-contract=off"],
            sanitize,
            level.map(String::as_str).as_slice(),
        ]
        .concat();
        let (own, further) = units.split_at(units.len().min(1));
        let modules = (own.iter()).map(|unit| self.translate(unit, checks(expected), sanitize));
        let modules = modules.collect::<Result<Vec<_>, _>>()?;
        let mut linked = Vec::from_iter(modules.iter().flat_map(|module| keep_replaceable(module)));
        for unit in further {
            linked.extend(self.object(unit, checks(expected), sanitize, &code)?);
        }
        // A user's own LLVM IR may have been written for an executable, and so bind its own symbols.
        let shared = ["-shared", "-Wl,-Bsymbolic", "-Wl,-z,separate-code", "-lm"];
        let linked = Vec::from_iter(linked.iter().map(String::as_str));
        let library = self.cached(
            "side",
            "ll",
            &modules,
            &[&code, &linked, &shared[..]].concat(),
        )?;
        self.libraries.insert(key, library.clone());
        Ok(library)
    }

    /// The linker's arguments for a unit that many libraries may have, compiled with the flags `code`.
    fn object(
        &mut self,
        unit: &Unit,
        checks: &'static str,
        sanitize: &[&str],
        code: &[&str],
    ) -> Result<Vec<String>, Error> {
        let key = (
            unit.clone(),
            checks,
            Vec::from_iter(code.iter().map(ToString::to_string)),
        );
        if let Some(known) = self.objects.get(&key) {
            return Ok(known.clone());
        }
        let module = self.translate(unit, checks, sanitize)?;
        let mut arguments = keep_replaceable(&module);
        let object = self.cached("object", "ll", &[module], &[code, &["-c"]].concat())?;
        arguments.push(object.to_string_lossy().into());
        self.objects.insert(key, arguments.clone());
        Ok(arguments)
    }

    /// The unit as LLVM IR on which no pass has run, since those take advantage of undefined
    /// behaviour. That also stands for every header in the hash.
    fn translate(&self, unit: &Unit, checks: &str, sanitize: &[&str]) -> Result<Vec<u8>, Error> {
        let mut command = Command::new(&self.clang);
        command.current_dir(&unit.directory).args(&unit.flags);
        command.args(["-fsanitize", "-fsanitize-trap"].map(|flag| format!("{flag}={checks}")));
        command
            .args(sanitize)
            .args(["-w", "-fPIC", "-O1", "-Xclang", "-disable-llvm-passes"]);
        let text = output(
            command
                .args(["-emit-llvm", "-S", "-o", "-"])
                .arg(&unit.source),
        )?;
        // A C99 `inline` function has a body only in an optimising build, and then only to be inlined.
        let text = String::from_utf8_lossy(&text)
            .replace("\ndefine available_externally ", "\ndefine weak ");
        Ok(text.into_bytes())
    }

    /// What clang makes of files with these contents.
    fn cached(
        &self,
        kind: &str,
        extension: &str,
        inputs: &[Vec<u8>],
        flags: &[&str],
    ) -> Result<PathBuf, Error> {
        let mut hasher = blake3::Hasher::new();
        for part in [&self.version, &flags.join(" ").into_bytes()]
            .into_iter()
            .chain(inputs)
        {
            hasher.update(blake3::hash(part).as_bytes());
        }
        let path = (self.directory).join(format!("{kind}-{:.32}", hasher.finalize().to_hex()));
        if path.exists() {
            return Ok(path);
        }
        let scratch = tempfile::tempdir_in(&self.directory).map_err(Error::at(&self.directory))?;
        let built = scratch.path().join(kind);
        let mut command = Command::new(&self.clang);
        command.env("TMPDIR", scratch.path());
        for (index, contents) in inputs.iter().enumerate() {
            let input = scratch.path().join(format!("{index}.{extension}"));
            fs::write(&input, contents).map_err(Error::at(&input))?;
            command.arg(input);
        }
        output(command.args(flags).args(["-w", "-o"]).arg(&built))?;
        fs::rename(built, &path).map_err(Error::at(&path))?;
        Ok(path)
    }
}

/// The flags that leave the calls of a module's weak functions to the dynamic linker, so that a stub
/// can take their place.
fn keep_replaceable(module: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(module);
    let is_weak = |line: &&str| {
        line.starts_with("define weak ") || line.starts_with('@') && line.contains(" = weak alias ")
    };
    let names = (text.lines().filter(is_weak))
        .filter_map(|line| line.split('@').nth(1)?.split(['(', ' ']).next());
    Vec::from_iter(names.map(|name| format!("-Wl,--export-dynamic-symbol={name}")))
}

fn output(command: &mut Command) -> Result<Vec<u8>, Error> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(Error::at(command.get_program()))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        let message = String::from_utf8_lossy(&output.stderr);
        Err(Error::Build(message.trim().to_owned()))
    }
}
