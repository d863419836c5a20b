//! Lowering one function or global.
//!
//! An LLVM value becomes one operand for each of its scalars. A method fails with the [`Stop`]
//! that ends the path there: a construct that we do not model, or a call that never returns.

mod aggregate;
mod alignment;
mod bit_field;
mod call;
mod cleanups;
mod constant;
mod control;
mod float;
mod instrumented;
mod integer;
mod intrinsic;
mod lanes;
mod memory;
mod model;
mod optimiser;
mod poison;
mod promises;
mod scopes;
mod variadic;

use std::sync::Arc;

use keq_ir::{Action, Fault, FunctionBuilder, Op, Operand, Register, Span, Stop};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use cleanups::cleanups;
pub(crate) use constant::global;
pub(crate) use control::function;
pub(crate) use model::{mismatch, modelled_function};

use crate::api::{File, Layout, Leaf, Type};
use crate::program::demangle;
use crate::{Dialect, LlvmProgram, Module, Opcode, Value};

type Lowered<T = Vec<Operand>> = Result<T, Stop>;

fn unsupported(what: impl Into<Arc<str>>) -> Stop {
    Stop::Unsupported(what.into())
}

/// A size or an offset.
fn size(bytes: u64) -> Operand {
    Operand::constant(bytes.into(), keq_ir::POINTER_BITS)
}

fn constant_bits(operand: Operand) -> Option<u128> {
    match operand {
        Operand::Constant { bits, .. } => Some(bits),
        _ => None,
    }
}

/// The state of lowering one function.
struct Lowerer<'p> {
    program: &'p LlvmProgram,
    module: Module<'p>,
    layout: Layout<'p>,
    dialect: Dialect,
    out: FunctionBuilder,
    /// What each parameter and instruction so far has become. Only a phi's registers are assigned
    /// twice, on the edges into its block, so one value may stand for another without a copy.
    values: FxHashMap<Value<'p>, Vec<Operand>>,
    /// The source variables that values hold or point to.
    names: FxHashMap<Value<'p>, Arc<str>>,
    /// Each file's path, and whether it is library code.
    files: FxHashMap<File<'p>, (Arc<str>, bool)>,
    /// In optimised code, the registers that need no [`Action::Freeze`].
    initialised: FxHashSet<Register>,
    /// When each value so far is poison.
    poison: FxHashMap<Value<'p>, poison::Poison>,
    /// When the promises of the current instruction are broken.
    raised: poison::Poison,
    /// In a variadic function, the pointer to its further arguments.
    further_arguments: Option<Operand>,
}

impl<'p> Lowerer<'p> {
    /// `owner` is the function or variable that is being lowered.
    fn new(program: &'p LlvmProgram, owner: Value<'p>) -> Self {
        let module = owner.module();
        Self {
            program,
            module,
            layout: module.layout(),
            dialect: program.dialect(module),
            out: FunctionBuilder::new(demangle(&owner.name())),
            values: FxHashMap::default(),
            names: FxHashMap::default(),
            files: FxHashMap::default(),
            initialised: FxHashSet::default(),
            poison: FxHashMap::default(),
            raised: Vec::new(),
            further_arguments: None,
        }
    }

    fn leaves(&self, ty: Type<'p>) -> Lowered<Vec<Leaf>> {
        self.layout.leaves(ty).map_err(unsupported)
    }

    fn widths(&self, ty: Type<'p>) -> Lowered<Vec<u32>> {
        Ok(self.leaves(ty)?.iter().map(|leaf| leaf.width).collect())
    }

    /// The width of a scalar, or of each element of a vector.
    fn lane_width(ty: Type<'p>) -> Lowered<u32> {
        let lane = ty.lane();
        (lane.width()).ok_or_else(|| unsupported(lane.unsupported_phrase()))
    }

    fn operands(&mut self, value: Value<'p>) -> Lowered {
        match self.values.get(&value) {
            Some(operands) => Ok(operands.clone()),
            None => self.constant(value),
        }
    }

    fn scalar(&mut self, value: Value<'p>) -> Lowered<Operand> {
        match self.operands(value)?[..] {
            [only] => Ok(only),
            _ => Err(unsupported("a vector where one value is usual")),
        }
    }

    /// The scalars of a value that is about to be computed with.
    fn inputs(&mut self, value: Value<'p>) -> Lowered {
        let operands = self.operands(value)?;
        // Passes compute ahead of need, and vector code in the lanes that it does not care about too.
        match (self.dialect, operands.len() > 1) {
            (Dialect::Optimised, _) | (Dialect::Foreign, true) => {
                return Ok(operands.into_iter().map(|one| self.freeze(one)).collect());
            }
            (Dialect::Foreign, false) | (Dialect::Instrumented, true) => {
                self.out.function_mut().speculates = true
            }
            (Dialect::Strict, _) | (Dialect::Instrumented, false) => {}
        }
        Ok(operands)
    }

    fn freeze(&mut self, from: Operand) -> Operand {
        match from {
            Operand::Uninitialised(width) => Operand::constant(0, width),
            Operand::Register(register) if !self.initialised.contains(&register) => {
                let width = self.out.width(from);
                self.out.define(width, |to| Action::Freeze { to, from })
            }
            _ => from,
        }
    }

    fn note_initialised(&mut self, operands: &[Operand]) {
        for operand in operands {
            if let Operand::Register(register) = operand {
                self.initialised.insert(*register);
            }
        }
    }

