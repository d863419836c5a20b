//! From a model to a counterexample that has been seen to happen.
//!
//! A model only suggests an input. Both sides are run on it, natively where that can show the
//! difference and in the interpreter otherwise, and the report is made from those runs.

mod describe;
mod image;
mod render;

use std::time::{Duration, Instant};

use keq_explore::{End, Path};
use keq_ir::{Ending, Execution, Stop, interpret};
use keq_terms::{Answer, Model, Term};

pub(crate) use describe::{listed, stop_phrase};
pub(crate) use image::{Entries, LARGEST_OBJECT};
pub(crate) use render::Renderer;

use crate::both::Both;
use crate::compare::Mismatch;
use crate::context::{Checked, Context, obstacle};
use crate::inputs::{Harness, Text, utf8};
use crate::run::Kind;
use crate::table::Entry;
use crate::{Cause, Counterexample, Reason, Replay, Role};

const SHRINKING_TIME: Duration = Duration::from_millis(150);
/// The interpreter takes a run for endless after this many steps.
pub(crate) const INTERPRETER_STEPS: u64 = 20_000_000;

/// Runs the native builds, and keeps their time out of the pair's budget.
pub(crate) struct Replayer<'r> {
    pub native: &'r mut dyn Replay,
    pub spent: Duration,
}

/// An input that is expected to tell the sides apart.
pub(crate) struct Suspect<'s> {
    pub harness: &'s Harness,
    pub model: &'s Model,
    /// The path that each side is expected to take.
    pub paths: Both<&'s Path>,
    pub reason: Reason,
    pub mismatch: Option<Mismatch>,
}

/// What two concrete runs showed.
struct Observation {
    reason: Reason,
    mismatch: Option<Mismatch>,
    paths: Both<Path>,
    executions: Both<Execution>,
}

