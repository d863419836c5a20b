//! What is known of a function whose code is outside the program.

use std::sync::Arc;

use crate::{Effect, Stop};

/// A function that the program only declares, or whose definition another file may replace.
#[derive(Clone, Debug, Hash)]
pub struct External {
    /// What the linker calls it.
    pub symbol: Arc<str>,
    /// What its declaration says of the first values that it takes.
    pub parameters: Vec<Lending>,
    /// Those of them that it declares as pointers to more than a byte, which it may take for aligned.
    pub typed: Vec<usize>,
    /// It keeps no pointer, and names no global of the program.
    pub is_contained: bool,
    /// It uses a `FILE`, whose buffer may be memory that was lent.
    pub is_buffered: bool,
    /// If it is contained: the argument that points to its data, and those whose product is the size of that.
    pub data: Option<(usize, &'static [usize])>,
    /// Set if it only reads its arguments, and writes to this stream.
    pub prints: Option<Stream>,
    /// If it prints: the argument that is its format.
    pub format: Option<usize>,
    /// Set if it does not return.
    pub departure: Option<Departure>,
}

/// What an [`External`] may do with a pointer that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lending {
    /// Keep it, and read through it.
    Constant,
    /// Write through it too.
    Writable,
    /// Read and write, until it returns: the source passes a value, or takes a result.
    Transient,
}

/// Where an [`External`] prints.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Stream {
    /// Always there.
    Fixed(Effect),
    /// To the argument with this index. A global named as the [`Effect`] is holds a standard one.
    Argument(usize),
}

/// How an [`External`] does not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Departure {
    /// In a way that is not known.
    Unknown,
    /// It ends the process as the C library's function of this name does. The low byte of its first
    /// argument is the exit status.
    Exit(&'static str),
}

impl External {
    /// One of which only the name is known.
    pub fn named(symbol: &str) -> Self {
        Self {
            symbol: symbol.into(),
            parameters: Vec::new(),
            typed: Vec::new(),
            is_contained: false,
            is_buffered: false,
            data: None,
            prints: None,
            format: None,
            departure: None,
        }
    }

    /// `exit`, or another function that does nothing but end the process with a status.
    pub fn exit(symbol: &'static str) -> Self {
        Self {
            departure: Some(Departure::Exit(symbol)),
            ..Self::named(symbol)
        }
    }

    /// How a path ends on which it does not return.
    pub fn stop(&self) -> Stop {
        let remark = match self.departure {
            Some(Departure::Exit(_)) => "",
            _ => ", which does not return",
        };
        Stop::abort(
            crate::Hazard::Abort,
            format!("calls `{}`{remark}", self.symbol),
        )
    }
}
