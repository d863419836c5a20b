//! Fields and enumerators that bind by their order, against what their names say.
//!
//! A difference stands, since that is how memory is shared. A proof would hold only for callers
//! that never see the candidate's names, so it is refused.

use keq_ir::Side;

use crate::bind::{
    Binding, Link, Member, Scalar, ScalarKind, plain_name, shares_callers, signature_error,
};
use crate::both::Both;
use crate::name::Name;
use crate::{Options, SetupError};

pub fn check_order(sides: Both<&Side>, options: &Options) -> Result<(), SetupError> {
    let mut crossed = None;
    let binding = Binding::new(sides, options)?;
    let mut check = |link: &Link, name: Name| {
        crossed = crossed.take().or_else(|| match link {
            Link::Record(members) => crossed_field(members, name),
            Link::Scalar { sides, .. } => crossed_enumerator(sides),
            _ => None,
        });
    };
    binding.visit(sides.reference, &mut check);
    for (name, callback) in binding.callbacks(sides.reference) {
        let parts = callback.arguments.iter().map(|it| &it.link);
        (parts.chain([&callback.result])).for_each(|it| it.visit(Name::Root(&name), &mut check));
    }
    match crossed.filter(|_| !shares_callers(sides)) {
        Some(headline) => {
            let help = "declare them in the reference's order, or pair a small adapter function";
            Err(signature_error(sides, headline, help))
        }
        None => Ok(()),
    }
}

fn crossed_field(members: &[Member], owner: Name) -> Option<String> {
    let is_named =
        |own: &Member, other: &Member| plain_name(&own.name) == plain_name(&other.partner);
    let is_crossed =
        |own: &&Member| !is_named(own, own) && members.iter().any(|it| is_named(own, it));
    let Member { name, partner, .. } = members.iter().find(is_crossed)?;
    let field = Name::Field(&owner, name);
    Some(format!(
        "`{field}` binds by its position to `{partner}`, though the reference has `{name}` too"
    ))
}

fn crossed_enumerator(sides: &Both<Scalar>) -> Option<String> {
    let (
        ScalarKind::Enum(theirs) | ScalarKind::OpenEnum { values: theirs, .. },
        ScalarKind::Enum(own),
    ) = (&sides.reference.kind, &sides.candidate.kind)
    else {
        return None;
    };
    // Such as `COLOUR_`, which stands for the type's name.
    let first = &theirs.first()?.0;
    let prefixes = first.rmatch_indices('_').map(|(at, _)| &first[..=at]);
    let mut shared = prefixes.filter(|prefix| theirs.iter().all(|(it, _)| it.starts_with(prefix)));
    let prefix = shared.next().unwrap_or_default();
    own.iter().find_map(|(name, value)| {
        let is_namesake = |other: &str| [other, &other[prefix.len()..]].map(plain_name).contains(&plain_name(name));
        let (namesake, other) = theirs.iter().find(|(it, _)| is_namesake(it))?;
        (other != value).then(|| {
            let ty = &sides.candidate.name;
            format!("`{name}` of `{ty}` binds by its value, {value}, though the reference's `{namesake}` is {other}")
        })
    })
}
