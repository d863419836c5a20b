//! Reading and writing memory, and the faults of doing so.

use keq_ir::{Fault, Mutability, Operand, Overlap, Unsupported};
use keq_terms::Term;
use smallvec::SmallVec;

use crate::address::NULL_PAGE;
use crate::explorer::{Explorer, Halt, Step};
use crate::{Contents, End, Guess, Object, ObjectId, Origin, Provenance, State, Value};

/// Objects, each under the condition that it is the one meant.
pub(crate) type Reached = SmallVec<[(Term, ObjectId); 2]>;

/// A range of memory that is about to be used, on the inputs for which `is_active` holds.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    /// Whether a reference is made to the bytes, and none is touched.
    pub is_reference: bool,
    pub pointer: Value,
    pub length: Term,
    pub align: u64,
    pub is_write: bool,
    pub is_active: Term,
}

impl Explorer<'_, '_> {
    /// The operand as an initialised pointer.
    pub fn pointer(&mut self, state: &mut State, operand: Operand) -> Step<Value> {
        let value = self.initialised(state, operand)?;
        Ok(self.as_pointer(value))
    }

    fn as_pointer(&self, value: Value) -> Value {
        if value.provenance != Provenance::None {
            return value;
        }
        let pointer = self.world.with_evident_provenance(value);
        self.world.note_recovered(pointer);
        pointer
    }

    /// Ends the paths on which the object is not live, with this fault.
    pub fn require_live(
        &mut self,
        state: &mut State,
        id: ObjectId,
        is_live: Term,
        fault: Fault,
    ) -> Step {
        if self.world.may_have_successor(id) {
            let what = "a pointer made from an address that another object may have taken";
            return self.refuse_when(state, self.world.terms.not(is_live), what);
        }
        self.require(state, is_live, fault)
    }

    /// The objects that the pointer may lead to. Paths on which it leads to none end here.
    pub fn objects_behind(
        &mut self,
        state: &mut State,
        pointer: Value,
        is_active: Term,
    ) -> Step<Reached> {
        let (world, terms) = (self.world, self.world.terms);
        let mut reached = Reached::new();
        for (guard, object) in world.targets(pointer.provenance) {
            let guard = terms.and(guard, is_active);
            match object {
                _ if world.is_false(guard) => {}
                Some(object) => reached.push((guard, object)),
                None => {
                    let is_low = terms.less(pointer.bits, world.word(NULL_PAGE));
                    let is_null = terms.or(is_low, terms.truth(world.is_moved_null(pointer)));
                    self.require(state, terms.not(terms.and(guard, is_null)), Fault::Null)?;
                    self.refuse_when(
                        state,
                        guard,
                        "an access through a pointer that is no object's address",
                    )?;
                }
            }
        }
        Ok(reached)
    }

    /// The object, which must be live where `guard` holds.
    pub fn live_object(&mut self, state: &mut State, guard: Term, id: ObjectId) -> Step<Object> {
        let world = self.world;
        let dead = || Object::dead(world);
        let object = match state.memory.get(world, id) {
            Ok(Some(object)) => object,
            Ok(None) if matches!(world.origin(id), Origin::Function(..)) => {
                self.refuse_when(state, guard, "an access to a function's code")?;
                dead()
            }
            Ok(None) => dead(),
            Err(Unsupported(what)) => {
                self.refuse_when(state, guard, &what)?;
                dead()
            }
        };
        if !world.is_true(object.is_live) {
            self.require_live(
                state,
                id,
                world.implies(guard, object.is_live),
                Fault::Dangling,
            )?;
        }
        Ok(object)
    }

