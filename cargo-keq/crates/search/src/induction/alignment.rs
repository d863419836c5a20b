//! Which side runs next, and when a loop is opened or closed.

use std::rc::Rc;

use keq_claim::invariant::Position;
use keq_claim::{Both, Role};
use keq_explore::{Location, LoopId, Origin, State};
use keq_kernel::Move;
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::induction::advisor::Search;
use crate::induction::characters::Catch;
use crate::induction::phases::Phase;
use crate::induction::{Diligence, cursors};

/// The most steps that a side takes alone before its loop is taken to be a long one.
const LONGEST_LAG: u32 = 3;
/// Likewise once the other side has ended, when it may be at the remainder after whole chunks.
const LONGEST_REMAINDER: u32 = 17;
const MOST_SPLITS: u32 = 3;
const MOST_CATCHES: u32 = 6;
const MOST_OPEN_LOOPS: usize = 8;
/// What is tried when the plain plan fails: the iterations peeled off each side, and thoroughness.
const VARIATIONS: [((u32, u32), bool); 6] = [
    ((1, 0), false),
    ((0, 1), false),
    ((0, 0), true),
    ((0, 1), true),
    ((1, 0), true),
    ((1, 1), true),
];

/// The same for a linked structure. Its first block may be none of the heap's.
const ALONG_LINKS: [(u32, u32); 5] = [(0, 0), (1, 1), (2, 2), (1, 2), (2, 1)];

/// How the iterations of two loops are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    /// The iterations that each side makes before the invariant holds.
    pub peeled: Both<u32>,
    /// The iterations that each side makes from one time that it holds to the next.
    pub ratio: Both<u32>,
    /// Whether to guess bounds from the constants in the code, which takes more rounds.
    pub is_thorough: bool,
    /// Whether it need hold only where the reference has yet to reach its end.
    pub is_rotated: bool,
}

#[derive(Clone)]
struct OpenLoop {
    plan: Plan,
    heads: Both<Option<(Location, LoopId)>>,
    /// The loops that each head is in.
    around: Both<Vec<LoopId>>,
    /// Where the present round began.
    start: Option<Rc<Position>>,
    laps: Both<u32>,
}

/// What one branch of a proof has done so far.
#[derive(Clone, Default)]
pub(crate) struct Memo {
    open: Vec<OpenLoop>,
    advanced: Option<Role>,
    /// The steps that a side has taken alone, with the other waiting.
    lag: u32,
    splits: u32,
    /// The moves that have gone into one [character](Catch).
    catches: u32,
    /// A loop that opens once these iterations have been peeled off.
    peeling: Option<OpenLoop>,
}

/// Where a side is, as one open loop sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    /// At the head, with iterations still to make.
    Owing,
    Done,
    /// At the head of a loop within.
    Inside,
    Outside,
}

fn head(state: &State) -> Option<(Location, LoopId)> {
    Some((state.location(), state.loops().last()?.0))
}

impl OpenLoop {
    fn status(&self, position: &Position, role: Role, quota: u32) -> Status {
        let (Some((location, id)), Some(state)) = (&self.heads[role], position.state(role)) else {
            return Status::Outside;
        };
        if state.location() == *location {
            if self.laps[role] >= quota {
                Status::Done
            } else {
                Status::Owing
            }
        } else if state
            .loops()
            .iter()
            .rev()
            .skip(1)
            .any(|(around, _)| around == id)
        {
            Status::Inside
        } else {
            Status::Outside
        }
    }

    fn count_lap(&mut self, position: &Position, role: Role) {
        let is_at_head = self.heads[role]
            .as_ref()
            .zip(position.state(role))
            .is_some_and(|(head, state)| head.0 == state.location());
        self.laps[role] += u32::from(is_at_head);
    }
}

impl Memo {
    pub(super) fn is_far_behind(&self) -> bool {
        self.lag > LONGEST_LAG
    }

    pub(super) fn plan(&self, depth: usize) -> Plan {
        self.open[depth].plan
    }

    /// The same, on a branch that never closes this loop.
    fn without(&self, depth: usize) -> Self {
        let mut rest = self.clone();
        rest.open[depth].heads = Both::twice(None);
        rest
    }

    fn advance(&self, role: Role) -> (Move, Self) {
        (
            Move::Advance(role),
            Self {
                advanced: Some(role),
                ..self.clone()
            },
        )
    }

    /// A step that the other side does not match.
    fn lag_behind(&self, role: Role, most: u32) -> Option<(Move, Self)> {
        (self.lag < most).then(|| {
            Self {
                lag: self.lag + 1,
                ..self.clone()
            }
            .advance(role)
        })
    }
}

