//! One of the user's files, and compiling a generated file that includes it.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keq_front_llvm::{Context, Value};

use crate::bitcode::{Included, Translation};
use crate::error::near_names;
use crate::flag_enums::EnumUses;
use crate::flags::Flags;
use crate::{Compiler, Error, NativeSource, read_module};

/// The name that `#line` gives to generated code.
pub(crate) const GENERATED: &str = "keq-generated";

/// Comes before the user's file.
const PRELUDE: &str = include_str!("prelude.h");

/// For the proof alone: see the flag `-fno-builtin-memcpy`.
const CHECKED_MEMCPY: &str = "void *__keq_raw_memcpy(void *, const void *, __SIZE_TYPE__);
#define __builtin_memcpy(...) __keq_raw_memcpy(__VA_ARGS__)
";

/// A file with its flags.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CFile {
    pub directory: PathBuf,
    /// For messages: from the directory, if the file is under that.
    pub name: PathBuf,
    /// Absolute. It may be that of a file which includes the named one.
    pub path: String,
    pub flags: Flags,
}

impl CFile {
    /// Without flags.
    pub fn new(directory: &Path, name: &Path) -> Result<Self, Error> {
        let directory = absolute(directory)?;
        let path: PathBuf = directory.join(name).components().collect();
        let name = path.strip_prefix(&directory).unwrap_or(name);
        if let Err(cause) = keq_limits::check_source(&path) {
            if cause.kind() != ErrorKind::NotFound {
                return Err(Error::io("read", name)(cause));
            }
            let siblings = path.parent().and_then(|parent| parent.read_dir().ok());
            let siblings = (siblings.into_iter().flatten().flatten())
                .map(|entry| entry.file_name().to_string_lossy().into_owned());
            let wanted = path.file_name().unwrap_or_default().to_string_lossy();
            let near = (near_names(&wanted, siblings).into_iter())
                .map(|near| name.with_file_name(near).display().to_string())
                .collect();
            let file = name.to_owned();
            return Err(Error::NoFile {
                file,
                directory,
                near,
            });
        }
        let is_includable = |path: &&str| {
            !(path.contains(['\n', '\r']) || path.contains('"') && path.contains('>'))
        };
        let path = (path.to_str().filter(is_includable))
            .ok_or_else(|| Error::BadPath { file: path.clone() })?;
        Ok(Self {
            directory,
            name: name.to_owned(),
            path: path.to_owned(),
            flags: Flags::default(),
        })
    }

    pub fn with_flags(&self, flags: Flags) -> Self {
        Self {
            flags,
            ..self.clone()
        }
    }

    /// The file at `path` in its place, under its name.
    pub fn at(&self, path: &Path) -> Result<Self, Error> {
        Ok(Self {
            path: Self::new(&self.directory, path)?.path,
            ..self.clone()
        })
    }

    /// What is compiled, for messages.
    pub fn shown_path(&self) -> PathBuf {
        let path = Path::new(&self.path);
        path.strip_prefix(&self.directory).unwrap_or(path).into()
    }

    /// Writes `text` to a file that is named after it and after what it will be compiled with.
    fn write(&self, compiler: &Compiler, text: &str) -> Result<PathBuf, Error> {
        let identity = format!("{:?} {self:?} {text}", compiler.clang);
        let stem = self.name.file_stem().unwrap_or_default().to_string_lossy();
        let stem: String = stem.chars().take(40).collect();
        let path = compiler.output_file(&stem, &identity);
        write_atomically(&path, text)?;
        Ok(path)
    }

    fn with(&self, before: &str, after: &str) -> String {
        // `#include` knows no escapes.
        let include = |path: &str| match path.contains('"') {
            true => format!("#include <{path}>\n"),
            false => format!("#include \"{path}\"\n"),
        };
        let forced = self.flags.forced_headers().map(|name| {
            let own = Some(self.directory.join(name)).filter(|it| it.is_file());
            include(&own.unwrap_or(name.into()).to_string_lossy())
        });
        let (forced, own) = (String::from_iter(forced), include(&self.path));
        format!("{PRELUDE}{before}{forced}{own}#line 1 \"{GENERATED}\"\n{after}\n")
    }

