//! Moving a program's own objects into the shared memory, and ending them there.
//!
//! What a block holds at first is an unknown function of its address. That stands for the follower's
//! bytes. The checker shows that they are the leader's too, wherever those are initialised.

use keq_ir::{Op, POINTER_BITS, Region};
use keq_terms::Term;

use super::applications::Operator;
use super::{Aim, EPOCH_BITS, LEADER, Place, Publication, STATE_BITS, Shared};
use crate::address::NULL_PAGE;
use crate::{Memory, ObjectId, Origin, Provenance, State, Targets, Value, World};

/// Why a pointer has no address in the shared memory, as a noun phrase.
pub(crate) type Unshared = &'static str;

const APART: Unshared = "a pointer to an argument's own memory that is kept among raw pointers";
const DANGLING: Unshared = "a pointer to an object that has ended";
const SCATTERED: Unshared = "an array of pointers to a function's own objects";

impl World<'_> {
    /// The size of the block at this address, or what it was aligned to.
    pub(super) fn of_block(&self, what: &str, address: Term) -> Term {
        // In a witness both sides' new blocks lie in one place, whatever their sizes.
        let is_own = self.aim() != Some(Aim::Proof)
            && self
                .as_word(address)
                .is_some_and(|it| !super::zones::is_callers(it));
        let what = format!("{what}{:?}", self.running().filter(|_| is_own));
        let function = self
            .terms
            .function(&format!("#{what} of the block"), POINTER_BITS);
        self.terms.call(function, &[address])
    }

    /// For an [`Aim::Witness`].
    pub fn size_of_block(&self, address: Term) -> Term {
        self.of_block("size", address)
    }

    pub(super) fn is_stack_array(&self, id: ObjectId) -> bool {
        matches!(
            self.origin(id),
            Origin::Allocated {
                region: Region::Stack,
                ..
            }
        )
    }

    /// The first type that it is taken for is its own.
    pub(super) fn note_element_alignment(&self, id: ObjectId, align: u64) {
        if self.asked_alignment(id) == self.alignment(id) && align < self.alignment(id) {
            self.note_asked_alignment(id, align);
        }
    }

    /// The epoch before the blocks that it has last gained, which no earlier address is in.
    pub(super) fn since_last_loss(&self, mut epoch: Term) -> Term {
        while let Some(it) = self
            .application_of(epoch)
            .filter(|it| it.operator == Operator::With)
        {
            epoch = it.operands[0];
        }
        epoch
    }
}

impl Memory {
    /// The value, with a number for a pointer to anything that is in the shared memory.
    pub(crate) fn resolved(&self, world: &World, value: Value) -> Value {
        match &self.shared {
            Some(shared) if value.provenance != Provenance::None => numbered(world, value, |id| {
                let variable = || Some((world.terms.truth(true), world.variable_address(id)?));
                let known = shared
                    .addresses
                    .get(&id)
                    .map(|it| (it.has_moved, it.address));
                known.or_else(|| variable().filter(|_| !self.has(id)))
            }),
            _ => value,
        }
    }

    /// Has every pointer in the object be [resolved](Self::resolved).
    fn resolve_within(&mut self, world: &World, id: ObjectId) -> Result<(), Unshared> {
        let Some(mut object) = self.get(world, id).ok().flatten() else {
            return Ok(());
        };
        (object
            .contents
            .change_pointers(world, |it| self.resolved(world, it)))
        .ok_or(SCATTERED)?;
        self.set(id, object);
        Ok(())
    }
}

/// `place` says when an object has an address, and which.
fn numbered(
    world: &World,
    value: Value,
    place: impl Fn(ObjectId) -> Option<(Term, Term)>,
) -> Value {
    let (terms, mut targets) = (world.terms, Targets::new());
    let (mut base, mut is_number) = (None, terms.truth(false));
    for (guard, target) in world.targets(value.provenance) {
        match (target, target.and_then(&place)) {
            (None, _) => is_number = terms.or(is_number, guard),
            (_, None) => targets.push((guard, target)),
            (_, Some((has_moved, address))) => {
                let when = terms.and(guard, has_moved);
                base = Some(terms.select(when, address, base.unwrap_or(world.word(0))));
                is_number = terms.or(is_number, when);
                targets.push((terms.and(guard, terms.not(has_moved)), target));
            }
        }
    }
    let Some(base) = base else {
        return value;
    };
    targets.push((is_number, None));
    Value {
        bits: sum(world, base, value.bits),
        provenance: world.provenance(targets),
        ..value
    }
}

