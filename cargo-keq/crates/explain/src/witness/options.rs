//! Running the user's expressions on a model's input.

use keq_claim::Role;
use keq_claim::inputs::argument_expressions;
use keq_explore::Calls;
use keq_ir::{Ending, Execution, Expression, Image, Stop, interpret};

use crate::Replay;
use crate::witness::{Entries, INTERPRETER_STEPS, Renderer};

impl Renderer<'_, '_> {
    /// Whether the side's precondition is seen to hold on the unrewritten program. What the
    /// interpreter has no value for is left to `native`.
    pub(crate) fn meets_precondition(&self, role: Role, native: Option<&mut dyn Replay>) -> bool {
        let Some(test) = &self.context.sides[role].precondition else {
            return true;
        };
        let Some((image, mut execution)) = self.interpret(role, test) else {
            return false;
        };
        if let Some(native) = native.filter(|_| is_unsupported(&execution)) {
            execution = native.run(role, &image, None).unwrap_or(execution);
        }
        execution.ending == Ending::Returned
            && execution.objects[image.objects.len() - 1].values != [0]
    }

    /// Whether the input is one of the pair's. A model makes up the values of the functions that are
    /// known only by their names, and the options may call those.
    pub fn is_real_input(&self, native: &mut dyn Replay) -> bool {
        let is_known = |expression| {
            self.interpret(Role::Candidate, expression)
                .is_some_and(|(_, run)| !is_unsupported(&run))
        };
        self.context.world.reliances().uninterpreted.is_empty()
            || (Role::BOTH.iter()).all(|&role| self.meets_precondition(role, Some(native)))
                && argument_expressions(self.context.sides.candidate).all(is_known)
    }

    fn interpret(&self, role: Role, expression: &Expression) -> Option<(Image, Execution)> {
        let image = self
            .call(role, [&Calls::default(); 2], Entries::Option(expression))?
            .image;
        let execution = interpret(
            self.context.world.program(role.program()),
            &image,
            INTERPRETER_STEPS,
        );
        Some((image, execution))
    }
}

fn is_unsupported(execution: &Execution) -> bool {
    matches!(execution.ending, Ending::Stopped(Stop::Unsupported(_), _))
}
