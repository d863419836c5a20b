//! The beginnings and ends of objects.
//!
//! One [`ObjectId`] can stand for several objects in turn: a slot that is declared again, and
//! whatever a cut loop makes, since its iterations are not counted. So that an old pointer does not
//! come to life again, it is then made to lead to an [`Origin::Former`], which is never live.

use std::rc::Rc;

use keq_ir::{Fault, LARGEST_BLOCK, Operand, Region, Register, SlotId, Stop};
use keq_terms::Term;

use crate::explorer::{Explorer, Halt, Step};
use crate::state::Frame;
use crate::{Contents, End, Object, ObjectId, Origin, Provenance, State, Targets, Value, World};

impl World<'_> {
    /// Whether a pointer with this provenance may lead to the object.
    pub(crate) fn may_lead_to(&self, provenance: Provenance, object: ObjectId) -> bool {
        match provenance {
            Provenance::Choice(_) => self
                .targets(provenance)
                .iter()
                .any(|it| it.1 == Some(object)),
            _ => provenance == Provenance::Object(object),
        }
    }

    /// The provenance, with what the object used to be in place of the object.
    pub(crate) fn outdated(&self, provenance: Provenance, object: ObjectId) -> Provenance {
        if !self.may_lead_to(provenance, object) {
            return provenance;
        }
        let name = self.name(object).into();
        let former = self.object(Origin::Former(object), self.alignment(object), Some(name));
        let (stale, mut others): (Targets, Targets) = (self.targets(provenance).into_iter())
            .partition(|&(_, target)| target == Some(object) || target == Some(former));
        let is_stale = self.terms.any(stale.iter().map(|&(guard, _)| guard));
        others.push((is_stale, Some(former)));
        self.provenance(others)
    }
}

impl Frame {
    fn outdate(&mut self, world: &World, object: ObjectId) {
        for value in self.registers.iter_mut().flatten() {
            if value.provenance != Provenance::None {
                value.provenance = world.outdated(value.provenance, object);
            }
        }
    }
}

impl Explorer<'_, '_> {
    /// Comes before any pointer to a slot or an allocation that has just been made.
    pub fn begin_object(&mut self, state: &mut State, id: ObjectId) {
        let world = self.world;
        self.note_reuse(id);
        if !self.limits.has_cuts() {
            return;
        }
        state.frame.outdate(world, id);
        state.memory.outdate(world, id);
        let is_stale = |value: &Value| world.may_lead_to(value.provenance, id);
        for caller in &mut state.callers {
            if caller.registers.iter().flatten().any(is_stale) {
                Rc::make_mut(caller).outdate(world, id);
            }
        }
    }

    /// The new object may lie where one was that has ended, on the stack or on the heap as it is.
    fn note_reuse(&mut self, new: ObjectId) {
        let world = self.world;
        let ended = &mut self.ended[usize::from(world.is_on_heap(new))];
        ended.drain(..).for_each(|id| world.note_reused(id));
    }

    fn note_end(&mut self, id: ObjectId) {
        if !self.limits.has_cuts() {
            self.ended[usize::from(self.world.is_on_heap(id))].push(id);
        } else {
            // What is made after the next cut belongs to another exploration.
            self.world.note_reused(id);
        }
    }

    pub fn end_object(&mut self, state: &mut State, id: ObjectId) {
        self.note_end(id);
        state.withdraw(self.world, id);
        state.memory.remove(id);
    }

    pub fn begin_lifetime(&mut self, state: &mut State, slot: SlotId, is_new_object: bool) {
        let (world, id) = (self.world, state.frame.slots[slot.0]);
        let size = world.word(state.frame.code.function.slots[slot.0].size);
        let object = Object::new(world, size, Contents::uninitialised());
        state.withdraw(world, id);
        state.memory.remove(id);
        state.memory.insert(world, id, object);
        self.note_reuse(id);
        if is_new_object {
            state.frame.outdate(world, id);
            state.memory.outdate(world, id);
        }
    }

