//! Calls of the functions that a caller has passed in.
//!
//! Each is a call of an [external function](crate::external), whose first argument is the address
//! that was called. Besides, the checker says what it borrows and what it may answer.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{
    Callback, External, Floats, Lending, MAX_BITS, POINTER_BITS, Prototype, Register, Unsupported,
};
use keq_terms::{Reading, Term};

use crate::explorer::{Explorer, Step};
use crate::{Argument, Call, Contents, ProgramId, Provenance, State, Value, World, Written};

/// How one program calls the callbacks of one kind.
#[derive(Clone)]
pub struct Convention {
    /// One for each value that is passed.
    pub parameters: Vec<Passing>,
    /// What is returned, as a function of [`World::any_answer`].
    pub answer: Option<Term>,
}

/// What a callback makes of one value.
#[derive(Clone)]
pub enum Passing {
    /// A number.
    Number {
        /// That of its type.
        width: u32,
        /// Whether it travels as a float.
        is_float: bool,
    },
    /// A part of a struct, of which these bits are no padding.
    Bits(u64),
    /// A pointer that it does not follow.
    Address,
    /// A pointer that it takes as any external function does.
    Raw(Lending),
    /// A pointer to elements that it has until it returns.
    Borrowed {
        /// How many there are.
        count: Counted,
        /// The size of one.
        stride: u64,
        /// What it leaves there, if it may write.
        written: Option<Written>,
    },
}

/// How many elements are borrowed.
#[derive(Clone, Copy)]
pub enum Counted {
    /// So many.
    Fixed(u64),
    /// As many as the next value says.
    Next,
    /// All to the end of the object.
    Rest,
}

/// A [`World`]'s part in this.
#[derive(Default)]
pub(crate) struct Callbacks {
    kinds: Vec<(Vec<Arc<Prototype>>, bool)>,
    conventions: Vec<(ProgramId, usize, Result<Rc<Convention>, Unsupported>)>,
}

impl World<'_> {
    /// The kind of the callbacks that these prototypes describe.
    pub fn callback_kind(&self, prototypes: &[&Arc<Prototype>], has_table: bool) -> usize {
        let kinds = &mut self.callbacks.borrow_mut().kinds;
        let key = (prototypes.iter().copied().cloned().collect(), has_table);
        kinds.iter().position(|it| *it == key).unwrap_or_else(|| {
            kinds.push(key);
            kinds.len() - 1
        })
    }

    /// The high bits of an address of this kind, which begin with `mark`.
    pub fn callback_prefix(&self, mark: u64, kind: usize) -> Term {
        let bits = mark << Callback::KIND_BITS | kind as u64;
        (self.terms).constant(bits.into(), POINTER_BITS - Callback::IDENTITY_BITS)
    }

    /// Says how the program calls those of a kind, or why it cannot. The first time counts.
    pub fn declare_callback(
        &self,
        (program, kind): (ProgramId, usize),
        convention: impl FnOnce() -> Result<Convention, Unsupported>,
    ) {
        let is_it = |it: &(_, _, _)| (it.0, it.1) == (program, kind);
        if !self.callbacks.borrow().conventions.iter().any(is_it) {
            let entry = (program, kind, convention().map(Rc::new));
            self.callbacks.borrow_mut().conventions.push(entry);
        }
    }

    /// Stands for the bits that a call's answer is made from.
    pub fn any_answer(&self) -> Term {
        (self.terms).variable("#an answer", MAX_BITS, Reading::Unsigned)
    }

    /// The kinds of callback that the pointer may be, each with when it is.
    pub(crate) fn callbacks_at(&self, program: ProgramId, pointer: Value) -> Vec<(Term, usize)> {
        let terms = self.terms;
        let targets = self.targets(pointer.provenance);
        let Some(&(is_number, _)) = targets.iter().find(|it| it.1.is_none()) else {
            return Vec::new();
        };
        let callbacks = self.callbacks.borrow();
        let own = callbacks.conventions.iter().filter(|it| it.0 == program);
        let each = own.map(|&(_, kind, _)| {
            let prefix = self.callback_prefix(Callback::CODE, kind);
            let high = terms.extract(pointer.bits, Callback::IDENTITY_BITS, terms.width(prefix));
            (terms.and(is_number, terms.equal(high, prefix)), kind)
        });
        each.filter(|it| !self.is_false(it.0)).collect()
    }

    fn convention(&self, program: ProgramId, kind: usize) -> Result<Rc<Convention>, Unsupported> {
        let callbacks = self.callbacks.borrow();
        let mut all = callbacks.conventions.iter();
        let found = all.find(|it| (it.0, it.1) == (program, kind));
        found.expect("only declared kinds are called").2.clone()
    }
}

