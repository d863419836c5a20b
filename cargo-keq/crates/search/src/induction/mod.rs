//! The search for proofs about loops of any length: cuts, moves and invariants for the kernel to check.

mod advisor;
mod alignment;
mod bounds;
mod changes;
mod cursors;
mod growth;
mod guesses;
mod hints;
mod learner;
mod pace;
mod phases;
mod sublists;
mod wording;

pub(crate) use self::hints::Hint;
use keq_claim::inputs::Harness;
use keq_claim::{Both, Checked, Context, Role};
use keq_explore::{End, Limits, Path, Summaries, explore};
use keq_kernel::{Failure, Goal, Theorem};
use keq_terms::{Term, Terms};

use self::advisor::Search;
use self::alignment::Memo;
use crate::schedule::{Diligence, WAYS, WAYS_ALONG_LINKS};

/// A loop of no more iterations than this is cheap to unroll.
pub(crate) const SHORT_LOOP: u32 = 17;

/// Which loops are not cut: those that a side summarises, and those of at most so many iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Way {
    summaries: Both<Summaries>,
    longest: u32,
}

impl Way {
    const fn new(reference: Summaries, candidate: Summaries, longest: u32) -> Self {
        let summaries = Both {
            reference,
            candidate,
        };
        Self { summaries, longest }
    }

    fn limits(self, context: &Context, role: Role) -> Limits {
        // Alone, a loop that every input stays in has been given its chance to end already.
        let iterations = match context.is_alone() {
            true => context.options.unwind.min(SHORT_LOOP),
            false => context.options.unwind,
        };
        let summaries = self.summaries[role];
        Limits {
            summaries,
            ..Limits::unrolling(iterations, self.longest)
        }
    }

    pub const CLOSED: Self = Self::new(Summaries::Closed, Summaries::Closed, 1);
    pub const INNER: Self = Self::new(Summaries::Inner, Summaries::Inner, 1);
    pub const PLAIN: Self = Self::new(Summaries::None, Summaries::None, 1);
    pub const UNROLLING: Self = Self::new(Summaries::None, Summaries::None, SHORT_LOOP);
    /// One side is summarised whole, and the other's loops are related to its folds.
    pub const FOLDING: [Self; 2] = [
        Self::new(Summaries::Closed, Summaries::Folds, 1),
        Self::new(Summaries::Folds, Summaries::Closed, 1),
    ];
}

const NARROWEST_COUNTER: u32 = 31;

/// What came of looking for a proof by induction.
pub(crate) enum Induction {
    /// With a line for each pair of loops.
    Proven(Theorem, Vec<String>),
    /// With values from a state in which the last attempt failed.
    Failed(Vec<u128>),
}

pub fn hints(context: &Context) -> Checked<Vec<Hint>> {
    let parse = |text: &String| {
        let help = "write a relation such as `c.sum == rust.total && c.i <= buf.len()`";
        Hint::parse(text).map_err(|why| {
            context.setup_error(format!("the hint `{text}` cannot be read: {why}"), help)
        })
    };
    context.options.hints.iter().map(parse).collect()
}

/// A proof in which every loop is summarised, so that none needs an invariant.
pub fn summarise(context: &Context, goal: &Goal) -> Induction {
    let limits = Both::from_fn(|role| Way::CLOSED.limits(context, role));
    let mut search = loop_search(context, goal.harness(), &[], limits, Diligence::Plain);
    match goal.induct(&mut search, &Memo::default()) {
        Ok(theorem) => Induction::Proven(theorem, Vec::from_iter(summaries_in_words(Way::CLOSED))),
        Err(_) => Induction::Failed(Vec::new()),
    }
}

fn summaries_in_words(way: Way) -> Option<String> {
    let is_any = way.summaries != Both::twice(Summaries::None);
    is_any.then(|| "loops that search, count or map are summarised in closed form".into())
}

