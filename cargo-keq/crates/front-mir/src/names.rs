//! Whether two spellings name the same type or function.
//!
//! MIR, the debug info and symbols each spell a type in their own way, and none of them with all
//! that tells it from others. So there are three answers. Two of them are certain, and whoever gets
//! the third must settle it by other means, or refuse.

use crate::compilation::Compilation;
use crate::definitions::{Definition, is_impl};
use crate::syntax::ty::{Origin, Path, Segment, Ty, is_standard_crate, plain_name};

/// A whole is the same as far as its least sure part is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sameness {
    Different,
    Unsure,
    Same,
}

use Sameness::{Different, Same, Unsure};

impl Sameness {
    fn sure_if(is_sure: bool) -> Self {
        if is_sure { Same } else { Unsure }
    }

    /// This, but [`Different`] unless the two `fit`.
    fn only_if(self, fit: bool) -> Self {
        if fit { self } else { Different }
    }

    /// `next` is not asked once the answer is known.
    fn and(self, next: impl FnOnce() -> Self) -> Self {
        match self {
            Different => Different,
            _ => self.min(next()),
        }
    }
}

/// The candidates that are surely the one sought or, if there are none, all that may be.
pub fn possible<T>(candidates: impl Iterator<Item = (T, Sameness)>) -> (Vec<T>, Sameness) {
    let (mut found, mut best) = (Vec::new(), Unsure);
    for (candidate, sameness) in candidates {
        if sameness > best {
            (found, best) = (Vec::new(), sameness);
        }
        if sameness == best {
            found.push(candidate);
        }
    }
    (found, best)
}

/// The debug info calls a closure's type `{closure_env#0}`.
fn same_name(left: &str, right: &str) -> bool {
    fn closure(name: &str) -> Option<&str> {
        Some(name.strip_prefix("{closure")?.trim_start_matches("_env"))
    }
    left == right || closure(left).is_some_and(|number| closure(right) == Some(number))
}

/// The standard library defines a public item within the public module, with this one exception.
fn is_defined_within(public: &[String], defined: &[String]) -> bool {
    let public = Vec::from_iter(public[1..].iter().map(String::as_str));
    let public = match public[..] {
        ["collections", "Bound"] => &["ops", "Bound"],
        _ => &public[..],
    };
    let mut rest = defined[1..].iter();
    public.first().copied() == defined.get(1).map(String::as_str)
        && public.iter().all(|name| rest.any(|other| other == name))
}

fn same_last(left: &[String], right: &[String]) -> bool {
    (left.last().zip(right.last())).is_some_and(|(left, right)| same_name(left, right))
}

/// Whether two paths into a body agree as far back as an `impl`, which each spells differently, or
/// else in the name of the body's function.
fn end_alike(left: &[String], right: &[String]) -> bool {
    let pairs = || left.iter().rev().zip(right.iter().rev());
    let length = pairs().position(|(left, right)| is_impl(left) || is_impl(right));
    (pairs().take(length.unwrap_or(2))).all(|(left, right)| same_name(left, right))
}

fn same_definition(left: &Definition, right: &Definition) -> Sameness {
    use Definition::{At, NoType, Standard, Unknown, WithinBody};
    match (left, right) {
        (NoType, _) | (_, NoType) => Different,
        (At(left, is_unique), At(right, is_also_unique)) => {
            let mut pairs = left.iter().zip(right);
            let fit =
                left.len() == right.len() && pairs.all(|(left, right)| same_name(left, right));
            Sameness::sure_if(*is_unique && *is_also_unique).only_if(fit)
        }
        (Standard(public), At(defined, _)) | (At(defined, _), Standard(public)) => {
            let is_sure = is_defined_within(public, defined);
            Sameness::sure_if(is_sure)
                .only_if(is_standard_crate(&defined[0]) && same_last(public, defined))
        }
        (Standard(left), Standard(right)) if left[1..] == right[1..] => Same,
        (Standard(left), Standard(right)) => Unsure.only_if(same_last(left, right)),
        (
            WithinBody(tail),
            At(other, _) | Standard(other) | WithinBody(other) | Unknown(other, _),
        )
        | (At(other, _) | Standard(other) | Unknown(other, _), WithinBody(tail)) => {
            Unsure.only_if(end_alike(tail, other))
        }
        // A crate's MIR calls its own types by their own names.
        (Unknown(path, Some(viewer)), At(defined, _))
        | (At(defined, _), Unknown(path, Some(viewer))) => {
            Unsure.only_if(defined[0] != *viewer || same_last(path, defined))
        }
        (Unknown(..), _) | (_, Unknown(..)) => Unsure,
    }
}

