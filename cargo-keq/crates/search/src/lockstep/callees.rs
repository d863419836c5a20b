//! Which calls are cut. Paired functions are proven when a path first calls them, so leaves come first.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use keq_budget::{Budget, uncounted};
use keq_claim::{Both, Options, Pair, Refusal, Role, Subject, Turn};
use keq_ir::{Action, Definition, FunctionId, Operand, Program, Side, Type, TypeKind};
use keq_kernel::{Agreement, Callees, Counsel, Counsellor, Kernel};

use super::graph::complete;

/// A function of at most so many instructions, with no loop, costs less to enter than to cut.
const TRIVIAL: usize = 120;
/// One that has no proof for all arguments is entered if it has no more than this, with its callees.
const SMALL: usize = 2500;
/// Each proof gets one in so many parts of a pair's work, whichever pair needs it.
const PARTS: u32 = 6;
/// So many functions are looked through for the one that a caller means.
const MOST_SEARCHED: usize = 200;

/// Keeps what has been found of paired functions, for later pairs of the same programs and options.
pub trait Shelf {
    /// What was kept. The pair's programs are asked again all that they were asked for it.
    fn find(&self, pair: &Pair, callees: &Callees) -> Option<Rc<Settled>>;
    /// Runs `prove` on a pair like this one, and keeps what that gives.
    fn keep(
        &self,
        pair: &Pair,
        callees: &Callees,
        prove: &mut dyn FnMut(&Pair) -> Option<Rc<Settled>>,
    );
}

/// What came of trying to prove two functions for all arguments.
pub struct Settled {
    standing: Standing,
    /// Those that were looked at on the way.
    callees: BTreeSet<Callees>,
}

#[derive(Clone)]
enum Standing {
    /// Its proof has begun, and may take it for granted.
    Pending(Rc<Agreement>),
    Proven(Rc<Agreement>),
    Failed(Rc<Failure>),
    /// They do not pass their values alike.
    Unlike,
}

/// Why two functions have no proof.
pub(super) struct Failure {
    /// The pair that is at fault itself, which may be a callee.
    pub culprit: Arc<str>,
    pub why: Option<Refusal>,
}

/// The paired functions of one pair's programs.
pub(super) struct Library<'l> {
    pair: &'l Pair<'l>,
    shelf: Option<&'l dyn Shelf>,
    standings: RefCell<BTreeMap<Callees, Standing>>,
}

/// How one attempt treats calls.
pub(super) struct Policy<'p, 'l> {
    library: &'p Library<'l>,
    pair: &'p Pair<'p>,
    /// No small function is cut.
    enters_small: bool,
    /// The candidate's function whose calls these are.
    caller: Option<FunctionId>,
    asked: RefCell<BTreeSet<Callees>>,
}

/// The instructions in the function and in all that it calls, if they are at most `most`.
fn size(program: &dyn Program, id: FunctionId, most: usize, allows_loops: bool) -> Option<usize> {
    let Ok(Definition::Body(function)) = program.function(id) else {
        return Some(1);
    };
    let goes_back = |(index, block): (usize, &keq_ir::Block)| {
        block.terminator.successors().iter().any(|it| it.0 <= index)
    };
    let is_cheap = |it: &&Action| {
        matches!(
            it,
            Action::Copy { .. }
                | Action::BeginLifetime(_)
                | Action::Redeclare(_)
                | Action::EndLifetime(_)
        )
    };
    let mut total = 1 + function.actions().filter(|it| !is_cheap(it)).count();
    if !allows_loops && function.blocks.iter().enumerate().any(goes_back) {
        return None;
    }
    for action in function.actions() {
        if let Action::Call {
            callee: Operand::Function(callee),
            ..
        } = *action
        {
            total += size(program, callee, most.checked_sub(total)?, allows_loops)?;
        }
    }
    (total <= most).then_some(total)
}

