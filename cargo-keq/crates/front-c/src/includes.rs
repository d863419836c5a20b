//! Which files a file may include, as far as that is known without running clang.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::command::{FORCED, SEARCHED};
use crate::{identity, is_system_file};

/// Follows directives, and reads each file once.
#[derive(Default)]
pub(crate) struct Scanner {
    directives: HashMap<PathBuf, Rc<Directives>>,
    /// The real path of each that was looked for, if it is a file.
    found: HashMap<PathBuf, Option<PathBuf>>,
}

struct Directives {
    names: Vec<String>,
    is_open: bool,
    asks_for_compiler: bool,
}

/// What a file may include.
#[derive(Default)]
pub(crate) struct Reach {
    /// Real paths, with the file's own.
    pub files: BTreeSet<PathBuf>,
    /// Whether a macro names one of them, which may then be any other.
    pub is_open: bool,
    /// Those of the project that ask which compiler they have.
    pub askers: BTreeSet<PathBuf>,
    /// The last part of each name that they spell.
    pub names: HashSet<OsString>,
}

impl Scanner {
    /// Looks beside each file, and in the folders of `flags`, which are joined to their values.
    /// A header counts if any directive or flag spells its name, whatever the conditions around
    /// that are.
    pub fn reach(&mut self, file: &Path, flags: &[String], directory: &Path) -> Reach {
        let mut reach = Reach::default();
        self.extend(&mut reach, file, flags, directory);
        reach
    }

    /// Adds what `file` may include. What `reach` has already is not followed again.
    pub fn extend(&mut self, reach: &mut Reach, file: &Path, flags: &[String], directory: &Path) {
        let values = |options: &'static [&str]| {
            let value = |flag| (options.iter()).find_map(|it| str::strip_prefix(flag, it));
            flags.iter().map(String::as_str).filter_map(value)
        };
        let folders = Vec::from_iter(values(&SEARCHED).map(|folder| directory.join(folder)));
        let given = Vec::from_iter(values(&["-D"]).flat_map(spelled_names));
        let forced = values(&FORCED).flat_map(|name| {
            let folders = folders.iter().map(move |folder| folder.join(name));
            folders.chain([directory.join(name)])
        });
        let mut pending = Vec::from_iter(forced.chain([file.to_owned()]));
        while let Some(file) = pending.pop() {
            let real = self.found.entry(file.clone());
            let real = real.or_insert_with(|| file.canonicalize().ok().filter(|it| it.is_file()));
            let Some(real) = real.clone().filter(|it| reach.files.insert(it.clone())) else {
                continue;
            };
            let directives = self
                .directives
                .entry(real.clone())
                .or_insert_with_key(|it| read(it));
            reach.is_open |= directives.is_open;
            if directives.asks_for_compiler && !is_system_file(&real) {
                reach.askers.insert(real);
            }
            for name in directives.names.iter().chain(&given) {
                reach
                    .names
                    .extend(Path::new(name).file_name().map(OsString::from));
                pending.push(file.with_file_name(name));
                pending.extend(folders.iter().map(|folder| folder.join(name)));
            }
        }
    }
}

fn read(file: &Path) -> Rc<Directives> {
    let bytes = std::fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines();
    let mut directives = lines.filter_map(|line| line.trim_start().strip_prefix('#'));
    Rc::new(Directives {
        asks_for_compiler: !identity::mentions(&bytes).is_empty(),
        names: directives.clone().flat_map(spelled_names).collect(),
        is_open: directives.any(|directive| {
            let operand = directive.trim_start().strip_prefix("include");
            operand.is_some_and(|it| spelled_names(it).next().is_none())
        }),
    })
}

/// What stands in quotes or angle brackets.
fn spelled_names(line: &str) -> impl Iterator<Item = String> {
    let names = line.split(['"', '<', '>']).skip(1).step_by(2);
    names.map(str::to_owned)
}
