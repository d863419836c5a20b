//! `compile_commands.json`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, flags};

/// The flags whose value is a path.
const PATH_FLAGS: [&str; 8] = [
    "-I",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
];

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The command that builds each file, and the directory that it starts in.
pub(crate) struct Database(HashMap<PathBuf, (PathBuf, Vec<String>)>);

/// The real paths of the files that the database at `path` has commands for.
pub fn listed_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    Ok(Database::read(path)?.0.into_keys().collect())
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
        let mut commands = HashMap::new();
        for entry in entries {
            let words = (entry.arguments)
                .or_else(|| shlex::split(&entry.command?))
                // A real one names at least the compiler and the file.
                .filter(|words| words.len() > 1)
                .ok_or_else(|| {
                    let file = entry.file.display();
                    malformed(format!("the command for {file} is missing or badly quoted"))
                })?;
            let directory = path.with_file_name("").join(entry.directory);
            if let Ok(file) = directory.join(entry.file).canonicalize() {
                commands.entry(file).or_insert((directory, words));
            }
        }
        Ok(Self(commands))
    }

    /// The flags of the first command for `file`, with absolute paths; none if it has no command.
    pub fn flags(&self, file: &Path) -> Vec<String> {
        let Some((directory, words)) = file.canonicalize().ok().and_then(|file| self.0.get(&file))
        else {
            return Vec::new();
        };
        let mut flags = Vec::new();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let path_flag = PATH_FLAGS.into_iter().find(|flag| word.starts_with(flag));
            if let Some(flag) = path_flag {
                let joined = Some(word[flag.len()..].trim_start_matches('='));
                let value = joined
                    .filter(|value| !value.is_empty())
                    .or_else(|| words.next());
                // `-include` searches the include path for what is not in the directory.
                let value = value.map(|value| match directory.join(value) {
                    path if path.exists() || !matches!(flag, "-include" | "-imacros") => {
                        path.to_string_lossy().into_owned()
                    }
                    _ => value.to_owned(),
                });
                flags.push(flag.to_owned());
                flags.extend(value);
            } else if flags::takes_value(word) {
                flags.push(word.to_owned());
                flags.extend(words.next().map(str::to_owned));
            } else if word.starts_with(['-', '@']) && word != "--" {
                // Other words are the compiler, a launcher before it, and the source file.
                flags.push(word.to_owned());
            }
        }
        flags
    }
}
