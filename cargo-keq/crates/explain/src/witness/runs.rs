//! Judging two concrete runs, by the same table and comparison as symbolic paths.

use std::convert::Infallible;

use keq_claim::bind::{Count, Link, has_pointers};
use keq_claim::compare::Mismatch;
use keq_claim::inputs::Harness;
use keq_claim::table::Ruling;
use keq_claim::{Both, Reason, Role};
use keq_explore::{Calls, End, Path};
use keq_ir::{Ending, Execution, Fault, Image, Stop, interpret};

use crate::Replay;
use crate::witness::image::Call;
use crate::witness::outputs::with_result_of;
use crate::witness::{Entries, INTERPRETER_STEPS, Renderer, Suspect};

/// What a native run finds in memory that it is to write.
const UNWRITTEN: u8 = 0xa5;

/// One input, ready to be run on both sides.
pub struct Runs<'r, 'w> {
    symbolic: &'r Renderer<'r, 'w>,
    calls: Both<Call>,
    /// With every input a constant.
    harness: Harness,
}

/// How two concrete runs differ.
pub struct Observation {
    pub reason: Reason,
    pub mismatch: Option<Mismatch>,
    pub paths: Both<Path>,
    pub executions: Both<Execution>,
}

impl<'r, 'w> Runs<'r, 'w> {
    /// `None` if the input is too large. `calls` are those that each side is expected to make.
    pub fn new(renderer: &'r Renderer<'r, 'w>, calls: Both<&Calls>) -> Option<Self> {
        let calls = Both::try_from_fn(|role| {
            renderer
                .call(role, [calls[role], calls[role.other()]], Entries::Call)
                .ok_or(())
        })
        .ok()?;
        Some(Self {
            symbolic: renderer,
            harness: renderer.concrete_harness(&calls),
            calls,
        })
    }

    pub fn image(&self, role: Role) -> &Image {
        &self.calls[role].image
    }

    pub fn renderer(&self) -> Renderer<'_, 'w> {
        Renderer {
            harness: &self.harness,
            ..*self.symbolic
        }
    }

    /// Each side gets at most so many steps, and no more time than is left.
    pub fn interpret(&self, steps: u64) -> Both<Execution> {
        Both::from_fn(|role| self.interpret_side(role, steps))
    }

    pub(crate) fn interpret_side(&self, role: Role, steps: u64) -> Execution {
        let world = &self.symbolic.context.world;
        self.simulate(role, |image| world.interpret(role.program(), image, steps))
    }

    /// What `run` makes of the side's call. `returns` consumes the result, so where outputs may
    /// lead into that, they come from a second run that stops before it.
    fn execute<E>(
        &self,
        role: Role,
        mut run: impl FnMut(&Image) -> Result<Execution, E>,
    ) -> Result<Execution, E> {
        let (side, image) = (self.symbolic.context.sides[role], self.image(role));
        let whole = run(image)?;
        let is_consumed = side.result_map.is_some() && has_pointers(&side.call.ty);
        if !is_consumed || side.outputs.values.is_empty() || whole.ending != Ending::Returned {
            return Ok(whole);
        }
        let mut shorter = image.clone();
        let last = shorter.steps.pop().expect("it has `returns`");
        let before = run(&shorter)?;
        Ok(match before.ending {
            Ending::Returned => with_result_of(before, whole, image.objects.len(), last.result),
            _ => before,
        })
    }

    /// [`Self::execute`], natively. Such a run cannot tell what is uninitialised, so the memory of
    /// `out` starts with a pattern, which counts as unwritten where the interpreter agrees.
    pub fn replay(
        &self,
        role: Role,
        native: &mut dyn Replay,
        expected: Option<Fault>,
    ) -> Result<Execution, String> {
        let outputs = self
            .harness
            .outputs
            .iter()
            .filter(|_| role == Role::Reference);
        let outputs = Vec::from_iter(outputs.filter_map(|ids| self.calls[role].index(ids[role])));
        if outputs.is_empty() {
            return self.execute(role, |image| native.run(role, image, expected));
        }
        let mut image = self.image(role).clone();
        (outputs.iter()).for_each(|&at| image.objects[at].bytes.values.fill(UNWRITTEN));
        let mut run = native.run(role, &image, expected)?;
        let program = self.symbolic.context.world.program(role.program());
        let known = interpret(program, self.image(role), INTERPRETER_STEPS).objects;
        for at in outputs {
            if let (Some(bytes), Some(known)) = (run.objects.get_mut(at), known.get(at)) {
                let each = bytes.values.iter_mut().zip(&mut bytes.uninitialised);
                for ((value, gaps), &unset) in each.zip(&known.uninitialised) {
                    if *value & unset == UNWRITTEN & unset {
                        (*value, *gaps) = (*value & !unset, unset);
                    }
                }
            }
        }
        Ok(run)
    }

