//! From a well-typed function to the IR.
//!
//! A variable is a register. Beside the code, each value is kept as the source states it, because
//! the trace shows obligations before any simplification.

mod expression;
mod stated;

use std::collections::BTreeMap;
use std::sync::Arc;

use keq_ir::{
    Action, BlockId, Claim, FunctionBuilder, HANDLE_BITS, Hazard, Operand, Register, Span, Stop,
    Terminator,
};
use rustc_hash::FxHashMap;

use self::stated::Stated;
use crate::scopes::Scopes;
use crate::syntax::{Expression, Function, Statement, StatementKind, Type};

/// A variable whose stated value is deeper than this is shown by its name and line instead.
const DEEPEST_VARIABLE: usize = 100;

/// The width of a register.
pub fn width(ty: Type) -> u32 {
    match ty {
        Type::Int => HANDLE_BITS,
        Type::Bool => 1,
    }
}

pub fn function(function: &Function) -> keq_ir::Function {
    let mut lowering = Lowering {
        code: FunctionBuilder::new(&*function.name.text),
        registers: Scopes::new(),
        values: FxHashMap::default(),
        overwritten: BTreeMap::new(),
        facts: Vec::new(),
    };
    lowering.code.function_mut().span = Some(function.name.span.clone());
    for (name, ty) in &function.parameters {
        let register = (lowering.code).parameter(width(*ty), Some(name.text.clone()));
        lowering.registers.declare(&name.text, register);
        lowering.values.insert(register, Stated::name(&name.text));
    }
    lowering.block(&function.body);
    // With a result type, the type checker has shown that no path gets here.
    if function.result.is_none() {
        lowering.code.terminate(Terminator::Return(Vec::new()));
    }
    lowering.code.finish()
}

struct Lowering {
    code: FunctionBuilder,
    registers: Scopes<Register>,
    /// What each variable holds.
    values: FxHashMap<Register, Stated>,
    /// What the variables that the current branch has assigned held before it.
    overwritten: BTreeMap<Register, Stated>,
    /// What the branches taken say. Obligations add nothing to it.
    facts: Vec<Stated>,
}

/// What is computed, and how the source states it.
#[derive(Clone)]
struct Value {
    operand: Operand,
    stated: Stated,
}

/// How things stand at the end of one branch of an `if`.
struct Branch {
    /// Every path through it returns.
    returns: bool,
    condition: Stated,
    /// What it learnt besides its condition, from branches within it that returned.
    facts: Vec<Stated>,
    assigned: BTreeMap<Register, Stated>,
}

impl Lowering {
    /// Says whether every path through the statements returns.
    fn block(&mut self, statements: &[Statement]) -> bool {
        let (start, mut returns) = (self.registers.enter(), false);
        for statement in statements {
            returns |= self.statement(statement);
        }
        self.registers.leave(start);
        returns
    }

    fn statement(&mut self, Statement { kind, span }: &Statement) -> bool {
        self.code.set_span(Some(span.clone()));
        match kind {
            StatementKind::Let(name, _, value) => {
                let value = self.value(value);
                let width = self.code.width(value.operand);
                let register = self.code.named_register(width, Some(name.text.clone()));
                self.registers.declare(&name.text, register);
                self.assign(register, value, span);
            }
            StatementKind::Assign(name, value) => {
                let value = self.value(value);
                self.assign(self.register(&name.text), value, span);
            }
            StatementKind::Assert(condition) => self.assert(condition, span),
            StatementKind::If(condition, blocks) => {
                return self.conditional(condition, blocks, span);
            }
            StatementKind::Block(statements) => return self.block(statements),
            StatementKind::Return(value) => {
                let values = value
                    .iter()
                    .map(|value| self.value(value).operand)
                    .collect();
                self.code.terminate(Terminator::Return(values));
                let unreachable = self.code.block();
                self.code.switch_to(unreachable);
                self.facts.push(Stated::literal(false));
                return true;
            }
        }
        false
    }

