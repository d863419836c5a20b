//! What an invariant says of linked memory.
//!
//! *Folding* shows that the memory is as the invariant says, and takes its blocks out. What else there
//! is to say of it goes into *ghosts*: small objects that an invariant describes like any other.
//! *Unfolding* puts the most general such blocks in their place.

mod list;
mod passed;
mod structure;

pub use self::list::{Mark, Sublist};
pub use self::structure::{Aim, Structure, Surroundings, Walked};
use keq_explore::{Contents, Memory, Object, ObjectId, Origin, Value, World};
use keq_ir::POINTER_BYTES;
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::inputs::Harness;
use crate::invariant::{Position, Slot};
use crate::{Both, Context, Role};

#[derive(Clone)]
pub enum Fold {
    Structure(Box<Structure>),
    Sublist(Sublist),
}

/// It lies in the side's memory while that is folded.
#[derive(Clone, Copy)]
pub struct Ghost(Role, ObjectId);

impl Fold {
    /// The slots that lead into it, which are zero while it is folded, and whether each is a cursor.
    pub fn slots(&self) -> Vec<(Slot, bool)> {
        match self {
            Self::Structure(it) => {
                Vec::from_iter(it.pointers.iter().map(|it| (it.0, it.1 != Aim::Root)))
            }
            Self::Sublist(it) => {
                Vec::from_iter(it.pointers.iter().map(|it| (it.0, it.1.is_cursor())))
            }
        }
    }

    /// Whether a loop in which these sides move may have it.
    pub fn suits(&self, moving: Both<bool>) -> bool {
        moving.reference && (moving.candidate || matches!(self, Self::Sublist(_)))
    }

    /// Takes the blocks out of the position, and gives one bit: they were as it says.
    pub fn fold(
        &self,
        context: &Context,
        harness: &Harness,
        position: &mut Position,
    ) -> Option<Term> {
        match self {
            Self::Structure(it) => it.fold(context, harness, position),
            Self::Sublist(it) => it.fold(context, harness, position),
        }
    }

    /// Puts blocks into a folded position, and gives what holds of their variables.
    pub fn unfold(
        &self,
        context: &Context,
        harness: &Harness,
        position: &mut Position,
    ) -> Option<Term> {
        match self {
            Self::Structure(it) => it.unfold(context, position),
            Self::Sublist(it) => it.unfold(context, harness, position),
        }
    }
}

impl Ghost {
    fn new(world: &World, role: Role, name: &str) -> Self {
        let origin = Origin::Given {
            name: format!("#{}", world.fresh_number()).into(),
            read_only: false,
        };
        Self(role, world.object(origin, POINTER_BYTES, Some(name.into())))
    }

    fn put(
        self,
        world: &World,
        position: &mut Position,
        size: u64,
        contents: Contents,
    ) -> Option<()> {
        let object = Object::new(world, world.word(size), contents);
        position.state_mut(self.0)?.memory.set(self.1, object);
        Some(())
    }

    fn put_number(self, world: &World, position: &mut Position, number: Term) -> Option<()> {
        self.put(
            world,
            position,
            POINTER_BYTES,
            Contents::holding(Value::number(number)),
        )
    }

    fn take(self, world: &World, position: &mut Position) -> Option<Contents> {
        let contents = position.object(world, self.0, self.1)?.contents;
        position.state_mut(self.0)?.memory.remove(self.1);
        Some(contents)
    }

    fn take_number(self, world: &World, position: &mut Position) -> Option<Term> {
        Some(
            self.take(world, position)?
                .read_at(world, 0, POINTER_BYTES)
                .bits,
        )
    }
}

/// Ends the blocks, each on its inputs, and the pointers into them. `None` if that would lose a slot
/// within one, or what a function was lent.
fn take_out(
    context: &Context,
    position: &mut Position,
    blocks: &[(Role, Term, ObjectId)],
    slots: impl Iterator<Item = Slot>,
) -> Option<()> {
    let (world, terms, condition) = (&context.world, context.world.terms, position.condition);
    for slot in slots {
        if let Slot::Cell { role, object, .. } = slot
            && blocks.iter().any(|it| (it.0, it.2) == (role, object))
        {
            return None;
        }
        position.assign(world, slot, Value::number(world.word(0)))?;
    }
    for &(role, guard, id) in blocks {
        let memory = &mut position.state_mut(role)?.memory;
        if memory.loan(id).is_some() {
            return None;
        }
        world.supersede(id);
        if let Some(object) = memory.get_mut(world, id) {
            object.is_live = terms.and(object.is_live, terms.not(guard));
        }
    }
    for role in Role::BOTH {
        let is_left = |&role: &Role| blocks.iter().any(|it| it.0 == role) || blocks.is_empty();
        if let Some(state) = Some(role)
            .filter(is_left)
            .and_then(|it| position.state_mut(it))
        {
            drop_the_dead(world, &mut state.memory, condition);
        }
    }
    Some(())
}

/// Drops the blocks that no input has.
fn drop_the_dead(world: &World, memory: &mut Memory, condition: Term) {
    let is_gone = |&(id, object): &(ObjectId, &Object)| {
        let is_dead = || {
            matches!(
                world.solve(&[condition, object.is_live], Effort::Brief),
                Answer::Unsatisfiable
            )
        };
        (world.is_on_heap(id) || world.is_window(id)) && !world.is_true(object.is_live) && is_dead()
    };
    let gone = Vec::from_iter(memory.iter().filter(is_gone).map(|it| it.0));
    gone.into_iter().for_each(|id| memory.remove(id));
}
