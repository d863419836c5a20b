//! The contexts in which a theorem means what it says, and the step from there to a [`Proof`].

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use keq_claim::compare::FirstValues;
use keq_claim::lemma::Claim;
use keq_claim::shared::Judge;
use keq_claim::{Both, Checked, Context, Pair, Purpose, Setup, SetupError, Trial, Turn, abi, bind};
use keq_explore::shared::Aim;
use keq_ir::{Fault, Span};
use keq_solver::{Answer, Session};
use serde::{Deserialize, Serialize};

use crate::Simulation;
use crate::agreement::{Agreement, Callees, Counsellor, Cutter};
use crate::goal::{Goal, Theorem};
use crate::lemma::Lemma;

/// That a pair is equivalent. Besides [`Attempt::conclude`], only reading a stored one gives one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proof;

/// Why a theorem gives no proof, or no lemma.
pub enum Gap {
    /// It is about other inputs, another context or another kind of goal.
    OtherGoal,
    /// It leaves out `errno`, or some arrangements of the pointers.
    Incomplete,
    /// It rests on a hypothesis that is not discharged.
    Hypothesis,
    /// The functions have these effects, which is more than their hypothesis allows.
    Effects(keq_claim::lemma::Effects),
    /// The functions reach something that is no input of their lemma.
    Unconfined,
    /// No real input is known on which the reference is defined.
    Vacuous,
    /// The callers cannot call the candidate, or a bound global may start with another value.
    Surroundings,
    /// The signatures bind, but not as their names suggest.
    Binding(SetupError),
}

/// That the real functions have an input.
pub struct Input {
    maker: Rc<()>,
    /// The reference was seen to be defined on it.
    is_defined: bool,
}

/// Makes the proofs and the lemmas of one pair.
pub struct Kernel<'k> {
    pair: &'k Pair<'k>,
    terms: &'k Session,
    pub(crate) identity: Rc<()>,
    numbered: Cell<usize>,
}

/// A context in which nothing but the kernel's lemmas stands in for calls.
pub struct Attempt<'a, 'w> {
    pub(crate) kernel: &'a Kernel<'a>,
    /// Without one, it is about the pair.
    pub(crate) claim: Option<&'a Claim>,
    pub(crate) lemmas: &'a [Rc<Lemma>],
    pub(crate) trial: Option<&'a Trial<'a>>,
    /// Set if the sides share a memory.
    cutter: Option<&'a Cutter<'a>>,
    context: &'a Context<'w>,
    goal: Checked<Goal<'a, 'w>>,
    undefined: OnceCell<Option<(Fault, Option<Span>)>>,
}

impl<'k> Kernel<'k> {
    /// All its contexts share `terms`.
    pub fn new(pair: &'k Pair<'k>, terms: &'k Session) -> Self {
        Self {
            pair,
            terms,
            identity: Rc::new(()),
            numbered: Cell::new(0),
        }
    }

    pub(crate) fn next_number(&self) -> usize {
        self.numbered.update(|last| last + 1);
        self.numbered.get()
    }

    /// Does `work` on the claim, or else on the pair. Of `lemmas`, only this kernel's stand in for calls.
    pub fn attempt<T>(
        &self,
        claim: Option<&Claim>,
        lemmas: &[Rc<Lemma>],
        turn: &Turn,
        work: impl FnOnce(&Attempt) -> T,
    ) -> Result<T, SetupError> {
        let own = (lemmas.iter()).filter(|it| Rc::ptr_eq(&it.maker, &self.identity));
        let lemmas = Vec::from_iter(own.cloned());
        let summaries = lemmas.iter().map(|it| it.summary()).collect();
        let trial = Trial::new(summaries, claim, &self.pair.options);
        let trial = Some(&trial).filter(|_| claim.is_some() || !lemmas.is_empty());
        let setup = Setup {
            pair: self.pair,
            terms: self.terms,
            purpose: trial.map_or(Purpose::Verdict, |_| Purpose::Trial(claim)),
            overseer: trial.map(|it| it as _),
            turn,
            sharing: None,
        };
        setup.run(|context| {
            (lemmas.iter()).for_each(|it| context.world.rely_on(&it.reliances));
            let goal = Goal::whole(context);
            if let (Some(trial), Ok(goal)) = (trial, &goal) {
                trial.begin(goal.harness());
            }
            work(&Attempt {
                kernel: self,
                claim,
                lemmas: &lemmas,
                trial,
                cutter: None,
                context,
                goal,
                undefined: OnceCell::new(),
            })
        })
    }
}

