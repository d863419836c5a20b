//! `cargo keq completions`: scripts that complete `cargo keq …`, and leave the rest to cargo's own.

use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::aot::{Bash, Fish, Zsh, generate};

use crate::cli::Invocation;
use crate::console::Console;
use crate::error::Error;
use crate::status::Status;

#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// The shell
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(flags: &Flags, console: Console) -> Result<Status, Error> {
    let cargo = Invocation::command();
    let keq = cargo.find_subcommand("keq").expect("it is ours");
    // Filters cannot be completed, and zsh would take a command's name for one.
    let mut keq = clap::Command::new("keq")
        .version(env!("CARGO_PKG_VERSION"))
        .args(keq.get_arguments().filter(|it| !it.is_positional()))
        .subcommands(keq.get_subcommands())
        .disable_help_subcommand(true);
    let mut script = Vec::new();
    let glue = match flags.shell {
        Shell::Bash => {
            generate(Bash, &mut keq, "keq", &mut script);
            include_str!("glue.bash")
        }
        // Cargo's own script calls the function `_cargo-keq`.
        Shell::Zsh => {
            generate(Zsh, &mut keq, "cargo-keq", &mut script);
            include_str!("glue.zsh")
        }
        // Its completions add up, so these need only their conditions.
        Shell::Fish => {
            let cargo = clap::Command::new("cargo").subcommand(keq);
            let mut cargo = cargo.disable_help_flag(true).disable_help_subcommand(true);
            generate(Fish, &mut cargo, "cargo", &mut script);
            "complete -c cargo -n '__fish_cargo_keq_using_subcommand keq; \
             and __fish_seen_subcommand_from completions' -f -a 'bash zsh fish'"
        }
    };
    // Another script for cargo may have functions of the generated names.
    let script = String::from_utf8_lossy(&script).replace("__fish_cargo_", "__fish_cargo_keq_");
    console.data((script + glue).trim_end())?;
    Ok(Status::Success)
}
