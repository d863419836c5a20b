//! From the calls that a path makes to the replies of a run, and from that run's calls back.

use std::rc::Rc;

use keq_claim::Role;
use keq_explore::{Argument, Call, Calls, Contents, Object, ObjectId, Origin, Value};
use keq_ir::{Bytes, CallArgument, CallReply, Execution, ExternalCall, POINTER_BITS, Region, Spot};

use crate::witness::borrowed::Borrowed;
use crate::witness::image::write_bytes;
use crate::witness::render::Renderer;

/// The calls that one side is expected to make.
pub struct Script {
    role: Role,
    calls: Calls,
    /// For each call, the objects that its reply watches, and from which offset on.
    watched: Vec<Vec<(ObjectId, u64)>>,
    borrowed: Vec<Borrowed>,
}

impl Renderer<'_, '_> {
    /// `others` are the other side's calls, and `ids` the image's objects. `None` if an object is
    /// too large.
    pub fn script(
        &self,
        role: Role,
        [calls, others]: [&Calls; 2],
        ids: &[ObjectId],
    ) -> Option<(Script, Vec<CallReply>)> {
        let world = &self.context.world;
        let (mut replies, mut all_watched, mut borrowed) = (Vec::new(), Vec::new(), Vec::new());
        for (index, call) in calls.iter().enumerate() {
            let mut reply = CallReply {
                name: call.name.to_string(),
                expected: call
                    .arguments
                    .iter()
                    .map(|it| self.expected(call, it))
                    .collect(),
                results: call.results.iter().map(|&it| self.number(it)).collect(),
                by_value: self.by_value(role, call),
                ..CallReply::default()
            };
            let in_image = |id| Some((Spot::Object(ids.iter().position(|&it| it == id)?), 0));
            let lent = |id| {
                self.last_mention(&calls[..=index], id)
                    .or_else(|| in_image(id))
            };
            let mut globals = world.reached_globals(role.program(), call.is_contained);
            globals.retain(|_| !call.is_ignored(world));

            let loans = call.reach.loans().map(|(id, _)| id);
            let loans = loans.filter(|&id| {
                !world.is_constant(id) && !globals.contains(&id) && call.mention(id).is_none()
            });
            let spots = (loans.map(|id| (id, lent(id))))
                .chain(globals.iter().map(|&id| (id, in_image(id))));
            let mut watched = Vec::new();
            for (id, found) in spots {
                let object = self.context.object(&call.reach, id);
                if let Some((spot, offset)) = found.filter(|_| self.number(object.is_live) == 1) {
                    let length = (self.number(object.size) as u64).saturating_sub(offset);
                    reply.watched.push((spot, length));
                    watched.push((id, offset));
                }
            }

            borrowed.push(self.borrow(call, index, &mut reply)?);

            // One function makes these calls, so it writes nothing that only one side lets it.
            let partner = others.iter().find(|it| it.label == call.label);
            let is_shared =
                |label| partner.is_none_or(|it| it.writes.iter().any(|it| it.label == label));
            let writes = call.writes.iter().filter(|it| is_shared(it.label.clone()));
            let mut writes = Vec::from_iter(writes.map(|it| (lent(it.object), it.after.clone())));
            let mut after = call.reach.clone();
            if after
                .pass_through_call(world, role.program(), &call.label, call.is_contained)
                .is_ok()
            {
                writes.extend(
                    globals
                        .iter()
                        .map(|&id| (in_image(id), self.context.object(&after, id))),
                );
            }
            for (found, object) in writes {
                if let Some((spot, offset)) = found.filter(|_| self.number(object.is_live) == 1) {
                    let bytes = self.concrete(&object, &mut Vec::new())?.values;
                    let bytes = bytes.get(offset as usize..).unwrap_or_default();
                    reply.writes.push((spot, bytes.to_vec()));
                }
            }
            replies.push(reply);
            all_watched.push(watched);
        }
        let script = Script {
            role,
            calls: calls.clone(),
            watched: all_watched,
            borrowed,
        };
        Some((script, replies))
    }

    fn expected(&self, call: &Call, argument: &Argument) -> (u32, Option<u64>) {
        match argument {
            Argument::Number(bits) => (self.context.world.terms.width(*bits), None),
            Argument::Pointer {
                is_null,
                offset,
                before,
                ..
            } if self.number(*is_null) == 0 => {
                let length = self
                    .number(before.size)
                    .saturating_sub(self.number(*offset));
                (POINTER_BITS, Some(length as u64))
            }
            // Its contents are watched.
            Argument::Borrowed { pointer, .. } if self.extent(call, *pointer, 0).is_some() => {
                (POINTER_BITS, Some(0))
            }
            _ => (POINTER_BITS, None),
        }
    }

