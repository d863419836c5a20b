//! One instruction.

use keq_ir::{Action, Fault, Operand, Stop};
use keq_terms::Term;

use crate::access::Access;
use crate::explorer::{Explorer, Step};
use crate::{End, Provenance, State, Value};

impl Explorer<'_, '_> {
    /// Does the action, or for a call with a body, enters the callee.
    pub fn execute(&mut self, state: &mut State, action: &Action) -> Step {
        let world = self.world;
        if world.sharing.is_some() && self.execute_shared(state, action)? {
            return Ok(());
        }
        let (to, value) = match *action {
            Action::Copy { to, from } => (to, state.value(world, from)),
            Action::Freeze { to, from } => (to, self.freeze(state.value(world, from))),
            Action::Compute {
                to,
                op,
                ref operands,
            } => (to, self.compute(state, op, operands)?),
            Action::Uninterpreted {
                to,
                ref name,
                ref operands,
                provider,
            } => {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|&operand| self.number(state, operand))
                    .collect::<Step<_>>()?;
                let value =
                    world.pure_call(state.program, name, provider, &operands, state.width(to));
                (to, Value::number(value))
            }
            Action::Offset {
                to,
                pointer,
                bytes,
                in_bounds,
            } => {
                let (pointer, bytes) = (self.pointer(state, pointer)?, self.number(state, bytes)?);
                if in_bounds {
                    self.require_in_bounds(state, pointer, bytes)?;
                }
                (to, world.moved(pointer, bytes))
            }
            Action::FromAddress { to, address } => {
                let pointer = self.pointer(state, address)?;
                world.note_recovered(pointer);
                (to, pointer)
            }
            Action::Load { to, address, align } => (
                to,
                self.load(state, address, u64::from(state.width(to) / 8), align)?,
            ),
            Action::StringLength { to, string } => {
                (to, Value::number(self.string_length(state, string)?))
            }
            Action::Allocate {
                to,
                size,
                align,
                region,
            } => (to, self.allocate(state, to, size, align, region)?),
            Action::AllocationSize { to, pointer } => (
                to,
                self.of_heap_object(state, pointer, |_, object| object.size)?,
            ),
            Action::AllocationAlignment { to, pointer } => (
                to,
                self.of_heap_object(state, pointer, |id, _| world.word(world.alignment(id)))?,
            ),
            Action::Store {
                address,
                value,
                align,
            } => {
                let value = state.value(world, value);
                self.store(state, address, value, align)?;
                world.note_write(state, address, Some(value));
                return Ok(());
            }
            Action::Volatile {
                to,
                address,
                value,
                is_write,
            } => {
                let [address, value] = [address, value].map(|it| state.value(world, it));
                (to, self.volatile(state, address, value, is_write)?)
            }
            Action::CopyBytes {
                destination,
                source,
                length,
                overlap,
            } => {
                let length = self.number(state, length)?;
                self.copy(state, destination, source, length, overlap)?;
                world.note_write(state, destination, None);
                return Ok(());
            }
            Action::FillBytes {
                destination,
                byte,
                length,
            } => {
                let length = self.number(state, length)?;
                let byte = state.value(world, byte);
                self.fill(state, destination, byte, length)?;
                world.note_write(state, destination, Some(byte));
                return Ok(());
            }
            Action::BeginLifetime(slot) | Action::Redeclare(slot) => {
                self.begin_lifetime(state, slot, matches!(action, Action::Redeclare(_)));
                return Ok(());
            }
            Action::EndLifetime(slot) => {
                self.end_object(state, state.frame.slots[slot.0]);
                return Ok(());
            }
            Action::ReleaseStack { first } => return self.release_stack(state, first),
            Action::Free { pointer } => return self.free(state, pointer),
            Action::Require {
                condition,
                ref otherwise,
                element,
            } => {
                let condition = self.number(state, condition)?;
                return match (otherwise, element) {
                    (Stop::Undefined(Fault::OutOfBounds), Some(element)) => {
                        self.require_subscript(state, condition, element)
                    }
                    (&Stop::Undefined(fault), _) => {
                        self.require_or_recover(state, condition, fault)
                    }
                    _ => self.require_or_end(state, condition, || End::Stopped(otherwise.clone())),
                };
            }
            Action::Claim {
                condition,
                ref claim,
            } => {
                let condition = self.number(state, condition)?;
                return self.claim(state, condition, &claim.otherwise);
            }
            Action::RequireInitialised(operand) => {
                let value = self.initialised(state, operand)?;
                if let Operand::Register(register) = operand {
                    state.set(register, value);
                }
                return Ok(());
            }
            Action::RequireAccessible {
                address,
                length,
                align,
            } => {
                return self.require_accessible(state, address, length, align);
            }
            Action::Call {
                ref results,
                callee,
                ref arguments,
                floats,
            } => return self.call(state, results, callee, arguments, floats),
        };
        state.set(to, value);
        Ok(())
    }

    /// The operand, which must be initialised.
    pub fn initialised(&mut self, state: &mut State, operand: Operand) -> Step<Value> {
        let value = state.value(self.world, operand);
        self.require_initialised(state, value)
    }

    pub fn require_initialised(&mut self, state: &mut State, value: Value) -> Step<Value> {
        if value.uninitialised.is_some() {
            let (frame, function) = (&state.frame, &state.frame.code.function);
            let stop = (function.blocks[frame.block.0].instructions.get(frame.index))
                .and_then(|current| function.refusal_of_uninitialised(&current.action))
                .unwrap_or(Stop::Undefined(Fault::Uninitialised));
            self.require_or_end(state, self.world.is_initialised(value), || {
                End::Stopped(stop)
            })?;
        }
        Ok(Value {
            uninitialised: None,
            ..value
        })
    }

    /// The operand as an initialised number.
    pub fn number(&mut self, state: &mut State, operand: Operand) -> Step<Term> {
        self.initialised(state, operand)
            .map(|value| self.world.address(value))
    }

    fn freeze(&self, value: Value) -> Value {
        let (world, terms) = (self.world, self.world.terms);
        let Some(gaps) = value.uninitialised else {
            return value;
        };
        let number = || Value::number(terms.and(world.address(value), terms.not(gaps)));
        if value.provenance == Provenance::None {
            return number();
        }
        world.select(
            world.is_zero(gaps),
            Value {
                uninitialised: None,
                ..value
            },
            number(),
        )
    }

    fn require_accessible(
        &mut self,
        state: &mut State,
        address: Operand,
        length: Operand,
        align: u64,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let (pointer, length) = (self.pointer(state, address)?, self.number(state, length)?);
        let null = Value::number(world.word(0));
        let is_null = world.compare(&state.memory, keq_ir::Op::Equal, pointer, null);
        self.require(state, terms.not(is_null), Fault::Null)?;
        if align > 1 {
            let is_known = |&(_, object): &(Term, Option<_>)| {
                object.is_none_or(|id| world.alignment(id) >= align)
            };
            let address = if world.targets(pointer.provenance).iter().all(is_known) {
                pointer.bits
            } else {
                world.address(pointer)
            };
            self.require(
                state,
                world.is_zero(terms.extract(address, 0, align.trailing_zeros())),
                Fault::Misaligned,
            )?;
        }
        let is_active = terms.not(world.is_zero(length));
        self.reach(
            state,
            Access {
                // The buffers that a library reads are checked without an alignment.
                is_reference: align > 1,
                pointer,
                length,
                align: 1,
                is_write: false,
                is_active,
            },
        )
        .map(drop)
    }
}
