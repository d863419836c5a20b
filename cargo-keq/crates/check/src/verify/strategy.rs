//! The order in which one program's obligations are attacked: the cheap ways first.

use keq_explore::Limits;

use crate::context::{Checked, obstacle};
use crate::induction::{Diligence, SHORT_LOOP};
use crate::inputs::{Case, Harness};
use crate::search::Reach;
use crate::strategy::{SHALLOW, WORD_DEEP};
use crate::trace::Entry;
use crate::verify::Verifier;
use crate::verify::confirm::Trust;
use crate::verify::cover::Cover;
use crate::verify::sites::Site;
use crate::{Cause, Decider, ObligationOutcome, Role, Verdict};

/// So many cases cost less than a failed induction does.
const FEW_CASES: usize = 40;

#[derive(Clone, Copy)]
enum Step {
    /// Unrolls every loop a few times, which ends soon even where all inputs loop for long.
    Glance,
    /// Unrolls the loops that the inputs control this far.
    Unroll(u32),
    Induct(Diligence),
    /// Splits the inputs by their lengths, if there are at most so many cases.
    Split(usize),
    /// Looks for failures among the inputs whose lengths add up to about this.
    Short(u64),
    /// Looks for failures on long inputs.
    Search(Reach),
}

/// Each step gets one in so many parts of the time that is left. The first finds out whether there
/// is a loop at all, and without one it is the last.
const ANY_LENGTHS: &[(Step, u32)] = &[
    (Step::Glance, 1),
    (Step::Split(FEW_CASES), 2),
    (Step::Unroll(SHALLOW), 3),
    (Step::Induct(Diligence::Plain), 3),
    (Step::Short(2), 20),
    (Step::Search(Reach::Quick), 20),
    (Step::Induct(Diligence::Thorough), 3),
    (Step::Split(usize::MAX), 2),
    (Step::Short(16), 10),
    (Step::Unroll(WORD_DEEP), 8),
    (Step::Induct(Diligence::Unrolling), 6),
    (Step::Search(Reach::Deep), 4),
    (Step::Unroll(u32::MAX), 4),
];
/// With the lengths pinned, a loop is likely to end within them.
const ONE_CASE: &[(Step, u32)] = &[
    (Step::Unroll(WORD_DEEP), 1),
    (Step::Induct(Diligence::Thorough), 4),
    (Step::Unroll(u32::MAX), 2),
];

