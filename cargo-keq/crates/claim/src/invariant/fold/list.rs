//! What an invariant says of the reference's list of the candidate's elements.
//!
//! It is what is left of the list among the inputs once nodes have been freed at one end. The others
//! hold the elements that they came with, and are linked as they were. So two numbers say all of it,
//! and a third where its cursor is.

use keq_explore::sameness::{same_bytes, same_values};
use keq_explore::{Object, Value, World};
use keq_ir::{POINTER_BITS, POINTER_BYTES};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::inputs::Harness;
use crate::invariant::fold::{Ghost, take_out};
use crate::invariant::{Position, Slot, unknown};
use crate::nodes::{Layout, Nodes, Part, Span};
use crate::place::{Place, write_bits};
use crate::{Context, Role};

const ROLE: Role = Role::Reference;

#[derive(Clone)]
pub struct Sublist {
    /// Which of [`Harness::lists`] it is a part of.
    pub index: usize,
    /// The first cursor among them says where the others are.
    pub pointers: Vec<(Slot, Mark)>,
    /// Nodes are freed at the back, and a cursor that is null has left by the front.
    pub is_backward: bool,
    /// The link to the last node that was freed may hold anything.
    pub dangles: bool,
    /// Its span's start and count, its cursor, and whether a node has been written.
    pub ghosts: [Ghost; 4],
}

/// Where a slot points. It is null where there is no such node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    First,
    Last,
    /// To the node so far after the cursor.
    Node(i64),
    /// To the pointer that leads to the cursor's node.
    Cell,
}

impl Mark {
    pub fn is_cursor(self) -> bool {
        matches!(self, Self::Node(_) | Self::Cell)
    }
}

impl Sublist {
    pub fn new(world: &World, index: usize) -> Self {
        let names = ["first_node", "nodes", "cursor", "is_written"];
        Self {
            index,
            pointers: Vec::new(),
            is_backward: false,
            dangles: false,
            ghosts: names.map(|name| Ghost::new(world, ROLE, name)),
        }
    }

    /// The slots of its span's start and count, and of its cursor.
    pub fn counters(&self) -> [Slot; 3] {
        [0, 1, 2].map(|index| Slot::Cell {
            role: ROLE,
            object: self.ghosts[index].1,
            offset: 0,
            size: POINTER_BYTES,
        })
    }

    /// This holds the number of the nodes that were unfolded last, unless those are the inputs.
    fn tag(&self, world: &World) -> Ghost {
        let name = format!("#the nodes of list {}", self.index);
        Ghost(ROLE, world.given(&name, POINTER_BYTES, false))
    }

    /// Those that the position has of the list, while that is not folded.
    pub fn nodes(
        &self,
        context: &Context,
        harness: &Harness,
        position: &Position,
    ) -> Option<Nodes> {
        let world = &context.world;
        let Some(tag) = position.object(world, ROLE, self.tag(world).1) else {
            return harness.lists.get(self.index).cloned();
        };
        let number = world.as_word(tag.contents.read_at(world, 0, POINTER_BYTES).bits)?;
        context.lists().get(usize::try_from(number).ok()?).cloned()
    }

    /// What a slot with this mark holds, and one bit: that is known.
    fn value(
        &self,
        world: &World,
        nodes: &Nodes,
        (span, cursor): (Span, Term),
        mark: Mark,
    ) -> Option<(Value, Term)> {
        let (terms, [first, last]) = (world.terms, span.ends(world));
        let near = |step: i64| terms.add(cursor, world.word(step.cast_unsigned()));
        let at = match mark {
            Mark::First => first,
            Mark::Last => last,
            Mark::Node(step) => near(step),
            Mark::Cell => near(-1),
        };
        let (node, is_known) = nodes.pointer(world, span, at);
        if mark != Mark::Cell {
            return Some((node, is_known));
        }
        let (Slot::Cell { object, offset, .. }, _) =
            *self.pointers.iter().find(|it| it.1 == Mark::First)?
        else {
            return None;
        };
        let bits = terms.add(node.bits, world.word(nodes.listed.list.next_at / 8));
        let root = Value::pointer(object, world.word(offset));
        Some((
            world.select(span.has(world, at), Value { bits, ..node }, root),
            is_known,
        ))
    }

