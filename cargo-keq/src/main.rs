//! `cargo keq` proves that Rust functions behave like the C that they replace.
//!
//! A run collects the pairs and compiles both sides ([`prove`]), has worker processes ([`pool`])
//! check each ([`engine`]), and hands the outcomes through the [`gate`] to a [`report`].

mod cli;
mod commands;
mod console;
mod doctor;
mod engine;
mod error;
mod gate;
mod inspection;
mod loose;
mod migrate;
mod outcome;
mod pool;
mod progress;
mod prove;
mod report;
mod source;
mod status;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Command, Invocation, Keq};
use crate::console::Console;
use crate::engine::Engine;
use crate::status::Status;

fn main() -> ExitCode {
    if let Some(status) = keq_front_rust::serve_as_rustc_wrapper() {
        return status;
    }
    // SAFETY: installs no handler. A write beyond `ulimit -f` then fails as on a full disk.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let ended = match Invocation::parse() {
        Invocation::Keq(keq) => keq_limits::with_deep_stack(|| run(&keq)),
        _ => work().map(|()| ExitCode::SUCCESS),
    };
    ended.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        Status::Error.into()
    })
}

fn run(keq: &Keq) -> ExitCode {
    let console = Console::new(&keq.output);
    let suited = keq.gate.suit(keq.command.as_ref()).map_err(Into::into);
    if let Err(error) = migrate::check_flags(keq)
        .and_then(|()| report::begin(keq))
        .and(suited)
    {
        console.error(&error);
        return Status::Error.into();
    }
    let status = match &keq.command {
        None => commands::prove(keq, &keq.filters, console).map(ExitCode::from),
        Some(Command::List { filters }) => commands::list(keq, filters, console).map(Into::into),
        Some(Command::Build(flags)) => commands::build(keq, flags, console),
        Some(Command::Merge(flags)) => gate::merge(keq, flags, console).map(ExitCode::from),
        Some(Command::Compare(asked)) => loose::compare(keq, asked, console).map(Into::into),
        Some(Command::Verify(asked)) => loose::verify(keq, asked, console).map(Into::into),
        Some(Command::Migrate(command)) => command.run(keq, console).map(ExitCode::from),
        Some(Command::Doctor) => doctor::examine(console).map(ExitCode::from),
    };
    status.unwrap_or_else(|error| {
        console.error(&error);
        report::abandon(keq, console, &error);
        Status::Error.into()
    })
}

fn work() -> io::Result<()> {
    pool::serve(|| {
        let mut engine = Engine::default();
        move |job, clock: &pool::Clock| engine.run(&job, clock)
    })
}
