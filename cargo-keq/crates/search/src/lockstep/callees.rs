//! Which calls are cut. Paired functions are proven when a path first calls them, so leaves come first.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use keq_budget::{Budget, uncounted};
use keq_claim::{Both, Checked, Options, Pair, Refusal, Role, Subject, Turn};
use keq_ir::{Action, Definition, Function, FunctionId, Operand, Program, Side, Type, TypeKind};
use keq_kernel::{Agreement, Callees, Counsel, Counsellor, Kernel};

use super::graph::complete;

/// A function of at most so many instructions, with no loop, costs less to enter than to cut.
const TRIVIAL: usize = 120;
/// One that has no proof for all arguments is entered if it has no more than this, with its callees.
const SMALL: usize = 2500;
/// Each proof gets one in so many parts of a pair's work, whichever pair needs it.
const PARTS: u32 = 6;

#[derive(Clone)]
enum Standing {
    /// Its proof has begun, and may take it for granted.
    Pending(Rc<Agreement>),
    Proven(Rc<Agreement>),
    /// By whose fault, in the end.
    Failed(Arc<str>, Option<Refusal>),
    /// They do not pass their values alike.
    Unlike,
}

/// The paired functions of one pair's programs.
pub(super) struct Library<'l> {
    pair: &'l Pair<'l>,
    standings: RefCell<BTreeMap<Callees, Standing>>,
    /// The pairs whose lack of a proof has ended a path, the latest last.
    culprits: RefCell<Vec<Arc<str>>>,
}

/// How one attempt treats calls.
pub(super) struct Policy<'p, 'l> {
    pub library: &'p Library<'l>,
    /// The pair's own functions are cut too.
    pub cuts_first: bool,
    /// No small function is cut.
    pub enters_small: bool,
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
    for callee in callees(&function) {
        total += size(program, callee, most.checked_sub(total)?, allows_loops)?;
    }
    (total <= most).then_some(total)
}

fn callees(function: &Function) -> impl Iterator<Item = FunctionId> {
    function.actions().filter_map(|it| match *it {
        Action::Call {
            callee: Operand::Function(id),
            ..
        } => Some(id),
        _ => None,
    })
}

impl<'l> Library<'l> {
    pub fn new(pair: &'l Pair<'l>) -> Self {
        Self {
            pair,
            standings: RefCell::default(),
            culprits: RefCell::default(),
        }
    }

