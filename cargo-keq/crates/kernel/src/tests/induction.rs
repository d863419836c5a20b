//! Right and wrong advice about loops, from a script.

use keq_budget::Budget;
use keq_claim::invariant::{Hold, Invariant, Position, Scope, Slot};
use keq_claim::{Both, Role};
use keq_explore::{Limits, World};
use keq_ir::{Fault, FunctionBuilder, OnUndefined, Op, Operand, Stop};
use keq_terms::{Model, Term, Terms};

use super::fixture::{Fixture, WIDTH, integer, turn};
use crate::{Advisor, Failure, Move};

/// The live registers at the loop's head, in the order in which they are made.
const INDEX: usize = 2;
const SUM: usize = 3;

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

impl Loop {
    fn body(self, code: &mut FunctionBuilder, first: Operand) -> Operand {
        let limit = code.load(first, WIDTH, 4);
        let [index, sum] = [(); 2].map(|()| code.register(WIDTH));
        code.copy(index, Operand::constant(0, WIDTH));
        code.copy(sum, Operand::constant(self.start, WIDTH));
        let [head, body, exit] = [(); 3].map(|()| code.block());
        code.jump(head);
        code.switch_to(head);
        let is_done = code.compute(Op::Equal, &[index.into(), limit]);
        code.branch(is_done, exit, body);
        code.switch_to(body);
        if let Some(at) = self.fault {
            let is_there = code.compute(Op::Equal, &[index.into(), Operand::constant(at, WIDTH)]);
            code.forbid(is_there, Stop::Undefined(Fault::DivisionByZero));
        }
        for (register, by) in [(index, self.stride), (sum, self.step)] {
            let next = code.compute(Op::Add, &[register.into(), Operand::constant(by, WIDTH)]);
            code.copy(register, next);
        }
        code.jump(head);
        code.switch_to(exit);
        sum.into()
    }
}

/// Makes an invariant from the variables of the reference's index and sum.
type Claim = fn(&Terms, [Term; 2]) -> Invariant;

/// Plays `moves` while both sides loop. Once one has ended, it advances the other twice at most.
struct Script<'s, 'w> {
    world: &'s World<'w>,
    limits: Both<Limits>,
    moves: &'s [Move],
    claim: Claim,
    /// What it claims once that is not kept.
    weaker: Option<Claim>,
    scope: Option<Scope>,
}

impl Advisor for Script<'_, '_> {
    type Memo = usize;

    fn limits(&self, role: Role) -> Limits {
        self.limits[role].clone()
    }

    fn question_budget(&self) -> Budget {
        turn().budget
    }

    fn moves(&mut self, position: &Position, &played: &usize) -> Vec<(Move, usize)> {
        let step = match Role::BOTH
            .into_iter()
            .find(|role| position.state(role.other()).is_none())
        {
            Some(role) if played < self.moves.len() + 2 => Some(Move::Advance(role)),
            _ => self.moves.get(played).copied(),
        };
        step.map(|step| (step, played + 1)).into_iter().collect()
    }

    fn open(&mut self, _: usize, scope: Scope, _: &Position, _: &usize) {
        self.scope = Some(scope);
    }

    fn invariant(&mut self, _: usize) -> Invariant {
        let variable = |index| {
            self.scope
                .unwrap()
                .variable(self.world, Slot::Variable(Role::Reference, index), WIDTH)
        };
        (self.claim)(self.world.terms, [INDEX, SUM].map(variable))
    }

    fn weaken(&mut self, _: usize, _: &Position, _: Option<Model>) -> bool {
        self.weaker
            .take()
            .map(|weaker| self.claim = weaker)
            .is_some()
    }

    fn proven(&mut self, _: usize) {}
}

fn is_accepted(loops: [Loop; 2], moves: &[Move], claim: Claim) -> bool {
    is_accepted_with(loops, moves, (claim, None), None)
}

fn is_accepted_with(
    loops: [Loop; 2],
    moves: &[Move],
    (claim, weaker): (Claim, Option<Claim>),
    on_undefined: Option<OnUndefined>,
) -> bool {
    let [first, second] = loops.map(|own| move |code: &mut FunctionBuilder, at| own.body(code, at));
    let mut fixture = Fixture::new(&integer(4, false), [&first, &second]);
    fixture.options.on_undefined = on_undefined;
    fixture.attempt(|_, goal| {
        goal.check_domains().unwrap();
        let mut script = Script {
            world: &goal.context().world,
            limits: Both::twice(Limits::unrolling(8, 1)),
            moves,
            claim,
            weaker,
            scope: None,
        };
        loop {
            match goal.induct(&mut script, &0) {
                Err(Failure::Uncut(role, Some(id))) => assert!(script.limits[role].cuts.insert(id)),
                result => return result.is_ok(),
            }
        }
    })
}

const BOTH_MOVE: Move = Move::Open(
    Both {
        reference: true,
        candidate: true,
    },
    WIDTH,
);
const IN_STEP: &[Move] = &[
    BOTH_MOVE,
    Move::Advance(Role::Reference),
    Move::Advance(Role::Candidate),
    Move::Close(0),
];

