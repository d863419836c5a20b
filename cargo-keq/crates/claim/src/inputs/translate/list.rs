//! Making the [`Nodes`] of the reference's list.

use std::rc::Rc;

use keq_explore::{Contents, Object, Seal, Value};
use keq_terms::Term;

use crate::bind::{List, OwnerLink};
use crate::inputs::Block;
use crate::inputs::translate::owner::Owned;
use crate::inputs::translate::{Source, Translated, Translator};
use crate::name::Name;
use crate::nodes::{Layout, Listed, Nodes, Part, Span};
use crate::place::{Place, write_bits};

impl Translator<'_, '_> {
    pub(super) fn list(
        &mut self,
        link: &OwnerLink,
        list: &List,
        row: &Owned,
        from: Source,
        (into, bit): (&mut Contents, u64),
    ) -> Translated {
        let (world, zero) = (self.world, self.world.word(0));
        let is_hidden = self.region_of(row).is_some_and(|it| it.is_frontier());
        let near = u64::from(self.case.depth) + 1;
        let counts = match world.as_word(row.length) {
            _ if is_hidden => [0; 4],
            Some(length) if self.case.spells_out(length) => [0, 0, length, 0],
            _ => [0, 0, near, list.last_at.map_or(0, |_| near)],
        };
        let listed = Listed {
            name: from.name.to_string(),
            link: link.clone(),
            list: list.clone(),
            is_present: from.guard,
            row: (!is_hidden).then(|| row.in_an_object(world)),
            length: row.length,
        };
        let span = Span {
            start: zero,
            count: row.length,
        };
        let layout = Layout {
            cursor: zero,
            counts,
            outside: [Value::number(zero); 2],
        };
        let (nodes, [first, last]) = self.nodes(Rc::new(listed), span, layout, from.name)?;
        write_bits(world, into, bit, first);
        if let Some(at) = list.last_at {
            write_bits(world, into, bit.wrapping_add_signed(at), last);
        }
        self.lists.push(nodes);
        Ok(())
    }

    /// Puts them into memory, and gives pointers to the first and the last too.
    pub(in crate::inputs) fn nodes(
        &mut self,
        listed: Rc<Listed>,
        span: Span,
        layout: Layout,
        name: Name,
    ) -> Translated<(Nodes, [Value; 2])> {
        let (world, terms) = (self.world, self.world.terms);
        let mut parts = self.parts(&listed, span, layout, name);
        let link = |end: usize, mut rest: Value, parts: &mut dyn Iterator<Item = &mut Part>| {
            let mut outermost = Value::number(world.word(0));
            for part in parts {
                part.links[1 - end] = rest;
                rest = world.select(part.is_there, part.ends[end], rest);
                outermost = world.select(part.is_there, part.ends[end], outermost);
            }
            outermost
        };
        let first = link(0, layout.outside[1], &mut parts.iter_mut().rev());
        let last = link(1, layout.outside[0], &mut parts.iter_mut());
        let ty = &listed.link.types.reference;
        for part in &mut parts {
            let (guard, id) = (terms.and(listed.is_present, part.is_there), part.objects[0]);
            self.blocks.push(Block {
                object: id,
                name: world.name(id),
                is_present: guard,
                ty: ty.clone(),
                is_shell: false,
            });
            match listed.row.as_ref().filter(|_| id == part.objects[1]) {
                Some(row) => part.contents = Some(self.node(&listed, row, part, guard)?),
                None => {
                    (part.objects.iter()).for_each(|&id| world.seal(id, Seal::Frontier));
                    self.frontier = terms.or(self.frontier, guard);
                }
            }
            let contents = part
                .contents
                .clone()
                .unwrap_or_else(Contents::uninitialised);
            for id in part.objects {
                let object = Object::new(world, world.word(ty.size), contents.clone());
                self.memory.insert(world, id, object);
            }
        }
        Ok((
            Nodes {
                listed,
                span,
                parts,
            },
            [first, last],
        ))
    }

    fn node(
        &mut self,
        listed: &Listed,
        row: &Object,
        part: &Part,
        guard: Term,
    ) -> Translated<Contents> {
        let (world, elements) = (self.world, &listed.link.elements);
        let index = listed.index(world, part.span.start);
        // What only the reference has is named after the element, and is each node's own.
        let (whole, own) = (Name::Root(&listed.name), world.name(part.objects[0]));
        let element = Source {
            place: Place::start(world, row).element(world, index, elements.strides.candidate),
            name: (world.as_word(index))
                .map_or(Name::Root(&own), |it| Name::Element(&whole, Some(it))),
            guard,
            is_argument: false,
        };
        let mut contents = Contents::uninitialised();
        self.value(&elements.link, element, &mut contents, 0)?;
        write_bits(world, &mut contents, listed.list.next_at, part.links[1]);
        if let Some(at) = listed.list.previous_at {
            write_bits(world, &mut contents, at, part.links[0]);
        }
        Ok(contents)
    }

    /// Where the nodes that the layout asks for would overlap, those by the cursor are there.
    fn parts(&self, listed: &Listed, span: Span, layout: Layout, name: Name) -> Vec<Part> {
        let (world, terms) = (self.world, self.world.terms);
        let [front, behind, ahead, back] = layout.counts;
        let plus = |term, more: u64| terms.add(term, world.word(more));
        let minus = |term, less: u64| terms.sub(term, world.word(less));
        let part = |names: [&str; 2], is_there, start, count| {
            let align = listed.link.types.reference.align;
            let objects = names.map(|it| world.given(&format!("{it} of {name}"), align, false));
            objects.iter().for_each(|&id| world.put_on_heap(id));
            let [first, last] = objects.map(|id| Value::pointer(id, world.word(0)));
            let is_alone = terms.equal(count, world.word(1));
            Part {
                is_there,
                span: Span { start, count },
                objects,
                ends: [first, world.select(is_alone, first, last)],
                links: layout.outside,
                contents: None,
            }
        };
        let node = |name: String, is_there, at| part([&name; 2], is_there, at, world.word(1));
        // One more than lie before the cursor, which may itself be before the first.
        let (cursor, reach) = (layout.cursor, plus(terms.sub(layout.cursor, span.start), 1));
        let has_before = |count| terms.less(world.word(count + behind + 1), reach);
        let has_after = |count| terms.less(plus(reach, ahead + count), plus(span.count, 1));
        let last = span.ends(world)[1];

        let early = |index| {
            node(
                format!("node {index} from the start"),
                has_before(index),
                plus(span.start, index),
            )
        };
        let mut all = Vec::from_iter((0..front).map(early));
        let names = ["the first passed node", "the last passed node"];
        all.push(part(
            names,
            has_before(front),
            plus(span.start, front),
            minus(reach, front + behind + 1),
        ));
        all.extend((0..behind + ahead).map(|index| {
            let at = minus(plus(cursor, index), behind);
            node(format!("node {index}"), span.has(world, at), at)
        }));
        let (names, start) = (
            ["the first inner node", "the last inner node"],
            plus(cursor, ahead),
        );
        all.push(part(
            names,
            has_after(back),
            start,
            minus(terms.sub(plus(last, 1), start), back),
        ));
        let late = |index| {
            node(
                format!("node {index} from the end"),
                has_after(index),
                minus(last, index),
            )
        };
        all.extend((0..back).rev().map(late));
        all.retain(|it| !world.is_false(it.is_there));
        all
    }
}
