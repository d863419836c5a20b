//! Collects the pairs, for which the C of a port has to be read first.

use std::path::{Path, PathBuf};

use keq_front_rust::{CReader, CReference, Collection, Definitions};

use super::plan;
use crate::cli::Keq;

/// The pairs of the selected packages.
pub fn collect(keq: &Keq) -> Result<Collection, keq_front_rust::Error> {
    let jobs = keq.proving.jobs();
    keq_front_rust::collect(&keq.request(), &Reader { jobs })
}

struct Reader {
    jobs: usize,
}

impl CReader for Reader {
    fn definitions(
        &self,
        c: &CReference,
        files: &[PathBuf],
        directory: &Path,
        sysroot: &Path,
    ) -> Result<Vec<Definitions>, String> {
        let unreadable = |error: keq_front_c::Error| {
            let help = error.help(keq_ir::Spelling::Attribute);
            let help = help.map_or(String::new(), |it| format!("\n{it}"));
            format!("cannot read a port's `c_files`: {error}{help}")
        };
        let compiler = plan::c_compiler(directory, sysroot).map_err(unreadable)?;
        let all = compiler.definitions(&plan::c_request(c), files, self.jobs);
        let each = all
            .map_err(unreadable)?
            .into_iter()
            .map(|unit| Definitions {
                functions: unit.functions.clone(),
                uses_type: Box::new(move |name| compiler.uses_type(&unit, name).unwrap_or(false)),
            });
        Ok(each.collect())
    }
}
