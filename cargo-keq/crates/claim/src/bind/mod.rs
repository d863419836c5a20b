//! Binding two signatures: which parameter, field and result goes with which.

mod callbacks;
mod counters;
mod layout;
mod link;
mod members;
mod numbers;
mod order;
mod overlay;
mod owners;
mod pieces;
mod pointers;
mod preview;
mod represents;
mod scalar;
mod store;
mod types;
mod unify;
mod user_data;

use std::collections::BTreeSet;
use std::sync::Arc;

use keq_ir::{BoundGlobal, Extent, Field, Side, Type, TypeKind};

use crate::bind::link::Counter;
use crate::bind::unify::Unified;
use crate::both::Both;
use crate::name::Name;
use crate::{Options, Role, SetupError};

pub(crate) use callbacks::borrowed;
pub use callbacks::{Answer, CallbackLink, Holder, UserData};
pub use layout::{Disparity, padding};
pub use link::{
    Count, Elements, Link, Measure, Member, PointerLink, RepresentedLink, Surplus, Tag, VariantLink,
};
pub use order::check_order;
pub use owners::store_of;
pub(crate) use pieces::{Piece, pieces, scalar_in};
pub use preview::binds;
pub use scalar::{Scalar, ScalarKind, resize};
pub use store::{Home, List, OwnerLink, Store, Tenure};
pub use types::{
    byte_type, bytes_of, has_pointers, is_empty, maybe_uninitialised, owns_memory, plain_name,
    pointee,
};
pub(crate) use types::{innermost, may_hold_nothing, needs_objects};
pub use unify::{Setting, Unbound, unify};

/// How the two sides' values correspond. A list of values is laid out as one record.
pub struct Binding {
    pub parameters: Both<Vec<Field>>,
    /// What `c_args` computes, if it is given.
    pub forwarded: Option<Vec<Field>>,
    /// From the candidate's parameters, or what it forwards, to the reference's.
    pub arguments: Vec<Member>,
    pub globals: Vec<GlobalLink>,
    pub result_types: Both<Arc<Type>>,
    pub result: Link,
    pub outputs: Vec<crate::outputs::OutputLink>,
    /// Whether the reference may know of fields that the candidate's types lack.
    pub passes_untyped_memory: bool,
}

/// A bound global.
pub struct GlobalLink {
    /// The candidate's name for it, which no other input has.
    pub name: String,
    pub link: Link,
}

/// Inputs are known by their names, so two of one name would be taken to be equal. A macro can give
/// two parameters the same, and a parameter can hide a global.
fn distinct(name: &str, taken: &mut BTreeSet<String>) -> String {
    let mut name = name.to_owned();
    while !taken.insert(name.clone()) {
        name.push('\'');
    }
    name
}

fn record<'t>(values: impl Iterator<Item = (&'t String, &'t Arc<Type>)>) -> Vec<Field> {
    let (mut next, mut names) = (0, BTreeSet::new());
    let field = |(name, ty): (&String, &Arc<Type>)| {
        let name = distinct(name, &mut names);
        let bit_offset = next * 8;
        next = (next + ty.size).next_multiple_of(16);
        Field {
            name,
            bit_offset,
            bit_width: None,
            ty: ty.clone(),
        }
    };
    values.map(field).collect()
}

impl Binding {
    pub fn new(sides: Both<&Side>, options: &Options) -> Result<Self, SetupError> {
        let parameters = sides.map(|side| {
            record(
                side.parameters
                    .iter()
                    .map(|parameter| (&parameter.name, &parameter.ty)),
            )
        });
        let expressions = sides.candidate.forwarded_arguments.as_ref();
        let forwarded = expressions.map(|all| {
            record(
                all.iter()
                    .map(|expression| (&expression.text, &expression.ty)),
            )
        });
        let (given, setting) = forwarded
            .as_ref()
            .map_or((&parameters.candidate, Setting::Value), |all| {
                (all, Setting::Forwarded)
            });
        let mut arguments = members::unify_parameters(
            Both::new(&parameters.reference, given),
            setting,
        )
        .map_err(|why| {
            let what = if forwarded.is_some() {
                format!(
                    "{c_args} and the parameters",
                    c_args = options.spelling.words().c_args
                )
            } else {
                "the parameters".into()
            };
            let help = format!(
                "give the reference's arguments with {c_args}, or pair a small adapter function",
                c_args = options.spelling.passing("…")
            );
            unbound_error(sides, &what, why, &help)
        })?;
        check_reaches(sides, options)?;
        let mut globals = unify_globals(sides, options, &parameters.candidate)?;
        globals.iter_mut().for_each(|it| it.link.open_enums(sides));
        for member in &mut arguments {
            member.link.open_enums(sides);
            let mut theirs = parameters.reference.iter();
            let is_byte = theirs.any(|it| {
                it.bit_offset == member.at.reference && matches!(it.ty.kind, TypeKind::Byte { .. })
            });
            if is_byte && forwarded.is_none() && shares_callers(sides) {
                member.link.bind_by_value();
            }
        }
        let result_types =
            sides.map(|side| side.result_map.as_ref().unwrap_or(&side.call).ty.clone());
        let outputs = crate::outputs::bind(sides).map_err(|why| {
            signature_error(
                sides,
                why,
                "a closure gives the value, as in `out(q = |r| Some(r.0))`",
            )
        })?;
        let is_all_output = !outputs.is_empty() && is_empty(&result_types.reference);
        let result = if options.ignore_result || is_all_output {
            Ok(Link::NOTHING)
        } else {
            unify_results(result_types.as_ref().map(Arc::as_ref))
        };
        let result = result.map_err(|why| {
            unbound_error(
                sides,
                "the results",
                why,
                &format!(
                    "convert the result with {returns}, or leave it out with {ignore_result}",
                    returns = options.spelling.words().returns,
                    ignore_result = options.spelling.words().ignore_result
                ),
            )
        })?;
        let is_untyped = |link: &Link| matches!(link, Link::Pointer(pointer) if pointer.is_untyped);
        Ok(Self {
            passes_untyped_memory: arguments.iter().any(|it| it.link.any(is_untyped)),
            parameters,
            forwarded,
            arguments,
            globals,
            result_types,
            result,
            outputs,
        })
    }

