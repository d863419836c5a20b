//! The calls in which raw pointers are null, or they or shared references overlap.
//!
//! # Why it is sound
//!
//! Every set of pointers that may be null is a case. Within one, the pointers are first taken to be
//! apart, and the explorer notes the pairs whose overlap a run could notice. Then each way to put
//! those into groups that share memory is a case, until no new pair is noted. Any real call is one
//! of these, up to overlaps that no run notices.

use std::collections::BTreeSet;

use keq_ir::{Extent, TypeKind};

use crate::assumptions::joined;
use crate::attempt::{Checker, Progress};
use crate::context::{Checked, Context, Purpose, obstacle};
use crate::inputs::{Arrangement, Case};
use crate::{Cause, Verdict, abi};

/// More ways for the pointers to be null, or to overlap, will not be decided in any reasonable time.
const MOST_ARRANGEMENTS: usize = 4096;

type Conflicts = BTreeSet<[usize; 2]>;

impl Context<'_> {
    /// The candidate's parameters that meet `test`. A lemma covers only the calls that meet its own
    /// terms, and one program's obligations say what they assume.
    fn pointers_that(
        &self,
        test: impl Fn(&keq_ir::Parameter, &keq_ir::PointerType) -> bool,
    ) -> Vec<usize> {
        let is_pair = matches!(self.purpose, Purpose::Verdict | Purpose::Trial(None));
        let parameters = self.sides.candidate.parameters.iter().enumerate();
        let found = parameters.filter(|(_, parameter)| {
            is_pair && matches!(&parameter.ty.kind, TypeKind::Pointer(it) if test(parameter, it))
        });
        found.map(|(index, _)| index).collect()
    }

    /// The parameters that may overlap each other.
    pub fn sharers(&self) -> Vec<usize> {
        let (side, mut all) = (self.sides.candidate, self.raw_pointers());
        all.extend(
            (self.pointers_that(|_, _| true).iter()).filter(|it| side.callers.share.contains(it)),
        );
        all
    }

    /// Whether the parameter is a reference to memory that nothing may write during the call.
    pub fn is_frozen(&self, index: usize) -> bool {
        let side = self.sides.candidate;
        side.callers.share.contains(&index) && !self.may_write_through(index)
    }

    pub fn may_write_through(&self, index: usize) -> bool {
        matches!(&self.sides.candidate.parameters[index].ty.kind, TypeKind::Pointer(it) if it.writable)
    }

    /// The parameters whose types promise nothing of their memory.
    pub fn raw_pointers(&self) -> Vec<usize> {
        self.pointers_that(|own, ty| own.reach.is_some() || ty.extent == Extent::Arbitrary)
    }

    /// The parameters that may be null, although the memory that is made for them is not optional.
    pub fn nullable_pointers(&self) -> Vec<usize> {
        // The callers of an exported function are bound by none of its types.
        let is_exported = abi::is_shared(self.sides) && self.binding.forwarded.is_none();
        let abi = self
            .sides
            .reference
            .callers
            .abi
            .as_ref()
            .filter(|_| is_exported);
        let is_expected = |name: &String| {
            let mut members = self.binding.arguments.iter().filter(|it| it.name == *name);
            members.any(|it| abi.is_some_and(|abi| abi.expects_null.contains(&it.partner)))
        };
        self.pointers_that(|own, ty| match own.reach {
            Some(_) => ty.optional || !ty.is_non_null || is_expected(&own.name),
            None if ty.extent == Extent::Arbitrary => !ty.optional,
            None => ty.extent == Extent::One && !ty.optional && is_expected(&own.name),
        })
    }

    /// Visits cases that cover all calls but those of `whole`, which must have been explored. Each
    /// must be explored in turn.
    pub fn each_arrangement(
        &self,
        whole: &Case,
        mut visit: impl FnMut(&Case) -> Checked,
    ) -> Checked {
        let (world, nullable) = (&self.world, self.nullable_pointers());
        let too_many = || {
            let headline = "the raw pointers can be null or overlap in too many ways";
            let help = "take references or `NonNull`, or name pointers that never overlap in `disjoint(…)`";
            obstacle(Cause::Timeout, headline, help)
        };
        if nullable.len() > MOST_ARRANGEMENTS.ilog2() as usize {
            return Err(too_many());
        }
        let mut sets = Vec::from_iter(0..1_usize << nullable.len());
        sets.sort_by_key(|set| set.count_ones());
        let mut apart = Vec::new();
        for set in sets {
            let members = (0..).zip(&nullable).filter(|(bit, _)| set >> bit & 1 == 1);
            let arrangement = Arrangement {
                null: members.map(|(_, &index)| index).collect(),
                ..Arrangement::default()
            };
            if set != 0 {
                visit(&self.arranged(whole, &arrangement))?;
            }
            apart.push((arrangement, world.take_conflicts()));
        }
        for (first, mut conflicts) in apart {
            let mut done = BTreeSet::new();
            loop {
                conflicts.retain(|pair| !whole.keeps_apart(*pair));
                let mut all = groupings(&conflicts).ok_or_else(too_many)?;
                let is_only_equality = !world.has_seen_distance();
                all.retain(|groups| {
                    !groups.is_empty() && done.insert((groups.clone(), is_only_equality))
                });
                if all.is_empty() {
                    break;
                }
                for groups in all {
                    let null = first.null.clone();
                    visit(&self.arranged(
                        whole,
                        &Arrangement {
                            null,
                            groups,
                            is_only_equality,
                        },
                    ))?;
                }
                conflicts.extend(world.take_conflicts());
            }
        }
        Ok(())
    }

    fn arranged(&self, whole: &Case, arrangement: &Arrangement) -> Case {
        let mut case = whole.clone();
        let nulls = arrangement.null.iter();
        (case.description).extend(nulls.map(|&index| format!("{} is null", self.names(&[index]))));
        let groups = arrangement.groups.iter();
        (case.description).extend(groups.map(|group| format!("{} overlap", self.names(group))));
        case.arrangement = arrangement.clone();
        case
    }

    fn names(&self, parameters: &[usize]) -> String {
        joined((parameters.iter()).map(|&index| &self.sides.candidate.parameters[index].name))
    }

    /// No case has an input in a global, or in the memory behind another's inner pointer.
    fn check_identities(&self) -> Checked {
        let Some(objects) = self.world.open_identity().filter(|_| !self.is_alone()) else {
            return Ok(());
        };
        let [input, other] = objects.map(|id| self.world.name(id));
        Err(obstacle(
            Cause::Unsupported,
            format!(
                "the code tests whether `{input}` is the memory of `{other}`, and calls in which it is are not covered"
            ),
            "pair a small adapter that passes each in turn, by an index or a flag",
        ))
    }

    /// How to say that the arrangement's calls cannot occur.
    fn way_to_rule_out(&self, arrangement: &Arrangement) -> String {
        let name = |&index: &usize| self.sides.candidate.parameters[index].name.as_str();
        match (arrangement.groups.first(), arrangement.null.first()) {
            (Some(group), _) => {
                let names = Vec::from_iter(group.iter().map(name)).join(", ");
                format!("if no caller lets them overlap, say `disjoint({names})`")
            }
            (None, Some(index)) if !self.raw_pointers().contains(index) => {
                let name = name(index);
                format!(
                    "its callers can pass null: take `{name}` as an `Option`, or rule that out with `c_requires`"
                )
            }
            (None, null) => format!(
                "if no caller passes null, say `requires = !{}.is_null()`",
                null.map_or("", name)
            ),
        }
    }
}