    /// Ends the paths on which the access faults, and gives the objects that it may touch.
    pub fn reach(
        &mut self,
        state: &mut State,
        access: Access,
    ) -> Step<SmallVec<[(Term, ObjectId, Object); 1]>> {
        let (world, terms) = (self.world, self.world.terms);
        let Access {
            pointer,
            length,
            align,
            ..
        } = access;
        let mut reached = SmallVec::new();
        for (guard, id) in self.objects_behind(state, pointer, access.is_active)? {
            let object = self.live_object(state, guard, id)?;
            if world.is_false(object.is_live) {
                continue;
            }
            if access.is_write && world.membership(id).is_some() {
                let what = format!("a write to `{}`", world.name(id));
                self.refuse_when(state, guard, &what)?;
                continue;
            }
            world.note_use(&state.memory, id);
            if !(access.is_reference && world.has_only_sealed_fields(id)) {
                let bytes = Some((pointer.bits, length));
                self.respect_seals(state, (guard, id), bytes, !access.is_write)?;
            }
            let is_inside = match [pointer.bits, length, object.size]
                .map(|term| terms.as_constant(term))
            {
                [Some(offset), Some(length), Some(size)] => terms.truth(offset + length <= size),
                _ => self.is_inside(pointer.bits, length, object.size),
            };
            self.refuse_before_guessed_start(state, guard, id, pointer.bits)?;
            self.require_inside(state, (id, pointer.bits), world.implies(guard, is_inside))?;
            if align > 1 {
                let is_base_aligned = align <= world.alignment(id);
                let address = if is_base_aligned {
                    pointer.bits
                } else {
                    world.address(Value::pointer(id, pointer.bits))
                };
                let is_aligned = world.is_zero(terms.extract(address, 0, align.trailing_zeros()));
                let is_aligned = world.implies(guard, is_aligned);
                match align <= Fault::LARGEST_RECOVERABLE_ALIGNMENT {
                    true => self.require_or_recover(state, is_aligned, Fault::Misaligned)?,
                    false => self.require(state, is_aligned, Fault::Misaligned)?,
                }
            }
            if access.is_write
                && matches!(world.global(id), Ok(Some((global, _))) if global.mutability == Mutability::Constant)
            {
                self.require(state, terms.not(guard), Fault::WriteToConstant)?;
            } else if !world.is_false(is_inside) {
                reached.push((guard, id, object));
            }
        }
        Ok(reached)
    }

    fn refuse_before_guessed_start(
        &mut self,
        state: &mut State,
        guard: Term,
        id: ObjectId,
        offset: Term,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        if world.guessed_edges(id).is_none() {
            return Ok(());
        }
        let is_before = terms.less(world.word(i64::MAX.cast_unsigned()), offset);
        let what = format!(
            "memory before the place that `{}` points to",
            world.name(id)
        );
        self.refuse_when(state, terms.and(guard, is_before), &what)
    }

    pub fn require_subscript(&mut self, state: &mut State, fits: Term, element: Operand) -> Step {
        let world = self.world;
        if !world.is_true(fits) {
            let targets = world
                .targets(state.value(world, element).provenance)
                .into_iter();
            self.indexed = targets
                .filter_map(|(_, id)| id)
                .find(|&id| matches!(world.origin(id), Origin::Given { .. }));
        }
        let step = self.require(state, fits, Fault::OutOfBounds);
        self.indexed = None;
        step
    }

    fn require_inside(&mut self, state: &mut State, at: (ObjectId, Term), is_inside: Term) -> Step {
        if self.world.has_room_after(at.0, state.program) {
            let is_outside = self.world.terms.not(is_inside);
            return self.refuse_when(state, is_outside, "the spare capacity of an argument");
        }
        self.require_within(state, at, is_inside)
    }

    fn require_within(&mut self, state: &mut State, at: (ObjectId, Term), is_inside: Term) -> Step {
        let (world, (id, _)) = (self.world, at);
        if world.guessed_edges(id) == Some(Guess::StartAndEnd) {
            let what = format!(
                "memory beyond what `{}` was taken to point to",
                world.name(id)
            );
            return self.refuse_when(state, world.terms.not(is_inside), &what);
        }
        self.accessed = Some(at);
        let step = self.require(state, is_inside, Fault::OutOfBounds);
        self.accessed = None;
        step
    }

    /// One bit: `offset..offset + length` lies within `size`.
    fn is_inside(&self, offset: Term, length: Term, size: Term) -> Term {
        let (world, terms) = (self.world, self.world.terms);
        // Whole elements of a slice: the same test as the source's own `index < length`.
        if let Some(unit) = world.as_word(length)
            && world.is_multiple(offset, unit)
            && world.is_multiple(size, unit)
        {
            return terms.less(offset, size);
        }
        terms.and(
            terms.less_or_equal(length, size),
            terms.less_or_equal(offset, terms.sub(size, length)),
        )
    }

    fn whole_read(
        &mut self,
        state: &mut State,
        address: Operand,
        length: u64,
        align: u64,
    ) -> Step<Access> {
        let (length, is_active) = (self.world.word(length), self.world.terms.truth(true));
        Ok(Access {
            is_reference: false,
            pointer: self.pointer(state, address)?,
            length,
            align,
            is_write: false,
            is_active,
        })
    }

