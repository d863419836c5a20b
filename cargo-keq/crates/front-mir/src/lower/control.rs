//! Statements, terminators and the walk over the blocks.

use keq_ir::{Action, BlockId, Fault, Operand, Overlap, Span, Stop, Terminator, Unsupported, mask};

use super::Lowering;
use super::value::{Typed, Value, bit_width};
use crate::syntax::body::{self, Located, Place, Projection, Rvalue, Statement};
use crate::syntax::ty::{CrateId, Ty};
use crate::{Result, refuse};

pub const MIXED_OVERFLOW_CHECKS: &str =
    "an overflow in a dependency whose `overflow-checks` differ from the package's";

/// How an assertion's message begins, what a run prints for it, and whether it needs
/// `overflow-checks`.
const ASSERTIONS: &[(&str, &str, bool)] = &[
    (
        "attempt to compute `{} + {}`",
        "attempt to add with overflow",
        true,
    ),
    (
        "attempt to compute `{} - {}`",
        "attempt to subtract with overflow",
        true,
    ),
    (
        "attempt to compute `{} * {}`",
        "attempt to multiply with overflow",
        true,
    ),
    ("attempt to negate", "attempt to negate with overflow", true),
    (
        "attempt to shift left",
        "attempt to shift left with overflow",
        true,
    ),
    (
        "attempt to shift right",
        "attempt to shift right with overflow",
        true,
    ),
    (
        "attempt to compute `{} / {}`",
        "attempt to divide with overflow",
        false,
    ),
    (
        "attempt to compute the remainder",
        "attempt to calculate the remainder with overflow",
        false,
    ),
    ("attempt to divide", "attempt to divide by zero", false),
    (
        "attempt to calculate the remainder",
        "attempt to calculate the remainder with a divisor of zero",
        false,
    ),
    ("index out of bounds", "index out of bounds", false),
];

