//! The commands by which one run of a build script has compiled C, kept beside its `OUT_DIR`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::{Error, files};

/// The variables that add folders of headers, each with the flag that does the same.
const SEARCH_VARIABLES: [(&str, &str); 2] = [("CPATH", "-I"), ("C_INCLUDE_PATH", "-isystem")];

/// An entry of a compilation database.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub file: PathBuf,
    directory: PathBuf,
    arguments: Vec<String>,
}

/// Whether it is the name of a file of C, or of C++, which may include a C header.
pub fn is_source(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, it)| it);
    matches!(extension, Some("c" | "cc" | "cpp" | "cxx" | "c++" | "C"))
}

/// The real paths of the files that a database of calls has commands for.
pub fn files(database: &Path) -> Vec<PathBuf> {
    let calls = files::read_json::<Vec<Call>>(database).unwrap_or_default();
    Vec::from_iter(calls.iter().filter_map(|it| it.file.canonicalize().ok()))
}

/// When cargo last started the script that has this `OUT_DIR`.
pub fn last_run(output: &Path) -> Option<SystemTime> {
    let stamp = output.with_file_name("invoked.timestamp");
    stamp.metadata().ok()?.modified().ok()
}

/// Has a folder for each run.
fn runs(output: &Path) -> PathBuf {
    output.with_file_name("keq-calls")
}

/// Notes a command that has succeeded, if a build script is behind it.
pub fn record(line: &[OsString]) -> Result<(), Error> {
    let output = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let Some(run) = last_run(&output) else {
        return Ok(());
    };
    let mut arguments = Vec::new();
    for word in line.iter().map(|word| word.to_string_lossy()) {
        // A response file may be gone after the build.
        let text = (word.strip_prefix('@')).and_then(|file| fs::read_to_string(file).ok());
        let words = text.and_then(|text| shlex::split(&text));
        arguments.extend(words.unwrap_or_else(|| vec![word.into_owned()]));
    }
    let is_compiled = |it: &&String| is_source(it) && Path::new(it).is_file();
    let sources = Vec::from_iter(arguments.iter().filter(is_compiled).cloned());
    let makes_no_code = arguments
        .iter()
        .any(|it| matches!(&**it, "-E" | "-M" | "-MM"));
    if sources.is_empty() || makes_no_code {
        return Ok(());
    }
    for (variable, flag) in SEARCH_VARIABLES {
        if let Some(folders) = crate::wrapper::added_variable(variable) {
            arguments.extend(folders.split(':').map(|it| format!("{flag}{it}")));
        }
    }
    let directory = env::current_dir().map_err(Error::io("find", Path::new(".")))?;
    let calls = Vec::from_iter(sources.iter().map(|source| Call {
        file: directory.join(source),
        directory: directory.clone(),
        arguments: arguments.clone(),
    }));
    let folder = runs(&output).join(files::digest(&run));
    files::create_directory(&folder)?;
    files::write_json(&folder.join(files::digest(&calls)), &calls)
}

/// The calls of the script's run at this time, in order. `None` if an earlier run has compiled a
/// file that this one has not: that file may be left out now, or `make` may have found it fresh.
pub fn of_run(output: &Path, run: SystemTime) -> Result<Option<BTreeSet<Call>>, Error> {
    let listed = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let (mut own, mut earlier) = (BTreeSet::new(), BTreeSet::new());
    for folder in listed(&runs(output)) {
        let is_own = folder.file_name() == *files::digest(&run);
        for file in listed(&folder.path()) {
            let calls = files::read_json::<Vec<Call>>(&file.path())?.into_iter();
            // What `configure` tries is gone by now.
            let calls = calls.filter(|call| call.file.exists());
            (if is_own { &mut own } else { &mut earlier }).extend(calls);
        }
        if !is_own {
            let path = folder.path();
            fs::remove_dir_all(&path).map_err(Error::io("remove", &path))?;
        }
    }
    let compiled = BTreeSet::from_iter(own.iter().map(|call| &call.file));
    let is_whole = earlier.iter().all(|call| compiled.contains(&call.file));
    Ok(is_whole.then_some(own))
}
