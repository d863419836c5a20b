//! Calls to functions whose code is outside the program.
//!
//! The n-th such call of any path returns the same arbitrary value and writes the same arbitrary
//! bytes. That is right for two paths whose calls match up to there, in their arguments and in all
//! else that they can [reach](crate::reach), and the checker reports those whose calls do not.

use std::rc::Rc;

use keq_ir::{
    Departure, Effect, External, Floats, Lending, MAX_BITS, Mutability, POINTER_BITS,
    POINTER_BYTES, Region, Register, Stream, Visibility,
};
use keq_terms::Reading;

use crate::explorer::{Explorer, Step};
use crate::{Argument, Call, End, Exit, ObjectId, Origin, Provenance, State, Value, Write};

impl Explorer<'_, '_> {
    pub fn call_external(
        &mut self,
        state: &mut State,
        external: &External,
        values: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let Some(Departure::Exit(function)) = external.departure else {
            self.record_call(state, external, values, registers, floats)?;
            return match external.departure {
                Some(_) => self.end(state, End::Stopped(external.stop())),
                None => Ok(()),
            };
        };
        let is_status = |value: &&Value| self.world.terms.width(value.bits) >= u8::BITS;
        let Some(&status) = values.first().filter(is_status) else {
            return self.refuse(state, format!("a call to `{function}` without a status"));
        };
        let status = self.require_initialised(state, status)?;
        if external.prints.is_some() {
            let mut values = values.to_vec();
            // It is compared as the status, unless that is left out.
            values[0] = Value::number(self.world.terms.constant(0, u32::BITS));
            self.record_call(state, external, &values, &[], floats)?;
        }
        let byte = (self.world.terms).extract(self.world.address(status), 0, u8::BITS);
        state.exit(self.world, function, byte);
        self.end(state, End::Stopped(external.stop()))
    }

    fn record_call(
        &mut self,
        state: &mut State,
        external: &External,
        values: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let stream = external
            .prints
            .and_then(|to| self.stream(state, to, values));
        // A `FILE` may use a buffer that it was lent, and a number may be any object's address.
        let may_be_buffered = external.is_buffered
            && stream.is_none()
            && state.memory.loans().any(|it| it.1.is_writable);
        let buffer = external.data.and_then(|(index, _)| values.get(index));
        let size = |&index: &usize| {
            Some(values.get(index)?.bits).filter(|&it| terms.width(it) == POINTER_BITS)
        };
        let sizes = external
            .data
            .and_then(|(_, all)| Option::<Vec<_>>::from_iter(all.iter().map(size)));
        let size = sizes.and_then(|all| all.into_iter().reduce(|a, b| terms.mul(a, b)));
        let reads =
            (external.prints).and_then(|_| world.reads(state, external, values, floats, size));
        let printed = reads
            .iter()
            .flatten()
            .filter_map(|it| values.get(it.argument));
        let is_anywhere = printed
            .chain(buffer)
            .any(|it| it.provenance == Provenance::None && world.as_word(it.bits).is_none());
        let mut call = Call {
            name: external.symbol.clone(),
            typed: external.typed.clone(),
            is_contained: external.is_contained && !may_be_buffered && !is_anywhere || world.audits,
            stream,
            size,
            reads,
            is_last: external.departure == Some(Departure::Unknown),
            floats,
            span: state.span(),
            ..Call::default()
        };
        let is_ignored = call.is_ignored(world);
        let mut label = state.calls.next_label(world, &call.name);
        if is_ignored {
            // Nothing compares what it is passed, so its result is like no other.
            label += &format!(" ({} of program {})", state.calls.len(), state.program.0);
        } else {
            world
                .reliances
                .borrow_mut()
                .external
                .insert(call.name.clone());
        }
        call.label = label.into();
        for (index, &value) in values.iter().enumerate() {
            let is_float = floats.is_some_and(|floats| floats.has_argument(index));
            let argument = self.pass(state, value, is_float, &call)?;
            if let (&Argument::Opaque(what), None, None) =
                (&argument, external.prints, external.departure)
            {
                return self.refuse(state, format!("passing an external function {what}"));
            }
            call.arguments.push(argument);
        }
        if !is_ignored {
            self.let_write(state, external, &mut call)?;
        }
        for (index, &register) in registers.iter().enumerate() {
            let name = match index {
                0 => call.label.to_string(),
                _ => format!("{}, part {}", call.label, index + 1),
            };
            let whole = terms.variable(&name, MAX_BITS, Reading::Unsigned);
            let result = terms.extract(whole, 0, state.width(register));
            call.results.push(result);
            state.set(register, Value::number(result));
        }
        state.calls.push(call);
        Ok(())
    }

