//! The schedule: which path runs next, and where paths wait for each other.

use std::collections::BTreeMap;
use std::rc::Rc;

use keq_budget::{Cost, charge};
use keq_ir::{Fault, Span, Stop, Terminator};
use keq_terms::Term;
use rustc_hash::FxHashSet;

use crate::shared::Probe;
use crate::summary::{Round, Summaries};
use crate::{End, Location, LoopId, ObjectId, Path, Recovery, State, World};

/// More paths than this, waiting at once, will not be decided in any reasonable time.
const MOST_PENDING_PATHS: usize = 20_000;
/// An exploration gets so many steps even on a budget that is spent.
const STEPS_BETWEEN_CHECKS: u32 = 256;

/// How far loops and recursion are followed.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The most iterations of one loop, and the deepest recursion.
    pub iterations: u32,
    /// The most among those that only some inputs make.
    pub symbolic_iterations: u32,
    /// The loops at whose heads paths end, instead of being unrolled.
    pub cuts: FxHashSet<LoopId>,
    /// Paths end at the head of any loop whose next round the other program could see.
    pub cuts_all: bool,
    /// Which of the others are summarised. A model of a path that skips rounds may be spurious.
    pub summaries: Summaries,
    /// With summaries, a loop that ends within so many iterations is unrolled instead.
    pub short: u32,
}

impl Limits {
    /// Unrolls every loop up to these numbers.
    pub fn unrolling(iterations: u32, symbolic_iterations: u32) -> Self {
        Self {
            iterations,
            symbolic_iterations,
            cuts: FxHashSet::default(),
            cuts_all: false,
            summaries: Summaries::None,
            short: 0,
        }
    }

    pub(crate) fn has_cuts(&self) -> bool {
        self.cuts_all || !self.cuts.is_empty()
    }
}

/// Why an exploration was given up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exhausted {
    /// The budget was spent, while a path was here.
    Budget(Option<Span>),
    /// More than this many paths could not be merged.
    Paths(usize),
}

/// Follows every path from `start` to its end. If `start` is at a cut, it runs on from there.
pub fn explore(world: &World, start: State, limits: &Limits) -> Result<Vec<Path>, Exhausted> {
    let program = start.program;
    let mut explorer = Explorer::new(world, limits);
    world.as_seen_by(program, || explorer.follow(start))?;
    let recoveries = Rc::new(explorer.recoveries);
    for path in &mut explorer.paths {
        path.recoveries = recoveries.clone();
    }
    if let Some(overseer) = world.overseer {
        overseer.review(world, program, &mut explorer.paths);
    }
    Ok(explorer.paths)
}

pub(crate) struct Explorer<'e, 'w> {
    pub world: &'e World<'w>,
    pub limits: &'e Limits,
    pub paths: Vec<Path>,
    pub recoveries: Vec<Recovery>,
    pending: BTreeMap<Location, Vec<State>>,
    waiting: usize,
    steps: u32,
    /// The object whose bounds are being checked, and the offset in it.
    pub accessed: Option<(ObjectId, Term)>,
    /// The input that holds the array whose subscript is being checked.
    pub indexed: Option<ObjectId>,
    /// The objects on the stack, and on the heap, that have ended since one was last made there.
    pub ended: [Vec<ObjectId>; 2],
    /// If it follows no path further.
    pub round: Option<Round>,
    /// If it only looks at one round of a loop.
    pub probe: Option<Probe>,
}

/// How a state came to the location that it runs from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arrival {
    /// It was put there, so a cut there does not end it.
    Resumed,
    Alone,
    /// Other states run from there too.
    InCompany,
}

/// Why a state does not go on.
pub(crate) enum Halt {
    /// Its paths are recorded, or pending as other states.
    Done,
    /// The whole exploration ends.
    Exhausted(Exhausted),
}

impl From<Exhausted> for Halt {
    fn from(exhausted: Exhausted) -> Self {
        Self::Exhausted(exhausted)
    }
}

pub(crate) type Step<T = ()> = Result<T, Halt>;

impl<'e, 'w> Explorer<'e, 'w> {
    pub fn new(world: &'e World<'w>, limits: &'e Limits) -> Self {
        Self {
            world,
            limits,
            paths: Vec::new(),
            pending: BTreeMap::new(),
            waiting: 0,
            steps: 0,
            recoveries: Vec::new(),
            accessed: None,
            indexed: None,
            ended: Default::default(),
            round: None,
            probe: None,
        }
    }

    pub fn follow(&mut self, start: State) -> Result<(), Exhausted> {
        self.run(start, Arrival::Resumed)?;
        self.drain()
    }

    fn drain(&mut self) -> Result<(), Exhausted> {
        while let Some((_, states)) = self.pending.pop_first() {
            self.waiting -= states.len();
            let states = crate::merge::merge_related(self.world, states);
            let arrival = if states.len() == 1 {
                Arrival::Alone
            } else {
                Arrival::InCompany
            };
            for state in states {
                self.run(state, arrival)?;
            }
        }
        Ok(())
    }

    /// Runs the state and all that it forks into at once, and merges them with no other path.
    pub fn run_apart(&mut self, state: State) -> Step {
        let others = std::mem::take(&mut self.pending);
        self.run(state, Arrival::Alone)?;
        self.drain()?;
        self.pending = others;
        Ok(())
    }

    /// Leaves the state until every path that can join it has come.
    pub fn park(&mut self, state: State) -> Step {
        charge(
            Cost::OBJECT,
            state.memory.iter().count() + state.frame.registers.len(),
        );
        self.waiting += 1;
        if self.waiting > MOST_PENDING_PATHS {
            return Err(Exhausted::Paths(MOST_PENDING_PATHS).into());
        }
        self.pending
            .entry(state.location())
            .or_default()
            .push(state);
        Ok(())
    }

