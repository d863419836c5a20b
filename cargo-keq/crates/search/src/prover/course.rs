//! Taking the steps of the schedule on one goal.

use keq_budget::Work;
use keq_claim::{Both, Cause, Purpose};
use keq_explain::{LoopEnd, Verdict};
use keq_explore::{Limits, Path};
use keq_kernel::{Goal, Split, Theorem};

use crate::induction::{Induction, Way, induct, summarise};
use crate::prover::unroll::Progress;
use crate::prover::{Prover, Searched};
use crate::schedule;
use crate::schedule::{Course, FEW_CASES, Reach, SHALLOW, Step};

/// A theorem, or the verdict that keeps one goal from it while the search goes on.
pub(super) type Covered = Searched<Theorem>;

/// What the steps on one goal have left.
#[derive(Default)]
struct Tries<'t, 'w> {
    /// Cases that cover the goal.
    split: Option<Split<'t, 'w>>,
    /// The work that was left before them.
    allowance: Work,
    /// How many graphs there were before.
    graphs: usize,
    /// The paths that the last unrolling did not follow to their ends.
    cut_off: Both<Vec<Path>>,
    /// Whether a glance has ended before its work did.
    has_glanced: bool,
    /// A probe has met code that cannot be followed.
    is_unsupported: bool,
    /// The sides agree on all lengths up to this.
    agreed: Option<u64>,
    /// Values from a failed induction, which may lead to a counterexample.
    values: Vec<u128>,
    /// Its ways that more work would not help.
    failed: Vec<Way>,
    stall: Option<keq_explain::Stall>,
    /// It, or one of its questions, ran out of budget.
    ran_out: bool,
}

fn has_cause(verdict: &Verdict, cause: Cause) -> bool {
    matches!(verdict, Verdict::Inconclusive(found) if found.cause == cause)
}

/// The code can be followed, so that a counterexample may yet be found, but a proof is ruled out.
fn is_doubt(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Inconclusive(found) if found.cause == Cause::Extent
        || (found.cause == Cause::Unsupported && found.role.is_none()))
}

impl Prover<'_, '_> {
    /// Unfolds the goal's linked structures as far as the runs go, and then follows its course.
    pub(super) fn cover(&mut self, goal: &Goal) -> Searched<Covered> {
        let world = &self.context.world;
        if world.is_false(goal.harness().frontier) {
            return self.follow_course(goal);
        }
        let fold = |theorem| goal.fold(theorem).ok_or_else(keq_explain::rejected);
        let tree = match self.context.purpose {
            Purpose::Trial(Some(claim)) => claim.shape.tree.as_ref(),
            _ => None,
        };
        let most = tree.map(|it| {
            schedule::LEMMA_DEPTHS[usize::from(it.passing.map(|it| it.is_some()).is_same())]
        });
        let table = match goal.harness().lists.is_empty() {
            true => schedule::WHILE_UNFOLDING,
            false => schedule::WHILE_UNFOLDING_A_LIST,
        };
        for (depth, steps) in (0..).zip(table).take(most.unwrap_or(usize::MAX)) {
            let (deeper, visits) = (goal.unfolded(depth)?, world.frontier_visits());
            let mut tries = self.begin();
            if let Some(theorem) = self.take_steps(&deeper, steps, &mut tries)? {
                return Ok(fold(theorem));
            } else if tries.is_unsupported {
                break;
            } else if depth > 1 && visits == world.frontier_visits() {
                return Ok(self.follow_course(&deeper)?.and_then(fold));
            } else if deeper.harness().regions.len() >= schedule::MOST_UNFOLDED {
                break;
            }
        }
        match tree {
            Some(_) => Ok(Err(super::abstract_difference())),
            None => self.follow_course(goal),
        }
    }

    fn follow_course(&mut self, goal: &Goal) -> Searched<Covered> {
        let (context, harness) = (self.context, goal.harness());
        self.check_domains(goal)?;
        let has_lengths = harness.open_lengths(&context.world).next().is_some();
        let mut tries = self.begin();
        let course = match (has_lengths, harness.is_partial) {
            (false, true) => return Ok(Err(keq_explain::too_long_to_convert(context))),
            (false, false) if goal.case().has_pins() => Course::Pinned,
            (false, false) => Course::Scalar,
            (true, true) => match goal.split(schedule::BY_FIRST_LENGTH)? {
                Some(split) => return self.each_case(&split),
                None => Course::Unbounded,
            },
            (true, false) => {
                tries.split = goal.split(schedule::BY_LENGTHS)?;
                (tries.split.as_ref()).map_or(Course::Unbounded, |_| Course::Bounded)
            }
        };
        for (step, parts) in course.steps() {
            match self.take(goal, step, parts, &mut tries)? {
                Some(Err(verdict))
                    if has_lengths && course == Course::Unbounded && is_doubt(&verdict) =>
                {
                    self.refute(goal, schedule::BESIDE_DOUBT)?;
                    return Ok(Err(verdict));
                }
                Some(covered) => return Ok(covered),
                None => {}
            }
        }
        let end = LoopEnd {
            has_run_out: tries.ran_out || context.world.is_spent(),
            agreed: tries.agreed,
            stall: tries.stall,
        };
        Ok(Err(keq_explain::unproven_loops(goal, &tries.cut_off, end)))
    }

