//! Oversees one proof in which lemmas stand in for calls, and learns from its paths what the
//! functions may do. Trusted.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use keq_explore::{
    Argument, CallSite, End, Memory, Object, ObjectId, Overseer, Path, ProgramId, StandIn, World,
};
use keq_ir::{Fault, Stop};
use keq_terms::{Answer, Effort, Term};

use crate::Role;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;
use crate::lemma::claim::Claim;
use crate::lemma::shape::Stretch;
use crate::lemma::stand_in::{Effects, Fingerprints, Lemma};
use crate::run::Kind;

pub(super) struct Trial<'t> {
    lemmas: &'t [Rc<Lemma>],
    /// What is being proven, unless it is the user's pair.
    claim: Option<&'t Claim>,
    excludes: bool,
    prints: Fingerprints,
    outputs: OnceCell<Outputs>,
    /// Every path of every exploration, which covers at least the real runs.
    paths: RefCell<Both<Vec<Path>>>,
}

/// The objects that a lemma's functions hand back.
struct Outputs {
    results: Both<ObjectId>,
    buffers: Vec<ObjectId>,
}

impl<'t> Trial<'t> {
    pub fn new(lemmas: &'t [Rc<Lemma>], claim: Option<&'t Claim>, excludes: bool) -> Self {
        Self {
            lemmas,
            claim,
            excludes,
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
            buffers: harness.regions.iter().map(|one| one.object).collect(),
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
        let object = |id| memory.get(world, id).ok().flatten();
        let result = object(outputs.results[role])?;
        let mut all: Vec<_> = (claim.shape.result_places())
            .map(|(at, size)| world.is_initialised(result.read(world, world.word(at), size)))
            .collect();
        for (buffer, &id) in claim.shape.buffers.iter().zip(&outputs.buffers) {
            let object = object(id)?;
            let whole = Stretch {
                id,
                offset: world.word(0),
                size: object.size,
                object,
            };
            all.push(whole.all(world, buffer.unit, |piece| world.is_initialised(piece)));
        }
        Some(world.terms.all(all))
    }

    /// A path of the reference that some input may take, and that ends in this way.
    fn possible(&self, world: &World, kind: Kind) -> Option<Path> {
        let paths = self.paths.borrow();
        let own: Vec<_> = (paths.reference.iter())
            .filter(|path| Kind::of(&path.end) == kind)
            .collect();
        let any = world.terms.any(own.iter().map(|path| path.condition));
        let taken = match world.solve(&[any], Effort::Brief) {
            Answer::Unsatisfiable => return None,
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
        let path = self.possible(&context.world, Kind::Undefined)?;
        let End::Stopped(Stop::Undefined(fault)) = path.end else {
            unreachable!("it was chosen by its end")
        };
        Some((fault, path.span))
    }

    /// After a proof. `None` if the functions reach anything but their inputs.
    pub fn effects(&self, context: &Context, harness: &Harness) -> Option<Effects> {
        let world = &context.world;
        let undefined = self.undefined(context, harness);
        let (buffers, paths) = (&self.outputs.get()?.buffers, self.paths.borrow());
        let all = || paths.reference.iter().chain(&paths.candidate);
        // An external function could reach the whole of the caller's object.
        let is_buffer = |argument: &Argument| matches!(argument, Argument::Pointer { object, .. } if buffers.contains(object));
        let mut calls = all().flat_map(|path| path.calls.iter());
        if !world.mutable_globals().is_empty()
            || calls.any(|call| call.arguments.iter().any(is_buffer))
        {
            return None;
        }
        let is_written = |&id: &ObjectId| {
            let changes = |object: Object| !world.is_false(object.is_written);
            all().any(|path| {
                let memory = match &path.end {
                    End::Returned(memory) => memory,
                    End::AtCut(state) => &state.memory,
                    _ => return false,
                };
                memory.get(world, id).ok().flatten().is_none_or(changes)
            })
        };
        // Induction shows only that both sides end or neither does.
        let has_cuts = all().any(|path| matches!(path.end, End::AtCut(_)));
        Some(Effects {
            undefined,
            aborts: self.possible(world, Kind::Aborts).is_some(),
            diverges: has_cuts || self.possible(world, Kind::Diverges).is_some(),
            calls_external: all().any(|path| !path.calls.is_empty()),
            writes: buffers.iter().map(is_written).collect(),
            sees_address: (buffers.iter().map(|&id| world.observed_base(id).is_some())).collect(),
        })
    }
}

pub(super) fn role_of(program: ProgramId) -> Role {
    Role::BOTH[program.0]
}

impl Overseer for Trial<'_> {
    fn stand_in(&self, world: &World, call: &CallSite) -> Option<StandIn> {
        // A hypothesis holds only for inner calls.
        let role = role_of(call.program);
        if call.is_first && self.claim.is_some() {
            return None;
        }
        let lemma = (self.lemmas.iter()).find(|one| one.claim.functions[role] == call.id)?;
        lemma.stand_in(world, role, call, &self.prints, self.excludes)
    }

    fn review(&self, world: &World, program: ProgramId, paths: &mut Vec<Path>) {
        let (terms, role) = (world.terms, role_of(program));
        let unknown = |what: &str| End::Stopped(Stop::Unsupported(what.into()));
        let mut incomplete = Vec::new();
        for path in paths.iter_mut() {
            let Some(claim) = self.claim else { break };
            match &path.end {
                // In a caller's larger object the same access may be no fault.
                End::Stopped(Stop::Undefined(Fault::OutOfBounds))
                    if !claim.shape.buffers.is_empty() =>
                {
                    path.end = unknown("memory beyond a lemma's buffer");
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
