//! From a theorem to every call, and to a proof.

use keq_claim::Refusal;
use keq_explore::Limits;
use keq_ir::{
    Abi, BoundGlobal, Bytes, ERRNO, Extent, Fault, FunctionBuilder, Global, GlobalId, GlobalPlace,
    ListedProgram, Mutability, Op, Operand, Reach, Stop, Visibility,
};

use super::fixture::{
    Body, Fixture, by_running, for_every_call, integer, is_word, number, pointer, with_entry, zero,
};
use crate::{Gap, Goal};

fn raw(bodies: [Body; 2]) -> Fixture {
    let mut fixture = Fixture::new(&pointer(Extent::Unknown), bodies);
    fixture.sides[1].parameters[0].reach = Some(Reach::Fixed(1));
    fixture
}

fn with_global(name: &str, mutability: Mutability, first: u8, body: Body) -> ListedProgram {
    let mut program = ListedProgram::default();
    program.add_global(Global {
        name: name.into(),
        span: None,
        align: 4,
        contents: Bytes::plain(vec![first, 0, 0, 0]),
        mutability,
        visibility: Visibility::Private,
        is_mergeable: false,
        is_sentinel: false,
        asked_align: None,
    });
    with_entry(program, body)
}

fn conclusion(fixture: &Fixture) -> Result<crate::Proof, Gap> {
    fixture.attempt(|attempt, goal| attempt.conclude(&for_every_call(goal).unwrap(), None))
}

#[test]
fn a_proof_needs_every_arrangement() {
    raw([&zero, &zero]).attempt(|attempt, goal| {
        let apart = by_running(goal).unwrap();
        assert!(matches!(
            attempt.conclude(&apart, None),
            Err(Gap::Incomplete)
        ));
        let skipped = goal.cover_calls(apart, |_, _| Ok::<_, Refusal>(None));
        assert!(skipped.unwrap().is_none());
        assert!(
            attempt
                .conclude(&for_every_call(goal).unwrap(), None)
                .is_ok()
        );
    });
}

#[test]
fn an_arrangement_needs_its_own_theorem() {
    raw([&zero, &is_word(0, 0)]).attempt(|_, goal| {
        assert!(for_every_call(goal).is_none());
        let again = |_: &_, _: Result<Goal, _>| Ok::<_, Refusal>(by_running(goal));
        let covered = goal.cover_calls(by_running(goal).unwrap(), again);
        assert!(covered.unwrap().is_none());
    });
}

#[test]
fn a_theorem_about_a_part_or_another_pair_is_no_proof() {
    let slice = pointer(Extent::Slice { length_at: 8 });
    let other =
        Fixture::new(&slice, [&zero, &zero]).attempt(|_, goal| for_every_call(goal).unwrap());
    Fixture::new(&slice, [&zero, &is_word(8, 9)]).attempt(|attempt, goal| {
        let part = goal.with_lengths(&[2]).unwrap();
        for theorem in [for_every_call(&part).unwrap(), other] {
            assert!(matches!(
                attempt.conclude(&theorem, None),
                Err(Gap::OtherGoal)
            ));
            let covered = goal.cover_calls(theorem, |_, _| Ok::<_, Refusal>(None));
            assert!(covered.unwrap().is_none());
        }
    });
}

#[test]
fn a_proof_needs_an_input_on_which_the_reference_is_defined() {
    let undefined = |code: &mut FunctionBuilder, _| {
        code.forbid(
            Operand::constant(1, 1),
            Stop::Undefined(Fault::DivisionByZero),
        );
        number(0)
    };
    let fixture = Fixture::new(&integer(4, false), [&undefined, &undefined]);
    assert!(matches!(conclusion(&fixture), Err(Gap::Vacuous)));
    let finds =
        |it: &Fixture| it.attempt(|_, goal| goal.find_input(&Limits::unrolling(8, 3)).unwrap());
    let defined = Fixture::new(&integer(4, false), [&zero, &zero]);
    assert_eq!([&fixture, &defined].map(finds), [Some(false), Some(true)]);
}

#[test]
fn what_was_shown_before_errno_mattered_is_shown_again() {
    let sets_it_for_null = |code: &mut FunctionBuilder, argument| {
        let (address, [set, end]) = (code.load(argument, 64, 8), [(); 2].map(|()| code.block()));
        let is_null = code.compute(Op::Equal, &[address, Operand::constant(0, 64)]);
        code.branch(is_null, set, end);
        code.switch_to(set);
        // Only a model of the C library stores to it by name, and that does not count.
        let errno = code.offset(Operand::Global(GlobalId(0), 0), address, false);
        code.store(errno, number(22), 4);
        code.jump(end);
        code.switch_to(end);
        number(0)
    };
    let mut fixture = raw([&zero, &zero]);
    fixture.programs =
        [(); 2].map(|()| with_global(ERRNO, Mutability::Scratch, 0, &sets_it_for_null));
    fixture.attempt(|attempt, goal| {
        let conclude = || attempt.conclude(&for_every_call(goal).unwrap(), None);
        assert!(matches!(conclude(), Err(Gap::Incomplete)));
        assert!(conclude().is_ok());
    });
}

#[test]
fn bound_globals_must_start_alike() {
    let starting_with = |first| {
        let mut fixture = Fixture::new(&integer(4, false), [&zero, &zero]);
        fixture.programs = [7, first].map(|it| with_global("g", Mutability::Mutable, it, &zero));
        for side in &mut fixture.sides {
            side.globals.push(BoundGlobal {
                name: "g".into(),
                ty: integer(4, false),
                place: GlobalPlace::Named("g".into()),
            });
        }
        conclusion(&fixture)
    };
    assert!(starting_with(7).is_ok());
    assert!(matches!(starting_with(8), Err(Gap::Surroundings)));
}

#[test]
fn an_exported_candidate_must_be_called_as_the_reference_was() {
    let mut fixture = Fixture::new(&integer(4, false), [&zero, &zero]);
    for (side, convention) in fixture.sides.iter_mut().zip([Abi::C, "another"]) {
        side.callers.abi = Some(Abi {
            symbol: "f".into(),
            convention: convention.into(),
            non_null: Vec::new(),
        });
    }
    assert!(matches!(conclusion(&fixture), Err(Gap::Surroundings)));
}
