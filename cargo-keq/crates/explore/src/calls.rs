//! What a path has asked of the world outside its program.

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{Effect, Floats, Span};
use keq_terms::Term;

use crate::{Contents, DeviceAccess, Memory, Object, ObjectId, Read, Value, World};

/// A path's calls, in order. Cloning is cheap.
#[derive(Clone, Default)]
pub struct Calls {
    made: Rc<Vec<Rc<Call>>>,
    accesses: Rc<Vec<DeviceAccess>>,
    /// Tells these calls' results from those of calls made in another stretch of a run.
    epoch: usize,
    /// Set if the path ends the process with a status.
    pub exit: Option<Exit>,
    /// With a shared memory, no call is listed, and this stands for all.
    pub trace: Option<Term>,
    /// Likewise for a last one, to a function that is declared not to return.
    pub farewell: Option<Term>,
}

/// How a path ends the process.
#[derive(Clone)]
pub struct Exit {
    /// The C library's function that does so.
    pub function: &'static str,
    /// The byte that a parent sees.
    pub status: Term,
    /// What the handlers find, if it runs any and that is known.
    pub memory: Option<Rc<Memory>>,
}

impl PartialEq for Exit {
    fn eq(&self, other: &Self) -> bool {
        let parts = |it: &Self| (it.function, it.status, it.memory.as_ref().map(Rc::as_ptr));
        parts(self) == parts(other)
    }
}

/// One call to an external function.
#[derive(Clone, Default)]
pub struct Call {
    /// Its symbol.
    pub name: Arc<str>,
    /// Calls with one label get the same answers.
    pub label: Rc<str>,
    /// What it was passed.
    pub arguments: Vec<Argument>,
    /// The arguments that it declares as pointers to more than a byte.
    pub typed: Vec<usize>,
    /// The kind of a callback, whose address is the first argument.
    pub callback: Option<usize>,
    /// All memory before the call, if an argument is [borrowed](Argument::Borrowed).
    pub borrowed: Memory,
    /// What else it can reach, as that was before the call.
    pub reach: Memory,
    /// Only `errno` is within its reach.
    pub is_contained: bool,
    /// The standard stream that it only prints to.
    pub stream: Option<Effect>,
    /// How many bytes of its data it uses, if it is told.
    pub size: Option<Term>,
    /// What it reads, if it only prints and that is evident.
    pub reads: Option<Vec<Read>>,
    /// It is declared not to return.
    pub is_last: bool,
    /// What it returned.
    pub results: Vec<Term>,
    /// The objects that it may have changed.
    pub writes: Vec<Write>,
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
        /// The first argument that points into the same object.
        first_mention: usize,
    },
    /// A pointer of which a callback sees only what it leads to, and only until it returns.
    Borrowed {
        /// It may be null.
        pointer: Value,
        /// In bytes; more than there are if that is all the rest.
        length: Term,
        /// What the callback leaves there, if it may write.
        after: Option<Contents>,
    },
    /// Something that cannot be compared, as a noun phrase. The call may yet not be.
    Opaque(&'static str),
}

/// An object that an external function may have changed through a pointer.
#[derive(Clone)]
pub struct Write {
    /// Which.
    pub object: ObjectId,
    /// Writes with one label leave the same bytes.
    pub label: Rc<str>,
    /// The object after the call.
    pub after: Object,
}

impl std::ops::Deref for Calls {
    type Target = [Rc<Call>];

    fn deref(&self) -> &Self::Target {
        &self.made
    }
}

impl Call {
    /// The first argument that points into the object.
    pub fn mention(&self, id: ObjectId) -> Option<usize> {
        let is_it = |it: &Argument| matches!(*it, Argument::Pointer { object, .. } if object == id);
        self.arguments.iter().position(is_it)
    }

    /// Whether all that it does is left out of the comparison.
    pub fn is_ignored(&self, world: &World) -> bool {
        self.stream.is_some_and(|it| world.ignored.contains(&it))
    }
}

impl Calls {
    /// No calls yet, in a stretch of a run whose calls are unrelated to those of other epochs.
    pub fn in_epoch(epoch: usize) -> Self {
        Self {
            epoch,
            ..Self::default()
        }
    }

    /// Names the next call that is compared, if it is to `name`, among those of all epochs.
    pub fn next_label(&self, world: &World, name: &str) -> String {
        match (self.epoch, self.compared(world).count() + 1) {
            (0, number) => format!("call {number} to {name}"),
            (epoch, number) => format!("call {epoch}.{number} to {name}"),
        }
    }

    /// Those that are not left out.
    pub fn compared(&self, world: &World) -> impl Iterator<Item = &Call> {
        let all = self.iter().map(|call| &**call);
        all.filter(|call| !call.is_ignored(world))
    }

    /// What a device may have seen among them, in order.
    pub fn accesses(&self) -> &[DeviceAccess] {
        &self.accesses
    }

    /// Adds an access, and names it among those of all epochs.
    pub(crate) fn push_access(&mut self, access: DeviceAccess) -> String {
        Rc::make_mut(&mut self.accesses).push(access);
        format!("volatile access {}.{}", self.epoch, self.accesses.len())
    }

    /// Adds a call.
    pub fn push(&mut self, call: Call) {
        Rc::make_mut(&mut self.made).push(Rc::new(call));
    }

    /// Whether both are evidently the same calls.
    pub fn is_same(&self, other: &Self) -> bool {
        (self.epoch, self.len(), &self.exit) == (other.epoch, other.len(), &other.exit)
            && self.accesses == other.accesses
            && (self.trace, self.farewell) == (other.trace, other.farewell)
            && (self.iter().zip(other.iter())).all(|(own, other)| Rc::ptr_eq(own, other))
    }

    pub(crate) fn is_mergeable(&self, world: &World, other: &Self) -> bool {
        let widths = |call: &Call| -> Option<Vec<u32>> {
            let width = |argument: &Argument| match argument {
                Argument::Number(bits) => Some(world.terms.width(*bits)),
                _ => None,
            };
            call.arguments.iter().map(width).collect()
        };
        let is_alike = |own: &Call, other: &Call| {
            (&own.label, &own.results, own.floats) == (&other.label, &other.results, other.floats)
                && (own.stream, own.callback) == (other.stream, other.callback)
                && own.reads == other.reads
                && own.reach.has_same_loans(&other.reach)
                && widths(own).is_some()
                && widths(own) == widths(other)
        };
        let mut accesses = self.accesses.iter().zip(other.accesses());
        (self.len(), self.accesses.len()) == (other.len(), other.accesses.len())
            && accesses.all(|(own, other)| own.object == other.object && own.is_like(other))
            && (self.iter().zip(other.iter()))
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
            let arguments = own.arguments.iter().zip(&other.arguments);
            Rc::new(Call {
                arguments: arguments.map(select_argument).collect(),
                reach: Memory::select(world, condition, &own.reach, &other.reach),
                ..Call::clone(own)
            })
        };
        let accesses = self.accesses.iter().zip(other.accesses());
        let accesses = accesses.map(|(own, other)| own.select(world, condition, other));
        Self {
            accesses: Rc::new(accesses.collect()),
            trace: (self.trace.zip(other.trace)).map(|(a, b)| world.terms.select(condition, a, b)),
            made: Rc::new(self.iter().zip(other.iter()).map(select_call).collect()),
            ..self.clone()
        }
    }
}