    /// [`Self::execute`], for a machine that always answers.
    pub fn simulate(&self, role: Role, run: impl Fn(&Image) -> Execution) -> Execution {
        let Ok(execution) = self.execute(role, |image| Ok::<_, Infallible>(run(image)));
        execution
    }

    /// The runs as paths, and what the outcome table says of those.
    fn judge(&self, executions: &Both<Execution>) -> (Both<Path>, Ruling) {
        let context = self.symbolic.context;
        let paths = Both::from_fn(|role| {
            let path = self.calls[role].path(self.symbolic, role, &executions[role]);
            context.use_result(&self.harness, role, path).remove(0)
        });
        let outcomes = paths
            .clone()
            .map(|path| context.group(vec![path]).remove(0));
        let Some(part) = context
            .parts_to_judge(&self.harness, outcomes.as_ref())
            .pop()
        else {
            return (paths, Ruling::Excluded);
        };
        let ruling = context.look_up(&self.harness, part.as_ref().map(|it| &**it), true);
        (part.map(|own| own.into_owned().paths.remove(0)), ruling)
    }

    /// Whether each run aborts, or returns a result that is set.
    pub(crate) fn are_defined(&self, executions: &Both<Execution>) -> bool {
        let (paths, _) = self.judge(executions);
        (Role::BOTH.into_iter()).all(|role| {
            matches!(
                paths[role].end,
                End::Returned(_) | End::Stopped(Stop::Abort(_))
            )
        })
    }

    /// The runs as paths, if both fail in a way that agrees, or the reference recovers.
    pub(crate) fn shared_failure(&self, executions: Both<Execution>) -> Option<Both<Path>> {
        let (paths, ruling) = self.judge(&executions);
        let is_noted =
            matches!(ruling, Ruling::BothFail) || executions.reference.recovery.is_some();
        is_noted.then_some(paths)
    }

    /// Whether the side may use memory after a sequence. A run is given none, so only the explorer
    /// can tell such a use from a fault.
    fn knows_spare_capacity(&self, role: Role) -> bool {
        let binding = &self.symbolic.context.binding;
        let is_told = |link: &Link| matches!(link, Link::Pointer(it) if it.sides[role].capacity != Count::Unknown);
        let arguments = binding.arguments.iter().map(|it| &it.link);
        let mut links = arguments.chain(binding.globals.iter().map(|it| &it.link));
        links.any(|link| link.any(is_told))
    }

    /// A run that did not finish shows nothing, unless `expected` has it that it never does.
    pub(crate) fn observe(
        &self,
        executions: Both<Execution>,
        expected: Option<&Suspect>,
    ) -> Option<Observation> {
        let context = self.symbolic.context;
        let is_endless = |role: Role| {
            expected.is_some_and(|suspect| matches!(suspect.paths[role].end, End::Diverges))
        };
        if (Role::BOTH.into_iter())
            .any(|role| executions[role].ending == Ending::Unfinished && !is_endless(role))
        {
            return None;
        }
        let may_be_in_spare = |role: Role| {
            matches!(
                executions[role].ending,
                Ending::Stopped(Stop::Undefined(Fault::OutOfBounds), _)
            ) && self.knows_spare_capacity(role)
        };
        if expected.is_none() && Role::BOTH.into_iter().any(may_be_in_spare) {
            return None;
        }
        let (paths, ruling) = self.judge(&executions);
        // Unless both ran as expected, or both had only zeros for answers, they were treated unlike.
        let is_expected = |role: Role| {
            self.calls[role]
                .seen(self.symbolic, &executions[role])
                .is_some()
        };
        let is_unanswered = |role: Role| executions[role].calls.iter().all(|it| !it.was_expected);
        let is_judged = match ruling {
            _ if Role::BOTH.into_iter().all(is_expected) => true,
            Ruling::Compare(_) if executions.reference.ending != Ending::Returned => false,
            _ => Role::BOTH.into_iter().all(is_unanswered),
        };
        let (reason, mismatch) = match ruling {
            _ if !is_judged => return None,
            Ruling::Differ(reason) => (reason, None),
            Ruling::Compare(found) => {
                let mismatch = (found.mismatches.into_iter())
                    .find(|mismatch| context.world.is_true(mismatch.when))?;
                (mismatch.reason, Some(mismatch))
            }
            Ruling::Excluded | Ruling::BothFail | Ruling::Open(_) => return None,
        };
        Some(Observation {
            reason,
            mismatch,
            paths,
            executions,
        })
    }
}
