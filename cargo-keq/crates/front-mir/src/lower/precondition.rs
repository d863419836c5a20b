//! The preconditions of the standard library's `unsafe` functions.
//!
//! A debug build checks each in a function `precondition_check`, which is never inlined. To break
//! one is undefined behaviour in every profile.

use keq_ir::{Fault, Op, Operand};

use super::arithmetic::{at_most, is_not_zero, is_zero};
use super::{FALSE, Lowering, word};
use crate::debug::info::DebugInfo;
use crate::syntax::body;
use crate::syntax::ty::{Path, Segment, Ty, is_standard_crate};
use crate::{Result, refuse};

/// The functions whose own operation is undefined whenever the precondition is broken.
const CHECKED_BY_THEIR_OPERATION: &[&str] = &[
    "add",
    "assert_unchecked",
    "copy",
    "copy_nonoverlapping",
    "from_raw_parts",
    "from_raw_parts_mut",
    "from_u32_unchecked",
    "offset",
    "offset_from_unsigned",
    "read",
    "read_volatile",
    "replace",
    "unchecked_add",
    "unchecked_mul",
    "unchecked_neg",
    "unchecked_shl",
    "unchecked_shr",
    "unchecked_sub",
    "unreachable_unchecked",
    "write",
    "write_bytes",
    "write_volatile",
];

impl Lowering<'_> {
    pub(super) fn is_precondition_check(&self, path: &Path) -> bool {
        // The library may call a function of the user's that it was given.
        let are_all_standard = |debug: &DebugInfo| {
            let mut namesakes = debug.functions_named(path.name()).iter();
            namesakes.all(|it| is_standard_crate(it.crate_name()))
        };
        path.name() == "precondition_check"
            && self.site.is_library
            && self.site.is_inlined
            && self.program.compilation.debug().is_ok_and(are_all_standard)
    }

    pub(super) fn precondition(&mut self, path: &Path, arguments: &[body::Operand]) -> Result<()> {
        let [.., owner, function, _] = &path.segments[..] else {
            return refuse(format_args!("the precondition `{path}`"));
        };
        let function = function.name();
        if self.site.is_trusted || CHECKED_BY_THEIR_OPERATION.contains(&function) {
            return Ok(());
        }
        let arguments = arguments
            .iter()
            .map(|argument| self.scalar_operand(argument));
        let arguments: Vec<Operand> = arguments.collect::<Result<_>>()?;
        let is_index = matches!(owner, Segment::Impl(Ty::Int(_), _));
        let code = &mut self.code;
        let conditions = match (function.trim_end_matches("_mut"), &arguments[..]) {
            ("get_unchecked", &[index, length]) if is_index => {
                vec![code.compute(Op::UnsignedLess, &[index, length])]
            }
            ("get_unchecked", &[start, end, length]) => {
                vec![at_most(code, start, end), at_most(code, end, length)]
            }
            (
                "get_unchecked"
                | "split_at_unchecked"
                | "split_at_mut_unchecked"
                | "set_len"
                | "from_raw_parts_in"
                | "from_parts_in"
                | "new_unchecked",
                &[low, high],
            ) => vec![at_most(code, low, high)],
            ("new_unchecked", &[pointer]) if owner.name() == "NonNull" => {
                vec![is_not_zero(code, pointer)]
            }
            ("new_unchecked", &[align]) if owner.name() == "Alignment" => {
                vec![is_power_of_two(code, align)]
            }
            // `NonZero` comes here only for zero.
            ("new_unchecked" | "from_mut_unchecked", []) => vec![FALSE],
            ("from_size_align_unchecked" | "from_size_alignment_unchecked", &[size, align]) => {
                let limit = code.compute(Op::Sub, &[word(1 << 63), align]);
                vec![is_power_of_two(code, align), at_most(code, size, limit)]
            }
            ("swap_unchecked", &[length, a, b]) => [a, b]
                .map(|index| code.compute(Op::UnsignedLess, &[index, length]))
                .into(),
            ("as_chunks_unchecked", &[size, length]) => {
                let rest = code.compute(Op::UnsignedRem, &[length, size]);
                vec![is_not_zero(code, size), is_zero(code, rest)]
            }
            // The count is negated as a signed number, which would turn a huge one into a small one.
            ("sub", &[_, count, size]) => {
                let either = [
                    at_most(code, count, word(i64::MAX.cast_unsigned())),
                    is_zero(code, size),
                ];
                vec![code.compute(Op::Or, &either)]
            }
            _ => return refuse(format_args!("the precondition of `{function}`")),
        };
        for condition in conditions {
            self.undefined_unless(Fault::Precondition, |_| condition);
        }
        Ok(())
    }
}

fn is_power_of_two(code: &mut keq_ir::FunctionBuilder, value: Operand) -> Operand {
    let ones = code.compute(Op::CountOnes, &[value]);
    code.compute(Op::Equal, &[ones, word(1)])
}
