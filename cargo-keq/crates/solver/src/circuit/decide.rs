//! The order in which the methods are tried on a circuit.

use keq_budget::Budget;

use super::{Circuit, Wire, diagram, exhaust, sat, sweep};

/// The most gates in any circuit, which bounds memory.
pub(crate) const MAX_GATES: usize = 1_500_000;
/// A circuit with fewer gates is not worth sweeping.
const SWEEP_GATES: usize = 500;
/// Setting the SAT solver up takes about as long as this many conflicts, or as this many steps of a
/// diagram for each gate.
const SETUP_CONFLICTS: u32 = 20;
const SETUP_STEPS: usize = 12;
const MAX_SETUP_STEPS: usize = 20_000;
const LONG_SEARCH: u32 = 10_000;
/// Once SAT has failed on more than a few conflicts, a diagram gets this many steps for each, up to
/// a limit on memory.
const FEW_CONFLICTS: u32 = 1000;
const STEPS_PER_CONFLICT: usize = 100;
const MAX_STEPS: usize = 1 << 21;

/// What deciding a circuit may cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// The most gates in a circuit that is searched.
    pub gates: usize,
    pub sweeping: Sweeping,
    /// The most conflicts that the SAT solver may meet. The other methods get as much work.
    pub conflicts: u32,
    pub budget: Budget,
}

/// How hard to look for equal gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sweeping {
    Off,
    /// Only for those that cancel, or are functions of a few wires.
    Quick,
    /// Also for those in chains of carries, and in a circuit that is too large to be searched.
    Thorough,
}

pub(super) enum Outcome {
    /// The value of each gate that is an input.
    Satisfiable(Vec<bool>),
    Unsatisfiable,
    TooLarge,
    Unknown,
}

impl Limits {
    /// Whether a circuit that has come to this many gates must not grow.
    pub(super) fn is_full_at(&self, gates: usize) -> bool {
        gates > self.gates
            && (self.sweeping != Sweeping::Thorough || gates > MAX_GATES || self.budget.is_spent())
    }
}

impl Circuit {
    /// Whether all of `roots` can be set at once.
    pub(super) fn decide(&self, roots: &[Wire], limits: Limits) -> Outcome {
        if roots.contains(&Wire::FALSE) {
            return Outcome::Unsatisfiable;
        }
        let support = self.support(roots);
        self.glance(&support, roots, limits).or_else(|| {
            if limits.sweeping == Sweeping::Off || support.len() < SWEEP_GATES {
                return self.search(&support, roots, limits);
            }
            let (swept, images) = sweep::sweep(self, &support, limits);
            let roots: Vec<_> = roots.iter().map(|root| root.mapped(&images)).collect();
            if roots.contains(&Wire::FALSE) {
                return Outcome::Unsatisfiable;
            }
            let rest = swept.support(&roots);
            let outcome = match 2 * rest.len() < support.len() {
                true => swept.glance(&rest, &roots, limits),
                false => Outcome::Unknown,
            };
            match outcome.or_else(|| swept.search(&rest, &roots, limits)) {
                Outcome::Satisfiable(values) => {
                    Outcome::Satisfiable(images.iter().map(|image| values[image.gate()]).collect())
                }
                outcome => outcome,
            }
        })
    }

    /// The methods that cost no more than setting SAT up.
    pub(super) fn glance(&self, support: &[usize], roots: &[Wire], limits: Limits) -> Outcome {
        if exhaust::cost(self, support) <= SETUP_CONFLICTS.into() {
            return exhaust::try_all(self, support, roots, limits.budget);
        }
        let steps = SETUP_STEPS * support.len();
        diagram::solve(self, support, roots, steps.min(MAX_SETUP_STEPS))
    }

    fn search(&self, support: &[usize], roots: &[Wire], limits: Limits) -> Outcome {
        if support.len() > limits.gates {
            return Outcome::TooLarge;
        }
        let sat = |conflicts| {
            sat::solve(
                self,
                support,
                roots,
                Limits {
                    conflicts,
                    ..limits
                },
            )
        };
        // Trying every input is sure to end, so it gets more work once SAT has proved slow.
        let favour = if limits.conflicts >= LONG_SEARCH {
            8
        } else {
            1
        };
        let cost = u32::try_from(exhaust::cost(self, support)).ok();
        if let Some(cost) = cost.filter(|&cost| cost / favour <= limits.conflicts) {
            return sat((cost / 4).min(LONG_SEARCH))
                .or_else(|| exhaust::try_all(self, support, roots, limits.budget));
        }
        let steps = STEPS_PER_CONFLICT * limits.conflicts as usize;
        let may_go_on = || limits.conflicts > FEW_CONFLICTS && !limits.budget.is_spent();
        sat(limits.conflicts).or_else(|| match may_go_on() {
            true => diagram::solve(self, support, roots, steps.min(MAX_STEPS)),
            false => Outcome::Unknown,
        })
    }
}

impl Outcome {
    fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Unknown => next(),
            decided => decided,
        }
    }
}
