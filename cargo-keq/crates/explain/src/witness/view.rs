//! The reference's view of an input, where it is not evident from the candidate's.

use keq_claim::Role;
use keq_claim::bind::{Link, ScalarKind, plain_name};

use crate::witness::render::Renderer;

impl Renderer<'_, '_> {
    /// Further inputs for a counterexample, beside the candidate's `own`.
    pub(crate) fn reference_inputs(&self, own: &[(String, String)]) -> Vec<(String, String)> {
        let (context, harness) = (self.context, self.harness);
        let binding = &context.binding;
        let parameters = binding.parameters.reference.iter();
        let parameters =
            (parameters.zip(&harness.arguments.reference)).filter_map(|(field, &id)| {
                let mut members = binding.arguments.iter();
                let member = members.find(|member| member.at.reference == field.bit_offset)?;
                Some((&field.name, &field.ty, id, &member.name, &member.link))
            });
        let globals = context.sides.reference.globals.iter().zip(&binding.globals);
        let globals = (globals.zip(&harness.globals))
            .map(|((it, bound), ids)| (&it.name, &it.ty, ids.reference, &bound.name, &bound.link));
        let reshaped = (parameters.chain(globals)).filter(|(.., link)| is_reshaped(link));
        let views = reshaped.filter_map(|(name, ty, id, partner, link)| {
            let value = self.as_reference(&harness.memory.reference, id, ty, link);
            let is_news = !own.iter().any(|it| (&it.0, &it.1) == (partner, &value));
            is_news.then(|| {
                (
                    format!("{name} in {}", context.title(Role::Reference)),
                    value,
                )
            })
        });
        views.collect()
    }
}

/// Whether the reference has fields of its own or of other names, or reads other numbers.
fn is_reshaped(link: &Link) -> bool {
    link.any(|link| match link {
        Link::Scalar { sides, by_bits } => {
            *by_bits
                && sides.reference.is_signed != sides.candidate.is_signed
                && (Role::BOTH.iter()).all(|&role| sides[role].kind != ScalarKind::Byte)
        }
        Link::Record(members) => members.iter().any(|member| {
            plain_name(&member.name) != plain_name(&member.partner)
                || matches!(&member.link, Link::Pointer(it) if !it.counters.is_empty())
        }),
        Link::Owner(owner) => !owner.counters.is_empty(),
        Link::Represented(_) => true,
        _ => false,
    })
}
