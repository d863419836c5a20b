//! Ending a path at a panic, without the code that only prepares its message.

use keq_ir::{Fault, Program, Stop, Symbol};

use super::{Lowering, flow};
use crate::layout::Shape;
use crate::syntax::body::{
    Constant, Located, Operand, Place, Projection, Rvalue, Statement, Terminator,
};
use crate::syntax::ty::{Path, Segment, Ty};

/// No message takes more blocks to prepare. The limit also ends a walk around an empty loop.
const MAX_BLOCKS: usize = 64;

/// A panic that a block is sure to lead to.
pub struct PanicAhead {
    /// So many of the block's statements come before the preparation.
    pub needed_statements: usize,
    pub stop: Stop,
}

fn callee(terminator: &Terminator) -> Option<(&Path, &Ty)> {
    match terminator {
        Terminator::Call {
            callee: Operand::Constant(_, Ty::FnItem(signature, path)),
            ..
        } => Some((path, &signature.result)),
        _ => None,
    }
}

/// How a function of the standard library that never returns ends the program.
fn ending(path: &Path, name: &str, message: Option<String>) -> Option<Stop> {
    let [.., owner, own] = &path.segments[..] else {
        return None;
    };
    // A generic function such as `Result::<!, E>::unwrap` need not be a panic.
    let is_generic = matches!(owner, Segment::Impl(..))
        || !owner.arguments().is_empty()
        || !own.arguments().is_empty();
    let is_panic = ["panicking::", "rt::", "panic::"]
        .iter()
        .any(|module| name.starts_with(module));
    Some(match name {
        "hint::unreachable_unchecked" | "intrinsics::unreachable" => {
            Stop::Undefined(Fault::Unreachable)
        }
        // Its status counts, so it is a call.
        "process::exit" => return None,
        "intrinsics::abort" => Stop::by_call("abort"),
        _ if is_generic && !is_panic => return None,
        // Another of these may be undefined rather than a panic.
        _ if ["intrinsics::", "hint::", "unchecked"]
            .iter()
            .any(|word| name.contains(word)) =>
        {
            return None;
        }
        _ => crate::runtime_stop(None, name, message.as_deref())
            .unwrap_or_else(|| crate::panics(message.as_deref())),
    })
}