impl Search<'_, '_> {
    pub(super) fn align(&self, position: &Position, memo: &Memo) -> Vec<(Move, Memo)> {
        let mut memo = memo.clone();
        if let Some(role) = memo.advanced.take() {
            memo.open
                .iter_mut()
                .chain(&mut memo.peeling)
                .for_each(|open| open.count_lap(position, role));
        }
        let is_of_text = |it: &&mut OpenLoop| it.plan.ratio == Both::twice(1) && self.reads_text();
        if let Some(open) = memo.open.last_mut().filter(is_of_text) {
            open.start.get_or_insert_with(|| position.clone().into());
        }
        if let Some(moves) = memo
            .peeling
            .take()
            .and_then(|next| self.peel(position, &memo, next))
        {
            return moves;
        }
        for (depth, open) in memo.open.iter().enumerate().rev() {
            let ratio = open.plan.ratio;
            let status = Both::from_fn(|role| open.status(position, role, ratio[role]));
            if let Some(role) = Role::BOTH.into_iter().find(|role| ratio[role.other()] == 0) {
                match status[role] {
                    Status::Owing => return vec![memo.advance(role)],
                    Status::Done => return self.close(position, &memo, depth),
                    Status::Inside => return self.alone(position, &memo, role, LONGEST_LAG),
                    Status::Outside => continue,
                }
            }
            // The side with the longer iterations goes first: if it leaves, the other has not run ahead.
            let order = if ratio.candidate < ratio.reference {
                [Role::Candidate, Role::Reference]
            } else {
                Role::BOTH
            };
            return match order.map(|role| status[role]) {
                [Status::Outside, Status::Outside] => continue,
                [Status::Done, Status::Done] => self.close(position, &memo, depth),
                [Status::Inside, Status::Inside] => self.together(position, &memo),
                [Status::Outside, _] => self.after_one_left(position, &memo, order[1], depth),
                [_, Status::Outside] => self.after_one_left(position, &memo, order[0], depth),
                [Status::Owing, _] => vec![memo.advance(order[0])],
                [_, Status::Owing] => vec![memo.advance(order[1])],
                [Status::Inside, Status::Done] => {
                    self.alone(position, &memo, order[0], LONGEST_LAG)
                }
                [Status::Done, Status::Inside] => {
                    self.alone(position, &memo, order[1], LONGEST_LAG)
                }
            };
        }
        match Role::BOTH
            .into_iter()
            .find(|role| position.state(role.other()).is_none())
        {
            Some(role) => match self
                .undecided_block(position)
                .filter(|_| memo.splits < MOST_SPLITS && memo.lag == 0)
            {
                Some(is_live) => vec![(
                    Move::Split(is_live),
                    Memo {
                        splits: memo.splits + 1,
                        ..memo
                    },
                )],
                None if memo.splits > 0 => self.alone(position, &memo, role, 1),
                None => self.alone(position, &memo, role, LONGEST_REMAINDER),
            },
            None => {
                let one_by_one = Role::BOTH
                    .into_iter()
                    .flat_map(|role| self.solo(position, &memo, role));
                self.together(position, &memo)
                    .into_iter()
                    .chain(one_by_one)
                    .collect()
            }
        }
    }

    /// The sides are back at the heads of the open loop at `depth`.
    fn close(&self, position: &Position, memo: &Memo, depth: usize) -> Vec<(Move, Memo)> {
        let (close, open) = ((Move::Close(depth), memo.clone()), &memo.open[depth]);
        if let Some(moves) = self.leave_early(position, memo, depth) {
            return moves;
        }
        let start = open.start.as_ref().filter(|_| memo.catches < MOST_CATCHES);
        let caught = Memo {
            catches: memo.catches + 1,
            ..memo.clone()
        };
        match start.map(|it| self.catch(it, position, open.laps)) {
            Some(Catch::Behind(role)) => return vec![caught.advance(role), close],
            Some(Catch::Either(is_level)) => return vec![(Move::Split(is_level), caught), close],
            Some(Catch::Level) | None => {}
        }
        match self.learners[depth].phase(position) {
            Phase::Either(is_next) if memo.splits < MOST_SPLITS => {
                let splits = memo.splits + 1;
                vec![
                    (
                        Move::Split(is_next),
                        Memo {
                            splits,
                            ..memo.clone()
                        },
                    ),
                    close,
                ]
            }
            Phase::Next => {
                let plan = Plan {
                    peeled: Both::twice(0),
                    ..memo.plan(depth)
                };
                let again = self.start(position, &memo.without(depth), plan);
                again.into_iter().chain([close]).collect()
            }
            _ => vec![close],
        }
    }