impl Verifier<'_, '_> {
    /// All that can be shown of the case. The error ends the verification.
    pub fn cover(&mut self, case: &Case, harness: &Harness) -> Checked<Cover> {
        let world = &self.context.world;
        if harness.is_partial {
            return self.cover_partial(case, harness);
        }
        let steps = match case.description[..] {
            [] => ANY_LENGTHS,
            _ => ONE_CASE,
        };
        let mut attempts = Vec::new();
        for &(step, parts) in steps {
            let attempt = self.within(parts, |verifier| verifier.take(step, case, harness))?;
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
    fn cover_partial(&mut self, case: &Case, harness: &Harness) -> Checked<Cover> {
        let context = self.context;
        let (mark, length) = (
            context.journal.mark(),
            harness.open_lengths(&context.world).next(),
        );
        if let Some(cases) = length.and_then(|length| context.split_by(case, harness, length)) {
            return self.each_case(&cases, context.journal.rewind(mark));
        }
        if length.is_some() {
            self.within(4, |verifier| verifier.take(Step::Short(2), case, harness))?;
        }
        let headline = "a sequence of pointers can have any length; bound it with `--requires`";
        Ok(Cover::blocked(&obstacle(Cause::Unsupported, headline, "")))
    }

    /// What the step shows of the whole case, if anything.
    fn take(&mut self, step: Step, case: &Case, harness: &Harness) -> Checked<Option<Cover>> {
        let context = self.context;
        let has_lengths = harness.open_lengths(&context.world).count() as u64;
        let mark = context.journal.mark();
        Ok(match step {
            Step::Glance => Some(self.unroll(case, harness, SHORT_LOOP, SHALLOW)?),
            Step::Unroll(depth) => Some(self.unroll(case, harness, u32::MAX, depth)?),
            Step::Induct(diligence) => self.induct(case, harness, diligence)?,
            Step::Split(_) | Step::Short(_) if has_lengths == 0 => None,
            Step::Split(most) => match context.split(case, harness, None)? {
                Some(cases) if cases.len() <= most => {
                    Some(self.each_case(&cases, context.journal.rewind(mark))?)
                }
                _ => None,
            },
            Step::Short(total) => {
                let cases = context.split(case, harness, Some(total.div_ceil(has_lengths)))?;
                for case in cases.iter().flatten() {
                    let harness = context.harness(case)?;
                    if !harness.is_partial && !context.world.is_spent() {
                        self.unroll(case, &harness, u32::MAX, WORD_DEEP)?;
                    }
                }
                None
            }
            Step::Search(reach) => {
                while self.search(case, harness, reach).is_some() {}
                None
            }
        })
    }

    fn each_case(&mut self, cases: &[Case], support: Vec<Entry>) -> Checked<Cover> {
        let context = self.context;
        let mut covers = vec![Cover::resting_on(support)];
        for case in cases {
            if context.world.is_spent() {
                let question = format!("the case {}", case.description.join(" && "));
                covers.push(Cover::blocked(&context.timed_out(&question)));
                break;
            }
            covers.push(self.cover(case, &context.harness(case)?)?);
        }
        Ok(Cover::Cases(covers))
    }

    /// Follows at most so many `iterations` of a loop, and `depth` of those that the inputs control.
    fn unroll(
        &mut self,
        case: &Case,
        harness: &Harness,
        iterations: u32,
        depth: u32,
    ) -> Checked<Cover> {
        let (context, world) = (self.context, &self.context.world);
        let unwind = context.options.unwind;
        let limits = Limits::unrolling(iterations.min(unwind), depth.min(unwind));
        let outcomes = world.within(world.share(2), || {
            let start = context.start(harness, Role::Candidate)?;
            context.outcomes(harness, Role::Candidate, start, &limits)
        });
        let paths: Vec<_> = match outcomes {
            Ok(outcomes) => outcomes.into_iter().flat_map(|one| one.paths).collect(),
            Err(verdict @ Verdict::Inconclusive(_)) => return Ok(Cover::blocked(&verdict)),
            Err(verdict) => return Err(verdict),
        };
        Ok(Cover::Paths(self.judge(
            case,
            harness,
            &paths,
            Trust::Exact,
        )))
    }

    fn induct(
        &mut self,
        case: &Case,
        harness: &Harness,
        diligence: Diligence,
    ) -> Checked<Option<Cover>> {
        let context = self.context;
        let mark = context.journal.mark();
        let case = &context.with_narrow_lengths(case, harness);
        let harness = context.harness(case)?;
        let paths = context.induct_alone(&harness, &context.hints()?, diligence);
        let support = context.journal.rewind(mark);
        Ok(paths.map(|paths| {
            let mut audit = self.judge(case, &harness, &paths, Trust::Hunch);
            audit.support.extend(support);
            Cover::Paths(audit)
        }))
    }

    /// Finds one more obligation that fails.
    fn search(&mut self, case: &Case, harness: &Harness, reach: Reach) -> Option<()> {
        let (context, sites) = (self.context, self.sites);
        context.search(case, harness, reach, &[], |harness, suspect| {
            let path = &suspect.paths.candidate;
            let failure = self.run(harness, &suspect.model, path, Trust::Exact).ok()?;
            let (site, outcome) = (Site::of(path)?, ObligationOutcome::Failed(failure));
            let decider = Some(Decider::Evaluation);
            sites.fail(
                &site,
                Entry::unasked(sites.heading(&site), outcome, decider),
            );
            Some(())
        })
    }

    fn within<T>(&mut self, parts: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        self.context.within(parts, || work(self))
    }
}
