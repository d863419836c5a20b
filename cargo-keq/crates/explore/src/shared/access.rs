//! The instructions that use the shared memory.

use keq_ir::{Action, Fault, Operand, Overlap, POINTER_BITS};
use keq_terms::Term;

use super::applications::Operator;
use super::floats::is_on_floats;
use super::{Aim, LEADER, STATE_BITS, Touch, Usage};
use crate::address::NULL_PAGE;
use crate::explorer::{Explorer, Step};
use crate::{Contents, End, Origin, Provenance, State, Value, World};

/// A longer copy of a function's own bytes publishes their object.
const LONGEST_STORED: u64 = 256;

impl World<'_> {
    /// One bit.
    pub fn is_aligned(&self, address: Term, align: u64) -> Term {
        match align.trailing_zeros() {
            0 => self.terms.truth(true),
            zeros => self.is_zero(self.terms.extract(address, 0, zeros)),
        }
    }
}

impl Explorer<'_, '_> {
    /// Does the action if it concerns the shared memory, and says whether it has.
    pub fn execute_shared(&mut self, state: &mut State, action: &Action) -> Step<bool> {
        let world = self.world;
        let (to, bits) = match *action {
            Action::Compute {
                to,
                op,
                ref operands,
            } if is_on_floats(op) && world.aim() == Some(Aim::Proof) => {
                let operands = operands.iter().map(|&it| self.number(state, it));
                let operands = operands.collect::<Step<Vec<_>>>()?;
                (to, state.compute_float(world, op, &operands))
            }
            Action::Offset {
                to,
                pointer,
                bytes,
                in_bounds,
            } => {
                let (pointer, bytes) = (self.pointer(state, pointer)?, self.number(state, bytes)?);
                let Some(base) = self.address_if_shared(state, pointer)? else {
                    let moved = self.move_own(state, pointer, bytes, in_bounds);
                    state.set(to, moved);
                    return Ok(true);
                };
                let address = world.terms.add(base, bytes);
                let is_logged =
                    in_bounds || state.program == LEADER || world.aim() != Some(Aim::Proof);
                if is_logged && address != base {
                    self.note_typed(state, address, 1);
                    self.log(state, Usage::Form(base), address, world.word(0));
                }
                (to, address)
            }
            Action::Load { to, address, align } => {
                let pointer = self.pointer(state, address)?;
                let Some(address) = self.address_if_shared(state, pointer)? else {
                    return Ok(false);
                };
                let length = u64::from(state.width(to) / 8);
                self.touch(state, Usage::Read, address, world.word(length), align)?;
                let reader = (state.program, Some(state.condition()));
                (
                    to,
                    world.read_shared(reader, state.shared().contents, address, length),
                )
            }
            Action::Store {
                address,
                value,
                align,
            } => {
                let (pointer, value) = (self.pointer(state, address)?, state.value(world, value));
                return self.store_shared(state, pointer, value, align);
            }
            Action::FillBytes {
                destination,
                byte,
                length,
            } => {
                return self.fill_shared(state, destination, byte, length);
            }
            Action::CopyBytes {
                destination,
                source,
                length,
                overlap,
            } => {
                return self.copy_shared(state, [destination, source], length, overlap);
            }
            Action::StringLength { to, string } => {
                let pointer = self.pointer(state, string)?;
                let Some(address) =
                    self.address_unless_fixed(state, pointer, world.aim() == Some(Aim::Proof))?
                else {
                    return Ok(false);
                };
                (to, self.shared_length(state, address)?)
            }
            Action::RequireAccessible {
                address,
                length,
                align,
            } => {
                return self.require_shared(state, address, length, align);
            }
            Action::Volatile {
                to,
                address,
                value,
                is_write,
            } => {
                let [address, value] = [address, value].map(|it| state.value(world, it));
                if address.provenance != Provenance::None {
                    return Ok(false);
                }
                return self
                    .volatile_shared(state, to, address, value, is_write)
                    .map(|()| true);
            }
            // In a library it is a precondition, which nothing excuses.
            Action::Require {
                condition,
                otherwise: keq_ir::Stop::Undefined(fault @ (Fault::Null | Fault::Misaligned)),
                ..
            } if !state.frame.code.function.is_library => {
                let holds = self.number(state, condition)?;
                return self.require_pointer(state, holds, fault).map(|()| true);
            }
            Action::Free { pointer } => {
                let pointer = self.pointer(state, pointer)?;
                let Some(address) = self.address_if_shared(state, pointer)? else {
                    return Ok(false);
                };
                self.touch(state, Usage::Free, address, world.word(0), 1)?;
                state.end_block(world, world.terms.truth(true), address);
                return Ok(true);
            }
            Action::AllocationSize { to, pointer }
            | Action::AllocationAlignment { to, pointer } => {
                let pointer = self.pointer(state, pointer)?;
                let Some(address) = self.address_if_shared(state, pointer)? else {
                    return Ok(false);
                };
                let is_size = matches!(action, Action::AllocationSize { .. });
                (
                    to,
                    world.of_block(if is_size { "size" } else { "alignment" }, address),
                )
            }
            _ => return Ok(false),
        };
        state.set(to, Value::number(bits));
        Ok(true)
    }