    /// Visits every link. A global goes by the name that `reference` has for it.
    fn visit(&self, reference: &Side, mut visitor: impl FnMut(&Link, Name)) {
        let arguments = self.arguments.iter().map(|it| (it.name.as_str(), &it.link));
        let globals = reference.globals.iter().zip(&self.globals);
        let globals = globals.map(|(declared, bound)| (declared.name.as_str(), &bound.link));
        for (name, link) in arguments
            .chain(globals)
            .chain([("the result", &self.result)])
        {
            link.visit(Name::Root(name), &mut visitor);
        }
    }

    /// Each integer that was bound as a length or a capacity, with its sequence.
    pub fn counters(&self, reference: &Side) -> Vec<(String, Measure, String)> {
        let mut all = Vec::new();
        self.visit(reference, |link, owner| {
            let counters = match link {
                Link::Pointer(it) => &it.counters[..],
                Link::Owner(it) => &it.counters,
                _ => &[],
            };
            let named = |Counter { name, measure }: &_| (name.clone(), *measure, owner.to_string());
            all.extend(counters.iter().map(named));
        });
        all
    }

    /// Each callback among the inputs, with its name. One that the reference is not given binds to itself.
    pub fn callbacks(&self, reference: &Side) -> Vec<(String, CallbackLink)> {
        let mut all = Vec::<(_, CallbackLink)>::new();
        self.visit(reference, |link, name| {
            if let Link::Callback(it) = link {
                all.push((name.to_string(), CallbackLink::clone(it)));
            }
        });
        let own = self.parameters.candidate.iter();
        for parameter in own.filter(|it| self.forwarded.is_some() && has_pointers(&it.ty)) {
            let link = unify(Both::twice(&parameter.ty), Setting::Value).unwrap_or(Link::NOTHING);
            link.visit(Name::Root(&parameter.name), &mut |link, name| {
                if let Link::Callback(it) = link
                    && !all.iter().any(|bound| bound.1.has_candidate_of(it))
                {
                    all.push((name.to_string(), CallbackLink::clone(it)));
                }
            });
        }
        all
    }

    /// Each type that is bound by a representation, once.
    pub fn represented(&self, reference: &Side) -> Vec<RepresentedLink> {
        let mut all = Vec::<RepresentedLink>::new();
        self.visit(reference, |link, _| {
            if let Link::Represented(it) = link
                && all
                    .iter()
                    .all(|seen| seen.types.candidate.name != it.types.candidate.name)
            {
                all.push(RepresentedLink::clone(it));
            }
        });
        all
    }

    /// Whether the reference gets the candidate's parameter as a pointer to constant memory.
    pub(crate) fn is_constant_in_reference(&self, parameter: &Field) -> bool {
        let is_own = |member: &&Member| {
            self.forwarded.is_none() && member.at.candidate == parameter.bit_offset
        };
        let at = self
            .arguments
            .iter()
            .find(is_own)
            .map(|member| member.at.reference);
        self.parameters.reference.iter().any(|field| {
            Some(field.bit_offset) == at
                && matches!(&field.ty.kind, TypeKind::Pointer(pointer) if !pointer.writable)
        })
    }
}

/// Whether the reference's callers call the candidate.
pub fn shares_callers(sides: Both<&Side>) -> bool {
    Role::BOTH
        .iter()
        .all(|&role| sides[role].callers.abi.is_some())
}

