//! Right and wrong advice about loops.

use keq_claim::invariant::{Hold, Invariant};
use keq_claim::{Detail, Role};
use keq_ir::{Fault, FunctionBuilder, OnUndefined, Op, Operand, Stop};

use super::fixture::{Fixture, WIDTH, counting, filed, integer, number, zero};
use super::script::{
    BOTH_MOVE, CANDIDATE, Claim, Head, IN_STEP, ONE_SIDED, REFERENCE, Script, open,
};
use crate::Move;

/// `for (i = 0, sum = start; i != n; i += stride) sum += step; return sum;`
#[derive(Clone, Copy)]
struct Loop {
    start: u128,
    stride: u128,
    step: u128,
    /// It is undefined in the iteration with this `i`.
    fault: Option<u128>,
}

const PLAIN: Loop = Loop {
    start: 0,
    stride: 1,
    step: 3,
    fault: None,
};
const WRONG: Loop = Loop { step: 4, ..PLAIN };

impl Loop {
    fn body(self, code: &mut FunctionBuilder, argument: Operand) -> Operand {
        let sum = code.named_register(WIDTH, Some("sum".into()));
        code.copy(sum, number(self.start));
        counting(code, argument, self.stride, &|code, index| {
            if let Some(at) = self.fault {
                let is_there = code.compute(Op::Equal, &[index, number(at)]);
                code.forbid(is_there, Stop::Undefined(Fault::DivisionByZero));
            }
            let next = code.compute(Op::Add, &[sum.into(), number(self.step)]);
            code.copy(sum, next);
        });
        sum.into()
    }
}

fn pair(loops: [Loop; 2]) -> Fixture {
    let [first, second] = loops.map(|own| move |code: &mut FunctionBuilder, at| own.body(code, at));
    Fixture::new(&integer(4, false), [&first, &second])
}

fn accepts(fixture: &Fixture, moves: &[Move], claims: &[Claim]) -> bool {
    fixture.attempt(|_, goal| Script::new(goal, moves, claims).is_accepted())
}

fn is_accepted(loops: [Loop; 2], moves: &[Move], claim: Claim) -> bool {
    accepts(&pair(loops), moves, &[claim])
}

fn all_equal(head: &Head) -> Invariant {
    head.equal(&["i", "sum"])
}

fn any_sums(head: &Head) -> Invariant {
    let mut invariant = all_equal(head);
    invariant.slots[3].1 = Hold::Free;
    invariant
}

fn bounded(head: &Head, mut invariant: Invariant) -> Invariant {
    let (terms, index) = (head.world.terms, head.variable(Role::Reference, "i"));
    (invariant.facts).push(terms.less(index, terms.constant(1_000_000, WIDTH)));
    invariant
}

fn below_a_million(head: &Head) -> Invariant {
    bounded(head, all_equal(head))
}

#[test]
fn a_true_invariant_is_accepted() {
    assert!(is_accepted([PLAIN; 2], IN_STEP, &all_equal));
}

#[test]
fn an_invariant_that_fails_at_the_entry_is_refused() {
    let late = Loop { start: 1, ..PLAIN };
    assert!(!is_accepted([PLAIN, late], IN_STEP, &all_equal));
}

#[test]
fn an_invariant_that_is_not_kept_is_refused() {
    assert!(!is_accepted([PLAIN, WRONG], IN_STEP, &all_equal));
}

#[test]
fn both_cases_of_a_split_are_justified() {
    let is_accepted = |loops, case| {
        pair(loops).attempt(|_, goal| {
            let moves = [
                &[Move::Split(goal.context().world.terms.truth(case))],
                IN_STEP,
            ]
            .concat();
            Script::new(goal, &moves, &[&all_equal]).is_accepted()
        })
    };
    for case in [false, true] {
        assert!(is_accepted([PLAIN; 2], case));
        assert!(!is_accepted([PLAIN, WRONG], case));
    }
}

#[test]
fn a_contradiction_is_refused() {
    assert!(!is_accepted([PLAIN; 2], IN_STEP, &|head| Invariant {
        facts: vec![head.world.terms.truth(false)],
        ..all_equal(head)
    }));
}

#[test]
fn a_bound_that_holds_for_a_million_iterations_is_refused() {
    assert!(!is_accepted([PLAIN; 2], IN_STEP, &below_a_million));
}

#[test]
fn a_weakened_invariant_is_checked_from_the_start() {
    let claims: &[Claim] = &[&below_a_million, &all_equal];
    assert!(accepts(&pair([PLAIN; 2]), IN_STEP, claims));
    assert!(!accepts(&pair([PLAIN, WRONG]), IN_STEP, claims));
}

#[test]
fn it_is_the_weakened_loop_that_starts_over() {
    let twice = [BOTH_MOVE, BOTH_MOVE, REFERENCE, CANDIDATE, Move::Close(0)];
    let claims: &[Claim] = &[&below_a_million, &all_equal];
    assert!(accepts(&pair([PLAIN; 2]), &twice, claims));
    assert!(!accepts(&pair([PLAIN, WRONG]), &twice, claims));
}

#[test]
fn an_invariant_is_weakened_before_the_results_are_judged_by_it() {
    let claims: &[Claim] = &[&|head| bounded(head, any_sums(head)), &all_equal];
    assert!(accepts(&pair([PLAIN; 2]), IN_STEP, claims));
}

