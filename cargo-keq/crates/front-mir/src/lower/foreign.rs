//! Functions that Rust only declares: the allocator's, the C library's and the user's own.

use keq_ir::{
    Action, Fault, FunctionBuilder, Math, Number, Op, Operand, Overlap, POINTER_BITS, Stop,
};

use super::Lowering;
use super::arithmetic::is_zero;
use super::value::{Typed, Value};
use crate::layout::Shape;
use crate::program::Callable;
use crate::syntax::ty::Ty;
use crate::{Result, refuse};

/// Ends the heap object at `pointer`, which must have this size and alignment.
pub fn deallocate(code: &mut FunctionBuilder, pointer: Operand, size: Operand, align: Operand) {
    code.require_layout(pointer, size, align);
    code.push(Action::Free { pointer });
}

fn number(ty: &Ty) -> Option<Number> {
    match *ty {
        Ty::Int(int) => Some(Number::Integer(int.bits)),
        Ty::Float(width) => Some(Number::Float(width)),
        _ => None,
    }
}

impl Lowering<'_> {
    /// A `Box` of nothing has its alignment for an address.
    pub(super) fn allocate_box(&mut self, size: Operand, align: Operand) -> Result<Operand> {
        match size {
            Operand::Constant { bits: 0, .. } => Ok(align),
            Operand::Constant { .. } => Ok(self.code.allocate(size, align)),
            _ => refuse("a `Box` whose size is not known"),
        }
    }

    fn zeroed(&mut self, size: Operand, align: Operand) -> Operand {
        let destination = self.code.allocate(size, align);
        let byte = Operand::constant(0, 8);
        self.code.push(Action::FillBytes {
            destination,
            byte,
            length: size,
        });
        destination
    }

    /// Rust's global allocator, which never fails.
    pub(super) fn allocator(&mut self, name: &str, arguments: &[Typed]) -> Result<Option<Value>> {
        let Some(name) = name.strip_prefix("alloc::__rust_") else {
            return Ok(None);
        };
        let operands: Vec<Operand> = arguments
            .iter()
            .map(|it| self.scalar(it))
            .collect::<Result<_>>()?;
        if let ("alloc" | "alloc_zeroed", &[size, _]) | ("realloc", &[_, _, _, size]) =
            (name, &operands[..])
        {
            let is_empty = is_zero(&mut self.code, size);
            self.code
                .forbid(is_empty, Stop::Undefined(Fault::Precondition));
        }
        Ok(Some(match (name, &operands[..]) {
            (_, []) if name.starts_with("no_alloc_shim_is_unstable") => Value::EMPTY,
            ("alloc", &[size, align]) => Value::scalar(self.code.allocate(size, align)),
            ("alloc_zeroed", &[size, align]) => Value::scalar(self.zeroed(size, align)),
            ("dealloc", &[pointer, size, align]) => {
                deallocate(&mut self.code, pointer, size, align);
                Value::EMPTY
            }
            ("realloc", &[source, size, align, new_size]) => {
                let destination = self.code.allocate(new_size, align);
                let shrinks = self.code.compute(Op::UnsignedLess, &[new_size, size]);
                let length = self.code.compute(Op::Select, &[shrinks, new_size, size]);
                self.code.push(Action::CopyBytes {
                    destination,
                    source,
                    length,
                    overlap: Overlap::Any,
                });
                deallocate(&mut self.code, source, size, align);
                Value::scalar(destination)
            }
            _ => return Ok(None),
        }))
    }

    /// A call of a declaration in an `extern` block.
    pub(super) fn call_foreign(
        &mut self,
        name: &str,
        arguments: Vec<Typed>,
        result: &Ty,
    ) -> Result<Value> {
        let compilation = &self.program.compilation;
        let debug = compilation.debug()?;
        compilation.check_is_plain_import(name)?;
        if debug.symbols.exported.contains(name) {
            let symbol = debug.function_with_symbol(name);
            let definition = symbol
                .map(|it| compilation.definition(it, None, None))
                .transpose()?;
            return match definition.flatten() {
                Some(instance) => self.call_instance(instance, arguments, result),
                None => refuse(format_args!("the definition of the symbol `{name}`")),
            };
        }
        let mut operands = Vec::new();
        for argument in &arguments {
            self.check_is_passed_as_in_c(&argument.ty)?;
            operands.push(self.scalar(argument)?);
        }
        if let Some(function) = Math::of(name) {
            let passed: Option<_> = arguments.iter().map(|it| number(&it.ty)).collect();
            if passed.zip(number(result)) != Some(function.prototype()) {
                return refuse(format_args!(
                    "`{name}` with other types than `<math.h>` has"
                ));
            }
            // The C side's model of such a function does set `errno`.
            let is_errno_seen = !self.site.is_library
                && function.sets_errno()
                && debug.symbols.undefined.contains("__errno_location");
            if !is_errno_seen {
                let value = self.code.math(function, &operands, function.in_rust());
                return Ok(Value::scalar(value));
            }
        }
        if let Some(value) = self.c_library(name, &operands) {
            return Ok(value);
        }
        // What the standard library asks of the system is no call that the user's C makes.
        if self.site.is_library || !debug.symbols.undefined.contains(name) || *result == Ty::Never {
            return refuse(format_args!("a call of the C function `{name}`"));
        }
        if self.layout(result)?.size > 0 {
            self.check_is_passed_as_in_c(result)?;
        }
        for Typed { ty, .. } in &arguments {
            // The callee may count on such an argument being extended by its sign.
            let is_unsigned = *ty == Ty::Bool || matches!(&*ty.to_string(), "u8" | "u16");
            if self.layout(ty)?.size < 4 && !is_unsigned {
                return refuse(format_args!("passing a `{ty}` to C"));
            }
        }
        let id = self.program.function_id(Callable::External(name.into()));
        let value = self.emit_call(Operand::Function(id), arguments, result)?;
        self.require_valid(&value, &*self.layout(result)?);
        Ok(value)
    }

    /// How a struct is split into registers depends on the target.
    fn check_is_passed_as_in_c(&self, ty: &Ty) -> Result<()> {
        let layout = self.layout(ty)?;
        let is_one_chunk =
            matches!(layout.chunks.as_deref(), Some([chunk]) if chunk.size == layout.size);
        if is_one_chunk && matches!(layout.shape, Shape::Scalar(_) | Shape::Enum(..)) {
            return Ok(());
        }
        refuse(format_args!("passing a `{ty}` to or from C by value"))
    }

    /// The functions of the C library that the IR has an action or operator for. The command
    /// links the others to the C side's models.
    fn c_library(&mut self, name: &str, operands: &[Operand]) -> Option<Value> {
        let code = &mut self.code;
        let widths: Vec<u32> = operands
            .iter()
            .map(|&operand| code.width(operand))
            .collect();
        Some(Value::scalar(match (name, operands, &widths[..]) {
            ("abort" | "__assert_fail", ..) => {
                code.stop(match name {
                    "abort" => Stop::by_call(name),
                    _ => Stop::abort(keq_ir::Hazard::Assert, "fails an `assert`"),
                });
                return Some(Value::EMPTY);
            }
            ("memcpy" | "memmove", &[destination, source, length], [64, 64, 64]) => {
                let overlap = if name == "memmove" {
                    Overlap::Any
                } else {
                    Overlap::None
                };
                code.push(Action::CopyBytes {
                    destination,
                    source,
                    length,
                    overlap,
                });
                destination
            }
            ("memset", &[destination, byte, length], [64, 32, 64]) => {
                let byte = code.extract(byte, 0, 8);
                code.push(Action::FillBytes {
                    destination,
                    byte,
                    length,
                });
                destination
            }
            ("strlen", &[string], [64]) => {
                code.define(POINTER_BITS, |to| Action::StringLength { to, string })
            }
            _ => return None,
        }))
    }
}
