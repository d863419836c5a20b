//! Running the user's expressions: `requires`, `c_args`, `len` and their kin.

use keq_explore::{
    Contents, End, Limits, Memory, Object, ObjectId, Path, State, Summaries, explore,
};
use keq_ir::{Expression, Fault, Mutability, Stop, Type};
use keq_solver::{Answer, Effort};
use keq_terms::{Term, Terms};

use crate::bind::Scalar;
use crate::context::Context;
use crate::journal::Heading;
use crate::place::Place;
use crate::{Checked, ObligationKind, Refusal, Role, SetupError};

/// An expression's loops are followed this far on inputs of unknown length, with a summary and without.
const BESIDE_SUMMARY: u32 = 4;
const SYMBOLIC_ITERATIONS: u32 = 80;
/// And this far where every input makes the same iterations.
const FIXED_ITERATIONS: u32 = 1 << 21;

/// A summary of an expression gets one in so many parts of the work that is left.
const SUMMARY_PARTS: u32 = 3;
/// To rule out that a summarised expression fails in one way gets one in so many parts of the work.
const FAILURE_PARTS: u32 = 40;

/// An expression's value.
pub struct Evaluated {
    pub value: Object,
    /// One bit: it was not followed to its end, and `value` means nothing.
    pub is_unknown: Term,
    /// The paths on which it does not simply return.
    pub failures: Vec<Path>,
    /// The same for every input, by summaries of its loops, where unrolling has not reached their ends.
    pub summary: Option<Box<Self>>,
    has_skipped: bool,
}

/// The number that an expression makes of one value.
pub struct Applied {
    pub bits: Term,
    scalar: Scalar,
    /// One bit: it gives none.
    pub fails: Term,
    /// One bit: it was not followed to its end.
    pub is_unknown: Term,
    /// See [`Evaluated::summary`].
    pub summary: Option<Box<Self>>,
}

impl Applied {
    /// One bit: it gives "true".
    pub(crate) fn holds(&self, terms: &Terms) -> Term {
        let is_zero = terms.equal(self.bits, terms.constant(0, self.scalar.width));
        terms.not(terms.or(is_zero, self.fails))
    }

    /// The number as a count, and one bit: it is none.
    pub(crate) fn as_count(&self, terms: &Terms) -> (Term, Term) {
        let (count, fits) = self.scalar.convert(terms, self.bits, &Scalar::length());
        (count, terms.or(self.fails, terms.not(fits)))
    }
}

/// What an expression is run on.
#[derive(Clone, Copy)]
pub struct Scope<'s> {
    pub role: Role,
    pub arguments: &'s [ObjectId],
    pub memory: &'s Memory,
    pub assumed: Term,
    /// The lengths of the inputs are all known.
    pub is_bounded: bool,
    /// Parts of the memory are missing, so a fault says nothing about the expression.
    pub is_partial: bool,
}

