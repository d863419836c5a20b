//! From the solver's answer to inputs that are real, short and easy to read.

use keq_budget::{Budget, Work};
use keq_claim::inputs::{Harness, Region, Text, utf8};
use keq_claim::pairing::Question;
use keq_claim::run::Outcome;
use keq_claim::table::Ruling;
use keq_claim::{Both, Context};
use keq_explore::World;
use keq_solver::{Answer, Effort};
use keq_terms::{Model, Term};

use crate::witness::{LARGEST_OBJECT, Suspect};

const SHRINKING: Work = Work::milliseconds(150);
const LENGTH_BOUNDS: [u64; 9] = [0, 1, 2, 4, 16, 256, 1 << 12, 1 << 17, LARGEST_OBJECT];
/// Strings up to this length are made printable, if the difference allows it.
const LONGEST_PRINTABLE: u64 = 64;
/// To say that a longer one is UTF-8 would take gigabytes of terms.
const LONGEST_BEYOND_ASCII: u64 = 1 << 17;

/// A model of assertions that are added to one by one.
struct Narrowing<'n, 'w> {
    world: &'n World<'w>,
    assertions: Vec<Term>,
    model: Model,
}

impl Narrowing<'_, '_> {
    /// Adds the assertions if a model of them all is found.
    fn add(&mut self, more: &[Term], effort: Effort) -> bool {
        let all = [more, &self.assertions].concat();
        if self.model.values(self.world.terms, &all).contains(&0) {
            let Answer::Satisfiable(model) = self.world.solve(&all, effort) else {
                return false;
            };
            self.model = model;
        }
        self.assertions = all;
        true
    }

    fn require(&mut self, more: &[Term]) -> bool {
        self.add(more, Effort::Within(self.world.share(4)))
    }
}

/// The inputs to run for a question that has a model, the most readable first.
pub fn suspects(
    context: &Context,
    harness: &Harness,
    outcomes: &Both<Vec<Outcome>>,
    question: &Question,
) -> Vec<Suspect> {
    let outcomes = Both::from_fn(|role| &outcomes[role][question.paths[role]]);
    let parts = context.parts_to_judge(harness, outcomes);
    let suspect = |model: Model| {
        let holds = |own: &Outcome| model.value(context.world.terms, own.condition) == 1;
        let outcomes = parts.iter().find(|part| holds(&part.candidate))?;
        let outcomes = outcomes.as_ref().map(|it| &**it);
        let (reason, mismatch) = match &context.look_up(harness, outcomes, false) {
            Ruling::Differ(reason) => (*reason, None),
            Ruling::Compare(found) => {
                let mismatch = (found.mismatches.iter())
                    .find(|mismatch| model.value(context.world.terms, mismatch.when) == 1)?;
                (mismatch.reason, Some(mismatch.clone()))
            }
            Ruling::Excluded | Ruling::BothFail | Ruling::Open(_) => return None,
        };
        let paths = outcomes.map(|outcome| outcome.taken(context.world.terms, &model).clone());
        Some(Suspect {
            model,
            paths,
            reason,
            mismatch,
        })
    };
    let realistic = |model| {
        realistic_models(
            context,
            harness,
            harness.certain,
            &question.assertions,
            model,
        )
    };
    question
        .model()
        .into_iter()
        .flat_map(realistic)
        .filter_map(suspect)
        .collect()
}

/// Models of the assertions that are real inputs, with short lengths: a small one, those in which
/// library functions have their real values, and the first found.
pub fn realistic_models(
    context: &Context,
    harness: &Harness,
    certain: Term,
    assertions: &[Term],
    model: &Model,
) -> Vec<Model> {
    let (world, terms) = (&context.world, context.world.terms);
    let mut found = Narrowing {
        world,
        assertions: Vec::new(),
        model: model.clone(),
    };
    if !found.require(&world.with_address_facts(&[&[certain], assertions].concat())) {
        return Vec::new();
    }
    let lengths = harness.open_lengths(world).map(|length| length.term);
    for length in lengths.chain(harness.slack.iter().copied()) {
        let bounds = LENGTH_BOUNDS.map(|most| terms.less_or_equal(length, world.word(most)));
        bounds.into_iter().any(|bound| found.require(&[bound]));
    }
    let strings = harness
        .regions
        .iter()
        .filter(|region| region.text.is_some());
    if !strings
        .into_iter()
        .all(|region| make_text(context, harness, region, &mut found))
    {
        return Vec::new();
    }
    let budget = Budget::new(SHRINKING);
    let small = (world.solver()).shrink(&found.assertions, &found.model, budget);
    let real = world.real_models(&found.assertions, &found.model);
    [vec![small], real, vec![found.model]].concat()
}

/// Fixes the string's length and makes it valid. Says whether that is possible.
fn make_text(context: &Context, harness: &Harness, region: &Region, found: &mut Narrowing) -> bool {
    let (world, terms) = (&context.world, context.world.terms);
    let length = region
        .length
        .as_ref()
        .map_or(region.count, |length| length.term);
    let count = found.model.value(terms, length) as u64;
    if count > LARGEST_OBJECT {
        return true;
    }
    let object = context.object(&harness.memory.candidate, region.object);
    let contents = region
        .owned
        .as_ref()
        .map_or(&object.contents, |it| &it.elements);
    let bytes: Vec<_> = (0..count)
        .map(|index| contents.read_at(world, index, 1).bits)
        .collect();
    let is_utf8 = matches!(region.text, Some(Text::Utf8 { .. }));
    let is_valid = is_utf8.then(|| match count {
        ..=LONGEST_BEYOND_ASCII => utf8::is_valid(terms, &bytes),
        _ => terms.all(
            bytes
                .iter()
                .map(|&it| terms.less(it, terms.constant(0x80, 8))),
        ),
    });
    if !found.require(&[terms.equal(length, world.word(count)), terms.all(is_valid)]) {
        return false;
    }
    let is_within = |byte, [low, high]: [u8; 2]| {
        terms.less_or_equal(
            terms.sub(byte, terms.constant(low.into(), 8)),
            terms.constant((high - low).into(), 8),
        )
    };
    for &byte in bytes.iter().filter(|_| count <= LONGEST_PRINTABLE) {
        [*b"az", *b" ~"]
            .into_iter()
            .any(|range| found.add(&[is_within(byte, range)], Effort::Brief));
    }
    true
}
