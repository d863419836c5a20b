//! Binding two callbacks.

use std::sync::Arc;

use keq_ir::{Callback, Dispatch, Extent, Field, Type, TypeKind};

use crate::Role;
use crate::bind::counters::is_slice;
use crate::bind::link::{Count, Link, Member, PointerLink, Surplus};
use crate::bind::members::unify_parameters;
use crate::bind::pieces::{is_plain, scalar_in};
use crate::bind::pointers::has_fixed_layout;
use crate::bind::store::{Home, Tenure};
use crate::bind::types::{is_empty, pointee, with_data};
use crate::bind::unify::{Setting, Unbound, Unified, mismatch, unify, unify_elements};
use crate::bind::{Disparity, Scalar, ScalarKind, has_pointers, record};
use crate::both::Both;
use crate::name::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallbackLink {
    pub types: Both<Callback>,
    /// What the types are called.
    pub names: Both<String>,
    /// The candidate's value points to its callback.
    pub is_indirect: bool,
    /// The parameters of each, as one record.
    pub parameters: Both<Vec<Field>>,
    pub arguments: Vec<Member>,
    /// A [`Link::Scalar`], or nothing.
    pub result: Link,
    pub context: Option<UserData>,
}

/// The `void *` that only the reference's callback takes, and that the candidate's has within it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserData {
    /// Which parameter it is.
    pub parameter: usize,
    /// Another could be it as well.
    pub is_guess: bool,
    pub holder: Option<Holder>,
}

/// Where the reference keeps a [`UserData`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    pub name: String,
    /// In bits from the function pointer.
    pub at: i64,
    /// It serves other callbacks too.
    pub is_shared: bool,
}

/// How the candidate's answer follows from the reference's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Value,
    /// Whether it is other than zero.
    Truth,
    /// -1, 0 or 1.
    Sign,
}

impl Answer {
    /// `None` unless each of the reference's has a counterpart.
    pub fn of(sides: &Both<Scalar>, by_bits: bool) -> Option<Self> {
        let (theirs, own) = (&sides.reference, &sides.candidate);
        let is_sign = |values: &[(String, i128)]| {
            values.len() == 3 && (-1..=1).all(|value| values.iter().any(|it| it.1 == value))
        };
        match &own.kind {
            _ if by_bits || theirs.is_within(own) => Some(Self::Value),
            ScalarKind::Bool if theirs.is_integer() => Some(Self::Truth),
            ScalarKind::Enum(values)
                if theirs.is_integer() && theirs.is_signed && is_sign(values) =>
            {
                Some(Self::Sign)
            }
            _ => None,
        }
    }
}

/// The callback that a value is or points to, and whether it points there.
pub(super) fn callback_in(ty: &Type) -> Option<(&Callback, bool)> {
    let (ty, is_indirect) = match &ty.kind {
        TypeKind::Pointer(pointer) if pointer.extent == Extent::One => (&*pointer.target, true),
        _ => (ty, false),
    };
    match &ty.kind {
        TypeKind::Callback(own) => Some((own, is_indirect)),
        _ => None,
    }
}

pub(super) fn is_untyped_pointer(ty: &Type) -> bool {
    matches!(&ty.kind, TypeKind::Pointer(it) if it.target.kind == TypeKind::Void)
}

/// `None` unless both are callbacks.
pub(super) fn unify_callbacks(types: Both<&Type>, setting: Setting) -> Option<Unified> {
    let TypeKind::Callback(theirs) = &types.reference.kind else {
        return None;
    };
    if setting == Setting::Forwarded && is_null(types.candidate) {
        return Some(Ok(Link::Surplus(Box::new(Surplus::Zero(Scalar::length())))));
    }
    let (own, is_indirect) = callback_in(types.candidate)?;
    let callbacks = Both::new(theirs, own);
    let link = || {
        let parameters = Both::new("parameter", "argument");
        let parameters = Both::from_fn(|role| {
            let types = &callbacks[role].prototype.parameters;
            let names = (1..=types.len()).map(|at| format!("{} {at}", parameters[role]));
            record(Vec::from_iter(names).iter().zip(types))
        });
        let (arguments, context) = unify_arguments(&parameters)?;
        Ok(Link::Callback(Box::new(CallbackLink {
            result: unify_answers(callbacks.map(|it| &*it.prototype.result))?,
            types: callbacks.map(Clone::clone),
            names: types.map(|ty| ty.name.clone()),
            is_indirect,
            parameters,
            arguments,
            context,
        })))
    };
    let place = format!(
        "in `{}` and `{}`, ",
        types.candidate.name, types.reference.name
    );
    Some(link().map_err(|why: Unbound| why.after(&place)))
}

