//! A counterexample as data: the candidate's inputs, and the reference's outcome in its terms.

use keq_claim::bind::{
    Count, Elements, Home, Link, OwnerLink, PointerLink, Scalar, ScalarKind, Setting, unify,
};
use keq_claim::contained::Pointee;
use keq_claim::inputs::Text;
use keq_claim::place::Place;
use keq_claim::{Both, Role};
use keq_explore::{Argument, Call, Calls, End, Memory, Object, ObjectId, Value};
use keq_ir::example::{Buffer, Datum, Example, Expected};
use keq_ir::{Callback, Mutability, POINTER_BITS, Type, example};

use crate::witness::render::Renderer;
use crate::witness::runs::Observation;

/// No example is made of a longer sequence.
const MOST_ELEMENTS: u64 = 1 << 17;

/// Nor of a longer list, which may run in a circle.
const MOST_NODES: usize = 1 << 12;

/// Nor of more owners within each other, which neither rustc nor a reader of JSON would follow.
const MOST_DEPTH: usize = 20;

fn runs(values: Vec<Datum>) -> example::Elements {
    let runs = values.chunk_by(|one, other| one == other);
    runs.map(|run| (run[0].clone(), run.len() as u64)).collect()
}

/// Reads one side's values from concrete memory.
struct Reader<'r, 'w> {
    renderer: &'r Renderer<'r, 'w>,
    role: Role,
    memory: &'r Memory,
    /// How many owners lie around the value in hand.
    depth: usize,
    /// A pointer is taken for what it leads to, even into an input.
    is_by_contents: bool,
}

impl Renderer<'_, '_> {
    /// `None` if it is too large. The harness must be the concrete one. `script` has the calls that the
    /// reference was expected to make.
    pub fn example(&self, seen: &Observation, script: &Calls) -> Option<Example> {
        let (context, harness) = (self.context, self.harness);
        let side = context.sides.candidate;
        let reader = |role, memory| Reader {
            renderer: self,
            role,
            memory,
            depth: 0,
            is_by_contents: false,
        };
        let before = reader(Role::Candidate, &harness.memory.candidate);
        let input = |ty: &Type, id| match unify(Both::twice(ty), Setting::Value) {
            Ok(link) => before.object(&link, id),
            Err(_) => Some(Datum::Unknown),
        };
        let arguments = (side.parameters.iter().zip(&harness.arguments.candidate))
            .map(|(parameter, &id)| input(&parameter.ty, id));
        let globals = (side.globals.iter().zip(&harness.globals))
            .map(|(global, ids)| input(&global.ty, ids.candidate));
        let buffers = harness.regions.iter().enumerate().map(|(index, region)| {
            let terminator = u64::from(region.text == Some(Text::NulTerminated));
            Some(Buffer {
                name: region.name.clone(),
                length: self.number(region.count) as u64 - terminator,
                elements: before.region(index)?,
            })
        });
        let expected = match &seen.paths.reference.end {
            End::Returned(memory) => Some(reader(Role::Reference, memory).outcome()?),
            _ => None,
        };
        Some(Example {
            arguments: arguments.collect::<Option<_>>()?,
            globals: globals.collect::<Option<_>>()?,
            buffers: buffers.collect::<Option<_>>()?,
            expected,
            outside: self.outside(seen),
            calls: (seen.paths.reference.calls.iter().zip(script.iter()))
                .filter(|it| it.0.callback.is_some())
                .map(|(call, expected)| {
                    Reader {
                        is_by_contents: true,
                        ..reader(Role::Reference, &call.borrowed)
                    }
                    .call(call, expected)
                })
                .collect::<Option<_>>()?,
        })
    }

    fn outside(&self, seen: &Observation) -> Option<String> {
        let lends =
            |it: &&std::rc::Rc<Call>| !(it.writes.is_empty() && self.harness.globals.is_empty());
        if let Some(call) = seen
            .paths
            .reference
            .calls
            .iter()
            .filter(|it| it.callback.is_some())
            .find(lends)
        {
            let name = self.callee(Role::Reference, call);
            return Some(format!(
                "what the callback `{name}` does to a global, or through a raw pointer"
            ));
        }
        let calls = (Role::BOTH.iter()).flat_map(|&role| &seen.executions[role].calls);
        let mut calls = calls.filter(|it| it.name != Callback::NAME);
        if let Some(call) = calls.next() {
            return Some(format!("the external function `{}`", call.name));
        }
        if !self.harness.arrangement.groups.is_empty() {
            return Some("memory that two pointers share".into());
        }
        let mut globals = self.context.world.mutable_globals().into_iter();
        let (_, global, _) = globals.find(|(id, global, _)| {
            global.mutability == Mutability::Mutable && !self.harness.binds(*id)
        })?;
        let name = &global.name;
        Some(format!(
            "the global `{name}`, which {globals} does not bind",
            globals = self.context.words().globals
        ))
    }
}