    /// Past their ends the sides' positions may differ. So a rotated loop is left from there, not closed.
    fn leave_early(
        &self,
        position: &Position,
        memo: &Memo,
        depth: usize,
    ) -> Option<Vec<(Move, Memo)>> {
        let world = &self.context.world;
        let is_possible = |case| {
            let answer = world.solve(&[position.condition, case], Effort::Brief);
            matches!(answer, Answer::Satisfiable(_))
        };
        let is_due = memo.plan(depth).is_rotated && memo.splits <= MOST_SPLITS;
        let stays = is_due.then(|| self.test_at_head(position))??;
        is_possible(world.terms.not(stays)).then_some(())?;
        let mut memo = memo.clone();
        memo.splits += 1;
        if is_possible(stays) {
            return Some(vec![(Move::Split(stays), memo)]);
        }
        memo.open[depth].laps = Both::twice(0);
        Some(vec![memo.advance(Role::Reference)])
    }

    /// When a block is live that the run has made on only some inputs. Which block a loop fills, and as
    /// which other, depends on that.
    fn undecided_block(&self, position: &Position) -> Option<Term> {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let is_possible = |case| {
            matches!(
                world.solve(&[position.condition, case], Effort::Brief),
                Answer::Satisfiable(_)
            )
        };
        let memories = Role::BOTH
            .into_iter()
            .filter_map(|role| position.memory(role));
        let made = memories
            .flat_map(|it| it.iter())
            .filter(|it| matches!(world.origin(it.0), Origin::Allocated { .. }));
        let mut lives = made
            .map(|it| it.1.is_live)
            .filter(|_| !self.context.is_alone());
        lives.find(|&it| is_possible(terms.not(it)) && is_possible(it))
    }

    /// The next step towards opening `next`. `None` if a side has left the loop on the way.
    fn peel(&self, position: &Position, memo: &Memo, next: OpenLoop) -> Option<Vec<(Move, Memo)>> {
        let status = Both::from_fn(|role| match next.heads[role] {
            Some(_) => next.status(position, role, next.plan.peeled[role]),
            None => Status::Done,
        });
        let mut memo = memo.clone();
        if status == Both::twice(Status::Done) {
            let moving = next.plan.ratio.map(|laps| laps > 0);
            memo.open.push(OpenLoop {
                laps: Both::twice(0),
                ..next
            });
            return Some(vec![(
                Move::Open(moving, self.counter_width_at(position)),
                Memo { lag: 0, ..memo },
            )]);
        }
        if let Some(left) = Role::BOTH
            .into_iter()
            .find(|&role| status[role] == Status::Outside)
        {
            let stayed = left.other();
            if next.heads[stayed].is_none() || status[stayed] == Status::Outside {
                return None;
            }
            return Some(
                Memo {
                    peeling: Some(next),
                    ..memo
                }
                .lag_behind(stayed, LONGEST_LAG + 1)
                .into_iter()
                .collect(),
            );
        }
        let owing = Role::BOTH
            .into_iter()
            .find(|&role| status[role] == Status::Owing)
            .filter(|_| status.reference != Status::Inside && status.candidate != Status::Inside);
        Some(
            owing
                .map(|role| {
                    Memo {
                        peeling: Some(next),
                        ..memo
                    }
                    .advance(role)
                })
                .into_iter()
                .collect(),
        )
    }

    fn start(&self, position: &Position, memo: &Memo, plan: Plan) -> Vec<(Move, Memo)> {
        if memo.open.len() >= MOST_OPEN_LOOPS {
            return Vec::new();
        }
        let heads = Both::from_fn(|role| {
            position
                .state(role)
                .and_then(head)
                .filter(|_| plan.ratio[role] > 0)
        });
        self.peel(
            position,
            &Memo {
                lag: 0,
                ..memo.clone()
            },
            OpenLoop {
                plan,
                heads,
                around: Both::from_fn(|role| {
                    let loops = position.state(role).map(State::loops);
                    loops.into_iter().flatten().map(|it| it.0).collect()
                }),
                start: None,
                laps: Both::twice(0),
            },
        )
        .unwrap_or_default()
    }

    /// The ways to pair the two loops that the sides are at.
    fn together(&self, position: &Position, memo: &Memo) -> Vec<(Move, Memo)> {
        let ratios = self.ratios(position);
        let plan = |ratio, (reference, candidate), is_thorough| Plan {
            peeled: Both::new(reference, candidate),
            ratio,
            is_thorough,
            is_rotated: false,
        };
        let is_linked = cursors::is_linked(self.context, self.harness);
        let along_links = ALONG_LINKS.map(|peeled| plan(Both::twice(1), peeled, false));
        let unpeeled = ratios.iter().map(|&ratio| plan(ratio, (0, 0), false));
        let likeliest =
            VARIATIONS.map(|(peeled, is_thorough)| plan(ratios[0], peeled, is_thorough));
        let rotated = (!is_linked && self.may_overshoot(position)).then(|| Plan {
            is_rotated: true,
            ..plan(Both::twice(1), (0, 0), false)
        });
        let others = ratios[1..].iter().flat_map(|&ratio| {
            VARIATIONS
                .map(|(peeled, _)| plan(ratio, peeled, true))
                .into_iter()
                .take(3)
        });
        let mut moves: Vec<_> = (along_links.into_iter().filter(|_| is_linked))
            .chain(
                unpeeled
                    .chain(rotated)
                    .chain(likeliest)
                    .chain(others)
                    .filter(|it| !is_linked || !along_links.contains(it)),
            )
            .flat_map(|plan| self.start(position, memo, plan))
            .collect();
        // A flat loop may go with the inner one of two.
        let nests = Both::from_fn(|role| self.has_inner_loop(position, role));
        let nested = Role::BOTH
            .into_iter()
            .find(|&role| nests[role] && !nests[role.other()]);
        if let Some(role) = nested {
            let (at, most) = match self.leaves_reading_to_inner(position, role) {
                true => (0, LONGEST_LAG),
                false => (moves.len().min(1), 1),
            };
            moves.splice(at..at, memo.lag_behind(role, most));
        }
        moves
    }

