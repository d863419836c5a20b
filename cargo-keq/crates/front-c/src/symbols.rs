//! What a file defines and what it leaves to others, as a linker sees it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use keq_front_llvm::{Context, Linkage, Node, Value};
use keq_ir::{Home, Span, plain_name};

use crate::compiler::{Known, in_parallel};
use crate::entries::emit_inline_function;
use crate::file::CFile;
use crate::spelling::declare;
use crate::survey::Survey;
use crate::{Compiler, Error, Meanings, NativeSource, Request, read_module, types};

/// One translation unit, without entries.
#[derive(Debug)]
pub struct Symbols {
    /// Each function's name and place, with the real path. Those of system headers are left out.
    pub functions: Vec<(String, Span)>,
    file: CFile,
    bitcode: PathBuf,
    /// The symbols that other files can link to.
    pub(crate) exported: HashSet<String>,
    /// Its `static` variables that are no constants.
    pub(crate) private: Vec<String>,
    /// The symbols that another file may define.
    pub(crate) imported: Vec<String>,
    pub(crate) native: NativeSource,
    /// Those that are no constants, by their plain names.
    variables: Vec<(String, Home)>,
}

impl Symbols {
    /// The homes of the variables of this [plain name](plain_name) that it defines or declares.
    pub fn variables(&self, plain: &str) -> impl Iterator<Item = Home> {
        let own = self.variables.iter().filter(move |it| it.0 == plain);
        own.map(|it| it.1.clone())
    }
}

impl Compiler {
    /// Those of each of the `files`, compiled as the request's own.
    pub fn definitions(
        &self,
        request: &Request,
        files: &[PathBuf],
        jobs: usize,
    ) -> Result<Vec<Arc<Symbols>>, Error> {
        let (mut meanings, mut known) = (Meanings::default(), Known::new());
        let units = files.iter().enumerate().map(|(index, name)| {
            let shipped = self.known(request, name, &mut meanings, &mut known, jobs)?;
            Ok((index, shipped.unit(self, None)?.0))
        });
        let units: Vec<_> = units.collect::<Result<_, Error>>()?;
        self.preprocess(units.iter().map(|it| &it.1), jobs);
        let mut all = in_parallel(units, jobs, |(index, file): (usize, CFile)| {
            let settled = file.settle(self);
            (index, settled.and_then(|it| self.symbols(&it.0, &it.1)))
        });
        all.sort_by_key(|it| it.0);
        all.into_iter().map(|it| it.1).collect()
    }

    /// Whether a function of the unit takes or returns the type that C writes as `name`, however deeply.
    pub fn uses_type(&self, unit: &Symbols, name: &str) -> Result<bool, Error> {
        // Bitcode has its names as plain text.
        let (bytes, word) = (
            read_module(&unit.bitcode)?.bytes,
            name.rsplit(' ').next().unwrap_or(name),
        );
        if word.is_empty() || !bytes.windows(word.len()).any(|it| it == word.as_bytes()) {
            return Ok(false);
        }
        let context = Context::new(self.library())?;
        let survey = Survey::new(self, &context, &unit.file, &unit.bitcode)?;
        let (mut pending, mut seen) = (Vec::new(), HashSet::new());
        for (function, _) in &unit.functions {
            let signature = survey.function(function)?;
            pending.extend(
                signature
                    .parameters
                    .iter()
                    .map(|it| it.1)
                    .chain([signature.result]),
            );
        }
        while let Some(ty) = pending.pop() {
            let Some(fields) = ty.filter(|it| seen.insert(*it)).map(Node::fields) else {
                continue;
            };
            // A struct that the file only declares has no size.
            let is_named = fields.string("name").is_some_and(|it| it == word);
            if is_named && declare(ty, "") == name && types::describe(ty).size > 0 {
                return Ok(true);
            }
            pending.push(fields.node("baseType"));
            pending.extend(types::items(&fields).map(|it| it.node("baseType")));
        }
        Ok(false)
    }

    /// Those of a settled file with this bitcode.
    pub(crate) fn symbols(&self, file: &CFile, bitcode: &Path) -> Result<Arc<Symbols>, Error> {
        self.symbols.get(file, || {
            let context = Context::new(self.library())?;
            let survey = Survey::new(self, &context, file, bitcode)?;
            let module = survey.module;
            let names = |wanted: &dyn Fn(Value, Linkage) -> bool| {
                let all = module.functions().chain(module.variables());
                let own = all.filter(|it| it.linkage().is_some_and(|own| wanted(*it, own)));
                Vec::from_iter(own.map(|it| it.name().into_owned()))
            };
            let is_variable = |it: Value| it.kind() == keq_front_llvm::ValueKind::Variable;
            let mut exported = names(&|_, linkage| linkage <= Linkage::Weak);
            exported.extend(module.aliases().map(|it| it.name().into_owned()));
            let variables = module.variables().filter(|it| !it.is_constant_variable());
            let variables = variables.map(|it| {
                let (name, span) = (it.name(), it.span());
                let home = match it.linkage() {
                    Some(Linkage::Internal) => {
                        Home::of_private(&name, span.as_ref().map(|it| &*it.file))
                    }
                    _ => Home::Linked(name.to_string()),
                };
                (plain_name(&name), home)
            });
            Ok(Arc::new(Symbols {
                variables: variables.collect(),
                functions: survey.own_functions()?,
                file: file.clone(),
                bitcode: bitcode.to_owned(),
                exported: HashSet::from_iter(exported),
                private: names(&|it, linkage| {
                    linkage == Linkage::Internal && is_variable(it) && !it.is_constant_variable()
                }),
                imported: names(&|_, it| !matches!(it, Linkage::External | Linkage::Internal)),
                native: file.native(self, &inline_bodies(&survey))?,
            }))
        })
    }
}

pub(crate) fn inline_bodies(survey: &Survey<'_>) -> String {
    let names = survey.inline_functions().into_iter();
    names.map(emit_inline_function).collect()
}
