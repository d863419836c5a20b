//! Runs code on a thread whose processor time is watched, so that a busy machine is no hang.

use std::any::Any;
use std::io;
use std::os::unix::thread::JoinHandleExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// The least that a parser gets in use: the stack on which rustc runs the attribute.
const STACK_BYTES: usize = 8 << 20;
const LONGEST_CASE: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_millis(100);

pub struct Watchdog {
    /// The thread lives for as long as this does.
    tasks: Sender<Box<dyn FnOnce() + Send>>,
    thread: JoinHandle<()>,
    pub limit: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending<T> {
    Returns(T),
    Panics(String),
    Hangs,
}

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let (tasks, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        Ok(Self {
            tasks,
            thread: thread.spawn(|| queue.into_iter().for_each(|task| task()))?,
            limit: LONGEST_CASE,
        })
    }

    pub fn run<T: Send + 'static>(&self, task: impl FnOnce() -> T + Send + 'static) -> Ending<T> {
        let (start, (sender, answer)) = (self.time_used(), mpsc::channel());
        let task = move || drop(sender.send(catch_unwind(AssertUnwindSafe(task))));
        self.tasks.send(Box::new(task)).expect("the thread lives");
        loop {
            match answer.recv_timeout(TICK) {
                Ok(Ok(value)) => return Ending::Returns(value),
                Ok(Err(panic)) => return Ending::Panics(message(&*panic)),
                Err(_) if self.time_used() - start > self.limit => return Ending::Hangs,
                Err(_) => {}
            }
        }
    }

    /// The processor time of all tasks so far.
    fn time_used(&self) -> Duration {
        let mut clock = 0;
        // SAFETY: the thread has not been joined, and the pointer is to a local.
        let error = unsafe { libc::pthread_getcpuclockid(self.thread.as_pthread_t(), &mut clock) };
        assert_eq!(error, 0, "a living thread has a clock");
        read(clock)
    }
}

/// The processor time of this whole process.
pub fn processor_time() -> Duration {
    read(libc::CLOCK_PROCESS_CPUTIME_ID)
}

fn read(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: the pointer is to a local.
    let error = unsafe { libc::clock_gettime(clock, &mut time) };
    assert_eq!(error, 0, "the clock is our own");
    Duration::new(time.tv_sec.unsigned_abs(), time.tv_nsec as u32)
}

fn message(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    text.unwrap_or_default().chars().take(200).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, TryRecvError};
    use std::time::Duration;

    use super::{Ending, Watchdog};

    #[test]
    fn a_panic_and_a_hang_are_told_from_a_wait() {
        let mut watchdog = Watchdog::start().unwrap();
        assert_eq!(
            watchdog.run(|| panic!("no")),
            Ending::<()>::Panics("no".into())
        );
        watchdog.limit = Duration::from_millis(50);
        let wait = || std::thread::sleep(Duration::from_millis(300));
        assert_eq!(watchdog.run(wait), Ending::Returns(()));
        let (_until_the_end, end) = mpsc::channel::<()>();
        let spin = move || while end.try_recv() == Err(TryRecvError::Empty) {};
        assert_eq!(watchdog.run(spin), Ending::Hangs);
    }
}
