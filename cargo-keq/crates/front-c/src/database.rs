//! `compile_commands.json`.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Error;
use crate::command::Command;
use crate::flags::Flag;
use crate::includes::{Reach, Scanner};

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// A command that is not taken apart yet. Most never are.
struct Listed {
    directory: PathBuf,
    file: PathBuf,
    words: Vec<String>,
}

/// The commands of a build.
pub(crate) struct Database {
    /// By the real path of their file.
    listed: BTreeMap<PathBuf, Vec<Listed>>,
    /// The header that each precompiled one is made from.
    precompiled: HashMap<PathBuf, PathBuf>,
    /// The files that have a command but are not there.
    pub missing: Vec<PathBuf>,
    /// See [`Self::may_include`].
    included: OnceCell<HashSet<OsString>>,
}

/// The real paths of the files that the database at `path` has commands for.
pub fn listed_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(Database::read(path)?.listed.into_keys().collect())
}

impl Database {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let malformed = |cause: String| Error::Database {
            path: path.to_owned(),
            cause,
        };
        let bytes = keq_limits::read(path).map_err(Error::io("read", path))?;
        let text = String::from_utf8_lossy(&bytes);
        let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| malformed(error.to_string()))?;
        let mut database = Self {
            listed: BTreeMap::new(),
            precompiled: HashMap::new(),
            missing: Vec::new(),
            included: OnceCell::new(),
        };
        for entry in entries {
            let words = (entry.arguments)
                .or_else(|| shlex::split(&entry.command?))
                // A real one names at least the compiler and the file.
                .filter(|words| words.len() > 1)
                .ok_or_else(|| {
                    let file = entry.file.display();
                    malformed(format!("the command for {file} is missing or badly quoted"))
                })?;
            database.add(Listed {
                directory: path.with_file_name("").join(entry.directory),
                file: entry.file,
                words,
            });
        }
        Ok(database)
    }

    fn add(&mut self, listed: Listed) {
        let path = listed.directory.join(&listed.file);
        let Ok(real) = path.canonicalize() else {
            return self.missing.push(path);
        };
        if real.extension().is_some_and(|it| it == "h")
            && let Some(output) = listed.command().and_then(|it| it.output)
        {
            self.precompiled.insert(output, real.clone());
        }
        self.listed.entry(real).or_default().push(listed);
    }

    /// The real paths of the files that it has commands for.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.listed.keys().map(PathBuf::as_path)
    }

    /// Whether any of its files, or what they include, spells the name of `file`. This is far
    /// cheaper than asking which.
    pub fn may_include(&self, file: &Path, scanner: &mut Scanner) -> bool {
        let included = self.included.get_or_init(|| {
            let mut by_folders = HashMap::<_, Reach>::new();
            for unit in self.files() {
                for command in self.commands(unit) {
                    let reach = by_folders.entry(command.folders.clone()).or_default();
                    let flags = Vec::from_iter(command.flags.iter().map(Flag::joined));
                    scanner.extend(reach, unit, &flags, &command.directory);
                }
            }
            by_folders.into_values().flat_map(|it| it.names).collect()
        });
        file.file_name().is_some_and(|name| included.contains(name))
    }

    /// The commands that compile the file with this real path.
    pub fn commands(&self, file: &Path) -> impl Iterator<Item = Command> {
        let listed = self.listed.get(file).into_iter().flatten();
        listed.filter_map(Listed::command).map(|mut command| {
            command.include_sources(|compiled| self.precompiled.get(compiled));
            command
        })
    }
}

impl Listed {
    fn command(&self) -> Option<Command> {
        Command::new(self.directory.clone(), &self.file, &self.words)
    }
}
