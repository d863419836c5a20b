//! The order in which proofs and refutations are tried: the cheap ones first.
//!
//! Each step gets a share of the work that is left, written as the number of equal parts of which
//! it gets one.

use std::mem::take;

use keq_explore::{Limits, Path};

use crate::attempt::{Checker, Progress};
use crate::both::Both;
use crate::context::{Checked, obstacle};
use crate::induction::Induction;
use crate::inputs::{Case, Harness};
use crate::search::Reach;
use crate::{Cause, Obstacle, Role, Verdict};

/// Loops that the inputs control are unrolled this far, and then this far, before `unwind`.
pub(crate) const SHALLOW: u32 = 3;
pub(crate) const WORD_DEEP: u32 = 70;
/// Induction is tried before a split into more cases than this.
const FEW_CASES: usize = 40;
/// For one, two, three or more unbounded lengths: the longest tried before induction, and after it.
const SHORT_LENGTHS: [[u64; 2]; 4] = [[2, 16], [1, 5], [1, 2], [0, 1]];
/// One run that shows that some input exists may take this many iterations.
const LONGEST_WITNESS: u32 = 1 << 20;

/// What the attempts at induction on one case have left.
#[derive(Default)]
struct Tries {
    /// Values that may lead to a counterexample.
    values: Vec<u128>,
    /// The last one failed so early that more work would not help.
    is_hopeless: bool,
    /// It, or one of its questions, ran out of budget.
    ran_out: bool,
}

fn has_cause(verdict: &Verdict, cause: Cause) -> bool {
    matches!(verdict, Verdict::Inconclusive(found) if found.cause == cause)
}

impl Checker<'_, '_> {
    pub fn decide(&mut self, case: &Case, harness: &Harness) -> Checked<Verdict> {
        let context = self.context;
        context.hints()?;
        let covered = self.cover(case, harness);
        if let Ok(Progress::Stuck(Verdict::Inconclusive(found))) | Err(Verdict::Inconclusive(found)) =
            &covered
            && (found.cause, found.role) == (Cause::Unsupported, Some(Role::Reference))
        {
            self.look_beside(case, harness)?;
        }
        if matches!(covered, Ok(Progress::Proven)) {
            self.cover_arrangements(case)?;
        }
        Ok(match covered? {
            Progress::Proven if self.has_input => {
                Verdict::Equivalent(context.proof(case, harness, self.path_pairs))
            }
            Progress::Proven if self.may_have_input => {
                context.timed_out("whether any input is left to compare")
            }
            Progress::Proven => {
                let headline = if context.is_impossible(harness.assumed) {
                    "no input meets the preconditions".into()
                } else {
                    let reference = context.title(Role::Reference);
                    format!("no input is left on which {reference} is defined")
                };
                obstacle(
                    Cause::Vacuous,
                    headline,
                    "check that `requires`, `c_requires` and the parameters' types allow some input",
                )
            }
            Progress::CutOff(paths) => self.unfinished(&paths),
            Progress::Stuck(verdict) => verdict,
        })
    }

    /// The verdict on a case in which these paths are cut off.
    pub fn unfinished(&self, paths: &Both<Vec<Path>>) -> Verdict {
        let headline = format!(
            "a loop or recursion was neither proven by induction nor shown to end within {} iterations",
            self.context.options.unwind
        );
        self.at_loops(unproven_loop(headline), paths, None)
    }

    /// [`Self::cover`], for a case in which pointers are null or overlap.
    pub fn cover_arrangement(&mut self, case: &Case) -> Checked<Progress> {
        let context = self.context;
        let harness = context.harness(case)?;
        // Most loops meet a null pointer in their first round, whatever the lengths.
        let has_lengths = harness.open_lengths(&context.world).next().is_some();
        if has_lengths && !harness.is_partial && !case.arrangement.null.is_empty() {
            context.check_domains(case, &harness)?;
            let progress = self.within(20, |checker| checker.unroll(case, &harness, 1, 20))?;
            if matches!(progress, Progress::Proven) {
                return Ok(progress);
            }
            self.graphs.clear();
        }
        self.cover(case, &harness)
    }

