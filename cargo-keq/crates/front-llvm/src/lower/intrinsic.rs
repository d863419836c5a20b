//! LLVM's intrinsics, as its language reference defines them.

use keq_ir::{Action, Fault, Op, Operand, Overlap, POINTER_BITS, Provider, Region, Rounding, Stop};

use super::float::refuse_exotic;
use super::integer::named_arithmetic;
use super::{Lowered, Lowerer, constant_bits, size, unsupported};
use crate::api::Shape;
use crate::{Dialect, Model, Value};

/// `memcpy.p0.p0.i64` without the types that it is overloaded on.
fn base_name(mut name: &str) -> &str {
    let is_type = |part: &str| {
        let rest = part.strip_prefix(['i', 'f', 'p', 'v']);
        rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    while let Some((before, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = before;
    }
    name
}

/// How one of x86's conversions of a vector's first float to an integer rounds.
fn scalar_conversion(name: &str) -> Option<Rounding> {
    match name.trim_end_matches("64") {
        "x86.sse.cvtss2si" | "x86.sse2.cvtsd2si" => Some(Rounding::NearestEven),
        "x86.sse.cvttss2si" | "x86.sse2.cvttsd2si" => Some(Rounding::TowardZero),
        _ => None,
    }
}

impl<'p> Lowerer<'p> {
    /// `full_name` is without `llvm.`.
    pub(super) fn intrinsic(&mut self, call: Value<'p>, full_name: &str) -> Lowered {
        let name = match base_name(full_name) {
            "fmuladd" => Self::contracted(call)?,
            name => name,
        };
        let arguments = call.arguments();
        let refusal = || unsupported(format!("the intrinsic `llvm.{name}`"));
        match (name, &arguments[..]) {
            ("dbg.declare" | "dbg.value" | "dbg.label" | "dbg.assign", _)
            | ("donothing" | "sideeffect" | "prefetch" | "var.annotation" | "fake.use", _)
            | ("experimental.noalias.scope.decl" | "x86.sse2.pause", _)
            | ("va_end", _) => {}
            // An empty allocation marks the place.
            ("stacksave", _) => {
                return Ok(vec![self.out.define(POINTER_BITS, |to| Action::Allocate {
                    to,
                    size: size(0),
                    align: 1,
                    region: Region::Stack,
                })]);
            }
            ("stackrestore", &[mark]) => {
                let first = self.scalar(mark)?;
                self.out.push(Action::ReleaseStack { first });
            }
            // What an optimiser knows depends on the callers that it inlines the function into.
            ("is.constant", &[value]) if self.program.policy.is_optimised() => {
                let mut earlier = call.function().into_iter().flat_map(Value::instructions);
                let place = earlier.position(|it| it == call).unwrap_or_default();
                let mut operands = vec![size(place as u64)];
                if matches!(value.ty().shape(), Shape::Integer(_)) {
                    operands.push(self.scalar(value)?);
                }
                let unknown = Model::Uninterpreted(Provider::IS_CONSTANT.into());
                return self.apply(&unknown, &operands, &self.widths(call.ty())?);
            }
            ("objectsize", _) if self.program.policy.is_optimised() => {
                return Err(unsupported("`__builtin_object_size` in optimised code"));
            }
            ("is.constant", _) => {
                return self.apply(&Model::Nothing, &[], &self.widths(call.ty())?);
            }
            ("expect" | "expect.with.probability" | "threadlocal.address", &[value, ..]) => {
                return self.operands(value);
            }
            // The size is never known, which the intrinsic may always say.
            ("objectsize", &[_, wants_least, ..]) => {
                let unknown = match wants_least.as_integer() {
                    Some(0) => u128::MAX,
                    _ => 0,
                };
                return Ok(vec![Operand::constant(
                    unknown,
                    Self::lane_width(call.ty())?,
                )]);
            }
            ("trap" | "ubsantrap", _) => {
                return Err(Stop::abort(
                    keq_ir::Hazard::Abort,
                    "executes a trap instruction",
                ));
            }
            ("assume", &[condition]) => {
                if self.dialect != Dialect::Optimised {
                    let condition = self.scalar(condition)?;
                    self.require(condition, Fault::Precondition);
                    self.require_bundles(call)?;
                }
            }
            ("lifetime.start" | "lifetime.end", &[.., pointer]) => {
                if let Operand::Slot(slot, 0) = self.scalar(pointer)? {
                    // A pass may have moved an address out of the lifetime that it is used in.
                    let is_as_written =
                        matches!(self.dialect, Dialect::Strict | Dialect::Instrumented);
                    self.out.push(match name {
                        "lifetime.start" if is_as_written => Action::Redeclare(slot),
                        "lifetime.start" => Action::BeginLifetime(slot),
                        _ => Action::EndLifetime(slot),
                    });
                }
            }
            ("memcpy" | "memcpy.inline", &[destination, source, length, is_volatile]) => {
                // LLVM allows a copy onto itself, which C's assignment of structs needs.
                let overlap = match self.dialect {
                    Dialect::Strict => Overlap::None,
                    Dialect::Instrumented | Dialect::Foreign => Overlap::Exact,
                    Dialect::Optimised => Overlap::Any,
                };
                self.on_bytes(&Model::CopyBytes { overlap }, [destination, source, length])?;
                self.note_volatile(is_volatile, &[(source, false), (destination, true)])?;
            }
            ("memmove", &[destination, source, length, is_volatile]) => {
                let model = Model::CopyBytes {
                    overlap: Overlap::Any,
                };
                self.on_bytes(&model, [destination, source, length])?;
                self.note_volatile(is_volatile, &[(source, false), (destination, true)])?;
            }
            ("memset" | "memset.inline", &[destination, byte, length, is_volatile]) => {
                self.on_bytes(&Model::FillBytes, [destination, byte, length])?;
                self.note_volatile(is_volatile, &[(destination, true)])?;
            }
            (_, &[vector]) if scalar_conversion(name).is_some() => {
                let rounding = scalar_conversion(name).ok_or_else(refusal)?;
                let (value, width) = (self.operands(vector)?[0], Self::lane_width(call.ty())?);
                return Ok(vec![self.convert_as_x86(value, rounding, width)]);
            }
            ("va_start", &[list]) => {
                let list = self.scalar(list)?;
                self.start_list(list)?;
            }
            ("va_copy", &[destination, source]) => {
                let (destination, source) = (self.scalar(destination)?, self.scalar(source)?);
                self.copy_list(destination, source)?;
            }
            (_, &[a, b]) if name.ends_with(".with.overflow") => {
                let operation = name.trim_end_matches(".with.overflow");
                let (op, signed) = named_arithmetic(operation).ok_or_else(refusal)?;
                let wrapped =
                    self.each_lane(&[a, b], |this, lane| Ok(this.out.compute(op, lane)))?;
                let overflows = self.each_lane(&[a, b], |this, lane| {
                    Ok(this.overflows(op, signed, lane[0], lane[1]))
                })?;
                return Ok([wrapped, overflows].concat());
            }
            (_, &[vector]) if name.starts_with("vector.reduce.") => {
                return self.reduce(name.trim_start_matches("vector.reduce."), vector);
            }
            (_, &[first, ..]) => {
                refuse_exotic(first.ty())?;
                let width = call.ty().lane().width().ok_or_else(refusal)?;
                if arguments
                    .iter()
                    .any(|one| one.ty().lane().width().is_none())
                {
                    return Err(refusal());
                }
                let on_floats = matches!(first.ty().lane().shape(), Shape::Float(_));
                return self.each_lane(&arguments, |this, lane| {
                    if on_floats {
                        this.float_intrinsic(name, lane, width)
                    } else {
                        this.integer_intrinsic(name, lane, width)
                            .ok_or_else(refusal)
                    }
                });
            }
            _ => return Err(refusal()),
        }
        Ok(Vec::new())
    }

    /// What an `llvm.assume` promises of a pointer, besides its condition.
    fn require_bundles(&mut self, call: Value<'p>) -> Lowered<()> {
        let (tags, operands) = call.bundles();
        let operands: Lowered = operands.into_iter().map(|it| self.scalar(it)).collect();
        match (&*tags.join(", "), &operands?[..]) {
            ("ignore", _) | (_, []) => {}
            ("nonnull", &[pointer]) => {
                let is_null = self.equals(pointer, 0);
                self.forbid(is_null, Fault::Null);
            }
            (
                "align",
                &[
                    pointer,
                    Operand::Constant { bits: align, .. },
                    ref offset @ ..,
                ],
            ) if align.is_power_of_two() => {
                let mut address = pointer;
                if let Some(&offset) = offset.first() {
                    let offset = self.out.resize(offset, POINTER_BITS, true);
                    address = self.binary(Op::Sub, address, offset);
                }
                let excess = self.binary(Op::And, address, self.like(address, align - 1));
                let is_aligned = self.equals(excess, 0);
                // Unlike a misaligned access, compiled code does not get through this.
                self.require(is_aligned, Fault::Precondition);
            }
            (tags, _) => return Err(unsupported(format!("an `llvm.assume` of `{tags}`"))),
        }
        Ok(())
    }

    fn on_bytes(&mut self, model: &Model, arguments: [Value<'p>; 3]) -> Lowered<()> {
        let [destination, source, length] = arguments.map(|argument| self.scalar(argument));
        let operands = [destination?, source?, length?];
        if constant_bits(operands[2]).is_some_and(|length| length > 0) {
            self.require_subscripts_in_range(arguments[0])?;
            self.require_subscripts_in_range(arguments[1])?;
        }
        self.apply(model, &operands, &[])?;
        Ok(())
    }
}
