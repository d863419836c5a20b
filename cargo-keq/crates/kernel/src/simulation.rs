//! Proofs that two sides do the same steps on a shared memory.
//!
//! # Why it is sound
//!
//! A proof is a graph. Each node stands for a set of pairs of states, and both sides are run on from all
//! of them. The judge settles the inputs on which both end, and each that is left comes to an arrival. An
//! arrival is justified by running one side on, by publishing some objects, or by being in a node's set.
//! A node's variables are made after all else that it mentions, so nothing depends on them unseen.
//!
//! Once all that can be reached from the start is justified, a finite run follows the graph to an end.
//! An infinite one passes nodes for ever. Both sides move after each, and have made the same calls there.

use keq_claim::invariant::{Filling, Invariant, Position, Scope, Slot};
use keq_claim::shared::{Judge, Meeting};
use keq_claim::{Both, Checked, Role};
use keq_explore::sameness::same_states;
use keq_explore::{ObjectId, State};

/// Names an arrival of a [`Simulation`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Arrival(usize);

/// Names one of its nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node(usize);

/// What a side can move into the shared memory at any time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    /// This object.
    Object(Role, ObjectId),
    /// All that its variable with this index may lead to.
    Variable(Role, usize),
}

#[derive(Clone)]
enum Fate {
    Open,
    Replaced(Vec<Arrival>),
    Closed(Node),
}

struct Set {
    scope: Scope,
    base: Position,
    invariant: Invariant,
    arrivals: Option<Vec<Arrival>>,
}

/// A proof in the making. What the search abandons is just not reached.
pub struct Simulation<'s, 'w> {
    judge: Judge<'s, 'w>,
    first: Vec<Arrival>,
    arrivals: Vec<(Meeting, Fate)>,
    nodes: Vec<Set>,
}

impl<'s, 'w> Simulation<'s, 'w> {
    pub(crate) fn start(judge: Judge<'s, 'w>, states: Both<State>) -> Checked<Self> {
        let condition = states.reference.condition();
        let meetings = judge.step(states, condition)?;
        let mut simulation = Self {
            judge,
            first: Vec::new(),
            arrivals: Vec::new(),
            nodes: Vec::new(),
        };
        simulation.first = simulation.add(meetings);
        Ok(simulation)
    }

    fn add(&mut self, meetings: Vec<Meeting>) -> Vec<Arrival> {
        let first = self.arrivals.len();
        self.arrivals
            .extend(meetings.into_iter().map(|it| (it, Fate::Open)));
        (first..self.arrivals.len()).map(Arrival).collect()
    }

    fn replace(&mut self, arrival: Arrival, meetings: Vec<Meeting>) -> Vec<Arrival> {
        let all = self.add(meetings);
        self.arrivals[arrival.0].1 = Fate::Replaced(all.clone());
        all
    }

    /// What judges its paths.
    pub fn judge(&self) -> &Judge<'s, 'w> {
        &self.judge
    }

    /// Where the sides come to from their starts.
    pub fn first(&self) -> &[Arrival] {
        &self.first
    }

    /// Where they are.
    pub fn meeting(&self, arrival: Arrival) -> &Meeting {
        &self.arrivals[arrival.0].0
    }

    /// Runs one side on.
    pub fn advance(&mut self, arrival: Arrival, role: Role) -> Checked<Vec<Arrival>> {
        let meetings = self.judge.advance(self.meeting(arrival), role)?;
        Ok(self.replace(arrival, meetings))
    }

    /// Exposes these in order, and shows that the shared memory is then the same on both sides. `seen` is
    /// told of each object that has been published, with its address.
    pub fn level(
        &mut self,
        arrival: Arrival,
        exposures: &[Exposure],
        mut seen: impl FnMut(Role, ObjectId, keq_terms::Term),
    ) -> Checked<Arrival> {
        let world = &self.judge.context.world;
        let mut meeting = self.judge.change(self.meeting(arrival), |role, state| {
            for &exposure in exposures {
                match exposure {
                    Exposure::Object(own, id) if own == role => state.publish(world, id)?,
                    Exposure::Variable(own, index) if own == role => {
                        let variable = state.variables(world).swap_remove(index);
                        let value = state.expose(world, variable.value)?;
                        state.assign(&variable, value);
                    }
                    _ => {}
                }
            }
            (state.settle(world)?.into_iter()).for_each(|(id, address)| seen(role, id, address));
            Ok(())
        })?;
        self.judge.check_level(&meeting)?;
        if let Some(theirs) = meeting.position.state(Role::Reference).cloned() {
            (meeting.position.state_mut(Role::Candidate).iter_mut())
                .for_each(|it| it.take_shared(&theirs));
        }
        Ok(self.replace(arrival, vec![meeting])[0])
    }

