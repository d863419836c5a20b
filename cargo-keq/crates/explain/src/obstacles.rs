//! Why a search has ended without a proof.

use keq_claim::inputs::{Arrangement, Case, Harness};
use keq_claim::pairing::{Question, Topic};
use keq_claim::run::Outcome;
use keq_claim::{Both, Cause, Context, Obstacle, Refusal, Role, obstacle};
use keq_explore::{End, Path};
use keq_ir::{Span, Stop};
use keq_kernel::Goal;

use crate::Verdict;
use crate::extent::extent_obstacle;

/// How the attempts at a goal's loops have ended.
#[derive(Clone)]
pub struct LoopEnd {
    /// For lack of budget, and not by themselves.
    pub has_run_out: bool,
    /// The sides were proven to agree on all lengths up to this.
    pub agreed: Option<u64>,
    /// Where induction came nearest to a proof.
    pub stall: Option<Stall>,
}

/// Loops that were paired, or one that was taken alone, and whose invariant led to no proof.
#[derive(Clone)]
pub struct Stall {
    /// Their heads.
    pub loops: Both<Option<Span>>,
    /// A noun phrase for each thing that a side's loop changes, and that the invariant ties to nothing.
    pub unrelated: Both<Vec<String>>,
}

impl Stall {
    /// Greater for one that says more.
    pub fn rank(&self) -> (bool, bool) {
        let is_paired = Role::BOTH.iter().all(|&it| self.loops[it].is_some());
        (
            is_paired,
            Role::BOTH.iter().any(|&it| !self.unrelated[it].is_empty()),
        )
    }

    fn sentence(&self, context: &Context) -> Option<String> {
        let places = Role::BOTH.into_iter().filter_map(|role| {
            let span = self.loops[role].as_ref()?;
            let file = span.file.rsplit('/').next()?;
            Some(format!("{} at {file}:{}", context.title(role), span.line))
        });
        let loops = match &Vec::from_iter(places)[..] {
            [] => return None,
            [only] => format!("the loop of {only}"),
            both => format!("the loops of {}", both.join(" and ")),
        };
        Some(match Role::BOTH.map(|it| self.unrelated[it].join(", ")) {
            [a, b] if a.is_empty() && b.is_empty() => {
                format!(
                    "at {loops} each variable is related, but the sides were not shown to leave alike"
                )
            }
            [a, b] if a.is_empty() || b.is_empty() => {
                format!("at {loops}, nothing on the other side could be related to {a}{b}")
            }
            [a, b] => format!("at {loops}, {a} could not be related to {b}"),
        })
    }
}

/// The search has proposed a step that the kernel does not accept.
pub fn rejected() -> Verdict {
    let help = "this is a bug in keq; please report it with both functions";
    obstacle(
        Cause::Unsupported,
        "the proof that was found does not hold",
        help,
    )
    .into()
}

/// The inputs are still partial although every length is known.
pub fn too_long_to_convert(context: &Context) -> Verdict {
    let headline = "a sequence is too long to be converted element by element";
    let help = format!(
        "give both sides the same element type, or bound the length more tightly with {requires}",
        requires = context.words().requires
    );
    obstacle(Cause::Unsupported, headline, help).into()
}

/// The goal's loops, in which these paths were cut off, are not proven.
pub fn unproven_loops(goal: &Goal, paths: &Both<Vec<Path>>, end: LoopEnd) -> Verdict {
    let (context, unwind) = (goal.context(), goal.context().options.unwind);
    let has_loops = (context.world.explored_functions().iter()).any(|it| it.has_loops());
    if end.has_run_out && !has_loops && paths.as_ref().map(Vec::is_empty) == Both::twice(true) {
        return context.timed_out("whether the two sides can differ").into();
    }
    let lengths = Vec::from_iter(goal.harness().open_lengths(&context.world));
    let unproven = |headline| Obstacle {
        cause: Cause::Loop,
        headline,
        role: None,
        places: Vec::new(),
        help: vec![format!(
            "bound the inputs with {requires}, or raise {unwind}",
            requires = context.words().requires,
            unwind = context.words().unwind
        )],
    };
    let mut found = match (lengths.is_empty(), end.has_run_out) {
        (true, true) => context.ran_out(&format!(
            "prove a loop or recursion by induction, or to see it end within {unwind} iterations"
        )),
        (true, false) => unproven(format!(
            "a loop or recursion was neither proven by induction nor shown to end within {unwind} iterations"
        )),
        (false, true) => context.ran_out("prove the loops equal for every length"),
        (false, false) => unproven("the loops could not be proven equal for every length".into()),
    };
    for role in [Role::Candidate, Role::Reference] {
        for span in paths[role].iter().filter_map(|path| path.span.clone()) {
            let place = (span, format!("{} loops here", context.title(role)));
            if !found.places.contains(&place) {
                found.places.push(place);
            }
        }
    }
    if let Some((most, advice)) = end.agreed.zip(found.help.last_mut()) {
        let bounds = Vec::from_iter(lengths.iter().map(|it| {
            let written = context
                .options
                .written_lengths
                .iter()
                .find(|own| own.0 == it.name);
            format!("{} <= {most}", written.map_or(&it.name, |own| &own.1))
        }));
        *advice = format!(
            "there is no difference up to length {most}, so {} would give a proof",
            context.options.spelling.requiring(&bounds.join(" && "))
        );
    }
    (found.help).extend(end.stall.and_then(|it| it.sentence(context)));
    let hint = format!(
        "if you know how the two loops' variables are related, suggest it with {hint}",
        hint = context.words().hint
    );
    found.help.push(hint);
    Verdict::Inconclusive(found)
}

