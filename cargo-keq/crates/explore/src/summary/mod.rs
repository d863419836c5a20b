//! Skipping all but the last round of a loop whose state has a closed form.
//!
//! # Why it is sound
//!
//! A [`Guess`] gives a state for each number of rounds, and is not believed. Its state after none is
//! shown to be the one that enters the loop. One round is explored from its state after any `k`, which
//! gives the condition under which that leads to its state after `k + 1`. With `n` the first `k` at
//! which the condition fails, induction shows that the run reaches the state after `n`. It goes on
//! from there, so no path is left out even if the loop does not end then.

mod forms;
mod guess;
mod known;
mod maps;
mod slots;

use keq_ir::POINTER_BITS;
use keq_solver::Answer;
use keq_terms::{Reading, Term};

use self::guess::Guess;
use self::known::{Known, by_cases};
use crate::explorer::{Explorer, Halt, Step};
use crate::quantified::Summarised;
use crate::sameness::{has_any_offset, same_states};
use crate::{End, LoopId, State, Value, World};

const MOST_MEETING_POINTS: usize = 4;
const MOST_GUESSES: usize = 7;

/// Which loops are summarised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Summaries {
    /// None are.
    None,
    /// Those that count, search, remember the last element of some kind, or map a buffer, and have no
    /// such loop within.
    Innermost,
    /// Also those that have.
    Closed,
    /// Also those that carry other numbers, each of which becomes a function of the round.
    Folds,
}

/// What became of a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Summary {
    None,
    /// It is soon unrolled.
    Short,
    /// Its first round is unlike the others, which may yet have a closed form.
    Later,
    /// The next round is the last.
    Skipped,
}

/// The one round of a loop that an exploration is confined to.
pub(crate) struct Round {
    pub id: LoopId,
    /// How many calls the loop is in.
    pub depth: usize,
    /// How many such explorations this one is in.
    pub nesting: usize,
    pub arrivals: Vec<State>,
}

/// A state that has made one round, and when it does.
struct Arrival {
    state: State,
    when: Term,
}

impl Explorer<'_, '_> {
    /// Takes a state that enters a loop to the start of its last round, if it can.
    pub fn summarise(&mut self, state: &mut State, id: LoopId) -> Step<Summary> {
        let (world, terms) = (self.world, self.world.terms);
        let nesting = self.round.as_ref().map_or(0, |it| it.nesting + 1);
        let round = terms.variable(
            &format!("#round {nesting}"),
            POINTER_BITS,
            Reading::Unsigned,
        );
        let known = Known(world, state.condition());
        // A branch is followed although only a quantifier rules it out.
        if nesting == 0 && world.mentions_quantifiers(&[known.1]) && known.shows(terms.truth(false))
        {
            return Err(Halt::Done);
        }
        let entry = slots::resolved(known, state.clone());
        let mut guess = Guess::new(known, &entry, round, self.limits.summaries);
        let (before, mut otherwise) = (world.summarised_loops(), Summary::None);
        for attempt in 0..MOST_GUESSES {
            let Some(start) = guess.after(round) else {
                break;
            };
            let Some(arrivals) = self.one_round(start, id, nesting)? else {
                break;
            };
            if self.limits.summaries == Summaries::Innermost && world.summarised_loops() > before {
                break;
            }
            let returns = terms.any(arrivals.iter().map(|it| it.when));
            let returns_after = |rounds| terms.substitute(&[returns], &[(round, rounds)])[0];
            if guess.drop_false_counters(&arrivals) {
                continue;
            }
            let some = [0, 1, 2, 3, 4, 8, u32::MAX].map(|it| it.min(self.limits.short));
            let some = some.map(|it| returns_after(world.word(it.into())));
            if attempt <= 2 && known.is_evident(terms.not(terms.all(some))) {
                return Ok(Summary::Short);
            }
            let has_changed = guess.revise(&arrivals);
            if attempt == 0 && guess.has_flag(&arrivals) {
                otherwise = Summary::Later;
            }
            match has_changed {
                None => break,
                Some(true) => continue,
                Some(false) => {}
            }
            let Some(rounds) = count_rounds(known, &entry, &guess, round, &arrivals) else {
                break;
            };
            match known.ask(returns_after(rounds)) {
                Answer::Unsatisfiable => {}
                Answer::Satisfiable(model) if guess.weaken(&arrivals, rounds, &model) => continue,
                _ => break,
            }
            let rounds = as_known_before(known, rounds);
            let values = guess.values();
            let reads = [&values[..], &[returns], &guess.nexts(&arrivals)].concat();
            world.note_summary(Summarised {
                round,
                rounds,
                values,
                reads,
            });
            let Some(last) = guess.after(rounds) else {
                break;
            };
            *state = last;
            let ends = terms.not(returns_after(rounds));
            state.condition = state.condition.require(terms, ends);
            return Ok(Summary::Skipped);
        }
        Ok(otherwise)
    }