impl Kernel<'_> {
    /// Does `work` on the pair, whose numbers lead into a shared memory.
    pub fn attempt_shared<T>(
        &self,
        counsellor: &dyn Counsellor,
        turn: &Turn,
        work: impl FnOnce(&Attempt) -> T,
    ) -> Result<T, SetupError> {
        let cutter = Cutter::new(self.pair, counsellor);
        let setup = Setup {
            overseer: Some(&cutter),
            sharing: Some(Aim::Proof),
            ..Setup::inlined(self.pair, self.terms, turn)
        };
        setup.run(|context| {
            work(&Attempt {
                kernel: self,
                claim: None,
                lemmas: &[],
                trial: None,
                cutter: Some(&cutter),
                context,
                goal: Goal::whole(context),
                undefined: OnceCell::new(),
            })
        })
    }
}

impl<'a, 'w> Attempt<'a, 'w> {
    /// With a shared memory: has `search` complete a simulation on the inputs of one of its goals.
    pub fn simulate(
        &self,
        goal: &Goal,
        search: impl FnOnce(&mut Simulation) -> Checked,
    ) -> Checked<Option<Theorem>> {
        let (context, harness) = (goal.context(), goal.harness());
        let Some(cutter) = self
            .cutter
            .filter(|_| std::ptr::addr_eq(context, self.context))
        else {
            return Ok(None);
        };
        let starts = Both::try_from_fn(|role| context.start(harness, role))?;
        let mut simulation = Simulation::start(Judge::new(context, Some(harness)), starts)?;
        search(&mut simulation)?;
        let is_proven = simulation.is_complete()
            && !harness.is_partial
            && cutter.grounds(context)?.0.is_empty();
        simulation.judge().check_apart()?;
        if is_proven && simulation.judge().has_end.get() {
            goal.find_any_input();
        }
        Ok(goal.compared(true).filter(|_| is_proven))
    }

    /// The same for two functions of the pair's programs, on any arguments.
    pub fn agree(
        &self,
        callees: &Callees,
        search: impl FnOnce(&mut Simulation) -> Checked,
    ) -> Option<Checked<Agreement>> {
        (self.cutter?).agree((self.context, self.kernel.pair), callees, search)
    }

    /// Its context.
    pub fn context(&self) -> &'a Context<'w> {
        self.context
    }

    /// All its inputs, or why there are none to be made.
    pub fn goal(&self) -> Checked<&Goal<'a, 'w>> {
        self.goal.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn proven_goal(&self, theorem: &Theorem) -> Result<&Goal<'a, 'w>, Gap> {
        match &self.goal {
            Ok(goal) if goal.accepts(theorem, goal.case()) => {
                let is_complete = theorem.covers_calls && !theorem.is_outdated(self.context);
                is_complete.then_some(goal).ok_or(Gap::Incomplete)
            }
            _ => Err(Gap::OtherGoal),
        }
    }

    /// After a theorem with lemmas: one way in which the abstract reference may be undefined.
    pub fn undefined(&self, theorem: &Theorem) -> Option<&(Fault, Option<Span>)> {
        let (goal, trial) = self.proven_goal(theorem).ok().zip(self.trial)?;
        let find = || trial.undefined(self.context, goal.harness());
        self.undefined.get_or_init(find).as_ref()
    }

    /// After a theorem with lemmas: whether the abstract reference may go on after a fault.
    pub fn recovers(&self) -> bool {
        (self.trial).is_some_and(|trial| trial.recovers(&self.context.world))
    }

    /// An input, if the attempt is about the pair itself, without lemmas.
    pub fn input(&self) -> Option<Input> {
        let goal = self.goal.as_ref().ok().filter(|_| self.trial.is_none())?;
        let (certain, always) = (goal.harness().certain, self.context.world.terms.truth(true));
        let is_found = || {
            matches!(
                self.context.find_input(certain, always),
                Answer::Satisfiable(_)
            )
        };
        (goal.has_input() || is_found()).then(|| Input {
            maker: self.kernel.identity.clone(),
            is_defined: goal.has_input(),
        })
    }

    /// The proof of the pair. With lemmas it needs an `input` from an attempt without, since an
    /// abstract input need not be a real one.
    pub fn conclude(&self, theorem: &Theorem, input: Option<&Input>) -> Result<Proof, Gap> {
        let (context, goal) = (self.context, self.proven_goal(theorem)?);
        if self.claim.is_some() {
            return Err(Gap::OtherGoal);
        } else if self.lemmas.iter().any(|it| !it.hypotheses.is_empty()) {
            return Err(Gap::Hypothesis);
        }
        let has_input = match input.filter(|it| Rc::ptr_eq(&it.maker, &self.kernel.identity)) {
            _ if self.trial.is_none() => goal.has_input(),
            Some(input) => input.is_defined || self.undefined(theorem).is_none(),
            None => false,
        };
        if !has_input {
            return Err(Gap::Vacuous);
        } else if abi::disparity(context.sides, context.options).is_some()
            || !matches!(context.first_values(goal.harness()), FirstValues::Equal)
        {
            return Err(Gap::Surroundings);
        }
        bind::check_order(context.sides, context.options).map_err(Gap::Binding)?;
        Ok(Proof)
    }
}
