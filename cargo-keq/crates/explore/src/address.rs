//! Addresses, for programs that treat pointers as numbers.
//!
//! An object's base is a variable, so a proof holds wherever the object lies. What is known of
//! bases (not null, no wrap-around, no overlap) joins a query only if they occur in it. Two objects
//! may overlap after all if one is made after the other has ended, if they are merged constants, or if
//! an input may be the other without a conflict that says so.

mod aliasing;
mod owned;

use std::collections::BTreeSet;

pub use aliasing::Watch;
use keq_ir::{Mutability, Op, POINTER_BITS};
use keq_terms::{Reading, Term};
pub use owned::SharedOwners;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Memory, Object, ObjectId, Origin, ProgramId, Provenance, Value, World};

/// No bytes lie in the first page, so an address below this is null plus a field's offset.
pub(crate) const NULL_PAGE: u64 = 4096;

/// Allocation is assumed to succeed at any size. Facts about larger allocations than this are
/// withheld, because they could contradict each other and so leave inputs out.
const LARGEST_PLACED_ALLOCATION: u64 = 1 << 48;

#[derive(Default)]
pub(crate) struct Addresses {
    /// By object, and by whether it is the twin's.
    bases: FxHashMap<(ObjectId, bool), Term>,
    /// The object of each base's variable, and that base.
    owners: FxHashMap<Term, (ObjectId, Term)>,
    /// The objects that stand for another block in this program than in the other.
    twins: FxHashMap<ObjectId, ProgramId>,
    /// The program that is being explored.
    running: Option<ProgramId>,
    /// The size that each object was last made with; for an allocation, every size, on any path.
    sizes: FxHashMap<ObjectId, BTreeSet<Term>>,
    /// The pointer that each address was taken from.
    sources: FxHashMap<Term, Value>,
    /// The objects after whose end some path has made another, which may then lie in its place.
    reused: FxHashSet<ObjectId>,
    /// Those that may have lived on under another identity where they seem to have ended.
    superseded: FxHashSet<ObjectId>,
    /// The objects that some number was taken to point into.
    recovered: FxHashSet<ObjectId>,
    /// Once null is among the inputs: the numbers that moving a null pointer has given.
    moved_nulls: Option<FxHashSet<Term>>,
    is_one_hidden: bool,
    aliasing: aliasing::Aliasing,
    shared_owners: SharedOwners,
}

