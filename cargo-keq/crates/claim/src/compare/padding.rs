//! The padding that the reference writes in the caller's memory. Where a struct's layout is part
//! of its type, callers compare and hash it whole, or know of a field there.

use keq_explore::{Object, Value};
use keq_ir::Type;
use keq_terms::Term;

use crate::Role;
use crate::bind::{Link, Scalar, padding};
use crate::both::Both;
use crate::compare::{Compared, Comparer, Shown};
use crate::name::Name;
use crate::place::Place;

impl Comparer<'_, '_> {
    /// `compared` is one `ty`, or `count` of them, that both sides lay out alike, and `before` the
    /// reference's at the start.
    pub(super) fn padding(
        &mut self,
        (ty, link): (&Type, &Link),
        count: Option<Term>,
        before: &Object,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (is_single, count) = (count.is_none(), count.unwrap_or(world.word(1)));
        let mut bytes = link.spelled_padding(0);
        bytes.extend(padding(ty).into_iter().map(|at| (at, u8::MAX)));
        if bytes.is_empty() {
            return;
        }
        let earlier = self.found.mismatches.len();
        for (number, index) in self.indices(count, compared.name) {
            let owner = match is_single {
                true => compared.name,
                false => Name::Element(&compared.name, number),
            };
            let compared = compared.when(terms, terms.less(index, count));
            for &(at, mask) in &bytes {
                let read = |start: Place| {
                    let element = start.element(world, index, ty.size);
                    let (byte, mask) = (
                        element.plus(at * 8).read(world, 8),
                        terms.constant(mask.into(), 8),
                    );
                    let [bits, gaps] =
                        [world.address(byte), world.gaps(byte)].map(|it| terms.and(it, mask));
                    world.partly_initialised(bits, gaps)
                };
                let (first, last) = (read(Place::start(world, before)), compared.places.map(read));
                if last.reference != first || last.candidate != first {
                    let name = format!("the padding at byte {at} of {owner}");
                    let name = Name::Root(&name);
                    self.padding_byte(first, last, Compared { name, ..compared });
                }
            }
            // A sequence of unknown length has no values in its padding, so a copy of them shows none.
            if world.may_have_read_padding(Role::Reference.program()) {
                let object = compared.places.reference.object;
                let has_gaps = bytes.iter().map(|&(at, _)| {
                    let element = (compared.places.reference).element(world, index, ty.size);
                    terms.not(world.is_initialised(element.plus(at * 8).read(world, 8)))
                });
                let when = terms.and(object.is_written, terms.any(has_gaps));
                self.doubt(compared, when, "may be given the padding of another input");
            }
        }
        // A native run leaves something in the padding even where the program leaves nothing.
        for mismatch in &mut self.found.mismatches[earlier..] {
            mismatch.is_stray = true;
        }
    }

    fn padding_byte(&mut self, first: Value, last: Both<Value>, compared: Compared) {
        let terms = self.context.world.terms;
        let is_written = self.has_more_than(last.reference, first);
        let differs = self.has_more_than(last.reference, last.candidate);
        self.differ(compared, terms.and(is_written, differs), || {
            last.map(|byte| Shown::Scalar(Scalar::unsigned(8), byte))
        });
        if self.context.binding.passes_untyped_memory {
            let is_changed = terms.or(differs, self.has_more_than(last.candidate, last.reference));
            let why = "may be a field that only the reference knows, and the candidate writes it";
            self.doubt(compared, terms.and(is_changed, terms.not(is_written)), why);
        }
    }

    /// One bit: some initialised bit of `value` is not the same in `other`.
    fn has_more_than(&self, value: Value, other: Value) -> Term {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let differing = terms.xor(world.address(value), world.address(other));
        let unlike = terms.or(differing, world.gaps(other));
        terms.not(world.is_zero(terms.and(unlike, terms.not(world.gaps(value)))))
    }
}
