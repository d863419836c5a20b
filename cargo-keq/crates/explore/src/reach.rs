//! What an external function can reach besides its arguments: `errno`, the globals that are not
//! private, and the objects that any such function was given a pointer to.
//!
//! A global that no path has touched yet is not known, so what calls have made of it is worked out
//! when it is first read, from the list of those calls.

use std::collections::BTreeMap;
use std::rc::Rc;

use keq_ir::{Global, Mutability, Operand, Symbol, Unsupported, Visibility};
use keq_terms::Term;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::interner::Interner;
use crate::{Contents, Memory, Object, ObjectId, Origin, ProgramId, State, Value, World};

/// That external functions have a pointer to an object.
#[derive(Clone, PartialEq, Eq)]
pub struct Loan {
    /// Says when they first got it. Objects with one label stand for each other.
    pub label: Rc<str>,
    /// Whether they may write through it.
    pub is_writable: bool,
}

/// A [`Memory`]'s part in this.
#[derive(Clone, Default)]
pub(crate) struct Exposure {
    pub loans: BTreeMap<ObjectId, Loan>,
    /// The label of each call so far, and whether it was contained.
    calls: Rc<Vec<(Rc<str>, bool)>>,
}

/// What an external function may leave in a global that stands for one of the other program.
#[derive(Clone)]
pub enum Written {
    /// Any bytes, the same for the same name.
    Bytes(Rc<str>),
    /// One of these elements, the one with the same index on both sides.
    Element(Contents),
    /// It cannot be said.
    Unknown,
}

/// A [`World`]'s part in this.
#[derive(Default)]
pub(crate) struct Exposed {
    bound: FxHashMap<ObjectId, Written>,
    promised_constant: FxHashSet<ObjectId>,
    labels: Interner<Rc<str>>,
    /// Each program's, once it has been touched.
    pub errnos: Vec<ObjectId>,
    is_errno_assigned: bool,
    pub has_let_others_in: bool,
}

