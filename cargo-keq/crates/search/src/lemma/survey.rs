//! A rough run of both sides that only notes which of the user's functions they call, and with what.

use std::cell::{Cell, RefCell};

use keq_claim::inputs::is_read_only;
use keq_claim::lemma::Stretch;
use keq_claim::{Both, Role};
use keq_explore::{CallSite, End, Memory, Overseer, Path, ProgramId, StandIn, Value, World};
use keq_ir::FunctionId;
use keq_terms::{Reading, Term};
use rustc_hash::FxHashSet;

const MOST_CALLS_KEPT: usize = 16;
/// Entering functions may give this many times the calls, and a few more. Beyond that, inlining is
/// what composition was meant to avoid.
const MOST_GROWTH: usize = 8;
const SPARE_PLACES: usize = 200;

/// Enters some functions, and makes up the effects of the others.
#[derive(Default)]
pub(super) struct Survey {
    entered: RefCell<FxHashSet<(Role, FunctionId)>>,
    /// The callees of the entries that are noted like any other, rather than just entered.
    noted_first: Both<Vec<FunctionId>>,
    callees: RefCell<Both<Vec<Callee>>>,
    places: RefCell<FxHashSet<[usize; 3]>>,
    /// How many there were before any function was entered.
    first_places: Cell<usize>,
    made_up: Cell<usize>,
}

/// A function and some of the calls to it.
pub(super) struct Callee {
    pub id: FunctionId,
    pub name: String,
    /// Each one's width and name.
    pub parameters: Vec<(u32, Option<String>)>,
    pub results: Vec<u32>,
    pub calls: Vec<Sighting>,
}

pub(super) struct Sighting {
    pub arguments: Vec<Value>,
    pub memory: Memory,
    pub condition: Term,
}

impl Survey {
    pub fn new(noted_first: Both<Vec<FunctionId>>) -> Self {
        Self {
            noted_first,
            ..Self::default()
        }
    }

    /// What was seen since the last time, in the order of the first calls. `None` if it was too much.
    pub fn take(&self) -> Option<Both<Vec<Callee>>> {
        let (is_too_much, callees) = (self.is_too_much(), self.callees.take());
        let places = self.places.take().len();
        if self.entered.borrow().is_empty() {
            self.first_places.set(places);
        }
        (!is_too_much).then_some(callees)
    }

    fn is_too_much(&self) -> bool {
        let most = self.first_places.get() * MOST_GROWTH + SPARE_PLACES;
        self.places.borrow().len() > most && !self.entered.borrow().is_empty()
    }

    /// Enters just these functions from now on. Says if any of them is new.
    pub fn enter(&self, functions: FxHashSet<(Role, FunctionId)>) -> bool {
        let has_new = !functions.is_subset(&self.entered.borrow());
        self.entered.replace(functions);
        has_new
    }

    fn note(&self, role: Role, call: &CallSite, results: &[u32]) {
        let callees = &mut self.callees.borrow_mut()[role];
        let index = (callees.iter().position(|one| one.id == call.id)).unwrap_or_else(|| {
            let function = call.function;
            let registers = function
                .parameters
                .iter()
                .map(|one| &function.registers[one.0]);
            callees.push(Callee {
                id: call.id,
                name: function.name.clone(),
                parameters: (registers.map(|one| (one.width, one.name.as_deref().map(Into::into))))
                    .collect(),
                results: results.to_vec(),
                calls: Vec::new(),
            });
            callees.len() - 1
        });
        if callees[index].calls.len() < MOST_CALLS_KEPT {
            callees[index].calls.push(Sighting {
                arguments: call.arguments.to_vec(),
                memory: call.memory().clone(),
                condition: call.state.condition(),
            });
        }
    }
}

impl Overseer for Survey {
    fn stand_in(&self, world: &World, call: &CallSite) -> Option<StandIn> {
        let (terms, role) = (world.terms, Role::of(call.program));
        if call.function.is_library || call.is_first && !self.noted_first[role].contains(&call.id) {
            return None;
        }
        let mut stand_in = StandIn::default();
        self.places.borrow_mut().insert(call.place);
        if self.is_too_much() {
            stand_in
                .endings
                .push((terms.truth(true), End::CutOff(None)));
            return Some(stand_in);
        }
        let widths = call.function.result_widths()?;
        self.note(role, call, &widths);
        if self.entered.borrow().contains(&(role, call.id)) {
            return None;
        }
        let fresh_name = || format!("#unknown {}", self.made_up.replace(self.made_up.get() + 1));
        let result = |width| Value::number(terms.variable(&fresh_name(), width, Reading::Unsigned));
        stand_in.results = widths.into_iter().map(result).collect();
        for &argument in call.arguments {
            let Some(mut rest) = Stretch::behind(world, call.memory(), argument) else {
                continue;
            };
            if !is_read_only(world, rest.id)
                && rest.object.terminator.is_none()
                && !rest.object.contents.may_hold_pointers()
            {
                let written = world.arbitrary_contents(&fresh_name(), None);
                rest.object.update(world, terms.truth(true), |contents| {
                    contents.copy(world, rest.offset, &written, world.word(0), rest.size);
                });
                stand_in.objects.push((rest.id, rest.object));
            }
        }
        Some(stand_in)
    }

    fn review(&self, _: &World, _: ProgramId, _: &mut Vec<Path>) {}
}