impl Context<'_> {
    /// Models of the assertions that are real inputs, with short lengths: a small one, then the first found.
    pub fn realistic_models(
        &self,
        harness: &Harness,
        certain: Term,
        assertions: &[Term],
        model: &Model,
    ) -> Vec<Model> {
        let (world, terms) = (&self.world, self.world.terms);
        let mut assertions = world.with_address_facts(&[assertions, &[certain]].concat());
        let holds = |model: &Model, assertions: &[Term]| {
            model
                .values(terms, assertions)
                .iter()
                .all(|&value| value == 1)
        };
        let solve = |assertions: &[Term]| match world
            .solve(assertions, keq_terms::Effort::Until(world.share_of_time(4)))
        {
            Answer::Satisfiable(model) => Some(model),
            _ => None,
        };
        let Some(mut model) = Some(model.clone())
            .filter(|model| holds(model, &assertions))
            .or_else(|| solve(&assertions))
        else {
            return Vec::new();
        };
        for length in harness.open_lengths(world) {
            for most in [0, 1, 2, 4, 16, 256, 1 << 12, 1 << 17, LARGEST_OBJECT] {
                let bounded = [
                    &assertions[..],
                    &[terms.less_or_equal(length.term, world.word(most))],
                ]
                .concat();
                if let Some(short) = Some(model.clone())
                    .filter(|model| holds(model, &bounded))
                    .or_else(|| solve(&bounded))
                {
                    (model, assertions) = (short, bounded);
                    break;
                }
            }
        }
        for region in harness
            .regions
            .iter()
            .filter(|region| matches!(region.text, Some(Text::Utf8 { .. })))
        {
            let count = (model.value(terms, region.count) as u64).min(LARGEST_OBJECT);
            let object = self.object(&harness.memory.candidate, region.object);
            let bytes: Vec<_> = (0..count)
                .map(|index| object.contents.read_at(world, index, 1).bits)
                .collect();
            assertions.extend([
                terms.equal(region.count, world.word(count)),
                utf8::is_valid(terms, &bytes),
            ]);
        }
        let Some(model) = Some(model)
            .filter(|model| holds(model, &assertions))
            .or_else(|| solve(&assertions))
        else {
            return Vec::new();
        };
        let small =
            world
                .solver()
                .shrink(&assertions, model.clone(), Instant::now() + SHRINKING_TIME);
        vec![small, model]
    }

    /// The counterexample, if the sides really differ on the suspect.
    pub fn confirm(&self, suspect: &Suspect, replayer: &mut Replayer) -> Checked<Counterexample> {
        let started = Instant::now();
        let confirmed = self.run_suspect(suspect, replayer.native);
        replayer.spent += started.elapsed();
        self.world
            .set_deadline(self.world.deadline() + started.elapsed());
        confirmed
    }

    fn run_suspect(&self, suspect: &Suspect, native: &mut dyn Replay) -> Checked<Counterexample> {
        let renderer = Renderer {
            context: self,
            harness: suspect.harness,
            model: suspect.model,
        };
        let calls = Both::try_from_fn(|role| {
            renderer
                .call(role, &suspect.paths[role].calls, Entries::Call)
                .ok_or(())
        });
        let calls = calls.map_err(|()| {
            let headline = format!("the sides seem to differ, but only on inputs of more than {LARGEST_OBJECT} bytes, which are not run");
            obstacle(Cause::Unsupported, headline, "look for a length or an index that is narrowed, or bound the lengths with `requires`")
        })?;
        let harness = renderer.concrete_harness(&calls);
        let observe = |executions: Both<Execution>| {
            let paths = Both::from_fn(|role| {
                self.use_result(
                    &harness,
                    role,
                    calls[role].path(&renderer, role, &executions[role]),
                )
                .remove(0)
            });
            self.observe(&harness, suspect, paths, executions)
        };
        let fault = |role: Role| {
            if let End::Stopped(Stop::Undefined(fault)) = suspect.paths[role].end {
                Some(fault)
            } else {
                None
            }
        };
        let natively = match suspect.reason {
            Reason::Termination => Err("a run cannot show that it never ends".to_owned()),
            _ => Both::try_from_fn(|role| native.run(role, &calls[role].image, fault(role))),
        };
        let shown = natively.clone().ok().and_then(observe);
        if let Some(seen) = shown.as_ref().filter(|seen| seen.reason == suspect.reason) {
            return Ok(self.describe(
                &Renderer {
                    harness: &harness,
                    ..renderer
                },
                suspect,
                seen,
                true,
            ));
        }
        let interpreted = observe(Both::from_fn(|role| {
            interpret(
                self.world.program(role.program()),
                &calls[role].image,
                INTERPRETER_STEPS,
            )
        }));
        let is_invisible = |seen: &Observation| {
            let is_undefined = matches!(
                seen.reason,
                Reason::ReferenceUndefined | Reason::CandidateUndefined
            );
            is_undefined || natively.is_err() || self.is_beyond_native_runs(&harness, seen)
        };
        let (seen, is_replayed) = match (interpreted.filter(is_invisible), shown) {
            (Some(seen), _) => (seen, false),
            (None, Some(seen))
                if suspect.paths.as_ref().map(|path| Kind::of(&path.end))
                    == Both::twice(Kind::Returns) =>
            {
                (seen, true)
            }
            _ => return Err(self.unconfirmed(&renderer, natively.err())),
        };
        let mut counterexample = self.describe(
            &Renderer {
                harness: &harness,
                ..renderer
            },
            suspect,
            &seen,
            is_replayed,
        );
        if let (Err(why), false) = (natively, suspect.reason == Reason::Termination) {
            counterexample
                .help
                .push(format!("the input could not be run natively: {why}"));
        }
        Ok(counterexample)
    }

    /// Whether the difference lies in uninitialised bits or behind pointers that a native run cannot follow.
    fn is_beyond_native_runs(&self, harness: &Harness, seen: &Observation) -> bool {
        let known = harness.memory.as_ref().map(|memory| memory.iter().count());
        Role::BOTH.into_iter().any(|role| {
            let objects = &seen.executions[role].objects;
            let is_foreign = |pointer: &keq_ir::Pointer<_>| matches!(pointer.target, keq_ir::Target::Symbol(_));
            let has_gaps = matches!(seen.mismatch.as_ref().map(|found| &found.values[role]), Some(crate::compare::Shown::Scalar(_, value)) if value.uninitialised.is_some());
            has_gaps || objects.len() > known[role] || objects.iter().any(|object| object.pointers.iter().any(is_foreign))
        })
    }

    fn observe(
        &self,
        harness: &Harness,
        suspect: &Suspect,
        paths: Both<Path>,
        executions: Both<Execution>,
    ) -> Option<Observation> {
        let is_unfinished = |role: Role| executions[role].ending == Ending::Unfinished;
        if Role::BOTH
            .into_iter()
            .any(|role| is_unfinished(role) && !matches!(suspect.paths[role].end, End::Diverges))
        {
            return None;
        }
        let outcomes = paths.clone().map(|path| self.group(vec![path]).remove(0));
        let (reason, mismatch) = match self.look_up(harness, outcomes.as_ref(), true) {
            Entry::Differ(reason) => (reason, None),
            Entry::Compare(_)
                if suspect.reason == Reason::Calls
                    && executions.reference.calls != executions.candidate.calls =>
            {
                (Reason::Calls, suspect.mismatch.clone())
            }
            Entry::Compare(found) => {
                let mismatch = found
                    .mismatches
                    .into_iter()
                    .find(|mismatch| self.world.is_true(mismatch.when))?;
                (mismatch.reason, Some(mismatch))
            }
            Entry::Excluded | Entry::BothFail | Entry::Open(_) => return None,
        };
        Some(Observation {
            reason,
            mismatch,
            paths,
            executions,
        })
    }

    fn unconfirmed(&self, renderer: &Renderer, native_failure: Option<String>) -> crate::Verdict {
        let input = listed(&self.inputs(renderer));
        let unknown: Vec<_> = self.world.reliances().uninterpreted.into_iter().collect();
        if !unknown.is_empty() {
            let headline = format!(
                "the sides agree only if `{}` has properties that keq does not know",
                unknown.join("`, `")
            );
            return obstacle(
                Cause::Unsupported,
                headline,
                "make both sides call it with the same arguments",
            );
        }
        if let Some(why) = native_failure {
            return obstacle(
                Cause::Unsupported,
                format!("a likely counterexample ({input}) could not be run"),
                &why,
            );
        }
        if renderer
            .harness
            .memory
            .candidate
            .iter()
            .any(|(id, _)| self.world.observed_base(id).is_some())
        {
            let headline = format!(
                "the sides seem to differ on {input}, but only at addresses that a run does not reproduce"
            );
            return obstacle(
                Cause::Unsupported,
                headline,
                "look for a result that depends on where memory lies",
            );
        }
        let headline =
            format!("keq expected the sides to differ on {input}, but they agree when run");
        obstacle(
            Cause::Unsupported,
            headline,
            "this is a bug in keq; please report it with both functions",
        )
    }
}
