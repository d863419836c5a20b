//! Oversees one proof in which lemmas stand in for calls, and learns from its paths what the
//! functions may do.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use keq_explore::{
    Argument, CallSite, Code, End, Memory, ObjectId, Origin, Overseer, Path, ProgramId, StandIn,
    World,
};
use keq_ir::{Action, Fault, Stop};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;
use crate::lemma::Claim;
use crate::lemma::Stretch;
use crate::lemma::{Effects, Fingerprints, Summary};
use crate::run::Kind;
use crate::{Options, Role};

pub struct Trial<'t> {
    lemmas: Vec<&'t Summary>,
    /// What is being proven, unless it is the user's pair.
    claim: Option<&'t Claim>,
    options: &'t Options,
    prints: Fingerprints,
    outputs: OnceCell<Outputs>,
    /// Every path of every exploration, which covers at least the real runs.
    paths: RefCell<Both<Vec<Path>>>,
}

/// The objects that a lemma's functions hand back.
struct Outputs {
    results: Both<ObjectId>,
    /// The buffers, and then the globals.
    memory: Vec<Both<ObjectId>>,
}

impl<'t> Trial<'t> {
    pub fn new(lemmas: Vec<&'t Summary>, claim: Option<&'t Claim>, options: &'t Options) -> Self {
        Self {
            lemmas,
            claim,
            options,
            prints: Fingerprints::default(),
            outputs: OnceCell::new(),
            paths: RefCell::default(),
        }
    }

    /// Must be called before either function runs. All harnesses of a pair have the same objects.
    pub fn begin(&self, harness: &Harness) {
        self.paths.take();
        self.outputs.get_or_init(|| Outputs {
            results: harness.results,
            memory: (0..self.claim.map_or(0, |it| it.shape.buffers.len()))
                .map(|index| harness.views(index).0)
                .chain(harness.globals.iter().copied())
                .collect(),
        });
    }

    /// One bit: all that is handed back is initialised, as a stand-in's values are.
    fn is_complete(
        &self,
        world: &World,
        claim: &Claim,
        role: Role,
        memory: &Memory,
    ) -> Option<Term> {
        let outputs = self.outputs.get()?;
        let result = memory.get(world, outputs.results[role]).ok()??;
        let mut all: Vec<_> = (claim.shape.result_places())
            .map(|(at, size)| world.is_initialised(result.read(world, world.word(at), size)))
            .collect();
        for (unit, ids) in claim.shape.units().zip(&outputs.memory) {
            all.push(Stretch::whole(world, memory, ids[role])?.is_initialised(world, unit));
        }
        Some(world.terms.all(all))
    }

    /// A path of the reference that some input may take, and that ends in this way.
    fn possible(&self, context: &Context, kind: Kind) -> Option<Path> {
        let (world, paths) = (&context.world, self.paths.borrow());
        let own: Vec<_> = (paths.reference.iter())
            .filter(|path| Kind::of(&path.end) == kind)
            .collect();
        let any = world.terms.any(own.iter().map(|path| path.condition));
        // Without facts about addresses, which depend on the case that a path is from.
        let answer = world.solver().solve(&[any], Effort::Brief);
        let taken = match answer {
            Answer::Unsatisfiable => {
                context.file_absence(kind, any);
                return None;
            }
            Answer::Satisfiable(model) => {
                (own.iter()).find(|path| model.value(world.terms, path.condition) == 1)
            }
            Answer::Unknown(_) => None,
        };
        taken.or(own.first()).map(|&path| path.clone())
    }

    /// How the reference may be undefined. Once the sides agree, the candidate is nowhere else.
    pub fn undefined(
        &self,
        context: &Context,
        harness: &Harness,
    ) -> Option<(Fault, Option<keq_ir::Span>)> {
        let paths = self.paths.borrow().reference.clone();
        let used = |path| context.use_result(harness, Role::Reference, path);
        self.paths.borrow_mut().reference = paths.into_iter().flat_map(used).collect();
        let path = self.possible(context, Kind::Undefined)?;
        let End::Stopped(Stop::Undefined(fault)) = path.end else {
            unreachable!("it was chosen by its end")
        };
        Some((fault, path.span))
    }

    /// Whether the reference may go on after a fault, as far as the proof has seen.
    pub fn recovers(&self, world: &World) -> bool {
        let (terms, paths) = (world.terms, self.paths.borrow());
        let each = (paths.reference.iter()).map(|it| terms.and(it.condition, it.has_recovered));
        let answer = world.solver().solve(&[terms.any(each)], Effort::Brief);
        !matches!(answer, Answer::Unsatisfiable)
    }

