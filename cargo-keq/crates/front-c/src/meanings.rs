//! What gives a request its meaning, as far as that is known without running clang.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::command::Command;
use crate::database::Database;
use crate::flags::{self, DROP_ALL, Flag, Flags};
use crate::includes::Scanner;
use crate::{Error, Request};

/// What a build script had the C compiler do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BuildScript {
    /// Its package's name.
    pub package: String,
    /// Its `OUT_DIR`.
    pub output: PathBuf,
    /// A compilation database of its commands.
    pub commands: PathBuf,
    /// The names of the C files in its libraries that none of those compiles.
    pub unseen: Vec<String>,
    /// A JSON list of the functions in its libraries whose source is generated or not known.
    pub untraced: Option<PathBuf>,
    /// Whether the candidate's crate links its package. Such scripts are asked first.
    pub is_linked: bool,
}

/// One way in which a build may compile a file.
#[derive(Clone, Debug)]
pub(crate) struct Way {
    /// The file, or the copy of it that the build takes.
    pub file: PathBuf,
    /// The file that the command is for, if that is another, which may include this one.
    pub includer: Option<PathBuf>,
    /// Whether no directive names the file, so that only a macro could.
    pub is_unlikely: bool,
    /// Whether the includer is C++. The file is still read as C.
    pub is_cpp: bool,
    /// Whether the file has a command of its own too, and the includer must agree with that.
    pub is_rival: bool,
    pub flags: Result<Flags, Error>,
    /// The command's compiler, and the files that ask which it is.
    pub identity: Option<(PathBuf, BTreeSet<PathBuf>)>,
    /// The real paths of the file and of all that it may include, if it has an `includer`.
    pub closure: BTreeSet<PathBuf>,
}

/// The ways that one source of flags has for a file.
#[derive(Debug)]
pub(crate) struct Source {
    /// For messages.
    pub name: String,
    pub ways: Vec<Way>,
    /// Why no later source may be asked, if none of the ways compiles the file.
    pub failure: Option<Error>,
}

/// All that decides how a file is compiled.
pub(crate) type Key = ([PathBuf; 2], Vec<String>, Option<PathBuf>, Vec<BuildScript>);

pub(crate) fn key(request: &Request, name: &Path) -> Key {
    (
        [request.directory.clone(), name.to_owned()],
        request.flags.clone(),
        request.compile_commands.clone(),
        request.scripts.clone(),
    )
}

/// Answers questions about requests, and reads each `compile_commands.json` once.
#[derive(Default)]
pub struct Meanings {
    databases: HashMap<PathBuf, Result<Rc<Database>, Error>>,
    sources: HashMap<Key, Result<Rc<[Source]>, Error>>,
    scanner: Scanner,
}

impl Meanings {
    /// The request's files, each with the flags that change what it means.
    pub fn of(&mut self, request: &Request) -> Result<Vec<(PathBuf, Vec<String>)>, Error> {
        let names = std::iter::once(&request.file).chain(&request.sources);
        let files = names.map(|name| {
            let flags = self.likely_flags(request, name)?.meaningful();
            Ok((request.directory.join(name), flags))
        });
        files.collect()
    }

    /// Adds the request's files, the files that the build includes them from, and the headers that
    /// any of these may include from beside themselves or from the folders in their flags.
    pub fn add_sources(&mut self, request: &Request, found: &mut BTreeSet<PathBuf>) {
        found.insert(request.directory.join(&request.file));
        for (file, flags) in self.of(request).unwrap_or_default() {
            let way = self.likely_way(request, &file).ok().flatten();
            for file in way.and_then(|it| it.includer).into_iter().chain([file]) {
                found.extend(self.scanner.reach(&file, &flags, &request.directory).files);
            }
        }
    }

    /// The flags of the first command that seems to compile `name`, or else only the request's own.
    /// That will do to describe a file, but not to prove anything about it.
    pub(crate) fn likely_flags(&mut self, request: &Request, name: &Path) -> Result<Flags, Error> {
        let way = self.likely_way(request, name)?;
        way.map_or_else(|| flags_of(request, None, name), |way| way.flags)
    }

    fn likely_way(&mut self, request: &Request, name: &Path) -> Result<Option<Way>, Error> {
        let sources = self.sources(request, name)?;
        let mut ways = sources.iter().flat_map(|source| &source.ways);
        Ok(ways.find(|way| !way.is_unlikely).cloned())
    }

