//! Compiling a generated file to bitcode, unless an earlier run has compiled the same text.
//!
//! What a file's text is, the preprocessor says anew on every run. A list of headers would not do:
//! a new header can hide another, or turn `__has_include` true.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use blake3::{Hash, Hasher};
use tempfile::{NamedTempFile, TempPath};

use crate::clang;
use crate::file::write_atomically;
use crate::flag_enums::EnumUses;
use crate::flags::{FUSING, Flags};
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
    /// Whether the flags or an attribute may choose a processor that can fuse `a * b + c`.
    pub may_fuse: bool,
    /// Whether an attribute, a pragma or a flag may pack a struct.
    pub may_pack: bool,
}

impl Included {
    fn is_current(&self) -> bool {
        contents(&self.files) == self.contents
    }
}

/// clang's headers of intrinsics pack only structs within their functions.
fn mentions_packing(preprocessed: &str) -> bool {
    preprocessed.split("\n# ").any(|part| {
        let marker = part.lines().next().unwrap_or_default();
        let is_builtin = marker.contains("/clang/") && marker.contains("intrin.h\"");
        !is_builtin
            && ["packed", "pragma pack"]
                .iter()
                .any(|word| part.contains(word))
    })
}

fn contents(files: &BTreeSet<PathBuf>) -> Hash {
    let mut hasher = Hasher::new();
    for file in files {
        // Some are no files, such as `<built-in>`.
        hasher.update(blake3::hash(&fs::read(file).unwrap_or_default()).as_bytes());
    }
    hasher.finalize()
}

/// A line of the preprocessor's output of the form `# 1 "file" 2`.
pub(crate) struct Marker {
    pub file: PathBuf,
    pub enters: bool,
    pub returns: bool,
    pub is_system: bool,
}

impl Marker {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line = std::str::from_utf8(line.strip_prefix(b"# ")?).ok()?;
        let (quoted, flags) = line.split_once('"')?.1.rsplit_once('"')?;
        let (mut bytes, mut file) = (quoted.bytes(), Vec::new());
        while let Some(byte) = bytes.next() {
            file.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
                None => byte,
                Some(b't') => b'\t',
                Some(first @ b'0'..=b'3') => [first, bytes.next()?, bytes.next()?]
                    .iter()
                    .fold(0, |value, digit| value << 3 | digit & 7),
                Some(escaped) => escaped,
            });
        }
        Some(Self {
            file: OsString::from_vec(file).into(),
            enters: flags.contains('1'),
            returns: flags.contains('2'),
            is_system: flags.contains('3'),
        })
    }
}

