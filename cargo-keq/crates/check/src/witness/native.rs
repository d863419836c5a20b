//! Running both sides natively on an input of which nothing is expected.

use std::time::Instant;

use keq_explore::Calls;
use keq_terms::Model;

use super::runs::Runs;
use super::{Renderer, Replayer, Suspect, Trial};
use crate::Verdict;
use crate::both::Both;
use crate::context::Context;
use crate::inputs::Harness;

/// An input that takes more steps than this is passed over.
const STEPS: u64 = 200_000;

/// What came of it.
pub(crate) enum NativeTrial {
    /// A counterexample, or why the runs do not bear out the interpreter's.
    Differ(Box<Verdict>),
    Agree,
    /// A run would take long, be undefined, or call what is not there.
    Unjudged,
}

impl Context<'_> {
    /// The interpreter goes first, to tell whether a native run means anything.
    pub fn native_trial(
        &self,
        harness: &Harness,
        model: Model,
        replayer: &mut Replayer,
    ) -> NativeTrial {
        let suspect = match self.trial(harness, model.clone(), STEPS) {
            Trial::Differ(suspect) => *suspect,
            Trial::OneUnfinished | Trial::Unjudged => return NativeTrial::Unjudged,
            Trial::Nothing => match self.run_natively(harness, model, replayer) {
                Some(Some(suspect)) => suspect,
                Some(None) => return NativeTrial::Agree,
                None => return NativeTrial::Unjudged,
            },
        };
        NativeTrial::Differ(Box::new(match self.confirm(harness, &suspect, replayer) {
            Ok(counterexample) => Verdict::NotEquivalent(Box::new(counterexample)),
            Err(verdict) => verdict,
        }))
    }

    /// The difference that the runs show, if they could be made.
    fn run_natively(
        &self,
        harness: &Harness,
        model: Model,
        replayer: &mut Replayer,
    ) -> Option<Option<Suspect>> {
        let renderer = Renderer {
            context: self,
            harness,
            model: &model,
        };
        let runs = Runs::new(&renderer, Both::twice(&Calls::default()))?;
        if !runs.are_defined(&runs.interpret(STEPS)) {
            return None;
        }
        let started = Instant::now();
        let executions =
            Both::try_from_fn(|role| replayer.native.run(role, runs.image(role), None));
        (self.world).set_deadline(self.world.deadline() + started.elapsed());
        let seen = runs.observe(executions.ok()?, None);
        let seen = seen.filter(|seen| seen.mismatch.as_ref().is_none_or(|found| !found.is_stray));
        Some(seen.map(|seen| Suspect {
            model: model.clone(),
            paths: seen.paths,
            reason: seen.reason,
            mismatch: seen.mismatch,
        }))
    }
}
