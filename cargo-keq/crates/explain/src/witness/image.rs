//! From a model to concrete calls, and from concrete runs back to outcomes.

use keq_claim::Role;
use keq_claim::callback::parts_of;
use keq_claim::inputs::Harness;
use keq_explore::{
    Calls, Contents, End, Memory, Object, ObjectId, Origin, Path, Recovery, Value, World,
};
use keq_ir::{
    Bytes, ERRNO, Ending, Execution, Expression, Image, ImageObject, Mutability, POINTER_BYTES,
    Pointer, Spot, Step, Target,
};

use crate::witness::render::Renderer;
use crate::witness::script::Script;

/// A counterexample with a larger object than this is not run.
pub const LARGEST_OBJECT: u64 = 1 << 22;

/// One side's concrete call.
pub struct Call {
    pub image: Image,
    /// What each of the image's objects is.
    ids: Vec<ObjectId>,
    script: Script,
}

impl Renderer<'_, '_> {
    /// `None` if an object is too large. `calls` are those that the side is expected to make, and
    /// those of the other side.
    pub fn call(&self, role: Role, calls: [&Calls; 2], entries: Entries) -> Option<Call> {
        let (context, harness) = (self.context, self.harness);
        let (world, side) = (&context.world, context.sides[role]);
        let (mut ids, errno) = (harness.arguments[role].clone(), world.errno(role.program()));
        let own_globals = world.mutable_globals().into_iter().filter(|(id, global, _)| {
            global.mutability == Mutability::Mutable && matches!(world.origin(*id), Origin::Global(program, _) if program == role.program())
        });
        let is_there = |&index: &usize| {
            let region = &harness.regions[index];
            region.owned.is_none() || self.number(region.is_present) == 1
        };
        let views = (0..harness.regions.len())
            .filter(is_there)
            .map(|index| harness.views(index).0[role]);
        let roots = [harness.raw_results[role], harness.results[role]]
            .into_iter()
            .chain(harness.globals.iter().map(|ids| ids[role]))
            .chain(harness.outputs.iter().map(|ids| ids[role]))
            .chain(errno);
        for id in roots.chain(own_globals.map(|(id, ..)| id)).chain(views) {
            index_of(&mut ids, id);
        }
        let mut objects = Vec::new();
        while let Some(&id) = ids.get(objects.len()) {
            let bytes = self.concrete(&context.object(&harness.memory[role], id), &mut ids)?;
            let address_residue = match world.observed_base(id) {
                _ if world.is_on_heap(id) => world.alignment(id),
                base => base.map_or(0, |base| self.number(base) as u64 % ImageObject::PLACEMENT),
            };
            let is_own =
                matches!(world.origin(id), Origin::Global(program, _) if program == role.program());
            objects.push(ImageObject {
                bytes,
                address_residue,
                global: match errno == Some(id) {
                    true => Some(ERRNO.into()),
                    false => is_own.then(|| world.name(id)),
                },
            });
        }
        let arguments: Vec<_> = (0..harness.arguments[role].len()).collect();
        let raw = index_of(&mut ids, harness.raw_results[role]);
        let steps = match entries {
            Entries::Call => {
                let maps = context.result_maps(harness, role).into_iter();
                let map = maps.map(|(_, map, result)| Step {
                    entry: map.entry.clone(),
                    arguments: [&[raw], &arguments[..]].concat(),
                    result: index_of(&mut ids, result),
                });
                [Step {
                    entry: side.call.entry.clone(),
                    arguments: arguments.clone(),
                    result: raw,
                }]
                .into_iter()
                .chain(map)
                .collect()
            }
            Entries::Option(expression) => {
                objects.push(ImageObject {
                    bytes: Bytes::plain(vec![0; expression.ty.size as usize]),
                    address_residue: 0,
                    global: None,
                });
                let entry = expression.entry.clone();
                vec![Step {
                    entry,
                    arguments,
                    result: ids.len(),
                }]
            }
        };
        let (script, replies) = self.script(role, calls, &ids)?;
        Some(Call {
            image: Image {
                objects,
                heap: (0..ids.len())
                    .filter(|&index| world.is_on_heap(ids[index]))
                    .collect(),
                steps,
                replies,
                keeps_globals: false,
                has_callbacks: !context
                    .binding
                    .callbacks(context.sides.reference)
                    .is_empty(),
                integers: world.terms.integers(),
                recovers: context.recovers(),
            },
            ids,
            script,
        })
    }

    pub(crate) fn concrete(
        &self,
        object: &Object,
        ids: &mut Vec<ObjectId>,
    ) -> Option<Bytes<Target>> {
        let world = &self.context.world;
        let size = u64::try_from(self.number(object.size))
            .ok()
            .filter(|&size| size <= LARGEST_OBJECT)?;
        let mut bytes = Bytes::plain(Vec::new());
        for (at, length) in object.contents.pieces(world, 0, size) {
            let value = object.contents.read_at(world, at, length);
            let gaps = self.number(world.gaps(value));
            let bits = match self.target(value) {
                (Some(id), offset) => {
                    bytes.pointers.push(Pointer {
                        at,
                        target: Target::Object(index_of(ids, id)),
                        offset,
                    });
                    0
                }
                (None, _) => self.number(value.bits) & !gaps,
            };
            bytes.values.extend(&bits.to_le_bytes()[..length as usize]);
            bytes
                .uninitialised
                .extend(&gaps.to_le_bytes()[..length as usize]);
        }
        Some(bytes)
    }

