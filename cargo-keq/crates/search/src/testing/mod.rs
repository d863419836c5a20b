//! Looks for differences that only long inputs show. It never proves anything.
//!
//! Inputs are made from recipes that work at any size, and both sides are interpreted on them. A
//! difference is shrunk to a small size that still shows it, and then confirmed as any other is.

mod breeding;
mod cross_check;
mod failure;
mod plan;
mod recipe;
mod words;

pub use self::cross_check::cross_check;
pub(crate) use self::failure::find_shared_failures;
use std::ops::Range;

use keq_budget::{Budget, Work};
use keq_claim::inputs::{Case, Harness};
use keq_claim::pairing::Topic;
use keq_claim::{Both, Context, Purpose};
use keq_explain::witness::{Suspect, Trial, suspects, trial};
use keq_explore::Limits;
use keq_kernel::Goal;
use keq_solver::{Answer, Effort};
use rustc_hash::FxHashSet;

use crate::schedule::Reach;
use crate::testing::breeding::Population;
use crate::testing::plan::{constant_case, has_stubs, sized_case};
use crate::testing::recipe::Recipe;
use crate::testing::words::Constants;

const SHRINKING: Work = Work::seconds(3);
/// The interpreter's budget for a size: this many steps for each element, and some to start with.
const STEPS_PER_ELEMENT: u64 = 400;
const SPARE_ELEMENTS: u64 = 1000;
/// The explorer follows calls that the interpreter cannot judge, but only up to this size.
const LARGEST_EXPLORED: u64 = 1200;
/// How far it then follows a loop that the results of those calls steer.
const SYMBOLIC_ITERATIONS: u32 = 4;
/// So many differences that a real run does not show end the search.
const MOST_FALSE_ALARMS: usize = 2;

const MOST_BRED: usize = 20_000;

/// The inputs that a quick search runs, as [`Round::Concrete`] counts them.
const QUICK_COSTS: Range<u64> = 0..4000;

fn steps_for(size: u64) -> u64 {
    (size + SPARE_ELEMENTS) * STEPS_PER_ELEMENT
}

/// One round of a search.
enum Round {
    /// Interprets the inputs whose cost, roughly in elements, is in this range.
    Concrete(Range<u64>),
    /// Interprets short inputs, each bred from earlier ones.
    Bred,
    /// Leaves the contents to the solver at this length, for faults that need special data.
    Symbolic(u64),
}

impl Reach {
    /// Its rounds, each with the most milliseconds of work that it may take.
    fn rounds(self) -> &'static [(Round, u64)] {
        match self {
            Self::Glimpse => &[(Round::Concrete(QUICK_COSTS), 100)],
            Self::Quick => &[(Round::Concrete(QUICK_COSTS), 250), (Round::Bred, 150)],
            Self::Short => &[
                (Round::Concrete(QUICK_COSTS), 250),
                (Round::Symbolic(3), 300),
                (Round::Symbolic(8), 300),
                (Round::Symbolic(17), 300),
            ],
            Self::Deep => &[
                (Round::Concrete(0..20_000), 2000),
                (Round::Bred, 1500),
                (Round::Symbolic(8), 300),
                (Round::Symbolic(17), 300),
                (Round::Symbolic(33), 600),
                (Round::Concrete(20_000..1_000_000), 8000),
                (Round::Symbolic(64), 1500),
                (Round::Symbolic(65), 1500),
                (Round::Symbolic(257), 1500),
            ],
        }
    }
}

/// An input on which the sides were seen to differ.
struct Found {
    size: u64,
    recipe: Recipe,
    harness: Harness,
    suspect: Suspect,
}

struct Search<'s, 'w> {
    context: &'s Context<'w>,
    case: &'s Case,
    harness: &'s Harness,
    /// The cases on which no difference showed.
    passed: FxHashSet<Case>,
    /// What the sides took on the last of those, if they were run.
    work: Option<Both<Work>>,
}

/// What `confirm` makes of the first suspect that it accepts. `hints` are likely sizes and values,
/// and `spent` is what the goal has cost so far.
pub fn search<T>(
    context: &Context,
    goal: &Goal,
    reach: Reach,
    (hints, spent): (&[u128], Work),
    mut confirm: impl FnMut(&Harness, &Suspect) -> Option<T>,
) -> Option<T> {
    let (case, harness) = (goal.case(), goal.harness());
    let (world, mark) = (&context.world, context.journal.mark());
    if matches!(reach, Reach::Glimpse | Reach::Deep) && matches!(context.purpose, Purpose::Trial(_))
    {
        return None;
    }
    let has_sequences = harness.open_lengths(world).next().is_some();
    let constants = Constants::of(world);
    let mut search = Search {
        context,
        case,
        harness,
        passed: FxHashSet::default(),
        work: None,
    };
    let mut false_alarms = 0;
    for (round, milliseconds) in reach.rounds() {
        let mut end = Budget::new(Work::milliseconds(*milliseconds));
        if reach == Reach::Glimpse {
            end = end.at_most(spent / 2);
        }
        let found = match round {
            _ if world.is_spent() || false_alarms == MOST_FALSE_ALARMS => break,
            Round::Concrete(costs) => {
                let trials = recipe::schedule(
                    &constants,
                    hints,
                    has_sequences || has_stubs(world, harness),
                    costs,
                );
                let first = world.within(end, || {
                    trials
                        .iter()
                        .find_map(|(size, recipe)| search.run(*size, recipe))
                });
                first.map(|found| search.shrunk(found))
            }
            Round::Bred if has_sequences => {
                (world.within(end, || search.breed(&constants))).map(|found| search.shrunk(found))
            }
            Round::Symbolic(size) if has_sequences => world.within(end, || search.explore(*size)),
            Round::Bred | Round::Symbolic(_) => None,
        };
        context.journal.rewind(mark);
        if let Some((harness, suspect)) = found {
            match confirm(&harness, &suspect) {
                Some(confirmed) => return Some(confirmed),
                None => false_alarms += 1,
            }
        }
    }
    None
}

