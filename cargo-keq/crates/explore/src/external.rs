//! Calls to functions that the program only declares.
//!
//! The n-th such call of any path returns the same arbitrary value and writes the same arbitrary
//! bytes. That is right for two paths whose calls match up to there, and the checker reports those
//! whose calls do not.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{Floats, MAX_BITS, Mutability, Region, Register, Span};
use keq_terms::{Reading, Term};

use crate::explorer::{Explorer, Step};
use crate::{Object, ObjectId, Origin, Provenance, State, Value, World};

/// A path's calls, in order. Cloning is cheap.
#[derive(Clone, Default)]
pub struct Calls {
    made: Rc<Vec<Rc<Call>>>,
    /// Tells these calls' results from those of calls made in another stretch of a run.
    epoch: usize,
}

/// One call to an external function.
pub struct Call {
    /// Its symbol.
    pub name: Arc<str>,
    /// What it was passed.
    pub arguments: Vec<Argument>,
    /// What it returned.
    pub results: Vec<Term>,
    /// How it was declared, if that is known.
    pub floats: Option<Floats>,
    /// Where it was made.
    pub span: Option<Span>,
}

/// What an external function was passed.
#[derive(Clone)]
pub enum Argument {
    /// A number, or a null pointer.
    Number(Term),
    /// A pointer, and the memory that it could see.
    Pointer {
        /// What it points into.
        object: ObjectId,
        /// One bit: it is null after all.
        is_null: Term,
        /// How far into the object it points.
        offset: Term,
        /// The object before the call.
        before: Object,
        /// The object after the call, if the function may have changed it.
        after: Option<Object>,
        /// The first argument that points into the same object.
        first_mention: usize,
    },
}

impl std::ops::Deref for Calls {
    type Target = [Rc<Call>];

    fn deref(&self) -> &Self::Target {
        &self.made
    }
}

impl Calls {
    /// No calls yet, in a stretch of a run whose calls are unrelated to those of other epochs.
    pub fn in_epoch(epoch: usize) -> Self {
        Self {
            made: Rc::default(),
            epoch,
        }
    }

    /// Names the next call, if it is to `name`, among those of all epochs.
    pub fn next_label(&self, name: &str) -> String {
        match (self.epoch, self.len() + 1) {
            (0, number) => format!("call {number} to {name}"),
            (epoch, number) => format!("call {epoch}.{number} to {name}"),
        }
    }

    pub(crate) fn add_event(&mut self, name: Arc<str>, numbers: Vec<Term>, span: Option<Span>) {
        Rc::make_mut(&mut self.made).push(Rc::new(Call {
            name,
            arguments: numbers.into_iter().map(Argument::Number).collect(),
            results: Vec::new(),
            floats: None,
            span,
        }));
    }

    /// Whether both are evidently the same calls.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.epoch, self.len()) == (other.epoch, other.len())
            && self
                .iter()
                .zip(other.iter())
                .all(|(own, other)| Rc::ptr_eq(own, other))
    }

    pub(crate) fn is_mergeable(&self, world: &World, other: &Self) -> bool {
        let widths = |call: &Call| -> Option<Vec<u32>> {
            let width = |argument: &Argument| match argument {
                Argument::Number(bits) => Some(world.terms.width(*bits)),
                Argument::Pointer { .. } => None,
            };
            call.arguments.iter().map(width).collect()
        };
        let is_alike = |own: &Call, other: &Call| {
            (&own.name, &own.results, own.floats) == (&other.name, &other.results, other.floats)
                && widths(own).is_some()
                && widths(own) == widths(other)
        };
        self.len() == other.len()
            && self
                .iter()
                .zip(other.iter())
                .all(|(own, other)| Rc::ptr_eq(own, other) || is_alike(own, other))
    }

    pub(crate) fn select(&self, world: &World, condition: Term, other: &Self) -> Self {
        if self.is_same(other) {
            return self.clone();
        }
        let select_argument = |pair: (&Argument, &Argument)| match pair {
            (&Argument::Number(own), &Argument::Number(other)) => {
                Argument::Number(world.terms.select(condition, own, other))
            }
            _ => unreachable!("calls with pointers are not merged"),
        };
        let select_call = |(own, other): (&Rc<Call>, &Rc<Call>)| {
            if Rc::ptr_eq(own, other) {
                return own.clone();
            }
            let arguments = own
                .arguments
                .iter()
                .zip(&other.arguments)
                .map(select_argument)
                .collect();
            Rc::new(Call {
                name: own.name.clone(),
                arguments,
                results: own.results.clone(),
                floats: own.floats,
                span: own.span.clone(),
            })
        };
        Self {
            made: Rc::new(self.iter().zip(other.iter()).map(select_call).collect()),
            epoch: self.epoch,
        }
    }
}