    /// The pairs that the function is a side of.
    pub fn pairs_of(pair: &Pair, role: Role, id: FunctionId) -> Vec<Callees> {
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

    /// The names of those that have been proven.
    pub fn proven(&self) -> Vec<Arc<str>> {
        let standings = self.standings.borrow();
        let proven = standings
            .iter()
            .filter(|it| matches!(it.1, Standing::Proven(_)));
        proven.map(|it| it.0.name.clone()).collect()
    }

    fn standing(&self, callees: &Callees) -> Standing {
        if let Some(known) = self.standings.borrow().get(callees) {
            return known.clone();
        }
        let Some(hypothesis) = Agreement::hypothesis(self.pair, callees) else {
            return Standing::Unlike;
        };
        (self.standings.borrow_mut()).insert(callees.clone(), Standing::Pending(hypothesis.into()));
        let earlier = self.culprits.borrow().len();
        let outcome = uncounted(|| self.prove(callees));
        let culprit = self.culprits.borrow_mut().drain(earlier..).next_back();
        let mut standings = self.standings.borrow_mut();
        let rests_on_it =
            |it: &Standing| matches!(it, Standing::Proven(it) if it.hypotheses().contains(callees));
        let standing = match outcome {
            Some(Ok(agreement)) => {
                for other in standings.values_mut() {
                    if let (true, Standing::Proven(own)) = (rests_on_it(other), other) {
                        *own = own.discharged_by(&agreement).into();
                    }
                }
                Standing::Proven(agreement.into())
            }
            failure => {
                standings.retain(|_, it| !rests_on_it(it));
                let why = failure.and_then(Result::err);
                let is_callees =
                    matches!(&why, Some(Refusal::Inconclusive(it)) if it.role.is_some());
                Standing::Failed(
                    culprit
                        .filter(|_| is_callees)
                        .unwrap_or(callees.name.clone()),
                    why,
                )
            }
        };
        standings.insert(callees.clone(), standing.clone());
        standing
    }

    fn prove(&self, callees: &Callees) -> Option<Checked<Agreement>> {
        let given = &self.pair.options;
        let options = Options {
            on_undefined: given.on_undefined,
            debug_assertions: given.debug_assertions,
            ignores: given.ignores.clone(),
            timeout: given.timeout,
            spelling: given.spelling,
            ..Options::default()
        };
        let sides =
            Both::new(self.pair.reference.side, self.pair.candidate.side).map(without_signature);
        let pair = Pair {
            reference: Subject {
                side: &sides.reference,
                ..self.pair.reference
            },
            candidate: Subject {
                side: &sides.candidate,
                ..self.pair.candidate
            },
            options,
        };
        let (budget, mut first) = (Budget::new(pair.options.work() / PARTS), None);
        for is_thorough in [false, true] {
            let (terms, mut has_loops) = (pair.options.terms(), false);
            let policy = Policy {
                library: self,
                cuts_first: true,
                enters_small: false,
            };
            let outcome = Kernel::new(&pair, &terms).attempt_shared(
                &policy,
                &Turn::whole(budget),
                |attempt| {
                    let outcome = attempt.agree(callees, |simulation| {
                        has_loops = !simulation.first().is_empty();
                        complete(simulation, is_thorough)
                    });
                    (outcome, attempt.context().has_excused_a_panic.get())
                },
            );
            match outcome.ok()?.0? {
                Ok(agreement) => return Some(Ok(agreement)),
                Err(why) => {
                    let is_final = !has_loops
                        || matches!(&why, Refusal::Inconclusive(it) if it.role.is_some());
                    first.get_or_insert(why);
                    if is_final {
                        break;
                    }
                }
            }
        }
        first.map(Err)
    }

    /// Why the pair of this name has no proof for all arguments.
    pub fn failure(&self, name: &str) -> Option<Refusal> {
        self.standings
            .borrow()
            .iter()
            .find_map(|(callees, standing)| match standing {
                Standing::Failed(_, why) if *callees.name == *name => why.clone(),
                _ => None,
            })
    }
}

fn without_signature(side: &Side) -> Side {
    let mut call = side.call.clone();
    (call.entry, call.text, call.ty) = (
        String::new(),
        String::new(),
        Type::new("", 0, 1, TypeKind::Void).into(),
    );
    Side {
        language: side.language.clone(),
        name: String::new(),
        signature: String::new(),
        span: None,
        parameters: Vec::new(),
        call,
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        globals: Vec::new(),
        callers: keq_ir::Callers::default(),
    }
}

impl Counsellor for Policy<'_, '_> {
    fn counsel(&self, role: Role, callee: FunctionId, is_first: Option<bool>) -> Counsel {
        let (library, pair) = (self.library, self.library.pair);
        let all = Library::pairs_of(pair, role, callee);
        let fits = |most, allows_loops| {
            (all.iter())
                .all(|it| size(pair.reference.program, it.reference, most, allows_loops).is_some())
        };
        let is_entered = match is_first {
            Some(true) => !self.cuts_first,
            Some(false) => fits(TRIVIAL, false) || self.enters_small && fits(SMALL, true),
            None => false,
        };
        let mut culprit = None;
        for callees in all.iter().filter(|_| !is_entered) {
            match library.standing(callees) {
                Standing::Pending(agreement) | Standing::Proven(agreement) => {
                    return Counsel::Cut(agreement);
                }
                Standing::Failed(fault, _) => culprit = Some((&callees.name, fault)),
                Standing::Unlike => {}
            }
        }
        match culprit.filter(|_| is_first == Some(false) && !fits(SMALL, true)) {
            None => Counsel::Enter,
            Some((name, fault)) => {
                library.culprits.borrow_mut().push(fault.clone());
                Counsel::Refuse(
                    match *name == fault {
                        true => format!("a call of `{name}`{UNPROVEN}"),
                        false => format!("a call of `{name}`, and so of `{fault}`{UNPROVEN}"),
                    }
                    .into(),
                )
            }
        }
    }
}

/// How the phrase for a call of a pair without a proof ends.
pub(super) const UNPROVEN: &str = ", which is not proven";
