//! Passing a pointer that stands for any element of a sequence. The reference borrows the same
//! member, or owns a copy of it.

use keq_explore::{Contents, Value};
use keq_ir::POINTER_BITS;

use crate::bind::{Count, Home, OwnerLink, PointerLink, Tenure};
use crate::inputs::generate::TERMINATED;
use crate::inputs::translate::{Source, Translator};
use crate::place::write_bits;

/// How the reference takes such a pointer.
struct Passing<'p> {
    /// On the candidate's side, and on the reference's.
    address_at: [u64; 2],
    lengths: [&'p Count; 2],
    needs_nul: bool,
    /// Set if it has a block of its own: how that is aligned, and whether it may be null when empty.
    copy: Option<(u64, bool)>,
}

impl Translator<'_, '_> {
    pub(super) fn borrowed_member(
        &mut self,
        link: &PointerLink,
        from: Source,
        to: (&mut Contents, u64),
    ) {
        let (own, theirs) = (&link.sides.candidate, &link.sides.reference);
        let is_plain = !(link.is_by_value || link.has_unseen_tail)
            && theirs.capacity == Count::Unknown
            && link.elements.as_ref().is_some_and(|it| it.keeps_bytes());
        let passing = is_plain.then_some(Passing {
            address_at: [own.address_at, theirs.address_at],
            lengths: [&own.count, &theirs.count],
            needs_nul: link.needs_terminator,
            copy: None,
        });
        self.is_partial |= passing.and_then(|it| self.member(&it, from, to)).is_none();
    }

    pub(super) fn owned_member(
        &mut self,
        link: &OwnerLink,
        from: Source,
        to: (&mut Contents, u64),
    ) {
        let stores = [&link.stores.candidate, &link.stores.reference];
        let is_plain = link.elements.keeps_bytes()
            && (&stores[1].capacity, &stores[1].start) == (&Count::Unknown, &Count::Unknown)
            && (stores[1].length == Count::Unknown || stores[0].counts_nul == stores[1].counts_nul)
            && match stores[0].has_nul {
                true => stores[1].has_nul,
                false => stores[1].has_nul == stores[1].ends_at_nul(),
            };
        let passing = match stores.map(|it| &it.home) {
            [
                &Home::Block {
                    address_at: own, ..
                },
                &Home::Block { address_at, tenure },
            ] if is_plain => Some(Passing {
                address_at: [own, address_at],
                lengths: stores.map(|it| &it.length),
                needs_nul: stores[1].has_nul && !stores[0].has_nul,
                copy: Some((
                    link.types.reference.align,
                    tenure == Tenure::Loose { may_be_null: true } && !stores[1].has_nul,
                )),
            }),
            _ => None,
        };
        let is_text = link.is_text || !stores[1].has_nul;
        let passed = passing.filter(|_| is_text);
        self.is_partial |= passed.and_then(|it| self.member(&it, from, to)).is_none();
    }

    /// `None` if it cannot be passed so.
    fn member(
        &mut self,
        passing: &Passing,
        from: Source,
        (into, bit): (&mut Contents, u64),
    ) -> Option<()> {
        let (world, terms) = (self.world, self.world.terms);
        let address = (from.place.plus(passing.address_at[0])).read(world, POINTER_BITS);
        let [member] = world.objects_under(&[address.bits])[..] else {
            return None;
        };
        let (mut id, _) = world.membership(member)?;
        let (name, mut family) = (world.name(id), self.source.get(world, id).ok()??);
        let (size, mut passed) = (self.source.get(world, member).ok()??.size, address.bits);
        if name.ends_with(TERMINATED) {
            family.terminator = Some(family.size);
            family.size = terms.add(family.size, world.word(1));
        } else if passing.needs_nul {
            self.unterminated_families.push(name.clone());
        }
        if let Some((align, may_be_null)) = passing.copy {
            let name = format!("{name} in the reference");
            id = world.given(&name, align, true);
            let choice = terms.function(&format!("{name} is null"), 1);
            let prefers_null = terms.call(choice, &[world.element_index()]);
            let is_none = terms.and(
                terms.truth(address.bits != world.base(member)),
                world.is_zero(address.bits),
            );
            let is_empty = terms.all([terms.truth(may_be_null), world.is_zero(size), prefers_null]);
            let copy = world.copy_family(id, member)?;
            passed = terms.select(terms.or(is_none, is_empty), world.word(0), copy);
        }
        self.memory.set(id, family);
        write_bits(
            world,
            into,
            bit + passing.address_at[1],
            Value::number(passed),
        );
        match passing.lengths[1] {
            Count::Unknown | Count::Fixed(_) => {}
            theirs @ Count::Stored { .. } => {
                let length = from.place.count(world, passing.lengths[0])?;
                let length = terms.select(world.is_zero(address.bits), world.word(0), length);
                // A member that is too long for the count stays among the inputs.
                theirs.write(world, length, into, bit);
            }
            _ => return None,
        }
        Some(())
    }
}
