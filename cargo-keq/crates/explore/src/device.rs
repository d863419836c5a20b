//! Volatile accesses to memory that may be a device's.
//!
//! A device sees each one, and may answer a read with anything. As with external calls, the n-th
//! read of any path gets the same answer, and the checker reports paths whose accesses do not match.

use keq_ir::Visibility;
use keq_terms::{Reading, Term};

use crate::explorer::{Explorer, Step};
use crate::{ObjectId, Provenance, State, Value, World};

/// Where a device may be.
#[derive(Clone, Default)]
pub enum Devices {
    /// Volatile accesses are ordinary ones.
    #[default]
    Nowhere,
    /// In a global that no program defines, and behind each input that others may write.
    Outside {
        /// The parameters to whose memory nothing else leads.
        except: Vec<usize>,
    },
    /// Behind any input too. The accesses there are refused.
    Unknown,
}

/// One volatile access that a device may see.
#[derive(Clone, Copy, PartialEq)]
pub struct DeviceAccess {
    /// How many compared calls come before it.
    pub after: usize,
    /// What it is within.
    pub object: ObjectId,
    /// How far into that.
    pub offset: Term,
    /// In bits.
    pub width: u32,
    /// Set if it is a write.
    pub written: Option<Term>,
}

impl DeviceAccess {
    /// Whether they differ at most in their objects and their terms.
    pub fn is_like(&self, other: &Self) -> bool {
        let kind = |it: &Self| (it.after, it.width, it.written.is_some());
        kind(self) == kind(other)
    }

    pub(crate) fn select(&self, world: &World, condition: Term, other: &Self) -> Self {
        let select = |(own, other)| world.terms.select(condition, own, other);
        Self {
            offset: select((self.offset, other.offset)),
            written: self.written.zip(other.written).map(select),
            ..*self
        }
    }
}

impl World<'_> {
    fn may_be_device(&self, state: &State, object: ObjectId) -> bool {
        let is_undefined = || match self.global(object) {
            Ok(Some((global, _))) if global.visibility == Visibility::Imported => {
                match self.namesake(state.program, &global) {
                    Some((other, id)) => (self.program(other).global(id))
                        .is_ok_and(|it| it.visibility == Visibility::Imported),
                    None => !self.is_exposed(object),
                }
            }
            _ => false,
        };
        match (&self.devices, self.watch_of(object)) {
            (Devices::Nowhere, _) => false,
            (Devices::Unknown, _) => self.is_given(object) || is_undefined(),
            (Devices::Outside { except }, Some(watch)) => {
                !watch.is_frozen && watch.parameters.iter().any(|it| !except.contains(it))
            }
            (Devices::Outside { .. }, None) => is_undefined(),
        }
    }
}

impl Explorer<'_, '_> {
    /// What an [`Action::Volatile`](keq_ir::Action::Volatile) gives.
    pub fn volatile(
        &mut self,
        state: &mut State,
        address: Value,
        value: Value,
        is_write: bool,
    ) -> Step<Value> {
        let (world, terms) = (self.world, self.world.terms);
        let address = world.with_evident_provenance(address);
        let targets = world.targets(address.provenance).into_iter();
        let objects = Vec::from_iter(targets.filter_map(|(_, id)| id));
        if !objects.iter().any(|&id| world.may_be_device(state, id)) {
            return Ok(value);
        }
        let is_number = value.provenance == Provenance::None && value.uninitialised.is_none();
        let (&[object], true, Devices::Outside { .. }) = (&objects[..], is_number, &world.devices)
        else {
            let what =
                "a volatile access that is not to one number, in memory that may be a device's";
            return self.refuse(state, what);
        };
        let width = terms.width(value.bits).max(8);
        let label = state.calls.push_access(DeviceAccess {
            after: state.calls.compared(world).count(),
            object,
            offset: address.bits,
            width,
            written: is_write.then(|| terms.zero_extend(world.with_open_nans(value.bits), width)),
        });
        if is_write {
            return Ok(value);
        }
        // Where the change is zero, a run on ordinary memory goes the same way.
        let change = terms.variable(
            &format!("{label}, of {width} bits"),
            width,
            Reading::Unsigned,
        );
        let change = terms.extract(change, 0, terms.width(value.bits));
        Ok(Value::number(terms.xor(value.bits, change)))
    }
}
