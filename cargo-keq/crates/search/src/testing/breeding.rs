//! Short inputs that are bred from those that took a side somewhere new, as a fuzzer's are.
//!
//! A validator gives up at the first wrong byte, so no generated input gets deep into one. How long
//! each side runs stands in for its coverage.

use keq_budget::Work;
use keq_claim::inputs::{Fill, Phrases};
use keq_claim::{Both, Role};
use rustc_hash::FxHashSet;

use crate::testing::recipe::{PHRASES, Recipe};
use crate::testing::words::Constants;

/// A parent is the best of up to so many.
const MOST_RIVALS: usize = 24;

struct Member {
    recipe: Recipe,
    work: Both<Work>,
    /// See [`Population::last`].
    mutation: (usize, usize),
}

pub(super) struct Population<'p> {
    constants: &'p Constants,
    /// Those of the sequences' lengths.
    names: Vec<String>,
    members: Vec<Member>,
    /// Where the last mutation ended, and how long it left its sequence.
    last: (usize, usize),
    seen: FxHashSet<[Work; 2]>,
    random: fastrand::Rng,
}

impl<'p> Population<'p> {
    /// There must be a name.
    pub fn new(constants: &'p Constants, names: Vec<String>) -> Self {
        Self {
            constants,
            names,
            members: Vec::new(),
            last: (0, 0),
            seen: FxHashSet::default(),
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Keeps the input if no other has taken the sides as long.
    pub fn judge(&mut self, recipe: Recipe, work: Both<Work>) {
        if self.seen.insert([work.reference, work.candidate]) {
            let mutation = self.last;
            self.members.push(Member {
                recipe,
                work,
                mutation,
            });
        }
    }

    pub fn breed(&mut self) -> Recipe {
        let random = &mut self.random;
        let stranger = Recipe::phrases(self.constants, random);
        if self.members.is_empty() || random.u8(..16) == 0 {
            self.last = (0, PHRASES.0 as usize / 4);
            return stranger;
        }
        let (role, count) = (Role::BOTH[random.usize(..2)], self.members.len());
        let by_element = random.bool();
        // Most are young, since those have come furthest.
        let rivals = (0..random.usize(1..=MOST_RIVALS))
            .map(|_| &self.members[random.usize(..count).max(random.usize(..count))]);
        // Where a side reads all of any input, only the work for each element tells them apart.
        let merit = |it: &&Member| match by_element {
            true => it.work[role] / (it.mutation.1 as u32 + 16),
            false => it.work[role],
        };
        let parent = rivals.max_by_key(merit).expect("there is one");
        let mut child = parent.recipe.clone();
        self.last = parent.mutation;
        match &mut child.fill {
            Fill::Phrases(phrases) if random.u8(..16) > 0 => self.mutate(phrases),
            _ => child.scalars = stranger.scalars,
        }
        child
    }

    fn mutate(&mut self, phrases: &mut Phrases) {
        let random = &mut self.random;
        let phrase = phrases.edit(&self.names[random.usize(..self.names.len())]);
        let word = self.constants.vocabulary(random).swap_remove(0);
        // What has just been accepted is followed by what is not.
        let at = match random.bool() {
            true => phrase.len().min(self.last.0 + random.usize(..3) / 2),
            false => random.usize(..=phrase.len()),
        };
        let until = |count: usize| phrase.len().min(at + count);
        let (replaced, new) = match random.u8(..10) {
            0..5 => (at..until(word.len()), word),
            5 | 6 => (at..at, word),
            7 => (at..until(random.usize(1..4)), Vec::new()),
            8 => (at..at, phrase[at..until(random.usize(1..8))].to_vec()),
            _ => {
                let numbers = self.constants.numbers.iter();
                let lengths = numbers.filter_map(|&it| usize::try_from(it).ok());
                let lengths = Vec::from_iter(lengths.filter(|&it| it as u64 <= PHRASES.0));
                let length = random.choice(lengths).unwrap_or(at);
                let padded = phrase.iter().chain(&word).cycle().take(length);
                (0..phrase.len(), padded.copied().collect())
            }
        };
        let end = replaced.start + new.len();
        phrase.splice(replaced, new);
        phrase.truncate(PHRASES.0 as usize);
        self.last = (end, phrase.len());
    }
}
