//! The macros by which code asks which compiler it has.
//!
//! The system's headers must see clang's, or clang could not compile them. So the project's files
//! are replaced by copies in which these macros have other names, of the same length, and those
//! get the values of the compiler that the build runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::clang::TIME_LIMIT;
use crate::file::write_atomically;
use crate::flags::Flags;
use crate::{Compiler, Error, is_among};

const MACROS: &str = "__clang_* __llvm__ __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__ __VERSION__ \
    __GNUC_PREREQ __glibc_clang_prereq";

/// What a new name has in place of `__`.
const PREFIX: &str = "_K";

/// glibc's headers define these by the others.
const COMPARISONS: [&str; 2] = [
    "-D_KGNUC_PREREQ(a,b)=((_KGNUC__<<16)+_KGNUC_MINOR__>=((a)<<16)+(b))",
    "-D_Kglibc_clang_prereq(a,b)=((_Kclang_major__<<16)+_Kclang_minor__>=((a)<<16)+(b))",
];

/// Where `text` names one of the macros, outside strings.
pub(crate) fn mentions(text: &[u8]) -> Vec<usize> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let (mut found, mut at, mut is_quoted) = (Vec::new(), 0, false);
    for word in text.chunk_by(|a, b| is_in_name(a) && is_in_name(b)) {
        match word {
            b"\n" => is_quoted = false,
            b"\"" if !matches!(text[..at], [.., b'\\']) => is_quoted = !is_quoted,
            [b'_', b'_', ..] if !is_quoted && is_among(MACROS, &String::from_utf8_lossy(word)) => {
                found.push(at);
            }
            _ => {}
        }
        at += word.len();
    }
    found
}

impl Compiler {
    /// Adds to `flags` what makes the `files` see the macros of `program`, if that can be asked.
    pub(crate) fn identify(
        &self,
        flags: &mut Flags,
        program: &Path,
        files: &BTreeSet<PathBuf>,
    ) -> Result<(), Error> {
        if files.is_empty() {
            return Ok(());
        }
        let mut own = flags.meaningful();
        own.retain(|flag| is_among("-D__* -U__* -undef -fgnuc-version=*", flag));
        let mut known = self.identities.lock().expect("no holder panics");
        let definitions = known.entry((program.to_owned(), own));
        let definitions = definitions.or_insert_with_key(|(program, own)| {
            // A database may come from another machine.
            let is_gcc = program.to_string_lossy().contains("gcc");
            let theirs = predefined(program, own);
            let theirs = theirs.or_else(|| is_gcc.then(|| predefined(Path::new("gcc"), own))?);
            let version = format!("-D{PREFIX}clang_version__=\"{}", self.clang.version);
            theirs.filter(|all| !all.iter().any(|it| it.starts_with(&version)))
        });
        let Some(mut arguments) = definitions.clone() else {
            return Ok(());
        };
        arguments.extend(COMPARISONS.map(str::to_owned));
        for file in files {
            let mut text = keq_limits::read(file).map_err(Error::io("read", file))?;
            for at in mentions(&text) {
                text[at..][..PREFIX.len()].copy_from_slice(PREFIX.as_bytes());
            }
            let copy = self.output_file("renamed", &blake3::hash(&text).to_hex());
            write_atomically(&copy, text)?;
            let both = format!("{};{}", file.display(), copy.display());
            arguments.extend(["-Xclang", "-remap-file", "-Xclang", &both].map(str::to_owned));
        }
        flags.identity = arguments;
        Ok(())
    }
}

/// A `-D` for the new name of each of the macros that `program` has.
fn predefined(program: &Path, flags: &[String]) -> Option<Vec<String>> {
    let mut command = Command::new(program);
    command.args(flags).args(["-dM", "-E", "-xc", "/dev/null"]);
    let ran = keq_limits::output_within(command.stdin(Stdio::null()), TIME_LIMIT).ok()?;
    let text = String::from_utf8_lossy(&ran.stdout);
    let definitions = text.lines().filter_map(|line| {
        let (name, value) = line.strip_prefix("#define ")?.split_once(' ')?;
        is_among(MACROS, name).then(|| format!("-D{PREFIX}{}={value}", &name[PREFIX.len()..]))
    });
    let definitions = Vec::from_iter(BTreeSet::from_iter(definitions));
    (ran.status.success() && !definitions.is_empty()).then_some(definitions)
}
