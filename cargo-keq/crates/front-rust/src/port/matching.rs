//! From the ports of one crate to its pairs and types.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Port;
use super::copy::{self, Annotated};
use super::items::Kind;
use super::manifest::{Table, mistake};
use super::wishes::{self, Wish, folded};
use crate::collect::Collector;
use crate::graph::Graph;
use crate::profiles::Found;
use crate::record::{self, Record};
use crate::settings::Settings;
use crate::survey::{Survey, Use};
use crate::{CReference, Crate, Error, Options, Pair, Reference, Script, Twin, packages, pair};

/// The ports that name one crate.
pub struct Ports<'a> {
    collector: &'a Collector<'a, 'a>,
    ports: Vec<Resolved>,
    wishes: Vec<Wish>,
    /// The crate with their attributes.
    pub graph: Graph,
}

/// A port whose files are found.
struct Resolved {
    port: Port,
    c_package: Option<String>,
    settings: Settings,
    roots: BTreeMap<String, PathBuf>,
}

/// The path of the Rust item that a wish gets, and why it cannot be paired with that.
type Choice = (String, Option<String>);

impl<'a> Ports<'a> {
    /// Reads their C, and annotates a copy of `original`. `user` is a crate of the package.
    pub fn new(
        collector: &'a Collector<'a, 'a>,
        tables: &[&Table],
        original: &Graph,
        user: &Graph,
    ) -> Result<Self, Error> {
        let fail = |problem| mistake(collector.package.manifest_path.as_ref(), problem);
        let mut macros = user.units.iter().filter_map(|it| it.invocation.macros());
        let macros = macros.next().ok_or_else(|| {
            fail("the package must depend on `keq`; run `cargo keq init`".to_owned())
        })?;
        let sysroot = original.root().toolchain(collector.directory)?.sysroot;
        let scripts = Script::all(collector.checked, Some(user));
        let (mut ports, mut all) = (Vec::new(), Vec::new());
        for (index, table) in tables.iter().enumerate() {
            let (mut own, files) = Resolved::new(collector, table).map_err(fail)?;
            own.port.c.add_scripts(&scripts);
            let (c, output) = (&own.port.c, collector.output);
            let defined = collector.c.definitions(c, &files, output, &sysroot);
            let files = Vec::from_iter(files.into_iter().zip(defined.map_err(Error::Package)?));
            let (wishes, replaced) = wishes::of(index, table, &files, &c.directory);
            own.port.replaced = replaced;
            all.extend(wishes);
            ports.push(own);
        }
        Ok(Self {
            graph: copy::annotate(
                original.root(),
                &collector.package.name,
                &all,
                macros,
                collector.directory,
            )?,
            collector,
            ports,
            wishes: all,
        })
    }

    fn annotated(&self) -> &Annotated {
        let annotated = self.graph.root().invocation.annotated.as_ref();
        annotated.expect("`annotate` made this crate")
    }

    /// Takes the attributes that stand for a port out of the `survey`, and adds their pairs and types.
    pub fn add(
        &self,
        survey: &mut Survey,
        krate: &Arc<Crate>,
        found: &mut Found,
    ) -> Result<(), Error> {
        let wish_of = |file: &str| Some(self.annotated().mark(file)?.wish);
        let (mut ours, mut destructors) = (HashMap::new(), Vec::new());
        for found in std::mem::take(&mut survey.uses) {
            match c_file(&found.record).and_then(wish_of) {
                Some(wish) if found.record.is_destructor => destructors.push((wish, found)),
                Some(wish) => drop(ours.insert((wish, found.name.clone()), found)),
                None => survey.uses.push(found),
            }
        }
        let types = survey
            .types
            .extract_if(.., |it| wish_of(&it.1.file).is_some());
        let types = Vec::from_iter(types);
        let mut pairs = Vec::new();
        for (index, (path, problem)) in self.choose(survey) {
            let wish = &self.wishes[index];
            let problem = problem.or_else(|| self.noted(survey, index, &path));
            if wish.kind == Kind::Function {
                let is_written = |it: &Use| {
                    it.name == path
                        && matches!(&it.record.reference, record::Reference::C(_, name) if *name == wish.c_name)
                };
                if !survey.uses.iter().any(is_written) {
                    let own = ours.remove(&(index, path.clone()));
                    pairs.push(self.pair(wish, (path, problem), own, krate));
                }
                continue;
            }
            let own = (types.iter()).find(|it| it.0 == path && wish_of(&it.1.file) == Some(index));
            let (Some((_, record)), None) = (own, &problem) else {
                let problem = problem.unwrap_or_else(|| hidden(&path));
                let problem = format!("in `types.{:?}`, {problem}", wish.c_name);
                return Err(mistake(
                    self.collector.package.manifest_path.as_ref(),
                    problem,
                ));
            };
            let (port, directory) = (&self.ports[wish.port], self.directory());
            let mut represented = self.collector.represented(&path, record, krate, directory);
            (represented.file, represented.problem) = self.reference(wish, &record.settings, port);
            found.types.push(represented);
            let own = destructors.extract_if(.., |it| it.1.record.number == record.number + 1);
            pairs.extend(
                own.map(|(_, it)| self.pair(wish, (it.name.clone(), None), Some(it), krate)),
            );
        }
        pairs.sort_by_key(|it| (it.span.file.clone(), it.span.line));
        found.pairs.extend(pairs);
        (found.ports).extend(self.ports.iter().map(|it| it.port.clone()));
        Ok(())
    }

