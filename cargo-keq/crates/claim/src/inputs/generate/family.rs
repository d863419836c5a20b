//! The memory behind a pointer that stands for any element of a sequence.

use keq_explore::{Contents, Object, Value};
use keq_ir::{LARGEST_BLOCK, POINTER_BITS, PointerType, Type};
use keq_terms::{Reading, Term};

use crate::bind::{Count, has_pointers, pointee, store_of};
use crate::inputs::Text;
use crate::inputs::generate::{Generated, Generator, Size};
use crate::name::Name;
use crate::place::write_bits;
use crate::row::{Freedom, Row};

/// Follows the name of a family of strings that are made without a NUL in them.
pub const TERMINATED: &str = " as a C string";

impl Generator<'_, '_> {
    /// Writes the pointer's counts, and gives its member's address as a number. Without one, the
    /// inputs are partial.
    pub(super) fn family(
        &mut self,
        (ty, pointer): (&Type, &PointerType),
        name: Name,
        into: &mut Contents,
        bit: u64,
    ) -> Generated<Option<Term>> {
        let (world, terms, store) = (self.world, self.world.terms, store_of(ty).map(|it| it.0));
        let is_frozen = match &store {
            Some(store) => !pointer.owns_cells && store.start == Count::Unknown,
            None => pointer.is_shared_reference() && !pointer.writable,
        };
        if !is_frozen || has_pointers(&pointer.target) || pointer.target.size == 0 {
            return Ok(None);
        }
        let sequence = self.sequence(pointer, name)?;
        let (stride, text) = (sequence.element.size, sequence.text);
        let is_terminated = text.is_some_and(Text::is_terminated);
        let largest = store.as_ref().map_or(i64::MAX as u64, |_| LARGEST_BLOCK) / stride;
        let length = match sequence.size {
            Size::Single => world.word(1),
            Size::Fixed(count) => world.word(count),
            _ => {
                let most = world.word(largest - u64::from(is_terminated));
                self.count_up_to(&format!("the length of {name}"), most)
            }
        };
        let has_nul = text == Some(Text::NulTerminated);
        let count = terms.add(length, world.word(has_nul.into()));
        let is_cut = is_terminated && !has_nul;
        let own_name = format!("{name}{}", if is_cut { TERMINATED } else { "" });
        let id = world.given(&own_name, sequence.align, true);
        if let Some(store) = store {
            let room = terms.sub(world.word(largest), count);
            let open = Freedom {
                spare: self.count_up_to(&format!("the spare capacity of {name}"), room),
                start: world.word(0),
                prefers_null: terms.truth(false),
                rest: Contents::uninitialised(),
            };
            let row = Row {
                elements: &Contents::uninitialised(),
                stride,
                length,
                has_nul: store.has_nul,
            };
            store.assume(world, row, open, id, (into, bit));
        } else if let (_, Count::Stored { at, .. }) = pointee(pointer) {
            write_bits(world, into, bit + at.cast_unsigned(), Value::number(count));
        }

        // Within a member, the element's index is another.
        let renamed = [(world.element_index(), world.member_index())];
        let own = terms.substitute(&[length, count], &renamed);
        self.is_in_member = true;
        let element = self.template(sequence.element, is_terminated.then_some(own[0]), name);
        self.is_in_member = false;
        let size = terms.mul(own[1], world.word(stride));
        let family = Object {
            terminator: has_nul.then_some(own[0]),
            ..Object::new(world, size, Contents::uninitialised())
        };
        self.memory.set(id, family);
        let address = world.found_family(id, stride, element?, world.element_index());
        Ok(Some(address))
    }

    /// Any number up to `most`.
    fn count_up_to(&mut self, name: &str, most: Term) -> Term {
        let terms = self.world.terms;
        let width = (u128::BITS - terms.range(most).1.leading_zeros()).clamp(1, POINTER_BITS);
        let any = terms.zero_extend(self.variable(name, width, Reading::Unsigned), POINTER_BITS);
        self.restrict(any, terms.less_or_equal(any, most), 0)
    }
}
