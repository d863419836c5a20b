//! What a process has had of the machine.

use std::fs;
use std::time::Duration;

/// Linux reports processor time in these.
const TICK: Duration = Duration::from_millis(10);

/// A process, as `/proc` shows it at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// What all its threads have used so far. No load or pause adds to it.
    pub processor_time: Duration,
    /// Its first thread sleeps, or has ended.
    pub is_waiting: bool,
    /// It is stopped, or waits for a disk.
    pub is_stalled: bool,
}

impl Usage {
    /// `None` if the process is gone.
    pub fn of(process: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let fields = Vec::from_iter(stat.rsplit_once(") ")?.1.split(' '));
        let time = |index: usize| Some(TICK * fields.get(index)?.parse().ok()?);
        Some(Self {
            processor_time: time(11)? + time(12)?,
            is_waiting: matches!(fields[0], "S" | "Z"),
            is_stalled: matches!(fields[0], "T" | "t" | "D"),
        })
    }
}
