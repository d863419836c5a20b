//! An advisor that plays fixed moves, and notes what it is asked.

use keq_budget::Budget;
use keq_claim::invariant::{Hold, Invariant, Position, Scope, Slot};
use keq_claim::{Both, Role};
use keq_explore::{Limits, World};
use keq_terms::{Model, Term};

use super::fixture::{WIDTH, turn};
use crate::{Advisor, Failure, Goal, Move};

pub const fn open(reference: bool, candidate: bool) -> Move {
    let moving = Both {
        reference,
        candidate,
    };
    Move::Open(moving, WIDTH)
}

pub const BOTH_MOVE: Move = open(true, true);
pub const REFERENCE: Move = Move::Advance(Role::Reference);
pub const CANDIDATE: Move = Move::Advance(Role::Candidate);
pub const IN_STEP: &[Move] = &[BOTH_MOVE, REFERENCE, CANDIDATE, Move::Close(0)];
pub const ONE_SIDED: &[Move] = &[open(false, true), CANDIDATE, Move::Close(0)];

/// An open loop.
pub struct Head<'h, 'w> {
    pub world: &'h World<'w>,
    pub scope: Scope,
    pub entry: Position,
}

impl Head<'_, '_> {
    pub fn slot(&self, role: Role, name: &str) -> Slot {
        let variables = self.entry.state(role).unwrap().variables(self.world);
        let index = (variables.iter()).position(|it| it.name.as_deref() == Some(name));
        Slot::Variable(role, index.unwrap())
    }

    pub fn variable(&self, role: Role, name: &str) -> Term {
        (self.scope).variable(self.world, self.slot(role, name), WIDTH)
    }

    /// That the registers of these names hold the same on both sides.
    pub fn equal(&self, names: &[&str]) -> Invariant {
        let both = |name: &&str| {
            let shared = Hold::Defined(self.variable(Role::Reference, name));
            [
                (self.slot(Role::Reference, name), Hold::Free),
                (self.slot(Role::Candidate, name), shared),
            ]
        };
        Invariant {
            slots: names.iter().flat_map(both).collect(),
            ..Invariant::default()
        }
    }
}

pub type Claim<'c> = &'c dyn Fn(&Head) -> Invariant;

/// Plays `moves`. Once a side has ended where both move, it advances the other twice at most.
pub struct Script<'s, 'w> {
    goal: &'s Goal<'s, 'w>,
    moves: &'s [Move],
    /// Each is tried once the one before it is not kept.
    claims: &'s [Claim<'s>],
    heads: Vec<Head<'s, 'w>>,
    pub limits: Both<Limits>,
    /// Where it was asked for a move, in the latest try.
    pub asked: Vec<Position>,
}

impl<'s, 'w> Script<'s, 'w> {
    pub fn new(goal: &'s Goal<'s, 'w>, moves: &'s [Move], claims: &'s [Claim<'s>]) -> Self {
        goal.check_domains().unwrap();
        Self {
            goal,
            moves,
            claims,
            heads: Vec::new(),
            limits: Both::twice(Limits::unrolling(8, 1)),
            asked: Vec::new(),
        }
    }

    /// Applies the rule, cutting each loop that it asks for.
    pub fn play<T>(&mut self, rule: impl Fn(&Goal, &mut Self) -> Result<T, Failure>) -> Option<T> {
        loop {
            self.asked.clear();
            match rule(self.goal, self) {
                Err(Failure::Uncut(role, Some(id))) => assert!(self.limits[role].cuts.insert(id)),
                result => return result.ok(),
            }
        }
    }

    pub fn is_accepted(&mut self) -> bool {
        self.play(|goal, script| goal.induct(script, &0)).is_some()
    }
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
        self.asked.push(position.clone());
        let is_left = |role: &Role| position.state(role.other()).is_none();
        let step = match Role::BOTH.into_iter().find(is_left) {
            Some(role) if self.moves != ONE_SIDED && played < self.moves.len() + 2 => {
                Some(Move::Advance(role))
            }
            _ => self.moves.get(played).copied(),
        };
        step.map(|step| (step, played + 1)).into_iter().collect()
    }

    fn open(&mut self, depth: usize, scope: Scope, entry: &Position, _: &usize) {
        self.heads.truncate(depth);
        self.heads.push(Head {
            world: &self.goal.context().world,
            scope,
            entry: entry.clone(),
        });
    }

    fn invariant(&mut self, depth: usize) -> Invariant {
        self.claims[0](&self.heads[depth])
    }

    fn weaken(&mut self, _: usize, _: &Position, _: Option<Model>) -> bool {
        let has_another = self.claims.len() > 1;
        self.claims = &self.claims[usize::from(has_another)..];
        has_another
    }

    fn proven(&mut self, _: usize) {}
}