    /// The standard stream that a call prints to, if that is evident.
    fn stream(&self, state: &State, to: Stream, values: &[Value]) -> Option<Effect> {
        let world = self.world;
        let given = match to {
            Stream::Fixed(stream) => return Some(stream),
            Stream::Argument(index) => *values.get(index)?,
        };
        let holds_it = |stream: &Effect| {
            let name = stream.to_string();
            (world.mutable_globals().into_iter())
                .filter(|(_, it, _)| it.name == name && it.visibility == Visibility::Imported)
                .filter_map(|(id, ..)| state.memory.get(world, id).ok()?)
                .any(|object| object.contents.read_at(world, 0, POINTER_BYTES) == given)
        };
        [Effect::Stdout, Effect::Stderr].into_iter().find(holds_it)
    }

    /// Gives the call what it can reach, and has it change what it may.
    pub(crate) fn let_write(
        &mut self,
        state: &mut State,
        external: &External,
        call: &mut Call,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let mut written = Vec::new();
        for (index, argument) in call.arguments.iter().enumerate() {
            let &Argument::Pointer {
                object,
                is_null,
                first_mention,
                ..
            } = argument
            else {
                continue;
            };
            let lending = external.parameters.get(index).copied();
            let is_writable = external.prints.is_none() && self.is_writable(object, lending);
            let label: Rc<str> = format!("{}, argument {}", call.label, first_mention + 1).into();
            if !external.is_contained && lending != Some(Lending::Transient) {
                state.memory.lend(object, &label, is_writable);
            }
            let was_writable = (state.memory.loan(object)).is_some_and(|it| it.is_writable);
            if is_writable || was_writable && !call.is_contained {
                written.push((object, label, terms.not(is_null)));
            }
        }
        if external.departure.is_some() {
            // What it would write, nothing reads.
            call.reach = state.memory.reach(world, state.program, call.is_contained);
            return Ok(());
        }
        self.hand_over(state, call, written)
    }

    /// Whether the callee may write through a pointer into the object.
    fn is_writable(&self, object: ObjectId, declared: Option<Lending>) -> bool {
        let world = self.world;
        match (world.origin(object), declared) {
            _ if world.is_constant(object) => false,
            (_, Some(Lending::Constant)) => false,
            (Origin::Allocated { region, .. }, _) => region != Region::Argument,
            // Where no declaration says, as after `...`, the pointer's own type does.
            (Origin::Given { read_only, .. }, None) => {
                !(read_only && (world.audits || world.is_promised_constant(object)))
            }
            _ => true,
        }
    }

