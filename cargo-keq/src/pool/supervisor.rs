//! The parent's end: starts a worker, holds it to its limits, and ends it with all that it started.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use keq_claim::Cause;
use keq_explain::Verdict;
use keq_limits::Usage;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{self, Event};
use crate::cli::WORKER;
use crate::error::OUR_BUG;
use crate::outcome::{Mishap, Outcome};

/// How often the limits are checked.
const TICK: Duration = Duration::from_millis(50);
/// The checker ends by its count of work. A job's processor time is only held to so many times its
/// `timeout`, and so is the time for which its worker may be stopped.
const BACKSTOP: u32 = 10;
/// An unoptimised build of this program takes up to this much longer over the same work.
const SLOWNESS: u32 = if cfg!(debug_assertions) { 3 } else { 1 };
/// How long a dead worker's output is waited for.
const GRACE: Duration = Duration::from_secs(1);
/// How long one stretch of compiling, loading, replaying or waiting may take. Only a hang gets near it.
const LONGEST_PREPARATION: Duration = Duration::from_secs(900);
/// How much of a dead worker's output is shown.
const LAST_LINES: usize = 12;
const AGAIN: &str = "this says nothing of the pair; run it again once the machine is well";

/// Runs jobs one after another. A worker serves many, so that it opens each program once.
pub struct Supervisor {
    worker: Option<Worker>,
    max_mebibytes: u64,
}

/// Why a job has no outcome.
enum Failure {
    NotStarted(io::Error),
    Backstop,
    /// It was stopped, and stayed so.
    Stalled,
    OutOfMemory,
    Stuck,
    Died,
}

impl Supervisor {
    pub fn new(max_mebibytes: u64) -> Self {
        Self {
            worker: None,
            max_mebibytes,
        }
    }

    /// Runs one job. Whatever goes wrong costs that job, and no other.
    pub fn run<Answer: DeserializeOwned>(
        &mut self,
        job: &impl Serialize,
        timeout: Duration,
    ) -> Result<Answer, Box<Outcome>> {
        let mut spent = Duration::ZERO;
        self.watch(job, timeout, &mut spent).map_err(|failure| {
            let remains = self.worker.take().map(Worker::remains);
            let mut outcome = self.explain(failure, timeout, remains.unwrap_or_default());
            outcome.finding.elapsed = spent;
            Box::new(outcome)
        })
    }