    fn directory(&self) -> &Path {
        &self.graph.root().invocation.directory
    }

    /// Why the item at `path` could not be given the attribute of the wish with this index.
    fn noted(&self, survey: &Survey, index: usize, path: &str) -> Option<String> {
        let notes = survey.notes.iter().filter(|it| it.0 == path);
        let mut marks = notes.filter_map(|it| self.annotated().mark(&it.1));
        marks.find(|it| it.wish == index)?.problem.clone()
    }

    /// By the indices of the wishes. One that Rust has no item for is left out, unless it is listed.
    fn choose(&self, survey: &Survey) -> Vec<(usize, Choice)> {
        let functions = Vec::from_iter(survey.functions.iter().map(|it| it.path.join("::")));
        let [functions, types] = [&functions, &survey.type_paths]
            .map(|paths| wishes::by_name(paths.iter().map(String::as_str)));
        let is_copy = |wish: &Wish, path: &str| {
            let mut own = survey
                .functions
                .iter()
                .filter(|it| it.path.join("::") == path);
            wish.row.rust.is_none()
                && wish.is_sure_of(path)
                && own.next().is_some_and(|it| !it.is_associated)
                && own.next().is_none()
        };
        let mut chosen = Vec::new();
        for (index, wish) in self.wishes.iter().enumerate() {
            let (named, noun) = match wish.kind {
                Kind::Function => (&functions, "function"),
                Kind::Type => (&types, "struct or enum"),
            };
            let namesakes = named.get(&folded(wish.last_name()));
            let (path, problem) = match wish.matches(namesakes.map_or(&[], Vec::as_slice))[..] {
                [] if !wish.is_listed => continue,
                [] => (
                    &*wish.name,
                    Some(format!("the crate has no {noun} `{}`", wish.name)),
                ),
                [only] => (only, None),
                ref all
                    if wish.is_copied
                        && wish.problem.is_none()
                        && all.iter().all(|it| is_copy(wish, it)) =>
                {
                    chosen.extend(all.iter().map(|&path| (index, (path.to_owned(), None))));
                    continue;
                }
                ref all @ [first, ..] => {
                    let (all, remedy) = (all.join("` or `"), wish.remedy(first));
                    let name = &wish.c_name;
                    (first, Some(format!("`{name}` may be `{all}`; {remedy}")))
                }
            };
            chosen.push((index, (path.to_owned(), wish.problem.clone().or(problem))));
        }
        // Two C names may differ only in their case and their underscores.
        let mut suitors = HashMap::<_, Vec<_>>::new();
        for (index, (path, _)) in &chosen {
            let wish = &self.wishes[*index];
            let key = (wish.port, wish.kind, path.clone());
            suitors.entry(key).or_default().push(wish);
        }
        chosen.retain_mut(|(index, (path, problem))| {
            let wish = &self.wishes[*index];
            let all = &suitors[&(wish.port, wish.kind, path.clone())];
            if all.len() == 1 || wish.is_sure_of(path) {
                return true;
            }
            let names = Vec::from_iter(all.iter().map(|it| &*it.c_name)).join("` or `");
            problem.get_or_insert(format!("it may be C's `{names}`; {}", wish.remedy(path)));
            wish.is_listed || !all.iter().any(|it| it.is_sure_of(path))
        });
        chosen
    }

