//! The calls in which raw pointers are null, they or shared references overlap or lead into a
//! global, or external functions have them already.
//!
//! # Why it is sound
//!
//! Every set of pointers that may be null is a case. Within one, the pointers are first taken to be
//! apart, and the explorer notes the pairs whose overlap a run could notice. Then each way to put
//! those into groups that share memory is a case, until no new pair is noted. Any real call is one
//! of these, up to overlaps that no run notices. If an external function was called, all of that is
//! done again with every pointer lent that could be, which covers lending only some.

mod owners;
mod sharing;

use std::collections::BTreeSet;

use sharing::Sharer;

use crate::assumptions::joined;
use crate::context::Context;
use crate::inputs::{Arrangement, Case, Harness};
use crate::{Cause, Checked, Refusal, obstacle};

/// More ways for the pointers to be null, or to overlap, will not be decided in any reasonable time.
const MOST_ARRANGEMENTS: usize = 4096;

impl Context<'_> {
    /// Visits cases that cover all calls but those of `whole`, which must have been explored. Each
    /// must be explored in turn. Gives why some calls are not covered, if any are not.
    pub fn each_arrangement<E: From<Refusal>>(
        &self,
        whole: &Case,
        harness: &Harness,
        mut visit: impl FnMut(&Case) -> Result<(), E>,
    ) -> Result<Checked, E> {
        let mut rest = self.each_with_loans(whole, harness, &[], &mut visit)?;
        let lendable = self.lendable_pointers(whole);
        if !lendable.is_empty() && self.world.has_let_others_in() {
            rest = rest.and(self.each_with_loans(whole, harness, &lendable, &mut visit)?);
        }
        Ok(rest.and_then(|()| self.check_places(whole, harness)))
    }

    fn each_with_loans<E: From<Refusal>>(
        &self,
        whole: &Case,
        harness: &Harness,
        lent: &[usize],
        visit: &mut impl FnMut(&Case) -> Result<(), E>,
    ) -> Result<Checked, E> {
        let (nullable, mut rest) = (self.nullable_pointers(), Ok(()));
        let too_many = || {
            let headline = "the raw pointers can be null or overlap in too many ways";
            let help = format!(
                "take references or `NonNull`, or name pointers that never overlap in {}",
                self.options.spelling.disjoint("…")
            );
            obstacle(Cause::Timeout, headline, help)
        };
        let mut conflicts_since = |epoch| {
            let (conflicts, uncovered) = self.conflicts_since(epoch, whole, harness);
            rest = std::mem::replace(&mut rest, Ok(())).and(uncovered);
            conflicts
        };
        let within = self.nullable_within(harness);
        let count = nullable.len() + within.len();
        if count > MOST_ARRANGEMENTS.ilog2() as usize {
            return Err(too_many().into());
        }
        let mut sets = Vec::from_iter(0..1_usize << count);
        sets.sort_by_key(|set| set.count_ones());
        let mut apart = Vec::new();
        for set in sets {
            let members = (0..).zip(&nullable).filter(|(bit, _)| set >> bit & 1 == 1);
            let inner = (nullable.len()..)
                .zip(&within)
                .filter(|(bit, _)| set >> bit & 1 == 1);
            let null = Vec::from_iter(members.map(|(_, &index)| index));
            let arrangement = Arrangement {
                lent: (lent.iter().copied().filter(|it| !null.contains(it))).collect(),
                null,
                null_within: inner.map(|(_, name)| name.clone()).collect(),
                ..Arrangement::default()
            };
            let mut epoch = 0;
            if arrangement.lent.is_empty() && !lent.is_empty() {
                continue;
            } else if !arrangement.is_plain() {
                epoch = self.world.next_epoch();
                visit(&self.arranged(whole, arrangement.clone()))?;
            }
            apart.push((arrangement, conflicts_since(epoch)));
        }
        for (first, mut conflicts) in apart {
            let mut done = BTreeSet::new();
            loop {
                let mut all = groupings(&conflicts).ok_or_else(too_many)?;
                let is_only_equality = !self.world.has_seen_distance();
                all.retain(|groups| {
                    !groups.is_empty() && done.insert((groups.clone(), is_only_equality))
                });
                if all.is_empty() {
                    break;
                }
                let epoch = self.world.next_epoch();
                for groups in all {
                    if let Some(arrangement) = grouped(&first, &groups, is_only_equality) {
                        visit(&self.arranged(whole, arrangement))?;
                    }
                }
                conflicts.extend(conflicts_since(epoch));
            }
        }
        Ok(rest)
    }

    fn arranged(&self, whole: &Case, arrangement: Arrangement) -> Case {
        let mut case = whole.clone();
        let nulls = arrangement.null.iter();
        (case.description).extend(nulls.map(|&index| format!("{} is null", self.names(&[index]))));
        (case.description).extend(
            arrangement
                .null_within
                .iter()
                .map(|it| format!("`{it}` is null")),
        );
        (case.description).extend(arrangement.groups.iter().map(|group| {
            let (names, verb) = (self.names(group), ["leads", "lead"][group.len().min(2) - 1]);
            match arrangement.host(group) {
                Some(ids) => format!("{names} {verb} into `{}`", self.world.name(ids.reference)),
                None => format!("{names} overlap"),
            }
        }));
        if !arrangement.lent.is_empty() {
            let names = self.names(&arrangement.lent);
            (case.description).push(format!("external functions were given {names} earlier"));
        }
        case.arrangement = arrangement;
        case
    }

    fn names(&self, parameters: &[usize]) -> String {
        joined((parameters.iter()).map(|&index| &self.sides.candidate.parameters[index].name))
    }
}

