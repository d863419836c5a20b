//! Running, splitting and narrowing.

use std::sync::Arc;

use keq_claim::Detail;
use keq_explore::Limits;
use keq_ir::{Expression, Extent, FunctionBuilder, Operand, Terminator, Type, TypeKind};

use super::fixture::{
    Body, Fixture, by_running, filed, integer, is_word, pointer, side, turn, zero,
};
use crate::{Goal, Split, Splitting, Theorem};

const ALL: Splitting = Splitting {
    ceiling: 100,
    is_cut_short: false,
    most_cases: 4,
    is_shallow: false,
    parts: 2,
};

/// The reference gives 0 for a slice, and the candidate 1 if it has this length.
fn differing_at(length: u128, longest: Option<u64>) -> Fixture {
    let slice = pointer(Extent::Slice { length_at: 8 });
    let mut fixture = Fixture::new(&slice, [&zero, &is_word(8, length) as Body]);
    (fixture.options.longest).extend(longest.map(|most| ("x".to_owned(), most)));
    fixture
}

fn theorems(split: &Split) -> Vec<Theorem> {
    Vec::from_iter(split.goals().filter_map(|goal| by_running(&goal.unwrap())))
}

fn lengths(goal: &Goal, how: Splitting) -> Option<Vec<String>> {
    let split = goal.split(how).unwrap()?;
    Some(
        split
            .cases()
            .map(|case| case.description.concat())
            .collect(),
    )
}

#[test]
fn a_run_agrees_only_once_every_question_is_ruled_out() {
    assert!(differing_at(4, Some(3)).attempt(|_, goal| by_running(goal).is_some()));
    differing_at(3, Some(3)).attempt(|_, goal| {
        goal.check_domains().unwrap();
        let mut run = goal.run(&Limits::unrolling(8, 3)).unwrap();
        assert!(run.agree().is_none());
        assert_eq!(run.answer(|_| true, turn().budget), Some(0));
        assert!(run.questions()[0].model().is_some() && run.agree().is_none());
    });
}

#[test]
fn nothing_agrees_before_the_domains_do() {
    let mut fixture = Fixture::new(&integer(4, false), [&zero, &zero]);
    fixture.attempt(|_, goal| {
        let run = goal.run(&Limits::unrolling(8, 3)).unwrap();
        assert!(run.agree().is_none());
        assert!(goal.check_domains().unwrap().is_none() && run.agree().is_some());
    });
    fixture.sides[0] = side(integer(4, true), None);
    fixture.attempt(|_, goal| {
        assert!(goal.check_domains().unwrap().is_some());
        assert!(by_running(goal).is_none());
    });
}

#[test]
fn a_part_inherits_only_domains_that_were_checked() {
    differing_at(9, Some(3)).attempt(|_, goal| {
        let agrees = || {
            let part = goal.with_lengths(&[2]).unwrap();
            let run = part.run(&Limits::unrolling(8, 3)).unwrap();
            run.agree().is_some()
        };
        assert!(!agrees());
        goal.check_domains().unwrap();
        assert!(agrees());
    });
}

#[test]
fn a_split_has_a_case_for_every_length() {
    differing_at(9, Some(3)).attempt(|_, goal| {
        let expected = Vec::from_iter((0..=3).map(|length| format!("x.len() == {length}")));
        assert_eq!(lengths(goal, ALL), Some(expected));
        assert_eq!(
            lengths(
                goal,
                Splitting {
                    most_cases: 3,
                    ..ALL
                }
            ),
            None
        );
        assert_eq!(lengths(goal, Splitting { ceiling: 2, ..ALL }), None);
    });
}

#[test]
fn a_split_finds_each_length_once_in_whatever_order_the_solver_gives_them() {
    differing_at(9, Some(90)).attempt(|_, goal| {
        let expected = Vec::from_iter((0..=90).map(|length| format!("x.len() == {length}")));
        assert_eq!(
            lengths(
                goal,
                Splitting {
                    most_cases: 91,
                    ..ALL
                }
            ),
            Some(expected)
        );
    });
}

#[test]
fn a_split_needs_the_theorem_of_each_case() {
    differing_at(9, Some(3)).attempt(|_, goal| {
        let split = goal.split(ALL).unwrap().unwrap();
        let mut all = theorems(&split);
        assert!(split.join(&all).is_some());
        assert!(split.join(&all[..3]).is_none() && split.join(&[]).is_none());
        all[3] = theorems(&split).remove(2);
        assert!(split.join(&all).is_none());
    });
}

#[test]
fn short_cases_do_not_prove_the_long_ones() {
    differing_at(9, None).attempt(|_, goal| {
        assert!(
            goal.split(Splitting { ceiling: 3, ..ALL })
                .unwrap()
                .is_none()
        );
        let short = Splitting {
            ceiling: 3,
            is_cut_short: true,
            ..ALL
        };
        let split = goal.split(short).unwrap().unwrap();
        let all = theorems(&split);
        assert!(all.len() == 4 && split.join(&all).is_none());
    });
}

