//! Gathers the stream of outcomes into a report, and shows that in the format that was asked for.

mod convert;
mod excerpt;
mod files;
mod history;
mod obligations;
mod sources;
mod types;

use std::cell::LazyCell;
use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use keq_report::document::{Root, SCHEMA};
use keq_report::human::{self, Human};
use keq_report::{Abandoned, Listing, Pair, Report, github, html, junit, markdown, sarif};

use crate::cli::{Command, Format, Keq, Output};
use crate::console::Console;
use crate::error::Error;
use crate::outcome::Claim;
use crate::status::Status;

/// Refuses the formats that the command cannot give, and takes down an earlier run's page.
pub fn begin(keq: &Keq) -> Result<(), Error> {
    let Output { format, html, .. } = &keq.output;
    if has_results(keq) {
        let take_down = |folder: &PathBuf| files::write_page(folder, &html::unfinished());
        return html.iter().try_for_each(take_down);
    }
    let is_list = matches!(keq.command, Some(Command::List { .. }));
    match format {
        _ if html.is_some() => Err(no_results("--html")),
        Format::Human | Format::Json => Ok(()),
        Format::Markdown if is_list => Ok(()),
        other => Err(unfit(*other)),
    }
}

/// Says in the report's place that there is none. JSON has no document for that.
pub fn abandon(keq: &Keq, console: Console, error: &Error) {
    let is_after_the_report = matches!(error, Error::Build(_) | Error::Output(_) | Error::Page(..));
    if is_after_the_report || !has_results(keq) {
        return;
    }
    let run = Abandoned {
        error: error.to_string(),
        help: error.help(),
    };
    let text = match keq.output.format {
        Format::Human | Format::Json => None,
        Format::Junit => Some(junit::abandoned(&run)),
        Format::Sarif => Some(sarif::abandoned(&run)),
        Format::Markdown => Some(markdown::abandoned(&run)),
        Format::Github => {
            files::append_to_summary(&markdown::abandoned(&run), console);
            Some(github::abandoned(&run))
        }
    };
    let folder = keq.output.html.as_ref();
    let page = folder.map(|folder| files::write_page(folder, &html::abandoned(&run)));
    let printed = text.map(|text| console.data(text));
    for error in page.into_iter().chain(printed).filter_map(Result::err) {
        console.error(&error);
    }
}

fn has_results(keq: &Keq) -> bool {
    matches!(
        keq.command,
        None | Some(
            Command::Build(_) | Command::Merge(_) | Command::Compare(_) | Command::Verify(_)
        )
    )
}

fn no_results(flag: &str) -> Error {
    Error::NoResults { flag: flag.into() }
}

fn unfit(format: Format) -> Error {
    let value = format.to_possible_value().unwrap_or_default();
    no_results(&format!("--format {}", value.get_name()))
}

/// Makes one run's report. Pairs reach it in the same order on every run.
pub struct Reporter<'a> {
    output: &'a Output,
    console: Console,
    /// What is known so far.
    pub report: Report,
}

impl<'a> Reporter<'a> {
    /// It gives the paths inside `root` relative to that.
    pub fn new(output: &'a Output, console: Console, root: &Path) -> Self {
        // Where git is missing, GitHub's checkout is an archive without `.git`.
        let checkout = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
        let is_top = |it: &&Path| it.join(".git").exists() || checkout.as_deref() == Some(it);
        let repository = root.ancestors().find(is_top);
        let root = Root {
            workspace_root: root.to_string_lossy().into(),
            repository_root: repository.map(|folder| folder.to_string_lossy().into()),
        };
        Self {
            output,
            console,
            report: Report::new(root, Vec::new()),
        }
    }

    /// Shows the pairs that `cargo keq list` found.
    pub fn list(self, claims: &[Claim]) -> Result<(), Error> {
        let listing = Listing {
            schema: SCHEMA,
            pairs: claims.iter().map(|claim| self.claim(claim)).collect(),
            root: self.report.root.clone(),
        };
        match self.output.format {
            Format::Human => self.say(&human::list(&listing)),
            Format::Json => self.console.json(&listing),
            Format::Markdown => self.console.data(markdown::list(&listing)),
            other => Err(unfit(other)),
        }
    }

    /// Takes the next pair, and shows it at once if the format can.
    pub fn add(&mut self, pair: Pair) -> Result<(), Error> {
        if self.output.format == Format::Human {
            self.say(&self.human().pair(&pair))?;
        }
        self.report.pairs.push(pair);
        Ok(())
    }

    /// Shows the rest. A run that is cut short never gets here.
    pub fn finish(self) -> Result<Status, Error> {
        let (report, console) = (&self.report, self.console);
        // The JSON and the terminal show what follows from the code alone.
        let with_history = LazyCell::new(|| history::with_suspects(report.clone()));
        match self.output.format {
            // `verify` has shown its own.
            Format::Human if !report.functions.is_empty() => {}
            Format::Human => self.say(&self.human().ending(report))?,
            Format::Json => console.json(report)?,
            Format::Junit => console.data(junit::render(report))?,
            Format::Sarif => console.data(sarif::render(&with_history))?,
            Format::Markdown => console.data(markdown::render(&with_history))?,
            Format::Github => {
                console.data(github::render(&with_history))?;
                files::append_to_summary(&markdown::render(&with_history), console);
            }
        }
        if let Some(folder) = &self.output.html {
            files::write_page(folder, &html::render(&with_history))?;
            console.progress("Generated", folder.join("index.html").display());
        }
        Ok(report.standing().into())
    }

    fn human(&self) -> Human {
        Human {
            quiet: self.output.quiet,
            verbose: self.output.verbose > 0,
            graph: self.output.graph,
        }
    }

    fn say(&self, lines: &[String]) -> Result<(), Error> {
        lines.iter().try_for_each(|line| self.console.result(line))
    }
}
