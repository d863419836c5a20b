//! The C functions that there are to port.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use keq_front_c::{Clang, Compiler, Function, Outline, Request};
use keq_front_rust::{CReference, Collection, Pair, Reference, Selected, Workspace};
use keq_ir::Span;
use keq_report::document::{File, Unknown};
use petgraph::visit::{Dfs, Walker};
use walkdir::{DirEntry, WalkDir};

use crate::{Error, Host, real, shown};

/// Its nodes are numbered from 0.
pub type Graph = petgraph::adj::UnweightedList<usize>;

/// The graph in which each node has these successors.
pub fn graph(successors: Vec<Vec<usize>>) -> Graph {
    let mut graph = Graph::new();
    for targets in successors {
        graph.add_node_from_edges(targets.into_iter().map(|target| (target, ())));
    }
    graph
}

/// The node, and all that it leads to.
pub fn reach(graph: &Graph, start: usize) -> BTreeSet<usize> {
    Dfs::new(graph, start).iter(graph).collect()
}

/// Where to look for C.
pub struct Search<'a> {
    pub workspace: &'a Workspace,
    pub members: &'a [Selected<'a>],
    pub collection: &'a Collection,
    /// The files that these name count too, and are compiled as they say.
    pub references: Vec<CReference>,
    /// Files and folders. Without any, the members' own.
    pub paths: &'a [PathBuf],
}

/// Functions, each once, by file and line.
#[derive(Default)]
pub struct Inventory {
    pub items: Vec<Item>,
    /// From each item to the others that it calls or takes the address of.
    pub uses: Graph,
    /// The files that could not be compiled, and why.
    pub unreadable: BTreeMap<PathBuf, keq_front_c::Error>,
    /// Each compiled file, and all that it includes.
    includes: HashMap<PathBuf, BTreeSet<PathBuf>>,
}

pub struct Item {
    pub function: Function,
    /// The compiled file that defines it or includes its definition.
    pub unit: PathBuf,
}

impl Item {
    pub fn file(&self) -> &Path {
        Path::new(&*self.function.span.file)
    }
}

/// The C files of the selected packages and their functions, for a report. It lacks those that
/// cannot be read, and a warning says so.
pub fn c_files(host: &dyn Host, collection: &Collection) -> Vec<File> {
    let mut files = list_files(host, collection).unwrap_or_else(|error| {
        host.warning(&format!(
            "the unpaired C functions are not counted: {error}"
        ));
        Vec::new()
    });
    files.sort_by(|a, b| a.file.cmp(&b.file));
    files
}

fn list_files(host: &dyn Host, collection: &Collection) -> Result<Vec<File>, Error> {
    let workspace = Workspace::load(&host.request())?;
    let members = workspace.members()?;
    let inventory = Search::with_pairs(&workspace, &members, collection, &[]).run(host)?;
    for file in inventory.unreadable.keys() {
        let file = shown(file, workspace.root());
        host.warning(&format!(
            "{file} does not compile, so its functions are not counted"
        ));
    }
    let files = inventory.items.chunk_by(|a, b| a.file() == b.file());
    let files = files.map(|items| File {
        file: shown(items[0].file(), workspace.root()),
        functions: items.iter().map(|it| it.function.name.clone()).collect(),
        unknown: Unknown::new(),
    });
    Ok(files.collect())
}

/// The C function that `pair` names.
pub fn c_reference(pair: &Pair) -> Option<&CReference> {
    match &pair.reference {
        Reference::C(c) => Some(c),
        Reference::Rust { .. } => None,
    }
}

