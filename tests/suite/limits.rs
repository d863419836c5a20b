//! A worker that overruns or dies costs one pair, and no process outlives a run.

mod inputs;
mod machine;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::support::{Package, Run, SIGN_RS};

/// To prove this is to show that the prime 2^127 - 1 has no 64-bit factors, which no solver can.
const RUNAWAY_RS: &str = r#"
#[keq::equivalent_to("never.c", "never")]
pub fn runaway(a: u64, b: u64) -> bool {
    u128::from(a) * u128::from(b) == (1 << 127) - 1
}
"#;

/// A run marks its processes with this variable, so that they can be found whatever their parent.
const MARK: &str = "KEQ_TEST_RUN";

struct Watched {
    process: Child,
    mark: String,
}

impl Watched {
    /// Starts a run of a quick pair, the runaway, and another quick one, one after the other.
    fn start(name: &str, arguments: &[&str]) -> Self {
        let after = "#[keq::equivalent_to(sign)] pub fn after(x: i32) -> i32 { x.clamp(-1, 1) }";
        let package = Package::new(name, &[SIGN_RS, RUNAWAY_RS, after].concat());
        let never = "_Bool never(unsigned long a, unsigned long b) { return 0; }";
        package.write("never.c", never);

        let mark = format!("{name}-{}", std::process::id());
        let mut command = package.command(&[&["-j", "1"], arguments].concat());
        command.env(MARK, &mark);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let process = command.spawn().unwrap();
        Self { process, mark }
    }

    /// Waits until the worker is well into the runaway, and gives its id.
    fn worker_once_busy(&mut self) -> u32 {
        let mut line = String::new();
        let stdout = self.process.stdout.as_mut().unwrap();
        BufReader::new(stdout).read_line(&mut line).unwrap();
        assert!(line.contains("equivalent sign"), "{line}");
        let mut processes = marked(&self.mark).into_iter();
        let worker = processes.find(|&id| id != self.process.id()).unwrap();
        let start = ticks_used(worker);
        while ticks_used(worker) < start + 30 {
            thread::sleep(Duration::from_millis(20));
        }
        worker
    }

    fn finish(self) -> Run {
        let run = self.process.wait_with_output().unwrap().into();
        let deadline = Instant::now() + Duration::from_secs(30);
        while !marked(&self.mark).is_empty() {
            assert!(Instant::now() < deadline, "a process was left behind");
            thread::sleep(Duration::from_millis(20));
        }
        run
    }
}

fn marked(mark: &str) -> Vec<u32> {
    let entry = format!("{MARK}={mark}");
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let ids = processes.filter_map(|process| {
        let id = process.file_name().to_str()?.parse().ok()?;
        let environment = fs::read(process.path().join("environ")).ok()?;
        let mut entries = environment.split(|&byte| byte == 0);
        entries.any(|it| it == entry.as_bytes()).then_some(id)
    });
    ids.collect()
}

/// The processor time that a process has used in its own code, in hundredths of a second.
fn ticks_used(process: u32) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let (_, fields) = stat.rsplit_once(") ").unwrap();
    fields.split(' ').nth(11).unwrap().parse().unwrap()
}

fn signal(process: u32, signal: i32) {
    // SAFETY: takes no pointer, and the process is one that this test started.
    assert_eq!(unsafe { libc::kill(process.cast_signed(), signal) }, 0);
}

const ONLY_THE_RUNAWAY: &str = "3 pairs: 2 equivalent, 1 error";

#[test]
fn a_runaway_solver_is_inconclusive_at_the_limit() {
    let run = Watched::start("runaway", &["--timeout", "2", "--format", "json"]).finish();
    run.exits(3).finds(&[
        "sign: equivalent",
        "runaway: inconclusive timeout",
        "after: equivalent",
    ]);
    run.prints("2 s of work were not enough")
        .prints("`--timeout`");
}

#[test]
fn a_worker_that_stays_stopped_is_ended_at_the_backstop() {
    let mut watched = Watched::start("frozen", &["--timeout", "1"]);
    signal(watched.worker_once_busy(), libc::SIGSTOP);
    let run = watched.finish();
    run.exits(2).prints("its worker process was stopped");
    run.prints(ONLY_THE_RUNAWAY);
}

#[test]
fn a_worker_that_dies_costs_one_pair_and_changes_no_baseline() {
    for (name, death, message) in [
        ("killed", libc::SIGKILL, "its worker process was killed"),
        ("crashed", libc::SIGABRT, "its worker process crashed"),
    ] {
        let flags = [
            "--frontend=llvm",
            "--baseline=new.json",
            "--update-baseline",
        ];
        let mut watched = Watched::start(name, &flags);
        signal(watched.worker_once_busy(), death);
        let run = watched.finish();
        run.exits(2).prints(message).prints(ONLY_THE_RUNAWAY);
        run.complains("new.json is left as it was");
    }
}

#[test]
fn a_worker_that_needs_too_much_memory_is_ended() {
    let run = Watched::start("hungry", &["runaway", "--max-memory", "1"]).finish();
    run.exits(3).prints("the memory limit of 1 MiB ran out");
}

#[test]
fn no_worker_outlives_a_run_that_is_interrupted_or_killed() {
    for (name, death) in [("interrupted", libc::SIGINT), ("orphaned", libc::SIGKILL)] {
        let mut watched = Watched::start(name, &["--timeout", "600"]);
        watched.worker_once_busy();
        signal(watched.process.id(), death);
        assert_eq!(watched.finish().status, None);
    }
}
