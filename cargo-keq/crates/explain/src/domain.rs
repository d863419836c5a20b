//! A value that one side accepts and the other cannot take.

use keq_claim::bind::{ScalarKind, shares_callers};
use keq_claim::inputs::Fit;
use keq_claim::{Both, Cause, Context, Reason, Role, obstacle};
use keq_kernel::Misfit;
use keq_solver::Answer;

use crate::witness::{Renderer, realistic_models, shown_inputs};
use crate::{Counterexample, SideOutcome, Verdict};

/// The verdict where the domains were not shown to agree.
pub fn misfit_verdict(context: &Context, misfit: &Misfit) -> Verdict {
    let (
        terms,
        Misfit {
            harness,
            owner,
            condition,
            answer,
        },
    ) = (context.world.terms, misfit);
    let Answer::Satisfiable(model) = answer else {
        return context
            .timed_out("whether both sides accept the same values")
            .into();
    };
    for model in realistic_models(context, harness, harness.before_fits, &[*condition], model) {
        let mut fits = harness.fits.iter();
        let fit = fits.find(|fit| fit.owner == *owner && model.value(terms, fit.holds) == 0);
        let renderer = Renderer {
            context,
            harness,
            model: &model,
        };
        if let Some(fit) = fit.filter(|_| renderer.meets_precondition(*owner, None)) {
            return Verdict::NotEquivalent(Box::new(domain_fault(context, &renderer, fit)));
        }
    }
    let headline = "it is not clear whether both sides accept the same values";
    let help = format!(
        "bound the lengths first in the precondition, or set {common_domain}",
        common_domain = context.words().common_domain
    );
    obstacle(Cause::Unsupported, headline, help).into()
}

fn domain_fault(context: &Context, renderer: &Renderer, fit: &Fit) -> Counterexample {
    let (owner, other) = (fit.owner, fit.owner.other());
    let show =
        |fit: &Fit| fit.types[fit.owner].show(context.world.terms, renderer.number(fit.bits));
    let mut inputs = shown_inputs(context, renderer);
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
            span: context.sides[role].span.clone(),
            fault: None,
            lines: Vec::new(),
        }
    };
    let option = if owner == Role::Reference {
        context.words().c_requires
    } else {
        context.words().requires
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
                context.title(Role::Reference),
                reference.name
            ),
        ),
        _ if is_sign && shares_callers(context.sides) => {
            (Reason::Abi, "give them the same sign".into())
        }
        _ => (Reason::Domain, "make the types match".into()),
    };
    Counterexample {
        reason,
        headline: format!(
            "{} accepts a value of `{}` that {} cannot take",
            context.title(owner),
            fit.name,
            context.title(other)
        ),
        inputs,
        reference: outcome(Role::Reference),
        candidate: outcome(Role::Candidate),
        difference: None,
        replayed: false,
        example: None,
        off_by_one: Vec::new(),
        help: vec![format!(
            "{remedy}, leave such values out with {option}, or set {common_domain}",
            common_domain = context.words().common_domain
        )],
    }
}
