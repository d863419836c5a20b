//! `cargo keq verify`.

use keq_claim::{ObligationKind, ObligationOutcome, Options, SetupError};
use keq_explain::Verdict;
use keq_front_c::Purpose;
use keq_front_rust::{RELEASE, Route};
use keq_ir::{Clauses, Span};
use keq_report::document::{self, Excerpt, Unknown};

use super::Hindrance;
use super::compile::{SetUp, Wanted, Workshop, c_problem, is_unfit};
use super::flags::{Verifying, conjunction};
use super::operand::Operand;
use super::{enums, problem, selection, summary};
use crate::cli::{Format, Frontend, Keq};
use crate::console::Console;
use crate::engine::{Audit, Audited, Work};
use crate::error::Error;
use crate::outcome::Outcome;
use crate::pool::{self, Supervisor};
use crate::progress::Progress;
use crate::report::Reporter;
use crate::source::{Language, Source};
use crate::status::Status;

/// A function to verify.
struct Subject {
    name: String,
    span: Option<Span>,
    /// Or why it cannot be verified.
    source: Result<Source, String>,
    /// The same in `release`, if that must be verified too.
    second: Option<Result<Source, String>>,
    /// What compiling it took for granted.
    assumptions: Vec<String>,
}

type Answer = Result<Audited, Box<Outcome>>;

pub fn verify(keq: &Keq, asked: &Verifying, console: Console) -> Result<Status, Error> {
    let workshop = Workshop::new(keq, &asked.shared)?;
    let options = asked.shared.options(keq);
    let mut reporter = Reporter::new(&keq.output, console, &workshop.root);
    let release = workshop.second(&[asked.operand.language])?;
    let subjects = in_each_profile(keq, &workshop, release.as_ref(), asked);
    let subjects = subjects.map_err(|problem| abandon(&problem.error, &reporter))?;
    let progress = Progress::new(subjects.len(), !keq.output.quiet);
    let is_human = keq.output.format == Format::Human;
    let say = |lines: Vec<String>| lines.iter().try_for_each(|line| console.result(line));
    pool::run_in_order(
        &subjects,
        &Vec::from_iter(0..subjects.len()),
        keq.proving.jobs(),
        || Supervisor::new(keq.proving.max_memory.get().into()),
        |supervisor, subject| {
            let _shown = progress.begin(&subject.name);
            let mut audit = |source| audit(keq, supervisor, source, &options, &workshop);
            match (audit(&subject.source), &subject.second) {
                (first, Some(second)) if is_verified(&first) => join(first, audit(second)),
                (first, _) => first,
            }
        },
        |subject, answer| {
            if let (Some(_), Err(outcome)) = (&asked.operand.function, &answer)
                && let Verdict::Error(error) = &outcome.finding.verdict
            {
                return Err(abandon(error, &reporter));
            }
            let function = describe(&reporter, subject, answer);
            if is_human {
                progress.make_room(|| say(summary::function(&function, &keq.output)))?;
            }
            reporter.report.functions.push(function);
            Ok(())
        },
    )?;
    drop(progress);
    if is_human && !subjects.is_empty() {
        say(summary::ending(&reporter.report.functions, &keq.output))?;
    }
    reporter.finish()
}

/// The error that ends the run, with the line that it is about.
fn abandon(error: &SetupError, reporter: &Reporter) -> Error {
    let mut headline = error.headline.clone();
    let label = (error.places.first()).map(|(span, _)| reporter.label(span, String::new()));
    if let Some(Excerpt {
        before,
        marked,
        after,
        ..
    }) = label.and_then(|label| label.excerpt)
    {
        let indent = before.replace(|it| it != '\t', " ");
        headline += &format!("\n{before}{marked}{after}\n{indent}^");
    }
    problem(headline, error.help.clone()).into()
}

/// The functions of the first profile, and then those that only the `second` has.
fn in_each_profile(
    keq: &Keq,
    first: &Workshop,
    second: Option<&Workshop>,
    asked: &Verifying,
) -> SetUp<Vec<Subject>> {
    let mut all = subjects(keq, first, asked)?;
    let others = match second.map(|workshop| subjects(keq, workshop, asked)) {
        Some(Err(error)) if !error.is(Hindrance::LeftOut) => return Err(error),
        others => others.and_then(Result::ok).unwrap_or_default(),
    };
    let count = all.len();
    for other in others {
        let is_twin = |it: &&mut Subject| it.name == other.name && it.second.is_none();
        match all[..count].iter_mut().find(is_twin) {
            Some(subject) => subject.second = Some(other.source),
            None => all.push(other),
        }
    }
    Ok(all)
}

