//! Joining paths that have come to the same location.
//!
//! Merging is exact, so which paths are merged affects only the cost. Paths stay apart while that
//! is cheap and keeps pointers constant, and at the very end, where it makes the graph readable.

use std::rc::Rc;

use keq_terms::Term;

use crate::state::Frame;
use crate::{Memory, Provenance, State, Value, World};

const MOST_PATHS_KEPT_FOR_READING: usize = 6;
const MOST_PATHS_KEPT_FOR_POINTERS: usize = 24;

pub(crate) fn merge_related(world: &World, states: Vec<State>) -> Vec<State> {
    if states.len() == 1 {
        return states;
    }
    let is_ending = states[0].is_in_epilogue();
    let is_shared = world.aim() == Some(crate::shared::Aim::Proof);
    if is_ending && !is_shared && states.len() <= MOST_PATHS_KEPT_FOR_READING {
        return states;
    }
    let mut merged = Vec::new();
    for alike in group(states, |first, other| {
        first.calls.is_mergeable(world, &other.calls) && first.memory.has_same_loans(&other.memory)
    }) {
        let keyed = alike
            .into_iter()
            .map(|state| (pointers(world, &state), state))
            .collect();
        let mut groups = group(keyed, |first, other| first.0 == other.0);
        if is_ending || is_shared || groups.len() > MOST_PATHS_KEPT_FOR_POINTERS {
            groups = vec![groups.into_iter().flatten().collect()];
        }
        merged.extend(
            groups
                .into_iter()
                .map(|group| merge_all(world, group.into_iter().map(|(_, state)| state).collect())),
        );
    }
    merged
}

fn group<T>(items: Vec<T>, belongs: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| belongs(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// The live pointers of the current call, with their offsets where those are constant.
fn pointers(world: &World, state: &State) -> Vec<(Provenance, Option<u128>)> {
    let live = state.frame.live_registers(false);
    let describe = |value: Option<Value>| match value {
        Some(value) if value.provenance != Provenance::None => {
            (value.provenance, world.terms.as_constant(value.bits))
        }
        _ => (Provenance::None, None),
    };
    live.iter()
        .map(|register| describe(state.frame.registers[register.0]))
        .collect()
}

/// Merges the closest relatives first, so that each merge undoes one fork.
fn merge_all(world: &World, mut states: Vec<State>) -> State {
    if states.len() > 2 {
        let shared = states[1..]
            .iter()
            .map(|state| state.condition.shared_depth(&states[0].condition))
            .min();
        states.sort_by_cached_key(|state| state.condition.lineage(shared.unwrap_or(0)));
    }
    let closeness = |first: &State, second: &State| first.condition.shared_depth(&second.condition);
    let mut stack: Vec<State> = Vec::new();
    for next in states.into_iter().map(Some).chain([None]) {
        while let [.., first, second] = &stack[..]
            && next
                .as_ref()
                .is_none_or(|next| closeness(first, second) >= closeness(second, next))
        {
            let merged = merge(world, first, second);
            stack.truncate(stack.len() - 2);
            stack.push(merged);
        }
        stack.extend(next);
    }
    stack.pop().expect("a group is not empty")
}

fn merge(world: &World, first: &State, second: &State) -> State {
    let (condition, is_first) = first.condition.merge(world.terms, &second.condition);
    let callers = first
        .callers
        .iter()
        .zip(&second.callers)
        .map(|(first, second)| {
            if Rc::ptr_eq(first, second) {
                first.clone()
            } else {
                Rc::new(merge_frames(world, is_first, [first, second], true))
            }
        });
    State {
        program: first.program,
        frame: merge_frames(world, is_first, [&first.frame, &second.frame], false),
        callers: callers.collect(),
        memory: Memory::select(world, is_first, &first.memory, &second.memory),
        calls: first.calls.select(world, is_first, &second.calls),
        condition,
        is_merged: true,
        is_doubtful: first.is_doubtful && second.is_doubtful,
        exit_span: first
            .exit_span
            .clone()
            .filter(|_| first.exit_span == second.exit_span),
    }
}

fn merge_frames(
    world: &World,
    is_first: Term,
    [first, second]: [&Frame; 2],
    is_calling: bool,
) -> Frame {
    let mut merged = first.clone();
    for register in first.live_registers(is_calling) {
        let value = world.select(
            is_first,
            first.register(world, register),
            second.register(world, register),
        );
        merged.registers[register.0] = Some(value);
    }
    // Each path's allocations keep their order, which says what a release of the stack ends.
    let mut next = merged.allocations.len();
    for &object in second.allocations.iter().rev() {
        match merged.allocations.iter().rposition(|&own| own == object) {
            Some(index) => next = index,
            None => merged.allocations.insert(next, object),
        }
    }
    merged
        .visits
        .iter_mut()
        .zip(&second.visits)
        .for_each(|(visit, other)| visit.merge(other));
    merged.symbolic_depth = first.symbolic_depth.max(second.symbolic_depth);
    merged
}