    fn register(&self, name: &str) -> Register {
        self.registers
            .get(name)
            .expect("the type checker has found every variable")
    }

    fn assign(&mut self, register: Register, value: Value, span: &Span) {
        self.code.copy(register, value.operand);
        self.restate(register, value.stated, span);
    }

    fn restate(&mut self, register: Register, mut stated: Stated, span: &Span) {
        if stated.depth > DEEPEST_VARIABLE {
            let name = self.code.function().registers[register.0].name.as_deref();
            stated = Stated::name(&format!("{}@{}", name.unwrap_or_default(), span.line));
        }
        if let Some(before) = self.values.insert(register, stated) {
            self.overwritten.entry(register).or_insert(before);
        }
    }

    fn assert(&mut self, condition: &Expression, span: &Span) {
        let description = format!("assert {condition}");
        let otherwise = Stop::abort(Hazard::Assert, format!("fails `{description}`"));
        let goal = self.value(condition);
        self.claim(Hazard::Assert, description, otherwise, goal, span);
    }

    fn claim(
        &mut self,
        hazard: Hazard,
        description: String,
        otherwise: Stop,
        goal: Value,
        span: &Span,
    ) {
        let claim = Claim {
            hazard,
            description,
            otherwise,
            hypotheses: stated::hypotheses(&self.facts),
            goal: goal.stated.formula,
        };
        let statement = self.code.span().cloned();
        self.code.set_span(Some(span.clone()));
        self.code.push(Action::Claim {
            condition: goal.operand,
            claim: Arc::new(claim),
        });
        self.code.set_span(statement);
    }

    fn conditional(
        &mut self,
        condition: &Expression,
        [then, otherwise]: &[Vec<Statement>; 2],
        span: &Span,
    ) -> bool {
        let Value { operand, stated } = self.value(condition);
        let [if_set, if_clear, after] = [(); 3].map(|()| self.code.block());
        self.code.branch(operand, if_set, if_clear);
        let then = self.branch(stated.clone(), then, if_set, after);
        let otherwise = self.branch(stated.not(), otherwise, if_clear, after);
        self.code.switch_to(after);
        self.join(then, otherwise, span)
    }

    /// Lowers one branch, and leaves the stated values and facts as they were before it.
    fn branch(
        &mut self,
        condition: Stated,
        statements: &[Statement],
        start: BlockId,
        after: BlockId,
    ) -> Branch {
        let (outer, known) = (std::mem::take(&mut self.overwritten), self.facts.len());
        self.facts.push(condition.clone());
        self.code.switch_to(start);
        let returns = self.block(statements);
        self.code.jump(after);
        let facts = self.facts.drain(known..).skip(1).collect();
        let overwritten = std::mem::replace(&mut self.overwritten, outer).into_iter();
        let assigned = overwritten.filter_map(|(register, before)| {
            Some((register, self.values.insert(register, before)?))
        });
        Branch {
            returns,
            condition,
            facts,
            assigned: assigned.collect(),
        }
    }

    /// States what holds after an `if`, and says whether both branches return.
    fn join(&mut self, then: Branch, otherwise: Branch, span: &Span) -> bool {
        if then.returns || otherwise.returns {
            let taken = if then.returns { otherwise } else { then };
            self.facts.push(taken.condition);
            self.facts.extend(taken.facts);
            for (register, stated) in taken.assigned {
                self.restate(register, stated, span);
            }
            return taken.returns;
        }
        let branches = [&then, &otherwise];
        let learnt = branches.map(|branch| branch.condition.implies(&branch.facts));
        self.facts.extend(learnt.into_iter().flatten());
        let only_otherwise =
            (otherwise.assigned.keys()).filter(|register| !then.assigned.contains_key(register));
        for &register in then.assigned.keys().chain(only_otherwise) {
            let before = &self.values[&register];
            let [set, clear] =
                branches.map(|branch| branch.assigned.get(&register).unwrap_or(before));
            self.restate(
                register,
                Stated::apply("ite", [&then.condition, set, clear]),
                span,
            );
        }
        false
    }
}