    /// One path of the reference rules out a proof, but others may yet differ. This is not for the
    /// candidate, which may be read in another way next.
    fn look_beside(&mut self, case: &Case, harness: &Harness) -> Checked {
        self.look_for_difference(case, harness, Reach::Short, &Tries::default(), 10)?;
        if !harness.is_partial && harness.open_lengths(&self.context.world).next().is_none() {
            let graphs = take(&mut self.graphs);
            let deeper = self.within(30, |checker| checker.unroll(case, harness, WORD_DEEP, 3));
            if let Err(refuted @ Verdict::NotEquivalent(_)) = deeper {
                return Err(refuted);
            }
            self.graphs = graphs;
        }
        Ok(())
    }

    /// Checks the domains of a case, and then the case.
    fn cover(&mut self, case: &Case, harness: &Harness) -> Checked<Progress> {
        let context = self.context;
        let first_open = harness.open_lengths(&context.world).next();
        if !harness.is_partial {
            context.check_domains(case, harness)?;
            return if first_open.is_some() {
                self.over_lengths(case, harness)
            } else {
                self.without_lengths(case, harness)
            };
        }
        let Some(length) = first_open else {
            let help = "give both sides the same element type, or bound the length more tightly with `requires`";
            return Ok(Progress::Stuck(obstacle(
                Cause::Unsupported,
                "a sequence is too long to be converted element by element",
                help,
            )));
        };
        match context.split_by(case, harness, length) {
            Some(cases) => self.each_case(&cases, true),
            None => self.over_any_lengths(case, harness),
        }
    }

    /// Unrolls the loops that the inputs control up to `depth`.
    fn unroll(
        &mut self,
        case: &Case,
        harness: &Harness,
        depth: u32,
        patience: u32,
    ) -> Checked<Progress> {
        let unwind = self.context.options.unwind;
        self.attempt(
            case,
            harness,
            &Limits::unrolling(unwind, depth.min(unwind)),
            self.context.world.share(patience),
        )
    }

    /// Unrolls further than the attempt that left these paths cut off.
    fn unroll_further(
        &mut self,
        case: &Case,
        harness: &Harness,
        depth: u32,
        parts: u32,
        cut_off: Both<Vec<Path>>,
    ) -> Checked<Progress> {
        self.within(parts, |checker| {
            Ok(match checker.unroll(case, harness, depth, 3)? {
                Progress::Stuck(verdict) if has_cause(&verdict, Cause::Timeout) => {
                    Progress::CutOff(cut_off)
                }
                progress => progress,
            })
        })
    }

    fn without_lengths(&mut self, case: &Case, harness: &Harness) -> Checked<Progress> {
        let cut_off = match self.unroll(case, harness, SHALLOW, 400)? {
            Progress::CutOff(paths) => paths,
            settled => return Ok(settled),
        };
        // With the lengths pinned, a loop is likely to end within them.
        let is_pinned = case.has_pins();
        let mut tries = Tries::default();
        if !is_pinned {
            if self.induct(case, harness, &mut tries, 30)? {
                return Ok(Progress::Proven);
            }
            self.look_for_difference(case, harness, Reach::Quick, &tries, 20)?;
        }
        let deeper = if is_pinned {
            self.unroll(case, harness, WORD_DEEP, 10)?
        } else {
            self.unroll_further(case, harness, WORD_DEEP, 6, cut_off)?
        };
        let cut_off = match deeper {
            Progress::CutOff(paths) => paths,
            settled => return Ok(settled),
        };
        if self.induct(case, harness, &mut tries, 4)? {
            return Ok(Progress::Proven);
        }
        self.look_for_difference(case, harness, Reach::Deep, &tries, 6)?;
        Ok(
            match self.unroll_further(case, harness, u32::MAX, 1, cut_off)? {
                Progress::CutOff(paths) if self.has_run_out(&tries) => {
                    let aim = format!(
                        "prove a loop or recursion by induction, or to see it end within {} iterations",
                        self.context.options.unwind
                    );
                    Progress::Stuck(self.at_loops(self.context.ran_out(&aim), &paths, None))
                }
                progress => progress,
            },
        )
    }

