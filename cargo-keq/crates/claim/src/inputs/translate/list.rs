//! The reference's linked list of the candidate's elements.
//!
//! Of a list of unknown length, only the nodes near its ends are made. The others are a
//! [`Segment`] that no run may enter.

use keq_explore::{Contents, Object, ObjectId, Seal, Value};
use keq_terms::Term;

use crate::bind::{List, OwnerLink};
use crate::inputs::translate::owner::Owned;
use crate::inputs::translate::{Source, Translated, Translator};
use crate::inputs::{Block, Segment};
use crate::name::Name;
use crate::place::write_bits;

/// A node, or a segment of them.
struct Stretch {
    /// One bit: the list has it.
    is_there: Term,
    /// Pointers to its first node and its last.
    ends: [Value; 2],
    /// A node's object, and how many come before it.
    node: Option<(ObjectId, Term)>,
}

impl Translator<'_, '_> {
    pub(super) fn list(
        &mut self,
        link: &OwnerLink,
        list: &List,
        row: &Owned,
        from: Source,
        (into, bit): (&mut Contents, u64),
    ) -> Translated {
        let (world, terms, length) = (self.world, self.world.terms, row.length);
        let ty = &link.types.reference;
        let given = |name: String| {
            let id = world.given(&name, ty.align, false);
            world.put_on_heap(id);
            (id, Value::pointer(id, world.word(0)))
        };
        let node = |name: String, needs: u64, position| {
            let (id, pointer) = given(format!("{name} of {}", from.name));
            Stretch {
                is_there: terms.less(world.word(needs), length),
                ends: [pointer; 2],
                node: Some((id, position)),
            }
        };
        let is_hidden = self.region_of(row).is_some_and(|it| it.is_frontier());
        let near = u64::from(self.case.depth) + 1;
        let (heads, tails) = match world.as_word(length) {
            _ if is_hidden => (0, 0),
            Some(length) if self.case.spells_out(length) => (length, 0),
            _ => (near, list.last_at.map_or(0, |_| near)),
        };
        let head = |index| node(format!("node {index}"), index, world.word(index));
        let mut all = Vec::from_iter((0..heads).map(head));
        let count = terms.sub(length, world.word(heads + tails));
        let has_middle = terms.less(world.word(heads + tails), length);
        let mut middle = None;
        if !world.is_false(has_middle) {
            let [(id, first), (other, last)] = ["first", "last"]
                .map(|end| given(format!("the {end} inner node of {}", from.name)));
            for id in [id, other] {
                world.seal(id, Seal::Frontier);
                let object = Object::new(world, world.word(ty.size), Contents::uninitialised());
                self.memory.insert(world, id, object);
            }
            let is_alone = terms.equal(count, world.word(1));
            middle = Some((all.len(), id));
            all.push(Stretch {
                is_there: has_middle,
                ends: [first, world.select(is_alone, first, last)],
                node: None,
            });
            self.frontier = terms.or(self.frontier, terms.and(from.guard, has_middle));
        }
        all.extend((0..tails).rev().map(|index| {
            let position = terms.sub(length, world.word(index + 1));
            node(
                format!("node {index} from the end"),
                heads + index,
                position,
            )
        }));

        // What follows each gap between the stretches, and what comes before it.
        let null = Value::number(world.word(0));
        let nearest = |end: usize| {
            move |rest: &mut Value, it: &Stretch| {
                *rest = world.select(it.is_there, it.ends[end], *rest);
                Some(*rest)
            }
        };
        let mut after = Vec::from_iter(
            [null]
                .into_iter()
                .chain(all.iter().rev().scan(null, nearest(0))),
        );
        after.reverse();
        let before = Vec::from_iter([null].into_iter().chain(all.iter().scan(null, nearest(1))));
        write_bits(world, into, bit, after[0]);
        if let Some(at) = list.last_at {
            write_bits(world, into, bit.wrapping_add_signed(at), before[all.len()]);
        }
        for (index, stretch) in all.iter().enumerate() {
            let guard = terms.and(from.guard, stretch.is_there);
            let id = stretch.node.map(|it| it.0).or(middle.map(|it| it.1));
            self.blocks.extend(id.map(|object| Block {
                object,
                name: world.name(object),
                is_present: guard,
                ty: ty.clone(),
                is_shell: false,
            }));
            let Some((id, position)) = stretch.node else {
                continue;
            };
            let at = list.index(world, position, length);
            let element = Source {
                place: (row.place()).element(world, at, link.elements.strides.candidate),
                name: Name::Element(&from.name, world.as_word(at)),
                guard,
                is_argument: false,
            };
            let mut contents = Contents::uninitialised();
            self.value(&link.elements.link, element, &mut contents, 0)?;
            write_bits(world, &mut contents, list.next_at, after[index + 1]);
            if let Some(at) = list.previous_at {
                write_bits(world, &mut contents, at, before[index]);
            }
            let object = Object::new(world, world.word(ty.size), contents);
            self.memory.insert(world, id, object);
        }
        self.segments.extend(middle.map(|(index, object)| Segment {
            object,
            list: list.clone(),
            elements: (!is_hidden).then(|| (row.object.clone(), length)),
            position: world.word(heads),
            count,
            last: all[index].ends[1],
            before: before[index],
            after: after[index + 1],
        }));
        Ok(())
    }
}

impl List {
    /// The index of the element that the node at this position has.
    pub fn index(&self, world: &keq_explore::World, position: Term, length: Term) -> Term {
        let terms = world.terms;
        match self.is_reversed {
            true => terms.sub(terms.sub(length, world.word(1)), position),
            false => position,
        }
    }
}
