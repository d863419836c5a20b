//! Finding the pairs of a port whose entries do not compile, so that they stop no other.

use std::collections::BTreeMap;
use std::path::Path;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};

use crate::compile::{self, Arities};
use crate::graph::Unit;
use crate::invocation::EXPANSION_VARIABLE;
use crate::survey::{Placement, Survey, Use};
use crate::{Error, files};

/// Refuses those of the survey's uses.
pub fn vet(unit: &Unit, survey: &mut Survey, directory: &Path) -> Result<(), Error> {
    let note = unit.note(directory, "vetted");
    let refuse = |survey: &mut Survey, refused: &BTreeMap<usize, String>| {
        for found in &mut survey.uses {
            if let Some(why) = refused.get(&found.record.number) {
                found.placement = Placement::Refused(why.clone());
            }
        }
    };
    let refused = files::cached(&note, &unit.id, || {
        let (mut survey, mut refused) = (survey.clone(), BTreeMap::new());
        // The compiler stops at the first stage that fails, so a later one may have more to say.
        loop {
            let errors = errors(unit, &survey, &note)?;
            let Some(first) = errors.first() else {
                return Ok(refused);
            };
            let known = refused.len();
            for (error, found) in errors.iter().flat_map(|it| blamed(it, unit, &survey)) {
                let why = || format!("its options or its call do not compile: {}", error.message);
                refused.entry(found.record.number).or_insert_with(why);
            }
            if refused.len() == known {
                let text = first.rendered.as_ref().unwrap_or(&first.message);
                return Err(Error::Attribute(text.clone()));
            }
            refuse(&mut survey, &refused);
        }
    })?;
    refuse(survey, &refused);
    Ok(())
}

/// What rustc finds wrong with the crate and its entries. Its files go beside `note`.
fn errors(unit: &Unit, survey: &Survey, note: &Path) -> Result<Vec<Diagnostic>, Error> {
    let plan = note.with_extension("plan");
    files::write(&plan, compile::plan(survey, &Arities::new()))?;
    let mut rustc = unit.invocation.command();
    rustc
        .args(unit.checked_arguments())
        .args(["--cap-lints=allow", "--force-warn=overflowing_literals"])
        .args(["--error-format=json", "--emit=metadata", "-o"])
        .arg(note.with_extension("rmeta"))
        .env(EXPANSION_VARIABLE, &plan);
    let output = compile::output(&mut rustc)?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let all = (stderr.lines()).filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
    let errors = Vec::from_iter(all.filter(|it| match it.level {
        DiagnosticLevel::Error => true,
        _ => compile::is_wrapped_literal(it, unit, survey),
    }));
    match errors.is_empty() {
        true => compile::succeeded(output, unit, "check").map(|_| errors),
        false => Ok(errors),
    }
}

/// The uses in whose attribute or signature the error is.
fn blamed<'a>(
    error: &'a Diagnostic,
    unit: &'a Unit,
    survey: &'a Survey,
) -> impl Iterator<Item = (&'a Diagnostic, &'a Use)> {
    let outer = |span: &&'a DiagnosticSpan| Some(&span.expansion.as_ref()?.span);
    let is_in = move |found: &&Use| {
        let spans = error.spans.iter().filter(|span| span.is_primary);
        let mut spans = spans.flat_map(|span| std::iter::successors(Some(span), outer));
        spans.any(|span| {
            found
                .record
                .attribute
                .holds(span, &unit.invocation.directory)
        })
    };
    survey.uses.iter().filter(is_in).map(move |it| (error, it))
}