/// The pairs that the function is a side of.
pub(super) fn pairs_of(pair: &Pair, role: Role, id: FunctionId) -> Vec<Callees> {
    let programs = Both::new(pair.reference.program, pair.candidate.program);
    let callees = |name: Arc<str>| {
        let reference = match role {
            Role::Reference => id,
            Role::Candidate => programs.reference.find_paired(&name)?,
        };
        Some(Callees { name, reference })
    };
    programs[role]
        .pairs(id)
        .into_iter()
        .filter_map(callees)
        .collect()
}

impl<'l> Library<'l> {
    pub fn new(pair: &'l Pair<'l>, shelf: Option<&'l dyn Shelf>) -> Self {
        Self {
            pair,
            shelf,
            standings: RefCell::default(),
        }
    }

    pub fn policy<'p>(
        &'p self,
        pair: &'p Pair<'p>,
        caller: Option<FunctionId>,
        enters_small: bool,
    ) -> Policy<'p, 'l> {
        Policy {
            library: self,
            pair,
            enters_small,
            caller,
            asked: RefCell::default(),
        }
    }

    /// The names of those that have been proven.
    pub fn proven(&self) -> BTreeSet<Arc<str>> {
        let standings = self.standings.borrow();
        let proven = standings
            .iter()
            .filter(|it| matches!(it.1, Standing::Proven(_)));
        proven.map(|it| it.0.name.clone()).collect()
    }

    /// Why the pair of this name has no proof for all arguments.
    pub fn failure(&self, name: &str) -> Option<Rc<Failure>> {
        (self.standings.borrow().iter()).find_map(|(callees, standing)| match standing {
            Standing::Failed(failure) if *callees.name == *name => Some(failure.clone()),
            _ => None,
        })
    }

    fn standing(&self, callees: &Callees) -> Standing {
        if let Some(known) = self.standings.borrow().get(callees) {
            return known.clone();
        }
        let set = |standing: &Standing| {
            _ = self
                .standings
                .borrow_mut()
                .insert(callees.clone(), standing.clone())
        };
        let Some(hypothesis) = Agreement::hypothesis(self.pair, callees) else {
            return Standing::Unlike;
        };
        if let Some(kept) = self.shelf.and_then(|it| it.find(self.pair, callees)) {
            set(&kept.standing);
            // The pair rests on their code too.
            kept.callees.iter().for_each(|it| _ = self.standing(it));
            return kept.standing.clone();
        }
        set(&Standing::Pending(hypothesis.into()));
        let mut standing = Standing::Unlike;
        let mut prove = |pair: &Pair| {
            let settled = uncounted(|| self.prove(pair, callees));
            standing = settled.standing.clone();
            let standings = self.standings.borrow();
            let is_open = |other: &Callees| match standings.get(other) {
                Some(Standing::Pending(it) | Standing::Proven(it)) => {
                    it.hypotheses().iter().any(|it| it != callees)
                }
                _ => false,
            };
            (!settled.callees.iter().any(is_open)).then(|| settled.into())
        };
        match self.shelf {
            Some(shelf) => shelf.keep(self.pair, callees, &mut prove),
            None => _ = prove(self.pair),
        }
        self.standings
            .borrow_mut()
            .retain(|_, other| match (&mut *other, &standing) {
                (Standing::Proven(own), _) if !own.hypotheses().contains(callees) => true,
                (Standing::Proven(own), Standing::Proven(agreement)) => {
                    *own = own.discharged_by(agreement).into();
                    true
                }
                (other, _) => !matches!(other, Standing::Proven(_)),
            });
        set(&standing);
        standing
    }

    fn prove(&self, given: &Pair, callees: &Callees) -> Settled {
        let sides = Both::new(given.reference.side, given.candidate.side).map(without_signature);
        let pair = Pair {
            reference: Subject {
                side: &sides.reference,
                ..given.reference
            },
            candidate: Subject {
                side: &sides.candidate,
                ..given.candidate
            },
            options: options_of_callees(&given.options),
        };
        let (budget, policy) = (
            Budget::new(pair.options.work() / PARTS),
            self.policy(
                &pair,
                pair.candidate.program.find_paired(&callees.name),
                false,
            ),
        );
        let mut standing = None;
        for is_thorough in [false, true] {
            let (terms, mut has_loops, mut callee) = (pair.options.terms(), false, None);
            let outcome = Kernel::new(&pair, &terms).attempt_shared(
                &policy,
                &Turn::whole(budget),
                |attempt| {
                    let outcome = attempt.agree(callees, |simulation| {
                        has_loops = !simulation.first().is_empty();
                        complete(simulation, is_thorough)
                    });
                    callee = attempt.context().unproven_callee.take();
                    outcome
                },
            );
            let why = match outcome.ok().flatten() {
                Some(Ok(agreement)) => {
                    standing = Some(Standing::Proven(agreement.into()));
                    break;
                }
                other => other.and_then(Result::err),
            };
            let is_lost = matches!(&why, Some(Refusal::Inconclusive(it)) if it.role.is_some());
            let failure = callee.as_ref().and_then(|it| self.failure(it));
            let own = || {
                Failure {
                    culprit: callees.name.clone(),
                    why,
                }
                .into()
            };
            standing.get_or_insert_with(|| Standing::Failed(failure.unwrap_or_else(own)));
            if is_lost || callee.is_some() || !has_loops {
                break;
            }
        }
        Settled {
            standing: standing.unwrap_or(Standing::Unlike),
            callees: policy.asked.take(),
        }
    }
}