impl Convention {
    /// Whether the call passes and takes what the type says. A `bool` may be one bit or a byte.
    fn fits(
        &self,
        world: &World,
        values: &[Value],
        results: &[u32],
        floats: Option<Floats>,
    ) -> bool {
        let terms = world.terms;
        let fits = |(index, (passing, value)): (usize, (&Passing, &Value))| {
            let (width, is_float) = match *passing {
                Passing::Number { width, is_float } => (width, is_float),
                Passing::Bits(mask) => {
                    let width = terms.width(value.bits).max(u8::BITS);
                    return width <= POINTER_BITS
                        && mask.unbounded_shr(width) == 0
                        && value.provenance == Provenance::None;
                }
                _ => (POINTER_BITS, false),
            };
            terms.width(value.bits).max(u8::BITS) == width
                && floats.is_none_or(|it| it.has_argument(index) == is_float)
        };
        let is_taken = match (results, self.answer) {
            ([], _) => true,
            (&[width], Some(answer)) => width.max(u8::BITS) == terms.width(answer),
            _ => false,
        };
        is_taken
            && self.parameters.len() == values.len()
            && self.parameters.iter().zip(values).enumerate().all(fits)
    }
}

impl Explorer<'_, '_> {
    pub(crate) fn call_back(
        &mut self,
        state: &mut State,
        (kind, address): (usize, Term),
        values: &[Value],
        registers: &[Register],
        floats: Option<Floats>,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let convention = match world.convention(state.program, kind) {
            Ok(convention) => convention,
            Err(Unsupported(what)) => return self.refuse(state, what),
        };
        let widths = Vec::from_iter(registers.iter().map(|&it| state.width(it)));
        if !convention.fits(world, values, &widths, floats) {
            return self.refuse(state, "a call of a callback by another type than its own");
        }
        world.reliances.borrow_mut().calls_back = true;
        let mut call = Call {
            name: Callback::NAME.into(),
            label: state.calls.next_label(world, Callback::NAME).into(),
            arguments: vec![Argument::Number(address)],
            callback: Some(kind),
            span: state.span(),
            ..Call::default()
        };
        let mut values = values.to_vec();
        for (index, passing) in convention.parameters.iter().enumerate() {
            // No length need be set beside a null pointer.
            if let Passing::Borrowed {
                count: Counted::Next,
                ..
            } = passing
            {
                let (pointer, length) = (values[index], values[index + 1]);
                let is_null = world
                    .targets(pointer.provenance)
                    .into_iter()
                    .find(|it| it.1.is_none());
                let is_null = terms.all([
                    terms.any(is_null.map(|it| it.0)),
                    world.is_zero(pointer.bits),
                ]);
                let is_unset = terms.and(is_null, terms.not(world.is_initialised(length)));
                let zero = Value::number(terms.constant(0, terms.width(length.bits)));
                values[index + 1] = world.select(is_unset, zero, length);
            }
        }
        let mut external = External::named(Callback::NAME);
        for (index, passing) in convention.parameters.iter().enumerate() {
            let argument = self.pass_back(state, passing, &values[index..], &call)?;
            if let Passing::Raw(lending) = *passing {
                external.parameters.resize(index + 2, lending);
            }
            call.arguments.push(argument);
        }
        if (call.arguments.iter()).any(|it| matches!(it, Argument::Borrowed { .. })) {
            call.borrowed = state.memory.clone();
        }
        self.write_borrowed(state, &convention, &mut call)?;
        self.let_write(state, &external, &mut call)?;
        if let Some(answer) = convention.answer {
            let whole = terms.variable(&call.label, MAX_BITS, Reading::Unsigned);
            let result = terms.substitute(&[answer], &[(world.any_answer(), whole)])[0];
            call.results.push(result);
            for (&register, width) in registers.iter().zip(widths) {
                state.set(register, Value::number(terms.extract(result, 0, width)));
            }
        }
        state.calls.push(call);
        Ok(())
    }

