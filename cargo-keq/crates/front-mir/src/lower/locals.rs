//! Where each local's value is kept.

use keq_ir::{Action, Operand, POINTER_BITS, POINTER_BYTES, Register, Unsupported};
use rustc_hash::FxHashSet;

use super::flow::Flow;
use super::value::{Address, Part, Typed, Value, bit_width};
use super::{Lowering, call};
use crate::layout::Shape;
use crate::syntax::body::{Body, Place, Projection, Statement, Terminator};
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

/// What is done with a local, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// One assignment comes before all its uses.
    Nothing,
    Assignments,
    /// It is written in part, or indexed.
    Memory,
    /// Pointers to it are made, so its lifetime matters.
    Address,
}

#[derive(Clone)]
pub enum Storage {
    /// It was assigned in this block, and is never changed.
    Value(Value, usize),
    /// It holds a constant that we cannot read, which does no harm unless it is used.
    Unknown(Unsupported),
    Register(Register),
    Memory(Address),
}

pub struct Locals {
    pub needs: Vec<Need>,
    storage: Vec<Option<Storage>>,
    /// The registers that are assigned more than once.
    variables: FxHashSet<Register>,
}

impl Locals {
    pub fn new(body: &Body, needs: Vec<Need>) -> Self {
        Self {
            needs,
            storage: vec![None; body.locals.len()],
            variables: FxHashSet::default(),
        }
    }

    pub fn unknown(&self, local: usize) -> Option<Unsupported> {
        match self.storage.get(local) {
            Some(Some(Storage::Unknown(why))) => Some(why.clone()),
            _ => None,
        }
    }
}

impl Place {
    /// Whether it lies behind a pointer, and not in its local.
    pub(super) fn is_indirect(&self) -> bool {
        self.projections
            .iter()
            .any(|step| matches!(step, Projection::Deref))
    }
}

/// Counts assignments beforehand, or each loop's counter would cost another attempt.
pub fn first_needs(body: &Body, flow: &Flow) -> Vec<Need> {
    let mut assignments = vec![0; body.locals.len()];
    assignments[1..=body.parameter_count].fill(1);
    for block in flow.order.iter().map(|&block| &body.blocks[block]) {
        let assigned = block
            .statements
            .iter()
            .filter_map(|statement| match &statement.what {
                Statement::Assign(place, _) => Some(place),
                _ => None,
            });
        let result = match &block.terminator.what {
            Terminator::Call { destination, .. } => Some(destination),
            _ => None,
        };
        for place in assigned.chain(result).filter(|place| !place.is_indirect()) {
            if let Some(count) = assignments.get_mut(place.local) {
                *count += 1;
            }
        }
    }
    let need = |count| {
        if count > 1 {
            Need::Assignments
        } else {
            Need::Nothing
        }
    };
    assignments.into_iter().map(need).collect()
}

