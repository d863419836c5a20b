//! `cargo keq compare`.

use std::{panic, path, thread};

use keq_claim::Options;
use keq_explain::Verdict;
use keq_front_rust::RELEASE;
use keq_ir::Span;

use super::Hindrance;
use super::compile::{SetUp, Wanted, Workshop, c_problem};
use super::flags::Comparison;
use super::{extents, problem, roles};
use crate::cli::Keq;
use crate::console::Console;
use crate::engine::Task;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::prove::{self, Build, Entry, Second};
use crate::report::Reporter;
use crate::source::{Language, Source};
use crate::status::Status;

/// Both sides, compiled.
struct Prepared {
    /// The checker's reference, and then its candidate.
    sources: [Source; 2],
    /// What compiling them took for granted.
    assumptions: Vec<String>,
}

pub fn compare(keq: &Keq, asked: &Comparison, console: Console) -> Result<Status, Error> {
    let (a, b) = (&asked.reference, &asked.candidate);
    let functions =
        [(a, b), (b, a)].map(|(own, other)| own.function.as_ref().or(other.function.as_ref()));
    let [Some(reference), Some(candidate)] = functions else {
        let help = format!("name it after a file, as in `{}:f`", a.file);
        return Err(problem("no function is named", Some(help)).into());
    };
    let workshop = Workshop::new(keq, &asked.shared)?;
    let mut claim = Claim {
        name: candidate.clone(),
        package: b.file.clone(),
        file: Some(a.file.clone()),
        function: reference.clone(),
        span: Span {
            file: path::absolute(&b.file)
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            line: 0,
            column: 0,
        },
        languages: [a.language, b.language],
    };
    let sides = asked.sides([reference, candidate]);
    let prepared = prepare(keq, &workshop, &sides);
    let outcome = match prepared {
        Ok(prepared) => decide(keq, asked, &workshop, &claim, &sides, prepared)?,
        Err(problem) => Outcome::unchecked(Verdict::Error(problem.error)),
    };
    claim.span = outcome.candidate.clone().unwrap_or(claim.span);

    let mut reporter = Reporter::new(&keq.output, console, &workshop.root);
    let mut pair = reporter.describe(&claim, &outcome);
    pair.claim.package = None;
    // Bitcode has no lines, and a function that was not found has no place.
    pair.claim.location.take_if(|at| at.line == 0);
    pair.claim.reference.location.take_if(|at| at.line == 0);
    pair.labels.retain(|label| label.location.line > 0);
    reporter.add(pair)?;
    reporter.finish()
}

/// Compiles both sides, at once where neither needs the other.
fn prepare(keq: &Keq, workshop: &Workshop, sides: &[Wanted; 2]) -> SetUp<Prepared> {
    workshop.check(&sides.each_ref().map(|side| (side.file, side.language)))?;
    let module_beside_c = |module: &Wanted, c: &Wanted| {
        let c = workshop.source(c, None)?;
        let module = workshop.source(module, c.0.compiled().map(|c| &c.side))?;
        SetUp::Ok([module, c])
    };
    let [(mut reference, first), (mut candidate, second)] =
        match sides.each_ref().map(|it| it.language) {
            [Language::C, Language::C] => {
                let requests = sides.each_ref().map(|side| workshop.request(side));
                let mut compiled = workshop.compiler()?.compile(&requests, keq.proving.jobs());
                let mut next = || {
                    compiled
                        .remove(0)
                        .map(|c| (Source::C(Box::new(c)), Vec::new()))
                };
                [next().map_err(c_problem)?, next().map_err(c_problem)?]
            }
            [Language::Llvm, Language::C] => module_beside_c(&sides[0], &sides[1])?,
            [Language::C, Language::Llvm] => {
                let [module, c] = module_beside_c(&sides[1], &sides[0])?;
                [c, module]
            }
            _ => thread::scope(|scope| {
                let first = keq_limits::deep_thread()
                    .spawn_scoped(scope, || workshop.source(&sides[0], None))
                    .map_err(|cause| problem(format!("cannot start a thread: {cause}"), None))?;
                let second = workshop.source(&sides[1], None);
                let first = first
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause));
                SetUp::Ok([first?, second?])
            })?,
        };
    if let (Source::C(theirs) | Source::Llvm(theirs), Source::C(own) | Source::Llvm(own)) =
        (&mut reference, &mut candidate)
    {
        keq_front_c::relate(theirs, own);
    }
    let fresh = Vec::from_iter(second.into_iter().filter(|text| !first.contains(text)));
    Ok(Prepared {
        assumptions: [first, fresh].concat(),
        sources: [reference, candidate],
    })
}