    /// A node for the states like `base`, as far as the invariant does not make them more general.
    pub fn open(&mut self, base: Position, invariant: impl FnOnce(Scope) -> Invariant) -> Node {
        let world = &self.judge.context.world;
        let scope = Scope::new(world, world.fresh_number(), 1);
        let invariant = invariant(scope);
        self.nodes.push(Set {
            scope,
            base,
            invariant,
            arrivals: None,
        });
        Node(self.nodes.len() - 1)
    }

    /// Runs both sides on from all the node's states. `None` if its invariant does not fit them.
    pub fn explore(&mut self, node: Node) -> Option<Checked<Vec<Arrival>>> {
        let (context, set) = (self.judge.context, &self.nodes[node.0]);
        let (general, facts) =
            (set.invariant).fill(&context.world, set.scope, &set.base, Filling::Arbitrary)?;
        let states = Both::try_from_fn(|role| general.state(role).cloned().ok_or(())).ok()?;
        let arrivals =
            (self.judge.step(states.map(|it| context.afresh(it)), facts)).map(|it| self.add(it));
        self.nodes[node.0].arrivals = arrivals.as_ref().ok().cloned();
        Some(arrivals)
    }

    /// Shows that the arrival is in the node's set.
    pub fn close(&mut self, arrival: Arrival, node: Node) -> Checked {
        let (judge, meeting) = (&self.judge, self.meeting(arrival));
        let (world, terms) = (&judge.context.world, judge.context.world.terms);
        judge.check_level(meeting)?;
        judge.check_stretch(meeting)?;
        let goals = self.obligations(&meeting.position, &self.nodes[node.0]);
        let goal = terms.all(goals.ok_or_else(|| judge.unrelated(meeting))?);
        let known = meeting.position.condition;
        let holds = |goal| world.rules_out(&[known], terms.not(goal), judge.effort());
        let is_evident = world
            .solver()
            .refutes_by_logic(&[known, terms.not(goal)], world.budget());
        if !is_evident && !terms.conjuncts(goal).into_iter().all(holds) {
            return Err(judge.unrelated(meeting));
        }
        self.arrivals[arrival.0].1 = Fate::Closed(node);
        Ok(())
    }

    fn obligations(&self, actual: &Position, set: &Set) -> Option<Vec<keq_terms::Term>> {
        let world = &self.judge.context.world;
        let filling = Filling::From(actual, set.scope.counter);
        let (expected, facts) = (set.invariant).fill(world, set.scope, &set.base, filling)?;
        // No defined run of the reference depends on its uninitialised bits, so they may be any.
        let (slots, mut actual) = (set.invariant.slots.iter().map(|it| it.0), actual.clone());
        let theirs = Vec::from_iter(slots.filter(|it: &Slot| it.role() == Role::Reference));
        actual.initialise(world, &theirs, &expected)?;
        let mut all = vec![facts];
        for role in Role::BOTH {
            all.extend(same_states(
                world,
                expected.state(role)?,
                actual.state(role)?,
            ));
        }
        Some(all)
    }

    /// Whether all that can be reached is justified.
    pub(crate) fn is_complete(&self) -> bool {
        let (mut pending, mut is_met) = (self.first.clone(), vec![false; self.nodes.len()]);
        while let Some(arrival) = pending.pop() {
            let next = match &self.arrivals[arrival.0].1 {
                Fate::Open => None,
                Fate::Replaced(all) => Some(all),
                Fate::Closed(node) if std::mem::replace(&mut is_met[node.0], true) => continue,
                Fate::Closed(node) => self.nodes[node.0].arrivals.as_ref(),
            };
            let Some(next) = next else { return false };
            pending.extend(next);
        }
        true
    }
}