impl<'a> Search<'a> {
    pub fn with_pairs(
        workspace: &'a Workspace,
        members: &'a [Selected<'a>],
        collection: &'a Collection,
        paths: &'a [PathBuf],
    ) -> Self {
        let of_pairs = collection.pairs.iter().filter_map(c_reference);
        let (all, mut seen) = (
            of_pairs.chain(collection.ports.iter().map(|it| &it.c)),
            HashSet::new(),
        );
        let references = all.filter(|it| it.path.is_file() && seen.insert(it.program()));
        Self {
            workspace,
            members,
            collection,
            references: references.cloned().collect(),
            paths,
        }
    }

    pub fn run(&self, host: &dyn Host) -> Result<Inventory, Error> {
        let (mut units, mut headers) = (Vec::new(), Vec::new());
        for (request, is_named) in self.requests(host)? {
            let is_unit = is_named || has_extension(&request.file, "c");
            (if is_unit { &mut units } else { &mut headers }).push(request);
        }
        let mut inventory = Inventory::default();
        if units.is_empty() && headers.is_empty() {
            return Ok(inventory);
        }
        let (sysroot, output) = (
            keq_front_rust::sysroot(),
            self.workspace.directory().join("c"),
        );
        let compiler = Compiler::new(Clang::find()?, sysroot.as_deref(), &output)?;
        let outline = |requests: Vec<Request>| {
            let outlines = compiler.outline(&requests, host.jobs());
            requests.into_iter().map(|it| real(it.file)).zip(outlines)
        };
        let mut outlines = Vec::new();
        for (file, result) in outline(units) {
            match result {
                Ok(outline) => outlines.push((file, outline)),
                Err(error) => drop(inventory.unreadable.insert(file, error)),
            }
        }
        // What is included need not compile alone. A header that nothing includes may be a library.
        let is_included = |file: &Path| outlines.iter().any(|it| it.1.files.contains(file));
        inventory.unreadable.retain(|file, _| !is_included(file));
        headers.retain(|header| !is_included(&real(&header.file)));
        outlines.extend(outline(headers).filter_map(|(file, it)| Some((file, it.ok()?))));
        inventory.add(&outlines);
        Ok(inventory)
    }

    /// Each way in which a file is compiled, and whether the user has named that file.
    fn requests(&self, host: &dyn Host) -> Result<Vec<(Request, bool)>, Error> {
        let defaults = self.members.iter().map(|it| it.c_defaults(self.collection));
        let defaults: Vec<_> = defaults.collect::<Result<_, _>>()?;
        let mut files = BTreeMap::new();
        for path in self.paths {
            let metadata = path.metadata().map_err(Error::unreadable(path))?;
            match metadata.is_dir() {
                true => files.extend(self.walk(path).map(|file| (file, false))),
                false => drop(files.insert(real(path), true)),
            }
        }
        if self.paths.is_empty() {
            for own in &defaults {
                files.extend(self.walk(&own.directory).map(|file| (file, false)));
                let listed = own.compile_commands.iter();
                for listed in listed.map(|path| keq_front_c::listed_files(path)) {
                    let listed = listed?.into_iter().filter(|it| has_extension(it, "c"));
                    files.extend(listed.filter(|it| !self.is_built(it)).map(|it| (it, false)));
                }
            }
            for own in self.references.iter().chain(&defaults) {
                let named = own
                    .sources
                    .iter()
                    .chain([&own.path])
                    .filter(|it| it.is_file());
                files.extend(named.map(|file| (real(file), true)));
            }
            if files.is_empty() {
                files.extend(self.walk(self.workspace.root()).map(|file| (file, false)));
            }
        }

        let mut ways: HashMap<PathBuf, Vec<&CReference>> = HashMap::new();
        for c in &self.references {
            for file in c.sources.iter().chain([&c.path]) {
                let known = ways.entry(real(file)).or_default();
                if known.iter().all(|other| other.flags != c.flags) {
                    known.push(c);
                }
            }
        }
        let mut requests = Vec::new();
        for (file, is_named) in files {
            let around = defaults.iter();
            let around = around.filter(|it| file.starts_with(real(&it.directory)));
            let nearest = around.max_by_key(|it| &it.directory).or(defaults.first());
            for c in ways.remove(&file).unwrap_or(Vec::from_iter(nearest)) {
                let request = Request {
                    file: file.clone(),
                    sources: Vec::new(),
                    ..host.c_request(c)
                };
                requests.push((request, is_named));
            }
        }
        Ok(requests)
    }

    fn is_built(&self, path: &Path) -> bool {
        path.starts_with(real(self.workspace.target_directory()))
    }

    fn walk(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let is_c = |file: &PathBuf| has_extension(file, "c") || has_extension(file, "h");
        own_files(folder, self.workspace).filter(is_c).map(real)
    }
}

