//! Running the user's expressions: `requires`, `c_args`, `len` and their kin.

use keq_explore::{Contents, End, Limits, Memory, Object, ObjectId, Path, State, explore};
use keq_ir::{Expression, Stop};
use keq_terms::{Answer, Term};

use crate::context::{Checked, Context};
use crate::{Role, SetupError, Verdict};

/// An expression's loops are followed this far on inputs of unknown length.
const SYMBOLIC_ITERATIONS: u32 = 80;

/// An expression's value. What it wrote to other memory is forgotten.
pub(crate) struct Evaluated {
    pub value: Object,
    /// One bit: it was not followed to its end, and `value` means nothing.
    pub is_unknown: Term,
}

/// What an expression is run on.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s> {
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
    pub fn result_object(&self, memory: &mut Memory, name: &str, ty: &keq_ir::Type) -> ObjectId {
        let world = &self.world;
        let id = world.given(name, ty.align, false);
        memory.insert(
            world,
            id,
            Object::new(world, world.word(ty.size), Contents::uninitialised()),
        );
        id
    }

    pub fn evaluate(
        &self,
        option: &str,
        expression: &Expression,
        scope: Scope,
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
        let unwind = self.options.unwind;
        let limits = Limits::unrolling(
            unwind,
            if scope.is_bounded {
                unwind
            } else {
                unwind.min(SYMBOLIC_ITERATIONS)
            },
        );
        let mut contents = None;
        let mut is_unknown = terms.truth(false);
        for path in explore(world, start, &limits).map_err(|exhausted| self.exhausted(exhausted))? {
            match &path.end {
                End::Returned(memory) if path.calls.is_empty() => {
                    let own = self.object(memory, result).contents;
                    contents = Some(contents.map_or(own.clone(), |rest| {
                        Contents::select(world, path.distinction, &own, &rest)
                    }));
                }
                End::CutOff(_) => is_unknown = terms.or(is_unknown, path.condition),
                _ if scope.is_partial => is_unknown = terms.or(is_unknown, path.condition),
                _ => self.rule_out(option, expression, scope.role, &path)?,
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
        })
    }

    /// Fails unless no input takes this path, on which an expression does not simply return.
    pub fn rule_out(
        &self,
        option: &str,
        expression: &Expression,
        role: Role,
        path: &Path,
    ) -> Checked {
        match self.world.decide(&[path.condition]) {
            Answer::Unsatisfiable => return Ok(()),
            Answer::Unknown(_) => {
                return Err(self.timed_out(&format!("whether `{option}` always returns")));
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
                    &format!("a long loop in `{option}`"),
                    path.span.clone(),
                ));
            }
            End::Stopped(Stop::Abort(how)) => format!("on some inputs it {how}"),
            End::Stopped(Stop::Undefined(fault)) => {
                format!("on some inputs it is undefined: {fault}")
            }
            End::Diverges => "on some inputs it never ends".into(),
            End::Returned(_) => "it calls an external function".into(),
        };
        Err(Verdict::Error(SetupError {
            headline: format!("`{option}` must have a value for every input, but {fault}"),
            places: path
                .span
                .iter()
                .map(|span| (span.clone(), "here".into()))
                .collect(),
            help: vec![format!(
                "rewrite `{}` so that it cannot fail",
                expression.text
            )],
        }))
    }
}
