//! Running, splitting and narrowing.

use keq_explore::Limits;
use keq_ir::Extent;

use super::fixture::{Body, Fixture, by_running, integer, is_word, pointer, side, turn, zero};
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
