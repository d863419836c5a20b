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

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Command, Invocation};
use crate::console::Console;
use crate::engine::Engine;
use crate::status::Status;

fn main() -> ExitCode {
    if let Some(status) = keq_front_rust::serve_as_rustc_wrapper() {
        return status;
    }
    let Invocation::Keq(keq) = Invocation::parse() else {
        return work();
    };
    let console = Console::new(&keq.output);
    let suited = keq.gate.suit(keq.command.as_ref()).map_err(Into::into);
    if let Err(error) = migrate::check_flags(&keq)
        .and_then(|()| report::begin(&keq))
        .and(suited)
    {
        console.error(&error);
        return Status::Error.into();
    }
    let status = match &keq.command {
        None => commands::prove(&keq, &keq.filters, console).map(ExitCode::from),
        Some(Command::List { filters }) => commands::list(&keq, filters, console).map(Into::into),
        Some(Command::Build(flags)) => commands::build(&keq, flags, console),
        Some(Command::Merge(flags)) => gate::merge(&keq, flags, console).map(ExitCode::from),
        Some(Command::Compare(asked)) => loose::compare(&keq, asked, console).map(Into::into),
        Some(Command::Verify(asked)) => loose::verify(&keq, asked, console).map(Into::into),
        Some(Command::Migrate(command)) => command.run(&keq, console).map(ExitCode::from),
        Some(Command::Doctor) => doctor::examine(console).map(ExitCode::from),
    };
    status.unwrap_or_else(|error| {
        console.error(&error);
        report::abandon(&keq, console, &error);
        Status::Error.into()
    })
}

fn work() -> ExitCode {
    let served = pool::serve(|| {
        let mut engine = Engine::default();
        move |job, clock: &pool::Clock| engine.run(&job, clock)
    });
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            Status::Error.into()
        }
    }
}
