//! Which of a worker's time counts as its pair's.

use std::cell::Cell;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::protocol::{self, Event};

/// A stopwatch that tells the supervisor when it starts and stops. Its clones are the same clock.
#[derive(Clone)]
pub struct Clock(Rc<State>);

struct State {
    socket: UnixStream,
    running_since: Cell<Option<Instant>>,
    counted: Cell<Duration>,
}

/// Keeps the clock stopped until it is dropped.
pub struct Pause(Option<Clock>);

impl Clock {
    pub(super) fn new(socket: UnixStream) -> Self {
        Self(Rc::new(State {
            socket,
            running_since: Cell::default(),
            counted: Cell::default(),
        }))
    }

    /// Does `work` with the clock running, and says how long it ran.
    pub fn running<T>(&self, work: impl FnOnce() -> T) -> (T, Duration) {
        self.start();
        let result = work();
        self.stop();
        (result, self.0.counted.take())
    }

    /// Does `work` with the clock stopped.
    pub fn stopped<T>(&self, work: impl FnOnce() -> T) -> T {
        let _pause = self.pause();
        work()
    }

    /// Stops the clock, if it is running.
    pub fn pause(&self) -> Pause {
        Pause(self.stop().then(|| self.clone()))
    }

    fn start(&self) {
        self.0.running_since.set(Some(Instant::now()));
        self.tell(&Event::Proving);
    }

    /// Whether it was running.
    fn stop(&self) -> bool {
        let Some(since) = self.0.running_since.take() else {
            return false;
        };
        self.0.counted.set(self.0.counted.get() + since.elapsed());
        self.tell(&Event::Preparing);
        true
    }

    fn tell(&self, event: &Event) {
        // This fails only once the supervisor is gone, and then the worker is about to end.
        let _ = protocol::send(&self.0.socket, event);
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        if let Some(clock) = &self.0 {
            clock.start();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixStream;

    use super::{Clock, Event, protocol};

    #[test]
    fn only_the_outermost_pause_of_a_running_clock_restarts_it() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let clock = Clock::new(ours);
        clock.stopped(|| ());
        clock.running(|| clock.stopped(|| clock.stopped(|| ())));
        drop(clock);
        let running = protocol::events(theirs).map(|event| matches!(event, Event::Proving));
        assert_eq!(Vec::from_iter(running), [true, false, true, false]);
    }
}