impl Reader<'_, '_> {
    fn outcome(&self) -> Option<Expected> {
        let (binding, harness) = (&self.renderer.context.binding, self.renderer.harness);
        let globals = (binding.globals.iter().zip(&harness.globals))
            .map(|(global, ids)| self.object(&global.link, ids[self.role]));
        let buffers = (0..harness.regions.len()).map(|index| self.region(index));
        let outputs = binding
            .outputs
            .iter()
            .zip(&harness.outputs)
            .map(|(link, ids)| {
                let (context, id) = (self.renderer.context, ids[self.role]);
                let buffer = context.object(self.memory, id);
                let count = self.renderer.written_elements(link, &buffer);
                if link.count.is_none() {
                    return match count {
                        0 => Some(Datum::Unknown),
                        _ => self.object(&link.elements.link, id),
                    };
                }
                (self.sequence(&link.elements, count, Place::start(&context.world, &buffer)))
                    .map(Datum::Array)
            });
        Some(Expected {
            outputs: outputs.collect::<Option<_>>()?,
            result: self.object(&binding.result, harness.results[self.role])?,
            globals: globals.collect::<Option<_>>()?,
            buffers: buffers.collect::<Option<_>>()?,
        })
    }

    /// The reference's call of a callback, whose memory this reads. The `expected` one says what it writes.
    fn call(&self, call: &Call, expected: &Call) -> Option<example::Call> {
        let (renderer, role) = (self.renderer, self.role);
        let (context, world) = (renderer.context, &renderer.context.world);
        let (link, address) = context.callee(role, call)?;
        let record = context.passed_back(&link, role, call);
        let unknown = vec![Datum::Unknown; link.parameters.candidate.len()];
        let (mut arguments, mut writes) = (unknown.clone(), unknown);
        for (field, index) in link.passed(role) {
            let own = link.member(role, field).and_then(|member| {
                let mut all = link.parameters.candidate.iter();
                Some((
                    all.rposition(|it| it.bit_offset == member.at.candidate && it.ty.size > 0)?,
                    member,
                ))
            });
            let Some((position, member)) = own else {
                continue;
            };
            let place = Place::start(world, &record).plus(member.at.reference);
            arguments[position] = self.value(&member.link, place)?;
            if let (
                Link::Pointer(pointer),
                Argument::Borrowed {
                    length,
                    after: Some(after),
                    ..
                },
            ) = (&member.link, &expected.arguments[index])
                && let Some(elements) = pointer
                    .elements
                    .as_ref()
                    .filter(|_| arguments[position] != Datum::Null)
            {
                let count = renderer.number(*length) as u64 / elements.strides[role].max(1);
                let object = Object::new(world, *length, after.clone());
                writes[position] = Datum::Contents(self.sequence(
                    elements,
                    count,
                    Place::start(world, &object),
                )?);
            }
        }
        let answer = (call.results.first()).and_then(|&it| link.answer_for(world, it));
        let mut all = renderer.harness.callbacks.iter().map(|it| it.1);
        let addresses = (all.clone().find(|it| it.reference == address))
            .or_else(|| all.find(|it| renderer.number(it.reference) == renderer.number(address)))?;
        Some(example::Call {
            callback: renderer.number(addresses.candidate) as u64,
            arguments,
            writes,
            answer: answer.map_or(Datum::Unknown, |(ty, bits)| {
                self.scalar(ty, Value::number(bits))
            }),
        })
    }

    fn object(&self, link: &Link, id: ObjectId) -> Option<Datum> {
        let context = self.renderer.context;
        let object = context.object(self.memory, id);
        self.value(link, Place::start(&context.world, &object))
    }