impl Lowering<'_> {
    pub(super) fn blocks(&mut self) -> Result<()> {
        let body = self.body;
        self.flow.starts[0] = Some(self.code.current_block());
        if !self.flow.has_one_predecessor(0) {
            let start = self.code.block();
            self.code.jump(start);
            self.flow.starts[0] = Some(start);
        }
        // The last place in the user's code, which is all that we know of a library macro's call.
        let mut last_spans: Vec<Option<Span>> = vec![self.code.span().cloned(); body.blocks.len()];
        for block in self.flow.order.clone() {
            let Some(start) = self.flow.starts[block] else {
                continue;
            };
            self.flow.current = block;
            self.code.switch_to(start);
            self.code
                .set_span(last_spans[self.flow.dominator(block)].clone());
            if let Err(Unsupported(what)) = self.block(block) {
                self.code
                    .terminate(Terminator::Stop(Stop::Unsupported(what)));
            }
            last_spans[block] = self.code.span().cloned();
        }
        Ok(())
    }

    pub(super) fn enter<T>(&mut self, located: &Located<T>) {
        self.site = self.sites.site(located.scope, located.span.as_ref());
        if self.site.user_span.is_some() {
            self.code.set_span(self.site.user_span.clone());
        }
    }

    fn block(&mut self, index: usize) -> Result<()> {
        let block = &self.body.blocks[index];
        let panic = self.panic_ahead(index);
        let needed = panic
            .as_ref()
            .map_or(block.statements.len(), |panic| panic.needed_statements);
        for statement in &block.statements[..needed] {
            match statement.what {
                Statement::StorageLive(local) => self.set_lifetime(local, true),
                Statement::StorageDead(local) => self.set_lifetime(local, false),
                _ => {
                    self.enter(statement);
                    self.statement(&statement.what)?;
                }
            }
        }
        self.enter(&block.terminator);
        if let Some(callee) = self.sites.refused(block.terminator.scope) {
            return refuse(format_args!("`{callee}`, which has a model in LLVM IR"));
        }
        match panic {
            Some(panic) => self.code.terminate(Terminator::Stop(panic.stop)),
            None => self.terminator(&block.terminator.what)?,
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Assign(place, rvalue) => self.assign(place, rvalue)?,
            Statement::SetDiscriminant(place, variant) => self.set_discriminant(place, *variant)?,
            Statement::StorageLive(_) | Statement::StorageDead(_) => {}
            Statement::Mention(place) => {
                if matches!(self.local_type(place.local)?, Ty::Pointer(kind, _) if kind.is_raw())
                    && place.is_indirect()
                {
                    self.borrow(place, true)?;
                }
            }
            Statement::Assume(condition) => {
                let condition = self.scalar_operand(condition)?;
                self.undefined_unless(Fault::Precondition, |_| condition);
            }
            Statement::CopyNonOverlapping(operands) => {
                let operands = self.operands(operands)?;
                self.copy_elements(&operands, Overlap::None)?;
            }
            Statement::Unknown(what) => return refuse(what),
        }
        Ok(())
    }

    fn assign(&mut self, place: &Place, rvalue: &Rvalue) -> Result<()> {
        if let Some(why) = self.unknown_source(rvalue) {
            return self.assign_unknown(place, why);
        }
        let ty = self.place_type(place)?;
        let value = match rvalue {
            Rvalue::Use(operand @ body::Operand::Named(_)) => match self.operand(operand) {
                Ok(constant) => self.retyped(constant, &ty)?,
                Err(why) => return self.assign_unknown(place, why),
            },
            Rvalue::Use(operand) => {
                let operand = self.operand(operand)?;
                self.retyped(operand, &ty)?
            }
            Rvalue::Repeat(element) => {
                let element = self.operand(element)?;
                return self.repeat(place, element);
            }
            Rvalue::Borrow { place, raw } => self.borrow(place, *raw)?,
            Rvalue::Cast(operand, to, kind) => {
                let operand = self.operand(operand)?;
                self.cast(kind, operand, to)?
            }
            Rvalue::Discriminant(place) => {
                Value::scalar(self.discriminant(place, bit_width(self.layout(&ty)?.size))?)
            }
            Rvalue::Sequence(fields) => {
                let fields = self.operands(fields)?;
                return self.aggregate(place, None, fields);
            }
            Rvalue::Apply(path, operands) => {
                let operands = self.operands(operands)?;
                let is_struct = matches!(&ty, Ty::Named(own) if own.names() == path.names());
                if is_struct || path.segments.len() > 1 {
                    return self.aggregate(place, Some(path), operands);
                }
                self.operator(path.name(), &operands)?
            }
        };
        self.write(place, value)
    }

    /// Why we cannot read the constant that `rvalue` only copies or borrows again.
    fn unknown_source(&self, rvalue: &Rvalue) -> Option<Unsupported> {
        let (Rvalue::Use(body::Operand::Place(place)) | Rvalue::Borrow { place, .. }) = rvalue
        else {
            return None;
        };
        let is_plain = |step: &Projection| !matches!(step, Projection::Index(_));
        self.locals
            .unknown(place.local)
            .filter(|_| place.projections.iter().all(is_plain))
    }

    /// The value as one of `ty`, which should be another name for its own type.
    pub(super) fn retyped(&self, typed: Typed, ty: &Ty) -> Result<Value> {
        if typed.ty != *ty && !self.layout(&typed.ty)?.agrees_with(&*self.layout(ty)?) {
            return refuse(format_args!("a `{}` in the place of a `{ty}`", typed.ty));
        }
        Ok(typed.value)
    }

    fn terminator(&mut self, terminator: &body::Terminator) -> Result<()> {
        match terminator {
            body::Terminator::Goto(target) => self.go_to(*target),
            body::Terminator::Switch {
                value,
                cases,
                otherwise,
            } => self.switch(value, cases, *otherwise),
            body::Terminator::Return => self.leave(),
            body::Terminator::Unreachable => {
                self.code
                    .terminate(Terminator::Stop(Stop::Undefined(Fault::Unreachable)));
                Ok(())
            }
            body::Terminator::Drop(place, target) => {
                self.drop_place(place)?;
                self.go_to(*target)
            }
            body::Terminator::Call {
                destination,
                callee,
                arguments,
                target,
            } => {
                let result = self.call(callee, arguments, &self.place_type(destination)?)?;
                let Some(target) = target else {
                    return refuse("a return from a function that cannot return");
                };
                self.write(destination, result)?;
                self.go_to(*target)
            }
            body::Terminator::Assert {
                condition,
                expected,
                message,
                target,
            } => {
                self.assert(condition, *expected, message)?;
                self.go_to(*target)
            }
            body::Terminator::Unknown(what) => refuse(what),
        }
    }

    fn edge(&mut self, target: usize) -> Result<BlockId> {
        self.flow.add_edge(target)?;
        Ok(*self.flow.starts[target].get_or_insert_with(|| self.code.block()))
    }

    fn go_to(&mut self, target: usize) -> Result<()> {
        if self.flow.has_one_predecessor(target) {
            // It continues this block.
            self.flow.add_edge(target)?;
            self.flow.starts[target] = Some(self.code.current_block());
        } else {
            let start = self.edge(target)?;
            self.code.jump(start);
        }
        Ok(())
    }

    fn switch(
        &mut self,
        value: &body::Operand,
        cases: &[(u128, usize)],
        otherwise: usize,
    ) -> Result<()> {
        let value = self.scalar_operand(value)?;
        if let Operand::Constant { bits, .. } = value {
            let case = cases.iter().find(|&&(case, _)| case == bits);
            return self.go_to(case.map_or(otherwise, |&(_, target)| target));
        }
        if cases
            .iter()
            .any(|&(case, _)| case > mask(self.code.width(value)))
        {
            return refuse("a case that is wider than its value");
        }
        if cases.is_empty() {
            self.code.push(Action::RequireInitialised(value));
            return self.go_to(otherwise);
        }
        let cases = cases
            .iter()
            .map(|&(case, target)| Ok((case, self.edge(target)?)));
        let cases = cases.collect::<Result<_>>()?;
        let otherwise = self.edge(otherwise)?;
        self.code.terminate(Terminator::Switch {
            value,
            cases,
            otherwise,
        });
        Ok(())
    }

    fn leave(&mut self) -> Result<()> {
        let ty = self.local_type(0)?;
        let mut results = Vec::new();
        if self.constant_objects.is_none() && self.layout(ty)?.chunks.is_some() {
            let result = self.read(&Place::local(0))?;
            results = self.passed_parts(&result)?.unwrap_or_default();
        }
        if let Some(span) = self.place_of_result() {
            self.code.set_span(Some(span));
        }
        self.code.terminate(Terminator::Return(results));
        Ok(())
    }

    /// Where the user's function sets its result, if every path to here does so in one place. The
    /// return itself is at the closing brace, and a constant or a copy leaves no code to point at.
    fn place_of_result(&self) -> Option<Span> {
        let dominator = |&block: &usize| (block != 0).then(|| self.flow.dominator(block));
        let dominators = std::iter::successors(Some(self.flow.current), dominator);
        let blocks = dominators.map(|block| &self.body.blocks[block]);
        let mut statements = blocks.flat_map(|block| block.statements.iter().rev());
        statements.find_map(|statement| {
            let Statement::Assign(place, _) = &statement.what else {
                return None;
            };
            let local = self.body.locals.get(place.local)?;
            // A function that is inlined into its entry leaves its result in a local of that.
            if local.ty == Ty::unit() || place.local != 0 && !self.sites.is_entrys(local) {
                return None;
            }
            let site = self.sites.site(statement.scope, statement.span.as_ref());
            site.user_span.filter(|_| !site.is_entrys)
        })
    }

    /// Whether this code checks for overflow. That is up to the crate in which it is compiled,
    /// which for a dependency's function may be that crate or any user of it.
    pub(super) fn overflow_checks(&self) -> Option<bool> {
        let checks = |id| self.program.compilation.get(id).overflow_checks;
        let own = checks(self.instance.home);
        (own == checks(CrateId::ROOT)).then_some(own)
    }

    fn assert(&mut self, condition: &body::Operand, expected: bool, message: &str) -> Result<()> {
        let Some(&(_, text, is_optional)) = ASSERTIONS.iter().find(|it| message.starts_with(it.0))
        else {
            return refuse(format_args!("the check \"{message}\""));
        };
        let stop = match self.overflow_checks() {
            Some(false) if is_optional => return Ok(()),
            None if is_optional => Stop::Unsupported(MIXED_OVERFLOW_CHECKS.into()),
            _ => crate::panics(Some(text)),
        };
        let condition = self.scalar_operand(condition)?;
        if expected {
            self.code.require(condition, stop);
        } else {
            self.code.forbid(condition, stop);
        }
        Ok(())
    }
}