    /// Where the flags of `name`, one of the request's files, may come from, in the order of asking.
    pub(crate) fn sources(
        &mut self,
        request: &Request,
        name: &Path,
    ) -> Result<Rc<[Source]>, Error> {
        let key = key(request, name);
        if !self.sources.contains_key(&key) {
            let sources = self.find_sources(request, name).map(Rc::from);
            self.sources.insert(key.clone(), sources);
        }
        self.sources[&key].clone()
    }

    fn find_sources(&mut self, request: &Request, name: &Path) -> Result<Vec<Source>, Error> {
        let mut sources = Vec::new();
        if request.flags.iter().any(|flag| flag == DROP_ALL) {
            return Ok(sources);
        }
        let file = request.directory.join(name);
        let shown = file.strip_prefix(&request.directory).unwrap_or(name);
        for is_linked in [true, false] {
            let mut source = Source {
                name: "the build scripts".to_owned(),
                ways: Vec::new(),
                failure: None,
            };
            for script in request
                .scripts
                .iter()
                .filter(|it| it.is_linked == is_linked)
            {
                let (ways, doubt) = self.in_script(request, script, &file)?;
                source.ways.extend(ways);
                source.failure = source.failure.or(doubt.map(|why| Error::Unseen {
                    file: shown.to_owned(),
                    package: script.package.clone(),
                    why,
                }));
            }
            // A database is how a user says what could not be seen.
            source
                .failure
                .take_if(|_| request.compile_commands.is_some());
            sources.push(source);
        }
        if let Some(path) = &request.compile_commands {
            let database = self.database(&request.directory.join(path))?;
            let path = path.strip_prefix(&request.directory).unwrap_or(path);
            let mut missing = database.missing.iter();
            sources.push(Source {
                name: path.display().to_string(),
                ways: self.ways(request, &database, &file),
                failure: Some(Error::NoEntry {
                    file: shown.to_owned(),
                    database: path.to_owned(),
                    elsewhere: missing
                        .find(|it| it.file_name() == file.file_name())
                        .cloned(),
                }),
            });
        }
        Ok(sources)
    }

    fn database(&mut self, path: &Path) -> Result<Rc<Database>, Error> {
        let known = self.databases.entry(path.to_owned());
        (known.or_insert_with(|| Database::read(path).map(Rc::new))).clone()
    }

    /// The script's ways for `file`, and why it may compile the file in some other.
    fn in_script(
        &mut self,
        request: &Request,
        script: &BuildScript,
        file: &Path,
    ) -> Result<(Vec<Way>, Option<&'static str>), Error> {
        let database = self.database(&script.commands)?;
        let mut ways = self.ways(request, &database, file);
        let is_unseen = |name: &String| !is_c(file) || file.ends_with(name);
        let mut doubt = (script.unseen.iter().any(is_unseen))
            .then_some("it links C whose compiler's command was not seen");
        if ways.iter().all(|way| way.is_unlikely) {
            // Scripts that run `make` often do so in a copy of their sources.
            let output = script.output.canonicalize().unwrap_or_default();
            let mut copies = BTreeSet::new();
            for unit in database.files() {
                for command in database.commands(unit) {
                    copies.extend(self.reach(unit, &command).files.into_iter().filter(|it| {
                        it.starts_with(&output) && it.file_name() == file.file_name()
                    }));
                }
            }
            let flags = flags::parse(&request.flags, &request.directory);
            let flags = Vec::from_iter(flags.iter().map(Flag::joined));
            let included = self.scanner.reach(file, &flags, &request.directory).files;
            if database.files().any(|unit| included.contains(unit)) {
                doubt = Some("it compiles only a file that this one includes");
            }
            for copy in copies {
                match std::fs::read(&copy).ok() == std::fs::read(file).ok() {
                    true => ways.extend(self.ways(request, &database, &copy)),
                    false => doubt = Some("it compiles a changed copy of that file"),
                }
            }
        }
        Ok((ways, doubt))
    }

    fn reach(&mut self, file: &Path, command: &Command) -> crate::includes::Reach {
        let flags = Vec::from_iter(command.flags.iter().map(Flag::joined));
        self.scanner.reach(file, &flags, &command.directory)
    }