/// Those that are not about the pair's own signature.
pub fn options_of_callees(given: &Options) -> Options {
    Options {
        on_undefined: given.on_undefined,
        debug_assertions: given.debug_assertions,
        ignores: given.ignores.clone(),
        timeout: given.timeout,
        spelling: given.spelling,
        without: given.without.clone(),
        ..Options::default()
    }
}

fn without_signature(side: &Side) -> Side {
    let mut call = side.call.clone();
    call.ty = Type::new("", 0, 1, TypeKind::Void).into();
    Side {
        parameters: Vec::new(),
        call,
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        globals: Vec::new(),
        ..side.clone()
    }
}

impl Policy<'_, '_> {
    /// Of several pairs of one reference, the one whose candidate the caller comes to first.
    fn nearest(&self, all: &[Callees]) -> Option<Callees> {
        let program = Some(self.pair.candidate.program).filter(|_| all.len() > 1)?;
        let (mut met, mut next) = (vec![self.caller?], 0);
        while let Some(&id) = met.get(next).filter(|_| next < MOST_SEARCHED) {
            next += 1;
            let names = program.pairs(id);
            if let Some(own) = all.iter().find(|it| names.contains(&it.name)) {
                return Some(own.clone());
            }
            let Ok(Definition::Body(function)) = program.function(id) else {
                continue;
            };
            for operand in function.actions().flat_map(Action::operands) {
                if let Operand::Function(callee) = operand
                    && (next == 1 || !function.is_library)
                    && !met.contains(&callee)
                {
                    met.push(callee);
                }
            }
        }
        None
    }
}

impl Counsellor for Policy<'_, '_> {
    fn counsel(&self, role: Role, callee: FunctionId, is_first: Option<bool>) -> Counsel {
        let mut all = pairs_of(self.pair, role, callee);
        if let Some(own) = self.nearest(&all) {
            all = vec![own];
        }
        let fits = |most, allows_loops| {
            (all.iter()).all(|it| {
                size(
                    self.pair.reference.program,
                    it.reference,
                    most,
                    allows_loops,
                )
                .is_some()
            })
        };
        let is_entered = match is_first {
            Some(true) => self.enters_small,
            Some(false) => fits(TRIVIAL, false) || self.enters_small && fits(SMALL, true),
            None => false,
        };
        let mut unproven = None;
        for callees in all.iter().filter(|_| !is_entered) {
            self.asked.borrow_mut().insert(callees.clone());
            match self.library.standing(callees) {
                Standing::Pending(agreement) | Standing::Proven(agreement) => {
                    return Counsel::Cut(agreement);
                }
                Standing::Failed(_) => unproven = Some(callees.name.clone()),
                Standing::Unlike => {}
            }
        }
        let unproven = unproven.filter(|_| is_first == Some(false) && !fits(SMALL, true));
        unproven.map_or(Counsel::Enter, Counsel::Refuse)
    }
}
