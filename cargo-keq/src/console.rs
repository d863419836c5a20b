//! The two output streams: results on stdout, and everything else on stderr.

use std::fmt::Display;
use std::io::{self, Write};

use annotate_snippets::{Group, Level, Renderer};
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

use crate::cli::Output;
use crate::error::Error;

/// Writes to the user, in colour where that is wanted.
#[derive(Clone, Copy)]
pub struct Console {
    color: ColorChoice,
    quiet: bool,
}

impl Console {
    pub fn new(output: &Output) -> Self {
        Self {
            color: match output.color {
                clap::ColorChoice::Auto => ColorChoice::Auto,
                clap::ColorChoice::Always => ColorChoice::Always,
                clap::ColorChoice::Never => ColorChoice::Never,
            },
            quiet: output.quiet,
        }
    }

    /// Writes a line of results for people.
    pub fn result(&self, text: impl Display) -> Result<(), Error> {
        write_result(AutoStream::new(io::stdout().lock(), self.color), text)
    }

    /// Writes results for programs, exactly as they are.
    pub fn data(&self, text: impl Display) -> Result<(), Error> {
        write_result(io::stdout().lock(), text)
    }

    /// Writes a line of progress as cargo does.
    pub fn progress(&self, verb: &str, text: impl Display) {
        if !self.quiet {
            self.remark(format_args!("{GOOD}{verb:>12}{GOOD:#} {text}"));
        }
    }

    /// Says why the run cannot go on.
    pub fn error(&self, error: &Error) {
        let help = error
            .help()
            .map(|help| Level::HELP.message(printable(&help)));
        let title = Level::ERROR.primary_title(printable(&error.to_string()));
        self.remark(Renderer::styled().render(&[Group::with_title(title).elements(help)]));
    }

    fn remark(&self, text: impl Display) {
        // There is nowhere left to report a failure to.
        let _ = writeln!(AutoStream::new(io::stderr().lock(), self.color), "{text}");
    }
}

/// A reader that has gone away changes nothing, so that the status of `cargo keq | head` still
/// tells the truth.
fn write_result(mut stdout: impl Write, text: impl Display) -> Result<(), Error> {
    match stdout.write_all(format!("{text}\n").as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(()),
    }
}

pub const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();
pub const BAD: Style = AnsiColor::BrightRed.on_default().bold();
pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();

/// `text` with its control characters spelled out, so that a name or a value cannot drive the
/// terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// `1 pair`, `2 pairs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
