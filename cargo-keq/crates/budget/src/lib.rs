//! Work is counted, not timed, so that a search takes the same course on any machine and under any
//! load.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.
//!
//! Each thread has a meter, as it has a processor clock. Only differences between its readings are
//! given out, so nothing depends on what the thread did before. Code that [`charge`]s must do so
//! alike in every build: never in a `debug_assert!`, nor to fill a cache that outlives a pair.
//!
//! ```
//! use keq_budget::{Budget, Cost, charge};
//!
//! let budget = Budget::new(Cost::GATE.times(100));
//! let half = budget.share(2);
//! charge(Cost::GATE, 50);
//! assert!(half.is_spent());
//! assert_eq!(budget.left(), Cost::GATE.times(50));
//! ```

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod cost;
mod work;

use std::cell::Cell;

pub use cost::Cost;
pub use work::Work;

thread_local! {
    static METER: Cell<Work> = const { Cell::new(Work::ZERO) };
}

/// Counts `count` steps of one kind against every budget of this thread.
#[inline]
pub fn charge(cost: Cost, count: usize) {
    METER.set(METER.get() + cost.times(count));
}

/// Does `work`, and says what it was charged.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Work) {
    let before = METER.get();
    (work(), METER.get() - before)
}

/// Does `work` at no charge.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let before = METER.get();
    let result = work();
    METER.set(before);
    result
}

/// Work that may still be done. Whatever is charged comes out of every budget, so a copy or a share
/// is no addition. Of two budgets, the lesser is spent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Budget {
    /// The meter's reading at which it is spent.
    end: Work,
}

impl Budget {
    /// Allows `work` from now on.
    pub fn new(work: Work) -> Self {
        Self {
            end: METER.get() + work,
        }
    }

    /// What it still allows.
    #[inline]
    pub fn left(self) -> Work {
        self.end - METER.get()
    }

    /// Whether the work in hand must end.
    #[inline]
    pub fn is_spent(self) -> bool {
        self.left() == Work::ZERO
    }

    /// No more than `work` of it.
    pub fn at_most(self, work: Work) -> Self {
        self.min(Self::new(work))
    }

    /// One of `parts` equal parts of what is left.
    pub fn share(self, parts: u32) -> Self {
        self.at_most(self.left() / parts)
    }
}

#[cfg(test)]
mod tests {
    use super::{Budget, Cost, Work, charge, measure, uncounted};

    #[test]
    fn an_overdrawn_budget_has_nothing_to_share() {
        let budget = Budget::new(Cost::GATE.times(3));
        charge(Cost::GATE, 5);
        assert_eq!(budget.left(), Work::ZERO);
        assert!(budget.share(1).is_spent() && budget.at_most(Work::seconds(1)).is_spent());
    }

    #[test]
    fn only_what_is_counted_on_this_thread_is_measured() {
        charge(Cost::GATE, 1000);
        let ((), work) = measure(|| {
            charge(Cost::GATE, 2);
            uncounted(|| charge(Cost::GATE, 30));
            #[expect(clippy::disallowed_methods)]
            let other = std::thread::spawn(|| charge(Cost::GATE, 400));
            other.join().unwrap();
        });
        assert_eq!(work, Cost::GATE.times(2));
    }
}
