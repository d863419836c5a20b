//! Why a whole run cannot go on. What goes wrong with one pair is that pair's verdict instead.

use std::io;
use std::path::PathBuf;

use keq_claim::SetupError;

/// The advice that goes with a fault of ours.
pub const OUR_BUG: &str = "this is a bug in cargo-keq, not in your code; please report it";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Rust(#[from] keq_front_rust::Error),
    #[error(transparent)]
    C(#[from] keq_front_c::Error),
    #[error(transparent)]
    Gate(#[from] crate::gate::Error),
    #[error("{}", .0.headline)]
    Setup(SetupError),
    #[error(transparent)]
    Migrate(#[from] keq_migrate::Error),
    #[error("this command writes no tests")]
    NoTests,
    #[error("no pairs found")]
    NoPairs,
    #[error("no pair's name contains {}", .0.iter().map(|it| format!("`{it}`")).collect::<Vec<_>>().join(" or "))]
    NoMatch(Vec<String>),
    #[error("cannot run `cargo build`: {0}")]
    Build(io::Error),
    #[error("cannot open the proof cache: {0}")]
    Cache(io::Error),
    #[error("cannot write the results: {0}")]
    Output(io::Error),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Page(PathBuf, io::Error),
    #[error("`{flag}` shows the results of proofs, and this command has none")]
    NoResults { flag: String },
}

impl From<SetupError> for Error {
    fn from(error: SetupError) -> Self {
        Self::Setup(error)
    }
}

impl Error {
    /// What to try.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::C(error) => error.help(keq_ir::Spelling::Attribute),
            Self::Gate(error) => error.help().map(str::to_owned),
            Self::Setup(error) => (!error.help.is_empty()).then(|| error.help.join("\n")),
            Self::Migrate(error) => error.help(),
            Self::NoTests => Some("give `--emit-tests` to `cargo keq` itself".to_owned()),
            Self::NoPairs => Some(
                "put `#[keq::equivalent_to(\"file.c\", \"function\")]` on a function, \
                 or pass `--allow-empty`; tests, examples and what `cfg` leaves out have no pairs"
                    .to_owned(),
            ),
            Self::Page(..) => Some("give `--html` another folder".to_owned()),
            Self::NoResults { .. } => Some("leave the flag out".to_owned()),
            Self::NoMatch(_) => Some("`cargo keq list` shows the pairs".to_owned()),
            Self::Rust(_) | Self::Build(_) | Self::Cache(_) | Self::Output(_) => None,
        }
    }
}