/// The files under `folder`, without other packages, hidden folders and what builds leave there.
pub fn own_files(folder: &Path, workspace: &Workspace) -> impl Iterator<Item = PathBuf> + use<> {
    let target = real(workspace.target_directory());
    let is_foreign = move |entry: &DirEntry| {
        let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
        let holds = |file| path.join(file).exists();
        name.starts_with('.')
            || name == "CMakeFiles"
            || (name == "target" && entry.depth() == 1)
            || path == target
            || holds("Cargo.toml")
            || holds("CACHEDIR.TAG")
    };
    let entries = WalkDir::new(real(folder)).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(move |it| it.depth() == 0 || !is_foreign(it));
    let paths = entries.flatten().map(DirEntry::into_path);
    paths.filter(|path| path.is_file())
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

impl Inventory {
    fn add(&mut self, outlines: &[(PathBuf, Outline)]) {
        let key = |it: &Function| (it.span.file.clone(), it.span.line, it.name.clone());
        let mut distinct = BTreeMap::new();
        for (unit, outline) in outlines {
            let includes = self.includes.entry(unit.clone()).or_default();
            includes.extend(outline.files.iter().cloned());
            for function in &outline.functions {
                let first = distinct.entry(key(function)).or_insert((unit, function));
                if unit == Path::new(&*function.span.file) {
                    *first = (unit, function);
                }
            }
        }
        let items = distinct.into_values().map(|(unit, function)| Item {
            function: function.clone(),
            unit: unit.clone(),
        });
        self.items = items.collect();

        let mut named: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, item) in self.items.iter().enumerate() {
            named.entry(&item.function.name).or_default().push(index);
        }
        let uses = self.items.iter().enumerate().map(|(own, item)| {
            let resolved = item.function.uses.iter().filter_map(|name| {
                let mut namesakes = named.get(name.as_str())?.iter().copied();
                let near = (namesakes.clone()).find(|&it| self.is_in(&item.unit, it));
                near.or_else(|| namesakes.find(|&it| !self.items[it].function.is_static))
            });
            Vec::from_iter(resolved.filter(|&other| other != own))
        });
        self.uses = graph(uses.collect());
    }

    /// Whether compiling `file` defines the item.
    fn is_in(&self, file: &Path, index: usize) -> bool {
        let item = &self.items[index];
        let includes = self.includes.get(file);
        item.unit == file
            || item.file() == file
            || includes.is_some_and(|all| all.contains(item.file()))
    }

    /// Whether the file that `c` names was read.
    pub fn has_read(&self, c: &CReference) -> bool {
        let file = real(&c.path);
        self.includes.values().any(|all| all.contains(&file))
    }

    /// The item that `c` names. Only a compiled pair shows the `definition` behind a macro's name.
    pub fn find(&self, c: &CReference, definition: Option<&Span>) -> Option<usize> {
        let (file, mut all) = (real(&c.path), 0..self.items.len());
        let is_named = |&it: &usize| self.items[it].function.name == c.function;
        let by_name = all
            .clone()
            .find(|it| is_named(it) && self.is_in(&file, *it));
        by_name.or_else(|| {
            let span = definition?;
            let file = real(&*span.file);
            let is_there =
                |item: &Item| item.file() == file && item.function.span.line == span.line;
            all.find(|&it| is_there(&self.items[it]))
        })
    }
}
