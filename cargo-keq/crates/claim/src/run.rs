//! Exploring one side, and sorting its paths into outcomes.

use keq_explore::{Calls, End, Limits, Memory, ObjectId, Path, Reliances, State, explore};
use keq_ir::{Expression, Fault, Stop};
use keq_terms::Term;

use crate::bind::{Scalar, has_pointers, owns_memory};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;
use crate::outputs::OUT;
use crate::place::Place;
use crate::{Checked, Role};

/// In bytes. What grows from a larger one may well be too large to allocate.
const LARGEST_REAL_INPUT: u64 = 1 << 47;

/// How a path ends, as far as the outcome table cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Returns,
    Aborts,
    OutOfMemory,
    Undefined,
    Diverges,
    Unsupported,
    CutOff,
    AtCut,
}

/// One path that returns, or all that end in one other way after the same calls.
#[derive(Clone)]
pub struct Outcome {
    pub kind: Kind,
    pub condition: Term,
    pub paths: Vec<Path>,
}

impl Kind {
    pub fn of(end: &End) -> Self {
        match end {
            End::Returned(_) => Self::Returns,
            End::Stopped(Stop::Abort(how)) if how.is_out_of_memory => Self::OutOfMemory,
            End::Stopped(Stop::Abort(_)) => Self::Aborts,
            End::Stopped(Stop::Undefined(_)) => Self::Undefined,
            End::Stopped(Stop::Unsupported(_)) => Self::Unsupported,
            End::Diverges => Self::Diverges,
            End::CutOff(_) => Self::CutOff,
            End::AtCut(_) => Self::AtCut,
        }
    }
}

impl Outcome {
    /// The one of its paths that the model takes.
    pub fn taken(&self, terms: &keq_terms::Terms, model: &keq_terms::Model) -> &Path {
        let is_taken = |path: &&Path| model.value(terms, path.condition) == 1;
        self.paths.iter().find(is_taken).unwrap_or(&self.paths[0])
    }

    pub fn calls(&self) -> &Calls {
        &self.paths[0].calls
    }

    pub fn memory(&self) -> Option<&Memory> {
        if let End::Returned(memory) = &self.paths[0].end {
            Some(memory)
        } else {
            None
        }
    }
}

