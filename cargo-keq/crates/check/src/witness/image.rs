//! From a model to concrete calls, and from concrete runs back to outcomes.

use keq_explore::{
    Argument, Calls, Contents, End, Memory, Object, ObjectId, Origin, Path, Recovery, Value,
};
use keq_ir::{
    Bytes, CallReply, Ending, Execution, Expression, Image, ImageObject, Mutability, POINTER_BYTES,
    Pointer, Step, Target,
};

use crate::Role;
use crate::inputs::Harness;
use crate::witness::render::Renderer;

/// A counterexample with a larger object than this is not run.
pub(crate) const LARGEST_OBJECT: u64 = 1 << 22;

/// One side's concrete call.
pub(crate) struct Call {
    pub image: Image,
    /// What each of the image's objects is.
    ids: Vec<ObjectId>,
}

impl Renderer<'_, '_> {
    /// `None` if an object is too large. `calls` are those that the side is expected to make.
    pub fn call(&self, role: Role, calls: &Calls, entries: Entries) -> Option<Call> {
        let (context, harness) = (self.context, self.harness);
        let (world, side) = (&context.world, context.sides[role]);
        let mut ids = harness.arguments[role].clone();
        let own_globals = world.mutable_globals().into_iter().filter(|(id, global, _)| {
            global.mutability == Mutability::Mutable && matches!(world.origin(*id), Origin::Global(program, _) if program == role.program())
        });
        let views = (0..harness.regions.len()).map(|index| harness.views(index).0[role]);
        let roots = [harness.raw_results[role], harness.results[role]]
            .into_iter()
            .chain(harness.globals.iter().map(|ids| ids[role]));
        for id in roots.chain(own_globals.map(|(id, ..)| id)).chain(views) {
            index_of(&mut ids, id);
        }
        let mut objects = Vec::new();
        while let Some(&id) = ids.get(objects.len()) {
            let bytes = self.concrete(&context.object(&harness.memory[role], id), &mut ids)?;
            let address_residue = world
                .observed_base(id)
                .map_or(0, |base| self.number(base) as u64 % ImageObject::PLACEMENT);
            let is_own =
                matches!(world.origin(id), Origin::Global(program, _) if program == role.program());
            objects.push(ImageObject {
                bytes,
                address_residue,
                global: is_own.then(|| world.name(id)),
            });
        }
        let arguments: Vec<_> = (0..harness.arguments[role].len()).collect();
        let [raw, mapped] =
            [harness.raw_results[role], harness.results[role]].map(|id| index_of(&mut ids, id));
        let steps = match entries {
            Entries::Call => {
                let map = side.result_map.iter().map(|map| Step {
                    entry: map.entry.clone(),
                    arguments: [&[raw], &arguments[..]].concat(),
                    result: mapped,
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
        let replies = calls
            .iter()
            .map(|call| self.reply(call))
            .collect::<Option<_>>()?;
        Some(Call {
            image: Image {
                objects,
                steps,
                replies,
                integers: world.terms.integers(),
                recovers: context.recovers(),
            },
            ids,
        })
    }

    fn concrete(&self, object: &Object, ids: &mut Vec<ObjectId>) -> Option<Bytes<Target>> {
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

    fn reply(&self, call: &keq_explore::Call) -> Option<CallReply> {
        let terms = self.context.world.terms;
        let mut reply = CallReply {
            results: call
                .results
                .iter()
                .map(|&result| self.number(result))
                .collect(),
            ..CallReply::default()
        };
        for (index, argument) in call.arguments.iter().enumerate() {
            match argument {
                Argument::Number(bits) => reply.expected.push((terms.width(*bits), None)),
                Argument::Pointer { is_null, .. } if self.number(*is_null) == 1 => {
                    reply.expected.push((keq_ir::POINTER_BITS, None))
                }
                Argument::Pointer {
                    offset,
                    before,
                    after,
                    ..
                } => {
                    let offset = self.number(*offset) as u64;
                    reply.expected.push((
                        keq_ir::POINTER_BITS,
                        Some((self.number(before.size) as u64).saturating_sub(offset)),
                    ));
                    if let Some(after) = after {
                        let written = self.concrete(after, &mut Vec::new())?.values;
                        reply.writes.push((
                            index,
                            written.get(offset as usize..).unwrap_or_default().to_vec(),
                        ));
                    }
                }
            }
        }
        Some(reply)
    }

    /// The harness with every input constant, so that concrete runs can be judged in it.
    pub fn concrete_harness(&self, calls: &crate::both::Both<Call>) -> Harness {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let mut harness = self.harness.clone();
        for region in &mut harness.regions {
            region.count = world.word(self.number(region.count) as u64);
            region.is_present = terms.truth(self.number(region.is_present) == 1);
        }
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
pub(crate) enum Entries<'e> {
    /// The function, and then `returns`.
    Call,
    /// One of the user's expressions. Its value is the image's last object.
    Option(&'e Expression),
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
            let words = bytes
                .values
                .chunks(POINTER_BYTES as usize)
                .zip(bytes.uninitialised.chunks(POINTER_BYTES as usize));
            for (at, (values, gaps)) in (0..).step_by(POINTER_BYTES as usize).zip(words) {
                let [bits, gaps] = [values, gaps].map(|bytes| {
                    terms.constant(
                        bytes
                            .iter()
                            .rev()
                            .fold(0, |high, &byte| high << 8 | u128::from(byte)),
                        bytes.len() as u32 * 8,
                    )
                });
                contents.write_at(world, at, world.partly_initialised(bits, gaps));
            }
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
            let is_changed = self
                .image
                .objects
                .get(index)
                .is_none_or(|before| before.bytes.values != bytes.values);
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
            Ending::Returned => (
                End::Returned(self.memory(renderer, role, execution.objects.iter())),
                None,
            ),
            Ending::Stopped(stop, span) => (End::Stopped(stop.clone()), span.clone()),
            Ending::Unfinished => (End::Diverges, None),
        };
        Path {
            condition: always,
            distinction: always,
            calls: Calls::default(),
            end,
            span,
            breach: None,
            is_merged: false,
            has_recovered: terms.truth(recovery.is_some()),
            recoveries: Vec::from_iter(recovery).into(),
        }
    }
}
