//! What is to be shown, and the evidence that it has been.

use std::cell::Cell;
use std::rc::Rc;

use keq_claim::inputs::{Case, Harness};
use keq_claim::run::{Kind, Outcome};
use keq_claim::{Checked, Context, Duty, Role};
use keq_explore::Limits;
use keq_solver::{Answer, Effort};
use keq_terms::Term;

/// What the goals that come from one whole have in common.
#[derive(Default)]
pub(crate) struct Origin {
    /// Some input was seen on which the reference is defined.
    has_input: Cell<bool>,
}

/// Some inputs, on which the sides are to agree.
pub struct Goal<'g, 'w> {
    context: &'g Context<'w>,
    origin: Rc<Origin>,
    case: Case,
    harness: Harness,
    do_domains_agree: Cell<bool>,
}

/// That the sides agree on the inputs of a [`Goal`].
pub struct Theorem {
    origin: Rc<Origin>,
    case: Box<Case>,
    /// `errno` is compared only once a path has assigned it, which may be after this was shown.
    pub(crate) compares_errno: bool,
    /// It holds in every arrangement of the pointers, and not only in its case's.
    pub(crate) covers_calls: bool,
}

/// That one side may have a value which the other cannot take.
pub struct Misfit {
    /// Inputs that range over that side's values.
    pub harness: Harness,
    /// That side.
    pub owner: Role,
    /// One bit: the input has such a value.
    pub condition: Term,
    /// What the solver says of it.
    pub answer: Answer,
}

impl<'g, 'w> Goal<'g, 'w> {
    /// All inputs of the context's pair.
    pub fn whole(context: &'g Context<'w>) -> Checked<Self> {
        let (case, harness) = context.whole_case()?;
        Ok(Self {
            context,
            origin: Rc::default(),
            case,
            harness,
            do_domains_agree: Cell::new(false),
        })
    }

    /// The pair that it is about.
    pub fn context(&self) -> &'g Context<'w> {
        self.context
    }

    /// Which inputs it holds.
    pub fn case(&self) -> &Case {
        &self.case
    }

    /// Those inputs, as both sides get them.
    pub fn harness(&self) -> &Harness {
        &self.harness
    }

    /// Any other inputs of the same pair, as a whole of their own.
    pub fn beside(&self, case: Case) -> Checked<Self> {
        Ok(Self {
            context: self.context,
            origin: Rc::default(),
            harness: self.context.harness(&case)?,
            case,
            do_domains_agree: Cell::new(false),
        })
    }

    /// `case` must hold only calls that the whole stands for.
    pub(crate) fn kin(&self, case: Case) -> Checked<Self> {
        Ok(Self {
            origin: self.origin.clone(),
            ..self.beside(case)?
        })
    }

    /// `case` must hold only inputs of this goal.
    pub(crate) fn part(&self, case: Case) -> Checked<Self> {
        let part = self.kin(case)?;
        (part.do_domains_agree).set(self.do_domains_agree.get() && !part.harness.is_partial);
        Ok(part)
    }

    /// The part in which the open lengths have these values.
    pub fn with_lengths(&self, values: &[u64]) -> Checked<Self> {
        let lengths = self.harness.open_lengths(&self.context.world).zip(values);
        self.part(lengths.fold(self.case.clone(), |case, (length, &value)| {
            self.context.narrow(&case, &self.harness, length, value)
        }))
    }

    /// The same goal, with each length in the first of these widths that it is proven to fit.
    pub fn with_narrow_lengths(&self, widths: &[u32]) -> Checked<Self> {
        let (context, world) = (self.context, &self.context.world);
        let mut narrowed = self.case.clone();
        for length in self.harness.open_lengths(world) {
            let fits = |&bits: &u32| {
                let most = world.word(keq_ir::mask(bits) as u64);
                let is_longer = world.terms.less(most, length.term);
                let duty = || context.heading(Duty::Fits(&length.name, bits));
                let assumed = [self.harness.assumed];
                let answer = context.try_to_prove(&assumed, is_longer, Effort::Brief, duty);
                matches!(answer, Answer::Unsatisfiable)
            };
            if let Some(bits) = widths.iter().copied().find(fits) {
                narrowed.limit_width(length, bits);
            }
        }
        Ok(Self {
            case: self.case.clone(),
            ..self.part(narrowed)?
        })
    }

    /// The same inputs, with their linked structures unfolded so many times.
    pub fn unfolded(&self, depth: u32) -> Checked<Self> {
        let mut case = self.case.clone();
        case.depth = depth;
        self.kin(case)
    }

