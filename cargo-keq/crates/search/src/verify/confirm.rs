//! From a model to an input on which an obligation has been seen to fail.

use std::rc::Rc;

use keq_claim::inputs::Harness;
use keq_claim::pairing::Question;
use keq_claim::{Failure, Role};
use keq_explain::witness::{
    Entries, INTERPRETER_STEPS, LARGEST_OBJECT, Renderer, listed, realistic_models, shown_inputs,
};
use keq_explore::{End, Path};
use keq_ir::{
    Action, Definition, Ending, FunctionId, Global, GlobalId, Program, Stop, Unsupported, interpret,
};
use keq_terms::Model;

use crate::verify::Verifier;
use crate::verify::sites::Site;

/// A run that only an invariant suggests is given up after this many steps.
const HUNCH_STEPS: u64 = 200_000;

const NO_INPUT: &str = "no input was found that breaks it and meets the precondition";

/// What a model of a path's condition is worth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// The path starts at the entry, so the model's input takes it.
    Exact,
    /// It starts in any state that meets an invariant, which no input may lead to.
    Hunch,
}

/// A program that stops at no claim but one, as in an audit it stops at none.
struct OneClaim<'p> {
    program: &'p dyn Program,
    site: &'p Site,
}

impl Program for OneClaim<'_> {
    fn find_function(&self, symbol: &str) -> Option<FunctionId> {
        self.program.find_function(symbol)
    }

    fn find_global(&self, name: &str) -> Option<GlobalId> {
        self.program.find_global(name)
    }

    fn function(&self, id: FunctionId) -> Result<Definition, Unsupported> {
        let mut definition = self.program.function(id)?;
        if let Definition::Body(function) = &mut definition
            && (function.actions()).any(|action| matches!(action, Action::Claim { .. }))
        {
            for block in &mut Rc::make_mut(function).blocks {
                block.instructions.retain(|one| match &one.action {
                    Action::Claim { claim, .. } => {
                        one.span == self.site.span && claim.otherwise == self.site.stop
                    }
                    _ => true,
                });
            }
        }
        Ok(definition)
    }

    fn global(&self, id: GlobalId) -> Result<Rc<Global>, Unsupported> {
        self.program.global(id)
    }
}

impl Verifier<'_, '_> {
    /// The failure that the question's model leads to, or why it leads to none.
    pub fn confirm(
        &mut self,
        harness: &Harness,
        question: &Question,
        path: &Path,
        trust: Trust,
    ) -> Result<Failure, String> {
        let context = self.context;
        let realistic = |model| {
            realistic_models(
                context,
                harness,
                harness.certain,
                &question.assertions,
                model,
            )
        };
        let mut seen = Err(NO_INPUT.into());
        for model in question.model().into_iter().flat_map(realistic) {
            seen = self.run(harness, &model, path, trust);
            if seen.is_ok() {
                break;
            }
        }
        seen.map_err(|why| match trust {
            Trust::Exact => why,
            Trust::Hunch => "no invariant was found that proves it for every iteration, and no input that breaks it; bound the inputs with `--requires`, or suggest one with `--hint`".into(),
        })
    }

    /// Runs the model's input, which should take `path`. That time is not the proof's.
    pub fn run(
        &mut self,
        harness: &Harness,
        model: &Model,
        path: &Path,
        trust: Trust,
    ) -> Result<Failure, String> {
        let (context, world) = (self.context, &self.context.world);
        let renderer = Renderer {
            context,
            harness,
            model,
        };
        let site = Site::of(path).ok_or("the path does not go wrong")?;
        let call = (renderer.call(Role::Candidate, [&path.calls; 2], Entries::Call)).ok_or_else(|| {
            format!("it seems to fail, but only on inputs of more than {LARGEST_OBJECT} bytes, which are not run")
        })?;
        if !renderer.is_real_input(self.native) {
            return Err(NO_INPUT.into());
        }
        let program = OneClaim {
            program: world.program(Role::Candidate.program()),
            site: &site,
        };
        let steps = match trust {
            Trust::Exact => INTERPRETER_STEPS,
            Trust::Hunch => HUNCH_STEPS,
        };
        let execution = interpret(&program, &call.image, steps);
        let run = call.path(&renderer, Role::Candidate, &execution);
        let run = context.use_result(harness, Role::Candidate, run).remove(0);
        // An instruction without a place is given a neighbour's, which promotion can change.
        let is_interpreted = Site::of(&run).is_some_and(|seen| {
            seen.stop == site.stop && (seen.span == site.span || trust == Trust::Exact)
        });
        let is_beyond_interpreter = matches!(run.end, End::Stopped(Stop::Unsupported(_)));

        let mut inputs = shown_inputs(context, &renderer);
        inputs.extend(renderer.replies(&path.calls));
        let unconfirmed = format!(
            "it seems to fail for {}, but does not when run",
            listed(&inputs)
        );
        if !(is_interpreted || is_beyond_interpreter && trust == Trust::Exact) {
            return Err(unconfirmed);
        }
        let fault = match site.stop {
            Stop::Undefined(fault) => Some(fault),
            _ => None,
        };

        let native = self.native.run(Role::Candidate, &call.image, fault);

        let replayed = match native.map(|execution| execution.ending) {
            Ok(Ending::Stopped(Stop::Abort(_), _)) => fault.is_none(),
            Ok(Ending::Stopped(stop, _)) => stop == site.stop,
            // No sanitizer sees every fault, but nothing hides an abort.
            Ok(Ending::Returned) if fault.is_none() => return Err(unconfirmed),
            _ => false,
        };
        (is_interpreted || replayed)
            .then_some(Failure { inputs, replayed })
            .ok_or(unconfirmed)
    }
}
