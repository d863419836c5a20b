//! The order in which proofs and refutations are tried: the cheap ones first.

use keq_explore::{Limits, Path};

use crate::attempt::{Checker, Progress};
use crate::both::Both;
use crate::context::{Checked, obstacle};
use crate::inputs::{Case, Harness};
use crate::search::Reach;
use crate::{Cause, Obstacle, Proof, Role, Verdict};

/// Loops that the inputs control are unrolled this far, and then this far, before `unwind`.
const SHALLOW: u32 = 3;
const WORD_DEEP: u32 = 70;

impl Checker<'_, '_> {
    pub fn decide(&mut self, case: &Case, harness: &Harness) -> Checked<Verdict> {
        let context = self.context;
        if !harness.is_partial {
            context.check_domains(case, harness)?;
        }
        let progress = if harness.open_lengths(&context.world).next().is_none() {
            self.deepen(case, harness)?
        } else {
            self.over_lengths(case, harness)?
        };
        Ok(match progress {
            Progress::Proven if self.has_input => Verdict::Equivalent(Proof {
                path_pairs: self.path_pairs,
            }),
            Progress::Proven if self.may_have_input => {
                context.timed_out("whether any input is left to compare")
            }
            Progress::Proven => {
                let headline = format!(
                    "no input is left on which {} is defined",
                    context.title(Role::Reference)
                );
                obstacle(
                    Cause::Vacuous,
                    headline,
                    "check that `requires`, `c_requires` and the parameters' types allow some input",
                )
            }
            Progress::CutOff(paths) => self.loop_obstacle(
                &paths,
                format!(
                    "a loop or recursion does not provably end within {} iterations",
                    context.options.unwind
                ),
                Vec::new(),
            ),
            Progress::Stuck(verdict) => verdict,
        })
    }

    fn limits(&self, symbolic_iterations: u32) -> Limits {
        let unwind = self.context.options.unwind;
        Limits::unrolling(unwind, symbolic_iterations.min(unwind))
    }

    /// Unrolls further and further, so that a difference in the first iterations is found at once.
    fn deepen(&mut self, case: &Case, harness: &Harness) -> Checked<Progress> {
        let (world, unwind) = (&self.context.world, self.context.options.unwind);
        let mut last = None;
        for (depth, parts) in [(SHALLOW, 200), (WORD_DEEP, 10), (unwind, 1)] {
            match (
                self.attempt(
                    case,
                    harness,
                    &self.limits(depth),
                    world.share_of_time(parts),
                )?,
                last,
            ) {
                (Progress::CutOff(paths), _) if depth < unwind => last = Some(paths),
                (Progress::Stuck(_), Some(paths)) if world.is_late() => {
                    let headline =
                        "time ran out while a loop or recursion was being unrolled".into();
                    return Ok(Progress::Stuck(self.loop_obstacle(
                        &paths,
                        headline,
                        Vec::new(),
                    )));
                }
                (progress, _) => return Ok(progress),
            }
        }
        unreachable!("the last depth is `unwind`")
    }

    fn over_lengths(&mut self, case: &Case, harness: &Harness) -> Checked<Progress> {
        let (context, world) = (self.context, &self.context.world);
        if let Some(cases) = context.split(case, harness, None)? {
            self.details
                .push(format!("split by length into {} cases", cases.len()));
            return self.each_case(&cases, harness.is_partial);
        }
        let mut cut_off = Both::default();
        if !harness.is_partial {
            let harness = context.harness(case)?;
            match self.within(3, |checker| {
                checker.attempt(case, &harness, &checker.limits(0), world.share_of_time(60))
            })? {
                Progress::Proven => return Ok(Progress::Proven),
                Progress::CutOff(paths) => cut_off = paths,
                Progress::Stuck(_) => {}
            }
        }
        let lengths: Vec<_> = harness
            .open_lengths(world)
            .map(|length| length.name.clone())
            .collect();
        let mut covered = None;
        let ceiling = [12, 4, 2, 1][lengths.len().min(4) - 1];
        if let Some(cases) = context.split(case, harness, Some(ceiling))? {
            match self.within(4, |checker| checker.each_case(&cases, harness.is_partial))? {
                Progress::Proven => covered = Some(ceiling),
                Progress::Stuck(Verdict::Inconclusive(found))
                    if found.cause == Cause::Unsupported =>
                {
                    return Ok(Progress::Stuck(Verdict::Inconclusive(found)));
                }
                Progress::CutOff(_) | Progress::Stuck(_) => {}
            }
        }
        if !harness.is_partial {
            self.graphs.clear();
            self.search(case, harness, Reach::Quick, &[])?;
            self.search(case, harness, Reach::Deep, &[])?;
            match self.deepen(case, &context.harness(case)?)? {
                Progress::CutOff(paths) => cut_off = paths,
                Progress::Stuck(Verdict::Inconclusive(found)) if found.cause == Cause::Loop => {}
                settled => return Ok(settled),
            }
        }
        let bound = |most| {
            lengths
                .iter()
                .map(|name| format!("{name} <= {most}"))
                .collect::<Vec<_>>()
                .join(" && ")
        };
        let help = covered.map(|most| {
            format!(
                "there is no difference up to length {most}, so `requires = {}` would give a proof",
                bound(most)
            )
        });
        Ok(Progress::Stuck(self.loop_obstacle(
            &cut_off,
            "the loops could not be proven equal for every length".into(),
            help.into_iter().collect(),
        )))
    }

    /// Does `work` in one of `parts` equal parts of the remaining time.
    pub fn within<T>(&mut self, parts: u32, work: impl FnOnce(&mut Self) -> T) -> T {
        let world = &self.context.world;
        let reserve = world
            .deadline()
            .saturating_duration_since(world.share_of_time(parts));
        world.set_deadline(world.deadline() - reserve);
        let result = work(self);
        world.set_deadline(world.deadline() + reserve);
        result
    }

    /// Goes on past a case that is not decided, since a later one may yet be refuted.
    fn each_case(&mut self, cases: &[Case], checks_domains: bool) -> Checked<Progress> {
        let context = self.context;
        let mut progress = Progress::Proven;
        for case in cases {
            if context.world.is_late() {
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
            if harness.is_partial {
                let help = "bound the lengths more tightly with `requires`";
                return Ok(Progress::Stuck(obstacle(
                    Cause::Unsupported,
                    "a sequence is too long to be converted element by element",
                    help,
                )));
            }
            if checks_domains {
                context.check_domains(case, &harness)?;
            }
            let own = self.deepen(case, &harness)?;
            if matches!(progress, Progress::Proven) {
                progress = own;
            }
        }
        Ok(progress)
    }

    fn loop_obstacle(
        &self,
        paths: &Both<Vec<Path>>,
        headline: String,
        mut help: Vec<String>,
    ) -> Verdict {
        let mut places = Vec::new();
        for role in [Role::Candidate, Role::Reference] {
            for span in paths[role].iter().filter_map(|path| path.span.clone()) {
                let place = (span, format!("{} loops here", self.context.title(role)));
                if !places.contains(&place) {
                    places.push(place);
                }
            }
        }
        if help.is_empty() {
            help.push("bound the inputs with `requires`, or raise `unwind` and `timeout`".into());
        }
        Verdict::Inconclusive(Obstacle {
            cause: Cause::Loop,
            headline,
            role: None,
            places,
            help,
        })
    }
}