    /// The states that come back to the head. `None` if a loop within was not followed.
    fn one_round(
        &self,
        mut start: State,
        id: LoopId,
        nesting: usize,
    ) -> Step<Option<Vec<Arrival>>> {
        let world = self.world;
        start.assume_only(world, start.condition());
        let (depth, arrivals, visits) =
            (start.callers.len(), Vec::new(), start.frame.visits.clone());
        let mut explorer = Explorer::new(world, self.limits);
        explorer.round = Some(Round {
            id,
            depth,
            nesting,
            arrivals,
        });
        explorer.follow(start)?;
        if (explorer.paths.iter()).any(|it| matches!(it.end, End::CutOff(_) | End::AtCut(_))) {
            return Ok(None);
        }
        let arrivals = explorer.round.into_iter().flat_map(|it| it.arrivals);
        Ok(Some(Vec::from_iter(arrivals.map(|mut state| {
            state.frame.visits.clone_from(&visits);
            let when = state.condition.since_start(world.terms);
            Arrival { state, when }
        }))))
    }
}

/// For how many rounds the guess is right, where the `arrivals` are those from its state after `round`.
fn count_rounds(
    known: Known,
    entry: &State,
    guess: &Guess,
    round: Term,
    arrivals: &[Arrival],
) -> Option<Term> {
    let (world, terms) = (known.0, known.0.terms);
    let start = same_runs(world, &guess.after(world.word(0))?, entry);
    start.into_iter().all(|it| known.proves(it)).then_some(())?;
    let most = guess.most_rounds();
    let early = known.and(terms.less(round, world.word(most)));
    let next = guess.after(terms.add(round, world.word(1)))?;
    let (mut goes_on, mut buffers) = (Vec::new(), Vec::new());
    for Arrival { state, when } in arrivals {
        let mut all = vec![*when];
        for same in same_runs(world, &next, state)
            .into_iter()
            .flat_map(|it| terms.conjuncts(it))
        {
            if has_any_offset(world, same) {
                buffers.push((*when, same));
            } else if !(world.mentions_quantifiers(&[same]) && early.and(*when).proves(same)) {
                all.push(by_cases(world, same));
            }
        }
        goes_on.push(terms.all(all));
    }
    let goes_on = terms.any(goes_on);
    if world.is_false(goes_on)
        || !arrivals
            .iter()
            .all(|it| is_timeless(world, entry, &it.state, round, goes_on))
    {
        return None;
    }
    let goes_on = early.without_redundancy(goes_on);
    let goes_on = terms.and(goes_on, guess.invariant(terms.add(round, world.word(1))));
    let rounds = world.first_failure(round, goes_on, most);
    let within = early.and(terms.and(terms.less(round, rounds), goes_on));
    let is_kept = |(when, same)| within.and(when).proves(same);
    buffers.into_iter().all(is_kept).then_some(rounds)
}

/// Whether the state and the condition tell rounds apart only by the `round` in their terms. Each round
/// has its own objects, addresses and NaNs, which have no such term.
fn is_timeless(world: &World, entry: &State, arrival: &State, round: Term, goes_on: Term) -> bool {
    let values = arrival.values(world);
    let bits = Vec::from_iter(values.iter().map(|it| it.bits).chain([goes_on]));
    let targets = |all: &[Value]| {
        Vec::from_iter(
            all.iter()
                .flat_map(|it| world.targets(it.provenance))
                .filter_map(|it| it.1),
        )
    };
    let older = targets(&entry.values(world));
    let is_of_round = |id| {
        world
            .membership(id)
            .is_some_and(|it| world.terms.leaves(&[it.1]).contains(&round))
    };
    let has_lasting_address = |id| matches!(entry.memory.get(world, id), Ok(Some(_)));
    !world.mentions_nan_bits(&bits)
        && world
            .objects_under(&bits)
            .into_iter()
            .all(has_lasting_address)
        && (targets(&values).into_iter())
            .all(|id| older.contains(&id) || entry.outlasts_rounds(world, id) && !is_of_round(id))
}

/// The same number in terms of an earlier loop that ends at the same place, so that what follows meets.
fn as_known_before(known: Known, rounds: Term) -> Term {
    let (world, terms) = (known.0, known.0.terms);
    let points = world.meeting_points(rounds, &[known.1]).into_iter();
    let is_same = |&it: &Term| known.shows(terms.equal(it, rounds));
    points
        .take(MOST_MEETING_POINTS)
        .find(is_same)
        .unwrap_or(rounds)
}

/// Conditions under which the two have done and will do the same.
fn same_runs(world: &World, expected: &State, actual: &State) -> Vec<Term> {
    let mut all = same_states(world, expected, actual);
    let [own, other] = [expected, actual].map(|it| it.condition.has_recovered());
    all.extend(
        own.zip(other)
            .map(|(own, other)| world.terms.equal(own, other)),
    );
    let is_alike = expected.calls.is_same(&actual.calls)
        && expected.frame.allocations == actual.frame.allocations;
    all.push(world.terms.truth(is_alike));
    all
}