impl World<'_> {
    /// Lets external functions read and write a bound global, or says what they leave in an input.
    pub fn expose(&self, global: ObjectId, written: Written) {
        self.exposed.borrow_mut().bound.insert(global, written);
    }

    /// Whether [`World::expose`] was called for it.
    pub fn is_exposed(&self, global: ObjectId) -> bool {
        self.exposed.borrow().bound.contains_key(&global)
    }

    /// Says that both programs have the object by a pointer to constant memory.
    pub fn promise_constant(&self, object: ObjectId) {
        self.exposed.borrow_mut().promised_constant.insert(object);
    }

    /// Whether [`World::promise_constant`] was called for it.
    pub fn is_promised_constant(&self, object: ObjectId) -> bool {
        self.exposed.borrow().promised_constant.contains(&object)
    }

    /// Those of the [`World::mutable_globals`] that external functions change too.
    pub fn volatile_globals(&self) -> Vec<ObjectId> {
        let all = self.mutable_globals().into_iter();
        let is_open = |id, global: &Global| {
            global.mutability == Mutability::Scratch
                || global.visibility.is_open()
                || self.is_exposed(id)
        };
        (all.filter_map(|(id, global, _)| is_open(id, &global).then_some(id))).collect()
    }

    /// Whether it is a global that external functions change, and that the program must not.
    pub fn is_changed_only_outside(&self, object: ObjectId) -> bool {
        let is_open = matches!(self.global(object), Ok(Some((it, _)))
            if it.mutability == Mutability::Mutable && it.visibility.is_open());
        is_open && !self.audits && !self.is_exposed(object) && self.linked_twin(object).is_none()
    }

    /// The program's `errno`, once any path has touched one. A program without its own passes
    /// another's through its calls.
    pub fn errno(&self, program: ProgramId) -> Option<ObjectId> {
        let all = &self.exposed.borrow().errnos;
        all.iter()
            .copied()
            .min_by_key(|&id| !self.owns(program, id))
    }

    /// Whether a program's own code has set `errno` to anything but 0, on any path so far.
    pub fn is_errno_assigned(&self) -> bool {
        self.exposed.borrow().is_errno_assigned
    }

    /// Whether any path has run code outside the program that may use a pointer which it kept.
    pub fn has_let_others_in(&self) -> bool {
        self.exposed.borrow().has_let_others_in
    }

    /// `value`, or bytes that are not known, have been written at `address`.
    pub(crate) fn note_write(&self, state: &State, address: Operand, value: Option<Value>) {
        // The models of the C library name `errno`, and a program has only its address.
        if !matches!(address, Operand::Register(_)) || self.exposed.borrow().errnos.is_empty() {
            return;
        }
        let address = self.with_evident_provenance(state.value(self, address));
        let leads_there = |&id: &ObjectId| self.may_lead_to(address.provenance, id);
        let is_errno = self.exposed.borrow().errnos.iter().any(leads_there);
        if is_errno && value.and_then(|it| self.terms.as_constant(it.bits)) != Some(0) {
            self.exposed.borrow_mut().is_errno_assigned = true;
        }
    }

    /// Whether the object is one of the program's globals.
    pub fn owns(&self, program: ProgramId, object: ObjectId) -> bool {
        matches!(self.origin(object), Origin::Global(owner, _) if owner == program)
    }

    /// The global of another program that the linker makes one with this, since one of the two is
    /// only declared.
    pub fn linked_twin(&self, object: ObjectId) -> Option<ObjectId> {
        let (Origin::Global(program, _), Ok(Some((global, _)))) =
            (self.origin(object), self.global(object))
        else {
            return None;
        };
        let (other, id) = self.namesake(program, &global)?;
        let twin = self.symbol(other, Symbol::Global(id));
        self.global(twin).ok()?;
        (self.input_name(object)? == self.input_name(twin)?).then_some(twin)
    }

    pub(crate) fn namesake(
        &self,
        own: ProgramId,
        global: &Global,
    ) -> Option<(ProgramId, keq_ir::GlobalId)> {
        let is_linked = |it: &Global| {
            it.mutability == Mutability::Mutable
                && matches!(it.visibility, Visibility::Exported | Visibility::Imported)
        };
        let others = (0..self.tenants.len()).map(ProgramId);
        let mut others = others.filter(|&other| other != own && is_linked(global));
        others.find_map(|other| {
            let id = self.program(other).find_global(&global.name)?;
            let theirs = self.program(other).global(id).ok()?;
            let is_one = is_linked(&theirs)
                && [global.visibility, theirs.visibility].contains(&Visibility::Imported)
                && global.contents.values.len() == theirs.contents.values.len();
            is_one.then_some((other, id))
        })
    }

    /// The name under which a mutable global is an input. One that is only declared takes the name
    /// of its definition.
    pub(crate) fn name_as_input(&self, program: ProgramId, global: &Global) -> Rc<str> {
        if global.mutability == Mutability::Scratch {
            return "errno".into();
        }
        let is_imported = |it: &Global| it.visibility == Visibility::Imported;
        let twin = is_imported(global).then(|| self.namesake(program, global));
        let home = twin.flatten().map_or(program, |(other, id)| {
            match self.program(other).global(id) {
                Ok(theirs) if is_imported(&theirs) => program.min(other),
                _ => other,
            }
        });
        format!("{} in {}", global.name, self.tenants[home.0].realm).into()
    }

    /// What a call leaves in a global that it can reach, or in an input that is exposed.
    pub(crate) fn left_by(
        &self,
        call: &Rc<str>,
        id: ObjectId,
        before: &Object,
    ) -> Option<Contents> {
        let (terms, size) = (self.terms, self.as_word(before.size));
        let bound = self.exposed.borrow().bound.get(&id).cloned();
        Some(match bound {
            Some(written) => self.contents_of(&written, call, before.size, size)?,
            // It may change `errno` or leave it, so the new value is some function of the old.
            None if self.is_errno(id) => {
                let old = self.address(before.read(self, self.word(0), size?));
                let change = terms.function(&format!("errno after {call}"), terms.width(old));
                Contents::holding(Value::number(terms.call(change, &[old])))
            }
            None => {
                let written = Written::Bytes(self.input_name(id)?);
                self.contents_of(&written, call, before.size, size)?
            }
        })
    }

    /// What a call leaves in so many bytes, which both programs may know to be `size`.
    pub(crate) fn contents_of(
        &self,
        written: &Written,
        call: &Rc<str>,
        length: Term,
        size: Option<u64>,
    ) -> Option<Contents> {
        Some(match written {
            Written::Unknown => return None,
            Written::Bytes(name) => self.arbitrary_contents(&format!("{name} after {call}"), size),
            Written::Element(all) => {
                let index = self.exposed.borrow_mut().labels.intern(call.clone());
                let from = self.terms.mul(self.word(index as u64), length);
                let mut one = Contents::uninitialised();
                one.copy(self, self.word(0), all, from, length);
                one
            }
        })
    }

    pub(crate) fn is_errno(&self, id: ObjectId) -> bool {
        self.exposed.borrow().errnos.contains(&id)
    }

    /// The globals that a call of the program can reach.
    pub fn reached_globals(&self, program: ProgramId, is_contained: bool) -> Vec<ObjectId> {
        let mut all = Vec::from_iter(self.errno(program));
        if !is_contained {
            let own = self.volatile_globals().into_iter();
            all.extend(own.filter(|&id| self.owns(program, id) && !self.is_errno(id)));
        }
        all
    }
}

