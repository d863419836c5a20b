//! Taking the steps of the schedule on one program's obligations.

use keq_budget::Work;
use keq_claim::journal::Entry;
use keq_claim::{Cause, Checked, Decider, ObligationOutcome, Refusal, Role, obstacle};
use keq_explore::Limits;
use keq_kernel::{Goal, Split};

use crate::induction::{SHORT_LOOP, hints, induct_alone};
use crate::schedule;
use crate::schedule::{Course, Diligence, Reach, SHALLOW, Step, WORD_DEEP};
use crate::testing::search;
use crate::verify::Verifier;
use crate::verify::confirm::Trust;
use crate::verify::cover::Cover;
use crate::verify::sites::Site;

impl Verifier<'_, '_> {
    /// All that can be shown of the case. The error ends the verification.
    pub fn cover(&mut self, goal: &Goal) -> Checked<Cover> {
        let world = &self.context.world;
        if goal.harness().is_partial {
            return self.cover_partial(goal);
        }
        let course = match goal.case().description[..] {
            [] => Course::Alone,
            _ => Course::AlonePinned,
        };
        let mut attempts = Vec::new();
        for (step, parts) in course.steps() {
            let attempt = self.within(parts, |verifier| verifier.take(step, goal))?;
            // Where no loop is left, only an invariant's weakness can be made up for.
            let is_exact = !matches!(step, Step::Induct(_));
            let is_final = is_exact && attempt.as_ref().is_some_and(|one| !one.is_cut_off());
            attempts.extend(attempt);
            let cover = Cover::Attempts(attempts);
            if is_final || world.is_spent() || cover.is_complete(self.sites) {
                return Ok(cover);
            }
            attempts = vec![cover];
        }
        Ok(Cover::Attempts(attempts))
    }

    /// The memory of such a case is made only once its lengths are known.
    fn cover_partial(&mut self, goal: &Goal) -> Checked<Cover> {
        let context = self.context;
        let mark = context.journal.mark();
        if goal.harness().open_lengths(&context.world).next().is_some() {
            if let Some(split) = goal.split(schedule::BY_FIRST_LENGTH)? {
                return self.each_case(&split, context.journal.rewind(mark));
            }
            self.within(4, |verifier| verifier.take(schedule::SHORTEST, goal))?;
        }
        let headline = "a sequence of pointers can have any length; bound it with `--requires`";
        Ok(Cover::blocked(&obstacle(Cause::Unsupported, headline, "")))
    }

    /// What the step shows of the whole case, if anything.
    fn take(&mut self, step: Step, goal: &Goal) -> Checked<Option<Cover>> {
        let context = self.context;
        let open = goal.harness().open_lengths(&context.world).count();
        let mark = context.journal.mark();
        Ok(match step {
            Step::Glance => Some(self.unroll(goal, SHORT_LOOP, SHALLOW)?),
            Step::Unroll { depth, .. } | Step::Probe { depth, .. } => {
                Some(self.unroll(goal, u32::MAX, depth)?)
            }
            Step::Induct(diligence) => self.induct(goal, diligence)?,
            Step::Summarise => None,
            Step::Split(_) | Step::Short(_) if open == 0 => None,
            Step::Split(most) => match goal.split(schedule::BY_LENGTHS)? {
                Some(split) if split.cases().len() <= most => {
                    Some(self.each_case(&split, context.journal.rewind(mark))?)
                }
                _ => None,
            },
            Step::Short(longest) => {
                let split = goal.split(schedule::up_to(schedule::ceiling(longest, open)))?;
                for case in split.iter().flat_map(Split::goals) {
                    let case = case?;
                    if !case.harness().is_partial && !context.world.is_spent() {
                        self.unroll(&case, u32::MAX, WORD_DEEP)?;
                    }
                }
                None
            }
            Step::Test(reach) => {
                while self.find_failure(goal, reach).is_some() {}
                None
            }
        })
    }

    fn each_case(&mut self, split: &Split, support: Vec<Entry>) -> Checked<Cover> {
        let context = self.context;
        let mut covers = vec![Cover::resting_on(support)];
        for (case, goal) in split.cases().zip(split.goals()) {
            if context.world.is_spent() {
                let question = format!("the case {}", case.description.join(" && "));
                covers.push(Cover::blocked(&context.timed_out(&question)));
                break;
            }
            covers.push(self.cover(&goal?)?);
        }
        Ok(Cover::Cases(covers))
    }

    /// Follows at most so many `iterations` of a loop, and `depth` of those that the inputs control.
    fn unroll(&mut self, goal: &Goal, iterations: u32, depth: u32) -> Checked<Cover> {
        let (context, world) = (self.context, &self.context.world);
        let (case, harness, unwind) = (goal.case(), goal.harness(), context.options.unwind);
        let limits = Limits::unrolling(iterations.min(unwind), depth.min(unwind));
        let outcomes = world.within(world.share(2), || {
            let start = context.start(harness, Role::Candidate)?;
            context.outcomes(harness, Role::Candidate, start, &limits)
        });
        let paths: Vec<_> = match outcomes {
            Ok(outcomes) => outcomes.into_iter().flat_map(|one| one.paths).collect(),
            Err(verdict @ Refusal::Inconclusive(_)) => return Ok(Cover::blocked(&verdict)),
            Err(verdict) => return Err(verdict),
        };
        Ok(Cover::Paths(self.judge(
            case,
            harness,
            &paths,
            Trust::Exact,
        )))
    }

    fn induct(&mut self, goal: &Goal, diligence: Diligence) -> Checked<Option<Cover>> {
        let context = self.context;
        let mark = context.journal.mark();
        let goal = &goal.with_narrow_lengths(&schedule::USUAL_WIDTHS)?;
        let paths = induct_alone(context, goal, &hints(context)?, diligence);
        let support = context.journal.rewind(mark);
        Ok(paths.map(|paths| {
            let mut audit = self.judge(goal.case(), goal.harness(), &paths, Trust::Hunch);
            audit.support.extend(support);
            Cover::Paths(audit)
        }))
    }

    /// Finds one more obligation that fails.
    fn find_failure(&mut self, goal: &Goal, reach: Reach) -> Option<()> {
        let (context, sites) = (self.context, self.sites);
        search(
            context,
            goal,
            reach,
            (&[], Work::ZERO),
            |harness, suspect| {
                let path = &suspect.paths.candidate;
                let failure = self.run(harness, &suspect.model, path, Trust::Exact).ok()?;
                let (site, outcome) = (Site::of(path)?, ObligationOutcome::Failed(failure));
                let decider = Some(Decider::Evaluation);
                sites.fail(
                    &site,
                    Entry::unasked(sites.heading(&site), outcome, decider),
                );
                Some(())
            },
        )
    }

    fn within<T>(&mut self, parts: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        self.context.within(parts, || work(self))
    }
}
