//! Turns the stream of outcomes into the format that was asked for.

mod diagnostic;
mod excerpt;
mod graph;
mod human;
mod json;

use std::path::Path;

use keq_ir::Span;

use crate::cli::{Format, Output};
use crate::console::Console;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};

/// One output format. Pairs reach it in the same order on every run.
pub trait Report {
    /// The pairs that `cargo keq list` found.
    fn list(&self, claims: &[Claim]) -> Result<(), Error>;

    /// One pair's outcome, as soon as it and all before it are known.
    fn pair(&self, _claim: &Claim, _outcome: &Outcome) -> Result<(), Error> {
        Ok(())
    }

    /// All outcomes. A run that is cut short never gets here.
    fn finish(&self, pairs: &[(&Claim, Outcome)]) -> Result<(), Error>;
}

/// The report that `output` asks for. It gives paths inside `root` relative to it.
pub fn new<'a>(output: &'a Output, console: Console, root: &'a Path) -> Box<dyn Report + 'a> {
    match output.format {
        Format::Human => Box::new(human::Human {
            output,
            console,
            root,
        }),
        Format::Json => Box::new(json::Json {
            output,
            console,
            root,
        }),
    }
}

/// `span` as it is shown.
fn relative(span: &Span, root: &Path) -> Span {
    let file = Path::new(&*span.file);
    let file = file.strip_prefix(root).unwrap_or(file);
    Span {
        file: file.to_string_lossy().into(),
        ..span.clone()
    }
}

/// The outcome's notes, each with its place in front.
fn notes(outcome: &Outcome, root: &Path) -> impl Iterator<Item = String> {
    outcome.finding.notes.iter().map(|note| match &note.span {
        Some(span) => format!("{}: {}", relative(span, root), note.text),
        None => note.text.clone(),
    })
}
