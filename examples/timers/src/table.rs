//! The table of timers.

use std::num::NonZeroU32;

use crate::slot::{Slot, Timer};
use crate::{Error, TimerId};

const MAX: usize = 65536;

#[derive(Clone, Copy, Debug, Default)]
pub struct Stats {
    pub started: u64,
    pub cancelled: u64,
    pub fired: u64,
}

#[keq::represents("c/timers.c", "struct timers", drop = "timers_free", invariant = self.is_sound())]
pub struct Timers {
    name: String,
    #[keq(len = "nslots", cap = "capacity")]
    slots: Vec<Slot>,
    #[keq(c = "free_head", none = "NO_SLOT")]
    free: Option<u32>,
    now: u64,
    stats: Stats,
}

impl Timers {
    #[keq::equivalent_to("c/timers.c", "timers_new")]
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            slots: Vec::new(),
            free: None,
            now: 0,
            stats: Stats::default(),
        }
    }

    #[keq::equivalent_to("c/timers.c", "timers_name")]
    pub fn name(&self) -> &str {
        &self.name
    }

    #[keq::equivalent_to("c/timers.c", "timers_rename")]
    pub fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.name);
    }

    #[keq::equivalent_to("c/timers.c", "timers_reserve")]
    pub fn reserve(&mut self, more: u32) {
        self.slots.reserve(MAX.min(more as usize));
    }

    #[keq::equivalent_to("c/timers.c", "timers_now")]
    pub fn now(&self) -> u64 {
        self.now
    }

    #[keq::equivalent_to("c/timers.c", "timers_advance")]
    pub fn advance(&mut self, ms: u64) {
        self.now = self.now.saturating_add(ms);
    }

    #[keq::equivalent_to("c/timers.c", "timers_get_stats", out(stats))]
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    #[keq::equivalent_to("c/timers.c", "timers_take_stats")]
    pub fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.stats)
    }

    #[keq::equivalent_to("c/timers.c", "timers_after", out(id), returns = status)]
    pub fn after(&mut self, delay: u64, token: u32) -> Result<TimerId, Error> {
        self.start(delay, None, token)
    }

    #[keq::equivalent_to("c/timers.c", "timers_every", out(id), returns = status)]
    pub fn every(&mut self, period: u32, token: u32) -> Result<TimerId, Error> {
        self.start(period.into(), NonZeroU32::new(period), token)
    }

    /// Gives back the timer's token.
    #[keq::equivalent_to("c/timers.c", "timers_cancel", out(token), returns = status)]
    pub fn cancel(&mut self, id: TimerId) -> Result<u32, Error> {
        let token = self.get(id).ok_or(Error::Stale)?.token;
        self.release(id);
        self.stats.cancelled = self.stats.cancelled.wrapping_add(1);
        Ok(token)
    }

    #[keq::equivalent_to("c/timers.c", "timers_contains")]
    pub fn contains(&self, id: TimerId) -> bool {
        self.get(id).is_some()
    }

    #[keq::equivalent_to("c/timers.c", "timers_get")]
    pub fn get(&self, id: TimerId) -> Option<&Timer> {
        let slot = self.slots.get(id.index as usize)?;
        slot.timer().filter(|_| slot.generation() == id.generation)
    }

    #[keq::equivalent_to("c/timers.c", "timers_remaining", out(ms), returns = status)]
    pub fn remaining(&self, id: TimerId) -> Result<u64, Error> {
        Ok(self.get(id).ok_or(Error::Stale)?.time_left(self.now))
    }

    #[keq::equivalent_to("c/timers.c", "timers_restart", returns = status)]
    pub fn restart(&mut self, id: TimerId, delay: u64) -> Result<(), Error> {
        let due = self.now.saturating_add(delay);
        let timer = self.get_mut(id)?;
        (timer.due, timer.paused) = (due, false);
        Ok(())
    }

    #[keq::equivalent_to("c/timers.c", "timers_set_period", returns = status)]
    pub fn set_period(&mut self, id: TimerId, period: Option<NonZeroU32>) -> Result<(), Error> {
        self.get_mut(id)?.period = period;
        Ok(())
    }

    #[keq::equivalent_to("c/timers.c", "timers_pause", returns = status)]
    pub fn pause(&mut self, id: TimerId) -> Result<(), Error> {
        let now = self.now;
        let timer = self.get_mut(id)?;
        if timer.paused {
            return Err(Error::Paused);
        }
        (timer.due, timer.paused) = (timer.time_left(now), true);
        Ok(())
    }

    #[keq::equivalent_to("c/timers.c", "timers_resume", returns = status)]
    pub fn resume(&mut self, id: TimerId) -> Result<(), Error> {
        let now = self.now;
        let timer = self.get_mut(id)?;
        if !timer.paused {
            return Err(Error::Running);
        }
        (timer.due, timer.paused) = (now.saturating_add(timer.due), false);
        Ok(())
    }

    /// Fires the timer if it is due, and says whether it was.
    #[keq::equivalent_to("c/timers.c", "timers_poll")]
    pub fn poll(&mut self, id: TimerId, mut fire: impl FnMut(TimerId, u32)) -> bool {
        let now = self.now;
        let timer = match self.get_mut(id) {
            Ok(timer) if !timer.paused && timer.due <= now => timer,
            _ => return false,
        };
        let token = timer.token;
        match timer.period {
            Some(period) => timer.due = timer.due.saturating_add(period.get().into()),
            None => self.release(id),
        }
        self.stats.fired = self.stats.fired.wrapping_add(1);
        fire(id, token);
        true
    }

    #[keq::equivalent_to("c/timers.c", "timers_count")]
    pub fn count(&self) -> usize {
        self.slots.iter().filter_map(Slot::timer).count()
    }

    #[keq::equivalent_to("c/timers.c", "timers_find", out(id), returns = |id| id.is_some())]
    pub fn find(&self, token: u32) -> Option<TimerId> {
        let has_token = |slot: &Slot| slot.timer().is_some_and(|timer| timer.token == token);
        self.slots
            .iter()
            .position(has_token)
            .map(|index| self.id_at(index))
    }

    #[keq::equivalent_to("c/timers.c", "timers_next_due", out(due), returns = |due| due.is_some())]
    pub fn next_due(&self) -> Option<u64> {
        let timers = self.slots.iter().filter_map(Slot::timer);
        timers
            .filter(|timer| !timer.paused)
            .map(|timer| timer.due)
            .min()
    }

    /// Fires each timer that is due, once, and counts them.
    #[keq::equivalent_to("c/timers.c", "timers_run")]
    pub fn run(&mut self, mut fire: impl FnMut(TimerId, u32)) -> usize {
        (0..self.slots.len())
            .filter(|&index| self.poll(self.id_at(index), &mut fire))
            .count()
    }

    /// The free list stays within the table.
    #[allow(dead_code)]
    fn is_sound(&self) -> bool {
        let is_inside = |link: Option<u32>| link.is_none_or(|it| (it as usize) < self.slots.len());
        self.slots.len() <= MAX
            && is_inside(self.free)
            && self.slots.iter().all(|slot| match *slot {
                Slot::Free { next, .. } => is_inside(next),
                Slot::Used { .. } => true,
            })
    }

    fn id_at(&self, index: usize) -> TimerId {
        TimerId {
            index: index as u32,
            generation: self.slots[index].generation(),
        }
    }

    fn get_mut(&mut self, id: TimerId) -> Result<&mut Timer, Error> {
        match self.slots.get_mut(id.index as usize) {
            Some(Slot::Used { generation, timer }) if *generation == id.generation => Ok(timer),
            _ => Err(Error::Stale),
        }
    }

    fn start(
        &mut self,
        delay: u64,
        period: Option<NonZeroU32>,
        token: u32,
    ) -> Result<TimerId, Error> {
        let timer = Timer {
            due: self.now.saturating_add(delay),
            period,
            token,
            paused: false,
        };
        let index = match self.free {
            Some(index) => {
                let slot = &mut self.slots[index as usize];
                let Slot::Free { generation, next } = *slot else {
                    panic!("the free list leads to a timer");
                };
                *slot = Slot::Used { generation, timer };
                self.free = next;
                index as usize
            }
            None if self.slots.len() == MAX => return Err(Error::Full),
            None => {
                self.slots.push(Slot::Used {
                    generation: 0,
                    timer,
                });
                self.slots.len() - 1
            }
        };
        self.stats.started = self.stats.started.wrapping_add(1);
        Ok(self.id_at(index))
    }

    fn release(&mut self, id: TimerId) {
        let next = self.free.replace(id.index);
        self.slots[id.index as usize] = Slot::Free {
            generation: id.generation.wrapping_add(1),
            next,
        };
    }
}

/// The number by which C reports how a call went.
#[allow(dead_code)]
fn status<T>(result: Result<T, Error>) -> i32 {
    result.map_or_else(|error| error as i32, |_| 0)
}
