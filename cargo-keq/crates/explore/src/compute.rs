//! Operators on values, which may be pointers or partly uninitialised.

use keq_ir::{Op, Operand};
use keq_terms::Term;
use smallvec::SmallVec;

use crate::explorer::{Explorer, Step};
use crate::{State, Value};

impl Explorer<'_, '_> {
    pub fn compute(&mut self, state: &mut State, op: Op, operands: &[Operand]) -> Step<Value> {
        let (world, terms) = (self.world, self.world.terms);
        let mut values: SmallVec<[Value; 3]> = operands
            .iter()
            .map(|&operand| state.value(world, operand))
            .collect();
        if op != Op::Select
            && values.iter().all(Value::is_plain)
            && !matches!(op, Op::Equal | Op::UnsignedLess)
        {
            let bits: SmallVec<[Term; 3]> = values.iter().map(|value| value.bits).collect();
            return Ok(Value::number(world.apply(op, &bits)));
        }
        if values.iter().any(|value| value.uninitialised.is_some()) {
            world
                .partial_computations
                .set(world.partial_computations.get() + 1);
        }
        for (index, value) in values.iter_mut().enumerate() {
            if !carries_uninitialised_bits(op, index) {
                *value = self.require_initialised(state, *value)?;
            }
        }
        match op {
            Op::Select => return Ok(world.select(values[0].bits, values[1], values[2])),
            Op::Equal | Op::UnsignedLess => {
                let pointers = [0, 1].map(|at| world.as_taken(values[at]).provenance);
                world.note_owned_comparison(state.condition(), pointers);
                return Ok(Value::number(world.compare(
                    &state.memory,
                    op,
                    values[0],
                    values[1],
                )));
            }
            _ => {}
        }
        let bits: SmallVec<[Term; 3]> = values.iter().map(|&value| world.address(value)).collect();
        let result = world.apply(op, &bits);
        if values.iter().all(|value| value.uninitialised.is_none()) {
            return Ok(Value::number(result));
        }
        let gaps: SmallVec<[Term; 3]> = values.iter().map(|&value| world.gaps(value)).collect();
        let result_gaps = match op {
            Op::And | Op::Or => {
                let lets_through = |index: usize| {
                    let neutral = if op == Op::And {
                        bits[index]
                    } else {
                        terms.not(bits[index])
                    };
                    terms.or(neutral, gaps[index])
                };
                terms.or(
                    terms.and(gaps[0], lets_through(1)),
                    terms.and(gaps[1], lets_through(0)),
                )
            }
            Op::Not => gaps[0],
            Op::ShiftLeft | Op::UnsignedShiftRight | Op::SignedShiftRight => {
                terms.apply(op, &[gaps[0], bits[1]])
            }
            _ => terms.apply(op, &gaps),
        };
        Ok(world.partly_initialised(result, result_gaps))
    }
}

/// Whether uninitialised bits in this operand reach the result, rather than being a fault.
fn carries_uninitialised_bits(op: Op, operand: usize) -> bool {
    match op {
        Op::And
        | Op::Or
        | Op::Not
        | Op::ZeroExtend(_)
        | Op::SignExtend(_)
        | Op::Extract { .. }
        | Op::Concat => true,
        Op::ShiftLeft | Op::UnsignedShiftRight | Op::SignedShiftRight => operand == 0,
        Op::Select => operand > 0,
        _ => false,
    }
}