/// As they are if that binds. Else a `void *` at either end is the reference's own.
fn unify_arguments(parameters: &Both<Vec<Field>>) -> Unified<(Vec<Member>, Option<UserData>)> {
    let without = |skipped: Option<usize>| {
        let mut theirs = parameters.reference.clone();
        skipped.map(|at| theirs.remove(at));
        let mut members =
            unify_parameters(Both::new(&theirs, &parameters.candidate), Setting::Value)?;
        for member in &mut members {
            check_argument(member, parameters)?;
        }
        Ok(members)
    };
    let plain = without(None);
    let theirs = &parameters.reference;
    let mut ends = Vec::from_iter((0..theirs.len()).filter(|&at| {
        (at == 0 || at + 1 == theirs.len()) && is_untyped_pointer(&theirs[at].ty) && plain.is_err()
    }));
    let is_writable =
        |&at: &usize| matches!(&theirs[at].ty.kind, TypeKind::Pointer(it) if it.writable);
    if ends.iter().any(is_writable) {
        ends.retain(is_writable);
    }
    let own = with_data(&parameters.candidate);
    let is_as_many = own.len() + own.iter().filter(|it| is_slice(it)).count() == theirs.len();
    let (mut bound, mut failure) = (Vec::new(), plain);
    for parameter in ends {
        match without(Some(parameter)) {
            Ok(members) => bound.push((members, parameter)),
            why if !is_as_many => failure = why,
            Err(_) => {}
        }
    }
    let Some((members, parameter)) = bound.pop() else {
        return failure.map(|members| (members, None));
    };
    let context = UserData {
        parameter,
        is_guess: !bound.is_empty(),
        holder: None,
    };
    Ok((members, Some(context)))
}

/// Only pointers, numbers and structs of numbers travel in a way that their types tell.
fn check_argument(member: &mut Member, parameters: &Both<Vec<Field>>) -> Unified<()> {
    let types = Both::from_fn(|role| {
        let mut own = parameters[role].iter();
        let field = own.find(|it| it.bit_offset == member.at[role] && !is_empty(&it.ty));
        &*field.expect("each member is of two parameters").ty
    });
    let refusal = |what: &str| Unbound {
        why: format!("`{}` {what}", types.candidate.name),
        help: Some(
            "pass the callback numbers, structs of numbers, references, slices and strings".into(),
        ),
    };
    let (Link::Pointer(link), TypeKind::Pointer(theirs), TypeKind::Pointer(own)) = (
        &mut member.link,
        &types.reference.kind,
        &types.candidate.kind,
    ) else {
        // One side may pass a value, and the other lend it.
        let is_value = |role: Role| match (&types[role].kind, &member.link) {
            (TypeKind::Pointer(it), Link::Owner(link)) => {
                link.is_single && !it.writable && !it.owned && is_plain(&it.target)
            }
            _ => is_plain(types[role]),
        };
        if !Role::BOTH.into_iter().all(is_value) {
            return Err(refusal("cannot be passed to a callback by value"));
        } else if let Link::Owner(link) = &mut member.link
            && let Home::Block { tenure, .. } = &mut link.stores.reference.home
        {
            *tenure = Tenure::Borrowed;
        }
        return Ok(());
    };
    if link.sides.candidate.count == Count::Unknown {
        let is_shared = link.elements.as_ref().is_none_or(|it| it.keeps_bytes());
        return is_shared.then_some(()).map_or_else(|| mismatch(types), Ok);
    }
    let element = pointee(own).0;
    if link.elements.is_none() && has_fixed_layout(element) {
        link.elements = Some(unify_elements(
            Both::twice(element),
            Setting::BehindPointer,
        )?);
    }
    let elements = link
        .elements
        .as_ref()
        .ok_or_else(|| refusal("has no layout"))?;
    elements.link.require_whole()?;
    if matches!(element.kind, TypeKind::Pointer(_)) && elements.link.owns() {
        Err(refusal("points to an owner, and not to its contents"))
    } else if link.is_slice && link.sides.reference.count == Count::Unknown {
        Err(refusal("has a length, which the reference does not pass"))
    } else if own.writable && !theirs.writable {
        Err(refusal(
            "lets the callback write, and the reference's pointer does not",
        ))
    } else if own.writable && has_pointers(element) {
        Err(refusal("lets the callback change pointers"))
    } else {
        Ok(())
    }
}

