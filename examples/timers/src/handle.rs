//! Handles, and what can go wrong with one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimerId {
    pub(crate) index: u32,
    pub(crate) generation: u32,
}

impl TimerId {
    #[keq::equivalent_to("c/timers.c", "timer_id_pack")]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }

    #[keq::equivalent_to("c/timers.c", "timer_id_unpack")]
    pub fn from_bits(bits: u64) -> Self {
        Self {
            index: bits as u32,
            generation: (bits >> 32) as u32,
        }
    }

    #[keq::equivalent_to("c/timers.c", "timer_id_equal")]
    pub fn is(self, other: Self) -> bool {
        self == other
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Stale = -1,
    Full = -2,
    Paused = -3,
    Running = -4,
}

impl Error {
    #[keq::equivalent_to("c/timers.c", "timer_strerror", domain = "common")]
    pub fn message(self) -> &'static str {
        match self {
            Self::Stale => "no such timer",
            Self::Full => "too many timers",
            Self::Paused => "the timer is paused",
            Self::Running => "the timer is running",
        }
    }
}