    /// One bit: the cursor is in the span or next to it.
    fn is_near(world: &World, span: Span, cursor: Term) -> Term {
        let (terms, one) = (world.terms, world.word(1));
        let reach = terms.add(terms.sub(cursor, span.start), one);
        terms.less_or_equal(reach, terms.add(span.count, one))
    }

    pub(super) fn fold(
        &self,
        context: &Context,
        harness: &Harness,
        position: &mut Position,
    ) -> Option<Term> {
        let (world, terms) = (&context.world, context.world.terms);
        let nodes = self.nodes(context, harness, position)?;
        let object = |id| {
            position
                .object(world, ROLE, id)
                .unwrap_or_else(|| Object::dead(world))
        };
        let parts = Vec::from_iter(nodes.parts.iter().map(|it| (it, object(it.objects[0]))));
        let is_gone =
            |(part, object): &(&Part, Object)| terms.and(part.is_there, terms.not(object.is_live));
        let gone = (parts.iter()).fold(world.word(0), |sum, it| {
            terms.add(sum, terms.zero_extend(is_gone(it), POINTER_BITS))
        });
        let gone = simplest(world, position, gone, [0, 1].map(|it| world.word(it)));
        let span = Span {
            start: terms.add(
                nodes.span.start,
                if self.is_backward {
                    world.word(0)
                } else {
                    gone
                },
            ),
            count: terms.sub(nodes.span.count, gone),
        };
        let mut all = vec![nodes.listed.is_present];
        for own @ (part, object) in &parts {
            let [has_first, has_last] = part.span.ends(world).map(|at| span.has(world, at));
            let is_kept = terms.all([
                has_first,
                has_last,
                self.is_intact(world, &nodes, span, part, object),
            ]);
            let is_freed = terms.and(terms.truth(part.contents.is_some()), terms.not(has_first));
            all.push(world.implies(part.is_there, terms.select(is_gone(own), is_freed, is_kept)));
        }

        let values = position.values(world, self.pointers.iter().map(|it| it.0))?;
        let marked = || {
            self.pointers
                .iter()
                .map(|it| it.1)
                .zip(values.iter().copied())
        };
        let one = world.word(1);
        let before = terms.sub(span.start, one);
        let cursor = match marked().find(|it| it.0.is_cursor()) {
            Some((Mark::Cell, value)) => terms.add(nodes.position(world, value, before), one),
            Some((_, value)) if self.is_backward => nodes.position(world, value, before),
            Some((_, value)) => nodes.position(world, value, terms.add(span.start, span.count)),
            None => span.start,
        };
        let places = nodes.parts.iter().flat_map(|it| it.span.ends(world));
        let cursor = simplest(world, position, cursor, places);
        all.push(Self::is_near(world, span, cursor));
        for (mark, value) in marked() {
            let (expected, is_known) = self.value(world, &nodes, (span, cursor), mark)?;
            all.extend([is_known, same_values(world, expected, value)]);
        }

        let written = terms.any(parts.iter().map(|it| it.1.is_written));
        let numbers = [
            span.start,
            span.count,
            cursor,
            terms.zero_extend(written, POINTER_BITS),
        ];
        let ids = nodes.parts.iter().flat_map(|it| it.objects);
        let blocks = Vec::from_iter(ids.map(|id| (ROLE, terms.truth(true), id)));
        take_out(
            context,
            position,
            &blocks,
            self.pointers.iter().map(|it| it.0),
        )?;
        self.tag(world).take(world, position);
        for (ghost, number) in self.ghosts.into_iter().zip(numbers) {
            ghost.put_number(world, position, number)?;
        }
        Some(terms.all(all))
    }