#[test]
fn the_cases_of_another_pair_prove_nothing() {
    let others =
        differing_at(9, Some(3)).attempt(|_, goal| theorems(&goal.split(ALL).unwrap().unwrap()));
    differing_at(3, Some(3)).attempt(|_, goal| {
        assert!(goal.split(ALL).unwrap().unwrap().join(&others).is_none());
    });
}

#[test]
fn a_length_is_narrowed_only_to_a_width_that_it_fits() {
    let width = |longest| {
        differing_at(0, Some(longest)).attempt(|_, goal| {
            let (world, narrowed) = (
                &goal.context().world,
                goal.with_narrow_lengths(&[8, 16]).unwrap(),
            );
            assert!(narrowed.case() == goal.case());
            let length = narrowed.harness().open_lengths(world).next().unwrap();
            u128::BITS - world.terms.range(length.term).1.leading_zeros()
        })
    };
    assert_eq!([255, 256, 1 << 16].map(width), [8, 16, 63]);
}

/// A slice of slices, whose inputs are partial until its length is known.
fn rows() -> Arc<Type> {
    let row = pointer(Extent::Slice { length_at: 8 });
    let mut rows = Type::clone(&row);
    if let TypeKind::Pointer(outer) = &mut rows.kind {
        outer.target = row;
    }
    rows.into()
}

#[test]
fn partial_inputs_give_no_theorem() {
    Fixture::new(&rows(), [&zero, &zero]).attempt(|_, goal| {
        assert!(goal.harness().is_partial && by_running(goal).is_none());
        assert!(by_running(&goal.with_lengths(&[1]).unwrap()).is_some());
    });
}

#[test]
fn a_split_pins_the_lengths_that_others_bring_to_light() {
    let short = Splitting {
        ceiling: 1,
        is_cut_short: true,
        ..ALL
    };
    Fixture::new(&rows(), [&zero, &zero]).attempt(|_, goal| {
        let count = |how| lengths(goal, how).map(|cases| cases.len());
        let is_shallow = true;
        assert_eq!(count(short), Some(3));
        assert_eq!(
            count(Splitting {
                is_shallow,
                ..short
            }),
            Some(2)
        );
        assert_eq!(
            count(Splitting {
                most_cases: 2,
                ..short
            }),
            None
        );
    });
}

#[test]
fn a_split_of_two_lengths_starts_with_the_least_sums() {
    let mut fixture = differing_at(9, Some(2));
    for side in &mut fixture.sides {
        side.parameters.push(side.parameters[0].clone());
        side.parameters[1].name = "y".into();
    }
    fixture.options.longest.push(("y".into(), 2));
    fixture.attempt(|_, goal| {
        let cases = lengths(
            goal,
            Splitting {
                most_cases: 9,
                ..ALL
            },
        )
        .unwrap();
        let sum = |case: &String| case.chars().filter_map(|it| it.to_digit(10)).sum::<u32>();
        assert_eq!(
            Vec::from_iter(cases.iter().map(sum)),
            [0, 1, 1, 2, 2, 2, 3, 3, 4]
        );
    });
}

#[test]
fn a_split_without_cases_needs_the_domains_if_they_can_be_checked() {
    let without_inputs = |ty| {
        let mut fixture = Fixture::new(&ty, [&zero, &zero]);
        let mut code = FunctionBuilder::new("never");
        let [_, result] = [(); 2].map(|()| code.parameter(64, None));
        code.store(result.into(), Operand::constant(0, 8), 1);
        code.terminate(Terminator::Return(Vec::new()));
        fixture.programs[1].add_function(code.finish());
        fixture.sides[1].precondition = Some(Expression {
            entry: "never".into(),
            text: "false".into(),
            ty: integer(1, false),
        });
        fixture
    };
    let joins = |goal: &Goal| goal.split(ALL).unwrap().unwrap().join(&[]).is_some();
    without_inputs(pointer(Extent::Slice { length_at: 8 })).attempt(|_, goal| {
        assert!(!joins(goal));
        assert!(goal.check_domains().unwrap().is_none() && joins(goal));
    });
    assert!(without_inputs(rows()).attempt(|_, goal| joins(goal)));
}

#[test]
fn only_a_split_that_covers_its_goal_is_traced() {
    let mut fixture = differing_at(9, Some(3));
    fixture.options.trace = Some(Detail::Brief);
    fixture.attempt(|_, goal| {
        let traced = |how| filed(goal, || _ = goal.split(how)) > 0;
        assert!(traced(ALL));
        assert!(!traced(Splitting {
            most_cases: 3,
            ..ALL
        }));
        assert!(!traced(Splitting {
            is_cut_short: true,
            ..ALL
        }));
    });
}
