//! What a supervisor and its worker say to each other: a line of JSON each, over a socket pair.
//! The supervisor sends jobs, and the worker answers each with [`Event`]s.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// News of the current job.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The time from now on counts against the pair's limit.
    Proving,
    /// It does not, as at the start: the worker compiles, loads or replays.
    Preparing,
    /// The job is finished, with this answer: JSON of the type that the job's sender expects.
    Done(String),
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

/// The lines that arrive, until the socket closes.
pub fn lines(socket: UnixStream) -> impl Iterator<Item = String> {
    BufReader::new(socket).lines().map_while(Result::ok)
}

/// The events that arrive, until the socket closes or one is cut short.
pub fn events(socket: UnixStream) -> impl Iterator<Item = Event> {
    lines(socket).map_while(|line| parse(&line).ok())
}

pub fn parse<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let mut reader = serde_json::Deserializer::from_str(json);
    // Types and their values nest more deeply than the default limit allows.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader)
}
