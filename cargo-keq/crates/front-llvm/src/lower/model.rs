//! What each [`Model`] does.

use keq_ir::{
    Action, Fault, Function, Math, Op, Operand, Overlap, POINTER_BITS, Provider, Region, Register,
    Stop, Terminator,
};

use super::{Lowered, Lowerer, size, unsupported};
use crate::{LlvmProgram, Model, Value};

/// A body for a modelled function, for calls through a pointer.
pub(crate) fn modelled_function(
    program: &LlvmProgram,
    declaration: Value<'_>,
    model: &Model,
) -> Result<Function, String> {
    let mut lowerer = Lowerer::new(program, declaration);
    let arguments = lowerer.declare(declaration)?;
    let results = lowerer
        .widths(declaration.content_type().returned())
        .and_then(|widths| lowerer.apply(model, &arguments, &widths));
    (lowerer.out).terminate(results.map_or_else(Terminator::Stop, Terminator::Return));
    lowerer.out.function_mut().is_library = true;
    Ok(lowerer.out.finish())
}

pub(crate) fn mismatch() -> Stop {
    unsupported("a call to a library function that does not match its prototype")
}

impl Lowerer<'_> {
    /// Runs a model in place of a call whose results have these widths.
    pub(super) fn apply(
        &mut self,
        model: &Model,
        arguments: &[Operand],
        widths: &[u32],
    ) -> Lowered {
        let result = match (model, arguments) {
            (Model::Stop(stop), _) => return Err(stop.clone()),
            (Model::Nothing, _) => {
                let zero = |&width| Operand::constant(0, width);
                return Ok(widths.iter().map(zero).collect());
            }
            (Model::Redirect(symbol), _) => {
                let function = (self.program.definition_of(symbol).map_err(unsupported)?)
                    .ok_or_else(|| unsupported(format!("a call to `{symbol}`")))?;
                let callee = self.constant(function)?[0];
                return Ok(self.out.call(callee, arguments, widths));
            }
            (Model::RequireElements, &[address, each, align, count, ..]) => {
                self.require_elements(address, each, align, count);
                return Ok(Vec::new());
            }
            (&Model::RequireDistance { is_signed }, &[_, count, each, ..]) => {
                let mut is_too_far = self.overflows(Op::Mul, true, count, each);
                if !is_signed {
                    let is_huge = self.binary(Op::SignedLess, count, size(0));
                    let moves = self.binary(Op::UnsignedLess, size(0), each);
                    let is_huge = self.binary(Op::And, is_huge, moves);
                    is_too_far = self.binary(Op::Or, is_too_far, is_huge);
                }
                self.forbid(is_too_far, Fault::Precondition);
                return Ok(Vec::new());
            }
            (Model::RequireCopy, &[source, destination, each, align, count, ..]) => {
                let overflows = self.overflows(Op::Mul, false, each, count);
                self.forbid(overflows, Fault::Precondition);
                let low_bits = self.binary(Op::Sub, align, size(1));
                for address in [source, destination] {
                    let excess = self.binary(Op::And, address, low_bits);
                    let is_aligned = self.equals(excess, 0);
                    self.require(is_aligned, Fault::Misaligned);
                }
                return Ok(Vec::new());
            }
            (Model::AreApart, &[first, second, each, count]) => {
                self.are_apart([first, second], each, count)
            }
            (Model::Freeze, &[value]) => self.freeze(value),
            (&Model::Math(function, provider), _) => self.math(function, arguments, provider),
            (Model::Uninterpreted(name), _) => {
                let &[width] = widths else {
                    return Err(mismatch());
                };
                let provider = self.as_shipped(Provider::default());
                self.out.uninterpreted(name, arguments, width, provider)
            }
            _ => self.memory_model(model, arguments)?,
        };
        match *widths {
            [] => Ok(Vec::new()),
            // Without a prototype, C takes the result for an `int`.
            [width] if width <= self.out.width(result) => {
                Ok(vec![self.out.extract(result, 0, width)])
            }
            _ => Err(mismatch()),
        }
    }

    fn as_shipped(&self, provider: Provider) -> Provider {
        Provider {
            is_optimised: self.program.policy.is_optimised(),
            ..provider
        }
    }

    pub(super) fn math(
        &mut self,
        function: Math,
        operands: &[Operand],
        provider: Provider,
    ) -> Operand {
        let provider = self.as_shipped(provider);
        self.out.math(function, operands, provider)
    }

    fn are_apart(
        &mut self,
        [first, second]: [Operand; 2],
        each: Operand,
        count: Operand,
    ) -> Operand {
        let length = self.out.compute(Op::Mul, &[each, count]);
        let [first_is_before, second_is_before] =
            [(first, second), (second, first)].map(|(own, other)| {
                let end = self.out.offset(other, length, false);
                self.out.compute(Op::UnsignedLess, &[own, end])
            });
        let overlaps = self
            .out
            .compute(Op::And, &[first_is_before, second_is_before]);
        let is_huge = self.out.compute(Op::UnsignedMulOverflows, &[each, count]);
        let fails = self.out.compute(Op::Or, &[overlaps, is_huge]);
        self.out.not(fails)
    }

    fn memory_model(&mut self, model: &Model, arguments: &[Operand]) -> Lowered<Operand> {
        let mut arguments = arguments.to_vec();
        if let (Model::FillBytes, [_, byte, _]) = (model, &mut arguments[..]) {
            *byte = self.out.resize(*byte, 8, false);
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            let is_byte = *model == Model::FillBytes && index == 1;
            // Without a prototype, C passes a constant size as an `int`.
            match *argument {
                _ if is_byte || self.out.width(*argument) == POINTER_BITS => {}
                Operand::Constant { .. } => {
                    *argument = self.out.resize(*argument, POINTER_BITS, false)
                }
                _ => return Err(mismatch()),
            }
        }
        Ok(match (model, &arguments[..]) {
            (&Model::Allocate { zeroed }, &[length, align]) => {
                let destination = self.out.allocate(length, align);
                if zeroed {
                    self.out.push(Action::FillBytes {
                        destination,
                        byte: Operand::constant(0, 8),
                        length,
                    });
                }
                destination
            }
            (Model::Scratch, &[size]) => self.out.define(POINTER_BITS, |to| Action::Allocate {
                to,
                size,
                align: 16,
                region: Region::Stack,
            }),
            (Model::Reallocate, &[source, old, align, new]) => {
                self.out.require_layout(source, old, align);
                let destination = self.out.allocate(new, align);
                let length = self.extremum("umin", old, new);
                self.out.push(Action::CopyBytes {
                    destination,
                    source,
                    length,
                    overlap: Overlap::None,
                });
                self.out.push(Action::Free { pointer: source });
                destination
            }
            (Model::Free, &[pointer, ref layout @ ..]) => {
                if let &[size, align] = layout {
                    self.out.require_layout(pointer, size, align);
                }
                self.out.push(Action::Free { pointer });
                size(0)
            }
            (Model::AllocationSize, &[pointer]) => {
                (self.out).define(POINTER_BITS, |to| Action::AllocationSize { to, pointer })
            }
            (&Model::CopyBytes { overlap }, &[destination, source, length]) => {
                self.out.push(Action::CopyBytes {
                    destination,
                    source,
                    length,
                    overlap,
                });
                destination
            }
            (Model::FillBytes, &[destination, byte, length]) => {
                self.out.push(Action::FillBytes {
                    destination,
                    byte,
                    length,
                });
                destination
            }
            (Model::StringLength, &[string]) => {
                (self.out).define(POINTER_BITS, |to| Action::StringLength { to, string })
            }
            (Model::CompareBytes, &[left, right, length]) => {
                self.compare_bytes(left, right, length).into()
            }
            _ => return Err(mismatch()),
        })
    }

    /// No elements may be at any address that is aligned and not null.
    fn require_elements(
        &mut self,
        address: Operand,
        each: Operand,
        align: Operand,
        count: Operand,
    ) {
        let overflows = self.overflows(Op::Mul, false, each, count);
        self.forbid(overflows, Fault::OutOfBounds);
        let is_null = self.equals(address, 0);
        self.forbid(is_null, Fault::Null);
        let low_bits = self.binary(Op::Sub, align, size(1));
        let excess = self.binary(Op::And, address, low_bits);
        let is_aligned = self.equals(excess, 0);
        self.require(is_aligned, Fault::Misaligned);

        let length = self.binary(Op::Mul, each, count);
        let (check, done) = (self.out.block(), self.out.block());
        let is_empty = self.equals(length, 0);
        self.out.branch(is_empty, done, check);
        self.out.switch_to(check);
        self.out.push(Action::RequireAccessible {
            address,
            length,
            align: 1,
        });
        self.out.jump(done);
        self.out.switch_to(done);
    }

    /// All of both ranges must be readable, wherever they first differ.
    fn compare_bytes(&mut self, left: Operand, right: Operand, length: Operand) -> Register {
        let (index, sign) = (self.out.register(POINTER_BITS), self.out.register(32));
        let [start, compare, advance, differ, done] = [(); 5].map(|()| self.out.block());
        self.out.copy(index, size(0));
        self.out.copy(sign, Operand::constant(0, 32));
        let is_empty = self.equals(length, 0);
        self.out.branch(is_empty, done, start);

        self.out.switch_to(start);
        for address in [left, right] {
            self.out.push(Action::RequireAccessible {
                address,
                length,
                align: 1,
            });
        }
        self.out.jump(compare);

        self.out.switch_to(compare);
        let [a, b] = [left, right].map(|bytes| {
            let address = self.out.offset(bytes, index.into(), false);
            self.out.load(address, 8, 1)
        });
        let is_same = self.binary(Op::Equal, a, b);
        self.out.branch(is_same, advance, differ);

        self.out.switch_to(advance);
        let next = self.binary(Op::Add, index.into(), size(1));
        self.out.copy(index, next);
        let has_more = self.binary(Op::UnsignedLess, next, length);
        self.out.branch(has_more, compare, done);

        self.out.switch_to(differ);
        let is_less = self.binary(Op::UnsignedLess, a, b);
        let [below, above] = [u128::MAX, 1].map(|bits| Operand::constant(bits, 32));
        let order = self.select(is_less, below, above);
        self.out.copy(sign, order);
        self.out.jump(done);

        self.out.switch_to(done);
        sign
    }
}
