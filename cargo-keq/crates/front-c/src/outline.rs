//! The functions that a file defines, and which of them use which.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use keq_front_llvm::{Context, Linkage, Value, ValueKind};
use keq_ir::{Side, Span, Statuses};

use crate::compiler::in_parallel;
use crate::entries::Entries;
use crate::file::CFile;
use crate::survey::Survey;
use crate::{Compiler, Error, Meanings, Request, measure, statuses};
use keq_ir::Measure;

/// What a file defines, itself or in the files that it includes. System headers are left out.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The real paths of the file and of those that it includes.
    pub files: BTreeSet<PathBuf>,
    /// By file and line.
    pub functions: Vec<Function>,
}

/// A function with a body.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in the source, after macros.
    pub name: String,
    /// Where it is defined. The path is the real one.
    pub span: Span,
    /// As C writes it.
    pub signature: String,
    /// Whether other files cannot name it.
    pub is_static: bool,
    /// The functions that it calls or takes the address of, itself or through a table.
    pub uses: BTreeSet<String>,
    /// It as the reference of a pair without options, or why it cannot be one.
    pub side: Result<Side, Error>,
    /// For each of that side's parameters.
    pub measures: Vec<Measure>,
    /// What that side returns.
    pub statuses: Statuses,
}

impl Compiler {
    /// Outlines each request's file, in order. Only the fields that decide how that file is
    /// compiled are read.
    pub fn outline(&self, requests: &[Request], jobs: usize) -> Vec<Result<Outline, Error>> {
        let mut meanings = Meanings::default();
        let mut file = |request: &Request| {
            let file = CFile::new(&request.directory, &request.file)?;
            Ok(file.with_flags(meanings.likely_flags(request, &request.file)?))
        };
        let files = requests.iter().map(&mut file).enumerate();
        let mut outlines = in_parallel(files.collect(), jobs, |(index, file)| {
            (index, file.and_then(|file| self.outline_one(&file)))
        });
        outlines.sort_by_key(|(index, _)| *index);
        outlines.into_iter().map(|(_, outline)| outline).collect()
    }

    fn outline_one(&self, file: &CFile) -> Result<Outline, Error> {
        let bitcode = file.compile(self, "")?;
        let context = Context::new(self.library())?;
        let survey = Survey::new(self, &context, file, &bitcode)?;
        let mut functions = Vec::new();
        for (name, span) in survey.own_functions()? {
            let (name, value) = (&name, survey.functions[&name]);
            let signature = survey.function(name)?;
            let order = Vec::from_iter(0..signature.parameters.len());
            let side = Entries::new(&signature, None, &[], &order, &[]).map(|entries| entries.side);
            functions.push(Function {
                name: name.clone(),
                span,
                signature: signature.text(),
                is_static: value.linkage() == Some(Linkage::Internal),
                uses: uses(value),
                measures: side
                    .as_ref()
                    .map_or(Vec::new(), |it| measure::of(it, value)),
                statuses: (side.as_ref().map(|it| statuses::of(it, value))).unwrap_or_default(),
                side,
            });
        }
        let included = file.included(self)?;
        let real = |paths: &BTreeSet<PathBuf>| {
            BTreeSet::from_iter(paths.iter().filter_map(|path| path.canonicalize().ok()))
        };
        let files = &real(&included.files) - &real(&included.system);
        Ok(Outline { files, functions })
    }
}

fn uses(function: Value<'_>) -> BTreeSet<String> {
    let mut pending = Vec::from_iter(function.instructions().flat_map(Value::operands));
    let (mut seen, mut names) = (HashSet::new(), BTreeSet::new());
    while let Some(value) = pending.pop() {
        match value.kind() {
            ValueKind::Function => _ = names.insert(value.name().into_owned()),
            ValueKind::Variable
            | ValueKind::Alias
            | ValueKind::Aggregate
            | ValueKind::Expression
                if seen.insert(value) =>
            {
                pending.extend(value.operands());
            }
            _ => {}
        }
    }
    names
}
