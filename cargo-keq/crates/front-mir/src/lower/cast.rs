//! Casts, coercions and `transmute`.

use keq_ir::{Action, Op, Operand, POINTER_BITS, POINTER_BYTES};

use super::value::{Typed, Value};
use super::{Lowering, word};
use crate::layout::{Scalar, Shape};
use crate::program::Callable;
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

/// The length of the array in `from` where `to` has a slice.
fn unsized_length(from: &Ty, to: &Ty) -> Option<u64> {
    match (from, to) {
        (Ty::Array(_, length), Ty::Slice(_)) => match **length {
            Ty::Value(count) => Some(count as u64),
            _ => None,
        },
        (Ty::Pointer(_, from), Ty::Pointer(_, to)) => unsized_length(from, to),
        (Ty::Named(from), Ty::Named(to)) => {
            let mut pairs = from.last().arguments().iter().zip(to.last().arguments());
            pairs.find_map(|(from, to)| unsized_length(from, to))
        }
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn cast(&mut self, kind: &str, operand: Typed, to: &Ty) -> Result<Value> {
        let from = &operand.ty;
        let op = match (kind, to) {
            ("Transmute", _) => return self.transmute(operand, to),
            ("Subtype" | "UnsafeFnPointer" | "MutToConstPointer" | "FnPtrToPtr", _) => {
                return Ok(operand.value);
            }
            ("PtrToPtr" | "ArrayToPointer", _) => return self.pointer_cast(&operand, to),
            ("Unsize", _) => return self.unsize(&operand, to),
            ("ReifyFnPointer" | "ClosureFnPointer", _) => return self.function_pointer(from),
            ("IntToInt", Ty::Int(_) | Ty::Char) => {
                let bits = self.scalar(&operand)?;
                let width = if let Ty::Int(int) = to { int.bits } else { 32 };
                return Ok(Value::scalar(self.code.resize(
                    bits,
                    width,
                    from.is_signed(),
                )));
            }
            ("PointerExposeProvenance", Ty::Int(int)) => {
                let address = self.address_of(&operand);
                return Ok(Value::scalar(self.code.resize(address, int.bits, false)));
            }
            ("PointerWithExposedProvenance", _) => {
                let bits = self.scalar(&operand)?;
                let address = self.code.resize(bits, POINTER_BITS, from.is_signed());
                return Ok(Value::scalar(match address {
                    Operand::Constant { .. } => address,
                    _ => self
                        .code
                        .define(POINTER_BITS, |to| Action::FromAddress { to, address }),
                }));
            }
            ("FloatToInt", Ty::Int(int)) if int.signed => Op::FloatToSigned(int.bits),
            ("FloatToInt", Ty::Int(int)) => Op::FloatToUnsigned(int.bits),
            ("IntToFloat", Ty::Float(width)) if from.is_signed() => Op::SignedToFloat(*width),
            ("IntToFloat", Ty::Float(width)) => Op::UnsignedToFloat(*width),
            ("FloatToFloat", Ty::Float(_)) if from == to => return Ok(operand.value),
            ("FloatToFloat", Ty::Float(width)) => Op::FloatToFloat(*width),
            _ => return refuse(format_args!("the cast `{kind}` to `{to}`")),
        };
        let bits = self.scalar(&operand)?;
        Ok(Value::scalar(self.code.compute(op, &[bits])))
    }

    /// A thin pointer's address as a plain number, which any operator gives.
    fn address_of(&mut self, pointer: &Typed) -> Operand {
        let pointer = self.bits_at(&pointer.value, 0, POINTER_BYTES);
        self.code.compute(Op::Add, &[pointer, word(0)])
    }

    fn transmute(&mut self, operand: Typed, to: &Ty) -> Result<Value> {
        let from = &operand.ty;
        let (source, target) = (self.layout(from)?, self.layout(to)?);
        let is_guessed = self.has_guessed_layout(from) || self.has_guessed_layout(to);
        if source.size != target.size || is_guessed && !same_target(from, to) {
            return refuse(format_args!("a `transmute` from `{from}` to `{to}`"));
        }
        if let (Ty::Pointer(..) | Ty::FnPointer(_), Ty::Int(_)) = (from, to)
            && source.size == POINTER_BYTES
        {
            return Ok(Value::scalar(self.address_of(&operand)));
        }
        let value = self.loaded(operand.value, &target);
        let is_reference = |ty: &Ty| matches!(ty, Ty::Pointer(kind, _) if !kind.is_raw());
        let is_number =
            |shape: &Shape| matches!(shape, Shape::Scalar(Scalar::Number | Scalar::Pointer));
        // The standard library wraps and unwraps pointers this way, and checks them itself.
        let is_rewrapped = self.site.is_library && [from, to].iter().all(|ty| is_pointer_like(ty));
        if !(is_rewrapped || is_number(&source.shape) && is_number(&target.shape)) {
            self.require_valid(&value, &target);
        }
        if is_reference(to)
            && !(is_reference(from) && self.site.is_library)
            && !self.site.is_trusted
        {
            let pointer = Typed {
                value: value.clone(),
                ty: to.clone(),
            };
            let found = self.pointee(&pointer)?;
            let size = self.size_of_value(&found, false)?;
            if let Value::Memory(address) = found.value {
                self.require_accessible(address, size);
            }
        }
        Ok(value)
    }

    fn pointer_cast(&mut self, operand: &Typed, to: &Ty) -> Result<Value> {
        let from = &operand.ty;
        let (source, target) = (self.layout(from)?, self.layout(to)?);
        // A reference to a tuple whose fields we placed must not be read as other bytes.
        let is_guessed = self.has_guessed_layout(from) || self.has_guessed_layout(to);
        if target.size > source.size || is_guessed && !same_target(from, to) {
            return refuse(format_args!("a cast from `{from}` to `{to}`"));
        }
        Ok(match target.size {
            POINTER_BYTES => Value::scalar(self.bits_at(&operand.value, 0, POINTER_BYTES)),
            _ => operand.value.clone(),
        })
    }

    fn unsize(&mut self, operand: &Typed, to: &Ty) -> Result<Value> {
        let sizes = (self.layout(&operand.ty)?.size, self.layout(to)?.size);
        match unsized_length(&operand.ty, to) {
            Some(length) if sizes == (POINTER_BYTES, 2 * POINTER_BYTES) => {
                let start = self.bits_at(&operand.value, 0, POINTER_BYTES);
                Ok(Value::pair(start, POINTER_BYTES, word(length)))
            }
            // A closure's table begins with that of each trait which it can be taken for.
            _ if [&operand.ty, to]
                .iter()
                .all(|it| it.pointee().or(it.boxed()) == Some(&Ty::Dyn)) =>
            {
                Ok(operand.value.clone())
            }
            _ => refuse("a trait object"),
        }
    }

    fn function_pointer(&mut self, function: &Ty) -> Result<Value> {
        let program = self.program;
        Ok(Value::scalar(Operand::Function(match function {
            Ty::FnItem(signature, path) => {
                program.function_pointer(path, Some(signature), Some(self.instance))
            }
            _ => {
                let closure = program.compilation.closure(function, Some(self.instance))?;
                program.function_id(Callable::ClosurePointer(closure))
            }
        })))
    }
}

fn is_pointer_like(ty: &Ty) -> bool {
    match ty {
        Ty::Named(path) => (path.in_standard_library())
            .is_some_and(|name| matches!(&*name, "ptr::NonNull" | "ptr::Unique" | "boxed::Box")),
        _ => matches!(ty, Ty::Pointer(..)),
    }
}

/// Whether both are, or lead to, elements of one type; or one says nothing of what it leads to.
fn same_target(from: &Ty, to: &Ty) -> bool {
    fn target(ty: &Ty) -> &Ty {
        match ty {
            Ty::Pointer(_, inner) | Ty::Array(inner, _) | Ty::Slice(inner) => target(inner),
            Ty::Named(path) if is_pointer_like(ty) => {
                path.last().arguments().first().map_or(ty, target)
            }
            _ => ty,
        }
    }
    let is_address =
        |ty: &Ty| *ty == Ty::USIZE && from.pointee().is_some() || ty.pointee() == Some(&Ty::unit());
    target(from) == target(to) || is_address(to)
}
