//! The further files of a request, and the [`Unit`] that they make with its own.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use crate::file::CFile;
use crate::flags::NO_MATH_ERRNO;
use crate::includers::Includers;
use crate::symbols::Symbols;
use crate::{Error, Module, NativeSource, Unit};

/// One of a request's files.
pub(crate) struct Part {
    /// As the request names it.
    pub name: PathBuf,
    pub real: PathBuf,
    pub file: CFile,
    pub includers: Includers,
    /// The file's on its own, once it is compiled.
    pub bitcode: Option<Result<PathBuf, Error>>,
}

impl Part {
    pub fn bitcode(&self) -> Result<&PathBuf, Error> {
        let compiled = self.bitcode.as_ref().expect("every part is compiled first");
        compiled.as_ref().map_err(Error::clone)
    }
}

/// The `sources` of all requests that have the same, each file once. They are all compiled.
pub(crate) struct Link<'a> {
    parts: Vec<(&'a Part, &'a PathBuf, Arc<Symbols>)>,
    /// The parts that define each symbol, or have a variable of that name.
    owners: HashMap<String, Vec<usize>>,
}

/// A file with the entries of all its requests.
pub(crate) struct Entered {
    pub bitcode: PathBuf,
    pub native: NativeSource,
    /// The symbols of the entries that call its functions.
    pub calls: BTreeSet<String>,
}

impl<'a> Link<'a> {
    pub fn new(parts: Vec<(&'a Part, &'a PathBuf, Arc<Symbols>)>) -> Self {
        let mut owners = HashMap::<_, Vec<_>>::new();
        for (index, (.., symbols)) in parts.iter().enumerate() {
            for name in symbols.exported.iter().chain(&symbols.private) {
                owners.entry(name.clone()).or_default().push(index);
            }
        }
        Self { parts, owners }
    }

    /// Gives `unit` the file `own` with its entries, and then the others.
    pub fn fill(&self, unit: &mut Unit, own: &Part, entered: &Entered) {
        let others = self.parts.iter().filter(|it| it.0.real != own.real);
        let module = |part: &Part, bitcode: &PathBuf| Module {
            file: part.name.clone(),
            bitcode: bitcode.clone(),
        };
        let modules = others.clone().map(|it| module(it.0, it.1));
        unit.modules = (std::iter::once(module(own, &entered.bitcode)).chain(modules)).collect();
        let native = Vec::from_iter(others.map(|it| &it.2.native));
        let has_flag = |wanted: &str| {
            let mut all = native.iter().copied().chain([&entered.native]);
            all.any(|file| file.flags.iter().any(|flag| flag == wanted))
        };
        unit.is_optimised = has_flag("-D__OPTIMIZE__");
        unit.leaves_errno_open = has_flag(NO_MATH_ERRNO);
        let native = std::iter::once(&entered.native).chain(native);
        unit.native = native.cloned().collect();
    }

    /// Leaves in a filled `unit` only the native files that `own` needs, as a linker does with an archive.
    pub fn trim_native(&self, unit: &mut Unit, own: &Part) {
        let Some(start) = self.position(own) else {
            return;
        };
        let (mut needed, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(next) = pending.pop() {
            let imported = self.parts[next].2.imported.iter();
            let owners = imported.filter_map(|name| self.owners.get(name)).flatten();
            pending.extend(owners.filter(|&&it| needed.insert(it)));
        }
        let others = (0..self.parts.len()).filter(|&it| it != start);
        let mut keep = std::iter::once(start)
            .chain(others)
            .map(|it| needed.contains(&it));
        unit.native.retain(|_| keep.next().unwrap_or(true));
    }

    /// Every file with its entries, which is one program for all the requests. `None` unless each
    /// name in `own` means there what it does if that file comes first.
    pub fn whole(&self, own: &Part, entered: &HashMap<&CFile, Entered>) -> Option<Arc<[Module]>> {
        let (position, calls) = (self.position(own)?, &entered.get(&own.file)?.calls);
        let symbols = &self.parts[position].2;
        let mut names = symbols.exported.iter().chain(&symbols.private);
        names.all(|it| self.owners[it].len() == 1).then_some(())?;
        let modules = self.parts.iter().enumerate().map(|(at, (part, plain, _))| {
            let theirs = entered.get(&part.file);
            let is_apart = at == position || theirs.is_none_or(|it| it.calls.is_disjoint(calls));
            is_apart.then(|| Module {
                file: part.name.clone(),
                bitcode: theirs.map_or(*plain, |it| &it.bitcode).clone(),
            })
        });
        modules.collect()
    }

    fn position(&self, own: &Part) -> Option<usize> {
        (self.parts.iter()).position(|it| it.0.real == own.real && it.0.file == own.file)
    }
}