/// The obligations of `dev`, which are verified, unless those of `release` are not.
fn join(dev: Answer, release: Answer) -> Answer {
    let is_settled = is_verified(&release);
    let (mut dev, mut release) = (dev?, release?);
    let (own, other) = (&mut dev.verification, &mut release.verification);
    own.elapsed += other.elapsed;
    if is_settled {
        other.assumptions.retain(|it| !own.assumptions.contains(it));
        own.assumptions.append(&mut other.assumptions);
        return Ok(dev);
    }
    other.elapsed = own.elapsed;
    for obligation in &mut other.obligations {
        obligation.description += &format!(", in `{RELEASE}`");
    }
    Ok(release)
}

/// Compiles the function that is named, or else all.
fn subjects(keq: &Keq, workshop: &Workshop, asked: &Verifying) -> SetUp<Vec<Subject>> {
    let (Operand { file, language, .. }, flags) = (&asked.operand, &asked.shared);
    workshop.check(&[(file, *language)])?;
    let wanted = |function: &str, clauses| Wanted {
        file,
        language: *language,
        function: function.to_owned(),
        clauses,
        purpose: Some(Purpose::Verification),
    };
    if let Some(function) = &asked.operand.function {
        let clauses = Clauses {
            requires: conjunction(flags.requires.iter().chain(&flags.c_requires)),
            ..flags.extents()
        };
        return Ok(vec![compile(workshop, &wanted(function, clauses))?]);
    }
    let functions = workshop.functions(file, *language)?;
    let clauses = selection::distribute(flags, &functions)?;
    let all = functions.iter().zip(clauses);
    let all = Vec::from_iter(all.map(|(function, clauses)| wanted(&function.name, clauses)));
    let subjects = match language {
        Language::C | Language::Llvm => c_subjects(keq, workshop, &all),
        Language::Rust => rust_subjects(workshop, file, &all),
        Language::Frml => all.iter().map(|one| compile(workshop, one)).collect(),
    }?;
    if subjects.is_empty() && !keq.proving.allow_empty {
        return Err(problem(format!("{file} defines no function"), None));
    }
    Ok(subjects)
}

impl Subject {
    fn new(name: &str, source: Result<Source, String>) -> Self {
        Self {
            name: name.to_owned(),
            span: None,
            source,
            second: None,
            assumptions: Vec::new(),
        }
    }

    fn ready(wanted: &Wanted, (source, assumptions): (Source, Vec<String>)) -> Self {
        Self {
            assumptions: [assumptions, enums::assumptions(&source)].concat(),
            ..Self::new(&wanted.function, Ok(source))
        }
    }
}

fn compile(workshop: &Workshop, wanted: &Wanted) -> SetUp<Subject> {
    Ok(Subject::ready(wanted, workshop.source(wanted, None)?))
}

/// Of C or of LLVM IR. One run of clang serves all the functions of a C file.
fn c_subjects(keq: &Keq, workshop: &Workshop, all: &[Wanted]) -> SetUp<Vec<Subject>> {
    let (compiler, is_c) = (
        workshop.compiler()?,
        all.iter().all(|one| one.language == Language::C),
    );
    let requests = Vec::from_iter(all.iter().map(|one| workshop.request(one)));
    let compiled: Vec<_> = if is_c {
        let compiled = compiler.compile(&requests, keq.proving.jobs()).into_iter();
        compiled
            .map(|one| Ok((Source::C(Box::new(one?)), Vec::new())))
            .collect()
    } else {
        let read = requests
            .iter()
            .map(|request| compiler.read_module(request, None));
        read.map(|one| one.map(|(c, assumed)| (Source::Llvm(Box::new(c)), assumed)))
            .collect()
    };
    let subjects = all
        .iter()
        .zip(compiled)
        .map(|(wanted, compiled)| match compiled {
            Ok(compiled) => Ok(Subject::ready(wanted, compiled)),
            Err(error) if is_unfit(&error) => {
                Ok(Subject::new(&wanted.function, Err(error.to_string())))
            }
            Err(error) => Err(c_problem(error)),
        });
    subjects.collect()
}