fn is_global_allocator(ty: &Ty) -> bool {
    matches!(ty, Ty::Named(path) if path.name() == "Global" && is_standard_crate(path.first()))
}

impl Compilation {
    pub fn sameness(&self, left: &Ty, right: &Ty) -> Sameness {
        match (left, right) {
            (Ty::Other(_) | Ty::Parameter(_), _) | (_, Ty::Other(_) | Ty::Parameter(_)) => Unsure,
            // We do not read which traits it has.
            (Ty::Dyn, Ty::Dyn) => Unsure,
            (Ty::Tuple(left), Ty::Tuple(right)) => {
                (Same.only_if(left.len() == right.len())).and(|| self.same_arguments(left, right))
            }
            (Ty::Array(left, left_length), Ty::Array(right, right_length)) => self
                .sameness(left_length, right_length)
                .and(|| self.sameness(left, right)),
            (Ty::Slice(left), Ty::Slice(right)) => self.sameness(left, right),
            (Ty::Pointer(left_kind, left), Ty::Pointer(right_kind, right)) => {
                (Same.only_if(left_kind == right_kind)).and(|| self.sameness(left, right))
            }
            // Its ABI and safety are not kept, and the debug info spells one function's type so.
            (Ty::FnPointer(left), Ty::FnPointer(right)) => Unsure
                .and(|| self.same_arguments(&left.parameters, &right.parameters))
                .and(|| self.sameness(&left.result, &right.result)),
            (Ty::FnItem(..), Ty::FnPointer(_)) | (Ty::FnPointer(_), Ty::FnItem(..)) => Unsure,
            // A symbol spells it as a path.
            (Ty::FnItem(_, left), Ty::FnItem(_, right) | Ty::Named(right))
            | (Ty::Named(right), Ty::FnItem(_, left)) => {
                Unsure.only_if(left.name() == right.name())
            }
            (Ty::Named(left), Ty::Named(right)) => self.same_path(left, right),
            (Ty::Closure(left, left_captures), Ty::Closure(right, right_captures)) => Same
                .only_if(left_captures.len() == right_captures.len())
                .and(|| self.same_closure(left, right))
                .and(|| self.same_arguments(left_captures, right_captures)),
            (Ty::Closure(closure, captures), Ty::Named(other))
            | (Ty::Named(other), Ty::Closure(closure, captures)) => self
                .same_closure(closure, other)
                .and(|| Same.only_if(self.may_capture(other, captures))),
            (Ty::TypedValue(left, _), Ty::Value(right))
            | (Ty::Value(left), Ty::TypedValue(right, _)) => Same.only_if(left == right),
            // Outside MIR, a `bool` reads as a name.
            (Ty::TypedValue(bits, _), Ty::Named(name))
            | (Ty::Named(name), Ty::TypedValue(bits, _)) => {
                Same.only_if(name.names() == if *bits == 0 { "false" } else { "true" })
            }
            _ => Same.only_if(left == right),
        }
    }

    /// A closure has the arguments of all that encloses it, which each spelling puts elsewhere.
    fn same_closure(&self, left: &Path, right: &Path) -> Sameness {
        let arguments = match (left.origin, right.origin) {
            _ if !same_name(left.name(), right.name()) => return Different,
            _ if left == right || !left.is_generic() && !right.is_generic() => Same,
            (Origin::Mir(_), Origin::Mir(_)) if left.segments.len() == right.segments.len() => {
                let pairs = left.segments.iter().zip(&right.segments);
                let each = pairs.map(|(l, r)| self.same_arguments(l.arguments(), r.arguments()));
                each.fold(Unsure, Ord::min)
            }
            _ => Unsure,
        };
        arguments.and(|| self.same_item(left, right))
    }

    /// Whether the debug info allows that the closure at `path` captures values of these types.
    fn may_capture(&self, path: &Path, captures: &[Ty]) -> bool {
        let Ok(debug) = self.debug() else { return true };
        let named = debug.types_named(path.name());
        let mut closures = named
            .filter(|(_, one)| matches!(one.ty(), Ty::Named(it) if **it == *path))
            .peekable();
        closures.peek().is_none()
            || closures.any(|(_, closure)| {
                let mut pairs = closure.members().iter().zip(captures);
                closure.members().len() == captures.len()
                    && pairs.all(|(member, capture)| {
                        (debug.get(member.ty).ok())
                            .is_none_or(|ty| self.sameness(capture, ty.ty()) != Different)
                    })
            })
    }

