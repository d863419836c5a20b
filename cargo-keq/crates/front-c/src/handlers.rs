//! The functions through which other files handle the values of a represented type.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use keq_front_llvm::{Context, Linkage};
use keq_ir::Span;

use crate::compiler::in_parallel;
use crate::file::CFile;
use crate::survey::{Survey, is_in_header, signature};
use crate::{Compiler, Error, Meanings, Represented, Request, types};

/// A function that takes or returns a type, however deep within another.
#[derive(Clone, Debug)]
pub struct Handler {
    /// Its name in the source, after macros.
    pub name: String,
    /// Where it is defined.
    pub span: Span,
    /// Whether it is `static`, and then it is in a header.
    pub is_static: bool,
    /// The [id](crate::TypeRequest::id) of each such type.
    pub types: BTreeSet<usize>,
    /// Those of them that its file takes from their own declarations, and not from like ones.
    pub included_types: BTreeSet<usize>,
}

impl Compiler {
    /// For each request, in order: those that its file and its sources define for its types.
    pub fn handlers(&self, requests: &[Request], jobs: usize) -> Vec<Result<Vec<Handler>, Error>> {
        let (mut meanings, mut known) = (Meanings::default(), HashMap::new());
        let mut files = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            for name in [&request.file].into_iter().chain(&request.sources) {
                let shipped = self.known(request, name, &mut meanings, &mut known, jobs);
                files.push((index, shipped.and_then(|it| it.unit(self, None))));
            }
        }
        let mut found = in_parallel(
            files.into_iter().enumerate().collect(),
            jobs,
            |(at, (index, file))| {
                let types = &requests[index].types;
                (
                    at,
                    index,
                    file.and_then(|(file, _)| self.handlers_in(&file, types)),
                )
            },
        );
        found.sort_by_key(|it| it.0);
        let mut all = vec![Ok(Vec::new()); requests.len()];
        for (_, index, handlers) in found {
            match (&mut all[index], handlers) {
                (Ok(earlier), Ok(handlers)) => earlier.extend(handlers),
                (Ok(_), failure) => all[index] = failure,
                (Err(_), _) => {}
            }
        }
        all
    }

    fn handlers_in(&self, file: &CFile, among: &[Represented]) -> Result<Vec<Handler>, Error> {
        let context = Context::new(self.library())?;
        let survey = Survey::new(self, &context, file, &file.compile(self, "")?)?;
        let included = file.included(self)?;
        let real = |path: &PathBuf| path.canonicalize().ok();
        let included = BTreeSet::from_iter(included.files.iter().filter_map(real));
        let mut all = Vec::new();
        for (name, &function) in &survey.functions {
            let is_static = function.linkage() == Some(Linkage::Internal);
            let Some(span) = function
                .span()
                .filter(|_| !is_static || is_in_header(function))
            else {
                continue;
            };
            let (own, mut ids) = (signature(name, function), BTreeSet::new());
            for ty in own.parameters.iter().map(|it| it.1).chain([own.result]) {
                let (ty, mut declared) = (types::describe_among(ty, among), Vec::new());
                ty.add_declared(&mut declared);
                let counterparts = declared.iter().flat_map(|it| &it.declaration.counterparts);
                ids.extend(counterparts.map(|it| it.id));
            }
            let is_included = |it: &&Represented| {
                ids.contains(&it.counterpart.id)
                    && (it.declared_in.as_ref()).is_none_or(|it| included.contains(it))
            };
            all.extend((!ids.is_empty()).then(|| Handler {
                name: name.clone(),
                span,
                is_static,
                included_types:
                    (among.iter().filter(is_included).map(|it| it.counterpart.id)).collect(),
                types: ids.clone(),
            }));
        }
        all.sort_by_key(|it| (it.span.file.clone(), it.span.line, it.name.clone()));
        Ok(all)
    }
}