    /// Whether the last steps ended for lack of budget, and not by themselves.
    fn has_run_out(&self, tries: &Tries) -> bool {
        tries.ran_out || self.context.world.is_spent()
    }

    fn over_lengths(&mut self, case: &Case, harness: &Harness) -> Checked<Progress> {
        let context = self.context;
        let Some(cases) = context.split(case, harness, None)? else {
            return self.over_any_lengths(case, harness);
        };
        let mut tries = Tries::default();
        if cases.len() > FEW_CASES {
            self.within(30, |checker| {
                checker.each_case(&cases[..FEW_CASES / 8], false)
            })?;
            if self.induct(case, harness, &mut tries, 12)? {
                return Ok(Progress::Proven);
            }
            self.look_for_difference(case, harness, Reach::Quick, &tries, 20)?;
            self.graphs.clear();
        }
        self.details
            .push(format!("split by length into {} cases", cases.len()));
        self.each_case(&cases, false)
    }

    fn over_any_lengths(&mut self, case: &Case, harness: &Harness) -> Checked<Progress> {
        let (context, world) = (self.context, &self.context.world);
        // A wrong port's loop can seem to go on without a choice, so this first gets little work.
        let (mut cut_off, mut was_hurried) = (Both::default(), false);
        let lengths: Vec<_> = harness
            .open_lengths(world)
            .map(|length| length.name.clone())
            .collect();
        let [shortest, short] = SHORT_LENGTHS[lengths.len().min(SHORT_LENGTHS.len()) - 1];
        if !harness.is_partial {
            match self.without_unrolling(case, 200)? {
                Progress::Proven => return Ok(Progress::Proven),
                Progress::CutOff(paths) => cut_off = paths,
                Progress::Stuck(verdict) if has_cause(&verdict, Cause::Extent) => {
                    return self.only_refute(case, harness, short, verdict);
                }
                Progress::Stuck(verdict) => was_hurried = has_cause(&verdict, Cause::Timeout),
            }
        }
        let mut covered = match self.up_to(case, harness, shortest, 60) {
            Err(verdict) if has_cause(&verdict, Cause::Extent) => {
                return self.only_refute(case, harness, short, verdict);
            }
            covered => covered?,
        };
        let mut tries = Tries::default();
        if self.induct(case, harness, &mut tries, 30)? {
            return Ok(Progress::Proven);
        }
        self.look_for_difference(case, harness, Reach::Quick, &tries, 20)?;
        if was_hurried {
            self.graphs.clear();
            match self.without_unrolling(case, 3)? {
                Progress::Proven => return Ok(Progress::Proven),
                Progress::CutOff(paths) => cut_off = paths,
                Progress::Stuck(_) => {}
            }
        }
        covered = self.up_to(case, harness, short, 60)?.or(covered);
        if !harness.is_partial && self.ends_by_itself(case)? {
            return Ok(Progress::Proven);
        }
        for (induction_parts, search_parts) in [(8, 5), (2, 2)] {
            if self.induct(case, harness, &mut tries, induction_parts)? {
                return Ok(Progress::Proven);
            }
            self.look_for_difference(case, harness, Reach::Deep, &tries, search_parts)?;
        }
        if !harness.is_partial {
            self.graphs.clear();
            let harness = context.harness(case)?;
            for (depth, parts) in [(WORD_DEEP, 2), (u32::MAX, 1)] {
                match self.unroll_further(case, &harness, depth, parts, cut_off)? {
                    Progress::CutOff(paths) => cut_off = paths,
                    settled => return Ok(settled),
                }
            }
        }
        let help = covered.map(|most| {
            let bounds: Vec<_> = lengths
                .iter()
                .map(|name| format!("{name} <= {most}"))
                .collect();
            format!(
                "there is no difference up to length {most}, so `requires = {}` would give a proof",
                bounds.join(" && ")
            )
        });
        let obstacle = match self.has_run_out(&tries) {
            true => context.ran_out("prove the loops equal for every length"),
            false => unproven_loop("the loops could not be proven equal for every length".into()),
        };
        Ok(Progress::Stuck(self.at_loops(obstacle, &cut_off, help)))
    }

