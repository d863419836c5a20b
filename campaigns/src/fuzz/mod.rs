//! Our parsers must answer any text: with a result or a refusal, never with a panic or a hang.
//!
//! A case is a real sample that was damaged. What a parser accepts goes on to the next stage, such
//! as the type checker and the lowering. Run it in the `dev` profile, in which an overflow panics.

mod damage;
mod mir;
mod texts;
mod watchdog;

use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use clap::ValueEnum;
use fastrand::Rng;

use self::watchdog::{Ending, Watchdog, processor_time};
use crate::{Outcome, Plan, Result, Tally};

/// Which parser to fuzz, and for how long.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The parser
    pub parser: Parser,
    /// The seeds
    #[command(flatten)]
    pub plan: Plan,
    /// Go on for so much processor time, whatever the count
    #[arg(long, conflicts_with = "count")]
    pub seconds: Option<u64>,
}

/// The parsers that we wrote.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Parser {
    /// MIR with its types and allocations, and rustc's list of type sizes
    Mir,
    /// Frml programs and preconditions
    Frml,
    /// The text in which a baseline keeps terms
    Terms,
    /// The attribute's options, and the function under it
    Attribute,
    /// The relations of the option `hint`
    Hint,
}

/// The text of each file of a case, by its name.
type Files = Vec<(&'static str, String)>;

/// Gives a case to a parser, and says how it answered.
type Trial = Box<dyn FnOnce(&Files) -> Outcome + Send>;

/// Makes the case of a seed.
type Maker = Box<dyn FnMut(u64, &mut Rng) -> Result<(Files, Trial)>>;

impl Parser {
    fn maker(self, scratch: &Path) -> Maker {
        match self {
            Self::Mir => mir::maker(scratch),
            Self::Frml => texts::frml(),
            Self::Terms => texts::terms(),
            Self::Attribute => texts::attribute(),
            Self::Hint => texts::hint(),
        }
    }
}

/// Tries a case for each seed. A hang ends the run, since its thread cannot be stopped.
pub fn run(options: &Options) -> Result<Tally> {
    let (plan, name) = (
        &options.plan,
        format!("{:?}", options.parser).to_lowercase(),
    );
    let mut tally = Tally::new(&format!("fuzz {name}"), plan);
    // A stack overflow ends the process, and then this directory holds the case.
    let scratch = tempfile::Builder::new()
        .prefix(&format!("fuzz-{name}-"))
        .tempdir_in(plan.subdirectory("running")?)?;
    let (mut make, watchdog) = (options.parser.maker(scratch.path()), Watchdog::start()?);
    let goes_on = |seed: &u64| match options.seconds {
        Some(seconds) => processor_time() < Duration::from_secs(seconds),
        None => plan.seeds().contains(seed),
    };
    let mut running = Running::default();
    for seed in (plan.seed..).take_while(goes_on) {
        let (files, trial) = make(seed, &mut Rng::with_seed(seed))?;
        running.write(scratch.path(), "seed", &seed.to_string())?;
        for (name, text) in &files {
            running.write(scratch.path(), name, text)?;
        }
        let given = files.clone();
        let ending = watchdog.run(move || trial(&given));
        let hangs = matches!(ending, Ending::Hangs);
        let outcome = match ending {
            Ending::Returns(outcome) => outcome,
            Ending::Panics(message) => Outcome::Disagrees(format!("a panic: {message}")),
            Ending::Hangs => Outcome::Disagrees("a hang".to_owned()),
        };
        let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_str())));
        tally.record(seed, outcome, &files)?;
        if hangs {
            break;
        }
    }
    Ok(tally)
}

/// The files of the current case. They stay open, because creating one takes longer than a case.
#[derive(Default)]
struct Running(HashMap<&'static str, File>);

impl Running {
    fn write(&mut self, directory: &Path, name: &'static str, text: &str) -> io::Result<()> {
        let file = match self.0.entry(name) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => new.insert(File::create(directory.join(name))?),
        };
        file.write_all_at(text.as_bytes(), 0)?;
        file.set_len(text.len() as u64)
    }
}

fn accepted() -> Outcome {
    Outcome::Agrees("accepted".to_owned())
}

fn refused() -> Outcome {
    Outcome::Agrees("refused".to_owned())
}