    /// The theorem, if one of these steps gives it.
    pub(super) fn try_steps(
        &mut self,
        goal: &Goal,
        steps: &[(Step, u32)],
    ) -> Searched<Option<Theorem>> {
        self.take_steps(goal, steps, &mut self.begin())
    }

    fn take_steps(
        &mut self,
        goal: &Goal,
        steps: &[(Step, u32)],
        tries: &mut Tries,
    ) -> Searched<Option<Theorem>> {
        for &(step, parts) in steps {
            self.check_domains(goal)?;
            if let Some(Ok(theorem)) = self.take(goal, step, parts, tries)? {
                return Ok(Some(theorem));
            }
        }
        Ok(None)
    }

    /// Takes these steps on a goal that cannot be proven, for the sake of a counterexample.
    pub(super) fn refute(&mut self, goal: &Goal, steps: &[(Step, u32)]) -> Searched {
        for step in steps.chunks(1) {
            if let Err(found @ Verdict::NotEquivalent(_)) = self.try_steps(goal, step) {
                return Err(found);
            }
        }
        Ok(())
    }

    fn begin<'t, 'w>(&self) -> Tries<'t, 'w> {
        Tries {
            allowance: self.context.world.budget().left(),
            graphs: self.graphs.len(),
            ..Tries::default()
        }
    }

    fn check_domains(&self, goal: &Goal) -> Searched {
        let misfit = goal.check_domains()?;
        misfit.map_or(Ok(()), |it| {
            Err(keq_explain::misfit_verdict(self.context, &it))
        })
    }

    /// Gives the step one in `parts` parts of the work that is left. `None` if it decides nothing.
    fn take(
        &mut self,
        goal: &Goal,
        step: Step,
        parts: u32,
        tries: &mut Tries,
    ) -> Searched<Option<Covered>> {
        let (context, world) = (self.context, &self.context.world);
        let unwind = context.options.unwind;
        let unroll = |prover: &mut Self, depth: u32, patience| {
            let limits = Limits::unrolling(unwind, depth.min(unwind));
            context.within(parts, || {
                prover.unroll(goal, &limits, world.share(patience))
            })
        };
        Ok(match step {
            Step::Short(longest) => {
                context.within(parts, || self.short_cases(goal, longest, tries))?
            }
            Step::Test(reach) => {
                let known = (&tries.values[..], tries.allowance - world.budget().left());
                context.within(parts, || self.test(goal, reach, known).map(|()| None))?
            }
            Step::Summarise | Step::Induct(_) if self.lacks_elements(goal) => {
                self.induct_with_families(goal, step, parts, tries)?.map(Ok)
            }
            _ if goal.harness().is_partial => None,
            Step::Glance if tries.has_glanced => None,
            Step::Glance => {
                self.graphs.truncate(tries.graphs);
                // Whether a loop was cut off is worth the same work, whatever the share.
                let progress = unroll(self, 0, 600 / parts)?;
                tries.has_glanced =
                    !matches!(&progress, Progress::Stuck(it) if has_cause(it, Cause::Timeout));
                match progress {
                    Progress::Stuck(verdict) if !has_cause(&verdict, Cause::Extent) => None,
                    progress => progress.decided(&mut tries.cut_off),
                }
            }
            Step::Unroll { depth, patience } => {
                self.graphs.truncate(tries.graphs);
                match unroll(self, depth, patience)? {
                    Progress::Stuck(it) if depth > SHALLOW && has_cause(&it, Cause::Timeout) => {
                        None
                    }
                    progress => progress.decided(&mut tries.cut_off),
                }
            }
            Step::Probe { depth, patience } => {
                let earlier = self.graphs.split_off(tries.graphs);
                match unroll(self, depth, patience)? {
                    Progress::Proven(theorem) => return Ok(Some(Ok(theorem))),
                    Progress::Stuck(it) => {
                        tries.is_unsupported = has_cause(&it, Cause::Unsupported) && !is_doubt(&it)
                    }
                    Progress::CutOff(_) => {}
                }
                self.graphs.splice(tries.graphs.., earlier);
                None
            }
            Step::Split(most) => match tries.split.as_ref().filter(|it| it.cases().len() <= most) {
                Some(split) => {
                    self.graphs.truncate(tries.graphs);
                    let count = split.cases().len();
                    self.details
                        .push(format!("split by length into {count} cases"));
                    Some(self.each_case(split)?)
                }
                None => None,
            },
            Step::Summarise | Step::Induct(_) => self.induct(goal, step, parts, tries)?.map(Ok),
        })
    }

    fn each_case(&mut self, split: &Split) -> Searched<Covered> {
        let theorems = self.first_cases(split, usize::MAX)?;
        Ok(theorems.and_then(|all| split.join(&all).ok_or_else(keq_explain::rejected)))
    }