    pub(crate) fn pass(
        &mut self,
        state: &mut State,
        value: Value,
        is_float: bool,
        call: &Call,
    ) -> Step<Argument> {
        let (world, terms) = (self.world, self.world.terms);
        // They may be a struct's padding, so this is no evident fault.
        let has_gaps = terms.not(world.is_initialised(value));
        let what = "passing uninitialised bits to an external function";
        self.refuse_when(state, has_gaps, what)?;
        let mut value = Value {
            uninitialised: None,
            ..value
        };
        if !is_float {
            value.bits = world.with_open_nans(value.bits);
        }
        // The callee can make a pointer of an address again.
        if terms.width(value.bits) == POINTER_BITS && value.provenance == Provenance::None {
            value = world.with_evident_provenance(value);
        }
        if value.provenance == Provenance::None {
            if !world.audits && world.mentions_addresses(&[value.bits]) {
                return Ok(Argument::Opaque("a number that is made from an address"));
            }
            // Languages differ on whether a `bool` is one bit or a byte.
            let width = terms.width(value.bits).max(8);
            return Ok(Argument::Number(terms.zero_extend(value.bits, width)));
        }
        let (is_null, object) = match world.targets(value.provenance)[..] {
            [(_, Some(object))] => (terms.truth(false), object),
            [(is_number, None), (_, Some(object))] => (is_number, object),
            _ => return Ok(Argument::Opaque("a pointer into one of several objects")),
        };
        let is_stray = terms.and(is_null, terms.not(world.is_zero(value.bits)));
        self.refuse_when(state, is_stray, "a pointer that was made from a number")?;
        if matches!(world.origin(object), Origin::Function(..)) {
            return Ok(Argument::Opaque("a function"));
        }
        let before = self.live_object(state, terms.not(is_null), object)?;
        let earlier = call.mention(object);
        let has_pointers = before.contents.may_hold_pointers()
            || !call.is_contained && world.holds_addresses(&before);
        Ok(if has_pointers {
            Argument::Opaque("memory that holds pointers")
        } else if earlier.is_some() && !world.is_false(is_null) {
            Argument::Opaque("two optional pointers into one object")
        } else {
            Argument::Pointer {
                object,
                is_null,
                offset: value.bits,
                before,
                first_mention: earlier.unwrap_or(call.arguments.len()),
            }
        })
    }

    /// Has a call that returns change these objects, each on a condition, and all else that it can
    /// reach.
    pub(crate) fn hand_over(
        &mut self,
        state: &mut State,
        call: &mut Call,
        mut written: Vec<(ObjectId, Rc<str>, keq_terms::Term)>,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        if !call.is_contained {
            state.memory.lend_behind_globals(world, state.program);
        }
        call.reach = state.memory.reach(world, state.program, call.is_contained);
        if (call.reach.iter()).any(|(_, it)| !call.is_contained && world.holds_addresses(it)) {
            return self.refuse(
                state,
                "an external call that can reach an address as a number",
            );
        }
        for (id, loan) in call.reach.loans() {
            let object = call.reach.get(world, id).ok().flatten();
            if object.is_some_and(|it| it.contents.may_hold_pointers()) {
                let what = "an external call that can reach memory which holds pointers";
                return self.refuse(state, what);
            }
            if loan.is_writable && call.mention(id).is_none() {
                let label = format!("{}, behind {}", call.label, loan.label);
                written.push((id, label.into(), terms.truth(true)));
            }
        }
        for (id, label, guard) in written {
            if let Some(object) = state.memory.get_mut(world, id) {
                let is_typed = world.is_given(id) && world.is_exposed(id);
                let typed = is_typed.then(|| world.left_by(&label, id, object));
                let bytes =
                    (typed.flatten()).unwrap_or_else(|| world.arbitrary_contents(&label, None));
                object.update(world, guard, |contents| *contents = bytes);
                call.writes.push(Write {
                    object: id,
                    label,
                    after: object.clone(),
                });
            }
        }
        match (state.memory).pass_through_call(world, state.program, &call.label, call.is_contained)
        {
            Ok(()) => Ok(()),
            Err(keq_ir::Unsupported(what)) => self.refuse(state, what),
        }
    }
}

impl State {
    /// Notes that the path is about to end the process by the C library's `function`.
    pub(crate) fn exit(
        &mut self,
        world: &crate::World,
        function: &'static str,
        status: keq_terms::Term,
    ) {
        let runs_handlers = !function.starts_with('_');
        world.exposed.borrow_mut().has_let_others_in |= runs_handlers;
        self.calls.exit = Some(Exit {
            function,
            status,
            memory: runs_handlers.then(|| Rc::new(self.memory.clone())),
        });
    }
}

impl crate::World<'_> {
    /// Whether the object is a global that never changes.
    pub fn is_constant(&self, object: ObjectId) -> bool {
        matches!(self.global(object), Ok(Some((it, _))) if it.mutability == Mutability::Constant)
    }
}
