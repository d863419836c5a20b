//! Which C functions and types a port has, and which Rust item each is paired with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::items::Kind;
use super::manifest::{Row, Table};
use super::{Definitions, Replaced};

/// A C function or type, which gets an attribute if Rust has its counterpart.
pub struct Wish {
    pub kind: Kind,
    /// The index of its port, among those of its crate.
    pub port: usize,
    pub c_name: String,
    /// The first of `c_files` that defines it.
    pub file: PathBuf,
    /// The path of the Rust item, or the end of that.
    pub name: String,
    pub row: Row,
    /// Whether the manifest names it, so that it must have a counterpart.
    pub is_listed: bool,
    /// Whether each file that includes its definition has a copy, as each module of a translation may.
    pub is_copied: bool,
    /// Why it can have no pair.
    pub problem: Option<String>,
}

/// Names match if this makes them the same.
pub fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// Each function's distinct definitions by its name: the file that is compiled, and the one that has it.
type Homes<'a> = BTreeMap<&'a str, Vec<[&'a Path; 2]>>;

fn homes(files: &[(PathBuf, Definitions)]) -> Homes<'_> {
    let (mut homes, mut seen) = (Homes::new(), BTreeSet::new());
    // A file that is compiled itself goes before those that include it.
    for is_own in [true, false] {
        for (file, definitions) in files {
            let real = file.canonicalize().unwrap_or_default();
            for (name, span) in &definitions.functions {
                let home = Path::new(&*span.file);
                if (home == real) == is_own && seen.insert((name, home, span.line)) {
                    homes.entry(name).or_default().push([file, home]);
                }
            }
        }
    }
    homes
}

/// What the port with this index wants of its `files`, and the functions that it has replaced.
/// Paths in messages start at `directory`.
pub fn of(
    port: usize,
    table: &Table,
    files: &[(PathBuf, Definitions)],
    directory: &Path,
) -> (Vec<Wish>, Vec<Replaced>) {
    let (mut wishes, mut replaced) = (Vec::new(), Vec::new());
    let mut definers = BTreeMap::<&str, usize>::new();
    for (name, _) in files.iter().flat_map(|it| &it.1.functions) {
        *definers.entry(name).or_default() += 1;
    }
    let wish = |kind, c_name: &str, file: Option<&Path>, row: Option<&Row>, problem| Wish {
        kind,
        port,
        c_name: c_name.to_owned(),
        file: file.unwrap_or(&files[0].0).to_owned(),
        name: (row.and_then(|it| it.rust.clone()))
            .unwrap_or_else(|| c_name.rsplit(' ').next().unwrap_or_default().to_owned()),
        row: row.cloned().unwrap_or_default(),
        is_listed: row.is_some(),
        is_copied: kind == Kind::Function && definers.get(c_name).is_some_and(|&count| count > 1),
        problem,
    };
    let mut homes = homes(files);
    // A row that names a file comes first, and leaves the namesakes to the others.
    let mut rows = Vec::from_iter(&table.functions);
    rows.sort_by_key(|(key, _)| !key.contains(':'));
    for (key, row) in rows {
        let (file, name) = key.rsplit_once(':').unwrap_or(("", key));
        let is_meant = |[_, home]: &mut [&Path; 2]| home.ends_with(file);
        let own = homes.get_mut(name).map(|it| it.extract_if(.., is_meant));
        let own = Vec::from_iter(own.into_iter().flatten());
        match &row.replaced {
            Some(by) if !own.is_empty() => replaced.extend(own.iter().map(|[_, home]| Replaced {
                function: name.to_owned(),
                file: home.to_path_buf(),
                by: by.clone(),
            })),
            _ => {
                let (file, problem) = (own.first().map(|it| it[0]), doubt(key, &own, directory));
                wishes.push(wish(Kind::Function, name, file, Some(row), problem));
            }
        }
    }
    for (name, own) in homes.iter().filter(|it| !it.1.is_empty()) {
        let problem = doubt(name, own, directory);
        wishes.push(wish(Kind::Function, name, Some(own[0][0]), None, problem));
    }
    for (key, row) in &table.types {
        let (file, name) = key.rsplit_once(':').unwrap_or(("", key));
        let mut candidates = files.iter().filter(|it| it.0.ends_with(file));
        let home = candidates.find(|it| (it.1.uses_type)(name));
        let problem = home.is_none().then(|| {
            format!(
                "no function of `c_files` uses a type `{key}`; write it as C does, with `struct` \
                 before a tag"
            )
        });
        let file = home.map(|it| &*it.0);
        wishes.push(wish(Kind::Type, name, file, Some(row), problem));
    }
    (wishes, replaced)
}

/// Why the definitions that `key` names are not one function.
fn doubt(key: &str, homes: &[[&Path; 2]], directory: &Path) -> Option<String> {
    let directory = directory.canonicalize().unwrap_or_default();
    let shown = |home: &Path| (home.strip_prefix(&directory).unwrap_or(home).display()).to_string();
    let name = key.rsplit(':').next().unwrap_or(key);
    match homes {
        [] => Some(format!("no file of `c_files` defines `{key}`")),
        [_] => None,
        [[_, first], ..] => Some(format!(
            "{} each define `{name}`; give each a row in the port's `functions`, as in \
             `\"{}:{name}\" = {{ rust = \"module::{name}\" }}`",
            Vec::from_iter(homes.iter().map(|it| shown(it[1]))).join(" and "),
            shown(first)
        )),
    }
}

impl Wish {
    pub fn last_name(&self) -> &str {
        last_name(&self.name)
    }

    /// All that its attribute is written from.
    pub fn text(&self) -> impl serde::Serialize {
        (&self.c_name, &self.row.options, &self.row.fields)
    }

    /// Those of the crate's `paths` that it may mean. The name as it is spelt goes before its variants.
    pub fn matches<'p>(&self, paths: &[&'p str]) -> Vec<&'p str> {
        let whole = self.name.strip_prefix("crate::").unwrap_or(&self.name);
        let among = |fits: &dyn Fn(&str) -> bool| {
            Some(Vec::from_iter(paths.iter().copied().filter(|it| fits(it))))
                .filter(|found| !found.is_empty())
        };
        let found = match &self.row.rust {
            Some(_) => among(&|path| path == whole)
                .or_else(|| among(&|path| path.ends_with(&format!("::{}", self.name)))),
            None => among(&|path| last_name(path) == self.name).or_else(|| among(&|_| true)),
        };
        found.unwrap_or_default()
    }

    /// Whether its name is the very one that `path` ends in, or the manifest says so.
    pub fn is_sure_of(&self, path: &str) -> bool {
        self.row.rust.is_some() || last_name(path) == self.name
    }

    /// A row for the manifest that names `path`.
    pub fn remedy(&self, path: &str) -> String {
        let (table, key) = match self.kind {
            Kind::Function => ("functions", self.c_name.clone()),
            Kind::Type => ("types", format!("{:?}", self.c_name)),
        };
        format!("say which in the port's `{table}`, as in `{key} = {{ rust = \"{path}\" }}`")
    }
}

/// The `paths`, by their folded last names.
pub fn by_name<'p>(paths: impl Iterator<Item = &'p str>) -> BTreeMap<String, Vec<&'p str>> {
    let mut named = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        named.entry(folded(last_name(path))).or_default().push(path);
    }
    named
}