    fn run(&mut self, state: State, arrival: Arrival) -> Result<(), Exhausted> {
        match self.run_to_join(state, arrival) {
            Ok(()) | Err(Halt::Done) => Ok(()),
            Err(Halt::Exhausted(exhausted)) => Err(exhausted),
        }
    }

    fn run_to_join(&mut self, mut state: State, arrival: Arrival) -> Step {
        let mut has_arrived = arrival != Arrival::Resumed;
        loop {
            if (self.round.as_ref()).is_some_and(|it| state.has_left(it))
                || has_arrived && (self.probe.as_mut()).is_some_and(|it| it.ends_at(&state))
            {
                return Err(Halt::Done);
            }
            if has_arrived
                && state.frame.index == 0
                && state.frame.code.is_header(state.frame.block)
            {
                self.begin_iteration(&mut state)?;
            }
            has_arrived = true;
            let is_join = self.run_block(&mut state)?;
            if is_join && (arrival == Arrival::InCompany || !self.pending.is_empty()) {
                return self.park(state);
            }
        }
    }

    /// Runs to the next block, call or return, and says whether other paths may arrive there too.
    fn run_block(&mut self, state: &mut State) -> Step<bool> {
        let code = state.frame.code.clone();
        let block = &code.function.blocks[state.frame.block.0];
        let depth = state.callers.len();
        self.world.note_visit(state);
        while let Some(instruction) = block.instructions.get(state.frame.index) {
            self.tick(state)?;
            self.execute(state, &instruction.action)?;
            if state.callers.len() > depth {
                return Ok(false);
            }
            state.frame.index += 1;
        }
        self.tick(state)?;
        match &block.terminator {
            Terminator::Jump(target) => state.jump(*target),
            Terminator::Switch {
                value,
                cases,
                otherwise,
            } => self.switch(state, *value, cases, *otherwise)?,
            Terminator::Return(values) => {
                state.note_return();
                return self.leave(state, values).map(|()| true);
            }
            Terminator::Stop(stop) => return self.end(state, End::Stopped(stop.clone())),
        }
        Ok(code.blocks[state.frame.block.0].predecessors.len() > 1)
    }

    fn tick(&mut self, state: &State) -> Step {
        charge(Cost::INSTRUCTION, 1);
        self.steps = self.steps.wrapping_add(1);
        if self.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.check_budget(state)?;
        }
        Ok(())
    }

    pub fn check_budget(&self, state: &State) -> Step {
        if self.world.is_spent() {
            Err(Exhausted::Budget(state.span()).into())
        } else {
            Ok(())
        }
    }

    /// Ends the state's path.
    pub fn end<T>(&mut self, state: &State, end: End) -> Step<T> {
        self.record(state, self.world.terms.truth(true), end);
        Err(Halt::Done)
    }

    /// Ends the state's path as one that we cannot follow.
    pub fn refuse<T>(&mut self, state: &State, what: impl Into<std::sync::Arc<str>>) -> Step<T> {
        self.end(state, End::Stopped(Stop::Unsupported(what.into())))
    }

    /// Records the part of the state's path on which `when` holds. Says if there may be such a part.
    pub fn record(&mut self, state: &State, when: Term, end: End) -> bool {
        let terms = self.world.terms;
        let condition = terms.and(state.condition.whole(), when);
        let is_possible = !self.world.is_false(condition);
        let goes_wrong = matches!(end, End::Stopped(Stop::Abort(_) | Stop::Undefined(_)));
        if !(is_possible || goes_wrong && self.world.audits) {
            return false;
        }
        let span = if matches!(end, End::Returned(_)) {
            state.exit_span.clone()
        } else {
            state.span()
        };
        let distinction = terms.and(state.condition.decisions(), when);
        let frames = state.callers.iter().map(|it| &**it).chain([&state.frame]);
        let unwound = frames.filter(|_| matches!(end, End::Stopped(Stop::Abort(_))));
        let cleanups = unwound.flat_map(|frame| &frame.code.function.cleanups);
        self.paths.push(Path {
            cleanups: cleanups.copied().collect(),
            uncovered: None,
            condition,
            distinction,
            trigger: match self.world.is_true(when) {
                true => state.condition.last_decision(),
                false => when,
            },
            calls: state.calls.clone(),
            breach: self.breach(state, when, &end),
            end,
            span,
            is_merged: state.is_merged,
            has_recovered: (state.condition.has_recovered()).unwrap_or(terms.truth(false)),
            recoveries: Rc::default(),
        });
        is_possible
    }

    /// Goes on where `condition` holds, and ends the rest of the path with `otherwise`.
    pub fn require_or_end(
        &mut self,
        state: &mut State,
        condition: Term,
        otherwise: impl FnOnce() -> End,
    ) -> Step {
        let world = self.world;
        if !world.is_true(condition) && self.record(state, world.terms.not(condition), otherwise())
        {
            state.condition = state.condition.require(world.terms, condition);
        }
        if world.is_false(condition) || world.is_false(state.condition.whole()) {
            Err(Halt::Done)
        } else {
            Ok(())
        }
    }

    /// Goes on where `condition` holds; elsewhere the program is undefined.
    pub fn require(&mut self, state: &mut State, condition: Term, fault: Fault) -> Step {
        self.require_or_end(state, condition, || End::Stopped(Stop::Undefined(fault)))
    }

    /// Goes on where `when` does not hold; there the program does something that we do not model.
    pub fn refuse_when(&mut self, state: &mut State, when: Term, what: &str) -> Step {
        self.require_or_end(state, self.world.terms.not(when), || {
            End::Stopped(Stop::Unsupported(what.into()))
        })
    }
}