/// Two choices by one condition become one, as the other side has it.
fn sum(world: &World, base: Term, offset: Term) -> Term {
    let terms = world.terms;
    match [base, offset].map(|it| terms.structure(it)) {
        [(Some(Op::Select), a), (Some(Op::Select), b)] if a[0] == b[0] => {
            terms.select(a[0], terms.add(a[1], b[1]), terms.add(a[2], b[2]))
        }
        _ => terms.add(base, offset),
    }
}

impl State {
    pub(super) fn shared(&self) -> &Shared {
        (self.memory.shared.as_ref()).expect("a state of such a world has one")
    }

    pub(super) fn shared_mut(&mut self) -> &mut Shared {
        (self.memory.shared.as_mut()).expect("a state of such a world has one")
    }

    pub(super) fn apply(
        &self,
        world: &World,
        operator: Operator,
        operands: &[Term],
        width: u32,
    ) -> Term {
        world.application(
            self.program,
            Some(self.condition()),
            operator,
            operands,
            width,
        )
    }

    /// The value as a number, once all that it may lead to is in the shared memory.
    pub fn expose(&mut self, world: &World, value: Value) -> Result<Value, Unshared> {
        let value = self.memory.resolved(world, value);
        if value.provenance == Provenance::None {
            return Ok(value);
        }
        for id in world
            .targets(value.provenance)
            .into_iter()
            .filter_map(|it| it.1)
        {
            self.publish(world, id)?;
        }
        let symbol = |id| Some((world.terms.truth(true), world.symbol_address(id)?));
        let value = numbered(world, self.memory.resolved(world, value), symbol);
        // What is left leads to objects that have ended, unless no input gets there.
        let targets = world.targets(value.provenance).into_iter();
        let dangles = world
            .terms
            .any(targets.filter(|it| it.1.is_some()).map(|it| it.0));
        let is_number = world.rules_out(&[self.condition()], dangles, keq_solver::Effort::Brief);
        let number = Value {
            provenance: Provenance::None,
            ..value
        };
        is_number.then_some(number).ok_or(DANGLING)
    }

