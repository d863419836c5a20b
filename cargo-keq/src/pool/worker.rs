//! The worker's end: takes jobs until its supervisor goes away, and then leaves nothing running.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::clock::Clock;
use super::protocol::{self, Event};

/// Does the jobs that arrive on standard input, with the handler that `start` makes.
pub fn serve<Job, Answer, Handler>(
    start: impl FnOnce() -> Handler + Send + 'static,
) -> io::Result<()>
where
    Job: DeserializeOwned,
    Answer: Serialize,
    Handler: FnMut(Job, &Clock) -> Answer,
{
    let socket = take_standard_input()?;
    // This fails if no supervisor started us, and then the process group is not ours to end.
    socket.peer_addr()?;
    let incoming = socket.try_clone()?;
    let (sender, jobs) = mpsc::channel();

    // The socket closes however the supervisor ends, even by SIGKILL, and this thread is never busy.
    thread::spawn(move || {
        for job in protocol::lines(incoming) {
            let _ = sender.send(job);
        }
        // SAFETY: takes no pointer. The supervisor made this process the leader of its own group,
        // which holds only the compilers and replays that it started.
        unsafe { libc::killpg(libc::getpid(), libc::SIGKILL) };
    });

    let engine = keq_limits::deep_thread().spawn(move || {
        let mut handler = start();
        let clock = Clock::new(socket.try_clone()?);
        jobs.into_iter().try_for_each(|job| {
            let answer = serde_json::to_string(&handler(protocol::parse(&job)?, &clock))?;
            protocol::send(&socket, &Event::Done(answer))
        })
    })?;
    engine
        .join()
        .unwrap_or_else(|_| Err(io::Error::other("the engine panicked")))
}

/// Moves the socket off standard input, where child processes would inherit it and hold it open.
fn take_standard_input() -> io::Result<UnixStream> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    let nothing = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing has read standard input.
    if unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(socket.into())
}