    /// A C file's own commands, and then those of the files that include it. A header's own count
    /// only if nothing includes it.
    fn ways(&mut self, request: &Request, database: &Database, file: &Path) -> Vec<Way> {
        let real = file.canonicalize().unwrap_or_default();
        let own = database.commands(&real);
        let mut own = Vec::from_iter(own.map(|it| self.way(request, &it, file, file)));
        let is_rival = is_c(file) && !own.is_empty();
        if is_rival && !database.may_include(&real, &mut self.scanner) {
            return own;
        }
        let mut ways = Vec::new();
        for unit in database.files().filter(|unit| *unit != real) {
            for mut command in database.commands(unit) {
                let is_cpp = command.is_cpp();
                if is_cpp {
                    command.make_c();
                } else if !is_c(unit) {
                    continue;
                }
                let reach = self.reach(unit, &command);
                let is_unlikely = !reach.files.contains(&real);
                if !is_unlikely || reach.is_open && !is_rival {
                    ways.push(Way {
                        includer: Some(unit.to_owned()),
                        is_unlikely,
                        is_cpp,
                        is_rival,
                        closure: self.reach(file, &command).files,
                        ..self.way(request, &command, file, unit)
                    });
                }
            }
        }
        ways.sort_by_key(|way| (way.is_unlikely, way.is_cpp));
        if is_rival {
            own.append(&mut ways);
        }
        match ways.iter().all(|way| way.is_unlikely) && !own.is_empty() {
            true => own,
            false => ways,
        }
    }

    /// How `command` compiles `unit`, as a way for `file`.
    fn way(&mut self, request: &Request, command: &Command, file: &Path, unit: &Path) -> Way {
        let flags = flags_of(request, Some(command), unit);
        let identity =
            (command.program.clone().zip(flags.as_ref().ok())).map(|(program, flags)| {
                let reach = self
                    .scanner
                    .reach(unit, &flags.meaningful(), &request.directory);
                (program, reach.askers)
            });
        Way {
            file: file.to_owned(),
            includer: None,
            is_unlikely: false,
            is_cpp: false,
            is_rival: false,
            flags,
            identity,
            closure: BTreeSet::new(),
        }
    }
}

pub(crate) fn is_c(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "c")
}

/// The flags of the `command` for `unit`, and then the request's own.
pub(crate) fn flags_of(
    request: &Request,
    command: Option<&Command>,
    unit: &Path,
) -> Result<Flags, Error> {
    let directory = crate::file::absolute(&request.directory)?;
    let mut all = command.map_or(Vec::new(), |it| it.flags.clone());
    all.extend(flags::parse(&request.flags, &directory));
    let mut flags = Flags::of(all, command.map_or(&directory, |it| &it.directory))?;
    match command {
        Some(command) => {
            let unit: PathBuf = directory.join(unit).components().collect();
            let folders = unit.parent().zip(command.source.parent()).into_iter();
            let searched = command.folders.iter().map(|(a, b)| (&**a, &**b));
            for (folder, spelled) in folders.chain(searched) {
                flags.spell(folder, spelled);
            }
        }
        None => flags.spell(&directory, Path::new("")),
    }
    Ok(flags)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Meanings;
    use crate::Request;

    #[test]
    fn headers_are_found_however_they_are_named_and_warnings_mean_nothing() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [
            (
                "a.c",
                "\u{feff}#include \"b.h\"\r\n # include <c.h>\n#include <stdio.h>\n#include D",
            ),
            ("b.h", "#include \"b.h\"\n#define E \"e.h\"\n#include E"),
            ("inc/c.h", ""),
            ("inc/d.h", ""),
            ("e.h", ""),
            ("f.h", ""),
            ("unused.h", ""),
        ] {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let flags = [
            "-Wall",
            "-I",
            "inc",
            "-DD=\"d.h\"",
            "-include",
            "f.h",
            "-O2",
        ];
        let request = Request {
            directory: folder.path().canonicalize().unwrap(),
            file: "a.c".into(),
            flags: flags.map(String::from).into(),
            ..Request::default()
        };
        let (mut meanings, mut found) = (Meanings::default(), BTreeSet::new());
        let meaningful = meanings.of(&request).unwrap().remove(0).1;
        assert_eq!(meaningful, ["-Iinc", "-DD=\"d.h\"", "-includef.h", "-O"]);
        meanings.add_sources(&request, &mut found);
        let wanted = ["a.c", "b.h", "e.h", "f.h", "inc/c.h", "inc/d.h"];
        assert_eq!(
            found,
            wanted.map(|name| request.directory.join(name)).into()
        );
    }
}