impl World<'_> {
    /// Says that the program has a block of its own under this identity, which lies anywhere else.
    pub fn twin(&self, object: ObjectId, program: ProgramId) {
        self.addresses.borrow_mut().twins.insert(object, program);
    }

    /// Gives the addresses in `work` as the program sees them.
    pub(crate) fn as_seen_by<T>(&self, program: ProgramId, work: impl FnOnce() -> T) -> T {
        let outer = self.addresses.borrow_mut().running.replace(program);
        let done = work();
        self.addresses.borrow_mut().running = outer;
        done
    }

    /// The program that is being explored.
    pub(crate) fn running(&self) -> Option<ProgramId> {
        self.addresses.borrow().running
    }

    /// The address of the object's first byte.
    pub fn base(&self, object: ObjectId) -> Term {
        if let Some(address) = self.symbol_address(object) {
            return address;
        }
        let addresses = self.addresses.borrow();
        // Outside a run nothing says which twin is meant, so it may be either, each time.
        let is_twin = match addresses.twins.get(&object) {
            Some(&twin) => addresses.running.map(|it| it == twin),
            None => Some(false),
        };
        if let Some(&base) = is_twin.and_then(|it| addresses.bases.get(&(object, it))) {
            return base;
        }
        drop(addresses);
        let terms = self.terms;
        let zeros = self.alignment(object).trailing_zeros();
        let name = match (self.unique_name(object), is_twin) {
            (name, Some(false)) => format!("&{name}"),
            (name, Some(true)) => format!("&the twin of {name}"),
            (name, None) => format!("&{name} #{}", self.fresh_number()),
        };
        let variable = (self.member_address(object))
            .unwrap_or_else(|| terms.variable(&name, POINTER_BITS - zeros, Reading::Unsigned));
        let base = if zeros == 0 {
            variable
        } else {
            terms.concat(variable, terms.constant(0, zeros))
        };
        let mut addresses = self.addresses.borrow_mut();
        (addresses.bases).extend(is_twin.map(|it| ((object, it), base)));
        addresses.owners.insert(variable, (object, base));
        base
    }

    /// The object's base, if any program has looked at it.
    pub fn observed_base(&self, object: ObjectId) -> Option<Term> {
        let bases = &self.addresses.borrow().bases;
        [false, true]
            .iter()
            .find_map(|&it| bases.get(&(object, it)).copied())
    }

    /// Records the size that keeps other objects away from this one.
    pub(crate) fn place(&self, object: ObjectId, size: Term) {
        let mut addresses = self.addresses.borrow_mut();
        let sizes = addresses.sizes.entry(object).or_default();
        if self.is_given(object) {
            sizes.clear();
        }
        sizes.insert(size);
    }

    pub(crate) fn note_reused(&self, object: ObjectId) {
        self.addresses.borrow_mut().reused.insert(object);
    }

    /// Says that where the object has ended, it may have lived on within another.
    pub fn supersede(&self, object: ObjectId) {
        self.note_reused(object);
        self.addresses.borrow_mut().superseded.insert(object);
    }

    /// Whether it was said of the object.
    pub fn is_superseded(&self, object: ObjectId) -> bool {
        self.addresses.borrow().superseded.contains(&object)
    }

    /// Says that the pointer was a number, whose provenance is a guess.
    pub(crate) fn note_recovered(&self, pointer: Value) {
        let objects = self.targets(pointer.provenance).into_iter();
        (self.addresses.borrow_mut().recovered).extend(objects.filter_map(|(_, id)| id));
    }

    /// From now on, an access through null is a fault however far the pointer has been moved.
    pub fn expect_null(&self) {
        self.addresses
            .borrow_mut()
            .moved_nulls
            .get_or_insert_default();
    }

    /// The pointer, so many bytes further on.
    pub(crate) fn moved(&self, pointer: Value, bytes: Term) -> Value {
        let bits = self.terms.add(pointer.bits, bytes);
        if self.is_moved_null(pointer)
            && let Some(known) = &mut self.addresses.borrow_mut().moved_nulls
        {
            known.insert(bits);
        }
        Value { bits, ..pointer }
    }

    pub(crate) fn is_moved_null(&self, pointer: Value) -> bool {
        pointer.provenance == Provenance::None
            && (self.addresses.borrow().moved_nulls.as_ref()).is_some_and(|known| {
                self.as_word(pointer.bits) == Some(0) || known.contains(&pointer.bits)
            })
    }

    /// Whether a pointer to the ended object may be a number that now leads to another.
    pub(crate) fn may_have_successor(&self, object: ObjectId) -> bool {
        let addresses = self.addresses.borrow();
        let is_recovered = |id| addresses.recovered.contains(&id);
        match self.origin(object) {
            _ if addresses.superseded.contains(&object) => true,
            Origin::Former(id) => is_recovered(object) || is_recovered(id),
            _ => is_recovered(object) && addresses.reused.contains(&object),
        }
    }

    /// Whether one may lie where the other did.
    fn may_take_turns(&self, objects: [ObjectId; 2]) -> bool {
        let is_passing = |id| {
            matches!(
                self.origin(id),
                Origin::Slot { .. } | Origin::Allocated { .. }
            ) || self.is_on_heap(id)
        };
        (objects.iter()).any(|id| self.addresses.borrow().reused.contains(id))
            && objects.into_iter().all(is_passing)
            && self.is_on_heap(objects[0]) == self.is_on_heap(objects[1])
    }

    /// Whether the compiler or the linker may keep one as the end of the other.
    fn may_be_merged(&self, objects: [ObjectId; 2]) -> bool {
        let [Ok(Some((first, _))), Ok(Some((second, _)))] = objects.map(|id| self.global(id))
        else {
            return objects.iter().any(|&id| self.is_window(id));
        };
        [[&first, &second], [&second, &first]]
            .iter()
            .any(|[part, whole]| {
                part.is_mergeable
                    && whole.mutability == Mutability::Constant
                    && whole.contents.values.ends_with(&part.contents.values)
            })
    }

    /// Whether the terms depend on where an object lies.
    pub fn mentions_addresses(&self, roots: &[Term]) -> bool {
        !self.objects_under(roots).is_empty()
    }

    /// Whether an address may be among the object's bytes as a number.
    pub fn holds_addresses(&self, object: &Object) -> bool {
        !self.audits
            && !self.addresses.borrow().owners.is_empty()
            && self.mentions_addresses(&[object.read(self, self.element_index(), 1).bits])
    }

    /// Says that a variable which mentions no address stands for a number that does.
    pub fn note_hidden_address(&self) {
        self.addresses.borrow_mut().is_one_hidden = true;
    }

    /// Whether an external function may have been given an address unnoticed.
    pub fn may_have_leaked_address(&self) -> bool {
        self.addresses.borrow().is_one_hidden && self.has_let_others_in()
    }

    /// The value as a plain number.
    pub fn address(&self, value: Value) -> Term {
        if value.provenance == Provenance::None {
            return value.bits;
        }
        let terms = self.terms;
        let base_of =
            |object: Option<ObjectId>| object.map_or_else(|| self.word(0), |id| self.base(id));
        let targets = self.targets(value.provenance);
        let base = (targets[1..].iter()).fold(base_of(targets[0].1), |rest, &(guard, object)| {
            terms.select(guard, base_of(object), rest)
        });
        let address = terms.add(base, value.bits);
        let source = Value {
            uninitialised: None,
            ..value
        };
        // Both programs have such a number, and it must not become one's pointer in the other.
        if self.sharing.is_some() && !self.mentions_addresses(&[base]) {
            return address;
        }
        self.addresses
            .borrow_mut()
            .sources
            .entry(address)
            .or_insert(source);
        address
    }

    /// The pointer whose address this very term is, or else the value itself.
    pub(crate) fn as_taken(&self, value: Value) -> Value {
        let source = self.addresses.borrow().sources.get(&value.bits).copied();
        match source {
            Some(source) if value.provenance == Provenance::None => Value {
                uninitialised: value.uninitialised,
                ..source
            },
            _ => value,
        }
    }

    /// Gives a number the provenance of the only object whose address it was computed from.
    pub fn with_evident_provenance(&self, value: Value) -> Value {
        let value = self.as_taken(value);
        if value.provenance != Provenance::None {
            return value;
        }
        let [(object, base)] = self.bases_under(&[value.bits])[..] else {
            return value;
        };
        // Where the base is not added exactly once, as in `c ? address : 0`, it is not evident.
        let offset = self.terms.sub(value.bits, base);
        let is_evident = self.objects_under(&[offset]).is_empty() || self.is_rounding(offset);
        if !is_evident {
            return value;
        }
        Value {
            uninitialised: value.uninitialised,
            ..Value::pointer(object, offset)
        }
    }

    /// Whether an offset that depends on the base stays near it, as when rounding an address.
    fn is_rounding(&self, offset: Term) -> bool {
        let near = self.terms.less(
            self.terms.add(offset, self.word(NULL_PAGE)),
            self.word(1 << 32),
        );
        let answer = self.solve(&[self.terms.not(near)], keq_solver::Effort::Brief);
        matches!(answer, keq_solver::Answer::Unsatisfiable)
    }

    /// Those on whose addresses the terms depend.
    pub fn objects_under(&self, roots: &[Term]) -> Vec<ObjectId> {
        self.bases_under(roots).into_iter().map(|it| it.0).collect()
    }

    fn bases_under(&self, roots: &[Term]) -> Vec<(ObjectId, Term)> {
        if self.addresses.borrow().owners.is_empty() {
            return Vec::new();
        }
        let owner = |leaf| {
            let known = self.addresses.borrow().owners.get(&leaf).copied();
            known.or_else(|| self.member_at(leaf).map(|id| (id, self.base(id))))
        };
        self.terms
            .leaves(roots)
            .into_iter()
            .filter_map(owner)
            .collect()
    }

    /// The assertions, and what is known of the addresses that occur in them.
    pub fn with_address_facts(&self, assertions: &[Term]) -> Vec<Term> {
        let terms = self.terms;
        let mut all = assertions.to_vec();
        let mut placed: Vec<(ObjectId, Term, Term, Term)> = Vec::new();
        for (object, base) in self.bases_under(assertions) {
            let size = self.placed_size(object);
            let end = terms.add(base, size);
            let mut has_bytes = terms.not(self.is_zero(size));
            if matches!(self.origin(object), Origin::Allocated { .. }) {
                has_bytes = terms.and(
                    has_bytes,
                    terms.less(size, self.word(LARGEST_PLACED_ALLOCATION)),
                );
            }
            let fits = terms.and(
                terms.less_or_equal(self.word(NULL_PAGE), base),
                terms.less(base, end),
            );
            all.extend([terms.not(self.is_zero(base)), self.implies(has_bytes, fits)]);
            for &(other, other_has_bytes, other_base, other_end) in &placed {
                let both = [object, other];
                if object == other
                    || self.may_take_turns(both)
                    || self.may_be_merged(both)
                    || !self.note_conflict(object, other)
                        && !self.audits
                        && (self.may_overlap_unseen(both) || self.may_share_a_block(both))
                {
                    continue;
                }
                let apart = terms.or(
                    terms.less_or_equal(end, other_base),
                    terms.less_or_equal(other_end, base),
                );
                all.push(self.implies(terms.and(has_bytes, other_has_bytes), apart));
            }
            placed.push((object, has_bytes, base, end));
        }
        all
    }

    /// A size that the object has at least, whichever path a query is about.
    fn placed_size(&self, object: ObjectId) -> Term {
        if let Ok(Some((_, global))) = self.global(object) {
            return global.size;
        }
        let (terms, addresses) = (self.terms, self.addresses.borrow());
        let sizes = addresses.sizes.get(&object).into_iter().flatten().copied();
        let least = sizes.reduce(|one, other| terms.select(terms.less(one, other), one, other));
        least.unwrap_or_else(|| self.word(0))
    }

    /// `Equal` or `UnsignedLess` on values that may be pointers. Where both are in bounds, their
    /// offsets decide, and no address reaches the solver.
    pub(crate) fn compare(&self, memory: &Memory, op: Op, left: Value, right: Value) -> Term {
        let terms = self.terms;
        let (left, right) = (self.as_taken(left), self.as_taken(right));
        if left.provenance == Provenance::None && right.provenance == Provenance::None {
            return self.apply(op, &[left.bits, right.bits]);
        }
        // A cursor and its end, which lead into the same one of several blocks.
        let is_cursor = [left, right].iter().all(|it| {
            let objects = self.targets(it.provenance).into_iter();
            objects.filter_map(|(_, id)| id).count() > 1
        });
        let mut cases = Vec::new();
        for (left_guard, left_object) in self.targets(left.provenance) {
            for (right_guard, right_object) in self.targets(right.provenance) {
                let guard = terms.and(left_guard, right_guard);
                if !self.is_false(guard) {
                    match left_object.zip(right_object) {
                        Some((left, right))
                            if is_cursor && self.is_on_heap(left) && self.is_on_heap(right) =>
                        {
                            _ = self.note_conflict(left, right)
                        }
                        Some(both) => {
                            self.note_comparison(op, both.into(), left.bits == right.bits)
                        }
                        None => {}
                    }
                    let sides = [(left_object, left.bits), (right_object, right.bits)];
                    cases.push(terms.and(guard, self.compare_targets(memory, op, sides)));
                }
            }
        }
        terms.any(cases)
    }

    fn compare_targets(
        &self,
        memory: &Memory,
        op: Op,
        sides: [(Option<ObjectId>, Term); 2],
    ) -> Term {
        let terms = self.terms;
        let [(left, left_offset), (right, right_offset)] = sides;
        let offsets = [left_offset, right_offset];
        if left == right && (left.is_none() || op == Op::Equal) {
            return terms.apply(op, &offsets);
        }
        let is_inside = |(object, offset): (Option<ObjectId>, Term), or_just_past: bool| {
            let Some(object) = object else {
                return terms.truth(false);
            };
            if matches!(self.origin(object), Origin::Function(..)) {
                return self.is_zero(offset);
            }
            match memory.get(self, object) {
                Ok(Some(found)) if or_just_past => terms.less_or_equal(offset, found.size),
                Ok(Some(found)) => terms.and(found.is_live, terms.less(offset, found.size)),
                _ => terms.truth(false),
            }
        };
        let is_null = |(object, offset): (Option<ObjectId>, Term)| {
            terms.and(terms.truth(object.is_none()), self.is_zero(offset))
        };
        // No number leads into an object that is apart from the shared memory.
        let is_apart = |[own, other]: [(Option<ObjectId>, Term); 2]| {
            (self.sharing.is_some() && op == Op::Equal && other.0.is_none())
                && own.0.is_some_and(|id| memory.has(id) && !self.is_given(id))
                && !self.mentions_addresses(&[other.1])
        };
        let (decided, answer) = if let Some(own) = [0, 1]
            .into_iter()
            .find(|&at| is_apart([sides[at], sides[1 - at]]))
        {
            let is_null = terms.and(is_null(sides[1 - own]), is_inside(sides[own], true));
            (
                terms.or(is_null, is_inside(sides[own], false)),
                terms.truth(false),
            )
        } else if left == right {
            (
                terms.and(is_inside(sides[0], true), is_inside(sides[1], true)),
                terms.apply(op, &offsets),
            )
        } else if (left.zip(right)).is_some_and(|both| self.may_be_merged(both.into())) {
            (terms.truth(false), terms.truth(false))
        } else {
            let null_left = terms.and(is_null(sides[0]), is_inside(sides[1], true));
            let null_right = terms.and(is_inside(sides[0], true), is_null(sides[1]));
            if op == Op::Equal {
                let apart = terms.and(is_inside(sides[0], false), is_inside(sides[1], false));
                (
                    terms.any([null_left, null_right, apart]),
                    terms.truth(false),
                )
            } else {
                let null = (terms.or(null_left, null_right), null_left);
                match (left, right) {
                    (Some(left), Some(right)) => {
                        // Live objects with bytes do not overlap, so their bases order all of them.
                        let has_bytes = is_inside((Some(right), self.word(0)), false);
                        let apart = terms.all([
                            is_inside(sides[0], false),
                            is_inside(sides[1], true),
                            has_bytes,
                        ]);
                        let is_ascending =
                            terms.less(self.base(left.min(right)), self.base(left.max(right)));
                        (
                            apart,
                            if left < right {
                                is_ascending
                            } else {
                                terms.not(is_ascending)
                            },
                        )
                    }
                    _ => null,
                }
            }
        };
        if self.is_true(decided) {
            return answer;
        }
        let addresses = sides.map(|(object, offset)| {
            object.map_or(offset, |object| {
                self.address(Value::pointer(object, offset))
            })
        });
        terms.select(decided, answer, terms.apply(op, &addresses))
    }
}