    /// A pointer into an object that is apart may leave it too where the leader's does. They are told by
    /// how far they move.
    fn move_own(&mut self, state: &State, pointer: Value, bytes: Term, in_bounds: bool) -> Value {
        let (world, terms, moved) = (
            self.world,
            self.world.terms,
            self.world.moved(pointer, bytes),
        );
        let is_inside = |(guard, id): (Term, Option<_>)| {
            let object = state.memory.get(world, id?).ok()??;
            Some(terms.all([
                guard,
                object.is_live,
                terms.less_or_equal(moved.bits, object.size),
            ]))
        };
        let is_inside = terms.any(
            world
                .targets(pointer.provenance)
                .into_iter()
                .filter_map(is_inside),
        );
        let is_free = terms.or(is_inside, world.is_zero(bytes));
        if world.aim() == Some(Aim::Proof)
            && !world.is_true(is_free)
            && (in_bounds || state.program == LEADER)
        {
            let condition = match state.program == LEADER {
                true => state.condition(),
                false => terms.and(state.condition(), terms.not(is_free)),
            };
            world.sharing().log.borrow_mut().touches.push(Touch {
                usage: Usage::Leave,
                condition,
                epoch: state.shared().epoch,
                address: bytes,
                length: world.word(0),
                span: state.span(),
            });
        }
        moved
    }

    pub(super) fn exposed(&mut self, state: &mut State, value: Value) -> Step<Value> {
        let exposed = state.expose(self.world, value);
        exposed.or_else(|what| self.refuse(state, what))
    }

    /// The pointer's address, if it may lead into the shared memory. Then all that it may lead to is there.
    fn address_if_shared(&mut self, state: &mut State, pointer: Value) -> Step<Option<Term>> {
        self.address_unless_fixed(state, pointer, false)
    }

    /// The same. With `publishes`, a pointer to a function's own object counts too.
    fn address_unless_fixed(
        &mut self,
        state: &mut State,
        pointer: Value,
        publishes: bool,
    ) -> Step<Option<Term>> {
        let world = self.world;
        let pointer = state.memory.resolved(world, pointer);
        if pointer.provenance == Provenance::None {
            if world.mentions_addresses(&[pointer.bits]) {
                return self.refuse(
                    state,
                    "an access through a pointer that is no object's address",
                );
            }
            return Ok(Some(state.pinned(world, pointer.bits)));
        }
        let targets = world.targets(pointer.provenance);
        let origins = || {
            targets
                .iter()
                .filter_map(|it| it.1)
                .map(|it| world.origin(it))
        };
        let is_own = |it: Origin| matches!(it, Origin::Slot { .. } | Origin::Allocated { .. });
        let is_dead = |it: &(Term, Option<_>)| {
            it.1.is_some_and(|id| is_own(world.origin(id)) && !state.memory.has(id))
        };
        // An empty vector's pointer is a small number, which leads to no memory at all.
        let empty = &world.sharing().may_be_empty;
        if world.terms.range(pointer.bits).1 < NULL_PAGE.into() {
            empty.borrow_mut().insert(pointer.provenance);
        }
        let is_mixed = targets.iter().any(|it| it.1.is_none())
            && !empty.borrow().contains(&pointer.provenance);
        let is_shared = is_mixed || publishes && origins().any(is_own);
        if !is_shared
            || origins().any(|it| matches!(it, Origin::Given { .. } | Origin::Former(_)))
            || targets.iter().any(is_dead)
        {
            return Ok(None);
        }
        let address = self.exposed(state, pointer)?.bits;
        Ok(Some(state.pinned(world, address)))
    }

