//! The types that have `represents`, each with the C functions that must be proven to close it.

use std::path::Path;

use keq_front_rust::{Collection, RepresentedType};
use keq_ir::Span;
use keq_report::document::{Location, Type, TypeFunction, Unknown, Upheld};

use super::Reporter;
use crate::error::Error;
use crate::outcome::Outcome;
use crate::prove::{plan, types};

impl Reporter<'_> {
    /// Adds the collection's types to the report, and settles them by the pairs that it has.
    pub fn add_types(&mut self, collection: &Collection, jobs: usize) -> Result<(), Error> {
        let Some(first) = collection.types.first() else {
            return Ok(());
        };
        let compiler = plan::c_compiler(&collection.directory, first.krate.sysroot())?;
        let surveyed = types::survey(compiler, &collection.types, jobs);
        let mut all = Vec::<Type>::new();
        for (own, functions) in collection.types.iter().zip(surveyed) {
            let known =
                (all.iter()).position(|it| it.name == own.name && it.package == own.package);
            let at = known.unwrap_or(all.len());
            all.extend(known.is_none().then(|| self.bare_type(own)));
            let entry = &mut all[at];
            if !entry.profiles.contains(&own.profile) {
                entry.profiles.push(own.profile.clone());
            }
            let functions = functions.unwrap_or_else(|broken| {
                (entry.message, entry.help) = (Some(broken.problem), broken.help);
                Vec::new()
            });
            for function in functions {
                let function = TypeFunction {
                    location: self.real_location(&function.span),
                    name: function.name,
                    is_static: function.is_static,
                    pair: None,
                    unknown: Unknown::new(),
                };
                if !entry.functions.contains(&function) {
                    entry.functions.push(function);
                }
            }
        }
        self.report.types = all;
        self.report.settle_types();
        Ok(())
    }

    fn bare_type(&self, own: &RepresentedType) -> Type {
        Type {
            name: own.name.clone(),
            package: own.package.clone(),
            location: self.location(&own.attribute),
            reference: own.c_type.clone(),
            file: own.file.file.clone(),
            closed: false,
            missing: Vec::new(),
            provisos: Vec::new(),
            functions: Vec::new(),
            profiles: Vec::new(),
            message: None,
            help: Vec::new(),
            was_closed: false,
            unknown: Unknown::new(),
        }
    }

    /// What the outcome does towards closing types.
    pub(super) fn upheld(&self, outcome: &Outcome) -> Option<Upheld> {
        let proof = outcome.proof().filter(|it| it.bounds.is_empty())?;
        let shared = outcome.shared.as_ref()?;
        Some(Upheld {
            types: shared.types.clone(),
            function: shared.function.clone(),
            file: self.real_location(outcome.reference.as_ref()?).file,
            provisos: proof.provisos.clone(),
            unknown: Unknown::new(),
        })
    }

    /// The same for each spelling of a file's path.
    fn real_location(&self, span: &Span) -> Location {
        let real = |path: &str| Path::new(path).canonicalize().unwrap_or(path.into());
        let (file, root) = (real(&span.file), real(&self.report.root.workspace_root));
        Location::line(
            file.strip_prefix(root).unwrap_or(&file).to_string_lossy(),
            span.line,
        )
    }
}