    /// An access to `length` bytes, which is none at all when that is zero.
    pub fn range_access(
        &mut self,
        state: &mut State,
        address: Operand,
        length: Term,
        is_write: bool,
    ) -> Step<Access> {
        let world = self.world;
        let is_active = world.terms.not(world.is_zero(length));
        let pointer = state.value(world, address);
        self.require(
            state,
            world.implies(is_active, world.is_initialised(pointer)),
            Fault::Uninitialised,
        )?;
        let pointer = self.as_pointer(Value {
            uninitialised: None,
            ..pointer
        });
        Ok(Access {
            is_reference: false,
            pointer,
            length,
            align: 1,
            is_write,
            is_active,
        })
    }

    pub fn load(
        &mut self,
        state: &mut State,
        address: Operand,
        length: u64,
        align: u64,
    ) -> Step<Value> {
        let world = self.world;
        let access = self.whole_read(state, address, length, align)?;
        let reached = self.reach(state, access)?;
        let mut values = reached.iter().map(|(guard, id, object)| {
            let mut value = object.read(world, access.pointer.bits, length);
            if world.as_word(access.pointer.bits).is_none() {
                // An element's payload depends on its tag, which the path has mostly tested.
                value = world.decided(value, state.condition());
            }
            if value.uninitialised.is_some() && world.is_input(*id) {
                world.note_padding_read(state.program);
            }
            (*guard, world.as_member(value))
        });
        let (_, first) = values.next().ok_or(Halt::Done)?;
        Ok(values.fold(first, |rest, (guard, value)| {
            world.select(guard, value, rest)
        }))
    }

    /// Changes the objects that a write reaches. The change is given the object's largest size.
    pub(crate) fn write(
        &mut self,
        state: &mut State,
        access: Access,
        change: impl Fn(&mut Contents, u64),
    ) -> Step {
        let world = self.world;
        // Letting go of the objects first lets their contents change in place.
        let reached: SmallVec<[_; 1]> = self
            .reach(state, access)?
            .into_iter()
            .map(|(guard, id, object)| (guard, id, object.limit(world)))
            .collect();
        // A write of no bytes changes nothing by itself, and the other cases have ended.
        let is_certain = reached.len() == 1 && world.is_true(access.is_active)
            || access.pointer.provenance
                == reached
                    .first()
                    .map_or(Provenance::None, |&(_, id, _)| Provenance::Object(id));
        for (guard, id, limit) in reached {
            if let Some(object) = state.memory.get_mut(world, id) {
                let was_written = object.is_written;
                object.update(
                    world,
                    if is_certain {
                        world.terms.truth(true)
                    } else {
                        guard
                    },
                    |contents| change(contents, limit),
                );
                object.is_written = world.terms.or(was_written, guard);
            }
        }
        Ok(())
    }

    pub fn store(&mut self, state: &mut State, address: Operand, value: Value, align: u64) -> Step {
        let pointer = self.pointer(state, address)?;
        self.store_at(state, pointer, value, align)
    }

    pub fn store_at(
        &mut self,
        state: &mut State,
        pointer: Value,
        value: Value,
        align: u64,
    ) -> Step {
        let world = self.world;
        let access = Access {
            is_reference: false,
            pointer,
            length: world.word(world.size_of(value)),
            align,
            is_write: true,
            is_active: world.terms.truth(true),
        };
        self.write(state, access, |contents, limit| {
            contents.write(world, pointer.bits, value, limit)
        })
    }

    pub fn fill(
        &mut self,
        state: &mut State,
        destination: Operand,
        byte: Value,
        length: Term,
    ) -> Step {
        let world = self.world;
        let access = self.range_access(state, destination, length, true)?;
        self.write(state, access, |contents, _| {
            contents.fill(world, access.pointer.bits, byte, length)
        })
    }

