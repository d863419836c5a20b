//! One command by which a build compiles a file.

use std::path::{Path, PathBuf};

use crate::flags::{self, Flag};
use crate::is_among;

/// The flags whose value is a folder of headers.
pub(crate) const SEARCHED: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];
/// The flags whose value is a header.
pub(crate) const FORCED: [&str; 2] = ["-include", "-imacros"];
/// The flags whose value is the root of the system's headers.
const ROOTS: [&str; 2] = ["-isysroot", "--sysroot"];

/// The extensions of what a compiler is given besides flags.
const INPUTS: &str = "c h i s S cc cpp cxx o lo obj a so";

/// The extensions of C++.
const CPP: &str = "cc cpp cxx c++ C";

/// The flags that say nothing of how C++ takes a header that is also C.
const OF_CPP: &str = "-x* -std=* --std=* -nostdinc++ -fcoroutines* -fconcepts* -fconstexpr-* \
    -ftemplate-* -fmodule* -fdeps-* -fabi-version=* -fsized-deallocation -fno-sized-deallocation \
    -faligned-new* -fchar8_t -fno-char8_t -fstrict-enums -fno-operator-names -fcheck-new";

/// A command, taken apart.
pub(crate) struct Command {
    /// The compiler, if its name is that of gcc or clang.
    pub program: Option<PathBuf>,
    pub directory: PathBuf,
    /// The file as the command spells it, which is what `__FILE__` holds.
    pub source: PathBuf,
    pub output: Option<PathBuf>,
    /// With absolute paths. A word that is not understood stays among them, to be refused.
    pub flags: Vec<Flag>,
    /// Each folder of headers, and how the command spells it.
    pub folders: Vec<(PathBuf, PathBuf)>,
}

impl Command {
    /// `None` if the words make no code of `file`.
    pub fn new(directory: PathBuf, file: &Path, words: &[String]) -> Option<Self> {
        let mut command = Self {
            program: None,
            source: file.to_owned(),
            output: None,
            flags: Vec::new(),
            folders: Vec::new(),
            directory,
        };
        let real = command.directory.join(file).canonicalize().ok();
        let mut is_leading = true;
        for flag in flags::parse(words, &command.directory) {
            let (word, is_flag) = (Path::new(&flag.name), flag.name.starts_with(['-', '@']));
            let extension = word.extension().unwrap_or_default().to_string_lossy();
            is_leading &= !is_flag;
            if is_among("-E -M -MM -cc1", &flag.name) {
                return None;
            } else if let Some(output) = flag.value_of("-o") {
                command.output = Some(command.directory.join(output));
            } else if is_flag {
                command.add(flag);
            } else if command.directory.join(word).canonicalize().ok() == real {
                command.source = word.to_owned();
            } else if is_leading {
                command.flags.extend(implied_by(&flag.name));
                command.program = command.compiler(word).or(command.program);
            } else if !is_among(INPUTS, &extension) {
                command.flags.push(flag);
            }
        }
        Some(command)
    }

    fn compiler(&self, word: &Path) -> Option<PathBuf> {
        let mut parts = word.file_name()?.to_str()?.split('-');
        let is_compiler = parts.any(|it| is_among("cc gcc clang c++ g++ clang++ c89 c99", it));
        is_compiler.then(|| match word.components().count() {
            1 => word.to_owned(),
            _ => self.directory.join(word),
        })
    }

    pub fn is_cpp(&self) -> bool {
        let extension = self.source.extension().unwrap_or_default();
        is_among(CPP, &extension.to_string_lossy())
            || self.flags.iter().any(|flag| flag.joined() == "-xc++")
    }

    /// Leaves out the flags that only C++ has.
    pub fn make_c(&mut self) {
        self.flags.retain(|flag| !is_among(OF_CPP, &flag.name));
    }

    fn add(&mut self, flag: Flag) {
        let joined = flag.joined();
        let mut options = SEARCHED.iter().chain(&FORCED).chain(&ROOTS);
        let found = options.find_map(|option| Some((*option, joined.strip_prefix(option)?)));
        let flag = match found {
            _ if flag.name == "--" => return,
            _ if flag.name == "-include-pch" => flag,
            None | Some((_, "")) => flag,
            Some((option, value)) => {
                let value = value.trim_start_matches('=');
                let path = self.directory.join(value);
                if SEARCHED.contains(&option) {
                    self.folders.push((path.clone(), value.into()));
                }
                // `-include` searches the include path for what is not in the directory.
                match FORCED.contains(&option) && !path.exists() {
                    true => Flag::with(option, value),
                    false => Flag::with(option, path.to_string_lossy()),
                }
            }
        };
        self.flags.push(flag);
    }

    /// Replaces each precompiled header by the file that `source_of` says it was made from.
    pub fn include_sources<'a>(&mut self, source_of: impl Fn(&Path) -> Option<&'a PathBuf>) {
        let has_include = self.flags.iter().any(|flag| flag.name == "-include");
        let folders = self.folders.iter().map(|(folder, _)| folder);
        let folders = Vec::from_iter(std::iter::once(&self.directory).chain(folders));
        self.flags.retain_mut(|flag| {
            let source = match (flag.name.as_str(), &flag.value) {
                ("-include", Some(header)) => (folders.iter())
                    .find_map(|folder| source_of(&folder.join(format!("{header}.gch"))))
                    .filter(|_| !Path::new(header).is_file())
                    .cloned(),
                ("-include-pch", Some(compiled)) => {
                    let compiled = self.directory.join(compiled);
                    let beside = Some(compiled.with_extension("")).filter(|it| it.is_file());
                    match beside {
                        // CMake names the header as well.
                        Some(_) if has_include => return false,
                        _ => source_of(&compiled).cloned().or(beside),
                    }
                }
                _ => None,
            };
            if let Some(source) = source {
                *flag = Flag::with("-include", source.to_string_lossy());
            }
            true
        });
    }
}

/// The flag that a word before the flags amounts to: a compiler, a launcher such as `ccache`, or
/// the setting of a variable.
fn implied_by(word: &str) -> Option<Flag> {
    let name = word.rsplit(['/', '\\']).next()?;
    let name = name.strip_suffix(".exe").unwrap_or(name);
    if word.contains(['$', '`', '&', ';', '|'])
        || is_among("CPATH=* C_INCLUDE_PATH=*", word)
        || is_among("cl clang-cl emcc sdcc", name)
    {
        return Some(Flag::new(word));
    } else if is_among("c++* g++* clang++*", name) || name.contains("-g++") {
        return Some(Flag::new("-xc++"));
    }
    let mut endings = ["-gcc", "-clang", "-cc"].iter();
    let (prefix, _) = endings.find_map(|ending| name.split_once(ending))?;
    (prefix.contains('-') || is_among("avr msp430", prefix))
        .then(|| Flag::new(format!("--target={prefix}")))
}
