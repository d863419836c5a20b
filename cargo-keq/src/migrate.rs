//! The commands of `keq-migrate`: what they need of this one, and what they print.

use clap::{Args, Subcommand};
use keq_front_rust::{CReference, Collection, Request};
use keq_migrate::{Decided, Host, coverage, init, regressions, suggest};

use crate::cli::{self, Format, Keq, completions};
use crate::console::Console;
use crate::error::Error;
use crate::outcome::{Claim, Outcome};
use crate::prove;
use crate::report::Reporter;
use crate::status::Status;

#[derive(Subcommand)]
pub enum Command {
    /// Add the `keq` dependency to a package, and say how its C is compiled
    Init(init::Flags),
    /// Propose attributes for the Rust functions that match C functions
    Suggest(suggest::Flags),
    /// List the C functions that are proven, failing, undecided or unpaired, leaves first
    Coverage(coverage::Flags),
    /// Print a script with which a shell completes `cargo keq`
    Completions(completions::Flags),
}

/// What to do about failures, besides reporting them.
#[derive(Args)]
#[command(next_help_heading = "Failures")]
pub struct Failures {
    /// Write each counterexample as a `#[test]` that fails until the function is fixed
    #[arg(long, global = true)]
    pub emit_tests: bool,
    /// Do not try whether `-fwrapv`, `domain = "common"` or a length bound would prove a pair
    #[arg(long, global = true)]
    pub no_remedies: bool,
}

/// One run of the command.
pub struct Run<'a> {
    pub keq: &'a Keq,
    pub console: Console,
}

impl Command {
    pub fn run(&self, keq: &Keq, console: Console) -> Result<Status, Error> {
        let run = Run { keq, console };
        match self {
            Self::Init(flags) => {
                console.result(init::run(&run, flags)?)?;
                Ok(Status::Success)
            }
            Self::Suggest(flags) => run.suggest(flags),
            Self::Coverage(flags) => run.coverage(flags),
            Self::Completions(flags) => completions::run(flags, console),
        }
    }
}

/// Refuses `--emit-tests` where it would do nothing.
pub fn check_flags(keq: &Keq) -> Result<(), Error> {
    match keq.command {
        None | Some(cli::Command::Build(_)) => Ok(()),
        _ if keq.failures.emit_tests => Err(Error::NoTests),
        _ => Ok(()),
    }
}

impl Run<'_> {
    fn suggest(&self, flags: &suggest::Flags) -> Result<Status, Error> {
        let found = suggest::run(self, flags)?;
        match self.keq.output.format {
            Format::Json => self.console.json(&found)?,
            _ => self.console.result(found.human())?,
        }
        Ok(match found.is_partial {
            true => Status::Error,
            false => Status::Success,
        })
    }

    fn coverage(&self, flags: &coverage::Flags) -> Result<Status, Error> {
        let (Self { keq, console }, survey) = (self, coverage::Survey::new(self, flags)?);
        let outcomes = prove::decide_all(keq, &survey.collection, Some(*console), |_, _| Ok(()))?;
        let mut coverage = survey.coverage(self, &decided(&outcomes));
        let mut reporter = Reporter::new(&keq.output, *console, &survey.collection.workspace_root);
        let upholders = outcomes.iter().filter(|it| it.1.shared.is_some());
        reporter.report.pairs = upholders
            .map(|it| reporter.describe(&it.0, &it.1))
            .collect();
        reporter.add_types(&survey.collection, keq.proving.jobs())?;
        coverage.types = reporter.report.types;
        match keq.output.format {
            Format::Json => console.json(&coverage)?,
            _ => console.result(coverage.human(keq.output.quiet))?,
        }
        Ok(match flags.shortfall(&coverage) {
            _ if coverage.is_partial() => Status::Error,
            Some(text) => {
                console.warning(&text);
                Status::NotEquivalent
            }
            None => Status::Success,
        })
    }

    /// Does nothing unless it is asked for. The report of the `outcomes` is out by now, so a
    /// failure is only shown.
    pub fn emit_tests(&self, collection: &Collection, outcomes: &[(Claim, Outcome)]) -> Status {
        if self.keq.failures.emit_tests
            && let Err(error) = regressions::emit(self, collection, &decided(outcomes))
        {
            self.console.error(&error.into());
            return Status::Error;
        }
        Status::Success
    }
}

fn decided(outcomes: &[(Claim, Outcome)]) -> Vec<Decided<'_>> {
    let each = outcomes.iter().map(|(_, outcome)| Decided {
        finding: &outcome.finding,
        verdict: outcome.verdict(),
        reason: outcome.reason_name(),
        route: outcome.route,
        profiles: &outcome.profiles,
        reference: outcome.reference.as_ref(),
    });
    each.collect()
}

impl Host for Run<'_> {
    fn request(&self) -> Request {
        self.keq.request()
    }

    fn collect(&self) -> Result<Collection, keq_front_rust::Error> {
        prove::ports::collect(self.keq)
    }

    fn jobs(&self) -> usize {
        self.keq.proving.jobs()
    }

    fn c_request(&self, reference: &CReference) -> keq_front_c::Request {
        prove::plan::c_request(reference)
    }

    fn progress(&self, verb: &str, text: &str) {
        self.console.progress(verb, text);
    }

    fn warning(&self, text: &str) {
        self.console.warning(text);
    }

    fn error(&self, error: &keq_front_c::Error) {
        self.console.error(&error.clone().into());
    }
}