    fn watch<Answer: DeserializeOwned>(
        &mut self,
        job: &impl Serialize,
        timeout: Duration,
        spent: &mut Duration,
    ) -> Result<Answer, Failure> {
        // What earlier pairs left behind must not use up this one's memory.
        let fit =
            |worker: &Worker| worker.is_idle() && worker.mebibytes() <= self.max_mebibytes / 4;
        let worker = match self.worker.take().filter(fit) {
            Some(worker) => worker,
            None => Worker::command()
                .and_then(Worker::start)
                .map_err(Failure::NotStarted)?,
        };
        let worker = self.worker.insert(worker);
        protocol::send(&worker.socket, job).map_err(|_| Failure::Died)?;

        let (mut proving, backstop) = (false, timeout.saturating_mul(BACKSTOP));
        // The processor time of proving, and how long there has been no sign of progress.
        let (mut used, mut quiet) = (Duration::ZERO, Duration::ZERO);
        let (mut last_tick, mut last_usage) = (Instant::now(), worker.usage());
        loop {
            let event = worker.events.recv_timeout(TICK);
            let (now, usage) = (Instant::now(), worker.usage());
            // A longer gap means that the run was suspended, which is not the pair's doing.
            let gap = (now - last_tick).min(20 * TICK);
            let ran = (usage.processor_time).saturating_sub(last_usage.processor_time);
            (last_tick, last_usage, quiet) = (now, usage, quiet + gap);
            if proving {
                (*spent, used) = (*spent + gap, used + ran);
                if !ran.is_zero() {
                    quiet = Duration::ZERO;
                }
            }
            match event {
                Ok(Event::Done(answer)) => {
                    return protocol::parse(&answer).map_err(|_| Failure::Died);
                }
                Ok(event) => (proving, quiet) = (matches!(event, Event::Proving), Duration::ZERO),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Died),
            }
            if used / SLOWNESS > backstop {
                return Err(Failure::Backstop);
            }
            if proving && usage.is_stalled && quiet > backstop {
                return Err(Failure::Stalled);
            }
            if quiet > LONGEST_PREPARATION {
                return Err(Failure::Stuck);
            }
            if worker.mebibytes() > self.max_mebibytes {
                return Err(Failure::OutOfMemory);
            }
        }
    }

    /// Only the user's own limits leave a pair undecided.
    fn explain(&self, failure: Failure, timeout: Duration, remains: Remains) -> Outcome {
        let machine = |headline: &str, help: &str| {
            Outcome::mishap(Mishap::Machine, headline.to_owned(), vec![help.to_owned()])
        };
        match failure {
            Failure::Backstop => machine(
                &format!(
                    "its processor time passed the backstop, {} times the `timeout` of {} s, before its work was spent",
                    BACKSTOP * SLOWNESS,
                    timeout.as_secs()
                ),
                "this says nothing of the pair; unless the machine is very slow, keq has miscounted its work: please report it with both functions",
            ),
            Failure::OutOfMemory => Outcome::undecided(
                Cause::Timeout,
                format!("the memory limit of {} MiB ran out", self.max_mebibytes),
                vec!["raise it with `--max-memory`".to_owned()],
            ),
            Failure::Stalled => machine(
                &format!(
                    "its worker process was stopped, or waited for a disk, for {} s",
                    timeout.saturating_mul(BACKSTOP).as_secs()
                ),
                AGAIN,
            ),
            Failure::Stuck => machine(
                &format!(
                    "its worker process made no progress for {} s",
                    LONGEST_PREPARATION.as_secs()
                ),
                AGAIN,
            ),
            Failure::NotStarted(error) => machine(
                &format!("a worker process could not be started: {error}"),
                AGAIN,
            ),
            Failure::Died if remains.lacked_memory() => machine(
                "the system gave its worker process no more memory",
                "raise `ulimit -v`, or prove fewer pairs at once with `-j`",
            ),
            Failure::Died if remains.was_killed() => machine(
                "its worker process was killed",
                "if the machine ran out of memory, prove fewer pairs at once with `-j`",
            ),
            Failure::Died => {
                Outcome::mishap(Mishap::Crash, remains.headline(), vec![OUR_BUG.to_owned()])
            }
        }
    }
}

/// An error in place of an undecided outcome that blames the disk or a killed compiler. Compilers
/// and front ends pass those on only as text.
pub fn blame_machine(outcome: Outcome) -> Outcome {
    let codes = [
        libc::ENOSPC,
        libc::EDQUOT,
        libc::EFBIG,
        libc::EROFS,
        libc::EIO,
        libc::EMFILE,
        libc::ENFILE,
        libc::ENOMEM,
    ];
    let (Verdict::Inconclusive(_) | Verdict::Error(_), None) =
        (&outcome.finding.verdict, outcome.mishap)
    else {
        return outcome;
    };
    let errors = codes.map(|code| io::Error::from_raw_os_error(code).to_string());
    let words = errors.iter().filter_map(|it| it.split(" (os error").next());
    let words = Vec::from_iter(words.chain(["was ended by signal: 9", "was ended by signal: 15"]));
    let mut texts = (outcome.headline().into_iter()).chain(outcome.help().iter().map(|it| &**it));
    match texts.find(|text| words.iter().any(|word| text.contains(word))) {
        Some(text) => Outcome::mishap(Mishap::Machine, text.to_owned(), vec![AGAIN.to_owned()]),
        None => outcome,
    }
}