    /// The latest call's argument that points furthest to the front of the object, and its offset.
    fn last_mention(&self, calls: &[Rc<Call>], id: ObjectId) -> Option<(Spot, u64)> {
        calls.iter().enumerate().rev().find_map(|(call, made)| {
            let pointers = made
                .arguments
                .iter()
                .enumerate()
                .filter_map(|(index, it)| match *it {
                    Argument::Pointer {
                        object,
                        is_null,
                        offset,
                        ..
                    } if object == id && self.number(is_null) == 0 => {
                        Some((Spot::Argument { call, index }, self.number(offset) as u64))
                    }
                    _ => None,
                });
            pointers.min_by_key(|&(_, offset)| offset)
        })
    }
}

impl Script {
    /// The run's calls with the values that they had. `None` unless each is the expected one, and
    /// was passed pointers to the expected places: of any other too little is recorded.
    pub fn seen(&self, renderer: &Renderer, ids: &[ObjectId], run: &Execution) -> Option<Calls> {
        let (context, world) = (renderer.context, &renderer.context.world);
        let mut calls = Calls::default();
        for (index, made) in run.calls.iter().enumerate() {
            let expected = self.calls.get(index).filter(|_| made.was_expected)?;
            let mut call = Call::clone(expected);
            call.arguments = self.arguments(renderer, ids, expected, made)?;
            call.borrowed = self.borrowed[index].memory(renderer, expected, &made.watched);
            // What was not watched is not known, and so differs from nothing.
            for (id, _) in expected.reach.loans().filter(|it| !world.is_constant(it.0)) {
                let object = Object::new(world, world.word(0), Contents::uninitialised());
                call.reach.set(id, object);
            }
            for (&(id, offset), bytes) in self.watched[index].iter().zip(&made.watched) {
                let before = context.object(&expected.reach, id);
                call.reach
                    .set(id, self.object(renderer, &before, offset, bytes)?);
            }
            calls.push(call);
        }
        Some(calls)
    }

    fn arguments(
        &self,
        renderer: &Renderer,
        ids: &[ObjectId],
        expected: &Call,
        made: &ExternalCall,
    ) -> Option<Vec<Argument>> {
        let (world, terms) = (&renderer.context.world, renderer.context.world.terms);
        let each = |both: (&Argument, &CallArgument)| match both {
            (&Argument::Number(own), &CallArgument::Bits(bits)) => {
                Some(Argument::Number(terms.constant(bits, terms.width(own))))
            }
            (Argument::Pointer { .. }, CallArgument::Bits(0)) => {
                Some(Argument::Number(world.word(0)))
            }
            (
                &Argument::Pointer {
                    object,
                    offset,
                    ref before,
                    first_mention,
                    ..
                },
                CallArgument::Memory(bytes, place),
            ) => {
                let offset = renderer.number(offset) as u64;
                let index = ids.iter().position(|&it| it == object);
                // A native run passes a string itself, where the explorer passes a copy.
                let is_copy = matches!(
                    world.origin(object),
                    Origin::Allocated {
                        region: Region::Argument,
                        ..
                    }
                );
                (is_copy || *place == index.map(|index| (index, offset))).then_some(())?;
                Some(Argument::Pointer {
                    object,
                    is_null: terms.truth(false),
                    offset: world.word(offset),
                    before: self.object(renderer, before, offset, bytes)?,
                    first_mention,
                })
            }
            (Argument::Borrowed { pointer, .. }, seen) => {
                let pointer = match (renderer.target(*pointer), seen) {
                    (_, CallArgument::Bits(0)) => Value::number(world.word(0)),
                    ((Some(id), offset), _) => Value::pointer(id, world.word(offset)),
                    ((None, _), &CallArgument::Bits(bits)) => {
                        Value::number(world.word(bits as u64))
                    }
                    _ => return None,
                };
                Some(Argument::Borrowed {
                    pointer,
                    length: world.word(0),
                    after: None,
                })
            }
            (Argument::Opaque(_), _) => Some(both.0.clone()),
            _ => None,
        };
        expected
            .arguments
            .iter()
            .zip(&made.arguments)
            .map(each)
            .collect()
    }

    /// An object that was seen to hold `values` from `offset` on. A run cannot tell that the
    /// reference left some uninitialised, in which case any will do.
    fn object(
        &self,
        renderer: &Renderer,
        expected: &Object,
        offset: u64,
        values: &[u8],
    ) -> Option<Object> {
        let world = &renderer.context.world;
        let mut bytes = Bytes::plain(values.to_vec());
        let known = renderer.concrete(expected, &mut Vec::new())?;
        if self.role == Role::Reference {
            let gaps = known
                .uninitialised
                .get(offset as usize..)
                .unwrap_or_default();
            bytes.uninitialised = gaps.to_vec();
        }
        // Addresses differ from run to run.
        for pointer in known.pointers.iter().filter(|it| it.at >= offset) {
            bytes.values[(pointer.at - offset) as usize..][..size_of::<u64>()].fill(0);
        }
        let mut contents = Contents::uninitialised();
        write_bytes(world, &mut contents, offset, &bytes);
        Some(Object::new(
            world,
            world.word(known.values.len() as u64),
            contents,
        ))
    }
}