    /// Moves the object into the shared memory, on the inputs on which it is still apart.
    pub fn publish(&mut self, world: &World, id: ObjectId) -> Result<(), Unshared> {
        let terms = world.terms;
        if !self.memory.has(id) {
            return Ok(());
        } else if !matches!(
            world.origin(id),
            Origin::Slot { .. } | Origin::Allocated { .. }
        ) {
            return Err(APART);
        }
        let mut object = self.memory.get(world, id).ok().flatten().ok_or(DANGLING)?;
        self.memory.remove(id);
        let (epoch, contents) = (self.shared().epoch, self.shared().contents);
        // An empty array on the stack may lie anywhere, so it lies where an empty vector does.
        let is_empty = terms.and(
            terms.truth(world.is_stack_array(id)),
            world.is_zero(object.size),
        );
        let when = terms.and(object.is_live, terms.not(is_empty));
        let mut address = self.apply(
            world,
            Operator::Address,
            &[epoch, object.size],
            POINTER_BITS,
        );
        let mut begun = vec![contents, address];
        self.shared_mut().blocks += 1;
        if world.aim() != Some(Aim::Proof) {
            address = world.placed(
                world.first_state(&format!("#block {}", self.shared().blocks)),
                1,
            );
            begun = vec![contents, address, world.word(world.fresh_number() as u64)];
        }
        let with = self.apply(world, Operator::With, &[epoch, address], EPOCH_BITS);
        let begun = self.apply(world, Operator::Begun, &begun, STATE_BITS);

        let align = world.asked_alignment(id);
        // So a pointer to the elements is written, whichever side has it.
        let elements = terms.select(when, address, world.word(align));
        let mut facts = vec![
            terms.less_or_equal(world.word(NULL_PAGE), address),
            terms.equal(world.of_block("size", elements), object.size),
        ];
        match self.program == LEADER {
            true => facts.push(world.is_aligned(address, align)),
            false => {
                facts.push(terms.equal(world.of_block("alignment", elements), world.word(align)))
            }
        }
        for fact in facts {
            self.condition = self.condition.require(terms, world.implies(when, fact));
        }

        let shared = self.shared_mut();
        shared.epoch = terms.select(when, with, epoch);
        shared.contents = terms.select(when, begun, contents);
        let new = Place {
            has_moved: object.is_live,
            is_block: when,
            address: terms.select(is_empty, world.word(align), address),
        };
        let place = shared.addresses.get(&id).map_or(new, |old| Place {
            has_moved: terms.or(old.has_moved, new.has_moved),
            is_block: terms.or(old.is_block, new.is_block),
            address: terms.select(new.has_moved, new.address, old.address),
        });
        shared.addresses.insert(id, place);

        let mut failure = None;
        let changed = object.contents.change_pointers(world, |it| {
            self.expose(world, it).unwrap_or_else(|why| {
                failure = Some(why);
                it
            })
        });
        failure.map_or(Ok(()), Err)?;
        changed
            .filter(|()| !object.contents.may_hold_pointers())
            .ok_or(SCATTERED)?;
        let sharing = world.sharing();
        if sharing.aim != Aim::Proof {
            sharing
                .witness
                .borrow_mut()
                .blocks
                .insert(begun, object.clone());
        }
        sharing.log.borrow_mut().publications.push(Publication {
            condition: terms.and(self.condition(), when),
            address,
            object,
            id,
        });
        Ok(())
    }

    /// Ends the block at this address, where `when` holds. The epoch is a sum, so that the order of
    /// several makes no difference.
    pub(super) fn end_block(&mut self, world: &World, when: Term, address: Term) {
        let (terms, epoch) = (world.terms, self.shared().epoch);
        let path = Some(terms.and(self.condition(), when));
        let end = world.application(
            self.program,
            path,
            Operator::Without,
            &[address],
            EPOCH_BITS,
        );
        self.shared_mut().epoch = terms.select(when, terms.add(epoch, end), epoch);
    }

    /// If the object has been published, ends it there.
    pub(crate) fn withdraw(&mut self, world: &World, id: ObjectId) {
        if let Some(place) = (self.memory.shared.as_mut()).and_then(|it| it.addresses.remove(&id)) {
            self.end_block(world, place.is_block, place.address);
        }
    }

    /// Takes the other's terms for the shared memory and the trace, which must be known to equal its own.
    pub fn take_shared(&mut self, other: &Self) {
        let shared = self.shared_mut();
        (shared.contents, shared.epoch) = (other.shared().contents, other.shared().epoch);
        self.calls.trace = other.calls.trace;
    }

    /// Has numbers stand for all pointers to published objects, and forgets where those of the heap went.
    /// Gives each object that was published, with its address.
    pub fn settle(&mut self, world: &World) -> Result<Vec<(ObjectId, Term)>, Unshared> {
        for variable in self.variables(world) {
            let value = self.memory.resolved(world, variable.value);
            if value != variable.value {
                self.assign(&variable, value);
            }
        }
        let holders = self
            .memory
            .iter()
            .filter(|it| it.1.contents.may_hold_pointers());
        for id in Vec::from_iter(holders.map(|it| it.0)) {
            self.memory.resolve_within(world, id)?;
        }
        let published = Vec::from_iter(self.shared().published());
        let is_freed = |&id: &ObjectId| matches!(world.origin(id), Origin::Allocated { region, .. } if region != Region::Stack);
        self.shared_mut().addresses.retain(|id, _| !is_freed(id));
        Ok(published)
    }
}
