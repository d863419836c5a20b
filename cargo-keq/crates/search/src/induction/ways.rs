//! Which loops are cut, and which are summarised or unrolled instead.

use keq_claim::inputs::Harness;
use keq_claim::{Both, Context, Role};
use keq_explore::{End, Limits, Summaries, explore};

use crate::induction::SHORT_LOOP;

/// Which loops are not cut: those that a side summarises, and those of at most so many iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Way {
    pub(super) summaries: Both<Summaries>,
    longest: u32,
}

impl Way {
    const fn new(reference: Summaries, candidate: Summaries, longest: u32) -> Self {
        let summaries = Both {
            reference,
            candidate,
        };
        Self { summaries, longest }
    }

    pub(super) fn limits(self, context: &Context, role: Role) -> Limits {
        // Alone, a loop that every input stays in has been given its chance to end already.
        let iterations = match context.is_alone() {
            true => context.options.unwind.min(SHORT_LOOP),
            false => context.options.unwind,
        };
        let summaries = self.summaries[role];
        Limits {
            summaries,
            short: SHORT_LOOP,
            ..Limits::unrolling(iterations, self.longest)
        }
    }

    pub const PLAIN: Self = Self::new(Summaries::None, Summaries::None, 1);
    pub const UNROLLING: Self = Self::new(Summaries::None, Summaries::None, SHORT_LOOP);
    pub const INNERMOST: Self = Self::new(Summaries::Innermost, Summaries::Innermost, 1);
    pub const CLOSED: Self = Self::new(Summaries::Closed, Summaries::Closed, 1);
    /// One side is summarised whole, and the other's loops are related to its folds.
    pub const FOLDING: [Self; 4] = [
        Self::new(Summaries::Folds, Summaries::Innermost, 1),
        Self::new(Summaries::Innermost, Summaries::Folds, 1),
        Self::new(Summaries::Folds, Summaries::None, 1),
        Self::new(Summaries::None, Summaries::Folds, 1),
    ];
}

/// What [`survey`] has found so far, by side, summaries and unrolling.
#[derive(Default)]
pub(super) struct Surveys(Vec<(Subject, (Limits, bool))>);

type Subject = (Role, Summaries, u32);

impl Surveys {
    fn of(&mut self, context: &Context, harness: &Harness, role: Role, way: Way) -> (Limits, bool) {
        let key = (role, way.summaries[role], way.longest);
        if let Some(known) = self.0.iter().find(|it| it.0 == key) {
            return known.1.clone();
        }
        let mut found = survey(context, harness, role, way);
        if way.summaries[role] != Summaries::None && !found.1 {
            let plain = self.of(context, harness, role, Way::PLAIN);
            found = if plain.0.cuts == found.0.cuts {
                plain
            } else {
                found
            };
        }
        self.0.push((key, found.clone()));
        found
    }

    /// `None` if another way, or a step with no cuts at all, would do the same.
    pub fn limits(
        &mut self,
        context: &Context,
        harness: &Harness,
        way: Way,
    ) -> Option<Both<Limits>> {
        let mut cuts = |role, way| self.of(context, harness, role, way).0.cuts;
        for role in Role::BOTH
            .into_iter()
            .filter(|&it| way.summaries[it] == Summaries::Folds)
        {
            let has_folds = cuts(role, way).is_empty() && !cuts(role, Way::INNERMOST).is_empty();
            (has_folds && !cuts(role.other(), way).is_empty()).then_some(())?;
        }
        let is_uncut = |it: Both<bool>| it == Both::twice(true);
        let is_known = match way {
            Way::INNERMOST => is_uncut(Both::from_fn(|role| cuts(role, way).is_empty())),
            Way::CLOSED => is_uncut(Both::from_fn(|role| {
                cuts(role, way) == cuts(role, Way::INNERMOST)
            })),
            _ => false,
        };
        let limits = Both::from_fn(|role| self.of(context, harness, role, way).0);
        let is_plain = limits.as_ref().map(|it| it.summaries) == Way::PLAIN.summaries;
        (!is_known && is_plain == (way.summaries == Way::PLAIN.summaries)).then_some(limits)
    }
}

/// Limits that cut the loops which some input keeps in for longer than the way allows, and whether any
/// other is summarised. Those that this misses are cut when the proof meets them, but then it starts over.
pub(super) fn survey(context: &Context, harness: &Harness, role: Role, way: Way) -> (Limits, bool) {
    let (world, mut limits) = (&context.world, way.limits(context, role));
    let before = world.summarised_loops();
    let paths = context.start(harness, role).ok().and_then(|mut start| {
        start.assume_only(world, harness.throughout);
        explore(world, start, &limits).ok()
    });
    for path in paths.unwrap_or_default() {
        if let End::CutOff(Some(id)) = path.end {
            limits.cuts.insert(id);
        }
    }
    (limits, world.summarised_loops() > before)
}