/// The sides agree, but on no input.
pub fn vacuous(context: &Context, harness: &Harness) -> Verdict {
    let headline = match context.is_impossible(harness.assumed) {
        true => "no input meets the preconditions".into(),
        false => format!(
            "no input is left on which {} is defined",
            context.title(Role::Reference)
        ),
    };
    let help = format!(
        "check that {requires}, {c_requires} and the parameters' types allow some input",
        requires = context.words().requires,
        c_requires = context.words().c_requires
    );
    obstacle(Cause::Vacuous, headline, help).into()
}

/// Why a question that is not settled keeps the pair from a proof.
pub fn unsettled(
    context: &Context,
    harness: &Harness,
    outcomes: &Both<Vec<Outcome>>,
    question: &Question,
) -> Refusal {
    if let (Topic::Extent, Some(model)) = (&question.topic, question.model()) {
        let reference = &outcomes.reference[question.paths.reference];
        return extent_obstacle(context, harness, reference, &question.assertions, model);
    }
    if let Topic::Open(role) = question.topic {
        let outcome = &outcomes[role][question.paths[role]];
        let taken = question
            .model()
            .map(|model| outcome.taken(context.world.terms, model));
        let path = taken.unwrap_or(&outcome.paths[0]);
        if let End::Stopped(Stop::Unsupported(what)) = &path.end {
            return context.unsupported(role, what, path.span.clone());
        }
    }
    let help = "bind or convert it, with an option or a small adapter function";
    match &question.topic {
        Topic::Doubt(why) if question.model().is_some() => obstacle(Cause::Unsupported, why, help),
        _ => context.timed_out("whether the two sides can differ"),
    }
}

/// The verdict on one arrangement of the pointers, as one on the pair.
pub fn in_arrangement(context: &Context, case: &Case, mut verdict: Verdict) -> Verdict {
    if let Verdict::Error(error) = verdict {
        verdict = obstacle(Cause::Unsupported, error.headline, "").into();
    }
    let advice = way_to_rule_out(context, &case.arrangement);
    match &mut verdict {
        Verdict::NotEquivalent(found) => found.help.insert(0, advice),
        Verdict::Inconclusive(found) => {
            found.headline = format!(
                "where {}, {}",
                case.description.join(" and "),
                found.headline
            );
            found.help = vec![advice];
        }
        Verdict::Equivalent(_) | Verdict::Error(_) => {}
    }
    verdict
}

/// How to say that the arrangement's calls cannot occur.
fn way_to_rule_out(context: &Context, arrangement: &Arrangement) -> String {
    if let Some(&index) = (arrangement.lent.first()).or(arrangement.hosts.keys().next()) {
        return context.way_to_set_apart(index);
    }
    if let Some(name) = arrangement.null_within.first() {
        return format!(
            "other files can make it null: take `{name}` as an `Option`, or rule that out with {}",
            context.words().c_requires
        );
    }
    let name = |&index: &usize| context.sides.candidate.parameters[index].name.as_str();
    match (arrangement.groups.first(), arrangement.null.first()) {
        (Some(group), _) => {
            let names = Vec::from_iter(group.iter().map(name)).join(", ");
            format!(
                "if no caller lets them overlap, say {}",
                context.options.spelling.disjoint(&names)
            )
        }
        (None, Some(index)) if !context.raw_pointers().contains(index) => {
            let name = name(index);
            format!(
                "its callers can pass null: take `{name}` as an `Option`, or rule that out with {c_requires}",
                c_requires = context.words().c_requires
            )
        }
        (None, null) => format!(
            "if no caller passes null, say {}",
            context
                .options
                .spelling
                .requiring(&format!("!{}.is_null()", null.map_or("", name)))
        ),
    }
}