/// `first` with these groups. `None` if one holds two globals, which no pointer spans.
fn grouped(
    first: &Arrangement,
    groups: &[Vec<Sharer>],
    is_only_equality: bool,
) -> Option<Arrangement> {
    let mut arrangement = Arrangement {
        is_only_equality,
        ..first.clone()
    };
    for group in groups {
        let mut members = Vec::new();
        for &sharer in group {
            match sharer {
                Sharer::Parameter(index) => members.push(index),
                Sharer::Global(ids) if arrangement.hosts.insert(members[0], ids).is_none() => {}
                Sharer::Global(_) => return None,
            }
        }
        arrangement.groups.push(members);
    }
    Some(arrangement)
}

/// Every way to choose disjoint groups of two or more, each connected by the conflicts, the smaller
/// ones first. `None` if there are too many.
fn groupings<T: Copy + Ord>(conflicts: &BTreeSet<[T; 2]>) -> Option<Vec<Vec<Vec<T>>>> {
    let mut partitions: Vec<Vec<Vec<T>>> = vec![Vec::new()];
    for member in BTreeSet::from_iter(conflicts.iter().flatten().copied()) {
        let extend = |mut blocks: Vec<Vec<T>>| {
            blocks.push(Vec::new());
            (0..blocks.len()).map(move |index| {
                let mut blocks = blocks.clone();
                blocks[index].push(member);
                blocks.retain(|block| !block.is_empty());
                blocks
            })
        };
        partitions = partitions.into_iter().flat_map(extend).collect();
        if partitions.len() > MOST_ARRANGEMENTS {
            return None;
        }
    }
    for blocks in &mut partitions {
        blocks.retain(|block| block.len() > 1);
    }
    partitions.retain(|blocks| blocks.iter().all(|block| is_connected(block, conflicts)));
    partitions.sort_by_key(|blocks| blocks.iter().map(Vec::len).sum::<usize>());
    Some(partitions)
}

fn is_connected<T: Copy + Ord>(block: &[T], conflicts: &BTreeSet<[T; 2]>) -> bool {
    let (mut reached, mut rest) = (vec![block[0]], block[1..].to_vec());
    while let Some(one) = reached.pop() {
        let is_joined = |other: &mut T| conflicts.contains(&[one.min(*other), one.max(*other)]);
        reached.extend(rest.extract_if(.., is_joined));
    }
    rest.is_empty()
}

#[cfg(test)]
mod tests {
    use super::groupings;

    #[test]
    fn a_group_is_held_together_by_its_conflicts() {
        let none: Vec<Vec<usize>> = Vec::new();
        assert_eq!(
            groupings(&[[0, 1], [1, 2]].into()).unwrap(),
            [
                none,
                vec![vec![0, 1]],
                vec![vec![1, 2]],
                vec![vec![0, 1, 2]]
            ]
        );
        assert_eq!(groupings(&(1..10).map(|other| [0, other]).collect()), None);
    }
}