/// What a worker left when it ended.
#[derive(Default)]
struct Remains {
    status: Option<ExitStatus>,
    output: String,
}

impl Remains {
    fn was_killed(&self) -> bool {
        let signal = self.status.and_then(|status| status.signal());
        matches!(signal, Some(libc::SIGKILL | libc::SIGTERM))
    }

    /// By the last words of Rust, C++, Z3 and LLVM.
    fn lacked_memory(&self) -> bool {
        let words = ["memory allocation of ", "bad_alloc", "out of memory"];
        words.iter().any(|it| self.output.contains(it))
    }

    fn headline(&self) -> String {
        let status = self.status.map_or(String::new(), |it| format!(" ({it})"));
        let lines: Vec<_> = self.output.trim().lines().collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
        format!("its worker process crashed{status}\n{last}")
    }
}

struct Worker {
    process: Child,
    socket: UnixStream,
    events: Receiver<Event>,
    output: Receiver<String>,
    status: Option<ExitStatus>,
}

impl Worker {
    fn command() -> io::Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.arg(WORKER);
        Ok(command)
    }

    fn start(mut command: Command) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let incoming = socket.try_clone()?;
        let (mut said, says) = io::pipe()?;
        let process = command
            .stdin(OwnedFd::from(theirs))
            .stdout(says.try_clone()?)
            .stderr(says)
            .process_group(0)
            .spawn()?;

        let (sender, events) = mpsc::channel();
        thread::spawn(move || protocol::events(incoming).try_for_each(|it| sender.send(it)));
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = said.read_to_end(&mut bytes);
            sender.send(String::from_utf8_lossy(&bytes).into_owned())
        });
        Ok(Self {
            process,
            socket,
            events,
            output,
            status: None,
        })
    }

    fn is_idle(&self) -> bool {
        matches!(self.events.try_recv(), Err(TryRecvError::Empty))
    }

    /// The memory that it occupies. A limit on address space would not do, because the sanitizers
    /// of a replay inherit it, and they reserve terabytes.
    fn mebibytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()));
        let kibibytes = status.ok().and_then(|status| {
            let line = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))?;
            line.split_whitespace().next()?.parse::<u64>().ok()
        });
        kibibytes.unwrap_or(0) / 1024
    }

    fn usage(&self) -> Usage {
        Usage::of(self.process.id()).unwrap_or_default()
    }

    fn end(&mut self) {
        if self.status.is_none() {
            // SAFETY: takes no pointer. The worker has not been waited for, so the number of its
            // process group cannot have passed to another.
            unsafe { libc::killpg(self.process.id().cast_signed(), libc::SIGKILL) };
            self.status = self.process.wait().ok();
        }
    }

    fn remains(mut self) -> Remains {
        self.end();
        Remains {
            status: self.status,
            output: self.output.recv_timeout(GRACE).unwrap_or_default(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    use super::{Supervisor, Worker};
    use crate::outcome::{Mishap, Outcome};

    /// What comes of a job with a `timeout` of 5 ms, whose worker is this script.
    fn job(script: &str) -> Result<u32, Box<Outcome>> {
        let mut command = Command::new("/bin/sh");
        let script = format!(r#"read job; echo '"Proving"' >&0; {script}"#);
        command.args(["-c", &script]);
        let mut supervisor = Supervisor::new(1000);
        supervisor.worker = Some(Worker::start(command).unwrap());
        supervisor.run(&(), Duration::from_millis(5))
    }

    #[test]
    fn the_backstop_is_an_error_and_counts_only_processor_time() {
        let outcome = job("while :; do :; done").unwrap_err();
        assert_eq!(outcome.mishap, Some(Mishap::Machine));
        assert_eq!(outcome.verdict().name(), "error");
        assert!(outcome.headline().unwrap().contains("backstop"));
        assert_eq!(job(r#"sleep 0.6; echo '{"Done":"7"}' >&0"#).unwrap(), 7);
    }
}
