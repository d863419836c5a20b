//! Constants, as operands and as the first contents of globals.

use keq_ir::{Bytes, Global, Mutability, Operand, Pointer, Stop, Symbol, Visibility};

use super::{Lowered, Lowerer, unsupported};
use crate::api::{Shape, Type};
use crate::program::{is_function, without_aliases};
use crate::{Dialect, Linkage, LlvmProgram, Opcode, Predicate, Value, ValueKind};

const MAX_GLOBAL_BYTES: u64 = 1 << 26;

/// Whether a definition may be larger than this type. Padding can follow such an array.
fn has_flexible_array(ty: Type<'_>) -> bool {
    match ty.shape() {
        Shape::Struct(fields) => fields.into_iter().any(has_flexible_array),
        shape => matches!(shape, Shape::Array(_, 0)),
    }
}

/// Whether the module tests pointers against the variable's address, or has another struct or
/// number of the same value.
fn is_sentinel(variable: Value<'_>) -> bool {
    let is_twin = |other: Value<'_>| {
        other != variable
            && other.is_constant_variable()
            && !other.has_unnamed_address()
            && other.initialiser() == variable.initialiser()
    };
    let is_table = matches!(variable.content_type().shape(), Shape::Array(..));
    !variable.has_unnamed_address()
        && (is_tested(variable) || !is_table && variable.module().variables().any(is_twin))
}

fn is_tested(address: Value<'_>) -> bool {
    address.users().any(|user| match user.opcode() {
        Some(Opcode::ICmp) => matches!(
            user.predicate(),
            Some(Predicate::Equal | Predicate::NotEqual)
        ),
        Some(Opcode::BitCast) => is_tested(user),
        Some(Opcode::GetElementPtr) => {
            user.operands()[1..]
                .iter()
                .all(|it| it.as_integer() == Some(0))
                && is_tested(user)
        }
        _ => false,
    })
}

/// Lowers a variable, which may be only declared.
pub(crate) fn global(
    program: &LlvmProgram,
    variable: Value<'_>,
    name: String,
    mutability: Mutability,
    visibility: Visibility,
) -> Result<Global, String> {
    let mut lowerer = Lowerer::new(program, variable);
    let ty = variable.content_type();
    let size = if ty.is_sized() {
        lowerer.layout.size(ty)
    } else {
        0
    };
    if size > MAX_GLOBAL_BYTES {
        return Err(format!("`{name}`, which has over {MAX_GLOBAL_BYTES} bytes"));
    }
    let mut contents = Bytes::plain(vec![0; size as usize]);
    match variable.initialiser() {
        Some(value) => (lowerer.write(value, 0, &mut contents)).map_err(|stop| match stop {
            Stop::Unsupported(what) => format!("{what} in the initialiser of `{name}`"),
            _ => format!("the initialiser of `{name}`"),
        })?,
        None if size == 0 || has_flexible_array(ty) => {
            return Err(format!("`{name}`, whose size is not known"));
        }
        None => {}
    }
    Ok(Global {
        name,
        span: variable.span(),
        align: match variable.alignment() {
            0 => lowerer.layout.align(ty),
            stated => stated,
        },
        asked_align: lowerer.asked_alignment(variable, ty),
        contents,
        mutability,
        visibility,
        is_sentinel: mutability == Mutability::Constant
            && lowerer.dialect == Dialect::Instrumented
            && is_sentinel(variable),
        is_mergeable: mutability == Mutability::Constant && variable.has_unnamed_address(),
    })
}

impl<'p> Lowerer<'p> {
    pub(super) fn constant(&mut self, value: Value<'p>) -> Lowered {
        let is_absent = |global| matches!(self.program.definition(global), Ok(None));
        if value.linkage() == Some(Linkage::WeakDeclaration) && is_absent(value) {
            let what = format!("the weak symbol `{}`, which may be null", value.name());
            return Err(unsupported(what));
        }
        let each = |this: &Self, make: &dyn Fn(u32) -> Operand| -> Lowered {
            Ok(this.widths(value.ty())?.into_iter().map(make).collect())
        };
        match value.kind() {
            ValueKind::Function => Ok(vec![Operand::Function(self.program.function_id(value))]),
            ValueKind::Variable => Ok(vec![Operand::Global(self.program.global_id(value), 0)]),
            ValueKind::Alias if value.is_replaceable() => Ok(vec![match is_function(value) {
                true => Operand::Function(self.program.function_id(value)),
                false => return Err(unsupported(format!("the weak alias `{}`", value.name()))),
            }]),
            ValueKind::Alias => self.constant(without_aliases(value)),
            ValueKind::Undefined => each(self, &Operand::Uninitialised),
            ValueKind::Zero => each(self, &|width| Operand::constant(0, width)),
            ValueKind::Number => match value.as_integer() {
                Some(bits) => each(self, &|width| Operand::constant(bits, width)),
                None => Err(unsupported(value.ty().unsupported_phrase())),
            },
            ValueKind::Aggregate | ValueKind::Data => {
                self.leaves(value.ty())?;
                let mut operands = Vec::new();
                for element in value.elements() {
                    operands.extend(self.constant(element)?);
                }
                Ok(operands)
            }
            ValueKind::Expression => self.operation(value),
            ValueKind::BlockAddress => Err(unsupported("the address of a label")),
            _ => Err(unsupported(format!("the LLVM value `{}`", value.name()))),
        }
    }

    /// Writes a constant over zeros.
    fn write(&mut self, value: Value<'p>, at: u64, contents: &mut Bytes<Symbol>) -> Lowered<()> {
        let (ty, start) = (value.ty(), at as usize);
        if value.kind() == ValueKind::Data
            && let Some(bytes) = value.constant_bytes()
        {
            contents.values[start..][..bytes.len()].copy_from_slice(&bytes);
            return Ok(());
        }
        match (value.kind(), ty.shape()) {
            (ValueKind::Zero, _) => {}
            // clang leaves the padding of static data open, and C makes it zero.
            (ValueKind::Undefined, _) if self.dialect == Dialect::Instrumented => {}
            (ValueKind::Undefined, _) => {
                contents.uninitialised[start..][..self.layout.size(ty) as usize].fill(u8::MAX);
            }
            (ValueKind::Aggregate, Shape::Struct(_)) => {
                for (index, field) in value.elements().into_iter().enumerate() {
                    self.write(field, at + self.layout.field_offset(ty, index), contents)?;
                }
            }
            (
                ValueKind::Aggregate | ValueKind::Data,
                Shape::Array(element, _) | Shape::Vector(element, _),
            ) => {
                let stride = self.layout.size(element);
                let is_dense = element.width().map(u64::from) == Some(8 * stride);
                if matches!(ty.shape(), Shape::Vector(..)) && !is_dense {
                    return Err(unsupported(ty.unsupported_phrase()));
                }
                for (index, element) in (0..).zip(value.elements()) {
                    self.write(element, at + index * stride, contents)?;
                }
            }
            _ => {
                let (target, offset) = match self.scalar(value)? {
                    Operand::Constant { bits, width } => {
                        let length = width.div_ceil(8) as usize;
                        contents.values[start..][..length]
                            .copy_from_slice(&bits.to_le_bytes()[..length]);
                        return Ok(());
                    }
                    Operand::Global(id, offset) => (Symbol::Global(id), offset),
                    Operand::Function(id) => (Symbol::Function(id), 0),
                    _ => return Err(unsupported("arithmetic on an address")),
                };
                contents.pointers.push(Pointer { at, target, offset });
            }
        }
        Ok(())
    }
}