    /// One bit: the part is as it was made, but that its links end where the span does.
    fn is_intact(
        &self,
        world: &World,
        nodes: &Nodes,
        span: Span,
        part: &Part,
        actual: &Object,
    ) -> Term {
        let (terms, list) = (world.terms, &nodes.listed.list);
        let (mut expected, mut all) = (part.contents.clone(), Vec::new());
        for (end, at) in [list.previous_at, Some(list.next_at)]
            .into_iter()
            .enumerate()
        {
            let Some(at) = at else { continue };
            let link = match part.contents {
                Some(_) => Place::start(world, actual)
                    .plus(at)
                    .read(world, POINTER_BITS),
                None => part.links[end],
            };
            let is_outermost = terms.equal(part.span.ends(world)[end], span.ends(world)[end]);
            let ends_well = match self.dangles_at(end) {
                true => terms.truth(true),
                false => same_values(world, Value::number(world.word(0)), link),
            };
            all.push(terms.select(
                is_outermost,
                ends_well,
                same_values(world, part.links[end], link),
            ));
            expected
                .iter_mut()
                .for_each(|it| write_bits(world, it, at, link));
        }
        let size = world.word(nodes.listed.link.types.reference.size);
        all.extend(expected.map(|it| same_bytes(world, &Object::new(world, size, it), actual)));
        terms.and(terms.all(all), terms.equal(actual.size, size))
    }

    fn dangles_at(&self, end: usize) -> bool {
        self.dangles && end == usize::from(self.is_backward)
    }

    pub(super) fn unfold(
        &self,
        context: &Context,
        harness: &Harness,
        position: &mut Position,
    ) -> Option<Term> {
        let (world, terms) = (&context.world, context.world.terms);
        let listed = harness.lists.get(self.index)?.listed.clone();
        let [start, count, cursor, written] = self.ghosts.map(|it| it.take_number(world, position));
        let (span, cursor) = (
            Span {
                start: start?,
                count: count?,
            },
            cursor?,
        );
        let has = |is_such: fn(Mark) -> bool| self.pointers.iter().any(|it| is_such(it.1));
        let looks_back = listed.list.previous_at.is_some()
            || has(|it| matches!(it, Mark::Cell | Mark::Node(..0)));
        let has_last = u64::from(has(|it| it == Mark::Last));
        let counts = match has(Mark::is_cursor) {
            true => [1, looks_back.into(), 2, has_last],
            false if self.is_backward => [0, 0, 1, 2],
            false => [0, 0, 2, has_last],
        };
        let outside = [0, 1].map(|end| match self.dangles_at(end) {
            true => {
                world.partly_initialised(unknown(world, POINTER_BITS), unknown(world, POINTER_BITS))
            }
            false => Value::number(world.word(0)),
        });
        let is_in_the_row = [
            terms.less_or_equal(span.start, listed.length),
            terms.less_or_equal(span.count, terms.sub(listed.length, span.start)),
        ];
        let (nodes, blocks, facts) = context.nodes(
            listed,
            span,
            Layout {
                cursor,
                counts,
                outside,
            },
        )?;
        let (memory, is_written) = (
            &mut position.state_mut(ROLE)?.memory,
            terms.not(world.is_zero(written?)),
        );
        for part in &nodes.parts {
            let lives = [
                part.is_there,
                terms.and(part.is_there, terms.less(world.word(1), part.span.count)),
            ];
            for (id, is_live) in part.objects.into_iter().zip(lives).rev() {
                let is_written = terms.and(is_written, terms.truth(part.contents.is_some()));
                memory.insert(
                    world,
                    id,
                    Object {
                        is_live,
                        is_written,
                        ..blocks.get(world, id).ok()??
                    },
                );
            }
        }
        let is_placed = terms.and(terms.all(is_in_the_row), Self::is_near(world, span, cursor));
        for &(slot, mark) in &self.pointers {
            let (value, is_known) = self.value(world, &nodes, (span, cursor), mark)?;
            context
                .is_impossible(terms.and(is_placed, terms.not(is_known)))
                .then_some(())?;
            position.assign(world, slot, value)?;
        }
        let number = world.word(context.add_list(nodes) as u64);
        self.tag(world).put_number(world, position, number)?;
        Some(terms.and(is_placed, facts))
    }
}

/// The first of the others that evidently is the number, or else the number itself.
fn simplest(
    world: &World,
    position: &Position,
    number: Term,
    others: impl IntoIterator<Item = Term>,
) -> Term {
    let is_it = |&other: &Term| {
        let differs = world.terms.not(world.terms.equal(number, other));
        matches!(
            world.solve(&[position.condition, differs], Effort::Brief),
            Answer::Unsatisfiable
        )
    };
    others.into_iter().find(is_it).unwrap_or(number)
}
