//! Whether two spellings can name the same type or function.
//!
//! MIR names another crate's item by a public path, while debug info and symbols give the path of
//! its definition. Nothing links the two, so we only ever rule candidates out. The answer is a
//! distance: `None` for "no", else the number of re-exports that had to be assumed. What we cannot
//! read matches anything.

use crate::compilation::Compilation;
use crate::syntax::ty::{CrateId, Origin, Path, Segment, Ty, is_standard_crate, plain_name};

/// The candidates at the least distance. An item that is defined at a path leaves no room for a
/// re-export there.
pub fn closest<T>(candidates: impl Iterator<Item = (T, Option<u32>)>) -> Vec<T> {
    let possible = candidates.filter_map(|(candidate, distance)| Some((candidate, distance?)));
    let possible: Vec<(T, u32)> = possible.collect();
    let least = possible.iter().map(|&(_, distance)| distance).min();
    let closest = possible
        .into_iter()
        .filter(|&(_, distance)| Some(distance) == least);
    closest.map(|(candidate, _)| candidate).collect()
}

/// One way to understand a path, as plain names from its crate's on.
enum Reading<'a> {
    Defined(Vec<&'a str>),
    /// As the crate of this name sees it.
    Public(Vec<&'a str>, &'a str),
}

fn is_impl(name: &str) -> bool {
    name == "<impl>" || name.starts_with("{impl#")
}

/// Items inside an `impl` are told apart only by what follows it.
fn defined_distance(left: &[&str], right: &[&str]) -> Option<u32> {
    let tail = |names: &[&str]| names.iter().rev().position(|name| is_impl(name));
    match tail(left).max(tail(right)) {
        None => (left == right).then_some(0),
        Some(length) => {
            let (left, right) = (left.iter().rev(), right.iter().rev());
            left.take(length).eq(right.take(length)).then_some(1)
        }
    }
}

