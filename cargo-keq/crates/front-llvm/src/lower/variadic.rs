//! Variadic functions that the program defines.
//!
//! Such a function has one more parameter, which points to its further arguments, laid out as the
//! x86-64 System V ABI has them on the stack. `va_start` says that the registers are used up, so
//! the code that the compiler wrote for `va_arg` reads them all from there.

use keq_ir::{Action, Operand, Overlap, POINTER_BYTES};

use super::{Lowered, Lowerer, size, unsupported};
use crate::program::without_aliases;
use crate::{Value, ValueKind};

const VA_LIST_BYTES: u64 = 24;

impl<'p> Lowerer<'p> {
    /// How many arguments come before the `...`, if the callee takes the rest through a pointer.
    /// `function` is the callee, where the call names one.
    pub(super) fn fixed_arguments(
        &self,
        call: Value<'p>,
        function: Option<Value<'p>>,
    ) -> Option<usize> {
        let written = call.called_type().fixed_parameters()?;
        let count = call.arguments().len();
        // A call without a prototype looks variadic too, with nothing after the `...`.
        let fixed = match function {
            Some(function) => Some(without_aliases(self.program.definition(function).ok()??))
                .filter(|definition| definition.kind() == ValueKind::Function)?
                .content_type()
                .fixed_parameters()?,
            None if call.callee()?.kind() == ValueKind::Function || written == count => {
                return None;
            }
            None => written,
        };
        (fixed <= count).then_some(fixed)
    }

    fn require_known_abi(&self) -> Lowered<()> {
        let target = self.module.target();
        if target.starts_with("x86_64") && !target.contains("windows") {
            return Ok(());
        }
        Err(unsupported(format!("a variadic function on {target}")))
    }

    pub(super) fn pack_further_arguments(
        &mut self,
        call: Value<'p>,
        fixed: usize,
    ) -> Lowered<Operand> {
        self.require_known_abi()?;
        let slot = self.out.slot(0, POINTER_BYTES, None);
        let mut end = 0;
        for (index, argument) in call.arguments().into_iter().enumerate().skip(fixed) {
            let by_value = call.argument_by_value(index).map(|(ty, _)| ty);
            let bytes = self.layout.size(by_value.unwrap_or(argument.ty()));
            let destination = Operand::Slot(slot, end);
            if by_value.is_some() {
                let source = self.scalar(argument)?;
                self.out.push(Action::CopyBytes {
                    destination,
                    source,
                    length: size(bytes),
                    overlap: Overlap::None,
                });
            } else {
                self.write_value(destination, argument, POINTER_BYTES)?;
            }
            end += bytes.next_multiple_of(POINTER_BYTES);
            self.out.function_mut().slots[slot.0].size = end;
        }
        Ok(Operand::Slot(slot, 0))
    }

    /// The caller cannot always tell that an argument wants more alignment than a pointer, so
    /// clang's code that rounds the list's position up for one is refused.
    pub(super) fn refuse_over_aligned_argument(instruction: Value<'p>) -> Lowered<()> {
        let name = instruction.name();
        if name.starts_with("overflow_arg_area") && name.contains(".align") {
            return Err(unsupported("`va_arg` of a type aligned to 16 bytes"));
        }
        Ok(())
    }

    pub(super) fn start_list(&mut self, list: Operand) -> Lowered<()> {
        const END_OF_INTEGER_REGISTERS: u128 = 48;
        const END_OF_FLOAT_REGISTERS: u128 = 176;
        self.require_known_abi()?;
        let arguments = (self.further_arguments)
            .ok_or_else(|| unsupported("`va_start` in a function without `...`"))?;
        let fields = [
            (0, Operand::constant(END_OF_INTEGER_REGISTERS, 32)),
            (4, Operand::constant(END_OF_FLOAT_REGISTERS, 32)),
            (8, arguments),
            (16, size(0)),
        ];
        for (offset, value) in fields {
            let address = self.out.offset_by(list, offset);
            self.out.store(address, value, 1);
        }
        Ok(())
    }

    pub(super) fn copy_list(&mut self, destination: Operand, source: Operand) -> Lowered<()> {
        self.require_known_abi()?;
        self.out.push(Action::CopyBytes {
            destination,
            source,
            length: size(VA_LIST_BYTES),
            overlap: Overlap::Any,
        });
        Ok(())
    }
}
