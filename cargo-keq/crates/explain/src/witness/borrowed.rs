//! The memory that a callback borrows: where a run finds it, and what the run saw there.

use keq_explore::{Argument, Call, Contents, Memory, Object, ObjectId, Value};
use keq_ir::{Bytes, CallReply, Spot, Target};

use crate::witness::image::write_bytes;
use crate::witness::render::Renderer;

/// A part of an object that a reply watches.
pub struct Seen {
    /// An index into [`CallReply::watched`].
    watched: usize,
    object: ObjectId,
    offset: u64,
    /// What the model has there, with pointers into [`Borrowed::ids`].
    expected: Bytes<Target>,
}

/// All that one call borrows.
#[derive(Default)]
pub struct Borrowed {
    parts: Vec<Seen>,
    ids: Vec<ObjectId>,
}

impl Renderer<'_, '_> {
    /// The object that a borrowed pointer leads into, how far, and how many of its bytes exist.
    pub(super) fn extent(
        &self,
        call: &Call,
        pointer: Value,
        length: u64,
    ) -> Option<(ObjectId, u64, u64)> {
        let (id, offset) = self.target(pointer);
        let object = call.borrowed.get(&self.context.world, id?).ok()??;
        let rest = (self.number(object.size) as u64).checked_sub(offset)?;
        (self.number(object.is_live) == 1).then_some((id?, offset, rest.min(length)))
    }

    /// Has the reply to the call with this number watch what it borrows, and all that leads to, and
    /// then write what it may. `None` if an object is too large.
    pub(super) fn borrow(
        &self,
        call: &Call,
        number: usize,
        reply: &mut CallReply,
    ) -> Option<Borrowed> {
        let (world, mut found) = (&self.context.world, Borrowed::default());
        let mut open = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            if let Argument::Borrowed {
                pointer,
                length,
                after,
            } = argument
                && let Some(extent) = self.extent(call, *pointer, self.number(*length) as u64)
            {
                let spot = Spot::Argument {
                    call: number,
                    index,
                };
                open.push((spot, extent));
                if let Some(after) = after.clone().filter(|_| !world.is_constant(extent.0)) {
                    let object = Object::new(world, world.word(extent.2), after);
                    (reply.writes).push((spot, self.concrete(&object, &mut Vec::new())?.values));
                }
            }
        }
        let mut next = 0;
        while let Some(&(spot, (object, offset, length))) = open.get(next) {
            let mut part = Contents::uninitialised();
            let whole = self.context.object(&call.borrowed, object).contents;
            part.copy(
                world,
                world.word(0),
                &whole,
                world.word(offset),
                world.word(length),
            );
            let part = Object::new(world, world.word(length), part);
            let (expected, watched) = (self.concrete(&part, &mut found.ids)?, reply.watched.len());
            reply.watched.push((spot, length));
            for pointer in &expected.pointers {
                let extent = self.extent(call, found.value(self, pointer), u64::MAX);
                let extent = extent.filter(|new| open.iter().all(|it| it.1 != *new));
                let at = pointer.at;
                open.extend(extent.map(|it| (Spot::Behind { watched, at }, it)));
            }
            found.parts.push(Seen {
                watched,
                object,
                offset,
                expected,
            });
            next += 1;
        }
        Some(found)
    }
}

impl Borrowed {
    fn value(&self, renderer: &Renderer, pointer: &keq_ir::Pointer<Target>) -> Value {
        let Target::Object(index) = pointer.target else {
            unreachable!("a model's pointers lead to objects")
        };
        Value::pointer(self.ids[index], renderer.context.world.word(pointer.offset))
    }

    /// The memory in which a run has `watched` these bytes. It cannot tell which are uninitialised, or
    /// part of a pointer, so that is as expected.
    pub fn memory(&self, renderer: &Renderer, call: &Call, watched: &[Vec<u8>]) -> Memory {
        let (context, world, mut memory) =
            (renderer.context, &renderer.context.world, Memory::default());
        for part in &self.parts {
            let size = renderer.number(context.object(&call.borrowed, part.object).size) as u64;
            let earlier = memory.iter().find(|it| it.0 == part.object);
            let mut contents =
                earlier.map_or_else(Contents::uninitialised, |it| it.1.contents.clone());
            let mut bytes = part.expected.clone();
            let seen = watched[part.watched].iter().zip(&bytes.uninitialised);
            bytes.values = seen.map(|(byte, gaps)| byte & !gaps).collect();
            write_bytes(world, &mut contents, part.offset, &bytes);
            for pointer in &bytes.pointers {
                contents.write_at(
                    world,
                    part.offset + pointer.at,
                    self.value(renderer, pointer),
                );
            }
            memory.set(part.object, Object::new(world, world.word(size), contents));
        }
        memory
    }
}