impl<'a> Lowering<'a> {
    pub(super) fn local_type(&self, local: usize) -> Result<&'a Ty> {
        match self.body.locals.get(local) {
            Some(declared) => Ok(&declared.ty),
            None => refuse("an undeclared local"),
        }
    }

    /// Notes what the local needs. If that is news, this attempt's code will be thrown away.
    pub(super) fn need(&mut self, local: usize, need: Need) {
        if let Some(known) = self
            .locals
            .needs
            .get_mut(local)
            .filter(|known| **known < need)
        {
            *known = need;
            self.locals.storage[local] = None;
        }
    }

    /// Where to read the local from.
    pub(super) fn storage(&mut self, local: usize) -> Result<Storage> {
        let ty = self.local_type(local)?;
        match &self.locals.storage[local] {
            Some(Storage::Value(_, block)) if !self.flow.is_dominated_by(*block) => {}
            Some(Storage::Unknown(why)) => return Err(why.clone()),
            Some(storage) => return Ok(storage.clone()),
            None => {}
        }
        let layout = self.layout(ty)?;
        if layout.size == 0 && self.locals.needs[local] < Need::Memory {
            return Ok(Storage::Value(Value::EMPTY, 0));
        }
        self.need(local, Need::Assignments);
        let name = self.body.locals[local].name.clone();
        let storage = match (self.locals.needs[local], &layout.shape) {
            (Need::Assignments, Shape::Scalar(_)) => {
                let width = if *ty == Ty::Bool {
                    1
                } else {
                    bit_width(layout.size)
                };
                let register = self.code.named_register(width, name);
                self.locals.variables.insert(register);
                Storage::Register(register)
            }
            _ => {
                let slot = self.code.slot(layout.size, layout.align, name);
                Storage::Memory(Address::new(Operand::Slot(slot, 0), layout.align))
            }
        };
        self.locals.storage[local] = Some(storage.clone());
        Ok(storage)
    }

    pub(super) fn assign_local(&mut self, local: usize, value: Value) -> Result<()> {
        let ty = self.local_type(local)?;
        let layout = self.layout(ty)?;
        if self.locals.needs[local] == Need::Nothing {
            // An array in a constant is indexed where it is.
            let value = match value {
                Value::Memory(address) if self.is_constant(address) => value,
                _ => self.loaded(value, &layout),
            };
            let kept = match &value {
                Value::Parts(parts) => Some(Value::Parts(self.settle(local, parts))),
                Value::Memory(address) => self.is_constant(*address).then(|| value.clone()),
            };
            if let Some(kept) = kept {
                self.locals.storage[local] = Some(Storage::Value(kept, self.flow.current));
                return Ok(());
            }
            self.need(local, Need::Memory);
            return self.assign_local(local, value);
        }
        match self.storage(local)? {
            Storage::Register(register) => {
                let bits = self.scalar(&Typed {
                    value,
                    ty: ty.clone(),
                })?;
                self.code.copy(register, bits);
            }
            Storage::Memory(address) => self.store(address, value, &layout),
            Storage::Value(..) | Storage::Unknown(_) => {}
        }
        Ok(())
    }

    /// Lets the local hold what we cannot read, if it needs no storage.
    pub(super) fn assign_unknown(&mut self, place: &Place, why: Unsupported) -> Result<()> {
        if !place.projections.is_empty()
            || self.locals.needs.get(place.local) != Some(&Need::Nothing)
        {
            return Err(why);
        }
        self.locals.storage[place.local] = Some(Storage::Unknown(why));
        Ok(())
    }

    /// The parts as they are now, whatever is assigned later.
    fn settle(&mut self, local: usize, parts: &[Part]) -> Vec<Part> {
        let mut parts = parts.to_vec();
        for part in &mut parts {
            if matches!(part.bits, Operand::Register(it) if self.locals.variables.contains(&it)) {
                part.bits = self.code.snapshot(part.bits);
            }
        }
        if let [
            Part {
                bits: Operand::Register(register),
                ..
            },
        ] = parts[..]
            && let name @ None = &mut self.code.function_mut().registers[register.0].name
        {
            name.clone_from(&self.body.locals[local].name);
        }
        parts
    }

    /// Begins or ends the life of a local that pointers may lead to.
    pub(super) fn set_lifetime(&mut self, local: usize, is_live: bool) {
        if self.locals.needs.get(local) == Some(&Need::Address)
            && let Ok(Storage::Memory(address)) = self.storage(local)
            && let Operand::Slot(slot, _) = address.base
        {
            let action = if is_live {
                Action::Redeclare
            } else {
                Action::EndLifetime
            };
            self.code.push(action(slot));
        }
    }

    fn place_in(&mut self, local: usize, base: Operand) -> Result<()> {
        let align = self.layout(self.local_type(local)?)?.align;
        self.locals.needs[local] = Need::Address;
        self.locals.storage[local] = Some(Storage::Memory(Address::new(base, align)));
        Ok(())
    }

    /// Takes the parameters as [`call::widths`] says.
    pub(super) fn receive_parameters(&mut self) -> Result<()> {
        let parameters = (1..=self.body.parameter_count).map(|local| self.local_type(local));
        let (parameters, result) = (parameters.collect::<Result<Vec<_>>>()?, self.local_type(0)?);
        let floats = call::floats(&self.program.compilation, parameters, result)?;
        self.code.function_mut().floats = Some(floats);
        for local in 0..=self.body.parameter_count {
            let ty = self.local_type(local)?;
            let name = &self.body.locals[local].name;
            let Some(widths) = call::widths(&self.program.compilation, ty)? else {
                let pointer = self.code.parameter(POINTER_BITS, name.clone());
                self.place_in(local, pointer.into())?;
                continue;
            };
            if local > 0 {
                let received = widths
                    .into_iter()
                    .map(|width| self.code.parameter(width, name.clone()));
                let received = received.map(Operand::from).collect();
                let value = self.passed_value(ty, received)?;
                self.assign_local(local, value)?;
            }
        }
        Ok(())
    }

    /// A constant's borrowed locals live on in its value, so they are the entry's arguments.
    pub(super) fn receive_constant_objects(&mut self) -> Result<()> {
        let [arguments, result] = [(); 2].map(|()| self.code.parameter(POINTER_BITS, None));
        self.place_in(0, result.into())?;
        let mut layouts = vec![self.layout(self.local_type(0)?)?];
        for local in 1..self.body.locals.len() {
            if self.locals.needs[local] == Need::Address {
                let position = (layouts.len() as u64 - 1) * POINTER_BYTES;
                let argument = self.code.offset_by(arguments.into(), position);
                let pointer = self.code.load(argument, POINTER_BITS, POINTER_BYTES);
                self.place_in(local, pointer)?;
                layouts.push(self.layout(self.local_type(local)?)?);
            }
        }
        self.constant_objects = Some(layouts);
        Ok(())
    }
}
