//! Compiling a generated file to bitcode, unless an earlier run has compiled the same text.
//!
//! What a file's text is, the preprocessor says anew on every run. A list of headers would not do:
//! a new header can hide another, or turn `__has_include` true.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use tempfile::{NamedTempFile, TempPath};

use crate::clang;
use crate::file::write_atomically;
use crate::flags::Flags;
use crate::{Compiler, Error};

/// A generated file, and how to compile it.
pub(crate) struct Translation<'a> {
    pub compiler: &'a Compiler,
    pub directory: &'a Path,
    pub flags: &'a Flags,
    /// Its name tells its text, the clang and the directory apart.
    pub source: &'a Path,
    /// What errors call it.
    pub name: &'a Path,
}

/// All that a generated file includes.
#[derive(Debug)]
pub(crate) struct Included {
    preprocessed: Hash,
    pub files: BTreeSet<PathBuf>,
    /// Those of them that are system headers.
    pub system: BTreeSet<PathBuf>,
    /// The files' own bytes, which fix the columns too.
    contents: Hash,
}

impl Included {
    fn is_current(&self) -> bool {
        contents(&self.files) == self.contents
    }
}

fn contents(files: &BTreeSet<PathBuf>) -> Hash {
    let mut hasher = Hasher::new();
    for file in files {
        // Some are no files, such as `<built-in>`.
        hasher.update(blake3::hash(&fs::read(file).unwrap_or_default()).as_bytes());
    }
    hasher.finalize()
}

/// The file that a line of the form `# 1 "file" 2` names.
fn marked_file(line: &[u8]) -> Option<&OsStr> {
    let mut pieces = line.strip_prefix(b"# ")?.split(|&byte| byte == b'"');
    pieces.nth(1).map(OsStr::from_bytes)
}

impl Translation<'_> {
    /// Asks the preprocessor. Its output lists the macros too, which entries may use.
    pub fn included(&self) -> Result<Included, Error> {
        let (_, text) = self.run(&["-E", "-dD"])?;
        let lines = text.split(|&byte| byte == b'\n');
        let markers = BTreeSet::from_iter(lines.filter(|line| line.starts_with(b"# ")));
        let path = |marker: &&[u8]| Some(self.directory.join(marked_file(marker)?));
        let files = markers.iter().filter_map(path).collect();
        let enters_system = |it: &&&[u8]| it.ends_with(b"\" 1 3") || it.ends_with(b"\" 1 3 4");
        Ok(Included {
            preprocessed: blake3::hash(&text),
            contents: contents(&files),
            files,
            system: markers
                .iter()
                .filter(enters_system)
                .filter_map(path)
                .collect(),
        })
    }

    /// The syntax tree, printed as C.
    pub fn printed(&self) -> Result<String, Error> {
        let (_, text) = self.run(&["-Xclang", "-ast-print"])?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    /// The path of the bitcode. Without `included`, the source must include nothing.
    pub fn compile(&self, included: Option<&Included>) -> Result<PathBuf, Error> {
        let [path, stamp_path] = ["bc", "stamp"].map(|it| self.source.with_extension(it));
        // It covers the bitcode too, so it fits neither a damaged file nor another run's.
        let stamp = |bitcode: &[u8]| {
            let inputs = included.map(|it| (it.preprocessed, it.contents));
            let (flags, output) = (self.flags.for_proof(), blake3::hash(bitcode));
            blake3::hash(format!("{inputs:?} {flags:?} {output}").as_bytes()).to_string()
        };
        if let (Ok(bitcode), Ok(old)) = (fs::read(&path), fs::read_to_string(&stamp_path))
            && old == stamp(&bitcode)
        {
            return Ok(path);
        }
        let (path, bitcode) = self.compile_afresh()?;
        if included.is_none_or(Included::is_current) {
            write_atomically(&stamp_path, stamp(&bitcode))?;
        }
        Ok(path)
    }

    /// The path of new bitcode, and its bytes.
    pub fn compile_afresh(&self) -> Result<(PathBuf, Vec<u8>), Error> {
        let ((output, bitcode), path) = (self.run(&[])?, self.source.with_extension("bc"));
        (output.persist(&path)).map_err(|failure| Error::io("write", &path)(failure.error))?;
        Ok((path, bitcode))
    }

    /// Runs clang with these further arguments, and gives its output file and the bytes in it.
    fn run(&self, arguments: &[&str]) -> Result<(TempPath, Vec<u8>), Error> {
        let Compiler { clang, output, .. } = self.compiler;
        let output = NamedTempFile::new_in(output).map_err(Error::io("write to", output))?;
        let output = output.into_temp_path();
        let mut command = clang.command(self.directory);
        command.args(self.flags.for_proof()).args(arguments);
        command.arg("-o").arg(&output).arg(self.source);
        let file = self.name.to_owned();
        let ran = keq_limits::output_within(&mut command, clang::TIME_LIMIT);
        let ran = ran.map_err(Error::io("compile", self.name))?;
        if ran.status.success() {
            let bytes = fs::read(&output).map_err(Error::io("read", &output))?;
            return Ok((output, bytes));
        }
        let said = String::from_utf8_lossy(&ran.stderr);
        let ours = format!("In file included from {}", self.source.display());
        let lines = (said.lines())
            .filter(|line| !line.starts_with(&ours) && !line.ends_with(" generated."));
        let message = match said.is_empty() {
            true => format!("clang ended with {}", ran.status),
            false => Vec::from_iter(lines).join("\n"),
        };
        let message = message.replace(&format!("{}/", self.directory.display()), "");
        Err(Error::Compile { file, message })
    }
}