impl Explorer<'_, '_> {
    pub fn call_external(
        &mut self,
        state: &mut State,
        external: &keq_ir::External,
        values: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        if let Some(keq_ir::Departure::Exit(_)) = external.departure {
            return self.end(state, crate::End::Stopped(external.stop()));
        }
        let name = external.symbol.clone();
        let label = state.calls.next_label(&name);
        world.reliances.borrow_mut().external.insert(name.clone());
        let mut arguments: Vec<Argument> = Vec::new();
        for (index, &value) in values.iter().enumerate() {
            // They may be a struct's padding, so this is no evident fault.
            let has_gaps = terms.not(world.is_initialised(value));
            self.refuse_when(
                state,
                has_gaps,
                "passing uninitialised bits to an external function",
            )?;
            let mut value = Value {
                uninitialised: None,
                ..value
            };
            if !floats.is_some_and(|floats| floats.has_argument(index)) {
                value.bits = world.with_open_nans(value.bits);
            }
            let argument = self.pass(state, value, &label, &arguments)?;
            arguments.push(argument);
        }
        for argument in &arguments {
            if let Argument::Pointer {
                object,
                after: Some(after),
                ..
            } = argument
            {
                state.memory.insert(world, *object, after.clone());
            }
        }
        state.memory.pass_through_call(world, state.program, &label);
        let mut results = Vec::new();
        for (index, &register) in registers.iter().enumerate() {
            let part = if index == 0 {
                String::new()
            } else {
                format!(", part {}", index + 1)
            };
            let whole = terms.variable(&format!("{label}{part}"), MAX_BITS, Reading::Unsigned);
            results.push(terms.extract(whole, 0, state.width(register)));
            state.set(register, Value::number(results[index]));
        }
        let call = Rc::new(Call {
            name,
            arguments,
            results,
            floats,
            span: state.span(),
        });
        Rc::make_mut(&mut state.calls.made).push(call);
        Ok(())
    }

    fn pass(
        &mut self,
        state: &mut State,
        value: Value,
        label: &str,
        earlier: &[Argument],
    ) -> Step<Argument> {
        let (world, terms) = (self.world, self.world.terms);
        if value.provenance == Provenance::None {
            // Languages differ on whether a `bool` is one bit or a byte.
            return Ok(Argument::Number(
                terms.zero_extend(value.bits, terms.width(value.bits).max(8)),
            ));
        }
        let (is_null, object) = match world.targets(value.provenance)[..] {
            [(_, Some(object))] => (terms.truth(false), object),
            [(is_number, None), (_, Some(object))] => (is_number, object),
            _ => {
                return self.refuse(
                    state,
                    "passing an external function a pointer into one of several objects",
                );
            }
        };
        let is_stray = terms.and(is_null, terms.not(world.is_zero(value.bits)));
        self.refuse_when(state, is_stray, "a pointer that was made from a number")?;
        if matches!(world.origin(object), Origin::Function(..)) {
            return self.refuse(state, "passing a function to an external function");
        }
        let before = self.live_object(state, terms.not(is_null), object)?;
        if before.contents.may_hold_pointers() {
            return self.refuse(
                state,
                "passing an external function memory that holds pointers",
            );
        }
        let is_read_only = match world.global(object) {
            Ok(Some((global, _))) => global.mutability == Mutability::Constant,
            _ => matches!(
                world.origin(object),
                Origin::Given {
                    read_only: true,
                    ..
                } | Origin::Allocated {
                    region: Region::Argument,
                    ..
                }
            ),
        };
        let is_mention = |argument: &Argument| matches!(argument, Argument::Pointer { object: seen, .. } if *seen == object);
        let first_mention = earlier.iter().position(is_mention).unwrap_or(earlier.len());
        if first_mention < earlier.len() && !world.is_false(is_null) {
            return self.refuse(
                state,
                "passing an external function two optional pointers into one object",
            );
        }
        let after = (!is_read_only).then(|| {
            let mut after = before.clone();
            let written =
                world.arbitrary_contents(&format!("{label}, argument {}", first_mention + 1), None);
            after.update(world, terms.not(is_null), |contents| *contents = written);
            after
        });
        Ok(Argument::Pointer {
            object,
            is_null,
            offset: value.bits,
            before,
            after,
            first_mention,
        })
    }
}