    /// Goes on past a case that is not decided, since a later one may yet be refuted.
    fn first_cases(&mut self, split: &Split, most: usize) -> Searched<Searched<Vec<Theorem>>> {
        let (context, mut goals, mut all) = (self.context, split.goals(), Ok(Vec::new()));
        for case in split.cases().take(most) {
            if context.world.is_spent() {
                let question = format!("the case {}", case.description.join(" && "));
                return Ok(all.and(Err(context.timed_out(&question).into())));
            }
            let Some(goal) = goals.next() else { break };
            match (self.cover(&goal?)?, &mut all) {
                (Ok(theorem), Ok(earlier)) => earlier.push(theorem),
                (Err(verdict), Ok(_)) => all = Err(verdict),
                (_, Err(_)) => {}
            }
        }
        Ok(all)
    }

    /// They prove nothing, but code that they cannot follow rules out a proof.
    fn short_cases(
        &mut self,
        goal: &Goal,
        longest: [u64; 4],
        tries: &mut Tries,
    ) -> Searched<Option<Covered>> {
        if let Some(split) = &tries.split {
            return self.first_cases(split, FEW_CASES / 8).map(|_| None);
        }
        let open = goal.harness().open_lengths(&self.context.world).count();
        let ceiling = schedule::ceiling(longest, open);
        let split = goal.split(schedule::up_to(ceiling))?;
        let Some(split) = split.filter(|it| it.cases().len() > 0) else {
            return Ok(None);
        };
        Ok(match self.first_cases(&split, usize::MAX)? {
            // An expression that the work did not suffice for looks like one that cannot be followed.
            Err(Verdict::Inconclusive(found))
                if found.role.is_none() && self.context.world.is_spent() =>
            {
                None
            }
            Err(Verdict::Inconclusive(found))
                if found.role.is_some() || found.cause == Cause::Unsupported =>
            {
                Some(Err(Verdict::Inconclusive(found)))
            }
            Err(error @ Verdict::Error(_)) => Some(Err(error)),
            covered => {
                tries.agreed = covered.map_or(tries.agreed, |_| Some(ceiling));
                None
            }
        })
    }

    fn test(&mut self, goal: &Goal, reach: Reach, known: (&[u128], Work)) -> Searched {
        let context = self.context;
        let found = crate::testing::search(context, goal, reach, known, |harness, suspect| {
            keq_explain::witness::confirm(context, harness, suspect, self.native).ok()
        });
        found.map_or(Ok(()), |found| Err(Verdict::NotEquivalent(Box::new(found))))
    }

    /// Whether the runs need the elements of a sequence of pointers.
    fn lacks_elements(&self, goal: &Goal) -> bool {
        let (world, harness) = (&self.context.world, goal.harness());
        let mut sealed = harness
            .regions
            .iter()
            .filter(|it| it.is_frontier())
            .peekable();
        let are_rows = sealed.peek().is_some() && sealed.all(|it| it.length.is_some());
        harness.is_partial || are_rows && world.frontier_visits() > 0
    }

    /// For a sequence of pointers, whose memory is otherwise made only once its length is known.
    fn induct_with_families(
        &mut self,
        goal: &Goal,
        step: Step,
        parts: u32,
        tries: &mut Tries,
    ) -> Searched<Option<Theorem>> {
        let is_whole =
            |it: &Goal| !it.harness().is_partial && matches!(it.check_domains(), Ok(None));
        let Some(whole) = goal.with_families().ok().filter(is_whole) else {
            return Ok(None);
        };
        Ok((self.induct(&whole, step, parts, tries)?).and_then(|theorem| goal.fold(theorem)))
    }

    fn induct(
        &mut self,
        goal: &Goal,
        step: Step,
        parts: u32,
        tries: &mut Tries,
    ) -> Searched<Option<Theorem>> {
        let (context, world) = (self.context, &self.context.world);
        let mark = context.journal.mark();
        let goal = goal.with_narrow_lengths(&schedule::USUAL_WIDTHS)?;
        let hints = crate::induction::hints(context)?;
        let patience = world.share(parts);
        let turn = match step {
            Step::Summarise => patience,
            _ => world.share(schedule::first_try(parts)),
        };
        let before = world.solver().statistics().ran_out;
        let attempt = || match step {
            Step::Summarise => summarise(context, &goal),
            _ => induct(
                context,
                &goal,
                &hints,
                patience,
                (&mut tries.failed, &mut tries.stall),
            ),
        };
        match world.within(turn, attempt) {
            Induction::Failed(values) => {
                context.journal.rewind(mark);
                tries.values = values;
                tries.ran_out = patience.is_spent() || world.solver().statistics().ran_out > before;
                Ok(None)
            }
            Induction::Proven(theorem, loops) => {
                self.details.extend(loops);
                context.journal.commit(&goal.case().description, true);
                self.may_have_input |= super::input::look_for_input(&goal)?;
                Ok(Some(theorem))
            }
        }
    }
}