/// `sources`, with the Rust among them as `workshop` builds it.
fn rebuild(
    workshop: &Workshop,
    sides: &[Wanted; 2],
    mut sources: [Source; 2],
) -> SetUp<[Source; 2]> {
    for (source, side) in sources.iter_mut().zip(sides) {
        if side.language == Language::Rust {
            (*source, _) = workshop.source(side, None)?;
        }
    }
    Ok(sources)
}

fn decide(
    keq: &Keq,
    asked: &Comparison,
    workshop: &Workshop,
    claim: &Claim,
    sides: &[Wanted; 2],
    prepared: Prepared,
) -> Result<Outcome, Error> {
    let (pairing, [reference, candidate]) = (&asked.pairing, &prepared.sources);
    let open = extents::open_pointers(candidate);
    let guessed = extents::guessed_pointers(candidate, &asked.shared.extents());
    let claim = Claim {
        languages: [reference.language(), candidate.language()],
        ..claim.clone()
    };
    let mut extras = keq.inspection.extras(&workshop.directory);
    let mut build = |[reference, candidate]: [Source; 2], claim: &Claim| Build {
        profile: (reference.rust().or(candidate.rust())).map(|it| it.profile.clone()),
        task: Ok(Task {
            broken_types: Vec::new(),
            options: Options {
                debug_assertions: candidate
                    .rust()
                    .is_some_and(|it| it.krate.has_debug_checks()),
                common_domain: pairing.domain.is_some(),
                on_undefined: pairing.on_undefined(),
                ignore_result: (pairing.returns.as_ref())
                    .is_some_and(|map| map.trim() == roles::IGNORE),
                ignores: pairing.ignores.clone(),
                disjoint: pairing.disjoint.clone(),
                is_turned: asked.is_turned(),
                guessed: guessed.clone(),
                has_panics: claim.languages.contains(&Language::Rust),
                written_lengths: extents::written_lengths(&candidate),
                ..asked.shared.options(keq)
            },
            reference,
            candidate,
            extras: extras(claim),
            directory: workshop.directory.clone(),
        }),
    };
    let first = build(prepared.sources.clone(), &claim);
    let release = workshop.second(&claim.languages)?;
    let second = match (release.as_ref()).map(|it| rebuild(it, sides, prepared.sources)) {
        None => Second::None,
        Some(Ok(sources)) => Second::Build(Box::new(build(sources, &claim.in_profile(RELEASE)))),
        Some(Err(error)) if error.is(Hindrance::LeftOut) => Second::Absent(RELEASE),
        Some(Err(problem)) => Second::Build(Box::new(Build {
            profile: Some(RELEASE.to_owned()),
            task: Err(Outcome::unchecked(Verdict::Error(problem.error))),
        })),
    };
    let entries = [Entry {
        claim,
        first,
        second,
    }];
    let mut decided =
        prove::decide_entries(keq, &entries, &workshop.directory, None, |_, _| Ok(()))?;
    let (_, mut outcome) = decided.remove(0);
    if asked.is_turned() {
        roles::turn_back(&mut outcome);
    }
    outcome.finding.assumptions.extend(prepared.assumptions);
    extents::ask_for_lengths(&mut outcome.finding, &open);
    extents::doubt_guesses(&mut outcome.finding, &guessed);
    Ok(outcome)
}
