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
mod wording;

pub(crate) use self::hints::Hint;
use keq_claim::inputs::Harness;
use keq_claim::{Both, Checked, Context, Role};
use keq_explore::{End, Limits, Path, Summaries, explore};
use keq_kernel::{Failure, Goal, Theorem};
use keq_terms::Term;

use self::advisor::Search;
use self::alignment::Memo;
use crate::schedule::Diligence;

/// A loop of no more iterations than this is cheap to unroll.
pub(crate) const SHORT_LOOP: u32 = 17;
/// First the loops that have a closed form are summarised, and every other that the inputs control is
/// cut. Then none is summarised, and then the short ones are unrolled. Each has one in so many parts of the work.
const WAYS: [(Summaries, u32, u32); 3] = [
    (Summaries::Closed, 1, 2),
    (Summaries::None, 1, 1),
    (Summaries::None, SHORT_LOOP, 1),
];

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

pub fn induct(context: &Context, goal: &Goal, hints: &[Hint]) -> Induction {
    let harness = goal.harness();
    let (mut tried, mut values) = (Vec::new(), Vec::new());
    let is_linked = !context.world.is_false(harness.frontier);
    for (summaries, longest, parts) in WAYS
        .into_iter()
        .filter(|it| !is_linked || it.0 == Summaries::None)
    {
        let turn = context.world.budget().share(parts);
        let mut search = context.world.within(turn, || {
            loop_search(
                context,
                harness,
                hints,
                (summaries, longest),
                Diligence::Plain,
            )
        });
        let way = search
            .limits
            .as_ref()
            .map(|it| (it.cuts.clone(), it.summaries));
        if tried.contains(&way) {
            continue;
        }
        let turn = if way.reference.1.max(way.candidate.1) == Summaries::None {
            context.world.budget()
        } else {
            turn
        };
        tried.push(way);
        let prove = |search: &mut Search| goal.induct(search, &Memo::default());
        match context
            .world
            .within(turn, || prove_loops(context, &mut search, prove))
        {
            Ok(theorem) => {
                let lines = search.proven.iter();
                let lines = lines.map(|(heads, text)| format!("loop of {heads}: {text}"));
                return Induction::Proven(theorem, lines.collect());
            }
            Err(Failure::Stuck(Some(model))) => {
                values = model.values(context.world.terms, &argument_words(context, harness));
            }
            Err(_) => {}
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
    let longest = if diligence == Diligence::Unrolling {
        SHORT_LOOP
    } else {
        1
    };
    let mut search = loop_search(
        context,
        goal.harness(),
        hints,
        (Summaries::None, longest),
        diligence,
    );
    prove_loops(context, &mut search, |search| {
        goal.ends(search, &Memo::default())
    })
    .ok()
}

fn loop_search<'s, 'w>(
    context: &'s Context<'w>,
    harness: &'s Harness,
    hints: &'s [Hint],
    way: (Summaries, u32),
    diligence: Diligence,
) -> Search<'s, 'w> {
    Search {
        context,
        harness,
        hints,
        counter_width: counter_width(context, harness),
        limits: Both::from_fn(|role| cut_long_loops(context, harness, role, way)),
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
fn cut_long_loops(
    context: &Context,
    harness: &Harness,
    role: Role,
    (summaries, longest): (Summaries, u32),
) -> Limits {
    // Alone, a loop that every input stays in has been given its chance to end already.
    let iterations = match context.is_alone() {
        true => context.options.unwind.min(SHORT_LOOP),
        false => context.options.unwind,
    };
    let (world, mut limits) = (&context.world, Limits::unrolling(iterations, longest));
    limits.summaries = summaries;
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
    let width_of =
        |length| (u128::BITS - terms.range(length).1.leading_zeros()).max(NARROWEST_COUNTER);
    harness
        .open_lengths(world)
        .map(|length| width_of(length.term))
        .max()
        .unwrap_or(keq_ir::POINTER_BITS)
}