    /// After a proof. `None` if the functions reach anything but their inputs.
    pub fn effects(&self, context: &Context, harness: &Harness) -> Option<Effects> {
        let world = &context.world;
        let undefined = self.undefined(context, harness);
        let (claim, paths) = (self.claim?, self.paths.borrow());
        let outputs = &self.outputs.get()?.memory;
        let all = || paths.reference.iter().chain(&paths.candidate);
        let is_output = |id| {
            outputs
                .iter()
                .any(|ids| ids.reference == id || ids.candidate == id)
        };
        // An external function could reach the whole of the caller's object.
        let is_lent = |argument: &Argument| matches!(*argument, Argument::Pointer { object, .. } if is_output(object) || claim.shape.has_owners() && (world.is_on_heap(object) || matches!(world.origin(object), Origin::Given { .. })));
        let mut calls = all().flat_map(|path| path.calls.iter());
        let exits = all().any(|path| path.calls.exit.is_some());
        let calls_external = exits || all().any(|path| !path.calls.is_empty());
        // These can use uninitialised bits without a fault.
        let is_freeze = |action: &Action| matches!(action, Action::Freeze { .. });
        let freezes = |code: &Rc<Code>| code.function.actions().any(is_freeze);
        if !world
            .mutable_globals()
            .into_iter()
            .all(|(id, ..)| is_output(id))
            // A caller may pass a constant, which an optimiser sees once it has inlined the callee.
            || world.reliances().depends_on_constants
            || calls.any(|call| call.arguments.iter().any(is_lent))
            || claim.shape.has_blank()
                && (calls_external || world.explored_functions().iter().any(freezes))
        {
            return None;
        }
        let is_written = |ids: &Both<ObjectId>| {
            let changes = |role: Role, path: &Path| {
                let memory = match &path.end {
                    End::Returned(memory) => memory,
                    End::AtCut(state) => &state.memory,
                    _ => return false,
                };
                let object = memory.get(world, ids[role]).ok().flatten();
                object.is_none_or(|object| !world.is_false(object.is_written))
            };
            (Role::BOTH.into_iter()).any(|role| paths[role].iter().any(|path| changes(role, path)))
        };
        let is_seen = |(index, ids): (usize, &Both<ObjectId>)| {
            // A global has the same address in every call.
            index < claim.shape.buffers.len()
                && Role::BOTH
                    .iter()
                    .any(|&role| world.observed_base(ids[role]).is_some())
        };
        // Induction shows only that both sides end or neither does.
        let has_cuts = all().any(|path| matches!(path.end, End::AtCut(_)));
        Some(Effects {
            undefined,
            recovers: self.recovers(world),
            compares: world.has_compared_inputs(),
            aborts: self.possible(context, Kind::Aborts).is_some(),
            diverges: has_cuts || self.possible(context, Kind::Diverges).is_some(),
            exits,
            calls_external,
            writes: outputs.iter().map(is_written).collect(),
            sees_address: outputs.iter().enumerate().map(is_seen).collect(),
        })
    }
}

impl Overseer for Trial<'_> {
    fn stand_in(&self, world: &World, call: &CallSite) -> Option<StandIn> {
        // A hypothesis holds only for inner calls.
        let role = Role::of(call.program);
        if call.is_first && self.claim.is_some() {
            return None;
        }
        let mut lemmas = (self.lemmas.iter()).filter(|one| one.claim.functions[role] == call.id);
        lemmas.find_map(|one| one.stand_in(world, role, call, &self.prints, self.options))
    }

    fn review(&self, world: &World, program: ProgramId, paths: &mut Vec<Path>) {
        let (terms, role) = (world.terms, Role::of(program));
        let unknown = |what: &str| End::Stopped(Stop::Unsupported(what.into()));
        // A stand-in's values are plain numbers, so a callee would not be seen to use their memory.
        if (self.lemmas.iter()).any(|lemma| lemma.effects.sees_address.contains(&true)) {
            for path in paths.iter_mut().filter(|path| !path.calls.is_empty()) {
                path.end = unknown("an external call beside a lemma that may hand back an address");
            }
        }
        let mut incomplete = Vec::new();
        for path in paths.iter_mut() {
            let Some(claim) = self.claim else { break };
            match &path.end {
                // In a caller's larger object the same access may be no fault.
                End::Stopped(Stop::Undefined(Fault::OutOfBounds))
                    if !claim.shape.buffers.is_empty() || claim.shape.has_owners() =>
                {
                    path.end = unknown("memory beyond a lemma's buffer");
                }
                // In a caller the same bytes may be initialised.
                End::Stopped(Stop::Undefined(Fault::Uninitialised))
                    if claim.shape.has_blank() || claim.shape.has_owners() =>
                {
                    path.end = unknown("a read of a lemma's output");
                }
                End::Returned(memory) => {
                    let is_complete = self.is_complete(world, claim, role, memory);
                    let is_complete = is_complete.unwrap_or(terms.truth(false));
                    if !world.is_true(is_complete) {
                        incomplete.push(Path {
                            condition: terms.and(path.condition, terms.not(is_complete)),
                            end: unknown("an uninitialised output of a lemma"),
                            ..path.clone()
                        });
                        path.condition = terms.and(path.condition, is_complete);
                    }
                }
                _ => {}
            }
        }
        paths.append(&mut incomplete);
        self.paths.borrow_mut()[role].extend(paths.iter().cloned());
    }
}