    fn log(&mut self, state: &State, usage: Usage, address: Term, length: Term) {
        let (world, terms) = (self.world, self.world.terms);
        let is_made = match usage {
            Usage::Form(base) => terms.not(terms.equal(base, address)),
            Usage::Read | Usage::Write => terms.not(world.is_zero(length)),
            Usage::Free | Usage::Leave => terms.truth(true),
        };
        // A pointer that the leader has is one that it forms, even if by moving another by nothing.
        let is_made = terms.or(is_made, terms.truth(state.program == LEADER));
        world.sharing().log.borrow_mut().touches.push(Touch {
            usage,
            condition: terms.and(state.condition(), is_made),
            epoch: world.since_last_loss(state.shared().epoch),
            address,
            length,
            span: state.span(),
        });
    }

    fn note_typed(&self, state: &State, address: Term, align: u64) {
        if state.program == LEADER {
            let typed = (state.condition(), address, align);
            self.world.sharing().log.borrow_mut().typed.push(typed);
        }
    }

    /// No block is so large that an access could be half of all addresses from the pointer that it starts from.
    fn require_near(&mut self, state: &mut State, address: Term) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let log = world.sharing().log.borrow();
        let is_its_own = |it: &&Touch| (it.address, it.condition) == (address, state.condition());
        let Some(&Touch {
            usage: Usage::Form(base),
            ..
        }) = log.touches.last().filter(is_its_own)
        else {
            return Ok(());
        };
        drop(log);
        let (distance, most) = (terms.sub(address, base), 1 << 62);
        let is_near = terms.less(terms.add(distance, world.word(most)), world.word(2 * most));
        self.require(state, is_near, Fault::OutOfBounds)
    }

    fn touch(
        &mut self,
        state: &mut State,
        usage: Usage,
        address: Term,
        length: Term,
        align: u64,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        self.disturb()?;
        if state.program == LEADER {
            if usage != Usage::Free && world.as_word(length).is_some_and(|it| it > 0) {
                self.require_near(state, address)?;
            }
            let is_idle = terms.and(world.is_zero(length), terms.truth(usage != Usage::Free));
            let is_null = terms.less(address, world.word(NULL_PAGE));
            let is_number =
                |&it: &u64| it.is_power_of_two() && it <= Fault::LARGEST_RECOVERABLE_ALIGNMENT;
            let is_scalar = matches!(
                state.frame.action(),
                Action::Load { .. } | Action::Store { .. }
            );
            world.sharing().log.borrow_mut().is_packed |= is_scalar
                && align <= 2
                && world
                    .as_word(length)
                    .filter(is_number)
                    .is_some_and(|it| align < it);
            if world.is_false(is_idle) {
                self.note_typed(state, address, align);
            }
            self.require(state, terms.or(is_idle, terms.not(is_null)), Fault::Null)?;
        }
        match align <= Fault::LARGEST_RECOVERABLE_ALIGNMENT {
            true => {
                self.require_pointer(state, world.is_aligned(address, align), Fault::Misaligned)?
            }
            false => self.require(state, world.is_aligned(address, align), Fault::Misaligned)?,
        }
        self.log(state, usage, address, length);
        Ok(())
    }

    fn store_shared(
        &mut self,
        state: &mut State,
        pointer: Value,
        value: Value,
        align: u64,
    ) -> Step<bool> {
        let world = self.world;
        // Whatever a loop fills, it fills alike on both sides only there.
        let has_any_size = |(_, id): (Term, Option<_>)| {
            let object = id.and_then(|id| state.memory.get(world, id).ok()?);
            object.is_some_and(|it| world.as_word(it.size).is_none())
        };
        let is_indexed = world.aim() == Some(Aim::Proof)
            && (world.as_word(pointer.bits).is_none()
                || world
                    .targets(pointer.provenance)
                    .into_iter()
                    .any(has_any_size));
        let Some(address) = self.address_unless_fixed(state, pointer, is_indexed)? else {
            let is_result =
                matches!(pointer.provenance, Provenance::Object(id) if world.is_given(id));
            return match is_result && value.provenance != Provenance::None {
                true => self.hand_back(state, pointer, value, align),
                false => Ok(false),
            };
        };
        self.touch(
            state,
            Usage::Write,
            address,
            world.word(world.size_of(value)),
            align,
        )?;
        self.put(state, address, value).map(|()| true)
    }

    /// A pointer that the caller gets is an address, unless it leads to the caller's own objects.
    fn hand_back(
        &mut self,
        state: &mut State,
        pointer: Value,
        value: Value,
        align: u64,
    ) -> Step<bool> {
        let world = self.world;
        let mut targets = world.targets(value.provenance).into_iter();
        if targets.any(|it| it.1.is_some_and(|id| world.is_given(id))) {
            return Ok(false);
        }
        let value = self.exposed(state, value)?;
        self.store_at(state, pointer, value, align).map(|()| true)
    }

    fn put(&mut self, state: &mut State, address: Term, value: Value) -> Step {
        let (world, value) = (self.world, self.exposed(state, value)?);
        let bits = world.filled(state.program, state.shared(), value, address);
        self.write_shared(state, Operator::Store, &[address, bits]);
        Ok(())
    }

    fn write_shared(&self, state: &mut State, operator: Operator, operands: &[Term]) {
        let operands = [&[state.shared().contents], operands].concat();
        state.shared_mut().contents = state.apply(self.world, operator, &operands, STATE_BITS);
    }

    fn fill_shared(
        &mut self,
        state: &mut State,
        destination: Operand,
        byte: Operand,
        length: Operand,
    ) -> Step<bool> {
        let (world, length) = (self.world, self.number(state, length)?);
        let pointer = self.range_access(state, destination, length, true)?.pointer;
        let Some(address) = self.address_if_shared(state, pointer)? else {
            return Ok(false);
        };
        self.touch(state, Usage::Write, address, length, 1)?;
        let byte = state.value(world, byte);
        if world.as_word(length) != Some(0) && !world.is_blank(byte) {
            let byte = world.filled(state.program, state.shared(), byte, address);
            self.write_shared(state, Operator::Fill, &[address, length, byte]);
        } else if world.is_blank(byte) {
            return self.refuse(state, "making memory behind a raw pointer uninitialised");
        }
        Ok(true)
    }

    fn copy_shared(
        &mut self,
        state: &mut State,
        ends: [Operand; 2],
        length: Operand,
        overlap: Overlap,
    ) -> Step<bool> {
        let (world, terms, length) = (self.world, self.world.terms, self.number(state, length)?);
        let from = self.range_access(state, ends[1], length, false)?;
        let to = self.range_access(state, ends[0], length, true)?;
        if world.as_word(length) == Some(0) {
            return Ok(true);
        }
        let destination = self.address_if_shared(state, to.pointer)?;
        let source = self.address_if_shared(state, from.pointer)?;
        // The source may have taken the destination along.
        let destination = destination.map_or_else(
            || self.address_if_shared(state, to.pointer),
            |it| Ok(Some(it)),
        )?;
        let (destination, source) = match (destination, source) {
            (None, None) => return Ok(false),
            (None, Some(source)) => {
                self.touch(state, Usage::Read, source, length, 1)?;
                let bytes = Contents::shared(state.program, state.shared().contents, source);
                let copy = |own: &mut Contents, _| {
                    own.copy_as_layer(to.pointer.bits, &bytes, world.word(0), length)
                };
                return self.write(state, to, copy).map(|()| true);
            }
            (Some(destination), Some(source)) => (destination, source),
            (Some(destination), None) => {
                if self.copy_own(state, destination, from)? {
                    return Ok(true);
                }
                (destination, self.exposed(state, from.pointer)?.bits)
            }
        };
        if overlap != Overlap::Any {
            let distances = [
                terms.sub(destination, source),
                terms.sub(source, destination),
            ];
            let is_near = terms.any(distances.map(|it| terms.less(it, length)));
            let is_excused = terms.and(
                terms.truth(overlap == Overlap::Exact),
                world.is_zero(distances[0]),
            );
            self.require(state, world.implies(is_near, is_excused), Fault::Overlap)?;
        }
        self.touch(state, Usage::Read, source, length, 1)?;
        self.touch(state, Usage::Write, destination, length, 1)?;
        let contents = state.shared().contents;
        self.write_shared(
            state,
            Operator::Copy,
            &[destination, length, contents, source],
        );
        Ok(true)
    }

    /// Copies bytes that are apart without publishing them, if that takes few writes.
    fn copy_own(
        &mut self,
        state: &mut State,
        destination: Term,
        from: crate::access::Access,
    ) -> Step<bool> {
        let (world, terms) = (self.world, self.world.terms);
        let sources = self.reach(state, from)?;
        let ([(_, _, object)], offset) = (&sources[..], from.pointer.bits) else {
            return Ok(false);
        };
        if let Some((contents, source)) = object.contents.as_shared(world, offset, from.length) {
            self.touch(state, Usage::Write, destination, from.length, 1)?;
            self.write_shared(
                state,
                Operator::Copy,
                &[destination, from.length, contents, source],
            );
            return Ok(true);
        }
        let Some(length @ ..=LONGEST_STORED) = world.as_word(from.length) else {
            return Ok(false);
        };
        let start = world.as_word(offset).filter(|&it| it < 1 << 62);
        let pieces = match start {
            Some(start) => object.contents.pieces(world, start, start + length),
            None => Contents::uninitialised().pieces(world, 0, length),
        };
        self.touch(state, Usage::Write, destination, from.length, 1)?;
        for (at, size) in pieces {
            let at = world.word(at - start.unwrap_or(0));
            let value = object.read(world, terms.add(offset, at), size);
            self.put(state, terms.add(destination, at), value)?;
        }
        Ok(true)
    }

    fn shared_length(&mut self, state: &mut State, address: Term) -> Step<Term> {
        let (world, terms, contents) = (self.world, self.world.terms, state.shared().contents);
        let length = match world.aim() {
            Some(Aim::Witness | Aim::Tree) => {
                let most = u64::from(self.limits.symbolic_iterations);
                let is_end = |at| {
                    world.is_zero(world.read_whole(contents, terms.add(address, world.word(at)), 1))
                };
                self.require_or_end(state, terms.any((0..=most).map(is_end)), || {
                    End::CutOff(None)
                })?;
                (0..most).rev().fold(world.word(most), |later, at| {
                    terms.select(is_end(at), world.word(at), later)
                })
            }
            _ => {
                let length = state.apply(
                    world,
                    Operator::Length,
                    &[contents, address],
                    POINTER_BITS - 1,
                );
                terms.zero_extend(length, POINTER_BITS)
            }
        };
        self.touch(
            state,
            Usage::Read,
            address,
            terms.add(length, world.word(1)),
            1,
        )?;
        Ok(length)
    }

    /// Of the user's own code, that only forms a reference to one value, and reads nothing.
    fn require_shared(
        &mut self,
        state: &mut State,
        address: Operand,
        length: Operand,
        align: u64,
    ) -> Step<bool> {
        let (world, length) = (self.world, self.number(state, length)?);
        if state.program == LEADER && world.as_word(length) == Some(0) {
            let pointer = state.value(world, address);
            if pointer.is_plain() {
                self.note_typed(state, pointer.bits, align);
            } else if let Provenance::Object(id) = pointer.provenance
                && world.is_stack_array(id)
            {
                world.note_element_alignment(id, align);
            }
            return Ok(true);
        }
        let pointer = self.pointer(state, address)?;
        let Some(address) = self.address_if_shared(state, pointer)? else {
            return Ok(false);
        };
        if world.as_word(length).is_none() {
            // No pointer of the leader's excuses a slice.
            let is_valid = world.terms.and(
                world.terms.not(world.is_zero(address)),
                world.is_aligned(address, align),
            );
            self.require(
                state,
                world
                    .terms
                    .or(is_valid, world.terms.truth(state.program == LEADER)),
                Fault::Precondition,
            )?;
        }
        self.require_reference(state, address, align)?;
        if world.as_word(length).is_none()
            || state.program == LEADER
            || state.frame.code.function.is_library
        {
            self.touch(state, Usage::Read, address, length, 1)?;
        }
        Ok(true)
    }

    pub(super) fn require_reference(
        &mut self,
        state: &mut State,
        address: Term,
        align: u64,
    ) -> Step {
        let world = self.world;
        self.require_pointer(state, world.terms.not(world.is_zero(address)), Fault::Null)?;
        self.require_pointer(state, world.is_aligned(address, align), Fault::Misaligned)
    }

    /// The follower may have a flawed pointer where the leader has one, so it goes on, as optimised code does.
    fn require_pointer(&mut self, state: &mut State, holds: Term, fault: Fault) -> Step {
        let world = self.world;
        if state.program == LEADER || world.aim() != Some(Aim::Proof) {
            return self.require_or_recover(state, holds, fault);
        } else if !world.is_true(holds) {
            let flaw = (state.condition(), world.terms.not(holds), state.span());
            world.sharing().log.borrow_mut().flaws.push(flaw);
        }
        Ok(())
    }
}