/// Every way to choose disjoint groups of two or more, each connected by the conflicts, the smaller
/// ones first. `None` if there are too many.
fn groupings(conflicts: &Conflicts) -> Option<Vec<Vec<Vec<usize>>>> {
    let mut partitions: Vec<Vec<Vec<usize>>> = vec![Vec::new()];
    for member in BTreeSet::from_iter(conflicts.iter().flatten().copied()) {
        let extend = |mut blocks: Vec<Vec<usize>>| {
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

fn is_connected(block: &[usize], conflicts: &Conflicts) -> bool {
    let (mut reached, mut rest) = (vec![block[0]], block[1..].to_vec());
    while let Some(one) = reached.pop() {
        let is_joined = |other: &mut usize| conflicts.contains(&[one.min(*other), one.max(*other)]);
        reached.extend(rest.extract_if(.., is_joined));
    }
    rest.is_empty()
}

impl Checker<'_, '_> {
    /// Goes on past an arrangement that is not decided, since a later one may yet be refuted.
    pub fn cover_arrangements(&mut self, whole: &Case) -> Checked {
        let (context, mut first_obstacle) = (self.context, None);
        let visited = context.each_arrangement(whole, |case| {
            let earlier = std::mem::take(&mut self.graphs);
            let covered = self.cover_arrangement(case);
            self.graphs.splice(..0, earlier);
            let advice = context.way_to_rule_out(&case.arrangement);
            let mut found = match covered {
                Ok(Progress::Proven) => return Ok(()),
                Err(Verdict::NotEquivalent(mut found)) => {
                    found.help.insert(0, advice);
                    return Err(Verdict::NotEquivalent(found));
                }
                Ok(Progress::CutOff(paths)) => self.unfinished(&paths),
                Err(Verdict::Error(error)) => obstacle(Cause::Unsupported, error.headline, ""),
                Ok(Progress::Stuck(verdict)) | Err(verdict) => verdict,
            };
            if let Verdict::Inconclusive(found) = &mut found {
                found.headline = format!(
                    "where {}, {}",
                    case.description.join(" and "),
                    found.headline
                );
                found.help = vec![advice];
            }
            let first = first_obstacle.get_or_insert(found);
            match context.world.is_late() || matches!(context.purpose, Purpose::Trial(_)) {
                true => Err(first.clone()),
                false => Ok(()),
            }
        });
        visited.and(first_obstacle.map_or_else(|| context.check_identities(), Err))
    }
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