    pub fn copy(
        &mut self,
        state: &mut State,
        destination: Operand,
        source: Operand,
        length: Term,
        overlap: Overlap,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let from = self.range_access(state, source, length, false)?;
        let to = self.range_access(state, destination, length, true)?;
        let sources = self.reach(state, from)?;
        if overlap != Overlap::Any {
            let targets = self.reach(state, to)?;
            let distances = [
                terms.sub(to.pointer.bits, from.pointer.bits),
                terms.sub(from.pointer.bits, to.pointer.bits),
            ];
            let is_excused = match overlap {
                Overlap::Exact => world.is_zero(distances[0]),
                _ => terms.truth(false),
            };
            for (source_guard, source, _) in &sources {
                for (_, target, _) in &targets {
                    world.note_conflict(*source, *target);
                }
                for (target_guard, ..) in targets.iter().filter(|(_, target, _)| target == source) {
                    let is_near = terms.any(distances.map(|distance| terms.less(distance, length)));
                    self.require(
                        state,
                        terms.not(terms.all([
                            *source_guard,
                            *target_guard,
                            is_near,
                            terms.not(is_excused),
                        ])),
                        Fault::Overlap,
                    )?;
                }
            }
        }
        let has_padding = |(_, id, object): &(Term, ObjectId, Object)| {
            world.is_input(*id) && object.contents.has_gaps(world, from.pointer.bits, length)
        };
        if sources.iter().any(has_padding) {
            world.note_padding_read(state.program);
        }
        let Some(((_, _, first), others)) = sources.split_first() else {
            return Ok(());
        };
        let contents = others
            .iter()
            .fold(first.contents.clone(), |rest, (guard, _, object)| {
                Contents::select(world, *guard, &object.contents, &rest)
            });
        self.write(state, to, |target, _| {
            target.copy(world, to.pointer.bits, &contents, from.pointer.bits, length)
        })
    }

    /// `pointer` moved by `bytes`, which must stay within its object.
    pub fn require_in_bounds(&mut self, state: &mut State, pointer: Value, bytes: Term) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let moved = terms.add(pointer.bits, bytes);
        for (guard, id) in self.objects_behind(state, pointer, terms.not(world.is_zero(bytes)))? {
            let size = self.live_object(state, guard, id)?.size;
            let is_inside = terms.and(
                terms.less_or_equal(pointer.bits, size),
                terms.less_or_equal(moved, size),
            );
            self.require_inside(state, (id, moved), world.implies(guard, is_inside))?;
        }
        Ok(())
    }

    pub fn string_length(&mut self, state: &mut State, string: Operand) -> Step<Term> {
        let terms = self.world.terms;
        let access = self.whole_read(state, string, 1, 1)?;
        let start = access.pointer.bits;
        let mut length = None;
        for (guard, id, object) in self.reach(state, access)? {
            let own = match object.terminator {
                Some(end) => terms.sub(end, start),
                None => self.scan_for_zero(state, guard, id, &object, start)?,
            };
            length = Some(length.map_or(own, |rest| terms.select(guard, own, rest)));
        }
        length.ok_or(Halt::Done)
    }

    fn scan_for_zero(
        &mut self,
        state: &mut State,
        guard: Term,
        id: ObjectId,
        object: &Object,
        start: Term,
    ) -> Step<Term> {
        let (world, terms) = (self.world, self.world.terms);
        let is_size_known = object.limit(world) <= u64::from(self.limits.iterations)
            || world.as_word(object.size).is_some();
        let most = if is_size_known {
            object.limit(world)
        } else {
            self.limits.symbolic_iterations.into()
        };
        let mut is_scanning = guard;
        let mut is_zero_at = Vec::new();
        for index in 0..=most {
            let offset = terms.add(start, world.word(index));
            let is_inside = terms.less(offset, object.size);
            self.require_within(state, (id, offset), world.implies(is_scanning, is_inside))?;
            if world.is_false(is_inside) || index == object.limit(world) {
                is_scanning = terms.truth(false);
                break;
            }
            let byte = object.read(world, offset, 1);
            if byte.uninitialised.is_some() && world.is_input(id) {
                world.note_padding_read(state.program);
            }
            self.require(
                state,
                world.implies(is_scanning, world.is_initialised(byte)),
                Fault::Uninitialised,
            )?;
            let is_zero = world.is_zero(world.address(byte));
            is_zero_at.push(is_zero);
            is_scanning = terms.and(is_scanning, terms.not(is_zero));
            if world.is_false(terms.and(state.condition.whole(), is_scanning)) {
                break;
            }
            self.check_budget(state)?;
        }
        self.require_or_end(state, terms.not(is_scanning), || End::CutOff(None))?;
        let last = is_zero_at.len().saturating_sub(1);
        let lengths = is_zero_at[..last].iter().enumerate().rev();
        Ok(
            lengths.fold(world.word(last as u64), |later, (index, &is_zero)| {
                terms.select(is_zero, world.word(index as u64), later)
            }),
        )
    }
}
