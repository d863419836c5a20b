//! Pure functions that are known only by their names, and what an optimiser may put in their place.
//!
//! Two calls are of one unknown function only if both run the same code. LLVM replaces some calls
//! by code that rounds differently, once it sees that an operand is a constant. Whether it does
//! depends on its release and on what it inlines, so each side is taken to do either.

use keq_ir::{Math, Op, Provider, real_value};
use keq_terms::{FunctionSymbol, Model, Term};

use crate::{ProgramId, World};

/// How deep in nested choices an operand is searched for constants.
const CHOICES: u32 = 6;

/// One call, in one program.
#[derive(Clone, Copy)]
struct Call<'c> {
    program: ProgramId,
    name: &'c str,
    provider: Provider,
    operands: &'c [Term],
}

/// What may take the place of a call.
enum Replacement {
    Value(Term),
    /// A call of `exp2`.
    Exponential(Term),
}

impl World<'_> {
    /// What an [`Action::Uninterpreted`](keq_ir::Action::Uninterpreted) gives.
    pub(crate) fn pure_call(
        &self,
        program: ProgramId,
        name: &str,
        provider: Provider,
        operands: &[Term],
        width: u32,
    ) -> Term {
        let opened = Vec::from_iter(operands.iter().map(|&it| self.with_open_nans(it)));
        let call = Call {
            program,
            name,
            provider,
            operands,
        };
        if name == Provider::IS_CONSTANT {
            return self.is_replaced(call, 0, format!("an optimiser decides what `{name}` gives"));
        }
        if name == Provider::IS_REPLACED {
            let is_constant = self.values(operands).is_some();
            self.reliances.borrow_mut().depends_on_constants |=
                provider.is_optimised && !is_constant;
            let why =
                "an optimiser may replace `isdigit` or `memcmp` by code that gives another number";
            return match provider.is_optimised && is_constant {
                true => self.is_replaced(call, 0, why.into()),
                false => self.terms.truth(false),
            };
        }
        self.reliances
            .borrow_mut()
            .uninterpreted
            .insert(name.into());
        let value = self.unknown(name, provider, &opened, width);
        if Provider::ZEROS.contains(&name) {
            let name = name.trim_end_matches(" of zeros");
            let why = format!("each compiler chooses which of +0 and -0 `{name}` gives");
            if provider.is_optimised {
                return self.is_replaced(call, 0, why);
            }
            self.reliances.borrow_mut().unshared.insert(why);
        } else if let Some(owner) = provider.owner {
            let why = format!("{owner} has a `{name}` of its own");
            self.reliances.borrow_mut().unshared.insert(why);
        }
        match Math::of(name).filter(|it| provider.is_optimised && it.is_inexact()) {
            Some(function) => self.optimised(call, function, value),
            None => value,
        }
    }

    fn unknown(&self, name: &str, provider: Provider, operands: &[Term], width: u32) -> Term {
        let terms = self.terms;
        let widths = Vec::from_iter(operands.iter().map(|&operand| terms.width(operand)));
        let owner = (provider.owner).map_or(String::new(), |owner| format!(" in {owner}"));
        let function = terms.function(&format!("{name}{owner}{widths:?}"), width);
        let known = &mut self.pure_functions.borrow_mut();
        known.insert(function, (name.into(), provider));
        terms.call(function, operands)
    }

    /// Whether the call has its replacement of this number: a bit that only this program has.
    fn is_replaced(&self, call: Call, index: usize, why: String) -> Term {
        let mut reliances = self.reliances.borrow_mut();
        reliances.unshared.insert(why);
        reliances.optimised.insert(call.program);
        let name = format!(
            "{} as program {} has it, {index}",
            call.name, call.program.0
        );
        (self.terms).call(self.terms.function(&name, 1), call.operands)
    }

    /// `value`, or what may take its place.
    fn optimised(&self, call: Call, function: Math, mut value: Term) -> Term {
        let (terms, width) = (self.terms, function.width);
        let mut all = Vec::new();
        if let ("pow", &[base, exponent]) = (function.name, call.operands) {
            let exponents = self.constants(exponent, CHOICES).into_iter();
            all.extend(exponents.map(|(when, it)| (when, self.power_of(base, it))));
            let bases = self.constants(base, CHOICES).into_iter();
            all.extend(bases.map(|(when, it)| (when, self.exponential(it, exponent))));
        }
        if width == 32 && call.provider.owner.is_none() {
            all.push((terms.truth(true), self.folded(function, call.operands)));
        }
        self.reliances.borrow_mut().depends_on_constants |= width == 32 || function.name == "pow";
        let real = |function: Math, operands: &[Term]| {
            let bits = function.evaluate(&self.values(operands)?)?;
            Some(Op::FloatToFloat(width).evaluate(&[(bits, width)]))
        };
        let called = real(function, call.operands);
        for (index, (when, replacement)) in all.into_iter().enumerate() {
            let (other, gives) = match replacement {
                None => continue,
                Some(Replacement::Value(other)) => (other, terms.as_constant(other)),
                Some(Replacement::Exponential(operand)) => {
                    let other = Math {
                        name: "exp2",
                        width,
                    };
                    let call =
                        self.unknown(&other.symbol(), Provider::default(), &[operand], width);
                    (call, real(other, &[operand]))
                }
            };
            if called.is_none() || called != gives {
                let why = format!("an optimiser may replace `{}` of a constant", call.name);
                let is_replaced = terms.and(when, self.is_replaced(call, index, why));
                value = terms.select(is_replaced, other, value);
            }
        }
        value
    }

    /// The bits and the width of each, if all are constants.
    fn values(&self, all: &[Term]) -> Option<Vec<(u128, u32)>> {
        let value = |&term| Some((self.terms.as_constant(term)?, self.terms.width(term)));
        all.iter().map(value).collect()
    }

    /// The constants among which a float is chosen, each with when it is.
    fn constants(&self, float: Term, depth: u32) -> Vec<(Term, f64)> {
        let terms = self.terms;
        if let Some(bits) = terms.as_constant(float) {
            let double = Op::FloatToFloat(64).evaluate(&[(bits, terms.width(float))]);
            return vec![(terms.truth(true), f64::from_bits(double as u64))];
        }
        let ((Some(Op::Select), arms), 1..) = (terms.structure(float), depth) else {
            return Vec::new();
        };
        let each = |(taken, arm)| {
            let own = self.constants(arm, depth - 1).into_iter();
            own.map(move |(guard, constant)| (terms.and(taken, guard), constant))
        };
        let arms = [(arms[0], arms[1]), (terms.not(arms[0]), arms[2])];
        arms.into_iter().flat_map(each).collect()
    }

    fn float(&self, value: f64, width: u32) -> Term {
        let bits = Op::FloatToFloat(width).evaluate(&[(value.to_bits().into(), 64)]);
        self.terms.constant(bits, width)
    }

    /// What may stand for `pow` with this exponent. For 0 and 1 nothing rounds.
    fn power_of(&self, base: Term, exponent: f64) -> Option<Replacement> {
        let one = self.float(1.0, self.terms.width(base));
        let is_single = self.terms.structure(base).0 == Some(Op::FloatToFloat(64));
        Some(Replacement::Value(match exponent {
            // A double holds the square of a single.
            2.0 if is_single => return None,
            2.0 => self.apply(Op::FloatMul, &[base, base]),
            -1.0 => self.apply(Op::FloatDiv, &[one, base]),
            0.5 => self.apply(Op::FloatSqrt, &[base]),
            _ => return None,
        }))
    }

    /// What may stand for `pow` with this base. LLVM makes no use of `exp10` on Linux.
    fn exponential(&self, base: f64, exponent: Term) -> Option<Replacement> {
        // LLVM takes a base for a power of two even if its reciprocal only rounds to one.
        let logarithm = base.log2().round();
        let is_power = logarithm != 0.0 && (base.log2() - logarithm).abs() < 1e-6;
        let is_exact = base == logarithm.exp2()
            && matches!(
                self.terms.structure(exponent).0,
                Some(Op::SignedToFloat(_) | Op::UnsignedToFloat(_))
            );
        (is_power && !is_exact).then(|| {
            let factor = self.float(logarithm, self.terms.width(exponent));
            Replacement::Exponential(self.apply(Op::FloatMul, &[exponent, factor]))
        })
    }

    /// LLVM computes a function of constant singles in double precision.
    fn folded(&self, function: Math, operands: &[Term]) -> Option<Replacement> {
        let widen = |single| (Op::FloatToFloat(64).evaluate(&[single]), 64);
        let doubles = Vec::from_iter(self.values(operands)?.into_iter().map(widen));
        let double = Math::new(function.name, 64)?.evaluate(&doubles)?;
        let single = Op::FloatToFloat(32).evaluate(&[(double, 64)]);
        Some(Replacement::Value(self.terms.constant(single, 32)))
    }

    /// Models of the assertions, like `model`, in which the pure functions have their real values.
    pub fn real_models(&self, assertions: &[Term], model: &Model) -> Vec<Model> {
        let functions = self.pure_functions.borrow();
        if functions.is_empty() {
            return Vec::new();
        }
        let known = |function: FunctionSymbol, operands: &[(u128, u32)]| {
            let (name, provider) = functions.get(&function)?;
            real_value(name, *provider, operands)
        };
        self.solver().sample(assertions, model, known)
    }
}