    /// The ways to run one side through its loop while the other waits.
    fn solo(&self, position: &Position, memo: &Memo, role: Role) -> Vec<(Move, Memo)> {
        let only = |count| Both::from_fn(|own| if own == role { count } else { 0 });
        self.start(
            position,
            memo,
            Plan {
                peeled: only((self.diligence == Diligence::Unrolling).into()),
                ratio: only(1),
                is_thorough: self.diligence != Diligence::Plain,
                is_rotated: false,
            },
        )
    }

    /// A few more steps may end the side's loop. If not, it needs an invariant of its own.
    fn alone(&self, position: &Position, memo: &Memo, role: Role, most: u32) -> Vec<(Move, Memo)> {
        if self.context.is_alone() {
            return self.solo(position, memo, role);
        }
        let solo = if memo.lag == 0 {
            self.solo(position, memo, role)
        } else {
            Vec::new()
        };
        memo.lag_behind(role, most)
            .into_iter()
            .chain(solo)
            .collect()
    }

    /// One side has left the open loop at `depth`, and `stayed` has not.
    fn after_one_left(
        &self,
        position: &Position,
        memo: &Memo,
        stayed: Role,
        depth: usize,
    ) -> Vec<(Move, Memo)> {
        let quota = memo.open[depth].plan.ratio[stayed];
        let catching_up = memo.lag_behind(stayed, 2 * quota + LONGEST_LAG - 1);
        let is_at_new_loop = position
            .state(stayed.other())
            .and_then(head)
            .is_some_and(|own| {
                memo.open
                    .iter()
                    .all(|open| open.heads[stayed.other()].as_ref() != Some(&own))
            });
        let (left, open) = (stayed.other(), &memo.open[depth]);
        let status = open.status(position, stayed, quota);
        if !is_at_new_loop || status == Status::Inside {
            return catching_up.into_iter().collect();
        }
        // From a loop around it, a side may come back.
        if (position.state(left).and_then(head)).is_some_and(|it| open.around[left].contains(&it.1))
        {
            return memo
                .lag_behind(left, LONGEST_LAG)
                .into_iter()
                .chain(catching_up)
                .collect();
        }
        // One loop may go with two in a row. The first may or may not have taken the element at which it ended.
        if quota == 1 && memo.lag == 0 {
            // As `collect` does once it has its first element, the side goes on in the inner one of two.
            if status == Status::Done
                && self.has_inner_loop(position, left)
                && !self.has_inner_loop(position, stayed)
            {
                let entering = memo.advance(left);
                return [entering].into_iter().chain(catching_up).collect();
            }
            let late = if status == Status::Done { left } else { stayed };
            let plans = [0, 1].map(|laps| Plan {
                peeled: Both::from_fn(|role| if role == late { laps } else { 0 }),
                ratio: Both::twice(1),
                ..open.plan
            });
            let paired = plans.map(|plan| self.start(position, &memo.without(depth), plan));
            let mut moves = Vec::from_iter(paired.into_iter().flatten());
            let is_last = status == Status::Done && self.comes_round(position, stayed);
            let at = if is_last { moves.len().min(1) } else { 0 };
            moves.splice(at..at, catching_up);
            return moves;
        }
        // The rest of a loop with short iterations often goes with a second loop on the other side.
        if memo.lag == 0 {
            let mut behind = Both::twice(0);
            behind[stayed] = quota;
            let plans = [Both::twice(0), behind].map(|peeled| Plan {
                peeled,
                ratio: Both::twice(1),
                is_thorough: false,
                is_rotated: false,
            });
            let rest = memo.without(depth);
            let paired = self.together(position, &rest).into_iter().take(1).chain(
                plans
                    .into_iter()
                    .flat_map(|plan| self.start(position, &rest, plan)),
            );
            return paired.chain(catching_up).collect();
        }
        catching_up.into_iter().collect()
    }
}