    /// The same inputs, with a family of objects behind the pointers in each sequence.
    pub fn with_families(&self) -> Checked<Self> {
        let mut case = self.case.clone();
        case.has_families = true;
        self.kin(case)
    }

    /// This goal's theorem, from one about it [unfolded](Self::unfolded) to any depth, or
    /// [with families](Self::with_families).
    pub fn fold(&self, mut theorem: Theorem) -> Option<Theorem> {
        let world = &self.context.world;
        // What an unseen callee can reach is not followed into a family.
        let has_unseen_calls = || {
            let calls = world.reliances();
            calls.calls_back || !calls.external.is_empty() || world.overseer.is_some()
        };
        if theorem.case.has_families && has_unseen_calls() {
            return None;
        }
        (theorem.case.depth, theorem.case.has_families) = (self.case.depth, self.case.has_families);
        self.accepts(&theorem, &self.case).then_some(theorem)
    }

    /// Shows that each side takes every value of the other's, unless that is known already or the
    /// inputs are still partial. Gives why it could not.
    pub fn check_domains(&self) -> Checked<Option<Misfit>> {
        let context = self.context;
        if self.do_domains_agree.get() || self.harness.is_partial {
            return Ok(None);
        }
        for (harness, owner) in context.domains(&self.case, &self.harness)? {
            let (condition, known) = (context.misfit(&harness, owner), harness.perhaps_before_fits);
            let duty = || context.heading(Duty::Domain(owner));
            let effort = Effort::Within(context.world.budget());
            let answer = context.prove(&[known], condition, effort, duty);
            if !matches!(answer, Answer::Unsatisfiable) {
                return Ok(Some(Misfit {
                    harness: harness.into_owned(),
                    owner,
                    condition,
                    answer,
                }));
            }
        }
        self.do_domains_agree.set(true);
        Ok(None)
    }

    /// For a rule that has compared the sides on all its inputs.
    pub(crate) fn compared(&self, compares_errno: bool) -> Option<Theorem> {
        let is_proven = self.do_domains_agree.get() && !self.context.is_alone();
        is_proven.then(|| self.theorem(compares_errno))
    }

    pub(crate) fn theorem(&self, compares_errno: bool) -> Theorem {
        Theorem {
            origin: self.origin.clone(),
            case: Box::new(self.case.clone()),
            compares_errno,
            covers_calls: false,
        }
    }

    /// Whether the theorem is about this goal's pair, in this context, and about `case`.
    pub(crate) fn accepts(&self, theorem: &Theorem, case: &Case) -> bool {
        Rc::ptr_eq(&self.origin, &theorem.origin) && *theorem.case == *case
    }

    /// Whether any goal of the same whole was seen to hold an input on which the reference is defined.
    pub fn has_input(&self) -> bool {
        self.origin.has_input.get()
    }

    /// Looks for such an input among the reference's paths within the limits. `None` if the solver
    /// cannot say.
    pub fn find_input(&self, limits: &Limits) -> Checked<Option<bool>> {
        let (context, role) = (self.context, Role::Reference);
        let start = context.start(&self.harness, role)?;
        Ok(self.find_input_among(&context.outcomes(&self.harness, role, start, limits)?))
    }

    /// For a rule that has seen the reference come to an end.
    pub(crate) fn find_any_input(&self) {
        let answer =
            (self.context).find_input(self.harness.certain, self.context.world.terms.truth(true));
        (self.origin.has_input).update(|it| it || matches!(answer, Answer::Satisfiable(_)));
    }

    pub(crate) fn find_input_among(&self, reference: &[Outcome]) -> Option<bool> {
        if self.has_input() {
            return Some(true);
        }
        let is_defined =
            |it: &&Outcome| matches!(it.kind, Kind::Returns | Kind::Aborts | Kind::Diverges);
        let conditions = reference.iter().filter(is_defined).map(|it| it.condition);
        let condition = self.context.world.terms.any(conditions);
        // A model of a summary need be no run.
        if self.context.world.mentions_quantifiers(&[condition]) {
            return None;
        }
        match self.context.find_input(self.harness.certain, condition) {
            Answer::Satisfiable(_) => self.origin.has_input.set(true),
            Answer::Unsatisfiable => {}
            Answer::Unknown(_) => return None,
        }
        Some(self.has_input())
    }
}

impl Theorem {
    /// Whether `errno` has since turned out to matter, so that it must be shown again.
    pub fn is_outdated(&self, context: &Context) -> bool {
        context.compares_errno() && !self.compares_errno
    }
}
