//! Whether calls are inlined, or lemmas stand in for them.

use keq_budget::{Budget, Work};
use keq_claim::inputs::argument_expressions;
use keq_claim::{Both, Pair, Subject, Turn};
use keq_explain::{Finding, Replay, Verdict};
use keq_kernel::Kernel;

use crate::lemma::{CallGraph, Composer};
use crate::prover::Prover;
use crate::review::reviewed;
use crate::schedule::short_turn;

/// A way to treat calls, which gets one in so many parts of the work that is left.
#[derive(Clone, Copy)]
enum Stage {
    Inline(u32),
    Compose(u32),
    /// Lemmas stand in only where a linked structure is not unfolded.
    Recurse(u32),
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

/// Decides the pair by inlining its calls, by composing lemmas, or by both in turn.
pub(crate) fn decide(pair: &Pair, native: &mut dyn Replay) -> Finding {
    let budget = Budget::new(pair.options.work());
    let graph = |subject: Subject| CallGraph::new(subject.program, &subject.side.call.entry);
    let reference = graph(pair.reference);
    let is_linked = (pair.candidate.side.parameters.iter()).any(|it| is_recursive(&it.ty));
    let candidate = if is_linked || reference.calls() > 1 {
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
    let kernel = Kernel::new(pair, &terms);
    let mut composer = Composer::new(pair, &terms, &kernel, &graphs);
    let (mut decided, mut solving) = (None, Work::ZERO);
    let first = is_linked.then_some(Stage::Recurse(3));
    for stage in first.into_iter().chain(stages.iter().copied()) {
        decided = match stage {
            Stage::Inline(parts) => {
                let turn = budget.share(parts);
                let finding = inline(pair, &short_turn(&pair.options, turn), budget, native);
                solving += finding.solving;
                Some(finding)
            }
            Stage::Recurse(parts) => {
                composer.resume(budget.share(parts));
                (composer.recurse()).map(|it| reviewed(it, &terms, &pair.options, budget))
            }
            Stage::Compose(parts) => {
                composer.resume(budget.share(parts));
                let may_replay = blows_up && !options_make_calls(pair);
                let finding = composer.compose(may_replay.then_some(&mut *native));
                finding.map(|it| reviewed(it, &terms, &pair.options, budget))
            }
        };
        decided.take_if(|finding| matches!(finding.verdict, Verdict::Inconclusive(_)));
        if decided.is_some() || matches!(stage, Stage::Compose(_)) && !composer.was_hurried {
            break;
        }
    }
    let finding = decided.unwrap_or_else(|| {
        let turn = Turn {
            cyclic: graphs.as_ref().map(|it| it.recursive().collect()),
            ..Turn::whole(budget)
        };
        let finding = inline(pair, &turn, budget, native);
        solving += finding.solving;
        finding
    });
    Finding {
        solving: solving + terms.solving(),
        ..finding
    }
}

fn is_recursive(ty: &keq_ir::Type) -> bool {
    ty.declaration.recursion.is_some() || ty.parts().into_iter().any(|it| is_recursive(it))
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

/// The proof gets the `turn`, and its review what is left of the pair's `budget`.
fn inline(pair: &Pair, turn: &Turn, budget: Budget, native: &mut dyn Replay) -> Finding {
    let terms = pair.options.terms();
    let finding = Kernel::new(pair, &terms).attempt(None, &[], turn, |attempt| {
        let mut prover = Prover::new(attempt.context(), native);
        let verdict = match prover.prove(attempt.goal()) {
            Ok(theorem) => prover.conclude(attempt, &theorem, None),
            Err(verdict) => verdict,
        };
        prover.finding(attempt.goal().ok(), verdict)
    });
    let finding = finding.unwrap_or_else(|error| Finding::bare(Verdict::Error(error)));
    reviewed(finding, &terms, &pair.options, budget)
}