    pub fn allocate(
        &mut self,
        state: &mut State,
        to: Register,
        size: Operand,
        align: u64,
        region: Region,
    ) -> Step<Value> {
        let world = self.world;
        let size = self.number(state, size)?;
        let (most, what) = match world.audits || region != Region::Heap {
            true => (
                i64::MAX.cast_unsigned(),
                "allocating more than `isize::MAX` bytes",
            ),
            false => (
                LARGEST_BLOCK,
                "allocating more than a machine has addresses for",
            ),
        };
        let fits = world.terms.less_or_equal(size, world.word(most));
        self.require_or_end(state, fits, || {
            End::Stopped(match most {
                LARGEST_BLOCK => Stop::out_of_memory(format!("fails in {what}")),
                _ => Stop::Unsupported(what.into()),
            })
        })?;
        let name = state.frame.code.function.registers[to.0].name.clone();
        let context = state.moment(world);
        let id = world.object(Origin::Allocated { context, region }, align, name);
        let is_published =
            (state.memory.shared.iter()).any(|it| it.published().any(|it| it.0 == id));
        if is_published || matches!(state.memory.get(world, id), Ok(Some(_))) {
            let what = "an allocation that outlives an iteration of a loop of unknown length";
            return self.refuse(state, what);
        }
        let object = Object::new(world, size, Contents::uninitialised());
        state.memory.insert(world, id, object);
        self.begin_object(state, id);
        match region {
            Region::Stack => state.frame.allocations.push(id),
            Region::Heap => world.reliances.borrow_mut().allocates = true,
            Region::Argument => {}
        }
        Ok(Value::pointer(id, world.word(0)))
    }

    pub fn release_stack(&mut self, state: &mut State, first: Operand) -> Step {
        let first = self.pointer(state, first)?.provenance;
        let mut allocations = state.frame.allocations.iter();
        let Some(index) = allocations.position(|&id| first == Provenance::Object(id)) else {
            return self.refuse(state, "an unknown place on the stack");
        };
        for id in state.frame.allocations.split_off(index) {
            self.end_object(state, id);
        }
        Ok(())
    }

    pub fn free(&mut self, state: &mut State, pointer: Operand) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let objects = self.heap_objects(state, pointer)?;
        if let [(_, id, _)] = objects[..] {
            self.end_object(state, id);
            return Ok(());
        }
        for (guard, id, mut object) in objects {
            object.is_live = terms.and(object.is_live, terms.not(guard));
            state.memory.insert(world, id, object);
            self.note_end(id);
        }
        Ok(())
    }

    /// What `property` says of the heap object that starts at `pointer`.
    pub fn of_heap_object(
        &mut self,
        state: &mut State,
        pointer: Operand,
        property: impl Fn(ObjectId, &Object) -> Term,
    ) -> Step<Value> {
        let (terms, objects) = (self.world.terms, self.heap_objects(state, pointer)?);
        let mut cases = (objects.iter()).map(|(guard, id, object)| (*guard, property(*id, object)));
        let (_, first) = cases.next().ok_or(Halt::Done)?;
        let chosen = cases.fold(first, |rest, (guard, own)| terms.select(guard, own, rest));
        Ok(Value::number(chosen))
    }

    /// The live heap objects that start at the operand. Any other pointer is a fault.
    fn heap_objects(
        &mut self,
        state: &mut State,
        operand: Operand,
    ) -> Step<Vec<(Term, ObjectId, Object)>> {
        let (world, terms) = (self.world, self.world.terms);
        let pointer = self.pointer(state, operand)?;
        let mut found = Vec::new();
        for (guard, id) in self.objects_behind(state, pointer, terms.truth(true))? {
            match state.memory.get(world, id) {
                Ok(Some(object)) if world.is_on_heap(id) => {
                    self.respect_seals(state, (guard, id), None, false)?;
                    let is_live = world.implies(guard, object.is_live);
                    self.require_live(state, id, is_live, Fault::InvalidFree)?;
                    let is_start = world.is_zero(pointer.bits);
                    self.require(state, world.implies(guard, is_start), Fault::InvalidFree)?;
                    found.push((guard, id, object));
                }
                // The caller may well have allocated it, so this is no evident fault.
                _ if world.is_given(id) && !world.is_on_heap(id) => {
                    self.refuse_when(state, guard, "freeing or resizing an argument's memory")?
                }
                _ => self.require_live(state, id, terms.not(guard), Fault::InvalidFree)?,
            }
        }
        Ok(found)
    }
}