    /// The first of the `values`.
    fn pass_back(
        &mut self,
        state: &mut State,
        passing: &Passing,
        values: &[Value],
        call: &Call,
    ) -> Step<Argument> {
        let (world, terms) = (self.world, self.world.terms);
        let is_float = matches!(
            passing,
            Passing::Number { is_float: true, .. } | Passing::Bits(_)
        );
        let mut value = values[0];
        if let Passing::Bits(mask) = *passing {
            let width = terms.width(value.bits).next_multiple_of(u8::BITS);
            let kept = |bits| {
                terms.and(
                    terms.zero_extend(bits, width),
                    terms.constant(mask.into(), width),
                )
            };
            value = world.partly_initialised(kept(value.bits), kept(world.gaps(value)));
        }
        let has_gaps = terms.not(world.is_initialised(value));
        self.refuse_when(state, has_gaps, "passing uninitialised bits to a callback")?;
        let (count, stride) = match *passing {
            Passing::Borrowed { count, stride, .. } => (count, stride),
            Passing::Address => return Ok(Argument::Number(world.address(value))),
            _ => {
                return match (self.pass(state, value, is_float, call)?, passing) {
                    (Argument::Opaque(what), _) => {
                        self.refuse(state, format!("passing a callback {what}"))
                    }
                    (Argument::Pointer { .. }, Passing::Number { .. }) => {
                        self.refuse(state, "passing a callback a pointer as a number")
                    }
                    (argument, _) => Ok(argument),
                };
            }
        };
        let pointer = world.with_evident_provenance(Value {
            uninitialised: None,
            ..value
        });
        let length = match count {
            Counted::Fixed(count) => world.word(count * stride),
            Counted::Next => {
                let count = terms.zero_extend(values[1].bits, POINTER_BITS);
                terms.mul(count, world.word(stride))
            }
            Counted::Rest => world.word(u64::MAX),
        };
        for (guard, id) in world.targets(pointer.provenance) {
            if let Some(id) = id {
                let guard = terms.and(guard, terms.not(world.is_zero(length)));
                self.respect_seals(state, (guard, id), Some((pointer.bits, length)), false)?;
            }
        }
        Ok(Argument::Borrowed {
            pointer,
            length,
            after: None,
        })
    }

    /// Has the callback fill what it may write. Whether that lies within an object is compared.
    fn write_borrowed(
        &mut self,
        state: &mut State,
        convention: &Convention,
        call: &mut Call,
    ) -> Step {
        let (world, terms) = (self.world, self.world.terms);
        let borrowed = convention.parameters.iter().zip(&mut call.arguments[1..]);
        let borrowed = borrowed.filter(|it| {
            matches!(
                it.0,
                Passing::Borrowed {
                    written: Some(_),
                    ..
                }
            )
        });
        for (number, both) in (1..).zip(borrowed) {
            let (
                Passing::Borrowed {
                    count,
                    written: Some(written),
                    ..
                },
                Argument::Borrowed {
                    pointer,
                    length,
                    after,
                },
            ) = both
            else {
                continue;
            };
            let label = format!("{}, pointer {number}", call.label).into();
            // Only a fixed size is known to both sides alike.
            let size = world
                .as_word(*length)
                .filter(|_| matches!(count, Counted::Fixed(_)));
            let Some(new) = world.contents_of(written, &label, *length, size) else {
                return self.refuse(state, "a callback that may change a value of such a type");
            };
            for (guard, id) in world.targets(pointer.provenance) {
                let id = id.filter(|&id| !world.is_constant(id));
                if let Some(object) = id.and_then(|id| state.memory.get_mut(world, id)) {
                    let is_inside = terms.and(
                        terms.less_or_equal(*length, object.size),
                        terms.less_or_equal(pointer.bits, terms.sub(object.size, *length)),
                    );
                    object.update(world, guard, |contents: &mut Contents| {
                        contents.copy(world, pointer.bits, &new, world.word(0), *length);
                    });
                    let is_used = terms.and(guard, terms.not(world.is_zero(*length)));
                    let is_outside = terms.and(is_used, terms.not(is_inside));
                    let what = "a callback that is told to write beyond an object";
                    self.refuse_when(state, is_outside, what)?;
                }
            }
            *after = Some(new);
        }
        Ok(())
    }
}
