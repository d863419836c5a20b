//! Where globals and functions lie in the shared memory.
//!
//! Two variables are one if they have one name, two constants if they hold the same, and two functions
//! if the overseer has them agree. Any other lies where nothing of the other program's does.

use std::collections::BTreeMap;
use std::rc::Rc;

use keq_ir::{Definition, Global, Mutability, POINTER_BITS, plain_name};
use keq_terms::{Reading, Term};
use rustc_hash::FxHashMap;

use super::Aim;
use super::applications::Operator;
use crate::address::NULL_PAGE;
use crate::{ObjectId, Origin, ProgramId, World};

/// No machine has addresses of more bits.
const ADDRESS_BITS: u32 = 56;
/// An alignment beyond this is not relied on.
const LARGEST_ALIGNMENT: u64 = 16;

/// The mutable globals that each program has used, by their [plain names](plain_name).
pub type Variables = BTreeMap<String, [Vec<ObjectId>; 2]>;

#[derive(Default)]
pub(super) struct Symbols {
    /// Each that was asked for.
    addresses: FxHashMap<ObjectId, Option<Term>>,
    are_variables: FxHashMap<ObjectId, bool>,
    variables: Variables,
    /// How many distinct constants of a program have had this address.
    copies: FxHashMap<(ProgramId, Term), usize>,
    /// For an [`Aim::Witness`]: the number of each address that has been given out.
    places: FxHashMap<Term, u64>,
}

impl World<'_> {
    /// Those so far.
    pub fn shared_variables(&self) -> Variables {
        self.sharing().symbols.borrow().variables.clone()
    }

    /// The definition of an object that is a global.
    pub fn definition_of(&self, id: ObjectId) -> Option<Rc<Global>> {
        let Origin::Global(program, global) = self.origin(id) else {
            return None;
        };
        self.program(program).global(global).ok()
    }

    /// The address of an object that is in the shared memory from the start.
    pub(super) fn variable_address(&self, id: ObjectId) -> Option<Term> {
        let symbols = &self.sharing().symbols;
        let known = symbols.borrow().are_variables.get(&id).copied();
        let is_variable = known.unwrap_or_else(|| {
            let global = self.definition_of(id);
            let is_variable = global.is_some_and(|it| it.mutability != Mutability::Constant);
            symbols.borrow_mut().are_variables.insert(id, is_variable);
            is_variable
        });
        is_variable.then(|| self.symbol_address(id))?
    }

    /// `None` unless the world has a shared memory, and the object is a global or a function.
    pub fn symbol_address(&self, id: ObjectId) -> Option<Term> {
        let symbols = &self.sharing.as_ref()?.symbols;
        if let Some(known) = symbols.borrow().addresses.get(&id) {
            return *known;
        }
        let (Origin::Global(program, _) | Origin::Function(program, _)) = self.origin(id) else {
            symbols.borrow_mut().addresses.insert(id, None);
            return None;
        };
        let global = self.definition_of(id);
        let align = global
            .as_ref()
            .map_or(1, |it| it.asked_align.unwrap_or(it.align));
        let named = |name: &str| self.terms.variable(name, POINTER_BITS, Reading::Unsigned);
        // A constant that leads back to itself finds this.
        let own = self.placed(named(&format!("&the own {id:?}")), align);
        symbols.borrow_mut().addresses.insert(id, Some(own));
        let identity = match (self.origin(id), &global) {
            (Origin::Function(_, function), _) => match self.program(program).function(function) {
                Ok(Definition::External(external)) => {
                    Some(named(&format!("&{}()", external.symbol)))
                }
                _ => (self
                    .overseer
                    .and_then(|it| it.common_name(program, function)))
                .map(|name| named(&format!("&the pair {name}"))),
            },
            (_, Some(it)) if it.mutability == Mutability::Constant => {
                self.constant_identity(program, it)
            }
            (_, Some(it)) => {
                let name = plain_name(&it.name);
                let identity = named(&format!("&{name}"));
                symbols.borrow_mut().variables.entry(name).or_default()[program.0].push(id);
                Some(identity)
            }
            (_, None) => None,
        };
        let address = identity.map_or(own, |it| self.placed(it, align));
        symbols.borrow_mut().addresses.insert(id, Some(address));
        Some(address)
    }

    fn constant_identity(&self, program: ProgramId, global: &Global) -> Option<Term> {
        let (terms, bytes) = (self.terms, &global.contents);
        let target = |it: &keq_ir::Pointer<_>| {
            let address = self.symbol_address(self.symbol(program, it.target))?;
            Some(terms.add(address, self.word(it.offset)))
        };
        let targets = Option::<Vec<_>>::from_iter(bytes.pointers.iter().map(target))?;
        let identity = |name: String| {
            let places = bytes.pointers.iter().map(|it| it.at).collect();
            let operator = Operator::Constant(bytes.values[..].into(), places, name);
            self.application(program, None, operator, &targets, POINTER_BITS)
        };
        if global.is_sentinel {
            return Some(identity(plain_name(&global.name)));
        }
        let (first, mut symbols) = (identity(String::new()), self.sharing().symbols.borrow_mut());
        let earlier = symbols.copies.entry((program, first)).or_default();
        *earlier += usize::from(!global.is_mergeable);
        let number = if global.is_mergeable { 1 } else { *earlier };
        drop(symbols);
        Some(if number == 1 {
            first
        } else {
            identity(number.to_string())
        })
    }

    /// Any aligned address beyond the first page. A witness has each far from all others.
    pub(super) fn placed(&self, identity: Term, align: u64) -> Term {
        let terms = self.terms;
        if self.aim() != Some(Aim::Proof) {
            let places = &mut self.sharing().symbols.borrow_mut().places;
            let next = places.len() as u64;
            return self.word(super::zones::own(*places.entry(identity).or_insert(next)));
        }
        let mask = (1 << ADDRESS_BITS) - align.min(LARGEST_ALIGNMENT);
        terms.add(terms.and(identity, self.word(mask)), self.word(NULL_PAGE))
    }

    /// The globals and functions whose addresses have been asked for.
    pub fn symbol_addresses(&self) -> BTreeMap<ObjectId, Term> {
        let symbols = self.sharing().symbols.borrow();
        let all = symbols.addresses.iter();
        all.filter_map(|(&id, it)| Some((id, (*it)?))).collect()
    }
}
