//! The parent's end: starts a worker, holds it to its limits, and ends it with all that it started.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use keq_check::{Cause, Verdict};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{self, Event};
use crate::cli::WORKER;
use crate::error::OUR_BUG;
use crate::outcome::{Mishap, Outcome};

/// How often the limits are checked.
const TICK: Duration = Duration::from_millis(50);
/// The checker watches the time itself and can say more than we can, so it gets a moment to.
const GRACE: Duration = Duration::from_secs(1);
/// How long one stretch of compiling, loading or replaying may take. Only a hang gets near it.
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
    OutOfTime,
    /// It was not running when its time was over.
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
        limit: Duration,
    ) -> Result<Answer, Box<Outcome>> {
        let mut spent = Duration::ZERO;
        self.watch(job, limit, &mut spent).map_err(|failure| {
            let remains = self.worker.take().map(Worker::remains);
            let mut outcome = self.explain(failure, limit, remains.unwrap_or_default());
            outcome.finding.elapsed = spent;
            Box::new(outcome)
        })
    }

    fn watch<Answer: DeserializeOwned>(
        &mut self,
        job: &impl Serialize,
        limit: Duration,
        spent: &mut Duration,
    ) -> Result<Answer, Failure> {
        // What earlier pairs left behind must not use up this one's memory.
        let fit =
            |worker: &Worker| worker.is_idle() && worker.mebibytes() <= self.max_mebibytes / 4;
        let worker = match self.worker.take().filter(fit) {
            Some(worker) => worker,
            None => Worker::start().map_err(Failure::NotStarted)?,
        };
        let worker = self.worker.insert(worker);
        protocol::send(&worker.socket, job).map_err(|_| Failure::Died)?;

        let mut proving = false;
        let (mut last_tick, mut last_event) = (Instant::now(), Instant::now());
        loop {
            let event = worker.events.recv_timeout(TICK);
            let now = Instant::now();
            if proving {
                // A longer gap means that the run was suspended, which is not the pair's doing.
                *spent += (now - last_tick).min(20 * TICK);
            }
            last_tick = now;
            match event {
                Ok(Event::Done(answer)) => {
                    return protocol::parse(&answer).map_err(|_| Failure::Died);
                }
                Ok(event) => (proving, last_event) = (matches!(event, Event::Proving), now),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Died),
            }
            if proving && *spent > limit + GRACE {
                return Err(match worker.is_stalled() {
                    true => Failure::Stalled,
                    false => Failure::OutOfTime,
                });
            }
            if !proving && now - last_event > LONGEST_PREPARATION {
                return Err(Failure::Stuck);
            }
            if worker.mebibytes() > self.max_mebibytes {
                return Err(Failure::OutOfMemory);
            }
        }
    }

    /// Only the user's own limits leave a pair undecided.
    fn explain(&self, failure: Failure, limit: Duration, remains: Remains) -> Outcome {
        let ran_out = |headline, help: &str| {
            Outcome::undecided(Cause::Timeout, headline, vec![help.to_owned()])
        };
        let machine = |headline: &str, help: &str| {
            Outcome::mishap(Mishap::Machine, headline.to_owned(), vec![help.to_owned()])
        };
        match failure {
            Failure::OutOfTime => ran_out(
                format!("the time limit of {:.0} s ran out", limit.as_secs_f64()),
                "raise it with `--timeout`, or with `timeout` in the attribute",
            ),
            Failure::OutOfMemory => ran_out(
                format!("the memory limit of {} MiB ran out", self.max_mebibytes),
                "raise it with `--max-memory`",
            ),
            Failure::Stalled => machine(
                "its worker process was stopped, or waited for a disk, until its time was over",
                AGAIN,
            ),
            Failure::Stuck => machine(
                &format!(
                    "compiling or replaying made no progress for {} s",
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
    fn start() -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let incoming = socket.try_clone()?;
        let (mut said, says) = io::pipe()?;
        let process = Command::new(env::current_exe()?)
            .arg(WORKER)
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
        let kibibytes = self.figure("VmRSS:").and_then(|it| it.parse::<u64>().ok());
        kibibytes.unwrap_or(0) / 1024
    }

    fn is_stalled(&self) -> bool {
        matches!(self.figure("State:").as_deref(), Some("T" | "t" | "D"))
    }

    fn figure(&self, label: &str) -> Option<String> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(label))?;
        line.split_whitespace().next().map(str::to_owned)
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
