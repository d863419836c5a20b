//! Setting up the context of a pair, or of a lemma about its callees.

use keq_budget::Budget;
use keq_explore::Overseer;
use keq_explore::shared::{Aim, Sharing};
use keq_ir::FunctionId;
use keq_solver::Session;

use crate::both::Both;
use crate::context::{Context, Purpose};
use crate::view::View;
use crate::{Options, Pair, SetupError, Subject};

/// The choices that change how far a search gets, and never what it shows.
#[derive(Clone)]
pub struct Turn {
    pub budget: Budget,
    /// Shares of the budget are this many times larger, as far as it allows.
    pub stretch: u32,
    /// The functions whose tail calls stay calls.
    pub recursive: Vec<Both<FunctionId>>,
    /// Those that may become a loop together with the functions through which they call themselves.
    pub cyclic: Both<Vec<FunctionId>>,
}

impl Turn {
    /// One that has all of `budget`.
    pub fn whole(budget: Budget) -> Self {
        Self {
            budget,
            stretch: 1,
            recursive: Vec::new(),
            cyclic: Both::default(),
        }
    }
}

pub struct Setup<'s> {
    pub pair: &'s Pair<'s>,
    pub terms: &'s Session,
    pub purpose: Purpose<'s>,
    pub overseer: Option<&'s dyn Overseer>,
    pub turn: &'s Turn,
    /// Set if numbers lead into a memory that both sides share.
    pub sharing: Option<Aim>,
}

impl<'s> Setup<'s> {
    /// For the pair itself, with every call entered.
    pub fn inlined(pair: &'s Pair<'s>, terms: &'s Session, turn: &'s Turn) -> Self {
        Self {
            pair,
            terms,
            purpose: Purpose::Verdict,
            overseer: None,
            turn,
            sharing: None,
        }
    }

    /// Does `work` in a new context.
    pub fn run<T>(self, work: impl FnOnce(&Context) -> T) -> Result<T, SetupError> {
        let (given, options) = (
            Both::new(self.pair.reference, self.pair.candidate),
            &self.pair.options,
        );
        let claim = match self.purpose {
            Purpose::Trial(claim) => claim,
            Purpose::Verdict | Purpose::Safety(_) => None,
        };
        let views = Both::from_fn(|role| {
            let kept = self.turn.recursive.iter().map(|functions| functions[role]);
            View::new(
                given[role].program,
                [kept.collect(), self.turn.cyclic[role].clone()],
                claim.map(|it| it.entry(role)),
            )
        });
        let sides = claim.map(|it| Both::from_fn(|role| it.side(role, &given[role].side.language)));
        let subjects = Both::from_fn(|role| Subject {
            side: sides.as_ref().map_or(given[role].side, |own| &own[role]),
            program: &views[role],
        });
        // The other options are about the pair's own signature.
        let shared = claim.map(|_| Options {
            on_undefined: options.on_undefined,
            debug_assertions: options.debug_assertions,
            ignores: options.ignores.clone(),
            is_turned: options.is_turned,
            unwind: options.unwind,
            trace: options.trace,
            spelling: options.spelling,
            ..Options::default()
        });
        let options = shared.as_ref().unwrap_or(options);
        let mut context = Context::new(
            self.terms,
            subjects,
            options,
            self.purpose,
            self.turn.budget,
        )?;
        context.world.overseer = self.overseer;
        context.world.sharing = self.sharing.map(Sharing::new);
        context.world.stretch = self.turn.stretch;
        Ok(work(&context))
    }
}
