//! The domain check: does each side's type hold every value that the other accepts?

use keq_terms::{Answer, Effort, Term};

use crate::bind::{Link, ScalarKind};
use crate::both::Both;
use crate::context::{Checked, Context, obstacle};
use crate::inputs::{Case, Fit, Harness};
use crate::trace::Heading;
use crate::witness::Renderer;
use crate::{Cause, Counterexample, ObligationKind, Reason, Role, SideOutcome, Verdict, abi};

impl Context<'_> {
    pub fn check_domains(&self, case: &Case, harness: &Harness) -> Checked {
        self.each_domain(case, harness, |harness, owner| {
            self.check_fits(harness, owner)
        })
    }

    /// Visits each side whose values the other must hold, with inputs that range over them.
    pub fn each_domain(
        &self,
        case: &Case,
        harness: &Harness,
        mut visit: impl FnMut(&Harness, Role) -> Checked,
    ) -> Checked {
        if self.options.common_domain {
            return Ok(());
        }
        // Under `c_args` the inputs are the candidate's, so only bound globals can be wider.
        let arguments = self
            .binding
            .arguments
            .iter()
            .map(|member| &member.link)
            .filter(|_| self.binding.forwarded.is_none());
        if arguments
            .chain(self.binding.globals.iter().map(|global| &global.link))
            .any(is_wider_in_reference)
        {
            visit(&self.widened_harness(case)?, Role::Reference)?;
        }
        visit(harness, Role::Candidate)
    }

    /// Whether some value of `owner` is one that the other side cannot take.
    pub fn misfit(&self, harness: &Harness, owner: Role) -> Term {
        let terms = self.world.terms;
        let fits = harness.fits.iter().filter(|fit| fit.owner == owner);
        terms.not(terms.all(fits.map(|fit| fit.holds)))
    }

    fn check_fits(&self, harness: &Harness, owner: Role) -> Checked {
        let (world, terms) = (&self.world, self.world.terms);
        let fits: Vec<_> = harness
            .fits
            .iter()
            .filter(|fit| fit.owner == owner)
            .collect();
        let misfit = self.misfit(harness, owner);
        let heading = || {
            let (own, other) = (self.title(owner), self.title(owner.other()));
            let text = format!("{other} can take every value that {own} accepts");
            Heading::new(ObligationKind::Domain, self.sides[owner].span.clone(), text)
        };
        let effort = Effort::Within(world.budget());
        let model = match self.prove(&[harness.perhaps_before_fits], misfit, effort, heading) {
            Answer::Unsatisfiable => return Ok(()),
            Answer::Unknown(_) => {
                return Err(self.timed_out("whether both sides accept the same values"));
            }
            Answer::Satisfiable(model) => model,
        };
        for model in self.realistic_models(harness, harness.before_fits, &[misfit], &model) {
            let fit = fits.iter().find(|fit| model.value(terms, fit.holds) == 0);
            let renderer = Renderer {
                context: self,
                harness,
                model: &model,
            };
            if let Some(fit) = fit.filter(|_| renderer.meets_precondition(owner, None)) {
                return Err(Verdict::NotEquivalent(Box::new(
                    self.domain_fault(&renderer, fit),
                )));
            }
        }
        let help = "bound the lengths first in the precondition, or set `domain = \"common\"`";
        Err(obstacle(
            Cause::Unsupported,
            "it is not clear whether both sides accept the same values",
            help,
        ))
    }

    fn domain_fault(&self, renderer: &Renderer, fit: &Fit) -> Counterexample {
        let (owner, other) = (fit.owner, fit.owner.other());
        let show =
            |fit: &Fit| fit.types[fit.owner].show(self.world.terms, renderer.number(fit.bits));
        let mut inputs = self.inputs(renderer);
        for own in renderer
            .harness
            .fits
            .iter()
            .filter(|own| own.owner == owner)
        {
            match inputs.iter_mut().find(|(name, _)| *name == own.name) {
                Some((_, value)) => *value = show(own),
                None if own.name == fit.name => inputs.push((own.name.clone(), show(own))),
                None => {}
            }
        }
        let value = show(fit);
        let outcome = |role: Role| {
            let ty = &fit.types[role].name;
            let phrase = if role == owner {
                format!("takes {value} as `{ty}`")
            } else {
                format!("cannot take {value} as `{ty}`")
            };
            SideOutcome {
                value: phrase.clone(),
                phrase,
                span: self.sides[role].span.clone(),
                lines: Vec::new(),
            }
        };
        let option = if owner == Role::Reference {
            "c_requires"
        } else {
            "requires"
        };
        let Both {
            reference,
            candidate,
        } = &fit.types;
        let is_sign =
            reference.is_integer() && candidate.is_integer() && reference.width == candidate.width;
        let (reason, remedy) = match reference.kind {
            ScalarKind::OpenEnum {
                are_flags: true, ..
            } if !is_sign => (
                Reason::Domain,
                format!(
                    "{} uses `{}` as flags, so bind it to an integer",
                    self.title(Role::Reference),
                    reference.name
                ),
            ),
            _ if is_sign && abi::is_shared(self.sides) => {
                (Reason::Abi, "give them the same sign".into())
            }
            _ => (Reason::Domain, "make the types match".into()),
        };
        Counterexample {
            reason,
            headline: format!(
                "{} accepts a value of `{}` that {} cannot take",
                self.title(owner),
                fit.name,
                self.title(other)
            ),
            inputs,
            reference: outcome(Role::Reference),
            candidate: outcome(Role::Candidate),
            difference: None,
            replayed: false,
            example: None,
            off_by_one: Vec::new(),
            help: vec![format!(
                "{remedy}, leave such values out with `{option}`, or set `domain = \"common\"`"
            )],
        }
    }
}

fn is_wider_in_reference(link: &Link) -> bool {
    link.any(|link| {
        matches!(link, Link::Scalar { sides, by_bits: false } if !sides.reference.is_within(&sides.candidate))
    })
}