/// Tries each of the `ways` that is not among the `failed`, and adds those that more work would not help.
pub fn induct(context: &Context, goal: &Goal, hints: &[Hint], failed: &mut Vec<Way>) -> Induction {
    let (world, harness) = (&context.world, goal.harness());
    let (mut tried, mut values) = (Vec::new(), Vec::new());
    let is_linked = !world.is_false(harness.frontier);
    let ways = if is_linked { WAYS_ALONG_LINKS } else { WAYS };
    for &(way, parts) in ways {
        if failed.contains(&way) || world.is_spent() {
            continue;
        }
        let (turn, before) = (
            world.budget().share(parts),
            world.solver().statistics().ran_out,
        );
        let limits = world.within(turn, || {
            Both::from_fn(|role| cut_long_loops(context, harness, role, way))
        });
        let course = limits.as_ref().map(|it| (it.cuts.clone(), it.summaries));
        let is_whole =
            |role: Role| way.summaries[role] < Summaries::Folds || limits[role].cuts.is_empty();
        let is_plain = course.as_ref().map(|it| it.1) == Both::twice(Summaries::None);
        let has_cuts = limits.reference.cuts.len() + limits.candidate.cuts.len() > 0;
        if !tried.contains(&course)
            && Role::BOTH.into_iter().all(is_whole)
            && (is_plain == (way.summaries.reference == Summaries::None))
            && (has_cuts || is_plain)
        {
            tried.push(course);
            let mut search = loop_search(context, harness, hints, limits, Diligence::Plain);
            let prove = |search: &mut Search| goal.induct(search, &Memo::default());
            match world.within(turn, || prove_loops(context, &mut search, prove)) {
                Ok(theorem) => {
                    let lines = search.proven.iter();
                    let lines = lines.map(|(heads, text)| format!("loop of {heads}: {text}"));
                    return Induction::Proven(
                        theorem,
                        lines.chain(summaries_in_words(way)).collect(),
                    );
                }
                Err(Failure::Stuck(Some(model))) => {
                    values = model.values(world.terms, &argument_words(context, harness));
                }
                Err(_) => {}
            }
        }
        if !turn.is_spent() && world.solver().statistics().ran_out == before {
            failed.push(way);
        }
    }
    Induction::Failed(values)
}

/// See [`Goal::ends`].
pub fn induct_alone(
    context: &Context,
    goal: &Goal,
    hints: &[Hint],
    diligence: Diligence,
) -> Option<Vec<Path>> {
    let way = if diligence == Diligence::Unrolling {
        Way::UNROLLING
    } else {
        Way::PLAIN
    };
    let limits = Both::from_fn(|role| cut_long_loops(context, goal.harness(), role, way));
    let mut search = loop_search(context, goal.harness(), hints, limits, diligence);
    prove_loops(context, &mut search, |search| {
        goal.ends(search, &Memo::default())
    })
    .ok()
}

fn loop_search<'s, 'w>(
    context: &'s Context<'w>,
    harness: &'s Harness,
    hints: &'s [Hint],
    limits: Both<Limits>,
    diligence: Diligence,
) -> Search<'s, 'w> {
    Search {
        context,
        harness,
        hints,
        counter_width: counter_width(context, harness),
        limits,
        diligence,
        learners: Vec::new(),
        proven: Vec::new(),
    }
}

/// Starts over with one more cut whenever a loop is met that has none.
fn prove_loops<T>(
    context: &Context,
    search: &mut Search,
    prove: impl Fn(&mut Search) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mark = context.journal.mark();
    loop {
        search.proven.clear();
        let proof = prove(search);
        if proof.is_err() {
            context.journal.rewind(mark);
        }
        match proof {
            Err(Failure::Uncut(role, Some(id))) if search.limits[role].cuts.insert(id) => {}
            Err(Failure::Outdated) => {}
            settled => return settled,
        }
    }
}

/// Limits that cut the loops which some input keeps in for more than `longest` iterations.
/// Those that this misses are cut when the proof meets them, but then it starts over.
fn cut_long_loops(context: &Context, harness: &Harness, role: Role, way: Way) -> Limits {
    let (world, mut limits) = (&context.world, way.limits(context, role));
    let before = world.summarised_loops();
    let paths = context.start(harness, role).ok().and_then(|mut start| {
        start.assume_only(world, world.terms.and(harness.assumed, harness.universal));
        explore(world, start, &limits).ok()
    });
    for path in paths.unwrap_or_default() {
        if let End::CutOff(Some(id)) = path.end {
            limits.cuts.insert(id);
        }
    }
    if world.summarised_loops() == before {
        limits.summaries = Summaries::None;
    }
    limits
}

fn argument_words(context: &Context, harness: &Harness) -> Vec<Term> {
    let world = &context.world;
    let objects = harness
        .arguments
        .candidate
        .iter()
        .map(|&id| context.object(&harness.memory.candidate, id));
    objects
        .map(|object| {
            object
                .contents
                .read_at(
                    world,
                    0,
                    world.as_word(object.size).unwrap_or(1).clamp(1, 8),
                )
                .bits
        })
        .collect()
}

/// A counter no wider than the lengths need makes narrow indices and wide offsets meet.
fn counter_width(context: &Context, harness: &Harness) -> u32 {
    let (world, terms) = (&context.world, context.world.terms);
    harness
        .open_lengths(world)
        .map(|length| counter_for(terms, length.term))
        .max()
        .unwrap_or(keq_ir::POINTER_BITS)
}

/// Enough bits to count to it.
fn counter_for(terms: &Terms, length: Term) -> u32 {
    (u128::BITS - terms.range(length).1.leading_zeros()).max(NARROWEST_COUNTER)
}
