//! What the reference writes through the parameters of `out`, where the candidate has a value.

use keq_ir::{POINTER_BITS, PointerType};
use keq_terms::Term;

use crate::Reason;
use crate::bind::{Link, Scalar};
use crate::both::Both;
use crate::compare::{Compared, Comparer, Shown};
use crate::name::Name;
use crate::outputs::{OutputLink, is_present};
use crate::place::Place;

impl Comparer<'_, '_> {
    pub(crate) fn compare_outputs(&mut self) {
        let (context, world) = (self.context, &self.context.world);
        let all = (context.binding.outputs.iter()).zip(&context.sides.candidate.outputs.values);
        for ((link, output), ids) in all.zip(&self.harness.outputs) {
            let objects = Both::from_fn(|role| context.object(self.memory[role], ids[role]));
            let compared = Compared {
                places: objects.as_ref().map(|object| Place::start(world, object)),
                name: Name::Root(&link.name),
                reason: Reason::Result,
                guard: is_present(world, &output.value, &objects.candidate),
            };
            self.output(link, &link.references, None, compared);
        }
    }

    /// Follows the candidate's `references` first. `count` is the length that the last has given.
    fn output(
        &mut self,
        link: &OutputLink,
        references: &[PointerType],
        count: Option<Term>,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let Some((reference, rest)) = references.split_first() else {
            return match count {
                _ if world.is_false(compared.guard) => {}
                Some(count) => self.buffer(link, count, compared),
                None => self.single(link, compared),
            };
        };
        let own = compared.places.candidate;
        let count = (link.count.as_ref()).and_then(|count| own.count(world, count));
        let size = match count {
            Some(count) => terms.mul(count, world.word(reference.target.size)),
            None => world.word(reference.target.size),
        };
        let address = own.plus(reference.address_at * 8).read(world, POINTER_BITS);
        let address = world.with_evident_provenance(address);
        for (guard, id) in world.targets(address.provenance) {
            let compared = compared.when(terms, guard);
            // An empty sequence needs no memory.
            let found = id.and_then(|id| self.memory.candidate.get(world, id).ok().flatten());
            let is_held = found.as_ref().map_or(terms.truth(false), |object| {
                terms.all([
                    object.is_live,
                    terms.less_or_equal(address.bits, object.size),
                    terms.less_or_equal(size, terms.sub(object.size, address.bits)),
                ])
            });
            let is_lost = terms.not(terms.or(is_held, world.is_zero(size)));
            self.doubt(compared, is_lost, "is to get a value that is not in memory");
            let (candidate, count) = match &found {
                Some(object) => (
                    Place {
                        object,
                        offset: address.bits,
                        bit: 0,
                    },
                    count,
                ),
                None => (own, count.map(|_| world.word(0))),
            };
            let is_there = terms.select(
                terms.truth(found.is_some()),
                terms.not(is_lost),
                world.is_zero(size),
            );
            let places = Both::new(compared.places.reference, candidate);
            self.output(
                link,
                rest,
                count,
                Compared {
                    places,
                    ..compared.when(terms, is_there)
                },
            );
        }
    }

    fn single(&mut self, link: &OutputLink, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let name = match link.elements.link {
            Link::Array { .. } => compared.name,
            _ => Name::Target(&compared.name),
        };
        let mut compared = Compared { name, ..compared };
        // Of a pointer that is not set, the comparison can only say that it does not know.
        if let keq_ir::TypeKind::Pointer(_) = link.element.kind {
            let written = compared.places.reference.read(world, POINTER_BITS);
            let is_written = world.is_initialised(written);
            let unset = Shown::Scalar(Scalar::length(), written);
            self.differ(compared, terms.not(is_written), || {
                Both::new(unset, Shown::Text("set".into()))
            });
            compared = compared.when(terms, is_written);
        }
        self.value(&link.elements.link, compared);
    }

    /// The reference's buffer begins with the candidate's `count` elements.
    fn buffer(&mut self, link: &OutputLink, count: Term, compared: Compared) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let stride = link.elements.strides.reference;
        let needed = terms.add(count, world.word(link.needs_terminator.into()));
        let fits = terms.and(
            terms.less_or_equal(count, world.word(i64::MAX as u64 / stride.max(1))),
            terms.less_or_equal(
                terms.mul(needed, world.word(stride)),
                compared.places.reference.object.size,
            ),
        );
        self.differ(compared, terms.not(fits), || {
            Both::new("too short", "longer").map(|it| Shown::Text(it.into()))
        });
        let compared = compared.when(terms, fits);
        self.sequence(&link.elements, count, compared);
        if link.needs_terminator {
            let end = compared.places.reference.element(world, count, stride);
            let places = Both::new(end, compared.places.candidate);
            self.terminator(Compared { places, ..compared }, world.word(0));
        }
    }
}