    /// Only the debug info has the arguments that have their default, and it has no lifetimes.
    fn same_arguments(&self, left: &[Ty], right: &[Ty]) -> Sameness {
        let is_kept = |argument: &&Ty| **argument != Ty::Lifetime;
        let (mut left, mut right) = (left.iter().filter(is_kept), right.iter().filter(is_kept));
        let mut sameness = Same;
        while sameness != Different {
            sameness = sameness.min(match (left.next(), right.next()) {
                (Some(left), Some(right)) => self.sameness(left, right),
                (Some(more), None) | (None, Some(more)) if is_global_allocator(more) => Same,
                (Some(_), None) | (None, Some(_)) => Unsure,
                (None, None) => break,
            });
        }
        sameness
    }

    /// For the paths of types and traits.
    fn same_path(&self, left: &Path, right: &Path) -> Sameness {
        self.same_item(left, right)
            .and(|| self.same_arguments(left.last().arguments(), right.last().arguments()))
    }

    /// The same without their arguments.
    pub fn same_item(&self, left: &Path, right: &Path) -> Sameness {
        let owners = |path: &'_ Path| path.segments.iter().any(|it| it.name() == "<impl>");
        match left.origin {
            // One crate's MIR has one spelling for each item.
            Origin::Mir(_) if left.origin == right.origin => {
                let names = left.segments.iter().map(Segment::name);
                if !names.eq(right.segments.iter().map(Segment::name)) {
                    return Different;
                }
                let is_sure = !self.has_two_meanings(left) && (!owners(left) || left == right);
                Sameness::sure_if(is_sure)
            }
            _ => same_definition(&self.definition_of(left), &self.definition_of(right)),
        }
    }

    /// For a function's path in MIR and the path in a symbol.
    pub fn same_function(&self, callee: &Path, symbol: &Path) -> Sameness {
        if symbol.name() != callee.name() {
            // A shim, which stands for the function where its address is taken.
            return Unsure;
        }
        let arguments =
            || self.same_arguments(callee.last().arguments(), symbol.last().arguments());
        let [Segment::Impl(owner, implemented), tail @ ..] = &symbol.segments[..] else {
            return self.same_free_function(callee, symbol).and(arguments);
        };
        let split = callee.segments.len().saturating_sub(tail.len());
        let mut pairs = callee.segments[split..].iter().zip(tail);
        let is_like = |(left, right): (&Segment, &Segment)| plain_name(left.name()) == right.name();
        let Some(prefix) = callee.prefix(split).filter(|_| pairs.all(is_like)) else {
            return Different;
        };
        arguments().and(|| match (prefix.last(), implemented) {
            (Segment::Impl(ty, Some(left)), Some(right)) => {
                (self.sameness(ty, owner)).and(|| self.same_path(left, right))
            }
            (Segment::Impl(ty, None), None) => self.sameness(ty, owner),
            (Segment::Name(..), None) => self.sameness(&Ty::Named(prefix.into()), owner),
            _ => Different,
        })
    }

    /// Another crate's function goes by its own name in the module that re-exports it, even if that
    /// renames it. So two functions can have one such path, and it is never sure.
    fn same_free_function(&self, callee: &Path, symbol: &Path) -> Sameness {
        let Origin::Mir(viewer) = callee.origin else {
            return Unsure;
        };
        if callee.segments.iter().any(|it| it.name() == "<impl>") {
            return Different;
        }
        let own = self.crate_name(viewer);
        let is_at_path = symbol.first() == own && symbol.plain_names()[1..] == callee.plain_names();
        let is_own = self.is_own(callee);
        if symbol.first() == own && self.crates_named(own).count() == 1 {
            let is_sure = is_own && !self.has_two_meanings(callee);
            Sameness::sure_if(is_sure).only_if(is_at_path)
        } else if is_own && !self.has_two_meanings(callee) {
            Unsure.only_if(is_at_path)
        } else {
            Unsure.only_if(!self.is_standard(callee) || is_standard_crate(symbol.first()))
        }
    }
}
