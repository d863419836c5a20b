//! A timer, and its place in the table.

use std::num::NonZeroU32;

#[derive(Clone, Copy, Debug)]
pub struct Timer {
    /// While paused, the time that was left.
    pub due: u64,
    pub period: Option<NonZeroU32>,
    pub token: u32,
    pub paused: bool,
}

impl Timer {
    pub(crate) fn time_left(&self, now: u64) -> u64 {
        if self.paused {
            self.due
        } else {
            self.due.saturating_sub(now)
        }
    }
}

#[keq::represents("c/timers.h", "struct slot", tag = "state")]
pub(crate) enum Slot {
    #[keq(tag = "SLOT_FREE")]
    Free {
        generation: u32,
        #[keq(c = "u.next_free", none = "NO_SLOT")]
        next: Option<u32>,
    },
    #[keq(tag = "SLOT_USED")]
    Used {
        generation: u32,
        #[keq(c = "u.timer")]
        timer: Timer,
    },
}

impl Slot {
    pub(crate) fn generation(&self) -> u32 {
        let (Self::Free { generation, .. } | Self::Used { generation, .. }) = self;
        *generation
    }

    pub(crate) fn timer(&self) -> Option<&Timer> {
        match self {
            Self::Used { timer, .. } => Some(timer),
            Self::Free { .. } => None,
        }
    }
}
