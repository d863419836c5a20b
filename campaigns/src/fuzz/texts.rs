//! The parsers whose samples are written down in `samples/`.

use keq_entries::{Owner, Use};
use keq_ir::Definition;
use keq_terms::Terms;
use proc_macro2::TokenStream;

use super::damage::{damaged, pick};
use super::{Files, Maker, accepted, refused};
use crate::Outcome;

/// Each sample has a part for each of `names`, and one part of it is damaged. In `samples`, an
/// empty line ends a sample, and a line `---` a part.
fn maker(
    samples: &'static str,
    names: &'static [&'static str],
    trial: fn(&Files) -> Outcome,
) -> Maker {
    let parts = |sample: &'static str| Vec::from_iter(sample.trim().split("\n---\n"));
    let samples = Vec::from_iter(samples.split("\n\n").map(parts));
    Box::new(move |_, random| {
        let [sample, other] = [(); 2].map(|()| &samples[random.usize(..samples.len())]);
        let texts = sample.iter().map(|&part| part.to_owned());
        let mut files = Vec::from_iter(names.iter().copied().zip(texts));
        let part = pick(&[0, 0, 0, names.len() - 1], random);
        files[part].1 = damaged(sample[part], other[part], random);
        Ok((files, Box::new(trial)))
    })
}

/// A refusal names a place in the text, and any other program gives well-formed code.
pub fn frml() -> Maker {
    const NAMES: [&str; 2] = ["case.frml", "requires.txt"];
    maker(include_str!("samples/frml.txt"), &NAMES, |files| {
        let (text, requires) = (&files[0].1, &files[1].1);
        let module = match keq_front_frml::parse(NAMES[0], text) {
            Ok(module) => module,
            Err(error) => {
                let text = text.replace("\r\n", "\n");
                let line = text.split(['\n', '\r']).nth(error.span.line as usize - 1);
                return match line.map(|line| line.chars().count()) {
                    Some(length) if error.span.column as usize <= length + 1 => refused(),
                    _ => Outcome::Disagrees(format!("a place outside the text: {error}")),
                };
            }
        };
        for name in module.functions() {
            let lowered = module.lower(name, Some(requires));
            let (_, program) = match lowered.or_else(|_| module.lower(name, None)) {
                Ok(lowered) => lowered,
                Err(error) => return Outcome::Disagrees(format!("no code: {error}")),
            };
            for definition in program.functions {
                if let Definition::Body(body) = definition
                    && let Err(why) = body.validate()
                {
                    return Outcome::Disagrees(format!("malformed code: {why}"));
                }
            }
        }
        accepted()
    })
}

/// A term that was read is written as text that is read as the same term.
pub fn terms() -> Maker {
    maker(include_str!("samples/terms.txt"), &["term.txt"], |files| {
        let (text, plain) = (&files[0].1, Terms::without_rewriting());
        let Ok(term) = plain.parse_text(text, |_, _| None) else {
            return refused();
        };
        let written = plain.to_text(term).unwrap_or_default();
        if !written.is_empty() && plain.parse_text(&written, |_, _| None) != Ok(term) {
            return Outcome::Disagrees(format!("it comes back changed from `{written:.200}`"));
        }
        match Terms::new().parse_text(text, |_, _| None) {
            Ok(_) => accepted(),
            Err(token) => Outcome::Disagrees(format!("with normal forms, `{token}` is refused")),
        }
    })
}

/// Options that are accepted give a record that is JSON, and entries.
pub fn attribute() -> Maker {
    const NAMES: [&str; 2] = ["options.txt", "function.rs"];
    maker(include_str!("samples/attribute.txt"), &NAMES, |files| {
        let outcome = expand(&files[0].1, &files[1].1).unwrap_or_else(refused);
        // The lexer keeps every text until it is told that no span is left.
        proc_macro2::extra::invalidate_current_thread_spans();
        outcome
    })
}

fn expand(options: &str, function: &str) -> Option<Outcome> {
    let tokens = |text: &str| text.parse::<TokenStream>().ok();
    let found = Use::parse(tokens(options)?, &tokens(function)?).ok()?;
    let owner = Owner {
        generics: Default::default(),
        qualifier: tokens("<Crc as Hasher>")?,
        self_path: tokens("Crc")?,
    };
    found
        .entries(
            "entry".to_owned(),
            function.contains("self").then_some(owner),
        )
        .ok()?;
    let record = found.record(0);
    let json = &record[record.find('{').unwrap_or(0)..];
    Some(match serde_json::from_str::<serde_json::Value>(json) {
        Ok(_) => accepted(),
        Err(why) => Outcome::Disagrees(format!("its record is not JSON: {why}")),
    })
}

pub fn hint() -> Maker {
    maker(include_str!("samples/hint.txt"), &["hint.txt"], |files| {
        keq_search::check_hint(&files[0].1).map_or_else(|_| refused(), |()| accepted())
    })
}