impl Lowering<'_> {
    /// The callee's path within the standard library, if it is surely there.
    pub(super) fn standard_name(&self, path: &Path) -> Option<String> {
        let name = path.in_standard_library()?;
        matches!(self.program.compilation.may_be_users(path), Ok(false)).then_some(name)
    }

    pub(super) fn panic_ahead(&self, start: usize) -> Option<PanicAhead> {
        let mut chain = vec![&self.body.blocks[start]];
        let (path, name) = loop {
            let terminator = &chain[chain.len() - 1].terminator.what;
            let name = callee(terminator).and_then(|(path, _)| self.standard_name(path));
            match (terminator, callee(terminator).zip(name)) {
                (Terminator::Call { arguments, .. }, Some(((path, result), name)))
                    if arguments
                        .iter()
                        .all(|argument| self.is_harmless_operand(argument)) =>
                {
                    if *result == Ty::Never {
                        break (path, name);
                    }
                    let is_formatting =
                        name.starts_with("fmt::Arguments::") || name.starts_with("fmt::rt::");
                    if !is_formatting && name != "intrinsics::cold_path" {
                        return None;
                    }
                }
                (Terminator::Goto(_) | Terminator::Switch { .. }, _) => {}
                _ => return None,
            }
            let [next] = flow::successors(terminator)[..] else {
                return None;
            };
            chain.push(
                self.body
                    .blocks
                    .get(next)
                    .filter(|_| chain.len() < MAX_BLOCKS)?,
            );
        };
        let mut later = chain[1..].iter().flat_map(|block| &block.statements);
        if !later.all(|statement| self.is_harmless(statement)) {
            return None;
        }
        let own = &chain[0].statements;
        let needed_statements = own
            .iter()
            .rposition(|it| !self.is_harmless(it))
            .map_or(0, |last| last + 1);
        let statements = own[needed_statements..]
            .iter()
            .chain(chain[1..].iter().flat_map(|it| &it.statements));
        let assigned = statements.filter_map(|statement| match &statement.what {
            Statement::Assign(_, Rvalue::Use(operand)) => Some(operand),
            _ => None,
        });
        let passed = chain.iter().flat_map(|block| match &block.terminator.what {
            Terminator::Call { arguments, .. } => &arguments[..],
            _ => &[],
        });
        let message = assigned
            .chain(passed)
            .rev()
            .find_map(|operand| self.string(operand));
        Some(PanicAhead {
            needed_statements,
            stop: ending(path, &name, message)?,
        })
    }

    fn string(&self, operand: &Operand) -> Option<String> {
        let Operand::Constant(Constant::Slice(id, _), ty) = operand else {
            return None;
        };
        let (Some(Ty::Str), Symbol::Global(global)) = (ty.pointee(), self.allocation(*id)) else {
            return None;
        };
        String::from_utf8(self.program.global(global).ok()?.contents.values.clone()).ok()
    }

    /// Whether the statement cannot be undefined, and changes only locals.
    fn is_harmless(&self, statement: &Located<Statement>) -> bool {
        let is_library = || {
            self.sites
                .site(statement.scope, statement.span.as_ref())
                .is_library
        };
        let operand = |operand: &Operand| match operand {
            Operand::Place(place) if self.is_formatting(statement) => self.is_harmless_place(place),
            _ => self.is_harmless_operand(operand),
        };
        let operands = |operands: &[Operand]| operands.iter().all(operand);
        match &statement.what {
            Statement::StorageLive(_) | Statement::StorageDead(_) => true,
            Statement::Mention(place) => self.is_harmless_place(place),
            Statement::Assign(place, rvalue) if !place.is_indirect() => match rvalue {
                Rvalue::Use(value) => operand(value),
                Rvalue::Borrow { place, .. } => self.is_harmless_place(place),
                Rvalue::Sequence(fields) => operands(fields),
                Rvalue::Cast(value, _, kind) => {
                    operand(value) && (kind != "Transmute" || self.is_formatting(statement))
                }
                Rvalue::Apply(path, fields) => {
                    let is_operator = path.segments.len() == 1;
                    operands(fields)
                        && (!is_operator || is_library() && self.is_formatting(statement))
                }
                Rvalue::Repeat(_) | Rvalue::Discriminant(_) => false,
            },
            _ => false,
        }
    }

    /// Whether the statement was inlined from `core::fmt`, by however many steps.
    fn is_formatting(&self, statement: &Located<Statement>) -> bool {
        let scopes = &self.body.scopes;
        let chain = std::iter::successors(scopes.get(statement.scope), |it| scopes.get(it.parent?));
        let mut callees = chain.filter_map(|scope| scope.inlined.as_ref());
        callees.any(|(callee, _)| {
            callee.starts_with("std::fmt::") || callee.starts_with("core::fmt::")
        })
    }

    fn is_harmless_operand(&self, operand: &Operand) -> bool {
        match operand {
            // A reference may dangle, and a union may hold anything.
            Operand::Place(place) => !place.is_indirect() && !self.may_lie_in_union(place),
            // It may be an invalid value that the compiler folded.
            Operand::Constant(Constant::Bits(bits), Ty::Bool | Ty::Char) => *bits < 2,
            Operand::Constant(Constant::Bits(0), Ty::Pointer(kind, _)) => kind.is_raw(),
            Operand::Constant(Constant::Bits(0), Ty::FnPointer(_)) => false,
            Operand::Constant(Constant::Bits(_), Ty::Named(path)) => path
                .in_standard_library()
                .is_some_and(|name| name.starts_with("panicking::") || name.starts_with("fmt::")),
            _ => true,
        }
    }

    fn may_lie_in_union(&self, place: &Place) -> bool {
        let fields = place.projections.iter().filter_map(|step| match step {
            Projection::Field(_, ty) => Some(ty),
            _ => None,
        });
        let local = self.local_type(place.local).ok();
        let mut outer: Vec<&Ty> = local.into_iter().chain(fields).collect();
        outer.pop();
        outer.into_iter().any(|ty| match ty {
            Ty::Tuple(_) | Ty::Closure(..) => false,
            _ => (self.layout(ty).ok())
                .is_none_or(|layout| matches!(layout.shape, Shape::Union(_) | Shape::Array(..))),
        })
    }

    /// Whether it lies in a local, or behind a reference in one.
    fn is_harmless_place(&self, place: &Place) -> bool {
        let is_reference =
            matches!(self.local_type(place.local), Ok(Ty::Pointer(kind, _)) if !kind.is_raw());
        let steps = place.projections.iter().skip(is_reference.into());
        !steps
            .into_iter()
            .any(|step| matches!(step, Projection::Deref))
    }
}