    /// Takes a short look for a difference, in a case that `verdict` keeps from a proof.
    fn only_refute(
        &mut self,
        case: &Case,
        harness: &Harness,
        ceiling: u64,
        verdict: Verdict,
    ) -> Checked<Progress> {
        if let Err(found @ Verdict::NotEquivalent(_)) = self.up_to(case, harness, ceiling, 60) {
            return Err(found);
        }
        self.look_for_difference(case, harness, Reach::Quick, &Tries::default(), 20)?;
        Ok(Progress::Stuck(verdict))
    }

    /// Follows only the loops whose course is the same on every input.
    fn without_unrolling(&mut self, case: &Case, parts: u32) -> Checked<Progress> {
        let harness = self.context.harness(case)?;
        // Whether such a loop was cut off is worth the same work, whatever the share.
        let patience = 600 / parts;
        self.within(parts, |checker| checker.unroll(case, &harness, 0, patience))
    }

    /// Says whether the case is proven by loops that a constant ends, as in a comparison with a
    /// keyword. Where they go on, this costs little more than exploring them.
    fn ends_by_itself(&mut self, case: &Case) -> Checked<bool> {
        let (harness, earlier) = (self.context.harness(case)?, take(&mut self.graphs));
        let progress = self.within(20, |checker| checker.unroll(case, &harness, WORD_DEEP, 200))?;
        let is_proven = matches!(progress, Progress::Proven);
        if !is_proven {
            self.graphs = earlier;
        }
        Ok(is_proven)
    }

    /// Gives `ceiling` back if the sides agree on every length up to it.
    fn up_to(
        &mut self,
        case: &Case,
        harness: &Harness,
        ceiling: u64,
        parts: u32,
    ) -> Checked<Option<u64>> {
        let Some(cases) = self
            .context
            .split(case, harness, Some(ceiling))?
            .filter(|cases| !cases.is_empty())
        else {
            return Ok(None);
        };
        match self.within(parts, |checker| {
            checker.each_case(&cases, harness.is_partial)
        })? {
            Progress::Proven => Ok(Some(ceiling)),
            Progress::Stuck(Verdict::Inconclusive(found)) if found.role.is_some() => {
                Err(Verdict::Inconclusive(found))
            }
            Progress::CutOff(_) | Progress::Stuck(_) => Ok(None),
        }
    }

    fn look_for_difference(
        &mut self,
        case: &Case,
        harness: &Harness,
        reach: Reach,
        tries: &Tries,
        parts: u32,
    ) -> Checked {
        let context = self.context;
        let found = context.within(parts, || {
            context.search(case, harness, reach, &tries.values, |harness, suspect| {
                context.confirm(harness, suspect, self.native).ok()
            })
        });
        found.map_or(Ok(()), |found| Err(Verdict::NotEquivalent(Box::new(found))))
    }

    /// Says whether induction proves the case.
    fn induct(
        &mut self,
        case: &Case,
        harness: &Harness,
        tries: &mut Tries,
        parts: u32,
    ) -> Checked<bool> {
        let context = self.context;
        if harness.is_partial || tries.is_hopeless {
            return Ok(false);
        }
        let mark = context.journal.mark();
        let case = &context.with_narrow_lengths(case, harness);
        let (harness, hints) = (context.harness(case)?, context.hints()?);
        let early = context.world.share(parts * 30);
        let (world, turn) = (&context.world, context.world.share(parts));
        let before = world.solver().statistics().ran_out;
        match world.within(turn, || context.induct(&harness, &hints)) {
            Induction::Failed(values) => {
                context.journal.rewind(mark);
                *tries = Tries {
                    values,
                    is_hopeless: !early.is_spent(),
                    ran_out: turn.is_spent() || world.solver().statistics().ran_out > before,
                };
                Ok(false)
            }
            Induction::Proven(loops) => {
                self.details.extend(loops);
                context.journal.commit(case, true);
                self.find_one_input(case, &harness)?;
                Ok(true)
            }
        }
    }