impl Exposure {
    /// Makes of a global's first contents what the calls so far have.
    pub fn catch_up(&self, world: &World, id: ObjectId, global: &Global, object: &mut Object) {
        let calls = match (global.mutability, global.visibility.is_open()) {
            (Mutability::Scratch, _) => &self.calls[..],
            (Mutability::Constant, _) | (_, false) => &[],
            _ => {
                let last = self.calls.iter().rfind(|(_, is_contained)| !is_contained);
                last.map_or(&[][..], std::slice::from_ref)
            }
        };
        for (label, _) in calls {
            if let Some(contents) = world.left_by(label, id, object) {
                object.contents = contents;
            }
        }
    }
}

impl Memory {
    /// The objects that external functions have pointers to.
    pub fn loans(&self) -> impl Iterator<Item = (ObjectId, &Loan)> {
        self.exposure.loans.iter().map(|(&id, loan)| (id, loan))
    }

    /// The object's, if it is lent.
    pub fn loan(&self, id: ObjectId) -> Option<&Loan> {
        self.exposure.loans.get(&id)
    }

    /// Gives external functions a pointer to the object, for as long as it lives.
    pub fn lend(&mut self, id: ObjectId, label: &Rc<str>, is_writable: bool) {
        let label = label.clone();
        let loan = self.exposure.loans.entry(id);
        loan.or_insert(Loan { label, is_writable }).is_writable |= is_writable;
    }

    pub(crate) fn has_same_loans(&self, other: &Self) -> bool {
        self.exposure.loans == other.exposure.loans
    }

    /// Lends what the pointers in the globals that a call can reach lead to.
    pub(crate) fn lend_behind_globals(&mut self, world: &World, program: ProgramId) {
        let globals = world.reached_globals(program, false);
        let objects = globals.iter().filter_map(|&id| self.get(world, id).ok()?);
        let pointers = objects.flat_map(|it| Vec::from_iter(it.contents.provenances()));
        let targets = pointers.flat_map(|provenance| world.targets(provenance));
        for id in Vec::from_iter(targets.filter_map(|(_, id)| id)) {
            let is_live = matches!(self.get(world, id), Ok(Some(_)));
            if is_live && !globals.contains(&id) && !world.is_constant(id) {
                self.lend(id, &world.name(id).into(), true);
            }
        }
    }

    /// The part of it that a call of the program can reach.
    pub(crate) fn reach(&self, world: &World, program: ProgramId, is_contained: bool) -> Self {
        world.exposed.borrow_mut().has_let_others_in |= !is_contained;
        let mut exposure = self.exposure.clone();
        exposure.loans.retain(|_, _| !is_contained);
        let ids = world.reached_globals(program, is_contained).into_iter();
        let ids = Vec::from_iter(ids.chain(exposure.loans.keys().copied()));
        self.part(&ids, exposure)
    }

    /// Has a call change the globals that it can reach.
    pub fn pass_through_call(
        &mut self,
        world: &World,
        program: ProgramId,
        label: &Rc<str>,
        is_contained: bool,
    ) -> Result<(), Unsupported> {
        for id in world.reached_globals(program, is_contained) {
            let Some(object) = self.get_mut(world, id) else {
                continue;
            };
            let contents = world.left_by(label, id, object).ok_or_else(|| {
                let what = format!("an external call that may change `{}`", world.name(id));
                Unsupported(what.into())
            })?;
            // In a global that is not bound, only the program's own writes count.
            match world.is_exposed(id) {
                true => object.update(world, world.terms.truth(true), |own| *own = contents),
                false => object.contents = contents,
            }
        }
        Rc::make_mut(&mut self.exposure.calls).push((label.clone(), is_contained));
        Ok(())
    }
}