/// Raw pointers, and nothing else, need `len` or `nul_terminated`.
fn check_reaches(sides: Both<&Side>, options: &Options) -> Result<(), SetupError> {
    let fail = |headline: String, help: &str| signature_error(sides, headline, help);
    for parameter in &sides.candidate.parameters {
        let name = &parameter.name;
        let is_raw = matches!(&parameter.ty.kind, TypeKind::Pointer(pointer) if pointer.extent == Extent::Unknown);
        if is_raw != parameter.reach.is_some() {
            return Err(if is_raw {
                let help = format!("add {}", options.spelling.reach(name));
                fail(
                    format!("nothing says how much memory `{name}` points to"),
                    &help,
                )
            } else {
                fail(
                    format!("`{name}` is not a raw pointer"),
                    &format!(
                        "{len} and {nul_terminated} are for raw pointers only",
                        len = options.spelling.words().len,
                        nul_terminated = options.spelling.words().nul_terminated
                    ),
                )
            });
        }
    }
    Ok(())
}

fn unify_globals(
    sides: Both<&Side>,
    options: &Options,
    parameters: &[Field],
) -> Result<Vec<GlobalLink>, SetupError> {
    let fail = |headline: String, help: &str| signature_error(sides, headline, help);
    let mut names = parameters.iter().map(|one| one.name.clone()).collect();
    let link_global = |(reference, candidate): (&BoundGlobal, &BoundGlobal)| {
        let link =
            unify(Both::new(&reference.ty, &candidate.ty), Setting::Value).map_err(|why| {
                let what = format!("the globals `{}` and `{}`", candidate.name, reference.name);
                unbound_error(sides, &what, why, "give them matching types")
            })?;
        let name = distinct(&candidate.name, &mut names);
        Ok(GlobalLink { name, link })
    };
    if sides.reference.globals.len() != sides.candidate.globals.len() {
        return Err(fail(
            "the two sides bind different numbers of globals".into(),
            &format!(
                "name each global once in {globals}",
                globals = options.spelling.words().globals
            ),
        ));
    }
    sides
        .reference
        .globals
        .iter()
        .zip(&sides.candidate.globals)
        .map(link_global)
        .collect()
}

fn unify_results(types: Both<&Type>) -> Unified {
    let mut link = unify(types, Setting::Value)?;
    let mut unbound = None;
    link.visit(Name::Root(""), &mut |it, _| {
        let is_lent = matches!(it, Link::Owner(it) if it.stores.reference.home == Home::Inline(None)
            || matches!(it.stores.candidate.home, Home::Block { tenure: Tenure::Borrowed, .. }));
        let lent = || unify::mismatch::<()>(types).err().filter(|_| is_lent);
        unbound = unbound.take().or(it.why_unbound().cloned()).or_else(lent);
    });
    unbound.map_or(Ok(()), Err)?;
    if let (Some(owner), TypeKind::Pointer(theirs)) =
        (link.field_owner_mut(), &types.reference.kind)
    {
        owner.is_result = true;
        let store = &mut owner.stores.reference;
        let is_char = matches!(theirs.target.kind, TypeKind::Byte { .. });
        store.has_nul |= is_char && store.length == Count::Unknown;
        if let (Home::Block { tenure, .. }, false) = (&mut store.home, theirs.writable) {
            *tenure = Tenure::Borrowed;
        }
    }
    if let Link::Pointer(pointer) = &link {
        let is_string = matches!(&types.candidate.kind, TypeKind::Pointer(own) if !matches!(own.extent, Extent::Slice { .. }));
        let drops_length = matches!(pointer.sides.candidate.count, Count::Stored { .. })
            && pointer.sides.reference.count == Count::Unknown;
        if pointer.is_by_value || (drops_length && !is_string) {
            return Err(format!(
                "`{}` has a length, and `{}` has none",
                types.candidate.name, types.reference.name
            )
            .into());
        }
    }
    Ok(link)
}

fn unbound_error(sides: Both<&Side>, what: &str, cause: Unbound, help: &str) -> SetupError {
    let headline = format!("{what} do not bind: {}", cause.why);
    signature_error(sides, headline, cause.help.as_deref().unwrap_or(help))
}

/// An error that shows both signatures.
pub(crate) fn signature_error(sides: Both<&Side>, headline: String, help: &str) -> SetupError {
    let is_one_language = sides.map(|side| &side.language).is_same();
    let order = [
        (Role::Candidate, "candidate"),
        (Role::Reference, "reference"),
    ]
    .map(|(role, part)| {
        (
            sides[role],
            if is_one_language {
                part
            } else {
                &sides[role].language
            },
        )
    });
    let places = (order.iter())
        .filter_map(|(side, title)| Some((side.span.clone()?, format!("the {title} function"))));
    let signed = order.iter().filter(|(side, _)| !side.signature.is_empty());
    let signatures = signed.map(|(side, title)| format!("{title}: {}", side.signature));
    SetupError {
        headline,
        places: places.collect(),
        help: signatures.chain([help.to_owned()]).collect(),
    }
}