fn unify_answers(types: Both<&Type>) -> Unified {
    let link = unify(types, Setting::Value).map_err(|why| why.after("for the result, "))?;
    let is_answerable = match &link {
        Link::Scalar { sides, by_bits } => {
            scalar_in(types.reference)
                .and(scalar_in(types.candidate))
                .is_some()
                && Answer::of(sides, *by_bits).is_some()
        }
        _ => is_empty(types.reference) && is_empty(types.candidate),
    };
    is_answerable.then_some(link).ok_or_else(|| Unbound {
        why: format!(
            "the result `{}` cannot stand for every `{}`",
            types.candidate.name, types.reference.name
        ),
        help: Some(
            "let the callback return a number that holds the reference's, a `bool` for zero or not, \
             or an `Ordering` for its sign"
                .into(),
        ),
    })
}

/// Whether it is what `c_args` makes of `None`.
pub(super) fn is_null(ty: &Type) -> bool {
    matches!(&ty.kind, TypeKind::Pointer(it) if it.optional && it.extent == Extent::Unknown)
}

impl CallbackLink {
    /// Whether each side can call what the other is given.
    pub fn keeps_bytes(&self) -> bool {
        self.types.as_ref().map(|it| &it.dispatch).is_same()
            && !self.is_indirect
            && self.context.is_none()
            && self.result.keeps_bytes()
            && (self.arguments.iter()).all(|it| it.at.is_same() && it.link.keeps_bytes())
    }

    pub(super) fn own_disparity(&self, name: Name) -> Option<Disparity> {
        let parts = self.arguments.iter().map(|it| &it.link);
        let is_alike = self.types.as_ref().map(|it| &it.dispatch).is_same()
            && !self.is_indirect
            && self.parameters.as_ref().map(Vec::len).is_same()
            && (parts.chain([&self.result])).all(|it| it.disparity(name).is_none());
        (!is_alike).then(|| self.names.as_ref().map(|ty| format!("`{name}` as `{ty}`")))
    }

    /// Whether the candidate calls its callback of both in one way.
    pub(super) fn has_candidate_of(&self, other: &Self) -> bool {
        self.types.candidate.prototype == other.types.candidate.prototype
            && self.has_table(Role::Candidate) == other.has_table(Role::Candidate)
    }

    /// Whether the side's callback is passed its state first.
    pub fn has_table(&self, role: Role) -> bool {
        matches!(self.types[role].dispatch, Dispatch::Table(_))
    }

    /// The member that a parameter of the side is the start of.
    pub fn member(&self, role: Role, parameter: &Field) -> Option<&Member> {
        (self.arguments.iter()).find(|it| it.at[role] == parameter.bit_offset)
    }

    /// Whether the side's type lets the callback write through this argument.
    pub fn lets_write(&self, role: Role, member: &Member) -> bool {
        self.parameters[role].iter().any(|it| {
            it.bit_offset == member.at[role]
                && matches!(&it.ty.kind, TypeKind::Pointer(it) if it.writable)
        })
    }

    /// The candidate's type for what an argument points to.
    pub fn element(&self, member: &Member) -> Option<&Arc<Type>> {
        self.parameters
            .candidate
            .iter()
            .find_map(|it| match &it.ty.kind {
                TypeKind::Pointer(own) if it.bit_offset == member.at.candidate => {
                    Some(pointee(own).0)
                }
                _ => None,
            })
    }

    /// The arguments that the reference's type lets it write, and that it is taken to leave alone:
    /// the candidate's type forbids that, and no values can be made for them.
    pub fn trusted(&self) -> impl Iterator<Item = &Member> {
        self.arguments.iter().filter(|member| {
            let Some(link) =
                borrowed(&member.link).filter(|_| self.lets_write(Role::Reference, member))
            else {
                return false;
            };
            let is_represented = |it: &Link| {
                matches!(it, Link::Represented(_) | Link::Surplus(_)) && !it.is_padding()
            };
            let is_text = !link.is_slice && !matches!(link.sides.candidate.count, Count::Fixed(_));
            !self.lets_write(Role::Candidate, member)
                && (is_text
                    || member.link.any(is_represented)
                    || self.element(member).is_some_and(|it| has_pointers(it)))
        })
    }
}

/// The link of an argument whose extent is known.
pub(crate) fn borrowed(link: &Link) -> Option<&PointerLink> {
    match link {
        Link::Pointer(it) if it.sides.candidate.count != Count::Unknown => Some(it),
        _ => None,
    }
}