fn all_equal(_: &Terms, variables: [Term; 2]) -> Invariant {
    let both = |(index, variable)| {
        [
            (Slot::Variable(Role::Reference, index), Hold::Free),
            (
                Slot::Variable(Role::Candidate, index),
                Hold::Defined(variable),
            ),
        ]
    };
    Invariant {
        slots: [INDEX, SUM]
            .into_iter()
            .zip(variables)
            .flat_map(both)
            .collect(),
        ..Invariant::default()
    }
}

#[test]
fn a_true_invariant_is_accepted() {
    assert!(is_accepted([PLAIN; 2], IN_STEP, all_equal));
}

#[test]
fn an_invariant_that_fails_at_the_entry_is_refused() {
    assert!(!is_accepted(
        [PLAIN, Loop { start: 1, ..PLAIN }],
        IN_STEP,
        all_equal
    ));
}

#[test]
fn an_invariant_that_is_not_kept_is_refused() {
    assert!(!is_accepted(
        [PLAIN, Loop { step: 4, ..PLAIN }],
        IN_STEP,
        all_equal
    ));
}

#[test]
fn a_contradiction_is_refused() {
    assert!(!is_accepted([PLAIN; 2], IN_STEP, |terms, variables| {
        Invariant {
            facts: vec![terms.truth(false)],
            ..all_equal(terms, variables)
        }
    }));
}

fn below_a_million(terms: &Terms, variables: [Term; 2]) -> Invariant {
    Invariant {
        facts: vec![terms.less(variables[0], terms.constant(1_000_000, WIDTH))],
        ..all_equal(terms, variables)
    }
}

#[test]
fn a_bound_that_holds_for_a_million_iterations_is_refused() {
    assert!(!is_accepted([PLAIN; 2], IN_STEP, below_a_million));
}

#[test]
fn a_weakened_invariant_is_checked_from_the_start() {
    let claims = (below_a_million as Claim, Some(all_equal as Claim));
    let accepts = |other| is_accepted_with([PLAIN, other], IN_STEP, claims, None);
    assert!(accepts(PLAIN));
    assert!(!accepts(Loop { step: 4, ..PLAIN }));
}

#[test]
fn only_the_references_faults_are_left_out_and_only_when_asked() {
    let faulty = Loop {
        fault: Some(1000),
        ..PLAIN
    };
    let accepts = |loops, how| is_accepted_with(loops, IN_STEP, (all_equal, None), how);
    let excluding = Some(OnUndefined::Exclude);
    assert!(accepts([faulty, PLAIN], excluding));
    assert!(!accepts([faulty, PLAIN], None));
    assert!(!accepts([PLAIN, faulty], excluding));
    assert!(!accepts([faulty, Loop { step: 4, ..PLAIN }], excluding));
}

#[test]
fn a_changing_variable_cannot_be_left_out() {
    assert!(!is_accepted(
        [PLAIN, Loop { step: 4, ..PLAIN }],
        IN_STEP,
        |terms, variables| {
            Invariant {
                slots: all_equal(terms, variables).slots[..2].to_vec(),
                ..Invariant::default()
            }
        }
    ));
}

#[test]
fn an_invariant_too_weak_for_the_results_is_refused() {
    assert!(!is_accepted(
        [PLAIN, Loop { step: 4, ..PLAIN }],
        IN_STEP,
        |terms, variables| {
            let mut invariant = all_equal(terms, variables);
            invariant.slots[3].1 = Hold::Free;
            invariant
        }
    ));
}

#[test]
fn closing_without_moving_is_refused() {
    assert!(!is_accepted(
        [PLAIN, Loop { step: 4, ..PLAIN }],
        &[BOTH_MOVE, Move::Close(0)],
        all_equal
    ));
    assert!(!is_accepted(
        [PLAIN, Loop { step: 4, ..PLAIN }],
        &[Move::Open(Both::twice(false), WIDTH), Move::Close(0)],
        all_equal
    ));
}

#[test]
fn a_side_that_stutters_for_ever_is_refused() {
    // For n > 0 the reference stays as it is, so any invariant is kept, while the candidate ends.
    let loops = [
        Loop {
            start: 0,
            stride: 0,
            step: 0,
            fault: None,
        },
        Loop { step: 0, ..PLAIN },
    ];
    for open in [BOTH_MOVE, Move::Open(Both::new(true, false), WIDTH)] {
        assert!(!is_accepted(
            loops,
            &[open, Move::Advance(Role::Reference), Move::Close(0)],
            |_, _| Invariant::default()
        ));
    }
}

#[test]
fn a_wrong_ratio_is_refused() {
    let moves = [
        BOTH_MOVE,
        Move::Advance(Role::Reference),
        Move::Advance(Role::Candidate),
        Move::Advance(Role::Candidate),
        Move::Close(0),
    ];
    assert!(!is_accepted([PLAIN; 2], &moves, all_equal));
}