fn explore_for_difference(
    context: &Context,
    harness: &Harness,
    limits: &Limits,
) -> Option<Suspect> {
    if harness.is_partial {
        return None;
    }
    let outcomes = context.both_outcomes(harness, limits).ok()?;
    let mut questions = context.questions(harness, &outcomes);
    let index = context.answer(
        &mut questions,
        |question| question.topic == Topic::Difference,
        context.world.budget(),
    )?;
    suspects(context, harness, &outcomes, &questions[index])
        .into_iter()
        .next()
}

impl Search<'_, '_> {
    fn explore(&self, size: u64) -> Option<(Harness, Suspect)> {
        let context = self.context;
        let harness = context
            .harness(&sized_case(context, self.case, self.harness, size)?)
            .ok()?;
        let limits = Limits::unrolling(context.options.unwind, size as u32 + SYMBOLIC_ITERATIONS);
        let suspect = explore_for_difference(context, &harness, &limits)?;
        Some((harness, suspect))
    }

    fn breed(&mut self, constants: &Constants) -> Option<Found> {
        let world = &self.context.world;
        let names = self.harness.open_lengths(world).map(|it| it.name.clone());
        let mut population = Population::new(constants, names.collect());
        for _ in (0..MOST_BRED).take_while(|_| !world.is_spent()) {
            let recipe = population.breed();
            self.work = None;
            if let Some(found) = self.run(recipe::PHRASES.0, &recipe) {
                return Some(found);
            } else if let Some(work) = self.work {
                population.judge(recipe, work);
            }
        }
        None
    }

    fn run(&mut self, size: u64, recipe: &Recipe) -> Option<Found> {
        if self.context.world.is_spent() {
            return None;
        }
        let case = constant_case(self.context, self.case, self.harness, size, recipe)?;
        if self.passed.contains(&case) {
            return None;
        }
        let Some((harness, suspect)) = self.run_case(&case, size) else {
            self.passed.insert(case);
            return None;
        };
        Some(Found {
            size,
            recipe: recipe.clone(),
            harness,
            suspect,
        })
    }

    fn run_case(&mut self, case: &Case, size: u64) -> Option<(Harness, Suspect)> {
        let context = self.context;
        let harness = context.harness(case).ok()?;
        let Answer::Satisfiable(model) = context.world.solve(&[harness.certain], Effort::Brief)
        else {
            return None;
        };
        let suspect = match trial(context, &harness, model, steps_for(size)) {
            Trial::Differ(suspect) => *suspect,
            Trial::Nothing(work) => {
                self.work = Some(work);
                return None;
            }
            Trial::Unjudged if size > LARGEST_EXPLORED => return None,
            Trial::Unjudged | Trial::OneUnfinished => {
                // Finding a cycle takes up to three times its length.
                let iterations = 3 * (size + SPARE_ELEMENTS) as u32;
                explore_for_difference(
                    context,
                    &harness,
                    &Limits::unrolling(iterations, SYMBOLIC_ITERATIONS),
                )?
            }
        };
        Some((harness, suspect))
    }

    fn shrunk(&mut self, found: Found) -> (Harness, Suspect) {
        let world = &self.context.world;
        let found = world.within(Budget::new(SHRINKING), || self.shrink(found));
        (found.harness, found.suspect)
    }

    fn shrink(&mut self, mut found: Found) -> Found {
        // Narrow types give out near powers of two, so those sizes save most of a bisection.
        let likely = (1..u64::BITS - found.size.leading_zeros())
            .flat_map(|bit| (1 << bit) - 1..=(1 << bit) + 3);
        let mut likely: Vec<u64> = likely.filter(|&size| size < found.size).collect();
        likely.sort_unstable();
        let mut lowest = 0;
        while lowest < found.size && !self.context.world.is_spent() {
            likely.retain(|size| (lowest..found.size).contains(size));
            let size = likely
                .get(likely.len() / 2)
                .copied()
                .unwrap_or(lowest.midpoint(found.size));
            match self.run(size, &found.recipe) {
                Some(smaller) => found = smaller,
                None => lowest = size + 1,
            }
        }
        while let Some(simpler) = (found.recipe.simpler(self.harness.scalars.len()).iter())
            .find_map(|recipe| self.run(found.size, recipe))
        {
            found = simpler;
        }
        found
    }
}