/// The standard library defines a public item within the public module, with this one exception.
fn standard_names<'a>(names: &'a [&'a str]) -> &'a [&'a str] {
    match &names[1..] {
        ["collections", "Bound"] => &["ops", "Bound"],
        rest => rest,
    }
}

fn public_distance(public: &[&str], viewer: &str, defined: &[&str]) -> Option<u32> {
    if is_standard_crate(public[0]) {
        let (public, mut rest) = (standard_names(public), defined[1..].iter());
        let fits = is_standard_crate(defined[0])
            && public.first() == defined.get(1)
            && public.iter().all(|name| rest.any(|other| other == name));
        fits.then_some(0)
    } else if public == defined {
        Some(0)
    } else {
        (defined[0] != viewer).then_some(1)
    }
}

fn reading_distance(left: &Reading, right: &Reading) -> Option<u32> {
    match (left, right) {
        (Reading::Defined(left), Reading::Defined(right)) => defined_distance(left, right),
        (Reading::Public(public, viewer), Reading::Defined(defined))
        | (Reading::Defined(defined), Reading::Public(public, viewer)) => {
            public_distance(public, viewer, defined)
        }
        (Reading::Public(left, _), Reading::Public(right, _)) => {
            if is_standard_crate(left[0]) && is_standard_crate(right[0]) {
                (standard_names(left) == standard_names(right)).then_some(0)
            } else {
                Some(u32::from(left != right))
            }
        }
    }
}

/// A closure's number, and the name of what encloses it.
fn closure_name(path: &Path) -> Option<(&str, &str)> {
    let [.., parent, closure] = &path.segments[..] else {
        return None;
    };
    let (_, number) = closure.name().strip_prefix("{closure")?.split_once('#')?;
    let parent = plain_name(parent.name());
    Some((number, if parent.starts_with('{') { "" } else { parent }))
}

impl Compilation {
    pub fn distance(&self, left: &Ty, right: &Ty) -> Option<u32> {
        match (left, right) {
            (Ty::Other(_) | Ty::Parameter(_), _) | (_, Ty::Other(_) | Ty::Parameter(_)) => Some(0),
            (Ty::Tuple(left), Ty::Tuple(right)) if left.len() == right.len() => {
                self.arguments_distance(left, right)
            }
            (Ty::Array(left, left_length), Ty::Array(right, right_length)) => self
                .distance(left_length, right_length)
                .and(self.distance(left, right)),
            (Ty::Slice(left), Ty::Slice(right)) => self.distance(left, right),
            (Ty::Pointer(left_kind, left), Ty::Pointer(right_kind, right)) => self
                .distance(left, right)
                .filter(|_| left_kind == right_kind),
            (Ty::FnPointer(left), Ty::FnPointer(right)) => {
                let parameters = self.arguments_distance(&left.parameters, &right.parameters)?;
                Some(parameters + self.distance(&left.result, &right.result)?)
            }
            (Ty::Named(left), Ty::Named(right)) => self.path_distance(left, right),
            (Ty::Closure(left, left_captures), Ty::Closure(right, right_captures)) => {
                let is_same = if left.origin == right.origin {
                    left.names() == right.names()
                } else {
                    closure_name(left) == closure_name(right)
                };
                let is_same = is_same && left_captures.len() == right_captures.len();
                self.arguments_distance(left_captures, right_captures)
                    .filter(|_| is_same)
            }
            (Ty::Closure(closure, captures), Ty::Named(other))
            | (Ty::Named(other), Ty::Closure(closure, captures)) => {
                let is_same = closure_name(closure) == closure_name(other);
                (is_same && self.may_capture(other, captures)).then_some(0)
            }
            (Ty::FnItem(_, left), Ty::FnItem(_, right)) => {
                (left.name() == right.name()).then_some(0)
            }
            // Debug info gives a function's own type as a pointer, and symbols give it as a path.
            (Ty::FnItem(_, item), Ty::Named(other)) | (Ty::Named(other), Ty::FnItem(_, item)) => {
                (other.origin == Origin::Definition && item.name() == other.name()).then_some(0)
            }
            (Ty::FnItem(..), Ty::FnPointer(_)) => Some(0),
            (Ty::TypedValue(left, _), Ty::Value(right))
            | (Ty::Value(left), Ty::TypedValue(right, _)) => (left == right).then_some(0),
            // Outside MIR, a `bool` reads as a name.
            (Ty::TypedValue(..), Ty::Named(_)) | (Ty::Named(_), Ty::TypedValue(..)) => Some(0),
            _ => (left == right).then_some(0),
        }
    }

    /// Whether the debug info allows that the closure at `path` captures values of these types.
    fn may_capture(&self, path: &Path, captures: &[Ty]) -> bool {
        let Ok(debug) = self.debug() else { return true };
        let named = debug.types_named(path.name());
        let mut closures =
            named.filter(|(_, one)| matches!(one.ty(), Ty::Named(it) if **it == *path));
        let Some(first) = closures.next() else {
            return true;
        };
        closures.chain([first]).any(|(_, closure)| {
            closure.members().len() == captures.len()
                && closure
                    .members()
                    .iter()
                    .zip(captures)
                    .all(|(member, capture)| {
                        // An array's entry has no name.
                        debug
                            .get(member.ty)
                            .is_ok_and(|ty| self.distance(capture, ty.ty()).is_some())
                    })
        })
    }

    /// MIR leaves out arguments that have their default, and debug info leaves out lifetimes.
    fn arguments_distance(&self, left: &[Ty], right: &[Ty]) -> Option<u32> {
        let left = left.iter().filter(|&argument| *argument != Ty::Lifetime);
        let right = right.iter().filter(|&argument| *argument != Ty::Lifetime);
        left.zip(right)
            .map(|(left, right)| self.distance(left, right))
            .sum()
    }

    /// For the paths of types, traits and functions outside any `impl`.
    fn path_distance(&self, left: &Path, right: &Path) -> Option<u32> {
        let [left_count, right_count] = [left, right].map(|path| path.last().arguments().len());
        let is_all_mir = left.origin != Origin::Definition && right.origin != Origin::Definition;
        if left.name() != right.name() || is_all_mir && left_count != right_count {
            return None;
        }
        let names = if left.origin == right.origin && left.origin != Origin::Definition {
            (left.names() == right.names()).then_some(0)
        } else {
            let (left, right) = (self.readings(left), self.readings(right));
            let pairs = left
                .iter()
                .flat_map(|left| right.iter().map(move |right| (left, right)));
            pairs
                .filter_map(|(left, right)| reading_distance(left, right))
                .min()
        };
        Some(names? + self.arguments_distance(left.last().arguments(), right.last().arguments())?)
    }

    fn readings<'a>(&'a self, path: &'a Path) -> Vec<Reading<'a>> {
        let names = || {
            path.segments
                .iter()
                .map(|segment| plain_name(segment.name()))
        };
        let Origin::Mir(viewer) = path.origin else {
            return vec![Reading::Defined(names().collect())];
        };
        let viewer = self.crate_name(viewer);
        let mut readings = vec![Reading::Defined(
            [viewer].into_iter().chain(names()).collect(),
        )];
        if self.may_be_foreign(path) {
            readings.push(Reading::Public(names().collect(), viewer));
        }
        readings
    }

    /// Whether the path begins with the name of another crate, which a module may have too.
    pub fn may_be_foreign(&self, path: &Path) -> bool {
        path.segments.len() > 1
            && (is_standard_crate(path.first()) || self.crates_meant_by(path).next().is_some())
    }

    /// The crates that the path's first name may stand for. A crate's MIR never names that crate,
    /// and nothing depends on the root.
    pub fn crates_meant_by<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = CrateId> + 'a {
        self.crates_named(path.first())
            .filter(|&home| match path.origin {
                Origin::Mir(viewer) => home != viewer && home != CrateId::ROOT,
                Origin::Definition => true,
            })
    }

    /// For a function's path in MIR and the path in a symbol.
    pub fn function_distance(&self, callee: &Path, symbol: &Path) -> Option<u32> {
        let [Segment::Impl(owner, implemented), tail @ ..] = &symbol.segments[..] else {
            return self.path_distance(callee, symbol);
        };
        let split = callee.segments.len().checked_sub(tail.len())?;
        let mut distance = 0;
        for (left, right) in callee.segments[split..].iter().zip(tail) {
            if plain_name(left.name()) != plain_name(right.name()) {
                return None;
            }
            distance += self.arguments_distance(left.arguments(), right.arguments())?;
        }
        let prefix = callee.prefix(split)?;
        let head = match (prefix.last(), implemented) {
            (Segment::Impl(ty, Some(left)), Some(right)) => {
                self.distance(ty, owner)? + self.path_distance(left, right)?
            }
            (Segment::Impl(ty, None), None) => self.distance(ty, owner)?,
            (Segment::Name(..), None) => self.distance(&Ty::Named(prefix.into()), owner)?,
            _ => return None,
        };
        Some(distance + head)
    }
}
