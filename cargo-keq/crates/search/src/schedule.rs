//! The order in which proofs and refutations are tried, the cheap ones first: for pairs, for lemmas,
//! and for one program's own obligations.

use keq_budget::Budget;
use keq_claim::{Options, Turn};
use keq_kernel::Splitting;

use crate::induction::Way;

/// Loops that the inputs control are unrolled this far, and then this far, before `unwind`.
pub(crate) const SHALLOW: u32 = 3;
pub(crate) const WORD_DEEP: u32 = 70;
/// So many cases cost less than a failed induction does.
pub(crate) const FEW_CASES: usize = 40;
/// More than this cost more than one symbolic length does.
const MOST_CASES: usize = 600;
/// What the lengths of C's integer types need. In these, an `int` index and a 64-bit offset meet in
/// normal form, and the solver has fewer bits to decide.
pub(crate) const USUAL_WIDTHS: [u32; 3] = [16, 31, 32];

/// With every length known, loops end by themselves, offsets are constants, and the two sides' terms
/// meet in normal form however differently they walk their buffers.
pub(crate) const BY_LENGTHS: Splitting = Splitting {
    ceiling: 1 << 16,
    is_cut_short: false,
    most_cases: MOST_CASES,
    is_shallow: false,
    parts: 20,
};
/// For inputs whose memory is made only once a length is known.
pub(crate) const BY_FIRST_LENGTH: Splitting = Splitting {
    is_shallow: true,
    ..BY_LENGTHS
};

/// The cases in which no length exceeds `ceiling`.
pub(crate) fn up_to(ceiling: u64) -> Splitting {
    Splitting {
        ceiling,
        is_cut_short: true,
        ..BY_LENGTHS
    }
}

/// How hard an invariant is looked for, where one program loops alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Diligence {
    Plain,
    /// With bounds from the constants in the code.
    Thorough,
    /// And with each first iteration, and all of a short loop, unrolled.
    Unrolling,
}

/// How much a search for a difference may cost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// A few short runs, which add little to what has been spent.
    Glimpse,
    /// Some hundreds of short runs, which cost less than a failed proof does.
    Quick,
    /// Those, and a few short lengths with any contents.
    Short,
    /// All that it knows, until the budget is spent.
    Deep,
}

/// One way to attack a goal. While paths are cut off, questions about the others get one in
/// `patience` parts of the step's work.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Follows only the loops whose course is the same on every input, or for one program a few
    /// rounds of each. It is repeated only if it ran out of work.
    Glance,
    /// Unrolls the loops that the inputs control this far. What keeps it from a proof is final.
    Unroll {
        depth: u32,
        patience: u32,
    },
    /// The same, where only a proof or a counterexample counts.
    Probe {
        depth: u32,
        patience: u32,
    },
    /// Splits by the lengths, if that gives at most so many cases.
    Split(usize),
    /// Decides the short cases: the longest length for one, two, three or more open ones.
    Short([u64; 4]),
    /// Proves the goal if every loop has a closed form.
    Summarise,
    Induct(Diligence),
    /// Runs generated inputs.
    Test(Reach),
}

/// The kinds of goal, which are the table's columns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Course {
    /// A pair without lengths.
    Scalar,
    /// One case of a pair, in which a loop is likely to end within the pinned lengths.
    Pinned,
    /// A pair whose lengths have few enough values to be cases.
    Bounded,
    /// A pair with a length that can be anything.
    Unbounded,
    /// One program.
    Alone,
    /// One case of one program.
    AlonePinned,
}

pub(crate) const SHORTEST: Step = Step::Short([2, 1, 1, 0]);
const SHORT: Step = Step::Short([16, 5, 2, 1]);

const fn unroll(depth: u32, patience: u32) -> Step {
    Step::Unroll { depth, patience }
}

const fn probe(depth: u32, patience: u32) -> Step {
    Step::Probe { depth, patience }
}