impl Context<'_> {
    /// Adds the uninitialised object that an entry writes its value to.
    pub(crate) fn result_object(
        &self,
        memory: &mut Memory,
        name: &str,
        ty: &keq_ir::Type,
    ) -> ObjectId {
        let world = &self.world;
        let id = world.given(name, ty.align, false);
        memory.insert(
            world,
            id,
            Object::new(world, world.word(ty.size), Contents::uninitialised()),
        );
        id
    }

    /// Runs an expression of a representation on a copy of the value, wherever `assumed` holds.
    pub(crate) fn apply(
        &self,
        role: Role,
        expression: &Expression,
        memory: &Memory,
        (place, ty): (Place, &Type),
        assumed: Term,
    ) -> Applied {
        let (world, terms) = (&self.world, self.world.terms);
        let (mut memory, mut contents) = (memory.clone(), Contents::uninitialised());
        let (start, size) = (
            terms.add(place.offset, world.word(place.bit / 8)),
            world.word(ty.size),
        );
        contents.copy(world, world.word(0), &place.object.contents, start, size);
        let id = world.given("a represented value", ty.align, false);
        memory.insert(world, id, Object::new(world, size, contents));
        // Only what the expression itself writes is an effect.
        for id in Vec::from_iter(memory.iter().map(|(id, _)| id)) {
            memory.get_mut(world, id).expect("it was listed").is_written = terms.truth(false);
        }
        let scope = Scope {
            role,
            arguments: &[id],
            memory: &memory,
            assumed,
            is_bounded: false,
            is_partial: false,
        };
        let scalar = Scalar::of(&expression.ty, None);
        let summary = (self.is_inducting.get()).then(|| self.summarise(expression, scope));
        let evaluated =
            (summary.flatten()).map_or_else(|| self.run_expression(expression, scope), Ok);
        let (Ok(evaluated), Some(scalar)) = (evaluated, scalar) else {
            return Applied {
                bits: terms.constant(0, Scalar::of(&expression.ty, None).map_or(8, |it| it.width)),
                scalar: Scalar::of(&expression.ty, None).unwrap_or(Scalar::unsigned(8)),
                fails: terms.truth(false),
                is_unknown: terms.truth(true),
                summary: None,
            };
        };
        self.as_number(evaluated, &scalar)
    }

    fn as_number(&self, mut evaluated: Evaluated, scalar: &Scalar) -> Applied {
        let (world, terms) = (&self.world, self.world.terms);
        // What is uninitialised may only be missing, until the lengths are known.
        let is_refused = |path: &mut Path| match path.end {
            End::Stopped(Stop::Undefined(fault)) => fault == Fault::Uninitialised,
            _ => !matches!(path.end, End::Stopped(Stop::Abort(_))),
        };
        let refused = Vec::from_iter(evaluated.failures.extract_if(.., is_refused));
        let value = Place::start(world, &evaluated.value).read(world, scalar.width);
        let fails = terms.any(evaluated.failures.iter().map(|path| path.condition));
        let is_blank = terms.not(terms.or(fails, world.is_initialised(value)));
        Applied {
            bits: world.address(value),
            scalar: scalar.clone(),
            summary: (evaluated.summary).map(|it| self.as_number(*it, scalar).into()),
            fails,
            is_unknown: terms.any(
                refused
                    .iter()
                    .map(|it| it.condition)
                    .chain([evaluated.is_unknown, is_blank]),
            ),
        }
    }

    /// The value of an expression that must have one for every input in scope.
    pub fn evaluate(
        &self,
        option: &str,
        expression: &Expression,
        scope: Scope,
    ) -> Checked<Evaluated> {
        let mut evaluated = self.run_expression(expression, scope)?;
        for path in std::mem::take(&mut evaluated.failures) {
            if scope.is_partial {
                evaluated.is_unknown = self.world.terms.or(evaluated.is_unknown, path.condition);
            } else {
                self.rule_out(option, expression, scope.role, &path)?;
            }
        }
        Ok(evaluated)
    }

    /// [`Self::evaluate`], for an expression that is of no use unless it is followed to its end.
    pub(crate) fn evaluate_fully(
        &self,
        option: &str,
        expression: &Expression,
        scope: Scope,
    ) -> Checked<Object> {
        let evaluated = self.evaluate(option, expression, scope)?;
        if !scope.is_partial {
            self.require_finished(option, scope.role, &evaluated)?;
        }
        Ok(evaluated.value)
    }

    pub(crate) fn require_finished(
        &self,
        option: &str,
        role: Role,
        evaluated: &Evaluated,
    ) -> Checked {
        if self.is_impossible(evaluated.is_unknown) {
            Ok(())
        } else {
            Err(self.unsupported(role, &format!("a long loop in {option}"), None))
        }
    }

    /// One bit: the path has written to a global, or to memory behind an argument.
    fn has_effects(&self, scope: Scope, after: &Memory) -> Term {
        let world = &self.world;
        let is_visible = |id| match world.global(id) {
            Ok(Some((global, _))) => global.mutability == Mutability::Mutable,
            _ => {
                !scope.arguments.contains(&id) && matches!(scope.memory.get(world, id), Ok(Some(_)))
            }
        };
        let visible = after.iter().filter(|&(id, _)| is_visible(id));
        world
            .terms
            .any(visible.map(|(_, object)| object.is_written))
    }

    fn expression_limits(&self, depth: u32, summaries: Summaries) -> Limits {
        let unwind = self.options.unwind;
        Limits {
            summaries,
            short: SYMBOLIC_ITERATIONS.min(unwind),
            ..Limits::unrolling(FIXED_ITERATIONS, depth.min(unwind))
        }
    }

    /// Its value for every input, if each of its loops is short or has a closed form.
    fn summarise(&self, expression: &Expression, scope: Scope) -> Option<Evaluated> {
        let (world, limits) = (&self.world, self.expression_limits(1, Summaries::Closed));
        let whole = self.within(SUMMARY_PARTS, || {
            self.run_within(expression, scope, &limits)
        });
        let mut whole = whole.ok().filter(|it| world.is_false(it.is_unknown))?;
        // Each of these would be a part of every later question.
        let is_impossible = |path: &Path| {
            let effort = Effort::Within(world.share(FAILURE_PARTS));
            matches!(
                world.solve(&[path.condition], effort),
                Answer::Unsatisfiable
            )
        };
        (whole.failures).retain(|it| !(whole.has_skipped && is_impossible(it)));
        Some(whole)
    }

    pub fn run_expression(&self, expression: &Expression, scope: Scope) -> Checked<Evaluated> {
        let world = &self.world;
        let run = |depth| {
            self.run_within(
                expression,
                scope,
                &self.expression_limits(depth, Summaries::None),
            )
        };
        if scope.is_bounded {
            return run(self.options.unwind);
        }
        let shallow = run(BESIDE_SUMMARY)?;
        if world.is_false(shallow.is_unknown) {
            return Ok(shallow);
        }
        let whole = match self.summarise(expression, scope) {
            None => return run(SYMBOLIC_ITERATIONS),
            Some(whole) if !whole.has_skipped => return Ok(whole),
            Some(whole) => whole,
        };
        // Counterexamples, and the proof that there is any input, need one on which a condition is seen to hold.
        let is_zero = world.is_zero(Place::start(world, &shallow.value).read(world, 8).bits);
        let holds = [
            scope.assumed,
            world.terms.not(world.terms.or(is_zero, shallow.is_unknown)),
        ];
        let unrolled = match world.solve(&holds, Effort::Brief) {
            Answer::Unsatisfiable if !self.is_inducting.get() => run(SYMBOLIC_ITERATIONS)?,
            _ => shallow,
        };
        Ok(Evaluated {
            summary: Some(whole.into()),
            ..unrolled
        })
    }

    fn run_within(
        &self,
        expression: &Expression,
        scope: Scope,
        limits: &Limits,
    ) -> Checked<Evaluated> {
        let (world, terms) = (&self.world, self.world.terms);
        let mut memory = scope.memory.clone();
        let result = self.result_object(&mut memory, "an expression's value", &expression.ty);
        let start = State::at_entry(
            world,
            scope.role.program(),
            &expression.entry,
            scope.arguments,
            result,
            memory,
            scope.assumed,
        )
        .map_err(|what| self.unsupported(scope.role, &what.0, None))?;
        let (mut contents, mut failures) = (None, Vec::new());
        let mut is_unknown = terms.truth(false);
        let before = world.summarised_loops();
        let paths = explore(world, start, limits).map_err(|exhausted| self.exhausted(exhausted))?;
        let has_skipped = world.summarised_loops() > before;
        for path in paths {
            match &path.end {
                End::Returned(memory) if path.calls.is_empty() => {
                    let own = self.object(memory, result).contents;
                    contents = Some(contents.map_or(own.clone(), |rest| {
                        Contents::select(world, path.distinction, &own, &rest)
                    }));
                    let writes = self.has_effects(scope, memory);
                    let [condition, distinction] =
                        [path.condition, path.distinction].map(|own| terms.and(own, writes));
                    failures.extend((!world.is_false(condition)).then_some(Path {
                        condition,
                        distinction,
                        ..path
                    }));
                }
                End::CutOff(_) => is_unknown = terms.or(is_unknown, path.condition),
                _ => failures.push(path),
            }
        }
        let zeros = || {
            let mut zeros = Contents::uninitialised();
            zeros.fill(
                world,
                world.word(0),
                keq_explore::Value::number(terms.constant(0, 8)),
                world.word(expression.ty.size),
            );
            zeros
        };
        Ok(Evaluated {
            value: Object::new(
                world,
                world.word(expression.ty.size),
                contents.unwrap_or_else(zeros),
            ),
            is_unknown,
            failures,
            summary: None,
            has_skipped,
        })
    }

    /// Fails unless no input takes this path, on which an expression does not simply return.
    pub(crate) fn rule_out(
        &self,
        option: &str,
        expression: &Expression,
        role: Role,
        path: &Path,
    ) -> Checked {
        let heading = || {
            let text = format!("{option} gives a value: {}", expression.text);
            Heading::new(ObligationKind::Option, path.span.clone(), text)
        };
        match self.prove(
            &[],
            path.condition,
            Effort::Within(self.world.budget()),
            heading,
        ) {
            Answer::Unsatisfiable => return Ok(()),
            Answer::Unknown(_) => {
                return Err(self.timed_out(&format!("whether {option} always returns")));
            }
            Answer::Satisfiable(_) => {}
        }
        let fault = match &path.end {
            End::Stopped(Stop::Unsupported(what)) => {
                return Err(self.unsupported(role, what, path.span.clone()));
            }
            End::CutOff(_) | End::AtCut(_) => {
                return Err(self.unsupported(
                    role,
                    &format!("a long loop in {option}"),
                    path.span.clone(),
                ));
            }
            End::Stopped(Stop::Abort(how)) => format!("on some inputs it {how}"),
            End::Stopped(Stop::Undefined(fault)) => {
                format!("on some inputs it is undefined: {fault}")
            }
            End::Diverges => "on some inputs it never ends".into(),
            End::Returned(_) if path.calls.is_empty() => "it writes to an input or a global".into(),
            End::Returned(_) => "it calls an external function".into(),
        };
        Err(Refusal::Error(SetupError {
            headline: format!(
                "{option} must give a value for every input and do nothing else, but {fault}"
            ),
            places: path
                .span
                .iter()
                .map(|span| (span.clone(), "here".into()))
                .collect(),
            help: vec![format!(
                "rewrite `{}` so that it can neither fail nor have an effect",
                expression.text
            )],
        }))
    }
}
