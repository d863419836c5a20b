//! Where the reference leaves its caller's memory, and what would settle that.

use keq_claim::extent::{indexed, region_of};
use keq_claim::inputs::Harness;
use keq_claim::run::Outcome;
use keq_claim::{Cause, Context, Obstacle, Refusal, Role};
use keq_explore::Path;
use keq_terms::{Model, Term};

use crate::witness::input_text;
use crate::witness::realistic_models;

/// A longer condition is of no help to a reader.
const LONGEST_CONDITION: usize = 80;

/// The verdict where the model's input leads to one, and the candidate does not return.
pub(crate) fn extent_obstacle(
    context: &Context,
    harness: &Harness,
    reference: &Outcome,
    assertions: &[Term],
    found: &Model,
) -> Refusal {
    let terms = context.world.terms;
    let models = realistic_models(context, harness, harness.certain, assertions, found);
    let model = models.first().unwrap_or(found);
    let is_taken =
        |path: &&Path| model.value(terms, context.path_leaves_extent(harness, path)) == 1;
    let path = reference
        .paths
        .iter()
        .find(is_taken)
        .unwrap_or(&reference.paths[0]);
    let way_out = context.way_out(path);
    let is_before = way_out.is_some_and(|(_, at)| model.value(terms, context.is_before(at)) == 1);
    let object = way_out.map(|(id, _)| id).or(indexed(path));
    let region = object.and_then(|id| region_of(harness, id));
    let name = (region.map(|it| it.name.clone())).or(object.map(|id| context.world.name(id)));
    let name = format!("`{}`", name.unwrap_or_default());
    let (side, edge) = (
        context.title(Role::Reference),
        match way_out {
            None => "outside an array in",
            _ if is_before => "before",
            _ => "past",
        },
    );
    let widening = match region.and_then(|it| it.length.as_ref()) {
        _ if way_out.is_none() => "declare the array with its true size".into(),
        _ if is_before => {
            format!(
                "take the whole object, and pass its part with {}",
                context.options.spelling.passing("&whole.part,")
            )
        }
        Some(length) if length.given.is_some() => {
            format!("raise the {len} of {name}", len = context.words().len)
        }
        Some(_) => format!(
            "pass {side} the length that it expects, with {c_args}",
            c_args = context.words().c_args
        ),
        None => format!("give {name} a type that holds all of it"),
    };
    let violation = path.breach.iter().map(|it| it.violation);
    let when = terms.all(violation.chain([path.distinction]));
    let is_plain = |leaf: &Term| harness.scalars.iter().any(|(scalar, _)| scalar == leaf);
    let (leaves, text) = (
        terms.leaves(&[when]),
        terms.display(when, LONGEST_CONDITION + 1),
    );
    let inputs = match !leaves.is_empty()
        && leaves.iter().all(is_plain)
        && text.len() <= LONGEST_CONDITION
    {
        true => format!("those with `{text}`"),
        false => "such inputs".to_owned(),
    };
    Refusal::Inconclusive(Obstacle {
        cause: Cause::Extent,
        headline: format!(
            "for {}, {side} goes {edge} the memory of {name}, where a caller may have more",
            input_text(context, harness, model)
        ),
        role: Some(Role::Reference),
        places: (path.span.iter())
            .map(|it| (it.clone(), format!("{side} leaves it here")))
            .collect(),
        help: vec![
            format!("if callers have that memory, {widening}"),
            format!(
                "if they never get there, leave out {inputs} by {requires}",
                requires = context.words().requires
            ),
        ],
    })
}