impl Context<'_> {
    pub fn start(&self, harness: &Harness, role: Role) -> Checked<State> {
        let (entry, memory) = (&self.sides[role].call.entry, harness.memory[role].clone());
        memory.place(&self.world);
        let start = State::at_entry(
            &self.world,
            role.program(),
            entry,
            &harness.arguments[role],
            harness.raw_results[role],
            memory,
            harness.assumed,
        )
        .map_err(|what| self.unsupported(role, &what.0, None))?;
        Ok(self.afresh(start))
    }

    /// The state, with no fault behind it.
    pub fn afresh(&self, mut state: State) -> State {
        if self.recovers() {
            state.allow_recovery(self.world.terms);
        }
        state
    }

    /// Every outcome from `start` on, with `out` and `returns` applied.
    pub fn outcomes(
        &self,
        harness: &Harness,
        role: Role,
        start: State,
        limits: &Limits,
    ) -> Checked<Vec<Outcome>> {
        let mut paths = Vec::new();
        for path in
            explore(&self.world, start, limits).map_err(|exhausted| self.exhausted(exhausted))?
        {
            let Some(path) = self.unless_failed_allocation(harness, role, path) else {
                continue;
            };
            for mapped in self.map_result(harness, role, path)? {
                paths.extend(self.use_result(harness, role, mapped));
            }
        }
        Ok(self.group(paths))
    }

    /// The inputs on which an allocation fails are left out. Where only the candidate's does, on
    /// inputs that a machine can hold, the outcome table has the last word.
    fn unless_failed_allocation(
        &self,
        harness: &Harness,
        role: Role,
        mut path: Path,
    ) -> Option<Path> {
        let (world, terms) = (&self.world, self.world.terms);
        if Kind::of(&path.end) != Kind::OutOfMemory || self.is_alone() {
            return Some(path);
        }
        world.rely_on(&Reliances {
            allocates: true,
            ..Reliances::default()
        });
        let inputs = harness.regions.iter().map(|it| (it.count, it.element.size));
        let is_small = (inputs.chain(world.left_by_stand_ins())).map(|(count, size)| {
            terms.less_or_equal(count, world.word(LARGEST_REAL_INPUT / size.max(1)))
        });
        path.condition = terms.and(path.condition, terms.all(is_small));
        (role == Role::Candidate).then_some(path)
    }

    /// Those of both sides, from their entries.
    pub fn both_outcomes(&self, harness: &Harness, limits: &Limits) -> Checked<Both<Vec<Outcome>>> {
        Both::try_from_fn(|role| self.outcomes(harness, role, self.start(harness, role)?, limits))
    }

    pub fn group(&self, paths: Vec<Path>) -> Vec<Outcome> {
        let mut outcomes: Vec<Outcome> = Vec::new();
        for path in paths {
            let kind = Kind::of(&path.end);
            let is_alike = |outcome: &&mut Outcome| match kind {
                _ if outcome.kind != kind || self.is_alone() => false,
                Kind::Returns | Kind::AtCut => false,
                Kind::Aborts | Kind::Diverges => outcome.calls().is_same(&path.calls),
                Kind::OutOfMemory | Kind::Undefined | Kind::Unsupported | Kind::CutOff => true,
            };
            match outcomes.iter_mut().find(is_alike) {
                Some(outcome) => outcome.paths.push(path),
                None => outcomes.push(Outcome {
                    kind,
                    condition: path.condition,
                    paths: vec![path],
                }),
            }
        }
        for outcome in &mut outcomes {
            outcome.condition = self
                .world
                .terms
                .any(outcome.paths.iter().map(|path| path.condition));
        }
        outcomes.sort_by_key(|outcome| outcome.kind != Kind::Returns);
        outcomes
    }

    /// The entries that follow the side's call, in order: the option, and where its entry writes.
    pub fn result_maps(&self, harness: &Harness, role: Role) -> Vec<(&str, &Expression, ObjectId)> {
        let side = self.sides[role];
        let outputs = side.outputs.values.iter().zip(&harness.outputs);
        let outputs = outputs.map(|(it, ids)| (OUT, &it.value.expression, ids[role]));
        let returns =
            (side.result_map.iter()).map(|map| (self.words().returns, map, harness.results[role]));
        outputs.chain(returns).collect()
    }

    fn map_result(&self, harness: &Harness, role: Role, path: Path) -> Checked<Vec<Path>> {
        let mut paths = vec![path];
        for map in self.result_maps(harness, role) {
            for path in std::mem::take(&mut paths) {
                paths.extend(self.map_by(harness, role, map, path)?);
            }
        }
        Ok(paths)
    }

    fn map_by(
        &self,
        harness: &Harness,
        role: Role,
        (option, map, result): (&str, &Expression, ObjectId),
        path: Path,
    ) -> Checked<Vec<Path>> {
        let (world, terms) = (&self.world, self.world.terms);
        let End::Returned(before) = &path.end else {
            return Ok(vec![path]);
        };
        let arguments = [&[harness.raw_results[role]], &harness.arguments[role][..]].concat();
        let start = State::at_entry(
            world,
            role.program(),
            &map.entry,
            &arguments,
            result,
            before.clone(),
            path.condition,
        )
        .map_err(|what| self.unsupported(role, &what.0, None))?;
        let limits = Limits::unrolling(self.options.unwind, self.options.unwind);
        let mut mapped = Vec::new();
        for own in explore(world, start, &limits).map_err(|exhausted| self.exhausted(exhausted))? {
            match own.end {
                End::Returned(mut memory) if own.calls.is_empty() => {
                    // Whatever `returns` writes, the function's own effects are the ones compared.
                    let globals = world.mutable_globals().into_iter().map(|(id, ..)| id);
                    for id in harness
                        .regions
                        .iter()
                        .map(|region| region.object)
                        .chain(globals)
                    {
                        // A block that the result owned is the mapped result's to keep or to free.
                        let is_block = harness.region(id).is_some_and(|it| it.owned.is_some())
                            && owns_memory(&self.sides[role].call.ty);
                        if let (Ok(Some(object)), false) = (before.get(world, id), is_block) {
                            memory.insert(world, id, object);
                        }
                    }
                    // `returns` consumes the result, whose memory the outputs may lead into.
                    let is_output = |id| harness.outputs.iter().any(|it| it.candidate == id);
                    let is_kept = |id| id != result && (world.is_on_heap(id) || is_output(id));
                    let kept = before.iter().filter(|it| is_kept(it.0));
                    for (id, object) in kept.filter(|_| !harness.outputs.is_empty()) {
                        let after = memory.get(world, id).ok().flatten();
                        if has_pointers(&map.ty)
                            && after.is_some_and(|it| !it.contents.is_same(&object.contents))
                        {
                            let what = format!("a change to the result in {option}, beside {OUT}");
                            return Err(self.unsupported(role, &what, None));
                        }
                        memory.insert(world, id, object.clone());
                    }
                    let distinction = terms.and(path.distinction, own.distinction);
                    mapped.push(Path {
                        condition: own.condition,
                        distinction,
                        end: End::Returned(memory),
                        ..path.clone()
                    });
                }
                _ if harness.arrangement.leaves_out(&own) => {}
                _ => self.rule_out(option, map, role, &own)?,
            }
        }
        Ok(mapped)
    }

    /// Comparing a result uses it, so a number that the function never gave is undefined.
    pub fn use_result(&self, harness: &Harness, role: Role, path: Path) -> Vec<Path> {
        let (world, terms) = (&self.world, self.world.terms);
        let ty = &self.binding.result_types[role];
        let width = match &ty.kind {
            keq_ir::TypeKind::Pointer(_) if ty.size == keq_ir::POINTER_BYTES => {
                Some(keq_ir::POINTER_BITS)
            }
            _ => Scalar::of(ty, None).map(|scalar| scalar.width),
        };
        let is_ignored = self.options.ignore_result && !self.is_alone();
        let (End::Returned(memory), Some(width), false) = (&path.end, width, is_ignored) else {
            return vec![path];
        };
        let is_given = world.is_initialised(
            Place::start(world, &self.object(memory, harness.results[role])).read(world, width),
        );
        let part = |when, end| Path {
            condition: terms.and(path.condition, when),
            distinction: terms.and(path.distinction, when),
            end,
            ..path.clone()
        };
        let mut parts = vec![
            part(is_given, path.end.clone()),
            part(
                terms.not(is_given),
                End::Stopped(Stop::Undefined(Fault::Uninitialised)),
            ),
        ];
        parts.retain(|part| !world.is_false(part.condition));
        parts
    }
}