#[test]
fn a_trace_omits_the_invariants_that_were_given_up() {
    let mut fixture = pair([PLAIN; 2]);
    fixture.options.trace = Some(Detail::Brief);
    let length = |claims: &[Claim]| {
        fixture.attempt(|_, goal| {
            filed(goal, || {
                assert!(Script::new(goal, IN_STEP, claims).is_accepted());
            })
        })
    };
    let direct = length(&[&all_equal]);
    assert!(direct > 0 && length(&[&below_a_million, &all_equal]) == direct);
}

#[test]
fn only_the_references_faults_are_left_out_and_only_when_asked() {
    let faulty = Loop {
        fault: Some(1000),
        ..PLAIN
    };
    let accepts = |loops, how| {
        let mut fixture = pair(loops);
        fixture.options.on_undefined = how;
        accepts(&fixture, IN_STEP, &[&all_equal])
    };
    let excluding = Some(OnUndefined::Exclude);
    assert!(accepts([faulty, PLAIN], excluding));
    assert!(!accepts([faulty, PLAIN], None));
    assert!(!accepts([PLAIN, faulty], excluding));
    assert!(!accepts([faulty, WRONG], excluding));
}

#[test]
fn a_changing_variable_cannot_be_left_out() {
    assert!(!is_accepted([PLAIN, WRONG], IN_STEP, &|it| it.equal(&["i"])));
}

#[test]
fn an_invariant_too_weak_for_the_results_is_refused() {
    assert!(!is_accepted([PLAIN, WRONG], IN_STEP, &any_sums));
}

#[test]
fn the_solver_may_show_that_the_results_follow_from_the_invariant() {
    let by_a_fact = |head: &Head| {
        let [first, second] = Role::BOTH.map(|role| head.variable(role, "sum"));
        Invariant {
            facts: vec![head.world.terms.equal(first, second)],
            ..any_sums(head)
        }
    };
    assert!(is_accepted([PLAIN; 2], IN_STEP, &by_a_fact));
    assert!(!is_accepted([PLAIN, WRONG], IN_STEP, &by_a_fact));
}

#[test]
fn closing_without_moving_is_refused() {
    for start in [BOTH_MOVE, open(false, false)] {
        let moves = [start, Move::Close(0)];
        assert!(!is_accepted([PLAIN, WRONG], &moves, &all_equal));
    }
}

#[test]
fn a_side_that_stutters_for_ever_is_refused() {
    // For n > 0 the reference stays as it is, so any invariant is kept, while the candidate ends.
    let idle = Loop { step: 0, ..PLAIN };
    for start in [BOTH_MOVE, open(true, false)] {
        assert!(!is_accepted(
            [Loop { stride: 0, ..idle }, idle],
            &[start, REFERENCE, Move::Close(0)],
            &|_| Invariant::default()
        ));
    }
}

#[test]
fn a_wrong_ratio_is_refused() {
    let moves = [BOTH_MOVE, REFERENCE, CANDIDATE, CANDIDATE, Move::Close(0)];
    assert!(!is_accepted([PLAIN; 2], &moves, &all_equal));
}

/// That the candidate's index is the counter, and has not passed the argument.
pub fn counted(head: &Head) -> Invariant {
    let (terms, counter) = (head.world.terms, head.scope.counter);
    let limit = [head.slot(Role::Candidate, "n")].into_iter();
    let limit = head.entry.values(head.world, limit).unwrap()[0].bits;
    Invariant {
        slots: vec![(head.slot(Role::Candidate, "i"), Hold::Defined(counter))],
        facts: vec![terms.less_or_equal(counter, limit)],
        ..Invariant::default()
    }
}

#[test]
fn one_side_may_loop_after_the_other_has_ended_if_it_is_shown_to_end() {
    let with_stride = |stride, claim: Claim| {
        let idle = |code: &mut FunctionBuilder, argument| {
            counting(code, argument, stride, &|_, _| {});
            number(0)
        };
        let fixture = Fixture::new(&integer(4, false), [&zero, &idle]);
        accepts(&fixture, ONE_SIDED, &[claim])
    };
    assert!(with_stride(1, &counted));
    assert!(!with_stride(0, &|_| Invariant::default()));
}

#[test]
fn a_loop_around_a_cut_one_must_be_cut_too() {
    let nested = |code: &mut FunctionBuilder, argument| {
        counting(code, argument, 1, &|code, _| {
            counting(code, argument, 1, &|_, _| {});
        });
        number(0)
    };
    Fixture::new(&integer(4, false), [&nested, &nested]).attempt(|_, goal| {
        let mut script = Script::new(goal, &[], &[]);
        assert!(!script.is_accepted());
        assert_eq!(script.limits.reference.cuts.len(), 2);
    });
}

#[test]
fn no_move_is_tried_beside_what_is_unsupported() {
    let refused = |code: &mut FunctionBuilder, _| {
        code.stop(Stop::Unsupported("assembly".into()));
        number(0)
    };
    let looping = |code: &mut FunctionBuilder, at| PLAIN.body(code, at);
    Fixture::new(&integer(4, false), [&refused, &looping]).attempt(|_, goal| {
        let mut script = Script::new(goal, IN_STEP, &[&all_equal]);
        assert!(!script.is_accepted() && script.asked.is_empty());
    });
}