/// One crate serves them all. `all` has an element for each function of the root file.
fn rust_subjects(workshop: &Workshop, name: &str, all: &[Wanted]) -> SetUp<Vec<Subject>> {
    let file = workshop.read_rust(name)?;
    let own = Vec::from_iter(file.functions.iter().filter(|one| one.is_in_root));
    // A function that a `cfg` leaves out gets none.
    let mut sources = Vec::from_iter(own.iter().map(|one| one.refusal.clone().map(Err)));
    let open = Vec::from_iter((0..own.len()).filter(|&at| sources[at].is_none()));
    let mut groups = vec![&open[..]];
    // Halving finds the functions that cannot be called, which must not cost the others' results.
    while let Some(group) = groups.pop() {
        let wanted = Vec::from_iter(group.iter().map(|&at| (own[at], &all[at].clauses)));
        match (workshop.rust(name, &file, &wanted), group) {
            (Ok(pairs), _) => {
                for (&at, pair) in group.iter().zip(pairs) {
                    sources[at] = pair.map(|pair| Ok(Source::Rust(Box::new(pair))));
                }
            }
            (Err(error), _) if !error.is(Hindrance::Entries) => return Err(error),
            (Err(_), &[at]) if all[at].clauses == Clauses::default() => {
                sources[at] = Some(Err(format!(
                    "a call to it does not compile; `cargo keq verify {name}:{}` shows why",
                    own[at].name
                )));
            }
            (Err(error), [] | [_]) => return Err(error),
            (Err(_), _) => groups.extend(group.chunks(group.len().div_ceil(2))),
        }
    }
    let subjects = own.iter().zip(sources).filter_map(|(function, source)| {
        Some(Subject {
            span: Some(function.span.clone()),
            ..Subject::new(&function.name, source?)
        })
    });
    Ok(subjects.collect())
}

fn audit(
    keq: &Keq,
    supervisor: &mut Supervisor,
    source: &Result<Source, String>,
    options: &Options,
    workshop: &Workshop,
) -> Answer {
    let source = source
        .as_ref()
        .map_err(|why| Outcome::error(why.clone(), Vec::new()))?;
    let mut attempt = |route| -> Answer {
        let work = Work::Audit(Box::new(Audit {
            source: source.clone(),
            route,
            options: options.clone(),
            directory: workshop.directory.clone(),
        }));
        supervisor.run(&work, options.timeout)?
    };
    let frontend = keq.proving.frontend;
    let first = attempt(frontend.first_route());
    let is_unsupported = |audited: &Audited| {
        (audited.verification.obligations.iter()).any(|one| one.kind == ObligationKind::Unsupported)
    };
    match frontend {
        _ if source.language() != Language::Rust => first,
        Frontend::Auto if first.as_ref().ok().is_none_or(is_unsupported) => attempt(Route::Llvm),
        Frontend::Both if is_verified(&first) => attempt(Route::Llvm),
        _ => first,
    }
}

fn is_verified(answer: &Answer) -> bool {
    (answer.as_ref()).is_ok_and(|it| it.verification.outcome() == ObligationOutcome::Verified)
}

fn describe(reporter: &Reporter, subject: &Subject, answer: Answer) -> document::Verification {
    let (span, message, obligations, assumptions, elapsed) = match answer {
        Ok(Audited { span, verification }) => {
            let obligations = reporter.obligations(&verification.obligations);
            (
                span,
                None,
                obligations,
                verification.assumptions,
                verification.elapsed,
            )
        }
        Err(outcome) => {
            let lines = outcome
                .headline()
                .into_iter()
                .chain(outcome.help().last().map(|it| &**it));
            let message = Vec::from_iter(lines).join("; ");
            let elapsed = outcome.finding.elapsed;
            (
                subject.span.clone(),
                Some(message),
                Vec::new(),
                Vec::new(),
                elapsed,
            )
        }
    };
    let gathered = match message {
        Some(_) => document::ObligationOutcome::Unknown,
        None => document::ObligationOutcome::Verified,
    };
    let assumptions = assumptions.iter().chain(&subject.assumptions);
    document::Verification {
        name: subject.name.clone(),
        location: span
            .filter(|at| at.line > 0)
            .map(|at| reporter.location(&at)),
        outcome: (obligations.iter().map(|one| one.outcome)).fold(gathered, Ord::max),
        message,
        obligations,
        assumptions: assumptions.cloned().collect(),
        seconds: elapsed.as_micros() as f64 / 1e6,
        unknown: Unknown::new(),
    }
}