    fn region(&self, index: usize) -> Option<example::Elements> {
        let (context, harness) = (self.renderer.context, self.renderer.harness);
        if harness.regions[index].owned.is_some() {
            // Its owner has its contents.
            return Some(Vec::new());
        }
        let (ids, mut elements) = harness.views(index);
        if self.role == Role::Candidate
            && elements.link.any(|it| matches!(it, Link::Represented(_)))
        {
            // A test must also make the fields that the reference has nothing for.
            let own = Both::twice(&*harness.regions[index].element);
            elements.link = unify(own, Setting::BehindPointer).unwrap_or(elements.link);
        }
        let object = context.object(self.memory, ids[self.role]);
        let count = self.renderer.number(harness.regions[index].count) as u64;
        self.sequence(&elements, count, Place::start(&context.world, &object))
    }

    fn sequence(&self, elements: &Elements, count: u64, at: Place) -> Option<example::Elements> {
        if count > MOST_ELEMENTS {
            return None;
        }
        let value = |index| {
            self.value(
                &elements.link,
                at.plus(index * elements.strides[self.role] * 8),
            )
        };
        (0..count).map(value).collect::<Option<_>>().map(runs)
    }

    fn value(&self, link: &Link, place: Place) -> Option<Datum> {
        let (world, role) = (&self.renderer.context.world, self.role);
        Some(match link {
            Link::Scalar { sides, by_bits } => {
                let read_as = if *by_bits { Role::Candidate } else { role };
                self.scalar(&sides[read_as], place.read(world, sides[read_as].width))
            }
            Link::Record(members) => match members.as_slice() {
                [only] if only.name.is_empty() => {
                    self.value(&only.link, place.plus(only.at[role]))?
                }
                _ => Datum::Record(
                    (members.iter())
                        .filter(|member| !matches!(member.link, Link::Surplus(_)))
                        .map(|member| {
                            let value = self.value(&member.link, place.plus(member.at[role]));
                            Some((member.name.clone(), value?))
                        })
                        .collect::<Option<_>>()?,
                ),
            },
            Link::Array { count, elements } => {
                Datum::Array(self.sequence(elements, *count, place)?)
            }
            Link::Variants { tags, variants } => {
                let own = Vec::from_iter(variants.iter().map(|variant| variant.tags[role]));
                let mut all = variants.iter().zip(place.variants(world, tags[role], &own));
                match all.find(|&(_, when)| self.renderer.number(when) == 1) {
                    Some((variant, _)) => {
                        let fields = self.value(&variant.link, place)?;
                        Datum::Variant(variant.name.clone(), Box::new(fields))
                    }
                    None => Datum::Unknown,
                }
            }
            Link::Pointer(pointer) => self.pointer(pointer, place)?,
            Link::Owner(_) if self.depth == MOST_DEPTH => return None,
            Link::Owner(owner) => Self {
                depth: self.depth + 1,
                ..*self
            }
            .owner(owner, place)?,
            Link::Represented(inner) => self.value(&inner.link, place)?,
            Link::Recursive(types) => {
                self.value(&*self.renderer.context.unfolded(types).ok()?, place)?
            }
            Link::Callback(callback) if role == Role::Candidate => {
                let held = callback.held(world, role, self.memory, place);
                match self.renderer.number(held.is_null) {
                    0 => Datum::Callback(self.renderer.number(held.address) as u64),
                    _ => Datum::Null,
                }
            }
            Link::Callback(_) | Link::Surplus(_) => Datum::Unknown,
        })
    }