/// In each [`Course`], a step gets one in so many parts of the work that is left, and 0 skips it.
#[rustfmt::skip]
const TABLE: &[(Step, [u32; 6])] = &[
    //                                   Scalar  Pinned  Bounded  Unbounded  Alone  AlonePinned
    (Step::Glance,                       [ 0,    0,       0,      200,        1,    0]),
    (Step::Split(FEW_CASES),             [ 0,    0,       1,        0,        2,    0]),
    (unroll(SHALLOW, 400),               [ 1,    1,       0,        0,        3,    0]),
    (SHORTEST,                           [ 0,    0,      30,       60,       20,    0]),
    (Step::Summarise,                    [30,    0,      12,        6,        0,    0]),
    (Step::Induct(Diligence::Plain),     [ 0,    0,    1600,     1600,        0,    0]),
    (Step::Test(Reach::Glimpse),         [ 0,    0,      20,       20,        0,    0]),
    (Step::Induct(Diligence::Plain),     [30,    0,      12,       30,        3,    0]),
    (Step::Test(Reach::Quick),           [20,    0,      20,       20,       20,    0]),
    (Step::Glance,                       [ 0,    0,       0,        3,        0,    0]),
    (unroll(WORD_DEEP, 10),              [ 0,    1,       0,        0,        0,    1]),
    (Step::Induct(Diligence::Thorough),  [ 0,    0,       0,        0,        3,    4]),
    (Step::Split(MOST_CASES),            [ 0,    0,       1,        0,        2,    0]),
    (SHORT,                              [ 0,    0,       0,       60,       10,    0]),
    (probe(WORD_DEEP, 200),              [ 0,    0,       0,       20,        0,    0]),
    (unroll(WORD_DEEP, 3),               [ 6,    0,       0,        0,        8,    0]),
    (Step::Induct(Diligence::Unrolling), [ 4,    4,       0,        8,        6,    0]),
    (Step::Test(Reach::Deep),            [ 6,    6,       0,        5,        4,    0]),
    (Step::Induct(Diligence::Unrolling), [ 0,    0,       0,        2,        0,    0]),
    (Step::Test(Reach::Deep),            [ 0,    0,       0,        2,        0,    0]),
    (unroll(WORD_DEEP, 3),               [ 0,    0,       0,        2,        0,    0]),
    (unroll(u32::MAX, 3),                [ 1,    1,       0,        1,        4,    2]),
];

/// The ways of a [`Step::Induct`], each with its share.
pub(crate) const WAYS: &[(Way, u32)] = &[
    (Way::INNERMOST, 3),
    (Way::PLAIN, 12),
    (Way::FOLDING[0], 12),
    (Way::FOLDING[1], 12),
    (Way::FOLDING[2], 8),
    (Way::FOLDING[3], 8),
    (Way::CLOSED, 4),
    (Way::PLAIN, 1),
    (Way::UNROLLING, 1),
];
pub(crate) const WAYS_ALONG_LINKS: &[(Way, u32)] = &[(Way::PLAIN, 1), (Way::UNROLLING, 1)];

/// What is tried with a linked structure unfolded not at all, once, twice and so on, for as long as runs go further.
pub(crate) const WHILE_UNFOLDING: [&[(Step, u32)]; 5] = {
    const PROBE: (Step, u32) = (probe(8, 10), 12);
    const INDUCT: (Step, u32) = (Step::Induct(Diligence::Plain), 8);
    [
        &[PROBE],
        &[PROBE],
        &[
            PROBE,
            (Step::Test(Reach::Glimpse), 20),
            INDUCT,
            (Step::Test(Reach::Quick), 20),
        ],
        &[PROBE, INDUCT],
        &[PROBE],
    ]
};
/// The same for a list against a sequence. A loop's proof needs few nodes, and its comparisons are dear.
pub(crate) const WHILE_UNFOLDING_A_LIST: [&[(Step, u32)]; 5] = {
    const PROBE: (Step, u32) = (probe(2, 30), 12);
    const TEST: (Step, u32) = (Step::Test(Reach::Glimpse), 20);
    const INDUCT: (Step, u32) = (Step::Induct(Diligence::Plain), 2);
    let [_, _, third, fourth, fifth] = WHILE_UNFOLDING;
    [&[PROBE], &[PROBE, TEST, INDUCT], third, fourth, fifth]
};
/// How many of those a lemma about a tree gets: where one side disposes of it, and where both have it.
pub(crate) const LEMMA_DEPTHS: [usize; 2] = [2, 3];
/// Nothing is unfolded further that has so many blocks.
pub(crate) const MOST_UNFOLDED: usize = 40;
/// Most loops meet a null pointer in their first round, whatever the lengths.
pub(crate) const WITH_NULL: &[(Step, u32)] = &[(probe(1, 20), 20)];
/// Where the reference leaves its caller's memory there is no proof, but may be a counterexample.
pub(crate) const BESIDE_DOUBT: &[(Step, u32)] = &[(SHORT, 60), (Step::Test(Reach::Quick), 20)];
/// So it is where one path of the reference is unsupported. The second step is for known lengths.
pub(crate) const BESIDE_UNSUPPORTED: &[(Step, u32)] =
    &[(Step::Test(Reach::Short), 10), (probe(WORD_DEEP, 3), 30)];

impl Course {
    /// Its steps, each with its share.
    pub(crate) fn steps(self) -> impl Iterator<Item = (Step, u32)> {
        let column = TABLE
            .iter()
            .map(move |&(step, parts)| (step, parts[self as usize]));
        column.filter(|&(_, parts)| parts > 0)
    }
}

/// The share of an induction that never has to go back, where any other has one in `parts`.
pub(crate) fn first_try(parts: u32) -> u32 {
    (parts / 4).max(3).min(parts)
}

/// The longest length of a [`Step::Short`], where so many are open.
pub(crate) fn ceiling(longest: [u64; 4], open: usize) -> u64 {
    longest[open.clamp(1, longest.len()) - 1]
}

/// A turn that goes as the start of a whole check would, rather than hurry each of its steps.
pub(crate) fn short_turn(options: &Options, budget: Budget) -> Turn {
    Turn {
        stretch: options.work().over(budget.left()).max(1),
        ..Turn::whole(budget)
    }
}
