//! Finding the reference's lists of the candidate's elements that a loop walks or frees.

use keq_claim::Role;
use keq_claim::invariant::{Fold, Mark, Position, Slot, Sublist};
use keq_explore::Value;

use crate::induction::cursors::Pointer;
use crate::induction::learner::Learner;

const FOLLOWERS: [Mark; 4] = [Mark::Node(0), Mark::Cell, Mark::Node(-1), Mark::Node(1)];

impl Learner<'_, '_> {
    /// The fold of this list that holds at both moments and covers the most pointers, if the loop has a use for one.
    pub(super) fn sublist(&self, index: usize, moments: &[Position; 2]) -> Option<Fold> {
        let (world, bare) = (self.world(), Sublist::new(self.world(), index));
        let nodes = moments
            .each_ref()
            .map(|it| bare.nodes(self.context, self.harness, it));
        let is_node = |id| nodes.iter().flatten().any(|it| it.has(id));
        let leads_there = |value: &Value| {
            (world.targets(value.provenance).iter()).any(|it| it.1.is_some_and(is_node))
        };
        let mut pointers = self.pointers(moments, Role::Reference);
        pointers.retain(|it| {
            it.values.iter().any(leads_there)
                && !matches!(it.slot, Slot::Cell { object, .. } if is_node(object))
        });
        if !pointers.iter().any(Pointer::moves) {
            return None;
        }
        let mut best: Option<((usize, bool), Sublist)> = None;
        for is_backward in [false, true] {
            let ways = [false, true].map(|dangles| Sublist {
                is_backward,
                dangles,
                ..bare.clone()
            });
            let Some(start) = ways.into_iter().find(|it| self.holds_at_both(it, moments)) else {
                continue;
            };
            let ends = self.marked(start, &pointers, &[Mark::First, Mark::Last], moments);
            let is_free =
                |it: &&Pointer| it.moves() && ends.pointers.iter().all(|own| own.0 != it.slot);
            let cursors = Vec::from_iter(pointers.iter().filter(is_free).copied());
            let led = cursors.iter().map(|&leader| {
                let led = self.marked(ends.clone(), &[leader], &FOLLOWERS[..2], moments);
                self.marked(led, &cursors, &FOLLOWERS, moments)
            });
            for found in led.chain(cursors.is_empty().then(|| ends.clone())) {
                let merit = (found.pointers.len(), self.moves_evenly(&found, moments));
                if merit == (pointers.len(), true) {
                    return Some(Fold::Sublist(found));
                } else if best.as_ref().is_none_or(|it| it.0 < merit) {
                    best = Some((merit, found));
                }
            }
        }
        best.map(|it| Fold::Sublist(it.1))
    }

    fn holds_at_both(&self, sublist: &Sublist, moments: &[Position; 2]) -> bool {
        self.folded(&Fold::Sublist(sublist.clone()), moments)
            .is_some()
    }

    /// With each further pointer that has one of the marks.
    fn marked(
        &self,
        mut sublist: Sublist,
        pointers: &[Pointer],
        marks: &[Mark],
        moments: &[Position; 2],
    ) -> Sublist {
        for pointer in pointers {
            let with = |&mark| {
                let mut more = sublist.clone();
                more.pointers.push((pointer.slot, mark));
                Some(more).filter(|it| self.holds_at_both(it, moments))
            };
            if sublist.pointers.iter().all(|it| it.0 != pointer.slot) {
                sublist = marks.iter().find_map(with).unwrap_or(sublist);
            }
        }
        sublist
    }

    fn moves_evenly(&self, sublist: &Sublist, moments: &[Position; 2]) -> bool {
        let Some(folded) = self.folded(&Fold::Sublist(sublist.clone()), moments) else {
            return false;
        };
        let terms = self.world().terms;
        let [first, now] = folded.map(|it| it.values(self.world(), sublist.counters().into_iter()));
        let mut values = first.into_iter().flatten().zip(now.into_iter().flatten());
        values.all(|(first, now)| terms.as_constant(terms.sub(now.bits, first.bits)).is_some())
    }
}

/// The folds that say a little less.
pub(super) fn weaker(sublist: &Sublist) -> Vec<Fold> {
    let loose = (!sublist.dangles).then(|| Sublist {
        dangles: true,
        ..sublist.clone()
    });
    let without = (0..sublist.pointers.len()).rev().map(|index| {
        let mut fewer = sublist.clone();
        fewer.pointers.remove(index);
        fewer
    });
    loose
        .into_iter()
        .chain(without)
        .map(Fold::Sublist)
        .collect()
}