    /// The harness with every input constant, so that concrete runs can be judged in it.
    pub(crate) fn concrete_harness(&self, calls: &keq_claim::Both<Call>) -> Harness {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let mut harness = self.harness.clone();
        for region in &mut harness.regions {
            region.count = world.word(self.number(region.count) as u64);
            region.is_present = terms.truth(self.number(region.is_present) == 1);
        }
        for block in &mut harness.blocks {
            block.is_present = terms.truth(self.number(block.is_present) == 1);
        }
        for (_, addresses) in &self.harness.callbacks {
            let address = world.word(self.number(addresses.candidate) as u64);
            let known = |part| (part, terms.constant(self.number(part), terms.width(part)));
            (harness.callback_parts).extend(parts_of(world, address).map(known));
        }
        harness.assumed = terms.truth(true);
        for role in Role::BOTH {
            harness.memory[role] = calls[role].memory(
                self,
                role,
                calls[role].image.objects.iter().map(|object| &object.bytes),
            );
        }
        harness
    }
}

/// What a [`Call`] runs.
#[derive(Clone, Copy)]
pub enum Entries<'e> {
    /// The function, and then `out` and `returns`.
    Call,
    /// One of the user's expressions. Its value is the image's last object.
    Option(&'e Expression),
}

/// Puts the numbers among the bytes at `start`.
pub(crate) fn write_bytes(
    world: &World,
    contents: &mut Contents,
    start: u64,
    bytes: &Bytes<Target>,
) {
    let step = POINTER_BYTES as usize;
    let words = bytes
        .values
        .chunks(step)
        .zip(bytes.uninitialised.chunks(step));
    for (at, (values, gaps)) in (start..).step_by(step).zip(words) {
        let [bits, gaps] = [values, gaps].map(|bytes| {
            let number = (bytes.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte));
            world.terms.constant(number, bytes.len() as u32 * 8)
        });
        contents.write_at(world, at, world.partly_initialised(bits, gaps));
    }
}

fn index_of(ids: &mut Vec<ObjectId>, id: ObjectId) -> usize {
    ids.iter().position(|&seen| seen == id).unwrap_or_else(|| {
        ids.push(id);
        ids.len() - 1
    })
}

impl Call {
    fn memory<'b>(
        &self,
        renderer: &Renderer,
        role: Role,
        objects: impl Iterator<Item = &'b Bytes<Target>>,
    ) -> Memory {
        let (world, terms) = (&renderer.context.world, renderer.context.world.terms);
        let id_of = |index: usize| {
            let heap = || {
                world.object(
                    Origin::Allocated {
                        context: usize::MAX - index,
                        region: keq_ir::Region::Heap,
                    },
                    1,
                    None,
                )
            };
            self.ids.get(index).copied().unwrap_or_else(heap)
        };
        let mut memory = Memory::default();
        for (index, bytes) in objects.enumerate() {
            let mut contents = Contents::uninitialised();
            write_bytes(world, &mut contents, 0, bytes);
            for pointer in &bytes.pointers {
                let id = match pointer.target {
                    Target::Object(index) => id_of(index),
                    Target::Symbol(symbol) => world.symbol(role.program(), symbol),
                };
                contents.write_at(
                    world,
                    pointer.at,
                    Value::pointer(id, world.word(pointer.offset)),
                );
            }
            // What an external function writes is no write of the program's.
            let mut writes = self.image.replies.iter().flat_map(|reply| &reply.writes);
            let is_changed = (self.image.objects.get(index))
                .is_none_or(|it| it.bytes.values != bytes.values)
                && !writes
                    .any(|(spot, values)| *spot == Spot::Object(index) && *values == bytes.values);
            let object = Object::new(world, world.word(bytes.values.len() as u64), contents);
            memory.insert(
                world,
                id_of(index),
                Object {
                    is_written: terms.truth(is_changed),
                    ..object
                },
            );
        }
        memory
    }

    /// Which of the image's objects this is.
    pub fn index(&self, id: ObjectId) -> Option<usize> {
        self.ids.iter().position(|&it| it == id)
    }

    /// The run's calls, if they are the expected ones.
    pub fn seen(&self, renderer: &Renderer, execution: &Execution) -> Option<Calls> {
        self.script.seen(renderer, &self.ids, execution)
    }

    /// The run as a path that every input takes. A run that did not finish counts as endless.
    pub fn path(&self, renderer: &Renderer, role: Role, execution: &Execution) -> Path {
        let terms = renderer.context.world.terms;
        let always = terms.truth(true);
        let recovery = execution.recovery.clone().map(|(fault, span)| Recovery {
            condition: always,
            fault,
            span,
        });
        let (end, span) = match &execution.ending {
            Ending::Returned => {
                let mut memory = self.memory(renderer, role, execution.objects.iter());
                (execution.freed.iter()).for_each(|&index| memory.remove(self.ids[index]));
                (End::Returned(memory), None)
            }
            Ending::Stopped(stop, span) => (End::Stopped(stop.clone()), span.clone()),
            Ending::Unfinished => (End::Diverges, None),
        };
        let mut calls = self.seen(renderer, execution).unwrap_or_default();
        calls.exit = execution.exit.map(|(function, status)| keq_explore::Exit {
            function,
            status: terms.constant(status.into(), u8::BITS),
            memory: None,
        });
        Path {
            condition: always,
            distinction: always,
            trigger: always,
            calls,
            end,
            span,
            breach: None,
            is_merged: false,
            has_recovered: terms.truth(recovery.is_some()),
            cleanups: Vec::new(),
            uncovered: None,
            recoveries: Vec::from_iter(recovery).into(),
        }
    }
}
