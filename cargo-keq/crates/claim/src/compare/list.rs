//! A linked list of the reference's, against a sequence of the candidate's.

use keq_explore::Value;
use keq_explore::sameness::same_values;
use keq_ir::POINTER_BITS;
use keq_terms::Term;

use crate::Role;
use crate::bind::{List, OwnerLink, Setting, Tenure, unify};
use crate::both::Both;
use crate::compare::pointer::in_words;
use crate::compare::{Compared, Comparer};
use crate::contained::{Contained, Pointee};
use crate::name::Name;
use crate::nodes::{Listed, Part};
use crate::place::Place;

impl Comparer<'_, '_> {
    /// Follows the nodes from the first, and takes a whole segment in one step.
    pub(super) fn list(
        &mut self,
        link: &OwnerLink,
        list: &List,
        stores: &Both<Contained>,
        length: Term,
        compared: Compared,
    ) {
        let (world, terms, memory) = (
            &self.context.world,
            self.context.world.terms,
            self.memory.reference,
        );
        let (null, role) = (Value::number(world.word(0)), Role::Reference);
        let differs = |one, other| terms.not(same_values(world, one, other));
        let (mut cursor, mut previous) = (stores.reference.memory.address, null);
        let (mut position, mut rest, mut seen) = (world.word(0), compared, Vec::new());
        let unfolded = self.context.lists();
        let all =
            (self.harness.lists.iter().chain(&*unfolded)).filter(|it| it.listed.list == *list);
        let parts = all.flat_map(|nodes| nodes.parts.iter().map(|it| (&*nodes.listed, it)));
        let segments = Vec::from_iter(parts.filter(|it| it.1.contents.is_none()));
        for step in 0.. {
            let node = Pointee::of(world, memory, cursor);
            let at_end = rest.when(terms, node.is_null);
            self.differ(at_end, terms.less(position, length), || {
                in_words("shorter", "longer")
            });
            if let Some(at) = list.last_at {
                let last = compared.places[role]
                    .plus(at.cast_unsigned())
                    .read(world, POINTER_BITS);
                self.breaks(
                    role,
                    at_end,
                    differs(previous, last),
                    "a list with a wrong last node",
                );
            }
            rest = rest.when(terms, terms.not(node.is_null));
            let is_whole =
                terms.less_or_equal(world.word(link.types.reference.size), node.object.size);
            self.breaks(
                role,
                rest,
                terms.not(terms.and(node.object.is_live, is_whole)),
                "a list with a dangling node",
            );
            self.claim(
                link,
                (role, Tenure::Loose { may_be_null: false }),
                &node,
                rest,
            );
            seen.extend(
                node.targets
                    .iter()
                    .map(|it| it.1)
                    .filter(|id| !seen.contains(id))
                    .collect::<Vec<_>>(),
            );
            // With more steps than nodes, some node has been claimed twice.
            if step >= seen.len() || world.is_false(rest.guard) || !self.may_follow(rest) {
                return;
            }

            let read = |at| node.place().plus(at).read(world, POINTER_BITS);
            let mut before = list.previous_at.map(read);
            let (mut next, mut last, mut count) = (read(list.next_at), node.address, world.word(1));
            let mut is_known = node.leads_to(world, |id| !world.is_frontier(id));
            let is_node = is_known;
            for &(listed, segment) in &segments {
                let is_it = node.leads_to(world, |id| id == segment.objects[0]);
                if !world.is_false(is_it) {
                    self.segment(
                        link,
                        (listed, segment),
                        &stores.candidate,
                        [position, length],
                        rest.when(terms, is_it),
                    );
                    before = before.map(|own| world.select(is_it, segment.links[0], own));
                    next = world.select(is_it, segment.links[1], next);
                    last = world.select(is_it, segment.ends[1], last);
                    count = terms.select(is_it, segment.span.count, count);
                    is_known = terms.or(is_known, is_it);
                }
            }
            self.doubt(
                rest,
                terms.not(is_known),
                "may differ further from its ends than was compared",
            );
            let is_longer = terms.less(terms.sub(length, position), count);
            self.differ(rest, is_longer, || in_words("longer", "shorter"));
            if let Some(before) = before {
                self.breaks(
                    role,
                    rest,
                    differs(previous, before),
                    "a list with a wrong link back",
                );
            }
            let index = list.index(world, position, length);
            let own = (stores.candidate).element(world, index, link.elements.strides.candidate);
            let element = Compared {
                places: Both::new(node.place(), own),
                name: Name::Element(&compared.name, world.as_word(index)),
                ..rest.when(terms, terms.and(is_node, terms.not(is_longer)))
            };
            if !world.is_false(element.guard) {
                self.value(&link.elements.link, element);
            }
            (cursor, previous, position) = (next, last, terms.add(position, count));
        }
    }

    /// The candidate has, from `position` on, the elements that the segment has had all along.
    fn segment(
        &mut self,
        link: &OwnerLink,
        (listed, segment): (&Listed, &Part),
        own: &Contained,
        [position, length]: [Term; 2],
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (stride, list) = (link.elements.strides.candidate, &listed.list);
        let itself = unify(Both::twice(&link.types.candidate), Setting::BehindPointer).ok();
        let Some((first, itself)) = listed.row.as_ref().zip(itself) else {
            return self.doubt(
                compared,
                terms.truth(true),
                "is a list of any number of owners",
            );
        };
        let index = self.any_index(segment.span.count, compared.name);
        let then = listed.index(world, terms.add(segment.span.start, index));
        let now = list.index(world, terms.add(position, index), length);
        let element = Compared {
            places: Both::new(
                Place::start(world, first).element(world, then, stride),
                own.element(world, now, stride),
            ),
            name: Name::Element(&compared.name, None),
            ..compared.when(terms, terms.less(index, segment.span.count))
        };
        self.value(&itself, element);
    }
}
