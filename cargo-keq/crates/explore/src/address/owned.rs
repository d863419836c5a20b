//! The blocks that inputs own, where a shared reference may lead into them.
//!
//! Nothing frees or moves such a block, so only its address shows whether it is another input too.

use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::{ObjectId, Origin, Provenance, World};

/// Which inputs may lie in a block that a shared one owns.
#[derive(Clone, Default)]
pub struct SharedOwners {
    /// The parameters that may point into one.
    pub parameters: Vec<usize>,
    /// So may the references within any input.
    pub are_there: bool,
    /// Two of them may have a block in common.
    pub may_meet: bool,
}

impl World<'_> {
    /// Has it noted where a run could tell that such inputs overlap.
    pub fn expect_shared_owners(&self, owners: SharedOwners) {
        self.addresses.borrow_mut().shared_owners = owners;
    }

    /// Whether it is a block of the inputs, or stands for some in a loop's invariant.
    fn is_owned(&self, id: ObjectId) -> bool {
        self.is_given(id) && self.is_on_heap(id) || self.is_frontier(id) || self.is_window(id)
    }

    /// Whether one is such a block, and the other may be a part of it in a real call.
    pub(super) fn may_share_a_block(&self, [first, second]: [ObjectId; 2]) -> bool {
        let owners = &self.addresses.borrow().shared_owners;
        let may_lie_in_one = |id| match self.watch_of(id) {
            _ if self.is_owned(id) => owners.may_meet,
            Some(watch) if !watch.is_inner => {
                (watch.parameters.iter()).any(|it| owners.parameters.contains(it))
            }
            Some(_) => true,
            None => matches!(self.origin(id), Origin::Given { read_only, .. } if read_only),
        };
        owners.are_there
            && [[first, second], [second, first]]
                .into_iter()
                .any(|[block, other]| self.is_owned(block) && may_lie_in_one(other))
    }

    /// Two such pointers are compared, on the inputs that meet `condition`.
    pub fn note_owned_comparison(&self, condition: Term, pointers: [Provenance; 2]) {
        if pointers.contains(&Provenance::None) {
            return;
        }
        let [left, right] = pointers.map(|it| {
            let targets = self.targets(it).into_iter();
            Vec::from_iter(targets.filter_map(|(guard, id)| Some((guard, id?))))
        });
        for &(own, first) in &left {
            for &(other, second) in right.iter().filter(|it| it.1 != first) {
                let ids = [first, second];
                if ids.map(|id| self.is_owned(id)) == [false; 2] {
                    continue;
                } else if ids.iter().all(|&id| self.is_owned(id) || self.is_given(id)) {
                    self.addresses.borrow_mut().aliasing.has_compared_inputs = true;
                }
                // Code often compares two pointers only once it knows that one is null.
                let is_reached = || {
                    let answer = self.solve(&[condition, own, other], Effort::Brief);
                    !matches!(answer, Answer::Unsatisfiable)
                };
                let is_known = (self.addresses.borrow().aliasing.open_identities).contains(&ids);
                if !is_known && self.may_share_a_block(ids) && is_reached() {
                    (self.addresses.borrow_mut().aliasing.open_identities).insert(ids);
                }
            }
        }
    }
}