    /// It with contraction as its flags and its functions' processors have it, and its bitcode.
    pub fn settle(&self, compiler: &Compiler) -> Result<(Self, PathBuf), Error> {
        compiler.settled.get(self, || self.settle_anew(compiler))
    }

    fn settle_anew(&self, compiler: &Compiler) -> Result<(Self, PathBuf), Error> {
        let (mut file, mut bitcode) = (self.clone(), self.compile(compiler, "")?);
        let may_fuse = !compiler.reuses_bitcode || self.included(compiler)?.may_fuse;
        if may_fuse && self.flags.allows_contraction() {
            let (context, source) = (Context::new(compiler.library())?, read_module(&bitcode)?);
            let module = context.parse(&source.name, &source.bytes)?;
            // The functions of `<immintrin.h>` have no debug information, and nothing to contract.
            let own = module.functions().filter(|it| it.debug_info().is_some());
            if (own.map(Value::has_fused_arithmetic)).any(|fuses| fuses != Some(false)) {
                file.flags.can_fuse = true;
                bitcode = file.compile(compiler, "")?;
            }
        }
        Ok((file, bitcode))
    }

    pub fn preprocessed(&self, compiler: &Compiler, is_cpp: bool) -> Result<Vec<u8>, Error> {
        self.translate(compiler, "", |it| it.preprocessed(is_cpp))
    }

    pub fn declares_all(&self, compiler: &Compiler) -> bool {
        (self.translate(compiler, "", |it| it.require_declarations())).is_ok()
    }

    /// Compiles the file, with `addition` after it, and returns the path of the bitcode.
    pub fn compile(&self, compiler: &Compiler, addition: &str) -> Result<PathBuf, Error> {
        if !compiler.reuses_bitcode {
            return self.translate(compiler, addition, |it| Ok(it.compile_afresh()?.0));
        }
        let included = self.included(compiler)?;
        self.translate(compiler, addition, |it| it.compile(Some(&included)))
    }

    /// The file as clang prints its syntax tree.
    pub fn printed(&self, compiler: &Compiler) -> Result<String, Error> {
        self.translate(compiler, "", |it| it.printed())
    }

    pub fn enum_uses(&self, compiler: &Compiler) -> Result<Arc<EnumUses>, Error> {
        compiler.enum_uses.get(self, || {
            let included = compiler.reuses_bitcode.then(|| self.included(compiler));
            let included = included.transpose()?;
            self.translate(compiler, "", |it| {
                it.enum_uses(included.as_deref()).map(Arc::new)
            })
        })
    }

    pub fn included(&self, compiler: &Compiler) -> Result<Arc<Included>, Error> {
        let find = || self.translate(compiler, "", |it| it.included().map(Arc::new));
        compiler.included.get(self, find)
    }

    pub fn translate<T>(
        &self,
        compiler: &Compiler,
        addition: &str,
        task: impl FnOnce(Translation) -> Result<T, Error>,
    ) -> Result<T, Error> {
        task(Translation {
            compiler,
            directory: &self.directory,
            flags: &self.flags,
            source: &self.write(compiler, &self.with(CHECKED_MEMCPY, addition))?,
            name: &self.name,
        })
    }

    /// The recipe for a native build of the file, with `addition` after it.
    pub fn native(&self, compiler: &Compiler, addition: &str) -> Result<NativeSource, Error> {
        let flags = self.flags.for_native_run(&compiler.clang);
        Ok(NativeSource {
            directory: self.directory.clone(),
            source: self.write(compiler, &self.with("", addition))?,
            flags: [compiler.wrapping_headers()?, flags].concat(),
        })
    }
}

pub(crate) fn absolute(directory: &Path) -> Result<PathBuf, Error> {
    let path = std::path::absolute(directory.join(".")).map_err(Error::io("find", directory))?;
    Ok(path.components().collect())
}

/// Another run may be reading the file.
pub(crate) fn write_atomically(path: &Path, text: impl AsRef<[u8]>) -> Result<(), Error> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_ref()) {
        return Ok(());
    }
    let write = || {
        let directory = path.parent().unwrap_or(path);
        std::fs::create_dir_all(directory)?;
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(text.as_ref())?;
        file.persist(path)?;
        Ok::<(), std::io::Error>(())
    };
    write().map_err(Error::io("write", path))
}