    /// Induction never sees a whole run, so it does not show that the reference is ever defined.
    fn find_one_input(&mut self, case: &Case, harness: &Harness) -> Checked {
        let (context, world) = (self.context, &self.context.world);
        if self.has_input {
            return Ok(());
        }
        let model = match world.decide(&[harness.certain]) {
            keq_terms::Answer::Unsatisfiable if harness.certain == harness.assumed => return Ok(()),
            keq_terms::Answer::Satisfiable(model) => context
                .realistic_models(harness, harness.certain, &[], &model)
                .into_iter()
                .next(),
            _ => None,
        };
        self.may_have_input = true;
        let Some(model) = model else { return Ok(()) };
        let pin = |case: Case, length: &crate::inputs::Length| {
            context.narrow(
                &case,
                harness,
                length,
                model.value(world.terms, length.term) as u64,
            )
        };
        let short = context.harness(&harness.open_lengths(world).fold(case.clone(), pin))?;
        for depth in [SHALLOW, WORD_DEEP, LONGEST_WITNESS] {
            if !self.has_input {
                let start = context.start(&short, Role::Reference)?;
                self.look_for_input(
                    &short,
                    &context.outcomes(
                        &short,
                        Role::Reference,
                        start,
                        &Limits::unrolling(LONGEST_WITNESS, depth),
                    )?,
                );
            }
        }
        Ok(())
    }

    /// Does `work` in one of `parts` equal parts of what is left of the budget.
    pub fn within<T>(&mut self, parts: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        self.context.within(parts, || work(self))
    }

    /// Goes on past a case that is not decided, since a later one may yet be refuted. The
    /// domains have been checked unless the cases come from a partial harness.
    fn each_case(&mut self, cases: &[Case], was_partial: bool) -> Checked<Progress> {
        let context = self.context;
        let mut progress = Progress::Proven;
        for case in cases {
            if context.world.is_spent() {
                let late = Progress::Stuck(
                    context.timed_out(&format!("the case {}", case.description.join(" && "))),
                );
                return Ok(if matches!(progress, Progress::Proven) {
                    late
                } else {
                    progress
                });
            }
            let harness = context.harness(case)?;
            let own = if was_partial || harness.is_partial {
                self.cover(case, &harness)?
            } else {
                self.without_lengths(case, &harness)?
            };
            if matches!(progress, Progress::Proven) {
                progress = own;
            }
        }
        Ok(progress)
    }

    /// `obstacle` with the places at which `paths` loop, and with a `bound` that is known to give a proof.
    fn at_loops(
        &self,
        mut obstacle: Obstacle,
        paths: &Both<Vec<Path>>,
        bound: Option<String>,
    ) -> Verdict {
        for role in [Role::Candidate, Role::Reference] {
            for span in paths[role].iter().filter_map(|path| path.span.clone()) {
                let place = (span, format!("{} loops here", self.context.title(role)));
                if !obstacle.places.contains(&place) {
                    obstacle.places.push(place);
                }
            }
        }
        if let Some((bound, advice)) = bound.zip(obstacle.help.last_mut()) {
            *advice = bound;
        }
        obstacle.help.push(
            "if you know how the two loops' variables are related, suggest it with `hint = \"…\"`"
                .into(),
        );
        Verdict::Inconclusive(obstacle)
    }
}

fn unproven_loop(headline: String) -> Obstacle {
    Obstacle {
        cause: Cause::Loop,
        headline,
        role: None,
        places: Vec::new(),
        help: vec!["bound the inputs with `requires`, or raise `unwind`".into()],
    }
}