    /// Applies `apply` to the scalars of `values`, or to each lane of them if they are vectors. A
    /// scalar among vectors goes to every lane.
    fn each_lane(
        &mut self,
        values: &[Value<'p>],
        mut apply: impl FnMut(&mut Self, &[Operand]) -> Lowered<Operand>,
    ) -> Lowered {
        let inputs: Vec<Vec<Operand>> = (values.iter())
            .map(|&value| self.inputs(value))
            .collect::<Lowered<_>>()?;
        if inputs.iter().any(Vec::is_empty) {
            return Err(unsupported("an operation on an empty value"));
        }
        let results = (0..inputs.iter().map(Vec::len).max().unwrap_or(0))
            .map(|lane| {
                let operands = inputs.iter().map(|input| input[lane % input.len()]);
                apply(self, &operands.collect::<Vec<_>>())
            })
            .collect::<Lowered>()?;
        self.note_initialised(&results);
        Ok(results)
    }

    fn binary(&mut self, op: Op, left: Operand, right: Operand) -> Operand {
        self.out.compute(op, &[left, right])
    }

    /// The constant `bits`, as wide as `operand`.
    fn like(&self, operand: Operand, bits: u128) -> Operand {
        Operand::constant(bits, self.out.width(operand))
    }

    fn equals(&mut self, value: Operand, bits: u128) -> Operand {
        self.binary(Op::Equal, value, self.like(value, bits))
    }

    fn select(&mut self, condition: Operand, if_set: Operand, if_clear: Operand) -> Operand {
        match constant_bits(condition) {
            Some(0) => if_clear,
            Some(_) => if_set,
            None => self.out.compute(Op::Select, &[condition, if_set, if_clear]),
        }
    }

    fn require(&mut self, condition: Operand, fault: Fault) {
        self.out.require(condition, Stop::Undefined(fault));
    }

    fn forbid(&mut self, condition: Operand, fault: Fault) {
        self.out.forbid(condition, Stop::Undefined(fault));
    }

    fn is_strict(&self) -> bool {
        self.dialect == Dialect::Strict
    }

    /// Moves to the instruction's place: the innermost that is not library code, if there is one.
    fn locate(&mut self, instruction: Value<'p>) {
        let mut span = None;
        for (file, line, column) in instruction.locations() {
            let (file, is_library) = self.files.entry(file).or_insert_with(|| {
                let path = file.path();
                (path.as_str().into(), self.program.policy.is_library(&path))
            });
            let file = file.clone();
            span = Some(Span { file, line, column });
            if !*is_library {
                break;
            }
        }
        if span.is_some() {
            self.out.set_span(span);
        }
    }

    /// Lowers an instruction that is neither a phi nor a terminator, or an `invoke`.
    fn instruction(&mut self, instruction: Value<'p>) -> Lowered<()> {
        self.locate(instruction);
        self.refuse_fast_math(instruction)?;
        Self::refuse_over_aligned_argument(instruction)?;
        let results = match self.dialect {
            Dialect::Foreign => self.operation_with_poison(instruction)?,
            _ => self.operation(instruction)?,
        };
        self.require_defined_in_c(instruction, &results);
        if let (Some(name), [Operand::Register(only)]) = (self.names.get(&instruction), &*results) {
            let register = &mut self.out.function_mut().registers[only.0];
            register.name.get_or_insert_with(|| name.clone());
        }
        self.values.insert(instruction, results);
        Ok(())
    }

    /// Lowers what an instruction or a constant expression computes.
    fn operation(&mut self, value: Value<'p>) -> Lowered {
        use Opcode as O;
        if let Some(ty) = bit_field::wide_type(value) {
            return self.bit_field_step(value, ty);
        }
        let opcode = value.opcode().unwrap_or(O::Other);
        match opcode {
            O::Add | O::Sub | O::Mul | O::UDiv | O::SDiv | O::URem | O::SRem => {
                self.arithmetic(value, opcode)
            }
            O::Shl | O::LShr | O::AShr | O::And | O::Or | O::Xor => self.arithmetic(value, opcode),
            O::ICmp => self.integer_comparison(value),
            O::Trunc | O::ZExt | O::SExt | O::PtrToInt | O::IntToPtr => {
                self.integer_cast(value, opcode)
            }
            O::FAdd | O::FSub | O::FMul | O::FDiv | O::FRem | O::FNeg | O::FCmp => {
                self.float_operation(value, opcode)
            }
            O::FpToUi | O::FpToSi | O::UiToFp | O::SiToFp | O::FpTrunc | O::FpExt => {
                self.float_operation(value, opcode)
            }
            O::BitCast => self.bit_cast(value),
            O::Select => self.selection(value),
            O::Freeze => {
                let operands = self.operands(value.operands()[0])?;
                Ok(operands.into_iter().map(|one| self.freeze(one)).collect())
            }
            O::ExtractValue | O::InsertValue => self.member(value),
            O::ExtractElement | O::InsertElement => self.element(value),
            O::ShuffleVector => self.shuffle(value),
            O::Alloca => self.dynamic_alloca(value),
            O::GetElementPtr => self.element_pointer(value),
            O::Load => self.load(value),
            O::Store => self.store(value),
            O::CmpXchg => self.compare_exchange(value),
            O::AtomicRmw => self.read_modify_write(value),
            O::Fence => Ok(Vec::new()),
            O::Call | O::Invoke => {
                let results = self.call(value)?;
                self.require_call_attributes(value, &results);
                Ok(results)
            }
            O::IndirectBr => Err(unsupported("a computed `goto`")),
            O::CallBr => Err(unsupported("inline assembly")),
            _ => {
                let text = value.text();
                let operation = text.split_once(" = ").map_or(&*text, |(_, rest)| rest);
                let name = operation.split_whitespace().next().unwrap_or_default();
                Err(unsupported(format!("the LLVM instruction `{name}`")))
            }
        }
    }
}
