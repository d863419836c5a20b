//! The pairs whose proofs can stand for their calls in another pair.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keq_ir::{Action, Definition, Function, FunctionId, Operand, Program, Span};
use serde::{Deserialize, Serialize};

use crate::{CReference, Error, Pair, Reference, files, record};

/// A pair that has no options of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Paired {
    /// Its name.
    pub name: Arc<str>,
    /// The C file, as in [`CReference::path`](crate::CReference::path).
    pub file: PathBuf,
    /// The C function.
    pub function: String,
    /// Where the Rust function's name stands.
    span: Span,
    signature_end: u32,
    /// The symbol of the entry that calls that.
    entry: String,
}

impl Paired {
    /// The list in a [`Pair::paired`].
    pub fn read(path: &Path) -> Result<Vec<Self>, Error> {
        files::read_json(path)
    }

    /// Whether `function` is written where the Rust function is.
    pub fn is_at(&self, function: &Function) -> bool {
        let name = |span: &Span| Path::new(&*span.file).file_name().map(ToOwned::to_owned);
        (function.span.as_ref()).is_some_and(|it| {
            (self.span.line..=self.signature_end).contains(&it.line) && name(it) == name(&self.span)
        })
    }

    /// The Rust function. It is neither generic nor `#[inline]`, so its entry calls it.
    pub fn find_in(&self, program: &dyn Program) -> Option<FunctionId> {
        let body = |id| match program.function(id) {
            Ok(Definition::Body(function)) => Some(function),
            _ => None,
        };
        let entry = body(program.find_function(&self.entry)?)?;
        let callees = entry.actions().filter_map(|action| match action {
            Action::Call {
                callee: Operand::Function(id),
                ..
            } => Some(*id),
            _ => None,
        });
        let own =
            BTreeSet::from_iter(callees.filter(|&id| body(id).is_some_and(|it| self.is_at(&it))));
        own.first().copied().filter(|_| own.len() == 1)
    }
}

/// The list in a [`Pair::neighbours`].
pub fn read_neighbours(path: &Path) -> Result<Vec<CReference>, Error> {
    files::read_json(path)
}

fn keep(list: &impl Serialize, directory: &Path) -> Result<PathBuf, Error> {
    let path = (directory.join("paired")).join(format!("{}.json", files::digest(list)));
    files::write_once(&path, list)?;
    Ok(path)
}

fn add_neighbours(pairs: &mut [Pair], directory: &Path) -> Result<(), Error> {
    for own in pairs.chunk_by_mut(|a, b| a.krate.id() == b.krate.id()) {
        let mut all = Vec::new();
        for pair in own.iter().filter(|it| it.problem.is_none()) {
            if let Reference::C(c) = &pair.reference {
                all.extend(Some(c.program()).filter(|it| !all.contains(it)));
            }
        }
        let path = (all.len() > 1).then(|| keep(&all, directory)).transpose()?;
        own.iter_mut()
            .for_each(|it| it.neighbours.clone_from(&path));
    }
    Ok(())
}

/// Gives the pairs of one profile their [`Pair::paired`] and [`Pair::neighbours`], in files under `directory`.
pub(crate) fn add(pairs: &mut [Pair], directory: &Path) -> Result<(), Error> {
    add_neighbours(pairs, directory)?;
    // A proof holds for a call only in the same two programs, and if it compares the same things.
    let mut groups = HashMap::<_, (Vec<usize>, Vec<Paired>)>::new();
    for (index, pair) in pairs.iter().enumerate() {
        let (Reference::C(c), None) = (&pair.reference, &pair.problem) else {
            continue;
        };
        let files = BTreeSet::from_iter(c.sources.iter().chain([&c.path]).map(|it| it.as_os_str()));
        let (options, scripts) = (&pair.options, c.scripts.iter().map(|it| &it.commands));
        let compared = (
            options.common_domain,
            options.on_undefined,
            &options.ignores,
        );
        let key = (
            (pair.krate.id(), files, Vec::from_iter(scripts)),
            (&c.directory, &c.flags, &c.compile_commands),
            files::digest(&compared),
        );
        let (members, list) = groups.entry(key).or_default();
        members.push(index);
        list.extend(options.bare_until.map(|signature_end| Paired {
            signature_end,
            name: pair.name.as_str().into(),
            file: c.path.clone(),
            function: c.function.clone(),
            span: pair.span.clone(),
            entry: record::entry(pair.number, "call"),
        }));
    }
    let groups = Vec::from_iter(groups.into_values().filter(|it| !it.1.is_empty()));
    for (members, list) in groups {
        let path = keep(&list, directory)?;
        for index in members {
            pairs[index].paired = Some(path.clone());
        }
    }
    Ok(())
}
