//! Judging two concrete runs, by the same table and comparison as symbolic paths.

use keq_claim::bind::{Count, Link};
use keq_claim::compare::Mismatch;
use keq_claim::inputs::Harness;
use keq_claim::table::Ruling;
use keq_claim::{Both, Reason, Role};
use keq_explore::{Calls, End, Path};
use keq_ir::{Ending, Execution, Fault, Image, Stop};

use crate::witness::image::Call;
use crate::witness::{Entries, Renderer, Suspect};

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
        let world = &self.symbolic.context.world;
        Both::from_fn(|role| world.interpret(role.program(), self.image(role), steps))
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
