//! A loop over characters against one over their bytes, which needs more rounds for some of them.

use keq_claim::inputs::Text;
use keq_claim::invariant::Position;
use keq_claim::{Both, Role};
use keq_explore::{Provenance, State, Value};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::induction::advisor::Search;
use crate::induction::pace::changed_words;

/// In bytes.
const LONGEST_CHARACTER: u32 = 4;

/// Whether the side that takes bytes has yet to reach the end of the other's character.
pub(super) enum Catch {
    Level,
    Behind(Role),
    /// On the inputs that meet this, it has.
    Either(Term),
}

impl Search<'_, '_> {
    pub(super) fn reads_text(&self) -> bool {
        let is_open = |count| self.context.world.as_word(count).is_none();
        (self.harness.regions.iter())
            .any(|it| matches!(it.text, Some(Text::Utf8 { .. })) && is_open(it.count))
    }

    /// How far a pointer into a string has moved between the states.
    fn bytes_passed(&self, before: &State, after: &State) -> Option<Term> {
        let world = &self.context.world;
        let variables = before
            .variables(world)
            .into_iter()
            .zip(after.variables(world));
        let mut words = (variables.map(|it| (it.0.value, it.1.value)))
            .chain(changed_words(world, before, after));
        let is_in_text = |it: Value| match it.provenance {
            Provenance::Object(id) => self
                .harness
                .region(id)
                .is_some_and(|it| matches!(it.text, Some(Text::Utf8 { .. }))),
            _ => false,
        };
        let moved = words.find(|it| {
            it.0.bits != it.1.bits && it.0.provenance == it.1.provenance && is_in_text(it.0)
        })?;
        Some(world.terms.sub(moved.1.bits, moved.0.bits))
    }

    /// The sides are back at the heads at which they were in `start`, after so many `laps`.
    pub(super) fn catch(&self, start: &Position, now: &Position, laps: Both<u32>) -> Catch {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let passed = Both::from_fn(|role| {
            let states = start.state(role).zip(now.state(role));
            let by_pointer = states.and_then(|(before, after)| self.bytes_passed(before, after));
            by_pointer.unwrap_or(world.word(laps[role].into()))
        });
        let takes_bytes = |&role: &Role| {
            world.as_word(passed[role]) == Some(laps[role].into()) && laps[role] < LONGEST_CHARACTER
        };
        let is_possible = |case| {
            !matches!(
                world.solve(&[now.condition, case], Effort::Brief),
                Answer::Unsatisfiable
            )
        };
        for role in Role::BOTH.into_iter().filter(takes_bytes) {
            let is_behind = terms.less(passed[role], passed[role.other()]);
            let is_longer = terms.less(world.word(LONGEST_CHARACTER.into()), passed[role.other()]);
            let is_scan = world.mentions_quantifiers(&[is_longer]);
            if !is_scan && is_possible(is_behind) && !is_possible(is_longer) {
                let is_level = terms.not(is_behind);
                return if is_possible(is_level) {
                    Catch::Either(is_level)
                } else {
                    Catch::Behind(role)
                };
            }
        }
        Catch::Level
    }
}
