//! How narrow a proof is: the lengths that its options limit, and the code that it never runs.
//!
//! No verdict rests on any of this.

use std::collections::BTreeMap;

use keq_budget::{Budget, Work};
use keq_claim::inputs::{Case, Harness};
use keq_claim::{Both, Context, Options, Purpose, Role, Subject};
use keq_explore::Visits;
use keq_ir::{Side, Span};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::Proven;

/// A length that can reach this is not bounded.
const LONG: u64 = 1 << 16;
/// The work for each of the two questions. Lines that are left over count as reached.
const PATIENCE: Work = Work::milliseconds(500);

/// The account of a proof of the whole goal.
pub fn proven(
    context: &Context,
    proof: keq_kernel::Proof,
    goal: &keq_kernel::Goal,
    path_pairs: usize,
) -> Proven {
    let (case, harness) = (goal.case(), goal.harness());
    let mut proof = Proven {
        proof,
        path_pairs,
        bounds: Vec::new(),
        unreached: Vec::new(),
        entered: Vec::new(),
        provisos: crate::assumptions::provisos(context),
    };
    // A proof may have come at the last moment.
    let world = &context.world;
    world.with_budget(Budget::new(PATIENCE), || cover_lines(context, &mut proof));
    let budget = world.budget().max(Budget::new(PATIENCE));
    proof.bounds = world.with_budget(budget, || bounds(context, case, harness));
    proof
}

fn cover_lines(context: &Context, proof: &mut Proven) {
    let (world, side) = (&context.world, context.sides.reference);
    let mut known = BTreeMap::new();
    let mut is_reached = |conditions: &Option<Vec<Term>>| {
        conditions.as_ref().is_none_or(|all| {
            all.iter().any(|&condition| {
                *known.entry(condition).or_insert_with(|| {
                    world.is_spent()
                        || !matches!(
                            world.solve(&[condition], Effort::Brief),
                            Answer::Unsatisfiable
                        )
                })
            })
        })
    };
    let mut all = world.visits(Role::Reference.program());
    let is_own = |visits: &&Visits| {
        let place = visits.code.function.span.as_ref().zip(side.span.as_ref());
        place.is_some_and(|(a, b)| (&a.file, a.line) == (&b.file, b.line))
    };
    let own = all
        .iter()
        .filter(is_own)
        .max_by_key(|it| it.code.function.name == side.name);
    if let (Some(own), Some(start), false) = (own, &side.span, context.options.is_turned) {
        let mut lines = BTreeMap::<u32, Option<&Span>>::new();
        for (block, conditions) in own.code.function.blocks.iter().zip(&own.blocks) {
            let spans = block
                .instructions
                .iter()
                .map(|it| &it.span)
                .chain([&block.span]);
            let is_run = is_reached(conditions);
            for span in spans
                .flatten()
                .filter(|it| it.file == start.file && it.line > start.line)
            {
                lines
                    .entry(span.line)
                    .or_insert(Some(span))
                    .take_if(|_| is_run);
            }
        }
        proof.unreached = lines.into_values().flatten().cloned().collect();
    }
    all.retain(|visits| is_reached(&visits.blocks[0]));
    proof.entered = Vec::from_iter(all.iter().filter_map(|it| it.code.function.span.clone()));
}

/// `buf.len() <= 16`, for each length that has several values, and that only options keep short.
fn bounds(context: &Context, case: &Case, harness: &Harness) -> Vec<String> {
    let has_condition = Role::BOTH
        .iter()
        .any(|&it| context.sides[it].precondition.is_some());
    if !has_condition && context.options.longest.is_empty() {
        return Vec::new();
    }
    let (mut case, mut harness, mut bounds) = (case.clone(), harness.clone(), Vec::new());
    loop {
        let mut inner = None;
        for length in harness.open_lengths(&context.world) {
            let has = |lengths| has_length(context, &harness, &length.name, lengths);
            if has([LONG, u64::MAX]) {
                continue;
            }
            let (mut most, mut beyond) = (0, LONG);
            while beyond - most > 1 {
                match most.midpoint(beyond) {
                    middle if has([middle, LONG]) => most = middle,
                    middle => beyond = middle,
                }
            }
            let bound = format!("{} <= {most}", length.name);
            if most > 0
                && has([0, most - 1])
                && !bounds.contains(&bound)
                && could_exceed(context, &case, &length.name, most)
            {
                bounds.push(bound);
            }
            inner.get_or_insert_with(|| context.narrow(&case, &harness, length, most));
        }
        // The sequences within a sequence come into being only once its length is known.
        let inner = inner.filter(|_| harness.is_partial && bounds.is_empty());
        match inner.and_then(|case| Some((context.harness(&case).ok()?, case))) {
            Some(next) => (harness, case) = next,
            None => return bounds,
        }
    }
}

/// Whether the length of this name may be within the range.
fn has_length(context: &Context, harness: &Harness, name: &str, [least, most]: [u64; 2]) -> bool {
    let (world, terms) = (&context.world, context.world.terms);
    let within = harness.regions.iter().filter_map(|region| {
        let length = region.length.as_ref().filter(|it| it.name == name)?.term;
        let above = terms.less_or_equal(world.word(least), length);
        let below = terms.less_or_equal(length, world.word(most));
        Some(terms.all([region.is_present, above, below]))
    });
    let (query, effort) = (
        [harness.assumed, terms.any(within)],
        Effort::Within(world.share(20)),
    );
    !matches!(world.solve(&query, effort), Answer::Unsatisfiable)
}

/// Whether the types alone would allow more. `c_args` may have no value without `requires`, and
/// then they are taken to.
fn could_exceed(context: &Context, case: &Case, name: &str, most: u64) -> bool {
    let sides = context.sides.map(|side| Side {
        precondition: None,
        ..side.clone()
    });
    let subjects = Both::from_fn(|role| Subject {
        side: &sides[role],
        program: context.world.program(role.program()),
    });
    let options = Options {
        longest: Vec::new(),
        trace: None,
        ..context.options.clone()
    };
    let (terms, budget) = (context.world.session, context.world.budget());
    let free = Context::new(terms, subjects, &options, Purpose::Verdict, budget).ok();
    let exceeds = free.and_then(|free| {
        Some(has_length(
            &free,
            &free.harness(case).ok()?,
            name,
            [most + 1, u64::MAX],
        ))
    });
    exceeds.unwrap_or(true)
}
