//! Recursion and composition: proofs in which lemmas about callees stand in for their calls.
//!
//! # Why it is sound
//!
//! A lemma is a pair of its own, over generated entries, and the same checker proves it. Its
//! stand-in allows all that the two callees can do, and ends the path as unsupported wherever the
//! call is not among the lemma's inputs. So the real runs are among the abstract ones, and a proof
//! about those is a proof about these. A difference between abstract runs shows nothing: then the
//! calls are inlined, unless native runs have confirmed it.
//!
//! A recursive pair is proven by induction on the depth of calls. Cut off at depth 0, neither side
//! ever ends, which agrees. The hypothesis lets inner calls never end, so the step covers
//! termination too; and a run that ends has a finite depth.

mod claim;
mod composer;
mod graph;
mod guess;
mod pair;
mod report;
mod shape;
mod stand_in;
mod survey;
mod trial;
mod view;

use keq_budget::{Budget, Work};
use keq_ir::{Execution, Fault, Image};
use keq_terms::Terms;

pub(crate) use claim::Claim;
pub(crate) use stand_in::UNCOVERED;
pub(crate) use view::View;

use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::inputs::argument_expressions;
use crate::lemma::composer::Composer;
use crate::lemma::graph::CallGraph;
use crate::{Finding, Options, Pair, Replay, Role, SetupError, Subject, Verdict};

/// A way to treat calls, which gets one in so many parts of the work that is left.
#[derive(Clone, Copy)]
enum Stage {
    Inline(u32),
    Compose(u32),
}

/// Taking turns bounds what the wrong method can cost. Inlining gets all that is left at the end.
const FOR_NAMESAKES: &[Stage] = &[
    Stage::Inline(40),
    Stage::Compose(30),
    Stage::Inline(8),
    Stage::Compose(8),
];
const FOR_RECURSION: &[Stage] = &[Stage::Compose(30), Stage::Inline(30), Stage::Compose(4)];
const FOR_CALL_TREES: &[Stage] = &[Stage::Compose(2)];

/// For proofs whose counterexamples are of no use.
struct NoReplay;

impl Replay for NoReplay {
    fn run(&mut self, _: Role, _: &Image, _: Option<Fault>) -> Result<Execution, String> {
        Err("it is not the user's pair".into())
    }
}

/// Decides the pair by inlining its calls, by composing lemmas, or by both in turn.
pub(crate) fn decide(pair: &Pair, native: &mut dyn Replay) -> Finding {
    let budget = Budget::new(pair.options.work());
    let graph = |subject: Subject| CallGraph::new(subject.program, &subject.side.call.entry);
    let reference = graph(pair.reference);
    let candidate = if reference.calls() > 1 {
        graph(pair.candidate)
    } else {
        CallGraph::default()
    };
    let graphs = Both::new(reference, candidate);
    let blows_up = graphs.reference.blows_up() && graphs.candidate.blows_up();
    let stages = match graphs.as_ref() {
        _ if blows_up => FOR_CALL_TREES,
        both if both.map(CallGraph::has_recursion) == Both::twice(true) => FOR_RECURSION,
        both if both.reference.shares_a_callee_with(both.candidate) => FOR_NAMESAKES,
        _ => &[],
    };
    let terms = pair.options.terms();
    let mut composer = Composer::new(pair, &terms, &graphs);
    let (mut decided, mut solving) = (None, Work::ZERO);
    for &stage in stages {
        decided = match stage {
            Stage::Inline(parts) => {
                let turn = budget.share(parts);
                let finding = inline(pair, turn, stretch(&pair.options, turn), budget, native);
                solving += finding.solving;
                Some(finding)
            }
            Stage::Compose(parts) => {
                composer.resume(budget.share(parts));
                let may_replay = blows_up && !options_make_calls(pair);
                let finding = composer.compose(may_replay.then_some(&mut *native));
                finding.map(|it| it.reviewed(&terms, &pair.options, budget))
            }
        };
        decided.take_if(|finding| matches!(finding.verdict, Verdict::Inconclusive(_)));
        if decided.is_some() || matches!(stage, Stage::Compose(_)) && !composer.was_hurried {
            break;
        }
    }
    let finding = decided.unwrap_or_else(|| {
        let finding = inline(pair, budget, 1, budget, native);
        solving += finding.solving;
        finding
    });
    Finding {
        solving: solving + terms.solving(),
        ..finding
    }
}

/// Whether the inputs depend on one of the user's functions. With a stand-in for it, a model need
/// not be an input at all.
fn options_make_calls(pair: &Pair) -> bool {
    [pair.reference, pair.candidate]
        .iter()
        .any(|Subject { side, program }| {
            let mut all = side.precondition.iter().chain(argument_expressions(side));
            all.any(|expression| CallGraph::new(*program, &expression.entry).calls() > 0)
        })
}

/// Makes a short turn go as the start of a whole check would, rather than hurry each of its steps.
fn stretch(options: &Options, turn: Budget) -> u32 {
    options.work().over(turn.left()).max(1)
}

/// The proof gets the `turn`, and its review what is left of the pair's `budget`.
fn inline(
    pair: &Pair,
    turn: Budget,
    stretch: u32,
    budget: Budget,
    replay: &mut dyn Replay,
) -> Finding {
    let terms = pair.options.terms();
    let finding = with_calls_inlined(pair, &terms, turn, |mut context| {
        context.world.stretch = stretch;
        context.conclude(replay)
    });
    let finding = finding.unwrap_or_else(|error| Finding::bare(Verdict::Error(error)));
    finding.reviewed(&terms, &pair.options, budget)
}

/// Does `work` in a context in which no lemma stands in for a call.
pub(crate) fn with_calls_inlined<T>(
    pair: &Pair,
    terms: &Terms,
    budget: Budget,
    work: impl FnOnce(Context) -> T,
) -> Result<T, SetupError> {
    let given = Both::new(pair.reference, pair.candidate);
    let views = given.map(|subject| View::new(subject.program, Vec::new(), None));
    let subjects = Both::from_fn(|role| Subject {
        program: &views[role],
        ..given[role]
    });
    Context::new(terms, subjects, &pair.options, Purpose::Verdict, budget).map(work)
}
