//! The search for proofs about loops of any length: cuts, moves and invariants for the kernel to check.

mod advisor;
mod alignment;
mod bounds;
mod changes;
mod characters;
mod cursors;
mod growth;
mod guesses;
mod hints;
mod learner;
mod pace;
mod phases;
mod pieces;
mod readings;
mod stall;
mod sublists;
mod ways;
mod wording;

pub(crate) use self::hints::Hint;
use keq_budget::Budget;
use keq_claim::inputs::Harness;
use keq_claim::{Both, Checked, Context};
use keq_explain::Stall;
use keq_explore::{Limits, Path, Summaries};
use keq_kernel::{Failure, Goal, Theorem};
use keq_terms::{Term, Terms};

use self::advisor::Search;
use self::alignment::Memo;
pub(crate) use self::ways::Way;
use self::ways::{Surveys, survey};
use crate::schedule::{Diligence, WAYS, WAYS_ALONG_LINKS};

/// A loop of no more iterations than this is cheap to unroll.
pub(crate) const SHORT_LOOP: u32 = 17;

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
    let limits = Both::from_fn(|role| Way::INNERMOST.limits(context, role));
    let mut search = loop_search(context, goal.harness(), &[], limits, Diligence::Plain);
    match goal.induct(&mut search, &Memo::default()) {
        Ok(theorem) => {
            Induction::Proven(theorem, Vec::from_iter(summaries_in_words(Way::INNERMOST)))
        }
        Err(_) => Induction::Failed(Vec::new()),
    }
}

fn summaries_in_words(way: Way) -> Option<String> {
    let is_any = way.summaries != Both::twice(Summaries::None);
    is_any.then(|| "loops that search, count or map are summarised in closed form".into())
}

/// Tries each way that is not among the `failed`, and adds those that more work would not help. One
/// that has had to go back ends with its share of `patience`. The `stall` that says most is kept.
pub fn induct(
    context: &Context,
    goal: &Goal,
    hints: &[Hint],
    patience: Budget,
    (failed, stall): (&mut Vec<Way>, &mut Option<Stall>),
) -> Induction {
    let (world, harness) = (&context.world, goal.harness());
    let (mut surveys, mut tried, mut values) = (Surveys::default(), Vec::new(), Vec::new());
    let is_linked = !world.is_false(harness.frontier);
    for &(way, parts) in if is_linked { WAYS_ALONG_LINKS } else { WAYS } {
        let is_last_resort = parts == 1;
        if failed.contains(&way) || world.is_spent() || is_last_resort && patience.is_spent() {
            continue;
        }
        let turn = world.budget().share(parts.min(2));
        let Some(limits) = world.within(turn, || surveys.limits(context, harness, way)) else {
            continue;
        };
        let course = limits.as_ref().map(|it| (it.cuts.clone(), it.summaries));
        if tried
            .iter()
            .any(|(other, own)| *other != way && *own == course)
        {
            continue;
        }
        tried.push((way, course.clone()));
        let mut search = loop_search(context, harness, hints, limits, Diligence::Plain);
        search.patience = patience.share(parts);
        let before = world.solver().statistics().ran_out;
        let prove = |search: &mut Search| goal.induct(search, &Memo::default());
        match world.within(turn, || prove_loops(context, &mut search, prove)) {
            Ok(theorem) => {
                let lines = search.proven.iter();
                let lines = lines.map(|(heads, text)| format!("loop of {heads}: {text}"));
                return Induction::Proven(theorem, lines.chain(summaries_in_words(way)).collect());
            }
            Err(Failure::Stuck(Some(model))) => {
                values = model.values(world.terms, &argument_words(context, harness));
            }
            Err(_) => {}
        }
        let is_better = |new: &Stall| stall.as_ref().is_none_or(|old| new.rank() > old.rank());
        *stall = search.stall.take().filter(is_better).or(stall.take());
        if !turn.is_spent() && !search.has_given_up && world.solver().statistics().ran_out == before
        {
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
    let limits = Both::from_fn(|role| survey(context, goal.harness(), role, way).0);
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
        patience: context.world.budget(),
        has_gone_back: false,
        has_given_up: false,
        stall: None,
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