    fn owner(&self, link: &OwnerLink, place: Place) -> Option<Datum> {
        let (renderer, role) = (self.renderer, self.role);
        let (context, world) = (renderer.context, &renderer.context.world);
        let (store, stride) = (&link.stores[role], link.elements.strides[role]);
        let own = context.contained(
            role,
            (store, stride),
            self.memory,
            place,
            world.terms.truth(true),
        );
        let number = |term| renderer.number(term) as u64;
        let (mut values, mut before_wrapping) = (Vec::new(), None);
        if let Home::List(list) = &store.home {
            let mut node = own.memory;
            while number(node.object.is_live) == 1 {
                (values.len() < MOST_NODES).then_some(())?;
                values.push(self.value(&link.elements.link, node.place())?);
                let next = node.place().plus(list.next_at).read(world, POINTER_BITS);
                node = Pointee::of(world, self.memory, next);
            }
            if list.is_reversed {
                values.reverse();
            }
        } else {
            let rest =
                number(own.memory.object.size).saturating_sub(number(own.memory.address.bits));
            let room = match store.home {
                Home::Inline(Some(room)) => room,
                _ if stride == 0 => u64::MAX,
                _ => rest / stride,
            };
            let length = own.length.map_or(room, number);
            if length > room || number(own.is_broken) == 1 {
                return Some(Datum::Unknown);
            }
            let mut earlier = 0;
            for index in 0..Some(length).filter(|&it| it <= MOST_ELEMENTS)? {
                let element = own.element(world, world.word(index), stride);
                if store.ends_at_nul() && number(element.number(world, 8)) == 0 {
                    break;
                }
                let position = u128::from(number(element.offset)) * 8 + u128::from(element.bit);
                if std::mem::replace(&mut earlier, position) > position && role == Role::Candidate {
                    before_wrapping = Some(runs(std::mem::take(&mut values)));
                }
                values.push(self.value(&link.elements.link, element)?);
            }
        }
        Some(match (&link.stores.candidate.home, before_wrapping) {
            (Home::Inline(_), _) => values.pop()?,
            (_, Some(first)) => Datum::Wrapped(first, runs(values)),
            _ => Datum::Contents(runs(values)),
        })
    }

    fn scalar(&self, scalar: &Scalar, value: Value) -> Datum {
        let world = &self.renderer.context.world;
        let bits = self.renderer.number(world.address(value));
        match scalar.kind {
            _ if self.renderer.number(world.gaps(value)) != 0 => Datum::Unknown,
            ScalarKind::Float => Datum::Float(bits as u64),
            _ if scalar.is_signed => Datum::Number(keq_ir::signed(bits, scalar.width).to_string()),
            _ => Datum::Number(bits.to_string()),
        }
    }

    fn pointer(&self, link: &PointerLink, place: Place) -> Option<Datum> {
        let (renderer, role) = (self.renderer, self.role);
        let (world, harness) = (&renderer.context.world, renderer.harness);
        let own = &link.sides[role];
        let address = place.plus(own.address_at).read(world, POINTER_BITS);
        let count = (place.count(world, &own.count)).map(|count| renderer.number(count) as u64);
        let (id, offset) = match renderer.target(address) {
            (None, 0) => return Some(Datum::Null),
            (None, _) if count == Some(0) => return Some(Datum::Contents(Vec::new())),
            (Some(id), offset) if !link.is_by_value && !harness.binds(id) => (id, offset),
            _ => return Some(Datum::Unknown),
        };
        let mut views = (0..harness.regions.len()).map(|index| (index, harness.views(index)));
        let Some((buffer, (_, elements))) = views
            .find(|(_, (ids, _))| ids[role] == id && !world.is_on_heap(id) && !self.is_by_contents)
        else {
            return self.contents(link, id, offset, count);
        };
        let stride = elements.strides[role].max(1);
        let offset = if elements.keeps_bytes() {
            offset
        } else if offset % stride == 0 {
            (offset / stride).wrapping_mul(elements.strides.candidate)
        } else {
            return Some(Datum::Unknown);
        };
        Some(Datum::Pointer {
            buffer,
            offset,
            count,
        })
    }

    /// What a pointer leads to in memory that is no input.
    fn contents(
        &self,
        link: &PointerLink,
        id: ObjectId,
        offset: u64,
        count: Option<u64>,
    ) -> Option<Datum> {
        let context = self.renderer.context;
        let object = context.object(self.memory, id);
        let size = self.renderer.number(object.size) as u64;
        let (Some(elements), Some(rest)) = (&link.elements, size.checked_sub(offset)) else {
            return Some(Datum::Unknown);
        };
        let room = rest / elements.strides[self.role].max(1);
        let start = Place::start(&context.world, &object).plus(offset * 8);
        let read = |count: u64| self.sequence(elements, count.min(room), start);
        Some(match (count, &link.sides.candidate.count) {
            (Some(count), _) | (None, &Count::Fixed(count)) => Datum::Contents(read(count)?),
            _ if link.is_slice => Datum::Contents(read(room)?),
            _ if link.candidate_stride == 1 => {
                let mut text = read(room)?;
                let nul = Datum::Number("0".to_owned());
                match text.iter().position(|(byte, _)| *byte == nul) {
                    Some(end) => text.truncate(end),
                    None => return Some(Datum::Unknown),
                }
                Datum::Contents(text)
            }
            _ => Datum::Unknown,
        })
    }
}