impl Translation<'_> {
    /// The preprocessor's output. It lists the macros too, which entries may use.
    pub fn preprocessed(&self, is_cpp: bool) -> Result<Vec<u8>, Error> {
        let language: &[&str] = if is_cpp {
            &["-xc++", "-std=gnu++20"]
        } else {
            &[]
        };
        Ok(self.run(&[language, &["-E", "-dD"]].concat())?.1)
    }

    /// Fails unless each function that is used is declared, and defined if it is `static`.
    pub fn require_declarations(&self) -> Result<(), Error> {
        let checks = [
            "-Werror=implicit-function-declaration",
            "-Werror=implicit-int",
            "-Werror=undefined-internal",
        ];
        self.run(&checks).map(drop)
    }

    /// The commands that the driver would run to print [`Self::preprocessed`].
    pub fn preprocessing_plan(&self) -> Result<String, Error> {
        let mut command = self.compiler.clang.command(self.directory);
        command.args(self.arguments()?);
        command
            .args(["-E", "-dD", "-###", "-o", "-"])
            .arg(self.source);
        let ran = keq_limits::output_within(&mut command, clang::TIME_LIMIT);
        let ran = ran.map_err(Error::io("compile", self.name))?;
        Ok(String::from_utf8_lossy(&ran.stderr).into())
    }

    pub fn included(&self) -> Result<Included, Error> {
        self.included_by(&self.preprocessed(false)?)
    }

    /// The same, from the preprocessor's output.
    pub fn included_by(&self, text: &[u8]) -> Result<Included, Error> {
        let lines = text.split(|&byte| byte == b'\n');
        let markers = BTreeSet::from_iter(lines.filter(|line| line.starts_with(b"# ")));
        let markers = Vec::from_iter(markers.into_iter().filter_map(Marker::parse));
        let path = |marker: &Marker| self.directory.join(&marker.file);
        let files = markers.iter().map(path).collect();
        let system = markers.iter().filter(|it| it.enters && it.is_system);
        let readable = String::from_utf8_lossy(text);
        Ok(Included {
            preprocessed: blake3::hash(text),
            contents: contents(&files),
            files,
            system: system.map(path).collect(),
            may_pack: mentions_packing(&readable)
                || self
                    .arguments()?
                    .iter()
                    .any(|flag| flag.starts_with("-fpack-struct")),
            may_fuse: (FUSING.iter().chain(&["target"])).any(|word| readable.contains(word)),
        })
    }

    /// The syntax tree, printed as C.
    pub fn printed(&self) -> Result<String, Error> {
        let (_, text) = self.run(&["-Xclang", "-ast-print"])?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    /// What the code does with its enums. With `included`, an earlier run's answer may serve.
    pub fn enum_uses(&self, included: Option<&Included>) -> Result<EnumUses, Error> {
        let (path, flags) = (self.source.with_extension("enums"), self.arguments()?);
        let stamp = included.map(|it| format!("{} {flags:?}", it.preprocessed));
        let kept = serde_json::from_slice(&fs::read(&path).unwrap_or_default());
        if let Ok::<(String, EnumUses), _>((old, uses)) = kept
            && Some(old) == stamp
        {
            return Ok(uses);
        }
        let (_, dump) = self.run(&["-Xclang", "-ast-dump"])?;
        let uses = EnumUses::of(&String::from_utf8_lossy(&dump));
        if included.is_some_and(Included::is_current) {
            let text = serde_json::to_vec(&(stamp, &uses)).expect("it is plain data");
            write_atomically(&path, text)?;
        }
        Ok(uses)
    }

    /// The path of the bitcode. Without `included`, the source must include nothing.
    pub fn compile(&self, included: Option<&Included>) -> Result<PathBuf, Error> {
        let [path, stamp_path] = ["bc", "stamp"].map(|it| self.source.with_extension(it));
        let flags = self.arguments()?;
        // It covers the bitcode too, so it fits neither a damaged file nor another run's.
        let stamp = |bitcode: &[u8]| {
            let inputs = included.map(|it| (it.preprocessed, it.contents));
            let output = blake3::hash(bitcode);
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

    fn arguments(&self) -> Result<Vec<String>, Error> {
        let flags = self.flags.for_proof(&self.compiler.clang);
        Ok([self.compiler.wrapping_headers()?, flags].concat())
    }

    /// Runs clang with these further arguments, and gives its output file and the bytes in it.
    fn run(&self, arguments: &[&str]) -> Result<(TempPath, Vec<u8>), Error> {
        let Compiler { clang, output, .. } = self.compiler;
        let output = NamedTempFile::new_in(output).map_err(Error::io("write to", output))?;
        let output = output.into_temp_path();
        let mut command = clang.command(self.directory);
        command.args(self.arguments()?).args(arguments);
        command.arg("-o").arg(&output).arg(self.source);
        let file = self.name.to_owned();
        let ran = keq_limits::output_within(&mut command, clang::TIME_LIMIT);
        let ran = ran.map_err(Error::io("compile", self.name))?;
        if ran.status.success() {
            let mut bytes = fs::read(&output).map_err(Error::io("read", &output))?;
            // A dump of the syntax tree goes there instead.
            bytes.extend(ran.stdout);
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