    /// How the wish's C is compiled under an attribute's `own` options, and why it cannot be.
    fn reference(
        &self,
        wish: &Wish,
        own: &record::AttributeSettings,
        port: &Resolved,
    ) -> (CReference, Option<String>) {
        let mut c = port.c(wish);
        let (collector, mut added) = (self.collector, CReference::default());
        let problem = if own.c_package.is_some() {
            Some("`c_package` is an option of the whole port".to_owned())
        } else if own.shared.c_flags.is_empty() && own.shared.c_sources.is_empty() {
            None
        } else {
            let (package, dependencies) = (collector.package, collector.dependencies);
            let (home, roots) = (port.c_package.as_deref(), &mut BTreeMap::new());
            (added.resolve(home, &own.shared, package, dependencies, roots)).err()
        };
        c.flags.extend(added.flags);
        c.sources.extend(added.sources);
        (c, problem)
    }

    fn pair(
        &self,
        wish: &Wish,
        (path, problem): Choice,
        own: Option<Use>,
        krate: &Arc<Crate>,
    ) -> Pair {
        let (collector, port) = (self.collector, &self.ports[wish.port]);
        let name = format!("{}::{path}", self.graph.root().invocation.crate_name());
        let Some(own) = own else {
            let manifest = keq_ir::Span {
                file: collector.package.manifest_path.as_str().into(),
                line: 1,
                column: 1,
            };
            return Pair {
                problem: Some(problem.unwrap_or_else(|| hidden(&path))),
                path: collector.path_in_package(&self.graph, path),
                is_own: collector.is_own(&self.graph),
                name,
                package: collector.package.name.to_string(),
                span: manifest.clone(),
                attribute: manifest,
                reference: Reference::C(port.c(wish)),
                roots: port.roots.clone(),
                options: Options::default(),
                krate: Arc::clone(krate),
                profile: collector.profile.to_owned(),
                twin: Twin::None,
                paired: None,
                neighbours: None,
                number: usize::MAX,
            };
        };
        let (mut c, unresolved) = self.reference(wish, &own.record.settings, port);
        c.take_options(&own.record);
        let settings = port.settings.then(own.record.settings.shared.clone());
        let pair = collector.pair(own, Reference::C(c), &settings, krate, self.directory());
        Pair {
            problem: problem.or(pair.problem).or(unresolved),
            path: collector.path_in_package(&self.graph, path),
            is_own: collector.is_own(&self.graph),
            name,
            roots: port.roots.clone(),
            ..pair
        }
    }
}

fn c_file(record: &Record) -> Option<&str> {
    match &record.reference {
        record::Reference::C(file, _) => Some(file),
        record::Reference::Rust(_) => None,
    }
}

fn hidden(path: &str) -> String {
    format!("a macro or a build script makes `{path}`, so a manifest cannot pair it")
}

impl Resolved {
    /// With the files that `c_files` names.
    fn new(collector: &Collector, table: &Table) -> Result<(Self, Vec<PathBuf>), String> {
        let (package, dependencies) = (collector.package, collector.dependencies);
        let settings = collector.settings_with(table.settings.clone());
        let (mut c, mut roots) = (CReference::default(), BTreeMap::new());
        let home = table.c_package.as_deref();
        c.resolve(home, &settings, package, dependencies, &mut roots)?;
        let escaped = |path: &Path| PathBuf::from(glob::Pattern::escape(&path.to_string_lossy()));
        let mut files = Vec::new();
        for written in &table.c_files {
            let pattern = pair::expand(written, |name| {
                let root = dependencies.root_of(name, package)?;
                roots.insert(name.to_owned(), root.clone());
                Ok(escaped(&root))
            })?;
            let pattern = escaped(&c.directory).join(pattern);
            let found = glob::glob(&pattern.to_string_lossy())
                .map_err(|cause| format!("`{written}` is no pattern: {}", cause.msg))?;
            let found = Vec::from_iter(found.flatten().filter(|it| it.is_file()));
            if found.is_empty() {
                let start = c.directory.display();
                return Err(format!("`{written}` matches no file in {start}"));
            }
            files.extend(found);
        }
        let files = packages::distinct_files(files);
        c.sources = packages::distinct_files([files.clone(), c.sources].concat());
        (c.path, c.is_port) = (files[0].clone(), true);
        let own = Self {
            port: Port {
                c,
                replaced: Vec::new(),
            },
            c_package: table.c_package.clone(),
            settings,
            roots,
        };
        Ok((own, files))
    }

    fn c(&self, wish: &Wish) -> CReference {
        let c = &self.port.c;
        let file = wish.file.strip_prefix(&c.directory).unwrap_or(&wish.file);
        CReference {
            file: file.to_string_lossy().into(),
            path: wish.file.clone(),
            function: wish.c_name.clone(),
            ..c.clone()
        }
    }
}
